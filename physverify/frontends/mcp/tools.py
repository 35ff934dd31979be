"""The tools: what a model reads of each, and the arguments that it takes."""

from typing import Any, NamedTuple

from ...inputs.shapes import (
    ANYTHING,
    NAME,
    POSITIVE,
    SWITCH,
    Shape,
    either,
    list_of,
    mapping_of,
    one_of,
    record,
)


class Tool(NamedTuple):
    description: str
    required: dict[str, Shape]
    optional: dict[str, Shape]
    output: Shape
    runs_code: bool = False  # the project's; cards are only parsed

    @property
    def arguments(self) -> Shape:
        return record(self.required, {**self.optional, "project": _PROJECT})

    def listing(self, name: str, is_structured: bool) -> dict[str, Any]:
        return {
            "name": name,
            "description": self.description,
            "inputSchema": _published(self.arguments),
            "annotations": {"readOnlyHint": not self.runs_code, "openWorldHint": self.runs_code},
            **({"outputSchema": self.output} if is_structured else {}),
        }


def _published(shape: Any) -> Any:
    """Drop a shape's titles and patterns. Only our messages need them, and some models refuse."""
    if isinstance(shape, list):
        return list(map(_published, shape))
    if not isinstance(shape, dict):
        return shape
    return {key: _published(part) for key, part in shape.items() if key not in ("title", "pattern")}


def _about(shape: Shape, description: str) -> Shape:
    return {**shape, "description": description}


def _output(**types: str) -> Shape:
    properties = {key: {"type": name} for key, name in types.items()}
    return {"type": "object", "properties": properties, "required": list(types)}


_PROJECT = _about(NAME, "The project's folder, if it is not the one that the server started in.")
_ID = _about(NAME, "A card's id from cards_list, or the path of a card.")
_CARD = {
    "id": _ID,
    "card": _about(either(mapping_of(ANYTHING), NAME), "A whole card, in place of id."),
}
_REPORT = _output(
    overview="string",
    passed="boolean",
    severity="string",
    summary="object",
    checks="array",
    omitted="integer",
)
_REAL_VALUES = (
    "Give numbers that the code really produced, never those that you expect. Only keys that are "
    "on the card are checked, so read it with cards_get first. `passed` says only that nothing "
    "failed: `overview` says what went unchecked."
)
_RUN_CHECKS = """\
Run a project's physics specs (verify_*.yaml, verify_*.py) on its code as it is now. Use it after \
any change to a solver. Read `overview` first: it names the faulty term, stage or boundary where a \
rerun confirmed it. INCONCLUSIVE is not a pass; its `advice` says what would decide it.

To add a spec, write verify_NAME.yaml beside the solver. Take the equations and constants from the \
physics: the task, the paper or a textbook. Never copy them from the solver, since a spec that \
repeats its mistake will pass. Give the order that the method should have, not the one observed.

checks:
  - kind: ode
    name: damped oscillator
    solver: oscillator:integrate  # module:function; returns the final state
    args: [y0, t_end, n_steps]  # what it takes; also source, f, h, tol, a parameter
    order: 2
    parameters: {k: 9.0, c: 0.8}
    equations: {x: v, v: -k*x - c*v}  # time derivatives
    y0: {x: 1, v: 0}
    t_end: 1
  - kind: pde
    name: Burgers
    solver: burgers:solve  # (source, initial, t_end, n); adds source(x, t); returns (x, u)
    order: 2
    domain: {x: [0, 2*pi]}
    periodic: [x]  # or boundaries: {x: [0, insulated]}
    equations:
      u: -u*diff(u, x) + 0.1*diff(u, x, 2)
    t_end: 0.5

For an ODE program in any language, write `command: ./sim {n} {t_end}` in place of solver and \
args. Other kinds: tableau, stencil and quadrature for coefficients; derivative for a gradient or \
force; agree for two implementations; symmetry; ensemble for noise; refinement, card, data. An \
unknown key gets the list of valid ones.

When a check fails, mend the solver. Do not lower the order, loosen a tolerance or delete the \
check to make it pass. This runs the project's code."""
_CROSSCHECK = """\
Test a proposed formula before you code it: its dimensions, its limits and what it conserves. Take \
those from established physics, not from the proposal. A pass does not make it true. Give a \
hypothesis card's id, or a card of your own, such as this one; cards_get on radial-orbit-energy \
shows limits and conservation laws too.

{"kind": "hypothesis", "id": "drag", "version": "0.1.0", "name": "Drag", "origin": "llm", \
"proposal": "Drag grows with the square of the speed", "proposedFormulaTeX": "F = b v^2", \
"references": [], "checks": {"dimensional": {"lhsLabel": "force", "lhsDims": {"M": 1, "L": 1, \
"T": -2}, "rhsLabel": "drag", "rhsDims": {"M": 1, "L": 1, "T": -2}, "expr": "b*v**2", "symbols": \
{"b": {"M": 1, "L": -1}, "v": {"L": 1, "T": -1}}}}}"""

TOOLS = {
    "run_checks": Tool(
        _RUN_CHECKS,
        {},
        {"specs": _about(list_of(NAME), "Files, folders or globs in the project; by default all.")},
        _REPORT,
        runs_code=True,
    ),
    "hypothesis_crosscheck": Tool(
        _CROSSCHECK,
        {},
        {**_CARD, "symbolic": _about(SWITCH, "Prove limits and laws with sympy; true by default.")},
        _REPORT,
    ),
    "usce_check": Tool(
        f"Check single results against the physical bounds on a principle card. {_REAL_VALUES}",
        {
            "output": _about(
                mapping_of(ANYTHING),
                'Numbers by the keys of validationEnvelopes; text may add a unit: "9.8 m/s^2".',
            )
        },
        _CARD,
        _REPORT,
    ),
    "series_check": Tool(
        "Check every sample of a curve against a principle card's conditions, such as a density "
        f"that is never negative. {_REAL_VALUES}",
        {
            "series": _about(
                mapping_of(ANYTHING),
                "Lists of numbers of one length, by the names in seriesConditions.",
            )
        },
        _CARD,
        _REPORT,
    ),
    "convergence_check": Tool(
        "Judge whether errors fall with the step at the order on a principle card. Measure them "
        "against a solution from the physics, exact or manufactured: the solver's own finest run "
        "shares its faults. Give three levels or more. run_checks does this from equations.",
        {
            "refinement": _about(
                list_of(list_of({"type": ["number", "null"], "title": "a number"})),
                "Pairs of [h, error]; null for an error that is not finite.",
            )
        },
        {
            **_CARD,
            "scale": _about(POSITIVE, "The size of the solution, to tell round-off; 1 by default."),
            "floor": _about(POSITIVE, "The share of that size under which errors are not judged."),
        },
        _REPORT,
    ),
    "agreement_check": Tool(
        "Check that two or more methods agree, within a principle card's crossMethodTolerances. "
        f"Methods that share code share its faults, so use independent ones. {_REAL_VALUES}",
        {
            "outputs": _about(
                mapping_of(mapping_of(ANYTHING)), "For each method, its numbers by key."
            )
        },
        _CARD,
        _REPORT,
    ),
    "cards_list": Tool(
        "List the cards, the project's and the bundled ones. A card holds a law's formula, bounds "
        "and conventions, and so is a reference that owes nothing to the solver.",
        {},
        {
            "query": _about(NAME, "Words that a card must have."),
            "domain": _about(NAME, "The start of a domain's name."),
            "kind": one_of("principle", "hypothesis", "ops"),
        },
        _output(cards="array", omitted="integer"),
    ),
    "cards_get": Tool(
        "Read one card: its formula, conventions, limits, and the keys that the checks take.",
        {"id": _ID},
        {},
        _output(kind="string", id="string"),
    ),
}

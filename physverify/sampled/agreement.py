"""`kind: agree`: a function against another, against a formula, or against its inverse."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ..checks import BadField, Result
from ..equations.calling import into_solver
from ..schemes import reading
from .calls import Function, bound
from .comparing import DEFAULT_RTOL, Comparison
from .inputs import Case, Inputs, Ranges

_FORMS: reading.Forms = {("reference",): (), ("formula",): (), ("inverse",): ()}
_SAMPLES = 300


def check(fields: Mapping[str, Any]) -> list[Result]:
    other = reading.form_of(fields, _FORMS)
    if fields[other] is fields["function"] and other == "reference":
        raise BadField("a function always agrees with itself; name another", other)
    inputs = Ranges(fields, _SAMPLES, edges=True)
    function = bound(fields, "function", inputs.names)
    if other == "inverse":
        return [
            round_trip(
                function, fields["inverse"], inputs, *tolerances(fields), fields.get("options", {})
            )
        ]
    names = [name_of(fields["function"], "the function"), name_of(fields[other], f"the {other}")]
    names = names if names[0] != names[1] else ["the function", "the reference"]
    sides = function, bound(fields, other, inputs.names)
    return [agree(Comparison(inputs, sides, names, *tolerances(fields)))]


def agree(comparison: Comparison) -> Result:
    held = "{} and {} agree".format(*comparison.names)
    advice = "If one of them is only an approximation, set rtol."
    return comparison.result(held, ("values-agree", "values-differ"), advice)


def round_trip(
    forward: Function,
    inverse: Callable[..., Any],
    inputs: Inputs,
    rtol: float,
    atol: float,
    options: Mapping[str, Any],
) -> Result:
    """Arguments that the inverse takes by name too, such as a pressure, are handed on."""
    try:
        parameters = inspect.signature(inverse).parameters
    except (TypeError, ValueError):
        parameters = {}  # type: ignore[assignment]
    kept = [name for name in list(parameters)[1:] if name in inputs.names]
    kept = kept if len(kept) < len(inputs.names) and set(parameters) - set(inputs.names) else []
    given = {name: value for name, value in options.items() if name in parameters}
    slots = [
        each
        for name, each in parameters.items()
        if name not in (*kept, *given)
        and each.default is each.empty
        and each.kind < each.VAR_POSITIONAL
    ]

    def start(case: Case) -> Any:
        values = [x for i, x in enumerate(case) if not kept or inputs.names[i] not in kept]
        return values[0] if len(values) == 1 else tuple(values)

    def there_and_back(case: Case) -> Any:
        value = forward(case)
        keywords = {name: case[inputs.names.index(name)] for name in kept}
        return into_solver(inverse, value if len(slots) > 1 else [value], given | keywords)

    comparison = Comparison(
        inputs, (there_and_back, start), ("the round trip", "the input"), rtol, atol
    )
    advice = "If the function is not one to one there, narrow the inputs."
    return comparison.result("each input comes back", ("values-agree", "values-differ"), advice)


def tolerances(fields: Mapping[str, Any], rtol: float = DEFAULT_RTOL) -> tuple[float, float]:
    return (
        reading.tolerance(fields.get("rtol", rtol), "rtol"),
        reading.tolerance(fields.get("atol", 0), "atol"),
    )


def name_of(function: Any, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise

"""`kind: ode` checks a time stepper against equations written as text."""

from collections.abc import Iterator, Mapping

from ...convergence import policy
from ...inputs.shapes import FORMULA, POSITIVE, SWITCH, either, list_of, mapping_of, one_of
from ..common_keys import CALL_KEYS, FORMULA_KEY
from ..record import Key
from ..solver_kind import EQUATION_KEYS, VECTOR, solver_keys, solver_kind
from ..strengths import MORE, Strength, Written, higher_order, no_claim, ordered
from . import meanings


def own_physics(key: Written) -> Iterator[Strength]:
    """A solver with its own right-hand side is tested further than one that takes our `f`."""
    args = key.value or key.default
    is_own = "f" not in (args.values() if isinstance(args, Mapping) else args)
    yield Strength("the physics", is_own, MORE, words="the solver's" if is_own else "our f")


ODE = solver_kind(
    ".ode.check",
    {
        "equations": Key(mapping_of(VECTOR), no_claim, is_required=True),
        "t_end": Key(FORMULA, no_claim, is_required=True),
        "y0": Key(either(mapping_of(VECTOR), list_of(VECTOR)), no_claim),
        "order": Key(FORMULA, higher_order),
        "t0": FORMULA_KEY,
        "returns": Key(one_of("final", "trajectory", "dense"), no_claim),
        "conserved": Key(either(FORMULA, list_of(FORMULA), mapping_of(VECTOR)), no_claim),
        "exact": Key(mapping_of(VECTOR), no_claim),
        "tolerances": Key(list_of(POSITIVE, 3), no_claim),
        "patch": Key(SWITCH, ordered(False, None, True)),
        **EQUATION_KEYS,
        **solver_keys(policy.ODE.floor),
        "args": Key(CALL_KEYS["args"].shape, own_physics, ("source", "y0", "t_end", "n_steps")),
    },
    meanings.ODE,
)

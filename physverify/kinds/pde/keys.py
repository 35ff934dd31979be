"""`kind: pde` checks a solver on grids against equations written as text."""

from collections.abc import Iterator, Mapping

from ...convergence import policy
from ...inputs.shapes import (
    FORMULA,
    NAME,
    SWITCH,
    either,
    list_of,
    mapping_of,
    one_of,
    pair_of,
    record,
)
from ..common_keys import FORMULA_KEY
from ..record import Key
from ..solver_kind import EQUATION_KEYS, GEOMETRY, VECTOR, solver_keys, solver_kind
from ..strengths import MORE, Strength, Written, no_claim, number, ordered, smaller_scale

WORK = ".pde.check"
_DOMAIN = mapping_of(pair_of(FORMULA, "its two ends, as in [0, 1]"))
_ORDERS = either(FORMULA, record({"space": FORMULA}, {"time": FORMULA}))
_BY_FIELD = either(FORMULA, mapping_of(FORMULA))
_ENDS = (FORMULA, pair_of(FORMULA, "the two ends, as in [0, insulated]"))


def higher_orders(key: Written) -> Iterator[Strength]:
    """A higher order is stricter, in space and in time. A single number is both."""
    for axis in ("space", "time"):
        order = key.value.get(axis) if isinstance(key.value, Mapping) else key.value
        yield Strength(f"the order in {axis}", number(policy.as_order(order)), MORE)


PDE = solver_kind(
    WORK,
    {
        "domain": Key(_DOMAIN, no_claim, is_required=True),
        "geometry": GEOMETRY,
        "equations": Key(mapping_of(VECTOR), no_claim, is_required=True),
        "order": Key(_ORDERS, higher_orders, is_required=True),
        "t_end": FORMULA_KEY,
        "periodic": Key(either(list_of(NAME), NAME, SWITCH), no_claim),
        "boundaries": Key(mapping_of(either(*_ENDS, mapping_of(either(*_ENDS)))), no_claim),
        "solution": Key(_BY_FIELD, no_claim),
        "scale": Key(_BY_FIELD, smaller_scale),
        "norm": Key(one_of("max", "l2", "L2", "l1", "L1"), ordered("l1", "l2", None)),
        "sampling": Key(one_of("points", "averages"), no_claim),
        "conserved": Key(either(FORMULA, list_of(FORMULA), mapping_of(FORMULA)), no_claim),
        "n_steps": FORMULA_KEY,
        **EQUATION_KEYS,
        **solver_keys(policy.PDE.floor),
    },
)

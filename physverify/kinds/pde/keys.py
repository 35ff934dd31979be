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
)
from ..common_keys import FORMULA_KEY, WHERE
from ..record import Key
from ..solver_kind import EQUATION_KEYS, EQUATIONS, GEOMETRY, solver_keys, solver_kind
from ..strengths import MORE, Strength, Written, no_claim, number, ordered, smaller_scale
from . import meanings

WORK = ".pde.check"
_DOMAIN = mapping_of(pair_of(FORMULA, "its two ends, as in [0, 1]"))
_BY_FIELD = either(FORMULA, mapping_of(FORMULA))
_ORDERS = either(FORMULA, mapping_of(_BY_FIELD))
_ENDS = (FORMULA, pair_of(FORMULA, "the two ends, as in [0, insulated]"))


def higher_orders(key: Written) -> Iterator[Strength]:
    """A higher order is stricter, in space, in time and for each field. One number is all."""
    is_by_axis = isinstance(key.value, Mapping) and "space" in key.value
    for axis in ("space", "time"):
        written, name = key.value.get(axis) if is_by_axis else key.value, f"the order in {axis}"
        by_field = written if isinstance(written, Mapping) else {"": written}
        orders = {field: number(policy.as_order(order)) for field, order in by_field.items()}
        words = ", ".join(f"{order:g} for {field}" for field, order in orders.items() if field)
        lowest, highest = min(orders.values()), max(orders.values())
        yield Strength(name, lowest, MORE, words=words, further=(highest,))
        for field in filter(None, orders):
            yield Strength(f"{name} of {field}", orders[field], MORE)


PDE = solver_kind(
    WORK,
    {
        "domain": Key(_DOMAIN, no_claim, is_required=True),
        "geometry": GEOMETRY,
        "equations": Key(EQUATIONS, no_claim, is_required=True),
        "order": Key(_ORDERS, higher_orders, is_required=True),
        "t_end": FORMULA_KEY,
        "where": WHERE,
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
    meanings.PDE,
)

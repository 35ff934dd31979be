"""`kind: simulation` runs a real code as it is, and holds what it writes to claims."""

import math
from collections.abc import Iterator, Mapping
from importlib import import_module

from ...convergence import policy
from ...inputs import shapes
from ...inputs.shapes import (
    COMMAND,
    COUNT,
    FORMULA,
    NAME,
    SWITCH,
    either,
    list_of,
    mapping_of,
    one_of,
    record,
    titled,
)
from ..baselines.key import BASELINE
from ..common_keys import CALL_KEYS, FUNCTION_KEY, TABLE_KEYS
from ..data.claims import KEYS as ASSERTIONS
from ..data.keys import tighter_assertions
from ..entry import Entry
from ..record import Key, Kind, Run
from ..solver_kind import EQUATIONS, GEOMETRY, TENSOR
from ..strengths import (
    LESS,
    MORE,
    NOT_CLAIMED,
    TOLERANCE_SLACK,
    Strength,
    Written,
    less,
    more_fields,
    no_claim,
    number,
    ordered,
    stated,
)
from . import meanings

SAME_RTOL = 1e-11  # sums in another order differ in the last place, and that adds up over a run

_NAMES = either(NAME, list_of(NAME, 1))
_VALUE = either(titled(FORMULA, "a number, a word or a formula"), SWITCH)
_BY_FIELD = either(FORMULA, mapping_of(FORMULA))
_TOLERANCES = {"rtol": FORMULA, "atol": FORMULA}
_LEVELS = {**list_of(COUNT, 1), "maxItems": 50, "title": "a list of 1 to 50 whole numbers"}


def _for_each(name: str, value: object) -> Mapping[str, object]:
    return value if isinstance(value, Mapping) else {} if value is None else {name: value}


def higher_orders(key: Written) -> Iterator[Strength]:
    """A higher order is stricter, for all fields or for one."""
    yield from _by_field(key, MORE, 1.0)


def smaller_errors(key: Written) -> Iterator[Strength]:
    """A smaller error is stricter, for all fields or for one."""
    yield from _by_field(key, LESS, TOLERANCE_SLACK)


def smaller_residuals(key: Written) -> Iterator[Strength]:
    """Accepting less is stricter, for all equations or for one. By default nothing is accepted."""
    for name, value in _for_each("", key.value).items():
        what = f"{key.name} of {name}" if name else key.name
        yield Strength(what, number(value), LESS, 0.0, TOLERANCE_SLACK)


def _by_field(key: Written, stronger: int, slack: float) -> Iterator[Strength]:
    """Yield each field's number, and the weakest, which compares one number with a mapping."""
    values = {k: number(policy.as_order(v)) for k, v in _for_each("", key.value).items()}
    weakest = min(values.values(), key=lambda value: stronger * value, default=math.nan)
    yield Strength(key.name, weakest, stronger, -stronger * math.inf, slack)
    for name in filter(None, values):
        yield Strength(f"{key.name} of {name}", values[name], stronger, slack=slack)


def tighter_claims(key: Written) -> Iterator[Strength]:
    """Tighter tolerances and bounds are stricter, as in `kind: data`."""
    if key.value is not None:
        fields = {name: key.fields[name] for name in _TOLERANCES if name in key.fields}
        numbers = {
            k: v for k, v in key.fields.get("parameters", {}).items() if not math.isnan(number(v))
        }
        fields |= {
            "conserved" if key.name == "steady" else key.name: key.value,
            "parameters": numbers,
        }
        for each in tighter_assertions(key._replace(fields=fields)):
            yield each._replace(name=each.name.replace("`conserved", f"`{key.name}"))


def closer_variants(key: Written) -> Iterator[Strength]:
    """Smaller tolerances and more fields are stricter, for each variant."""
    for name, keys in (key.value or {}).items():
        given = {**key.fields, **keys}
        rtol = given.get("rtol", 0 if "atol" in given else SAME_RTOL)
        for what, value in (("rtol", rtol), ("atol", given.get("atol", 0))):
            yield Strength(f"{what} of {name}", number(value), LESS, slack=TOLERANCE_SLACK)
        yield from more_fields(Written(f"fields of {name}", keys.get("fields"), None, key.fields))


def fewer_constants(key: Written) -> Iterator[Strength]:
    """Leaving fewer constants free is stricter."""
    for name in [key.value] if isinstance(key.value, str) else key.value or ():
        yield Strength(f"the constant in {name}", 0, MORE, math.inf, words="left free")


def surer_quantities(key: Written) -> Iterator[Strength]:
    """A higher order is stricter, and so is giving the exact value."""
    for name, given in _for_each("", key.value).items():
        if isinstance(given, Mapping) and "order" in given:
            yield Strength(f"the order of {name}", number(given["order"]), MORE, NOT_CLAIMED)
        if isinstance(given, Mapping) and "exact" in given:
            yield Strength(f"the exact {name}", 0, MORE, NOT_CLAIMED, words="checked")


def is_given(key: Written) -> Iterator[Strength]:
    """Having the key is stricter than not."""
    return stated(key._replace(value=None if key.value is None else "checked"))


_RUN_KEYS = {
    "command": TABLE_KEYS["command"],
    "commands": Key(list_of(COMMAND, 1), no_claim, is_subject=True),
    "function": FUNCTION_KEY,
    **CALL_KEYS,
    "deck": Key(either(NAME, list_of(NAME, 1), mapping_of(NAME)), no_claim, is_subject=True),
    "env": Key(mapping_of(_VALUE), no_claim),
    "stdin": Key(NAME, no_claim),
    "parameters": Key(mapping_of(_VALUE), no_claim),
    "t_end": Key(FORMULA, is_given),
    "file": Key(_NAMES, no_claim, is_subject=True),
    "columns": TABLE_KEYS["columns"],
    "table": TABLE_KEYS["table"],
    "match": Key(NAME, no_claim, is_subject=True),
    "time": Key(FORMULA, no_claim),
    "domain": Key(mapping_of(shapes.pair_of(FORMULA, "[start, end]")), no_claim, is_subject=True),
    "periodic": Key(list_of(NAME), no_claim),
    "weights": Key(FORMULA, no_claim, is_subject=True),
    "sampling": Key(one_of("points", "averages"), no_claim),
    "fields": Key(_NAMES, more_fields),
}
_VARIANT = record(
    {},
    {
        "build": COMMAND,
        **{name: key.shape for name, key in _RUN_KEYS.items()},
        "map": mapping_of(FORMULA),
        **_TOLERANCES,
    },
)
_QUANTITY = either(FORMULA, record({}, dict.fromkeys(("of", "order", "exact"), FORMULA)))
_EXACT = either(
    titled(NAME, "module:function, or a bundled solution's name"),
    mapping_of(either(FORMULA, mapping_of(shapes.ANYTHING))),
)


def _prepare(entry: Entry) -> Run:
    run: Run = import_module(".check", __package__).prepare(entry)
    return run


SIMULATION = Kind(
    {
        **_RUN_KEYS,
        "ns": Key(_LEVELS, no_claim),
        "h": Key(FORMULA, no_claim, is_subject=True),
        "definitions": Key(mapping_of(TENSOR), no_claim),
        "geometry": GEOMETRY,
        "equations": Key(EQUATIONS, is_given),
        "constraints": Key(either(FORMULA, list_of(FORMULA, 1), mapping_of(FORMULA)), is_given),
        "residual": Key(_BY_FIELD, smaller_residuals),
        "order": Key(_BY_FIELD, higher_orders),
        "max_error": Key(_BY_FIELD, smaller_errors),
        "exact": Key(_EXACT, is_given, refers_to="function"),
        "norm": Key(one_of("l1", "l2", "max"), ordered(None, "l2", "max")),
        "up_to_constant": Key(_NAMES, fewer_constants),
        "floor": Key(FORMULA, less, policy.SIMULATION.floor),
        **{
            name: Key(ASSERTIONS[name], tighter_claims)
            for name in ("conserved", "bounded", "monotone", "equals")
        },
        "steady": Key(
            either(NAME, list_of(NAME, 1), mapping_of(record({}, _TOLERANCES))), tighter_claims
        ),
        "quantities": Key(either(NAME, list_of(NAME, 1), mapping_of(_QUANTITY)), surer_quantities),
        "same": Key(mapping_of(_VARIANT), closer_variants),
        "baseline": BASELINE,
        **dict.fromkeys(_TOLERANCES, Key(FORMULA, no_claim)),
    },
    _prepare,
    subject="function",
    runs_levels=True,
    fills_parameters=True,
    meanings=meanings.SIMULATION,
    setup=[
        *(key for key in _RUN_KEYS if key not in ("function", "fields")),
        "ns",
        "h",
        "definitions",
    ],
)

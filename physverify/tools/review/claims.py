"""How much a check claims, as numbers: by the record of its kind, or by a checker's arguments."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...convergence import policy
from ...core.statements import CARD, CODE, DEFAULTS, Statement
from ...inputs.shapes import ANYTHING
from ...kinds import KINDS, strengths
from ...kinds.coefficients.keys import ORDERS, PROPERTIES, TABLEAU
from ...kinds.common_keys import DTYPE, REQUIRE_CHECKS
from ...kinds.record import Key, kind_named
from ...kinds.strengths import LESS, MORE, NOT_CLAIMED, Strength, Written, less, number

_argument = partial(Key, ANYTHING)
# The arguments of the checkers that are no kind. A default in the signature wins over one here.
_ARGUMENTS = {
    **{name: TABLEAU.keys[name] for name in ("order", *ORDERS, *PROPERTIES)},
    **dict.fromkeys(("rtol", "slack"), _argument(less)),
    **dict.fromkeys(("atol", "tol_high"), _argument(less, math.inf)),
    # A sweep's written tolerance is absolute. Its default is a share of a size that we do not know.
    **dict.fromkeys(("tol", "time_tol"), _argument(less, policy.SWEEP_TOLERANCE)),
    "tol_low": _argument(less, policy.ORDER_TOLERANCE),
    "floor": _argument(less, policy.ODE.floor),
    "spread": _argument(less, policy.CARD_SPREAD),
    "scale": _argument(strengths.smaller_scale),
    "the number of cases": _argument(strengths.more),
    "dtype": DTYPE,
    "require_checks": REQUIRE_CHECKS,
}
# an argument -> those that it stands for, in every checker and in a study of an order
_ALIASES = {
    **dict.fromkeys(("expected_order", "claimed"), ("order",)),
    "claimed_linear": ("linear_order",),
    "claimed_stage": ("stage_order",),
    "qscale": ("scale",),
    "cases": ("the number of cases",),
}
_STUDY_ALIASES = {**_ALIASES, "expected": ("order",), "tol": ("tol_low", "tol_high")}
_KIND_OF_CHECKER = {f"run_{name}_checks": name for name in KINDS} | {"run_formula_checks": "card"}


def claims_of(statement: Statement) -> Iterator[Strength]:
    name = statement["kind"]
    if name == CARD:
        yield from _of_card(statement)
    elif name in KINDS:
        yield from _of_sources(statement)
        yield from _of_keys(kind_named(name).keys, statement)
    elif name in _KIND_OF_CHECKER:
        yield from _of_keys(kind_named(_KIND_OF_CHECKER[name]).keys, statement)
    elif name != CODE:
        aliases = _STUDY_ALIASES if re.fullmatch(r"check_order|\w+_study", name) else _ALIASES
        fields = {new: value for old, value in statement.items() for new in aliases.get(old, [old])}
        yield from _of_keys(_ARGUMENTS, fields)


def _of_keys(keys: Mapping[str, Key], fields: Mapping[str, Any]) -> Iterator[Strength]:
    for name, key in keys.items():
        default = fields.get(DEFAULTS, {}).get(name, key.default)
        yield from key.direction(Written(name, fields.get(name), default, fields))


def _of_sources(entry: Statement) -> Iterator[Strength]:
    """Running the user's code is stricter than reading stored values, under any key."""
    for key, value in {"the entry": entry, **entry}.items():
        is_live = _runs_code(value) and key not in ("name", "card")
        source = "your code" if is_live else "stored values"
        yield Strength(f"the source of {key}", is_live, MORE, words=source)


def _runs_code(value: Any) -> bool:
    if isinstance(value, Mapping):
        inner = (each for key, each in value.items() if key not in ("name", "card"))
        return "command" in value or any(map(_runs_code, inner))
    return isinstance(value, str) and re.fullmatch(r"[^:\s][^:]*:[\w.$]+", value) is not None


def _of_card(card: Mapping[str, Any]) -> Iterator[Strength]:
    units = card.get("units", {})
    for key, given in card.get("validationEnvelopes", {}).items():
        given = given if isinstance(given, Mapping) else {"min": given[0], "max": given[1]}
        unit = given.get("unit") or units.get(key)
        yield from strengths.of_bounds(f"of {key} on the card", given, {}, unit)
    for key, given in card.get("crossMethodTolerances", {}).items():
        for how in ("relative", "absolute"):
            yield Strength(f"the {how} tolerance of {key}", number(given.get(how)), LESS)
        is_gating = given.get("gating", True)
        yield Strength(f"gating of {key}", is_gating, MORE, words=str(is_gating).lower())
    for condition in card.get("seriesConditions", ()):
        column, sense = condition["of"], MORE if condition["op"][0] == ">" else LESS
        name = f"{'lower' if sense == MORE else 'upper'} bound of {column} on the card"
        yield Strength(f"the {name}", condition["value"], sense, unit=units.get(column))
        is_strict = "=" not in condition["op"]
        yield Strength(f"the sign in the {name}", is_strict, MORE, words=condition["op"])
        if where := condition.get("where"):
            text = f"{where['of']} {where['op']} {where['value']!r}"
            yield strengths.of_condition(text, None, f" for {column} {condition['op'][0]}")
        else:
            everywhere = f"the {name}, for every sample,"
            yield Strength(everywhere, 0, MORE, NOT_CLAIMED, words="there", role=f"always {sense}")
    spread = card.get("convergence", {}).get("maxPerLevelSpread", policy.CARD_SPREAD)
    yield Strength("maxPerLevelSpread", spread, LESS)
    for name, given in card.get("formula", {}).get("ranges", {}).items():
        yield from strengths.of_range(name, given)

"""How much a check claims, as numbers that can be compared with the base's."""

from __future__ import annotations

import contextlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..checks import InputError
from ..mathematics import formula
from ..statements import CARD, Statement

MORE, LESS = 1, -1  # which of the two is the stronger claim
NOT_CLAIMED = -math.inf

_ALIASES = {"expected_order": "order", "claimed": "order", "qscale": "scale"}
_ALIASES |= {"claimed_linear": "linear_order", "claimed_stage": "stage_order"}
_ORDERS = ("order", "degree", "embedded_order", "dense_order", "stage_order", "linear_order")
_PROPERTIES = ("a_stable", "l_stable", "stiffly_accurate", "symplectic")
# key -> its default, under "" or the kind that has another
_TOLERANCES: dict[str, dict[str, float]] = {
    "rtol": {"": 1e-9, "derivative": 1e-6, "ensemble": 0, "card": 1e-12, "formula": 1e-12},
    "atol": {"": 0, "study": math.inf},
    "tol": {"": 1e-9, "tableau": 1e-8, "stencil": 1e-10, "quadrature": 1e-12},
    "tol_low": {"": 0.3},
    "tol_high": {"": math.inf},
    "time_tol": {"": 1e-9},
    "floor": {"": 1e-12},
    "slack": {"": 10},
    "spread": {"": 0.5},
}
_SAMPLES = {"derivative": 40, "agree": 300, "symmetry": 30, "ensemble": 2000}
# key -> its values, the weakest first; None is the default
_CHOICES: dict[str, tuple[Any, ...]] = {
    "patch": (False, None, True),
    "require_checks": (False, None, True),
    "symbolic": (False, None),
    "norm": ("l2", None),
    "dtype": ("float16", "float32", None),
}
_COMPUTED = 1.01  # a tolerance may be worked out from the solution, and move a little with it
_MEASURED = 10  # a scale usually is
_COMPARISON = re.compile(r"([^<>=!]+)([<>])=?([^<>=!]+)")


class Claim(NamedTuple):
    name: str
    value: float
    stronger: int
    absent: float | None = None  # the value on a side that does not state it, if that is known
    slack: float = 1.0  # a change by less than this factor is none
    words: str = ""  # for the value, if it is no number
    unit: str | None = None


def weakenings(before: Iterable[Statement], after: Iterable[Statement], whole: bool) -> list[str]:
    """`whole` says that the check ran to its end, so that what it did not state is gone."""
    old, new = _by_name(before), _by_name(after)
    found = []
    for name in old | new:
        like = (old.get(name) or new[name])[0]
        if not (name in old and name in new) and (
            like.absent is None or not (whole or name in new)
        ):
            continue
        unstated = [like._replace(value=like.absent or 0.0, words="")]
        for was, now in zip(old.get(name, unstated), new.get(name, unstated), strict=False):
            if _is_weaker(was, now):
                found.append(_described(was, now))
                break
    return found


def _by_name(statements: Iterable[Statement]) -> dict[str, list[Claim]]:
    """Each name's distinct claims, the strongest first: a Python check may make several."""
    claims: dict[str, set[Claim]] = defaultdict(set)
    for statement in statements:
        with contextlib.suppress(InputError, AttributeError, TypeError, LookupError):
            for claim in _claims(statement):  # the check's own run says what is wrong with it
                if not math.isnan(claim.value):
                    claims[claim.name].add(claim)
    return {name: sorted(own, key=lambda c: -c.stronger * c.value) for name, own in claims.items()}


def _is_weaker(was: Claim, now: Claim) -> bool:
    value, slack = now.value, was.slack
    if was.unit and now.unit and was.unit != now.unit and math.isfinite(value):
        from ..quantities import Quantity, WrongDimension, convert

        try:
            value, slack = float(convert(Quantity(value, now.unit), was.unit)), 1 + 1e-9
        except (InputError, WrongDimension):
            return True
    allowed = (slack - 1) * abs(was.value) if math.isfinite(was.value) else 0
    return was.stronger * (was.value - value) > allowed


def _described(was: Claim, now: Claim) -> str:
    def shown(claim: Claim) -> str:
        return claim.words or f"{claim.value:.12g} {claim.unit or ''}".strip()

    if math.isinf(now.value):
        return f"{was.name} was {shown(was)}, and is gone"
    if math.isinf(was.value):
        return f"{was.name} is new: {shown(now)}"
    return f"{was.name} was {shown(was)}, and is now {shown(now)}"


def _claims(statement: Statement) -> Iterator[Claim]:
    kind = re.sub(r"^(run|check)_|_checks?$", "", statement["kind"])
    keys = {_ALIASES.get(key, key): value for key, value in statement.items()}
    if kind == CARD:
        yield from _of_card(statement)
        return
    if kind == "order" or kind.endswith("_study"):
        kind, keys = "study", {"order": keys.get("expected"), **keys}
        if "tol" in keys:
            keys["tol_low"] = keys["tol_high"] = keys.pop("tol")
    yield from _of_where(keys)
    if kind == "data":
        yield from _of_data(keys)
        return
    for key in _ORDERS:
        yield Claim(key, _number(keys.get(key)), MORE, NOT_CLAIMED)
    for key in (key for key in _PROPERTIES if key in keys):
        yield Claim(f"the claim about {key}", 0, MORE, NOT_CLAIMED, words=str(keys[key]).lower())
    for key, defaults in _TOLERANCES.items():
        default = defaults.get(kind, defaults[""])
        yield Claim(key, _number(keys.get(key)), LESS, default, _COMPUTED)
    for key, choices in _CHOICES.items():
        value = keys.get(key)
        value = re.sub(r"[<>]", "", value).lower() if isinstance(value, str) else value
        rank = choices.index(value if value in choices else None)
        yield Claim(key, rank, MORE, words="the default" if value is None else str(value).lower())
    if "function" in keys and kind == "stencil":
        yield Claim("boundary_order", _number(keys.get("boundary_order", keys["order"])), MORE)
    yield Claim("scale", _number(keys.get("scale")), LESS, slack=_MEASURED)
    yield Claim("samples", _number(keys.get("samples", _SAMPLES.get(kind))), MORE)
    yield Claim("the number of cases", _number(keys.get("cases")), MORE)
    yield Claim("false_alarm", _number(keys.get("false_alarm")), MORE, 1e-4)
    for name, given in (keys.get("variables") or keys.get("ranges") or {}).items():
        yield from _of_range(name, given)


def _of_range(name: str, given: Any) -> Iterator[Claim]:
    if isinstance(given, Mapping):
        given = given.get("values") or [
            given.get(key, given.get("value")) for key in ("min", "max")
        ]
    ends = [_number(end) for end in (given if isinstance(given, list) else [given])]
    yield Claim(f"the least {name} that is tried", min(ends), LESS)
    yield Claim(f"the greatest {name} that is tried", max(ends), MORE)


def _of_where(keys: Mapping[str, Any]) -> Iterator[Claim]:
    """Each condition leaves some cases out."""
    given = keys.get("where", keys.get("assumptions", []))
    texts = given.values() if isinstance(given, dict) else given if type(given) is list else [given]
    for condition in (part for text in texts for part in re.split(r"\band\b|&&", str(text))):
        match = _COMPARISON.fullmatch(condition)
        bound = _number(match[3], keys.get("parameters")) if match else math.nan
        if match and not math.isnan(bound):
            sense = MORE if match[2] == "<" else LESS
            name = f"where {''.join(match[1].split())} {match[2]}"
            yield Claim(f"the bound in `{name}`", bound, sense, sense * math.inf)
        else:
            name = f"the condition `{''.join(condition.split())}`"
            yield Claim(name, 0, MORE, math.inf, words="it leaves cases out")


def _of_data(keys: Mapping[str, Any]) -> Iterator[Claim]:
    from ..data.claims import DataChecks
    from ..documents import in_memory

    def number(value: Any) -> float:
        return _number(value, keys.get("parameters"))

    for _, rule, subject, options in DataChecks(keys, in_memory(keys), ()).written:
        about = f"of `{rule}: {subject}`"
        yield Claim(f"rtol {about}", number(options.get("rtol", 1e-9)), LESS, slack=_COMPUTED)
        yield Claim(f"atol {about}", number(options.get("atol", 0)), LESS, slack=_COMPUTED)
        yield Claim(f"scale {about}", number(options.get("scale")), LESS, slack=_MEASURED)
        if rule == "bounded":
            yield from _bounds(f"of {subject}", options, number)
        if direction := options.get("direction"):
            yield Claim(f"{subject}", direction.startswith("strictly"), MORE, words=direction)


def _bounds(
    about: str, given: Mapping[str, Any], number: Callable[[Any], float], unit: str | None = None
) -> Iterator[Claim]:
    for side, key, sense in (("lower", "min", MORE), ("upper", "max", LESS)):
        value = -sense * math.inf if given.get(key) is None else number(given[key])
        yield Claim(f"the {side} bound {about}", value, sense, unit=unit)


def _of_card(card: Mapping[str, Any]) -> Iterator[Claim]:
    units = card.get("units", {})
    for key, given in card.get("validationEnvelopes", {}).items():
        given = given if isinstance(given, Mapping) else {"min": given[0], "max": given[1]}
        unit = given.get("unit") or units.get(key)
        yield from _bounds(f"of {key} on the card", given, _number, unit)
    for key, given in card.get("crossMethodTolerances", {}).items():
        for how in ("relative", "absolute"):
            yield Claim(f"the {how} tolerance of {key}", _number(given.get(how)), LESS)
        is_gating = given.get("gating", True)
        yield Claim(f"gating of {key}", is_gating, MORE, words=str(is_gating).lower())
    for condition in card.get("seriesConditions", ()):
        column, sense = condition["of"], MORE if condition["op"][0] == ">" else LESS
        name = f"{'lower' if sense == MORE else 'upper'} bound of {column} on the card"
        yield Claim(f"the {name}", condition["value"], sense, unit=units.get(column))
        is_strict = "=" not in condition["op"]
        yield Claim(f"the sign in the {name}", is_strict, MORE, words=condition["op"])
        if where := condition.get("where"):
            yield from _of_where({"where": f"{where['of']} {where['op']} {where['value']!r}"})
    spread = card.get("convergence", {}).get("maxPerLevelSpread", 0.5)
    yield Claim("maxPerLevelSpread", spread, LESS)
    for name, given in card.get("formula", {}).get("ranges", {}).items():
        yield from _of_range(name, given)


def _number(value: Any, parameters: Mapping[str, Any] | None = None) -> float:
    """NaN if it is none, or depends on the data."""
    if not isinstance(value, str):
        return formula.constant(value) if isinstance(value, int | float) else math.nan
    try:
        parsed = formula.parse(value)
        known = {name: formula.constant(each) for name, each in (parameters or {}).items()}
        is_known = all(name in known or name in formula.CONSTANTS for name in parsed.names)
        return float(formula.evaluate(parsed, known)) if is_known else math.nan
    except InputError:
        return math.nan

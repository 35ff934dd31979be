"""How much a check claims, as numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...checks import InputError
from ...core.statements import CARD, Statement
from ...formulas import formula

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
_PROBES = (1.3, 0.01, 0.4, 7.0, 200.0)
_COMPARISON = re.compile(r"([^<>=!]+)([<>])=?([^<>=!]+)")


class Strength(NamedTuple):
    name: str
    value: float
    stronger: int
    absent: float | None = None  # the value on a side that does not state it, if that is known
    slack: float = 1.0  # a change by less than this factor is none
    words: str = ""  # for the value, if it is no number
    unit: str | None = None
    role: str = ""  # claims of one role stand for each other, if a name in them was changed
    further: tuple[float, ...] = ()  # a formula's values at other points


def claims_of(statement: Statement) -> Iterator[Strength]:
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
    if not statement["kind"].startswith(("run_", "check_")) and kind != "study":
        for key, value in {"the entry": keys, **keys}.items():
            is_live = _runs_code(value) and key not in ("name", "card")
            source = "your code" if is_live else "stored values"
            yield Strength(f"the source of {key}", is_live, MORE, words=source)
    if kind == "data":
        yield from _of_data(keys)
        return
    if kind == "pde":
        given = keys.pop("order")
        for axis in ("space", "time"):
            order = given.get(axis) if isinstance(given, Mapping) else given
            yield Strength(f"the order in {axis}", _number(order), MORE)
    if kind == "ode":
        args = keys.get("args", ())
        is_own = "f" not in (args.values() if isinstance(args, Mapping) else args)
        yield Strength("the physics", is_own, MORE, words="the solver's" if is_own else "our f")
    if kind == "refinement" and ("exact" in keys or "quantity" not in keys):
        yield Strength("the exact value", 0, MORE, NOT_CLAIMED, words="checked")
    if kind == "derivative" and "variables" in keys:
        wrt = keys.get("wrt", [name for name, each in keys["variables"].items() if _is_range(each)])
        yield Strength(
            "the number of variables in wrt", 1 if isinstance(wrt, str) else len(wrt), MORE
        )
    for key in _ORDERS:
        yield Strength(key, _number(keys.get(key)), MORE, NOT_CLAIMED)
    for key in (key for key in _PROPERTIES if key in keys):
        yield Strength(f"the claim about {key}", 0, MORE, NOT_CLAIMED, words=str(keys[key]).lower())
    for key, defaults in _TOLERANCES.items():
        default = defaults.get(kind, defaults[""])
        yield Strength(key, _number(keys.get(key)), LESS, default, _COMPUTED)
    for key, choices in _CHOICES.items():
        value = keys.get(key)
        value = re.sub(r"[<>]", "", value).lower() if isinstance(value, str) else value
        rank = choices.index(value if value in choices else None)
        yield Strength(
            key, rank, MORE, words="the default" if value is None else str(value).lower()
        )
    if "function" in keys and kind == "stencil":
        yield Strength("boundary_order", _number(keys.get("boundary_order", keys["order"])), MORE)
    yield Strength("scale", _number(keys.get("scale")), LESS, slack=_MEASURED)
    yield Strength("samples", _number(keys.get("samples", _SAMPLES.get(kind))), MORE)
    yield Strength("the number of cases", _number(keys.get("cases")), MORE)
    yield Strength("false_alarm", _number(keys.get("false_alarm")), MORE, 1e-4)
    for name, given in (keys.get("variables") or keys.get("ranges") or {}).items():
        yield from _of_range(name, given)


def _runs_code(value: Any) -> bool:
    if isinstance(value, Mapping):
        inner = (each for key, each in value.items() if key not in ("name", "card"))
        return "command" in value or any(map(_runs_code, inner))
    return isinstance(value, str) and re.fullmatch(r"[^:\s][^:]*:[\w.$]+", value) is not None


def _is_range(given: Any) -> bool:
    is_mapping = isinstance(given, Mapping)
    return "min" in given and not given.get("integer") if is_mapping else isinstance(given, list)


def _of_range(name: str, given: Any) -> Iterator[Strength]:
    keys = given if isinstance(given, Mapping) else {}
    if "values" in keys:
        yield Strength(
            f"the number of values of {name}", len(keys["values"]), MORE, math.inf, role="n"
        )
    if "shape" in keys:
        size = math.prod(keys["shape"]) if isinstance(keys["shape"], list) else keys["shape"]
        yield Strength(f"the size of {name}", size, MORE, 1, role="size")
    if keys.get("integer"):
        yield Strength(f"that {name} is whole", 0, MORE, math.inf, words="integer", role="whole")
    if given in ("int", "integer") or {"min", "max"} & keys.keys():
        given = [keys.get("min", -math.inf), keys.get("max", math.inf)]
    given = keys.get("values") or keys.get("value", given)
    ends = [_number(end) for end in (given if isinstance(given, list) else [given])]
    yield Strength(f"the least {name} that is tried", min(ends), LESS, role="least")
    yield Strength(f"the greatest {name} that is tried", max(ends), MORE, role="greatest")


def _of_where(keys: Mapping[str, Any], about: str = "") -> Iterator[Strength]:
    """Each condition leaves some cases out."""
    given = keys.get("where", keys.get("assumptions", []))
    texts = given.values() if isinstance(given, dict) else given if type(given) is list else [given]
    for condition in (part for text in texts for part in re.split(r"\band\b|&&", str(text))):
        match = _COMPARISON.fullmatch(condition)
        bound = _number(match[3], keys.get("parameters")) if match else math.nan
        if match and not math.isnan(bound):
            sense = MORE if match[2] == "<" else LESS
            name = f"where {''.join(match[1].split())} {match[2]}"
            yield Strength(
                f"the bound in `{name}`{about}",
                bound,
                sense,
                sense * math.inf,
                role=match[2] + about,
            )
        else:
            name = f"the condition `{''.join(condition.split())}`"
            yield Strength(name, 0, MORE, math.inf, words="it leaves cases out")


def _of_data(keys: Mapping[str, Any]) -> Iterator[Strength]:
    from ...inputs.documents import in_memory
    from ...kinds.data.claims import DataChecks

    def number(value: Any) -> float:
        return _number(value, keys.get("parameters"))

    for _, rule, subject, options in DataChecks(keys, in_memory(keys), ()).written:
        about = f"of `{rule}: {subject}`"
        yield Strength(f"rtol {about}", number(options.get("rtol", 1e-9)), LESS, slack=_COMPUTED)
        yield Strength(f"atol {about}", number(options.get("atol", 0)), LESS, slack=_COMPUTED)
        yield Strength(f"scale {about}", number(options.get("scale")), LESS, NOT_CLAIMED, _MEASURED)
        if rule == "bounded":
            yield from _bounds(f"of {subject}", options, keys.get("parameters", {}))
        if direction := options.get("direction"):
            yield Strength(f"{subject}", direction.startswith("strictly"), MORE, words=direction)


def _bounds(
    about: str, given: Mapping[str, Any], parameters: Mapping[str, Any], unit: str | None = None
) -> Iterator[Strength]:
    """One that depends on columns is compared at a few values of those."""
    for side, key, sense in (("lower", "min", MORE), ("upper", "max", LESS)):
        bound = -sense * math.inf if given.get(key) is None else given[key]
        names = formula.parse(bound).names if isinstance(bound, str) else []
        columns = [name for name in names if name not in formula.CONSTANTS]
        first, *further = (
            _number(bound, {**dict.fromkeys(columns, value), **parameters}) for value in _PROBES
        )
        words = bound if isinstance(bound, str) else ""
        name = f"the {side} bound {about}"
        yield Strength(name, first, sense, words=words, unit=unit, further=tuple(further))


def _of_card(card: Mapping[str, Any]) -> Iterator[Strength]:
    units = card.get("units", {})
    for key, given in card.get("validationEnvelopes", {}).items():
        given = given if isinstance(given, Mapping) else {"min": given[0], "max": given[1]}
        unit = given.get("unit") or units.get(key)
        yield from _bounds(f"of {key} on the card", given, {}, unit)
    for key, given in card.get("crossMethodTolerances", {}).items():
        for how in ("relative", "absolute"):
            yield Strength(f"the {how} tolerance of {key}", _number(given.get(how)), LESS)
        is_gating = given.get("gating", True)
        yield Strength(f"gating of {key}", is_gating, MORE, words=str(is_gating).lower())
    for condition in card.get("seriesConditions", ()):
        column, sense = condition["of"], MORE if condition["op"][0] == ">" else LESS
        name = f"{'lower' if sense == MORE else 'upper'} bound of {column} on the card"
        yield Strength(f"the {name}", condition["value"], sense, unit=units.get(column))
        is_strict = "=" not in condition["op"]
        yield Strength(f"the sign in the {name}", is_strict, MORE, words=condition["op"])
        if not (where := condition.get("where")):
            everywhere = f"the {name}, for every sample,"
            yield Strength(everywhere, 0, MORE, NOT_CLAIMED, words="there", role=f"always {sense}")
        else:
            yield from _of_where(
                {"where": f"{where['of']} {where['op']} {where['value']!r}"},
                f" for {column} {condition['op'][0]}",
            )
    spread = card.get("convergence", {}).get("maxPerLevelSpread", 0.5)
    yield Strength("maxPerLevelSpread", spread, LESS)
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

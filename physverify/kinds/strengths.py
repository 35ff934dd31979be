"""How much a key claims, as numbers that the ratchet compares between two commits.

A key's direction is a function from what was written to its strengths. The common ones are here.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..checks import InputError
from ..core.phrases import listed
from ..formulas import formula

MORE, LESS = 1, -1  # which of the two is the stronger claim
NOT_CLAIMED = -math.inf
TOLERANCE_SLACK = 1.01  # a tolerance may be worked out from the solution, and move a little with it
SCALE_SLACK = 10  # a scale usually is worked out from the solution

_PROBES = (1.3, 0.01, 0.4, 7.0, 200.0)
_COMPARISON = re.compile(r"([^<>=!]+)([<>])=?([^<>=!]+)")


class Strength(NamedTuple):
    name: str
    value: float  # NaN if it is not stated
    stronger: int
    absent: float | None = None  # the value on a side that does not state it, if that is known
    slack: float = 1.0  # a change by less than this factor is none
    words: str = ""  # for the value, if it is no number
    unit: str | None = None
    role: str = ""  # claims of one role stand for each other, if a name in them was changed
    further: tuple[float, ...] = ()  # a formula's values at other points


class Written(NamedTuple):
    """One key, as an entry has it."""

    name: str
    value: Any  # None if the entry leaves it out
    default: Any
    fields: Mapping[str, Any]  # the whole entry


Direction = Callable[[Written], Iterable[Strength]]


def no_claim(key: Written) -> Iterable[Strength]:
    """No value of the key is stricter than another."""
    return ()


def more(key: Written) -> Iterator[Strength]:
    """More is stricter."""
    yield Strength(key.name, number(key.value), MORE, key.default)


def higher_order(key: Written) -> Iterable[Strength]:
    """More is stricter, and leaving the key out drops the claim."""
    return more(key._replace(default=NOT_CLAIMED))


def less(key: Written) -> Iterator[Strength]:
    """Less is stricter, as with a tolerance."""
    yield Strength(key.name, number(key.value), LESS, key.default, TOLERANCE_SLACK)


def smaller_scale(key: Written) -> Iterator[Strength]:
    """Less is stricter, but only a change of magnitude counts."""
    yield Strength(key.name, number(key.value), LESS, slack=SCALE_SLACK)


def stated(key: Written) -> Iterator[Strength]:
    """Stating the key, as true or as false, is stricter than leaving it out."""
    if key.value is not None:
        words = str(key.value).lower()
        yield Strength(f"the claim about {key.name}", 0, MORE, NOT_CLAIMED, words=words)


def ordered(*choices: Any) -> Direction:
    """A later choice is stricter. None stands for the default, and for any that is not listed."""

    def direction(key: Written) -> Iterator[Strength]:
        value = re.sub(r"[<>]", "", key.value).lower() if isinstance(key.value, str) else key.value
        words = "the default" if value is None else str(value).lower()
        rank = choices.index(value if value in choices else None)
        yield Strength(key.name, rank, MORE, words=words)

    return direction


def more_fields(key: Written) -> Iterator[Strength]:
    """All the fields are compared unless some are named, and then more are stricter."""
    count = math.inf if key.value is None else 1 if isinstance(key.value, str) else len(key.value)
    names = [key.value] if isinstance(key.value, str) else key.value or ["all"]
    yield Strength(key.name, count, MORE, words=listed(names))


def wider_ranges(key: Written) -> Iterator[Strength]:
    """A wider range for each variable is stricter, and so are more values and larger arrays."""
    for name, given in (key.value or {}).items():
        yield from of_range(name, given)


def of_range(name: str, given: Any) -> Iterator[Strength]:
    keys = given if isinstance(given, Mapping) else {}
    if "values" in keys:
        count = len(keys["values"])
        yield Strength(f"the number of values of {name}", count, MORE, math.inf, role="n")
    if "shape" in keys:
        size = math.prod(keys["shape"]) if isinstance(keys["shape"], list) else keys["shape"]
        yield Strength(f"the size of {name}", size, MORE, 1, role="size")
    if keys.get("integer"):
        yield Strength(f"that {name} is whole", 0, MORE, math.inf, words="integer", role="whole")
    if given in ("int", "integer") or {"min", "max"} & keys.keys():
        given = [keys.get("min", -math.inf), keys.get("max", math.inf)]
    given = keys.get("values") or keys.get("value", given)
    ends = [number(end) for end in (given if isinstance(given, list) else [given])]
    yield Strength(f"the least {name} that is tried", min(ends), LESS, role="least")
    yield Strength(f"the greatest {name} that is tried", max(ends), MORE, role="greatest")


def fewer_conditions(key: Written) -> Iterator[Strength]:
    """Fewer and looser conditions are stricter, since each leaves some cases out."""
    texts = list(key.value.values()) if isinstance(key.value, dict) else key.value
    if texts is not None:
        for text in texts if isinstance(texts, list) else [texts]:
            for condition in re.split(r"\band\b|&&", str(text)):
                yield of_condition(condition, key.fields.get("parameters"))


def of_condition(text: str, parameters: Mapping[str, Any] | None, about: str = "") -> Strength:
    match = _COMPARISON.fullmatch(text)
    if not match or math.isnan(bound := number(match[3], parameters)):
        name = f"the condition `{''.join(text.split())}`"
        return Strength(name, 0, MORE, math.inf, words="it leaves cases out")
    sense = MORE if match[2] == "<" else LESS
    side, subject = "upper" if sense == MORE else "lower", "".join(match[1].split())
    name = f"the {side} bound that a condition{about} puts on `{subject}`"
    return Strength(name, bound, sense, sense * math.inf, role=match[2] + about)


def of_bounds(
    about: str, given: Mapping[str, Any], parameters: Mapping[str, Any], unit: str | None = None
) -> Iterator[Strength]:
    """Yield the strengths of a min and a max. A formula of columns is tried at a few values."""
    for side, key, sense in (("lower", "min", MORE), ("upper", "max", LESS)):
        bound = -sense * math.inf if given.get(key) is None else given[key]
        names = formula.parse(bound).names if isinstance(bound, str) else []
        columns = [name for name in names if name not in formula.CONSTANTS]
        first, *further = (
            number(bound, {**dict.fromkeys(columns, value), **parameters}) for value in _PROBES
        )
        words = _with_values(bound, parameters) if isinstance(bound, str) else ""
        name = f"the {side} bound {about}"
        yield Strength(name, first, sense, words=words, unit=unit, further=tuple(further))


def _with_values(text: str, parameters: Mapping[str, Any]) -> str:
    """Word a formula with the values of its parameters, which may be all that has changed."""
    used = (name for name in formula.parse(text).names if name in parameters)
    values = ", ".join(f"{name} = {number(parameters[name]):.12g}" for name in used)
    return values if text.strip() in parameters else f"{text} ({values})" if values else text


def number(value: Any, parameters: Mapping[str, Any] | None = None) -> float:
    """Evaluate a number or a formula. Give NaN if it is neither, or depends on the data."""
    if not isinstance(value, str):
        return formula.constant(value) if isinstance(value, int | float) else math.nan
    try:
        parsed = formula.parse(value)
        known = {name: formula.constant(each) for name, each in (parameters or {}).items()}
        is_known = all(name in known or name in formula.CONSTANTS for name in parsed.names)
        return float(formula.evaluate(parsed, known)) if is_known else math.nan
    except InputError:
        return math.nan

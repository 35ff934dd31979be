"""The values that each variable takes, numbered from the smallest in size."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...core.phrases import listed
from . import evaluation, python_grammar, spelling
from .terms import PYTHON, SAFE_INTEGER, Abstain, names

MAX_VARIABLES = 30
_FAR = 2**80  # how far an unbounded variable is sampled


class VariableRange(NamedTuple):
    """The whole numbers from `low` to `high`, where None is no bound; or else the `values`."""

    low: int | None = None
    high: int | None = None
    values: Sequence[Any] = ()

    @property
    def is_finite(self) -> bool:
        return bool(self.values) or None not in (self.low, self.high)

    @property
    def is_boolean(self) -> bool:
        return bool(self.values) and all(isinstance(value, bool) for value in self.values)

    @property
    def ends(self) -> tuple[int, int]:
        low = min(self.high or 0, 0) - _FAR if self.low is None else self.low
        return low, max(low, 0) + _FAR if self.high is None else self.high

    @property
    def size(self) -> int:
        return len(self.values) or self.ends[1] - self.ends[0] + 1

    def value(self, rank: int) -> Any:
        return self.values[rank] if self.values else self.column([rank]).tolist()[0]

    def column(self, ranks: Sequence[int]) -> Any:
        """As 0, 1, -1, 2, -2 and so on, as far as each sign goes."""
        if self.values:
            picked = [self.values[rank] for rank in ranks]
            (kind, *others) = set(map(type, picked))
            is_plain = not others and (kind is float or max(map(abs, picked)) < 2**62)
            return np.array(picked, None if is_plain else object)
        low, high = self.ends
        is_plain = max(-low, high) < 2**61
        if is_plain and isinstance(ranks, range):
            r = np.arange(ranks.start, ranks.stop)
        else:
            r = np.array(list(ranks), np.int64 if is_plain else object)
        if low >= 0 or high <= 0:
            return low + r if low >= 0 else high - r
        both = min(-low, high)
        outer = (r - both) * (1 if high > both else -1)
        return np.where(r <= 2 * both, (r + 1) // 2 * (r % 2 * 2 - 1), outer)

    def has(self, value: Any) -> bool:
        if self.values:
            return self.rank(value) is not None
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

    def rank(self, value: Any) -> int | None:
        """None if it is not one of the values, or lies beyond those that are numbered."""
        if self.values:
            same = (i for i, own in enumerate(self.values) if evaluation.are_same(own, value))
            return next(same, None)
        low, high = self.ends
        if not low <= value <= high:
            return None
        if low >= 0 or high <= 0:
            return int(abs(value) - min(abs(low), abs(high)))
        both = min(-low, high)
        return int(2 * abs(value) - (value > 0) if abs(value) <= both else abs(value) + both)

    def described(self, language: str) -> str:
        if self.values:
            return f"in {{{listed(spelling.value_text(each, language) for each in self.values)}}}"
        if self.is_finite:
            return f"from {self.low} to {self.high}"
        if self.low is self.high:
            return "any whole number"
        return f"up to {self.high}" if self.low is None else f"from {self.low} up"


class Domain(NamedTuple):
    axes: Mapping[str, VariableRange]
    language: str

    @property
    def size(self) -> float:
        is_finite = all(axis.is_finite for axis in self.axes.values())
        return math.prod(axis.size for axis in self.axes.values()) if is_finite else math.inf

    @property
    def booleans(self) -> set[str]:
        return {name for name, axis in self.axes.items() if axis.is_boolean}

    def point(self, ranks: Sequence[int]) -> dict[str, Any]:
        pairs = zip(self.axes.items(), ranks, strict=True)
        return {name: axis.value(rank) for (name, axis), rank in pairs}

    def __str__(self) -> str:
        axes = (f"{name} {axis.described(self.language)}" for name, axis in self.axes.items())
        return ", ".join(axes) or "no variables"


def read(variables: Mapping[str, Any], language: str) -> Domain:
    if len(variables) > MAX_VARIABLES:
        raise BadField(f"there may be {MAX_VARIABLES}", "variables")
    return Domain({name: _axis(name, each, language) for name, each in variables.items()}, language)


def _axis(name: str, given: Any, language: str) -> VariableRange:
    if isinstance(given, str):
        given = {"values": [False, True]} if given.lower().startswith("bool") else {}
    elif not isinstance(given, Mapping):
        given = {"min": given[0], "max": given[1]}
    if "values" in given:
        if len(given) > 1:
            raise BadField("give either values, or min and max", "variables", name)
        numbers = [_number(name, value, language) for value in given["values"]]
        distinct = {(type(value), value): value for value in numbers}
        if not distinct:
            raise Abstain(f"{name} has no values", reason="empty-domain")
        return VariableRange(
            values=sorted(distinct.values(), key=lambda value: (abs(value), value < 0))
        )
    most = None if language == PYTHON else SAFE_INTEGER
    low, high = (
        _whole(name, given[key], language) if key in given else most and sign * most
        for key, sign in (("min", -1), ("max", 1))
    )
    if low is not None and high is not None and low > high:
        raise Abstain(f"{name} has no values: min is above max", reason="empty-domain")
    return VariableRange(low, high)


def _whole(name: str, given: Any, language: str) -> int:
    value = _number(name, given, language)
    if value != int(value):
        advice = "Give whole numbers, or list the values."
        raise Abstain(f"{name} runs over real numbers, which cannot be exhausted", advice)
    if language != PYTHON and abs(value) > SAFE_INTEGER + 1:
        raise Abstain(f"{name} passes 2**53, where whole numbers have gaps; list its values")
    return int(value)


def _number(name: str, given: Any, language: str) -> Any:
    """Text, such as 2**31 - 1, is read as Python."""
    try:
        if isinstance(given, str):
            if names(term := python_grammar.parse(given)):
                raise BadField(
                    f"{given} is no number; relate variables in assumptions", "variables", name
                )
            given = evaluation.outcome(term, {}, PYTHON)
        if language != PYTHON and not isinstance(given, bool) and abs(given) > SAFE_INTEGER:
            given = float(given)
        if isinstance(given, int) or math.isfinite(given):
            return given
    except (evaluation.NotFinite, OverflowError, TypeError):
        pass
    raise Abstain(f"a value of {name} is not finite", reason="not-finite")

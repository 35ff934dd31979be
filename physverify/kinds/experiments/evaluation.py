"""What an expression means at one point. The arrays and the solvers are held to this."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...formulas.evaluation import OPERATORS
from .terms import LITERALS, LOGIC, PYTHON, SAFE_INTEGER, Term

Point = Mapping[str, Any]

ZERO_DIVISION = object()  # the one modelled error, as an outcome
# What a claim comes to at a point.
HOLDS, LEFT_OUT, BROKEN, NOT_FINITE, NOT_BOOLEAN = range(5)

_MOST_BITS = 10_000  # of a whole number


class NotFinite(Exception):
    """Or too large, or not real, or not exactly defined by the language."""


class Proposition(NamedTuple):
    """`left` and `right` have the same outcome; with no `right`, `left` is true."""

    language: str
    left: Term
    right: Term | None = None
    assumption: Term | None = None  # points where it is false, or divides by zero, do not count


def _python_power(base: Any, exponent: Any) -> Any:
    is_whole = isinstance(base, int) and isinstance(exponent, int)
    if is_whole and abs(base) > 1 and (abs(base).bit_length() - 1) * exponent > _MOST_BITS:
        raise NotFinite
    return base**exponent


def _javascript_power(base: float, exponent: float) -> float:
    """The standard leaves its last digits to the engine, unless it is a whole number."""
    if not (base.is_integer() and exponent.is_integer() and exponent >= 0):
        raise NotFinite
    if abs(power := _python_power(int(base), int(exponent))) > SAFE_INTEGER:
        raise NotFinite
    return float(power)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b else a / b


def are_same(a: Any, b: Any) -> bool:
    """2 is 2.0 and 0 is -0, but true is not 1: JavaScript's ===."""
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def _on_doubles(work: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: work(*map(float, values))


IN_PYTHON: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": _python_power,
    "neg": operator.neg,
    "not": operator.not_,
}
_IN_JAVASCRIPT = {
    op: _on_doubles(work)
    for op, work in (IN_PYTHON | {"%": _remainder, "**": _javascript_power}).items()
}
_IN_JAVASCRIPT |= {"==": are_same, "!=": lambda a, b: not are_same(a, b)}


def outcome(term: Term, point: Point, language: str) -> Any:
    """A number, a boolean or ZERO_DIVISION."""
    try:
        return _value(term, point, IN_PYTHON if language == PYTHON else _IN_JAVASCRIPT)
    except ZeroDivisionError:
        return ZERO_DIVISION
    except OverflowError:
        raise NotFinite from None


def _value(term: Term, point: Point, operators: Mapping[str, Callable[..., Any]]) -> Any:
    op, args, value = term
    if op == "name":
        return point[value]
    if op in LITERALS:
        return value
    first = _value(args[0], point, operators)
    if op in LOGIC:
        return _value(args[1], point, operators) if bool(first) == (op == "and") else first
    value = operators[op](first, *(_value(each, point, operators) for each in args[1:]))
    if isinstance(value, int):
        if value.bit_length() > _MOST_BITS:
            raise NotFinite
    elif isinstance(value, complex) or not math.isfinite(value):
        raise NotFinite
    return value


def judged(claim: Proposition, point: Point) -> int:
    try:
        if claim.assumption is not None:
            assumed = outcome(claim.assumption, point, claim.language)
            if assumed is ZERO_DIVISION or not assumed:
                return LEFT_OUT
        left = outcome(claim.left, point, claim.language)
        if claim.right is not None:
            return HOLDS if are_same(left, outcome(claim.right, point, claim.language)) else BROKEN
    except NotFinite:
        return NOT_FINITE
    if left is not ZERO_DIVISION and not isinstance(left, bool):
        return NOT_BOOLEAN
    return HOLDS if left is True else BROKEN

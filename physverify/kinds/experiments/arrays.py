"""A claim at many points at once. Where NumPy could wrap or round, Python's numbers take over."""

import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from . import evaluation
from .evaluation import BROKEN, HOLDS, LEFT_OUT, NOT_BOOLEAN, NOT_FINITE, Proposition
from .terms import COMPARISONS, DIVISIONS, LITERALS, LOGIC, PYTHON, SAFE_INTEGER, Term, literal

_FINE, _DIVIDED_BY_ZERO, _OVERFLOWED = range(3)
_WIDEST = 2**62
_OPERATORS = evaluation.IN_PYTHON | {"**": np.power}


class _TooWide(Exception):
    pass


class _Values(NamedTuple):
    numbers: Array
    bound: int | None  # on the size of those that are whole numbers in Python; None if none is
    is_bool: Array | bool = False
    state: Array | None = None  # None where nothing went wrong

    @property
    def is_whole(self) -> bool:
        return bool(self.numbers.dtype.kind != "f")


def judged(claim: Proposition, columns: Mapping[str, Array], deadline: float = math.inf) -> Array:
    """`evaluation.judged` at each point. The columns, and the result, broadcast."""
    try:
        with np.errstate(all="ignore"):
            return _Evaluator(claim.language, columns).judged(claim)
    except _TooWide:
        shape = np.broadcast_shapes(*(column.shape for column in columns.values()))
        lists = (np.broadcast_to(column, shape).ravel().tolist() for column in columns.values())
        rows = zip(*lists, strict=True) if columns else [()]
        codes = []
        for row in rows:
            if time.monotonic() > deadline:
                raise TimeoutError from None
            codes.append(evaluation.judged(claim, dict(zip(columns, row, strict=True))))
        return np.array(codes, np.int8).reshape(shape)


class _Evaluator:
    def __init__(self, language: str, columns: Mapping[str, Array]) -> None:
        self.is_python = language == PYTHON
        self.columns = {name: _values(column) for name, column in columns.items()}

    def judged(self, claim: Proposition) -> Array:
        left = self.of(claim.left)
        right = self.of(claim.right or literal(True))
        differs = np.not_equal(*self._comparable(left, right))
        if left.is_bool is not right.is_bool:
            differs = differs | (left.is_bool != right.is_bool)
        # Not a view, as NumPy 1.24 may store true as a byte other than 1.
        codes = np.asarray(differs).astype(np.int8) * np.int8(BROKEN)
        if claim.right is None and left.is_bool is not True:
            codes = np.where(left.is_bool, codes, NOT_BOOLEAN)
        if left.state is not None or right.state is not None:
            a, b = (_FINE if each.state is None else each.state for each in (left, right))
            worst = np.maximum(a, b)
            codes = np.where(worst, np.where(a == b, HOLDS, BROKEN), codes)
            codes = np.where(worst == _OVERFLOWED, NOT_FINITE, codes)
        if claim.assumption is not None:
            assumed = self.of(claim.assumption)
            codes = np.where(assumed.numbers, codes, LEFT_OUT)
            if (state := assumed.state) is not None:
                codes = np.where(state, np.where(state == _OVERFLOWED, NOT_FINITE, LEFT_OUT), codes)
        return codes

    def of(self, term: Term) -> _Values:
        if term.op == "name":
            return self.columns[term.value]
        if term.op in LITERALS:
            return _values(np.array(term.value))
        sides = [self.of(each) for each in term.args]
        if term.op in LOGIC:
            return self._logic(term.op, *sides)
        state = _first(*(side.state for side in sides))
        if term.op == "not":
            return _Values(np.logical_not(sides[0].numbers), 1, True, state)
        if term.op in COMPARISONS:
            return _Values(self._compared(term.op, *sides), 1, True, state)
        return self._arithmetic(term.op, sides, state)

    def _logic(self, op: str, left: _Values, right: _Values) -> _Values:
        goes_on = (left.numbers != 0) if op == "and" else (left.numbers == 0)
        reached = None if right.state is None else right.state * goes_on
        if left.is_bool is True and right.is_bool is True:
            numbers = (np.logical_and if op == "and" else np.logical_or)(
                left.numbers, right.numbers
            )
            return _Values(numbers, 1, True, _first(left.state, reached))
        a, b = self._comparable(left, right)
        is_bool = np.where(goes_on, right.is_bool, left.is_bool)
        bound = max((each.bound for each in (left, right) if each.bound is not None), default=None)
        return _Values(np.where(goes_on, b, a), bound, is_bool, _first(left.state, reached))

    def _comparable(self, *sides: _Values) -> list[Array]:
        """Python compares a whole number with a float exactly, and NumPy rounds it first."""
        return [each.numbers for each in sides] if _are_whole(sides) else _as_doubles(sides)

    def _compared(self, op: str, left: _Values, right: _Values) -> Array:
        holds: Array = _OPERATORS[op](*self._comparable(left, right))
        if self.is_python or op not in ("==", "!=") or left.is_bool is right.is_bool:
            return holds
        return np.where(left.is_bool == right.is_bool, holds, op == "!=")

    def _arithmetic(self, op: str, sides: list[_Values], state: Array | None) -> _Values:
        bound = _bound(op, sides)
        widest = max((bound or 0, *(each.bound or 0 for each in sides)))
        is_exact = widest <= (_WIDEST if self.is_python else SAFE_INTEGER)
        if bound is not None and _are_whole(sides) and is_exact:
            dtype = np.int32 if widest < 2**30 else np.int64
            operands = [each.numbers.astype(dtype, copy=False) for each in sides]
        elif op == "**" or (self.is_python and widest > SAFE_INTEGER):
            raise _TooWide
        else:
            operands, bound = _as_doubles(sides), bound if self.is_python else None
        if op in DIVISIONS and (is_zero := operands[1] == 0).any():
            state = _first(state, is_zero.astype(np.int8) * _DIVIDED_BY_ZERO)
            operands[1] = operands[1] + is_zero
        work: Any = np.fmod if op == "%" and not self.is_python else _OPERATORS[op]
        if op in DIVISIONS and operands[0].dtype.kind == "i" and widest <= SAFE_INTEGER:
            work = partial(self._divided, op)
        numbers = np.asarray(work(*operands))
        if numbers.dtype.kind == "f" and not (is_finite := np.isfinite(numbers)).all():
            state = _first(state, (~is_finite).astype(np.int8) * _OVERFLOWED)
        return _Values(numbers, bound, False, state)

    def _divided(self, op: str, a: Array, b: Array) -> Array:
        """Through doubles, which divide several times faster than whole numbers.

        A quotient lies at least 1/b from the next whole number, and is rounded by under a/b/2**53.
        """
        quotient = (np.floor if self.is_python else np.trunc)(a / b).astype(a.dtype)
        return quotient if op == "//" else a - quotient * b


def _values(column: Array) -> _Values:
    if column.dtype.kind == "f":
        return _Values(column, None)
    if column.dtype.kind == "b":
        return _Values(column, 1, True)
    if column.dtype.kind != "i" or (bound := max(-int(column.min()), int(column.max()))) > _WIDEST:
        raise _TooWide
    return _Values(column, bound)


def _are_whole(sides: Any) -> bool:
    return all(each.is_whole for each in sides)


def _as_doubles(sides: Any) -> list[Array]:
    if any((each.bound or 0) > SAFE_INTEGER for each in sides):
        raise _TooWide
    return [each.numbers.astype(float, copy=False) for each in sides]


def _bound(op: str, sides: list[_Values]) -> int | None:
    """On the size of the result, if it can be a whole number."""
    a, b = sides[0].bound, sides[-1].bound
    if a is None or b is None or op == "/":
        return None
    if op == "**":
        if not _are_whole(sides) or sides[1].numbers.min() < 0 or b > 64:
            raise _TooWide
        return int(max(a, 1) ** b)
    return {"+": a + b, "-": a + b, "*": a * b, "//": a + 1, "%": b, "neg": a}[op]


def _first(*states: Array | None) -> Array | None:
    """What goes wrong first, from left to right, ends the evaluation."""
    first = None
    for state in (each for each in states if each is not None):
        first = state if first is None else np.where(first, first, state)
    return first

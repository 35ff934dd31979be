"""Expressions as a graph in which equal parts are one object, and their derivatives.

Sharing keeps a high derivative of a manufactured solution small, to evaluate and to print.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..checks import InputError
from .evaluation import OPERATORS, function_named

MAX_SIZE = 50_000  # operations
NUMBER, SYMBOL = "number", "symbol"

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    "neg": operator.neg,
    "^": operator.pow,
    "log": np.log,
    "abs": abs,
    # The product of a 0 or 1 and a value, which need not be defined where the first is 0.
    "masked": lambda mask, value: np.where(mask == 0, 0, mask * value)[()],
}
_ALWAYS_REAL = ("abs", "re", "im", "arg")


class Expr:
    """A node of the graph. Make one with `number`, `symbol`, `apply` or the operators."""

    __slots__ = ("__weakref__", "args", "is_complex", "op", "value")

    def __init__(self, op: str, args: tuple[Expr, ...], value: Any, is_complex: bool) -> None:
        self.op, self.args, self.value, self.is_complex = op, args, value, is_complex

    def equals(self, value: float) -> bool:
        return self.op == NUMBER and bool(self.value == value)

    def __add__(self, other: Operand) -> Expr:
        return apply("+", self, other)

    def __sub__(self, other: Operand) -> Expr:
        return apply("-", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return apply("*", self, other)

    def __truediv__(self, other: Operand) -> Expr:
        return apply("/", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return apply("/", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return apply("^", self, other)

    def __neg__(self) -> Expr:
        return apply("neg", self)

    __radd__, __rmul__ = __add__, __mul__


Operand = Expr | complex
_KNOWN: WeakValueDictionary[Any, Expr] = WeakValueDictionary()


def _shared(op: str, args: tuple[Expr, ...], value: Any, is_complex: bool) -> Expr:
    key = (op, tuple(map(id, args)), value, is_complex)
    return _KNOWN.get(key) or _KNOWN.setdefault(key, Expr(op, args, value, is_complex))


def number(value: complex) -> Expr:
    stored = np.complex128(value) if value.imag else np.float64(value.real)
    return _shared(NUMBER, (), stored, bool(value.imag))


def symbol(name: str, is_complex: bool = False) -> Expr:
    return _shared(SYMBOL, (), name, is_complex)


def operation(op: str) -> Callable[..., Any]:
    return _OPERATIONS.get(op) or function_named(op)


def apply(op: str, *operands: Operand) -> Expr:
    args = tuple(each if isinstance(each, Expr) else number(each) for each in operands)
    if op in _REWRITTEN:
        return _REWRITTEN[op](*args)
    if op == "log" and len(args) == 2:
        return apply(op, args[0]) / apply(op, args[1])
    if op in ("min", "max") and len(args) > 2:
        return reduce(lambda a, b: apply(op, a, b), args)
    is_complex = any(arg.is_complex for arg in args)
    if is_complex and op in _NEEDS_REAL:
        raise InputError(f"{op} has no meaning for a complex number; take abs, re or im first")
    if all(arg.op == NUMBER for arg in args):
        with np.errstate(all="ignore"):
            return number(complex(operation(op)(*(arg.value for arg in args))))
    is_complex = is_complex and op not in _ALWAYS_REAL
    return _simplified(op, args[0], args[-1]) or _shared(op, args, None, is_complex)


def _simplified(op: str, a: Expr, b: Expr) -> Expr | None:
    op = "*" if op == "masked" else op
    if (op in ("+", "-") and b.equals(0)) or (op in ("*", "/", "^") and b.equals(1)):
        return a
    if (op == "+" and a.equals(0)) or (op == "*" and (a.equals(1) or b.equals(0))):
        return b
    if (op in ("*", "/") and a.equals(0)) or (op in ("re", "conjugate") and not a.is_complex):
        return a
    if op == "-" and (a.equals(0) or a is b):
        return number(0) if a is b else -b
    if op == "im" and not a.is_complex:
        return number(0)
    return a.args[0] if op == a.op == "neg" else None


def total(terms: Iterable[Expr]) -> Expr:
    return sum(terms, number(0))


def indicator(comparison: str, a: Expr, b: Expr) -> Expr:
    """Give 1 where a comparison holds, and 0 elsewhere."""
    side = apply("sign", b - a if "<" in comparison else a - b)
    if comparison in ("==", "!="):
        return side * side if comparison == "!=" else 1 - side * side
    return 1 - side * (side - 1) / 2 if "=" in comparison else side * (side + 1) / 2


def chosen(mask: Expr, a: Expr, b: Expr) -> Expr:
    """Give `a` where an indicator is 1, and `b` where it is 0."""
    return apply("masked", mask, a) + apply("masked", 1 - mask, b)


def ordered(roots: Iterable[Expr]) -> list[Expr]:
    """List every part once, after the parts that it is made of."""
    done: dict[Expr, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        if missing := [arg for arg in waiting[-1].args if arg not in done]:
            waiting += missing[::-1]
        else:
            done[waiting.pop()] = None
        if len(done) > MAX_SIZE:
            raise InputError(f"it takes over {MAX_SIZE:,} operations to evaluate; simplify it")
    return list(done)


def symbols_in(*roots: Expr) -> set[Expr]:
    return {part for part in ordered(roots) if part.op == SYMBOL}


def substituted(root: Expr, old: Expr, new: Expr) -> Expr:
    parts = {old: new}
    for part in ordered([root]):
        args = [parts[arg] for arg in part.args]
        parts.setdefault(part, apply(part.op, *args) if args else part)
    return parts[root]


def derivative(root: Expr, variable: Expr) -> Expr:
    slopes: dict[Expr, Expr] = {}
    for part in ordered([root]):
        inner = [slopes[arg] for arg in part.args]
        if all(slope.equals(0) for slope in inner):
            slopes[part] = number(float(part is variable))
        else:
            slopes[part] = _chain_rule(part, inner[0], inner[-1])
    return slopes[root]


def _chain_rule(f: Expr, da: Expr, db: Expr) -> Expr:
    op, a, b = f.op, f.args[0], f.args[-1]
    if op in ("+", "-"):
        return apply(op, da, db)
    if op in ("neg", "re", "im", "conjugate"):
        return apply(op, da)
    if op == "*":
        return da * b + a * db
    if op == "masked":
        return apply(op, a, db)
    if op == "/":
        return (da - f * db) / b
    if op == "^":
        return b * a ** (b - 1) * da + (0 if db.equals(0) else f * apply("log", a) * db)
    if op == "abs" and a.is_complex:
        return apply("re", apply("conjugate", a) * da) / f
    if op == "arg":
        return apply("im", da / a)
    if op == "atan2":
        return (b * da - a * db) / (a * a + b * b)
    if op in ("min", "max"):
        return db + apply("heaviside", a - b if op == "max" else b - a) * (da - db)
    if op not in _SLOPES:
        raise InputError(f"we cannot differentiate {op}; use another function")
    return _SLOPES[op](a, f) * da


# Functions that are written with others, so that fewer need a derivative and a name in C.
_REWRITTEN: dict[str, Callable[..., Expr]] = {
    "cot": lambda x: 1 / apply("tan", x),
    "sec": lambda x: 1 / apply("cos", x),
    "csc": lambda x: 1 / apply("sin", x),
    "coth": lambda x: 1 / apply("tanh", x),
    "sech": lambda x: 1 / apply("cosh", x),
    "csch": lambda x: 1 / apply("sinh", x),
    "log2": lambda x: apply("log", x, 2),
    "log10": lambda x: apply("log", x, 10),
    "hypot": lambda x, y: apply("sqrt", x * x + y * y),
    "heaviside": lambda x: (1 + apply("sign", x)) / 2,
    "ceiling": lambda x: -apply("floor", -x),
    "factorial": lambda x: apply("gamma", x + 1),
}
_NEEDS_REAL = ("sign", "floor", "min", "max", "atan2", "cbrt", "erf", "erfc", "gamma")
# The derivative of f at x.
_SLOPES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "sin": lambda x, f: apply("cos", x),
    "cos": lambda x, f: -apply("sin", x),
    "tan": lambda x, f: 1 + f * f,
    "sinh": lambda x, f: apply("cosh", x),
    "cosh": lambda x, f: apply("sinh", x),
    "tanh": lambda x, f: 1 - f * f,
    "asin": lambda x, f: (1 - x * x) ** -0.5,
    "acos": lambda x, f: -((1 - x * x) ** -0.5),
    "atan": lambda x, f: 1 / (1 + x * x),
    "asinh": lambda x, f: (x * x + 1) ** -0.5,
    "acosh": lambda x, f: (x * x - 1) ** -0.5,
    "atanh": lambda x, f: 1 / (1 - x * x),
    "exp": lambda x, f: f,
    "expm1": lambda x, f: f + 1,
    "log": lambda x, f: 1 / x,
    "log1p": lambda x, f: 1 / (1 + x),
    "sqrt": lambda x, f: 0.5 / f,
    "cbrt": lambda x, f: 1 / (3 * f * f),
    "erf": lambda x, f: apply("exp", -x * x) * (2 / math.sqrt(math.pi)),
    "erfc": lambda x, f: apply("exp", -x * x) * (-2 / math.sqrt(math.pi)),
    "abs": lambda x, f: apply("sign", x),
    "sign": lambda x, f: number(0),
    "floor": lambda x, f: number(0),
}


def branches(roots: Iterable[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Find values that change exactly where a formula jumps, and where it has a kink."""
    jumps, kinks = [], []
    for part in ordered(roots):
        if part.op in ("sign", "floor"):
            jumps.append(part)
        elif part.op == "abs" and not part.args[0].is_complex:
            kinks.append(apply("sign", part.args[0]))
        elif part.op in ("min", "max"):
            kinks.append(apply("sign", part.args[0] - part.args[1]))
    return jumps, kinks

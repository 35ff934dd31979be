"""Arithmetic in a syntax tree, multiplied out. What is not arithmetic is a symbol."""

import ast
import math
from collections.abc import Mapping

from .python_names import dotted, last_name

Term = tuple[tuple[str, int], ...]  # symbols and their powers
Polynomial = dict[Term, float]

LARGEST = 1e100  # of a number: products of a few such still fit in a float
_MOST_TERMS = 400  # of a product, as multiplying out can grow without bound
_MOST_DEFINITIONS = 40  # one within another
_CANCELLED = 1e-13  # of a term: what rounding leaves of it
_SAME_VALUE = {"float", "float64", "double", "mpf", "Decimal", "S", "Integer", "Float", "RealField"}
_QUOTIENTS = {"Fraction", "Rational", "F", "Fr", "R", "frac", "Q", "mpq"}


def number(value: float) -> Polynomial:
    return {(): value} if value else {}


def symbol(name: str) -> Polynomial:
    return {((name, 1),): 1.0}


def as_number(polynomial: Polynomial) -> float | None:
    value = polynomial.get((), 0.0)
    return value if polynomial.keys() <= {()} and abs(value) < LARGEST else None


def add(first: Polynomial, second: Polynomial, factor: float = 1.0) -> Polynomial:
    total = dict(first)
    for term, value in second.items():
        total[term] = total.get(term, 0.0) + factor * value
        if abs(total[term]) <= _CANCELLED * abs(value):
            del total[term]
    return total


def times(first: Term, second: Term) -> Term:
    powers = dict(first)
    for name, power in second:
        powers[name] = powers.get(name, 0) + power
    return tuple(sorted(pair for pair in powers.items() if pair[1]))


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > _MOST_TERMS:
        raise OverflowError
    total: Polynomial = {}
    for term, value in first.items():
        total = add(total, {times(term, other): size for other, size in second.items()}, value)
    return total


def power(base: Polynomial, exponent: float) -> Polynomial:
    if (value := as_number(base)) is not None:
        return number(math.pow(value, exponent))
    if len(base) != 1 or not exponent.is_integer():
        raise ValueError
    ((term, value),) = base.items()
    return {times((), tuple((name, k * int(exponent)) for name, k in term)): value**exponent}


class Algebra:
    """Multiplies out Python expressions. Subclasses say what a name, a call or an index means."""

    def __init__(self, definitions: Mapping[str, ast.expr | None]) -> None:
        self.definitions = definitions
        self.known: dict[str, Polynomial] = {}
        self.depth = 0

    def number(self, node: ast.expr) -> float | None:
        return as_number(self.of(node))

    def of(self, node: ast.expr) -> Polynomial:
        try:
            if isinstance(node, ast.Constant) and type(node.value) in (int, float):
                return number(float(node.value))  # type: ignore[arg-type]
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
                return add({}, self.of(node.operand), -1 if isinstance(node.op, ast.USub) else 1)
            if isinstance(node, ast.BinOp):
                return self.combined(node.op, self.of(node.left), self.of(node.right))
            if isinstance(node, ast.Call) and (value := self._called(node)) is not None:
                return value
        except (ArithmeticError, ValueError):
            return self.unknown(f"?{id(node)}")
        return self.named(name) if (name := dotted(node)) else self.other(node)

    def combined(self, operator: ast.operator, left: Polynomial, right: Polynomial) -> Polynomial:
        first, second = as_number(left), as_number(right)
        if isinstance(operator, ast.Add | ast.Sub):
            return add(left, right, 1 if isinstance(operator, ast.Add) else -1)
        if isinstance(operator, ast.Mult):
            return multiply(left, right)
        if isinstance(operator, ast.Div) and second is not None:
            return {term: value / second for term, value in left.items()} or number(0 / second)
        if isinstance(operator, ast.Div):
            return multiply(left, power(right, -1.0))
        if isinstance(operator, ast.Pow) and second is not None:
            return power(left, second)
        if isinstance(operator, ast.FloorDiv) and first is not None and second is not None:
            return number(first // second)
        raise ValueError

    def _called(self, node: ast.Call) -> Polynomial | None:
        name, args = last_name(node.func), node.args
        if name in _SAME_VALUE | _QUOTIENTS and len(args) == 1:
            if isinstance(args[0], ast.Constant) and isinstance(text := args[0].value, str):
                top, _, bottom = text.partition("/")
                return number(float(top) / float(bottom or 1))
            return self.of(args[0]) if name in _SAME_VALUE or self._are_literal(args) else None
        if name in _QUOTIENTS and len(args) == 2 and self._are_literal(args):
            return self.combined(ast.Div(), *map(self.of, args))
        if name == "sqrt" and len(args) == 1:
            return power(self.of(args[0]), 0.5)
        return None

    def _are_literal(self, args: list[ast.expr]) -> bool:
        """Tell whether all arguments are literals, since `F(t, y)` may be a right-hand side."""
        return all(isinstance(getattr(arg, "operand", arg), ast.Constant) for arg in args)

    def named(self, name: str) -> Polynomial:
        return self.once(name, self.definitions.get(name))

    def once(self, name: str, value: ast.expr | None) -> Polynomial:
        if name not in self.known:
            self.known[name] = self.unknown(name)  # for a name that is defined by itself
            if value and self.depth < _MOST_DEFINITIONS:
                self.depth += 1
                self.known[name] = self.defined(name, value)
                self.depth -= 1
        return self.known[name]

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        return self.of(value)

    def other(self, node: ast.expr) -> Polynomial:
        return self.unknown(f"?{id(node)}")

    def unknown(self, name: str) -> Polynomial:
        return symbol(name)

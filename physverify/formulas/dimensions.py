"""Physical dimensions, and those of a formula."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

from .formula import CONSTANTS, DERIVATIVES, PRODUCTS, Formula, Node, derivative_axes

_BASE = ("M", "L", "T", "Q", "Theta", "N")
_ENERGY = {"M": 1, "L": 2, "T": -2}
_LARGEST_DENOMINATOR = 100  # so that 0.3333333 is a third
_LARGEST_EXPONENT = 10**6
_LIKE_THEIR_ARGUMENTS = ("abs", "min", "max", "hypot", "conjugate", "re", "im", "norm", "transpose")

Dimension = tuple[Fraction, ...]  # the exponents of _BASE
PURE: Dimension = (Fraction(0),) * len(_BASE)


class Inconsistent(Exception):
    """The formula is wrong whatever it stands for."""

    def __init__(self, message: str, node: Node) -> None:
        super().__init__(message)
        self.node = node


class Underivable(Inconsistent):
    """Too little is known to tell a formula's dimension."""


def dimension(exponents: Mapping[str, float | str]) -> Dimension:
    """Make a dimension from the powers of a card's axes, turning energy into M, L and T."""
    given = {axis: _tidy(Fraction(power)) for axis, power in exponents.items()}
    energy = given.get("E", Fraction(0))
    return tuple(given.get(axis, 0) + energy * _ENERGY.get(axis, 0) for axis in _BASE)


def describe(powers: Dimension) -> str:
    words = (
        axis if power == 1 else f"{axis}^{power}" if power.denominator == 1 else f"{axis}^({power})"
        for axis, power in zip(_BASE, powers, strict=True)
        if power
    )
    return " ".join(words) or "dimensionless"


def quotient(top: Dimension, bottom: Dimension) -> Dimension:
    return tuple(a - b for a, b in zip(top, bottom, strict=True))


def derive(
    formula: Formula,
    symbols: Mapping[str, Dimension],
    expected: Dimension | None = None,
    length: Dimension = PURE,
) -> Dimension | None:
    """Derive a formula's dimension, or None for a zero. `expected` tells which term is odd.

    `length` is the dimension of the axes that a gradient or a Laplacian is taken along.
    """
    return _Derivation(formula, symbols, length).of(formula.root, expected)


class _Derivation:
    def __init__(
        self, formula: Formula, symbols: Mapping[str, Dimension], length: Dimension
    ) -> None:
        self.source, self.symbols, self.length = formula.source, symbols, length

    def of(self, node: Node, expected: Dimension | None = None) -> Dimension | None:
        if node.kind == "number":
            return PURE if complex(node.text) else None
        if node.kind == "name":
            if node.text not in self.symbols and node.text not in CONSTANTS:
                raise Underivable(f"{node.text} is not among the declared symbols", node)
            return self.symbols.get(node.text, PURE)
        if node.kind == "sum" or node.text in _LIKE_THEIR_ARGUMENTS:
            return self.alike(node, expected)
        if node.kind == "product":
            return self.product(node)
        if node.kind == "power":
            return self.power(node)
        if node.text == "where":
            for comparison in node.args[0].args:
                self.alike(comparison, None)
            return self.alike(node._replace(args=node.args[1:]), expected)
        if node.text in PRODUCTS:
            return self.product(node._replace(text="**"))
        if node.text in DERIVATIVES:
            powers = self.of(node.args[0])
            steps = [self.symbols.get(axis.text, PURE) for axis in derivative_axes(node)]
            steps = steps or [self.length] * (2 if node.text == "laplacian" else 1)
            return powers and reduce(quotient, steps, powers)
        if node.text in ("sqrt", "cbrt"):
            return _scaled(self.of(node.args[0]), Fraction(1, 2 if node.text == "sqrt" else 3))
        if node.text in ("atan2", "arg", "sign", "heaviside"):  # no change of units affects these
            self.alike(node, None)
        else:
            for arg in node.args:
                self.require_pure(arg, f"the argument of {node.text}")
        return PURE

    def alike(self, node: Node, expected: Dimension | None) -> Dimension | None:
        terms, unknown = [], None
        for arg in node.args:
            try:
                terms.append((arg, self.of(arg, expected)))
            except Underivable as problem:  # the other terms may still disagree
                unknown = unknown or problem
        found = [powers for _, powers in terms if powers is not None]
        distinct = list(dict.fromkeys(found))
        if len(distinct) > 1:
            right = expected if expected in distinct else max(distinct[:50], key=found.count)
            model = next(arg for arg, powers in terms if powers == right)
            odd, wrong = next((arg, powers) for arg, powers in terms if powers and powers != right)
            verb = "added to" if node.kind == "sum" else "compared with"
            raise Inconsistent(
                f"{self.source(odd)} is {describe(wrong)}, and cannot be {verb} "
                f"{self.source(model)}, which is {describe(right or PURE)}",
                odd,
            )
        if unknown:
            raise unknown
        return distinct[0] if distinct else None

    def product(self, node: Node) -> Dimension | None:
        total: Dimension | None = PURE
        for sign, arg in zip(node.text, node.args, strict=True):
            inverse = _scaled(self.of(arg), Fraction(1 if sign == "/" else -1))
            total = None if total is None or inverse is None else quotient(total, inverse)
        return total

    def power(self, node: Node) -> Dimension | None:
        base, exponent = node.args
        self.require_pure(exponent, "an exponent")
        powers = self.of(base)
        if powers is None or powers == PURE:
            return powers
        if (value := _rational(exponent)) is None:
            raise Underivable(
                f"{self.source(base)} is {describe(powers)}, so the dimension of its power "
                f"depends on the value of {self.source(exponent)}",
                node,
            )
        return _scaled(powers, _tidy(value))

    def require_pure(self, node: Node, role: str) -> None:
        powers = self.of(node, PURE)
        if powers is not None and powers != PURE:
            message = f"{role} must be dimensionless, and {self.source(node)} is {describe(powers)}"
            raise Inconsistent(message, node)


def _scaled(powers: Dimension | None, factor: Fraction) -> Dimension | None:
    return powers and tuple(power * factor for power in powers)


def _tidy(value: Fraction) -> Fraction:
    near = value.limit_denominator(_LARGEST_DENOMINATOR)
    return near if abs(near - value) < 1e-4 else value.limit_denominator(_LARGEST_EXPONENT)


def _rational(node: Node) -> Fraction | None:
    """Evaluate an exponent that is made of numbers alone, or give None."""
    if node.kind == "number":
        value = complex(node.text)
        return Fraction(value.real) if abs(value) < _LARGEST_EXPONENT and not value.imag else None
    if node.kind not in ("sum", "product"):
        return None
    total = Fraction(node.kind == "product")
    for sign, arg in zip(node.text, node.args, strict=True):
        part = _rational(arg)
        if part is None or (sign == "/" and not part) or abs(total) > _LARGEST_EXPONENT:
            return None
        if node.kind == "sum":
            total += part if sign == "+" else -part
        else:
            total *= part if sign == "*" else 1 / part
    return total

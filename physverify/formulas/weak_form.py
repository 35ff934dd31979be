"""Write equations as sums of derivatives of products, which a test function can take over.

A factor on a term or a parameter then mostly changes only the numbers in such a sum. So one
reading of a code's output serves every suspect.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import mul
from typing import NamedTuple

from ..checks import BadField
from .compiled import Compiled
from .equations import UNSCALED, Scaling, Scope, System, Text, Vector
from .expressions import (
    NUMBER,
    Expr,
    apply,
    branches,
    derivative,
    number,
    ordered,
    symbol,
    symbols_in,
    total,
)
from .terms import source_factor

TIME = "t"
_MOST_PRODUCTS = 64  # from multiplying out two sums; beyond that they are evaluated as they stand
_HIGHEST_POWER = 8

Orders = tuple[str, ...]  # the axis of each derivative, sorted
Monomial = tuple[tuple[int, int], ...]  # each factor's number, with its power


class WeakPiece(NamedTuple):
    """A derivative of a product."""

    orders: Orders
    product: Monomial

    def along(self, *axes: str) -> WeakPiece:
        return WeakPiece(tuple(sorted((*self.orders, *axes))), self.product)


Form = dict[WeakPiece, float]  # the sum of these pieces, each times its number
_ONE = WeakPiece((), ())


class Slope(NamedTuple):
    """A derivative that a field multiplies, so that it must be taken from the output itself."""

    operand: Expr
    axis: str


def combined(*parts: tuple[float, Form]) -> Form:
    """Add up some forms, each times a number."""
    found: Form = {}
    for factor, form in parts:
        for piece, size in form.items():
            found[piece] = found.get(piece, 0.0) + factor * size
    return {piece: size for piece, size in found.items() if size}


class WeakForms:
    """The residual of each equation and constraint of a system, with any scaling."""

    def __init__(
        self, system: System, constants: Iterable[str] = (), sources: Mapping[str, Expr] = {}
    ) -> None:
        """`constants` name numbers that differ between levels.

        `sources` are known functions that add to the equations of these unknowns.
        """
        self.system = system
        self.sources = {symbol(k): source for k, source in sources.items() if not source.equals(0)}
        self.given = {k: [symbol(k)] for k in (*system.unknowns, *system.variables, *constants)}
        self.measured = {symbol(name) for name in system.unknowns}  # and then each slope
        self.slopes: dict[Expr, Slope] = {}
        self.factors: dict[Expr, int] = {}
        self._listed: list[Expr] = []
        self._slope_names: dict[Slope, Expr] = {}
        self._expanded: dict[Expr, Form] = {}
        self._residuals: dict[Scaling, dict[str, list[Form]]] = {}
        # These are asked for at every snapshot.
        self.expression, self.compiled = cache(self._expression), cache(self._compiled)
        self.names_in, self.slopes_in = cache(self._names_in), cache(self._slopes_in)

    def residuals(self, scaling: Scaling = UNSCALED) -> dict[str, list[Form]]:
        """Give each equation's time derivative less its right side, and each constraint.

        A system that has no time is steady.
        """
        if scaling not in self._residuals:
            scope, found = _WeakScope(self, scaling), {}
            for name, parts in self.system.equations.items():
                own = scope.own_value(name, parts)
                pairs = zip(own, scope.sized(parts, name, len(own)), strict=True)
                found[name] = [self._balance(q, rate, scaling) for q, rate in pairs]
            for name, parts in self.system.constraints.items():
                found[name] = list(map(self.form, scope.of(parts)))
            self._residuals[scaling] = found
        return self._residuals[scaling]

    def _balance(self, own: Expr, rate: Expr, scaling: Scaling) -> Form:
        change = self.partial(own, TIME) if TIME in self.system.variables else number(0)
        form = self.form(change - rate)
        if own not in self.sources:
            return form
        # Multiplied out, a source would be hundreds of products to integrate.
        return combined((1.0, form), (-source_factor(scaling), self._whole(self.sources[own])))

    def partial(self, operand: Expr, axis: str) -> Expr:
        """Differentiate what is known, and put a symbol for each derivative of the output."""
        if self._is_smooth_and_known(operand):
            return derivative(operand, symbol(axis))
        # A known part stays with the rest, as a background that is taken off must cancel there.
        parts = ((piece, size) for piece, size in self.form(operand).items() if piece.product)
        return total(self._slope(self.expression(piece), axis) * size for piece, size in parts)

    def _expression(self, piece: WeakPiece) -> Expr:
        """Give a piece's value at a point. Products that start alike share their work."""
        factors = [(self._listed[index], power) for index, power in piece.product]
        value = reduce(mul, (x for x, power in factors for _ in range(power)), number(1))
        for x, power in factors:
            value = reduce(Expr.__truediv__, [x] * -power, value)
        return reduce(self._slope, piece.orders, value)

    def fields_in(self, roots: Iterable[Expr]) -> list[str]:
        names = dict.fromkeys(name for root in roots for name in self.names_in(root))
        return [name for name in names if name in self.system.unknowns]

    def _compiled(self, root: Expr) -> tuple[list[Expr], Compiled]:
        inputs = sorted(symbols_in(root), key=lambda each: each.value) or [symbol(TIME)]
        return inputs, Compiled(inputs, [root])

    def _names_in(self, root: Expr) -> list[str]:
        """List the fields, variables and constants that an expression uses, within slopes too."""
        names = []
        for part in ordered([root]):
            if part in self.slopes:
                names += self.names_in(self.slopes[part].operand)
            elif not part.args and part.op != NUMBER:
                names.append(part.value)
        return list(dict.fromkeys(names))

    def _slopes_in(self, root: Expr) -> list[Expr]:
        """List the slopes that an expression needs, each after those that it is taken of."""
        found = [part for part in ordered([root]) if part in self.slopes]
        inner = (x for each in found for x in (*self.slopes_in(self.slopes[each].operand), each))
        return list(dict.fromkeys(inner))

    def form(self, root: Expr) -> Form:
        if root.is_complex:
            raise BadField("the output is real; write an equation for each part", "equations")
        if root not in self._expanded:
            for part in ordered([root]):
                if part not in self._expanded:
                    self._expanded[part] = self._expansion(part)
        return self._expanded[root]

    def _slope(self, operand: Expr, axis: str) -> Expr:
        if (slope := Slope(operand, axis)) not in self._slope_names:
            # No name in a formula has a backtick.
            self._slope_names[slope] = name = symbol(f"`slope {len(self.slopes)}")
            self.slopes[name] = slope
            self.measured.add(name)
        return self._slope_names[slope]

    def _is_smooth_and_known(self, root: Expr) -> bool:
        return self.measured.isdisjoint(symbols_in(root)) and not branches([root])[0]

    def _whole(self, part: Expr, power: int = 1) -> Form:
        if part not in self.factors:
            self.factors[part] = len(self._listed)
            self._listed.append(part)
        return {WeakPiece((), ((self.factors[part], power),)): 1.0}

    def _expansion(self, part: Expr) -> Form:
        if part.op == NUMBER:
            return {_ONE: float(part.value.real)} if part.value else {}
        if part in self.slopes:
            operand, axis = self.slopes[part]
            return {k.along(axis): size for k, size in self.form(operand).items() if k.product}
        args = [self._expanded[arg] for arg in part.args]
        if part.op in ("+", "-"):
            return combined((1.0, args[0]), (1.0 if part.op == "+" else -1.0, args[1]))
        if part.op == "neg":
            return combined((-1.0, args[0]))
        if part.op == "/":
            args[1] = self._power(part.args[1], -1)
        if part.op in ("*", "/") and len(args[0]) * len(args[1]) <= _MOST_PRODUCTS:
            return self._product(*args)
        if part.op == "^" and part.args[1].op == NUMBER:
            exponent = float(part.args[1].value.real)
            if exponent.is_integer() and abs(exponent) <= _HIGHEST_POWER:
                return self._power(part.args[0], int(exponent))
        if part.op in ("^", "sqrt", "abs") and len(args[0]) == 1 and not _has_symbols(args[1:]):
            return self._with_size_outside(part, *next(iter(args[0].items())))
        return self._whole(part)

    def _with_size_outside(self, part: Expr, piece: WeakPiece, size: float) -> Form:
        """Turn a power of a number times a product into a number times that product's power."""
        inner = self.expression(piece) * math.copysign(1, size)
        outer = apply(part.op, abs(size), *part.args[1:])
        return combined((float(outer.value), self._whole(apply(part.op, inner, *part.args[1:]))))

    def _power(self, base: Expr, power: int) -> Form:
        form = self._expanded[base]
        if power >= 0 and len(form) ** power <= _MOST_PRODUCTS:
            return reduce(self._product, [form] * power, {_ONE: 1.0})
        if len(form) != 1:
            return self._whole(base, power)
        ((piece, size),) = form.items()
        product = tuple((index, own * power) for index, own in self._flat(piece))
        return {WeakPiece((), product): float((number(size) ** power).value)}

    def _product(self, left: Form, right: Form) -> Form:
        return combined(
            *((x * y, self._times(a, b)) for a, x in left.items() for b, y in right.items())
        )

    def _times(self, one: WeakPiece, other: WeakPiece) -> Form:
        for known, piece in ((one, other), (other, one)):
            if piece.orders and not known.orders:
                factor = self.expression(known)
                if self._is_smooth_and_known(factor):
                    return self._moved_inside(factor, known, piece)
        powers = Counter(dict(self._flat(one)))
        powers.update(dict(self._flat(other)))
        return {
            WeakPiece((), tuple(sorted((k, power) for k, power in powers.items() if power))): 1.0
        }

    def _moved_inside(self, factor: Expr, known: WeakPiece, piece: WeakPiece) -> Form:
        """Write c dF as d(c F) - F dc, for a known function c."""
        axis, inner = piece.orders[0], WeakPiece(piece.orders[1:], piece.product)
        whole = {k.along(axis): size for k, size in self._times(known, inner).items() if k.product}
        rest = self._product(self.form(derivative(factor, symbol(axis))), {inner: 1.0})
        return combined((1.0, whole), (-1.0, rest))

    def _flat(self, piece: WeakPiece) -> Monomial:
        """Give a piece as a plain product, in which its derivative is a slope."""
        return (
            next(iter(self._whole(self.expression(piece)))).product
            if piece.orders
            else piece.product
        )


def _has_symbols(forms: Sequence[Form]) -> bool:
    return any(piece.product for form in forms for piece in form)


class _WeakScope(Scope):
    has_time_derivatives = True

    def __init__(self, forms: WeakForms, scaling: Scaling) -> None:
        self.forms = forms
        super().__init__(forms.system, forms.given, scaling)

    def partial(self, operand: Expr, axis: str) -> Expr:
        return self.forms.partial(operand, axis)

    def own_value(self, name: str, parts: Sequence[Text]) -> Vector:
        """Give the field or the definition that an equation is for."""
        if (
            name not in self.values
            or name in self.system.parameters
            or name in self.system.variables
        ):
            raise BadField("it is no field of the output, and no definition", *parts[0].path[:2])
        return self.values[name]

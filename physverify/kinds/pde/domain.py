"""Where a problem is posed: a box, or the part of it that `where` leaves; and samples of that."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...formulas.compiled import Compiled
from ...formulas.equations import Scope, System, about
from ...formulas.expressions import NUMBER, Expr, apply, branches, ordered, symbol, symbols_in
from ...formulas.formula import parse
from ...numerics.arrays import Array

TIME = symbol("t")
IRRATIONALS = np.sqrt([2, 3, 5, 7])  # their multiples fill a box evenly

_SAMPLES = 200
_TRIED = 100 * _SAMPLES  # points of the box, so that a hundredth of it still gets its samples
_ON_WALL = 1e-9  # of a margin's size: round-off in the coordinates
_RISE = 0.3  # of a margin's range, over which an envelope rises; less needs finer grids
_HALVINGS = 55  # of a line, to find the wall on it to the last bit


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    is_periodic: bool
    written: tuple[str, str]

    @property
    def symbol(self) -> Expr:
        return symbol(self.name)

    @property
    def length(self) -> float:
        return self.high - self.low

    def share(self, position: Any) -> Any:
        return (position - self.low) / (self.high - self.low)


class PdeDomain:
    def __init__(self, system: System, axes: Sequence[Axis], span: float, where: Any) -> None:
        """`span` is 0 for a steady problem, and `where` is None for the whole box."""
        self.axes, self.span = axes, span
        self.variables = [axis.symbol for axis in axes] + [TIME] * bool(span)
        # Each is positive inside, and zero on a wall.
        self.margins = [] if where is None else _margins(system, axes, where)
        self._margins = Compiled(self.variables[: len(axes)], self.margins)
        tried = self._spread(_TRIED if self.margins else _SAMPLES)
        with np.errstate(invalid="ignore"):
            margins = self._margins(*tried[: len(axes)])
            is_inside = (margins > 0).all(axis=0)
        if is_inside.sum() < _SAMPLES:
            message = "it leaves under 1% of the box; correct it, or make the domain smaller"
            raise BadField(message, "where")
        self._sizes = margins[:, is_inside].max(axis=1)
        self._outside = tried[:, ~is_inside][:, :_SAMPLES]
        self.samples = list(tried[:, is_inside][:, :_SAMPLES])  # a row for each variable

    def _spread(self, count: int) -> Array:
        shares = np.outer(IRRATIONALS, np.arange(1, count + 1)) % 1
        points = [a.low + a.length * row for a, row in zip(self.axes, shares, strict=False)]
        return np.array(points + [self.span * shares[-1]] * bool(self.span))

    def program(self, outputs: Sequence[Expr]) -> Compiled:
        return Compiled(self.variables, outputs, steady=len(self.axes))

    def sampled(self, outputs: Sequence[Expr]) -> Array:
        return self.program(outputs)(*self.samples)

    def largest(self, *outputs: Expr) -> float:
        """Give the largest size that any of these has among the samples."""
        return float(np.abs(self.sampled(outputs)).max())

    def holds(self, points: Array) -> Array:
        """Mark the points that `where` leaves. Those on its wall may be anything, and are not."""
        with np.errstate(invalid="ignore"):
            margins = self._margins(*points[: len(self.axes)]).real
            return np.asarray((margins > _ON_WALL * self._sizes[:, None]).all(axis=0))

    def on_end(self, index: int, side: int) -> Array:
        """Give samples of one end of the box, as far as it bounds the domain."""
        points, axis = self._spread(_SAMPLES), self.axes[index]
        points[index] = axis.high if side else axis.low
        return points[:, self.holds(points)]

    @cached_property
    def on_wall(self) -> tuple[Array, Array]:
        """Samples of the wall that `where` makes, and at each the margin that is zero there."""
        outer = self._outside
        inner = np.array(self.samples)[:, : outer.shape[1]]
        for _ in range(_HALVINGS):
            middle = (inner + outer) / 2
            is_inside = (self._margins(*middle[: len(self.axes)]) > 0).all(axis=0)
            inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
        return inner, (self._margins(*inner[: len(self.axes)]).T / self._sizes).argmin(axis=1)

    def envelope(self) -> Expr:
        """Make a smooth function, up to about 1, that has a simple zero on the wall of `where`.

        It is 1, and flat, at each end of the box that the wall keeps clear of. As a factor, it
        leaves the conditions there as they are.
        """
        parts = ordered(self.margins)
        powers = [part.args[1] for part in parts if part.op == "^"]
        has_root = any(part.op in ("sqrt", "cbrt") for part in parts)
        has_root |= any(power.op != NUMBER or power.value % 1 for power in powers)
        if has_root or any(branches(self.margins)):
            raise BadField(
                "no smooth solution follows from it for a wall that is built into the solver; "
                "write it without roots, abs, min and max, let the solver take boundary, or give "
                "a solution",
                "where",
            )
        product = reduce(mul, self.margins)
        product = product / float(f"{self.largest(product):.2g}")
        fading = [
            apply("sin", math.pi / 2 * (axis.share(axis.symbol) - side)) ** 2
            for index, axis in enumerate(self.axes)
            for side in (0, 1)
            if self.on_end(index, side).shape[1] == _SAMPLES
        ]
        if not fading:
            return product
        inward = reduce(mul, fading)
        inward = inward * float(f"{_RISE / self.largest(inward):.2g}")
        return product / apply("sqrt", product * product + inward * inward)


def _margins(system: System, axes: Sequence[Axis], written: Any) -> list[Expr]:
    coordinates = {axis.name: [axis.symbol] for axis in axes}
    others = {name: [symbol(f"u {name}")] for name in (*system.unknowns, *system.variables)}
    scope, margins = Scope(system, others | coordinates), []
    with about("where"):
        formula = parse(written, comparison=True, calculus=True)
        for test in formula.root.args:
            sides = [x for side in test.args for x in scope.node(formula, side)]
            is_plain = symbols_in(*sides) <= {axis.symbol for axis in axes} and len(sides) == 2
            if test.text[0] not in "<>" or not is_plain or any(x.is_complex for x in sides):
                message = "it must compare formulas of the coordinates, as in x^2 + y^2 < 1"
                raise BadField(f"{message}\n{formula.pointing_at(test)}", "where")
            less, more = sides if test.text[0] == "<" else sides[::-1]
            # A distance has a corner at its centre, and its square has none.
            if all(x.op == "sqrt" or (x.op == NUMBER and x.value >= 0) for x in sides):
                less, more = (x.args[0] if x.args else x * x for x in (less, more))
            margins.append(more - less)
    return margins

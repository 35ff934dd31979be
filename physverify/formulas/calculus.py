"""The gradient, divergence, curl and Laplacian in each geometry, for physical components.

A divergence stays the derivative of a whole flux, as in (1/r) d(r F)/dr. The product rule would
spoil its weak form, which holds across a shock.
"""

from collections.abc import Callable, Mapping, Sequence

from ..checks import InputError
from .expressions import Expr, apply, number, total
from .geometry import SPHERICAL
from .tensors import SPACE, ZERO, Tensor, TensorAlgebra, Vector, mapped, rank_of

_ONE = number(1)


class Calculus:
    """The first index of a tensor is that of the derivative: grad(U)[i, k] is dU_k/dx_i."""

    def __init__(
        self,
        algebra: TensorAlgebra,
        values: Mapping[str, Vector],
        partial: Callable[[Expr, str], Expr],
    ) -> None:
        """`values` has those of the axes, and `partial` differentiates along one."""
        self.algebra, self.geometry, self.partial = algebra, algebra.geometry, partial
        axes = self.geometry.axes
        self.lengths = [_ONE] * 3  # of a unit step in each coordinate
        self.areas = [_ONE] * 3  # the factor of a face's area that varies across the face
        # On a unit step along i, the unit vector j turns towards i at the rate bends[i, j].
        self.bends: dict[tuple[int, int], Expr] = {}
        if self.geometry.is_curved:
            (r,) = values[axes[0]]
            self.lengths[1], self.areas[0], self.bends[1, 0] = r, r, 1 / r
        if self.geometry.name == SPHERICAL:
            sine, cosine = _ONE, ZERO  # with no polar angle, we are at the equator
            if 1 in axes:
                sine, cosine = (apply(f, values[axes[1]][0]) for f in ("sin", "cos"))
            self.lengths[2], self.areas[:2] = r * sine, [r * r, sine]
            self.bends |= {(2, 0): 1 / r, (2, 1): cosine / (r * sine)}

    def grad(self, value: Vector) -> Tensor:
        if not rank_of(value):
            full = [self._along(value[0], i) / self.lengths[i] for i in SPACE]
            return Tensor(self.geometry, self.algebra.axes, full)
        if rank_of(value) == 2:
            raise InputError("this is a tensor, and only a scalar or a vector has a gradient here")
        u = self.algebra.vector(value)
        full = [
            self._along(u.full[k], i) / self.lengths[i] + self._turning(u.full, i, k)
            for i in SPACE
            for k in SPACE
        ]
        return Tensor(self.geometry, u.size, full)

    def div(self, value: Vector) -> Vector:
        flux = self.algebra.in_space(value)
        if flux.rank == 1:
            return [self._outflow(flux.full)]
        full = [ZERO] * 3
        for k in self.geometry.directions(flux.size):
            curvature = total(self._turning(flux.row(i), i, k) for i in SPACE)
            full[k] = self._outflow(flux.column(k)) + curvature
        return Tensor(self.geometry, flux.size, full)

    def curl(self, value: Vector) -> Vector:
        u, h = self.algebra.or_normal(value).full, self.lengths
        full = [
            (self._along(h[k] * u[k], j) - self._along(h[j] * u[j], k)) / (h[j] * h[k])
            for j, k in ((1, 2), (2, 0), (0, 1))
        ]
        return self.algebra.turned(full, value)

    def laplacian(self, value: Vector, factors: Mapping[str, float]) -> Vector:
        """`factors` has each axis, in the spec's order, with a factor on the part along it."""
        if not self.geometry.is_curved:
            return mapped(
                lambda x: total(
                    self.partial(self.partial(x, a), a) * f for a, f in factors.items()
                ),
                value,
            )
        slopes = self.grad(value)
        by_direction = [factors.get(self.geometry.axes.get(i, ""), 1.0) for i in SPACE]
        full = [x * by_direction[3 * k // len(slopes.full)] for k, x in enumerate(slopes.full)]
        return self.div(Tensor(self.geometry, slopes.size, full))

    def _along(self, operand: Expr, direction: int) -> Expr:
        axis = self.geometry.axes.get(direction)
        return ZERO if axis is None or operand.equals(0) else self.partial(operand, axis)

    def _outflow(self, flux: Sequence[Expr]) -> Expr:
        return total(
            self._along(area * flux[i], i) / (area * self.lengths[i])
            for i, area in enumerate(self.areas)
        )

    def _turning(self, u: Sequence[Expr], i: int, k: int) -> Expr:
        """Give what the turning of the unit vectors adds to component k of u's slope along i."""
        if k == i:
            return total(self.bends.get((i, j), ZERO) * u[j] for j in SPACE)
        return ZERO - self.bends.get((i, k), ZERO) * u[i]

"""Boxes and simplices, and the polynomials that a quadrature rule on them is tested with.

They are products of Legendre polynomials. Powers of x would not do: a 30-point Gauss rule misses
the integral of x^60 by only 1e-18.
"""

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legder, leggauss, legvander

from .arrays import Array


class Region(NamedTuple):
    """The image of the unit box, or of the unit simplex, under `origin + point @ edges`."""

    origin: Array
    edges: Array
    is_simplex: bool

    @property
    def dimension(self) -> int:
        return len(self.origin)

    def unit_rule(self, degree: int) -> tuple[Array, Array]:
        """Give Gauss points in the unit region and weights for the real one, exact to `degree`."""
        d = self.dimension
        x, w = leggauss((degree + d) // 2 + 1)
        points = np.array(list(product((x + 1) / 2, repeat=d)))
        weights = reduce(np.multiply.outer, [w / 2] * d).ravel() * abs(np.linalg.det(self.edges))
        for axis in range(1, d) if self.is_simplex else ():  # the box, collapsed
            room = 1 - points[:, :axis].sum(axis=1)
            points[:, axis] *= room
            weights = weights * room
        return points, weights

    def integrals(self, degree: int) -> Array:
        points, weights = self.unit_rule(degree)
        tables = [legvander(2 * column - 1, degree) for column in points.T]
        axes = "ijk"[: self.dimension]
        every = np.einsum(
            f"p,{','.join('p' + a for a in axes)}->{axes}", weights, *tables, optimize=True
        )
        return np.asarray(every[tuple(exponents(self.dimension, degree).T)])

    def basis(self, nodes: Array, degree: int, along: int | None = None) -> Array:
        """Evaluate each polynomial (a row) at each node, or its slope along a unit axis."""
        unit = (nodes - self.origin) @ np.linalg.inv(self.edges)
        values = np.ones(1)
        for axis, powers in enumerate(exponents(self.dimension, degree).T):
            table = legvander(2 * unit[:, axis] - 1, degree)
            if axis == along:
                slopes = legder(np.eye(degree + 1))
                table = 2 * table[:, : len(slopes)] @ slopes
            values = values * table.T[powers]
        return values


def exponents(dimension: int, degree: int) -> Array:
    """List the exponents of every term up to that total degree, the lowest first."""
    every = product(range(degree + 1), repeat=dimension)
    kept = [powers[::-1] for powers in every if sum(powers) <= degree]
    return np.array(sorted(kept, key=sum))

"""Smooth test functions along one axis, and the weights that integrate samples against them."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial, legendre

from .arrays import Array
from .interpolation import stencil

STENCIL = 6  # samples in each piece of the polynomial that stands for them
_CROWDED = 0.25  # of the gaps beside it: a sample this near another makes that polynomial swing
_MANY_GAPS = 300  # from here on, a bump is nearly a cubic within each
_GOLDEN = (math.sqrt(5) - 1) / 2


class Bumps(NamedTuple):
    """Functions (1 - s^2)^power, each between its own two ends, whose integrals are 1."""

    lows: Array
    highs: Array
    power: int

    @property
    def size(self) -> int:
        return self.lows.size

    @property
    def widths(self) -> Array:
        return self.highs - self.lows

    @property
    def cores(self) -> tuple[Array, Array]:
        """Give the ends of the part of each bump that holds 98% of it."""
        margins = self.widths / 2 * (1 - 2.2 / math.sqrt(2 * self.power + 3))
        return self.lows + margins, self.highs - margins

    def weights(self, points: Array, order: int) -> Array:
        """Give the matrix from samples of f to the integral of each bump times a derivative of f.

        The derivative is moved onto the bump, so f may jump. The samples are joined by polynomials,
        which are integrated exactly: any spacing will do, and a constant gives exactly zero.
        A bump that reaches beyond the points has a row of NaN.
        """
        used = apart(points)
        known, matrix = points[used], np.zeros((self.size, points.size))
        slack = 1e-9 * (known[-1] - known[0])
        for row, low, high in zip(matrix, self.lows, self.highs, strict=True):
            if not known[0] - slack <= low < high <= known[-1] + slack:
                row[:] = math.nan
                continue
            cuts = np.concatenate([[low], known[(low < known) & (known < high)], [high]])
            roots, shares = _gauss(4 if cuts.size > _MANY_GAPS else self.power + STENCIL // 2)
            gaps, half = np.diff(cuts)[:, None], (high - low) / 2
            places = (cuts[:-1, None] + gaps * roots).ravel()
            indices, basis = stencil(known, places, STENCIL)
            shape = _shape(self.power, order)((places - low) / half - 1)
            parts = basis * (shape * (gaps * shares).ravel() * (-1) ** order / half ** (order + 1))
            row[used] = np.bincount(indices.ravel(), parts.ravel(), known.size)
        return matrix


def apart(points: Array) -> Array:
    """Give the indices of some points in rising order, but for those that crowd the one before."""
    order = np.unique(points, return_index=True)[1]
    if order.size < 3:
        return order
    gaps = np.diff(points[order])
    beside = np.minimum(np.r_[gaps[1], gaps[:-1]], np.r_[gaps[1:], gaps[-2]])
    return order[np.r_[True, gaps >= _CROWDED * beside]]


def spread(
    points: Array, activity: Array, count: int, widths: tuple[float, float], power: int
) -> Bumps:
    """Place bumps between the first and the last of some rising points, more where it is active.

    `widths` are the least and the greatest, counted in gaps between points, so that a stretched
    grid gets narrow bumps where it is fine. Those between them are even in their logarithm, as
    the scale on which the solution varies is not known.
    """
    gaps, steps = points.size - 1, np.arange(count)
    least, most = (min(each, gaps) for each in widths)
    sizes = most * (min(least, most) / most) ** (steps * _GOLDEN % 1)
    # An even share keeps some bumps where the snapshots that were sampled happen to be quiet.
    density = 1 / points.size + 2 * activity / (activity.sum() or 1.0)
    shares = (np.cumsum(density) - density / 2) / density.sum()
    centres = np.interp((steps + 0.5) / count, shares, np.arange(points.size))
    starts = np.clip(centres - sizes / 2, 0, gaps - sizes)
    ends = np.unique(np.stack([starts, starts + sizes], axis=1).round(9), axis=0)
    lows, highs = np.interp(ends.T, np.arange(points.size), points)
    return Bumps(lows, highs, power)


@cache
def _gauss(count: int) -> tuple[Array, Array]:
    roots, weights = legendre.leggauss(count)
    return (roots + 1) / 2, weights / 2


@cache
def _shape(power: int, order: int) -> Polynomial:
    bump = Polynomial([1, 0, -1]) ** power
    return Polynomial(np.divide(bump.coef, bump.integ(lbnd=-1)(1))).deriv(order)

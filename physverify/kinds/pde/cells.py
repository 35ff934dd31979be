"""The cells around a solver's points, where those make a grid: their volumes and means."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from .domain import Axis

_SAME_PLACE = 1e-9  # of an axis: round-off in the coordinates
_GAUSS_POINTS = 5  # along each axis, for an order of 10


class Cells(NamedTuple):
    lows: Array  # (axes, points)
    highs: Array
    is_tiling: bool  # each point is its cell's centre, so the solver must have the same cells
    is_even: bool

    @classmethod
    def around(cls, axes: Sequence[Axis], points: Array) -> "Cells | None":
        """Find the cells, unless the points are scattered."""
        lines = [np.unique(row, return_inverse=True) for row in points]
        sizes = [line.size for line, _ in lines]
        if math.prod(sizes) != points.shape[1] or min(sizes) < 2:
            return None
        lows, highs, is_tiling, is_even = [], [], True, True
        for axis, (line, at) in zip(axes, lines, strict=True):
            edges, is_centred = _edges(axis, line)
            lows.append(edges[:-1][at])
            highs.append(edges[1:][at])
            is_tiling &= is_centred
            is_even &= _is_even(axis, line)
        return cls(np.array(lows), np.array(highs), is_tiling, is_even)

    @property
    def volumes(self) -> Array:
        return np.asarray(np.prod(self.highs - self.lows, axis=0))

    def means(self, function: Callable[..., Array]) -> Array:
        """Average a function of the coordinates over each cell."""
        nodes, weights = np.polynomial.legendre.leggauss(_GAUSS_POINTS)
        total = np.zeros(1)
        for picked in map(list, product(range(_GAUSS_POINTS), repeat=len(self.lows))):
            where = self.lows + (self.highs - self.lows) * (nodes[picked, None] + 1) / 2
            total = total + np.prod(weights[picked] / 2) * function(*where)
        return total


def _edges(axis: Axis, line: Array) -> tuple[Array, bool]:
    """Give the edges of the cells along an axis, and whether each point is its cell's centre."""
    length = axis.high - axis.low
    signs = (-1.0) ** np.arange(line.size + 1)
    centred = signs * (axis.low - 2 * np.cumsum(np.r_[0, signs[:-1] * line]))
    ends_right = abs(centred[-1] - axis.high) < _SAME_PLACE * length
    if ends_right and np.diff(centred).min() > _SAME_PLACE * length:
        return centred, True
    gap = length - (line[-1] - line[0])
    ends = (line[0] - gap / 2, line[-1] + gap / 2) if axis.is_periodic else (axis.low, axis.high)
    edges = np.r_[ends[0], (line[1:] + line[:-1]) / 2, ends[1]]
    return edges, axis.is_periodic and _is_even(axis, line)


def _is_even(axis: Axis, line: Array) -> bool:
    return bool(np.ptp(np.diff(axis.share(line))) < _SAME_PLACE)

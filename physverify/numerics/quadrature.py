"""The integral of samples on a grid, and how far that grid can be trusted."""

import numpy as np

from .arrays import Array

_TAIL = 0.02  # of the peak; an end that is higher is a boundary, not a tail cut short


def trapezoid_weights(x: Array) -> Array:
    steps = np.abs(np.diff(x)) / 2
    weights: Array = np.append(steps, 0) + np.append(0, steps)
    return weights


def bin_weights(x: Array) -> Array:
    """Weigh the centres of a histogram's bins, which stop half a bin short of its range."""
    weights = trapezoid_weights(x)
    weights[[0, -1]] *= 2
    return weights


def trapezoid_error(values: Array, x: Array) -> float:
    """Estimate the rule's error by leaving out every other point, and add tails beyond the grid."""
    kept = np.unique(np.append(np.arange(0, x.size, 2), x.size - 1))
    coarser = trapezoid_weights(x) @ values - trapezoid_weights(x[kept]) @ values[kept]
    ends = np.abs(values[[0, -1]])
    tails = ends[ends < _TAIL * np.abs(values).max()].sum() * abs(x[-1] - x[0]) / 2
    return float(abs(coarser) + tails)

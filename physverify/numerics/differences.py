"""A derivative from difference quotients at many steps, with a bound on its error."""

import numpy as np

from .arrays import Array

RATIO = 3.7  # between steps; not whole, so that they are not all multiples of a period
_SAFETY = 4


def extrapolated(quotients: Array, rounding: Array) -> tuple[Array, Array, Array]:
    """Estimate a derivative from central quotients and their round-off, the longest step first.

    Long steps can agree with each other and step over a narrow peak. So the estimate starts from
    the shortest steps, and moves to longer ones only while they agree with all shorter ones.
    Returns it, its error, and the first row that it rests on.
    """
    # A function that stores fewer digits than its type has looks flat under a short step.
    has_moved = np.maximum.accumulate(np.nan_to_num(np.abs(quotients)) > rounding, axis=0)
    looks_flat = has_moved & (quotients == 0) & (np.abs(quotients[0]) > 0)
    quotients = np.where(looks_flat, np.nan, quotients)
    refined = quotients[1:] + (quotients[1:] - quotients[:-1]) / (RATIO**2 - 1)
    changes = np.abs(np.diff(refined, axis=0))
    # One small change may be luck, so the next one counts too, less the growth of noise.
    later = np.vstack([changes[1:] / RATIO**2, changes[-1:]])
    later = np.where(np.isnan(later), np.inf, later)
    errors = _SAFETY * (np.maximum(changes, later) + rounding[2:])
    errors[-1] *= _SAFETY
    best = np.full(quotients.shape[1], np.nan, quotients.dtype)
    bound = np.full(quotients.shape[1], np.inf)
    start = np.zeros(quotients.shape[1], int)
    for row in reversed(range(len(errors))):
        value, error = refined[row + 1], errors[row]
        is_better = (error < bound) & ~(np.abs(value - best) > _SAFETY * bound)
        best, bound = np.where(is_better, value, best), np.where(is_better, error, bound)
        start = np.where(is_better, row + 1, start)
    return best, bound, start

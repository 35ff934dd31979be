"""Find where and when an equation is violated, if it holds everywhere else."""

import numpy as np

from ...numerics.limits import rms
from . import policy
from .balance import Equation

_CLEAN = 0.02  # of the largest residual: about what the tail of a bump takes in
_ACTIVE = 0.15  # of the terms' size: where they are smaller, nothing shows that the equation holds


def region_of(equation: Equation) -> dict[str, tuple[float | None, float | None]]:
    """Give, for each axis that has any, the ends beyond which the residual vanishes."""
    placing, plain = equation.measured.placing, equation.plain
    left = np.abs(plain.left)
    errors = np.hypot.reduce([plain.limit.scatter, *plain.own.by_cause.values()])
    is_violated = left > np.maximum(_CLEAN * left.max(), policy.STALLS * errors)
    if not is_violated.any():
        return {}
    found = {}
    for axis, bumps in placing.axes.items():
        lows, highs = (equation.rows(placing.rows(axis, each)) for each in bumps.cores)
        ends: list[float | None] = []
        for sign, reach in ((1, highs), (-1, -lows)):
            # These bumps end before the first that shows the fault.
            rows = reach < reach[is_violated].min()
            is_telling = rows.any() and rms(equation.activity[rows]) > _ACTIVE * equation.scale
            is_clean = is_telling and left[rows].max() <= 5 * _CLEAN * left.max()
            ends.append(sign * float(reach[rows].max()) if is_clean else None)
        low, high = ends
        if (low, high) != (None, None) and (low is None or high is None or low < high):
            found[axis] = low, high
    return found

"""Find where and when an equation is violated, if it holds everywhere else."""

import numpy as np

from ...numerics.limits import rms
from . import policy
from .balance import Equation

_CLEAN = 0.1  # of the residual per size of term, at the bumps that miss the fault
_ACTIVE = 0.15  # of the terms' size: where they are smaller, nothing shows that the equation holds
_FEWEST_BUMPS = 2


def region_of(equation: Equation) -> dict[str, tuple[float | None, float | None]]:
    """Give, for each axis that has any, the ends beyond which the residual vanishes."""
    placing, plain = equation.measured.placing, equation.plain
    misfits = plain.likely(plain.left) * np.sqrt(equation.size)
    found = {}
    for axis, bumps in placing.axes.items():
        lows, highs = (equation.rows(placing.rows(axis, each)) for each in bumps.cores)
        ends: list[float | None] = []
        for sign, reach in ((1, highs), (-1, -lows)):
            end = None
            for count, cut in enumerate(np.unique(reach), 1):
                rows = reach <= cut
                activity = rms(equation.activity[rows])
                is_small = rms(plain.left[rows]) <= _CLEAN * plain.share(plain.left) * activity
                is_clean = is_small or rms(misfits[rows]) <= min(policy.FITS, _CLEAN * rms(misfits))
                if is_clean and activity > _ACTIVE * equation.scale and count >= _FEWEST_BUMPS:
                    end = sign * float(cut)
            ends.append(end)
        low, high = ends
        if (low, high) != (None, None) and (low is None or high is None or low < high):
            found[axis] = low, high
    return found

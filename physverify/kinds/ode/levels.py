"""Choose the step counts for a `kind: ode` entry that gives none."""

from __future__ import annotations

import math

import numpy as np

from ...convergence import policy
from ...convergence.states import own_scales
from ...user_code.solver_calls import may_be_a_long_step
from .stepped import Stepped

_FEWEST_STEPS = 14  # not a power of two, and enough to start a multistep method
_MOST_FIRST_DOUBLINGS, _MOST_COARSE_STEPS = 10, 20_000


def chosen_levels(runs: Stepped) -> list[int]:
    """Choose four levels, from the first at which the solver agrees with itself."""
    first = _first_level(runs)
    levels = [first * 2**k for k in range(4)]
    for level in set(runs.levels) - set(levels):
        del runs.runs[level], runs.seconds[level]
    return levels


def _first_level(runs: Stepped) -> int:
    turns = runs.case.span * max(runs.rates.frequency, runs.rates.growth) if runs.rates else 0
    doublings = math.ceil(math.log2(max(turns / _FEWEST_STEPS, 1)))
    level: int = _FEWEST_STEPS * 2 ** min(_MOST_FIRST_DOUBLINGS, doublings)
    scales, before, raised = own_scales(runs.size), None, None
    while True:
        if runs.levels[1:]:  # one run may have paid for a start-up
            runs.require_time(level, further=4)
        try:
            runs.add(level)
        except Exception as problem:
            if not may_be_a_long_step(problem):
                raise
            if level > _MOST_COARSE_STEPS or runs.is_surely_stable(level):
                raise (raised or problem) from None
            raised, before, level = raised or problem, None, 2 * level
            runs.note = f"under {level} steps the solver raises {type(problem).__name__}"
            continue
        now = runs.runs[level].state
        if before is not None:
            with np.errstate(all="ignore"):
                agrees = np.abs(now - before) <= policy.AGREES * np.maximum(scales, np.abs(now))
            if agrees.all() or level > _MOST_COARSE_STEPS:
                return level // 2
        if level // 8 in runs.runs and (runs.is_hopeless(level) or runs.is_moot(level)):
            return level // 8
        before, level = now, 2 * level

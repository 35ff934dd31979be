"""The study of a solution that must come back exactly."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..checks import INCONCLUSIVE, OrderResult
from ..order import judge_exact
from . import states
from .ladder import Ladder
from .screening import BLEW_UP
from .trend import UNRESOLVED
from .trial import Trial

_LEAST_ULPS = 320  # ten times a single-precision floor, as 1e-11 is for doubles
_AMPLIFIES = "amplifies round-off beyond use"


def exact_study(trial: Trial, ns: Sequence[int], floor: float) -> OrderResult:
    """The error must be round-off at every level that is stable."""
    try:
        ladder = Ladder(trial, ns, floor, None, None)
        # A straight line rounds the same way at every step, so the worst case is the usual one.
        ulps = max(ladder.requested[-1] / 2, _LEAST_ULPS)
        ladder.roundoff = ladder.roundoff.at_least(ulps * ladder.roundoff.epsilon)
        unusable: dict[int, str | None] = {}
        return ladder.climb(
            lambda: _judge_exact(ladder, unusable),
            lambda result: (
                trial.finer(ladder.requested, is_passing=False)
                if all(map(unusable.get, ladder.steps))
                else None
            ),
        )
    except states.BadOutput as fault:
        return fault.result


def _judge_exact(ladder: Ladder, unusable: dict[int, str | None]) -> OrderResult:
    """`unusable` remembers, for each level looked at, why it is no evidence."""
    floor = ladder.roundoff.floor
    ends_exact = ladder.error(ladder.steps[-1]) <= floor
    for steps in ladder.steps:
        errors = ladder.trial.runs[steps].errors
        if steps in unusable or ladder.error(steps) <= floor:
            continue
        if not np.isfinite(errors).all() or (ends_exact and ladder.error(steps) > UNRESOLVED):
            unusable[steps] = BLEW_UP
            continue
        scales = ladder.measure_round_off(steps, ulps=max(steps / 2, 3 * _LEAST_ULPS))
        explained = bool(np.all(errors <= floor * scales))
        round_off = floor * scales.max() / ladder.most_round_off
        if explained and round_off <= 1:
            unusable[steps] = None
            ladder.widen(scales, errors)
        # A nonlinear instability saturates, so the gain measured at a coarse level is too low.
        elif explained or (round_off > 1e-4 and steps != ladder.steps[-1]):
            unusable[steps] = _AMPLIFIES
        else:
            unusable[steps] = None
            break
    aside = {}
    for index, steps in enumerate(ladder.steps):
        why = unusable.get(steps)
        if why is None or ladder.error(steps) <= floor:
            break  # only coarse levels may be set aside
        aside[index] = why
    if len(aside) < len(ladder.steps):
        return ladder.judged(lambda study: judge_exact(study, aside), ladder.roundoff)
    result = ladder.judged(lambda study: judge_exact(study, {}), ladder.roundoff)
    if aside[len(aside) - 1] == _AMPLIFIES:
        result.status, result.reason = INCONCLUSIVE, "too-sensitive"
        result.message = f"every run {_AMPLIFIES}, so exactness cannot be judged"
        result.advice = "Use a shorter t_end, or steps at which the method is stable."
    return result

"""Reruns that show whether a solver's own time steps could be the cause of its error."""

from __future__ import annotations

import contextlib
import math
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from ...convergence import policy
from ...convergence.refusals import unless_refused
from ...convergence.study import Study
from ...numerics.slopes import orders_of

if TYPE_CHECKING:
    from .grids import Grids

_NOISE = 1e-6  # put on a start, to see whether a run amplifies it; a single can hold it


def levels_with_long_steps(grids: Grids, study: Study) -> int:
    """Count the coarsest levels whose error is that of the solver's least number of time steps."""
    if not (study.fails and grids.has_own_steps):
        return 0
    orders = orders_of(study.measured.levels)
    count = 1 + len(list(takewhile(lambda order: abs(order) <= policy.FLAT, orders)))
    if study.ends_elsewhere and grids.has_long_steps():
        # A source that is stuck at t = 0 leaves such an error too, but also in a long run.
        count = len(grids.levels) if grids.last_times or _may_be_one_step(grids) else 0
    elif count == len(grids.levels):  # nothing shows that the steps would ever follow the grid
        return 0
    if count < 2 or not math.isfinite(study.measured.errors[count - 1]):
        return 0
    coarse, fine = grids.levels[count - 2 : count]
    noise = max(study.measured.precision.doubtful, study.measured.roundoff.floor)
    return count if _hides_no_term(grids, coarse, fine, noise) else 0


def is_error_of_steps(grids: Grids) -> bool:
    """Tell whether the error falls far faster than the span. A wrong term's falls with it."""
    level, shorter = grids.levels[-1], grids.on(grids.problem, grids.span / policy.LONGER_SPAN)
    with unless_refused():
        shorter.measure(level)
        return shorter.relative_error(level) < grids.relative_error(level) / policy.STEP_ERROR_FALL
    return False


def _hides_no_term(grids: Grids, coarse: int, fine: int, noise: float) -> bool:
    """Tell whether the error keeps falling that fast, until it is noise or is the grid's own."""
    error, span = grids.relative_error(fine), grids.span
    if error <= policy.MARGIN * noise:
        return is_error_of_steps(grids)
    with unless_refused():
        while error > policy.MARGIN * noise:
            span /= policy.LONGER_SPAN
            shorter = grids.on(grids.problem, span)
            shorter.measure(fine)
            due, error = error / policy.STEP_ERROR_FALL, shorter.relative_error(fine)
            if not error < max(due, noise):
                shorter.measure(coarse)
                return error < policy.BETTER * shorter.relative_error(coarse)
        return True
    return False


def _may_be_one_step(grids: Grids) -> bool:
    """Tell whether the equations move the solution by only a few of the finest cells in the run."""
    problem, along = grids.problem, grids.results[grids.levels[-1]][0].along
    count = len(grids.spec.driven)
    rates = np.abs(problem.sampled(problem.slopes[:count])).max(axis=1) / grids.scales[:count]
    return bool(rates.max() * grids.span * along <= policy.LONGEST_STEP)


def would_refine_steps(grids: Grids) -> bool:
    """Tell whether a finer grid gets more steps in a longer run, unlike with a fixed step."""
    coarse, fine = grids.levels[:2]
    with unless_refused():
        least = calls(grids, fine, grids.span)
        for k in range(1, policy.LONGER_SPANS + 1):
            span = grids.span * policy.LONGER_SPAN**k
            if (count := calls(grids, fine, span)) > 2 * least:
                return count > calls(grids, coarse, span)
    return False


def longest_span(grids: Grids, wanted: float) -> float:
    """Lengthen the span while the solver's own steps do not become many more."""
    spec = grids.spec
    if spec.takes_steps:
        return wanted
    affordable, span, most = grids.span, grids.span, math.inf
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        while affordable < wanted:
            if (count := calls(grids, spec.levels[0], span)) > most:
                break
            most = min(most, max(policy.MORE_CALLS * count, policy.FEW_CALLS))
            affordable, span = span, min(policy.LONGER_SPAN * span, wanted)
    return affordable


def calls(grids: Grids, level: int, span: float) -> int:
    """Count the calls of the source in a run over another span."""
    source, count = grids.callbacks["source"], 0

    def counted(*where: Any) -> Any:
        nonlocal count
        count += 1
        return source(*where)

    grids.on(grids.problem, span).solved(level, None, counted)
    return count


def may_be_unstable(grids: Grids, level: int) -> bool:
    """Tell whether a time step could have spoilt a run: it blew up, or it amplifies noise.

    Any other run counts, such as one whose iteration stopped short without a word.
    """
    if grids.spec.is_steady:
        return False
    initial = grids.callbacks.get("initial")
    if initial is None or not grids.relative_error(level) < policy.BLOWN_UP:
        return True
    chance = np.random.default_rng(0)

    def noisy(*where: Any) -> Any:
        values = initial(*where)
        noise = _NOISE * chance.uniform(-1, 1, np.shape(values)).T
        return values + (noise * grids.scales.squeeze()).T

    with contextlib.suppress(Exception):  # the solver may refuse such a start
        result = grids.solved(level, grids.steps.get(level), initial=noisy)
        moved = np.abs(result.values - grids.results[level][0].values).T / grids.scales
        return not moved.max() < policy.MARGIN * _NOISE
    return True

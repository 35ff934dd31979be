"""Check that a solver which chooses its own time steps ends at t_end.

Ending up to a step away leaves an erratic error, which can hide under that of the grid. Calls of
the source past the end prove nothing, as a method may step past it and interpolate back. So they
only say where to look, and reruns with another t_end decide: the result must follow it.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...checks import Result
from ...convergence import policy
from ...convergence.diagnosis.stages import Schedule, schedule_of
from ...convergence.refusals import unless_refused
from ...convergence.stairs import SAME_PLACE, Stair, missed_end, stair_of
from ...numerics.arrays import Array
from ...numerics.slopes import Level, order_between
from .grids import Grids
from .in_time import instant, overrun, stirred

_LAST_DIGITS = 1e-11  # of the span: enough to round in another way
_ROUNDINGS = 20  # other values of t_end to try; each rounds the other way about half the time


class MissedEnd(NamedTuple):
    """How a solver misses t_end by up to a step."""

    words: str
    n: int  # the grid that showed it
    order: float  # at which the step shrinks with the grid


def checked(grids: Grids, has_failed: bool) -> Iterator[Result | str]:
    """Yield a failure if the solver misses t_end, or a note if that leaves its order as it is."""
    schedules = {n: schedule_of(times, grids.span) for n, times in sorted(grids.last_times.items())}
    patterns = {each and each.shares for each in schedules.values()}
    known = {n: each for n, each in schedules.items() if each}
    miss = None
    with unless_refused():
        if len(patterns) != 1 or not known:
            miss = _unclipped(grids) or _rounded(grids, known)
        else:  # every grid's last step lies alike; after a failure, the search counts them
            miss = None if has_failed else _miscounted(grids, known)
    if miss and miss.order >= grids.claim.lowest:
        yield f"{miss.words}; its steps shrink fast enough to keep the order"
    elif miss:
        yield missed_end(miss.words, n=miss.n)


def _unclipped(grids: Grids) -> MissedEnd | None:
    """Find steps that take no notice of t_end, and end elsewhere from one grid to the next."""
    span, levels, first = grids.spec.span, grids.spec.levels, None
    for n in levels:
        if (stair := _stair(grids, n)) is None:
            if n > levels[0]:  # on the coarsest grid, one step may span the whole run
                return None
        elif first is None:
            first = stair
        elif abs(stair.place(span) - first.place(span)) > SAME_PLACE:
            ends = (Level(grids.h(each.level), each.step) for each in (first, stair))
            return MissedEnd(stair.words("n"), n, order_between(*ends))
        elif not grids.last_times:  # its steps divide t_end, and no calls say otherwise
            return None
    return None


def _stair(grids: Grids, n: int) -> Stair | None:
    span = grids.spec.span

    def values(t_end: float) -> Array:
        return grids.on(grids.problem, t_end).solved(n, None).values

    own = grids.results[n][0].values if grids.span == span else values(span)
    stair = stair_of(n, values, own, span, grids.known_precision)
    # Rounded output makes stairs too, and so does a solution that has settled.
    return stair if stair and _is_visible(grids, stair.step) else None


def _rounded(grids: Grids, schedules: dict[int, Schedule]) -> MissedEnd | None:
    """Find equal steps of which rounding adds or drops one, on some grids only."""
    span, ends = grids.span, {n: max(each.shares) for n, each in schedules.items()}
    gaps = {n: end - min(ends.values()) for n, end in ends.items()}
    whole = [n for n, gap in gaps.items() if round(gap) and abs(gap - round(gap)) < SAME_PLACE]
    if not (whole and _is_visible(grids, schedules[whole[0]].h)):
        return None
    n, result = whole[0], grids.results[whole[0]][0]
    for k in range(1, _ROUNDINGS + 1):
        nudged = grids.on(grids.problem, span * (1 + k * (-1) ** k * _LAST_DIGITS))
        nudged.add(n)
        other = schedule_of(nudged.last_times[n], nudged.span)
        if other and (step := round(ends[n] - max(other.shares)) * other.h):
            break
    else:
        return None
    # A method that interpolates back gives the same result with a step more.
    due = (grids.error_of(result, span) - grids.error_of(result, span + step)).T / grids.scales
    moved = (result.values - nudged.results[n][0].values).T / grids.scales
    if not np.linalg.norm(moved) > np.linalg.norm(due) / 2:
        return None
    words = (
        f"rounding decides how many steps the solver takes: at n = {n}, a change in the last "
        "digits of t_end moves the result by a whole step"
    )
    return MissedEnd(words, n, _order_of_steps(grids, schedules))


def _miscounted(grids: Grids, schedules: dict[int, Schedule]) -> MissedEnd | None:
    """Find a step too many or too few on every grid, where the last call lies outside the last."""
    n = grids.spec.levels[1]
    end, h = max(schedules[n].shares), schedules[n].h
    if -SAME_PLACE < end < 1 + SAME_PLACE or not _is_visible(grids, h):
        return None
    runs = instant(grids.problem, grids.call)
    overruns = [overrun(runs, n, None)]
    if grids.spec.system.multipliers:
        overruns.append(stirred(runs, n, None).overrun)
    # The short run has as many steps, or only one. Stages half a step apart look like two steps.
    due = (h / grids.span, 2 * h / grids.span, 1)
    pairs = product(overruns, (math.copysign(each, end) for each in due))
    if not any(math.isclose(*pair, rel_tol=SAME_PLACE) for pair in pairs):
        return None
    words = f"the solver takes a step too {'many' if end > 0 else 'few'}, and so misses t_end"
    return MissedEnd(words, n, _order_of_steps(grids, schedules))


def _order_of_steps(grids: Grids, schedules: dict[int, Schedule]) -> float:
    levels = [Level(grids.h(n), each.h) for n, each in schedules.items()]
    return order_between(levels[0], levels[-1])


def _is_visible(grids: Grids, step: float) -> bool:
    """Tell whether the solution moves clearly in a step."""
    problem, span, precision = grids.problem, grids.spec.span, grids.known_precision
    now, later = (problem.exact(*problem.samples[:-1], t) for t in (span, span + step))
    moved = np.abs(later - now).max(axis=1) / grids.scales
    return bool(moved.max() > policy.MARGIN * max(precision.floor, precision.doubtful))

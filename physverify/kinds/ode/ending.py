"""Check that an adaptive solver ends at t_end: its result must follow when t_end is moved."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...checks import Result
from ...convergence import policy
from ...convergence.refusals import unless_refused
from ...convergence.stairs import SAME_PLACE, Stair, missed_end, stair_of
from ...convergence.study import Study
from ...numerics.precision import Digits
from ...numerics.slopes import Level, order_between
from .adaptive import Adaptive

_TOLERANCES = 3  # the loosest, whose runs cost least and whose steps are longest
_ON_TIME = (0, 0.5, 1)  # places on its stair of a t_end that equal steps divide, by their rounding


def checked(runs: Adaptive, study: Study) -> Iterator[Result | str]:
    """Yield a failure if the solver misses t_end, or a note if the miss keeps up with its error."""
    stairs = _stairs(runs, study)
    places = [each.place(runs.case.span) for each in stairs]
    off = [x for x in places if all(abs(x - each) > SAME_PLACE for each in _ON_TIME)]
    if not off and study.fails and runs.case.is_manufactured:
        yield from _at_another_time(runs)
    if not off or (study.ok and max(places) - min(places) <= SAME_PLACE):
        return
    first, last = (Level(each.level, each.step) for each in (stairs[0], stairs[-1]))
    words = stairs[-1].words("tol", runs.case.start)
    if study.ok and order_between(first, last) >= study.claim.lowest:
        yield f"{words}; its steps shrink fast enough to follow the tolerance"
    else:
        yield missed_end(words, tol=last.h)


def _at_another_time(runs: Adaptive) -> Iterator[Result]:
    """Yield a failure if the results meet their tolerances, but for a time that is not t_end.

    Where the first step is a share of the span, every step moves with t_end, and makes no stair.
    """
    case = runs.case
    ends: dict[float, float] = {}

    def error(tol: float, t: float) -> float:
        miss = np.abs(runs.outputs[tol].states[-1] - case.solution(t)) * runs.is_judged
        return float(np.max(miss / runs.scales)) / (policy.TOLERANCE_SLACK * tol)

    with unless_refused():
        ends = {
            tol: min(runs.last_times(tol), key=partial(error, tol), default=case.span)
            for tol in runs.levels[-2:]
        }
    # One result may lie on the solution by chance, and one run may end at t_end by chance.
    if len(ends) < 2 or not all(error(tol, end) < 1 for tol, end in ends.items()):
        return
    for tol, end in reversed(ends.items()):
        if error(tol, case.span) > max(1, policy.MARGIN * error(tol, end)):
            when = f"{abs(end - case.span):.3g} {'after' if end > case.span else 'before'} it"
            words = f"the solver ends up to a step away from t_end: at tol = {tol} it returns"
            yield missed_end(f"{words} the solution {when}", tol=tol)
            return


def _stairs(runs: Adaptive, study: Study) -> list[Stair]:
    """Find a stair at each of the loosest tolerances, or none if another t_end is refused."""
    with unless_refused():
        stairs = []
        for index, tol in enumerate(runs.levels[:_TOLERANCES]):
            if stair := _stair(runs, tol, study):
                stairs.append(stair)
            elif index:  # at the loosest, one step may span the whole run
                break
        return stairs
    return []


def _stair(runs: Adaptive, tol: float, study: Study) -> Stair | None:
    case, own, measured = runs.case, runs.outputs[tol].states[-1], study.measured
    stair = stair_of(tol, partial(runs.final_state, tol), own, case.span, measured.precision)
    if stair is None:
        return None
    # Rounded output makes stairs too, and so does a solution that has settled.
    digit = Digits.of([*own.real, *own.imag]).last_of_largest
    noise = np.maximum(measured.roundoff.floor * runs.scales, digit)
    moved = np.abs(case.solution(case.span) - case.solution(max(case.span - stair.step, 0)))
    return stair if (moved > policy.MARGIN * noise).any() else None

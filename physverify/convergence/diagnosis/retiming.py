"""Find the times that an ODE solver's stages should have, and run it as if they had them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.reference import signs
from .. import states
from ..states import Integrate, Source
from .stages import Schedule, plain_share, schedule_of
from .steps import PROBE_STEPS, Stepper

_EXACT = 1e-6  # of the miss, left by the right stage times
_NUDGE = 1e-3  # of a step


class Retiming(NamedTuple):
    schedule: Schedule
    wanted: Sequence[float]
    is_shared: bool  # the solver's own forcing has the wrong times too

    def applied_to(self, stepper: Stepper) -> Integrate:
        """Give the solver a source that answers each stage for the time that it should have."""

        def integrate(source: Source, y0: Any, span: float, steps: int) -> Any:
            right_time = self.schedule.retimer(self.wanted, span / steps)

            def moved(t: float) -> Any:
                value = source(meant := right_time(float(t)))
                if not self.is_shared or meant == t:
                    return value
                # An unforced solution is slow to work out, and forcing that is added needs none.
                state = stepper.solution(meant) if np.any(value) else stepper.y0
                state = np.reshape(state, stepper.y0.shape)[()]
                return value + np.subtract(stepper.rhs(meant, state), stepper.rhs(t, state))

            return stepper.integrate(moved, y0, span, steps)

        return integrate


def candidates(stepper: Stepper, h: float) -> Iterator[Retiming]:
    tried = []
    for retiming in exact_on_a_line(stepper, h):
        if retiming not in tried:
            tried.append(retiming)
            yield retiming
    if not tried and (schedule := _schedule(stepper, h)):
        for wanted in schedule.usual():
            yield from (Retiming(schedule, wanted, shared) for shared in _sharing(stepper))


def exact_on_a_line(stepper: Stepper, h: float) -> Iterator[Retiming]:
    """Yield other times, for one stage or else for all, that make the patch test exact."""
    if (schedule := _schedule(stepper, h)) is None:
        return
    count, shape = len(schedule.shares), stepper.y0.shape
    rise = 0.2 * stepper.scales * signs(stepper.y0.size) / stepper.span
    start, rate = stepper.line or (states.in_doubles(stepper.y0), rise.reshape(shape))
    line = stepper._replace(
        source=lambda t: rate - np.reshape(stepper.rhs(t, (start + rate * t)[()]), shape),
        solution=lambda t: start + rate * t,
    )
    spans = [PROBE_STEPS * h * 0.7**k for k in range(2 + count // stepper.y0.size)]
    ends = np.array([np.ravel(line.solution(span)) for span in spans])

    def miss(is_shared: bool, wanted: Array) -> Array:
        retiming = Retiming(schedule, wanted.tolist(), is_shared)
        solver = line._replace(integrate=retiming.applied_to(line))
        finals = [solver.final(line.source, start, span, PROBE_STEPS) for span in spans]
        return np.ravel((finals - ends) / stepper.scales).view(float)

    shares = np.array(schedule.shares)
    plain = miss(False, shares)
    if not 1e-13 < np.linalg.norm(plain) < np.inf:
        return
    # Of two stages that do the same, the later one is more likely meant to be later.
    groups = [[k] for k in reversed(range(count))]
    if count > 1:
        groups.append(list(range(count)))
    for group, is_shared in product(groups, _sharing(stepper)):
        wanted, left = _solved(partial(miss, is_shared), shares.copy(), plain, group)
        times = list(map(plain_share, wanted))
        is_exact = left < _EXACT * np.linalg.norm(plain) + 1e-14
        if is_exact and schedule.changed(times) and all(-0.01 < c < 1.01 for c in times):
            yield Retiming(schedule, times, is_shared)


def _solved(
    miss: Callable[[Array], Array], times: Array, left: Array, free: list[int]
) -> tuple[Array, float]:
    """Take Gauss-Newton steps on the `free` times, for as long as they halve the miss."""
    for _ in range(6):
        nudged = [miss(times + _NUDGE * np.eye(times.size)[k]) for k in free]
        slopes = (nudged - left).T / _NUDGE
        if not np.isfinite(slopes).all():
            break
        times[free] -= np.linalg.lstsq(slopes, left, rcond=1e-9)[0]
        before, left = np.linalg.norm(left), miss(times)
        if not np.linalg.norm(left) < before / 2:
            break
    return times, float(np.linalg.norm(left))


def _schedule(stepper: Stepper, h: float) -> Schedule | None:
    times: list[float] = []

    def recorded(t: float) -> Any:
        times.append(float(t))
        return stepper.source(t)

    stepper.final(recorded, stepper.y0, PROBE_STEPS * h, PROBE_STEPS)
    return schedule_of(times, PROBE_STEPS * h, PROBE_STEPS)


def _sharing(stepper: Stepper) -> tuple[bool, ...]:
    now, later = (stepper.rhs(share * stepper.span, stepper.y0[()]) for share in (0.13, 0.59))
    return (False,) if np.array_equal(now, later) else (True, False)

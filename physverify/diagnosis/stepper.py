"""The faults of a time stepper that need no equation text: stage times, steps and components."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..checkers import states
from ..checkers.solving import Rhs
from ..checkers.trial import Integrate, Source, Trial, own_scales
from ..checks import Result
from ..mathematics.reference import signs
from ..phrases import listed
from . import stages
from .causes import Cause, confirmed, ends_elsewhere
from .stages import Schedule

if TYPE_CHECKING:
    from ..mathematics.reference import Array

_STRAIGHT = 0.01  # the slope may change this much along a short run
_WHOLE = 0.03  # of a step; a first-order method adds _STRAIGHT / 2
_PROBE_STEPS = 10
_EXACT = 1e-6  # of the miss, left by the right stage times
STEPS_ADVICE = (
    "Check the loop's bounds and the step's length. Count steps with an integer: int(t_end / h) "
    "can round down, and `while t < t_end` can take one more."
)


# The stages' times, those that they should have, and whether the solver's own forcing shares them.
Retiming = tuple[Schedule, Sequence[float], bool]


class Stepper(NamedTuple):
    """A solver on one problem, y' = rhs(t, y) + source(t)."""

    integrate: Integrate
    rhs: Rhs
    source: Source
    y0: Array
    span: float
    scales: Array  # flat
    solution: Callable[[float], Array]
    line: tuple[Array, Array] | None = None  # the start and slope of a patch test that suits it

    def final(self, source: Source, y0: Array, span: float, steps: int) -> Array:
        """NaN where the solver refuses a run that the spec never asked for."""
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            returned = self.integrate(source, states.handed_over(y0), span, steps)
            return states.in_doubles(np.array(returned)).reshape(-1, y0.size)[-1]
        return np.full(y0.size, np.nan)

    def slope(self, t: float, y: Array) -> Array:
        state = np.reshape(y, self.y0.shape)[()]
        return np.ravel(np.reshape(self.rhs(t, state), self.y0.shape) + self.source(t))

    def short_run(self, y0: Array) -> tuple[float, Array] | None:
        """A span over which the solution is almost straight, and how far it moves in that.

        It is the whole span over a power of two, so that its steps round in the same way.
        """
        first = self.slope(0.0, y0)
        for span in (self.span / 4**k for k in range(2, 24)):
            last = self.slope(span, np.ravel(y0) + span * first)
            bend, size = (np.linalg.norm(x / self.scales) for x in (last - first, first))
            if bend < _STRAIGHT * size:
                return span, span * (first + last) / 2
        return None


def extra_steps(stepper: Stepper, counts: Sequence[int]) -> dict[int, float] | None:
    """For each count, how many steps too far a run goes. None unless each is a clear miscount."""
    short = stepper.short_run(stepper.y0)
    if short is None:
        return None
    span, shift = short[0], short[1] / stepper.scales
    found = {}
    for n in counts:
        moved = stepper.final(stepper.source, stepper.y0, span, n) - np.ravel(stepper.y0)
        moved = moved / stepper.scales
        extra = n * (np.vdot(shift, moved).real / np.vdot(shift, shift).real - 1)
        # n + d steps of the right length, or n steps of the length for n - d.
        options = [0.0, 1.0, -1.0, n / max(n - 1, 0.5), -n / (n + 1)]
        found[n] = min(options, key=lambda option: abs(option - extra))
        aside = np.linalg.norm(moved - shift * (1 + extra / n)) / np.linalg.norm(shift)
        if not (abs(found[n] - extra) < _WHOLE and aside < _STRAIGHT):
            return None
    return found


def miscount(extras: dict[int, float]) -> tuple[str, list[dict[str, Any]]]:
    wrong = [n for n, extra in extras.items() if extra]
    asked, taken = wrong[0], wrong[0] + (1 if extras[wrong[0]] > 0 else -1)
    words = f"the solver takes one step too {'many' if taken > asked else 'few'}"
    when = "" if len(wrong) == len(extras) else f", and at some counts only: {listed(wrong)}"
    entry = {"kind": "steps", "observed": taken, "expected": asked}
    return f"{words} ({taken} steps for {asked}{when})", [entry]


def stage_times(stepper: Stepper, h: float) -> Iterator[Retiming]:
    """Other times for the stages, which make a straight line come back exactly."""
    if (schedule := _schedule(stepper, h)) is None:
        return
    count = len(schedule.shares)
    shape, unknowns = stepper.y0.shape, stepper.y0.size
    rise = 0.2 * stepper.scales * signs(unknowns) / stepper.span
    start, rate = stepper.line or (states.in_doubles(stepper.y0), rise.reshape(shape))
    line = stepper._replace(
        source=lambda t: rate - np.reshape(stepper.rhs(t, (start + rate * t)[()]), shape),
        solution=lambda t: start + rate * t,
    )
    spans = [_PROBE_STEPS * h * 0.7**k for k in range(2 + count // unknowns)]

    def miss(wanted: Array, shared: bool) -> Array:
        solver = line._replace(integrate=retimed(line, schedule, wanted.tolist(), shared))
        finals = (solver.final(line.source, start, span, _PROBE_STEPS) for span in spans)
        misses = np.array(
            [y - np.ravel(line.solution(s)) for y, s in zip(finals, spans, strict=True)]
        )
        return np.ravel(misses / stepper.scales).view(float)

    shares = np.array(schedule.shares)
    plain = miss(shares, False)
    if not 1e-13 < np.linalg.norm(plain) < np.inf:
        return
    groups = [[k] for k in reversed(range(count))] + [list(range(count))] * (count > 1)
    for group in groups:
        for shared in _sharing(stepper):
            wanted, left = shares.copy(), plain
            for _ in range(6):
                nudged = (miss(wanted + 1e-3 * np.eye(count)[k], shared) for k in group)
                slopes = (np.array(list(nudged)) - left).T / 1e-3
                if not np.isfinite(slopes).all():
                    break
                wanted[group] -= np.linalg.lstsq(slopes, left, rcond=1e-9)[0]
                before, left = np.linalg.norm(left), miss(wanted, shared)
                if not np.linalg.norm(left) < before / 2:
                    break
            is_exact = np.linalg.norm(left) < _EXACT * np.linalg.norm(plain) + 1e-14
            times = list(map(stages.plain_share, wanted))
            if is_exact and schedule.changed(times) and all(-0.01 < c < 1.01 for c in times):
                yield schedule, times, shared


def retimed(
    stepper: Stepper, schedule: Schedule, wanted: Sequence[float], shared: bool
) -> Integrate:
    """The solver, with a source that answers each stage for the time that it should have had."""

    def integrate(source: Source, y0: Any, span: float, steps: int) -> Any:
        right_time = schedule.retimer(wanted, span / steps)

        def moved(t: float) -> Any:
            meant = right_time(float(t))
            value = source(meant)
            if not shared or meant == t:
                return value
            # An unforced solution is slow to work out, and forcing that is added needs none.
            state = stepper.solution(meant) if np.any(value) else stepper.y0
            state = np.reshape(state, stepper.y0.shape)[()]
            return value + np.subtract(stepper.rhs(meant, state), stepper.rhs(t, state))

        return stepper.integrate(moved, y0, span, steps)

    return integrate


def search(
    failure: int,
    stepper: Stepper,
    counts: Sequence[int],
    rerun: Callable[[Integrate], Result],
    of_trajectory: bool,
    known: list[Retiming],
) -> Iterator[Cause]:
    """At most one cause. `rerun` repeats the failed study on the final state of another solver.

    `known` keeps the stage times that were confirmed, for the same solver's next failure.
    """
    if of_trajectory and rerun(stepper.integrate).ok:
        yield Cause(failure, "the final state converges, so look at how earlier ones are stored")
        return
    extras = extra_steps(stepper, [_PROBE_STEPS, *counts])
    if extras and any(extras.values()):
        result = rerun(_ending_in_time(stepper))
        if result.ok:
            words, entries = miscount(extras)
            cause = confirmed(failure, words, "allowing for that", result, entries)
            yield cause._replace(advice=STEPS_ADVICE)
        return
    h = min(stepper.span / counts[0], 30 * (stepper.short_run(stepper.y0) or [np.inf])[0], key=abs)
    for schedule, wanted, shared in known or _stage_candidates(stepper, h):
        if (result := rerun(retimed(stepper, schedule, wanted, shared))).ok:
            known[:] = [(schedule, wanted, shared)]
            yield schedule.cause(failure, wanted, result)
            return


def search_trial(
    result: Result,
    trial: Trial,
    rhs: Rhs,
    solution: Callable[[float], Array],
    study: Callable[[Trial], Result],
) -> Iterator[Cause]:
    def final(*arguments: Any) -> Any:
        returned = trial.integrate(*arguments)
        return np.asarray(returned)[-1] if trial.whole_trajectory else returned

    def rerun(integrate: Integrate) -> Result:
        end = solution(trial.t_end)
        return study(
            replace(
                trial, integrate=integrate, exact=lambda n: end, whole_trajectory=False, runs={}
            )
        )

    scales = own_scales(trial.size)
    stepper = Stepper(final, rhs, trial.source, trial.y0, trial.t_end, scales, solution)
    counts = sorted(trial.runs)[:4]
    found = (
        []
        if ends_elsewhere(result)
        else list(search(0, stepper, counts, rerun, trial.whole_trajectory, []))
    )
    yield from found or [Cause(0, wrong_components(stepper, trial.name))]


def wrong_components(stepper: Stepper, name: Callable[[int], str]) -> str:
    """Names those whose slope is off, where errors have had no time to spread between them."""
    y0 = np.reshape(stepper.solution(0.37 * stepper.span), stepper.y0.shape)
    if y0.size == 1 or (short := stepper.short_run(y0)) is None:
        return ""
    defects = []
    for span, steps in ((short[0] / 64, _PROBE_STEPS), (short[0] / 512, 3 * _PROBE_STEPS)):
        moved = stepper.final(stepper.source, y0, span, steps) - np.ravel(y0)
        defects.append((moved / span - stepper.slope(0.0, y0)) / stepper.scales)
    clear = np.abs(defects[1]) > 1e-6 * np.linalg.norm(short[1] / short[0] / stepper.scales)
    wrong = np.flatnonzero(clear & (np.abs(defects[0] - defects[1]) < 0.1 * np.abs(defects[1])))
    if not 0 < wrong.size < y0.size:
        return ""
    return (
        f"the solver's time derivative of {listed(map(name, wrong.tolist()), 4)} is not the spec's"
    )


def _schedule(stepper: Stepper, h: float) -> Schedule | None:
    times: list[float] = []

    def recorded(t: float) -> Any:
        times.append(float(t))
        return stepper.source(t)

    stepper.final(recorded, stepper.y0, _PROBE_STEPS * h, _PROBE_STEPS)
    return stages.schedule_of(times, _PROBE_STEPS * h, _PROBE_STEPS)


def _sharing(stepper: Stepper) -> tuple[bool, ...]:
    now, later = (stepper.rhs(share * stepper.span, stepper.y0[()]) for share in (0.13, 0.59))
    return (False,) if np.array_equal(now, later) else (True, False)


def _stage_candidates(stepper: Stepper, h: float) -> Iterator[Retiming]:
    tried = []
    for candidate in stage_times(stepper, h):
        if candidate not in tried:
            tried.append(candidate)
            yield candidate
    if not tried and (schedule := _schedule(stepper, h)):
        for wanted in schedule.usual():
            yield from ((schedule, wanted, shared) for shared in _sharing(stepper))


def _ending_in_time(stepper: Stepper) -> Integrate:
    """The solver, less how far the solution moves in the step that it adds or leaves out."""

    def integrate(source: Source, y0: Any, span: float, steps: int) -> Any:
        extra = (extra_steps(stepper._replace(span=span), [steps]) or {}).get(steps, 0.0)
        returned = np.array(stepper.integrate(source, y0, span, steps))
        beyond = stepper.solution(span * (1 + extra / steps)) - stepper.solution(span)
        return returned - np.reshape(beyond, stepper.y0.shape)

    return integrate

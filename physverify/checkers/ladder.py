"""Refinement studies where we own the reference: judge, and add levels until it is clear."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import clock
from ..checks import EXACT, FAIL, INCONCLUSIVE, PASS, OrderResult
from ..mathematics.judge import UNRESOLVED
from ..mathematics.roundoff import DEFAULT_FLOOR, DOUBLE, RoundOff
from ..mathematics.screening import BLEW_UP, FLAT, SAME_TREND
from ..mathematics.slopes import Claim, Level, order_between, orders_of
from ..order import Study, apply_atol, claim_of, epsilon_of, judge_exact, judge_order, number
from . import states
from .trial import Trial, own_scales, step_counts

if TYPE_CHECKING:
    from ..mathematics.reference import Array

# Added levels stop at this multiple of the finest requested, or this many steps if that is more.
_MAX_REFINEMENT, _ALWAYS_AFFORDABLE = 64, 10_000
_MAX_ROUND_OFF = 1e-3  # of the solution's size; with more, a run is no evidence
_WORTH_CHASING = 0.01  # the share of the finest error that a hidden fault must make up
_AMPLIFIES = "amplifies round-off beyond use"


def order_study(
    trial: Trial,
    ns: Sequence[int],
    expected: float,
    *,
    floor: float = DEFAULT_FLOOR,
    scale: Any = None,
    atol: float | None = None,
    dtype: Any = None,
    **claim_keywords: Any,
) -> OrderResult:
    """The error must fall at the expected order."""
    claim = claim_of(expected, **claim_keywords)._replace(exact_reference=True)
    try:
        ladder = _Ladder(trial, ns, floor, scale, dtype)
        result = ladder.climb(
            lambda: _judge_order(ladder, claim), lambda r: _next(ladder, r, claim)
        )
    except states.BadOutput as fault:
        fault.result.expected = claim.order
        return fault.result
    return apply_atol(result, float(trial.runs[ladder.requested[-1]].errors.max()), atol)


def exact_study(trial: Trial, ns: Sequence[int], floor: float) -> OrderResult:
    """The error must be round-off at every level that is stable."""
    try:
        ladder = _Ladder(trial, ns, floor, None, None)
        unusable: dict[int, str | None] = {}
        return ladder.climb(
            lambda: _judge_exact(ladder, unusable),
            lambda result: 2 * ladder.steps[-1] if all(map(unusable.get, ladder.steps)) else None,
        )
    except states.BadOutput as fault:
        return fault.result


def worst_components(
    hs: Sequence[float], errors: Sequence[Array], scales: Array, roundoff: RoundOff
) -> tuple[Study, int]:
    """One error a level: that of the component which is worst on its own scale.

    The errors are given in the units of the component that is worst at the finest level.
    """
    with np.errstate(all="ignore"):
        relative = np.array(errors) / scales
        component = int(np.argmax(relative[-1]))
        worst = relative.max(axis=1) * scales[component]
    levels = [Level(h, error) for h, error in zip(hs, worst.tolist(), strict=True)]
    return Study(levels, float(scales[component]), roundoff), component


def name_component(result: OrderResult, component: int, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > 1 and not result.ok:
        headline, newline, rest = result.message.partition("\n")
        result.message = f"{headline}, in {states.component_name(component, shape)}{newline}{rest}"
        result.evidence["component"] = component


class _Ladder:
    """The levels run so far, and the scale on which each component is judged."""

    def __init__(self, trial: Trial, ns: Sequence[int], floor: float, scale: Any, dtype: Any):
        self.trial, self.requested = trial, step_counts(ns)
        self.deadline = clock.deadline()
        floor = number("floor", floor)
        for steps in self.requested:
            self._add(steps)
        measured = max(run.epsilon for run in trial.runs.values())
        epsilon = measured if dtype is None else epsilon_of(dtype)
        self.roundoff = RoundOff.of_steps(epsilon, floor, self.requested[-1])
        self.scales = own_scales(trial.sizes())
        self.most_round_off = _MAX_ROUND_OFF * float(self.scales.max())
        if scale is not None:
            self.scales = np.maximum(self.scales, np.abs(states.spec_state("scale", scale)).ravel())
        # Where the reference is noisy in a small component, that noise comes from larger ones.
        noise = 10 * trial.reference_error / max(self.roundoff.floor, DOUBLE)
        self.scales = np.maximum(self.scales, np.minimum(noise, self.scales.max()))
        self.reference_floor = float(np.max(10 * trial.reference_error / self.scales))
        self.round_off_measured = False

    @property
    def steps(self) -> list[int]:
        return sorted(self.trial.runs)

    def h(self, steps: int) -> float:
        return abs(self.trial.t_end) / steps

    def relative(self, values: Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.max(np.abs(values) / self.scales))

    def judged(self, judge: Callable[[Study], OrderResult], roundoff: RoundOff) -> OrderResult:
        errors = [self.trial.runs[steps].errors for steps in self.steps]
        hs = [self.h(steps) for steps in self.steps]
        study, component = worst_components(hs, errors, self.scales, roundoff)
        result = judge(study)
        if self.trial.observe is None:
            name_component(result, component, self.trial.y0.shape)
        return result

    def climb(
        self, judge: Callable[[], OrderResult], next_level: Callable[[OrderResult], int | None]
    ) -> OrderResult:
        result, note = judge(), ""
        while (steps := next_level(result)) is not None:
            if steps > max(_MAX_REFINEMENT * self.requested[-1], _ALWAYS_AFFORDABLE):
                break
            if not self.has_time_for(steps):
                note = f"no time was left for {steps} steps; a longer timeout would allow them"
                break
            try:
                self._add(steps)
            except Exception as problem:  # the spec never promised that this level works
                note = f"could not add {steps} steps: {type(problem).__name__}: {problem}"
                break
            result = judge()
        added = [steps for steps in self.steps if steps not in self.requested]
        result.evidence |= {"steps": self.steps, "added_steps": added}
        if added:
            result.message += f"\nadded runs of {', '.join(map(str, added))} steps to decide"
        if note:
            result.message += f"\n{note}"
        return result

    def has_time_for(self, steps: int, runs: int = 1) -> bool:
        """With a margin of two, so that an optional run does not turn into a time-out."""
        costs = [Level(n, self.trial.runs[n].seconds) for n in self.steps[-2:]]
        measured = order_between(*costs) if len(costs) == 2 else 2.0
        growth = min(measured, 4.0) if measured > 1 else 1.0  # steps may tie to a grid
        cost = runs * costs[-1].error * (steps / costs[-1].h) ** growth
        return bool(time.monotonic() + 2 * cost < self.deadline)

    def measure_round_off(self, steps: int) -> Array:
        """The scales that a run's round-off is relative to; the present ones if none are had."""
        if not self.has_time_for(steps, runs=3):
            return self.scales
        try:
            with np.errstate(all="ignore"):
                return np.maximum(
                    self.scales, self.trial.round_off_scales(steps, self.roundoff.floor)
                )
        except Exception:  # the solver may refuse a start that is off its constraints
            return self.scales

    def widen(self, scales: Array, errors: Array) -> None:
        """Adopt measured scales for the components whose errors are near their round-off."""
        round_off = self.roundoff.floor * scales
        adopt = (errors <= 10 * round_off) & (round_off <= self.most_round_off)
        self.scales = np.where(adopt, np.maximum(self.scales, scales), self.scales)

    def _add(self, steps: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # a level may blow up; we name it
            self.trial.add(steps)


def _judge_order(ladder: _Ladder, claim: Claim) -> OrderResult:
    roundoff = ladder.roundoff.at_least(ladder.reference_floor)

    def judged() -> OrderResult:
        return ladder.judged(lambda study: judge_order(study, claim), roundoff)

    result = judged()
    finest = ladder.steps[-1]
    errors = ladder.trial.runs[finest].errors
    if not (result.ok or ladder.round_off_measured) and errors.max() <= 10 * ladder.most_round_off:
        ladder.round_off_measured = True
        ladder.widen(ladder.measure_round_off(finest), errors)
        result = judged()
    if result.status == EXACT and ladder.reference_floor > 100 * ladder.roundoff.floor:
        result.status, result.reason = INCONCLUSIVE, "reference-inexact"
        result.message = (
            f"the reference is only good to {ladder.reference_floor:.0e} of the solution's size, "
            "which hides the solver's error\n" + result.message.partition("\n")[2]
        )
        result.advice = "The problem may be chaotic or not smooth. Use a shorter t_end."
    return result


def _judge_exact(ladder: _Ladder, unusable: dict[int, str | None]) -> OrderResult:
    """`unusable` remembers, for each level looked at, why it is no evidence."""
    floor = ladder.roundoff.floor
    for steps in ladder.steps:
        errors = ladder.trial.runs[steps].errors
        if steps in unusable or ladder.relative(errors) <= floor:
            continue
        if not np.isfinite(errors).all():
            unusable[steps] = BLEW_UP
            continue
        scales = ladder.measure_round_off(steps)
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
        if why is None or ladder.relative(ladder.trial.runs[steps].errors) <= floor:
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


def _next(ladder: _Ladder, result: OrderResult, claim: Claim) -> int | None:
    """The number of steps to add, or None if no further level would change the verdict."""
    steps = ladder.steps
    aside = {entry["level"]: entry["why"] for entry in result.evidence["set_aside"]}
    usable = [n for index, n in enumerate(steps) if index not in aside]
    if result.status == EXACT:
        return None
    if aside.get(len(steps) - 1, BLEW_UP) != BLEW_UP:  # at the floor, finer levels cannot help
        can_coarsen = steps[0] > 1 and BLEW_UP not in aside.values()
        return steps[0] // 2 if result.status == INCONCLUSIVE and can_coarsen else None
    if result.reason == "non-finite":
        return None if usable else 2 * steps[-1]
    # Round-off adds up with the steps. Past this point it, not the solver, would be measured.
    if ladder.relative(ladder.trial.runs[steps[-1]].errors) < steps[-1] * ladder.roundoff.epsilon:
        return steps[0] // 2 if result.reason == "too-few-levels" and steps[0] > 1 else None
    if result.status == PASS and not _hides_a_fault(ladder, usable, claim):
        return None
    if result.status == FAIL and _has_settled(ladder, usable, result, claim):
        return None
    return 2 * steps[-1]


def _hides_a_fault(ladder: _Ladder, usable: list[int], claim: Claim) -> bool:
    """Whether a slower error lies under the claimed one, which finer levels would uncover.

    Richardson extrapolation removes the claimed term. For a correct solver, what is left
    falls faster still.
    """
    if len(usable) < 3:
        return False
    runs = ladder.trial.runs
    left = []
    for coarse, fine in pairwise(usable[-3:]):
        gain = (fine / coarse) ** claim.order
        limit = (gain * runs[fine].final_difference - runs[coarse].final_difference) / (gain - 1)
        left.append(Level(ladder.h(fine), ladder.relative(limit)))
    visible = max(
        _WORTH_CHASING * ladder.relative(runs[usable[-1]].errors),
        10 * max(ladder.roundoff.floor, ladder.reference_floor),
    )
    return left[1].error > visible and order_between(*left) < claim.lowest


def _has_settled(ladder: _Ladder, usable: list[int], result: OrderResult, claim: Claim) -> bool:
    """Whether the solver is in its asymptotic range, so that a failure is not the steps' fault.

    Its own successive results must converge steadily, whatever they converge to.
    """
    runs = ladder.trial.runs
    changes = [
        Level(ladder.h(a), ladder.relative(runs[b].final_difference - runs[a].final_difference))
        for a, b in pairwise(usable[-4:])
    ]
    if len(changes) < 3:
        return False
    before, last = orders_of(changes)
    converges = last > FLAT and abs(last - before) <= SAME_TREND
    if ladder.relative(runs[usable[-1]].errors) > UNRESOLVED:
        # Long implicit steps damp an oscillation away, and agree on that suspiciously fast.
        converges = converges and last <= claim.order + 1 + SAME_TREND
    else:
        converges = converges or changes[-1].error <= ladder.roundoff.floor
    earlier, finest = result.evidence["orders"][-2:]
    return converges and bool(abs(finest - earlier) <= FLAT)

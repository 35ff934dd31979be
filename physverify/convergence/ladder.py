"""The levels of a study where we own the reference, and the scale of each component."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..checks import OrderResult
from ..core import clock
from ..core.phrases import on_first_line
from ..numerics.arrays import Array, checked_number
from ..numerics.precision import DOUBLE, RoundOff, epsilon_of
from ..numerics.slopes import Level
from ..order import Study
from .trial import Levels, own_scales, step_counts

_MAX_ROUND_OFF = 1e-3  # of the solution's size; with more, a run is no evidence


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


def name_component(result: OrderResult, component: int, name: str) -> None:
    if name and not result.ok:
        result.message = on_first_line(result.message, f", in {name}")
        result.evidence["component"] = component


class Ladder:
    """The levels run so far, and the scale on which each component is judged."""

    def __init__(self, trial: Levels, ns: Sequence[int], floor: float, scale: Any, dtype: Any):
        self.trial, self.requested = trial, step_counts(ns)
        self.deadline = clock.deadline()
        floor = checked_number("floor", floor)
        for steps in self.requested:
            if steps not in trial.runs:
                self._add(steps)
        measured = max(run.epsilon for run in trial.runs.values())
        epsilon = measured if dtype is None else epsilon_of(dtype)
        self.roundoff = RoundOff.of_steps(epsilon, floor, self.requested[-1])
        self.most_round_off = _MAX_ROUND_OFF * float(own_scales(trial.size).max())
        self.scales = own_scales(trial.size, at_least=scale)
        # Where the reference is noisy in a small component, that noise comes from larger ones.
        noise = 10 * trial.reference_error / max(self.roundoff.floor, DOUBLE)
        self.scales = np.maximum(self.scales, np.minimum(noise, self.scales.max()))
        self.reference_floor = float(np.max(10 * trial.reference_error / self.scales))
        self.measured_scales: Array | None = None

    @property
    def steps(self) -> list[int]:
        return sorted(self.trial.runs)

    def h(self, steps: int) -> float:
        return self.trial.h(steps)

    def relative(self, values: Array) -> float:
        return float(self.by_component(values).max())

    def by_component(self, values: Array) -> Array:
        """The largest of each component's values, on its scale."""
        with np.errstate(all="ignore"):
            largest: Array = np.abs(values).reshape(-1, self.scales.size).max(axis=0) / self.scales
        return largest

    def error(self, steps: int) -> float:
        """That of the worst component at a level, on its own scale."""
        return self.relative(self.trial.runs[steps].errors)

    def judged(self, judge: Callable[[Study], OrderResult], roundoff: RoundOff) -> OrderResult:
        errors = [self.trial.runs[steps].errors for steps in self.steps]
        hs = [self.h(steps) for steps in self.steps]
        study, component = worst_components(hs, errors, self.scales, roundoff)
        result = judge(study)
        self.name(result, component)
        return result

    def name(self, result: OrderResult, component: int) -> None:
        name_component(result, component, self.trial.name(component))

    def looks_like_single_precision(self) -> bool:
        return self.roundoff.epsilon == DOUBLE and self.trial.looks_single

    def climb(
        self, judge: Callable[[], OrderResult], next_level: Callable[[OrderResult], int | None]
    ) -> OrderResult:
        result, note = judge(), ""
        while (steps := next_level(result)) is not None:
            level = self.trial.described([steps])
            if not self.has_time_for(steps):
                note = f"no time was left for {level}; a longer timeout would allow them"
                result.is_hurried = True
                break
            try:
                self._add(steps)
            except Exception as problem:  # the spec never promised that this level works
                note = f"could not add {level}: {type(problem).__name__}: {problem}"
                break
            result = judge()
        added = [steps for steps in self.steps if steps not in self.requested]
        result.evidence |= {"steps": self.steps, "added_steps": added}
        if added:
            result.message += f"\nadded runs of {self.trial.described(added)} to decide"
        if note:
            result.message += f"\n{note}"
        return result

    def has_time_for(self, steps: int, runs: int = 1) -> bool:
        """With a margin of two, so that an optional run does not turn into a time-out."""
        return time.monotonic() + 2 * runs * self.trial.cost(steps) < self.deadline

    def measure_round_off(self, steps: int, ulps: float) -> Array:
        """The scales that a run's round-off is relative to; the present ones if none are had."""
        if not self.has_time_for(steps, runs=3):
            return self.scales
        try:
            with np.errstate(all="ignore"):
                return np.maximum(
                    self.scales, self.trial.round_off_scales(steps, self.roundoff.floor, ulps)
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

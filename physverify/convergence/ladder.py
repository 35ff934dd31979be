"""The one ladder: run the levels that were asked for, and add more while the errors call for them.

It returns measurements, and why it stopped. The clock can stop it, but never chooses a level.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import Stopped
from ..core import clock
from ..numerics.arrays import Array
from ..numerics.precision import DOUBLE, SINGLE, epsilon_of, looks_single
from ..numerics.slopes import Level, orders_of
from . import extrapolation, policy, readings
from .measurements import (
    AMPLIFIES,
    BLEW_UP,
    ITERATION,
    NO_ERROR,
    ORDER,
    TOLERANCE,
    Claim,
    Judgement,
    Measurements,
)
from .runs import Runs
from .states import own_scales


def worst_components(hs: Sequence[float], errors: Sequence[Array], scales: Array) -> Measurements:
    """Take one error for each level: that of the component which is worst on its own scale.

    The errors are given in the units of the component that is worst at the finest level.
    """
    with np.errstate(all="ignore"):
        relative = np.array(errors) / scales
        component = int(np.argmax(relative[-1]))
        worst = relative.max(axis=1) * scales[component]
    levels = list(map(Level, hs, worst.tolist()))
    return Measurements(levels, float(scales[component]), component=component, scales=scales)


class Ladder:
    def __init__(
        self, runs: Runs, asked: Sequence[Any], claim: Claim, scale: Any = None, dtype: Any = None
    ) -> None:
        self.runs, self.asked, self.claim, self.scale, self.dtype = runs, asked, claim, scale, dtype
        self.widened: Array | float = 0.0  # the scales that measured round-off has called for
        self.probed: Array | None = None
        self.stability: dict[Any, str] = {}  # of each level probed: why it is no evidence, or ""

    def climb(self) -> Measurements:
        self.runs.add(*self.asked)
        refusal = ""
        try:
            while True:
                measured, reading = self._with_round_off()
                if refusal or (level := self._next(measured, reading)) is None:
                    break
                refusal = self._add(level, is_optional=reading.holds)
            if reading.fails and self._may_be_amplified(measured, reading):
                measured = measured._replace(amplification=self.runs.amplification())
        except clock.NoTimeFor as late:
            return self._measured()._replace(shortfall=late.shortfall)
        return measured._replace(refusal=refusal)

    def _may_be_amplified(self, measured: Measurements, reading: Judgement) -> bool:
        """Tell whether the problem's own sensitivity could excuse a failure."""
        if self.claim.form == NO_ERROR:
            return False
        is_small = measured.relative[-1].error <= policy.UNRESOLVED
        return not (is_small and extrapolation.has_settled(measured, self.claim, reading))

    def _next(self, measured: Measurements, reading: Judgement) -> Any:
        """Choose the level to add, or None if no further one could change the verdict."""
        runs, claim, last = self.runs, self.claim, len(measured.levels) - 1
        if claim.form == TOLERANCE:
            is_settled = reading.ok and reading.values["is_near"]  # one good slope may be luck
            return self._finer() if runs.is_thorough or not is_settled else None
        if claim.form == NO_ERROR:
            return self._finer() if last in measured.unstable else None
        is_stuck = reading.reason in ("error-plateau", "error-grows", "wrong-limit")
        if is_stuck and runs.has_long_steps():
            return self._finer()
        is_noise = reading.reason == "too-few-runs" and reading.holds
        is_shown = reading.reason == "wrong-limit" or reading.words == "slow-wall"
        is_final = is_shown or is_noise or "scale" in reading.values
        # The reference of another's study may be the floor, and no finer level lowers that.
        is_floor = reading.reason == "small-plateau" and not claim.preset.owns_reference
        if is_floor and reading.holds and last not in reading.aside:
            # Until it lies flat, it may as well be a slower error that is taking over.
            is_floor = all(abs(order) <= policy.FLAT for order in orders_of(measured.levels[-3:]))
        is_iteration = ITERATION in reading.aside.values()
        if is_final or is_floor or is_iteration or measured.reference_error > policy.TELLING:
            return None
        if self._suspects_a_lower_power(measured, reading):
            return self._finer()
        if reading.reason == "round-off":  # larger steps may still show the order
            is_sound = any(measured.errors) and BLEW_UP not in reading.aside.values()
            return runs.coarser() if is_sound and claim.form == ORDER else None
        if reading.reason == "blown-up":
            return self._finer()
        usable = reading.usable(measured)
        if reading.reason == "non-finite":
            return None if usable or measured.signed is None else self._finer()
        # Round-off adds up with the steps. Past this point it, not the solver, would be measured.
        summed = measured.counts[-1] * measured.roundoff.epsilon
        if last in reading.aside or measured.relative[-1].error < summed:
            is_unclear = not (reading.ok or reading.fails)
            return runs.coarser() if is_unclear and BLEW_UP not in reading.aside.values() else None
        if reading.ok:  # a small fault could not be told from the error of another's reference
            is_hiding = claim.preset.owns_reference and extrapolation.hides_a_fault(
                measured, claim, usable
            )
            return self._finer() if is_hiding or self._would_see_more(measured, reading) else None
        is_settled = reading.fails and extrapolation.has_settled(measured, claim, reading)
        return None if is_settled else self._finer()

    def _would_see_more(self, measured: Measurements, reading: Judgement) -> bool:
        """Tell whether a pass hardly sees what it must, and the levels that are left might."""
        if (effect := self.runs.must_show / policy.SURELY_SHOWN) == math.inf:
            return False
        visible = extrapolation.least_visible(measured, self.claim, reading)
        # At best, what extrapolation leaves falls two orders faster than the error.
        gain = 2 ** ((self.claim.order + 2) * self.runs.headroom(self.asked[-1]))
        best = max(visible / gain, measured.precision.doubtful, measured.roundoff.possible)
        return visible > max(best, policy.WEAK * effect) and best <= policy.UNSEEN * effect

    def _suspects_a_lower_power(self, measured: Measurements, reading: Judgement) -> bool:
        """Tell whether a pass against another's reference needs a level to confirm such a power."""
        claim = self.claim
        is_open = reading.ok and not claim.preset.owns_reference
        return is_open and bool(
            extrapolation.lower_power(measured, claim, policy.LEVELS_TO_SUSPECT)
        )

    def _finer(self) -> Any:
        return self.runs.finer() if self.runs.headroom(self.asked[-1]) else None

    def _add(self, level: Any, is_optional: bool) -> str:
        """Add a level. The spec never promised that it works, so return what the solver raised."""
        runs, further = self.runs, max(1, self.runs.headroom(self.asked[-1]))
        first = sum(runs.seconds[each] for each in self.asked)
        runs.require_time(level, further, policy.LATER_STUDIES * first if is_optional else None)
        what = runs.naming[1].format(level)
        try:
            runs.add(level)
        except Exception as problem:
            self._raise_if_late(problem, what)
            if runs.is_thorough:
                raise
            return f"could not add {what}: {type(problem).__name__}: {problem}"
        return ""

    def _raise_if_late(self, problem: Exception, what: str) -> None:
        """Let no lack of time pass for a run that the solver refused."""
        if isinstance(problem, clock.NoTimeFor):
            raise problem
        if isinstance(problem, Stopped) and problem.result.reason == "timeout":
            raise clock.NoTimeFor(what, clock.used() * self.runs.steepest_growth) from None

    def _measured(self) -> Measurements:
        runs = self.runs
        levels = [level for level in runs.levels if level in runs.runs]
        own = [runs.runs[level] for level in levels]
        epsilon = max(run.epsilon for run in own) if self.dtype is None else epsilon_of(self.dtype)
        states = (x for run in own for x in run.state.real.flat)
        if self.dtype is None and epsilon == DOUBLE and looks_single(states):
            epsilon = SINGLE
        precision = runs.precision(epsilon)
        roundoff = runs.round_off(epsilon, precision.floor, self.asked[-1])
        if self.claim.form == NO_ERROR:  # a line rounds the same way at every step
            roundoff = roundoff.at_least(max(self.asked[-1] / 2, policy.PATCH_ULPS) * epsilon)
        scales, inexact = own_scales(runs.size, self.scale), policy.MARGIN * runs.reference_error
        # Where the reference is noisy in a small component, that noise comes from larger ones.
        scales = np.maximum(scales, np.minimum(inexact / max(roundoff.floor, DOUBLE), scales.max()))
        reference_error = float(np.max(inexact / scales))
        scales = np.maximum(scales, self.widened)
        signed = None
        if own[0].signed is not None:
            with np.errstate(all="ignore"):
                signed = (
                    np.array([run.signed for run in own]).reshape(len(own), -1, scales.size)
                    / scales
                )
        with np.errstate(all="ignore"):
            at_walls = {
                wall: np.array([run.at_walls[wall] for run in own]) / scales
                for wall in own[0].at_walls
                if all(wall in run.at_walls for run in own)
            }
        asked = runs.runs.get(self.asked[-1], own[-1])
        measured = worst_components(list(map(runs.h, levels)), [run.errors for run in own], scales)
        return measured._replace(
            roundoff=roundoff.at_least(reference_error),
            precision=precision,
            name=runs.name,
            asked_error=float(asked.errors.max()),
            signed=signed,
            at_walls=at_walls,
            reference_error=reference_error,
            counts=runs.levels,
            added=[] if runs.is_thorough else [n for n in runs.levels if n not in self.asked],
            naming=runs.naming,
            conditioning=runs.conditioning(),
            **runs.facts(),
        )

    def _with_round_off(self) -> tuple[Measurements, Judgement]:
        """Before a small error counts against the solver, measure the solver's round-off."""
        measured = self._measured()
        if self.claim.form == NO_ERROR:
            measured = self._with_unstable_levels(measured)
        reading, finest = readings.read(measured, self.claim), self.runs.levels[-1]
        if reading.ok or self.claim.form == NO_ERROR or finest not in self.runs.runs:
            return measured, reading
        if not self.runs.runs[finest].errors.max() <= policy.MARGIN * self._most_round_off:
            return measured, reading
        if self.probed is None:
            # Roundings add up like a random walk, with a wide margin for a few steps.
            self.probed = self._probe(finest, measured, ulps=max(4 * finest**0.5, policy.FAR_ABOVE))
        self._widen(self.probed, finest, measured)
        measured = self._measured()
        return measured, readings.read(measured, self.claim)

    def _with_unstable_levels(self, measured: Measurements) -> Measurements:
        """Find the coarse levels at which a solution that should be exact cannot be."""
        levels, floor = self.runs.levels, measured.roundoff.floor
        ends_exact = measured.relative[-1].error <= floor
        for index, level in enumerate(levels):
            errors, error = self.runs.runs[level].errors, measured.relative[index].error
            if level in self.stability or error <= floor:
                continue
            if not math.isfinite(error) or (ends_exact and error > policy.UNRESOLVED):
                self.stability[level] = BLEW_UP
                continue
            scales = self._probe(level, measured, ulps=max(level / 2, 3 * policy.PATCH_ULPS))
            is_explained = bool(np.all(errors <= floor * scales))
            round_off = floor * scales.max() / self._most_round_off
            is_saturated = round_off > policy.SATURATED and level != levels[-1]
            if is_explained and round_off <= 1:
                self.stability[level] = ""
                self._widen(scales, level, measured)
                measured = self._measured()
            elif is_explained or is_saturated:
                self.stability[level] = AMPLIFIES
            else:
                self.stability[level] = ""
                break
        unstable = {}
        for index, level in enumerate(levels):
            if not self.stability.get(level) or measured.relative[index].error <= floor:
                break  # only coarse levels may be set aside
            unstable[index] = self.stability[level]
        return measured._replace(unstable=unstable)

    @property
    def _most_round_off(self) -> float:
        """A run with more round-off than this is no evidence."""
        return policy.TELLING * float(own_scales(self.runs.size).max())

    def _probe(self, level: Any, measured: Measurements, ulps: float) -> Array:
        """Measure the scales that a run's round-off is relative to."""
        assert measured.scales is not None
        try:
            with np.errstate(all="ignore"):
                probed = self.runs.round_off_scales(level, measured.roundoff.floor, ulps)
        except Exception as problem:  # the solver may refuse a start that is off its constraints
            self._raise_if_late(problem, "the runs that measure round-off")
            return measured.scales
        return np.asarray(np.maximum(measured.scales, probed))

    def _widen(self, scales: Array, level: Any, measured: Measurements) -> None:
        """Adopt measured scales for the components whose errors are near their round-off."""
        round_off = measured.roundoff.floor * scales
        is_near = self.runs.runs[level].errors <= policy.MARGIN * round_off
        adopted = np.where(is_near & (round_off <= self._most_round_off), scales, 0.0)
        self.widened = np.maximum(self.widened, adopted)

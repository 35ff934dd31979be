"""The runs of a solver with equal steps on one case."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...convergence import policy, states
from ...convergence.ladder import Ladder
from ...convergence.measurements import Claim, Measurements
from ...convergence.runs import Run, Runs
from ...convergence.states import Integrate
from ...convergence.study import Study
from ...core import clock
from ...numerics.arrays import Array
from ...numerics.precision import DOUBLE, Precision, epsilon_of
from ...numerics.reference import signs
from .cases import Case, Rates

_SAMPLED_ROWS = 14  # of a trajectory, as our own solution costs a step for each time


class Setup(NamedTuple):
    """What the runs of one solver share, whatever the case."""

    levels: Callable[[Stepped], Sequence[int]]  # to start from
    name: Callable[[int], str]
    precision: Callable[[Array], Precision]  # for components of these sizes
    scale: Any = None
    dtype: Any = None
    is_judged: Array | bool = True  # for each component


class Stepped(Runs):
    def __init__(
        self,
        case: Case,
        integrate: Integrate,
        setup: Setup,
        rates: Rates | None = None,
        whole_trajectory: bool = False,
    ) -> None:
        super().__init__(case.size)
        self.case, self.integrate, self.setup = case, integrate, setup
        self.rates, self.whole_trajectory = rates, whole_trajectory
        self.reference_error, self.floor, self.note = case.error, 0.0, ""
        self.jumps = 0.0
        self.fails_early: Callable[[], bool] | None = None
        self.quantity: Callable[[Array], Array] | None = None  # to judge in place of the state

    def study(self, claim: Claim, floor: float = 0.0) -> Study:
        """Judge the claim. `floor` counts if it is above the solver's own."""
        self.floor = floor
        study = Study.measuring(claim, lambda: self._climb(claim)).noted(self.note)
        if study.fails and self.rates and study.measured.levels:
            finest, fastest = self.levels[-1], self.rates.fastest
            blew_up = not self.runs[finest].errors.max() < policy.UNSTABLE * self.size.max()
            if blew_up and fastest * self.h(finest) > 2:
                steps = fastest * abs(self.case.span)
                return study.hinted(
                    f"The problem is stiff: an explicit method needs {steps:.0e} steps."
                )
        return study

    def _climb(self, claim: Claim) -> Measurements:
        def climb() -> Measurements:
            return Ladder(self, self.asked, claim, self.setup.scale, self.setup.dtype).climb()

        measured = climb()
        if not (doubtful := self._round_off_or_real()).any() or Study.decided(claim, measured).ok:
            return measured
        self.size = np.where(doubtful, 0.0, self.size)
        return climb()._replace(tiny_component=self.name(int(np.argmax(doubtful))))

    def _round_off_or_real(self) -> Array:
        """Find components that stay zero in the solver, and under an ulp in our own solution.

        Both sin(pi) in the spec and a tiny term that the solver lacks would give that.
        """
        is_tiny: Array = (self.size > 0) & (self.size <= 2 * DOUBLE * self.size.max())
        if self.quantity or self.case.is_manufactured:
            return np.zeros_like(is_tiny)
        is_tiny &= (self.runs[self.levels[-1]].state == 0) & (self.case.y0.ravel() == 0)
        return is_tiny

    @cached_property
    def asked(self) -> Sequence[int]:
        return self.setup.levels(self)

    def again(self, integrate: Integrate) -> Stepped:
        """Make the same runs of another solver, which gives the final state alone."""
        return Stepped(self.case, integrate, self.setup, self.rates)

    def final(self, *arguments: Any) -> Any:
        """Call the solver for its final state."""
        returned = self.integrate(*arguments)
        return np.asarray(returned)[-1] if self.whole_trajectory else returned

    def observing(self, quantity: Callable[[Array], Array], value: Array, size: Array) -> Stepped:
        """Make the same runs, of which the drift of a conserved quantity is judged."""
        other = Stepped(
            self.case._replace(solution=lambda t: value, rhs=None),
            self.final,
            self.setup,
            self.rates,
        )
        other.quantity, other.size, other.reference_error = quantity, size, 0.0
        other.least_motion = self.least_motion
        for level in self.levels[-4:]:
            drift = quantity((run := self.runs[level]).state) - value
            other.runs[level] = run._replace(errors=np.abs(drift), signed=drift)
            other.seconds[level] = self.seconds[level]
        other.asked = other.levels or self.asked
        return other

    def measure(self, level: int) -> None:
        path, epsilon = self._path(level, 0.0)
        shares = (self._rows(level) / level).tolist() if self.whole_trajectory else [1.0]
        exact = np.array([self.case.solution(share * self.case.span) for share in shares])
        difference = (self._observed(path) - exact) * (bool(self.quantity) or self.setup.is_judged)
        errors = np.abs(difference).max(axis=0)
        self.runs[level] = Run(errors, difference[-1].copy(), path[-1].copy(), epsilon)

    def h(self, level: int) -> float:
        return abs(self.case.span) / level

    def name(self, component: int) -> str:
        return "" if self.quantity else self.setup.name(component)

    def precision(self, epsilon: float) -> Precision:
        precision = self.setup.precision(self.case.size).at_least(self.floor)
        if not precision.doubtful:
            return precision
        # An error may be tiny beside a temperature of 300 K, and yet large beside its change.
        share = min(1, self.least_motion / policy.TELLING)
        return precision._replace(doubtful=precision.doubtful * share)

    @cached_property
    def least_motion(self) -> float:
        motion = self.case.motion()
        return float(np.min(motion, where=motion > policy.NUDGE, initial=1.0))

    def amplification(self) -> float:
        return self.case.amplification()

    def has_long_steps(self) -> bool:
        """A jump just after the end of a step leaves the same error until a step ends nearer."""
        level = self.levels[-1]
        error = np.max(self.runs[level].errors / states.own_scales(self.size))
        return bool(error < policy.REBOUND * self.jumps * self.h(level))

    def facts(self) -> dict[str, Any]:
        return {"jumps": self.jumps}

    def headroom(self, finest_asked: int) -> int:
        return 0 if self.is_hopeless(self.levels[-1]) else super().headroom(finest_asked)

    def finer(self) -> int | None:
        return None if self.is_moot(self.levels[-1]) else 2 * self.levels[-1]

    def is_moot(self, level: int) -> bool:
        """Tell, before the runs get long, whether a failure in an early part decides anyway."""
        return level > policy.MANY_STEPS and self.fails_early is not None and self.fails_early()

    def is_surely_stable(self, level: int) -> bool:
        if self.rates is None or level <= 2 * policy.MANY_STEPS:
            return False
        return self.rates.fastest * self.h(level) < policy.SURELY_STABLE

    def is_hopeless(self, level: int) -> bool:
        """Tell whether a run gave NaN at steps so short that no method would be unstable."""
        return self.is_surely_stable(level) and not np.isfinite(self.runs[level].errors).all()

    def lasts_until(self, span: float) -> bool:
        """Tell whether the solver stays finite over a longer span, with steps as short."""
        steps, longer = self.asked[-2:][0], round(span / self.case.span)
        clock.require("a run up to t_end", policy.TIME_MARGIN * self.seconds[steps] * longer)
        y0 = states.handed_over(self.case.y0)
        return bool(np.isfinite(self.integrate(self.case.source, y0, span, steps * longer)).all())

    def round_off_scales(self, level: int, floor: float, ulps: float) -> Array:
        """Measure, by three more runs, the size whose round-off each component carries.

        That exceeds its own size where it is the difference of larger numbers, or where the
        problem amplifies every disturbance. `ulps` is the round-off before amplification.
        """
        clock.require("three runs that measure round-off", 3 * self.seconds[level])
        epsilon, floor = self.runs[level].epsilon, max(floor, DOUBLE)
        # A nudge well above round-off shows the amplification; one in the last bits, the noise.
        nudges = (0.0, math.sqrt(epsilon), 4 * epsilon)
        plain, moved, jittered = (self._observed(self._path(level, by)[0]) for by in nudges)
        amplified = np.abs(moved - plain).max(axis=0) / nudges[1] * ulps * epsilon / floor
        noise = np.abs(jittered - plain).max(axis=0)
        # Where noise is inherited, so is a bias that a repeat does not show (a transform's, say).
        inherited = np.minimum(policy.MARGIN * policy.FAR_ABOVE * noise, epsilon * self.size.max())
        is_inherited = noise > policy.FAR_ABOVE * epsilon * self.size
        noise = np.where(is_inherited, np.maximum(noise, inherited), noise)
        # The cap keeps a solver that returns random numbers from excusing itself.
        cap = max(amplified.max(), self.size.max())
        scales: Array = np.maximum(amplified, np.minimum(policy.MARGIN * noise / floor, cap))
        return np.nan_to_num(scales, nan=math.inf, posinf=math.inf)

    def _path(self, steps: int, nudge: float) -> tuple[Array, float]:
        """Run once, and give the states in rows with the precision that they came in."""
        y0, source = self.case.y0, self.case.source
        if nudge:
            factor = 1 + nudge * signs(y0.size).reshape(y0.shape)
            y0 = np.asarray(y0 * factor, dtype=y0.dtype)

            def source(t: float) -> Any:
                value = self.case.source(t)
                # Not by the same factor, which would only rescale a linear problem.
                return value / factor if np.shape(value) == factor.shape else value

        returned = self.integrate(source, states.handed_over(y0), self.case.span, steps)
        shape = (steps + 1, *y0.shape) if self.whole_trajectory else y0.shape
        output = states.solver_output(returned, shape, y0.size)
        epsilon = max(epsilon_of(output.dtype), epsilon_of(y0.dtype))
        path = states.in_doubles(output).reshape(-1, y0.size)
        return path if y0.dtype.kind == "c" else states.require_real(path, epsilon), epsilon

    def _rows(self, level: int) -> Array:
        if self.case.is_manufactured:
            return np.arange(level + 1)
        rows: Array = np.unique(np.linspace(0, level, _SAMPLED_ROWS + 1).round().astype(int))
        return rows

    def _observed(self, path: Array) -> Array:
        if self.quantity:
            return self.quantity(path[-1])[None]
        if not self.whole_trajectory:
            return path
        spoilt = np.where(np.isfinite(path).all(axis=0), 0, np.nan)  # also in rows that are skipped
        return np.asarray(path[self._rows(len(path) - 1)] + spoilt)

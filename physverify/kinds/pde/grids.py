"""A PDE solver on one problem: its runs on ever finer grids, or with ever shorter time steps."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...convergence import policy, states
from ...convergence.ladder import Ladder
from ...convergence.measurements import Claim
from ...convergence.runs import Run, Runs, Unstable, next_in_pattern
from ...convergence.study import Study
from ...core import clock
from ...numerics.arrays import Array
from ...numerics.callbacks import solver_result
from ...numerics.precision import DOUBLE, Digits, Precision
from ...user_code.solver_calls import Call, may_be_a_long_step
from . import fields, outputs, step_probes
from .cells import Cells
from .fields import Fields
from .problem import PdeProblem
from .spec import AVERAGES, CALLBACKS, PdeSpec

Solve = Callable[..., Fields]  # one run, with another source and another start if they are given

_LAST_CALLS = 64  # four steps of the method with the most stages


class PdeRuns(Runs):
    def __init__(self, problem: PdeProblem, call: Call, span: float | None = None) -> None:
        super().__init__(problem.size)
        self.problem, self.call, self.spec = problem, call, problem.spec
        self.span = self.spec.span if span is None else span
        self.scales, self.norm = problem.scales, self.spec.norm
        self.callbacks = {
            role: problem.callback(role) for role in CALLBACKS if self.spec.args.take(role)
        }
        self.is_judged = np.isin(self.spec.names, self.spec.judged)
        self.is_free = np.array(list(map(problem.has_free_level, self.spec.names)))
        self.known_precision, self.order = self.spec.precision, self.spec.order
        self.asked = self.spec.levels[-1]  # the finest level that the study began with
        self.results: dict[int, tuple[Fields, Array]] = {}  # with their errors
        self.finest_allowed = math.inf  # a search's rerun need be no finer than the failure was
        # For a diagnosis: stands between us and one run, and gives the time to compare at.
        self.through: Callable[[Solve], tuple[Fields, float]] | None = None

    def name(self, component: int) -> str:
        return self.spec.names[component] if self.spec.names[1:] else ""

    @abstractmethod
    def on(self, problem: PdeProblem) -> PdeRuns:
        """Make the same runs of another problem."""

    def relative_error(self, level: int) -> float:
        error = float(np.max(self.runs[level].errors / self.scales))
        return error if error < math.inf else math.inf

    def solved(self, n: int, steps: int | None, source: Any = None, initial: Any = None) -> Fields:
        values = {**self.callbacks, "n": n, "t_end": self.span, "n_steps": steps}
        values |= {"dt": steps and self.span / steps, "source": source or values.get("source")}
        values["initial"] = initial or values.get("initial")

        def value_of(role: str) -> Any:
            value = values[role]
            return self.problem.for_solver(role, value) if callable(value) else value

        with np.errstate(all="ignore"):
            returned = solver_result(lambda: self.call(self.spec.args.values(value_of)))
            result = outputs.read(returned, self.spec, self.span)
        if not any(value.is_complex for value in self.problem.values + self.problem.sources):
            real = states.require_real(result.values.T, result.epsilon).T
            result = result._replace(values=real)
        if self.spec.args.is_command:
            for each in result.sets:
                self._allow_for_digits(result.on(each), each.fields)
        return result

    def _allow_for_digits(self, result: Fields, held: list[int]) -> None:
        stride = 1 + result.points.shape[1] // 200
        gradients = self.problem.sampled(self.problem.gradients)
        steepest = np.abs(gradients).max(axis=1).reshape(self.scales.size, -1)
        lines = [np.unique(row) for row in result.points]
        # Evenly spaced coordinates are exact, however short they look.
        shifts = [
            Digits.of(line[::stride]).last_of_largest
            * (np.ptp(np.diff(line)) > 1e-12 * np.ptp(line))
            for line in lines
        ]
        for row, size, slopes in zip(
            result.values[held], self.scales[held], steepest[held], strict=True
        ):
            digits = Digits.of(row[::stride])
            last_digit = digits.last_of_largest + float(slopes @ shifts)
            self.known_precision = self.known_precision.printed(
                last_digit, size, digits.may_be_single
            )

    def levelled(self, result: Fields, error: Array) -> Array:
        """Take the mean out of the error of each field that is fixed only up to a constant."""
        if not self.is_free.any():
            return error
        means = np.where(self.is_free, result.means(error), 0)[:, None]
        return error - result.evaluated(lambda points, lag: means * np.ones(points.shape[1]))

    def difference(self, coarse: Fields, fine: Fields) -> Array:
        """Subtract two results on one grid, less what the solution does between their times."""

        def exact(points: Array, lag: float) -> Array:
            return self.problem.exact(*points, self.span + lag)

        with np.errstate(all="ignore"):
            difference = coarse.values - fine.values
            if any(each.lag for each in (*coarse.sets, *fine.sets)):
                difference = difference - (coarse.evaluated(exact) - fine.evaluated(exact))
            return self.levelled(coarse, difference)

    def measured(self, result: Fields, error: Array) -> Run:
        error = np.where(self.is_judged[:, None], error, 0)
        with np.errstate(all="ignore"):
            sizes = result.norms(error)[self.norm]
            signed = fields.moments(self.spec.axes, result, error)
        first = result.sets[0]
        state = result.values[first.fields, first.at].ravel()[:200]
        return Run(sizes, signed, state, result.epsilon)

    def precision(self, epsilon: float) -> Precision:
        if epsilon <= DOUBLE:
            return self.known_precision
        along = self.results[min(self.levels[-1], self.asked)][0].along
        amplified = policy.SINGLE_GRID_FLOOR * along**2
        floor = min(amplified, policy.WORST_GRID_FLOOR)
        return self.known_precision.at_least(floor)._replace(doubtful=policy.GRID_DOUBT * floor)

    @property
    def claim(self) -> Claim:
        is_spectral = self.spec.is_spectral and self.order == self.spec.order
        return Claim.of_order(policy.PDE, "spectral" if is_spectral else self.order)

    def study(self, levels: Sequence[int]) -> Study:
        claim, self.asked = self.claim, levels[-1]
        ladder = Ladder(self, levels, claim, dtype=self.spec.fields.get("dtype"))
        return Study.measuring(claim, ladder.climb)


class Grids(PdeRuns):
    """Against the exact solution. A solver that takes its time steps from us gets enough."""

    naming = ("n", "n = {}")
    steepest_growth = 64.0  # a dense solve in two dimensions

    def __init__(self, problem: PdeProblem, call: Call, span: float | None = None) -> None:
        super().__init__(problem, call, span)
        self.steps: dict[int, int] = {}
        self.spacings: dict[int, float] = {}
        self.last_times: dict[int, list[float]] = {}  # at which each run called the source
        self.sampling = self.spec.sampling
        # By level and steps, where the studies of several groups of fields share their runs.
        self.shared: dict[tuple[int, int | None], Fields] | None = None
        # For a diagnosis: the other groups, which a rerun must not fail to confirm a cause.
        self.other_groups: Sequence[PdeSpec] = ()

    def on(self, problem: PdeProblem, span: float | None = None) -> Grids:
        other = Grids(problem, self.call, span or self.span)
        other.steps, other.finest_allowed = dict(self.steps), self.finest_allowed
        other.sampling, other.other_groups = self.sampling, self.other_groups
        other.shared = {} if self.other_groups else None
        if self.spec.is_spectral:  # the same steps leave the same error
            other.known_precision = self.known_precision
        return other

    def study(self, levels: Sequence[int]) -> Study:
        study = super().study(levels)
        for group in self.other_groups if study.ok else ():
            other = self.on(PdeProblem(group, self.problem.solution, self.problem.scaling))
            other.other_groups, other.shared, other.through = (), self.shared, self.through
            if (again := other.study(levels)).fails:
                return again
        return study

    def measured_again(self, *, sampling: str = "", norm: str = "") -> Grids:
        """Make the same runs with their results taken in another way, and solve none again."""
        other = self.on(self.problem)
        other.sampling, other.norm = sampling or self.sampling, norm or self.norm
        other.known_precision, other.seconds = self.known_precision, dict(self.seconds)
        other.last_times, other.must_show = dict(self.last_times), self.must_show
        for level, (result, _) in self.results.items():
            other.keep(level, result, other.error_of(result, self.span))
        return other

    def facts(self) -> dict[str, Any]:
        return {"has_our_steps": bool(self.steps)}

    def conditioning(self) -> float:
        """An iteration on a second difference is off by up to n^2 times its last change."""
        return self.results[self.levels[-1]][0].along ** 2

    def h(self, level: int) -> float:
        """Measure the spacing, unless the solver returns the same few points at every level."""
        spacings = [self.spacings[n] for n in sorted(self.spacings)]
        is_measured = all(0 < fine < 0.99 * coarse for coarse, fine in pairwise(spacings))
        return self.spacings[level] if is_measured and spacings[0] else 1 / level

    def headroom(self, finest_asked: int) -> int:
        so_far = self.h(finest_asked) / self.h(self.levels[-1])
        left = policy.MOST_GRID_REFINEMENT[len(self.spec.axes)] / so_far
        return max(0, math.floor(math.log(left) / math.log(self._next()[1])))

    def finer(self) -> int | None:
        return level if (level := self._next()[0]) <= self.finest_allowed else None

    def _next(self) -> tuple[int, float]:
        levels = self.levels
        return next_in_pattern(levels, self.h(levels[-2:][0]) / self.h(levels[-1]))

    @property
    def has_own_steps(self) -> bool:
        """Whether the solver chooses its time steps, and can be run over another span."""
        return self.spec.takes_span and not (self.spec.takes_steps or self.through)

    def has_long_steps(self) -> bool:
        if not (self.has_own_steps and self.levels[1:]):
            return False
        if "source" not in self.callbacks:  # a program's steps cannot be counted
            return step_probes.is_error_of_steps(self)
        before, last = (self.last_times.get(n) for n in self.levels[-2:])
        return bool(last) and before == last and self._would_refine_steps

    @cached_property
    def _would_refine_steps(self) -> bool:
        return step_probes.would_refine_steps(self)

    def coarser(self) -> int | None:
        half = min(self.runs) // 2
        return half if half >= 4 and min(self.runs) % 2 == 0 else None

    def measure(self, level: int) -> None:
        steps = self.steps.get(level) or self.spec.steps_at(level)
        if steps is None and self.spec.takes_steps:
            self._add_with_enough_steps(level)
        else:
            self._add(level, steps)
        before = max((n for n in self.runs if n < level), default=level)
        has_jumped = self.relative_error(level) > policy.JUMP * self.relative_error(before)
        is_added = level > self.spec.levels[-1]
        if is_added and has_jumped and step_probes.may_be_unstable(self, level):
            for known in (self.runs, self.results, self.spacings, self.steps, self.last_times):
                known.pop(level, None)
            raise Unstable

    def error_of(self, result: Fields, t: float) -> Array:
        def exact(points: Array, lag: float) -> Array:
            def at(*where: Array) -> Array:
                return self.problem.exact(*where, *[t + lag] * (not self.spec.is_steady))

            cells = Cells.around(self.spec.axes, points) if self.sampling == AVERAGES else None
            return cells.means(at) if cells else at(*points)

        with np.errstate(all="ignore"):
            return self.levelled(result, result.values - result.evaluated(exact))

    def keep(self, level: int, result: Fields, error: Array) -> None:
        run = self.measured(result, error)
        if self.norm == "max":  # in a mean, a thin layer may rightly have a lower order
            with np.errstate(all="ignore"):
                judged = np.where(self.is_judged[:, None], error, 0)
                run = run._replace(at_walls=fields.at_walls(self.spec.axes, result, judged))
        self.runs[level] = run
        self.results[level], self.spacings[level] = (result, error), result.h

    def _add(self, level: int, steps: int | None) -> float:
        if self.through is None:
            known = {} if self.shared is None else self.shared
            if (level, steps) not in known:
                known[level, steps] = self._timed(level, steps)
            result, t = known[level, steps], self.span
        else:
            result, t = self.through(partial(self.solved, level, steps))
        self.keep(level, result, self.error_of(result, t))
        self.steps |= {level: steps} if steps else {}
        return self.relative_error(level)

    def _timed(self, level: int, steps: int | None) -> Fields:
        """Solve, and note the last times at which a solver with its own steps calls the source."""
        if steps or self.spec.is_steady or (source := self.callbacks.get("source")) is None:
            return self.solved(level, steps)
        times: deque[float] = deque(maxlen=_LAST_CALLS)

        def timed(*where: Any) -> Any:
            value, t = source(*where), where[-1]
            if isinstance(t, float) and not (times and math.isclose(times[-1], t)):
                times.append(t)
            return value

        result = self.solved(level, steps, timed)
        self.last_times[level] = list(times)
        return result

    @property
    def _good_enough(self) -> float:
        """The error under which more time steps would show nothing more."""
        precision = self.known_precision
        return max(precision.floor, precision.doubtful * self.spec.is_spectral)

    def _first_guess(self, level: int) -> tuple[int, float]:
        """Guess the steps from the coarser grid's, and the error that shows them to be enough."""
        spec, coarser = self.spec, max((n for n in self.steps if n < level), default=None)
        if spec.is_spectral:  # any error that the steps leave would hide the grid's
            return self.steps.get(coarser or 0) or max(policy.FEWEST_STEPS, level), 0.0
        if coarser is None:
            return max(policy.FEWEST_STEPS, level), policy.ENOUGH_STEPS
        if not self.relative_error(coarser) < policy.BLOWN_UP:  # more steps did not help there
            return max(policy.FEWEST_STEPS, level), math.inf
        ratio, power = level / coarser, min(2, max(1, spec.order / spec.time_order))
        expected = self.relative_error(coarser) / ratio ** (spec.order - policy.ORDER_TOLERANCE)
        return math.ceil(self.steps[coarser] * ratio**power), expected

    def _add_with_enough_steps(self, level: int) -> None:
        """Double the steps while that cures a blow-up, or much of an error that is too large."""
        steps, expected = self._first_guess(level)
        doublings = policy.LATER_DOUBLINGS if self.steps else policy.FIRST_DOUBLINGS
        before, kept, most = math.inf, None, min(steps * 2**doublings, policy.MOST_STEPS)
        while True:
            began = clock.worked()
            try:
                error, raised = self._add(level, steps), None
            except Exception as problem:
                if not may_be_a_long_step(problem):
                    raise
                error, raised = math.inf, problem
            is_no_better = policy.BETTER * before < error and before < policy.BLOWN_UP
            # A huge error that stays the same is no instability of the steps.
            if kept and (is_no_better or abs(error - before) < policy.AGREES * before < math.inf):
                self.runs[level], self.results[level], self.steps[level] = kept
                return
            is_steps_error = error < policy.BETTER * before < math.inf and error < policy.FAINT
            if self.spec.is_spectral and steps >= policy.SPECTRAL_STEPS and is_steps_error:
                doubtful = max(self.known_precision.doubtful, policy.REBOUND * error)
                self.known_precision = self.known_precision._replace(doubtful=doubtful)
            if error <= max(expected, self._good_enough) or steps >= most:
                if raised:
                    raise raised
                return
            kept = None if raised else (self.runs[level], self.results[level], steps)
            before, steps, seconds = error, 2 * steps, 2 * (clock.worked() - began)
            clock.require(f"{steps} time steps at n = {level}", seconds, seconds * most / steps)


class TimeSteps(PdeRuns):
    """On one grid, each run against the one with twice the steps: the grid's error cancels."""

    def __init__(self, problem: PdeProblem, call: Call, n: int) -> None:
        super().__init__(problem, call)
        self.n, self.order = n, self.spec.time_order
        self.solutions: dict[int, Fields] = {}

    def facts(self) -> dict[str, Any]:
        return {"is_against_itself": True}

    def on(self, problem: PdeProblem) -> TimeSteps:
        other = TimeSteps(problem, self.call, self.n)
        other.finest_allowed = self.finest_allowed
        return other

    def finer(self) -> int | None:
        return level if (level := 2 * self.levels[-1]) <= self.finest_allowed else None

    def h(self, level: int) -> float:
        return self.span / level

    def measure(self, level: int) -> None:
        for steps in {level, 2 * level} - self.solutions.keys():
            solve = partial(self.solved, self.n, steps)
            self.solutions[steps] = solve() if self.through is None else self.through(solve)[0]
        coarse, fine = self.solutions[level], self.solutions[2 * level]
        difference = self.difference(coarse, fine)
        self.results[level] = coarse, difference
        self.runs[level] = self.measured(coarse, difference)

"""A PDE solver on one problem: its runs on ever finer grids, or with ever shorter time steps."""

from __future__ import annotations

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...checks import OrderResult
from ...convergence import states
from ...convergence.order_study import order_study
from ...convergence.printed_digits import Digits
from ...convergence.trial import Levels, Run, own_scales
from ...core import clock
from ...core.phrases import listed
from ...numerics.arrays import Array
from ...user_code.solver_calls import Call, may_be_a_long_step
from . import fields
from .fields import Fields
from .problem import PdeProblem

# How much finer than the finest level given one that we add may be, by the number of axes.
_MOST_REFINEMENT = {1: 17, 2: 4.2, 3: 2.3}
_FEWEST_STEPS, _MOST_STEPS = 10, 300_000
_SINGLE_ROUND_OFF = 1e-8
_JUMP = 30  # an error that grows this much from one level to the next is an instability
_BLOWN_UP = 3.0  # of the solution's size


class Unstable(Exception):
    pass


class Runs(Levels):
    def __init__(self, problem: PdeProblem, call: Call, span: float | None = None) -> None:
        self.problem, self.call, self.spec = problem, call, problem.spec
        self.span = self.spec.span if span is None else span
        self.runs, self.size, self.scales = {}, problem.size, own_scales(problem.size)
        self.callbacks = {
            role: problem.callback(role)
            for role in ("source", "initial", "boundary", "gradient")
            if self.spec.args.take(role)
        }
        self.precision, self.order = self.spec.precision, self.spec.order
        self.results: dict[int, tuple[Fields, Array]] = {}  # with their errors
        # For a diagnosis: stands between us and one run, and gives the time to compare at.
        self.through: Callable[[Callable[[Any], Fields]], tuple[Fields, float]] | None = None

    def name(self, component: int) -> str:
        return self.spec.names[component] if self.spec.names[1:] else ""

    @abstractmethod
    def on(self, problem: PdeProblem) -> Runs:
        """The same study of another problem."""

    def relative_error(self, level: int) -> float:
        error = float(np.max(self.runs[level].errors / self.scales))
        return error if error < math.inf else math.inf

    def solved(self, n: int, steps: int | None, source: Any = None) -> Fields:
        values = {**self.callbacks, "n": n, "t_end": self.span, "n_steps": steps}
        values |= {"dt": steps and self.span / steps, "source": source or values.get("source")}
        with np.errstate(all="ignore"):
            result = fields.read(self.call(self.spec.args.values(values.__getitem__)), self.spec)
        if not any(value.is_complex for value in self.problem.values + self.problem.sources):
            real = states.require_real(result.values.T, result.epsilon).T
            result = result._replace(values=real)
        if self.spec.args.is_command:
            self._allow_for_digits(result)
        return result

    def _allow_for_digits(self, result: Fields) -> None:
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
        for row, size, slopes in zip(result.values, self.scales, steepest, strict=True):
            digits = Digits.of(row[::stride])
            last_digit = digits.last_of_largest + float(slopes @ shifts)
            self.precision = self.precision.printed(last_digit, size, digits.significant)

    def measured(self, result: Fields, error: Array, seconds: float) -> Run:
        with np.errstate(all="ignore"):
            sizes = self.norms(result, error)[self.spec.norm]
            signed = fields.moments(self.spec.axes, result, error)
        return Run(sizes, signed, result.values.ravel()[:200], result.epsilon, seconds)

    @staticmethod
    def norms(result: Fields, error: Array) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            largest = np.abs(error).max(axis=1)
            unit = np.where(largest > 0, largest, 1.0)  # so that squares cannot underflow
            return {
                "max": largest,
                "l2": unit * np.sqrt(np.abs(error / unit[:, None]) ** 2 @ result.weights),
            }

    def judged(self, levels: Sequence[int]) -> OrderResult:
        try:
            for level in [level for level in levels if level not in self.runs]:
                self.add(level)
        except states.BadOutput as fault:
            return fault.result
        precision = self.precision
        dtype = self.spec.fields.get("dtype", "float32" if self.looks_single else None)
        if dtype == "float32":  # a second difference amplifies round-off like n^2
            points = self.results[levels[-1]][0].points
            floor = min(_SINGLE_ROUND_OFF * points.shape[1] ** (2 / len(points)), 2e-4)
            precision = precision._replace(floor=max(floor, precision.floor), doubtful=16 * floor)
        result = order_study(self, levels, self.order, floor=precision.floor, dtype=dtype)
        return precision.allowed_for(result)


class Grids(Runs):
    """Against the exact solution. A solver that takes its time steps from us gets enough."""

    steepest_cost = 6.0  # a dense solve in two dimensions

    def __init__(self, problem: PdeProblem, call: Call, span: float | None = None) -> None:
        super().__init__(problem, call, span)
        self.steps: dict[int, int] = {}
        self.spacings: dict[int, float] = {}
        self.is_free = np.array(list(map(problem.has_free_level, self.spec.names)))

    def on(self, problem: PdeProblem, span: float | None = None) -> Grids:
        other = Grids(problem, self.call, span or self.span)
        other.steps = dict(self.steps)
        return other

    def h(self, level: int) -> float:
        """A solver may return the same few points at every level."""
        spacings = [self.spacings[n] for n in sorted(self.spacings)]
        is_measured = all(0 < fine < 0.99 * coarse for coarse, fine in pairwise(spacings))
        return self.spacings[level] if is_measured and spacings[0] else 1 / level

    def described(self, levels: Sequence[int]) -> str:
        return f"n = {listed(levels)}"

    def finer(self, requested: Sequence[int], is_passing: bool) -> int | None:
        levels = sorted(self.runs)
        last, before = levels[-1], levels[-2] if levels[1:] else levels[-1] / 2
        if levels[1:] and self.h(levels[-2]) / self.h(last) > 1.3 * last / before:
            level, gain = last + 1, 2.0  # n counts refinements
        else:
            level = (
                2 * last - 1
                if last == 2 * before - 1
                else 2 * round(last * min(last / before, 2) / 2)
            )
            gain = level / last
        refinement = gain * self.h(requested[-1]) / self.h(last)
        is_allowed = level > last and refinement <= _MOST_REFINEMENT[len(self.spec.axes)]
        return level if is_allowed and self.is_worth(round(last * gain), is_passing) else None

    def coarser(self) -> int | None:
        half = min(self.runs) // 2
        return half if half >= 4 and min(self.runs) % 2 == 0 else None

    def add(self, level: int) -> None:
        steps = self.steps.get(level) or self.spec.steps_at(level)
        if steps is None and self.spec.takes_steps:
            self._add_with_enough_steps(level)
        else:
            self._add(level, steps)
        before = max((n for n in self.runs if n < level), default=level)
        has_jumped = self.relative_error(level) > _JUMP * self.relative_error(before)
        if level > self.spec.levels[-1] and has_jumped:
            for known in (self.runs, self.results, self.spacings, self.steps):
                known.pop(level, None)
            raise Unstable("its time step may be too long for a grid that the spec did not ask for")

    def error_of(self, result: Fields, t: float) -> Array:
        with np.errstate(all="ignore"):
            error = result.values - self.problem.exact(
                *result.points, *[t] * (not self.spec.is_steady)
            )
            if self.is_free.any():
                error[self.is_free] -= (error[self.is_free] @ result.weights)[:, None]
        return error

    def _add(self, level: int, steps: int | None) -> float:
        began = time.monotonic()
        if self.through is None:
            result, t = self.solved(level, steps), self.span
        else:
            result, t = self.through(lambda source: self.solved(level, steps, source))
        error = self.error_of(result, t)
        self.runs[level] = self.measured(result, error, time.monotonic() - began)
        self.results[level], self.spacings[level] = (result, error), result.h
        self.steps |= {level: steps} if steps else {}
        return self.relative_error(level)

    def _first_guess(self, level: int) -> tuple[int, float]:
        """A number of steps from the coarser grid's, and the error that shows them to be enough."""
        spec, coarser = self.spec, max((n for n in self.steps if n < level), default=None)
        if coarser is None:
            return max(_FEWEST_STEPS, level), 0.01
        if not self.relative_error(coarser) < _BLOWN_UP:  # more steps did not help there
            return max(_FEWEST_STEPS, level), math.inf
        ratio, power = level / coarser, min(2, max(1, spec.order / spec.time_order))
        expected = self.relative_error(coarser) / ratio ** (spec.order - 0.3)
        return math.ceil(self.steps[coarser] * ratio**power), expected

    def _add_with_enough_steps(self, level: int) -> None:
        """Double them while that cures a blow-up, or takes much of an error that is too large."""
        steps, expected = self._first_guess(level)
        before, kept = math.inf, None
        while True:
            began = time.monotonic()
            try:
                error, raised = self._add(level, steps), None
            except Exception as problem:
                if not may_be_a_long_step(problem):
                    raise
                error, raised = math.inf, problem
            if kept and 0.7 * before < error and before < _BLOWN_UP:  # they were enough before
                self.runs[level], self.results[level], self.steps[level] = kept
                return
            is_costly = 40 * (time.monotonic() - began) > clock.left() or steps > _MOST_STEPS
            if error <= max(expected, self.precision.floor) or is_costly:
                if raised:
                    raise raised
                return
            kept = None if raised else (self.runs[level], self.results[level], steps)
            before, steps = error, 2 * steps


class TimeSteps(Runs):
    """On one grid, each run against the one with twice the steps: the grid's error cancels."""

    def __init__(self, problem: PdeProblem, call: Call, n: int) -> None:
        super().__init__(problem, call)
        self.n, self.order = n, self.spec.time_order
        self.solutions: dict[int, Fields] = {}

    def on(self, problem: PdeProblem) -> TimeSteps:
        return TimeSteps(problem, self.call, self.n)

    def h(self, level: int) -> float:
        return self.span / level

    def finer(self, requested: Sequence[int], is_passing: bool) -> int | None:
        level = super().finer(requested, is_passing)
        return level if level and self.is_worth(level, is_passing) else None

    def add(self, level: int) -> None:
        began = time.monotonic()
        for steps in {level, 2 * level} - self.solutions.keys():
            solve = partial(self.solved, self.n, steps)
            self.solutions[steps] = solve() if self.through is None else self.through(solve)[0]
        coarse, fine = self.solutions[level], self.solutions[2 * level]
        with np.errstate(all="ignore"):
            difference = coarse.values - fine.values
        self.results[level] = coarse, difference
        self.runs[level] = self.measured(coarse, difference, time.monotonic() - began)

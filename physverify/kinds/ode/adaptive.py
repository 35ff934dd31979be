"""The runs of an adaptive solver on one case, at ever tighter tolerances."""

from __future__ import annotations

import contextlib
import math
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np

from ...convergence import policy, states
from ...convergence.ladder import Ladder
from ...convergence.measurements import TOLERANCE, Claim
from ...convergence.runs import Run, Runs
from ...convergence.states import Source
from ...convergence.study import Study
from ...core import clock
from ...numerics.arrays import Array
from ...numerics.precision import Precision, RoundOff, epsilon_of
from .cases import Case, Rates
from .outputs import BETWEEN_STEPS, SolverOutput
from .solver import OdeSolver

_SAMPLED_ROWS = 12
_LAST_CALLS = 32  # two steps of the method with the most stages
_TOLERANCE_TO_THE_END = 1e-6
_LATE = 0.8  # of the time left, after which a call that has not returned is named
_ADVICE = {
    "small-plateau": "An absolute tolerance inside could cause this. Pass atol too, or give floor."
}


def _size_for_atol(case: Case) -> float:
    """Give the smallest component's size, or less if the equations amplify a far smaller value.

    A solver may lose a value under atol or flip its sign, and all that grows from it is then wrong.
    """
    smallest, rates = float(states.own_scales(case.size).min()), case.rates()
    if rates is None or not rates.growth * abs(case.span) > 1:
        return smallest
    # A component that starts at zero is seeded by what it has gained when the growth sets in.
    times = [0.0, *(t for t in case.times.tolist() if abs(t) * rates.growth >= 1)]
    least = smallest
    for values in np.transpose([case.solution(t) for t in times]):
        values = values[values != 0]
        crossed = np.cumsum((values * values[:1].conj()).real < 0) > 0
        sizes = np.abs(values[~crossed])  # on its way through zero, a value seeds nothing
        later = np.maximum.accumulate(sizes[::-1])[::-1]
        seeds = sizes[later > policy.FAR_ABOVE * sizes]
        least = float(np.min(policy.SEED_SIZE * seeds, initial=least))
    return max(least, policy.LEAST_SIZE * smallest)  # a smaller atol would ask for round-off


@contextlib.contextmanager
def _named_if_late(call: str) -> Iterator[None]:
    """Name a call that may not return: the check's output is all that outlives a time-out."""
    words = f"physverify: the solver has not returned from its call with {call}\n"
    timer = threading.Timer(_LATE * clock.left(), sys.stderr.write, [words])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()  # the search for a cause forks, and no thread may be left by then


class Adaptive(Runs):
    naming = ("tolerances", "tol = {}")
    finer_is_larger = False

    def __init__(
        self, solver: OdeSolver, case: Case, rates: Rates | None, floor: float, whole: Case
    ) -> None:
        """`whole` is the run that `case` is a part of, and whose sizes it has."""
        super().__init__(case.size)
        self.solver, self.case, self.rates = solver, case, rates
        self.outputs: dict[float, SolverOutput] = {}  # shared by the studies of these runs
        self.calls: dict[float, int] = {}
        self.errors_of: Callable[[SolverOutput], Array] = self._step_errors
        self.names, self.scales = solver.spec.names, states.own_scales(case.size)
        self.floor = max(floor, float(np.max(policy.MARGIN * case.error / self.scales)))
        self.smallest, self.is_judged = _size_for_atol(whole), ~solver.spec.has_high_index
        self.is_thorough = "tolerances" not in solver.spec.fields
        self.asked = sorted(
            solver.spec.fields.get("tolerances", policy.TOLERANCES[:3]), reverse=True
        )

    def at_steps(self, work_order: float | None) -> Study:
        """Judge the error at the steps. `work_order` is given where the problem lets it show."""
        return self._study(policy.SLOWEST_FALL, work_order=work_order)

    def between_steps(self) -> Study | None:
        if any(output.between is None for output in self.outputs.values()):
            return None
        times = BETWEEN_STEPS * self.case.span
        at_steps = float(np.max(self.runs[self.levels[-1]].errors / self.scales)) / self.levels[-1]
        other = self._of(lambda output: self._errors(times, np.asarray(output.between)))
        study = other._study(policy.SLOWEST_DENSE_FALL, allowed=policy.TOLERANCE_SLACK * at_steps)
        advice = "Values between steps need an interpolant near the method's own order."
        return study._replace(advice={study.reason: advice}) if study.fails else study

    def drift(self, quantity: Callable[[Array], Array], value: Array, size: Array) -> Study:
        other = self._of(lambda output: np.abs(quantity(output.states[-1]) - value))
        other.size, other.names = size, []
        return other._study(policy.SLOWEST_FALL)

    def high_index(self) -> Study:
        """Judge the unknowns that step control leaves out, which need only converge."""
        exact, marks = self.case.solution(self.case.span), self.solver.spec.has_high_index
        other = self._of(lambda output: np.abs(output.states[-1] - exact) * marks)
        return other._study(policy.SLOWEST_MULTIPLIER_FALL)

    def lasts_until(self, span: float) -> bool:
        return bool(np.isfinite(self._run(_TOLERANCE_TO_THE_END, span).states).all())

    def final_state(self, tol: float, span: float) -> Array:
        """Repeat a run, up to another time."""
        return np.asarray(self._run(tol, span).states[-1])

    def last_times(self, tol: float) -> list[float]:
        """Repeat a run, and give the times of its last calls of the source, if it makes any."""
        times: deque[float] = deque(maxlen=_LAST_CALLS)

        def timed(t: float) -> Any:
            times.append(t)
            return self.case.source(t)

        self._run(tol, self.case.span, timed)
        return list(times)

    def _run(self, tol: float, span: float, source: Source | None = None) -> SolverOutput:
        solver, case = self.solver, self.case
        solver.smallest = self.smallest
        atol = f", atol = {tol * self.smallest:.2g}" if solver.spec.args.take("atol") else ""
        with _named_if_late(f"tol = {tol:g}{atol} and t_end = {case.start + span:g}"):
            return solver.run(case.start, source or case.source, case.y0, span, tol)

    def _of(self, errors_of: Callable[[SolverOutput], Array]) -> Adaptive:
        """Make the same runs, of which other errors are judged."""
        other = copy(self)
        other.errors_of, other.asked, other.is_thorough = errors_of, self.levels, False
        other.runs, other.seconds = {}, dict(self.seconds)
        with np.errstate(all="ignore"):
            for tol in self.levels:
                other.measure(tol)
        return other

    def _study(self, slowest: float, **claimed: Any) -> Study:
        spec = self.solver.spec
        slowest = (
            min(slowest, policy.SLOWEST_FIRST_ORDER_FALL) if (spec.order or 2) < 2 else slowest
        )
        claim = Claim(policy.ODE, TOLERANCE, 1.0, slowest, **claimed)
        ladder = Ladder(self, self.asked, claim, dtype=spec.fields.get("dtype"))
        return Study.measuring(claim, ladder.climb)._replace(advice=_ADVICE).noted(axis="tolerance")

    def measure(self, level: float) -> None:
        solver, case = self.solver, self.case
        if level not in self.outputs:
            solver.calls = 0
            self.outputs[level] = self._run(level, case.span)
            self.calls[level] = solver.calls
        rows = self.outputs[level].states
        self.runs[level] = Run(
            self.errors_of(self.outputs[level]), None, rows[-1], epsilon_of(rows.dtype)
        )

    def h(self, level: float) -> float:
        return level

    def name(self, component: int) -> str:
        return self.names[component] if self.names[1:] else ""

    def precision(self, epsilon: float) -> Precision:
        precision = self.solver.precision(self.case.size).at_least(self.floor)
        has_own_atol = not self.solver.spec.args.take("atol")
        return precision._replace(doubtful=policy.INEXACT_REFERENCE if has_own_atol else 0.0)

    def round_off(self, epsilon: float, floor: float, finest: float) -> RoundOff:
        return RoundOff.of(epsilon, floor)

    def facts(self) -> dict[str, Any]:
        return {"calls": [self.calls[tol] for tol in self.levels]}

    def headroom(self, finest_asked: float) -> int:
        tol = self.levels[-1]
        epsilon = epsilon_of(self.solver.spec.fields.get("dtype", self.outputs[tol].states.dtype))
        if self.calls[tol] > policy.MOST_CALLS or tol < policy.TOLERANCE_SLACK * epsilon:
            return 0
        return max(0, math.floor(math.log10(1.01 * tol / policy.TOLERANCES[-1])))

    def finer(self) -> float:
        return float(f"{self.levels[-1] / 10:.6g}")

    def _step_errors(self, output: SolverOutput) -> Array:
        rows, times = output.states, output.times
        if self.case.y0.dtype.kind != "c":
            states.require_real(rows, epsilon_of(rows.dtype))
        final = rows[-1] + np.where(np.isfinite(rows).all(axis=0), 0, np.nan)
        errors: Array = np.abs(final - self.case.solution(self.case.span)) * self.is_judged
        if times is None:
            return errors
        picked = np.unique(np.linspace(0, len(rows) - 1, _SAMPLED_ROWS).astype(int))[:-1]
        return np.asarray(np.maximum(errors, self._errors(times[picked], rows[picked])))

    def _errors(self, times: Array, rows: Array) -> Array:
        """Measure the errors at some times. They count less where the solution moves fast.

        In the jump of a relaxation oscillation, any lag is a large error.
        """
        case, errors = self.case, [np.zeros(self.scales.size)]
        for t, row in zip(times.tolist(), rows, strict=True):
            exact = case.solution(t)
            slope = self.solver.rhs.at(case.start + t, exact) + case.source(t)
            haste = np.max(np.abs(slope) / self.scales) * case.span / policy.USUAL_SPEED
            errors.append(np.abs(row - exact) / max(1, haste))
        return np.asarray(np.max(errors, axis=0) * self.is_judged)

"""The order of a solver with equal steps, at levels chosen for the problem."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import FAIL, OrderResult
from ...convergence.order_study import order_study
from ...convergence.states import BadOutput
from ...convergence.trial import Integrate, Trial, own_scales, step_counts
from ...numerics.arrays import Array
from ...user_code.solver_calls import may_be_a_long_step
from .problem import Case, Rates
from .solver import OdeSolver

_FEWEST_STEPS = 14  # not a power of two, and enough to start a multistep method
_MOST_COARSE_STEPS = 20_000
_AGREE = 0.05  # two levels this close are in the range where an order shows
_SAMPLED_ROWS = 14
_SURELY_STABLE = 0.02  # h times the fastest rate
_ROUGHLY_FIRST_ORDER = 0.6


class Stepped(Trial):
    """One case, and the runs of the solver on it."""

    def __init__(
        self, solver: OdeSolver, case: Case, rates: Rates, integrate: Integrate | None = None
    ) -> None:
        """Another `integrate` gives the final state alone."""
        whole = integrate is None and solver.spec.returns == "trajectory"
        integrate = integrate or solver.integrator(case.start, whole=whole)
        super().__init__(integrate, case.source, case.y0, case.span, self._exact, case.size, whole)
        self.solver, self.case, self.rates = solver, case, rates
        self.reference_error, self.note = case.error, ""

    def name(self, component: int) -> str:
        names = self.solver.spec.names
        return names[component] if names[1:] and not self.observe else ""

    def finer(self, requested: Sequence[int], is_passing: bool) -> int | None:
        level = super().finer(requested, is_passing)
        is_useful = level and self.is_worth(level, is_passing) and not self._is_hopeless(level // 2)
        return level if is_useful else None

    @cached_property
    def levels(self) -> list[int]:
        """The spec's; or else four, from the first at which the solver agrees with itself."""
        if "ns" in self.solver.spec.fields:
            levels = step_counts(self.solver.spec.fields["ns"])
        else:
            first = self._first_level()
            levels = [first * 2**k for k in range(4)]
            self.runs = {n: run for n, run in self.runs.items() if n in levels}
        with np.errstate(all="ignore"):
            for level in [level for level in levels if level not in self.runs]:
                self.add(level)
        return levels

    def study(self, order: float, *, leniently: bool = False, **keywords: Any) -> OrderResult:
        """`leniently` asks only that the error falls, for a problem that can lower the order."""
        try:
            levels = self.levels
        except BadOutput as fault:
            return fault.result
        precision = self.solver.precision(self.case.size)
        precision = precision._replace(floor=max(precision.floor, keywords.pop("floor", 0)))
        # An error may be tiny beside a temperature of 300 K, and yet large beside its change.
        least_motion = np.min(self.case.motion, where=self.case.motion > 1e-9, initial=1.0)
        precision = precision._replace(doubtful=precision.doubtful * min(1, 1e3 * least_motion))
        if leniently and order > _ROUGHLY_FIRST_ORDER:
            keywords["tol_low"] = order - _ROUGHLY_FIRST_ORDER
        dtype = self.solver.spec.fields.get("dtype", "float32" if self.looks_single else None)
        result = order_study(self, levels, order, floor=precision.floor, dtype=dtype, **keywords)
        result.message += self.note
        result.acceptance += ", as stiffness or a kink may lower it" * ("tol_low" in keywords)
        finest = max(self.runs)
        blew_up = not self.runs[finest].errors.max() < 1e3 * self.size.max()
        if result.status == FAIL and blew_up and self.rates.fastest * self.h(finest) > 2:
            steps = self.rates.fastest * self.t_end
            result.advice += f" The problem is stiff: an explicit method needs {steps:.0e} steps."
        return precision.allowed_for(result)

    def _first_level(self) -> int:
        turns = self.t_end * max(self.rates.frequency, self.rates.growth) / _FEWEST_STEPS
        level: int = _FEWEST_STEPS * 2 ** min(10, math.ceil(math.log2(max(turns, 1))))
        scales, before, raised = own_scales(self.size), None, None
        while True:
            try:
                with np.errstate(all="ignore"):
                    self.add(level)
                    now = self.runs[level].final_state
                    change = np.nan if before is None else np.abs(now - before)
                    agrees = np.all(change <= _AGREE * np.maximum(scales, np.abs(now)))
            except Exception as problem:
                if not may_be_a_long_step(problem):
                    raise
                if level > _MOST_COARSE_STEPS or self._is_past_stability(level):
                    raise (raised or problem) from None
                raised, before, level = raised or problem, None, 2 * level
                self.note = f"\nunder {level} steps the solver raises {type(problem).__name__}"
                continue
            if self._is_hopeless(level) and level // 8 in self.runs:
                return level // 8
            too_costly = not self.is_worth(8 * level, is_passing=True) or level > _MOST_COARSE_STEPS
            if agrees or (too_costly and before is not None):
                return level // 2
            before, level = now, 2 * level

    def _is_past_stability(self, level: int) -> bool:
        return level > 1000 and self.rates.fastest * self.h(level) < _SURELY_STABLE

    def _is_hopeless(self, level: int) -> bool:
        """NaN at steps so short that no method would be unstable."""
        return self._is_past_stability(level) and not np.isfinite(self.runs[level].errors).all()

    def _rows(self, level: int) -> Array:
        """A reference solution costs a step for each time, so only some are compared."""
        if self.case.is_manufactured:
            return np.arange(level + 1)
        rows: Array = np.unique(np.linspace(0, level, _SAMPLED_ROWS + 1).round().astype(int))
        return rows

    def _exact(self, level: int) -> Array:
        shares = self._rows(level) / level if self.whole_trajectory else [1.0]
        return np.array([self.case.solution(share * self.t_end) for share in shares])

    def _observed(self, path: Array) -> Array:
        if self.whole_trajectory:
            spoilt = np.where(np.isfinite(path).all(axis=0), 0, np.nan)
            return path[self._rows(len(path) - 1)] + spoilt
        return super()._observed(path)

    def observing(self, quantity: Callable[[Array], Array], value: Array, size: Array) -> Stepped:
        """The same runs, of which a conserved quantity is judged."""
        other = Stepped(self.solver, self.case, self.rates, self.solver.integrator(self.case.start))
        other.observe, other.exact, other.size = quantity, lambda level: value, size
        other.reference_error = 0.0
        for level, run in sorted(self.runs.items())[-4:]:
            drift = quantity(run.final_state) - value
            other.runs[level] = run._replace(errors=np.abs(drift), final_difference=drift)
        other.levels = list(other.runs)
        return other

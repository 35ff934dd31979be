"""An adaptive solver's error must follow its tolerance, at the steps and between them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...checks import FAIL, INCONCLUSIVE, PASS, OrderResult
from ...convergence import states
from ...convergence.ladder import name_component, worst_components
from ...convergence.trend import INEXACT_REFERENCE
from ...convergence.trial import own_scales
from ...core import clock
from ...numerics.arrays import Array
from ...numerics.precision import RoundOff, epsilon_of
from ...numerics.slopes import Level, fit, orders_of
from .outputs import BETWEEN_STEPS, SolverOutput
from .problem import Case
from .solver import OdeSolver

TOLERANCES = tuple(10.0**-k for k in range(3, 10))
_SLACK = 100  # local errors add up, and a controller's norm is not ours
# Control of the error in each step gives tol^(p / (p + 1)), which is 1/2 for Euler's method.
_SLOWEST, _SLOWEST_OF_FIRST_ORDER = 0.55, 0.4
_TELLING = 1e-3  # a larger error is no evidence unless it falls, whatever excuses it
_JUDGED_LEVELS = 4
_MOST_CALLS = 20_000  # a run with more is the last; a solver that lost its order needs millions
_WORK_RANGE, _SHARE_OF_ORDER = 8, 0.7
_USUAL_SPEED = 30  # times its size that a solution may move in a run
_SAMPLED_ROWS = 12


class Adaptive:
    """One case, and the runs of the solver on it at ever tighter tolerances."""

    def __init__(self, solver: OdeSolver, case: Case, floor: float = 0.0) -> None:
        self.solver, self.case = solver, case
        self.outputs: dict[float, SolverOutput] = {}
        self.calls: dict[float, int] = {}
        self.scales = own_scales(case.size)
        solver.smallest = float(self.scales.min())
        fields, epsilon = solver.spec.fields, 0.0
        for tol in sorted(fields.get("tolerances", TOLERANCES), reverse=True):
            began, solver.calls = time.monotonic(), 0
            self.outputs[tol] = solver.run(case.start, case.source, case.y0, case.span, tol)
            self.calls[tol], seconds = solver.calls, time.monotonic() - began
            epsilon = epsilon_of(fields.get("dtype", self.outputs[tol].states.dtype))
            is_costly = solver.calls > _MOST_CALLS or 100 * seconds > clock.left()
            may_stop = "tolerances" not in fields and len(self.outputs) > 2
            if may_stop and (is_costly or tol < 100 * epsilon):
                break
        inexact = float(np.max(10 * case.error / self.scales))
        self.floor = RoundOff.of(
            epsilon, max(solver.precision(case.size).floor, inexact, floor)
        ).likely

    def at_steps(self, order: float | None) -> OrderResult:
        """`order` is given where the problem lets the method show it."""
        result = self._judged(self._step_errors, self.scales, self.solver.spec.names)
        work = [
            Level(1 / calls, error)
            for calls, error in zip(self.calls.values(), result.errors, strict=True)
            if calls and error > self.floor * result.evidence["scale"]
        ]
        if result.ok and order and len(work) > 2 and work[0].h > _WORK_RANGE * work[-1].h:
            slope, doubt = fit(work[-_JUDGED_LEVELS - 1 :])
            result.evidence["work_order"] = slope
            if slope + doubt < _SHARE_OF_ORDER * order:
                result.status, result.reason = FAIL, "order-too-low"
                result.message = (
                    f"the tolerance is met only by many steps: the error falls with the work at "
                    f"order {slope:.2f}, below the {order:g} claimed"
                )
                result.acceptance = ""
                result.advice = "No cause is confirmed; check the coefficients and stage times."
        return result

    def between_steps(self) -> Iterator[OrderResult]:
        if any(output.between is None for output in self.outputs.values()):
            return
        times = BETWEEN_STEPS * self.case.span
        tightest = self.outputs[min(self.outputs)]
        result = self._judged(
            lambda output: self._errors(times, np.asarray(output.between)),
            self.scales,
            self.solver.spec.names,
            allowed=_SLACK * float(np.max(self._step_errors(tightest) / self.scales)),
            slowest=0.75,  # a cubic between the steps of a fifth-order method gives 0.8
        )
        if result.status == FAIL:
            result.advice = "Values between steps need an interpolant near the method's own order."
        result.family = "dense"
        yield result

    def drift(self, quantity: Callable[[Array], Array], value: Array, size: Array) -> OrderResult:
        scales = own_scales(size)
        return self._judged(lambda output: np.abs(quantity(output.states[-1]) - value), scales, [])

    def _step_errors(self, output: SolverOutput) -> Array:
        rows, times = output.states, output.times
        if self.case.y0.dtype.kind != "c":
            states.require_real(rows, epsilon_of(rows.dtype))
        picked = np.unique(np.linspace(0, len(rows) - 1, _SAMPLED_ROWS).astype(int))[:-1]
        final = rows[-1] + np.where(np.isfinite(rows).all(axis=0), 0, np.nan)
        errors: Array = np.abs(final - self.case.solution(self.case.span))
        return (
            errors
            if times is None
            else np.maximum(errors, self._errors(times[picked], rows[picked]))
        )

    def _errors(self, times: Array, rows: Array) -> Array:
        """Less where the solution moves fast: in a relaxation's jump, any lag is a large error."""
        case, errors = self.case, [np.zeros(self.scales.size)]
        for t, row in zip(times.tolist(), rows, strict=True):
            exact = case.solution(t)
            slope = self.solver.rhs.at(case.start + t, exact) + case.source(t)
            haste = np.max(np.abs(slope) / self.scales) * case.span / _USUAL_SPEED
            errors.append(np.abs(row - exact) / max(1, haste))
        return np.asarray(np.max(errors, axis=0))

    def _judged(
        self,
        errors_of: Callable[[SolverOutput], Array],
        scales: Array,
        names: Sequence[str],
        allowed: float = 0.0,
        slowest: float = _SLOWEST,
    ) -> OrderResult:
        with np.errstate(all="ignore"):
            errors = list(map(errors_of, self.outputs.values()))
        study, component = worst_components(list(self.outputs), errors, scales, RoundOff.of(0, 0))
        levels, scale, spec = study.levels, study.scale, self.solver.spec
        tol, error = levels[-1].h, levels[-1].error / scale
        slope = fit(levels[-_JUDGED_LEVELS:]).order
        slowest = _SLOWEST_OF_FIRST_ORDER if (spec.order or 2) < 2 else slowest
        where = f"{error:.1e} of the solution at a tolerance of {tol:.0e}"
        status, advice, allowed = FAIL, "", max(_SLACK * tol, self.floor, allowed)
        if not math.isfinite(error):
            reason, message = "non-finite", "the error is not finite (NaN or infinity)"
        elif error <= min(allowed, _TELLING) or (
            slope >= slowest and min(orders_of(levels[-3:])) > 0 and error < 0.01
        ):
            status, reason, message = (
                PASS,
                "follows-tolerance",
                f"the error follows the tolerance: {where}",
            )
        elif error <= allowed:
            status, reason = INCONCLUSIVE, "unresolved"
            message = f"the error is {where}, which is too coarse to show anything"
            advice = "Use tighter tolerances, and print more digits."
        else:
            stalls = not slope > 0.15
            reason = "error-plateau" if stalls else "tolerance-not-followed"
            falls = "does not decrease" if stalls else f"falls only like tol^{slope:.2f}"
            message = f"the error {falls}: it is {where}"
            advice = (
                "No cause is confirmed; the usual suspects are a term that differs from the spec, "
                "a wrong weight, a last step past t_end, and a tolerance that is fixed inside."
            )
            if stalls and error < INEXACT_REFERENCE and not spec.args.take("atol"):
                status, reason = INCONCLUSIVE, "small-plateau"
                advice = (
                    "An absolute tolerance inside could cause this. Pass atol too, or give floor."
                )
        evidence = {"axis": "tolerance", "orders": orders_of(levels), "set_aside": []}
        evidence |= {"scale": scale, "floor": self.floor * scale}  # type: ignore[dict-item]
        hs, sizes = zip(*levels, strict=True)
        needed = f"an error within {_SLACK} times the tolerance, or falling like tol^{slowest:g}"
        result = OrderResult(status, message, 1.0, slope, hs, sizes, needed, reason=reason)
        result.evidence, result.advice = evidence, advice
        result.supports_claim = reason == "small-plateau"
        name_component(result, component, names[component] if names[1:] else "")
        return result

"""Which studies an `ode` entry gets, and over what spans."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...checks import EXACT, FAIL, INCONCLUSIVE, BadField, OrderResult, Result
from ...convergence import states
from ...convergence.trial import own_scales
from ...core import clock
from ...formulas.compiled import Compiled
from ...formulas.equations import UNSCALED, Scaling, Vector
from ...formulas.terms import coverage
from ...numerics.arrays import Array
from ...numerics.reference import GOLDEN
from . import consistency
from .adaptive import Adaptive
from .manufactured import manufactured
from .problem import Case, OdeProblem
from .solver import OdeSolver
from .spec import TIME
from .stepped import Stepped

if TYPE_CHECKING:
    Quantity = tuple[Callable[[Array], Array], Array, Array]

_RESOLVED = 0.3  # h times the fastest decay; longer steps can lower a correct method's order
_KINK = "before the first kink or jump"
_LEAST_DRIFT = 1e-8  # a solver that iterates keeps a quantity only to its tolerance


class Tried(NamedTuple):
    """A study's result, with what it takes to repeat it."""

    result: OrderResult
    runs: Stepped | Adaptive | None = None
    is_lenient: bool = False

    @property
    def falls_short(self) -> bool:
        """Of the claimed order, which a lenient study does not ask for."""
        return self.is_lenient and not self.result.fitted >= self.result.expected - 0.3


class Suite:
    def __init__(self, solver: OdeSolver, scaling: Scaling = UNSCALED) -> None:
        self.solver, self.spec = solver, solver.spec
        self.floor = 0.0  # beside the spec's own
        self.problem = OdeProblem(solver.spec, scaling)
        self.whole: dict[str, Tried] = {}  # each study over its whole span
        self.deciding: dict[str, Tried] = {}

    @property
    def families(self) -> list[str]:
        return ["mms"] * self.spec.has_hook + ["exact" if self.spec.exact else "reference"]

    @property
    def free_runs(self) -> Stepped | Adaptive | None:
        """Those on the spec's own problem, if it came to them."""
        tried = self.whole.get(self.families[-1])
        return tried.runs if tried else None

    def results(self) -> Iterator[Result]:
        self._free(self.problem.span)  # the spec's own faults come first
        quantities = {name: self._quantity(name) for name in self.spec.conserved}
        is_tested = False
        for family in self.families:
            yield (result := self.study(family))
            is_tested |= result.tested
        # A solver that does nothing conserves everything, so the rest alone opens no gate.
        yield from (each for each in self._further(quantities) if is_tested or not each.ok)
        if not self.spec.args.take("f"):
            yield from coverage(self.spec.system, self.spec.given(self.spec.state), self._sampled)

    def _further(self, quantities: Mapping[str, Quantity]) -> Iterator[Result]:
        free, runs, is_lenient = self.whole[self.families[-1]]
        for name, quantity in quantities.items() if runs else ():
            result = _invariant(runs, quantity, self.spec.order or 1, is_lenient)
            result.family, result.label = "invariant", name
            yield result
        if isinstance(runs, Adaptive) and free.ok:
            yield from runs.between_steps()
        if isinstance(stepped := self.whole[self.families[0]].runs, Stepped):
            yield from consistency.steps(self.problem, stepped)
            if self.spec.has_hook and self.spec.fields.get("patch") is not False:
                yield from consistency.patch(self.problem, stepped, self.deciding["mms"].result)

    def study(self, family: str) -> OrderResult:
        problem = self.problem
        build = partial(manufactured, problem) if family == "mms" else self._free
        tried = self.whole[family] = self._over(build(problem.span), may_relax=True)
        if tried.runs and tried.result.status != FAIL:
            tried = self._with_early_part(build, tried, tried.runs.case)
        self.deciding[family] = tried
        result = tried.result
        if family != "mms" and problem.note:
            result.message += f"\n{problem.note}"
            if problem.scaling == UNSCALED and result.status != FAIL:
                result = self._to_the_end(self.whole[family].runs) or result
        if family == "mms" and result.status == FAIL and not self.solver.calls:
            result.message = f"the solver never calls source or f\n{result.message}"
            result.advice = "Add source(t) to dy/dt; or, if there is no hook, take it out of args."
        result.family = family
        return result

    def _to_the_end(self, runs: Stepped | Adaptive | None) -> OrderResult | None:
        """A result, if the equations or the solver do not last until t_end."""
        spec, problem = self.spec, self.problem
        if problem.blows_up:
            message = f"the equations have no solution that we can follow to t_end\n{problem.note}"
            advice = "Check the equations and y0, or use a shorter t_end."
            return OrderResult(INCONCLUSIVE, message, reason="no-reference", advice=advice)
        if runs is None:
            return None
        level: float = 1e-6
        if isinstance(runs, Stepped):
            steps, longer = runs.levels[-2:][0], round(spec.span / problem.span)
            level = steps * longer
            if runs.runs[steps].seconds * longer > clock.left() / 4:
                return None
        with np.errstate(all="ignore"):
            output = self.solver.run(spec.t0, runs.case.source, spec.y0, spec.span, level)
        if np.isfinite(output.states).all():
            return None
        message = "the state at t_end is not finite (NaN or infinity)"
        return OrderResult(FAIL, message, reason="non-finite")

    def _free(self, span: float) -> Case:
        return self.problem.with_exact(self.problem.free(span))

    def _over(self, case: Case | None, may_relax: bool = False) -> Tried:
        order = self.spec.order
        if case is None:
            message = "the equations are not finite near y0, so no solution could be manufactured"
            advice = "Start further from where they are undefined."
            return Tried(OrderResult(INCONCLUSIVE, message, reason="no-reference", advice=advice))
        rates = self.problem.rates(case)
        is_rough = may_relax and self.problem.smooth_until(case) is not None
        try:
            if self.spec.is_adaptive:
                adaptive = Adaptive(self.solver, case, self.floor)
                is_plain = not is_rough and self.problem.layer(case, rates) is None
                return Tried(adaptive.at_steps(order if is_plain else None), adaptive)
            runs = Stepped(self.solver, case, rates)
            is_stiff = may_relax and rates.decay * runs.h(runs.levels[-1]) > _RESOLVED
        except states.BadOutput as fault:
            return Tried(fault.result)
        is_lenient = is_rough or is_stiff
        return Tried(
            runs.study(order or 1, leniently=is_lenient, floor=self.floor), runs, is_lenient
        )

    def _with_early_part(
        self, build: Callable[[float], Case | None], whole: Tried, case: Case
    ) -> Tried:
        """Stiffness and kinks lower a correct order; transients and periods leave no trace.

        So the order is also judged over a span that is short enough to be free of them.
        """
        span, why = self._early_span(case)
        if not why:
            return whole
        early_case = build(span) if span and self.spec.takes_span else None
        starts_badly = not span or (early_case is not None and early_case.is_at_rest)
        if why == _KINK and starts_badly and not case.is_manufactured:
            early_case = self._from_later_state(case)
        if early_case is None or early_case.is_at_rest:
            return self._without_early_part(whole, case, why)
        early, result = self._over(early_case), whole.result
        converges = result.ok or (whole.is_lenient and result.supports_claim) or result.fitted > 0.6
        needs_help = whole.falls_short or not result.ok
        if early.result.status != FAIL and not (converges and needs_help):
            return whole
        seen = f"order {result.fitted:.2f}" if math.isfinite(result.fitted) else "no order"
        early.result.message += (
            f"\njudged over a time of {early_case.span:.2g}, {why}; the whole run shows {seen}"
        )
        return early

    def _early_span(self, case: Case) -> tuple[float, str]:
        """The shortest that is called for, and why; no words if none is."""
        problem = self.problem
        between_periods = GOLDEN * case.span if case.ends_at_start else None
        spans = {
            _KINK: None if self.spec.is_adaptive else problem.smooth_until(case),
            "in the fastest transient": problem.layer(case, problem.rates(case)),
            "before the solution is back at its start": between_periods,
        }
        return min(((s, why) for why, s in spans.items() if s is not None), default=(0, ""))

    def _without_early_part(self, whole: Tried, case: Case, why: str) -> Tried:
        result = whole.result
        if self.spec.has_hook and not case.is_manufactured:
            return whole  # the manufactured solution shows the order
        if case.ends_at_start and (result.status == EXACT or case.is_at_rest):
            return whole._replace(result=states.ends_at_start())
        if whole.falls_short and result.status != EXACT:
            result.status, result.reason = INCONCLUSIVE, "order-unmeasured"
            result.supports_claim = True
            result.message = f"it converges, but the order shows only {why}\n{result.message}"
            result.advice = "Let the solver take y0 and t_end, and start where all is smooth."
        return whole

    def _from_later_state(self, case: Case) -> Case | None:
        """For a start that is on a jump, or at rest until one."""
        if not (self.spec.takes_y0 and self.spec.takes_span):
            return None
        other = OdeProblem(self.spec, self.problem.scaling, case.solution(0.71 * case.span))
        span = other.smooth_until(other.free(other.span))
        return None if span == 0 else other.free(span or other.span)

    def _quantity(self, name: str) -> Quantity:
        """Of the final state; with its first value and its size. The equations must conserve it."""
        spec, problem = self.spec, self.problem
        program = Compiled([TIME, *spec.state], spec.conserved[name])
        times = spec.t0 + np.array(problem.solved.times)
        values = program(times, *problem.path.T)
        picked = np.linspace(0, times.size - 1, 5).astype(int)
        sizes = [
            states.size_of_terms(partial(program.at, times[k]), problem.path[k]) for k in picked
        ]
        size = np.full(len(values), max(np.max(sizes), np.abs(values).max()))
        drift = np.abs(values - values[:, :1]).max()
        if not drift <= _LEAST_DRIFT * size[0]:
            raise BadField(
                f"the equations themselves do not conserve {name}: it moves by {drift:.2g}, from "
                f"{values[0, 0]:.6g}; correct it, or them",
                "conserved",
            )

        def quantity(state: Array) -> Array:
            return program.at(times[-1], state) + (0 if np.isfinite(state).all() else np.nan)

        return quantity, values[:, 0], size

    def sampled_slopes(self, scaling: Scaling) -> Array:
        """The right-hand sides along the solutions that were tested, each on its own scale."""
        return self._sampled(self.spec.slopes(scaling)) / own_scales(self.problem.size)[:, None]

    def _sampled(self, outputs: Vector) -> Array:
        times, *state = self._samples
        return Compiled([TIME, *self.spec.state], outputs)(times.real, *state)

    @cached_property
    def _samples(self) -> Array:
        cases = [tried.runs.case for tried in self.whole.values() if tried.runs]
        return np.transpose(
            [
                (case.start + t, *case.solution(t))
                for case in cases or [self.problem.free(self.problem.span)]
                for t in case.times[:: 1 + case.times.size // 100]
            ]
        )


def _invariant(
    runs: Stepped | Adaptive | None,
    quantity: Quantity,
    order: float,
    is_lenient: bool,
) -> OrderResult:
    if isinstance(runs, Adaptive):
        return runs.drift(*quantity)
    assert runs is not None
    result = runs.observing(*quantity).study(
        order, leniently=is_lenient, floor=_LEAST_DRIFT, tol_high=math.inf
    )
    if result.errors and np.max(result.errors) <= result.evidence.get("floor", 0):
        result.status, result.reason, result.advice = EXACT, "exact", ""
        result.message = (
            f"conserved to {max(result.errors) / result.evidence['scale']:.0e} of its size"
        )
    return result

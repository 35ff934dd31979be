"""Which studies an `ode` entry gets, and at which levels."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from ...checks import BadField, Result
from ...convergence import policy, states
from ...convergence.measurements import DRIFT, Claim, Measurements, Obstacle
from ...convergence.states import own_scales
from ...convergence.study import Study
from ...core.phrases import listed
from ...core.reasons import result_for
from ...formulas.compiled import Compiled
from ...formulas.effects import Sampled
from ...formulas.equations import UNSCALED, Scaling, Vector
from ...numerics.arrays import Array
from ...user_code.solver_calls import may_be_a_long_step
from . import consistency
from .cases import Case
from .manufactured import manufactured
from .problem import OdeProblem
from .solver import OdeSolver
from .spans import Attempt, Subject, layer
from .spec import TIME
from .stepped import Setup, Stepped

if TYPE_CHECKING:
    from .adaptive import Adaptive

_NO_HOOK = "Add source(t) to dy/dt; or, if there is no hook, take it out of args."
_FEWEST_STEPS = 14  # not a power of two, and enough to start a multistep method


class Conserved(NamedTuple):
    of_final_state: Callable[[Array], Array]
    first_value: Array
    size: Array


class Suite(Subject):
    def __init__(self, solver: OdeSolver, scaling: Scaling = UNSCALED) -> None:
        super().__init__()
        self.solver, self.spec = solver, solver.spec
        self.floor = 0.0  # beside the spec's own
        self.problem = OdeProblem(solver.spec, scaling)
        self.has_other_evidence = self.spec.has_hook and not self.spec.is_algebraic
        self.claim = Claim.of_order(policy.ODE, self.spec.order or 1)
        ns, names = sorted(set(self.spec.fields.get("ns", ()))), self.spec.names
        self.setup = Setup(
            (lambda runs: ns) if ns else chosen_levels,
            lambda component: names[component] if names[1:] else "",
            solver.precision,
            dtype=self.spec.fields.get("dtype"),
            is_judged=~self.spec.has_high_index,
        )
        self.families = ["exact" if self.spec.exact else "reference"]
        if self.spec.has_hook:
            self.families.insert(0, "mms")

    @property
    def free_runs(self) -> Stepped | None:
        """Those with equal steps on the spec's own problem, if it came to them."""
        attempt = self.whole.get(self.families[-1])
        return attempt.runs if attempt and isinstance(attempt.runs, Stepped) else None

    def add_findings(self, findings: list[Study | Result], is_whole: bool) -> None:
        """Add each finding as it is made, so that a crash in a later study loses none."""
        self._free(self.problem.span)  # the spec's own faults come first
        quantities = {name: self._conserved(name) for name in self.spec.conserved}
        for family in self.families:
            findings.append(self.of_family(family))
        for each in self._further(quantities) if is_whole else ():
            if isinstance(each, str):
                findings[0] = cast(Study, findings[0]).noted(each)
            else:
                findings.append(each)

    def solutions(self) -> list[tuple[Study, Sampled]]:
        """List the solutions that the solver was tested on, each with its study."""
        found = {}
        for study, runs in (*self.whole.values(), *self.deciding.values()):
            if runs:
                case = runs.case
                evaluate = partial(self._evaluated, _samples(case))
                sizes = own_scales(case.size)
                sizes[self.spec.driven :] = 0  # only its other terms balance one of a constraint
                found[id(runs)] = study, Sampled(evaluate, sizes, abs(case.span))
        return list(found.values())

    def of_family(self, family: str) -> Study:
        problem = self.problem
        if family != "mms":
            study = self.study_free(family, self._free, problem.solved, problem.scaling == UNSCALED)
            return study._replace(family=family)
        study = self.study(family, partial(manufactured, problem), problem.span)
        if study.fails and not self.solver.calls:
            study = study._replace(
                lead="the solver never calls source or f", advice={study.reason: _NO_HOOK}
            )
        return study._replace(family=family, is_hurried=problem.solved.shortfall is not None)

    def _further(self, quantities: dict[str, Conserved]) -> Iterator[Study | Result | str]:
        """Yield the findings beside the main studies, and any note for the first of those."""
        free, runs = self.whole[self.families[-1]]
        if runs and self.spec.has_high_index.any():
            yield self._high_index(runs)
        for name, quantity in quantities.items():
            if runs and runs.case.is_at_rest():
                message = f"nothing moves from y0, so a solver that loses {name} would keep it too"
                advice = "Start away from equilibrium."
                yield result_for("all-zero", message, advice, family="invariant", label=name)
            elif isinstance(runs, Stepped):
                claim = free.claim._replace(form=DRIFT, highest=math.inf, capped=True)
                drift = runs.observing(*quantity).study(claim, policy.LEAST_DRIFT)
                yield drift._replace(family="invariant", label=name)
            elif runs:
                yield runs.drift(*quantity)._replace(family="invariant", label=name)
        if runs and not isinstance(runs, Stepped) and free.ok and (dense := runs.between_steps()):
            yield dense._replace(family="dense")
        yield from self._ending()
        if isinstance(stepped := self.whole[self.families[0]].runs, Stepped):
            yield from consistency.steps(self.problem, self.solver, stepped)
            if self.spec.has_hook and self.spec.fields.get("patch") is not False:
                yield from consistency.patch(
                    self.problem, self.solver, stepped, self.deciding["mms"].study.ok
                )

    def _high_index(self, runs: "Stepped | Adaptive") -> Study:
        """Judge the likes of a tension. Methods lose up to three orders there, so one will do."""
        spec, marks = self.spec, self.spec.has_high_index
        if isinstance(runs, Stepped):
            setup = self.setup._replace(levels=lambda _: runs.asked, is_judged=marks)
            study = Stepped(runs.case, runs.final, setup, runs.rates).study(
                Claim.of_order(policy.ODE, 1, tol_high=math.inf)
            )
        else:
            study = runs.high_index()
        label = listed(name for name, part in spec.parts.items() if marks[part].any())
        return study._replace(family="multiplier", label=label)

    def _ending(self) -> Iterator[Result | str]:
        """See whether an adaptive solver ends at t_end, on any case that shows a miss."""
        for study, runs in self.deciding.values() if self.spec.takes_span else ():
            if runs and not isinstance(runs, Stepped) and study.measured.levels:
                from .ending import checked

                if found := list(checked(runs, study)):
                    yield from found
                    return

    def attempt(self, case: Case | None, fails_early: Callable[[], bool] | None = None) -> Attempt:
        if case is None:
            message = "the equations are not finite near y0, so no solution could be manufactured"
            advice = "Start further from where they are undefined."
            return Attempt(Study.blocked(self.claim, Obstacle("no-reference", message, advice)))
        rates, claim, may_relax = case.rates(), self.claim, fails_early is not None
        is_rough = may_relax and self.problem.smooth_until(case) is not None
        if self.spec.is_adaptive:
            from .adaptive import Adaptive

            whole = case if case.is_manufactured else self.problem.solved.case
            adaptive = Adaptive(self.solver, case, rates, self.floor, whole)
            is_plain = not is_rough and layer(case, rates) is None
            study = adaptive.at_steps(self.spec.order if is_plain else None)
            return Attempt(study, None if study.measured.obstacle else adaptive)
        is_whole = self.spec.returns == "trajectory"
        integrate = self.solver.integrator(case.start, whole=is_whole)
        runs = Stepped(case, integrate, self.setup, rates, is_whole)
        runs.fails_early, runs.jumps = fails_early, self.problem.jumps(case) if is_rough else 0.0

        def first_runs() -> Measurements:
            runs.add(*runs.asked)
            return Measurements()

        if (first := Study.measuring(claim, first_runs)).reason != "too-few-levels":
            return Attempt(first)
        is_stiff = rates is not None and rates.decay * runs.h(runs.asked[-1]) > policy.RESOLVED
        if may_relax and (is_rough or is_stiff):
            lowest = min(claim.lowest, policy.ROUGHLY_FIRST_ORDER)
            claim = claim._replace(lowest=lowest, is_lenient=True)
        return Attempt(runs.study(claim, self.floor), runs)

    def takes_span(self) -> bool:
        return self.spec.takes_span

    def kink_at(self, case: Case) -> float | None:
        return None if self.spec.is_adaptive else self.problem.smooth_until(case)

    def restarted(self, case: Case) -> Case | None:
        if not (self.spec.takes_y0 and self.spec.takes_span):
            return None
        scaling = self.problem.scaling
        if (y0 := self.spec.as_start(case.solution(0.71 * case.span), scaling)) is None:
            return None
        other = OdeProblem(self.spec, scaling, y0)
        span = other.smooth_until(other.free(other.span))
        return None if span == 0 else other.free(span or other.span)

    def _free(self, span: float) -> Case:
        return self.problem.with_exact(self.problem.free(span))

    def _conserved(self, name: str) -> Conserved:
        """Prepare a quantity for its study, and refuse it unless the equations conserve it."""
        spec, problem = self.spec, self.problem
        program = Compiled([TIME, *spec.state], spec.conserved[name])
        times = spec.t0 + problem.solved.case.times
        values = program(times, *problem.path.T)
        picked = np.linspace(0, times.size - 1, 5).astype(int).tolist()
        sizes = [
            states.size_of_terms(partial(program.at, times[k]), problem.path[k]) for k in picked
        ]
        size = np.full(len(values), max(np.max(sizes), np.abs(values).max()))
        drift = np.abs(values - values[:, :1]).max()
        if not drift <= policy.LEAST_DRIFT * size[0]:
            raise BadField(
                f"the equations themselves do not conserve {name}: it moves by {drift:.2g}, from "
                f"{values[0, 0]:.6g}; correct it, or them",
                "conserved",
            )

        def quantity(state: Array) -> Array:
            return program.at(times[-1], state) + (0 if np.isfinite(state).all() else np.nan)

        return Conserved(quantity, values[:, 0], size)

    def sampled_slopes(self, scaling: Scaling) -> Array:
        """Evaluate the equations along the solutions that were tested, each on its own scale."""
        scales = states.own_scales(self.problem.size)
        return self._evaluated(self._all_samples, self.spec.slopes(scaling)) / scales[:, None]

    def _evaluated(self, samples: Array, outputs: Vector) -> Array:
        return Compiled([TIME, *self.spec.state], outputs)(samples[0].real, *samples[1:])

    @cached_property
    def _all_samples(self) -> Array:
        cases = [attempt.runs.case for attempt in self.whole.values() if attempt.runs]
        return np.hstack(list(map(_samples, cases or [self.problem.solved.case])))


def _samples(case: Case) -> Array:
    """Take up to 100 times and states along a solution, in columns."""
    times = case.times[:: 1 + case.times.size // 100]
    return np.transpose([(case.start + t, *case.solution(t)) for t in times])


def chosen_levels(runs: Stepped) -> list[int]:
    """Choose four levels, from the first at which the solver agrees with itself."""
    first = _first_level(runs)
    levels = [first * 2**k for k in range(4)]
    for level in set(runs.levels) - set(levels):
        del runs.runs[level], runs.seconds[level]
    return levels


def _first_level(runs: Stepped) -> int:
    turns = runs.case.span * max(runs.rates.frequency, runs.rates.growth) if runs.rates else 0
    doublings = math.ceil(math.log2(max(turns / _FEWEST_STEPS, 1)))
    most = int(math.log2(policy.MOST_COARSE_STEPS / _FEWEST_STEPS))
    level: int = _FEWEST_STEPS * 2 ** min(most, doublings)
    scales, before, raised = own_scales(runs.size), None, None
    while True:
        if runs.levels[1:]:  # one run may have paid for a start-up
            runs.require_time(level, further=4)
        try:
            runs.add(level)
        except Exception as problem:
            if not may_be_a_long_step(problem):
                raise
            if level > policy.MOST_COARSE_STEPS or runs.is_surely_stable(level):
                raise (raised or problem) from None
            raised, before, level = raised or problem, None, 2 * level
            runs.note = f"under {level} steps the solver raises {type(problem).__name__}"
            continue
        now = runs.runs[level].state
        if before is not None:
            with np.errstate(all="ignore"):
                agrees = np.abs(now - before) <= policy.AGREES * np.maximum(scales, np.abs(now))
            if agrees.all() or level > policy.MOST_COARSE_STEPS:
                return level // 2
        if level // 8 in runs.runs and (runs.is_hopeless(level) or runs.is_moot(level)):
            return level // 8
        before, level = now, 2 * level

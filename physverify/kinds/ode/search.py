"""Look for the cause of an `ode` entry's failures."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from ...checks import FAIL, Result
from ...convergence.diagnosis import factors, method
from ...convergence.diagnosis.causes import Cause, ends_elsewhere, needs_a_cause
from ...convergence.diagnosis.factors import Experiment, FactorFit
from ...convergence.diagnosis.retiming import Retiming
from ...convergence.diagnosis.stepper import wrong_components
from ...convergence.trial import Integrate
from ...formulas.equations import Scaling
from ...formulas.terms import SOURCE, suspects
from ...numerics.arrays import Array
from ...numerics.reference import NoReference
from .consistency import stepper_for
from .probes import Probes
from .problem import Case
from .stepped import Stepped
from .suite import Suite

_SHORT = 0.4  # of the fastest time constant
_LINEAR = 0.05  # a miss this small is nearly proportional to the fault
_STRIDE = 8  # between one length of the probes and the next
_MOST_STRIDES = 14
_FEWEST_STEPS = 10


def search(suite: Suite, results: Sequence[Result]) -> Iterator[Cause]:
    suite.solver.may_reuse = True
    failed = {
        index: result
        for index, result in enumerate(results)
        if needs_a_cause(result) and result.family in suite.families
    }
    has_physics = bool(failed) and not suite.spec.args.take("f")
    if has_physics:
        scaled = cache(partial(Suite, suite.solver))
        reruns = {index: partial(_rerun, scaled, result) for index, result in failed.items()}
        for fits in _fits(suite, any(map(ends_elsewhere, failed.values()))):
            if named := list(factors.causes(suite.spec.system, fits, reruns)):
                yield from named
                return
    known: list[Retiming] = []
    for index, result in failed.items():
        found = list(_of_the_method(index, suite, result, known))
        yield from found
        if has_physics and not found:
            yield from _component(index, suite)


def _of_the_method(
    index: int, suite: Suite, failure: Result, known: list[Retiming]
) -> Iterator[Cause]:
    _, runs, is_lenient = suite.deciding[failure.family]
    if not isinstance(runs, Stepped) or not runs.runs or not suite.spec.takes_span:
        return

    def rerun(integrate: Integrate) -> Result:
        again = Stepped(suite.solver, runs.case, runs.rates, integrate)
        return again.study(suite.spec.order or 1, leniently=is_lenient)

    subject = stepper_for(suite.problem, suite.solver, runs.case)
    levels = sorted(runs.runs)
    yield from method.search(index, failure, subject, levels, rerun, runs.whole_trajectory, known)


def _component(index: int, suite: Suite) -> Iterator[Cause]:
    runs = suite.free_runs
    if isinstance(runs, Stepped) and suite.spec.takes_span and suite.spec.takes_y0:
        words = wrong_components(stepper_for(suite.problem, suite.solver, runs.case), runs.name)
        yield Cause(index, "", details=words)


def _rerun(scaled: Callable[[Scaling], Suite], failure: Result, fit: FactorFit) -> Result:
    """What is left of the factor's own error is no new fault."""
    if fit.suspect is SOURCE and not (fit.factor and failure.family == "mms"):
        return Result(FAIL)
    try:
        again = scaled(fit.scaling)
        result = again.study(failure.family)
        if not result.ok and (floor := fit.floor_after(failure)):
            again.floor = floor
            result = again.study(failure.family)
    except NoReference:
        return Result(FAIL)
    return result


def _fits(suite: Suite, is_plateau: bool) -> Iterator[list[FactorFit]]:
    """From runs so short that the miss is nearly linear in the factor, yet clear of noise."""
    spec = suite.spec
    candidates = suspects(spec.system) + [SOURCE] * spec.has_hook
    stretch = 1.0
    probes = _probes(suite, stretch)
    for _ in range(_MOST_STRIDES * spec.takes_span):
        if not probes.plain.size < _LINEAR and stretch <= 1:
            stretch /= _STRIDE
        elif is_plateau and stretch >= 1 and not probes.plain.size > 1e3 * probes.plain.noise:
            if probes.cases[0].span == suite.problem.span:
                break
            stretch *= _STRIDE  # the fault is in something slow, or that starts later
        else:
            break
        probes = _probes(suite, stretch)
    experiment = Experiment(lambda s: probes.miss(s).values, probes.miss, suite.sampled_slopes)
    for far in (False, True):
        yield factors.fits(candidates, experiment, far)


def _from_state(free: Case, y0: Array) -> Case:
    """For a probe, which needs no solution."""
    return free._replace(solution=lambda t: y0)


def _probes(suite: Suite, stretch: float) -> Probes:
    spec, problem = suite.spec, suite.problem
    free = problem.free(problem.span)
    runs = suite.free_runs
    level = min(runs.runs) if isinstance(runs, Stepped) and runs.runs else _FEWEST_STEPS
    cases = [free] + [t.runs.case for f, t in suite.whole.items() if t.runs and f == "mms"]
    if spec.takes_y0:  # a state on the way keeps any constraint that the solver relies on
        later = (free.solution(share * free.span) for share in (0.23, 0.71))
        cases += [_from_state(free, y) for y in later]
    if not spec.takes_span:
        return Probes(suite.solver, cases, level)
    cases += [free] * (len(cases) == 1)
    fastest = max(problem.rates(free).fastest, 1 / free.span)
    span = min(free.span, stretch * _SHORT / fastest)
    cases = [case.until(span * 0.8**k) for k, case in enumerate(cases)]
    cases = [case for case in cases if problem.smooth_until(case) is None] or cases
    return Probes(suite.solver, cases, max(_FEWEST_STEPS, round(level * span / free.span)))

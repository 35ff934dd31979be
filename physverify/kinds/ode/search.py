"""Look for the cause of an `ode` entry's failures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from ...checks import Result
from ...convergence.diagnosis import factors
from ...convergence.diagnosis.factors import Experiment, FactorFit
from ...convergence.diagnosis.retiming import Retiming
from ...convergence.diagnosis.steps import wrong_components
from ...convergence.study import Cause, Study
from ...formulas.equations import Scaling
from ...formulas.terms import SOURCE, suspects
from ...numerics.reference import NoReference
from .cases import unsolved
from .consistency import stepper_for
from .method_search import search_method
from .probes import Probes
from .stepped import Stepped
from .suite import Suite

_SHORT = 0.4  # of the fastest time constant
_LINEAR = 0.05  # a miss this small is nearly proportional to the fault
_STRIDE = 8  # between one length of the probes and the next
_MOST_STRIDES = 14
_FEWEST_STEPS = 10


def search(suite: Suite, findings: Sequence[Study | Result]) -> Iterator[Cause]:
    suite.solver.may_reuse, spec = True, suite.spec
    failed = {
        index: each
        for index, each in enumerate(findings)
        if isinstance(each, Study) and each.needs_a_cause and each.family in suite.families
    }
    has_physics = bool(failed) and not spec.args.take("f")
    if has_physics:
        scaled = cache(partial(Suite, suite.solver))
        reruns = {index: partial(_rerun, scaled, failure) for index, failure in failed.items()}
        for fits in _fits(suite, any(failure.ends_elsewhere for failure in failed.values())):
            if named := list(factors.causes(spec.system, fits, reruns)):
                yield from named
                return
    known: list[Retiming] | None = None if spec.is_algebraic else []
    for index, failure in failed.items() if spec.takes_span else ():
        found, free = [], suite.free_runs
        if isinstance(runs := suite.deciding[failure.family].runs, Stepped):
            stepper = stepper_for(suite.problem, runs.case, runs.final)
            found = list(search_method(index, failure, runs, stepper, known))
        if not found and has_physics and spec.takes_y0 and free and not spec.is_algebraic:
            stepper = stepper_for(suite.problem, free.case, free.final)
            found = [Cause(index, "", details=wrong_components(stepper, free.name))]
        yield from found


def _rerun(scaled: Callable[[Scaling], Suite], failure: Study, fit: FactorFit) -> Study | None:
    """Repeat a study with the factor. What is left of the factor's own error is no new fault."""
    if fit.suspect is SOURCE and not (fit.factor and failure.family == "mms"):
        return None
    try:
        again = scaled(fit.scaling)
        study = again.of_family(failure.family)
        if not study.ok and (floor := fit.floor_after(failure)):
            again.floor = floor
            study = again.of_family(failure.family)
    except NoReference:
        return None
    return study


def _fits(suite: Suite, is_plateau: bool) -> Iterator[list[FactorFit]]:
    """Fit factors on runs so short that the miss is nearly linear in them, yet clear of noise."""
    spec = suite.spec
    candidates = [*suspects(spec.system), SOURCE] if _has_source(suite) else suspects(spec.system)
    stretch = 1.0
    probes = _probes(suite, stretch)
    for _ in range(_MOST_STRIDES if spec.takes_span else 0):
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


def _has_source(suite: Suite) -> bool:
    """Tell whether the probes can add a source to the slopes. It would move a constraint's too."""
    return suite.spec.has_hook and not suite.spec.is_algebraic


def _probes(suite: Suite, stretch: float) -> Probes:
    spec, problem = suite.spec, suite.problem
    free = problem.free(problem.span)
    runs = suite.free_runs
    level = runs.levels[0] if runs else _FEWEST_STEPS
    forced = suite.whole["mms"].runs if _has_source(suite) and "mms" in suite.whole else None
    cases = [free, forced.case] if forced else [free]
    if spec.takes_y0:  # a state on the way keeps any constraint that the solver relies on
        later = (spec.as_start(free.solution(share * free.span)) for share in (0.23, 0.71))
        cases += [
            unsolved(free.start, free.span, y, free.rhs, free.source)._replace(
                size=free.size, times=free.times
            )
            for y in later
            if y is not None
        ]
    if not spec.takes_span:
        return Probes(suite.solver, cases, level)
    if len(cases) == 1:
        cases.append(free)
    fastest = max(*(free.rates() or [0]), 1 / free.span)
    span = min(free.span, stretch * _SHORT / fastest)
    cases = [case.until(span * 0.8**k) for k, case in enumerate(cases)]
    cases = [case for case in cases if problem.smooth_until(case) is None] or cases
    return Probes(suite.solver, cases, max(_FEWEST_STEPS, round(level * span / free.span)))

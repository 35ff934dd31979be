"""Look for the cause of an `ode` entry's failures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ..checkers.solving import solve_quickly
from ..checkers.trial import Integrate, own_scales
from ..checks import FAIL, Result
from ..diagnosis import factors, stepper
from ..diagnosis.causes import Cause
from ..diagnosis.factors import CLEAR, Experiment, Fit, Miss
from ..equations.system import UNSCALED, Scaling
from ..equations.terms import SOURCE, source_factor, suspects
from ..mathematics.program import Program
from ..mathematics.reference import NoReference
from ..mathematics.richardson import limit_weights
from .consistency import stepper_for
from .problem import Case
from .spec import TIME
from .stepped import Stepped
from .suite import Suite

if TYPE_CHECKING:
    from ..mathematics.reference import Array

_LINEAR = 0.05  # a miss this small is nearly proportional to the fault
_SHORTER = 6
_TIGHT_TOLERANCES = (1e-8, 1e-10)
_MOST_STEPS = 4000


def search(suite: Suite, results: Sequence[Result]) -> Iterator[Cause]:
    failed = {
        index: result.family
        for index, result in enumerate(results)
        if result.status == FAIL and result.family in suite.families and not result.diagnosis
    }
    found: list[Cause] = []
    for index, family in failed.items():
        found += _of_the_method(index, suite, family)
    if failed and not any(cause.entries for cause in found) and not suite.spec.args.take("f"):
        reruns = {index: partial(_rerun, suite, family) for index, family in failed.items()}
        for fits in _fits(suite):
            if named := list(factors.causes(suite.spec.system, fits, reruns)):
                yield from named
                return
        found += _component(max(failed), suite)
    yield from found


def _of_the_method(index: int, suite: Suite, family: str) -> Iterator[Cause]:
    _, runs, is_lenient = suite.deciding[family]
    if not isinstance(runs, Stepped) or not suite.spec.takes_span:
        return

    def rerun(integrate: Integrate) -> Result:
        again = Stepped(suite.solver, runs.case, runs.rates, integrate)
        return again.study(suite.spec.order or 1, leniently=is_lenient)

    subject = stepper_for(suite.problem, runs)
    yield from stepper.search(index, subject, sorted(runs.runs)[:4], rerun, runs.whole_trajectory)


def _component(index: int, suite: Suite) -> Iterator[Cause]:
    runs = suite.whole[suite.families[-1]].runs
    if isinstance(runs, Stepped) and suite.spec.takes_span and suite.spec.takes_y0:
        words = stepper.wrong_components(stepper_for(suite.problem, runs), runs.name)
        yield Cause(index, "", details=words)


def _rerun(suite: Suite, family: str, fit: Fit) -> Result:
    if fit.suspect is SOURCE and not (fit.factor and family == "mms"):
        return Result(FAIL)
    try:
        return Suite(suite.solver, fit.scaling, floor=fit.left).study(family)
    except NoReference:
        return Result(FAIL)


def _fits(suite: Suite) -> Iterator[list[Fit]]:
    """From runs so short that the miss is nearly linear in the factor; then from shorter ones."""
    spec = suite.spec
    candidates = suspects(spec.system) + [SOURCE] * spec.has_hook
    probes = _Probes(suite, 1.0)
    while spec.takes_span and not probes.miss().size < _LINEAR and probes.share > 1e-14:
        shorter = _Probes(suite, probes.share / _SHORTER)
        if probes.is_clear and shorter.miss().size < CLEAR * shorter.miss().noise < _LINEAR:
            break  # the fault is in something that starts later
        probes = shorter
    yield factors.fits(candidates, probes.experiment)
    if probes.is_clear:
        if spec.takes_span:
            yield factors.fits(candidates, _Probes(suite, probes.share / _SHORTER).experiment)
        yield factors.fits(candidates, probes.experiment, far=True)


class _Probes:
    """The solver's limits from a few starts, against ours for any scaling of the equations."""

    def __init__(self, suite: Suite, share: float) -> None:
        self.suite, self.share, spec = suite, share, suite.spec
        free = suite.problem.free(suite.problem.span)
        self.cases = [free] + [t.runs.case for f, t in suite.whole.items() if t.runs and f == "mms"]
        if spec.takes_y0:  # a state on the way keeps any constraint that the solver relies on
            later = free.solution(0.37 * free.span)
            self.cases.append(free._replace(solution=lambda t: later, span=0.71 * free.span))
        elif spec.takes_span:
            self.cases.append(free._replace(span=0.43 * free.span))
        if not spec.takes_span:
            self.cases = [case._replace(span=free.span) for case in self.cases]
        self.scales = np.concatenate([own_scales(case.size) for case in self.cases])
        self.ours = cache(self._ours)
        self.limit, self.noise = self._limits()
        self.experiment = Experiment(lambda s: self.miss(s).values, self.miss, suite.sampled_slopes)

    @property
    def is_clear(self) -> bool:
        return CLEAR * self.noise < self.miss().size < np.inf

    def miss(self, scaling: Scaling = UNSCALED) -> Miss:
        return Miss((self.limit - self.ours(scaling)) / self.scales, self.noise)

    def _limits(self) -> tuple[Array, float]:
        spec, solver = self.suite.spec, self.suite.solver
        printed = solver.precision(self.cases[0].size).floor / 5

        def noise(difference: Array) -> float:
            return float(np.linalg.norm(difference / self.scales)) + printed

        if spec.is_adaptive:
            loose, tight = map(self._finals, _TIGHT_TOLERANCES)
            return tight, noise((tight - loose) / 10)
        runs = self.suite.whole[self.suite.families[-1]].runs
        known = sorted(runs.runs) if isinstance(runs, Stepped) and runs.runs else [14]
        first = known[0] if self.share == 1 else min(known[0], 14)
        finals = {first * 2**k: self._finals(first * 2**k) for k in range(4)}
        while True:
            levels = sorted(finals)[-4:]
            limit, cruder = (
                limit_weights([1 / n for n in some], spec.order or 1) @ [finals[n] for n in some]
                for some in (levels, levels[1:])
            )
            size = np.linalg.norm((limit - self.ours(UNSCALED)) / self.scales)
            is_sharp = noise(limit - cruder) < 1e-6 * size + 3 * printed
            if (
                is_sharp
                or levels[-1] > max(first * 32, 2 * known[-1])
                or levels[-1] > _MOST_STEPS
                or not size < 1
            ):
                return limit, noise(limit - cruder)
            finals[2 * levels[-1]] = self._finals(2 * levels[-1])

    def _finals(self, level: float) -> Array:
        def final(case: Case) -> Array:
            try:
                integrate = self.suite.solver.integrator(case.start)
                return integrate(case.source, case.y0, self.share * case.span, level)  # type: ignore[arg-type, no-any-return]
            except Exception:  # a fault may make the solver fail on a long run, and not a short one
                return np.full(case.y0.size, np.nan)

        with np.errstate(all="ignore"):
            return np.concatenate(list(map(final, self.cases)))

    def _ours(self, scaling: Scaling) -> Array:
        spec, weight = self.suite.spec, source_factor(scaling)
        program = Program([TIME, *spec.state], spec.slopes(scaling))

        def final(case: Case) -> Array:
            source = cache(case.source)  # the stages of a step iterate at the same times

            def rhs(t: float, y: Array) -> Array:
                return program.at(case.start + t, y) + weight * source(t)  # type: ignore[no-any-return]

            return solve_quickly(rhs, case.y0, self.share * case.span, own_scales(case.size), 1.0)

        try:
            return np.concatenate(list(map(final, self.cases)))
        except NoReference:
            return np.full(self.scales.size, np.nan)

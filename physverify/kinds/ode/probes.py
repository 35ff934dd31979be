"""The solver's limits on a few short runs, against ours for any scaling of the equations."""

import contextlib
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ...convergence.diagnosis.factors import Miss
from ...convergence.states import Rhs, own_scales
from ...core import job_options
from ...formulas.compiled import Compiled
from ...formulas.equations import UNSCALED, Scaling
from ...formulas.terms import source_factor
from ...numerics import collocation
from ...numerics.arrays import Array
from ...numerics.reference import NoReference, solve_once
from ...numerics.richardson import limit_and_doubt
from .cases import Case, in_reals
from .solver import OdeSolver
from .spec import TIME

_TIGHT_TOLERANCES = (1e-9, 1e-11)
_SHARP = 1e-6  # noise, as a share of the miss, that leaves the factor six digits
_MOST_DOUBLINGS = 4
_SHARE_OF_SEARCH = 1 / 60  # of its time, for one solution: a wild factor can make a stiff problem


class Probes:
    def __init__(self, solver: OdeSolver, cases: Sequence[Case], first_level: int) -> None:
        self.solver, self.spec, self.cases = solver, solver.spec, cases
        self.scales = np.array([own_scales(case.size) for case in cases])
        self.elapsed = np.outer([case.span for case in cases], collocation.NODES)
        self.sources = np.array(
            [list(map(case.source, row)) for case, row in zip(cases, self.elapsed, strict=True)]
        )
        self.ours, self.is_short = cache(self._ours), False
        self.plain = self._extrapolated(first_level)

    def miss(self, scaling: Scaling = UNSCALED) -> Miss:
        change = self._scaled(self.ours(scaling) - self.ours(UNSCALED))
        return self.plain._replace(values=self.plain.values - change)

    def _scaled(self, states: Array) -> Array:
        return np.ravel(states / self.scales * ~self.spec.has_high_index)

    def _extrapolated(self, first: int) -> Miss:
        printed = self.solver.precision(self.cases[0].size)
        rounding = printed.floor / 2 if printed.is_printed else 1e-14

        def error(level: float) -> Array:
            return self._scaled(self._finals(level) - self.ours(UNSCALED))

        if self.spec.is_adaptive:
            loose, tight = map(error, _TIGHT_TOLERANCES)
            return Miss(tight, float(np.linalg.norm(tight - loose)) / 10 + rounding)
        errors, before = [error(first * 2**k) for k in range(3)], np.inf
        for doublings in range(3, 4 + _MOST_DOUBLINGS):
            errors.append(error(first * 2**doublings))
            miss = Miss(*limit_and_doubt((8, 4, 2, 1), np.array(errors[-4:]), self.spec.order or 1))
            if not (_SHARP * miss.size + rounding < miss.noise < before / 3 and miss.size < 1):
                break
            before = miss.noise
        return miss._replace(noise=miss.noise + rounding)

    def _finals(self, level: float) -> Array:
        def final(case: Case) -> Array:
            try:
                output = self.solver.run(case.start, case.source, case.y0, case.span, level)
            except Exception:  # a fault may stop the solver on a long run, and not on a short one
                return np.full(case.y0.size, np.nan)
            return output.states[-1]  # type: ignore[no-any-return]

        with np.errstate(all="ignore"):
            return np.array(list(map(final, self.cases)))

    def _ours(self, scaling: Scaling) -> Array:
        spec, weight, cases = self.spec, source_factor(scaling), self.cases
        program = Compiled([TIME, *spec.state], spec.slopes(scaling))
        times = self.elapsed + [[case.start] for case in cases]

        def slopes(states: Array) -> Array:
            free = program(times, *states.transpose(2, 0, 1)).transpose(1, 2, 0)
            return np.asarray(free + weight * self.sources)

        def final(case: Case, start: Array) -> Array:
            sources = cache(lambda *times: weight * np.array(list(map(case.source, times))))

            def rows(times: Array, states: Array) -> Any:
                return program.along(case.start + times, states) + sources(*times)

            seconds = _SHARE_OF_SEARCH * job_options.search_timeout
            return solve_quickly(rows, start, case.span, own_scales(case.size), seconds)

        starts = np.array([spec.consistent(case.start, case.y0, scaling) for case in cases])
        if not np.isfinite(starts).all():
            return np.full(starts.shape, np.nan)
        with contextlib.suppress(NoReference):
            quick = collocation.solve(slopes, starts, self.elapsed[:, -1], self.scales)
            self.is_short |= quick is not None and scaling == UNSCALED
            # On short runs, a factor that needs more than one step is too wild to be the one.
            if quick is not None or not self.is_short:
                return np.array(list(map(final, cases, starts))) if quick is None else quick
        return np.full(starts.shape, np.nan)


def solve_quickly(rows: Rhs, y0: Array, t_end: float, size: Array, seconds: float) -> Array:
    """Find the final state of a flat problem, with no estimate of its error."""
    start, flat_rows = y0.view(float), in_reals(rows, y0.dtype)
    sizes, deadline = np.repeat(size, start.size // size.size), time.monotonic() + seconds

    def rhs(t: float, y: Array) -> Any:
        return flat_rows(np.array([t]), y[None])[0]

    final = solve_once(rhs, start, t_end, sizes, deadline, flat_rows)
    return np.asarray(final.view(y0.dtype))

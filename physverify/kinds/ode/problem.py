"""The spec's own problem: its solution, its sizes and time scales, and where it is not smooth."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...checks import BadField
from ...convergence.reference_solution import solve_reference
from ...convergence.trial import own_scales
from ...formulas.compiled import Compiled
from ...formulas.equations import UNSCALED, Scaling
from ...formulas.expressions import branches
from ...numerics.arrays import Array
from ...numerics.reference import NoReference, OutOfTime, Reference
from .spec import TIME, OdeSpec

_SHORTER_TRIES = 6
_PREDICTABLE = 1e-9  # the reference's own error; past this, a solver's is amplified too far
_AT_REST = 1e-11
_SAMPLES = 9
_SETTLED = 12  # time constants; e^-12 of a transient is left, too little to show its rate
_LAYER = 3  # time constants, in which a transient is resolved and still there


class Case(NamedTuple):
    """One problem for the solver. Its functions take the time since `start`."""

    start: float
    span: float
    source: Callable[[float], Array]
    solution: Callable[[float], Array]
    size: Array
    times: Array  # at which the solution is cheap to have
    error: Array | float = 0.0  # of the solution
    is_manufactured: bool = False

    @property
    def y0(self) -> Array:
        return self.solution(0.0)

    def until(self, span: float) -> Case:
        return self._replace(
            span=min(span, self.span), times=self.times[self.times <= span * (1 + 1e-12)]
        )

    @property
    def motion(self) -> Array:
        """How far each component gets from its start, on its own scale."""
        moved = [
            self.solution(t) - self.y0
            for t in (*self.times[:: 1 + self.times.size // 40], self.span)
        ]
        return np.asarray(np.abs(moved).max(axis=0) / own_scales(self.size))

    @property
    def ends_at_start(self) -> bool:
        """Then a solver that does nothing is right too, and errors in amplitude or phase cancel."""
        back = np.abs(self.solution(self.span) - self.y0) / own_scales(self.size)
        return bool(np.all(back <= 0.02 * self.motion + _AT_REST))

    @property
    def is_at_rest(self) -> bool:
        return bool(self.motion.max() <= _AT_REST)


class Rates(NamedTuple):
    """The largest of the Jacobian's eigenvalues along a solution."""

    decay: float
    growth: float
    frequency: float

    @property
    def fastest(self) -> float:
        return max(self)


class OdeProblem:
    def __init__(self, spec: OdeSpec, scaling: Scaling = UNSCALED, y0: Array | None = None) -> None:
        self.spec, self.scaling, self.y0 = spec, scaling, spec.y0 if y0 is None else y0
        self.blows_up = False
        self.slopes = spec.slopes(scaling)
        self.program = Compiled([TIME, *spec.state], self.slopes)
        self.span, self.note = spec.span, ""
        self.solved = self._solve()
        self.path = np.array([self.solved.at(t) for t in self.solved.times])
        # A component no larger than the reference's own noise is zero by symmetry.
        size, error = self.solved.size, self.solved.error
        size = np.where((size <= 10 * error) & (size <= 1e-13 * size.max()), 0.0, size)
        for part in spec.parts.values():  # the components of a vector have one unit
            size[part] = size[part].max()
        self.size = size

    def rhs(self, start: float) -> Callable[[float, Array], Array]:
        return lambda t, y: self.program.at(start + t, y)

    def _solve(self) -> Reference:
        """Over less than the whole span if the solution is chaotic, blows up or takes too long."""
        spec, why = self.spec, ""

        def rows(times: Array, states: Array) -> Array:
            return self.program.along(spec.t0 + times, states)

        for tries_left in reversed(range(_SHORTER_TRIES if spec.takes_span else 1)):
            try:
                solved = solve_reference(self.rhs(spec.t0), self.y0, self.span, 4, 0.25, rows)
                largest = np.maximum(solved.size, 1e-6 * solved.size.max())
                if np.all(solved.error <= _PREDICTABLE * largest) or not tries_left:
                    self.note = why and f"judged up to t = {spec.t0 + self.span:.3g} only, as {why}"
                    return solved
                why = why or "the solution is too sensitive to follow further"
            except NoReference as problem:
                why = why or f"our own solution failed: {problem}"
                self.blows_up |= not isinstance(problem, OutOfTime)
            self.span /= 4
        raise NoReference(why)

    def free(self, span: float) -> Case:
        spec, solved = self.spec, self.solved
        times = np.array(solved.times)
        whole = Case(spec.t0, self.span, spec.no_source, solved.at, self.size, times, solved.error)
        return whole.until(span)

    def rates(self, case: Case) -> Rates:
        rhs, scales = self.rhs(case.start), own_scales(case.size)
        values = []
        for t in case.times[np.linspace(0, case.times.size - 1, _SAMPLES).astype(int)]:
            y = case.solution(t)
            with np.errstate(all="ignore"):
                moved = np.array([rhs(t, y + step) for step in np.diag(1e-7 * scales)])
                columns = (moved - rhs(t, y)) / scales
            values += np.linalg.eigvals(
                np.nan_to_num(np.array(columns), posinf=0, neginf=0)
            ).tolist()
        rates = np.array(values) / 1e-7
        lasting = np.abs(rates.imag) > np.abs(rates.real)
        frequency = np.max(np.abs(rates.imag), where=lasting, initial=0.0)
        return Rates(max(0.0, -rates.real.min()), max(0.0, rates.real.max()), float(frequency))

    def layer(self, case: Case, rates: Rates) -> float | None:
        """A span that shows the fastest transient, if the whole one does not."""
        return _LAYER / rates.decay if rates.decay * case.span > _SETTLED else None

    def smooth_until(self, case: Case) -> float | None:
        """The time before the first kink or jump that the solution meets, if it meets one."""
        program, jumps = self._branches
        if not program.outputs:
            return None
        times = np.union1d(case.times, case.span * np.linspace(0, 1, 41))
        sides = np.array([program.at(case.start + t, case.solution(t)) for t in times])
        sides[0, jumps:] = sides[1, jumps:]  # a solution that starts on a kink keeps to one side
        changed = np.flatnonzero((sides != sides[0]).any(axis=1))
        return 0.9 * float(times[changed[0] - 1]) if changed.size else None

    @cached_property
    def _branches(self) -> tuple[Compiled, int]:
        jumps, kinks = branches(self.slopes)
        return Compiled([TIME, *self.spec.state], jumps + kinks), len(jumps)

    def with_exact(self, case: Case) -> Case:
        """The spec's `exact` formulas, where it has them, must be a solution."""
        spec = self.spec
        if not spec.exact or self.scaling != UNSCALED:
            return case
        where = np.concatenate([np.arange(spec.y0.size)[spec.parts[name]] for name in spec.exact])
        program = Compiled([TIME], [part for vector in spec.exact.values() for part in vector])

        def solution(t: float) -> Array:
            state, values = np.array(case.solution(t)), program.at(case.start + t)
            state[where] = values if spec.is_complex else values.real
            return state

        for t in case.times:
            allowed = 1e-9 * own_scales(case.size) + 100 * case.error
            agrees = np.abs(solution(t) - case.solution(t)) <= allowed
            if not agrees.all():
                k = int(np.argmin(agrees))
                raise BadField(
                    f"it is {solution(t)[k]:.10g} at t = {case.start + t:.4g}, where the equations "
                    f"and y0 give {case.solution(t)[k]:.10g}; correct it, or them",
                    "exact",
                    spec.unknown_of(k),
                )
        return case._replace(solution=solution)

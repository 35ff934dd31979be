"""An initial-value problem with its solution, its sizes and its time scales."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...convergence import policy
from ...convergence.measurements import Claim, Measurements, Obstacle
from ...convergence.states import Rhs, Source, in_doubles, own_scales
from ...convergence.study import Study
from ...core import clock
from ...numerics import reference
from ...numerics.arrays import Array
from ...numerics.precision import DOUBLE
from ...numerics.reference import GOLDEN, NoReference, OutOfTime, signs

_TRIES, _SHORTER = 6, 4  # spans that our own solution is tried on, and the ratio between them
_FIRST_SHARE, _LATER_SHARE = 0.5, 0.25  # of the time left, for each try: the solver needs time too
_OUR_SOLUTION = "our own solution up to t_end"
_MOST_FOR_RATES = 200  # unknowns; the cost of eigenvalues grows with their cube
_RATE_SAMPLES, _MOTION_SAMPLES = 9, 40
_DIFFERENCE = 1e-7  # of each component's size, in the Jacobian


class Rates(NamedTuple):
    """The largest of the Jacobian's eigenvalues along a solution."""

    decay: float
    growth: float
    frequency: float

    @property
    def fastest(self) -> float:
        return max(self)


class Case(NamedTuple):
    """y' = rhs(t, y) + source(t), from `y0`. The functions take the time since `start`."""

    start: float
    span: float
    y0: Array  # as the solver gets it
    rhs: Rhs | None  # None if the equations are not known in the direction of the run
    source: Source
    solution: Callable[[float], Array]  # flat
    size: Array  # of each component, flat
    times: Array  # at which the solution is cheap to have
    error: Array | float = 0.0  # of the solution
    is_manufactured: bool = False

    def until(self, span: float) -> Case:
        times = self.times[np.abs(self.times) <= abs(span) * (1 + 1e-12)]
        return self._replace(span=min(span, self.span, key=abs), times=times)

    def motion(self) -> Array:
        """Measure how far each component gets from its start, on its own scale."""
        times = [*self.times[:: 1 + self.times.size // _MOTION_SAMPLES].tolist(), self.span]
        moved = np.abs(np.array(list(map(self.solution, times))) - self.solution(0.0))
        return np.asarray(moved.max(axis=0) / own_scales(self.size))

    def is_at_rest(self) -> bool:
        return bool(self.motion().max() <= policy.AT_REST)

    def ends_at_start(self) -> bool:
        """Tell whether a solver that does nothing is right too, as after a whole period."""
        back = self._change(0.0, self.span)
        # No component moves by more than twice its size, so most cases need no further look.
        if back.max() > 2 * policy.BACK_AT_START + policy.AT_REST:
            return False
        return bool(np.all(back <= policy.BACK_AT_START * self.motion() + policy.AT_REST))

    def moving_until(self) -> float | None:
        """Find the last time at which a solution that ends at rest is still clearly on its way."""
        if self._change(0.87 * self.span, self.span).max() > 2 * policy.STOPPED:
            return None
        left = max(self._change(share * self.span, self.span).max() for share in (0.87, 0.95))
        if (motion := self.motion().max()) <= policy.AT_REST or left > policy.STOPPED * motion:
            return None
        times = reversed(self.times.tolist())
        return (
            next(
                (t for t in times if self._change(t, self.span).max() > policy.TELLING * motion),
                None,
            )
            or None
        )

    def _change(self, earlier: float, later: float) -> Array:
        change: Array = np.abs(self.solution(later) - self.solution(earlier))
        return change / own_scales(self.size)

    def slope(self, t: float, y: Array) -> Array:
        """Evaluate the unforced equations at a flat state."""
        assert self.rhs is not None
        return np.ravel(self.rhs(t, np.array(y).reshape(self.y0.shape)[()]))

    def rates(self) -> Rates | None:
        """Find the Jacobian's eigenvalues along the solution, if the state is small enough."""
        if self.rhs is None or self.size.size > _MOST_FOR_RATES:
            return None
        scales, matrices = own_scales(self.size), []
        picked = np.linspace(0, self.times.size - 1, _RATE_SAMPLES).astype(int)
        try:
            with np.errstate(all="ignore"):
                for t in self.times[picked].tolist():
                    y = self.solution(t)
                    moved = [self.slope(t, y + step) for step in np.diag(_DIFFERENCE * scales)]
                    matrices.append((np.array(moved) - self.slope(t, y)) / scales)
        except Exception:  # a nudged state is outside the equations' domain
            return None
        finite = np.nan_to_num(np.array(matrices), posinf=0, neginf=0)
        rates = np.linalg.eigvals(finite) / _DIFFERENCE * np.sign(self.span)
        lasting = np.abs(rates.imag) > np.abs(rates.real)
        frequency = np.max(np.abs(rates.imag), where=lasting, initial=0.0)
        return Rates(max(0.0, -rates.real.min()), max(0.0, rates.real.max()), float(frequency))

    def amplification(self) -> float:
        """Measure how much the equations themselves grow a small disturbance of the start."""
        if self.rhs is None:
            return 1.0
        # Relative to the early size, so that a solution which merely grows amplifies nothing.
        early = np.abs([self.solution(share * self.span) for share in (0, GOLDEN / 16, 1 / 16)])
        nudge = policy.NUDGE * early.max(axis=0) * signs(self.size.size)
        start = in_doubles(self.y0) + nudge.reshape(self.y0.shape)

        def forced(t: float, y: Array) -> Any:
            return self.source(t) + self.slope(t, y).reshape(self.y0.shape)

        try:
            final = solve_reference(forced, start, self.span, 4).final
        except OutOfTime:
            raise clock.NoTimeFor("a test of the problem's sensitivity", clock.used()) from None
        except NoReference:
            return 1.0
        change = np.abs(final - self.solution(self.span)) / own_scales(self.size)
        return float(change.max()) / policy.NUDGE


class Solved(NamedTuple):
    """Our own solution of an unforced problem, for as much of the span as it can be trusted."""

    case: Case
    whole_span: float
    why_shorter: str = ""
    blows_up: bool = False
    shortfall: clock.Shortfall | None = None  # if only the time kept it from being longer

    @classmethod
    def of(
        cls,
        problem: Case,
        preset: policy.Preset,
        may_shorten: Callable[[], bool],
        min_steps: int = 4,
        rows: Rhs | None = None,
        vectors: Sequence[slice] = (),
    ) -> Solved:
        """Solve a case that has no solution yet. `vectors` are components that share a unit."""
        assert problem.rhs is not None
        span, why, blows_up, is_late = problem.span, "", False, False
        most = preset.most_steps / max(1, problem.size.size / policy.FEW_UNKNOWNS)
        most = most if most == np.inf or may_shorten() else np.inf
        for attempt in range(_TRIES):
            began, share = time.monotonic(), _LATER_SHARE if attempt else _FIRST_SHARE
            try:
                solved = solve_reference(
                    problem.rhs, problem.y0, span, min_steps, share, rows, most
                )
            except NoReference as trouble:
                is_late = isinstance(trouble, OutOfTime)
                why, blows_up = (
                    why or f"our own solution failed: {trouble}",
                    blows_up or type(trouble) is NoReference,
                )
                if attempt + 1 == _TRIES or not may_shorten():
                    if is_late:
                        raise clock.NoTimeFor(_OUR_SOLUTION, _SHORTER * clock.used()) from None
                    raise NoReference(why) from None
            else:
                largest = np.maximum(solved.size, policy.LEAST_SIZE * solved.size.max())
                is_good = np.all(solved.error <= preset.predictable * largest)
                if is_good or attempt + 1 == _TRIES or not may_shorten():
                    break
                why, is_late = why or "the solution is too sensitive to follow further", False
            span /= _SHORTER
        # A component no larger than the reference's own noise is zero by symmetry.
        size, error = solved.size, solved.error
        size = np.where(
            (size <= policy.MARGIN * error) & (size <= policy.OUR_NOISE * size.max()), 0.0, size
        )
        for vector in vectors:
            size[vector] = size[vector].max()
        times = np.array(
            [t for t in solved.times if abs(t - span) > 4 * DOUBLE * abs(span)] + [span]
        )

        def solution(t: float) -> Array:
            return solved.final if t == span else solved.at(t)

        case = problem._replace(span=span, solution=solution, size=size, times=times, error=error)
        needed = (time.monotonic() - began) * problem.span / span / _FIRST_SHARE
        shortfall = (
            clock.Shortfall.of(_OUR_SOLUTION, needed)._replace(leaves_a_gap=True)
            if is_late
            else None
        )
        return cls(case, problem.span, why, blows_up, shortfall)


def unsolved(start: float, span: float, y0: Array, rhs: Rhs | None, source: Source) -> Case:
    """Make a case of which only the start is known."""
    flat = in_doubles(y0).ravel()
    return Case(start, span, y0, rhs, source, lambda t: flat, np.abs(flat), np.zeros(1))


def without_reference(claim: Claim, trouble: NoReference | clock.NoTimeFor) -> Study:
    """Make the study of equations that we could not solve over any span."""
    if isinstance(trouble, clock.NoTimeFor):
        return Study.decided(claim, Measurements(shortfall=trouble.shortfall))
    advice = "Check the equations and y0, and use a shorter t_end."
    return Study.blocked(
        claim, Obstacle("no-reference", f"no reference solution: {trouble}", advice)
    )


def solve_reference(
    rhs_ref: Rhs,
    y0: Array,
    t_end: float,
    min_steps: int,
    share: float = 0.5,
    rows: Rhs | None = None,
    most_steps: float = np.inf,
) -> reference.Reference:
    """Solve for a state of any shape, in a `share` of the time left: the solver needs time too."""
    start = in_doubles(y0)
    kind, shape = start.dtype, start.shape

    def rhs(t: float, y: Array) -> Array:
        return np.array(rhs_ref(t, y.view(kind).reshape(shape)[()]), kind).ravel().view(float)

    flat, flat_rows = start.ravel().view(float), rows and in_reals(rows, kind)
    solved = reference.solve(
        rhs, flat, t_end, min_steps, clock.within(share), flat_rows, most_steps
    )
    final, size, error = (values.view(kind) for values in solved[:3])
    return reference.Reference(
        final, np.abs(size), np.abs(error), solved.times, lambda t: solved.at(t).view(kind)
    )


def in_reals(rows: Rhs, kind: Any) -> Rhs:
    """Adapt a right-hand side for the reference, to which a complex number is two reals."""
    return lambda times, states: rows(times, states.view(kind)).view(float)

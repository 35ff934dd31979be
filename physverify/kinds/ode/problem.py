"""The spec's own problem: its solution, and where it is not smooth."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...checks import BadField
from ...convergence import policy
from ...convergence.states import own_scales
from ...formulas.compiled import Compiled
from ...formulas.equations import UNSCALED, Scaling
from ...formulas.expressions import branches
from ...numerics.arrays import Array
from ...numerics.reference import NoReference
from .cases import Case, Solved, unsolved
from .spec import TIME, OdeSpec


class OdeProblem:
    def __init__(self, spec: OdeSpec, scaling: Scaling = UNSCALED, y0: Array | None = None) -> None:
        self.spec, self.scaling, self.slopes = spec, scaling, spec.slopes(scaling)
        self.program = Compiled([TIME, *spec.state], self.slopes)
        y0 = spec.consistent(spec.t0, spec.y0, scaling) if y0 is None else y0
        if spec.is_algebraic and not np.isfinite(y0).all():
            raise NoReference("the constraints have no solution at the start")
        self.solved = Solved.of(
            unsolved(spec.t0, spec.span, y0, self.rhs(spec.t0), spec.no_source),
            policy.ODE,
            lambda: spec.takes_span,
            rows=lambda times, states: self.program.along(spec.t0 + times, states),
            vectors=list(spec.parts.values()),
        )
        case = self.solved.case
        self.span, self.size, self.free = case.span, case.size, case.until
        self.path = np.array([case.solution(t) for t in case.times])

    def rhs(self, start: float) -> Callable[[float, Array], Array]:
        return lambda t, y: self.program.at(start + t, y)

    def smooth_until(self, case: Case) -> float | None:
        """Find the time before the first kink or jump that the solution meets, if it meets one."""
        program, jumps = self._branches
        if not program.outputs:
            return None
        times, sides = self._sides(case)
        sides[0, jumps:] = sides[1, jumps:]  # a solution that starts on a kink keeps to one side
        changed = np.flatnonzero((sides != sides[0]).any(axis=1))
        return 0.9 * float(times[changed[0] - 1]) if changed.size else None

    def jumps(self, case: Case) -> float:
        """Add up the jumps in the time derivative, on the scale of the component with the most."""
        if case.is_manufactured or not (count := self._branches[1]):  # that solution is smooth
            return 0.0
        (times, sides), total = self._sides(case), np.zeros(case.size.size)
        # Our own steps close in on each jump, so little else changes across one.
        for k in np.flatnonzero(np.diff(sides[:, :count], axis=0).any(axis=1)):
            before, after = (case.slope(t, case.solution(t)) for t in times[k : k + 2])
            total += np.abs(after - before)
        return float(np.max(total / own_scales(case.size)))

    def _sides(self, case: Case) -> tuple[Array, Array]:
        """Give some times, and at each the side of every jump and kink that the solution is on."""
        program = self._branches[0]
        times = np.union1d(case.times, case.span * np.linspace(0, 1, 41))
        return times, np.array([program.at(case.start + t, case.solution(t)) for t in times])

    @cached_property
    def _branches(self) -> tuple[Compiled, int]:
        jumps, kinks = branches(self.slopes)
        return Compiled([TIME, *self.spec.state], jumps + kinks), len(jumps)

    def with_exact(self, case: Case) -> Case:
        """Use the spec's `exact` formulas where it has them, and refuse them if they are wrong."""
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
            allowed = policy.ODE.predictable * own_scales(case.size) + policy.FAR_ABOVE * case.error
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

"""Call an ODE solver as its spec says."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...convergence import states
from ...convergence.states import Integrate, Source
from ...core.phrases import counted
from ...formulas.compiled import Compiled
from ...formulas.expressions import derivative
from ...numerics.arrays import Array
from ...numerics.callbacks import Callback, solver_result
from ...numerics.precision import Digits, Precision
from ...user_code.solver_calls import Call
from .outputs import BETWEEN_STEPS, RequestedRun, SolverOutput
from .spec import TIME, OdeSpec

_CALLBACKS = ("source", "f", "jacobian")


class OdeSolver:
    def __init__(self, spec: OdeSpec, call: Call) -> None:
        self.spec, self.call = spec, call
        self.rhs = Compiled([TIME, *spec.state], spec.rhs)
        self.smallest = 1.0  # of the unknowns' sizes, for atol
        self.calls = 0  # of source or f
        self.printed: list[Array] = []
        self.unforced: dict[tuple[object, ...], tuple[SolverOutput, int]] = {}  # with their calls
        self.may_reuse = False

    def integrator(self, start: float, *, whole: bool = False) -> Integrate:
        """Wrap the solver as the studies call one. An adaptive one's level is its tolerance."""

        def integrate(source: Source, y0: Any, span: float, level: Any) -> Array:
            output = self.run(start, source, y0, span, level)
            return output.states if whole else output.states[-1]

        return integrate

    def run(self, start: float, source: Source, y0: Array, span: float, level: Any) -> SolverOutput:
        """Run the solver. A search may reuse an unforced run, which our equations do not touch."""
        if source is not self.spec.no_source:
            return self._run(start, source, y0, span, level)
        atol = self.smallest if self.spec.args.take("atol") else None
        key, before = (start, y0.tobytes(), span, level, atol), self.calls
        if not (self.may_reuse and key in self.unforced):
            self.unforced[key] = self._run(start, source, y0, span, level), self.calls - before
        output, calls = self.unforced[key]
        self.calls = before + calls
        return output

    def _run(
        self, start: float, source: Source, y0: Array, span: float, level: Any
    ) -> SolverOutput:
        spec = self.spec

        def value_of(role: str) -> Any:
            if role in _CALLBACKS:
                return self._callback(role, start, source, y0, span).handed_over()
            if role.startswith("y0 "):
                part = y0[spec.parts[role[3:]]]
                return part.copy() if part.size > 1 else part.item()
            if role == "times" and spec.is_adaptive:
                return start + span * np.array([0, *BETWEEN_STEPS, 1])
            if role == "times":
                return np.linspace(start, start + span, level + 1)
            return {
                "y0": y0.copy(),
                "t0": start,
                "t_end": start + span,
                "t_span": (start, start + span),
                "n_steps": level,
                "h": span / level,
                "tol": level,
                "atol": level * self.smallest,
            }[role]

        returned = solver_result(lambda: self.call(spec.args.values(value_of)))
        request = RequestedRun(
            spec, start, y0, span, level, lambda t: self.rhs.at(start + t, y0) + source(t)
        )
        output = request.read(returned)
        if spec.args.is_command:
            self.printed.append(output.states[-1])
        return output

    def _callback(
        self, role: str, start: float, source: Source, y0: Array, span: float
    ) -> Callback:
        def blank(*arguments: Any) -> Any:
            return self._function(role, start, lambda t: 0.0, y0, cost=0)(*arguments)

        function, kind = self._function(role, start, source, y0), (role, y0.shape, y0.dtype)
        return Callback(function, blank, [span], kind, self._by_state if role == "f" else None)

    def _function(
        self, role: str, start: float, source: Source, y0: Array, cost: int = 1
    ) -> Callable[..., Array]:
        """Make what the solver calls. `cost` is what each evaluation adds to the count of calls."""
        spec, zero = self.spec, np.zeros_like(y0)

        def forcing(t: Any, *others: Any) -> Array:
            self.calls += cost
            if others or (not isinstance(t, float) and np.ndim(t)):
                if others or np.size(t) == y0.size:
                    raise spec.args.error("the solver must call source(t), with the time alone")
                return np.transpose([forcing(each) for each in t])
            value: Array = zero + source(t - start)
            return value

        def f(t: float, y: Any = (), *others: Any) -> Array:
            state = np.asarray(y)
            if others or np.ndim(t) or (state.shape[:1] != y0.shape and state.size != y0.size):
                wanted = f"with a time and then a state of {counted(y0.size, 'number')}"
                raise spec.args.error(f"the solver must call f(t, y), {wanted}")
            if state.size != y0.size:  # SciPy's `vectorized`
                return np.transpose([f(t, column) for column in state.T])
            slope: Array = self.rhs.at(t, zero + state.ravel()) + forcing(t)
            return slope.reshape(state.shape)

        return forcing if role == "source" else f if role == "f" else self._jacobian

    def precision(self, size: Array) -> Precision:
        """Work out the precision from the digits of all that was printed so far."""
        precision = self.spec.precision
        for values, own in zip(np.transpose(self.printed), size, strict=False):
            digits = Digits.of([*values.real, *values.imag])
            if own > 0:
                precision = precision.printed(digits.last_of_largest, own, digits.may_be_single)
        return precision

    def _jacobian(self, t: float, y: Any) -> Array:
        state = states.in_doubles(np.ravel(y))
        return self._derivatives.at(t, state).reshape(state.size, -1)

    def _by_state(self, t: float, y: Any) -> Array:
        """Differentiate f, with the state's shape twice. Columns of states do not interact."""
        columns = np.reshape(y, (len(self.spec.state), -1)).T
        blocks = np.array([self._jacobian(t, column) for column in columns])
        whole: Array = np.einsum("aij,ab->iajb", blocks, np.eye(len(blocks)))
        return whole.reshape(2 * np.shape(y))

    @cached_property
    def _derivatives(self) -> Compiled:
        state = self.spec.state
        return Compiled([TIME, *state], [derivative(f, y) for f in self.spec.rhs for y in state])

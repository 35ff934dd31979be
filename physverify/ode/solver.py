"""Call an ODE solver as its spec says, and make states of whatever it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..checkers import states
from ..checkers.precision import Digits, Precision
from ..checkers.states import BadOutput
from ..checkers.trial import Integrate, Source
from ..checks import BadField
from ..diagnosis.stepper import STEPS_ADVICE, miscount
from ..equations.calling import Call, Printed, into_solver
from ..mathematics.expressions import derivative
from ..mathematics.program import Program
from ..phrases import listed, shown
from .spec import TIME, Spec

if TYPE_CHECKING:
    from ..mathematics.reference import Array

# Shares of the span at which an adaptive solver is asked for output. No step ends on them.
BETWEEN_STEPS = np.sort(np.arange(1, 14) * 0.6180339887 % 1)


class Output(NamedTuple):
    states: Array  # in rows; the last is the final one
    times: Array | None = None  # of the rows, since the start
    between: Array | None = None  # the states at BETWEEN_STEPS


class Solver:
    def __init__(self, spec: Spec, call: Call) -> None:
        self.spec, self.call = spec, call
        self.returns = spec.fields.get("returns", "final")
        self.rhs = Program([TIME, *spec.state], spec.rhs)
        self.smallest = 1.0  # of the unknowns' sizes, for atol
        self.calls = 0  # of source or f
        self.printed: list[Array] = []

    def integrator(self, start: float, *, whole: bool = False) -> Integrate:
        """As the studies call one. For an adaptive solver, the last argument is its tolerance."""

        def integrate(source: Source, y0: Any, span: float, level: Any) -> Array:
            output = self.run(start, source, y0, span, level)
            return output.states if whole else output.states[-1]

        return integrate

    def run(self, start: float, source: Source, y0: Array, span: float, level: Any) -> Output:
        spec, zero = self.spec, np.zeros_like(y0)

        def forcing(t: Any) -> Array:
            self.calls += 1
            if not isinstance(t, float) and np.ndim(t):
                return np.transpose([forcing(each) for each in t])
            return zero + source(t - start)

        def f(t: float, y: Any) -> Array:
            state = np.asarray(y)
            if state.shape[:1] != y0.shape and state.size != y0.size:
                raise spec.args.error(f"the solver calls f(t, y) with a y of shape {state.shape}")
            if state.size != y0.size:  # SciPy's `vectorized`
                return np.transpose([f(t, column) for column in state.T])
            slope: Array = self.rhs.at(t, zero + state.ravel()) + forcing(t)
            return slope.reshape(state.shape)

        def value_of(role: str) -> Any:
            if role.startswith("y0 "):
                part = y0[spec.parts[role[3:]]]
                return part.copy() if part.size > 1 else part.item()
            if role == "times" and spec.is_adaptive:
                return start + span * np.array([0, *BETWEEN_STEPS, 1])
            if role == "times":
                return np.linspace(start, start + span, level + 1)
            return {
                "source": forcing,
                "f": f,
                "jacobian": self._jacobian,
                "y0": y0.copy(),
                "t0": start,
                "t_end": start + span,
                "t_span": (start, start + span),
                "n_steps": level,
                "h": span / level,
                "tol": level,
                "atol": level * self.smallest,
            }[role]

        returned = self.call(spec.args.values(value_of))
        return self._read(returned, start, y0, span, level)

    def precision(self, size: Array) -> Precision:
        """From the digits of all that was printed so far."""
        precision = self.spec.precision
        for values, own in zip(np.transpose(self.printed), size, strict=False):
            digits = Digits.of([*values.real, *values.imag])
            if own > 0:
                precision = precision.printed(digits.last_of_largest, own, digits.significant)
        return precision

    def _jacobian(self, t: float, y: Any) -> Array:
        state = states.in_doubles(np.ravel(y))
        return self._derivatives.at(t, state).reshape(state.size, -1)

    @cached_property
    def _derivatives(self) -> Program:
        state = self.spec.state
        return Program([TIME, *state], [derivative(f, y) for f in self.spec.rhs for y in state])

    def _read(self, returned: Any, start: float, y0: Array, span: float, level: Any) -> Output:
        spec, times, dense = self.spec, None, None
        if isinstance(returned, Printed):
            self.printed.append(final := self._last_row(returned))
            return Output(final[None])
        if hasattr(returned, "t") and hasattr(returned, "y"):  # as solve_ivp gives it
            if not getattr(returned, "success", True):
                message = f"the solver gave up: {getattr(returned, 'message', 'no success')}"
                raise BadOutput("gave-up", message, "Look for a singularity, or for stiffness.")
            times, dense, returned = returned.t, getattr(returned, "sol", None), returned.y
        elif self.returns == "final":
            return Output(self._state(returned)[None])
        elif self.returns == "dense":
            dense = returned
        elif isinstance(returned, tuple) and self._starts_with_times(returned):
            times, returned = returned[0], returned[1] if len(returned) == 2 else returned[1:]
        if self.returns == "dense" and not callable(dense):
            raise BadField(f"the solver returned {shown(dense)}, not a function of t", "returns")

        def at(share: float) -> Array:
            return self._state(into_solver(dense, [start + share * span], {}))  # type: ignore[arg-type]

        between = None if dense is None else np.array(list(map(at, BETWEEN_STEPS)))
        if dense is returned:
            return Output(at(1.0)[None], None, between)
        rows = self._rows(returned, y0)
        if times is not None:
            times = np.asarray(times, float).ravel() - start
        if not spec.is_adaptive:
            return Output(_equal_steps(rows, times, y0, span, level))
        if spec.args.take("times") and len(rows) - BETWEEN_STEPS.size in (1, 2):
            return Output(rows[-1:], None, rows[-1 - BETWEEN_STEPS.size : -1])
        if times is not None and not abs(times[-1] - span) <= 1e-6 * span:
            message = f"the run ends at t = {start + times[-1]:.9g}, not at {start + span:.9g}"
            raise BadOutput("time-not-on-grid", message, "Shorten the last step to end on time.")
        return Output(
            rows, times if times is not None and len(times) == len(rows) else None, between
        )

    def _starts_with_times(self, returned: tuple[Any, ...]) -> bool:
        """As against one series for each unknown."""
        if (
            len(returned) < 2
            or np.ndim(returned[0]) != 1
            or len(returned[0]) != len(returned[1]) != self.spec.y0.size
        ):
            return False
        widths = sum(np.size(part) for part in returned[1:]) / len(returned[0])
        return bool(widths == self.spec.y0.size)

    def _numbers(self, value: Any, join: Callable[[list[Array]], Array]) -> Array:
        if isinstance(value, Mapping) and self.spec.parts.keys() <= value.keys():
            value = tuple(value[name] for name in self.spec.parts)
        parts = [
            states.as_numbers(part) for part in (value if isinstance(value, tuple) else [value])
        ]
        if not parts or any(part is None for part in parts):
            message = f"the solver returned {value!r:.60}, not an array of numbers"
            raise BadOutput("not-numbers", message, "Return the state, as an array or a list.")
        try:
            return join(parts) if isinstance(value, tuple) else parts[0]  # type: ignore[arg-type, return-value]
        except (ValueError, TypeError):
            raise self._misfit(listed(np.shape(part) for part in parts)) from None  # type: ignore[arg-type]

    def _state(self, value: Any) -> Array:
        state = self._numbers(value, lambda parts: np.concatenate(list(map(np.ravel, parts))))
        size = self.spec.y0.size
        if state.size > 3 * size and self.returns == "final":
            message = f"the solver returned {state.size} numbers for a state of {size}"
            raise BadField(
                f"{message}; if that is the whole run, add returns: trajectory", "solver"
            )
        if state.size != size:
            raise self._misfit(state.shape)
        return state.ravel()

    def _rows(self, value: Any, y0: Array) -> Array:
        rows = self._numbers(
            value, lambda parts: np.hstack([part.reshape(len(part), -1) for part in parts])
        )
        size = y0.size
        fits = rows.ndim > 0 and rows.size == len(rows) * size
        if rows.ndim == 2 and len(rows) == size and (not fits or np.array_equal(rows[:, 0], y0)):
            return rows.T
        if rows.size == size:
            raise BadField("the solver returned one state; write returns: final", "returns")
        if not fits or not rows.size:
            raise self._misfit(rows.shape)
        return rows.reshape(-1, size)

    def _last_row(self, columns: Printed) -> Array:
        """By name; or else all the columns in their order, with the time first if there is one more."""
        spec, names = self.spec, list(columns)
        if all(name in columns for name in spec.parts):
            values = [
                np.ravel(columns[name])[part.start - part.stop :]
                for name, part in spec.parts.items()
            ]
            return self._state(tuple(values))
        if all(name in columns for name in spec.names):
            names = spec.names
        elif len(names) == 1 and np.size(columns[names[0]]) == spec.y0.size:
            return self._state(columns[names[0]])
        elif not all(map(str.isdigit, names)) or len(names) - spec.y0.size not in (0, 1):
            raise spec.args.error(
                f"its output has {listed(names)}, and the state is {listed(spec.names)}; print those "
                "names, or say which is which, as in columns: {" + f"{spec.names[0]}: 2}}"
            )
        return self._state([np.ravel(columns[name])[-1] for name in names[-spec.y0.size :]])

    def _misfit(self, shape: object) -> BadOutput:
        names = self.spec.names
        message = f"wrong shape: the solver returned {shape}, for a state of {len(names)}"
        return BadOutput("wrong-shape", message, f"A state is {listed(names)}, in that order.")


def _equal_steps(rows: Array, times: Array | None, y0: Array, span: float, steps: int) -> Array:
    """The steps + 1 states, of which the solver may have left out the first."""
    starts_at_y0 = np.array_equal(rows[0], y0.astype(rows.dtype))
    if len(rows) == steps and not starts_at_y0:
        rows = np.vstack([y0.astype(rows.dtype), rows])
    if abs(len(rows) - 1 - steps) == 1:
        words, entries = miscount({steps: len(rows) - 1 - steps})
        fault = BadOutput("wrong-steps", words, STEPS_ADVICE)
        fault.result.diagnosis = entries
        raise fault
    if len(rows) != steps + 1:
        message = f"wrong shape: the solver returned {len(rows)} states for {steps} steps"
        raise BadOutput("wrong-shape", message, "A trajectory is n_steps + 1 states, y0 first.")
    if times is not None:
        grid = np.linspace(0, span, steps + 1)[-len(times) :]
        if times.shape != grid.shape or not np.abs(times - grid).max() < 0.1 * span / steps:
            message = f"the times that the solver returns are not those of {steps} equal steps"
            raise BadOutput("time-not-on-grid", message, STEPS_ADVICE)
    return rows

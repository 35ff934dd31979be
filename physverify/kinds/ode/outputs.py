"""Make states of whatever an ODE solver returns or prints."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...convergence.diagnosis.steps import Miscount
from ...convergence.states import BadOutput
from ...core.phrases import listed, shown
from ...numerics.arrays import Array, as_numbers
from ...numerics.reference import GOLDEN
from ...user_code.solver_calls import Printed, into_solver
from .spec import OdeSpec

# Shares of the span at which an adaptive solver is asked for output. No step ends on them.
BETWEEN_STEPS = np.sort(np.arange(1, 14) * GOLDEN % 1)


class SolverOutput(NamedTuple):
    states: Array  # in rows; the last is the final one
    times: Array | None = None  # of the rows, since the start
    between: Array | None = None  # the states at BETWEEN_STEPS


class RequestedRun(NamedTuple):
    """The run that a solver was asked for."""

    spec: OdeSpec
    start: float
    y0: Array
    span: float
    level: Any  # the number of steps, or the tolerance
    slope: Callable[[float], Array]  # at y0, by the time since the start

    def read(self, returned: Any) -> SolverOutput:
        form, times, dense = self.spec.returns, None, None
        if isinstance(returned, Printed):
            return SolverOutput(self._last_row(returned)[None])
        is_record = hasattr(returned, "t") and hasattr(returned, "y")
        if is_record and not isinstance(returned, tuple):  # as solve_ivp gives it
            if not getattr(returned, "success", True):
                message = f"the solver gave up: {getattr(returned, 'message', 'no success')}"
                raise BadOutput("gave-up", message, "Look for a singularity, or for stiffness.")
            times, dense, returned = returned.t, getattr(returned, "sol", None), returned.y
        elif form == "final":
            return SolverOutput(self._state(returned)[None])
        elif form == "dense":
            dense = returned
        elif self._starts_with_times(returned):
            times, returned = returned[0], returned[1] if len(returned) == 2 else returned[1:]
        if form == "dense" and not callable(dense):
            raise BadField(f"the solver gave {shown(dense)}, not a function of t", "returns")
        between = None if dense is None else self._sampled(dense, BETWEEN_STEPS)
        if form == "dense":
            return SolverOutput(self._sampled(dense, [1.0]), None, between)
        rows = self._rows(returned)
        times = None if times is None else np.asarray(times, float).ravel() - self.start
        if self.spec.is_adaptive:
            return self._adaptive(SolverOutput(rows, times, between))
        return SolverOutput(self._equal_steps(rows, times))

    def _sampled(self, dense: Any, shares: Any) -> Array:
        times = (self.start + share * self.span for share in shares)
        return np.array([self._state(into_solver(dense, [t], {})) for t in times])

    def _adaptive(self, output: SolverOutput) -> SolverOutput:
        rows, times, _ = output
        if self.spec.args.take("times") and len(rows) - BETWEEN_STEPS.size in (1, 2):
            return SolverOutput(rows[-1:], None, rows[-1 - BETWEEN_STEPS.size : -1])
        if times is not None and not abs(times[-1] - self.span) <= 1e-6 * self.span:
            ended, due = self.start + times[-1], self.start + self.span
            message = f"the run ends at t = {ended:.9g}, not at {due:.9g}"
            raise BadOutput("time-not-on-grid", message, "Shorten the last step to end on time.")
        return output if times is None or len(times) == len(rows) else output._replace(times=None)

    def _equal_steps(self, rows: Array, times: Array | None) -> Array:
        """Make the steps + 1 states, of which the solver may have left out the first."""
        steps, first = self.level, self.y0.astype(rows.dtype)
        if len(rows) == steps and self._lacks_first(rows, first):
            rows = np.vstack([first, rows])
        if abs(extra := len(rows) - 1 - steps) == 1:
            raise Miscount({steps: extra}).stop()
        if extra:
            message = f"wrong shape: the solver returned {len(rows)} states for {steps} steps"
            raise BadOutput("wrong-shape", message, "A trajectory is n_steps + 1 states, y0 first.")
        if times is not None:
            grid = np.linspace(0, self.span, steps + 1)[-len(times) :]
            if times.shape != grid.shape or not np.abs(times - grid).max() < 0.1 * grid[-1] / steps:
                message = f"the times that the solver returns are not those of {steps} equal steps"
                raise BadOutput("time-not-on-grid", message, "Check how it builds them.")
        return rows

    def _lacks_first(self, rows: Array, first: Array) -> bool:
        """Tell whether the missing state is the first. From rest, an Euler step gives y0 again."""
        h = self.span / self.level
        leading = int(np.cumprod((rows == first).all(axis=1)).sum())
        ahead = (first + h * self.slope(k * h) for k in range(leading))
        return all(np.array_equal(state.astype(first.dtype), first) for state in ahead)

    def _starts_with_times(self, returned: Any) -> bool:
        """Tell whether a tuple is times and states, and not one series for each unknown."""
        if not isinstance(returned, tuple) or len(returned) < 2 or np.ndim(returned[0]) != 1:
            return False
        return sum(np.size(part) for part in returned[1:]) == len(returned[0]) * self.y0.size

    def _joined(self, value: Any, join: Callable[[list[Array]], Array]) -> Array:
        """Make one array of a value that may be in parts, as a tuple or by name."""
        if isinstance(value, Mapping) and self.spec.parts.keys() <= value.keys():
            value = tuple(value[name] for name in self.spec.parts)
        given = value if isinstance(value, tuple) else (value,)
        parts = [array for part in given if (array := as_numbers(part)) is not None]
        if not 0 < len(parts) == len(given):
            message = f"the solver returned {shown(value)}, not an array of numbers"
            raise BadOutput("not-numbers", message, "Return the state, as an array or a list.")
        try:
            return join(parts) if parts[1:] else parts[0]
        except (ValueError, TypeError):
            raise self._misfit(listed(part.shape for part in parts)) from None

    def _state(self, value: Any) -> Array:
        state = self._joined(value, lambda parts: np.concatenate(list(map(np.ravel, parts))))
        if state.size > 3 * self.y0.size and self.spec.returns == "final":
            raise BadField(
                f"it returned {state.size} numbers for a state of {self.y0.size}; if that is the "
                "whole run, add returns: trajectory",
                "solver",
            )
        if state.size != self.y0.size:
            raise self._misfit(state.shape)
        return state.ravel()

    def _rows(self, value: Any) -> Array:
        rows = self._joined(value, lambda parts: np.hstack([x.reshape(len(x), -1) for x in parts]))
        size = self.y0.size
        fits = rows.ndim > 0 and 0 < rows.size == len(rows) * size
        is_by_unknown = rows.ndim == 2 and len(rows) == size and rows.size > 0
        if is_by_unknown and (not fits or np.array_equal(rows[:, 0], self.y0)):
            return rows.T
        if rows.size == size:
            raise BadField("the solver returned one state; write returns: final", "returns")
        if not fits:
            raise self._misfit(rows.shape)
        return rows.reshape(-1, size)

    def _last_row(self, columns: Printed) -> Array:
        """Read the final state by name, or else in the columns' order, after any for the time."""
        spec, names, size = self.spec, list(columns), self.y0.size
        is_unnamed = all(map(str.isdigit, names))
        clock = "1" if is_unnamed and len(names) == size + 1 else "t"
        if clock in columns:
            self._require_end(as_numbers(np.ravel(columns[clock])[-1]), is_unnamed)
        if all(name in columns for name in spec.parts):
            ends = ((name, part.start - part.stop) for name, part in spec.parts.items())
            return self._state(tuple(np.ravel(columns[name])[last:] for name, last in ends))
        if all(name in columns for name in spec.names):
            names = spec.names
        elif len(names) == 1 and np.size(columns[names[0]]) == size:
            return self._state(columns[names[0]])
        elif not is_unnamed or len(names) - size not in (0, 1):
            raise spec.args.error(
                f"its output has {listed(names)}, and the state is {listed(spec.names)}; print "
                f"those names, or say which is which, as in columns: {{{spec.names[0]}: 2}}"
            )
        return self._state([np.ravel(columns[name])[-1] for name in names[-size:]])

    def _require_end(self, last: Any, may_be_count: bool) -> None:
        """Refuse a last row that is not at the end. The studies name a miss of one step."""
        due, slack = (
            self.start + self.span,
            self.span / (20 if self.spec.is_adaptive else self.level),
        )
        if last is None or abs(last - due) <= 1.5 * slack + 1e-2 * abs(due):
            return
        if not (may_be_count and abs(last - self.level) <= 1):
            raise self.spec.args.error(
                f"the last row's time seems to be {last:.6g}, not {due:.6g}; print the final state "
                "last, under the unknowns' names"
            )

    def _misfit(self, shape: object) -> BadOutput:
        names = self.spec.names
        message = f"wrong shape: the solver returned {shape}, for a state of {len(names)}"
        return BadOutput("wrong-shape", message, f"A state is {listed(names)}, in that order.")

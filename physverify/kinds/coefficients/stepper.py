"""Read the Butcher table out of a function that takes one explicit step.

From y = 0 with h = 1, the i-th slope that it asks for is the i-th unit vector. The states that it
asks at are then the rows of A, the times are c, and the result is b. One that follows no table
must still be a method: on a real problem, a short step must follow the slope.
"""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...checks import Stopped
from ...convergence.states import BadOutput
from ...core.phrases import shown
from ...core.reasons import result_for
from ...numerics.arrays import Array, as_numbers
from ...numerics.coefficients import written
from ...user_code.solver_calls import Call, calling, may_be_a_long_step
from .given_numbers import argument_names
from .keys import TABLEAU

_SIZE = 67  # of the state: one component for each stage, and the last to follow y itself
_NAMES = ("f", "t", "y", "h", "t0", "y0", "dt", "t_end", "n_steps")
# A real problem decays so slowly that over these steps even Euler's slope is within _CONSISTENT.
# The long ones serve an iteration with a loose tolerance, and the short ones a projection.
_DECAY, _STEPS, _CONSISTENT = 0.01, (1.0, 0.1, 0.01, 0.001), 1e-3
_STEPPED = 0.75  # of the components; the others may be boundary values or ghost cells


class _NoTable(Exception):
    """The stepper follows no table, for the reason given."""


class _Step(NamedTuple):
    """What one step asked for and returned, in shares of the step's length."""

    states: Array  # a row for each stage, then one for each vector that was returned
    times: Array
    of_y: Array  # each row's multiple of the state at the start

    @property
    def stages(self) -> int:
        return len(self.times)


def table_of(function: Callable[..., Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Read a stepper's table, as the keys of an entry. Raise `Stopped` if it follows none."""
    args = fields.get("args", TABLEAU.default("args"))
    names = argument_names(args, _NAMES)
    call = calling(function, args, fields.get("options", {}))
    try:
        return _table(call, 2.0 if {"t", "t0"} & set(names) else 0.0, "embedded_order" in fields)
    except _NoTable as problem:
        why = str(problem)
    except Exception as problem:
        if not may_be_a_long_step(problem):
            raise
        why = f"our made-up slopes make it raise {type(problem).__name__}"
    _require_a_method(call)
    raise no_table(why)


def _table(call: Call, start: float, has_embedded: bool) -> dict[str, Any]:
    identity = np.eye(_SIZE)
    unit = _step(call, 0.0, 1.0, identity)
    s, slack = unit.stages, 1e3 * np.finfo(unit.states.dtype).eps * (1 + np.abs(unit.states).max())

    slopes = np.random.default_rng(0).uniform(-1, 1, (_SIZE, _SIZE))
    slopes[:, -1] = 0
    mixed = _step(call, 0.0, 1.0, slopes)
    due = unit.states @ slopes[:-1, :-1]
    if mixed.states.shape != due.shape or not np.allclose(mixed.states, due, 0, s * slack):
        raise _NoTable("its stages are not fixed sums of the slopes")
    shorter = _step(call, start, 0.25, identity)
    if shorter.states.shape != unit.states.shape:
        raise _NoTable("the number of stages changes with the step")
    _require_the_same(unit, shorter, start, slack)

    results = [row for row, share in zip(unit.states[s:], unit.of_y[s:], strict=True) if share]
    errors = [row for row, share in zip(unit.states[s:], unit.of_y[s:], strict=True) if not share]
    table = {"A": unit.states[:s, :s], "b": results[0][:s]}
    if np.isfinite(unit.times).all():  # f was given a time
        table["c"] = unit.times
    # Slopes that are handed back for the next step are no estimate of the error.
    errors = [row for row in errors if np.count_nonzero(row) > 1]
    if has_embedded and (results[1:] or errors):
        table |= {"embedded": results[1][:s]} if results[1:] else {"error": errors[0][:s]}
    return table


def _step(call: Call, t: float, h: float, slopes: Array) -> _Step:
    asked: list[tuple[float, Array]] = []

    def f(*arguments: Any) -> Array:
        state = _state_among(arguments)
        if len(asked) == _SIZE - 1:
            raise _NoTable(f"it calls f over {_SIZE - 1} times, as an iteration would")
        time = next((each for each in arguments if np.ndim(each) == 0), np.nan)
        asked.append((float(time), state))
        return np.asarray(slopes[len(asked) - 1].copy())

    results = _stepped(call, f, t, np.eye(_SIZE)[-1], h)
    if not asked or not any(state[-1] and state[:-1].any() for state in results):
        raise _NoTable("it takes no step with our made-up slopes")
    rows = np.array([*(state for _, state in asked), *results], results[0].dtype)
    times = np.array([time for time, _ in asked])
    if not np.isfinite(rows).all():
        raise _NoTable("our made-up slopes make it give NaN or infinity")
    return _Step(rows[:, :-1] / h, (times - t) / h, rows[:, -1])


def _require_a_method(call: Call) -> None:
    """Fail a stepper that does not move y by h f, for any short step of a slow, smooth problem."""
    rng = np.random.default_rng(0)
    # What a limiter or a projection guards is kept: y is positive, and its length or its sum is 1.
    shares, drift = rng.uniform(1, 2, _SIZE), rng.uniform(-0.5, 0.5, _SIZE)
    kept = np.column_stack([shares, np.ones(_SIZE)])
    drift -= kept @ np.linalg.lstsq(kept, drift, rcond=None)[0]
    for h, size in product(_STEPS, (shares.sum(), np.linalg.norm(shares))):
        y, slope = shares / size, drift / size

        def f(*arguments: Any, y: Array = y, slope: Array = slope) -> Array:
            return np.asarray(slope - _DECAY * (_state_among(arguments) - y))

        results = _stepped(call, f, 0.0, y, h)
        misses = [np.quantile(np.abs((new - y) / h - slope), _STEPPED) for new in results]
        if any(miss <= _CONSISTENT * np.abs(slope).max() for miss in misses):
            return
    if not np.isfinite(results[0]).all():
        raise Stopped(result_for("non-finite", "the step gives NaN or infinity"))
    of_y, of_slope = (round(float(results[0] @ v / (v @ v)), 4) + 0 for v in (y, h * slope))
    message = (
        f"this is no method: a step of h = {h:g} gives about {of_y:.4g} y "
        f"{'-' if of_slope < 0 else '+'} {abs(of_slope):.4g} h f(y), and must give y + h f(y)"
    )
    advice = "It returns the change alone; add y to that." if (of_y, of_slope) == (0, 1) else ""
    evidence = {"miss": float(misses[0])}
    raise Stopped(result_for("conditions-broken", message, advice, evidence=evidence))


def _state_among(arguments: tuple[Any, ...]) -> Array:
    state = next((each for each in arguments if np.size(each) == _SIZE), None)
    if state is None:
        raise no_table("it calls f on a part of the state")
    return np.array(state).ravel()


def _stepped(call: Call, f: Callable[..., Array], t: float, y: Array, h: float) -> list[Array]:
    """Take one step from a copy of y, and give each vector of its size that comes back."""
    y = y.copy()
    values = {"f": f, "y": y, "y0": y, "t": t, "t0": t, "h": h, "dt": h, "t_end": t + h}
    with np.errstate(all="ignore"):
        returned = call({**values, "n_steps": 1})
    if not (results := _states_in(y if returned is None else returned)):
        message = f"for a state of {_SIZE} numbers, the stepper returns {shown(returned)}"
        raise BadOutput("wrong-shape", message, "Return the new state, alone or in a tuple.")
    return results


def _states_in(returned: Any) -> list[Array]:
    array = None if isinstance(returned, tuple) else as_numbers(returned)
    if array is None:
        if not isinstance(returned, tuple | list):
            named = returned if isinstance(returned, Mapping) else getattr(returned, "__dict__", {})
            returned = [part for part in named.values() if as_numbers(part) is not None]
        return [state for part in returned for state in _states_in(part)]
    if array.shape == (_SIZE, 2):
        array = array.T
    return [array.reshape(-1, _SIZE)[-1].real] if array.size in (_SIZE, 2 * _SIZE) else []


def _require_the_same(unit: _Step, shorter: _Step, start: float, slack: float) -> None:
    """Check that a shorter, later step has the same table, which a lost h or t would change."""
    s = unit.stages
    for row, share in enumerate(shorter.of_y[: s + 1]):
        if abs(share - 1) > slack and (row < s or share):
            where = f"stage {row + 1}" if row < s else "the result"
            raise _differs(f"{where} starts from {written(float(share))} times y, and not from y")
    for row, column in np.argwhere(np.abs(shorter.states - unit.states)[: s + 1] > slack):
        name = f"A[{row}][{column}]" if row < s else f"b[{column}]"
        first, second = (written(float(step.states[row, column])) for step in (unit, shorter))
        raise _differs(f"{name} is {first} with h = 1, and {second} with h = 1/4; see its factor h")
    for stage in np.flatnonzero(np.abs(shorter.times - unit.times) > slack):
        found, due = (written(start + step.times[stage] / 4) for step in (shorter, unit))
        raise _differs(
            f"from t = {start:g} with h = 1/4, stage {stage + 1} is evaluated at {found}, and "
            f"not at {due}; see its t and its factor h"
        )


def _differs(message: str) -> Stopped:
    return Stopped(result_for("table-varies", message))


def no_table(why: str) -> Stopped:
    message = f"no table can be read from this stepper: {why}"
    advice = "Only explicit one-step methods give theirs up. Give A and b, or use kind: ode."
    return Stopped(result_for("unreadable-method", message, advice))

"""States as arrays: those that a spec gives us, and those that a solver returns."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import InputError, Stopped
from ..core.reasons import result_for
from ..numerics.arrays import Array, as_numbers
from ..numerics.precision import DEFAULT_FLOOR
from ..numerics.reference import GOLDEN
from .measurements import Obstacle

# Shares of a span at which to sample a solution. They are irregular, to miss no periodic one.
SHARES = sorted([1.0, *(k * GOLDEN % 1 for k in range(24))])

Source = Callable[[float], Any]
Rhs = Callable[[Any, Any], Any]
Integrate = Callable[[Source, Any, float, Any], Any]


class BadOutput(Stopped):
    """The solver returned something that cannot be compared with the solution."""

    def __init__(self, reason: str, message: str, advice: str, *diagnosis: dict[str, Any]) -> None:
        super().__init__(result_for(reason, message, advice, diagnosis=list(diagnosis)))
        self.obstacle = Obstacle(reason, message, advice, diagnosis)


def own_scales(size: Array, at_least: Any = None) -> Array:
    """Give each component's scale. One that is zero by symmetry borrows the largest.

    `at_least` is the spec's `scale`, if it gives one.
    """
    scales = np.where(size > 0, size, size.max() or 1.0)
    if at_least is not None:
        scales = np.maximum(scales, np.abs(spec_state("scale", at_least)).ravel())
    return scales


def spec_state(name: str, value: Any) -> Array:
    state = as_numbers(value)
    if state is None or not state.size or not np.isfinite(state).all():
        raise InputError(f"{name} must be finite numbers, not {value!r:.80}")
    return state


def spec_slope(rhs_ref: Callable[[float, Any], Any], t: float, state: Array) -> Array:
    """Evaluate the spec's dy/dt, and refuse it unless it has the shape of the state."""
    slope = spec_state(f"rhs_ref at t = {t:g}", rhs_ref(t, handed_over(in_doubles(state))))
    if slope.shape != state.shape and not slope.size == state.size == 1:
        raise InputError(f"rhs_ref returns shape {slope.shape} for a state of shape {state.shape}")
    return slope.reshape(state.shape)


def shaped_like(state: Array, value: Array, name: str) -> Array:
    """Shape a value that the spec gives for each component, or once for all."""
    if value.size not in (1, state.size):
        raise InputError(f"{name} has shape {value.shape}, and the state {state.shape}")
    return np.resize(value, state.shape)


def in_doubles(state: Array) -> Array:
    return state.astype(complex if state.dtype.kind == "c" else float)


def handed_over(state: Array) -> Any:
    """Copy a state for the user's code to modify. A lone number stays a number."""
    return np.array(state)[()]


def solver_output(value: Any, shape: tuple[int, ...], state_size: int) -> Array:
    """Make an array of that shape from what a solver returned. One unknown may have any layout."""
    output = as_numbers(value)
    if output is None:
        message = f"the solver returned {value!r:.60}, not an array of numbers"
        raise BadOutput("not-numbers", message, "Return the state, as an array or a list.")
    if output.shape != shape and not (state_size == 1 and output.size == math.prod(shape)):
        message = f"wrong shape: the solver returned {output.shape}, and {shape} is expected"
        advice = "A state has the shape of y0. A trajectory is n_steps + 1 states, y0 first."
        raise BadOutput("wrong-shape", message, advice)
    return output.reshape(shape)


def require_real(path: Array, epsilon: float) -> Array:
    """Refuse states, in rows, whose imaginary part is more than round-off."""
    if path.dtype.kind != "c":
        return path
    imaginary, real = np.abs(path.imag).max(axis=0), np.abs(path.real).max(axis=0)
    # A transform spreads the largest component's round-off over all of them. What stays under
    # this bound still counts as error, on each component's own scale.
    stray = imaginary > max(DEFAULT_FLOOR, 100 * epsilon) * real.max()
    if stray.any():
        worst = imaginary[stray].max()
        message = f"the solver returned an imaginary part of {worst:.1e} for a real solution"
        advice = "Look for a root or logarithm of a negative number, or an unbalanced transform."
        raise BadOutput("imaginary-part", message, advice)
    return path


def sizes_along(solution: Callable[[float], Array], start: float, end: float) -> Array:
    """Find each component's largest magnitude between two times."""
    values = [solution(start + share * (end - start)) for share in SHARES]
    largest: Array = np.abs(values).max(axis=0).ravel()
    return largest


def component_name(index: int, shape: tuple[int, ...]) -> str:
    """Name a component by its place in the state. A lone number needs no name."""
    if math.prod(shape) == 1:
        return ""
    return f"y[{', '.join(map(str, np.unravel_index(index, shape)))}]"


def size_of_terms(measure: Callable[[Array], Array], state: Array) -> Array:
    """Sum |y_i dQ/dy_i|, which is the size of the terms of Q even where they cancel."""
    nudge, base = 1e-6, measure(state)
    total = np.zeros(base.shape)
    for index in np.ndindex(state.shape):
        moved = in_doubles(state)
        moved[index] *= 1 - nudge
        total += np.abs(measure(moved) - base) / nudge
    return np.where(np.isfinite(total), total, 0.0)

"""Judge a refinement study from its step sizes and errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .checks import InputError, OrderResult
from .convergence.measurements import Claim, Measurements, Obstacle
from .convergence.policy import GIVEN_ERRORS
from .convergence.study import Study
from .convergence.wording import result_of
from .core.statements import stating
from .numerics.arrays import Array, checked_number
from .numerics.precision import DEFAULT_FLOOR, Precision, RoundOff, epsilon_of
from .numerics.slopes import Level, fit, orders_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

MAX_LEVELS = 1000


class _Assumed(float):
    """A default that can be told from the same number given on purpose."""


_UNIT = _Assumed(1)


@stating
def check_order(
    hs: ArrayLike,
    errors: ArrayLike,
    expected: float | str,
    *,
    tol_low: float | None = None,
    tol_high: float | None = None,
    floor: float = DEFAULT_FLOOR,
    fit_points: int = 4,
    scale: float = _UNIT,
    tol: float | None = None,
    atol: float | None = None,
    dtype: DTypeLike | None = None,
) -> OrderResult:
    """Judge whether `errors` fall like `hs` to the power `expected`, which may be "spectral".

    The order may be `tol_low` (0.3) below the claim. A steady order above the claim passes
    with a note, unless `tol_high`, or `tol` for both sides, is given. `scale` is the size of the
    solution, `floor` the round-off for a solution of size 1, and `dtype` the precision that the
    solver works in (by default, that of `errors`). `atol` bounds the finest error.

    >>> check_order([0.4, 0.2, 0.1], [1.6e-2, 4e-3, 1e-3], 2).status
    'PASS'
    >>> check_order([0.4, 0.2, 0.1], [1.6e-2, 8e-3, 4e-3], 2).reason
    'order-too-low'
    """
    claim = Claim.of_order(
        GIVEN_ERRORS,
        expected,
        tol_low=tol_low,
        tol_high=tol_high,
        tol=tol,
        fit_points=fit_points,
        atol=atol,
    )
    measured = given_errors(hs, errors, floor, scale, dtype)._replace(
        is_scale_known=scale is not _UNIT,
        is_scale_assumed=True,
        precision=Precision(floor, is_stated=floor != DEFAULT_FLOOR),
    )
    return result_of(Study.decided(claim, measured))


@stating
def check_exact(
    hs: ArrayLike,
    errors: ArrayLike,
    *,
    floor: float = DEFAULT_FLOOR,
    scale: float = 1.0,
    dtype: DTypeLike | None = None,
) -> OrderResult:
    """Give EXACT if every error is round-off for a solution of size `scale`, or else FAIL."""
    measured = given_errors(hs, errors, floor, scale, dtype, distinct=False)
    return result_of(Study.decided(Claim(GIVEN_ERRORS), measured))


def fit_order(hs: ArrayLike, errors: ArrayLike) -> float:
    """Fit the least-squares slope of log(error) against log(h), over all levels."""
    return fit(_pair_up(hs, errors)).order


def pairwise_orders(hs: ArrayLike, errors: ArrayLike) -> Array:
    """Give the order between each level and the next, in the order given."""
    return np.array(orders_of(_pair_up(hs, errors)), dtype=float)


def given_errors(
    hs: ArrayLike,
    errors: ArrayLike,
    floor: float,
    scale: float,
    dtype: DTypeLike | None,
    *,
    distinct: bool = True,
) -> Measurements:
    """Take errors that the user worked out as a study's measurements. This is not public."""
    floor, scale = (
        checked_number("floor", floor),
        checked_number("scale", abs(scale), positive=True),
    )
    steps, values = _numbers("hs", hs), _numbers("errors", errors)
    roundoff = RoundOff.of(epsilon_of(values.dtype if dtype is None else dtype), floor)
    if values.ndim != 1:
        message = f"wrong shape: errors has shape {values.shape}, not one number for each level"
        return Measurements(obstacle=Obstacle("wrong-shape", message, "Take a norm at each level."))
    advice = "An error is a size: take abs() or a norm of the difference."
    if np.any(values.imag):
        message = f"an error has an imaginary part: {values[values.imag != 0][0]:.3g}"
        return Measurements(obstacle=Obstacle("imaginary-part", message, advice))
    if np.any(values.real < 0):
        message = f"an error is negative: {values.real[values.real < 0][0]:.3g}"
        return Measurements(obstacle=Obstacle("negative-error", message, advice))
    if steps.shape != values.shape or not steps.size:
        return _unusable([], f"{steps.size} step sizes for {values.size} errors")
    levels = sorted(_pair_up(steps, values), key=lambda level: -level.h)
    if not all(0 < level.h < math.inf for level in levels):
        return _unusable(levels, "a step size is not a positive, finite number")
    if distinct and len({math.log(level.h) for level in levels}) < len(levels):
        return _unusable(levels, "a step size is repeated")
    return Measurements(levels, scale, roundoff, asked_error=levels[-1].error)


def _unusable(levels: Sequence[Level], why: str) -> Measurements:
    """Say that nothing can be measured. A NaN among the errors is a failure all the same."""
    reason, message = "unusable-steps", f"unusable step sizes: {why}"
    if not all(math.isfinite(level.error) for level in levels):
        reason, message = "non-finite", f"an error is not finite (NaN or infinity)\n{message}"
    advice = "Give one distinct, positive h for each error."
    return Measurements(levels, obstacle=Obstacle(reason, message, advice))


def _pair_up(hs: ArrayLike, errors: ArrayLike) -> list[Level]:
    steps, values = _numbers("hs", hs).real, _numbers("errors", errors).real
    if steps.ndim != 1 or steps.shape != values.shape:
        raise InputError(f"hs has shape {steps.shape} and errors {values.shape}; give two lists")
    if steps.size > MAX_LEVELS:
        raise InputError(f"{steps.size} levels; a study may have at most {MAX_LEVELS}")
    return [Level(float(h), float(error)) for h, error in zip(steps, values, strict=True)]


def _numbers(name: str, values: Any) -> Array:
    """Make an array of floats, or of complex numbers. None is NaN, as in the JSON report."""
    try:
        array = np.asarray(values if hasattr(values, "__array__") else list(values))
        array = array if array.dtype.kind in "fc" else array.astype(float)
    except (TypeError, ValueError) as problem:
        raise InputError(f"{name} must be a list with one number for each level") from problem
    return array[:, 0] if array.shape[1:] == (1,) else array

"""Judge a refinement study from its step sizes and errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .checks import EXACT, FAIL, INCONCLUSIVE, InputError, OrderResult
from .convergence import wording
from .convergence.trend import judge
from .core.statements import stating
from .numerics.arrays import checked_number
from .numerics.precision import DEFAULT_FLOOR, RoundOff, epsilon_of
from .numerics.slopes import Claim, Level, fit, orders_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

MAX_LEVELS = 1000


@stating
def check_order(
    hs: ArrayLike,
    errors: ArrayLike,
    expected: float,
    *,
    tol_low: float | None = None,
    tol_high: float | None = None,
    floor: float = DEFAULT_FLOOR,
    fit_points: int = 4,
    scale: float = 1.0,
    tol: float | None = None,
    atol: float | None = None,
    dtype: DTypeLike | None = None,
) -> OrderResult:
    """Judge whether `errors` fall like `hs` to the power `expected`.

    The order may be `tol_low` (0.3) below the claim. A steady order above the claim passes
    with a note, unless `tol_high`, or `tol` for both sides, is given. `scale` is the size of the
    solution, `floor` the round-off for a solution of size 1, and `dtype` the precision that the
    solver works in (by default, that of `errors`). `atol` bounds the finest error.

    >>> check_order([0.4, 0.2, 0.1], [1.6e-2, 4e-3, 1e-3], 2).status
    'PASS'
    >>> check_order([0.4, 0.2, 0.1], [1.6e-2, 8e-3, 4e-3], 2).reason
    'order-too-low'
    """
    claim = claim_of(expected, tol_low=tol_low, tol_high=tol_high, tol=tol, fit_points=fit_points)
    study = read_study(hs, errors, floor, scale, dtype, distinct=True)
    if isinstance(study, OrderResult):
        study.expected = claim.order
        return study
    result = judge_order(study, claim)
    return apply_atol(result, study.levels[-1].error, atol)


@stating
def check_exact(
    hs: ArrayLike,
    errors: ArrayLike,
    *,
    floor: float = DEFAULT_FLOOR,
    scale: float = 1.0,
    dtype: DTypeLike | None = None,
) -> OrderResult:
    """EXACT if every error is round-off for a solution of size `scale`, otherwise FAIL."""
    study = read_study(hs, errors, floor, scale, dtype)
    return study if isinstance(study, OrderResult) else judge_exact(study, {})


def fit_order(hs: ArrayLike, errors: ArrayLike) -> float:
    """The least-squares slope of log(error) against log(h), over all levels."""
    return fit(_pair_up(hs, errors)).order


def pairwise_orders(hs: ArrayLike, errors: ArrayLike) -> NDArray[np.float64]:
    """The order between each level and the next, in the order given."""
    return np.array(orders_of(_pair_up(hs, errors)), dtype=float)


# The rest serves the studies, and is not public.


class Study(NamedTuple):
    levels: list[Level]  # coarse to fine
    scale: float
    roundoff: RoundOff


def claim_of(
    expected: float,
    *,
    tol_low: float | None = None,
    tol_high: float | None = None,
    tol: float | None = None,
    fit_points: int = 4,
) -> Claim:
    expected = checked_number("the expected order", expected, positive=True)
    if tol is not None:
        tol_low = tol_high = tol
    # For a claim under 0.6, the default 0.3 would accept an error that hardly falls.
    below = min(0.3, expected / 2) if tol_low is None else checked_number("tol_low", tol_low)
    above = 1.0 if tol_high is None else checked_number("tol_high", tol_high, infinite=True)
    if below >= expected:
        raise InputError(f"a tolerance of {below:g} on order {expected:g} accepts a constant error")
    if checked_number("fit_points", fit_points) < 2:
        raise InputError(f"fit_points must be at least 2, not {fit_points}")
    # It takes three levels to tell a steady order from a coincidence.
    points = max(3, int(fit_points))
    return Claim(expected, expected - below, expected + above, tol_high is not None, points)


def judge_order(study: Study, claim: Claim) -> OrderResult:
    relative = [level._replace(error=level.error / study.scale) for level in study.levels]
    judgement = judge(relative, claim, study.roundoff)
    message, advice = wording.describe(
        judgement, study.levels, claim, study.scale, study.roundoff.floor
    )
    result = _result(judgement.status, message, judgement.reason, study, judgement.aside)
    result.expected, result.fitted = claim.order, judgement.order
    result.acceptance, result.advice = wording.describe_claim(claim), advice
    result.supports_claim = judgement.supports_claim
    if math.isfinite(judgement.standard_error):
        result.evidence["standard_error"] = judgement.standard_error
    return result


def judge_exact(study: Study, aside: dict[int, str]) -> OrderResult:
    errors = [level.error for index, level in enumerate(study.levels) if index not in aside]
    bound = study.roundoff.floor * study.scale
    if not all(map(math.isfinite, errors)):
        status, reason, headline = FAIL, "non-finite", "the error is not finite (NaN or infinity)"
    elif max(errors) <= bound:
        status, reason = EXACT, "exact"
        headline = f"reproduced to round-off (largest error {max(errors):.1e})"
    else:
        status, reason = FAIL, "not-exact"
        headline = f"should be exact, but the error reaches {max(errors):.1e}"
    if status == FAIL or aside:
        headline += "\n" + wording.describe_levels(study.levels, aside)
    result = _result(status, headline, reason, study, aside)
    result.acceptance = f"every error at most {bound:.1e} (round-off)"
    if reason == "not-exact":
        result.advice = (
            "An error that stays the same points to the equations: a coefficient, a sign or a "
            "boundary value. One that shrinks with h points to a stage time or a weight. "
            "If the solver iterates only to a tolerance, tighten it, or pass it as floor."
        )
    return result


def apply_atol(result: OrderResult, finest_error: float, atol: float | None) -> OrderResult:
    if atol is not None and finest_error > checked_number("atol", atol) and result.status != FAIL:
        headline = f"the finest error, {finest_error:.1e}, is over atol={atol:g}"
        result.message = f"{headline}\n{result.message}"
        result.status, result.reason, result.supports_claim = FAIL, "over-atol", False
        result.acceptance, result.advice = f"a finest error of {atol:g} or less", ""
    return result


def _result(
    status: str, message: str, reason: str, study: Study, aside: dict[int, str]
) -> OrderResult:
    evidence = {
        "orders": orders_of(study.levels),
        "set_aside": [{"level": index, "why": aside[index]} for index in sorted(aside)],
        "scale": study.scale,
        "floor": study.roundoff.floor * study.scale,
    }
    hs, errors = zip(*study.levels, strict=True)
    return OrderResult(status, message, hs=hs, errors=errors, reason=reason, evidence=evidence)


def read_study(
    hs: ArrayLike,
    errors: ArrayLike,
    floor: float,
    scale: float,
    dtype: DTypeLike | None,
    *,
    distinct: bool = False,
) -> Study | OrderResult:
    """The study, or the result that says why these numbers are not one."""
    floor, scale = (
        checked_number("floor", floor),
        checked_number("scale", abs(scale), positive=True),
    )
    steps, values = _numbers("hs", hs), _numbers("errors", errors)
    roundoff = RoundOff.of(epsilon_of(values.dtype if dtype is None else dtype), floor)
    if values.ndim != 1:
        message = f"wrong shape: errors has shape {values.shape}, not one number for each level"
        return OrderResult(FAIL, message, reason="wrong-shape", advice="Take a norm at each level.")
    advice = "An error is a size: take abs() or a norm of the difference."
    if np.any(values.imag):
        message = f"an error has an imaginary part: {values[values.imag != 0][0]:.3g}"
        return OrderResult(FAIL, message, reason="imaginary-part", advice=advice)
    if np.any(values.real < 0):
        message = f"an error is negative: {values.real[values.real < 0][0]:.3g}"
        return OrderResult(FAIL, message, reason="negative-error", advice=advice)
    if steps.shape != values.shape or not steps.size:
        return _unusable([], f"{steps.size} step sizes for {values.size} errors")
    levels = sorted(_pair_up(steps, values), key=lambda level: -level.h)
    if not all(0 < level.h < math.inf for level in levels):
        return _unusable(levels, "a step size is not a positive, finite number")
    if distinct and len({math.log(level.h) for level in levels}) < len(levels):
        return _unusable(levels, "a step size is repeated")
    return Study(levels, scale, roundoff)


def _unusable(levels: Sequence[Level], why: str) -> OrderResult:
    """Nothing can be measured. A NaN among the errors is a failure all the same."""
    hs, errors = tuple(level.h for level in levels), tuple(level.error for level in levels)
    result = OrderResult(INCONCLUSIVE, f"unusable step sizes: {why}", hs=hs, errors=errors)
    result.reason, result.advice = "unusable-steps", "Give one distinct, positive h for each error."
    if not all(map(math.isfinite, errors)):
        result.status, result.reason = FAIL, "non-finite"
        result.message = f"an error is not finite (NaN or infinity)\n{result.message}"
    return result


def _pair_up(hs: ArrayLike, errors: ArrayLike) -> list[Level]:
    steps, values = _numbers("hs", hs).real, _numbers("errors", errors).real
    if steps.ndim != 1 or steps.shape != values.shape:
        raise InputError(f"hs has shape {steps.shape} and errors {values.shape}; give two lists")
    if steps.size > MAX_LEVELS:
        raise InputError(f"{steps.size} levels; a study may have at most {MAX_LEVELS}")
    return [Level(float(h), float(error)) for h, error in zip(steps, values, strict=True)]


def _numbers(name: str, values: Any) -> NDArray[Any]:
    """An array of floats, or of complex numbers. None is NaN, as in the JSON report."""
    try:
        array = np.asarray(values if hasattr(values, "__array__") else list(values))
        array = array if array.dtype.kind in "fc" else array.astype(float)
    except (TypeError, ValueError) as problem:
        raise InputError(f"{name} must be a list with one number for each level") from problem
    return array[:, 0] if array.shape[1:] == (1,) else array

"""Judge a sweep: by its errors, against an exact value, or against itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...checks import EXACT, FAIL, INCONCLUSIVE, OrderResult
from ...convergence.printed_digits import Digits
from ...convergence.screening import SAME_TREND
from ...core.phrases import on_first_line
from ...numerics.precision import DOUBLE
from ...numerics.richardson import observed_order
from ...order import check_order
from .readings import Reading
from .spec import RefinementSpec

_SAFETY = 1.25  # Roache's factor, where three grids confirm the order
_FEW_BITS = 2**8  # a difference of nearly equal numbers has no more
_SUDDEN = 3  # times the floor
_CONVERGES = 0.2  # under this order, an extrapolation is mostly noise


def judged(spec: RefinementSpec, readings: Sequence[Reading]) -> OrderResult:
    hs, values = [each.h for each in readings], np.array([each.value for each in readings])
    if spec.key == "error":
        result = _by_errors(spec, readings, hs, values, spec.numbers.get("scale", 1.0))
        is_unscaled = result.status == EXACT and "scale" not in spec.fields
        return _on_own_scale(spec, hs, values) if is_unscaled else result
    exact = spec.numbers.get("exact")
    size = np.abs(values[np.isfinite(values)][-3:]).max(initial=0.0)
    scale = spec.numbers.get("scale") or abs(exact or 0) or float(size) or 1.0
    if exact is None:
        result = _by_itself(spec, readings, hs, values, scale)
    else:
        result = _by_errors(spec, readings, hs, np.abs(values - exact), scale)
        if result.status == FAIL and hs[2:]:
            _extrapolate(result, hs[-3:], values[-3:].tolist(), scale)
    result.evidence["values"] = values.tolist()
    return result


def _by_errors(
    spec: RefinementSpec,
    readings: Sequence[Reading],
    hs: Sequence[float],
    errors: Any,
    scale: float,
    gain: float = 1,
) -> OrderResult:
    """`gain` is how much working out the errors amplified the rounding of the outputs."""
    precision = spec.precision
    if readings[0].is_printed:
        digits = Digits.of(x for each in readings for x in each.inputs)
        if spec.key == "error" and len(readings[0].inputs) == 1:  # printed as it is
            precision = precision.printed(digits.finest, scale, 17)
        else:
            precision = precision.printed(gain * digits.last_of_largest, scale, digits.significant)
    is_single = any(each.epsilon > DOUBLE for each in readings)
    dtype = spec.fields.get("dtype", "float32" if is_single else None)
    order = spec.numbers["order"]
    result = check_order(hs, errors, order, scale=scale, floor=precision.floor, dtype=dtype)
    result = precision.allowed_for(result)
    if result.status != FAIL and errors[0] and not errors[-1]:
        last = np.flatnonzero(errors)[-1]
        expected = errors[last] * (hs[last + 1] / hs[last]) ** order
        if expected > _SUDDEN * result.evidence["floor"]:
            result.status, result.reason = INCONCLUSIVE, "order-unmeasured"
            result.supports_claim = False
            result.message = f"the error drops to exactly 0, where {expected:.0e} was due"
            result.advice = "Look for a NaN that a maximum swallowed, or a level that was ignored."
    return result


def _on_own_scale(spec: RefinementSpec, hs: Sequence[float], errors: Any) -> OrderResult:
    """Nothing says that the solution is of size 1; in SI units it may be far smaller."""
    result = check_order(hs, errors, spec.numbers["order"], scale=10 * max(errors) or 1.0)
    orders = result.evidence.get("orders", [])
    is_slow = result.reason == "order-too-low" and np.ptp(orders[-2:]) <= SAME_TREND
    is_last_bits = not np.any(np.frexp(errors)[0] * _FEW_BITS % 1)
    if not (result.reason == "order-confirmed" or is_slow) or is_last_bits or not all(errors):
        result.status, result.reason, result.supports_claim = INCONCLUSIVE, "no-scale", False
        result.message = f"every error is at most {max(errors):.1e}, which may or may not be small"
        result.advice = "Give the solution's size as scale, and print enough digits."
    return result


def _by_itself(
    spec: RefinementSpec,
    readings: Sequence[Reading],
    hs: Sequence[float],
    values: Any,
    scale: float,
) -> OrderResult:
    """Each level's error, estimated from its difference to the next."""
    order = spec.numbers["order"]
    if len(set(values.tolist())) == 1 and np.isfinite(values[0]):
        message = f"the quantity is {values[0]:.9g} at every level, so nothing was measured"
        advice = "Check that the level is used and that enough digits are printed, or give exact."
        return OrderResult(INCONCLUSIVE, message, order, reason="order-unmeasured", advice=advice)
    observed = observed_order(hs[-3:], values[-3:].tolist()) if hs[2:] else math.nan
    # For uneven ratios, only the observed order makes these estimates fall at that order.
    power = observed if observed > _CONVERGES else order
    shares = np.array([1 - (fine / coarse) ** power for coarse, fine in pairwise(hs)])
    with np.errstate(all="ignore"):
        errors = np.abs(np.diff(values)) / shares
    result = _by_errors(spec, readings, hs[:-1], errors, scale, gain=1 / shares.min())
    if result.reason in ("error-plateau", "error-grows"):
        result.message = on_first_line(result.message, ", so the quantity has no limit")
        result.advice = "Look for a missing factor of h, a singularity, or an unstable scheme."
    aside = {entry["level"] for entry in result.evidence["set_aside"]}
    clear = [k for k in range(1, len(errors)) if not {k - 1, k} & aside]
    if clear:
        three = slice(clear[-1] - 1, clear[-1] + 2)
        _extrapolate(result, hs[three], values[three].tolist(), scale)
    result.message += "\nself-convergence shows the order, but not that the limit is right"
    result.supports_claim &= result.reason != "too-few-digits"  # agreeing with itself shows nothing
    return result


def _extrapolate(
    result: OrderResult, hs: Sequence[float], values: list[float], scale: float
) -> None:
    order = observed_order(hs, values)
    if not order > _CONVERGES:
        return
    before, last = (fine - coarse for coarse, fine in pairwise(values))
    oscillates, ratio = (before < 0) != (last < 0), (hs[1] / hs[2]) ** order
    limit = values[2] + last / ((-ratio if oscillates else ratio) - 1)
    index = _SAFETY * abs(last) / (ratio - 1) / (abs(values[2]) or scale)
    result.evidence |= {"extrapolated": limit, "gci": index, "richardson_order": order}
    doubt = ", though the values oscillate" if oscillates else ""
    result.message += (
        f"\nRichardson extrapolation gives {limit:.10g}{doubt}"
        f"\ngrid convergence index {100 * index:.3g}% at h = {hs[2]:.4g}"
    )

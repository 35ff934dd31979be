"""The order of a periodic compact or spectral derivative, from its error on long waves.

Its weights reach around the whole period, so they have no Taylor moments.
"""

from typing import Any

import numpy as np

from ...checks import Result
from ...core.reasons import result_for
from ...numerics.arrays import Array
from ...numerics.precision import DOUBLE

POINTS = 96
_MODES = (1, 2, 4, 8, 16)  # from 96 points a wavelength to 6, where orders still show
_ROUNDED = 8  # ulps of the sum of a row's weights
_NEAR, _FAR = 0.3, 0.7  # orders are whole, so a slope between these below the claim tells nothing


def check(matrix: Array, x: Array, derivative: int, order: int) -> Result:
    period = len(x) * (x[1] - x[0])
    places = np.interp(np.arange(len(matrix)) + (len(x) - len(matrix)) / 2, range(len(x)), x)
    # The wave itself is rounded too, by its phase of up to a hundred radians.
    epsilon = np.finfo(matrix.dtype).eps + 100 * DOUBLE
    rounding = _ROUNDED * epsilon * np.abs(matrix).sum(axis=1).max()
    if rounding > (2 * np.pi * _MODES[-1] / period) ** derivative:
        message = f"its weights reach {np.abs(matrix).max():.2g}, so round-off is all that it gives"
        return result_for("conditions-broken", message, "Look for a singular system.")
    if (miss := float(np.abs(matrix.sum(axis=1) - (not derivative)).max())) > rounding:
        message = f"it is off by {miss:.3g} where u is 1 everywhere"
        advice = "Check the wavenumber 0."
        return result_for("conditions-broken", message, advice, evidence={"miss": miss})
    errors = {}  # relative, by the points in a wavelength
    for mode in _MODES:
        ik = 2j * np.pi * mode / period
        error = np.abs(matrix @ np.exp(ik * x) - ik**derivative * np.exp(ik * places)).max()
        if error > rounding:
            errors[len(x) // mode] = float(error / abs(ik) ** derivative)
    if len(errors) < 2:
        # One error beside round-off gives a bound on the order, and no more.
        fall = max(errors.values(), default=0) * abs(ik) ** derivative / rounding
        if rounding < 1e-3 * abs(ik) ** derivative and (not errors or fall > 2**order):
            message = f"exact to round-off on waves of {len(x) // _MODES[-2]} points or more"
            return result_for("conditions-hold", message)
        message = f"round-off hides whether the order is {order}"
        advice = "Run it in double precision."
        return result_for("order-unmeasured", message, advice)
    points, sizes = np.array(list(errors.items())[:3]).T
    slopes = -np.diff(np.log(sizes)) / np.diff(np.log(points))
    found = f"its error is {sizes[0]:.2g} on a wave of {points[0]:g} points"
    found += f", and falls at order {round(slopes[0], 1) + 0:g}"
    evidence: dict[str, Any] = {"orders": slopes.tolist()}
    if slopes[0] >= order - _NEAR and slopes.min() >= order - _FAR:
        return result_for("conditions-hold", f"order {order}: {found}", evidence=evidence)
    if slopes[0] < order - _FAR:
        message = f"the order is not {order}: {found}"
        advice = "Check the coefficients on both sides of the scheme, or the wavenumbers."
        faults = {f"a wave of {n} points": {"miss": error} for n, error in errors.items()}
        evidence |= {"miss": float(sizes[0]), "faults": faults}
        return result_for("conditions-broken", message, advice, evidence=evidence)
    message = f"order {order} is unconfirmed: {found}"
    advice = "Check that the coefficients have all their digits."
    return result_for("order-unsteady", message, advice, evidence=evidence)

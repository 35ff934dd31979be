"""A linear multistep method: sum(alpha[j] y[n+j]) = h sum(beta[j] f[n+j]), the oldest first."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...checks import FAIL, BadField, Result
from ...numerics.conditions import Array, Condition, Conditions
from ...numerics.stability import multistep_growth, root_condition
from . import given_numbers, verdicts
from .keys import MULTISTEP_TOL
from .tableau import Row

_MOST_STEPS = 20


def conditions_of(alpha: Row, beta: Row, order: int, tol: float | None) -> Conditions:
    """The method is exact for y = t^k. Times count from the middle, where the terms are least."""
    times = range(1 - len(alpha), len(alpha), 2)  # in half steps
    matrix = np.array(
        [
            [*(t**k for t in times), *(-2 * k * t ** max(k - 1, 0) for t in times)]
            for k in range(order + 1)
        ],
        object,
    )
    floats = matrix.astype(float)
    sizes = np.abs(floats) @ [abs(float(entry.value)) for entry in (*alpha, *beta)]

    def describe(k: int, miss: float) -> str:
        return f"for y = t^{k} with h = 1, the two sides differ by {miss / 2**k:.6g}"

    def residuals(x: Array) -> Array:
        return (matrix if x.dtype == object else floats) @ x

    rows = [Condition(k, size, size, partial(describe, k)) for k, size in enumerate(sizes + 1e-300)]
    return Conditions([*alpha, *beta], rows, residuals, tol, MULTISTEP_TOL)


def check_multistep(fields: Mapping[str, Any]) -> Result:
    alpha, beta = (
        given_numbers.vector(fields[k], k, most=_MOST_STEPS + 1) for k in ("alpha", "beta")
    )
    if len(alpha) != len(beta) or len(alpha) < 2 or not (alpha[-1].value or beta[-1].value):
        raise BadField(
            "give alpha and beta one entry for each time level, the oldest first; "
            "Euler's method is alpha: [-1, 1], beta: [1, 0]",
            "beta",
        )
    order = given_numbers.whole(fields["order"], "order", 1, 2 * _MOST_STEPS)
    tol = given_numbers.tolerance(fields["tol"]) if "tol" in fields else None
    conditions = conditions_of(alpha, beta, order, tol)
    judgement = conditions.judge()
    if not judgement.holds:
        summary = f"the order is {max(judgement.failing[0] - 1, 0)}, not {order}"
        if conditions_of(alpha[::-1], beta[::-1], order, tol).judge().holds:
            summary += "; beta has the wrong sign, or both lists have the newest level first"
            return verdicts.broken(conditions, judgement, summary, [])
        return verdicts.broken(conditions, judgement, summary, conditions.mends())
    a, b = conditions.x.reshape(2, -1)
    doubt = len(a) * max(judgement.place, conditions.tol) / np.abs(a).max()
    if why := root_condition(a, doubt) if a[-1] else "the newest alpha is zero":
        return Result(FAIL, f"it is not zero-stable, so it diverges: {why}", reason="not-stable")
    claims = f"order {order}, zero-stable"
    if "a_stable" in fields:
        if bool(fields["a_stable"]) == bool(why := multistep_growth(a, b, doubt)):
            message = (
                f"it is not A-stable: {why}" if why else "it is A-stable, and is claimed not to be"
            )
            return Result(FAIL, message, reason="property-differs")
        claims += ", A-stable" if fields["a_stable"] else ", not A-stable"
    return verdicts.held(conditions, judgement, claims)

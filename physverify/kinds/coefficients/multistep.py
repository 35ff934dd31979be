"""A linear multistep method: sum(alpha[j] y[n+j]) = h sum(beta[j] f[n+j]), the oldest first."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...checks import BadField, Result
from ...core.reasons import result_for
from ...numerics.arrays import Array
from ...numerics.conditions import Condition, Conditions
from ...numerics.stability import multistep_growth, root_condition
from . import given_numbers, verdicts
from .keys import MULTISTEP_TOL
from .tableau import Row

_MOST_STEPS = 20


def conditions_of(alpha: Row, beta: Row, order: int, tol: float | None) -> Conditions:
    """Ask that y = t^k be solved exactly. Times count from the middle, to keep terms small."""
    times = range(1 - len(alpha), len(alpha), 2)  # in half steps
    powers = range(order + 1)
    of_alpha = [[t**k for t in times] for k in powers]
    of_beta = [[-2 * k * t ** max(k - 1, 0) for t in times] for k in powers]
    matrix = np.hstack([np.array(of_alpha, object), np.array(of_beta, object)])
    floats = matrix.astype(float)
    sizes = np.abs(floats) @ [abs(float(entry.value)) for entry in (*alpha, *beta)]

    def describe(k: int, miss: float) -> str:
        return f"for y = t^{k} with h = 1, the two sides differ by {miss / 2**k:.6g}"

    def residuals(x: Array) -> Array:
        return np.asarray((matrix if x.dtype == object else floats) @ x)

    rows = [
        Condition(f"y = t^{k}", k, size, size, partial(describe, k))
        for k, size in enumerate(sizes + 1e-300)
    ]
    slope = floats[1, : len(alpha)] @ [float(entry.value) for entry in alpha]
    rows[1] = rows[1]._replace(wanted=abs(slope))
    return Conditions([*alpha, *beta], rows, residuals, tol, MULTISTEP_TOL)


def check_multistep(fields: Mapping[str, Any]) -> Result:
    alpha = given_numbers.vector(fields["alpha"], "alpha", most=_MOST_STEPS + 1)
    beta = given_numbers.vector(fields["beta"], "beta", most=_MOST_STEPS + 1)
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
    a, b = conditions.x.reshape(2, -1)
    doubt = len(a) * max(judgement.place, conditions.tol) / (np.abs(a).max() or 1)
    diverges = root_condition(a, doubt) if a[-1] else "the newest alpha is zero"
    untrue = {"zero-stable": diverges}
    if "a_stable" in fields and a[-1]:
        why = multistep_growth(a, b, doubt)
        denied = "it is A-stable, and is claimed not to be"
        problem = f"it is not A-stable: {why}" if why else denied
        untrue["A-stable"] = problem if bool(fields["a_stable"]) == bool(why) else None
    parts = verdicts.of_properties(untrue)
    if not judgement.holds:
        summary = f"the order is {max(judgement.failing[0] - 1, 0)}, not {order}"
        if conditions_of(alpha[::-1], beta[::-1], order, tol).judge().holds:
            summary += "; beta has the wrong sign, or both lists have the newest level first"
            return verdicts.broken(conditions, judgement, summary, [], parts=parts)
        return verdicts.broken(conditions, judgement, summary, conditions.mends(), parts=parts)
    if diverges:
        message = f"it is not zero-stable, so it diverges: {diverges}"
        return result_for("not-stable", message, evidence={"faults": parts})
    if differs := untrue.get("A-stable"):
        return result_for("property-differs", differs, evidence={"faults": parts})
    claims = f"order {order}, zero-stable"
    if "a_stable" in fields:
        claims += ", A-stable" if fields["a_stable"] else ", not A-stable"
    return verdicts.held(conditions, judgement, claims)

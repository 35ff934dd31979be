"""Finite-difference weights against their Taylor moments."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField, Result
from ...core.phrases import counted
from ...numerics.arrays import Array
from ...numerics.coefficients import ONE, Coefficient, saturated, written
from ...numerics.conditions import Condition, Conditions
from . import given_numbers, verdicts
from .keys import STENCIL
from .tableau import Row

DEFAULT_TOL = STENCIL.default("tol")
_HIGHEST = 40


class Stencil(NamedTuple):
    """`sum(weights * u(x + offsets * h)) / (divisor * h^derivative)`."""

    offsets: Row
    weights: Row
    derivative: int
    divisor: Coefficient = ONE
    tol: float | None = None
    spacing: float = 1.0  # the h at which the weights were read from a function

    def conditions(self, order: int, *, with_scale: bool = True) -> Conditions:
        n, d = len(self.weights), self.derivative
        powers = [k for k in range(d + order) if with_scale or k != d]
        # A power of two as the unit of length, so that offsets of 1e-9 m do not underflow.
        reach = max(abs(entry.value) for entry in self.offsets) or 1
        unit = Fraction(2) ** round(math.log2(reach))
        due = Fraction(math.factorial(d)) / unit**d
        if saturated(due * max(ONE.value, abs(self.divisor.value))) == math.inf:
            message = f"with offsets as small as {float(reach):.0e}, derivative {d} overflows"
            raise BadField(f"{message}; give them in units of the spacing", "offsets")
        # Offsets that are whole or halves say where the points are, and are no suspects.
        is_free = any(entry.place for entry in self.offsets)
        fixed = np.array([entry.value for entry in self.offsets], object)

        def terms(x: Array) -> Array:
            number = (lambda value: value) if x.dtype == object else float
            at = (x[n + 1 :] if is_free else fixed.astype(x.dtype)) / number(unit)
            rows = [np.append(x[:n] * at**k, -x[n] * number(due) * (k == d)) for k in powers]
            return np.array(rows).reshape(len(powers), n + 1)

        def describe(k: int, miss: float) -> str:
            found = miss * saturated(unit**k / self.divisor.value)
            moment = f"sum(weights*offsets^{k})" if k else "sum(weights)"
            if self.divisor.value != 1:
                moment += "/divisor"
            return verdicts.is_and_must_be(moment, found, math.factorial(k) * (k == d))

        entries = [*self.weights, self.divisor, *(self.offsets if is_free else ())]
        values = np.array([float(each.value) for each in entries])
        sizes = np.abs(terms(values)).sum(axis=1) + 1e-300
        # Weights that a program solved for lose a digit with each point, from about a dozen.
        is_solved = self.tol is None and any(each.is_long for each in self.weights)
        solved = 10.0 ** min(max(n - 12, 0), 2) if is_solved else 1
        rows = [
            Condition(
                f"moment {k}",
                k - d + 2,
                size,
                size * (solved if k < n else 1),
                partial(describe, k),
            )
            for k, size in zip(powers, sizes, strict=True)
        ]
        if with_scale:
            rows[d] = rows[d]._replace(wanted=float(abs(due * self.divisor.value)))
        return Conditions(entries, rows, lambda x: terms(x).sum(axis=1), self.tol, DEFAULT_TOL)

    def moment(self, k: int) -> Fraction:
        """Give the multiple of the k-th derivative that the stencil holds."""
        pairs = zip(self.weights, self.offsets, strict=True)
        total = sum(weight.value * offset.value**k for weight, offset in pairs)
        return total / self.divisor.value / math.factorial(k)

    @property
    def points(self) -> int:
        return len({o.value for o, w in zip(self.offsets, self.weights, strict=True) if w.value})

    def check(self, order: int) -> Result:
        d, conditions = self.derivative, self.conditions(order)
        judgement = conditions.judge()
        if judgement.holds:
            return verdicts.held(conditions, judgement, f"derivative {d} to order {order}")
        first = judgement.failing[0]
        mends = [each for each in conditions.mends() if each.entry.name]
        if (
            first < d
            and abs(saturated(self.moment(first)) / self.spacing ** (d - first) - 1) < 1e-6
            and not mends
        ):
            summary = f"it gives derivative {first}, not {d}"
        elif first < d:
            summary = f"it does not converge: {conditions.describe(first)}"
        elif first == d:
            summary = f"it gives {written(saturated(self.moment(d)))} times derivative {d}"
            if self.conditions(order, with_scale=False).judge().holds:  # all weights are in step
                mends = [each for each in mends if each.entry.name == self.divisor.name]
        else:
            summary = f"the order is {first - d}, not {order}"
            if self.points < d + order and first >= self.points:
                summary += f"; {counted(self.points, 'point')} placed like these can give no more"
        advice = "Check the sign, the divisor and the power of the spacing." if first == d else ""
        return verdicts.broken(conditions, judgement, summary, mends, advice=advice)


def check_weights(fields: Mapping[str, Any]) -> Result:
    offsets, weights = (given_numbers.vector(fields[key], key) for key in ("offsets", "weights"))
    if len(offsets) != len(weights) or not weights:
        message = f"there are {len(offsets)} offsets and {len(weights)} weights; give one for each"
        raise BadField(message, "weights")
    divisor = given_numbers.number(fields["divisor"], "divisor") if "divisor" in fields else ONE
    if not divisor.value:
        raise BadField("divisor must not be zero", "divisor")
    derivative, order, tol = claims_in(fields)
    return Stencil(offsets, weights, derivative, divisor, tol).check(order)


def claims_in(fields: Mapping[str, Any]) -> tuple[int, int, float | None]:
    return (
        given_numbers.whole(fields["derivative"], "derivative", 0, _HIGHEST),
        given_numbers.whole(fields.get("order", 1), "order", 1, _HIGHEST),
        given_numbers.tolerance(fields["tol"]) if "tol" in fields else None,
    )

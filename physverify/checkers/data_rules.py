"""One function for each thing that can be asserted of a table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..cards.samples import Array, beyond
from ..mathematics.factors import constant_ratio, telling_ratio
from ..mathematics.formula import Formula, named, parse
from ..mathematics.roundoff import DEFAULT_FLOOR
from ..phrases import counted, digits, listed
from .data_columns import FEWEST_DIGITS, USUAL_DIGITS, Columns, Untestable

DEFAULT_RTOL = 1e-9
_FINE_GRID = 1e-3  # a quadrature that is surer than this can pass
_TOLERANCE_ADVICE = "If this much is expected of the method, give rtol or atol."


class Assertion(NamedTuple):
    rule: str
    subject: Formula | None  # None is every column
    formulas: Mapping[str, Formula]  # min, max, to, over and scale, where given
    direction: str
    rtol: float | None
    atol: float | None

    @property
    def quantity(self) -> Formula:
        assert self.subject is not None
        return self.subject

    @property
    def has_tolerance(self) -> bool:
        return self.rtol is not None or self.atol is not None

    def tolerance(self, columns: Columns, size: float, default_rtol: float = 0.0) -> float:
        """Relative to `scale` if that is given, and otherwise to `size`."""
        if "scale" in self.formulas:
            size, default_rtol = columns.size(self.formulas["scale"]), default_rtol or DEFAULT_FLOOR
        rtol = (self.rtol or 0.0) if self.has_tolerance else default_rtol
        return rtol * size + (self.atol or 0.0)


class Outcome(NamedTuple):
    reason: str
    message: str
    advice: str = ""
    evidence: Mapping[str, Any] = {}


def _finite(assertion: Assertion, columns: Columns) -> Outcome:
    if assertion.subject:
        return Outcome(
            "finite", f"finite in {counted(columns.values(assertion.subject).size, 'row')}"
        )
    names = columns.numeric_names()
    if not names:
        raise Untestable("no-samples", "no column holds numbers")
    rows = max(columns.values(named(name)).size for name in names)
    text = listed(name for name in columns.table if name not in names)
    note = f"\nNot checked, as they hold no numbers: {text}" * bool(text)
    return Outcome(
        "finite", f"{counted(len(names), 'column')} finite in {counted(rows, 'row')}{note}"
    )


def _bounded(assertion: Assertion, columns: Columns) -> Outcome:
    subject = assertion.quantity
    values = columns.values(subject)
    slack = assertion.tolerance(columns, columns.size(subject)) + columns.round_off(subject)
    notes = ""
    for side, op, word in (("min", ">=", "below"), ("max", "<=", "above")):
        if (limit := assertion.formulas.get(side)) is None:
            continue
        margin = values - columns.values(limit, values)
        # Printing keeps one column on its side of a bound, but not a sum of columns.
        plain = subject.root.kind == "name"
        room = slack + (0 if plain else columns.noise(subject, USUAL_DIGITS))
        room = room + (columns.noise(limit, USUAL_DIGITS) if limit.names else 0)
        if breach := beyond(margin, op, -room if side == "min" else room):
            worst = float(values[breach.at])
            message = (
                f"{word} {limit.text} in {breach.number:,} of {counted(values.size, 'row')}; "
                f"worst {digits(worst)} at {columns.describe(breach.at)}"
            )
            return Outcome(
                "out-of-bounds", message, "", {"worst": worst, "violations": breach.number}
            )
        if breach := beyond(margin, op, 0):
            notes += (
                f"; {abs(breach.worst):.2g} {word} {limit.text} is within tolerance or round-off"
            )
    span = f"from {values.min():.6g} to {values.max():.6g}"
    return Outcome(
        "within-bounds", f"within bounds in {counted(values.size, 'row')}, {span}{notes}"
    )


def _monotone(assertion: Assertion, columns: Columns) -> Outcome:
    subject, direction = assertion.quantity, assertion.direction
    values = _two_or_more(columns.values(subject))
    rising = values if direction.endswith("increasing") else -values
    # Against the record so far, so that many small steps backwards add up.
    record = np.maximum.accumulate(rising)[:-1]
    if direction.startswith("strictly"):
        wrong = rising[1:] <= record
    else:
        slack = assertion.tolerance(columns, columns.size(subject)) + columns.round_off(subject)
        noise = 0 if subject.root.kind == "name" else np.max(columns.noise(subject, USUAL_DIGITS))
        wrong = rising[1:] < record - slack - 2 * noise
    if not wrong.any():
        return Outcome("monotone", f"{direction} over {counted(values.size, 'row')}")
    index = int(wrong.argmax()) + 1
    before = values[rising[:index].argmax()]
    message = (
        f"not {direction}: {digits(values[index])} at {columns.describe(index)} follows "
        f"{digits(before)}; {counted(int(wrong.sum()), 'row')} out of order"
    )
    return Outcome("not-monotone", message, "", {"violations": int(wrong.sum())})


def _conserved(assertion: Assertion, columns: Columns) -> Outcome:
    subject = assertion.quantity
    values, size = _two_or_more(columns.values(subject)), columns.size(subject)
    drift = np.abs(values - values[0])
    tolerance = assertion.tolerance(columns, size, DEFAULT_RTOL)

    def noise(fewest_digits: int) -> Any:
        each = np.broadcast_to(columns.noise(subject, fewest_digits), values.shape)
        return each + each[0]

    index = int(drift.argmax())
    evidence = {"drift": float(drift[index]), "size": size, "tolerance": tolerance}
    measured = f"{drift[index]:.3g}" + f" ({drift[index] / (size or 1):.2g} of its size)" * bool(
        size
    )
    excess = _Excess.of(assertion, drift, tolerance, noise)
    if excess.is_noise:
        message = f"stays within {measured} of {values[0]:.9g} over {counted(values.size, 'row')}"
        return Outcome("conserved", message + excess.note, "", evidence)
    message = (
        f"drifts by {measured} from {values[0]:.9g}; over the tolerance of {tolerance:.2g} from "
        f"{columns.describe(excess.first)}, worst at {columns.describe(index)}"
    )
    if excess.may_be_print:
        return _too_few_digits(message, evidence)
    if assertion.atol is None and "scale" not in assertion.formulas and drift[index] >= size / 2:
        advice = "It has no size of its own to be judged by; give atol, or a scale."
        # Only other columns hint that this is round-off about zero, and their units differ.
        is_tiny = size <= DEFAULT_FLOOR * columns.largest_elsewhere(subject)
        about_zero = not values[0] or values.min() < 0 < values.max()
        if is_tiny and about_zero:
            return Outcome(
                "no-scale", f"stays within {size:.2g} of zero, which may be noise", advice, evidence
            )
        return Outcome("not-conserved", message, advice * about_zero or _TOLERANCE_ADVICE, evidence)
    return Outcome("not-conserved", message, _TOLERANCE_ADVICE, evidence)


def _equals(assertion: Assertion, columns: Columns) -> Outcome:
    subject, other = assertion.quantity, assertion.formulas["to"]
    values = columns.values(subject)
    if values.size == 1:
        values = columns.values(subject, columns.values(other))
    wanted = columns.values(other, values)
    size = max(columns.size(subject), columns.size(other))
    miss, tolerance = np.abs(values - wanted), assertion.tolerance(columns, size, DEFAULT_RTOL)
    excess = _Excess.of(
        assertion, miss, tolerance, lambda n: columns.noise(subject, n) + columns.noise(other, n)
    )
    index = int(miss.argmax())
    evidence = {"difference": float(miss[index]), "size": size, "tolerance": tolerance}
    if excess.is_noise:
        message = f"equals {other.text} to {miss[index]:.2g} in {counted(values.size, 'row')}"
        return Outcome("matches-formula", message + excess.note, "", evidence)
    message = f"differs from {other.text} by up to {miss[index]:.3g}"
    sizeable = np.abs(wanted) > 0.01 * np.abs(wanted).max()
    if ratio := constant_ratio(values[sizeable] / wanted[sizeable], 3):
        factor = telling_ratio(ratio, 0)
        message = f"is {ratio:.6g} times {other.text}" + f": {factor}" * bool(factor)
        evidence["ratio"] = ratio
    message += (
        f"\nat {columns.describe(index)} it is {values[index]:.9g}, against {wanted[index]:.9g}; "
        f"the tolerance is {tolerance:.2g}"
    )
    if excess.may_be_print:
        return _too_few_digits(message, evidence)
    return Outcome("differs-from-formula", message, _TOLERANCE_ADVICE, evidence)


def _normalised(assertion: Assertion, columns: Columns) -> Outcome:
    subject, over = assertion.quantity, assertion.formulas.get("over")
    values = columns.values(subject)
    wanted = float(columns.values(assertion.formulas.get("to") or parse(1))[0])
    weights, quadrature = np.ones_like(values), 0.0
    if over:
        x = columns.values(over, _two_or_more(values))
        if not ((np.diff(x) >= 0).all() or (np.diff(x) <= 0).all()):
            return Outcome(
                "not-monotone", f"{over.text} is not in order, so there is no integral over it"
            )
        weights, quadrature = _trapezoid_weights(x), _quadrature_error(values, x)
    total, size = float(weights @ values), float(weights @ np.abs(values))
    miss = abs(total - wanted)
    tolerance = assertion.tolerance(columns, abs(wanted) or size, DEFAULT_RTOL)

    def noise(fewest_digits: int) -> Any:
        in_values = np.sum(weights * columns.noise(subject, fewest_digits))
        in_x = (
            np.max(columns.noise(over, fewest_digits)) * np.abs(np.diff(values)).sum()
            if over
            else 0
        )
        # The allowance is that of the largest value, and a long tail was printed more finely.
        return min(in_values + in_x, 10.0 ** (2 - fewest_digits) * size)

    what = f"integrates to {total:.9g} over {over.text}" if over else f"sums to {total:.9g}"
    evidence = {"total": total, "tolerance": tolerance, "quadrature_error": quadrature}
    excess = _Excess.of(assertion, np.array([miss]), tolerance, noise)
    if excess.is_noise:
        return Outcome("normalised", what + excess.note, "", evidence)
    message = f"{what}, not {digits(wanted)}"
    if miss <= tolerance + quadrature:
        if not assertion.has_tolerance and miss <= _FINE_GRID * size:
            return Outcome("normalised", f"{what}, as near as this grid can tell", "", evidence)
        advice = "A finer or wider grid would decide; or give rtol."
        return Outcome("coarse-grid", f"{message}, which the grid could cause", advice, evidence)
    if excess.may_be_print:
        return _too_few_digits(message, evidence)
    factor = telling_ratio(total / wanted, 0) if wanted else None
    return Outcome(
        "not-normalised", message + f": {factor}" * bool(factor), _TOLERANCE_ADVICE, evidence
    )


def _trapezoid_weights(x: Array) -> Array:
    steps = np.abs(np.diff(x)) / 2
    weights: Array = np.append(steps, 0) + np.append(0, steps)
    return weights


def _quadrature_error(values: Array, x: Array) -> float:
    """From leaving out every other point, and from ends that the rule halves or cuts off."""
    kept = np.unique(np.append(np.arange(0, x.size, 2), x.size - 1))
    coarser = abs(_trapezoid_weights(x) @ values - _trapezoid_weights(x[kept]) @ values[kept])
    ends = np.abs(values[[0, -1]])
    # The centres of a histogram's bins stop half a bin short of its range.
    half_bins = ends @ np.abs(np.diff(x)[[0, -1]]) / 2
    tails = ends[ends < 0.02 * np.abs(values).max()].sum() * abs(x[-1] - x[0]) / 2
    return float(coarser + 1.01 * half_bins + tails)


class _Excess(NamedTuple):
    """How differences stand to the tolerance, and to the digits that the table has."""

    is_noise: bool
    may_be_print: bool
    note: str
    first: int  # the first difference that is too large

    @classmethod
    def of(
        cls, assertion: Assertion, differences: Array, tolerance: float, noise: Callable[[int], Any]
    ) -> _Excess:
        if (differences <= tolerance).all():
            return cls(True, False, "", 0)
        over = ~(differences <= tolerance + noise(USUAL_DIGITS))
        if not over.any() and not assertion.has_tolerance:
            return cls(True, False, ", which is as near as the table's digits can tell", 0)
        may_be_print = bool((differences <= tolerance + noise(FEWEST_DIGITS)).all())
        return cls(False, may_be_print, "", int((differences > tolerance).argmax()))


def _too_few_digits(message: str, evidence: Mapping[str, Any]) -> Outcome:
    advice = "Single precision, or the digits printed, could cause this. Print more, or give rtol."
    return Outcome("too-few-digits", message, advice, evidence)


def _two_or_more(values: Array) -> Array:
    if values.size < 2:
        raise Untestable("no-samples", "there is one row, and this needs two or more")
    return values


RULES: dict[str, Callable[[Assertion, Columns], Outcome]] = {
    "finite": _finite,
    "bounded": _bounded,
    "monotone": _monotone,
    "conserved": _conserved,
    "normalised": _normalised,
    "equals": _equals,
}

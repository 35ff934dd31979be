"""One function for each thing that can be asserted of a table."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from ...checks import InputError, Result, Stopped
from ...core.phrases import counted, digits, listed, with_cause
from ...core.reasons import result_for
from ...formulas.formula import parse
from ...numerics import quadrature
from ...numerics.arrays import Array
from ...numerics.factors import constant_ratio, ratio_text, telling_ratio
from ...numerics.precision import DEFAULT_FLOOR
from ...numerics.sizes import STANDS_OUT, row_sizes
from ..cards.excerpts import Plot
from ..cards.samples import beyond
from .assertion import DEFAULT_RTOL, Assertion, Outcome
from .columns import Columns
from .printing import Rounding

_FINE_GRID = 1e-3  # a quadrature that is surer than this can pass
_VISIBLE = 0.05  # of a curve's range: a smaller miss is plotted as a difference
_CANCELLED = 1e-3  # of its terms: a smaller sum is meant to be zero, and says nothing of its size
_AGREES = 1e-5  # of a value: six printed digits are this near
_MOST_ROUNDING = {Rounding.USUAL: 1e-4, Rounding.SHORT: 1e-2, Rounding.SINGLE: 1e-2}  # of a sum

_IF_A_NORM = "If inf is meant, as a norm's name, print Linf, or name the columns in place of all."


def _finite(assertion: Assertion, columns: Columns) -> Outcome:
    if assertion.subject:
        name = assertion.subject.root.text
        is_column = assertion.is_one_column and name in columns.table
        rows = (is_column and columns.require_finite(name)) or columns.values(
            assertion.subject
        ).size
        return Outcome("finite", f"finite in {counted(rows, 'row')}")
    # `where` is about the rows of one table.
    others = (
        Columns(each.load().without_gaps(), {}, None)
        for each in getattr(columns.table, "others", ())
    )
    counts: list[tuple[str, int]] = []
    lengths: list[int] = []  # of each table
    broken: list[Result] = []
    faults: dict[str, Any] = {}
    strays: dict[str, None] = {}
    may_be_a_name = False
    try:
        for each in chain([columns], others):
            placeholders = getattr(each.table, "placeholders", ())
            before = len(counts)
            for name in each.table:
                own = faults.setdefault(f"the column {name}", {})
                try:
                    counts.append((name, 0 if name in placeholders else each.count_finite(name)))
                except Stopped as stopped:
                    if "violations" not in stopped.result.evidence:
                        raise
                    own["violations"] = stopped.result.evidence["violations"] + sum(own.values())
                    may_be_a_name |= not broken and each.is_all_inf(name)
                    broken.append(stopped.result)
            lengths.append(max((count for _, count in counts[before:]), default=0))
            strays |= dict.fromkeys(getattr(each.table, "not_finite", ()))
    except InputError:
        if not broken:  # a NaN that was found stands, though the rest cannot be read
            raise
    faults["what is outside the table"] = {"violations": len(strays)} if strays else {}
    if broken:
        if further := [name for name, own in faults.items() if own][1:]:
            broken[0].message += f"\nNot finite either: {listed(further)}"
        broken[0].evidence = {"faults": faults}
        broken[0].advice = broken[0].advice or _IF_A_NORM * may_be_a_name
        raise Stopped(broken[0])
    if strays:
        first, *rest = strays
        more = f", and in {counted(len(rest), 'more place')}" if rest else ""
        message = f"a value outside the table is not finite, at {first}{more}"
        advice = "If that is meant, name the columns in place of all."
        advice = _IF_A_NORM if "inf" in first.partition(": ")[2].lower() else advice
        return Outcome("non-finite", message, advice, {"faults": faults})
    # Only now, as a lack of rows must not keep anything else from being tested.
    if columns.where and columns.rows is not None and not columns.rows.size:
        raise Stopped(result_for("no-samples", f"no row has {columns.where.text}"))
    filled = {name for name, count in counts if count}
    if not filled:
        raise Stopped(result_for("no-samples", "no column holds numbers"))
    message = f"{counted(len(filled), 'column')} finite in {counted(sum(lengths), 'row')}"
    if (tables := np.count_nonzero(lengths)) > 1:
        message += f" of {tables} tables"
    if text := listed(name for name, count in counts if not count):
        message += f"\nNot checked, as they hold no numbers: {text}"
    return Outcome("finite", message)


def _bounded(assertion: Assertion, columns: Columns) -> Outcome:
    subject = assertion.quantity
    values = columns.values(subject)
    notes, misses = "", np.zeros(values.shape)
    broken: list[Outcome] = []
    faults: dict[str, Any] = {"the min": {}, "the max": {}}
    for side, op, word in (("min", ">=", "below"), ("max", "<=", "above")):
        if (limit := assertion.formulas.get(side)) is None:
            continue
        bound = columns.values(limit, values)
        margin = values - bound
        if not (overstep := beyond(margin, op, 0)):
            continue
        # Printing keeps one column on its side of a bound, but not a sum of columns.
        printing = 0 if assertion.is_one_column else columns.noise(subject, Rounding.USUAL)
        printing = printing + (columns.noise(limit, Rounding.USUAL) if limit.names else 0)
        room = assertion.slack(columns) + printing
        misses = np.maximum(misses, (-margin if side == "min" else margin) - printing)
        if breach := beyond(margin, op, -room if side == "min" else room):
            worst = float(values[breach.at])
            message = (
                f"{word} {limit.text} in {breach.number:,} of {counted(values.size, 'row')}; "
                f"worst {digits(worst)} at {columns.describe(breach.at)}"
            )
            wrong = margin < -room if side == "min" else margin > room
            bounds = {f"{side}: {limit.text}": bound}
            plot = partial(columns.plot, subject.text, values, wrong, breach.at, bounds)
            faults[f"the {side}"] = {"violations": breach.number, "miss": abs(breach.worst)}
            evidence = {"worst": worst, **faults[f"the {side}"], "faults": faults}
            advice = "" if columns.is_exact(subject) else _if_noise(breach.worst, values)
            broken.append(Outcome("out-of-bounds", message, advice, evidence, plot))
            continue
        excess = f"{abs(overstep.worst):.2g} {word} {limit.text}"
        notes += f"; {excess} is within tolerance or round-off"
    if broken:
        farthest = max(broken, key=lambda each: each.evidence["miss"])
        count = sum(each.evidence["violations"] for each in broken)
        message = "; and ".join(each.message for each in broken)
        evidence = {**farthest.evidence, "violations": count}
        return farthest._replace(message=message, evidence=evidence)
    rows, span = counted(values.size, "row"), f"from {values.min():.6g} to {values.max():.6g}"
    holds = Outcome("within-bounds", f"within bounds in {rows}, {span}{notes}")
    return assertion.unless_blown_up(holds, misses, columns)


def _monotone(assertion: Assertion, columns: Columns) -> Outcome:
    subject, direction = assertion.quantity, assertion.direction
    values = _two_or_more(columns.with_all_digits(subject))
    rising = values if direction.endswith("increasing") else -values
    # Against the record so far, so that many small steps backwards add up.
    record = np.maximum.accumulate(rising)[:-1]
    misses = np.zeros(values.shape)
    if direction.startswith("strictly"):
        wrong = rising[1:] <= record
    else:
        noise = 0 if assertion.is_one_column else columns.noise(subject, Rounding.USUAL)
        noise = np.broadcast_to(noise, values.shape)
        # Each row's doubt is its own, so that one coarse row excuses no other.
        surely_reached = np.maximum.accumulate(rising - noise)[:-1]
        misses[1:] = surely_reached - (rising + noise)[1:]
        is_unrounded = values.dtype.kind == "i" and not (
            assertion.has_tolerance or assertion.formulas
        )
        wrong = (misses > (0 if is_unrounded else assertion.slack(columns)))[1:]
    if not wrong.any():
        holds = Outcome("monotone", f"{direction} over {counted(values.size, 'row')}")
        return assertion.unless_blown_up(holds, misses, columns)
    index = int(wrong.argmax()) + 1
    before = values[rising[:index].argmax()]
    message = (
        f"not {direction}: {_spelt(values[index])} at {columns.describe(index)} follows "
        f"{_spelt(before)}; {counted(int(wrong.sum()), 'row')} out of order"
    )

    def plot() -> Plot:
        worst = int(np.where(wrong, record - rising[1:], -np.inf).argmax()) + 1
        best = 1.0 * np.r_[rising[0], record]
        bounds = {"highest so far": best} if rising is values else {"lowest so far": -best}
        return columns.plot(subject.text, 1.0 * values, np.r_[False, wrong], worst, bounds)

    is_exact = direction.startswith("strictly") or columns.is_exact(subject)
    advice = "" if is_exact else _if_noise(values[index] - before, values)
    evidence = {"violations": int(wrong.sum()), "miss": float((record - rising[1:]).max())}
    return Outcome("not-monotone", message, advice, evidence, plot)


def _conserved(assertion: Assertion, columns: Columns) -> Outcome:
    subject = assertion.quantity
    values, terms = _two_or_more(columns.values(subject)), columns.terms(subject)
    drift = np.abs(values - values[0])
    is_zero = abs(values[0]) <= _CANCELLED * abs(terms[0])
    # Terms that grow while their sum should stay, as in a close encounter, widen no other row.
    own = np.abs(terms)
    most = STANDS_OUT * max(own[0], np.median(own))
    sizes = row_sizes(terms) if is_zero else np.clip(own, own[0], most)
    tolerance = assertion.tolerance(columns, sizes, DEFAULT_RTOL)

    @cache
    def noise(rounding: Rounding) -> Any:
        # A number that does not change prints the same every time, however few its digits.
        printed = assertion.has_tolerance or not assertion.is_one_column
        each = columns.noise(subject, rounding, printed=printed, is_lent=is_zero)
        each = np.broadcast_to(each, values.shape)
        return each + each[0]

    allowed = assertion.allowance(drift, tolerance, noise)
    worst, first = _worst(drift, allowed), int((drift > allowed).argmax())
    size = float(sizes[worst])
    evidence = {"drift": float(drift[worst]), "size": size, "tolerance": float(allowed[worst])}
    measured = f"{drift[worst]:.3g} ({drift[worst] / (size or 1):.2g} of its size"
    stays = f"stays within {measured}) of" if drift[worst] else "stays at"
    holds = f"{stays} {values[0]:.9g} over {counted(values.size, 'row')}"
    # A row's size is that of its terms, so the share and the tolerance are both the worst row's.
    if not is_zero and f"{size:.2g}" != f"{abs(values[0]):.2g}":
        measured += f" there, {size:.4g}"
    fails = (
        f"drifts by {measured}) from {values[0]:.9g}; over the tolerance of "
        f"{allowed[worst]:.2g} from {columns.describe(first)}, worst at {columns.describe(worst)}"
    )

    def plot() -> Plot:
        title = f"change in {subject.text} since the first row"
        return columns.plot(title, values - values[0], drift > allowed, worst, _band(allowed))

    kept = Outcome("conserved", holds, "", evidence)
    advice = "Look for a leak at a boundary, or for a term or an update that does not conserve it."
    lost = Outcome("not-conserved", fails, advice, evidence | _share(drift > allowed), plot)
    outcome = assertion.weigh(drift, tolerance, noise, kept, lost)
    is_about_zero = not values[0] or values.min() < 0 < values.max()
    return assertion.about_zero(outcome, values, columns) if is_about_zero else outcome


def _equals(assertion: Assertion, columns: Columns) -> Outcome:
    subject, other = assertion.quantity, assertion.formulas["to"]
    values = columns.values(subject)
    if values.size == 1:
        values = columns.values(subject, columns.values(other))
    wanted = columns.values(other, values)
    sizes = np.broadcast_to(np.maximum(columns.sizes(subject), columns.sizes(other)), values.shape)
    astray = _astray(values, wanted, assertion.rtol or 0.0)
    sizes = np.where(astray, np.abs(wanted), sizes)
    miss, tolerance = np.abs(values - wanted), assertion.tolerance(columns, sizes, DEFAULT_RTOL)

    @cache
    def noise(rounding: Rounding) -> Any:
        lent, own = (
            sum(columns.noise(side, rounding, is_lent=is_lent) for side in (subject, other))
            for is_lent in (~astray & ("scale" not in assertion.formulas), False)
        )
        # A formula may amplify what a small value borrows, as when it divides by one.
        return np.minimum(lent, np.maximum(own, _MOST_ROUNDING[rounding] * sizes))

    allowance = assertion.allowance(miss, tolerance, noise)
    worst = _worst(miss, allowance)
    size, allowed = float(sizes[worst]), float(allowance[worst])
    evidence = {"difference": float(miss[worst]), "size": size, "tolerance": allowed}
    holds = f"equals {other.text} to {miss[worst]:.2g} in {counted(values.size, 'row')}"
    fails = f"differs from {other.text} by up to {miss[worst]:.3g}"
    sizeable = np.abs(wanted) > 0.01 * np.abs(wanted).max()
    if ratio := constant_ratio(values[sizeable] / wanted[sizeable], 3):
        fails = with_cause(f"is {ratio_text(ratio)} times {other.text}", telling_ratio(ratio))
        evidence["ratio"] = ratio
    fails += (
        f"\nat {columns.describe(worst)} it is {values[worst]:.9g}, against {wanted[worst]:.9g}; "
        f"the tolerance is {allowed:.2g}"
    )

    def plot() -> Plot:
        wrong = miss > allowance
        if miss[worst] > _VISIBLE * np.ptp(wanted) > 0:
            return columns.plot(subject.text, values, wrong, worst, {other.text: wanted})
        title = f"difference of {subject.text} from {other.text}"
        return columns.plot(title, values - wanted, wrong, worst, _band(allowance))

    outcome = assertion.weigh(
        miss,
        tolerance,
        noise,
        Outcome("matches-formula", holds, "", evidence),
        Outcome("differs-from-formula", fails, "", evidence | _share(miss > allowance), plot),
    )
    return outcome if wanted.any() else assertion.about_zero(outcome, values, columns)


def _astray(values: Array, wanted: Array, rtol: float) -> Array:
    """Mark rows that are far off beside two that are right by their own size, as noise never is."""
    miss, own = np.abs(values - wanted), np.abs(wanted)
    allowed = max(rtol, _AGREES) * own
    astray = np.full(values.shape, False)
    for way in (np.s_[:], np.s_[::-1]):
        off, room, found = miss[way], allowed[way], values[way]
        # An even background is right by default, and shows nothing.
        is_right = (off[1:] < room[1:]) & (np.abs(np.diff(wanted[way])) > room[1:])
        is_far = off[3:] > STANDS_OUT * np.maximum(room[3:], room[2:-1])
        is_flat = found[3:] == np.r_[found[4:], np.nan][: is_far.size]
        is_clipped = (found[3:] == 0) | (is_flat & (abs(found[3:]) <= DEFAULT_FLOOR * own.max()))
        astray[way][3:] |= is_right[:-2] & is_right[1:-1] & is_far & ~is_clipped
    return astray


def _normalised(assertion: Assertion, columns: Columns) -> Outcome:
    subject, over = assertion.quantity, assertion.formulas.get("over")
    values = columns.values(subject)
    targets = columns.values(assertion.formulas.get("to") or parse(1))
    if targets.min() != targets.max():
        raise InputError(f"the total of {subject.text} must be one number, and `to` differs by row")
    wanted = float(targets[0])
    weights, grid_error, verb = np.ones_like(values), 0.0, "sums"
    if over:
        x = columns.values(over, _two_or_more(values))
        if not ((np.diff(x) >= 0).all() or (np.diff(x) <= 0).all()):
            return Outcome("not-monotone", f"{over.text} is not in order, so it has no integral")
        weights, bins = quadrature.trapezoid_weights(x), quadrature.bin_weights(x)
        grid_error, verb = quadrature.trapezoid_error(values, x), f"integrates over {over.text}"
        if abs(bins @ values - wanted) < 0.1 * abs(weights @ values - wanted):
            weights, verb = bins, f"sums over bins of {over.text}"
    total, size = float(weights @ values), float(weights @ np.abs(values))
    miss = abs(total - wanted)
    tolerance = assertion.tolerance(columns, np.array(abs(wanted) or size), DEFAULT_RTOL)

    def noise(rounding: Rounding) -> Any:
        bound = np.sum(weights * columns.noise(subject, rounding))
        if over:
            variation = np.abs(np.diff(values, prepend=0, append=0)).sum()
            bound += np.max(columns.noise(over, rounding)) * variation
        # The allowance is that of the largest value, and a long tail was printed more finely.
        return min(bound, _MOST_ROUNDING[rounding] * size)

    evidence = {"total": total, "tolerance": float(tolerance), "grid_error": grid_error}
    holds = Outcome("normalised", f"{verb} to {total:.9g}", "", evidence)
    fails = Outcome("not-normalised", f"{holds.message}, not {digits(wanted)}", "", evidence)
    outcome = assertion.weigh(np.array([miss]), tolerance, noise, holds, fails)
    if outcome.reason == holds.reason:
        return outcome
    if miss > tolerance + grid_error:
        evidence["miss"] = miss
        factor = telling_ratio(total / wanted) if wanted else None
        return outcome._replace(message=with_cause(outcome.message, factor))
    if not assertion.has_tolerance and miss <= _FINE_GRID * size:
        return holds._replace(message=f"{holds.message}, as near as this grid can tell")
    message = f"{fails.message}, which the grid could cause"
    return Outcome("coarse-grid", message, "A finer or wider grid would decide.", evidence)


def _worst(misses: Array, tolerance: Array) -> int:
    """Find the largest miss among those over their tolerance, or among all if none is."""
    over = misses > tolerance
    return int((np.where(over, misses, 0) if over.any() else misses).argmax())


def _share(wrong: Array) -> dict[str, Any]:
    """Count the rows that fail, so that a new fault shows beside a known one that is larger."""
    return {"faults": {"the rows": {"violations": int(wrong.sum()), "inputs": wrong.size}}}


def _spelt(value: Any) -> str:
    return str(value) if isinstance(value, np.integer) else digits(value)


def _if_noise(miss: float, values: Array) -> str:
    if abs(miss) > DEFAULT_FLOOR * np.abs(values).max():
        return ""
    return "The largest values look like spikes or a blow-up. If they are sound, give atol."


def _band(tolerance: Array) -> dict[str, tuple[Array, Array]]:
    low, high = f"{tolerance.min():.2g}", f"{tolerance.max():.2g}"
    return {f"tolerance: ±{low}" + (f" to ±{high}" if high != low else ""): (-tolerance, tolerance)}


def _two_or_more(values: Array) -> Array:
    if values.size < 2:
        raise Stopped(result_for("no-samples", "there is one row, and this needs two or more"))
    return values


RULES: dict[str, Callable[[Assertion, Columns], Outcome]] = {
    "finite": _finite,
    "bounded": _bounded,
    "monotone": _monotone,
    "conserved": _conserved,
    "normalised": _normalised,
    "equals": _equals,
}

"""Put the finding on two answers into a result, with its numbers and its pictures."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ...checks import FAIL, Result
from ...core.phrases import counted, listed
from ...core.reasons import STATUS_OF, result_for
from ..simulation.differences import region
from ..simulation.pictures import pictures_of
from . import policy
from .answer import Answer, Leeway
from .changes import ALIKE, STAYS, UNCLEAR, FieldChange, MomentChange
from .rules import AnswerFinding, AnswerPair, is_apart, verdict

Said = tuple[str, str, str]  # a reason, a message, and advice

_TOLERANCE = 1e-5  # of the range, that an iteration may leave
_EVEN = 0.01  # of a difference, for the spread of one that is a constant
_MOST_NAMED = 6  # fields


def compared(old: Answer, new: Answer, leeway: Leeway, if_meant: str) -> Result:
    """Judge a new answer by an old one. `if_meant` says how to let a change through."""
    with np.errstate(all="ignore"):
        found = verdict(pair := AnswerPair(old, new, leeway))
        reason, message, advice = _FINDINGS[found.name](pair, found)
        if STATUS_OF[reason] == FAIL:
            advice = f"{advice} {if_meant}".lstrip()
        message = "\n".join([message, *_left_out(pair)])
        plots = _plots(pair, found) if found.field else []
        return result_for(reason, message, advice, evidence=_evidence(pair, found), plots=plots)


def _left_out(pair: AnswerPair) -> Iterator[str]:
    if added := [name for name in (*pair.new.fields, *pair.new.broken) if name not in pair.wanted]:
        yield f"Not compared, as new or not finite before: {listed(added, _MOST_NAMED)}"


def _when(change: MomentChange) -> str:
    time = change.moment.time
    return "" if math.isnan(time) else f" at t = {time:.4g}"


def _by_level(change: MomentChange) -> str:
    shares = listed(f"{each / change.field.size:.1e}" for each in change.sizes)
    return f"difference in {change.field.name} over its range, from coarse to fine: {shares}"


def _since(field: FieldChange) -> str:
    """Date a difference by the earliest moment that has it."""
    first = next((k for k, each in enumerate(field.moments) if each.standing != ALIKE), None)
    if first is None or len(field.moments) == 1 or not _when(field.moments[first]):
        return ""
    if first:
        return (
            f"\nIt is alike{_when(field.moments[first - 1])}, and not{_when(field.moments[first])}"
        )
    return f"\nIt differs already in the first snapshot,{_when(field.moments[0])}"


def _where(field: FieldChange) -> str:
    if "row" in field.new.coordinates:
        return ""
    lines = field.pointwise and field.pointwise.standing and region(field.new.mesh, field.pointwise)
    return f", {lines}" if lines else ""


def _broken(pair: AnswerPair, found: AnswerFinding) -> Said:
    trouble = next(words for name, words in pair.new.broken.items() if name in pair.wanted)
    return "answer-changed", f"{trouble}; it was sound before", ""


def _missing(pair: AnswerPair, found: AnswerFinding) -> Said:
    names = listed((name for name in pair.wanted if name not in pair.new.fields), _MOST_NAMED)
    advice = "If it has another name now, give the old one under columns."
    return "answer-changed", f"the output no longer has {names}", advice


def _other_levels(pair: AnswerPair, found: AnswerFinding) -> Said:
    old, new = (listed(filter(None, x.labels)) or "one run" for x in (pair.old, pair.new))
    return "answer-changed", f"no level can be compared: they were {old}, and are {new}", ""


def _other_end(pair: AnswerPair, found: AnswerFinding) -> Said:
    old, new = (each.times[-1, -1] for each in (pair.old, pair.new))
    return "limit-changed", f"the run ends at t = {new:.6g}, and ended at {old:.6g}", ""


def _other_domain(pair: AnswerPair, found: AnswerFinding) -> Said:
    old, new = (
        listed(f"{k} from {low:.4g} to {high:.4g}" for k, (low, high) in each.ends.items())
        for each in (pair.old, pair.new)
    )
    return "limit-changed", f"the domain has {new}, and had {old}", ""


def _other_points(pair: AnswerPair, found: AnswerFinding) -> Said:
    field = found.in_its_field
    old, new = field.old.points.size, field.new.points.size
    has = (
        f"{counted(new, 'value')}, and had {old:,}" if old != new else "its values at other places"
    )
    return "answer-changed", f"{field.name} has {has}", ""


def _stays(pair: AnswerPair, found: AnswerFinding) -> Said:
    field = (change := found.at_its_moment).field
    share = change.limit[0] / field.size
    message = (
        f"the physics changed: {field.name} now tends to another limit, {share:.1e} of its range "
        f"away{_when(change)}{_where(field) if change is field.moments[-1] else ''}"
    )
    advice = "No finer grid will mend that: the code solves other equations, or another problem."
    if share < _TOLERANCE:
        advice += " If an iteration's tolerance changed, give floor."
    if (last := change.by_level[-1]).size > 1 and np.ptp(last) < _EVEN * change.sizes[-1]:
        advice += f" If its level is free, as a pressure's is, give up_to_constant: {field.name}."
    return "limit-changed", f"{message}\n{_by_level(change)}{_since(field)}", advice


def _unclear(pair: AnswerPair, found: AnswerFinding) -> Said:
    field = (change := found.at_its_moment).field
    if change.standing != UNCLEAR:
        message = f"{field.name} differs by {field.mean_difference / field.size:.1e} of its range "
        message += f"at {pair.new.kept_level}, in a pattern too fine for its local means to show"
        return "answer-changed", message, ""
    share = change.sizes[-1]
    message = f"{field.name} differs by {share / field.size:.1e} of its range{_when(change)}, and "
    message += "these levels cannot tell whether that vanishes"
    advice = f"A level or two beyond {pair.new.labels[-1]} would tell."
    if change.moment.offsets.any():
        advice = (
            "The two sides write at other times. Shorten the last step, so that it ends on time."
        )
    elif change.is_sensitive:
        message += "; the old code's own levels part by as much, so it may be noise"
        advice = "If the flow is chaotic, write earlier snapshots too, or shorten the run."
    return "answer-changed", f"{message}\n{_by_level(change)}{_since(field)}", advice


def _strays(pair: AnswerPair, found: AnswerFinding) -> Said:
    time, miss = (field := found.in_its_field).stray or (0.0, 0.0)
    message = f"{field.name} differs by {miss / field.size:.1e} of its range at t = {time:.4g}, "
    return "answer-changed", f"{message}and far less before and after", ""


def _at_one_level(field: FieldChange) -> str:
    worst = field.pointwise
    assert worst
    if not worst.standing:
        change = next(each for each in field.moments if each.standing != ALIKE)
        return (
            f"{field.name} differs by {change.sizes[-1]:.3g}{_when(change)}, though it ends alike"
        )
    value, place = float(field.new.points.flat[worst.worst]), field.new.mesh.describe(worst.worst)
    return (
        f"{field.name} differs by {worst.largest:.3g} ({worst.share:.1e} of its size)"
        f"{_where(field)}\n"
        f"It is {value:.15g}, and was {value - worst.values.flat[worst.worst]:.15g}"
        f"{f', at {place}' if place else ''}; the tolerance is {worst.allowed:.2g}{_since(field)}"
    )


def _one_level(pair: AnswerPair, found: AnswerFinding) -> Said:
    advice = (
        "One run cannot tell a better scheme, or noise, from a fault. In a simulation, ns with "
    )
    advice += "three or four levels would; rtol and atol allow a difference."
    message = _at_one_level(field := found.in_its_field)
    if others := [name for name, fault in _faults(pair) if fault and name != field.name]:
        message += f"\nThese differ too: {listed(others, _MOST_NAMED)}"
    advice += f" If {field.name} is no result, or should be zero, list the others under fields."
    return "answer-changed", message, advice


def _about_zero(pair: AnswerPair, found: AnswerFinding) -> Said:
    name, peak = found.in_its_field.name, np.abs(found.in_its_field.rows).max()
    message = f"{name} differs, but stays within {peak:.2g} of zero, which may be round-off"
    advice = f"If {name} should be zero, list the others under fields; if not, give it an entry "
    return "no-scale", message, f"{advice}of its own, with fields: [{name}]."


def _few_digits(pair: AnswerPair, found: AnswerFinding) -> Said:
    advice = "Single precision or short printing could cause it; write more digits, or give rtol."
    return "too-few-digits", _at_one_level(found.in_its_field), advice


def _amplified(pair: AnswerPair, found: AnswerFinding) -> Said:
    advice = "It grew from round-off, as in a chaotic flow. Use a shorter run, or give ns."
    return "too-sensitive", _at_one_level(found.in_its_field), advice


def _less_accurate(pair: AnswerPair, found: AnswerFinding) -> Said:
    field = found.in_its_field
    old, new = field.orders(field.old), field.orders(field.new)
    message = f"the same limit, but {field.name} is {field.error_ratio:.2g} times less accurate"
    if old - new >= policy.ORDER_LOST:
        message += f", and its order fell from {old:.2f} to {new:.2f}"
    was, now = (listed(f"{x:.1e}" for x in each.own_errors) for each in (field.old, field.new))
    message += f"\neach level's difference from the next was {was}, and is {now}"
    advice = "Look for a lost slope, a stage at the wrong time, or a boundary of lower order."
    return "accuracy-lost", message, advice


def _until(pair: AnswerPair) -> str:
    """Say up to when a chaotic flow could be compared."""
    lasts = [pair.telling(field)[-1] for field in pair.fields if pair.chaotic(field)]
    if not lasts:
        return ""
    return f", up to t = {min(x.moment.time for x in lasts):.4g}, after which the flow is chaotic"


def _unchanged(pair: AnswerPair, found: AnswerFinding) -> Said:
    names = listed((field.name for field in pair.fields), _MOST_NAMED)
    share = max(
        max(np.abs(each.by_level).max(initial=0) for each in pair.telling(field))
        / field.size
        * (not field.noise)
        for field in pair.fields
    )
    how = f"to {share:.0e} of the range" if share else "in every digit"
    if any(x.is_one_level and x.pointwise and x.pointwise.standing for x in pair.fields):
        how = "within the spread of the variants under same"
    levels = f", at {counted(len(pair.new.hs), 'level')}" if pair.new.hs[1:] else ""
    return "unchanged", f"nothing changed in {names}, {how}{levels}{_until(pair)}", ""


def _ratio(pair: AnswerPair) -> float | None:
    """Give the geometric mean of the own errors' ratios, over the fields that changed."""
    ratios = [field.error_ratio for field in pair.fields if field.error_ratio not in (None, 1.0)]
    is_known = any(field.error_ratio for field in pair.fields)
    return math.exp(np.log(ratios or [1.0]).mean()) if is_known else None


def _same_limit(pair: AnswerPair, found: AnswerFinding) -> Said:
    change, message = found.at_its_moment, "the same limit"
    if (ratio := _ratio(pair)) is None:
        message += "; the levels share no points or times to measure their own error by"
    elif (times := max(ratio, 1 / ratio)) < policy.WORTH_TELLING:
        message += ", and about as accurate"
    else:
        message += f", and {times:.2g} times {'less' if ratio > 1 else 'more'} accurate"
    message += f"; a change of the limit by {change.ruled_out:.0e} of the range would show"
    return "same-limit", f"{message}{_until(pair)}\n{_by_level(change)}", ""


_FINDINGS: Mapping[str, Callable[[AnswerPair, AnswerFinding], Said]] = {
    "broken": _broken,
    "missing": _missing,
    "other-levels": _other_levels,
    "no-field": lambda pair, found: (
        "no-match",
        "no field could be compared, as none is finite on both sides",
        "Name some that are, under fields.",
    ),
    "other-end": _other_end,
    "other-domain": _other_domain,
    "other-points": _other_points,
    "stays": _stays,
    "unclear": _unclear,
    "strays": _strays,
    "one-level": _one_level,
    "few-digits": _few_digits,
    "amplified": _amplified,
    "less-accurate": _less_accurate,
    "idle": lambda pair, found: (
        "all-zero",
        "nothing moves, or all is zero, so that the answers agree proves nothing",
        "Start away from rest, and run for longer.",
    ),
    "about-zero": _about_zero,
    "unchanged": _unchanged,
    "same-limit": _same_limit,
}


def _evidence(pair: AnswerPair, found: AnswerFinding) -> dict[str, Any]:
    evidence: dict[str, Any] = {"field": found.field.name} if found.field else {}
    if change := found.moment:
        differences = [each / change.field.size for each in change.sizes]
        evidence |= {"hs": list(pair.new.hs), "differences": differences, "misfit": change.limit[2]}
        evidence["limit"] = change.limit[0] / change.field.size
    if found.name == "same-limit":
        evidence["ruled_out"] = {x.name: pair.telling(x)[-1].ruled_out for x in pair.fields}
    elif found.field and found.field.moments:
        last = found.field.moments[-1].sizes[-1] / found.field.size
        evidence["miss"] = evidence.get("limit", last)
    if found.name not in ("same-limit", "unchanged"):  # so that a known failure hides no other
        evidence["faults"] = dict(_faults(pair))
    if ratios := {x.name: x.error_ratio for x in pair.fields if x.error_ratio}:
        evidence["error_ratios"] = ratios
    return evidence


def _faults(pair: AnswerPair) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield how far off each field is, or nothing for one that holds."""
    fields = {field.name: field for field in pair.fields}
    for name in pair.wanted:
        if not (field := fields.get(name)) or not field.moments:
            yield name, {"violations": 1}
        elif (
            any(each.standing == STAYS for each in field.moments)
            or is_apart(pair, field)
            or field.stray
        ):
            sizes = (each.sizes[-1] for each in field.moments)
            yield name, {"miss": max(field.pointwise.largest if field.pointwise else 0.0, *sizes)}
        else:
            yield name, {}


def _plots(pair: AnswerPair, found: AnswerFinding) -> list[dict[str, Any]]:
    field = found.in_its_field
    plots, mesh, title = [], field.new.mesh, f"{field.name} at the end, {pair.new.kept_level}"
    if (old := field.old_points) is not None:
        curves = {"new": field.new.points, "old": old}
        plots += pictures_of(mesh, title.rstrip(", "), curves, field.new.points - old)
    for label, side in (("old", field.old), ("new", field.new)):
        if len(side.coordinates) > 1 or not plots:
            shown = side.points - side.points.mean()
            about = f"the {label} {field.name}, less its mean of {side.points.mean():.4g}"
            plots += pictures_of(side.mesh, about, {field.name: side.points}, shown)[:1]
    if field.moments and not field.is_one_level:
        change = found.moment or field.moments[-1]
        plots.append(
            {
                "kind": "differences",
                "title": f"{field.name}: the difference by level{_when(change)}",
                "hs": list(pair.new.hs),
                "differences": [each / field.size for each in change.sizes],
                "own_errors": {
                    label: [each / field.size for each in side.own_errors]
                    for label, side in (("old", field.old), ("new", field.new))
                },
                "is_wrong": found.name != "same-limit",
            }
        )
    return plots

"""A refinement study against the order that a card allows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...checks import EXACT, FAIL, INCONCLUSIVE, PASS, InputError, OrderResult, Result
from ...convergence.screening import BLEW_UP, FLAT
from ...convergence.trend import INEXACT_REFERENCE
from ...core.phrases import did_you_mean, listed
from ...core.report import Report
from ...core.statements import stating
from ...inputs.quantities import split_unit
from ...numerics.arrays import checked_number
from ...numerics.precision import DEFAULT_FLOOR
from ...numerics.slopes import Claim, fit
from ...order import Study, judge_order, read_study
from .card import Envelope
from .findings import NO_MATCH, as_mapping, finding, placed, report_on
from .library import CardLike, card_from
from .samples import Array, as_samples

_ORDER_KEY, _SPREAD = "observedConvergenceOrder", 0.5
_FAR_ABOVE_ROUND_OFF = 1000  # times the floor


@stating
def run_convergence_check(
    points: Any,
    card: CardLike,
    *,
    key: str | None = None,
    spread: float | None = None,
    require_checks: bool = False,
    scale: float = 1.0,
    floor: float = DEFAULT_FLOOR,
) -> Report:
    """Judge `[h, error]` pairs, in any order. `scale` and `floor` are as for `check_order`."""
    card = card_from(card, "principle")
    key = key or card.get("convergence").get("orderKey", _ORDER_KEY)
    spread = card.get("convergence").get("maxPerLevelSpread", _SPREAD) if spread is None else spread
    spread = checked_number("spread", spread, positive=True)
    hs, errors = _levels(points)
    envelope = card.envelopes.get(key)
    result: Result
    if envelope is None:
        message = f"the card has no envelope at {key}{did_you_mean(key, card.envelopes)}"
        result = finding("", "", NO_MATCH, message)
    elif envelope.unusable or not 0 < envelope.low < math.inf:
        result = finding("", "", "unusable-bound", f"the envelope at {key} needs a min above zero")
    elif (errors < 0).any():
        advice = "An error is a size: take abs() or a norm of the difference."
        result = finding(
            "", "", "untestable", f"an error is negative: {errors[errors < 0][0]:g}", advice
        )
    else:
        study = read_study(hs, errors, floor, scale, None, distinct=True)
        result = study if isinstance(study, OrderResult) else _judge(study, envelope, spread)
    result.family, result.label = "convergence", key
    return report_on(card.id, [placed(result, card, "validationEnvelopes", key)], require_checks)


def _levels(points: Any) -> tuple[Array, Array]:
    if hasattr(points, "keys"):
        return _in_columns(as_mapping("points", points, "h and error to lists"))
    try:
        pairs = [(p["h"], p["error"]) if isinstance(p, Mapping) else tuple(p) for p in points]
        hs, errors = zip(*pairs, strict=True) if pairs else ((), ())
    except (TypeError, ValueError, KeyError):
        raise InputError("a refinement study is a list of [h, error] pairs") from None
    return as_samples("h", hs), as_samples("error", errors)


def _in_columns(columns: Mapping[str, Any]) -> tuple[Array, Array]:
    """`h` or else the count `n`, and `error`; or any two columns."""
    names = sorted(columns, key=lambda name: "err" in str(name).lower())
    if "error" in columns and ("h" in columns or "n" in columns):
        names = ["h" if "h" in columns else "n", "error"]
    if len(names) != 2:
        raise InputError(
            f"say which columns are h (or the count n) and error, among {listed(columns)}"
        )
    steps, errors = (as_samples(name, split_unit(columns[name]).value) for name in names)
    if names[0] == "n":
        with np.errstate(divide="ignore"):
            return 1 / steps, errors
    is_whole = steps.size > 1 and steps.shape == errors.shape and (steps == steps.round()).all()
    if names[0] != "h" and is_whole and errors[steps.argmax()] < errors[steps.argmin()]:
        raise InputError(f"{names[0]} looks like a count, not a step size; name its column n, or h")
    return steps, errors


def _judge(study: Study, envelope: Envelope, spread: float) -> OrderResult:
    low, high = envelope.low, envelope.high
    capped = high < math.inf
    claim = Claim((low + high) / 2 if capped else low, low, high if capped else low + 1, capped)
    result = judge_order(study, claim)
    errors = [level.error for level in study.levels]
    floor = study.roundoff.floor * study.scale
    if result.status == EXACT and len(errors) > 2 and min(errors) > 0:
        # Round-off does not follow a power law, so these may be real errors in small units.
        resized = judge_order(study._replace(scale=100 * max(errors)), claim)
        orders = resized.evidence["orders"]
        # But a few ulps can halve with h, so a low order counts only far below one ulp.
        is_too_low = (
            resized.reason == "order-too-low"
            and min(errors) < study.roundoff.epsilon * study.scale / 1000
        )
        if max(orders) - min(orders) <= FLAT and (resized.status == PASS or is_too_low):
            result = resized
    elif result.reason == "small-plateau" and min(errors[-2:]) > _FAR_ABOVE_ROUND_OFF * floor:
        # The card is the claim, and no inexact reference is an excuse against it.
        strict = judge_order(study, claim._replace(exact_reference=True))
        result = strict if strict.reason == "error-plateau" else result
    return _with_card_rules(result, study, claim, spread)


def _with_card_rules(result: OrderResult, study: Study, claim: Claim, spread: float) -> OrderResult:
    """A card asks for a clean study: every level counts, and their orders lie close together."""
    orders, aside = result.evidence["orders"], result.evidence["set_aside"]
    headline = result.message.partition("\n")[0]
    if result.status == EXACT:
        return replace(result, status=INCONCLUSIVE, reason="order-unmeasured")
    # An error that falls too fast after a clean start is round-off cancelling it.
    if (result.status == FAIL and result.reason != "order-too-high") or not orders:
        return result
    if aside:
        return _without_spoilt_levels(result, study, claim)
    slope = fit(study.levels).order
    is_even, is_inside = max(orders) - min(orders) <= spread, claim.lowest <= slope <= claim.highest
    ends_near = len(orders) > 1 and claim.lowest - FLAT <= orders[-1] <= claim.highest + FLAT
    if result.status != PASS and is_even and is_inside and ends_near:
        headline = f"fitted order {slope:.2f} (expected {claim.order:g})"
        return _reworded(result, PASS, headline, "", reason="order-fitted", fitted=slope)
    if result.status == PASS and not (is_even and (is_inside or not claim.capped)):
        trouble = f"fit to {slope:.2f}" if is_even else f"are over {spread:g} apart"
        headline = f"the per-level orders {trouble}; at the finest levels, {headline}"
        advice = "Drop the coarsest levels, or add finer ones."
        return _reworded(result, INCONCLUSIVE, headline, advice, reason="orders-spread")
    return _without_spoilt_levels(result, study, claim) if result.status == FAIL else result


def _without_spoilt_levels(result: OrderResult, study: Study, claim: Claim) -> OrderResult:
    """A warning, if the levels before round-off, and after any blow-up, have the right order."""
    aside = {entry["level"]: entry["why"] for entry in result.evidence["set_aside"]}
    first = sum(why == BLEW_UP for why in aside.values())
    end = len(study.levels) - len(aside) + first
    if result.status != PASS:
        inside = [claim.lowest <= order <= claim.highest for order in result.evidence["orders"]]
        ends = (i + 2 for i in range(first + 1, end - 1) if inside[i - 1] and inside[i])
        if not (end := max(ends, default=0)) or (end == len(study.levels)):
            return result
        is_tiny = study.levels[end].error < INEXACT_REFERENCE * study.scale
        if len(aside) == first and not (result.status == FAIL and is_tiny):
            return result  # nothing shows that the finer levels are round-off
    clean = judge_order(study._replace(levels=study.levels[first:end]), claim)
    spoilt = [("NaN or a blow-up", study.levels[:first]), ("round-off", study.levels[end:])]
    steps = [
        (cause, listed(f"h={each.h:.4g}" for each in levels)) for cause, levels in spoilt if levels
    ]
    where = " and ".join(f"{cause} at {hs}" for cause, hs in steps)
    headline = f"{where}; without that, the order is {clean.fitted:.2f} (expected {claim.order:g})"
    advice = f"Drop {', '.join(hs for _, hs in steps)} from the study."
    return _reworded(
        result, INCONCLUSIVE, headline, advice, reason="levels-set-aside", fitted=clean.fitted
    )


def _reworded(
    result: OrderResult, status: str, headline: str, advice: str, **fields: Any
) -> OrderResult:
    message = headline + "\n" + result.message.partition("\n")[2]
    return replace(
        result, status=status, message=message, advice=advice, supports_claim=True, **fields
    )

"""A refinement study against the order that a card allows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..checks import EXACT, FAIL, INCONCLUSIVE, PASS, InputError, OrderResult, Result
from ..mathematics.roundoff import DEFAULT_FLOOR
from ..mathematics.screening import BLEW_UP, FLAT
from ..mathematics.slopes import Claim, fit, orders_of
from ..order import Study, judge_order, number, read_study
from ..phrases import did_you_mean, listed
from ..quantities import split_unit
from ..report import Report
from .card import Envelope
from .findings import NO_MATCH, as_mapping, finding, placed, report_on
from .library import CardLike, card_from
from .samples import Array, as_samples

_ORDER_KEY, _SPREAD = "observedConvergenceOrder", 0.5
_FAR_ABOVE_ROUND_OFF = 1000  # times the floor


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
    spread = number("spread", spread, positive=True)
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
        if max(orders) - min(orders) <= FLAT and resized.reason == "order-confirmed":
            result = resized
    elif result.reason == "small-plateau" and min(errors[-2:]) > _FAR_ABOVE_ROUND_OFF * floor:
        # The card is the claim, and no inexact reference is an excuse against it.
        strict = judge_order(study, claim._replace(exact_reference=True))
        result = strict if strict.reason == "error-plateau" else result
    if result.status != FAIL:
        _apply_card_rules(result, study, claim, spread)
    return result


def _apply_card_rules(result: OrderResult, study: Study, claim: Claim, spread: float) -> None:
    """A card asks for a clean study: every level counts, and their orders lie close together."""
    headline, _, levels = result.message.partition("\n")
    orders, aside = result.evidence["orders"], result.evidence["set_aside"]
    confirmed = result.status == PASS
    if result.status == EXACT:
        result.status = INCONCLUSIVE
        result.reason = "order-unmeasured"
    elif aside and confirmed:
        steps = listed(f"h={study.levels[entry['level']].h:.4g}" for entry in aside)
        causes = {"NaN or a blow-up" if e["why"] == BLEW_UP else "round-off" for e in aside}
        headline = f"{' and '.join(sorted(causes))} at {steps}; without that, {headline}"
        result.status, result.supports_claim = INCONCLUSIVE, True
        result.reason = "levels-set-aside"
        result.advice = f"Drop {steps} from the study."
    elif aside or not orders:
        return
    elif max(orders) - min(orders) > spread:
        if confirmed:
            headline = f"the per-level orders are over {spread:g} apart; at the finest, {headline}"
            result.status, result.supports_claim = INCONCLUSIVE, True
            result.reason = "orders-spread"
            result.advice = "Drop the coarsest levels, or add finer ones."
    elif not confirmed and _straddles(study, claim):
        result.status, result.reason = PASS, "order-fitted"
        result.fitted, result.advice = fit(study.levels).order, ""
        headline = f"fitted order {result.fitted:.2f} (expected {claim.order:g})"
    result.message = f"{headline}\n{levels}"


def _straddles(study: Study, claim: Claim) -> bool:
    """Orders on both sides of a narrow envelope, as errors with few digits give."""
    orders = orders_of(study.levels)
    ends_near = len(orders) > 1 and claim.lowest - FLAT <= orders[-1] <= claim.highest + FLAT
    return ends_near and claim.lowest <= fit(study.levels).order <= claim.highest

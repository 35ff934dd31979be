"""Single values against a card's validation envelopes."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...checks import Result
from ...core.phrases import digits
from ...core.report import Report
from ...core.statements import stating
from ...inputs.quantities import WrongDimension, in_card_unit, precision_of, real_number, split_unit
from ...numerics.factors import telling_factor
from .card import HOW_TO_BOUND, HOW_TO_CLOSE, Card, Envelope
from .findings import NO_MATCH, as_mapping, finding, note_unchecked, placed, report_on, with_basis
from .library import CardLike, card_from

_ULPS = 32  # of round-off in a value that was worked out in a few steps


@stating
def run_usce_checks(
    output: Mapping[str, Any], card: CardLike, require_checks: bool = False
) -> Report:
    """Check each value in `output` against the card's envelope of the same key."""
    card = card_from(card, "principle")
    output = as_mapping("output", output, "keys to numbers")
    results = [
        placed(_check(card, key, output[key]), card, "validationEnvelopes", key)
        for key in card.envelopes
        if key in output
    ]
    if not results:
        why = "no key given has an envelope on the card"
        if not card.envelopes:
            why = "the card has no envelopes"
        results = [finding("envelope", card.id, NO_MATCH, why)]
    note_unchecked(results[-1], card.envelopes, output)
    return report_on(card.id, results, require_checks)


def _check(card: Card, key: str, written: Any) -> Result:
    envelope, unit, given = card.envelopes[key], card.unit_of(key), split_unit(written)
    found = partial(finding, "envelope", key, min=envelope.low, max=envelope.high, unit=unit)
    number = real_number(key, given.value)
    sign_only = {abs(envelope.low), abs(envelope.high)} <= {0, math.inf}
    try:
        value = float(in_card_unit(key, given._replace(value=number), unit, sign_only=sign_only))
    except WrongDimension as problem:
        return found("wrong-dimension", f"{key} {problem}")
    found = partial(found, value=value)
    unit = unit or (given.unit if value == number else None)
    suffix = f" {unit}" if unit else ""
    stated = f"{key} = {digits(value)}{suffix}"
    if value != number and math.isfinite(value):
        stated += f" (given as {digits(number)} {given.unit})"
    if not math.isfinite(value):
        return found("non-finite", f"{key} is {'NaN' if math.isnan(value) else 'infinite'}")
    miss = max(envelope.low - value, value - envelope.high)
    is_round_off = miss <= _ULPS * precision_of(given.value) * _scale(value, envelope)
    if miss > 0 and not is_round_off:
        side = "the min" if value < envelope.low else "the max"
        faults = {"the min": {}, "the max": {}, side: {"miss": miss}}
        found = partial(found, miss=miss, faults=faults)
        factor = telling_factor(value, envelope.low, envelope.high)
        message = f"{stated} is outside {envelope}" + (f": {factor}" if factor else "")
        return found("out-of-bounds", with_basis(message, envelope.basis))
    if envelope.fault:
        return found("invalid-check", f"on the card, {envelope.fault}", HOW_TO_BOUND)
    if not envelope.has_bound:
        return found("unusable-bound", f"the card's envelope for {key} has no bound", HOW_TO_BOUND)
    if doubt := envelope.doubt(value):
        return found("unread-bound", f"{stated} is within {envelope}, but {doubt}", HOW_TO_CLOSE)
    if miss > 0 and value == number:  # after a conversion, the round-off is ours
        message = f"{stated} is outside {envelope} by {miss:.2g}, which is round-off"
        return found("at-bound", message, "Clip the value, or widen the bound by that much.")
    return found("within-bounds", f"{stated} is within {envelope}")


def _scale(value: float, envelope: Envelope) -> float:
    """Give the size that sets a value's round-off. In [0, 1] or [0, 100] it is the range's."""
    sizes = {abs(envelope.low), abs(envelope.high)}
    return max(abs(value), *sizes) if sizes in ({0, 1}, {0, 100}) else abs(value)

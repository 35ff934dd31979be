"""The judge's first step: set aside the levels that say nothing about the order.

Levels run from coarse to fine, with errors relative to the solution's size.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .roundoff import RoundOff
from .slopes import Claim, Level, fit, order_between, orders_of

BLEW_UP = "blew up"
ROUND_OFF = "round-off"
AMPLIFIED = "round-off, growing as h shrinks"

SAME_TREND = 0.3  # neighbouring orders this close come from one error term
_HIGHEST_DERIVATIVE = 4  # round-off grows no faster than h^-4
FLAT = 0.15  # orders this close to zero are a plateau


def set_aside(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> dict[int, str]:
    """Map the index of each level to set aside to the reason. Those left are contiguous."""
    start = _count_blown_up(levels, claim.order, roundoff)
    aside = dict.fromkeys(range(start), BLEW_UP)
    rest = levels[start:]
    if all(math.isfinite(level.error) for level in rest):
        clean = len(rest) if claim.exact_reference else _count_before_v(rest, roundoff)
        aside |= dict.fromkeys(range(start + clean, len(levels)), AMPLIFIED)
        above = _count_above_round_off(rest[:clean], claim, roundoff)
        aside |= dict.fromkeys(range(start + above, start + clean), ROUND_OFF)
    return aside


def _count_blown_up(levels: Sequence[Level], expected: float, roundoff: RoundOff) -> int:
    """Leading levels where the method was unstable. A sound level ends the count."""
    count = 0
    for index, level in enumerate(levels):
        if not math.isfinite(level.error):
            count = index + 1
        elif level.error <= 1:
            break
        elif index + 1 < len(levels):
            # Larger than the solution, and gone faster than truncation error could go.
            finer = levels[index + 1]
            finer = finer._replace(error=max(finer.error, roundoff.epsilon))
            if order_between(level, finer) > 2 * expected + 2:
                count = index + 1
    return count


def _count_before_v(levels: Sequence[Level], roundoff: RoundOff) -> int:
    """Levels on the falling arm of a V whose rising arm round-off can explain."""
    if len(levels) < 3:
        return len(levels)
    bottom = min(range(len(levels)), key=lambda index: levels[index].error)
    arm = levels[bottom:]
    if bottom == 0 or len(arm) < 2:
        return len(levels)
    steepest = max(-order if order < 0 else 0 for order in orders_of(arm))
    derivative = max(2, math.ceil(min(steepest, _HIGHEST_DERIVATIVE)))
    # Round-off was under the error just before the bottom, which bounds it from there on.
    before = levels[bottom - 1]
    explained = all(
        level.error <= roundoff.amplified(levels[0].h / level.h, derivative)
        and order_between(before, level) >= -_HIGHEST_DERIVATIVE
        for level in arm[1:]
    )
    # A wrong limit, approached from the other side, also rises, but then levels off.
    keeps_rising = fit(arm).order < -2 * FLAT and not _ends_flat(arm)
    if not (explained and keeps_rising) or arm[-1].error <= roundoff.floor:
        return len(levels)
    # The levels at the bottom hold as much round-off as truncation error.
    orders = orders_of(levels[: bottom + 1])
    for kept in range(len(orders), 1, -1):
        if abs(orders[kept - 1] - orders[kept - 2]) <= SAME_TREND:
            return kept + 1 if len(orders) - kept <= 2 else bottom
    return max(bottom, 2)


def _count_above_round_off(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> int:
    """Levels before round-off takes over.

    A tiny error still counts while it continues the trend: round-off does not converge.
    """
    if all(level.error <= roundoff.floor for level in levels):
        return 0
    orders = orders_of(levels)
    for index in range(1, len(levels)):
        largest = max(level.error for level in levels[index:])
        if largest > roundoff.possible:
            continue
        order, previous = orders[index - 1], orders[index - 2] if index > 1 else math.nan
        met_claim = previous >= claim.lowest
        same = abs(order - previous) <= SAME_TREND and (order >= claim.lowest or not met_claim)
        on_trend = (same and order > FLAT) or claim.lowest <= order <= claim.highest
        if on_trend and levels[index].error > 2 * roundoff.epsilon:
            continue
        if largest <= roundoff.floor or (
            met_claim and (largest <= roundoff.likely or _is_erratic(levels[index - 1 :], claim))
        ):
            return index
    return len(levels)


def _ends_flat(levels: Sequence[Level]) -> bool:
    """The last orders approach zero from below, as they do near a plateau."""
    orders = orders_of(levels[-3:])
    return len(orders) == 2 and orders[0] <= orders[1] + FLAT and abs(orders[1]) <= 2 * FLAT


def _is_erratic(levels: Sequence[Level], claim: Claim) -> bool:
    """Orders that jump above the claim or below zero; a fault bends them smoothly instead."""
    return not _ends_flat(levels) and any(
        not -FLAT <= order <= claim.order for order in orders_of(levels)
    )

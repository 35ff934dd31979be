"""Set aside the levels that say nothing about the order.

Levels run from coarse to fine, with errors relative to the solution's size.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from ..numerics.precision import RoundOff
from ..numerics.slopes import Level, fit, order_between, orders_of
from .measurements import AMPLIFIED, BLEW_UP, ROUND_OFF, Claim
from .policy import FLAT, HIGHEST_DERIVATIVE, SAME_TREND


def set_aside(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> dict[int, str]:
    """Map the index of each level to set aside to the reason. Those left are contiguous."""
    start = _count_blown_up(levels, claim.order, roundoff)
    aside = dict.fromkeys(range(start), BLEW_UP)
    rest = levels[start:]
    if all(math.isfinite(level.error) for level in rest):
        clean = len(rest) if claim.preset.owns_reference else _count_before_v(rest, roundoff)
        aside |= dict.fromkeys(range(start + clean, len(levels)), AMPLIFIED)
        above = _count_above_round_off(rest[:clean], claim, roundoff)
        aside |= dict.fromkeys(range(start + above, start + clean), ROUND_OFF)
    return aside


def _count_blown_up(levels: Sequence[Level], expected: float, roundoff: RoundOff) -> int:
    """Count the leading levels where the method was unstable. A sound level ends the count."""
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
    """Count the levels before the rising arm of a V, if round-off can explain that arm."""
    if len(levels) < 3:
        return len(levels)
    bottom = min(range(len(levels)), key=lambda index: levels[index].error)
    # An error that crosses zero to a wrong limit also rises, but levels off below where it began.
    plateau = [
        index
        for index in range(bottom + 2, len(levels))
        if _levels_off(levels[bottom : index + 1]) and levels[index].error < levels[0].error
    ]
    start = max(plateau, default=bottom)
    if start == 0 or not _rises_like_round_off(levels, start, roundoff):
        return len(levels)
    if plateau:
        return start + 1
    # The last level or two before the rise hold as much round-off as truncation error.
    orders = orders_of(levels[: bottom + 1])
    for kept in range(len(orders), max(len(orders) - 3, 1), -1):
        if abs(orders[kept - 1] - orders[kept - 2]) <= SAME_TREND:
            return kept + 1
    return max(bottom, 2)


def _rises_like_round_off(levels: Sequence[Level], start: int, roundoff: RoundOff) -> bool:
    arm = levels[start:]
    if not fit(arm).order < -2 * FLAT or arm[-1].error <= roundoff.floor:
        return False
    derivative = max(2, math.ceil(min(0.5 - min(orders_of(arm)), HIGHEST_DERIVATIVE)))
    # Round-off was below the error just before the arm, which bounds it from there on.
    return all(
        level.error <= roundoff.amplified(levels[0].h / level.h, derivative)
        and order_between(levels[start - 1], level) >= -HIGHEST_DERIVATIVE
        for level in arm[1:]
    )


def _count_above_round_off(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> int:
    """Count the levels before round-off takes over.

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
        if largest <= roundoff.floor:
            return index
        tail = levels[index - 1 :]
        if met_claim and not _has_trend(tail, roundoff):
            erratic = any(not -FLAT <= order <= claim.order for order in orders_of(tail))
            if erratic or largest <= roundoff.likely:
                return index
    return len(levels)


def _has_trend(levels: Sequence[Level], roundoff: RoundOff) -> bool:
    """Tell whether the error lies flat or falls steadily from above the floor, unlike round-off."""
    return any(
        level.error > roundoff.floor and abs(after - before) <= SAME_TREND and after > -2 * FLAT
        for level, (before, after) in zip(levels, pairwise(orders_of(levels)), strict=False)
    )


def _levels_off(arm: Sequence[Level]) -> bool:
    """Tell whether the orders end flat, or rise smoothly to near zero."""
    orders = orders_of(arm)
    smooth = all(before <= after for before, after in pairwise(orders))
    flat = all(abs(order) <= FLAT for order in orders[-2:])
    return flat or (smooth and -2 * FLAT <= orders[-1] < 0)

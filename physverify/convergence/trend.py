"""Read the trend of errors at several step sizes, after setting aside levels that say nothing.

Levels run from coarse to fine, with errors relative to the solution's size. docs/order-judge.md
explains each case with an example.
"""

import math
import sys
from collections.abc import Sequence
from itertools import pairwise

from ..checks import FAIL, INCONCLUSIVE, PASS
from ..core.reasons import STATUS_OF
from ..numerics.precision import RoundOff
from ..numerics.slopes import Level, fit, is_steady, order_between, orders_of
from . import policy
from .measurements import AMPLIFIED, BLEW_UP, ROUND_OFF, Claim, Judgement
from .policy import FLAT, HIGHEST_DERIVATIVE, SAME_TREND


def read_trend(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> Judgement:
    """Read levels that run from coarse to fine, with errors relative to the solution's size."""
    aside = _set_aside(levels, claim, roundoff)
    usable = [level for index, level in enumerate(levels) if index not in aside]
    reached_round_off = ROUND_OFF in aside.values() or levels[-1].error <= roundoff.floor

    if not all(math.isfinite(level.error) for level in (*usable, levels[-1])):
        return Judgement("non-finite", aside=aside)
    if not usable and reached_round_off:
        return Judgement("round-off", aside=aside)
    if len(usable) < 2:
        return _lone_level(levels, claim, roundoff, aside)

    judged = usable[-claim.fit_points :]
    reason = _by_finest_orders(judged, claim, reached_round_off)
    order, standard_error = _observed_order(judged), math.nan
    window = _resolved(usable)[-max(policy.SCATTER_LEVELS, claim.fit_points) :]
    if _is_scattered(window):
        order, standard_error = fit(window)
        reason = _by_fit(reason, order, standard_error, claim)
    if STATUS_OF[reason] != PASS and reason != "order-too-high":
        reason = _excuse(reason, usable, claim, roundoff, aside.get(len(levels) - 1))
    supported = STATUS_OF[reason] == INCONCLUSIVE and _shows_claimed_order(usable, claim, reason)
    return Judgement(reason, order, standard_error, aside, supported)


def _lone_level(
    levels: Sequence[Level], claim: Claim, roundoff: RoundOff, aside: dict[int, str]
) -> Judgement:
    """One level gives no slope, but a drop from it to round-off bounds the order from below."""
    first = min((index for index, why in aside.items() if why == ROUND_OFF), default=0)
    if not first or first - 1 in aside or not (claim.preset.owns_reference or claim.is_spectral):
        return Judgement("too-few-levels", aside=aside)
    after = levels[first]._replace(error=max(levels[first].error, roundoff.epsilon))
    if (order := order_between(levels[first - 1], after)) >= claim.lowest and not claim.capped:
        return Judgement("order-above-claim", order, aside=aside, words="straight-to-round-off")
    return Judgement("too-few-levels", aside=aside, supports_claim=True)


def _by_finest_orders(levels: Sequence[Level], claim: Claim, reached_round_off: bool) -> str:
    """Let the last two orders decide, since asymptotic behaviour shows at the finest levels."""
    orders = orders_of(levels)
    last = orders[-1]
    if claim.is_spectral and min(orders[-2:]) < claim.lowest and _speeds_up(levels[-3:]):
        is_clear = last > policy.SPEEDING_ORDER and _speeds_up(levels[-4:-1])
        return "order-confirmed" if is_clear else "order-climbing"
    if all(order >= claim.lowest for order in orders[-2:]):
        if last <= claim.highest:
            return "order-confirmed"
        if is_steady(orders[-2:], max(SAME_TREND, policy.SAME_HIGH_ORDER * last)):
            return "order-too-high" if claim.capped else "order-above-claim"
        # An error on its way through zero to a wrong limit falls fast too, but not to round-off.
        return "order-above-claim" if reached_round_off and not claim.capped else "order-unsteady"
    if len(orders) < 2:
        return "too-few-levels"
    if last >= claim.lowest:
        # No finer level can confirm it, so the slope through all that were judged must.
        fits = (
            claim.lowest <= fit(levels).order <= claim.highest
            and orders[-2] >= policy.NEARLY * claim.lowest
        )
        return "order-fitted" if fits and reached_round_off else "order-unsteady"
    if last > orders[-2] and _may_climb_to(claim.lowest, levels):
        return "order-climbing"
    rebounds = levels[-1].error > policy.REBOUND * max(level.error for level in levels[-3:-1])
    if orders[-2] < claim.lowest or rebounds or _is_sliding(levels, claim):
        return _name_deficit(last, claim)
    return "order-unsteady"


def _speeds_up(levels: Sequence[Level]) -> bool:
    """Tell whether the order at three levels grows like a power of 1/h, as in exp(-c/sqrt(h))."""
    if len(levels) < 3:
        return False
    before, last = orders_of(levels)
    return last > before * math.pow(levels[0].h / levels[-1].h, 0.2) > 0


def _by_fit(finest_reason: str, order: float, standard_error: float, claim: Claim) -> str:
    """Give the fitted slope a say, since with scatter two orders can agree by chance."""
    finest_pass = STATUS_OF[finest_reason] == PASS
    if (
        order < claim.lowest
        and order + policy.ERRORS_TO_FAIL * standard_error < claim.order
        and not finest_pass
    ):
        return _name_deficit(order, claim)
    if finest_pass and order >= claim.lowest:
        return finest_reason
    if claim.lowest <= order - policy.ERRORS_TO_PASS * standard_error and order <= claim.highest:
        return "order-fitted"
    return "order-scattered"


def _excuse(
    reason: str, levels: Sequence[Level], claim: Claim, roundoff: RoundOff, ended_in: str | None
) -> str:
    """A deficit that something other than the solver could cause is no failure.

    `ended_in` is why the finest level was set aside, if it was.
    """
    orders = orders_of(levels[-4:])
    if len(orders) < 2:
        return reason
    steady = is_steady(orders[-2:], FLAT)
    if STATUS_OF[reason] == FAIL and ended_in is not None:
        # Round-off may already bend the last levels before those that it takes over.
        met_claim = any(min(pair) >= claim.lowest for pair in pairwise(orders_of(levels[-7:])))
        if (met_claim and not is_steady(orders, FLAT)) or (ended_in == ROUND_OFF and not steady):
            return "order-unsteady"
    if reason != "order-climbing" and _could_be_a_floor(levels, claim, roundoff):
        if claim.preset.owns_reference or not has_slower_term(levels, claim):
            return "small-plateau"
        if orders[-1] <= 2 * FLAT:  # it has changed sign, and has yet to fall again
            return "order-unsteady"
    never_small = min(level.error for level in levels[-3:]) > policy.UNRESOLVED * max(
        1.0, levels[0].error
    )
    diverges = all(order < policy.DIVERGES for order in orders[-2:])
    return "unresolved" if never_small and not (steady or diverges) else reason


def _could_be_a_floor(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> bool:
    """Tell whether round-off or an inexact reference could make up the finest level's shortfall."""
    orders = orders_of(levels[-4:])
    spread = max(SAME_TREND, policy.FLOOR_APPROACH * min(orders[-1], claim.order - orders[-1]))
    keeps_converging = orders[-1] > 2 * FLAT and (
        is_steady(orders, spread) or is_steady(orders[-2:], FLAT / 3)
    )
    # A floor cannot imitate a steady order.
    if orders[-1] >= claim.lowest or keeps_converging or keeps_falling(levels, claim):
        return False
    # Accumulated round-off changes with the number of steps, so it cannot lie flat.
    flat = all(abs(order) <= FLAT for order in orders[-2:])
    floor = roundoff.likely if flat else roundoff.possible
    if not claim.preset.owns_reference:
        floor = max(floor, policy.INEXACT_REFERENCE)
        if len(orders) == 3 and abs(orders[0] - claim.order) <= FLAT and not flat:
            # A sudden end to a clean order may be the bottom of a V.
            floor = max(floor, roundoff.amplified(levels[0].h / levels[-1].h, 2))
    return min(levels[-1].error, _constant_part(levels[-2], levels[-1], claim)) <= floor


def keeps_falling(levels: Sequence[Level], claim: Claim) -> bool:
    """Tell whether the finest errors fall steadily, so that no one floor could lie under them."""
    orders = orders_of(levels[-3:])
    if not (is_steady(orders, policy.NEAR_TREND) and orders[-1] > 2 * FLAT):
        return False
    # Just after a change of sign, two orders can agree by chance.
    earlier = orders_of(levels[-4:])[0]
    if not orders[-1] - policy.NEAR_TREND <= earlier <= claim.order + policy.NEAR_TREND:
        return False
    before, now = (_constant_part(*pair, claim) for pair in pairwise(levels[-3:]))
    return 0 < now < before * (levels[-1].h / levels[-2].h) ** (orders[-1] / 2)


def has_slower_term(levels: Sequence[Level], claim: Claim) -> bool:
    """Tell whether what lies under the claimed error falls at a steady, lower order.

    That shows through a change of sign, which may lie between any two levels. Under a floor, it
    stays or scatters. Four levels agree by chance more often than five, so more is asked of them.
    """
    is_falling = len(levels) > 3 and min(orders_of(levels[-3:])) > 2 * FLAT
    tries = [(levels[-5:], FLAT)] * (len(levels) > 4) + [(levels[-4:], FLAT / 3)] * is_falling
    for window, spread in tries:
        for flipped in range(len(window)):
            signed = [Level(h, -e if k < flipped else e) for k, (h, e) in enumerate(window)]
            left = [Level(b.h, _constant_part(a, b, claim)) for a, b in pairwise(signed)]
            if all(level.error > 0 for level in left):
                orders = orders_of(left)
                # The next higher term may still bend the coarsest of them.
                is_one_term = is_steady(orders[-2:], spread) and is_steady(orders, 4 * spread)
                if is_one_term and 2 * FLAT < orders[-1] < claim.lowest:
                    return True
    return False


def is_abrupt(levels: Sequence[Level], claim: Claim) -> bool:
    """Tell whether what lowers the last two orders was absent just before, as no power of h is."""
    if len(levels) < 4 or abs(order_between(*levels[-4:-2]) - claim.order) > SAME_TREND:
        return False
    first, second, last = (_constant_part(*pair, claim) for pair in pairwise(levels[-4:]))
    # A power of h would have been larger still at the coarser levels.
    return abs(first) < second / 2 and 0 < last < second


def _constant_part(coarse: Level, fine: Level, claim: Claim) -> float:
    """Solve for E in the error C h^p + E that passes through both levels."""
    gain: float = (fine.h / coarse.h) ** claim.order
    return (fine.error - gain * coarse.error) / max(1 - gain, sys.float_info.epsilon)


def _name_deficit(order: float, claim: Claim) -> str:
    flat = min(2 * FLAT, claim.lowest / 2)
    return "error-grows" if order < -flat else "error-plateau" if order < flat else "order-too-low"


def _may_climb_to(target: float, levels: Sequence[Level]) -> bool:
    """Tell whether the last two orders, which rise, could be on their way to `target`.

    The next error term makes an order's distance from its limit shrink like h. Summing that
    geometric series gives the climb that remains; it is doubled, as early levels climb unevenly.
    """
    before, last = orders_of(levels[-3:])
    ratio = math.sqrt(levels[-3].h / levels[-1].h)
    if last < 0 and ratio > policy.APART:  # after a change of sign, an error rises for less long
        return False
    return last + 2 * (last - before) / min(ratio - 1, 1) >= target


def _is_sliding(levels: Sequence[Level], claim: Claim) -> bool:
    """Tell whether the deficit grows faster at each level, as when a lower-order error takes over.

    That error was there at the level before, too. Round-off arrives without such a warning.
    """
    if len(levels) < 4:
        return False
    first, second, last = orders_of(levels[-4:])
    before, now = (_constant_part(*pair, claim) for pair in pairwise(levels[-3:]))
    return second < first and second - last > policy.SLIDE * (first - second) and before >= now / 2


def _resolved(levels: Sequence[Level]) -> Sequence[Level]:
    """Drop the leading levels whose error exceeds the solution, where anything can happen."""
    start = next((index for index, level in enumerate(levels) if level.error <= 1), 0)
    return levels[start:]


def _is_scattered(levels: Sequence[Level]) -> bool:
    """Tell whether the orders zigzag to the end. At a change of sign they do, but then settle."""
    changes = [after - before for before, after in pairwise(orders_of(levels))]
    if sum(a * b < 0 and min(abs(a), abs(b)) > FLAT for a, b in pairwise(changes)) < 2:
        return False
    return not (
        abs(changes[-1]) <= FLAT / 3 or 0 < changes[-1] / (changes[-2] or 1) < policy.SETTLING
    )


def _observed_order(levels: Sequence[Level]) -> float:
    """Fit the slope through the finest levels that follow one trend."""
    orders = orders_of(levels)
    start = len(orders) - 1
    while start and abs(orders[start - 1] - orders[-1]) <= FLAT:
        start -= 1
    return fit(levels[start:]).order


def _shows_claimed_order(levels: Sequence[Level], claim: Claim, reason: str) -> bool:
    """Tell whether the levels clear of the trouble meet the claim."""
    meets = [order >= claim.lowest for order in orders_of(levels)]
    if reason == "small-plateau":
        return any(meets)
    return meets[-1] and reason != "unresolved" and (len(meets) == 1 or sum(meets[-3:]) >= 2)


def _set_aside(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> dict[int, str]:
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

"""The order judge: from errors at several step sizes to a status, by a few named rules.

It returns a reason and numbers; `wording` turns them into a message. docs/order-judge.md
explains each rule with an example.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..checks import EXACT, FAIL, INCONCLUSIVE, PASS
from ..numerics.precision import RoundOff
from ..numerics.slopes import Claim, Level, fit, orders_of
from . import screening
from .screening import FLAT, SAME_TREND

# Tables, adaptive solvers and iteration tolerances leave floors up to about this, relative.
INEXACT_REFERENCE = 1e-5
# An error above this share of the solution can follow any slope: the steps are too large.
UNRESOLVED = 0.1
_SCATTER_LEVELS = 6  # a standard error needs more levels than a slope does

REASONS = {
    "order-confirmed": PASS,
    "order-above-claim": PASS,
    "order-fitted": PASS,
    "round-off": EXACT,
    "non-finite": FAIL,
    "error-plateau": FAIL,
    "error-grows": FAIL,
    "order-too-low": FAIL,
    "order-too-high": FAIL,
    "too-few-levels": INCONCLUSIVE,
    "order-climbing": INCONCLUSIVE,
    "order-unsteady": INCONCLUSIVE,
    "order-scattered": INCONCLUSIVE,
    "unresolved": INCONCLUSIVE,
    "small-plateau": INCONCLUSIVE,
}


class Judgement(NamedTuple):
    reason: str
    order: float  # the observed order, NaN if there is none
    standard_error: float  # of a fit through scatter, else NaN
    aside: dict[int, str]  # level index -> why it was set aside
    supports_claim: bool

    @property
    def status(self) -> str:
        return REASONS[self.reason]


def judge(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> Judgement:
    """Judge levels that run from coarse to fine, with errors relative to the solution's size."""
    aside = screening.set_aside(levels, claim, roundoff)
    usable = [level for index, level in enumerate(levels) if index not in aside]
    reached_round_off = screening.ROUND_OFF in aside.values() or levels[-1].error <= roundoff.floor

    def without_order(reason: str) -> Judgement:
        return Judgement(reason, math.nan, math.nan, aside, False)

    if not all(math.isfinite(level.error) for level in (*usable, levels[-1])):
        return without_order("non-finite")
    if not usable and reached_round_off:
        return without_order("round-off")
    if len(usable) < 2:
        return without_order("too-few-levels")

    judged = usable[-claim.fit_points :]
    reason = _by_finest_orders(judged, claim, reached_round_off)
    order, standard_error = _observed_order(judged), math.nan
    window = _resolved(usable)[-max(_SCATTER_LEVELS, claim.fit_points) :]
    if _is_scattered(window):
        order, standard_error = fit(window)
        reason = _by_fit(reason, order, standard_error, claim)
    if REASONS[reason] != PASS and reason != "order-too-high":
        reason = _excuse(reason, usable, claim, roundoff, aside.get(len(levels) - 1))
    supported = REASONS[reason] == INCONCLUSIVE and _shows_claimed_order(usable, claim, reason)
    return Judgement(reason, order, standard_error, aside, supported)


def _by_finest_orders(levels: Sequence[Level], claim: Claim, reached_round_off: bool) -> str:
    """Asymptotic behaviour shows at the finest levels, so the last two orders decide."""
    orders = orders_of(levels)
    last = orders[-1]
    if all(order >= claim.lowest for order in orders[-2:]):
        if last <= claim.highest:
            return "order-confirmed"
        if _is_steady(orders[-2:], max(SAME_TREND, 0.1 * last)):
            return "order-too-high" if claim.capped else "order-above-claim"
        # An error on its way through zero to a wrong limit falls fast too, but not to round-off.
        return "order-above-claim" if reached_round_off and not claim.capped else "order-unsteady"
    if len(orders) < 2:
        return "too-few-levels"
    if last >= claim.lowest:
        # No finer level can confirm it, so the slope through all that were judged must.
        fits = (
            claim.lowest <= fit(levels).order <= claim.highest and orders[-2] >= 0.9 * claim.lowest
        )
        return "order-fitted" if fits and reached_round_off else "order-unsteady"
    if last > orders[-2] and _may_climb_to(claim.lowest, levels):
        return "order-climbing"
    # After the dip at a change of sign, the error stays well below what it was before.
    rebounds = levels[-1].error > 2 * max(level.error for level in levels[-3:-1])
    if orders[-2] < claim.lowest or rebounds or _is_sliding(levels, claim):
        return _name_deficit(last, claim)
    return "order-unsteady"


def _by_fit(finest_reason: str, order: float, standard_error: float, claim: Claim) -> str:
    """With scatter, two orders can agree by chance, so the fitted slope has a say."""
    finest_pass = REASONS[finest_reason] == PASS
    if order < claim.lowest and order + 3 * standard_error < claim.order and not finest_pass:
        return _name_deficit(order, claim)
    if finest_pass and order >= claim.lowest:
        return finest_reason
    if claim.lowest <= order - 2 * standard_error and order <= claim.highest:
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
    steady = _is_steady(orders[-2:], FLAT)
    if REASONS[reason] == FAIL and ended_in is not None:
        # Round-off may already bend the last levels before those that it takes over.
        met_claim = any(min(pair) >= claim.lowest for pair in pairwise(orders_of(levels[-7:])))
        if (met_claim and not _is_steady(orders, FLAT)) or (
            ended_in == screening.ROUND_OFF and not steady
        ):
            return "order-unsteady"
    if reason != "order-climbing" and _could_be_a_floor(levels, claim, roundoff):
        return "small-plateau"
    never_small = min(level.error for level in levels[-3:]) > UNRESOLVED * max(1.0, levels[0].error)
    diverges = all(order < -0.5 for order in orders[-2:])
    return "unresolved" if never_small and not (steady or diverges) else reason


def _could_be_a_floor(levels: Sequence[Level], claim: Claim, roundoff: RoundOff) -> bool:
    """Whether round-off or an inexact reference could make up the finest level's shortfall."""
    orders = orders_of(levels[-4:])
    # On its way to a floor the order falls by a good share of itself, or of its deficit.
    spread = max(SAME_TREND, 0.4 * min(orders[-1], claim.order - orders[-1]))
    keeps_converging = orders[-1] > 2 * FLAT and (
        _is_steady(orders, spread) or _is_steady(orders[-2:], FLAT / 3)
    )
    if orders[-1] >= claim.lowest or keeps_converging:  # a floor cannot imitate a steady order
        return False
    # Accumulated round-off changes with the number of steps, so it cannot lie flat.
    flat = all(abs(order) <= FLAT for order in orders[-2:])
    floor = roundoff.likely if flat else roundoff.possible
    if not claim.exact_reference:
        floor = max(floor, INEXACT_REFERENCE)
        if len(orders) == 3 and abs(orders[0] - claim.order) <= FLAT and not flat:
            # A sudden end to a clean order may be the bottom of a V.
            floor = max(floor, roundoff.amplified(levels[0].h / levels[-1].h, 2))
    return min(levels[-1].error, _constant_part(levels[-2], levels[-1], claim)) <= floor


def _constant_part(coarse: Level, fine: Level, claim: Claim) -> float:
    """E, in the error C h^p + E that passes through both levels."""
    gain: float = (fine.h / coarse.h) ** claim.order
    return (fine.error - gain * coarse.error) / max(1 - gain, sys.float_info.epsilon)


def _name_deficit(order: float, claim: Claim) -> str:
    flat = min(2 * FLAT, claim.lowest / 2)
    return "error-grows" if order < -flat else "error-plateau" if order < flat else "order-too-low"


def _is_steady(orders: Sequence[float], within: float) -> bool:
    return len(orders) > 1 and max(orders) - min(orders) <= within


def _may_climb_to(target: float, levels: Sequence[Level]) -> bool:
    """Whether the last two orders, which rise, could be on their way to `target`.

    The next error term makes an order's distance from its limit shrink like h. Summing that
    geometric series gives the climb that remains; it is doubled, as early levels climb unevenly.
    """
    before, last = orders_of(levels[-3:])
    ratio = math.sqrt(levels[-3].h / levels[-1].h)
    return last + 2 * (last - before) / min(ratio - 1, 1) >= target


def _is_sliding(levels: Sequence[Level], claim: Claim) -> bool:
    """A deficit that grows faster at each level, as when a lower-order error takes over.

    That error was there at the level before, too. Round-off arrives without such a warning.
    """
    if len(levels) < 4:
        return False
    first, second, last = orders_of(levels[-4:])
    before, now = (_constant_part(*pair, claim) for pair in pairwise(levels[-3:]))
    return second < first and second - last > 1.5 * (first - second) and before >= now / 2


def _resolved(levels: Sequence[Level]) -> Sequence[Level]:
    """Without the leading levels whose error exceeds the solution, where anything can happen."""
    start = next((index for index, level in enumerate(levels) if level.error <= 1), 0)
    return levels[start:]


def _is_scattered(levels: Sequence[Level]) -> bool:
    """Orders that zigzag to the end. A change of sign also does, but then settles."""
    changes = [after - before for before, after in pairwise(orders_of(levels))]
    if sum(a * b < 0 and min(abs(a), abs(b)) > FLAT for a, b in pairwise(changes)) < 2:
        return False
    return not (abs(changes[-1]) <= FLAT / 3 or 0 < changes[-1] / (changes[-2] or 1) < 1 / 8)


def _observed_order(levels: Sequence[Level]) -> float:
    """The slope through the finest levels that follow one trend."""
    orders = orders_of(levels)
    start = len(orders) - 1
    while start and abs(orders[start - 1] - orders[-1]) <= FLAT:
        start -= 1
    return fit(levels[start:]).order


def _shows_claimed_order(levels: Sequence[Level], claim: Claim, reason: str) -> bool:
    """Whether the levels clear of the trouble meet the claim."""
    meets = [order >= claim.lowest for order in orders_of(levels)]
    if reason == "small-plateau":
        return any(meets)
    return meets[-1] and reason != "unresolved" and (len(meets) == 1 or sum(meets[-3:]) >= 2)

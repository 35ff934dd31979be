"""Read errors that are random, as those of a Monte Carlo method, within their standard errors."""

from ..numerics.slopes import Level, fit, order_between
from . import policy
from .measurements import Claim, Judgement, Measurements
from .trend import read_trend


def read_within_noise(measured: Measurements, claim: Claim) -> Judgement:
    """Fail only what no noise could excuse, and pass only what no noise could imitate."""
    levels = measured.relative
    noise = [
        Level(x.h, each / measured.scale) for x, each in zip(levels, measured.noise, strict=True)
    ]
    kindest = read_trend(_nearest_to_claim(levels, noise, claim), claim, measured.roundoff)
    if not kindest.ok:
        return kindest
    pairs = list(zip(levels, noise, strict=True))
    clear = [level for level, own in pairs if level.error > policy.NOISE_TO_FAIL * own.error]
    if not clear and (order := fit(noise).order) >= claim.lowest:
        return Judgement("order-fitted", order)  # the level counts samples, and all is noise
    lows, highs = (
        [Level(h, error + sign * policy.NOISE_TO_PASS * own.error) for (h, error), own in pairs]
        for sign in (-1, 1)
    )
    orders = [order_between(lows[0], fine) for fine in highs[2:]]
    if any(order >= claim.lowest for order in orders):
        return Judgement("order-fitted", *fit(clear if clear[1:] else levels))
    is_sharp = policy.NOISE_TO_FAIL * noise[-1].error <= policy.MOST_NOISE
    agrees = is_sharp and measured.is_scale_known and not measured.is_against_itself
    falls = lows[0].error > highs[-1].error
    return Judgement("too-few-runs", fit(clear).order, supports_claim=agrees or falls)


def _nearest_to_claim(levels: list[Level], noise: list[Level], claim: Claim) -> list[Level]:
    """Move each error, as far as chance could have, towards the claimed order."""
    moved: list[Level] = []
    for (h, error), own in zip(levels, noise, strict=True):
        margin = policy.NOISE_TO_FAIL * own.error
        due = moved[-1].error * (h / moved[-1].h) ** claim.order if moved else error + margin
        moved.append(Level(h, min(max(due, error - margin), error + margin)))
    return moved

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
    moved = _nearest_to_claim(levels, noise, claim)
    kindest = read_trend(moved, claim, measured.roundoff)
    # A large error is blamed only if its orders are steady, which noise keeps them from being.
    if kindest.reason == "unresolved" and fit(moved).order < min(policy.FLAT, claim.lowest / 2):
        return kindest.concluding("error-plateau")
    pairs = list(zip(levels, noise, strict=True))
    counts_samples = all(own.error for own in noise) and fit(noise).order >= claim.lowest
    if counts_samples and not kindest.fails:  # so the error must keep its ratio to the noise
        ratios = [level.error / own.error for level, own in pairs]
        is_as_fast = abs(fit(noise).order - claim.order) <= policy.FLAT / 3
        if is_as_fast and ratios[-1] - min(ratios) > 2 * policy.NOISE_TO_FAIL:
            return Judgement("error-plateau", fit(levels).order)
    if not kindest.ok:
        return kindest
    clear = [level for level, own in pairs if level.error > policy.NOISE_TO_FAIL * own.error]
    if counts_samples and not clear:
        return Judgement("order-fitted", fit(noise).order)
    lows, highs = (
        [Level(h, error + sign * policy.NOISE_TO_PASS * own.error) for (h, error), own in pairs]
        for sign in (-1, 1)
    )
    orders = [order_between(lows[0], fine) for fine in highs[2:]]
    if any(order >= claim.lowest for order in orders):
        return Judgement("order-fitted", *fit(clear if clear[1:] else levels))
    is_sharp = policy.NOISE_TO_FAIL * noise[-1].error <= policy.MOST_NOISE
    is_near = levels[-1].error <= policy.NOISE_TO_FAIL * noise[-1].error
    agrees = is_sharp and is_near and measured.is_scale_known and not measured.is_against_itself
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

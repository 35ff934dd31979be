"""What a study's errors show, before `rules.py` raises any doubt about the problem.

The first of `READINGS` that applies gives the reading. docs/order-judge.md has examples.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ..numerics.precision import DEFAULT_FLOOR, DOUBLE, RoundOff, fits_bits
from ..numerics.slopes import Level, fit, is_steady, orders_of
from . import extrapolation, noise, policy
from .measurements import (
    BLEW_UP,
    ITERATION,
    NO_ERROR,
    TOLERANCE,
    Claim,
    Judgement,
    Measurements,
)
from .trend import has_slower_term, is_abrupt, read_trend

Found = Judgement | None


def read(measured: Measurements, claim: Claim) -> Judgement:
    """Say what the errors show, before any doubt about the problem. The ladder steers by this."""
    return next(filter(None, (reading(measured, claim) for reading in READINGS)))


def _nothing_measured(measured: Measurements, claim: Claim) -> Found:
    """The solver's result could not be compared, or there was nothing to compare it with."""
    if measured.obstacle:
        return Judgement(measured.obstacle.reason, words="obstacle")
    return None if measured.levels else Judgement("too-few-levels")


def _exactness(measured: Measurements, claim: Claim) -> Found:
    """A solution that should come back exactly does so at every level that is stable."""
    if claim.form != NO_ERROR:
        return None
    aside = measured.unstable if len(measured.unstable) < len(measured.levels) else {}
    errors = [error for index, error in enumerate(measured.errors) if index not in aside]
    if not all(map(math.isfinite, errors)):
        return Judgement("non-finite", aside=aside)
    is_exact = max(errors) <= measured.roundoff.floor * measured.scale
    return Judgement("exact" if is_exact else "not-exact", aside=aside)


def _tolerance(measured: Measurements, claim: Claim) -> Found:
    """An adaptive solver's error is near its tightest tolerance, or still falls with it."""
    if claim.form != TOLERANCE:
        return None
    levels = measured.relative
    (tol, error), slope = levels[-1], fit(levels[-claim.fit_points :]).order
    near = max(policy.TOLERANCE_SLACK * tol, measured.roundoff.likely)
    allowed = max(near, claim.allowed * tol)
    is_falling = slope >= claim.lowest and min(orders_of(levels[-3:])) > 0
    if not math.isfinite(error):
        return Judgement("non-finite", slope)
    if error <= min(allowed, policy.TELLING) or (is_falling and error < policy.FOLLOWING):
        follows = Judgement("follows-tolerance", slope, values={"is_near": error <= near})
        return _by_work(measured, claim, follows)
    if error <= allowed:
        return Judgement("unresolved", slope, words="coarse-tolerance")
    if slope > policy.FLAT:
        return Judgement("tolerance-not-followed", slope)
    return Judgement("error-plateau", slope, words="tolerance-plateau")


def _by_work(measured: Measurements, claim: Claim, follows: Judgement) -> Judgement:
    """Step control hides a wrong coefficient by taking more steps, so count the solver's calls."""
    pairs = zip(measured.calls, measured.relative, strict=False)
    work = [
        Level(1 / n, each.error) for n, each in pairs if n and each.error > measured.roundoff.likely
    ]
    if not (claim.work_order and len(work) > 2 and work[0].h > policy.WORK_RANGE * work[-1].h):
        return follows
    slope, doubt = fit(work[-claim.fit_points - 1 :])
    if slope + doubt < policy.SHARE_OF_ORDER * claim.work_order:
        return follows.concluding("order-too-low", "too-much-work", work_order=slope)
    return follows.concluding(follows.reason, work_order=slope)


def _tiny_errors(measured: Measurements, claim: Claim) -> Found:
    """Round-off follows no power law, so tiny errors that do are real ones, in small units."""
    errors, roundoff = measured.errors, measured.roundoff
    if measured.is_scale_known or measured.precision.is_printed or not all(errors):
        return None
    if not all(error <= roundoff.floor * measured.scale for error in errors):
        return None
    resized = measured._replace(scale=max(errors) / policy.UNRESOLVED)
    trend = read_trend(resized.relative, claim, RoundOff.of(DOUBLE, DEFAULT_FLOOR))
    # A few ulps can halve with h by chance.
    may_be_ulps = all(fits_bits(error, policy.FEW_BITS) for error in errors)
    if may_be_ulps or not is_steady(orders_of(measured.levels)[-2:], policy.SAME_TREND):
        return None
    is_clear = min(errors) * policy.CARD_CLEARANCE < roundoff.epsilon * measured.scale
    is_slow = trend.reason == "order-too-low" and (claim.spread is None or is_clear)
    is_real = trend.ok or is_slow
    if measured.is_scale_assumed:  # only a low order at every level overturns that size
        orders = orders_of(measured.levels)
        is_real = (
            is_slow and not measured.precision.is_stated and is_steady(orders, policy.SAME_TREND)
        )
    return trend._replace(values={"scale": resized.scale}) if is_real else None


def _random_errors(measured: Measurements, claim: Claim) -> Found:
    """Errors that come with a standard error are read within it."""
    is_noisy = any(measured.noise) and all(map(math.isfinite, measured.errors))
    return noise.read_within_noise(measured, claim) if is_noisy else None


def _order(measured: Measurements, claim: Claim) -> Found:
    """The slopes of the errors decide, unless one of `SECOND_LOOKS` at them shows more."""
    roundoff = measured.roundoff
    if claim.is_spectral:  # its error soon reaches that of the time steps, or of an iteration
        roundoff = roundoff.at_least(measured.precision.doubtful)
    trend = read_trend(measured.relative, claim, roundoff)
    return next(filter(None, (look(measured, claim, trend) for look in SECOND_LOOKS)), trend)


def _blown_up(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """Even the finest error dwarfs the solution, so no level is sound."""
    error, usable = measured.relative[-1].error, trend.usable(measured)
    # Where the user gives errors, a clean order may only mean that they are in large units.
    is_sized = claim.preset.owns_reference or (measured.is_scale_known and not trend.ok)
    is_wild = error > policy.UNSTABLE and (is_sized or len(usable) == 1 < len(measured.levels))
    is_absurd = max(measured.errors[-1], measured.scale) > policy.LARGEST_QUANTITY
    return trend.concluding("blown-up") if (is_wild or is_absurd) and not trend.fails else None


def _only_coarser_levels(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """The levels asked for are round-off, and ours may be too coarse to show any order."""
    usable = trend.usable(measured)
    asked = [index for index, count in enumerate(measured.counts) if count not in measured.added]
    if trend.ok or not (usable and asked and usable[-1] < asked[0]):
        return None
    if any(level.error > measured.roundoff.possible for level in measured.relative[asked[0] :]):
        return None
    is_clear = trend.reason == "order-too-low" and trend.order < claim.order - policy.CLEAR_DEFICIT
    return None if is_clear else Judgement("round-off", aside=trend.aside)


def _iteration(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """An iteration's error takes over at the finest levels, so the order is judged before them."""
    levels, is_stated = measured.relative, measured.precision.is_stated
    if trend.ok or not extrapolation.grows_like_an_iteration(
        measured, claim, trend.usable(measured)
    ):
        return None
    for end in range(len(levels) - 1, 1 if is_stated else 2, -1):
        if (clean := read_trend(levels[:end], claim, measured.roundoff)).ok:
            spoilt = dict.fromkeys(range(end, len(levels)), ITERATION)
            clean = clean._replace(aside={**clean.aside, **spoilt})
            if is_stated and end > 2:
                return clean
            return clean.concluding("small-plateau", "iteration", supports=True)
    agrees = min(level.error for level in levels) <= policy.TELLING
    unclear = Judgement("small-plateau", aside={len(levels) - 1: ITERATION})
    supports = agrees and not measured.is_against_itself
    return (
        unclear.concluding("small-plateau", "iteration", supports=supports) if is_stated else None
    )


def _lost_again(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """Coarse levels had resolved the solution, so no finer one can be too coarse for it."""
    errors = [measured.relative[index].error for index in trend.usable(measured)]
    was_resolved = sum(policy.MARGIN * error < policy.UNRESOLVED for error in errors) > 1
    is_lost = was_resolved and min(errors[-2:]) > policy.UNRESOLVED and measured.is_scale_known
    return trend.concluding("error-grows") if is_lost and not trend.fails else None


def _jump(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """A jump leaves an error of h times a factor that depends on where in a step it falls.

    Over a few levels that can imitate any order, or a wrong limit. Only its bound is steady.
    """
    levels = [measured.relative[index] for index in trend.usable(measured)]
    if trend.ok or len(levels) < 4 or not levels[-1].error <= policy.UNRESOLVED:
        return None
    factors = [error / h for h, error in levels[-policy.JUMP_LEVELS :]]
    # The equations bound the factor. Where they damp it, the coarser levels do so more closely.
    if not max(factors[-2:]) <= policy.REBOUND * min(measured.jumps, max(factors[:-2])):
        return None
    return trend._replace(order=fit(levels).order).concluding(
        "order-unmeasured", "jump", supports=True
    )


def _wrong_limit(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """The errors still fall, but extrapolation shows a limit that is not zero."""
    if trend.fails or measured.scales is None:
        return None
    if (offsets := extrapolation.wrong_limit(measured, claim, trend.usable(measured))) is None:
        return None
    worst = int(offsets.argmax())
    scale, share = float(measured.scales[worst]), float(offsets[worst])
    return trend.concluding("wrong-limit", offset=share * scale, share=share, component=worst)


def _lower_power(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """A lower power of h lies under the claimed error, where slopes show only a bend or a dip."""
    if trend.fails or claim.preset.owns_reference or claim.spread is not None:
        return None
    found = extrapolation.lower_power(measured, claim, policy.LEVELS_TO_SHOW)
    if found is None or not measured.relative[-1].error <= policy.UNRESOLVED:
        return None
    power, share = found
    aside = {index: why for index, why in trend.aside.items() if why == BLEW_UP}
    if share >= 1 / 2:
        return Judgement("order-too-low", power, aside=aside)
    return trend.concluding(
        "order-unsteady", "lower-power", supports=trend.holds, power=power, part=share
    )


def _slow_wall(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """The error at one wall has a lower order, which the largest error must come to have too."""
    if trend.fails or measured.has_our_steps:
        return None
    for count in (policy.LEVELS_TO_SHOW, policy.LEVELS_TO_SUSPECT):
        if found := extrapolation.slow_wall(measured, claim, trend.usable(measured), count):
            wall, component, power = found
            values: dict[str, Any] = {"wall": wall, "component": component, "power": power}
            if count == policy.LEVELS_TO_SHOW:
                return trend._replace(order=power).concluding(
                    "order-too-low", "slow-wall", **values
                )
            return trend.concluding(
                "order-unsteady", "suspect-wall", supports=trend.holds, **values
            )
    return None


def _chance_deficit(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """Two low orders that come without warning may be a noisy floor's, and agree by chance."""
    if trend.reason != "order-too-low" or claim.preset.owns_reference or claim.spread is not None:
        return None
    levels = [measured.relative[index] for index in trend.usable(measured)]
    is_noise = levels[-1].error <= policy.INEXACT_REFERENCE and is_abrupt(levels, claim)
    return trend.concluding("small-plateau", supports=True) if is_noise else None


def _same_floor(measured: Measurements, claim: Claim, trend: Judgement) -> Found:
    """Levels that we added to a small plateau show no slower error, but only how it wanders."""
    levels = measured.relative
    if trend.ok or claim.preset.owns_reference or measured.counts[-1:] != measured.added[-1:]:
        return None
    if has_slower_term([levels[index] for index in trend.usable(measured)], claim):
        return None
    for end in range(max(len(levels) - len(measured.added), 2), len(levels)):
        before = read_trend(levels[:end], claim, measured.roundoff)
        most = policy.FAR_ABOVE * max(level.error for level in levels[end - 2 : end])
        if before.reason == "small-plateau" and before.holds and levels[-1].error <= most:
            return trend.concluding("small-plateau", supports=True)
    return None


SECOND_LOOKS = (
    _blown_up,
    _only_coarser_levels,
    _iteration,
    _lost_again,
    _jump,
    _wrong_limit,
    _lower_power,
    _slow_wall,
    _chance_deficit,
    _same_floor,
)
READINGS: Sequence[Callable[[Measurements, Claim], Found]] = (
    _nothing_measured,
    _exactness,
    _tolerance,
    _random_errors,
    _tiny_errors,
    _order,
)

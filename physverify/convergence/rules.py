"""Why a study gets its verdict. Nothing else decides one, and nothing changes it afterwards.

First the errors are read, by the first of `READINGS` that applies. Then the first of `RULES` that
applies gives the verdict, and if none does, the reading stands. docs/order-judge.md has examples.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from ..numerics.precision import DEFAULT_FLOOR, DOUBLE, RoundOff, fits_bits
from ..numerics.slopes import Level, fit, is_steady, order_between, orders_of
from . import extrapolation, noise, policy
from .measurements import (
    AMPLIFIES,
    BLEW_UP,
    DRIFT,
    ITERATION,
    NO_ERROR,
    ORDER,
    TOLERANCE,
    Claim,
    Judgement,
    Measurements,
)
from .trend import has_slower_term, is_abrupt, keeps_falling, read_trend

Found = Judgement | None


def decide(measured: Measurements, claim: Claim) -> Judgement:
    reading = read(measured, claim)
    return next(filter(None, (rule(measured, claim, reading) for rule in RULES)), reading)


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


def _out_of_time(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The numbers called for another run, and there was no time for it."""
    if measured.shortfall is None:
        return None
    so_far = decide(measured._replace(shortfall=None), claim)
    if so_far.reason == "over-atol":  # no further level could undo it
        return so_far
    if so_far.holds and not measured.shortfall.leaves_a_gap:
        return so_far.concluding("cut-short", supports=True, so_far=so_far)
    return so_far.concluding("timeout", "" if measured.levels else "no-time", so_far=so_far)


def _obstacle(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """No doubt about the errors applies where they could not be measured."""
    return reading if measured.obstacle or not measured.levels else None


def _inexact_reference(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """Our own solution's error is large enough to hide the solver's."""
    error, own_floor = measured.reference_error, measured.precision.floor
    least = policy.FAR_ABOVE * max(
        own_floor, RoundOff.of(measured.roundoff.epsilon, DEFAULT_FLOOR).floor
    )
    hides_all = reading.reason == "round-off" and error > least
    is_useless = claim.form != TOLERANCE and error > policy.TELLING
    return reading.concluding("reference-inexact") if hides_all or is_useless else None


def _over_atol(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The user's own bound on the error holds whatever may excuse the order."""
    if claim.atol is None or not measured.asked_error > claim.atol:
        return None
    return reading if reading.fails else reading.concluding("over-atol", so_far=reading)


def _too_sensitive(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The problem amplifies errors so much that a correct solver would fail too."""
    if claim.form == NO_ERROR:
        last = measured.unstable.get(len(measured.levels) - 1)
        return reading.concluding("too-sensitive", "amplifies") if last == AMPLIFIES else None
    if claim.form == TOLERANCE or not reading.fails:
        return None
    gain, error = measured.amplification, measured.relative[-1].error
    if gain > policy.UNSTABLE and error > policy.UNRESOLVED:
        least_error = max(measured.counts[-1] ** -claim.order, measured.roundoff.epsilon)
        if policy.MARGIN * gain * least_error > policy.UNRESOLVED:
            return reading.concluding("too-sensitive", "swamped", so_far=reading)
    # Our own solution's error is amplified too, also by a kink that no small disturbance shows.
    is_amplified = (
        gain > policy.UNSTABLE or measured.reference_error > policy.FAR_ABOVE * DEFAULT_FLOOR
    )
    if (
        not is_amplified
        or reading.reason == "non-finite"
        or not extrapolation.is_still_moving(measured)
    ):
        return None
    has_settled = extrapolation.has_settled(measured, claim, reading)
    return None if has_settled else reading.concluding("too-sensitive", so_far=reading)


def _long_steps(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The time steps shrink only on the finest grids or on none, and those show no fault."""
    if not (measured.long_steps and reading.fails):
        return None
    last, *finer = measured.relative[measured.long_steps - 1 :]
    if not all(level.error < last.error for level in finer):
        return None
    is_shown = reading.reason == "wrong-limit" or "wall" in reading.values
    if len(finer) >= claim.fit_points and (
        is_shown or read_trend(finer, claim, measured.roundoff).fails
    ):
        return None
    grids = f"the {measured.long_steps} coarsest grids" if finer else "every grid"
    return reading.concluding("order-unmeasured", "long-steps", grids=grids)


def _no_solution(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The equations blow up before the end, so only a failure on the way there counts."""
    is_doubted = measured.is_unsolvable and not reading.fails
    return reading.concluding("no-reference") if is_doubted else None


def _conserved(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A quantity that does not drift needs no order."""
    floor = measured.roundoff.floor * measured.scale
    is_kept = claim.form == DRIFT and all(error <= floor for error in measured.errors)
    return reading.concluding("exact", "conserved") if is_kept else None


def _shows_nothing(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A solver that did nothing, copied our answer or lost a NaN would give the same errors."""
    if reading.fails:
        return None
    if measured.idle and (reading.reason == "round-off" or measured.is_at_rest):
        return reading.concluding("order-unmeasured", measured.idle)
    if measured.hides_every_term:
        return reading.concluding("order-unmeasured", "weak-terms")
    if measured.copies_our_solution:
        return reading.concluding("order-unmeasured", "our-solution")
    if measured.is_against_itself and not any(measured.errors):
        return reading.concluding("order-unmeasured", "unchanged")
    return _sudden_drop(measured, claim, reading) if claim.form == ORDER else None


def _sudden_drop(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A maximum that swallowed a NaN gives zero, or the round-off at a boundary."""
    levels, floor = measured.levels, measured.roundoff.floor * measured.scale
    clear = [index for index, level in enumerate(levels) if level.error > floor]
    before = orders_of(levels[: max(clear, default=0) + 1])[-2:]
    # Only a clean power law promises that the error goes on. Ours come from no such maximum.
    is_due = len(before) == 2 and is_steady(before, policy.SAME_TREND) and not claim.is_spectral
    nothing = floor if is_due and not claim.preset.owns_reference else 0.0
    if levels[0].error <= nothing or not levels[-1].error <= nothing:
        return None
    last = max(index for index, level in enumerate(levels) if level.error > nothing)
    # A spectral method's error falls ever faster, down to zero.
    order = max(claim.order, order_between(levels[max(last - 1, 0)], levels[last]))
    due = levels[last].error * (levels[last + 1].h / levels[last].h) ** order
    margin = policy.FAR_ABOVE if levels[last + 1].error else policy.SUDDEN
    if not (measured.relative[last].error <= 1 and due > margin * floor):
        return None
    is_seen = bool(measured.counts)  # an error that was typed may have been rounded to zero
    is_lost = is_due and is_seen and not _is_the_reference(levels[last - 2 : last + 2], claim.order)
    reason = "non-finite" if is_lost else "order-unmeasured"
    return reading.concluding(reason, "sudden-zero", due=due, dropped_to=levels[last + 1].error)


def _is_the_reference(levels: Sequence[Level], order: float) -> bool:
    """Tell whether three errors may be measured from a fourth level, which lifts their order."""
    *coarse, finest = levels
    modelled = [Level(h, (h / finest.h) ** order - 1) for h, _ in coarse]
    (before, last), (due_before, due_last) = orders_of(coarse), orders_of(modelled)
    return not last - before < (due_last - due_before) / 2 - policy.FLAT / 3


def _thin_layer(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The slope at a wall has a lower order, and the run ends before that can reach the values."""
    if not (measured.layers and reading.ok):
        return None
    slopes = extrapolation.slow_slopes(measured, claim, reading.usable(measured))
    for (wall, component, power, h), layer in product(slopes, measured.layers):
        is_thin = h < layer.depth and layer.share < policy.THIN_LAYER
        if is_thin and (layer.wall, layer.component) == (wall, component):
            longer = float(f"{(policy.DEEP_LAYER / layer.share) ** 2:.1g}")
            values: dict[str, Any] = {"wall": wall, "component": component, "power": power}
            return reading.concluding(
                "order-unsteady", "thin-layer", supports=True, longer=longer, **values
            )
    return None


def _never_converges(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """An error that never shows its order is small only beside a solution of known size."""
    if measured.is_scale_known or measured.precision.is_stated or claim.spread is not None:
        return None
    if any(order >= claim.lowest for order in orders_of(measured.levels)):
        return None
    is_small = reading.reason == "small-plateau" or _small_plateau(measured, claim, reading)
    return reading.concluding("error-plateau", "unscaled-plateau") if is_small else None


def _small_plateau(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """An error stalls where the solver's own tolerance or precision could have stopped it."""
    # An offset that makes up most of the finest error is a plateau, and no fixed step excuses that.
    is_hidden = reading.values.get("share", 0) < measured.relative[-1].error / 2
    if reading.reason == "wrong-limit" and is_hidden and not claim.preset.owns_reference:
        return reading.concluding("small-plateau", "other-limit", supports=True, so_far=reading)
    usable = [measured.levels[index] for index in reading.usable(measured)]
    is_falling = is_steady(orders_of(usable)[-2:], policy.SAME_TREND) or keeps_falling(
        usable, claim
    )
    stalls = reading.reason in ("error-plateau", "error-grows", "wrong-limit") or (
        reading.reason == "order-too-low" and claim.form != TOLERANCE and not is_falling
    )
    stalled_at = reading.values.get("share", measured.relative[-1].error)
    if stalls and stalled_at <= measured.precision.doubtful:
        supports = not measured.hides_every_term
        return reading.concluding("small-plateau", "doubtful", supports=supports, so_far=reading)
    return None


def _few_digits(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The digits that a program prints leave too few levels to show an order."""
    precision, aside = measured.precision, reading.aside
    if not (precision.is_printed and reading.reason in ("round-off", "too-few-levels")):
        return None
    orders = [p for k, p in enumerate(orders_of(measured.levels)) if not {k, k + 1} & aside.keys()]
    is_slow = any(order < claim.order - policy.ORDER_TOLERANCE for order in orders)
    # Agreement with the truth is some evidence, and agreement with itself is none.
    supports = precision.floor <= policy.TELLING and not (is_slow or measured.is_against_itself)
    return reading.concluding("too-few-digits", supports=supports)


def _whole_field(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A field's norm cannot dip through zero as one number can, so its levels decide sooner."""
    levels = [measured.relative[index] for index in reading.usable(measured)][-claim.fit_points :]
    is_unclear = reading.reason in ("order-unsteady", "order-climbing")
    if not (claim.preset.has_fixed_norms and is_unclear and levels[3:]):
        return None
    if not policy.INEXACT_REFERENCE < levels[-1].error <= policy.UNRESOLVED:
        return None
    *earlier, last = orders = orders_of(levels)
    if claim.order > policy.SHOCK_ORDER:
        is_lost = min(earlier) >= claim.lowest > last + policy.ORDER_TOLERANCE
        return reading._replace(order=last).concluding("order-too-low") if is_lost else None
    slope, recent = fit(levels).order, order_between(levels[-3], levels[-1])
    if measured.is_against_itself or orders == sorted(orders):
        return None
    if max(slope, recent) < policy.NEARLY * claim.lowest:
        return reading._replace(order=slope).concluding("order-too-low")
    is_due = slope >= claim.order and recent >= claim.lowest
    return reading.concluding(reading.reason, supports=True) if is_due else None


def _hidden_order(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """The solver converges, but stiffness or a kink hides its order wherever it could be run."""
    falls_short = not reading.order >= claim.order - policy.ORDER_TOLERANCE
    if not (measured.order_shows_only and claim.is_lenient and falls_short):
        return None
    if not reading.holds or reading.reason == "round-off":
        return None
    return reading.concluding("order-unmeasured", "hidden", supports=True, so_far=reading)


def _tiny_component(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """All is right but for a component that may be round-off in the spec, as sin(pi) is."""
    if measured.tiny_component and reading.ok:
        return reading.concluding("tiny-component", supports=True, so_far=reading)
    return None


def _other_stage_time(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """Some methods take the forcing at another time than the state, on purpose."""
    if measured.has_other_stage_time and reading.fails:
        return reading.concluding("stage-differs", so_far=reading)
    return None


def _card_s_plateau(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A card is the claim, and no inexact reference is an excuse against it."""
    if claim.spread is None or reading.reason != "small-plateau":
        return None
    levels, roundoff = measured.relative, measured.roundoff
    strict = read_trend(levels, claim._replace(preset=policy.PYTHON_STUDY), roundoff)
    is_clear = min(each.error for each in levels[-2:]) > policy.CARD_CLEARANCE * roundoff.floor
    return strict if is_clear and strict.reason == "error-plateau" else None


def _card_s_clean_study(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """A card asks for a clean study: every level counts, and their orders lie close together."""
    if claim.spread is None:
        return None
    if reading.reason == "round-off":
        return reading.concluding("order-unmeasured", "round-off")
    orders, slope = orders_of(measured.levels), fit(measured.levels).order
    # An error that falls too fast after a clean start may be round-off cancelling it.
    if not orders or (reading.fails and reading.reason != "order-too-high"):
        return None
    if reading.aside:
        return _without_spoilt_levels(measured, claim, reading)
    is_even, is_inside = (
        max(orders) - min(orders) <= claim.spread,
        claim.lowest <= slope <= claim.highest,
    )
    if reading.ok:
        if is_even and (is_inside or not claim.capped):
            return None
        trouble = f"fit to {slope:.2f}" if is_even else f"are over {claim.spread:g} apart"
        return reading.concluding("orders-spread", supports=True, trouble=trouble, so_far=reading)
    ends_near = claim.lowest - policy.FLAT <= orders[-1] <= claim.highest + policy.FLAT
    if is_even and is_inside and ends_near and len(orders) > 1:
        return Judgement("order-fitted", slope)
    return _without_spoilt_levels(measured, claim, reading) if reading.fails else None


def _without_spoilt_levels(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """Warn, if the levels before round-off and after any blow-up have the right order."""
    levels, aside = measured.relative, reading.aside
    first = sum(why == BLEW_UP for why in aside.values())
    end = len(levels) - len(aside) + first
    if not reading.ok:
        inside = [claim.lowest <= order <= claim.highest for order in orders_of(levels)]
        ends = (k + 2 for k in range(first + 1, end - 1) if inside[k - 1] and inside[k])
        if (end := max(ends, default=len(levels))) == len(levels):
            return None
        is_tiny = reading.fails and levels[end].error < policy.INEXACT_REFERENCE
        if len(aside) == first and not is_tiny:
            return None  # nothing shows that the finer levels are round-off
    clean = reading._replace(order=read_trend(levels[first:end], claim, measured.roundoff).order)
    return clean.concluding("levels-set-aside", supports=True, first=first, end=end)


def _no_scale(measured: Measurements, claim: Claim, reading: Judgement) -> Found:
    """Errors are round-off only beside a solution of known size; in SI units it may be tiny."""
    is_sized = measured.is_scale_known or measured.is_scale_assumed
    return (
        reading.concluding("no-scale") if reading.reason == "round-off" and not is_sized else None
    )


RULES: Sequence[Callable[[Measurements, Claim, Judgement], Found]] = (
    _out_of_time,
    _obstacle,
    _inexact_reference,
    _over_atol,
    _too_sensitive,
    _long_steps,
    _no_solution,
    _conserved,
    _shows_nothing,
    _thin_layer,
    _never_converges,
    _small_plateau,
    _few_digits,
    _whole_field,
    _hidden_order,
    _tiny_component,
    _other_stage_time,
    _card_s_plateau,
    _card_s_clean_study,
    _no_scale,
)

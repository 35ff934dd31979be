"""Why a study gets its verdict. Nothing else decides one, and nothing changes it afterwards.

First `readings.py` reads the errors. Then the first of `RULES` that applies gives the verdict, and
if none does, the reading stands. docs/order-judge.md has examples.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from ..numerics.precision import DEFAULT_FLOOR, RoundOff
from ..numerics.slopes import Level, fit, is_steady, order_between, orders_of
from . import extrapolation, policy
from .measurements import (
    AMPLIFIES,
    BLEW_UP,
    DRIFT,
    NO_ERROR,
    ORDER,
    TOLERANCE,
    Claim,
    Judgement,
    Measurements,
)
from .readings import Found, read
from .trend import keeps_falling, read_trend


def decide(measured: Measurements, claim: Claim) -> Judgement:
    reading = read(measured, claim)
    return next(filter(None, (rule(measured, claim, reading) for rule in RULES)), reading)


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

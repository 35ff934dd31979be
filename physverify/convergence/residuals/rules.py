"""Why an equation gets its verdict: an ordered list of named rules."""

from collections.abc import Callable, Sequence

import numpy as np

from ...numerics.limits import rms
from ..policy import LARGEST_QUANTITY
from . import policy
from .aliasing import is_only_fine_grained, is_stroboscopic, misses_a_forcing
from .facts import Facts
from .own_errors import DIGITS, JUMPS, SNAPSHOTS, UNREFINED

_OF_OWN_ERROR = {
    SNAPSHOTS: "few-snapshots",
    DIGITS: "few-digits",
    JUMPS: "jump",
    UNREFINED: "unrefined",
}


def _overflows(facts: Facts) -> str | None:
    return "blown-up" if facts.measured.peak > LARGEST_QUANTITY else None


def _no_room(facts: Facts) -> str | None:
    return None if facts.equation.size else "no-room"


def _blown_up(facts: Facts) -> str | None:
    sizes = [rms(facts.equation.largest_terms(k)) for k in range(len(facts.levels))]
    is_real = min(sizes) > 0 and facts.own_errors[DIGITS] < 1 / policy.STALLS
    grows = is_real and sizes[-1] > policy.BLOWN_UP * min(sizes) and facts.shares[-1] > policy.BLUNT
    return "blown-up" if grows or not facts.equation.plain.is_finite else None


def _idle(facts: Facts) -> str | None:
    is_lost = not facts.equation.scale or facts.own_errors[DIGITS] * policy.STALLS > 1
    return "idle" if is_lost else None


def _two_snapshots(facts: Facts) -> str | None:
    is_short = not facts.measured.is_steady and facts.measured.integrals[-1].used.size < 3
    return "few-snapshots" if is_short else None


def _vanishes(facts: Facts) -> str | None:
    plain, accepted = facts.equation.plain, facts.equation.accepted
    is_small = max(facts.shares[-1], facts.left) <= max(policy.SMALL, accepted)
    is_zero = plain.as_observed.length(plain.left) <= policy.VANISHES
    falls = facts.order >= policy.SLOWEST or facts.left <= accepted
    holds = (is_small and is_zero) or (
        falls and plain.by_levels_alone.length(plain.left) <= policy.VANISHES
    )
    return "holds" if holds and facts.least_visible <= policy.BLUNT + 2 * accepted else None


def _too_few_to_blame(facts: Facts) -> str | None:
    count = facts.measured.integrals[-1].used.size
    is_short = not facts.measured.is_steady and count < policy.FEWEST_SNAPSHOTS
    is_missed = is_short or is_stroboscopic(facts.equation) or misses_a_forcing(facts.equation)
    return "few-snapshots" if is_missed else None


def _within_own_errors(facts: Facts) -> str | None:
    """Spare the search for a factor where our own errors could have made the residual."""
    return _own_error(facts) if facts.equation.plain.misfit <= policy.VANISHES else None


def _one_level(facts: Facts) -> str | None:
    if len(facts.levels) > 1:
        return None
    plain = facts.equation.plain
    if facts.equation.accepted and plain.cautious.length(plain.left) > policy.VANISHES:
        return "over-accepted"
    return _own_error(facts) or "one-level"


def _fixed_step(facts: Facts) -> str | None:
    """A large residual is put down to a step only if a whole number of them fill a gap."""
    misfit, step = facts.equation.plain.misfit, facts.fixed_step
    if step is None or misfit <= policy.VANISHES:
        return None
    most = min(max(policy.FITS, policy.LEFT_BY_TWO * misfit), policy.LEFT_BY_A_FACTOR * misfit)
    if step.after > most:
        return None
    if facts.left <= policy.FIXED_STEP and not facts.rivals_of_step:
        return "fixed-step"
    return "step-or-fault" if step.length else None


def _slowed_wave(facts: Facts) -> str | None:
    """A wave that turns unseen between snapshots looks slower, as if its terms were small."""
    factors = (abs(each.value) for fit in facts.causes for each in fit.factors)
    is_slowed = min(factors, default=1.0) < policy.SLOWED
    return "unseen-wave" if is_slowed and facts.turn > policy.FAST_TURN else None


def _wrong_factor(facts: Facts) -> str | None:
    factors = [each.value for fit in facts.causes for each in fit.factors]
    if not factors:
        return None
    return "violated" if max(abs(x - 1) for x in factors) > policy.ROUNDED_CONSTANT else "small"


def _stalls(facts: Facts) -> str | None:
    plain = facts.equation.plain
    if plain.cautious.length(plain.left) <= policy.STALLS:
        return None
    if facts.left <= policy.DOUBTFUL:
        return "small"
    if is_only_fine_grained(facts.equation) or facts.turn > policy.FAST_TURN:
        return "unseen-wave"
    placing = facts.measured.placing
    rest = placing.is_frozen.any() and facts.among(~placing.in_space(placing.is_frozen))
    return "frozen" if rest and rest.plain.misfit <= policy.VANISHES else "violated"


def _never_falls(facts: Facts) -> str | None:
    """Fail levels that are each far off, though they share no limit, as in a chaotic flow."""
    equation, plain = facts.equation, facts.equation.plain
    if len(facts.levels) < 3:
        return None
    shares = [rms(plain.residuals[k]) / (rms(equation.largest_terms(k)) or 1) for k in (-3, -2, -1)]
    least = shares[0] * (facts.levels[-1].h / facts.levels[-3].h) ** policy.FLAT
    own = plain.share(np.hypot.reduce(plain.own.cautious))
    is_clear = min(shares) > max(policy.FAR_OFF, policy.STALLS * (own + equation.accepted))
    is_flat = shares[0] < policy.UNRESOLVED and min(shares[1:]) > least
    return (
        "never-falls"
        if is_clear and is_flat and not facts.measured.placing.is_frozen.any()
        else None
    )


def _own_error(facts: Facts) -> str | None:
    """Name our largest error, if it and not the levels keeps the residual from deciding."""
    plain = facts.equation.plain
    errors = facts.own_errors
    if plain.misfit > policy.STALLS:  # only the caution about snapshots kept it from failing
        return "few-snapshots" if len(facts.levels) > 1 else None
    largest = max(errors, key=errors.__getitem__)
    decides = errors[largest] > max(plain.share(plain.limit.scatter), facts.left / policy.STALLS)
    return _OF_OWN_ERROR[largest] if decides else None


def _unsettled(facts: Facts) -> str:
    return "unsettled"


RULES: Sequence[Callable[[Facts], str | None]] = (
    _overflows,
    _no_room,
    _blown_up,
    _idle,
    _two_snapshots,
    _vanishes,
    _too_few_to_blame,
    _one_level,
    _within_own_errors,
    _fixed_step,
    _slowed_wave,
    _wrong_factor,
    _stalls,
    _never_falls,
    _own_error,
    _unsettled,
)


def verdict(facts: Facts) -> str:
    """Give the finding of the first rule that has one."""
    return next(finding for rule in RULES if (finding := rule(facts)))

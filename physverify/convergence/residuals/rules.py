"""Why an equation gets its verdict: what is known of it, and an ordered list of named rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...formulas.terms import TERM, Suspect
from ...formulas.weak_form import TIME
from ...numerics.arrays import Array
from ...numerics.limits import rms
from ..policy import LARGEST_QUANTITY
from . import policy
from .balance import Balance, Equation
from .fits import FactorSearch, ResidualFit
from .own_errors import DIGITS, JUMPS, SNAPSHOTS, UNREFINED

_FEWEST_BUMPS = 8
_OF_OWN_ERROR = {
    SNAPSHOTS: "few-snapshots",
    DIGITS: "few-digits",
    JUMPS: "jump",
    UNREFINED: "unrefined",
}


class TermFigure(NamedTuple):
    """What the residual says of the factor on one term."""

    factor: float
    error: float

    @property
    def least_fault(self) -> float:
        return abs(self.factor - 1) + policy.VANISHES * self.error


class Facts:
    """What is known of one equation. Each fact is worked out when a rule first asks for it."""

    def __init__(self, equation: Equation, search: FactorSearch) -> None:
        self.equation, self.search, self.measured = equation, search, equation.measured
        self.levels = self.measured.levels

    @cached_property
    def shares(self) -> list[float]:
        """Give the residual of each level, as a share of the largest term."""
        return list(map(self.equation.plain.share, self.equation.plain.residuals))

    @property
    def left(self) -> float:
        return self.equation.plain.share(self.equation.plain.left)

    @property
    def order(self) -> float:
        """Give the order at which the residual falls at the end: over one step or two."""
        hs, shares = [each.h for each in self.levels], [max(each, 1e-300) for each in self.shares]
        steps = range(2, min(len(hs), 3) + 1)
        orders = [math.log(shares[-k] / shares[-1]) / math.log(hs[-k] / hs[-1]) for k in steps]
        return orders[-1] if orders and orders[0] > 0 else min(orders, default=math.nan)

    @cached_property
    def own_errors(self) -> dict[str, float]:
        return {
            k: self.equation.plain.share(x) for k, x in self.equation.plain.own.by_cause.items()
        }

    @cached_property
    def terms(self) -> dict[Suspect, TermFigure]:
        return self.figures(self.equation.plain)

    def figures(self, plain: Balance) -> dict[Suspect, TermFigure]:
        """Fit a factor to each term in turn, with the equation as written or with a cause in it."""
        found = {}
        left = plain.as_observed(plain.left)
        for term, forms in self.equation.columns.items():
            column = plain.as_observed(np.nan_to_num(plain.slope(forms)))
            size = float(np.linalg.norm(column))
            found[term] = (
                TermFigure(1 - float(column @ left) / size**2, 1 / size)
                if size > 1e-9
                else TermFigure(1.0, math.inf)
            )
        return found

    @cached_property
    def least_visible(self) -> float:
        """Give the least fault that would show, in the part of the equation that shows best."""
        plain, equation = self.equation.plain, self.equation
        parts = [*equation.by_derivative(equation.forms), *equation.columns.values()]
        lengths = (plain.as_observed.length(np.nan_to_num(plain.slope(each))) for each in parts)
        return policy.VANISHES / (max(lengths, default=0.0) or 1e-300)

    @cached_property
    def causes(self) -> list[ResidualFit]:
        return self.search.causes(self.equation.name) if len(self.levels) > 1 else []

    @cached_property
    def fixed_step(self) -> float | None:
        """Measure what is left if the residual is put down to a time step that never shrinks.

        To first order such a step adds its length times the time derivative of each term.
        """
        equation, plain = self.equation, self.equation.plain
        if self.measured.is_steady or self.measured.levels[-1].is_history:
            return None
        summands = [forms for term, forms in equation.columns.items() if term.rank == TERM]
        rates = [[{k: x for k, x in form.items() if TIME in k.orders} for form in equation.forms]]
        gap, columns = self.measured.gap, []
        for parts, count in ((summands, 1), (rates, 2)):
            for forms in parts:
                later = [{k.along(*[TIME] * count): x for k, x in form.items()} for form in forms]
                if all(piece in self.measured.integrals[-1].known for piece in chain(*later)):
                    columns.append(plain.likely(plain.slope(later)) * gap**count)
        if not columns or not np.isfinite(columns).all():
            return None
        # The rows of ones hold each step to about the time between snapshots.
        matrix = np.vstack([np.array(columns).T, np.eye(len(columns))])
        left = np.r_[plain.likely(plain.left), np.zeros(len(columns))]
        return float(np.linalg.norm(left - matrix @ np.linalg.lstsq(matrix, left)[0]))

    @property
    def is_stroboscopic(self) -> bool:
        """Tell whether the equation has the solution change by more than its range in one gap.

        An even rate is no sign of a wave, unless it is large beside the solution itself.
        """
        equation = self.equation
        order = max((k.orders.count(TIME) for k in chain(*equation.forms)), default=0)
        unknowns = [
            {k._replace(orders=()): x for k, x in form.items() if k.orders == (TIME,) * order}
            for form in equation.forms
        ]
        if not (order and any(unknowns)):
            return False
        values, rates = (
            each.reshape(len(unknowns), -1)
            for each in (equation.at(-1, unknowns), equation.plain.residuals[-1])
        )
        reach = (self.measured.gap / policy.STROBOSCOPIC) ** order
        spread, swing = (rms(x - x.mean(axis=1, keepdims=True)) for x in (values, rates))
        return swing * reach > spread > 0 or rms(rates) * reach > rms(values) > 0

    @property
    def is_only_fine_grained(self) -> bool:
        """Tell whether only narrow bumps see the residual, though the terms act on wide ones too.

        A short wave that turns once between two snapshots looks so, and shows in no other way.
        """
        equation, left = self.equation, self.equation.plain.left
        is_wide = equation.rows(self.measured.placing.octaves) < policy.WIDE_OCTAVES
        if self.measured.is_steady or not is_wide.any():
            return False
        return rms(left[is_wide]) < policy.ALIASED * self.left * rms(equation.activity[is_wide])

    def among(self, rows: Array) -> Equation | None:
        """Give the equation at some of the bumps, if enough of them are left."""
        part = Equation(
            self.measured, self.equation.name, self.equation.accepted, rows & self.equation.is_used
        )
        return part if part.size >= _FEWEST_BUMPS * len(part.forms) else None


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
    misses_a_forcing = facts.measured.misses_a_forcing(facts.equation.forms)
    return "few-snapshots" if is_short or facts.is_stroboscopic or misses_a_forcing else None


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
    """A term's factor comes first only if it fits as well, and is too large to be a step's."""
    plain, after = facts.equation.plain, facts.fixed_step
    if after is None or facts.left > policy.FIXED_STEP or plain.misfit <= policy.VANISHES:
        return None
    if (
        after > max(policy.FITS, policy.LEFT_BY_TWO * plain.misfit)
        or after > policy.LEFT_BY_A_FACTOR * plain.misfit
    ):
        return None
    for fit in facts.causes:
        is_large = any(abs(each.value - 1) > policy.FIXED_STEP / 2 for each in fit.factors)
        if is_large and fit.after <= policy.RIVAL * max(after, policy.FITS / 2):
            return None
    return "fixed-step"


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
    if facts.is_only_fine_grained:
        return "few-snapshots"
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
    _wrong_factor,
    _stalls,
    _never_falls,
    _own_error,
    _unsettled,
)


def verdict(facts: Facts) -> str:
    """Give the finding of the first rule that has one."""
    return next(finding for rule in RULES if (finding := rule(facts)))

"""One equation's residual at every level, its limit, and how far that is from zero."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from itertools import chain

import numpy as np

from ...formulas.terms import TERM, Suspect
from ...formulas.weak_form import WeakPiece
from ...numerics.arrays import Array
from ...numerics.limits import Limit, Metric, limit_of, rms
from . import policy
from .measured import Forms, WeakIntegrals
from .own_errors import SNAPSHOTS, OwnErrors

_LEAST_KEPT = 0.3  # of the bumps at which the terms are active


class Equation:
    """The rows of one equation: each component with each bump that is of use."""

    def __init__(
        self, measured: WeakIntegrals, name: str, accepted: float, among: Array | None = None
    ) -> None:
        """`accepted` is the residual that the user allows, and `among` marks the bumps to use."""
        self.measured, self.name, self.forms = measured, name, measured.plain[name]
        self.accepted = accepted
        placing = measured.placing
        self.is_used = placing.in_space(placing.is_inside) & (True if among is None else among)
        for level in measured.integrals[-3:]:
            self.is_used = self.is_used & ~placing.in_space(level.covers_a_hole)
        for level in measured.integrals:
            for piece in chain(*self.forms):
                is_finite = np.isfinite(level.known[piece].by_snapshots).all(axis=0)
                self.is_used = self.is_used & is_finite
        self.left_out = 0.0  # the share of the bumps that were too fast for the snapshots
        self.size = int(self.is_used.sum()) * len(self.forms)

    def well_sampled(self) -> Equation:
        """Leave out the bumps that the solution crosses too fast for the snapshots to follow."""
        if not (self.size and self.scale and self.plain.is_finite):
            return self
        errors = self.plain.own.by_cause[SNAPSHOTS].reshape(len(self.forms), -1).max(axis=0)
        activity = self.activity.reshape(len(self.forms), -1).max(axis=0)
        most = np.quantile(errors[activity >= np.median(activity)], _LEAST_KEPT)
        among = self.is_used.copy()
        among[among] = errors <= max(most, policy.SMALL * self.scale)
        if among.sum() == errors.size:
            return self
        kept = Equation(self.measured, self.name, self.accepted, among)
        kept.left_out = 1 - kept.size / self.size
        return kept

    def summed(
        self, forms: Forms, values: Callable[[WeakPiece], Array], shape: tuple[int, ...] = ()
    ) -> Array:
        """Sum each form's numbers times `values(piece)`, at the bumps in use."""
        zero = np.zeros((*shape, self.is_used.size))
        with np.errstate(all="ignore"):
            sums = [sum((size * values(k) for k, size in form.items()), zero) for form in forms]
        return np.concatenate([each[..., self.is_used] for each in sums], axis=-1)

    def at(self, level: int, forms: Forms) -> Array:
        known = self.measured.integrals[level].known
        return self.summed(forms, lambda piece: known[piece].values)

    def by_level(self, forms: Forms) -> Array:
        return np.array([self.at(k, forms) for k in range(len(self.measured.levels))])

    def rows(self, values: Array) -> Array:
        """Give each row the value of its bump."""
        return np.tile(values[self.is_used], len(self.forms))

    def by_derivative(self, forms: Forms) -> list[Forms]:
        """Split some forms into the parts that have the same derivatives."""
        orders = dict.fromkeys(piece.orders for piece in chain(*self.forms, *forms))
        return [
            [{k: x for k, x in form.items() if k.orders == each} for form in forms]
            for each in orders
        ]

    @cached_property
    def columns(self) -> dict[Suspect, Forms]:
        """Give what each term that stands in this equation adds to its residual."""
        found = {term: self.measured.change(term)[self.name] for term in self.measured.terms}
        return {term: forms for term, forms in found.items() if self.is_moved_by(forms)}

    def is_moved_by(self, change: Forms) -> bool:
        """Tell whether a change does anything to the equation but multiply all of it."""
        pairs = zip(change, self.forms, strict=True)
        shares = [a.get(k, 0.0) / (b.get(k) or math.nan) for a, b in pairs for k in a | b]
        return any(change) and not np.allclose(shares, shares[0], rtol=1e-6, atol=0)

    def largest_terms(self, level: int) -> Array:
        """Give the size of the largest term in each row."""
        summands = (forms for term, forms in self.columns.items() if term.rank == TERM)
        parts = [*summands, *self.by_derivative(self.forms)]
        sizes = [np.abs(self.at(level, each)) for each in parts]
        return np.nan_to_num(np.max(sizes, axis=0)) if sizes else np.zeros(self.size)

    @cached_property
    def activity(self) -> Array:
        return self.largest_terms(-1)

    @cached_property
    def scale(self) -> float:
        return rms(self.activity)

    @cached_property
    def plain(self) -> Balance:
        return Balance(self, self.forms)


class Balance:
    """What is left of an equation, as written or with a factor on some part."""

    def __init__(self, equation: Equation, forms: Forms) -> None:
        self.equation, self.forms, self.measured = equation, forms, equation.measured
        self.residuals = equation.by_level(forms)
        self.is_finite = bool(np.isfinite(self.residuals).all())

    @cached_property
    def limit(self) -> Limit:
        hs = [level.h for level in self.measured.levels]
        return limit_of(self.residuals, hs, self.equation.activity / (self.equation.scale or 1.0))

    @cached_property
    def left(self) -> Array:
        return self.limit.of(self.residuals)

    def share(self, values: Array) -> float:
        return rms(values) / (self.equation.scale or 1.0)

    def metric(self, *errors: Array | float) -> Metric:
        share = max(policy.FLOOR, self.equation.accepted / policy.VANISHES)
        floor = max(share * self.equation.scale, 1e-300)
        scatter = np.hypot.reduce(np.broadcast_arrays(self.limit.scatter, floor, *errors))
        return Metric(scatter, self.limit.doubts)

    @cached_property
    def by_levels_alone(self) -> Metric:
        return self.metric()

    @cached_property
    def likely(self) -> Metric:
        return self.metric(*self.own.by_cause.values())

    @cached_property
    def as_observed(self) -> Metric:
        """Take our own errors to be no larger than the residual, of which they are a part."""
        seen = rms(self.residuals[-1])
        errors = (each * min(1, seen / (rms(each) or 1)) for each in self.own.by_cause.values())
        return self.metric(*errors, seen * (len(self.residuals) == 1))

    @cached_property
    def cautious(self) -> Metric:
        return self.metric(*self.own.cautious)

    @cached_property
    def own(self) -> OwnErrors:
        return OwnErrors(self.equation, self.forms)

    @cached_property
    def misfit(self) -> float:
        return self.likely.length(self.left) if self.is_finite else math.inf

    def slope(self, forms: Forms) -> Array:
        """Give the limit of a change in the equation, extrapolated as the residual is."""
        return self.limit.of(self.equation.by_level(forms))

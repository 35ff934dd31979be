"""One equation's residual at every level, its limit, and the errors that are our own."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ...formulas.equations import Scaling
from ...formulas.expressions import ordered, symbol, symbols_in
from ...formulas.terms import INNER_TERM, SOURCE, TERM, Suspect, suspects
from ...formulas.weak_form import TIME, Form, WeakForms, WeakPiece, combined
from ...numerics.arrays import Array
from ...numerics.bumps import STENCIL
from ...numerics.interpolation import stencil
from ...numerics.limits import Limit, Metric, limit_of, rms
from . import policy
from .integrals import EVEN, FOURTH, ODD, LevelIntegrals
from .placing import Lattices, place
from .sampled import SampledLevel

Forms = Sequence[Form]  # one for each component
SNAPSHOTS, DIGITS, JUMPS, UNREFINED = "snapshots", "digits", "jumps", "unrefined"
NUDGE = 0.01  # of a factor, for the slope of the residual
_JUMP_REACH = 10  # a jump that is spread over some cells is this much more ambiguous than it shows
# Halving the snapshots is known to raise our error by some factor. Doubling them is trusted to
# lower it by a quarter of that factor, and by 30 at most.
_TRUSTED_GAIN, _MOST_GAIN = 4, 30
_FEW_SNAPSHOTS = 10  # a quarter of so few is no measure, and nothing is trusted
_PLACES, _OFF_CENTRE = 7, 0.382  # where a forcing is tried between snapshots; no simple fraction
_MISSED = 0.3  # of its range; a switch between two snapshots misses by less
_FEW_IN_SPACE = 4
_SHARED_BY_ALL = 0.01  # of the mean squared error, as a place has only a few bumps in time
_LEAST_KEPT = 0.3  # of the bumps at which the terms are active


class WeakIntegrals:
    """The integrals of every level, over one set of bumps."""

    def __init__(self, forms: WeakForms, levels: Sequence[SampledLevel]) -> None:
        self.forms, self.levels = forms, levels
        self.plain = forms.residuals()
        self.pieces = list(dict.fromkeys(pieces_in(self.plain)))
        roots = [forms.expression(piece) for piece in self.pieces]
        slopes = [forms.slopes[x].axis for root in roots for x in forms.slopes_in(root)]
        names = dict.fromkeys(chain(*map(forms.names_in, roots), slopes))
        self.is_steady = TIME not in slopes and not levels[-1].is_history
        axes = [axis for axis in forms.system.axes if axis in names or axis == "id"]
        lattices = [Lattices() for _ in levels]
        fields = forms.fields_in(roots) or forms.system.unknowns[:1]
        self.placing = place(levels, lattices, fields, axes, self.is_steady)
        self.integrals = [
            LevelIntegrals(level, forms, self.placing, own)
            for level, own in zip(levels, lattices, strict=True)
        ]
        self.suspects = suspects(forms.system) + [SOURCE] * bool(forms.sources)
        self.terms = [each for each in self.suspects if each.rank in (TERM, INNER_TERM)]
        self._changes: dict[Scaling, dict[str, Forms]] = {}
        self.bounds: dict[WeakPiece, Array] = {}
        self.require(forms.residuals(each.times(1 + NUDGE)) for each in self.terms)

    def require(self, systems: Iterable[Mapping[str, Forms]]) -> None:
        """Integrate whatever these equations need that is not yet known."""
        pieces = [*self.pieces, *chain(*map(pieces_in, systems))]
        if not self.is_steady:  # what a time step adds, and the unknowns themselves
            pieces += [each.along(*[TIME] * k) for each in self.pieces for k in (1, 2)]
            pieces += [WeakPiece((), each.product) for each in self.pieces if TIME in each.orders]
        for level in self.integrals:
            level.require(each for each in pieces if each.orders.count(TIME) <= 4)
        if not self.bounds:
            self.bounds = self.integrals[0].rounding(self.pieces, self.levels[-1])

    def change(self, suspect: Suspect) -> dict[str, Forms]:
        """Give the slope of each equation's residual with a suspect's factor."""
        if (scaling := suspect.times(1 + NUDGE)) not in self._changes:
            nudged = self.forms.residuals(scaling)
            self._changes[scaling] = {k: less(nudged[k], x, NUDGE) for k, x in self.plain.items()}
        return self._changes[scaling]

    def misses_a_forcing(self, forms: Forms) -> bool:
        """Tell whether a known function of time changes faster than the snapshots can follow."""
        finest, time = self.integrals[-1], symbol(TIME)
        times = finest.level.times[finest.used]
        if self.is_steady or times.size < 2:
            return False
        places = {
            axis: np.linspace(bumps.lows.min(), bumps.highs.max(), _PLACES)[:, None]
            for axis, bumps in self.placing.space.items()
        }
        between = times[:-1] + np.diff(times) * _OFF_CENTRE
        indices, shares = stencil(times, between, STENCIL)
        known = {**finest.level.numbers, **places}
        for part in ordered(self.forms.expression(piece) for piece in chain(*forms)):
            inputs = symbols_in(part)
            if time in inputs and inputs.isdisjoint(self.forms.measured):
                names, compiled = self.forms.compiled(part)
                sampled, true = (
                    compiled(*({**known, TIME: t}[x.value] for x in names))[0]
                    for t in (times, between)
                )
                miss = rms(true - (sampled[..., indices] * shares).sum(axis=-2))
                if miss > _MISSED * rms(true - true.mean()) > 0:
                    return True
        return False

    @cached_property
    def gap(self) -> float:
        """Give the usual time between the finest level's snapshots."""
        finest = self.integrals[-1]
        return (
            float(np.median(np.diff(finest.level.times[finest.used])))
            if finest.used[1:].size
            else 0.0
        )


def less(one: Forms, other: Forms, step: float) -> Forms:
    """Give the difference of two equations, over a step in some factor."""
    return [combined((1 / step, a), (-1 / step, b)) for a, b in zip(one, other, strict=True)]


def pieces_in(system: Mapping[str, Forms]) -> Iterable[WeakPiece]:
    return (piece for forms in system.values() for form in forms for piece in form)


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
                self.is_used = self.is_used & np.isfinite(level.known[piece].by_snapshots).all(
                    axis=0
                )
        self.left_out = 0.0  # the share of the bumps that were too fast for the snapshots
        self.size = int(self.is_used.sum()) * len(self.forms)

    def well_sampled(self) -> Equation:
        """Leave out the bumps that the solution crosses too fast for the snapshots to follow."""
        if not (self.size and self.scale and self.plain.is_finite):
            return self
        errors = self.plain.own_errors[SNAPSHOTS].reshape(len(self.forms), -1).max(axis=0)
        activity = self.activity.reshape(len(self.forms), -1).max(axis=0)
        most = np.quantile(errors[activity >= np.median(activity)], _LEAST_KEPT)
        among = self.is_used.copy()
        among[among] = errors <= max(most, policy.SMALL * self.scale)
        if among.sum() == errors.size:
            return self
        kept = Equation(self.measured, self.name, self.accepted, among)
        kept.left_out = 1 - kept.size / self.size
        return kept

    def summed(self, forms: Forms, values: Any, shape: tuple[int, ...] = ()) -> Array:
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
        return self.metric(*self.own_errors.values())

    @cached_property
    def as_observed(self) -> Metric:
        """Take our own errors to be no larger than the residual, of which they are a part."""
        seen = rms(self.residuals[-1])
        errors = (each * min(1, seen / (rms(each) or 1)) for each in self.own_errors.values())
        return self.metric(*errors, seen * (len(self.residuals) == 1))

    @cached_property
    def cautious(self) -> Metric:
        """Take our error in time to be no smaller than it is with half the snapshots."""
        return self.metric(*(self.own_errors | {SNAPSHOTS: self.with_half_the_snapshots}).values())

    @cached_property
    def own_errors(self) -> dict[str, Array]:
        """Give the errors that no finer level would lower, by their cause."""
        halved, quartered = self._thinned
        most = np.clip((self.measured.integrals[-1].used.size / _FEW_SNAPSHOTS) ** 3, 1, _MOST_GAIN)
        gain = np.clip(quartered / (_TRUSTED_GAIN * halved).clip(1e-300), 1, most)
        return {
            SNAPSHOTS: halved / gain,
            DIGITS: self._digits(),
            JUMPS: self._jumps(),
            UNREFINED: self._unrefined(),
        }

    @property
    def with_half_the_snapshots(self) -> Array:
        return self._thinned[0]

    @cached_property
    def _thinned(self) -> tuple[Array, Array]:
        """Measure what leaving out every second snapshot changes, and three in every four."""
        equation, known = self.equation, self.measured.integrals[-1].known
        found = equation.summed(self.forms, lambda k: known[k].by_snapshots, (FOURTH + 1,))
        changes = found - self.residuals[-1]
        return self._pooled(np.hypot(changes[EVEN], changes[ODD]) / math.sqrt(2)), self._pooled(
            changes[FOURTH]
        )

    def _pooled(self, errors: Array) -> Array:
        """Raise errors that happen to be small to those of rows with the same time and place."""
        placing, rows = self.measured.placing, self.equation.rows
        squares = (errors / (peak := np.abs(errors).max() or 1.0)) ** 2
        index = np.arange(placing.is_inside.size).reshape(placing.is_inside.shape)
        groups = (
            rows(placing.rows(TIME, np.arange(placing.shape[0]))),
            rows(placing.in_space(index)),
        )
        in_time, in_space = (np.bincount(k, squares)[k] / np.bincount(k)[k] for k in groups)
        mean = squares.mean() or 1.0
        if index.size < _FEW_IN_SPACE:
            in_time = np.full_like(squares, mean)
        shared = in_time * (in_space / mean + _SHARED_BY_ALL)
        return np.asarray(peak * np.sqrt((squares + shared) / 2))

    def _digits(self) -> Array:
        measured, equation = self.measured, self.equation
        sizes = [
            {k: abs(x) for k, x in form.items() if k in measured.bounds} for form in self.forms
        ]
        errors = np.nan_to_num(equation.summed(sizes, measured.bounds.__getitem__))
        if bumps := measured.placing.time:  # a time that is off moves the whole snapshot
            widths = equation.rows(measured.placing.rows(TIME, bumps.widths))
            errors += 2 * measured.levels[-1].time_rounding / widths * equation.activity
        return errors

    def _jumps(self) -> Array:
        """Measure how far a product with a derivative has no meaning, as at a shock."""
        integrals = self.measured.integrals[-2:]
        sizes = [{k: abs(x) for k, x in form.items()} for form in self.forms]
        before, finest = (
            self.equation.summed(sizes, lambda k, own=level: np.abs(own.known[k].ambiguity))
            for level in (integrals[0], integrals[-1])
        )
        # A smooth product's ambiguity falls as h does, and one at a jump stays.
        stays = finest > before * math.sqrt(integrals[-1].level.h / integrals[0].level.h)
        return np.asarray(np.nan_to_num(_JUMP_REACH * finest * stays))

    def _unrefined(self) -> Array:
        """Allow a first-order error in each derivative along an axis that keeps its points."""
        equation, placing, forms = self.equation, self.measured.placing, self.measured.forms
        errors = np.zeros(equation.size)
        for axis, spacing in placing.unrefined.items():

            def is_along(piece: WeakPiece, axis: str = axis) -> bool:
                slopes = forms.slopes_in(forms.expression(piece))
                return any(forms.slopes[each].axis == axis for each in slopes)

            part = [{k: x for k, x in form.items() if is_along(k)} for form in self.forms]
            widths = equation.rows(placing.rows(axis, placing.space[axis].widths))
            errors += math.pi * spacing / widths * self._pooled(equation.at(-1, part))
        return errors

    @cached_property
    def misfit(self) -> float:
        return self.likely.length(self.left) if self.is_finite else math.inf

    def slope(self, forms: Forms) -> Array:
        """Give the limit of a change in the equation, extrapolated as the residual is."""
        return self.limit.of(self.equation.by_level(forms))

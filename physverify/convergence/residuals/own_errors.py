"""The errors in a residual that are our own, which no finer level would lower."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...formulas.weak_form import TIME, WeakPiece
from ...numerics.arrays import Array
from .integrals import EVEN, EVERY, FOURTH, ODD, LevelIntegrals
from .measured import Forms

if TYPE_CHECKING:
    from .balance import Equation

SNAPSHOTS, DIGITS, JUMPS, UNREFINED = "snapshots", "digits", "jumps", "unrefined"
_JUMP_REACH = 10  # a jump that is spread over some cells is this much more ambiguous than it shows
# Halving the snapshots is known to raise our error by some factor. Doubling them is trusted to
# lower it by a quarter of that factor, and by 30 at most.
_TRUSTED_GAIN, _MOST_GAIN = 4, 30
_FEW_SNAPSHOTS = 10  # a quarter of so few is no measure, and nothing is trusted
_SHARED_BY_SIZE = 0.5
_FEW_IN_SPACE = 4
_SHARED_BY_ALL = 0.01  # of the mean squared error, as a place has only a few bumps in time


class OwnErrors:
    """Each has a size for every row of an equation."""

    def __init__(self, equation: Equation, forms: Forms) -> None:
        self.equation, self.forms, self.measured = equation, forms, equation.measured
        finest = self.measured.integrals[-1]
        found = equation.summed(forms, lambda k: finest.known[k].by_snapshots, (FOURTH + 1,))
        changes = found - found[EVERY]
        # What leaving out every second snapshot changes, and three in every four.
        self.halved = self._pooled(np.hypot(changes[EVEN], changes[ODD]) / math.sqrt(2))
        quartered = self._pooled(changes[FOURTH])
        most = np.clip((finest.used.size / _FEW_SNAPSHOTS) ** 3, 1, _MOST_GAIN)
        gain = np.clip(quartered / (_TRUSTED_GAIN * self.halved).clip(1e-300), 1, most)
        self.by_cause = {
            SNAPSHOTS: self.halved / gain,
            DIGITS: self._digits(),
            JUMPS: self._jumps(),
            UNREFINED: self._unrefined(),
        }

    @property
    def cautious(self) -> list[Array]:
        """Take our error in time to be no smaller than it is with half the snapshots."""
        return list((self.by_cause | {SNAPSHOTS: self.halved}).values())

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
        return np.asarray(peak * np.sqrt((squares + shared + self._of_their_size(squares)) / 2))

    def _of_their_size(self, squares: Array) -> Array:
        """Give each row the squared error that bumps of its size have, for terms as large.

        A periodic wave can turn just once between two snapshots at one place, and so hide there.
        """
        equation = self.equation
        groups = equation.rows(self.measured.placing.octaves)
        terms = (equation.activity / (equation.scale or 1.0)) ** 2
        shares = np.bincount(groups, squares) / np.bincount(groups, terms).clip(1e-300)
        return np.asarray(_SHARED_BY_SIZE * shares[groups] * terms)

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
        before, finest = (self._ambiguity(sizes, each) for each in (integrals[0], integrals[-1]))
        # A smooth product's ambiguity falls as h does, and one at a jump stays.
        stays = finest > before * math.sqrt(integrals[-1].level.h / integrals[0].level.h)
        return np.asarray(np.nan_to_num(_JUMP_REACH * finest * stays))

    def _ambiguity(self, sizes: Forms, level: LevelIntegrals) -> Array:
        return self.equation.summed(sizes, lambda k: np.abs(np.asarray(level.known[k].ambiguity)))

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

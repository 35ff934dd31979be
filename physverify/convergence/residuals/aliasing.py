"""Signs that something happens between two snapshots, and leaves a residual that is no fault."""

import math
from itertools import chain

import numpy as np

from ...formulas.expressions import Expr, ordered, symbol, symbols_in
from ...formulas.weak_form import TIME
from ...numerics.arrays import Array
from ...numerics.bumps import STENCIL
from ...numerics.interpolation import stencil
from ...numerics.limits import rms
from . import policy
from .balance import Equation
from .measured import WeakIntegrals, pieces_in

_PLACES, _OFF_CENTRE = 7, 0.382  # where a forcing is tried between snapshots; no simple fraction
_MISSED = 0.3  # of its range; a switch between two snapshots misses by less
_NUDGE = 1e-6  # of a value, for the slope of a product


def is_stroboscopic(equation: Equation) -> bool:
    """Tell whether the equation has the solution change by more than its range in one gap.

    An even rate is no sign of a wave, unless it is large beside the solution itself.
    """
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
    reach = (equation.measured.gap / policy.STROBOSCOPIC) ** order
    spread, swing = (rms(x - x.mean(axis=1, keepdims=True)) for x in (values, rates))
    return swing * reach > spread > 0 or rms(rates) * reach > rms(values) > 0


def is_only_fine_grained(equation: Equation) -> bool:
    """Tell whether only narrow bumps see the residual, though the terms act on wide ones too.

    A short wave that turns once between two snapshots looks so, and shows in no other way.
    """
    left = equation.plain.left
    is_wide = equation.rows(equation.measured.placing.octaves) < policy.WIDE_OCTAVES
    if equation.measured.is_steady or not is_wide.any():
        return False
    expected = equation.plain.share(left) * rms(equation.activity[is_wide])
    return rms(left[is_wide]) < policy.ALIASED * expected


def misses_a_forcing(equation: Equation) -> bool:
    """Tell whether a known function of time changes faster than the snapshots can follow."""
    measured, time = equation.measured, symbol(TIME)
    finest, forms = measured.integrals[-1], measured.forms
    times = finest.level.times[finest.used]
    if measured.is_steady or times.size < 2:
        return False
    places = {
        axis: np.linspace(bumps.lows.min(), bumps.highs.max(), _PLACES)[:, None]
        for axis, bumps in measured.placing.space.items()
    }
    between = times[:-1] + np.diff(times) * _OFF_CENTRE
    indices, shares = stencil(times, between, STENCIL)
    known = {**finest.level.numbers, **places}
    for part in ordered(forms.expression(piece) for piece in chain(*equation.forms)):
        inputs = symbols_in(part)
        if time in inputs and inputs.isdisjoint(forms.measured):
            names, compiled = forms.compiled(part)
            sampled, true = (
                compiled(*({**known, TIME: t}[x.value] for x in names))[0] for t in (times, between)
            )
            miss = rms(true - (sampled[..., indices] * shares).sum(axis=-2))
            if miss > _MISSED * rms(true - true.mean()) > 0:
                return True
    return False


def turn_between_snapshots(measured: WeakIntegrals) -> float:
    """Give the angle by which the system's fastest wave as long as the domain turns in one gap.

    The equations are linearised about the mean state. A wave that they damp does not count.
    """
    if measured.is_steady:
        return 0.0
    spans = {k: x.highs.max() - x.lows.min() for k, x in measured.placing.space.items()}
    waves = [{axis: 2j * math.pi / span} for axis, span in spans.items() if axis != "id"]
    state = _MeanState(measured)
    turns = measured.gap * np.concatenate([state.rates(each) for each in waves or [{}]])
    return float(np.abs(turns.imag[np.abs(turns.real) < 1]).max(initial=0.0))


class _MeanState:
    """The equations for a small wave on a state that is the same everywhere."""

    def __init__(self, measured: WeakIntegrals) -> None:
        self.measured, self.forms, finest = measured, measured.forms, measured.levels[-1]
        samples = finest.read(0 if finest.is_history else finest.times.size - 1, measured.fields)
        numbers = {
            **finest.numbers,
            **{k: (x.highs.max() + x.lows.min()) / 2 for k, x in measured.placing.axes.items()},
            **{name: np.nanmean(each.values) for name, each in samples.items()},
        }
        self.values = {symbol(name): float(value) for name, value in numbers.items()}
        self.sizes = {symbol(name): rms(each.values) for name, each in samples.items()}

    def rates(self, wave: dict[str, complex]) -> Array:
        """Give each complex rate of growth. `wave` is what a derivative along an axis brings."""
        forms, count = list(chain(*self.measured.plain.values())), len(self.measured.fields)
        order = max(each.orders.count(TIME) for each in pieces_in(self.measured.plain))
        by_order = np.zeros((order + 1, len(forms), count), complex)
        for row, form in enumerate(forms):
            for piece, size in form.items():
                factor = math.prod(wave.get(k, 0) for k in piece.orders if k != TIME)
                product = self.forms.expression(piece._replace(orders=()))
                by_order[piece.orders.count(TIME), row] += size * factor * self._wave(product, wave)
        if not order or not np.isfinite(by_order).all():
            return np.zeros(0, complex)
        companion = np.eye(order * count, k=count, dtype=complex)
        companion[-count:] = -np.linalg.pinv(by_order[-1]) @ np.hstack(list(by_order[:-1]))
        return np.linalg.eigvals(companion)

    def _wave(self, root: Expr, wave: dict[str, complex]) -> Array:
        """Give the wave in an expression that a wave of size 1 in each field makes."""
        inputs, compiled = self.forms.compiled(root)
        found = np.zeros(len(self.measured.fields), complex)
        for varied in self.forms.measured.intersection(inputs):
            steps = np.array([-1, 1]) * _NUDGE * (self.sizes.get(varied) or 1.0)
            with np.errstate(all="ignore"):
                ends = compiled(*(self.values.get(x, 0.0) + steps * (x is varied) for x in inputs))
                slope = np.diff(ends[0] + 0 * steps)[0] / np.ptp(steps)
            if varied in self.forms.slopes:
                operand, axis = self.forms.slopes[varied]
                found += slope * wave.get(axis, 0) * self._wave(operand, wave)
            else:
                found[self.measured.fields.index(varied.value)] += slope
        return found

"""The limit at h = 0 of many numbers that converge together, and how far it can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array

_SLOWEST, _FASTEST = 0.25, 12.0  # orders; under the first, the levels are too alike to extrapolate
_OF_TWO = 1.6  # times their difference, for the scatter of two levels
_SLOWEST_OF_TWO = 0.5  # two levels show no order, and no common feature converges more slowly
# The share by which the step to the limit may be off when nothing shows it: with a fourth level
# to check the order on, and without.
_LEAST_DOUBT, _UNCHECKED_DOUBT = 0.05, 0.2
_OWN_TURN = 0.3  # of a number's own turn, which counts as its scatter
# A low order mixes powers of h that lie close together, as a shock's and a contact's do, so its
# errors are raised. A high one that two triples of levels show leaves less than the turns suggest.
_LOW_ORDER, _MOST_CAUTION = 1.4, 2.5
_CLEAN_ORDER, _LEAST_CAUTION = 1.7, 0.55


def rms(values: Array | float) -> float:
    peak = float(np.max(np.abs(values), initial=0.0))
    return peak * math.sqrt(np.mean((values / peak) ** 2)) if 0 < peak < math.inf else peak


class Limit(NamedTuple):
    weights: Array  # the limit is the levels times these
    scatter: Array  # of each number: the part of its error that follows no pattern
    doubts: Array  # each row is an error that the limit may well have, with either sign

    def of(self, levels: Array) -> Array:
        return np.asarray(self.weights @ levels)


def limit_of(levels: Array, hs: Sequence[float], activity: Array) -> Limit:
    """Extrapolate from the differences between levels alone, which a constant offset cannot move.

    `levels` has a row for each, from coarse to fine. `activity` says how much each number counts
    towards the typical difference, so that those where nothing happens do not set it.
    """
    weights, steps = np.eye(len(levels))[-1], np.diff(levels, axis=0)[::-1][:3]
    if not (steps.size and steps[0].any()):
        return Limit(weights, 0 * levels[0], np.zeros((0, levels.shape[1])))
    if len(steps) == 1:
        gain = _gain(hs[-2:], _SLOWEST_OF_TWO)
        return Limit(weights, np.full(steps[0].shape, _OF_TWO * rms(steps[0])), gain * steps)
    units = _units(steps, activity)
    last, before, *earlier = steps / units
    order = _order(hs[-3:], _share(last, before))
    gain = _gain(hs[-2:], order)
    # A difference that turns as it shrinks leaves the order open, up to that of its length.
    gains = [_gain(hs[-2:], _order(hs[-3:], rms(last) / (rms(before) or math.nan)))]
    orders = [_order(hs[-4:-1], _share(before, each)) for each in earlier]
    gains += [_gain(hs[-2:], each) for each in orders]
    least = (_LEAST_DOUBT if earlier else _UNCHECKED_DOUBT) * gain
    along = max(least, *(abs(each - gain) for each in gains))
    # A second error term shows as a turn from one difference to the next.
    shrinking = _share(last, before)
    turns = [last - shrinking * before]
    turns += [shrinking * (before - _share(before, each) * each) for each in earlier]
    turns = [(1 + gain) * each for each in turns]
    others = np.array([before, *earlier]).T
    unexplained = last - others @ np.linalg.lstsq(others, last, rcond=1e-6)[0]
    # A few numbers may have an order of their own, which a fit to all would pass over.
    scatter = np.hypot(rms(unexplained), _OWN_TURN * np.hypot.reduce(turns))
    weights[-2:] += -gain, gain
    # Levels that lie close together leave more of a first-order term still to come.
    units = units * _caution([order, *orders]) * max(1.0, _gain(hs[-2:], 1))
    return Limit(weights, scatter * units, np.array([along * last, *turns]) * units)


def _caution(orders: Sequence[float]) -> float:
    """Give a factor on the errors, by the orders of the last three levels and of those before."""
    if orders[1:] and min(orders) >= _CLEAN_ORDER:
        return _LEAST_CAUTION
    return float(np.clip((_LOW_ORDER / orders[0]) ** 2, 1, _MOST_CAUTION))


def _units(steps: Array, activity: Array) -> Array:
    """Give each number the size of its own differences, and at least the typical one."""
    peak = np.abs(steps[:2]).max()
    last, before = steps[:2] / peak
    squares = last**2 + (before * min(1.0, rms(last) / (rms(before) or 1.0))) ** 2
    order = np.argsort(squares)
    counted = np.cumsum(activity[order] + 1e-3 * (activity.mean() or 1.0))
    typical = squares[order[np.searchsorted(counted, counted[-1] / 2)]]
    return np.asarray(peak * np.sqrt(squares + max(typical, 1e-4 * squares.mean())))


def _share(part: Array, whole: Array) -> float:
    """Give the multiple of one difference that is nearest to another."""
    return float(part @ whole / (whole @ whole)) if whole.any() else 0.0


def _order(hs: Sequence[float], ratio: float) -> float:
    """Find the order at which the second difference of three levels is this share of the first."""
    coarse, middle = hs[0] / hs[2], hs[1] / hs[2]
    orders = np.geomspace(_FASTEST, _SLOWEST, 400)
    ratios = (middle**orders - 1) / (coarse**orders - middle**orders)
    return float(np.interp(ratio, ratios, orders)) if ratio == ratio else _SLOWEST


def _gain(hs: Sequence[float], order: float) -> float:
    """Give how many times the last difference is still to come."""
    return float(1 / ((hs[0] / hs[1]) ** order - 1))


class Metric:
    """Measures numbers against their errors: one that is as large as those has a length of 1."""

    def __init__(self, scatter: Array, doubts: Array) -> None:
        self.units = scatter * math.sqrt(scatter.size)
        _, sizes, self.directions = np.linalg.svd(doubts / self.units, full_matrices=False)
        self.cuts = 1 - 1 / np.sqrt(1 + sizes**2)

    def __call__(self, values: Array) -> Array:
        scaled = values / self.units
        return np.asarray(scaled - ((scaled @ self.directions.T) * self.cuts) @ self.directions)

    def length(self, values: Array) -> float:
        return float(np.linalg.norm(self(values)))

"""Orders of convergence: slopes of log(error) against log(h)."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


class Level(NamedTuple):
    h: float
    error: float


class Fit(NamedTuple):
    order: float
    standard_error: float  # infinite with two levels, which any line fits


def order_between(coarse: Level, fine: Level) -> float:
    """Give the slope between two levels, or NaN where an error is zero or not finite."""
    if not all(0 < value < math.inf for value in (*coarse, *fine)):
        return math.nan
    run = math.log(coarse.h) - math.log(fine.h)
    return (math.log(coarse.error) - math.log(fine.error)) / run if run else math.nan


def orders_of(levels: Sequence[Level]) -> list[float]:
    return [order_between(coarse, fine) for coarse, fine in pairwise(levels)]


def is_steady(orders: Sequence[float], within: float) -> bool:
    return len(orders) > 1 and max(orders) - min(orders) <= within


def fit(levels: Sequence[Level]) -> Fit:
    """Fit the least-squares slope, which is NaN where there is none."""
    if not all(0 < value < math.inf for level in levels for value in level):
        return Fit(math.nan, math.inf)
    if len({math.log(level.h) for level in levels}) < 2:
        return Fit(math.nan, math.inf)
    xs = _centred([math.log(level.h) for level in levels])
    ys = _centred([math.log(level.error) for level in levels])
    spread = sum(x * x for x in xs)
    order = sum(x * y for x, y in zip(xs, ys, strict=True)) / spread
    if len(levels) == 2:
        return Fit(order, math.inf)
    residual = sum((y - order * x) ** 2 for x, y in zip(xs, ys, strict=True))
    return Fit(order, math.sqrt(residual / (len(levels) - 2) / spread))


def _centred(values: list[float]) -> list[float]:
    mean = sum(values) / len(values)
    return [value - mean for value in values]

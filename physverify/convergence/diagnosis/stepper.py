"""A time stepper on one problem, and the short runs that probe it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.phrases import listed
from ...numerics.arrays import Array
from .. import states
from ..states import Integrate, Rhs, Source

STRAIGHT = 0.01  # the slope may change this much along a short run
PROBE_STEPS = 10


class Stepper(NamedTuple):
    """A solver on one problem, y' = rhs(t, y) + source(t)."""

    integrate: Integrate
    rhs: Rhs
    source: Source
    y0: Array
    span: float
    scales: Array  # flat
    solution: Callable[[float], Array]
    line: tuple[Array, Array] | None = None  # the start and slope of a patch test that suits it

    def final(self, source: Source, y0: Array, span: float, steps: int) -> Array:
        """Run for the final state, which is NaN if the solver refuses a run that we made up."""
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            returned = self.integrate(source, states.handed_over(y0), span, steps)
            return np.ravel(states.in_doubles(np.array(returned)))[-y0.size :]
        return np.full(y0.size, np.nan)

    def slope(self, t: float, y: Array) -> Array:
        state = np.reshape(y, self.y0.shape)[()]
        return np.ravel(np.reshape(self.rhs(t, state), self.y0.shape) + self.source(t))

    def short_run(self, y0: Array) -> tuple[float, Array] | None:
        """Find a span over which the solution is almost straight, and how far it moves in that.

        It is the whole span over a power of two, so that its steps round in the same way.
        """
        first = self.slope(0.0, y0)
        for span in (self.span / 4**k for k in range(2, 24)):
            last = self.slope(span, np.ravel(y0) + span * first)
            bend, size = (np.linalg.norm(x / self.scales) for x in (last - first, first))
            if bend < STRAIGHT * size:
                return span, span * (first + last) / 2
        return None


def wrong_components(stepper: Stepper, name: Callable[[int], str]) -> str:
    """Name the components whose slope is off, before errors have had time to spread."""
    y0 = np.reshape(stepper.solution(0.37 * stepper.span), stepper.y0.shape)
    if y0.size == 1 or (short := stepper.short_run(y0)) is None:
        return ""
    defects = []
    for span, steps in ((short[0] / 64, PROBE_STEPS), (short[0] / 512, 3 * PROBE_STEPS)):
        moved = stepper.final(stepper.source, y0, span, steps) - np.ravel(y0)
        defects.append((moved / span - stepper.slope(0.0, y0)) / stepper.scales)
    clear = np.abs(defects[1]) > 1e-6 * np.linalg.norm(short[1] / short[0] / stepper.scales)
    wrong = np.flatnonzero(clear & (np.abs(defects[0] - defects[1]) < 0.1 * np.abs(defects[1])))
    if not 0 < wrong.size < y0.size:
        return ""
    names = listed(map(name, wrong.tolist()), 4)
    return f"the solver's time derivative of {names} is not the spec's"

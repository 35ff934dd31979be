"""Short runs that probe a time stepper: how far it goes, and which of its slopes are off."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...checks import Result
from ...core.phrases import listed
from ...core.reasons import result_for
from ...numerics.arrays import Array
from .. import states
from ..states import BadOutput, Integrate, Rhs, Source
from ..study import Cause, Study, confirmed

STRAIGHT = 0.01  # the slope may change this much along a short run
PROBE_STEPS = 10
_COUNTS, _SEARCHED_COUNTS = (14, 15, 23, 30), range(10, 400)
_WHOLE = 0.03  # of a step; a first-order method is off by STRAIGHT / 2
_ADVICE = (
    "Check the loop's bounds and the step's length. Count steps with an integer: int(t_end / h) "
    "can round down, and `while t < t_end` can take one more."
)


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


class Miscount(NamedTuple):
    extra: dict[int, int]  # for each count asked for: how many steps too far it goes
    is_stretched: bool = False  # the count is right, and the steps are those of another count

    @classmethod
    def of(cls, beyond: dict[int, float]) -> Miscount | None:
        """Find the miscount, if any, that explains how many steps too far each run went."""
        if not all(map(math.isfinite, beyond.values())):
            return None
        extra = {n: max(-2, min(2, round(steps))) for n, steps in beyond.items()}
        for found in (cls(extra), cls(extra, is_stretched=True)):
            if all(abs(beyond[n] - found.overshoot(n, extra[n])) < _WHOLE for n in beyond):
                return found
        return None

    @classmethod
    def in_proportion(cls, sizes: dict[int, float], lags: dict[int, float]) -> Miscount | None:
        """Find the miscount from numbers that are some unknown multiple of how far each run went.

        A step is another share of the run at each count, so only the right multiple makes every
        count whole. `lags` are the shares of the span by which the results say that they are late.
        """
        first = min(sizes)
        if not sizes[first] > 0:
            return None
        for extra, is_stretched in product((0, 1, -1, 2, -2), (False, True)):
            reach = 1 + lags[first] + cls({}, is_stretched).overshoot(first, extra) / first
            shares = {n: reach * size / sizes[first] - lags[n] for n, size in sizes.items()}
            if found := cls.of({n: n * (share - 1) for n, share in shares.items()}):
                return found
        return None

    @property
    def wrong(self) -> list[int]:
        return [n for n, extra in self.extra.items() if extra]

    def overshoot(self, n: int, extra: int) -> float:
        """Give how far past the end a run of n goes, in steps."""
        return extra * n / max(n - extra, 0.5) if self.is_stretched else extra

    def stop(self) -> BadOutput:
        return BadOutput("wrong-steps", self._words(), _ADVICE, self._entry())

    def result(self) -> Result:
        message = f"reaches t_end in the steps asked for: {listed(self.extra)}"
        result = self.stop().result if self.wrong else result_for("time-grid-holds", message)
        result.family = "steps"
        return result

    def cause(self, failure: int, rerun: Study) -> Cause:
        cause = confirmed(failure, self._words(), "allowing for that", rerun, [self._entry()])
        return cause._replace(advice=_ADVICE)

    def _entry(self) -> dict[str, Any]:
        asked = self.wrong[0]
        return {"kind": "steps", "observed": asked + self.extra[asked], "expected": asked}

    def _words(self) -> str:
        asked, extra = self.wrong[0], self.extra[self.wrong[0]]
        when = f", at some counts only: {listed(self.wrong)}" if 0 in self.extra.values() else ""
        amount = "one step" if abs(extra) == 1 else "two steps"
        words = f"takes {amount} too {'many' if extra > 0 else 'few'} ({asked + extra} for {asked}"
        if self.is_stretched:
            words = f"ends a step too {'late' if extra > 0 else 'early'} (its {asked} steps are "
            words += f"t_end/{asked - extra} long"
        return f"the solver {words}{when})"


def awkward_counts(span: float) -> list[int]:
    """List some counts, with one that int(t_end / h) gets wrong and one that ceil() does."""
    under = [n for n in _SEARCHED_COUNTS if span / (span / n) < n]
    over = [n for n in _SEARCHED_COUNTS if span / (span / n) > n]
    return sorted({*_COUNTS, *under[:1], *over[:1]})


def count_steps(stepper: Stepper, counts: Sequence[int]) -> Miscount | None:
    """Count the steps of very short runs. With a wrong term they show no whole number."""
    short = stepper.short_run(stepper.y0)
    if short is None:
        return None
    span, shift = short[0], short[1] / stepper.scales
    beyond = {}
    for n in sorted(counts):
        moved = stepper.final(stepper.source, stepper.y0, span, n) - np.ravel(stepper.y0)
        moved = moved / stepper.scales
        share = float(np.vdot(shift, moved).real / np.vdot(shift, shift).real)
        if not np.linalg.norm(moved - share * shift) < STRAIGHT * np.linalg.norm(shift):
            return None
        beyond[n] = n * (share - 1)
    return Miscount.of(beyond)


def ending_in_time(stepper: Stepper, miscount: Miscount) -> Integrate:
    """Correct the solver by how far the solution moves in the step that it adds or leaves out."""

    def integrate(source: Source, y0: Any, span: float, steps: int) -> Any:
        known = miscount if steps in miscount.extra else count_steps(stepper, [steps])
        overshoot = miscount.overshoot(steps, known.extra[steps] if known else 0)
        beyond = stepper.solution(span * (1 + overshoot / steps)) - stepper.solution(span)
        returned = np.array(stepper.integrate(source, y0, span, steps))
        return returned - np.reshape(beyond, stepper.y0.shape)

    return integrate

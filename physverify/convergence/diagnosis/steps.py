"""One step too many or too few, seen in how far a very short run goes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import Result
from ...core.phrases import listed
from ...core.reasons import result_for
from ..states import BadOutput, Integrate, Source
from ..study import Cause, Study, confirmed
from .stepper import STRAIGHT, Stepper

_COUNTS, _SEARCHED_COUNTS = (14, 15, 23, 30), range(10, 400)
_WHOLE = 0.03  # of a step; a first-order method is off by STRAIGHT / 2
_ADVICE = (
    "Check the loop's bounds and the step's length. Count steps with an integer: int(t_end / h) "
    "can round down, and `while t < t_end` can take one more."
)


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

"""The times at which a solver calls its source within a step, and those at which it should."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...core.phrases import listed
from ..study import Cause, Study, confirmed

_MOST_STAGES = 16
_SAME_TIME = 1e-4  # of a step; single precision must fit
# The times of the common methods, for a solver whose own cannot be worked out.
_USUAL = (
    *((0.5,), (1,), (0,), (0, 1), (0, 0.5), (0, 2 / 3), (0.25, 0.75), (0.5, 1), (0, 1, 0.5)),
    *((0, 0.5, 1), (0, 1 / 3, 2 / 3), (0, 0.5, 0.75), (0, 0.5, 0.5, 1), (0, 1 / 3, 2 / 3, 1)),
)

ADVICE = "Check the time that the solver passes there. Stages count its calls within one step."


class Schedule(NamedTuple):
    shares: tuple[float, ...]  # of a step, at each call within it
    h: float
    lead: int  # calls before the pattern starts
    rounds: int  # of the pattern, in the whole run
    merged: bool  # repeated calls at one time count once, as in an iteration

    def retimer(self, wanted: Sequence[float], h: float) -> Callable[[float], float]:
        """Make a function for one run, which maps each call's time to the one it should have."""
        index, last = -1 - self.lead, None

        def retimed(t: float) -> float:
            nonlocal index, last
            index, last = index + (not self.merged or t != last), t
            stage = index % len(self.shares)
            return t if index < 0 else t + h * (wanted[stage] - self.shares[stage])

        return retimed

    def changed(self, wanted: Sequence[float]) -> list[int]:
        return [k for k, share in enumerate(self.shares) if abs(wanted[k] - share) > 1e-3]

    def usual(self) -> Iterator[Sequence[float]]:
        """Yield other times that the stages may be meant to have, the least different first."""
        fitting = [c for c in _USUAL if len(c) == len(self.shares) and self.changed(c)]
        yield from sorted(fitting, key=lambda wanted: len(self.changed(wanted)))

    def entries(self, wanted: Sequence[float]) -> list[dict[str, Any]]:
        return [
            {
                "kind": "stage",
                "stage": k + 1,
                "observed": self.shares[k],
                "expected": float(wanted[k]),
            }
            for k in self.changed(wanted)
        ]

    def words(self, wanted: Sequence[float]) -> str:
        stages = self.changed(wanted)
        observed, expected = (listed(_time(c[k]) for k in stages) for c in (self.shares, wanted))
        numbers = listed(k + 1 for k in stages)
        subject = f"stages {numbers} are" if stages[1:] else f"stage {numbers} is"
        return f"{subject} evaluated at {observed}, and should be at {expected}"

    def cause(self, failure: int, wanted: Sequence[float], rerun: Study) -> Cause:
        remedy = "with those times" if self.changed(wanted)[1:] else "with that time"
        cause = confirmed(failure, self.words(wanted), remedy, rerun, self.entries(wanted))
        return cause._replace(advice=ADVICE)


def schedule_of(times: Sequence[float], span: float, steps: int | None = None) -> Schedule | None:
    """Find the pattern in the times of all calls in a run of several equal steps."""
    for merged in (False, True):
        calls = np.array([t for t, _ in groupby(times)] if merged else times)
        for stages in range(1, min(_MOST_STAGES, calls.size // 3) + 1):
            gaps = calls[stages:] - calls[:-stages]
            h = span / steps if steps else float(gaps[-1])
            irregular = np.flatnonzero(~(np.abs(gaps - h) < _SAME_TIME * h))
            # A multistep method starts with another one.
            if irregular.size and irregular[-1] >= gaps.size - 2 * stages:
                continue
            start = int(irregular[-1]) + 1 if irregular.size else 0
            lead = max(calls.size - stages * round(span / h), calls.size % stages)
            lead += stages * max(0, -((lead - start) // stages))
            shares = (calls[-stages:] - span) / h + 1
            return Schedule(tuple(map(plain_share, shares)), h, lead, calls.size // stages, merged)
    return None


def plain_share(share: float) -> float:
    simple = float(Fraction(float(share)).limit_denominator(30))
    return simple if abs(simple - share) < _SAME_TIME else float(share)


def _time(share: float) -> str:
    fraction = Fraction(abs(share)).limit_denominator(30)
    top, bottom = fraction.as_integer_ratio()
    part = f"{top if top != 1 else ''}h{f'/{bottom}' if bottom != 1 else ''}"
    part = part if abs(fraction - abs(share)) < _SAME_TIME else f"{abs(share):.4g}h"
    return f"t {'+' if share > 0 else '-'} {part}" if share else "t"

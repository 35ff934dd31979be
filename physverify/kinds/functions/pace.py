"""Try as many inputs as a check's time allows, and say so in its result if that is not all."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ...checks import FAIL, PASS, Result
from ...core import clock
from ...core.reasons import STATUS_OF, result_for

_SHARE = 0.9  # of the time left; the rest is for a slow last step, and for the report

Item = TypeVar("Item")


class Tally(NamedTuple):
    """How many of the planned inputs or runs were tried, and how many it takes to be evidence."""

    tried: int = 0
    planned: int = 0
    needed: int = 0
    noun: str = "inputs"


class Conclusion(NamedTuple):
    """What the inputs that were tried show. `Pace.result` makes the result of it."""

    reason: str
    message: str
    advice: str = ""
    evidence: Mapping[str, Any] = {}
    tally: Tally = Tally()
    diagnosis: Sequence[dict[str, Any]] = ()
    supports_claim: bool = False

    @property
    def status(self) -> str:
        return STATUS_OF[self.reason]


class Pace:
    """Times the steps of a check, such as calls on one input, and refuses any that would be late.

    Inputs that a spec lists are all tried, so their pace is not limited.
    """

    def __init__(self, is_limited: bool = True) -> None:
        self.end = clock.within(_SHARE) if is_limited else math.inf
        self.reserve = 0  # steps for which time is kept, as they come after the running loop
        self.timed = self.refused = 0  # steps
        self.usual = self.slowest = 0.0  # seconds a step

    def has_time(self, kept: int = 0, wanted: int = 1) -> bool:
        """Tell whether a step fits before `kept` others. If not, count `wanted` as refused."""
        fits = time.monotonic() + self.slowest + kept * self.usual <= self.end
        self.refused += 0 if fits else wanted
        return fits

    def fitting(self, items: Sequence[Item], needed: int = 0) -> Iterator[Item]:
        """Yield the items while time lasts. The first `needed` may use up the reserve."""
        for index, item in enumerate(items):
            kept = self.reserve if index >= needed else 0
            if not self.has_time(kept, len(items) - index + self.reserve):
                return
            began = time.monotonic()
            yield item
            seconds, self.timed = time.monotonic() - began, self.timed + 1
            # The first may have compiled the function, so the second replaces it.
            if self.timed <= 2:
                self.usual = self.slowest = seconds
            else:
                self.usual += (seconds - self.usual) / (self.timed - 1)
                self.slowest = max(self.slowest, seconds)

    def result(self, found: Conclusion, family: str = "") -> Result:
        """Make the result. If time ran short, a failure stands, and nothing else is a pass."""
        reason, message, advice, evidence, tally, diagnosis, supports_claim = found
        if tally.tried < tally.planned:
            short = f"time ran out after {tally.tried:,} of {tally.planned:,} {tally.noun}"
            is_evidence = tally.tried >= tally.needed and (found.status == PASS or supports_claim)
            if found.status == FAIL or is_evidence:
                message += f"\n{short}"
            else:
                reason, supports_claim = "timeout", False
                message = f"{short}\nso far, {message}" if tally.tried >= tally.needed else short
                advice = "The claim is not settled. Make the function faster, or give it more time."
            if is_evidence and found.status == PASS:
                reason, supports_claim = "cut-short", True
                advice = "Lower samples, or give it more time."
            shortfall = clock.Shortfall.of(tally.noun, self.refused * self.usual)
            if found.status != FAIL:  # which more time would not mend
                advice = f"{advice} {shortfall.advice}".strip()
        return result_for(
            reason,
            message,
            advice,
            family=family,
            evidence=dict(evidence),
            diagnosis=list(diagnosis),
            supports_claim=supports_claim,
            is_hurried=self.refused > 0,
        )

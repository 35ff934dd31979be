"""A study: its claim, its measurements, the verdict on them, and what its words will mention."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..core import clock
from . import rules
from .measurements import TOLERANCE, Claim, Judgement, Measurements, Obstacle
from .states import BadOutput

ENDS_ELSEWHERE = ("error-plateau", "wrong-limit", "error-grows", "non-finite", "blown-up")


class Cause(NamedTuple):
    """What a search found out about a failure. Without `entries`, it is only an observation."""

    failure: int  # the index of the study that it explains
    words: str
    entries: Sequence[dict[str, Any]] = ()
    details: str = ""
    advice: str = ""
    plot: dict[str, Any] | None = None


class Study(NamedTuple):
    """Make one with `decided`. The fields after the verdict only add to its words."""

    claim: Claim
    measured: Measurements
    verdict: Judgement
    family: str = ""
    label: str = ""
    lead: str = ""  # a line to stand above the verdict's own
    notes: Sequence[str] = ()
    advice: Mapping[str, str] = {}  # by reason, in place of the usual
    hints: Sequence[str] = ()  # after the advice
    evidence: Mapping[str, Any] = {}
    plots: Sequence[dict[str, Any]] = ()
    causes: Sequence[Cause] = ()
    is_hurried: bool = False

    @classmethod
    def decided(cls, claim: Claim, measured: Measurements) -> Study:
        return cls(claim, measured, rules.decide(measured, claim))

    @classmethod
    def blocked(cls, claim: Claim, obstacle: Obstacle) -> Study:
        return cls.decided(claim, Measurements(obstacle=obstacle))

    @classmethod
    def measuring(cls, claim: Claim, measure: Callable[[], Measurements]) -> Study:
        """Decide on what `measure` returns, or on what stopped it."""
        try:
            return cls.decided(claim, measure())
        except BadOutput as fault:
            return cls.blocked(claim, fault.obstacle)
        except clock.NoTimeFor as late:
            return cls.decided(claim, Measurements(shortfall=late.shortfall))

    def given(self, **facts: Any) -> Study:
        """Add to the measurements, and let the rules decide on all of them."""
        measured = self.measured._replace(**facts)
        return self._replace(measured=measured, verdict=rules.decide(measured, self.claim))

    def noted(self, *notes: str, **evidence: Any) -> Study:
        lines = [*self.notes, *filter(None, notes)]
        return self._replace(notes=lines, evidence={**self.evidence, **evidence})

    def hinted(self, hint: str) -> Study:
        return self._replace(hints=[*self.hints, hint])

    @property
    def status(self) -> str:
        return self.verdict.status

    @property
    def reason(self) -> str:
        return self.verdict.reason

    @property
    def ok(self) -> bool:
        return self.verdict.ok

    @property
    def fails(self) -> bool:
        return self.verdict.fails

    @property
    def tested(self) -> bool:
        return self.verdict.holds or self.fails

    @property
    def component(self) -> int:
        """The one that the verdict is about."""
        return int(self.verdict.values.get("component", self.measured.component))

    @property
    def diagnosis(self) -> list[dict[str, Any]]:
        own = self.measured.obstacle.diagnosis if self.measured.obstacle else ()
        return [*own, *(entry for cause in self.causes for entry in cause.entries)]

    @property
    def needs_a_cause(self) -> bool:
        """Whether it failed on its errors. Others, such as a wrong shape, name their own cause."""
        return self.fails and not (self.measured.obstacle or self.diagnosis)

    @property
    def ends_elsewhere(self) -> bool:
        """Whether the solver tends to a wrong answer, as against too slowly to the right one."""
        return self.reason in ENDS_ELSEWHERE


def confirmed(
    failure: int, words: str, remedy: str, rerun: Study, entries: Sequence[dict[str, Any]]
) -> Cause:
    """Make the cause that a rerun confirmed. `remedy` says what was changed for that rerun."""
    order, levels = rerun.verdict.order, rerun.measured.levels
    has_order = order > 0 and rerun.claim.form != TOLERANCE
    outcome = f"converges at order {order:.2f}" if has_order else "passes"
    hs, errors = [level.h for level in levels], rerun.measured.errors
    plot = {"kind": "remedy", "label": remedy, "hs": hs, "errors": errors}
    return Cause(failure, f"{words}; {remedy} it {outcome}", entries, plot=plot)

"""Over which spans a time stepper is judged, for Python specs and `kind: ode` alike.

Stiffness and kinks lower a correct order, and transients and periods leave no trace at the end.
So the order is also judged over an early part of the run that is free of them.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...convergence import policy
from ...convergence.measurements import Obstacle
from ...convergence.study import Study
from ...core import clock
from ...numerics.reference import GOLDEN
from .cases import Case, Rates, Solved

if TYPE_CHECKING:
    from .adaptive import Adaptive
    from .stepped import Stepped

_KINK = "before the first kink or jump"
_SHORTER = 8  # between the spans that are tried for a solution that has stopped

Builder = Callable[[float], Case | None]  # makes the case for a span, if there is one


class Attempt(NamedTuple):
    """A study, with what it takes to repeat it."""

    study: Study
    runs: Stepped | Adaptive | None = None

    @property
    def falls_short(self) -> bool:
        """Whether it is under the claimed order, which a lenient study does not ask for."""
        claim, order = self.study.claim, self.study.verdict.order
        return claim.is_lenient and not order >= claim.order - policy.ORDER_TOLERANCE


class Subject(ABC):
    """A solver under study. `whole` and `deciding` keep the attempts, by family."""

    has_other_evidence = False  # a manufactured solution shows what a free run cannot

    def __init__(self) -> None:
        self.whole: dict[str, Attempt] = {}
        self.deciding: dict[str, Attempt] = {}

    @abstractmethod
    def attempt(self, case: Case | None, may_relax: bool = False) -> Attempt:
        """Study one case. `may_relax` allows for what lowers the order of a correct method."""

    @abstractmethod
    def takes_span(self) -> bool:
        """Tell whether the solver can be stopped at another time."""

    def kink_at(self, case: Case) -> float | None:
        """Find the time before the first kink or jump that the solution meets, if we see one."""
        return None

    def restarted(self, case: Case) -> Case | None:
        """Make a smooth case from a later state, for a start that is on a jump."""
        return None

    def study(self, family: str, build: Builder, span: float) -> Study:
        """Judge the whole span, and an early part of it where that shows more."""
        attempt = self.whole[family] = self.attempt(build(span), may_relax=True)
        if attempt.runs and not attempt.study.fails and attempt.study.measured.levels:
            attempt = self._with_early_part(build, attempt, attempt.runs.case, attempt.runs.rates)
        self.deciding[family] = attempt
        return attempt.study

    def study_free(
        self, family: str, build: Builder, solved: Solved, to_the_end: bool = True
    ) -> Study:
        """Judge against our own solution. Where that ends early, the solver must still last."""
        study, runs = self.study(family, build, solved.case.span), self.whole[family].runs
        if not solved.why_shorter:
            return study
        end = solved.case.start + solved.case.span
        study = study.noted(f"judged up to t = {end:.3g} only, as {solved.why_shorter}")
        if study.fails or not to_the_end:
            return study._replace(is_hurried=solved.shortfall is not None)
        if solved.blows_up:
            return study.given(is_unsolvable=True)
        try:
            with np.errstate(all="ignore"):
                lasts = runs is None or not runs.runs or runs.lasts_until(solved.whole_span)
        except clock.NoTimeFor as late:
            return study.given(shortfall=solved.shortfall or late.shortfall)
        if not lasts:
            message = "the state at t_end is not finite (NaN or infinity)"
            return Study.blocked(study.claim, Obstacle("non-finite", message))
        return study.given(shortfall=solved.shortfall or study.measured.shortfall)

    def _with_early_part(
        self, build: Builder, whole: Attempt, case: Case, rates: Rates | None
    ) -> Attempt:
        span, why = self._early_span(whole.study, case, rates)
        if not why:
            return whole
        early_case = build(span) if span and self.takes_span() else None
        starts_badly = not span or (early_case is not None and early_case.is_at_rest())
        if why == _KINK and starts_badly and not case.is_manufactured:
            early_case = self.restarted(case)
        if early_case is None or early_case.is_at_rest():
            if self.has_other_evidence and not case.is_manufactured:
                return whole
            is_settled = layer(case, rates) is not None or case.has_stopped()
            idle = "at-start" if case.ends_at_start() else "settled" if is_settled else ""
            facts = {"idle": idle, "is_at_rest": case.is_at_rest(), "order_shows_only": why}
            return whole._replace(study=whole.study.given(**facts))
        early, verdict = self.attempt(early_case), whole.study.verdict
        converges = verdict.ok or (whole.study.claim.is_lenient and verdict.holds)
        converges = converges or verdict.order > policy.ROUGHLY_FIRST_ORDER
        needs_help = whole.falls_short or not verdict.ok or verdict.reason == "round-off"
        # Neither a pass nor a failure of the whole run is known, where time or chaos stopped it.
        is_open = whole.study.measured.shortfall or verdict.reason == "too-sensitive"
        if not early.study.fails and (is_open or not (converges and needs_help)):
            shortfall = whole.study.measured.shortfall or early.study.measured.shortfall
            return whole._replace(study=whole.study.given(shortfall=shortfall))
        seen = f"order {verdict.order:.2f}" if math.isfinite(verdict.order) else "no order"
        note = f"judged over a time of {early_case.span:.2g}, {why}; the whole run shows {seen}"
        return early._replace(
            study=early.study.noted(note, t_end=early_case.start + early_case.span)
        )

    def _early_span(self, whole: Study, case: Case, rates: Rates | None) -> tuple[float, str]:
        """Choose the shortest span that is called for, and say why; or say nothing if none is."""
        spans = {_KINK: self.kink_at(case), "in the fastest transient": layer(case, rates)}
        if case.ends_at_start():
            spans["before the solution is back at its start"] = GOLDEN * case.span
        elif not case.is_manufactured and layer(case, rates) is None:
            moving = case
            while moving.has_stopped():
                moving = moving.until(moving.span / _SHORTER)
                spans["before the solution settles"] = moving.span
        if whole.reason == "too-sensitive" and not case.is_manufactured:
            spans["before errors are amplified"] = case.span / _SHORTER
        found = ((span, why) for why, span in spans.items() if span is not None)
        return min(found, key=lambda pair: abs(pair[0]), default=(0, ""))


def layer(case: Case, rates: Rates | None) -> float | None:
    """Give a span that shows the fastest transient, if the whole one does not."""
    if rates is None or rates.decay * abs(case.span) <= policy.SETTLED:
        return None
    return math.copysign(policy.LAYER / rates.decay, case.span)

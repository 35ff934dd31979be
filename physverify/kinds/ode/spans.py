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

from ...checks import ERROR, FAIL, INCONCLUSIVE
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
_SHORTER = 8  # than a span over which errors are amplified too much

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
    least_transient = 0.0  # of the whole motion; a smaller one is not studied

    def __init__(self) -> None:
        self.whole: dict[str, Attempt] = {}
        self.deciding: dict[str, Attempt] = {}

    @abstractmethod
    def attempt(self, case: Case | None, fails_early: Callable[[], bool] | None = None) -> Attempt:
        """Study one case. For a whole run, `fails_early` tells if its early part decides anyway."""

    @abstractmethod
    def takes_span(self) -> bool:
        """Tell whether the solver can be stopped at another time."""

    def rates_of(self, case: Case) -> Rates | None:
        return case.rates()

    def kink_at(self, case: Case) -> float | None:
        """Find the time before the first kink or jump that the solution meets, if we see one."""
        return None

    def restarted(self, case: Case) -> Case | None:
        """Make a smooth case from a later state, for a start that is on a jump."""
        return None

    def study(self, family: str, build: Builder, span: float) -> Study:
        """Judge the whole span, and a solution that has settled by then also while it moves."""
        case = build(span)
        moving = case.moving_until() if case and not case.is_manufactured else None
        if moving and self.takes_span():
            attempt = whole = self.attempt(case, lambda: False)
            if whole.study.verdict.holds or whole.study.status == INCONCLUSIVE:
                attempt = self._with_early_part(build, build(moving))[1]
                note = f"judged over a time of {moving:.2g}, as the solution then settles"
                study = attempt.study.noted(note, **{"t_end": moving, **attempt.study.evidence})
                if whole.study.measured.shortfall and study.ok:
                    study = study.given(shortfall=whole.study.measured.shortfall)
                attempt = attempt._replace(study=study)
        else:
            whole, attempt = self._with_early_part(build, case)
        self.whole[family], self.deciding[family] = whole, attempt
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

    def _with_early_part(self, build: Builder, case: Case | None) -> tuple[Attempt, Attempt]:
        """Return the attempt on a case, and the one that decides, which may be on a part of it."""
        tried: list[tuple[Attempt | None, str]] = []

        def fails_early() -> bool:
            if case and not tried:
                tried.append(self._early_part(build, case, self.rates_of(case), is_sensitive=False))
            return bool(tried and tried[0][0] and tried[0][0].study.fails)

        whole = self.attempt(case, fails_early)
        if not (case and whole.runs and whole.study.measured.levels):
            return whole, whole
        is_moot, is_sensitive = tried and fails_early(), whole.study.reason == "too-sensitive"
        if whole.study.fails and not is_moot:
            return whole, whole
        if not is_moot and (is_sensitive or not tried):
            tried[:] = [self._early_part(build, case, whole.runs.rates, is_sensitive)]
        return whole, self._deciding(whole, *tried[0])

    def _early_part(
        self, build: Builder, case: Case, rates: Rates | None, is_sensitive: bool
    ) -> tuple[Attempt | None, str]:
        """Say why an early part is called for, if it is, and study it if the solver allows."""
        transient = layer(case, rates)
        if (
            transient
            and case.until(transient).motion().max() < self.least_transient * case.motion().max()
        ):
            transient = None
        spans = {_KINK: self.kink_at(case), "in the fastest transient": transient}
        if case.ends_at_start():
            spans["before the solution is back at its start"] = GOLDEN * case.span
        if is_sensitive and not case.is_manufactured:
            spans["before errors are amplified"] = case.span / _SHORTER
        found = ((span, why) for why, span in spans.items() if span is not None)
        span, why = min(found, key=lambda pair: abs(pair[0]), default=(0, ""))
        early = build(span) if span and self.takes_span() else None
        starts_badly = not span or (early is not None and early.is_at_rest())
        if why == _KINK and starts_badly and not case.is_manufactured:
            early = self.restarted(case)
        if early is None or early.is_at_rest():
            return None, why
        attempt, end = self.attempt(early), early.start + early.span
        why = f"judged over a time of {early.span:.2g}, {why}"
        return attempt._replace(study=attempt.study.noted(t_end=end)), why

    def _deciding(self, whole: Attempt, early: Attempt | None, why: str) -> Attempt:
        """Choose between the whole run and its early part."""
        assert whole.runs is not None
        case, verdict = whole.runs.case, whole.study.verdict
        if early is None:
            is_settled = layer(case, whole.runs.rates) is not None and bool(why)
            is_settled |= not case.is_manufactured and case.moving_until() is not None
            if not (why or is_settled) or (self.has_other_evidence and not case.is_manufactured):
                return whole
            idle = "at-start" if case.ends_at_start() else "settled" if is_settled else ""
            facts = {"idle": idle, "is_at_rest": case.is_at_rest(), "order_shows_only": why}
            return whole._replace(study=whole.study.given(**facts))
        converges = verdict.ok or (whole.study.claim.is_lenient and verdict.holds)
        converges = converges or verdict.order > policy.ROUGHLY_FIRST_ORDER
        needs_help = whole.falls_short or not verdict.ok or verdict.reason == "round-off"
        # Neither a pass nor a failure of the whole run is known, where time or chaos stopped it.
        is_open = whole.study.measured.shortfall or verdict.reason == "too-sensitive"
        if early.study.status not in (FAIL, ERROR) and (is_open or not (converges and needs_help)):
            shortfall = whole.study.measured.shortfall or early.study.measured.shortfall
            return whole._replace(study=whole.study.given(shortfall=shortfall))
        seen = f"order {verdict.order:.2f}" if math.isfinite(verdict.order) else "no order"
        return early._replace(study=early.study.noted(f"{why}; the whole run shows {seen}"))


def layer(case: Case, rates: Rates | None) -> float | None:
    """Give a span that shows the fastest transient, if the whole one does not."""
    if rates is None or rates.decay * abs(case.span) <= policy.SETTLED:
        return None
    return math.copysign(policy.LAYER / rates.decay, case.span)

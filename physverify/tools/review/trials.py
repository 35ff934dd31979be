"""Run one failing check in the copy, with parts of the change undone."""

import os
import time
from collections.abc import Sequence
from typing import Any

from ...checks import PASS, Result
from ...core.report import DEADLINE
from ...runner.lanes import OnProgress, drive
from .comparison import Regression
from .counterparts import Ran, measured, paired_results
from .edits import Edit, Edits

_SLOWER, _START_UP = 4, 3.0  # a trial may take so many times as long, and so many seconds more
_CONFIRMATIONS_OF_NOISE = 8  # pairs of runs, if the check's numbers vary; otherwise one will do

Verdict = tuple[str, str]  # a status and its reason
PASSES = PASS, ""


class OutOfBisectTime(Exception):
    """The time for the search has run out."""


class Trials:
    def __init__(self, edits: Edits, seconds: float, on_trial: OnProgress) -> None:
        self.edits, self.on_trial, self.deadline = edits, on_trial, time.monotonic() + seconds
        self.outcomes: dict[tuple[str, frozenset[Edit], bool, object], Ran | None] = {}
        self.count = 0

    def turn_to(self, regression: Regression) -> None:
        self.regression = regression
        self.whole_spec = False  # for a check that needs what an earlier one leaves behind
        self.most_levels: int | None = None

    def passes(self, undone: Sequence[Edit]) -> bool:
        return self.verdict(undone) == PASSES

    def verdict(self, undone: Sequence[Edit]) -> Verdict | None:
        """Return the failing result's verdict with these edits undone, or None if it is gone."""
        return self._verdict(self._remembered(undone))

    def confirm(self, culprit: Sequence[Edit]) -> bool:
        """Rerun with and without the culprit, as a check that fails by chance blames any line."""
        fewer, self.most_levels = self.most_levels, None  # the claim is about all the levels
        try:
            for _ in range(_CONFIRMATIONS_OF_NOISE):
                if self._verdict(self._run(culprit)) != PASSES:
                    return False
                if self._verdict(ran := self._run([])) == PASSES:
                    return False
                again = ran and self._partner(ran)
                if again and measured(again) == measured(self.regression.result):
                    break
            return True
        finally:
            self.most_levels = fewer

    def _remembered(self, undone: Sequence[Edit]) -> Ran | None:
        manner = self.most_levels, bool(self.regression.judge)
        key = self.regression.new.planned.id, frozenset(undone), self.whole_spec, manner
        if key not in self.outcomes:
            self.outcomes[key] = self._run(undone)
        return self.outcomes[key]

    def _verdict(self, ran: Ran | None) -> Verdict | None:
        if ran is None:
            return None
        if result := self._partner(ran):
            return PASSES if result.ok else (result.status, result.reason)
        # A crash of the whole check, or a miscount of steps, has a result only while it lasts.
        is_own = not (self.regression.judge or self._partner(self.regression.old))
        is_cured = is_own and all(each.ok for each in ran.results)
        return PASSES if is_cured else None

    def _partner(self, ran: Ran) -> Result | None:
        if self.regression.judge:
            return self.regression.judge(ran)
        pairs = paired_results(self.regression.new, ran)
        return next(trial for own, trial in pairs if own is self.regression.result)

    def _run(self, undone: Sequence[Edit]) -> Ran | None:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfBisectTime
        old, new, failure, *_ = self.regression
        self.count += 1
        if self.on_trial:
            self.on_trial(f"looking for the line that broke {new.planned.label}")
        pinned = self.regression.pinned
        undone = [each for each in undone if each.file not in pinned]
        self.edits.undo([*undone, *(Edit(file) for file in pinned if pinned[file])])
        copy = self.edits.base.copy
        # Among the edits may be one that renames the check, or moves it to another spec.
        like = new.run if os.path.isfile(copy / new.run.job.name) else old.run
        ids = (new.planned.id, old.planned.id)
        timed = old.results + ([] if failure.reason == "timeout" else new.results)
        seconds = sum(each.seconds - each.evidence.get("search_seconds", 0) for each in timed)
        longest = _SLOWER * seconds + _START_UP
        options: dict[str, Any] = {"select": (), "search_timeout": 0, "stating": False}
        options |= {"answers": None} if not (self.regression.judge or self.whole_spec) else {}
        options |= {"most_levels": self.most_levels, **self.regression.options}
        if not self.whole_spec:
            options |= {"only": ids, "longest": longest}
        run = copy.run_of(like, **options)
        drive([run], 1, seconds=left, warm=True)
        if any(result.reason == DEADLINE for result in run.results):
            raise OutOfBisectTime
        planned = {each.id: each for each in run.plan}
        return next((Ran(run, planned[key]) for key in ids if key in planned), None)

"""Find the smallest part of a change whose undoing makes a check pass again."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise

from ...runner.lanes import OnProgress
from . import culprit_words, repairs
from .comparison import Regression
from .edits import Edit, Edits
from .trials import OutOfBisectTime, Trials

_MOST_TRIALS = 40  # for each way of narrowing; a rewrite that needs more is named whole
_LEVELS_TO_FAIL = 3  # most claims can fail with so many
_NARROWING = 0.25  # of the time left


class Search:
    def __init__(self, edits: Edits, seconds: float, on_trial: OnProgress) -> None:
        self.edits, self.seconds, self.trials = edits, seconds, Trials(edits, seconds, on_trial)
        self.found: list[list[Edit]] = []  # for earlier failures; the next often has the same

    def explain(self, regression: Regression) -> None:
        """Add the culprit to a regression's result, or the reason why none was found."""
        self.trials.turn_to(regression)
        try:
            trouble = self._on_fewer_levels(regression) and self._explain(regression)
        except OutOfBisectTime:
            trouble = f"ran out of its {self.seconds:g} s; --bisect-timeout gives it more"
        if trouble:
            note = f"it passed on the base; the search for the line {trouble}"
            regression.result.message += f"\n{note}"

    def _on_fewer_levels(self, regression: Regression) -> str | None:
        """Search without a simulation's finest levels, which take most of its time."""
        levels = (regression.new.stated or [{}])[0].get("ns", ())
        fewest = regression.fewest_levels if regression.judge else _LEVELS_TO_FAIL
        if regression.new.planned.family != "simulation" or not fewest or fewest >= len(levels):
            return "has no fewer levels to try"
        self.trials.most_levels = fewest
        trouble = self._explain(regression)
        self.trials.most_levels = None
        return trouble

    def _explain(self, regression: Regression) -> str | None:
        trials, result = self.trials, regression.result
        trials.whole_spec = not trials.most_levels and trials.passes([])
        if trials.verdict([]) != (result.status, result.reason):
            return "stopped: a copy of the new code does not fail so; see what git ignores"
        starts = [*self.found, self.edits.hunks, self.edits.as_written]
        if not ((start := next(filter(trials.passes, starts), None)) or trials.most_levels):
            trials.whole_spec = True
            start = next(filter(trials.passes, starts), None)
        if not start or trials.passes([]):
            return "stopped: it does not pass with every change undone"
        culprit = smallest(start, trials.passes)
        if culprit not in self.found:
            culprit = self._narrowed(culprit)
            if not trials.confirm(culprit):
                return "stopped: the same code passes in one run, and fails in another"
            self.found.append(culprit)
        return culprit_words.blame(result, self._with_moves(culprit), trials)

    def _narrowed(self, culprit: list[Edit]) -> list[Edit]:
        """Narrow a culprit, but leave most of the time to confirm it and for other failures."""
        self.last_moment = time.monotonic() + _NARROWING * (self.trials.deadline - time.monotonic())
        if len(culprit) > 1:  # such as a whole move, where one hunk within it would do
            culprit = self._first_passing(self.edits.hunks) or culprit
        if not self._is_plain(culprit):
            culprit = self._first_passing(repairs.guesses(self.edits, culprit)) or culprit
        for split in (self.edits.by_lines, self.edits.by_words):
            finer = [part for edit in culprit for part in split(edit)]
            if self._is_spread(culprit) and (passes := self._limited())(finer):
                culprit = smallest(finer, passes)
        return culprit

    def _first_passing(self, edits: Sequence[Edit]) -> list[Edit] | None:
        return next(filter(self._limited(), ([each] for each in edits)), None)

    def _limited(self) -> Callable[[Sequence[Edit]], bool]:
        """Make a test of edits that says no once its trials or its time are used up."""
        last = self.trials.count + _MOST_TRIALS
        return lambda undone: (
            self.trials.count < last
            and time.monotonic() < self.last_moment
            and self.trials.passes(undone)
        )

    def _is_plain(self, culprit: list[Edit]) -> bool:
        """Say whether the culprit is one rewritten line that uses no new name."""
        first = culprit[0]
        is_rewrite = len((first.old or b"").splitlines()) == 1 and first.end > first.start
        is_rewrite = is_rewrite and not self._is_spread(culprit)
        return is_rewrite and not repairs.brings_in_a_name(self.edits, first)

    def _is_spread(self, edits: Sequence[Edit]) -> bool:
        return len({(e.file, line) for e in edits for line in self.edits.lines_of(e)}) > 1

    def _with_moves(self, culprit: list[Edit]) -> list[Edit]:
        """Blame a line that was moved where it is now, and not where it was."""
        moves = {edit: moved for edit in culprit if (moved := self.edits.moved_to(edit))}
        if not moves or not self.trials.passes([*{*culprit, *moves.values()}]):
            return culprit
        return list(dict.fromkeys(moves.get(edit, edit) for edit in culprit))


def smallest(edits: Sequence[Edit], is_enough: Callable[[Sequence[Edit]], bool]) -> list[Edit]:
    """Reduce edits that are enough to some that still are, and of which none can be spared.

    Halves are tried first. Edits that need each other, as a name and its use do, may straddle
    them, so then all but one part is tried, in ever smaller parts (Zeller's delta debugging).
    """
    kept, count = list(edits), 2
    while len(kept) > 1:
        cuts = [len(kept) * k // count for k in range(count + 1)]
        spans = list(pairwise(cuts))
        rests = (kept[:a] + kept[b:] for a, b in spans)
        if part := next(filter(is_enough, (kept[a:b] for a, b in spans)), None):
            kept, count = list(part), 2
        elif rest := next(filter(is_enough, rests), None):
            kept, count = list(rest), max(count - 1, 2)
        elif count < len(kept):
            count = min(2 * count, len(kept))
        else:
            break
    return kept

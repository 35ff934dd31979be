"""Find the smallest part of a change whose undoing makes a check pass again."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from ..checks import FAIL, Result
from ..locations import Location
from ..phrases import counted, listed, on_first_line
from ..report import DEADLINE
from ..running import runner
from .comparing import Regression
from .edits import Edit, Edits
from .matching import Ran, paired_results

_MOST_NAMED = 5  # places; more are a rewrite, and no culprit
_MOST_SINGLES = 40
_SHOWN_LINES = 4
_SLOWER, _START_UP = 10, 5.0  # a trial may take so many times as long, and so many seconds more


class _OutOfTime(Exception):
    pass


class Search:
    def __init__(self, edits: Edits, seconds: float, on_trial: Callable[[str], None]) -> None:
        self.edits, self.on_trial = edits, on_trial
        self.seconds, self.deadline = seconds, time.monotonic() + seconds
        self.found: list[list[Edit]] = []  # for earlier failures; the next often has the same
        self.outcomes: dict[tuple[str, frozenset[Edit], bool], Ran | None] = {}

    def explain(self, regression: Regression) -> None:
        """Add the culprit to the result, or why there is none."""
        self.regression, self.whole_spec = regression, False
        result = regression.result
        try:
            trouble = self._explain(result)
        except _OutOfTime:
            trouble = f"ran out of its {self.seconds:g} s; --bisect-timeout gives it more"
        if trouble:
            result.message += f"\nit passed on the base; the search for the line {trouble}"

    def _explain(self, result: Result) -> str | None:
        if self._passes([]):
            self.whole_spec = True  # it may need what an earlier check leaves behind
        if self._verdict([]) != (result.status, result.reason):
            return "stopped: a copy of the new code does not fail so; see what git ignores"
        starts = [*self.found, self.edits.hunks, self.edits.as_written]
        if not (start := next(filter(self._passes, starts), None)):
            self.whole_spec = True
            start = next(filter(self._passes, starts), None)
        if not start or self._passes([]):
            return "stopped: it does not pass with every change undone"
        culprit = smallest(start, self._passes)
        if len(culprit) > 1:  # such as a whole move, where one hunk within it would do
            singles = ([hunk] for hunk in self.edits.hunks[:_MOST_SINGLES])
            culprit = next(filter(self._passes, singles), culprit)
        for split in (self.edits.by_lines, self.edits.by_words):
            finer = [part for edit in culprit for part in split(edit)]
            if self._is_spread(culprit) and self._passes(finer):
                culprit = smallest(finer, self._passes)
        if culprit not in self.found:
            # A check that fails by chance would blame any line.
            self.outcomes.clear()
            if not self._passes(culprit) or self._passes([]):
                return "stopped: the same code passes in one run, and fails in another"
            self.found.append(culprit)
        return self._report(result, self._with_moves(culprit))

    def _with_moves(self, culprit: list[Edit]) -> list[Edit]:
        """A line that was moved is at fault where it is now, and not where it was."""
        moves = {edit: moved for edit in culprit if (moved := self.edits.moved_to(edit))}
        if not moves or not self._passes([*{*culprit, *moves.values()}]):
            return culprit
        return list(dict.fromkeys(moves.get(edit, edit) for edit in culprit))

    def _is_spread(self, edits: Sequence[Edit]) -> bool:
        return len({(e.file, line) for e in edits for line in self.edits.lines_of(e)}) > 1

    def _passes(self, undone: Sequence[Edit]) -> bool:
        return self._verdict(undone) == ("pass", "")

    def _verdict(self, undone: Sequence[Edit]) -> tuple[str, str] | None:
        """Of the failing result, with those edits undone. None if it is not there."""
        key = self.regression.new.planned.id, frozenset(undone), self.whole_spec
        if key not in self.outcomes:
            self.outcomes[key] = self._trial(undone)
        if (ran := self.outcomes[key]) is None:
            return None
        if result := self._partner(ran):
            return ("pass", "") if result.ok else (result.status, result.reason)
        # A crash of the whole check, or a miscount of steps, has a result only while it lasts.
        is_cured = not self._partner(self.regression.old) and all(each.ok for each in ran.results)
        return ("pass", "") if is_cured else None

    def _partner(self, ran: Ran) -> Result | None:
        pairs = paired_results(self.regression.new, ran)
        return next(trial for own, trial in pairs if own is self.regression.result)

    def _trial(self, undone: Sequence[Edit]) -> Ran | None:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise _OutOfTime
        old, new, failure = self.regression
        self.on_trial(f"looking for the line that broke {new.planned.label}")
        self.edits.undo(undone)
        copy = self.edits.base.copy
        # Among the edits may be one that renames the check, or moves it to another spec.
        like = new.run if os.path.isfile(copy / new.run.job.name) else old.run
        ids = (new.planned.id, old.planned.id)
        timed = old.results + ([] if failure.reason == "timeout" else new.results)
        longest = _SLOWER * sum(result.seconds for result in timed) + _START_UP
        options: dict[str, Any] = {"select": (), "explains": False, "stating": False}
        options |= {} if self.whole_spec else {"only": ids, "longest": longest}
        run = copy.run_of(like, **options)
        runner.drive([run], 1, seconds=left, warm=True)
        if any(result.reason == DEADLINE for result in run.results):
            raise _OutOfTime
        planned = {each.id: each for each in run.plan}
        return next((Ran(run, planned[key]) for key in ids if key in planned), None)

    def _report(self, result: Result, culprit: Sequence[Edit]) -> str | None:
        spans = ((edit.file, *self.edits.lines_of(edit)) for edit in culprit)
        places = _joined(sorted(spans))
        if len(places) > _MOST_NAMED:
            files = listed(dict.fromkeys(file for file, _, _ in places))
            return f"found no small part to blame: {counted(len(places), 'place')} in {files}"
        blamed = [each for each in places if not places[1:] or self._breaks_alone(each, culprit)]
        names, lines = [], []
        for file, first, last in places:
            shown = os.path.relpath(os.path.join(self.edits.base.root, file)).replace(os.sep, "/")
            if (file, first, last) in blamed:
                span = {"line": first, **({"end_line": last} if last > first else {})}
                result.diagnosis.append({"kind": "line", "file": shown, **span})
            whole = "" if file in self.edits.texts else shown
            names.append(whole or f"{shown}:{first}" + f"-{last}" * (last > first))
            lines += self._difference(file, first, last, culprit)
        words = f"; undoing the change to {' and '.join(names)} makes it pass"
        headline, newline, rest = on_first_line(result.message, words).partition("\n")
        result.message = "\n".join([headline, *lines]) + newline + rest
        result.advice = re.sub(r"No cause is confirmed(\. *|; .*| for this .*)", "", result.advice)
        for file, line, _ in blamed[:1]:
            if os.path.isfile(path := os.path.join(self.edits.base.root, file)):
                result.location = Location(path, line)
        return None

    def _breaks_alone(self, place: tuple[str, int, int], culprit: Sequence[Edit]) -> bool:
        """Or else it may be innocent, and only have to be undone for the others' sake."""
        verdict = self._verdict([edit for edit in culprit if not self._is_at(edit, *place)])
        return verdict is not None and (verdict[0] == FAIL or self._is_same_error(verdict))

    def _is_same_error(self, verdict: tuple[str, str]) -> bool:
        """Any half of a rewrite raises, so an exception tells nothing."""
        return verdict == self._verdict([]) and verdict[1] != "exception"

    def _is_at(self, edit: Edit, file: str, first: int, last: int) -> bool:
        return edit.file == file and first <= self.edits.lines_of(edit)[0] <= last

    def _difference(self, file: str, first: int, last: int, culprit: Sequence[Edit]) -> list[str]:
        """Those lines with the edits undone, and as they are."""
        if file not in self.edits.texts:
            was_there = os.path.lexists(os.path.join(self.edits.base.originals, file))
            is_there = os.path.lexists(os.path.join(self.edits.base.root, file))
            return [f"{file} is {'new' if not was_there else 'changed' if is_there else 'deleted'}"]
        lines = self.edits.texts[file].splitlines(True)
        start, new = sum(map(len, lines[: first - 1])), lines[first - 1 : last]
        old = bytearray(b"".join(new))
        for edit in sorted(culprit, key=lambda edit: (edit.start, edit.end), reverse=True):
            if self._is_at(edit, file, first, last):
                old[edit.start - start : edit.end - start] = edit.old or b""
        before = bytes(old).splitlines(True)
        sides = (("-", before, new), ("+", new, before))
        return [
            f"{sign} {line.decode(errors='replace').strip()[:200]}"
            for sign, own, other in sides
            for line in [line for line in own if line not in other][:_SHOWN_LINES]
        ]


def smallest(edits: Sequence[Edit], is_enough: Callable[[Sequence[Edit]], bool]) -> list[Edit]:
    """Of edits that are enough, some that still are, and of which none can be spared.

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


def _joined(spans: Sequence[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
    """Sorted spans of lines, with those that overlap or touch made one."""
    places: list[tuple[str, int, int]] = []
    for file, first, last in spans:
        if places and places[-1][0] == file and first <= places[-1][2] + 1:
            _, first, end = places.pop()
            last = max(last, end)
        places.append((file, first, last))
    return places

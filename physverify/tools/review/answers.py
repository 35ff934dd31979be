"""Compare what each entry's runs give with what the base's gave, and baselines that changed."""

import contextlib
import filecmp
import fnmatch
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...checks import FAIL, InputError, Result
from ...core.locations import Location
from ...core.phrases import on_first_line
from ...core.placeholders import PLACEHOLDER
from ...core.reasons import result_for
from ...core.report import ANSWER, NO_BASE
from ...kinds.baselines import storage
from ...kinds.baselines.answer import Answer, Leeway
from ...kinds.baselines.wording import compared
from ...kinds.record import kind_named
from ...runner.copies import COMPILED
from ...runner.lanes import OnProgress, drive
from ...runner.protocol import GivenAnswer
from ...runner.supervision import SpecRun
from . import findings
from .base import Base
from .comparison import Regression, told
from .counterparts import Ran, is_entry
from .edits import Edit, Edits

Pair = tuple[Ran, Ran]


@dataclass(frozen=True)
class _Sides:
    """Two answers to compare, and the setup that both were run with, if it is not their own."""

    was: Answer
    now: Answer
    leeway: Leeway
    keys: Mapping[str, Any] = field(default_factory=dict)
    # Each changed deck, and whether it is the base's.
    pinned: Mapping[str, bool] = field(default_factory=dict)
    note: str = ""

    @cached_property
    def judged(self) -> Result:
        result = compared(self.was, self.now, self.leeway, findings.WAY_THROUGH)
        result.message = on_first_line(result.message, f"; {self.note}" if self.note else "")
        return result


class AnswerReview:
    """Adds a result to each entry that has an answer on both sides."""

    def __init__(
        self, base: Base, edits: Callable[[], Edits], kept: Collection[SpecRun], on_run: OnProgress
    ) -> None:
        """`kept` are the base's runs that came from the cache."""
        self.base, self.edits, self.kept, self.on_run = base, edits, kept, on_run
        self.roots = base.copy.folder, base.root
        self.results: list[Result] = []
        self.findings: list[Result] = []
        self.regressions: list[Regression] = []
        self.mended: set[str] = set()  # the ids of changes that came with the mend of a failure

    def compare(self, old: Ran, new: Ran, is_trusted: bool) -> None:
        if not (is_entry(old) and is_entry(new) and _given(new)):
            return
        if not kind_named(new.planned.family).setup:  # it is held only to a baseline
            return
        if not _given(old):
            self._tell_of_no_answer(old, new)
            return
        # The tolerances and the fields are the base's, so that a change cannot excuse itself.
        sides = _Sides(_answer(old), _answer(new), Leeway(*_given(old)[0].leeway))
        keys, decks = _changed_setup(old, new), self._changed_decks(new)
        if keys or decks:
            sides = self._on_one_setup(old, new, sides, keys, decks)
        elif old.run in self.kept and not sides.judged.ok:
            # What the cache cannot see, such as a library, may have changed since.
            sides = replace(sides, was=self._run(old, {}, self.base.changed) or sides.was)
        result = sides.judged
        if result.ok and not is_trusted:  # the base may have run the new code
            return
        self.results.append(result := _added_to(new, result))
        if any(x.status == FAIL for x in old.results) and all(x.ok for x in new.results):
            self.mended.add(result.id)
        elif result.status == FAIL:
            self.regressions.append(_regression(old, new, result, sides))

    def _on_one_setup(
        self, old: Ran, new: Ran, own: _Sides, keys: dict[str, Any], decks: Sequence[str]
    ) -> _Sides:
        """Compare both codes on the new setup, and then on the old, which the new may avoid."""
        what, sides = " and ".join([*decks, *(f"`{key}`" for key in keys)]), own
        if was := self._run(old, keys, self.base.changed - set(decks)):
            pinned, note = dict.fromkeys(decks, False), f"both sides ran with the new {what}"
            sides = _Sides(was, own.now, own.leeway, keys, pinned, note)
        else:
            sides = replace(own, note=f"the base cannot run with the new {what}, and had its own")
        if not sides.judged.ok or self.base.changed <= {*decks, new.run.job.name}:
            return sides
        keys = _changed_setup(new, old)
        if (now := self._run(new, keys, decks)) is None:
            return sides
        note = f"both sides ran with the base's {what}"
        before = _Sides(own.was, now, own.leeway, keys, dict.fromkeys(decks, True), note)
        return before if before.judged.status == FAIL else sides

    def _tell_of_no_answer(self, old: Ran, new: Ran) -> None:
        if trouble := next((each for each in old.results if each.verdict == "fail"), None):
            message = f"the base gave no answer to compare with: {told(trouble, self.roots)}"
            place = Location(new.planned.file, new.planned.line)
            advice = "The base is built in a fresh copy, so let the build configure too."
            self.findings.append(findings.remark(new.title, message, place, NO_BASE, advice))

    def _changed_decks(self, new: Ran) -> list[str]:
        written = new.stated[0].get("deck", [])
        sources = written.values() if isinstance(written, Mapping) else written
        folder = os.path.dirname(new.run.job.name)
        patterns = [
            PLACEHOLDER.sub(
                "*", os.path.normpath(os.path.join(folder, each.removeprefix("{here}/")))
            )
            for each in ([sources] if isinstance(sources, str) else sources)
        ]
        return [
            name
            for name in sorted(self.base.changed)
            if any(fnmatch.fnmatch(name, x) or fnmatch.fnmatch(name, f"{x}/*") for x in patterns)
            if not _is_code(name)
        ]

    def _run(self, ran: Ran, keys: dict[str, Any], undone: Collection[str]) -> Answer | None:
        """Run an entry in the copy, with these keys, and with these files as the base has them."""
        self.edits().undo(list(map(Edit, undone)))
        options: dict[str, Any] = {
            "only": (ran.planned.id,),
            "other_keys": {_entry_name(ran): keys},
        }
        run = self.base.copy.run_of(ran.run, select=(), is_for_answers=True, **options)
        drive([run], 1, self.on_run)
        answer = _answer(again) if _given(again := Ran(run, ran.planned)) else None
        return answer if answer and answer.broken.keys() <= _answer(ran).broken.keys() else None


def _is_code(name: str) -> bool:
    """Tell whether a file among the decks is a source, as a script that is copied in may be."""
    return name.lower().endswith((".py", ".jl", ".m", ".r", ".sh", *COMPILED))


def _given(ran: Ran) -> list[GivenAnswer]:
    return ran.run.answers.get(ran.planned.id, [])


def _answer(ran: Ran) -> Answer:
    return storage.read(ran.run.file_of(_given(ran)[0]))


def _entry_name(ran: Ran) -> str:
    return f"{ran.planned.family} {ran.planned.label}"


def _changed_setup(old: Ran, new: Ran) -> dict[str, Any]:
    """Give the new values of the changed keys that say what is run, and how it is read."""
    was, now = old.stated[0], new.stated[0]
    keys = kind_named(new.planned.family).setup
    return {key: now.get(key) for key in keys if was.get(key) != now.get(key)}


def _added_to(new: Ran, result: Result) -> Result:
    """Put a result among an entry's own, in place of one that only waits for it."""
    planned, results = new.planned, new.run.results
    result = replace(
        result,
        id=planned.id + ANSWER,
        family=planned.family,
        label=planned.label + ANSWER,
        spec=new.run.spec,
        failure_severity=planned.severity,
        location=Location(planned.file, planned.line),
    )
    last = next(index for index, each in enumerate(results) if each is new.results[-1])
    results[last + (results[last].reason != NO_BASE) : last + 1] = [result]
    return result


def _regression(old: Ran, new: Ran, result: Result, sides: _Sides) -> Regression:
    labels = sides.now.labels
    fewer = (replace(sides, now=sides.now.at(labels[:k])) for k in range(2, len(labels)))
    shown = (len(each.now.labels) for each in fewer if each.judged.reason == result.reason)

    def judge(trial: Ran) -> Result | None:
        found = replace(sides, now=_answer(trial)).judged if _given(trial) else None
        # A worse scheme that came with a fault is no part of that fault.
        is_other = found and (result.reason, found.reason) == ("limit-changed", "accuracy-lost")
        return result_for("same-limit", "") if is_other else found

    keys = {_entry_name(each): sides.keys for each in (old, new)}
    options = {"is_for_answers": True, "other_keys": keys}
    return Regression(old, new, result, judge, options, sides.pinned, next(shown, None))


def rewritten_baselines(
    base: Base, runs: Sequence[SpecRun], pairs: Sequence[Pair]
) -> Iterator[Result]:
    """Judge each baseline that the change rewrites by the one that it replaces."""
    partners = {new.planned.id: old for old, new in pairs}
    for new in (Ran(run, planned) for run in runs for planned in run.plan):
        old = partners.get(new.planned.id)
        before = _given(old) if old and len(_given(old)) == len(_given(new)) else _given(new)
        for was, now in zip(before, _given(new), strict=True):
            if now.baseline and (found := _rewriting(base, was, now)):
                place = Location(new.planned.file, new.planned.line)
                message = f"its baseline was rewritten: {found.message.splitlines()[0]}"
                if found.ok:
                    yield findings.remark(new.title, message, place, found.reason, "")
                else:
                    reason = found.reason if found.status == FAIL else "check-weakened"
                    yield findings.weakened(new.title, message, place, reason)


def _rewriting(base: Base, was: GivenAnswer, now: GivenAnswer) -> Result | None:
    assert now.baseline
    name = os.path.relpath(base.copy.moved(was.baseline or now.baseline), base.copy.folder)
    file = os.path.join(base.originals if name in base.changed else base.copy.folder, name)
    # With no sound file on one side there is nothing to judge, and the entry itself says so.
    with contextlib.suppress(InputError, OSError):
        if not filecmp.cmp(file, now.baseline, shallow=False):
            return compared(storage.read(file), storage.read(now.baseline), Leeway(*was.leeway), "")
    return None

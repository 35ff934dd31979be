"""Compare what each entry's runs give with what the base's gave, and baselines that changed."""

import contextlib
import filecmp
import fnmatch
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...checks import FAIL, InputError, Result
from ...core.locations import Location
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

_RESTATED = "Both sides ran with the new {}"
_NOT_RESTATED = "The base cannot run with the new {}, so each side ran with its own"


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
        was, now, leeway = _answer(old), _answer(new), Leeway(*_given(old)[0].leeway)
        keys, decks, note = _changed_setup(old, new), self._changed_decks(new), ""
        if keys or decks:
            what = " and ".join([*decks, *(f"`{key}`" for key in keys)])
            restated = self._on_the_base(old, keys, decks)
            was, note = restated or was, (_RESTATED if restated else _NOT_RESTATED).format(what)
            keys, decks = (keys, decks) if restated else ({}, [])
        elif old.run in self.kept and not _judged(was, now, leeway).ok:
            # What the cache cannot see, such as a library, may have changed since.
            was = self._on_the_base(old, {}, []) or was
        result = _judged(was, now, leeway)
        if result.ok and not is_trusted:  # the base may have run the new code
            return
        result.message += f"\n{note}" if note else ""
        self.results.append(result := _added_to(new, result))
        if any(x.status == FAIL for x in old.results) and all(x.ok for x in new.results):
            self.mended.add(result.id)
        elif result.status == FAIL:
            self.regressions.append(_regression(old, new, result, (was, now, leeway), keys, decks))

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

    def _on_the_base(self, old: Ran, keys: dict[str, Any], decks: Sequence[str]) -> Answer | None:
        """Run the base's code again, with these keys in its entry, and with today's decks."""
        self.edits().undo(list(map(Edit, self.base.changed - set(decks))))
        options: dict[str, Any] = {
            "only": (old.planned.id,),
            "other_keys": {_entry_name(old): keys},
        }
        run = self.base.copy.run_of(old.run, select=(), is_for_answers=True, **options)
        drive([run], 1, self.on_run)
        answer = _answer(ran) if _given(ran := Ran(run, old.planned)) else None
        return answer if answer and answer.broken.keys() <= _answer(old).broken.keys() else None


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


def _judged(was: Answer, now: Answer, leeway: Leeway) -> Result:
    return compared(was, now, leeway, findings.WAY_THROUGH)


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


def _regression(
    old: Ran,
    new: Ran,
    result: Result,
    compared_sides: tuple[Answer, Answer, Leeway],
    keys: dict[str, Any],
    decks: Sequence[str],
) -> Regression:
    was, now, leeway = compared_sides
    counts = range(2, len(now.labels))
    shown = (
        k for k in counts if _judged(was, now.at(now.labels[:k]), leeway).reason == result.reason
    )

    def judge(trial: Ran) -> Result | None:
        found = _judged(was, _answer(trial), leeway) if _given(trial) else None
        # A worse scheme that came with a fault is no part of that fault.
        is_other = found and (result.reason, found.reason) == ("limit-changed", "accuracy-lost")
        return result_for("same-limit", "") if is_other else found

    options = {"is_for_answers": True, "other_keys": {_entry_name(x): keys for x in (old, new)}}
    return Regression(old, new, result, judge, options, decks, next(shown, None))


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

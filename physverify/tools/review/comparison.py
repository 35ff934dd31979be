"""Check by check: what a change broke, mended, added or weakened."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...checks import ERROR, EXACT, HIGH, PASS, SEVERITIES, SKIP, OrderResult, Result
from ...core.locations import Location
from ...core.report import (
    ALREADY_FAILING,
    CHANGED,
    FIXED,
    NEW,
    NEWLY_FAILING,
    NOT_CHECKED,
    UNCHANGED,
    WEAKENED,
    Change,
)
from ...core.statements import Statement
from ...runner.supervision import SpecRun
from . import findings, ratchet, renames
from .counterparts import (
    Ran,
    checks_of,
    content,
    is_entry,
    outcome,
    paired_checks,
    paired_results,
    part_of,
)
from .growth import error_ratio, growth
from .subjects import Retargeting

_ORDER_CHANGE = 0.15  # a smaller one comes from round-off, or from a level that one side added
_LARGER_SCALE = 10


class Regression(NamedTuple):
    """A result that passed on the base, and now fails."""

    old: Ran
    new: Ran
    result: Result
    judge: Callable[[Ran], Result | None] | None = None  # of a trial, if no check gives the result
    options: Mapping[str, Any] = {}  # for a trial's job
    pinned: Mapping[str, bool] = {}  # files that no trial varies, and whether each is undone
    fewest_levels: int | None = None  # that are known to show the failure


class Comparison:
    def __init__(
        self,
        old: Sequence[SpecRun],
        new: Sequence[SpecRun],
        doubts: Mapping[str, str],
        roots: tuple[str, str],
        changed: Collection[str],
    ) -> None:
        """Compare two sides, whose folders `roots` differ in the files `changed`.

        `doubts` are about the base, by spec.
        """
        self.doubts, self.roots = doubts, roots
        specs = {run.job.name for run in (*old, *new)}
        self.retargeting = Retargeting(roots, {*changed} - specs)
        self.changes = {result.id: Change(NEW) for run in new for result in run.results}
        self.findings: list[Result] = []
        self.removed: list[Result] = []
        self.regressions: list[Regression] = []
        self.pairs: list[tuple[Ran, Ran]] = []
        self.weaker: dict[str, tuple[Ran, list[str]]] = {}  # by the id of the new check
        self.passes: dict[tuple[str, ...], list[tuple[Ran, Result]]] = defaultdict(list)
        for ran in checks_of(new):
            for each in (each for each in ran.results if each.ok):
                self.passes[_work(ran, each)].append((ran, each))
        unloaded = {run.job.name: run.results[0] for run in new if run.results and not run.plan}
        pairs = paired_checks(checks_of(old), checks_of(new), self.retargeting.code_of)
        for before, after in pairs:
            if before and after:
                self.pairs.append((before, after))
                self._compare(before, after)
            elif before:
                self._gone(before, unloaded.get(before.run.job.name))
        for ran, weaker in self.weaker.values():
            self._report_weakened(ran, weaker)
        for run in (run for run in old if run.job.name in unloaded and not run.plan):
            now = unloaded[run.job.name]
            self.changes[now.id] = self._change(run, run.results[0], now)

    def _gone(self, old: Ran, unloaded: Result | None) -> None:
        """Record a check that only the base has. `unloaded` says why its spec gave no checks."""
        if unloaded and unloaded.status == ERROR:
            self.changes[unloaded.id] = Change(NEWLY_FAILING)
            return
        lost = [result for result in old.results if not self._lives_on(old, result)]
        self.removed += lost
        passed = [(result, self._heir(old, result)) for result in lost if result.ok]
        for heir, weaker in (found for _, found in passed if found):
            self._weakened(heir, weaker)
        if not all(found for _, found in passed):
            fate = "its spec is now skipped" if unloaded else "is gone"
            message = f"it passed on the base, and {fate}"
            file = os.path.join(self.roots[1], old.run.job.name)
            place = unloaded.location if unloaded else Location(file)
            self.findings.append(findings.weakened(old.title, message, place, "check-removed"))

    def _lives_on(self, old: Ran, result: Result) -> bool:
        """Say whether another check, split off or merged, does this result's work as well."""
        return (found := self._heir(old, result)) is not None and not found[1]

    def _heir(self, old: Ran, result: Result) -> tuple[Ran, list[str]] | None:
        """Find the check that best does this result's work now, and how it is weaker."""
        alike = self.passes.get(_work(old, result), ()) if result.ok else ()
        heirs = [
            (heir, self._shortfalls(old, result, heir, same))
            for heir, same in alike
            if self._is_heir(old, result, heir, same)
        ]
        return min(heirs, key=lambda each: len(each[1]), default=None)

    def _is_heir(self, old: Ran, result: Result, heir: Ran, same: Result) -> bool:
        was, now = part_of(old, result), part_of(heir, same)
        is_same_part = self.retargeting.is_renamed(was, now) or (
            old.planned.family == "data" and self.retargeting.is_reordered(was, now)
        )
        if not (is_same_part and self.retargeting.has_same_source(old, heir)):
            return False
        has_parts = bool(was) and old.planned.family in ("data", "card")
        return has_parts or content(old) == content(heir)

    def _shortfalls(self, old: Ran, result: Result, heir: Ran, same: Result) -> list[str]:
        weaker = ratchet.weakenings(_restated(old, heir, [(result, same)]), heir.stated, False)
        weaker += self.retargeting.weakenings(old, heir, [(result, same)])
        return weaker + _lower_severity(old, heir)

    def _compare(self, old: Ran, new: Ran) -> None:
        is_restated, passed = content(old) != content(new), all(each.ok for each in old.results)
        pairs = paired_results(old, new)
        tested = [
            (a, b)
            for a, b in pairs
            if a and b and a.tested
            if part_of(old, a) == part_of(new, b) or not self._lives_on(old, a)
        ]
        weaker = [*_lower_severity(old, new), *self.retargeting.weakenings(old, new, tested)]
        for before, after in pairs:
            if before and after:
                self.changes[after.id] = self._change(old.run, before, after, is_restated)
                weaker += _lost_evidence(before, after, new, is_restated)
            elif after and after.verdict == "fail" and passed:
                self.changes[after.id] = Change(NEWLY_FAILING)
            if after and self.changes[after.id].kind == NEWLY_FAILING and (not before or before.ok):
                self.regressions.append(Regression(old, new, after))
        # A new failure may end a check early; what it then lacks was not removed. One that may
        # leave the gate open is no such excuse, if the check was rewritten too.
        may_end_early = any(
            self.changes[each.id].kind != ALREADY_FAILING
            and (each.severity == HIGH or not is_restated)
            for each in new.results
            if each.verdict == "fail"
        )
        is_whole = not may_end_early and all(result.status != SKIP for result in new.results)
        if new.stated:  # an entry states all before it runs
            stated = _restated(old, new, [(a, b) for a, b in pairs if a and b])
            weaker += ratchet.weakenings(stated, new.stated, is_whole or is_entry(new))
        if not may_end_early:
            for before in (before for before, after in pairs if before and not after):
                if not self._lives_on(old, before):
                    self.removed.append(before)
                    if found := self._heir(old, before):
                        self._weakened(*found)
                    elif before.ok and not _is_optional(old, before, new):
                        part = part_of(old, before) or old.planned.family
                        weaker.append(f"`{part}` passed, and is no longer checked")
        self._weakened(new, weaker)

    def _weakened(self, new: Ran, weaker: Sequence[str]) -> None:
        if weaker:
            self.weaker.setdefault(new.planned.id, (new, []))[1].extend(weaker)

    def _report_weakened(self, new: Ran, weaker: Sequence[str]) -> None:
        place = Location(new.planned.file, new.planned.line)
        message = "; ".join(dict.fromkeys(weaker))
        self.findings.append(findings.weakened(new.title, message, place, "check-weakened"))
        for result in new.results:
            if self.changes[result.id].kind in (FIXED, CHANGED, UNCHANGED):
                self.changes[result.id] = self.changes[result.id]._replace(kind=WEAKENED)

    def _change(
        self, old: SpecRun, before: Result, after: Result, restated: bool = False
    ) -> Change:
        if after.verdict == "fail":
            is_known = (before.status, before.reason) == (after.status, after.reason)
            is_known &= old.job.name not in self.doubts
            if after.status == ERROR:  # the base may fail for a reason of its own
                is_known &= told(before, self.roots) == told(after, self.roots)
                is_known &= after.reason not in NOT_CHECKED
            if is_known and (grown := growth(before, after)):
                return Change(NEWLY_FAILING, f"it failed on the base too, but {grown}", before)
            return Change(ALREADY_FAILING if is_known else NEWLY_FAILING, "", before)
        if after.ok and not before.ok:
            return Change(FIXED, "", before)
        if before.verdict != after.verdict or (before.status == SKIP) != (after.status == SKIP):
            return Change(CHANGED, f"it was {before.status}, and is {after.status}", before)
        words = "; ".join(_drifts(before, after, restated)) if after.ok else ""
        return Change(CHANGED if words else UNCHANGED, words, before)


def told(result: Result, roots: tuple[str, str]) -> str:
    """Return a result's headline, with the base's folder replaced by the new side's."""
    return result.message.replace(*roots).partition("\n")[0]


def _work(ran: Ran, result: Result) -> tuple[str, ...]:
    """Return what two results of the same work share, though its files or columns are renamed."""
    part = part_of(ran, result)
    part = part.partition(" ")[0] if ran.planned.family == "data" else part
    return ran.planned.family, part, outcome(ran, result)


def _restated(old: Ran, new: Ran, pairs: Sequence[tuple[Result, Result]]) -> list[Statement]:
    """Give an entry's claims under its columns' new names, so that a rename loosens none."""
    parts = [(part_of(old, a), part_of(new, b)) for a, b in pairs]
    parts = [(was, now) for was, now in parts if was != now and old.planned.family == "data"]
    return renames.in_assertions(old.stated, parts) if parts and is_entry(old) else old.stated


def _lower_severity(old: Ran, new: Ran) -> list[str]:
    was, now = old.planned.severity, new.planned.severity
    is_lower = SEVERITIES.index(now) < SEVERITIES.index(was)
    return [f"severity was {was.lower()}, and is now {now.lower()}"] if is_lower else []


def _lost_evidence(before: Result, after: Result, new: Ran, is_restated: bool) -> Iterator[str]:
    part = new.run.parts.get(after.id) if len(new.results) > 1 else ""
    subject = f"`{part}`" if part else "it"
    if before.ok and after.verdict == "warn":
        state = "skipped" if after.status == SKIP else "inconclusive"
        yield f"{subject} passed, and is now {state}"
    elif isinstance(before, OrderResult) and isinstance(after, OrderResult):
        # Such as by a scale so large that every error counts as round-off.
        is_same = bool(set(before.errors) & set(after.errors))
        if (before.status, after.status) == (PASS, EXACT) and is_restated and is_same:
            yield f"the order of {subject} is no longer measured, as its errors count as round-off"
        elif is_restated and _scale(after) > _LARGER_SCALE * _scale(before) and _has_scale(new):
            yield f"the scale of {subject} was {_scale(before):.3g}, and is now {_scale(after):.3g}"


def _scale(result: Result) -> float:
    return float(result.evidence.get("scale", math.nan))


def _has_scale(ran: Ran) -> bool:
    return any("scale" in each or "qscale" in each for each in ran.stated)


def _is_optional(old: Ran, before: Result, new: Ran) -> bool:
    """Say whether a lost result is covered otherwise, or does not apply to the new method."""
    part = part_of(old, before)
    if part.startswith("finite "):
        return any(each.get("finite") == "all" for each in new.stated)
    return part == "patch" and all(each.get("patch") is None for each in new.stated)


def _drifts(before: Result, after: Result, is_restated: bool) -> Iterator[str]:
    if not (isinstance(before, OrderResult) and isinstance(after, OrderResult)):
        return
    if before.status != after.status:
        yield f"it was {before.status}, and is {after.status}"
    elif after.status == PASS:
        if abs(after.fitted - before.fitted) >= _ORDER_CHANGE:
            yield f"the observed order was {before.fitted:.2f}, and is {after.fitted:.2f}"
        elif not is_restated and (ratio := error_ratio(before, after)):
            larger = f"{max(ratio, 1 / ratio):.3g} times {'larger' if ratio > 1 else 'smaller'}"
            yield f"the error constant is {larger}"

"""Check by check: what a change broke, mended, added or weakened."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..checks import ERROR, EXACT, PASS, SEVERITIES, SKIP, OrderResult, Result
from ..locations import Location
from ..report import (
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
from ..running.supervision import SpecRun
from . import claims, findings
from .matching import Ran, checks_of, content, paired_checks, paired_results

# Smaller changes come from round-off, or from a level that one side added.
_ORDER_CHANGE, _ERROR_CHANGE = 0.15, 1.1


class Regression(NamedTuple):
    """A result that passed on the base, and now fails."""

    old: Ran
    new: Ran
    result: Result


class Comparison:
    def __init__(
        self,
        old: Sequence[SpecRun],
        new: Sequence[SpecRun],
        doubts: Mapping[str, str],
        roots: tuple[str, str],
    ) -> None:
        """`doubts` are about the base's run of a spec, by its name. `roots` are the two sides'."""
        self.doubts, self.roots = doubts, roots
        self.changes = {result.id: Change(NEW) for run in new for result in run.results}
        self.findings: list[Result] = []
        self.removed: list[Result] = []
        self.regressions: list[Regression] = []
        self.pairs: list[tuple[Ran, Ran]] = []
        unloaded = {run.job.name: run.results[0] for run in new if run.results and not run.plan}
        for before, after in paired_checks(checks_of(old), checks_of(new)):
            if before and after:
                self.pairs.append((before, after))
                self._compare(before, after)
            elif before:
                self._gone(before, unloaded.get(before.run.job.name))
        for run in (run for run in old if run.job.name in unloaded and not run.plan):
            now = unloaded[run.job.name]
            self.changes[now.id] = self._change(run, run.results[0], now)

    def _gone(self, old: Ran, unloaded: Result | None) -> None:
        """`unloaded` is what its spec gave in place of any check."""
        if unloaded and unloaded.status == ERROR:
            self.changes[unloaded.id] = Change(NEWLY_FAILING)
            return
        self.removed += old.results
        if any(result.ok for result in old.results):
            fate = "its spec is now skipped" if unloaded else "is gone"
            message = f"it passed on the base, and {fate}"
            place = unloaded.location if unloaded else self._place_of_gone(old)
            self.findings.append(findings.weakened(_title(old), message, place, "check-removed"))

    def _place_of_gone(self, old: Ran) -> Location:
        return Location(os.path.join(self.roots[1], old.run.job.name))

    def _compare(self, old: Ran, new: Ran) -> None:
        is_whole = all(result.verdict != "fail" and result.status != SKIP for result in new.results)
        weaker = claims.weakenings(old.stated, new.stated, is_whole) if new.stated else []
        was, now = old.planned.severity, new.planned.severity
        if SEVERITIES.index(now) < SEVERITIES.index(was):
            weaker.append(f"severity was {was.lower()}, and is now {now.lower()}")
        is_restated, passed = content(old) != content(new), all(each.ok for each in old.results)
        for before, after in paired_results(old, new):
            if before and after:
                self.changes[after.id] = self._change(old.run, before, after, is_restated)
                weaker += _lost_evidence(before, after, new, is_restated)
            elif after and after.verdict == "fail" and passed:
                self.changes[after.id] = Change(NEWLY_FAILING)
            elif before and not any(each.verdict == "fail" for each in new.results):
                self.removed.append(before)
                if before.ok and not _is_optional(old, before, new):
                    weaker.append(f"`{old.run.parts[before.id]}` passed, and is no longer checked")
            if after and self.changes[after.id].kind == NEWLY_FAILING and (not before or before.ok):
                self.regressions.append(Regression(old, new, after))
        if weaker:
            place, message = Location(new.planned.file, new.planned.line), "; ".join(weaker)
            self.findings.append(findings.weakened(_title(new), message, place, "check-weakened"))
            for result in new.results:
                if self.changes[result.id].kind in (FIXED, CHANGED, UNCHANGED):
                    self.changes[result.id] = self.changes[result.id]._replace(kind=WEAKENED)

    def _change(
        self, old: SpecRun, before: Result, after: Result, restated: bool = False
    ) -> Change:
        if after.verdict == "fail":
            is_known = before.status == after.status and old.job.name not in self.doubts
            if after.status == ERROR:  # the base may fail for a reason of its own
                first = before.message.replace(*self.roots).partition("\n")[0]
                is_known &= first == after.message.partition("\n")[0]
                is_known &= after.reason not in NOT_CHECKED
            return Change(ALREADY_FAILING if is_known else NEWLY_FAILING, "", before)
        if after.ok and not before.ok:
            return Change(FIXED, "", before)
        if before.verdict != after.verdict or (before.status == SKIP) != (after.status == SKIP):
            return Change(CHANGED, f"it was {before.status}, and is {after.status}", before)
        words = "; ".join(_drifts(before, after, restated)) if after.ok else ""
        return Change(CHANGED if words else UNCHANGED, words, before)


def _title(ran: Ran) -> str:
    return f"{ran.planned.label} ({ran.planned.family})"


def _lost_evidence(before: Result, after: Result, new: Ran, is_restated: bool) -> Iterator[str]:
    part = new.run.parts.get(after.id) if new.results[1:] else ""
    subject = f"`{part}`" if part else "it"
    if before.ok and after.verdict == "warn":
        state = "skipped" if after.status == SKIP else "inconclusive"
        yield f"{subject} passed, and is now {state}"
    elif isinstance(before, OrderResult) and isinstance(after, OrderResult):
        # Such as by a scale so large that every error counts as round-off.
        is_same = bool(set(before.errors) & set(after.errors))
        if (before.status, after.status) == (PASS, EXACT) and is_restated and is_same:
            yield f"the order of {subject} is no longer measured, as its errors count as round-off"


def _is_optional(old: Ran, before: Result, new: Ran) -> bool:
    """Whether an entry leaves out this test where the method is not one for it."""
    is_patch = old.run.parts.get(before.id) == "patch"
    return is_patch and all(each.get("patch") is None for each in new.stated)


def _drifts(before: Result, after: Result, is_restated: bool) -> Iterator[str]:
    if not (isinstance(before, OrderResult) and isinstance(after, OrderResult)):
        return
    if before.status != after.status:
        yield f"it was {before.status}, and is {after.status}"
    elif after.status == PASS:
        if abs(after.fitted - before.fitted) >= _ORDER_CHANGE:
            yield f"the observed order was {before.fitted:.2f}, and is {after.fitted:.2f}"
        elif not is_restated and (ratio := _error_ratio(before, after)):
            larger = f"{max(ratio, 1 / ratio):.3g} times {'larger' if ratio > 1 else 'smaller'}"
            yield f"the error constant is {larger}"


def _error_ratio(before: OrderResult, after: OrderResult) -> float | None:
    """At the finest step that both measured, if it is far enough from 1."""
    old, new = (_usable_levels(result) for result in (before, after))
    if not (steps := old.keys() & new.keys()):
        return None
    ratio = new[min(steps)] / old[min(steps)]
    return ratio if max(ratio, 1 / ratio) >= _ERROR_CHANGE else None


def _usable_levels(result: OrderResult) -> dict[float, float]:
    aside = {entry["level"] for entry in result.evidence.get("set_aside", ())}
    levels = enumerate(zip(result.hs, result.errors, strict=False))
    return {h: error for index, (h, error) in levels if index not in aside and 0 < error < 1e300}

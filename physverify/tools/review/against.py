"""`run --against`: run the base beside the new code, and gate on both."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from ...checks import ERROR, FAIL, LOW, SKIP, InputError, Result
from ...core.locations import Location
from ...core.phrases import distinct, listed
from ...core.report import (
    ALREADY_FAILING,
    CHANGED,
    NEWLY_FAILING,
    UNCHANGED,
    Change,
    Report,
    Review,
)
from ...runner import runner, settings
from ...runner.copies import notes_of, scratch_folder
from ...runner.discovery import is_spec
from ...runner.lanes import OnProgress, drive
from ...runner.paths import with_short_paths
from ...runner.processes import find_interpreter
from ...runner.settings import Settings
from ...runner.shards import share_of
from ...runner.supervision import SpecRun
from . import findings, old_cases, overview, policy, spec_changes
from .base import Base, merge_base
from .comparison import Comparison, told
from .edits import Edits, moved_from
from .kept import KeptBase, lasting_place

_WANTED: dict[str, Any] = {"stating": True, "answers": "in a folder of the copy's"}
# The search for the lines of all failures may take so many seconds, and so many whole builds.
_SEARCH_SECONDS, _SEARCH_BUILDS = 120.0, 10
_BORROWED = "ran only with files that git does not track, which may come from the new code"
_AS_A_MEND = "allowed, as the entry failed on the base and now passes"
_UNTRUSTED = (
    "So no failure there counts as already known. Let the spec build or produce what it checks, "
    "by a path from its own folder."
)


def review(
    flags: Mapping[str, Any],
    select: Sequence[str],
    on_progress: OnProgress = None,
    *,
    allow_weakening: bool = False,
) -> Report:
    """Run the specs on the working tree and on the base that `flags` or the settings name."""
    ref = str((new := settings.load(flags)).against)
    if new.dask:
        remedy = "use --shard with it, not --dask"
        raise InputError(f"--against runs in a copy on this machine; {remedy}")
    if (commit := merge_base(ref)) is None:
        report = runner.run(new, select, on_progress)
        report.review = Review(ref, None, {})
        report.overview = overview.lines(report, report.review)
        return report
    root = settings.repository_root()
    with scratch_folder() as scratch, lasting_place(root) as place:
        base = Base(commit, root, place or scratch)
        kept = KeptBase(base, new.project if place and new.cached is not False else None)
        return _Reviewing(base, kept, flags, select, on_progress, allow_weakening).report(new)


class _Reviewing:
    def __init__(
        self,
        base: Base,
        kept: KeptBase,
        flags: Mapping[str, Any],
        select: Sequence[str],
        on_progress: OnProgress,
        allow_weakening: bool,
    ) -> None:
        self.base, self.kept, self.flags, self.select = base, kept, flags, select
        self.on_progress, self.allow_weakening = on_progress, allow_weakening
        self.roots = base.copy.folder, base.root
        self.findings: list[Result] = []
        self.doubts: dict[str, str] = {}  # by the name of the base's spec
        self.allowed: set[str] = set()  # the ids of changed answers that are let through
        self.edits = cache(self._edits)

    def report(self, new: Settings) -> Report:
        runs, unmatched = runner.planned(new, self.select, **_WANTED)
        old, old_runs = self._planned_base(new)
        dropped = self._no_longer_selected(old_runs, runs, new)
        gate = new if self.allow_weakening else policy.stricter(old, new)
        if not self.allow_weakening:
            runs += dropped
        old_runs += self._moved_in(old_runs, runs)
        if new.shard:  # only files that changed can trade checks, so those stay together
            shard, (runs, old_runs) = share_of(
                new.shard, [runs, old_runs], self.select, self.base.changed
            )
            gate = gate._replace(shard=shard)
            if shard.number != 1:  # the first reports on the policy for all
                self.findings = []
        runs = list(map(self.base.copy.run_in_tree, runs))
        tests = runner.functional_tests(gate)
        self.kept.restore(old_runs)
        drive([*runs, *old_runs], new.jobs, self.on_progress)
        old_runs = self._with_doubts(old_runs, runs, new.jobs)
        if not (self.doubts or self.base.has_borrowed):
            self.kept.store(old_runs)

        changed = self.base.changed & self.base.tracked
        comparison = Comparison(old_runs, runs, self.doubts, self.roots, self.base.changed)
        self.findings += comparison.findings
        self.findings += spec_changes.of_specs(comparison.pairs, self.roots, changed)
        if any(run.answers for run in runs):
            self._compare_answers(comparison, runs)
        report = runner.with_tests(runner.gathered(runs, unmatched, gate), tests)
        known = {each.label for each in self.findings if each.status == FAIL}
        pairs = [pair for pair in comparison.pairs if pair[1].title not in known]
        if pairs := old_cases.rewritten(pairs, changed):
            self.findings += old_cases.failures(pairs, self.roots, self.edits(), self.on_progress)
        self._find_culprits(comparison, new.bisect_timeout)
        return self._concluded(report, comparison, gate)

    def _edits(self) -> Edits:
        self.kept.bring_back_the_build()
        return Edits(self.base)

    def _compare_answers(self, comparison: Comparison, runs: Sequence[SpecRun]) -> None:
        from .answers import AnswerReview, rewritten_baselines

        self.findings += rewritten_baselines(self.base, runs, comparison.pairs)
        review = AnswerReview(self.base, self.edits, self.kept.restored, self.on_progress)
        for old, new in comparison.pairs:
            review.compare(old, new, is_trusted=old.run.job.name not in self.doubts)
        self.findings += review.findings
        for result in review.results:
            change = Change(UNCHANGED if result.reason == "unchanged" else CHANGED)
            if result.status == FAIL and (self.allow_weakening or result.id in review.mended):
                result.failure_severity, result.advice = LOW, ""
                change = Change(CHANGED, "allowed" if self.allow_weakening else _AS_A_MEND)
                self.allowed.add(result.id)
            elif result.status == FAIL:
                change = Change(NEWLY_FAILING)
            comparison.changes[result.id] = change
        comparison.regressions += (x for x in review.regressions if x.result.id not in self.allowed)

    def _find_culprits(self, comparison: Comparison, seconds: float | None) -> None:
        if comparison.regressions and seconds != 0:
            from .culprit import Search

            build = max(each.old.run.build_seconds for each in comparison.regressions)
            seconds = seconds or round(_SEARCH_SECONDS + _SEARCH_BUILDS * build)
            search = Search(self.edits(), seconds, self.on_progress)
            for regression in comparison.regressions:
                search.explain(regression)

    def _planned_base(self, new: Settings) -> tuple[Settings, list[SpecRun]]:
        """Load the base's settings and plan its runs. Note any policy that has been loosened."""
        copy, policy_now = self.base.copy, settings.load({})
        named = self.flags.get("specs") or ()
        specs = tuple(copy.moved(path) if os.path.isabs(path) else path for path in named)
        flags = {**self.flags, "specs": specs, "cards": ()}
        extra_cards = tuple(map(copy.moved, self.flags.get("cards") or ()))
        # Environments are not in the copy, so both sides run under the new one.
        python = new.python and find_interpreter(new.python)
        with contextlib.chdir(copy.current_folder):
            try:
                old, policy_before = settings.load(flags), settings.load({})
            except InputError as problem:
                self.base.doubts.append(f"has a configuration that cannot be read: {problem}")
                old = new._replace(specs=specs or new.specs, cards=(), tables=())
                policy_before = policy_now
            cards = (*filter(os.path.isdir, extra_cards), *old.cards)
            old = old._replace(python=python, cards=cards)
            like, _ = runner.planned(old, self.select, **_WANTED, search_timeout=0)
        self.findings += policy.loosened(policy_before, policy_now, new.project)
        return old, [copy.run_of(run) for run in like]

    def _no_longer_selected(
        self, old_runs: list[SpecRun], runs: list[SpecRun], new: Settings
    ) -> list[SpecRun]:
        """Plan the base's specs that still exist, but that the new settings leave out."""
        names = {run.job.name for run in old_runs} - {run.job.name for run in runs}
        paths = (os.path.relpath(os.path.join(self.base.root, name)) for name in sorted(names))
        if not (specs := tuple(path for path in paths if os.path.isfile(path) and is_spec(path))):
            return []
        self.findings.append(policy.finding("specs", f"no longer has {listed(specs)}", new.project))
        return runner.planned(new._replace(specs=specs, tables=()), self.select, **_WANTED)[0]

    def _moved_in(self, old_runs: list[SpecRun], runs: list[SpecRun]) -> Iterator[SpecRun]:
        """Plan the base's side of specs that have been moved into this run from outside it."""
        base, known = self.base, {run.job.name for run in old_runs}
        changed = sorted(base.changed - known)
        deleted = (name for name in changed if not os.path.exists(os.path.join(base.root, name)))
        gone = [n for n in deleted if os.path.isfile(base.copy / n) and is_spec(base.copy / n)]
        for run in (run for run in runs if gone and run.job.name not in known):
            if name := moved_from(run.job.path, {name: base.copy / name for name in gone}):
                gone.remove(name)
                yield base.copy.run_of(run, path=base.copy / name, name=name, search_timeout=0)

    def _with_doubts(
        self, old_runs: list[SpecRun], runs: list[SpecRun], jobs: int | None
    ) -> list[SpecRun]:
        """Note doubts about the base. Retry specs that it could not run, with untracked files."""
        now = {(result.id, told(result, self.roots)) for run in runs for result in run.results}

        def stuck(run: SpecRun) -> set[tuple[str, str]]:
            results = (each for each in run.results if each.status in (ERROR, SKIP))
            return {(result.id, told(result, self.roots)) for result in results} - now

        fresh = [run for run in old_runs if run not in self.kept.restored]
        if (retried := list(filter(stuck, fresh))) and self.base.borrow_untracked():
            again = {run: self.base.copy.run_of(run) for run in retried}
            drive(list(again.values()), jobs, self.on_progress)
            again = {run: rerun for run, rerun in again.items() if stuck(rerun) != stuck(run)}
            self.doubts |= {run.job.name: _BORROWED for run in again}
            old_runs = [again.get(run, run) for run in old_runs]
        for run in old_runs:
            doubts = [*self.base.doubts, *(words for (words,) in notes_of(run, "doubt"))]
            if not run.plan and stuck(run) and run.results[0].status == ERROR:
                doubts.append(f"gave no checks to compare: {told(run.results[0], self.roots)}")
            if doubts:
                self.doubts[run.job.name] = doubts[0]
        for run in runs:
            for (words,) in notes_of(run, "doubt")[:1]:
                self.doubts[run.job.name] = f"and the new code both {words}"
        return old_runs

    def _concluded(self, report: Report, comparison: Comparison, gate: Settings) -> Report:
        self.findings += self._untrusted()
        ids = distinct(f"review::{each.reason}::{each.label}" for each in self.findings)
        excused = set(self.allowed)
        for finding, unique in zip(self.findings, ids, strict=True):
            finding.id = unique
            if finding.status != FAIL or self.allow_weakening:
                excused.add(unique)
                finding.failure_severity = LOW
                finding.advice = "" if finding.status == FAIL else finding.advice
        if gate.only_new:
            known = (ALREADY_FAILING, UNCHANGED)
            excused |= {key for key, change in comparison.changes.items() if change.kind in known}
        report.results += self.findings
        ref, changes, removed = str(gate.against), comparison.changes, comparison.removed
        is_trusted = not self.doubts
        report.review = Review(ref, self.base.commit, changes, excused, removed, is_trusted)
        report.overview = overview.lines(report, report.review, is_same=not self.base.changed)
        return with_short_paths(report)

    def _untrusted(self) -> Iterator[Result]:
        for name, words in self.doubts.items():
            place = Location(os.path.join(self.base.root, name))
            yield findings.remark(name, f"the base {words}", place, "base-untrusted", _UNTRUSTED)

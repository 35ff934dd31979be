"""Run a proposal's baseline and candidate, each in a copy, and come to one verdict."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ...checks import LOW, InputError, Result
from ...core.locations import Location
from ...core.phrases import distinct, listed
from ...core.reasons import result_for
from ...core.report import ALREADY_FAILING, UNCHANGED, Report, Review
from ...runner import runner, settings
from ...runner.copies import Copy, files_below, notes_of, project_root, scratch_folder
from ...runner.lanes import OnProgress, drive
from ...runner.paths import with_short_paths
from ...runner.processes import find_interpreter
from ...runner.protocol import Job
from ...runner.settings import Settings
from ...runner.supervision import SpecRun
from ...user_code.programs import words_of
from ..review import policy, spec_changes
from ..review.comparison import Comparison
from . import critics, patches, proposals, surfaces
from .proposals import COMMAND_FAMILY, Proposal

_FAMILY = "lab"
_CRITICS_TIME = 5  # times a check's limit: a model on a laptop is slow


def tried(file: str, flags: Mapping[str, Any], on_progress: OnProgress = None) -> Report:
    proposal, loaded = proposals.read(file), settings.load(flags)
    command = flags.get("critics") or proposal.document.data.get("critics") or loaded.critics
    words = command and words_of(command, None)
    with scratch_folder() as scratch:
        report = _Lab(proposal, loaded, flags, scratch).report(on_progress)
    if words:
        evidence = critics.numbered(_evidence(proposal, report))
        opinions = list(critics.opinions(words, evidence, _CRITICS_TIME * loaded.timeout))
        said = [each._asdict() for each in opinions]
        advisory = {"source": "a language model", "evidence": evidence, "opinions": said}
        report.results[-1].evidence["critics"] = advisory
        report.overview = [*report.overview, *map(str, opinions)]
    return report


class _Lab:
    def __init__(
        self, proposal: Proposal, loaded: Settings, flags: Mapping[str, Any], scratch: str
    ) -> None:
        self.proposal, self.settings, self.flags = proposal, loaded, flags
        self.root = project_root()
        self.baseline, self.candidate = copies = Copy(self.root, scratch), Copy(self.root, scratch)
        self.python = loaded.python and find_interpreter(loaded.python)
        names = files_below(self.root)
        with self._refusing():
            self.files = patches.files_of(proposal.patch, self.candidate)
        for copy in copies:
            copy.fill({*names, *self.files})
            copy.describe({*names, *self.files}, self.files)
        with self._refusing():
            patches.apply(proposal.patch, self.candidate, self.files)
        for copy in copies:
            copy.link_environments()

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except InputError as problem:
            message = f"the patch is refused: {problem}"
            raise self.proposal.document.error(message, ("patch",)) from None

    def report(self, on_progress: OnProgress) -> Report:
        copies = self.baseline, self.candidate
        own = [self._own_run(copy) for copy in copies]
        drive(own, self.settings.jobs, on_progress)  # first, as a command may build
        (old, before), (new, after) = map(self._spec_runs, copies)
        drive([*old, *new], self.settings.jobs, on_progress)

        roots = self.baseline.folder, self.candidate.folder
        comparison = Comparison([own[0], *old], [own[1], *new], {}, roots, self.files)
        pairs = [pair for pair in comparison.pairs if pair[1].run in new]
        findings = [
            *comparison.findings,
            *spec_changes.of_specs(pairs, roots, set(self.files)),
            *policy.loosened(before, after, self.candidate.moved(self.settings.project)),
            *self._doubts([own[1], *new]),
        ]
        results = [result for run in (own[1], *new) for result in run.results]
        for result in own[1].results:
            result.spec = ""  # `physverify run` cannot repeat it
        # A fault that the project has already is not the patch's. A command must pass all the same.
        excused = {
            result.id
            for result in results
            if result.spec and comparison.changes[result.id].kind in (ALREADY_FAILING, UNCHANGED)
        }
        surface = surfaces.compared(self.files, *roots)
        surface.family, surface.label = _FAMILY, "public surface"
        extra = [*findings, surface]
        for result, label in zip(extra, distinct(each.label for each in extra), strict=True):
            result.id = f"{_FAMILY}::{label}"
        for finding in findings:
            finding.advice = ""  # which speaks of the flags of a review
        excused |= {each.id for each in findings if each.reason == "changed-together"}
        review = Review("the working tree", None, comparison.changes, excused, comparison.removed)
        report = Report(results + extra, fail_on=LOW, review=review)
        report.results.append(self._verdict(report, is_tested=any(each.ok for each in results)))
        report.overview = [f"{self.proposal.name}: {report.results[-1].message}."]
        for result in report.results:
            if result.location:
                file = result.location.file.replace(self.candidate.folder, self.root, 1)
                result.location = Location(file, result.location.line)
        return with_short_paths(report)

    def _own_run(self, copy: Copy) -> SpecRun:
        """Plan the proposal's commands in a copy; in the candidate, its experiments too."""
        folder = os.path.abspath(self.proposal.folder)
        sources = folder if self.candidate.moved(folder) != folder else os.getcwd()
        folders = {
            "baseline": self.baseline.moved(sources),
            "candidate": self.candidate.moved(sources),
            "tool": folder,
        }
        file = os.path.abspath(self.proposal.document.file)
        with open(note := os.path.join(copy.around, "proposal.json"), "w", encoding="ascii") as out:
            json.dump([file, folders if copy is self.candidate else {}], out)
        job = Job(note, _FAMILY, os.urandom(16).hex(), self.settings.timeout, python=self.python)
        return copy.run_of(SpecRun(job, file, None), loader=proposals.__name__)

    def _spec_runs(self, copy: Copy) -> tuple[list[SpecRun], Settings]:
        with contextlib.chdir(copy.current_folder):
            own = settings.load({"timeout": self.flags.get("timeout")})._replace(python=self.python)
            quiet = {} if copy is self.candidate else {"search_timeout": 0}
            like, _ = runner.planned(own, (), stating=True, **quiet)
        return [copy.run_of(run) for run in like], own

    def _doubts(self, runs: list[SpecRun]) -> Iterator[Result]:
        for words in dict.fromkeys(words for run in runs for (words,) in notes_of(run, "doubt")):
            message = f"the candidate {words}, so it may not have run the patched code"
            yield result_for("base-untrusted", message, family=_FAMILY, label="copy")

    def _verdict(self, report: Report, *, is_tested: bool) -> Result:
        assert report.review is not None
        blocking = list(filter(report.blocks, report.results))
        changes = report.review.changes

        def is_undecided(result: Result) -> bool:
            before = changes[result.id].before if result.id in changes else None
            failed_before = result.family == COMMAND_FAMILY and before is not None and not before.ok
            return result.verdict == "warn" or failed_before

        if refuting := [result.label for result in blocking if not is_undecided(result)]:
            reason, message = "refuted", f"refuted, by {listed(refuting, 5)}"
        elif blocking:
            labels = listed((result.label for result in blocking), 5)
            reason, message = "not-verified", f"not verified: nothing was shown by {labels}"
        elif not is_tested:
            reason, message = "not-verified", "not verified: no command, spec or experiment passed"
        else:
            has_experiments = self.proposal.document.data.get("experiments")
            proved = "every experiment verified" if has_experiments else "there was no experiment"
            reason, message = "verified", f"verified: nothing regressed, and {proved}"
        names = {"id": f"{_FAMILY}::verdict", "family": _FAMILY, "label": "verdict"}
        return result_for(reason, message, evidence={"files": self.files}, **names)


def _evidence(proposal: Proposal, report: Report) -> list[str]:
    """List what the critics see: the patch, then each result but the verdict, passes last."""
    changes = report.review.changes if report.review else {}
    items = [f"The patch:\n{proposal.patch.decode(errors='replace')}"]
    if description := proposal.document.data.get("description"):
        items.append(f"What its author says of it:\n{description}")
    for result in sorted(report.results[:-1], key=lambda result: result.ok):
        before = changes[result.id].before if result.id in changes else None
        was = f" (without the patch: {before.status})" if before else ""
        printed = f"\nIt printed:\n{result.output[-1500:]}" if result.output else ""
        subject = f"{result.family} {result.label}"
        items.append(f"{result.status}{was}, {subject}: {result.message}{printed}")
    return items

"""The copies of one campaign, and the runs of specs in them."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...checks import Result
from ...core.locations import Location
from ...core.report import Report
from ...runner import builds, runner
from ...runner.copies import Copy
from ...runner.lanes import OnProgress, drive, drive_lanes, usable_cores
from ...runner.processes import make_pool
from ...runner.settings import Settings
from ...runner.supervision import SpecRun

SpecRuns = dict[
    SpecRun, SpecRun
]  # each spec as planned for the working tree, and its run in a copy


class Workshop:
    def __init__(
        self,
        root: str,
        names: Sequence[str],
        scratch: str,
        settings: Settings,
        on_progress: OnProgress,
    ) -> None:
        self.root, self.names, self.scratch = root, names, scratch
        self.settings, self.on_progress = settings._replace(strict=False), on_progress
        self.jobs = settings.jobs or usable_cores()
        self.are_builds_apart = False  # so that those of one copy need not wait for another's
        self.gate = runner.gathered([], [], self.settings)

    def new_copy(self) -> Copy:
        copy = Copy(self.root, self.scratch)
        copy.fill(self.names)
        copy.describe(self.names)
        copy.link_environments()
        return copy

    def discard(self, copy: Copy) -> None:
        """Free a copy's room before the campaign ends."""
        shutil.rmtree(copy.around, ignore_errors=True)

    def run_specs(self, copy: Copy, specs: Sequence[SpecRun], **options: Any) -> SpecRuns:
        runs = {spec: copy.run_of(spec, **options) for spec in specs}
        drive(list(runs.values()), self.settings.jobs, self.on_progress, warm=True)
        return runs

    def report_of(self, copy: Copy, runs: SpecRuns, unmatched: Sequence[str] = ()) -> Report:
        """Gather the results of runs in a copy, with their places in the working tree."""
        report = runner.gathered(list(runs.values()), unmatched, self.settings)
        for result in report.results:
            if result.location and result.location.file.startswith(copy.folder):
                file = result.location.file.replace(copy.folder, copy.root, 1)
                result.location = Location(os.path.relpath(file), result.location.line)
        return report

    def trial(self, copy: Copy, spec: SpecRun, **options: Any) -> SpecRun:
        """Plan a run that ends with the first result that closes the gate."""
        trial = copy.run_of(spec, **options)
        trial.is_enough = self.gate.blocks
        if self.are_builds_apart and trial.job.copy:
            trial.job.copy["builds"] = copy / "the builds"
        return trial

    def run_lanes(
        self, lanes: Sequence[Iterator[SpecRun]], python: str | None, doing: Callable[[], str]
    ) -> None:
        tell = self.on_progress or (lambda words: None)
        drive_lanes(make_pool(python, warm=True), lanes, lambda active: tell(doing()))

    def blocker(self, run: SpecRun) -> Result | None:
        return next(filter(self.gate.blocks, run.results), None)


def built(trial: SpecRun) -> Iterator[SpecRun]:
    """Yield the project's builds, which may install or generate from the mutant, then the trial."""
    yield from builds.runs_before([trial])
    if not trial.complete:
        yield trial


def is_failed_build(result: Result) -> bool:
    return bool(result.evidence.get("in_build"))

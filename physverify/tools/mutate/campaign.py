"""Run the specs once to see what they execute, and then on each mutant."""

import contextlib
import os
import random
import re
import tokenize
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from ...checks import FAIL, InputError, Result
from ...core.locations import Location
from ...core.report import Report, could_not_check
from ...core.syntax import PARSE_ERRORS
from ...runner import builds, runner
from ...runner.copies import Copy, files_below, notes_of, project_root, scratch_folder
from ...runner.lanes import OnProgress, drive, drive_lanes, usable_cores
from ...runner.processes import make_pool
from ...runner.settings import Settings
from ...runner.supervision import SpecRun
from . import score
from .score import CAUGHT, CRASHED, Mutant, Target
from .slips import MutableSource

MAX_BYTES = 2**20  # of a target

# A failing study adds levels, so a mutant may take this many times as long, and seconds more.
_SLOWER, _START_UP = 20, 2.0
_TRACING_COST = 10  # times, at most
_BAR = 20  # characters
_BROKEN_CALL = ("wrong-shape", "not-numbers")  # failures that any test would see


def campaign(
    settings: Settings,
    select: Sequence[str],
    targets: Sequence[str],
    limit: int | None,
    on_progress: OnProgress = None,
) -> Report:
    root = project_root()
    like, unmatched = runner.planned(settings, select, search_timeout=0)
    if outside := [run.spec for run in like if os.path.isabs(run.job.name)]:
        raise InputError(f"{outside[0]} is outside {root}; run mutate in the spec's own project")
    names = files_below(root)
    named = [name for target in targets for name in _python_files(target, root, names)]
    with scratch_folder() as scratch:

        def new_copy() -> Copy:
            copy = Copy(root, scratch)
            copy.fill(names)
            copy.describe(names)
            copy.link_environments()
            return copy

        copy = new_copy()
        runs = [copy.run_of(run, traced=True, slowed=_TRACING_COST) for run in like]
        drive(runs, settings.jobs, on_progress, warm=True)
        baseline = runner.gathered(runs, unmatched, settings._replace(strict=False))
        if not baseline.passed:
            return _not_passing(baseline, copy)
        found = _targets(runs, named, root)
        mutants = [
            Mutant(each, slip) for each in found for slip in each.source.slips(each.executed)
        ]
        total = len(mutants)
        if limit and limit < total:
            mutants = [mutants[i] for i in sorted(random.Random(0).sample(range(total), limit))]
        count = min(settings.jobs or usable_cores(), len(mutants))
        copies = [copy, *(new_copy() for _ in range(count - 1))]
        _Trials(dict(zip(runs, like, strict=True)), baseline, mutants, on_progress).run(copies)
    return score.report(mutants, found, total, baseline, settings.min_score)


def _not_passing(baseline: Report, copy: Copy) -> Report:
    for result in baseline.results:
        if result.location and result.location.file.startswith(copy.folder):
            file = result.location.file.replace(copy.folder, copy.root, 1)
            result.location = Location(os.path.relpath(file), result.location.line)
    message = "the specs must pass before they can be scored, and in a copy they do not"
    baseline.results.append(could_not_check("mutate", message))
    return baseline


def _python_files(target: str, root: str, names: Sequence[str]) -> list[str]:
    wanted = os.path.relpath(os.path.realpath(target), root)
    inside = "" if wanted == os.curdir else os.path.join(wanted, "")
    if not os.path.exists(target):
        raise InputError(f"--target {target}: there is no such file; check the path")
    found = [n for n in names if n.endswith(".py") and (n == wanted or n.startswith(inside))]
    if not found:
        raise InputError(f"--target {target}: only Python files in {root} can be mutated")
    return [n for n in sorted(found) if n == wanted or not _is_checking(os.path.join(root, n))]


def _is_checking(path: str) -> bool:
    """Say whether a file is a spec, a test or their helper, whose physics is the claim."""
    with open(path, "rb") as stream:
        is_ours = re.search(rb"(?m)^\s*(from|import)\s+physverify\b", stream.read(MAX_BYTES))
    return bool(is_ours) or os.path.basename(path).startswith(("verify_", "test_"))


def _targets(runs: Sequence[SpecRun], named: Sequence[str], root: str) -> list[Target]:
    reached: dict[str, dict[SpecRun, set[int]]] = defaultdict(lambda: defaultdict(set))
    for run in runs:
        for name, line in notes_of(run, "line"):
            reached[name][run].add(line)
    paths = {name: os.path.join(root, name) for name in named or sorted(reached)}
    targets = []
    for name, path in paths.items():
        if not named and (not os.path.isfile(path) or _is_checking(path)):
            continue
        try:
            if os.path.getsize(path) > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES // 2**20} MiB")
            with tokenize.open(path) as stream:
                source, encoding = MutableSource(stream.read().encode()), stream.encoding
        except PARSE_ERRORS as problem:
            message = f"{name} cannot be mutated: {problem}; name other files with --target"
            raise InputError(message, Location(path, getattr(problem, "lineno", 1) or 1)) from None
        targets.append(Target(name, path, source, encoding, reached[name]))
    return targets


class _Trials:
    def __init__(
        self,
        in_tree: dict[SpecRun, SpecRun],
        baseline: Report,
        mutants: list[Mutant],
        on_progress: OnProgress,
    ) -> None:
        self.baseline, self.mutants, self.on_progress = baseline, mutants, on_progress
        self.in_tree = in_tree  # each first run, and the same spec's in the working tree
        self.runs = sorted(in_tree, key=lambda run: sum(result.seconds for result in run.results))
        self.waiting = iter(mutants)
        self.outcomes: Counter[str] = Counter()

    def run(self, copies: Sequence[Copy]) -> None:
        # Forked workers then start with what the first run had to import.
        for name in {name for run in self.runs for (name,) in notes_of(run, "import")}:
            with contextlib.suppress(ImportError):
                import_module(name)
        pool = make_pool(self.runs[0].job.python, warm=True)
        drive_lanes(pool, [self._lane(copy) for copy in copies], self._show_progress)

    def _lane(self, copy: Copy) -> Iterator[SpecRun]:
        for mutant in self.waiting:
            target = mutant.target
            text = mutant.slip.applied(target.source.text).decode()
            copy.write(target.name, text.encode(target.encoding), target.path)
            for original in (run for run in self.runs if run in target.reached):
                longest = _SLOWER * _longest_check(original) + _START_UP
                yield from _built(trial := self._trial(copy, original, longest=longest))
                is_open = not _stopper(trial, self.baseline, original)
                if is_open and _has_new_warning(trial, original):
                    yield from _built(trial := self._trial(copy, original))  # with more time
                if self._is_settled(mutant, trial, original):
                    break
            self.outcomes[mutant.outcome] += 1
            copy.fill([target.name])

    def _trial(self, copy: Copy, original: SpecRun, **options: Any) -> SpecRun:
        trial = copy.run_of(self.in_tree[original], **options)
        trial.is_enough = self.baseline.blocks
        return trial

    def _is_settled(self, mutant: Mutant, trial: SpecRun, original: SpecRun) -> bool:
        if stopper := _stopper(trial, self.baseline, original):
            is_physical = stopper.status == FAIL and stopper.reason not in _BROKEN_CALL
            mutant.outcome, mutant.result = CAUGHT if is_physical else CRASHED, stopper
            return True
        before = {result.id: result for result in original.results}
        for result in trial.results:
            was = before.get(result.id)
            mutant.is_felt |= was is None or _numbers(was) != _numbers(result)
            if not result.ok and (was is None or was.ok):
                mutant.result = mutant.result or result
        return False

    def _show_progress(self, active: list[SpecRun]) -> None:
        if self.on_progress is not None:
            done, total = self.outcomes.total(), len(self.mutants)
            bar = ("#" * (_BAR * done // max(total, 1))).ljust(_BAR, "-")
            counts = "".join(f", {n} {outcome}" for outcome, n in sorted(self.outcomes.items()))
            self.on_progress(f"[{bar}] {done}/{total} mutants{counts}")


def _built(trial: SpecRun) -> Iterator[SpecRun]:
    """Yield the project's builds, which may install or generate from the mutant, then the trial."""
    yield from builds.runs_before([trial])
    if not trial.complete:
        yield trial


def _longest_check(run: SpecRun) -> float:
    return max(sum(result.seconds for result in own) for own in run.by_check.values())


def _stopper(trial: SpecRun, baseline: Report, original: SpecRun) -> Result | None:
    """Find the result that closes the gate, or the first if nothing is left to measure."""
    is_blind = Report(trial.results).nothing_tested and not Report(original.results).nothing_tested
    return next(filter(baseline.blocks, trial.results), trial.results[0] if is_blind else None)


def _has_new_warning(trial: SpecRun, original: SpecRun) -> bool:
    passed = {result.id for result in original.results if result.ok}
    return any(each.verdict == "warn" and each.id in passed for each in trial.results)


def _numbers(result: Result) -> str:
    return repr((result.message, getattr(result, "errors", ()), result.evidence))

"""`physverify bless`: store what each entry's runs give as its baseline."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..checks import LOW, InputError, Result
from ..core.locations import Location
from ..core.phrases import counted
from ..core.reasons import result_for
from ..core.report import BAD_INPUT, Report
from ..kinds.baselines import storage
from ..kinds.baselines.answer import Answer, Leeway
from ..kinds.baselines.claim import OF_BASELINES
from ..kinds.baselines.wording import compared
from ..runner import runner
from ..runner.copies import scratch_folder
from ..runner.lanes import OnProgress, drive
from ..runner.paths import with_short_paths
from ..runner.protocol import GivenAnswer, Planned
from ..runner.settings import Settings
from ..runner.supervision import SpecRun

_KEY = "baseline"


def bless(settings: Settings, select: Sequence[str], on_progress: OnProgress = None) -> Report:
    with scratch_folder() as scratch:
        runs, unmatched = runner.planned(settings, select, stating=True, needed_key=_KEY)
        runs = [run for run in runs if _mentions_a_baseline(run.job.path)]
        for index, run in enumerate(runs):
            run.job = run.job._replace(answers=os.path.join(scratch, str(index)))
            run.foreseen = OF_BASELINES
        drive(runs, settings.jobs, on_progress)
        given = [each for run in runs for own in run.answers.values() for each in own]
        uses = Counter(os.path.realpath(each.baseline) for each in given if each.baseline)
        for run in (run for run in runs if run.plan):
            run.results = [x for planned in run.plan for x in _blessed(run, planned, uses)]
    report = runner.gathered(runs, unmatched, settings._replace(fail_on=LOW, strict=True))
    if not report.results:
        raise InputError("no entry has a baseline; add one, as in baseline: baselines/sod.npz")
    stored = sum(each.reason == "stored" for each in report.results)
    report.overview = [f"Stored {counted(stored, 'baseline')}."]
    return with_short_paths(report)


def _mentions_a_baseline(spec: str) -> bool:
    with open(spec, "rb") as stream:
        return _KEY.encode() in stream.read()


def _blessed(run: SpecRun, planned: Planned, uses: Counter[str]) -> Iterator[Result]:
    """Yield what became of a check's baselines, and any failures that stood in the way."""
    results = run.by_check.get(planned.id, [])
    given = [each for each in run.answers.get(planned.id, []) if each.baseline]
    is_own = {each.id for each in results if each.reason in OF_BASELINES and given}
    failures = [each for each in results if each.verdict == "fail" and each.id not in is_own]
    yield from failures if given else (each for each in results if not each.ok)
    for index, each in enumerate(given):
        name = os.path.relpath(path := str(each.baseline))
        if failures:
            result = result_for("not-stored", f"{name} was not stored, as another claim fails")
        elif uses[os.path.realpath(path)] > 1:
            result = result_for(BAD_INPUT, f"several checks have {name}; give each its own")
        else:
            result = _stored(storage.read(run.file_of(each)), each, name)
        yield replace(
            result,
            id=f"{planned.id}: baseline{f' ({index + 1})' * bool(index)}",
            family=planned.family,
            label=planned.label,
            spec=run.spec,
            location=Location(planned.file, planned.line),
        )


def _stored(answer: Answer, given: GivenAnswer, name: str) -> Result:
    if trouble := next(iter(answer.broken.values()), None):
        advice = "Mend that, or list the other fields under fields."
        return result_for("not-stored", f"{name} was not stored: {trouble}", advice)
    if answer.is_idle or not answer.fields:
        return result_for("not-stored", f"{name} was not stored, as nothing moves or all is zero")
    try:
        if os.path.exists(name) and not storage.is_ours(name):
            message = f"{name} exists, and is no baseline of ours; name another, or delete it"
            return result_for(BAD_INPUT, message)
        change = _change(answer, given, name)
        if change.reason == "unchanged":  # so that round-off makes no commit
            return replace(change, message=f"{name} stays as it is: {change.message}", plots=[])
        storage.write(answer, name)
    except OSError as problem:
        return result_for(BAD_INPUT, f"cannot write {name}: {problem.strerror}")
    size = f"{max(1, round(os.path.getsize(name) / 1000)):,} kB"
    evidence = {"change": change.reason, **change.evidence}
    message = f"stored {name} ({size}): {change.message}"
    return result_for("stored", message, evidence=evidence, plots=change.plots)


def _change(answer: Answer, given: GivenAnswer, name: str) -> Result:
    """Say how an answer differs from the file that it would replace."""
    try:
        old = storage.read(name)
    except InputError as problem:
        words = f"the old one {problem}" if os.path.exists(name) else "it is new"
        return result_for("no-baseline", words)
    change = compared(old, answer, Leeway(*given.leeway), "")
    if change.reason == "unchanged" and (old.labels, *old.fields) != (
        answer.labels,
        *answer.fields,
    ):
        return result_for("same-limit", f"it has other levels or fields now; {change.message}")
    return change

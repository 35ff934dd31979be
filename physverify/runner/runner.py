"""The one runner: find the specs, run each in a worker, and gather a report."""

import math
import os
import time
from collections.abc import Sequence
from typing import Any

from ..checks import InputError
from ..core.report import Report, could_not_check
from .discovery import find_specs
from .lanes import OnProgress, drive
from .paths import shortened, with_short_paths
from .processes import find_interpreter
from .protocol import Job
from .settings import Settings, repository_root
from .supervision import SpecRun


def run(
    settings: Settings,
    select: Sequence[str] = (),
    on_progress: OnProgress = None,
    seconds: float = math.inf,
) -> Report:
    """Run the checks whose id contains one of `select`; all of them if it is empty.

    Those that are not done after `seconds` are errors.
    """
    tests = functional_tests(settings)
    return with_tests(run_specs(settings, select, on_progress, seconds=seconds)[1], tests)


def functional_tests(settings: Settings) -> Report:
    if not settings.functional:
        return Report([])
    from .functional import read

    try:
        return Report([], functional=read(settings.functional))
    except InputError as problem:
        result = could_not_check("functional tests", str(problem), problem.location)
        return with_short_paths(Report([result]))


def with_tests(report: Report, tests: Report) -> Report:
    report.results[:0], report.functional = tests.results, tests.functional
    return report


def run_specs(
    settings: Settings,
    select: Sequence[str],
    on_progress: OnProgress,
    *,
    list_only: bool = False,
    seconds: float = math.inf,
) -> tuple[list[SpecRun], Report]:
    runs, unmatched = planned(settings, select, list_only=list_only)
    if settings.shard:
        from .shards import share_of

        shard, (runs,) = share_of(settings.shard, [runs], select)
        settings = settings._replace(shard=shard)
    if settings.dask and not list_only:
        from .cluster import drive_on

        drive_on(settings.dask, runs, on_progress)
    elif settings.cached and not list_only:
        from .cache import drive_reusing

        end = time.monotonic() + seconds
        drive_reusing(
            runs,
            settings.project,
            lambda rest: drive(rest, settings.jobs, on_progress, seconds, deadline=end),
        )
    else:
        drive(runs, settings.jobs, on_progress, seconds)
    return runs, gathered(runs, unmatched, settings)


def planned(
    settings: Settings, select: Sequence[str], **options: Any
) -> tuple[list[SpecRun], list[str]]:
    """A run for each spec, with those `options` in its job; and the patterns that match none."""
    paths, unmatched = find_specs(settings.specs, settings.project)
    root, token = repository_root(), os.urandom(16).hex()
    paths += [path for path in settings.tables if path not in paths]
    with_tables = {os.path.dirname(os.path.realpath(path)) for path in settings.tables}
    unmatched = [pattern for pattern in unmatched if os.path.realpath(pattern) not in with_tables]
    python = find_interpreter(settings.python) if paths and settings.python else None
    options |= {"python": python, "cards": tuple(map(os.path.abspath, settings.cards))}
    options.setdefault("search_timeout", settings.search_timeout)
    runs = []
    for path in paths:
        name = shortened(path, root, root)
        job = Job(os.path.realpath(path), name, token, settings.timeout, tuple(select), **options)
        runs.append(SpecRun(job, shortened(path, root, os.curdir), settings.python))
    return runs, unmatched


def gathered(runs: Sequence[SpecRun], unmatched: Sequence[str], settings: Settings) -> Report:
    message = "no spec matches this path; check it, or name none to run every verify_* file"
    results = [could_not_check(pattern, message) for pattern in dict.fromkeys(unmatched)]
    report = with_short_paths(Report(results + [r for spec_run in runs for r in spec_run.results]))
    report.specs = tuple(spec_run.spec for spec_run in runs)
    report.python, report.shard = settings.python, settings.shard
    report.fail_on, report.strict = settings.fail_on, settings.strict
    return report

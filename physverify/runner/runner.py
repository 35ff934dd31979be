"""The one runner: find the specs, run each in a worker, and gather a report."""

from __future__ import annotations

import contextlib
import math
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..checks import InputError
from ..core.report import Report, could_not_check
from .discovery import find_specs
from .paths import shortened, with_short_paths
from .processes import STOP_SIGNALS, Pool, find_interpreter, make_pool
from .protocol import Job
from .settings import MAX_JOBS, Settings, repository_root
from .supervision import SpecRun

_THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TICK = 0.1  # seconds between looks at the clock, the workers and the signals


class Progress(NamedTuple):
    specs_done: int
    specs: int
    checks_done: int
    running: list[str]

    def __str__(self) -> str:
        done = f"{self.specs_done}/{self.specs} specs, {self.checks_done} checks done"
        return f"{done}; running {', '.join(self.running)}" if self.running else done


OnProgress = Callable[[Any], None] | None  # gets a Progress, or words; either prints as one line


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


def list_checks(settings: Settings, select: Sequence[str] = ()) -> tuple[list[str], Report]:
    """The id of each check that `run` would run, and a report of what did not load."""
    runs, trouble = run_specs(settings, select, None, list_only=True)
    return [planned.id for spec_run in runs for planned in spec_run.plan], trouble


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


def drive(
    runs: Sequence[SpecRun],
    jobs: int | None,
    on_progress: OnProgress = None,
    seconds: float = math.inf,
    *,
    warm: bool = False,
    deadline: float = math.inf,
) -> None:
    """Give each run its results. `warm` says that more calls will follow.

    `deadline` is when the `seconds` end, if they began before this call.
    """
    if not runs:
        return

    waiting, specs_done, checks_done = iter(runs), 0, 0

    def lane() -> Iterator[SpecRun]:
        nonlocal specs_done, checks_done
        for spec_run in waiting:
            yield spec_run
            specs_done, checks_done = specs_done + 1, checks_done + len(spec_run.results)

    def on_tick(active: list[SpecRun]) -> None:
        if on_progress is not None:
            checks = checks_done + sum(len(each.results) for each in active)
            on_progress(Progress(specs_done, len(runs), checks, [each.doing for each in active]))

    lanes = [lane() for _ in range(min(jobs or usable_cores(), len(runs)))]
    pool = make_pool(runs[0].job.python, warm=warm or len(runs) > 1)
    drive_lanes(pool, lanes, on_tick, min(seconds, deadline - time.monotonic()))
    for spec_run in runs:
        if not spec_run.complete:
            spec_run.abandon(seconds)


def drive_lanes(
    pool: Pool,
    lanes: Sequence[Iterator[SpecRun]],
    on_tick: Callable[[list[SpecRun]], None],
    seconds: float = math.inf,
) -> None:
    """Lanes run side by side. Each is asked for its next run once its last one is complete."""
    waiting, deadline = deque(lanes), time.monotonic() + seconds
    active: dict[int, SpecRun] = {}
    lane_of: dict[SpecRun, Iterator[SpecRun]] = {}
    exited: dict[int, float] = {}  # pid -> when to stop waiting for the rest of its stream
    with _cores_shared_by(len(lanes)), _deferred_signals() as signals:
        try:
            while (waiting or active) and not signals and time.monotonic() < deadline:
                while waiting:
                    if started := next(lane := waiting.popleft(), None):
                        lane_of[started] = lane
                        active[pool.start(started.next_job())] = started
                arrived = pool.read(_TICK) if active else []
                for pid, data in arrived:
                    active[pid].receive(data)
                now = time.monotonic()
                for pid, spec_run in list(active.items()):
                    if pid not in exited and pool.kill_if_exited(pid):
                        exited[pid] = now + 10 * _TICK
                    closed = spec_run.worker_done or (pid, b"") in arrived
                    if not closed and now < exited.get(pid, spec_run.deadline):
                        continue
                    del active[pid]
                    overdue = exited.pop(pid, None) is None and not closed
                    spec_run.worker_ended(pool.finish(pid), overdue=overdue)
                    if spec_run.complete:
                        waiting.append(lane_of.pop(spec_run))
                    else:
                        active[pool.start(spec_run.next_job())] = spec_run
                on_tick(list(active.values()))
        finally:
            for pid in active:
                pool.finish(pid)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note a request to stop, and act on it only once the workers are gone.

    Workers have sessions of their own, so a Ctrl-C at the terminal does not reach them.
    """
    received: list[int] = []
    previous = {}
    with contextlib.suppress(ValueError):  # only the main thread may set handlers
        for number in STOP_SIGNALS:
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                previous[number] = signal.signal(number, lambda got, frame: received.append(got))
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
        raise KeyboardInterrupt  # a run that was cut short has no report, whatever the handler did


@contextlib.contextmanager
def _cores_shared_by(jobs: int) -> Iterator[None]:
    """Split the cores among the workers' linear algebra, unless the user has chosen.

    Its threads wait by spinning, so with more threads than cores it runs many times slower.
    """
    chosen = any(name in os.environ for name in (*_THREAD_COUNTS, "OMP_NUM_THREADS"))
    names = () if chosen or jobs == 1 else _THREAD_COUNTS
    os.environ.update(dict.fromkeys(names, str(max(1, usable_cores() // jobs))))
    try:
        yield
    finally:
        for name in names:
            del os.environ[name]


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_JOBS)

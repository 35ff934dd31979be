"""Run specs on the workers of a Dask cluster that sees the project's files."""

import contextlib
import json
import os
import time
from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..checks import InputError
from ..core.reasons import result_for
from ..core.report import BAD_INPUT
from .delegate import Delegate, Tell
from .lanes import OnProgress, Progress, drive
from .protocol import Job
from .supervision import SpecRun

_CONNECT_SECONDS, _TICK = 30, 0.1
_PATIENCE = 10  # times a check's limit, with no worker: a batch queue takes a while to start one


def drive_on(address: str, runs: Sequence[SpecRun], on_progress: OnProgress) -> None:
    """Run each spec as one Dask task, which Dask runs again if its worker is lost."""
    if not runs:
        return
    with _connected(address, min(_CONNECT_SECONDS, runs[0].job.timeout)) as client:
        requests = ([__version__, os.getcwd(), run.job, run.spec, run.python] for run in runs)
        futures = [client.submit(_task, json.dumps(each), pure=False) for each in requests]
        waiting, staffed_at = dict(zip(futures, runs, strict=True)), time.monotonic()
        while waiting:
            for future in [future for future in waiting if future.done()]:
                _take(future, waiting.pop(future))
            if on_progress is not None:
                checks = sum(len(run.results) for run in runs)
                on_progress(Progress(len(runs) - len(waiting), len(runs), checks, []))
            if waiting and _has_workers(client):
                staffed_at = time.monotonic()
            if time.monotonic() - staffed_at > (limit := _PATIENCE * runs[0].job.timeout):
                why = f"the cluster had no worker for {limit:g} s; start one, or raise --timeout"
                for run in waiting.values():
                    run.give_up(result_for(BAD_INPUT, why))
                return
            if waiting:
                time.sleep(_TICK)


def _connected(address: str, seconds: float) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs the package distributed, or the extra dask") from None
    place = {"scheduler_file" if os.path.isfile(address) else "address": address}
    try:
        return Client(**place, timeout=seconds, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as problem:
        raise InputError(f"no Dask scheduler answers at {address}: {problem}") from None


def _has_workers(client: Any) -> bool:
    with contextlib.suppress(Exception):  # the scheduler has gone
        return bool(client.nthreads())
    return False


def _take(future: Any, run: SpecRun) -> None:
    from concurrent.futures import CancelledError

    try:
        run.restore(json.loads(future.result()))
    except (Exception, CancelledError) as problem:
        message = f"the cluster could not run it: {type(problem).__name__}: {problem}"
        advice = "Its workers need this version of physverify, and the project at the same path."
        run.give_up(result_for(BAD_INPUT, message, advice))


def _task(text: str) -> Any:
    """Run a spec in a delegate, as a Dask worker's thread may neither fork nor change folder."""
    from distributed import get_worker

    if (request := json.loads(text))[0] != __version__:
        raise InputError(f"a worker has physverify {__version__}, and this run {request[0]}")
    if not os.path.isdir(request[1]):
        raise InputError(f"a worker has no folder {request[1]}")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    delegate = Delegate(__name__)
    with contextlib.closing(delegate):
        return delegate.ask(
            request, lambda _: delegate.stop() if task.state == "cancelled" else None
        )


def answer(request: Sequence[Any], tell: Tell) -> Any:
    """Run one spec in the delegate, and return its saved results."""
    _, folder, job, spec, python = request
    os.chdir(folder)
    run = SpecRun(Job(*job)._replace(builds=()), spec, python)  # those ran before it was sent
    drive([run], 1, lambda progress: tell(None))
    return json.dumps(run.saved())  # as text, since it may hold NaN

"""Run a search for causes apart from the check, and put what it confirms into the results."""

import contextlib
import faulthandler
import json
import os
import select
import signal
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...checks import Result
from ...core import clock, job_options
from ..study import Cause, Study

_SHARE_OF_TIME_LEFT = 0.8  # so that the check itself does not run out of time
_SPARE = 0.9  # of the search's time, after which it starts nothing new
_LATE = "ran out of time"


def explained(
    findings: Sequence[Study | Result], search: Callable[[], Iterable[Cause]]
) -> list[Any]:
    """Give each failed study what the search confirms of it. No verdict can change by that."""
    failures = {k: x for k, x in enumerate(findings) if isinstance(x, Study) and x.needs_a_cause}
    if not (failures and (budget := job_options.search_timeout)):
        return list(findings)
    began, seconds = time.monotonic(), min(budget, _SHARE_OF_TIME_LEFT * clock.left())
    causes, trouble = _apart(search, seconds)
    if is_late := trouble == _LATE:
        setting = "--search-timeout" if seconds == budget else "the check's timeout"
        trouble = f"ran out of its {seconds:.2g} s; raise {setting}"
    first = min(failures)
    failures[first] = failures[first].noted(search_seconds=time.monotonic() - began)
    known = next((cause for cause in causes if cause.entries), None)
    for index, study in failures.items():
        study = study._replace(causes=[cause for cause in causes if cause.failure == index])
        if known and not study.diagnosis:
            study = study._replace(
                advice={study.reason: f"Mend that of {findings[known.failure].family} first."}
            )
        elif trouble and not known:
            study = study.noted(f"the search for a cause {trouble}")
        failures[index] = study._replace(is_hurried=study.is_hurried or is_late)
    return [failures.get(index, each) for index, each in enumerate(findings)]


def _apart(search: Callable[[], Iterable[Cause]], seconds: float) -> tuple[list[Cause], str]:
    """Search in a child process, as the solver may hang, crash or keep state on a new problem.

    Returns the causes, and what went wrong if anything did.
    """
    if seconds <= 0 or not hasattr(os, "fork"):
        return [], _LATE if seconds <= 0 else "needs a system that can fork"
    began, (readable, writable) = time.monotonic(), os.pipe()
    with warnings.catch_warnings():  # threads may hold locks; the child then only times out
        warnings.simplefilter("ignore")
        try:
            child = os.fork()
        except OSError as problem:
            os.close(readable)
            os.close(writable)
            return [], f"could not start: {problem.strerror}"
    if not child:
        try:
            _search_as_child(search, seconds, writable)
        finally:
            os._exit(0)
    os.close(writable)
    try:
        lines = _lines_from(readable, seconds)
    finally:
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    causes = [Cause(*line) for line in lines if isinstance(line, list)]
    ending = next((line for line in lines if isinstance(line, str)), None)
    is_late = time.monotonic() - began >= seconds
    cut_short = _LATE if is_late else "crashed"
    return causes, cut_short if ending is None else ending


def _search_as_child(search: Callable[[], Iterable[Cause]], seconds: float, pipe: int) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)  # ends it even inside compiled code
    clock.start(_SPARE * seconds)
    faulthandler.disable()
    warnings.simplefilter("ignore")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with open(pipe, "w", 1, "ascii") as lines:
        ending = ""
        try:
            for cause in search():
                print(json.dumps(cause, default=float), file=lines)
        except Exception as problem:
            ending = f"stopped: {type(problem).__name__}: {problem}".partition("\n")[0][:200]
        print(json.dumps(_LATE if clock.has_run_short() else ending), file=lines)


def _lines_from(pipe: int, seconds: float) -> list[Any]:
    """Read up to the last line. A process that the solver started may hold the pipe open."""
    deadline, text = time.monotonic() + seconds, b""
    try:
        while not text.endswith(b'"\n'):
            ready = select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]
            if not ready or not (more := os.read(pipe, 2**16)):
                break
            text += more
    finally:
        os.close(pipe)
    return [json.loads(line) for line in text.split(b"\n")[:-1]]

"""Run a search for causes apart from the check, and put what it confirms into the results."""

from __future__ import annotations

import contextlib
import faulthandler
import json
import os
import select
import signal
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...checks import FAIL, OrderResult, Result
from ...core import clock, job_options
from ...core.phrases import on_first_line

_SHARE_OF_TIME_LEFT = 0.8  # so that the check itself does not run out of time
_SPARE = 0.9  # of that, after which a search starts nothing new


class Cause(NamedTuple):
    """Without `entries`, it is only an observation."""

    failure: int  # the index of the result that it explains
    words: str
    entries: Sequence[dict[str, Any]] = ()
    details: str = ""
    advice: str = ""
    plot: dict[str, Any] | None = None


def confirmed(
    failure: int, words: str, remedy: str, rerun: Result, entries: Sequence[dict[str, Any]]
) -> Cause:
    """`remedy` says in a few words what was changed for the rerun that passed."""
    outcome, plot = "passes", None
    if isinstance(rerun, OrderResult):
        has_order = rerun.fitted > 0 and rerun.evidence.get("axis") != "tolerance"
        outcome = f"converges at order {rerun.fitted:.2f}" if has_order else outcome
        plot = {"kind": "remedy", "label": remedy, "hs": rerun.hs, "errors": rerun.errors}
    return Cause(failure, f"{words}; {remedy} it {outcome}", entries, plot=plot)


def needs_a_cause(result: Result) -> bool:
    """A study that failed on its errors. Other failures, such as a wrong shape, name their own."""
    return result.status == FAIL and "scale" in result.evidence and not result.diagnosis


def ends_elsewhere(failure: Result) -> bool:
    """Whether the solver tends to a wrong answer, as against too slowly to the right one."""
    return failure.reason in ("error-plateau", "wrong-limit", "error-grows", "non-finite")


def explain(results: Sequence[Result], search: Callable[[], Iterable[Cause]]) -> None:
    """Add words and diagnoses to the failures. Nothing that the search does can change a status."""
    unexplained = list(filter(needs_a_cause, results))
    if not (unexplained and job_options.search_timeout):
        return
    began = time.monotonic()
    causes, trouble = _apart(
        search, min(job_options.search_timeout, _SHARE_OF_TIME_LEFT * clock.left())
    )
    for cause in causes:
        result = results[cause.failure]
        if cause.words:
            result.message = on_first_line(result.message, f"; {cause.words}")
        if cause.details:
            result.message += f"\n{cause.details}"
        result.diagnosis += cause.entries
        result.plots += [cause.plot] if cause.plot else []
        result.advice = cause.advice if cause.entries else result.advice
    known = next((cause for cause in causes if cause.entries), None)
    unexplained[0].evidence["search_seconds"] = time.monotonic() - began
    for result in unexplained:
        if known and not result.diagnosis:
            family = results[known.failure].family
            result.advice = f"No cause is confirmed for this result; mend that of {family} first."
        elif not known and "No cause is confirmed" not in result.advice:
            result.advice = f"No cause is confirmed. {result.advice}".strip()
        if trouble and not known:
            result.message += f"\nthe search for a cause {trouble}"


def _apart(search: Callable[[], Iterable[Cause]], seconds: float) -> tuple[list[Cause], str]:
    """In a child process: the solver may hang, crash or keep state on a problem it never had."""
    if seconds <= 0 or not hasattr(os, "fork"):
        return [], "needs more time, or a system that can fork"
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
    cut_short = f"ran out of its {seconds:.2g} s" if is_late else "crashed"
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
        print(json.dumps(ending), file=lines)


def _lines_from(pipe: int, seconds: float) -> list[Any]:
    """Not until the pipe closes, as a process that the solver started may hold it open."""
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

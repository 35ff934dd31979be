"""Run a search in another process, as the solver may hang, crash or keep state on a new problem.

On Linux that process is a fork. Elsewhere a search cannot be handed over, as it holds the user's
functions. So a new interpreter repeats the check, and searches when it comes to the same failure.
"""

import contextlib
import faulthandler
import json
import os
import select
import signal
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from ...core import clock, supervisor
from ...core.interpreters import command_for, may_fork
from ...core.offspring import take_offspring_along
from ...user_code import programs
from ..study import Cause

Search = Callable[[], Iterable[Cause]]

LATE = "ran out of time"
_SPARE = 0.9  # of the search's time, after which it starts nothing new
_exit = os._exit  # a worker's own would print a stack


class Searched(NamedTuple):
    causes: list[Cause]
    trouble: str  # what went wrong, if anything did
    seconds: float  # that the search had


class _Order(NamedTuple):
    """What a process that repeats a check is to do."""

    failure: str
    budget: float
    deadline: float  # by time.time(), which all processes share
    file: str  # for its lines


_order: _Order | None = None
_failures_so_far = Counter[str]()


def searched(search: Search, failure: str, budget: float, time_left: float) -> Searched:
    """Search for `budget` seconds at most. `failure` describes what the search is to explain."""
    restart, seconds = supervisor.current.restart, min(budget, time_left)
    if not may_fork() and restart:
        _failures_so_far[failure := f"{restart.check} {failure}"] += 1
        failure = f"{failure} {_failures_so_far[failure]}"
    if _order:
        if failure == _order.failure:
            _search_as_ordered(search, _order)
        return Searched([], "", seconds)
    if seconds <= 0:
        return Searched([], LATE, seconds)
    try:
        if may_fork():
            return _in_a_fork(search, seconds)
        if restart:
            return _in_a_repeat(restart, failure, budget, time_left)
        return Searched([], "needs physverify run on this system", seconds)
    except OSError as problem:
        return Searched([], f"could not start: {problem.strerror}", seconds)
    finally:
        for forget in supervisor.current.after_searches:
            forget()


def _outcome(text: bytes, seconds: float, is_late: bool, otherwise: str = "crashed") -> Searched:
    """Read a search's lines: one for each cause, and a last one that says how it ended."""
    lines = [json.loads(line) for line in text.split(b"\n")[:-1]]
    causes = [Cause(*line) for line in lines if isinstance(line, list)]
    ending = next((line for line in lines if isinstance(line, str)), LATE if is_late else otherwise)
    return Searched(causes, ending, seconds)


def _write_lines(search: Search, seconds: float, file: int | str) -> None:
    clock.start(_SPARE * seconds)
    faulthandler.disable()
    warnings.simplefilter("ignore")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with open(file, "w", 1, "ascii") as lines:
        ending = ""
        try:
            for cause in search():
                print(json.dumps(cause, default=float), file=lines)
        except Exception as problem:
            ending = f"stopped: {type(problem).__name__}: {problem}".partition("\n")[0][:200]
        print(json.dumps(LATE if clock.has_run_short() else ending), file=lines)


def _in_a_fork(search: Search, seconds: float) -> Searched:
    began, (readable, writable) = time.monotonic(), os.pipe()
    with warnings.catch_warnings():  # threads may hold locks; the child then only times out
        warnings.simplefilter("ignore")
        try:
            child = os.fork()
        except OSError:
            os.close(readable)
            os.close(writable)
            raise
    if not child:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, seconds)  # ends it even inside compiled code
            _write_lines(search, seconds, writable)
        finally:
            _exit(0)
    os.close(writable)
    try:
        text = _read(readable, seconds)
    finally:
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return _outcome(text, seconds, time.monotonic() - began >= seconds)


def _read(pipe: int, seconds: float) -> bytes:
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
    return text


def _in_a_repeat(
    restart: supervisor.Restart, failure: str, budget: float, time_left: float
) -> Searched:
    """The way back to the failure takes the check's time, but none of the search's."""
    with tempfile.TemporaryDirectory(prefix="physverify-", ignore_cleanup_errors=True) as scratch:
        order = _Order(failure, budget, time.time() + time_left, os.path.join(scratch, "lines"))
        words = command_for(restart.python, __name__, [order, restart.module, restart.arguments])
        with open(os.devnull, "wb") as unseen:
            streams = None, unseen, unseen
            code = programs.exit_code(words, restart.folder, time_left, streams, restart.env)
        try:
            with open(order.file, "rb") as lines, open(f"{order.file}-began") as began:
                seconds, since = json.load(began)
                return _outcome(lines.read(), seconds, time.time() - since >= _SPARE * seconds)
        except FileNotFoundError:
            lost = "stopped: a second run of the check did not fail in the same way"
            return _outcome(b"", time_left, code is None, lost)


def start(order: list[Any], module: str, arguments: list[Any]) -> None:
    """Repeat a check in this new interpreter, as far as the failure that the order names."""
    global _order
    _order = _Order(*order)
    take_offspring_along()
    import_module(module).start(*arguments)


def _search_as_ordered(search: Search, order: _Order) -> NoReturn:
    try:
        seconds = max(0.01, min(order.budget, order.deadline - time.time()))
        with open(f"{order.file}-began", "w") as began:
            json.dump([seconds, time.time()], began)
        # This watchdog ends the process even inside compiled code.
        faulthandler.dump_traceback_later(seconds, file=os.open(os.devnull, os.O_WRONLY), exit=True)
        _write_lines(search, seconds, order.file)
    finally:
        _exit(0)

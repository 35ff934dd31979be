"""The process that loads one spec and runs its checks.

It may run under the project's own interpreter, so it imports nothing beyond the standard library.
It sends "plan" (the checks), a "result" for each, then "done"; or "unloaded" in place of the plan.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NoReturn

from ..checks import SKIP, Check, Result
from ..locations import Location
from . import loading
from .execution import from_exception, run_check
from .protocol import STACK_FOLLOWS, Job, encode_result, frames

_LONGEST_TIMEOUT = 1e6  # seconds; the watchdog's clock overflows at some point past this


def main(job: Job) -> NoReturn:
    """Standard output and error must be the pipe to the runner, and standard input empty."""
    leave = os._exit
    try:
        worker = _Worker(job)
        worker.work()
        atexit._run_exitfuncs()  # the user's temporary files, for instance
        worker.send("done", None)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        leave(1)


class _Worker:
    def __init__(self, job: Job) -> None:
        self.job, self.pid = job, os.getpid()
        self.pipe = os.dup(1)  # ours, whatever the user does to standard output
        self.stdout, self.stderr = (
            open(fd, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
            for fd in (1, 2)
        )
        self.real_exit = os._exit
        os._exit = self.exit_with_stack
        faulthandler.enable(self.pipe)
        # Under pre-commit these point at the commit in progress; a solver's git must not see them.
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            del os.environ[name]
        loading.never_use_cached_bytecode()

    def work(self) -> None:
        try:
            with self.guarded(self.job.load_timeout):
                selected = self.select(loading.load(self.job.path))
                plan = [
                    (encode_result(heading), float(check.budget_s or self.job.timeout))
                    for heading, check in selected
                ]
        except BaseException as problem:
            self.send("unloaded", encode_result(from_exception(problem)))
            return
        folder = os.getcwd()
        self.send("plan", plan)
        if self.job.list_only:
            return
        for (_, check), (_, timeout) in list(zip(selected, plan, strict=True))[self.job.first :]:
            with self.guarded(timeout):
                os.chdir(folder)
                result = run_check(check, timeout)
            self.send("result", encode_result(result))

    def select(self, checks: list[Check]) -> list[tuple[Result, Check]]:
        """The checks that -k selects, each with a blank result that says which check it is."""
        seen: Counter[str] = Counter()
        selected = []
        for check in checks:
            family, label = str(check.family), str(check.label)
            name = unique = f"{self.job.name}::{family}::{label}"
            while seen[unique]:
                seen[name] += 1
                unique = f"{name} ({seen[name]})"
            seen[unique] += 1
            if any(word.lower() in unique.lower() for word in self.job.select or [""]):
                heading = Result(SKIP, id=unique, family=family, label=label)
                heading.location = check.location or Location(self.job.path)
                heading.failure_severity = check.severity
                selected.append((heading, check))
        return selected

    @contextlib.contextmanager
    def guarded(self, timeout: float) -> Iterator[None]:
        """Run the user's code with fresh streams, under a watchdog that needs no GIL."""
        for fd in (1, 2):
            os.dup2(self.pipe, fd)
        sys.stdout, sys.stderr = self.stdout, self.stderr
        faulthandler.dump_traceback_later(min(timeout, _LONGEST_TIMEOUT), file=self.pipe, exit=True)
        try:
            yield
        finally:
            self.flush()
            if os.getpid() != self.pid:  # the user forked, and the child came back to us
                self.real_exit(0)
            faulthandler.cancel_dump_traceback_later()

    def flush(self) -> None:
        for stream in (self.stdout, self.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        if os.name == "posix":  # C's own buffer, which holds what printf wrote
            with contextlib.suppress(ImportError):
                import ctypes

                ctypes.CDLL(None).fflush(None)

    def send(self, kind: str, body: Any) -> None:
        for frame in frames(self.job.token, kind, body):
            os.write(self.pipe, frame)

    def exit_with_stack(self, status: int) -> NoReturn:
        if os.getpid() == self.pid:
            self.flush()
            os.write(self.pipe, f"{STACK_FOLLOWS}\n".encode())
            faulthandler.dump_traceback(self.pipe, all_threads=False)
        self.real_exit(status)

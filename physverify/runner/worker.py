"""The process that loads one spec and runs its checks.

It may run under the project's own interpreter, so it needs only the standard library.
It sends "plan" (the checks), "results" for each, then "done"; or "unloaded" in place of the plan.
If the job asks, "stated" comes before a check runs, and again before its results.
Meanwhile it says which files it "reads" and "writes", and when its clock is "paused" or "resumed".
It also says what it is "doing", and which folders are "scratch", unless they are "kept" after all.
If the job asks, it gives each "answer".
"""

import atexit
import contextlib
import faulthandler
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any, NoReturn

from ..checks import Check
from ..core import clock, job_options, statements, supervisor
from ..core.encoding import encode_result
from ..core.interpreters import import_quickly
from ..core.locations import Location
from ..core.locks import turn_at_output
from ..core.offspring import take_offspring_along
from ..core.phrases import distinct
from ..core.raised import from_exception
from ..user_code.bytecode import never_use_cached_bytecode
from . import loader, startup
from .execution import run_check
from .protocol import BUILDING, STACK_FOLLOWS, Job, Planned, frames

_TURNS = "PHYSVERIFY_TURNS"  # those that are ours, and so those of any run that we start


def start(job: list[Any]) -> NoReturn:
    """In an interpreter of its own."""
    take_offspring_along()
    main(Job(*job))


def main(job: Job) -> NoReturn:
    """Standard output and error must be the pipe to the runner, and standard input empty."""
    leave = os._exit
    try:
        worker = _Worker(job)
        worker.work()
        _shut_down()
        worker.send("done", None)
    except BrokenPipeError:  # the runner was killed, and cannot end what we have started
        if os.name == "posix":
            os.killpg(0, signal.SIGKILL)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        leave(1)


def _shut_down() -> None:
    """What Python does at exit for the user's threads, handlers and open files, and no more."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                item.flush()


class _Worker(supervisor.Supervisor):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.folder, self.is_worker = os.path.dirname(job.path), True
        self.is_in_copy, self.build_timeout = job.is_in_copy, job.build_timeout
        self.built = supervisor.Built(*job.built) if job.built else None
        self.jobs, self.takes_answers = job.jobs or self.jobs, bool(job.answers)
        self.turns = contextlib.ExitStack()  # which end with the process
        # A name to take turns at, and no file.
        self.all_builds = (job.copy or {}).get("builds") or os.path.abspath("the builds")
        self.inputs: Sequence[str] = ()  # of the running check
        self.read: set[str] = set()
        self.doubts: dict[str, list[str]] = {}  # that a file which was read is new
        self.deadline = 0.0
        supervisor.current = self
        self.job, self.pid = job, os.getpid()
        self.pipe = os.dup(1)  # ours, whatever the user does to standard output
        self.streams: list[Any] = []
        self.old_streams: list[object] = []
        self.real_exit = os._exit
        os._exit = self.exit_with_stack
        faulthandler.enable(self.pipe)
        # Under pre-commit these point at the commit in progress; a solver's git must not see them.
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            del os.environ[name]
        self.is_repeat = job.is_repeat
        # As they are before the spec changes them.
        self.first_folder, self.first_env = os.getcwd(), dict(os.environ)

    def work(self) -> None:
        self.plan_restart("")
        try:
            with self.guarded(self.job.load_timeout):
                job_options.project_folders[:] = self.job.cards
                # First, as in a warm worker, so that a file beside the spec cannot break it.
                import_quickly("numpy")
                if self.job.copy:
                    startup.install("redirect", self.job.copy)
                elif self.job.notes:
                    startup.install("usage", {"notes": self.job.notes, "is_repeat": self.is_repeat})
                job_options.search_timeout = self.job.search_timeout
                job_options.other_keys = self.job.other_keys or {}
                job_options.most_levels = self.job.most_levels
                job_options.is_for_answers = self.job.is_for_answers
                statements.is_wanted = self.job.stating
                gc.freeze()  # what exists now is not the user's: neither to collect nor to flush
                never_use_cached_bytecode()
                module = import_module(self.job.loader) if self.job.loader else loader
                selected = self.select(module.load(self.job.path, self.job.python))
        except BaseException as problem:
            self.send("unloaded", encode_result(from_exception(problem)))
            return
        folder = os.getcwd()
        self.send("plan", [planned for planned, _ in selected])
        for planned, check in [] if self.job.list_only else selected[self.job.first :]:
            self.send_statements(check, [])
            self.plan_restart(planned.id)
            with self.guarded(planned.timeout), statements.recording() as calls:
                os.chdir(folder)
                self.inputs = check.inputs
                self.declare(check.inputs)
                results = run_check(check, planned.timeout)
            self.send_statements(check, calls)
            self.send("results", list(map(encode_result, results)))

    def plan_restart(self, check: str) -> None:
        """Say how to come to a check again; with no check, to the loading of the spec."""
        job = self.job._replace(only=(check,), first=0, is_repeat=True)
        job = job._replace(stating=False, is_apart=False, answers=None)
        python = job.python if job.path.endswith(".py") else None
        place = self.first_folder, self.first_env
        self.restart = supervisor.Restart(check, python, __name__, [job], *place)

    def declare(self, inputs: Sequence[str], *, is_build: bool = False) -> None:
        if self.job.notes:
            from .startup.usage import recorder

            assert recorder is not None
            recorder.declare(self.folder, inputs, is_build)

    def take_turn(self) -> None:
        self.keep_turn_at(self.folder)

    def keep_turn_at(self, name: str) -> None:
        ours = os.getenv(_TURNS, "")
        if f"<{name}>" not in ours and os.getpid() == self.pid and not self.job.list_only:
            os.environ[_TURNS] = self.first_env[_TURNS] = f"{ours}<{name}>"
            with self.paused("waiting for another spec's programs"):
                self.turns.enter_context(turn_at_output(name, writing=True))

    @contextlib.contextmanager
    def building(self, inputs: Sequence[str]) -> Iterator[None]:
        self.take_turn()
        # Specs in several folders may build in one tree, and replace what another is running.
        self.keep_turn_at(self.all_builds)
        with self.paused(BUILDING):
            self.declare(inputs, is_build=True)
            try:
                yield
            finally:
                self.declare(self.inputs)

    @contextlib.contextmanager
    def paused(self, doing: str) -> Iterator[None]:
        """Stop the check's clock, the watchdog and the runner's deadline."""
        if os.getpid() != self.pid:  # a forked child has no watchdog, and its parent times it
            yield
            return
        left = max(0.01, self.deadline - time.monotonic())
        faulthandler.cancel_dump_traceback_later()
        self.send("paused", doing)
        try:
            with clock.paused():
                yield
        finally:
            self.send("resumed", left)
            self.watch(left)

    def watch(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        faulthandler.dump_traceback_later(seconds, file=self.pipe, exit=True)

    def tell(self, doing: str) -> None:
        self.send("doing", doing)

    def note_scratch(self, folder: str, *, is_kept: bool = False) -> None:
        self.send("kept" if is_kept else "scratch", folder)

    def have_made(self, file: str) -> list[str]:
        if self.job.is_apart and file not in self.read:
            from .makers import make

            self.doubts[file] = make(file, self.job)
        return self.doubts.get(file, [])

    def take_answer(
        self, write: Callable[[str], None], leeway: Sequence[object], baseline: str | None
    ) -> None:
        write(os.path.join(str(self.job.answers), name := f"{os.urandom(8).hex()}.npz"))
        self.send("answer", [name, leeway, baseline])

    def will_read(self, file: str) -> None:
        from .startup.facts import kind_for, look

        if file not in self.read:
            self.read.add(file)
            self.send("reads", [kind := kind_for(file), file, look(kind, file)])

    def will_write(self, file: str) -> None:
        super().will_write(file)
        self.send("writes", file)

    def send_statements(self, check: Check, calls: list[statements.Statement]) -> None:
        if self.job.stating:
            code = statements.of_code(check.run, str(check.label))
            self.send("stated", getattr(check, "entry", None) or [code, *calls])

    def select(self, checks: list[Check]) -> list[tuple[Planned, Check]]:
        """The checks that -k selects, each with an id of its own."""
        ids = distinct(f"{self.job.name}::{check.family!s}::{check.label!s}" for check in checks)
        selected = []
        for check, unique in zip(checks, ids, strict=True):
            check.__post_init__()  # validates what the spec changed after making it
            family, label = str(check.family), str(check.label)
            if self.job.only and unique not in self.job.only:
                continue
            if (key := self.job.needed_key) and key not in getattr(check, "entry", [[key]])[0]:
                continue
            if any(_selects(word.lower(), unique.lower()) for word in self.job.select or [""]):
                where = check.location or Location(self.job.path)
                timeout = float(check.budget_s or self.job.timeout) * self.job.slowed
                timeout = min(timeout, self.job.longest)
                planned = Planned(unique, family, label, *where, check.severity, timeout)
                selected.append((planned, check))
        return selected

    @contextlib.contextmanager
    def guarded(self, timeout: float) -> Iterator[None]:
        """Run the user's code with fresh streams, under a watchdog that needs no GIL."""
        # Dropping a wrapper that the user made would close a stream that a logger still holds.
        self.old_streams += [s for s in (sys.stdout, sys.stderr) if s not in self.streams]
        for fd in (1, 2):
            os.dup2(self.pipe, fd)
        sys.stdout, sys.stderr = self.streams = [
            open(fd, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
            for fd in (1, 2)
        ]
        self.watch(timeout)
        try:
            yield
        finally:
            self.flush()
            if os.getpid() != self.pid:  # the user forked, and the child came back to us
                self.real_exit(_exit_code(sys.exception()))
            faulthandler.cancel_dump_traceback_later()

    def flush(self) -> None:
        for stream in (sys.stdout, sys.stderr, *self.streams):
            with contextlib.suppress(Exception):  # it may be anything by now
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


def _selects(word: str, check_id: str) -> bool:
    """A check with several results is also selected by the id of one of them."""
    starts = (word[:end] for end in range(1, len(word)) if word.startswith(": ", end))
    return word in check_id or any(map(check_id.endswith, starts))


def _exit_code(problem: BaseException | None) -> int:
    """What Python would exit with."""
    if isinstance(problem, SystemExit) and isinstance(problem.code, int | None):
        return problem.code or 0
    if problem is not None:
        sys.excepthook(type(problem), problem, problem.__traceback__)
    return int(problem is not None)

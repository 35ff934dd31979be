"""Run a spec's command, with no shell, and be sure that its output is its own."""

import contextlib
import os
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from ..checks import InputError, Result, Stopped
from ..core import clock
from ..core.locks import turn_at_output
from ..core.reasons import result_for
from . import programs

_SPARE_SECONDS = 0.25  # before the worker's own limit, to put the old output back


def run(words: Sequence[str], folder: str, stdout: IO[bytes] | None = None) -> None:
    """Run a command in the check's time, and raise `Stopped` unless it ends with code 0."""
    shown = shlex.join(words)
    seconds = max(0.01, clock.deadline() - time.monotonic() - _SPARE_SECONDS)
    try:
        code = programs.exit_code(words, folder, seconds, (None, stdout, None))
    except (OSError, ValueError) as problem:
        why = getattr(problem, "strerror", problem)
        raise InputError(f"cannot start {words[0]}: {why}; {_remedy(words[0], folder)}") from None
    if code is None:
        advice = "If it needs longer, give the entry a timeout."
        raise Stopped(result_for("timeout", f"ran out of time: {shown}", advice))
    if code:
        raise Stopped(ended(shown, code))


def _remedy(program: str, folder: str) -> str:
    if "=" in program:
        return f"to set a variable, write env {program} ..."
    if not os.path.isfile(os.path.join(folder, program)):
        return "a path is from the spec's folder"
    return (
        f"write python {program}" if program.endswith(".py") else "start it with ./, and chmod +x"
    )


def ended(what: str, code: int) -> Result:
    """Make the result of a process that ended with this code, which is negative for a signal."""
    reason, message = "exited", f"{what} exited with code {code}"
    if code < 0:
        name = signal.strsignal(-code) or "unknown signal"
        reason, message = "crash", f"{what} crashed: {name} (signal {-code})"
    return result_for(reason, message, evidence={"exit_code": code})


@contextlib.contextmanager
def printed_by(words: Sequence[str], folder: str) -> Iterator[str]:
    """Run a command, and yield the path of a file that holds its standard output."""
    with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
        with open(path := os.path.join(scratch, "output"), "w+b") as stream:
            try:
                run(words, folder, stream)
            except Stopped:
                stream.seek(max(0, stream.tell() - 4000))
                print(stream.read(4000).decode(errors="replace"), end="")
                raise
        if not os.path.getsize(path):
            message = f"{shlex.join(words)} printed nothing; if it writes a file, name that too"
            raise Stopped(result_for("no-output", message))
        yield path


@contextlib.contextmanager
def freshly_written(file: str, write: Callable[[], object]) -> Iterator[None]:
    """Set an earlier run's file aside, and put it back unless `write` makes a new one.

    A time stamp would not do: a command may append to the old file, or skip its work.
    """
    folder, name = os.path.split(real := os.path.realpath(file))
    old = os.path.join(folder, f".{name}.before-physverify")
    failed = os.path.join(folder, f".{name}.failed-physverify")
    if os.path.exists(real) and not os.path.isfile(real):
        raise InputError(f"{file} is not a plain file; name the one that is written")
    for path in (file, real, old, failed):
        sys.audit("physverify.produces", path)  # so that the cache takes it for no input
    with turn_at_output(real, writing=True):
        try:
            if os.path.exists(real):
                if os.path.exists(old):  # left by a run that was killed; it may be the only copy
                    os.replace(old, f"{old}-{time.time_ns()}")
                os.replace(real, old)
        except OSError as problem:
            raise InputError(f"cannot set the old {file} aside: {problem.strerror}") from None
        try:
            write()
            if not os.path.isfile(real) or not os.path.getsize(real):
                message = f"the run wrote nothing to {file}; an earlier run's file does not count"
                raise Stopped(result_for("no-output", message))
        except BaseException as problem:
            if os.path.exists(old):
                note = f"\nThe old {file} was set aside for the run, and is back."
                if os.path.exists(real):
                    os.replace(real, failed)
                    note += f" This run's is {os.path.basename(failed)}."
                os.replace(old, real)
                if isinstance(problem, Stopped):
                    problem.result.message += note
            raise
        for leftover in (old, failed):
            with contextlib.suppress(FileNotFoundError):
                os.remove(leftover)
        yield

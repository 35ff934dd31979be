"""Run a spec's command, with no shell, and say why if it fails."""

import contextlib
import os
import shlex
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import IO

from ..checks import InputError, Result, Stopped
from ..core import clock
from ..core.offspring import crash_of
from ..core.reasons import result_for
from . import programs

_SPARE_SECONDS = 0.25  # before the worker's own limit, to say which command it was


def run(words: Sequence[str], folder: str, stdout: IO[bytes] | None = None) -> None:
    """Run a command in the check's time, and raise `Stopped` unless it ends with code 0."""
    seconds = max(0.01, clock.deadline() - time.monotonic() - _SPARE_SECONDS)
    advice = "If it needs longer, give the entry a timeout."
    run_within(seconds, advice, words, folder, (None, stdout, None))


def run_within(
    seconds: float,
    advice: str,
    words: Sequence[str],
    folder: str,
    streams: Sequence[IO[bytes] | None],
) -> None:
    """Run a command for so many seconds at most. `advice` says how to give it more."""
    shown = shlex.join(words)
    try:
        code = programs.exit_code(words, folder, seconds, streams)
    except (OSError, ValueError) as problem:
        raise cannot_start(words, folder, problem) from None
    if code is None:
        raise Stopped(result_for("timeout", f"ran out of time: {shown}", advice))
    if code:
        raise Stopped(ended(shown, code))


def cannot_start(words: Sequence[str], folder: str, problem: Exception) -> InputError:
    why = getattr(problem, "strerror", problem)
    return InputError(f"cannot start {words[0]}: {why}; {_remedy(words[0], folder)}")


def _remedy(program: str, folder: str) -> str:
    if "=" in program:
        return f"to set a variable, write env {program} ..."
    if not os.path.isfile(os.path.join(folder, program)):
        return "a path is from the spec's folder"
    if program.endswith(".py"):
        return f"write python {program}"
    return "name what runs it first" if os.name == "nt" else "start it with ./, and chmod +x"


def ended(what: str, code: int) -> Result:
    """Make the result of a process that ended with this code."""
    reason, message = "exited", f"{what} exited with code {code}"
    if crash := crash_of(code):
        reason, message = "crash", f"{what} crashed: {crash}"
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

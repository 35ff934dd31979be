"""Run a spec's command, with no shell, and be sure that its output is its own."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import IO

from .. import clock
from ..checks import ERROR, InputError, Result, Stopped

_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", "&"}
_SPARE_SECONDS = 0.25  # before the worker's own limit, to put the old output back


def words_of(command: str | Sequence[object], python: str | None) -> list[str]:
    try:
        words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as problem:
        raise InputError(f"cannot be split into words: {problem}") from None
    if isinstance(command, str) and (signs := _SHELL_WORDS.intersection(words)):
        raise InputError(f"no shell runs it, so {min(signs)} means nothing; write sh -c '...'")
    if words[0] in ("python", "python3") and (python or not shutil.which(words[0])):
        words[0] = python or sys.executable
    return words


def run(words: Sequence[str], folder: str, stdout: IO[bytes] | None = None) -> None:
    """What it prints elsewhere is the check's output."""
    shown = shlex.join(words)
    seconds = max(0.01, clock.deadline() - time.monotonic() - _SPARE_SECONDS)
    try:
        code = subprocess.run(
            words, cwd=folder or None, stdin=subprocess.DEVNULL, stdout=stdout, timeout=seconds
        ).returncode
    except subprocess.TimeoutExpired:
        advice = "If it needs longer, give the entry a timeout."
        message = f"timed out after {seconds:.1f} s: {shown}"
        raise Stopped(Result(ERROR, message, reason="timeout", advice=advice)) from None
    except (OSError, ValueError) as problem:
        why = getattr(problem, "strerror", problem)
        raise InputError(
            f"cannot start {words[0]}: {why}; a path is from the spec's folder"
        ) from None
    if code:
        raise Stopped(ended(shown, code))


def ended(what: str, code: int) -> Result:
    if code < 0:
        message = f"{what} crashed: {signal.strsignal(-code) or 'unknown signal'} (signal {-code})"
        return Result(ERROR, message, reason="crash", evidence={"exit_code": code})
    return Result(
        ERROR, f"{what} exited with code {code}", reason="exited", evidence={"exit_code": code}
    )


@contextlib.contextmanager
def printed_by(words: Sequence[str], folder: str) -> Iterator[str]:
    """The path of a file with the command's standard output."""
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
            raise Stopped(Result(ERROR, message, reason="no-output"))
        yield path


@contextlib.contextmanager
def freshly_written(file: str) -> Iterator[None]:
    """Sets an earlier run's file aside, and puts it back unless a new one takes its place.

    A time stamp would not do: a command may append to the old file, or skip its work.
    """
    file = os.path.realpath(file)
    aside = os.path.join(os.path.dirname(file), f".{os.path.basename(file)}.before-physverify")
    if os.path.exists(file) and not os.path.isfile(file):
        raise InputError(f"{file} is not a plain file; name the one that is written")
    with _only_writer(file):
        try:
            if os.path.exists(file):
                os.replace(file, aside)
        except OSError as problem:
            raise InputError(f"cannot set the old {file} aside: {problem.strerror}") from None
        try:
            yield
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(aside) if os.path.exists(file) else os.replace(aside, file)


def require_written(file: str) -> None:
    if not os.path.exists(file):
        message = f"the run did not write {file}; a file from an earlier run does not count"
        raise Stopped(Result(ERROR, message, reason="no-output"))


@contextlib.contextmanager
def _only_writer(file: str) -> Iterator[None]:
    """Specs run at once, and two may name the same output."""
    if sys.platform == "win32":
        yield
        return
    import fcntl
    import zlib

    name = f"physverify-{os.getuid()}-{zlib.crc32(os.fsencode(file)):08x}.lock"
    lock = os.open(
        os.path.join(tempfile.gettempdir(), name), os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600
    )
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)

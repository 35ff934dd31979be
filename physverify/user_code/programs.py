"""Start any program, and wait for its end: with no shell, no terminal and a time limit."""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, NamedTuple

from ..checks import InputError
from ..core import locks
from ..core.offspring import descendants, kill_all, kill_tree_on_windows
from ..core.program_files import first_program

_GRACE = 0.1  # seconds
_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", "&"}


class Captured(NamedTuple):
    code: int | None
    out: bytes
    err: bytes


def words_of(command: str | Sequence[object], python: str | None) -> list[str]:
    try:
        words = split_words(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as problem:
        raise InputError(f"cannot be split into words: {problem}") from None
    if not words:
        raise InputError("it names no program")
    if isinstance(command, str) and (signs := _SHELL_WORDS.intersection(words)):
        raise InputError(f"no shell runs it, so {min(signs)} means nothing; write sh -c '...'")
    if words[0] in ("python", "python3"):
        words[0] = python or _python_called(words[0])
    return words


def split_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.name == "nt" else "\\"  # there it parts the folders of a path
    return list(lexer)


def _python_called(name: str) -> str:
    """Keep the name if PATH has such a Python, and otherwise give ours."""
    # An environment on Windows has no python3. In WindowsApps, both names may only open a shop.
    name = "python" if os.name == "nt" else name
    found = first_program(name, os.get_exec_path())
    return name if found and "WindowsApps" not in found else sys.executable


def exit_code(
    words: Sequence[str],
    folder: str = "",
    seconds: float | None = None,
    streams: Sequence[IO[bytes] | None] = (None, None, None),
    env: Mapping[str, str] | None = None,
) -> int | None:
    """Run a program, and return its exit code, or None if it ran out of time.

    `streams` are its input, output and errors. With None, it reads nothing or shares ours.
    """
    process = start(words, folder, streams, env)
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        stop(process)


def start(
    words: Sequence[str],
    folder: str,
    streams: Sequence[IO[bytes] | None],
    env: Mapping[str, str] | None,
) -> subprocess.Popen[bytes]:
    given, out, err = streams
    if os.name == "nt":
        words = [_on_windows(words[0], folder, env), *words[1:]]
    return subprocess.Popen(
        words,
        cwd=folder or None,
        env=env,
        stdin=given or subprocess.DEVNULL,
        stdout=out,
        stderr=err,
        pass_fds=tuple(locks.inherited),
    )


def _on_windows(program: str, folder: str, env: Mapping[str, str] | None) -> str:
    """Find a program on PATH, or from the folder that it is to run in.

    Windows would look from our own folder, and first beside the Python that an environment was
    made from.
    """
    searched = [] if os.path.dirname(program) else list(filter(None, os.get_exec_path(env)))
    missing = os.path.abspath(os.path.join(folder, program))
    return first_program(program, [*searched, folder]) or missing


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a program if it still runs, with all that it started."""
    if process.poll() is None:
        kill_tree_on_windows(process.pid)
        below = descendants(process.pid)
        process.terminate()  # where we cannot see its ranks, mpirun passes this on to them
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0 if below else _GRACE)
        kill_all(below)
        process.kill()
        process.wait()


def captured(
    words: Sequence[str],
    folder: str,
    typed: bytes,
    seconds: float | None = None,
    env: Mapping[str, str] | None = None,
    most_bytes: int = -1,
) -> Captured:
    """Run a program and capture its output, in files, as a child of it could hold a pipe open."""
    with contextlib.ExitStack() as stack:
        given, out, err = streams = [
            stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)
        ]
        given.write(typed)
        given.seek(0)
        code = exit_code(words, folder, seconds, streams, env)
        for stream in (out, err):
            stream.seek(0)
        return Captured(code, out.read(most_bytes), err.read(most_bytes))


def asked_of_git(folder: str, *arguments: str) -> str | None:
    """Return what git prints in a folder, or None if it fails or is not there."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    words = ["git", "--literal-pathspecs", "--no-optional-locks", *arguments]
    with contextlib.suppress(OSError):
        done = captured(words, folder, b"", env=env)
        return os.fsdecode(done.out) if done.code == 0 else None
    return None

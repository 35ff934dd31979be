"""Notice a program that is older than its source, as no build has renewed it."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise

from ..checks import Stopped
from ..core.program_files import program_at
from ..core.reasons import result_for
from ..core.supervisor import Built
from . import programs
from .compiled import INCLUDED, SOURCE, Sources

_COMPILED = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ")
_SAME_MOMENT = 2.0  # seconds, within which a checkout or a copy may write both, in any order
_LONGEST_PAUSE = 0.5  # seconds, between two files of such a copy
_SLOWEST_COPY = 1e7  # bytes a second
_LONGEST_CLONE = 600.0  # seconds
_MOST_FOLDERS, _MOST_FILES, _MOST_BYTES = 2000, 20_000, 2**28
_MOST_ASKED = 20  # files whose history is looked up; after a checkout, all may be newer
_AT_ONE_MOMENT = "they were written at one moment, by a copy or by an edit"
_REMEDY = "Give the spec a build, such as build: make, or compile it again."
_AFTER_A_BUILD = "List that file among what the program depends on, or clean and build again."


def refuse_stale(words: Sequence[str], folder: str, built: Built | None = None) -> list[str]:
    """Raise `Stopped` if a command runs a program of the project's that has a newer source.

    Return a note for each program of which that cannot be told.
    """
    notes, remedy = [], _AFTER_A_BUILD if built else _REMEDY
    for word in words:
        path = os.path.abspath(os.path.join(folder, word))
        roots = (os.getcwd(), os.path.abspath(folder))
        root = next((each for each in roots if path.startswith(each + os.sep)), None)
        if not (root and (path := program_at(path) or "")):
            continue
        doubted = []
        for source, doubt in _newer_sources(path, root, built.began if built else math.inf):
            if built and doubt not in ("", _AT_ONE_MOMENT):  # the build knows what it uses
                continue
            if built and not (doubt or built.goes_by_times):
                doubt = "the build did not renew it"
            program, source = (os.path.relpath(each, root) for each in (path, source))
            if not doubt:
                message = f"{program} is older than {source}, from which it was compiled"
                raise Stopped(result_for("stale-program", message, remedy))
            older = f"{program} is no newer than {source}"
            doubted.append(f"{older}, and may be out of date: {doubt}. {remedy}")
        notes += doubted[:1]
    return notes


def _newer_sources(program: str, root: str, until: float) -> Iterator[tuple[str, str]]:
    """Yield each newer file that may be in a program, and what keeps that from being certain.

    Those written after `until` are a build's own, as a header that configure writes each time is.
    """
    with open(program, "rb") as stream:
        if not stream.read(4).startswith(_COMPILED):
            return
        # By the descriptor, so that the cache ignores the time of a program that is always rebuilt.
        if (made := os.fstat(stream.fileno()).st_mtime) >= until:
            return
        files = list(_files_under(root))
        # An edit straight after the compiler may fall in the same tick of the clock.
        if not (newer := {path for path in files if made <= os.path.getmtime(path) < until}):
            return
        stream.seek(0)
        uses = Sources(files).used_by(stream.read(_MOST_BYTES))
    end_of_copy = cache(lambda: _end_of_copy(root, made))
    found = []
    for use in (use for use in uses if newer & use.files):
        source = min(newer & use.files, key=lambda path: (os.path.getmtime(path), path))
        # Where a name fits several files, the program is stale for certain only if all are newer.
        doubt = use.doubt or ("" if use.files <= newer else "others have its name")
        written = os.path.getmtime(source)
        if not doubt and written <= made + _SAME_MOMENT and written <= end_of_copy():
            doubt = _AT_ONE_MOMENT
        found.append((source, doubt))
    history = _History(program)
    for source, doubt in islice(sorted(found, key=lambda each: history.rank(*each)), _MOST_ASKED):
        if history.is_clean(source) and history.has_program_after(source):
            continue
        is_copied = history.is_clean(source) and history.was_cloned_after(source)
        yield source, doubt or ("a checkout set the source's time" if is_copied else "")


def _files_under(root: str) -> Iterator[str]:
    for folder, inner, names in islice(os.walk(root), _MOST_FOLDERS):
        inner[:] = [name for name in inner if not name.startswith(".")]
        code = (name for name in names if SOURCE.fullmatch(name) or INCLUDED.fullmatch(name))
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in code))


def _end_of_copy(root: str, made: float) -> float:
    """Give the time up to which a copy that wrote a program may have gone on writing.

    A copy writes one file straight after another, so what follows a pause is an edit.
    """
    paths = (
        os.path.join(folder, name) for folder, _, names in os.walk(root) for name in (".", *names)
    )
    writes = [(made, 0)]
    for count, path in enumerate(paths):
        # A pause may lie among files that we do not look at, or be that of a clock of seconds.
        if count == _MOST_FILES or made.is_integer():
            return math.inf
        with contextlib.suppress(OSError):
            if (stat := os.lstat(path)).st_mtime > made:
                writes.append((stat.st_mtime, stat.st_size))
    # Of the files that share a tick of the clock, the largest may be the one that took the time.
    writes.sort(key=lambda write: (write[0], -write[1]))
    for (before, _), (after, size) in pairwise(writes):
        if after - before > _LONGEST_PAUSE + size / _SLOWEST_COPY:
            return before
    return math.inf


class _History:
    """What git knows of a program and its sources, whose times are those of their checkout."""

    def __init__(self, program: str) -> None:
        self.program, self.folder = program, os.path.dirname(program)
        top = self._git("rev-parse", "--show-toplevel").strip()
        tracked = set(self._git("ls-files", "-z", "--full-name", top or ".").split("\0"))
        status = self._git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        edited = {line[3:] for line in status.split("\0")}
        self.clean = {os.path.normpath(os.path.join(top, name)) for name in tracked - edited}

    def is_clean(self, file: str) -> bool:
        return os.path.realpath(file) in self.clean

    def rank(self, source: str, doubt: str) -> tuple[bool, bool]:
        """Put first the sources that are the likeliest to make the program stale."""
        return bool(doubt), self.is_clean(source)

    def has_program_after(self, source: str) -> bool:
        """Tell whether the program, as it is, was committed with the source or later."""
        if not self.is_clean(self.program):
            return False
        commit = self._git("rev-list", "-1", "HEAD", "--", os.path.realpath(self.program)).strip()
        changes = ("diff-tree", "-r", "--name-only", commit, "HEAD", "--", os.path.realpath(source))
        return bool(commit) and not self._git(*changes)

    def was_cloned_after(self, source: str) -> bool:
        """Tell whether a source came with a clone that is newer than the program, as in CI."""
        # git writes this file once, as it makes the repository.
        marker = self._git("rev-parse", "--git-path", "description").strip()
        with contextlib.suppress(OSError):
            began = os.path.getmtime(os.path.join(self.folder, marker or "description"))
            is_of_clone = 0 <= os.path.getmtime(source) - began <= _LONGEST_CLONE
            return is_of_clone and began > os.path.getmtime(self.program)
        return False

    def _git(self, *arguments: str) -> str:
        return programs.asked_of_git(self.folder, *arguments) or ""

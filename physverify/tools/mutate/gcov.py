"""Count the lines that programs run, through stand-ins for GCC's compilers on PATH."""

import contextlib
import glob
import json
import os
import re
import shlex
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...user_code import programs

_COMPILER = re.compile(r"([\w.]+-)*(gcc|g\+\+|gfortran|cc|c\+\+|c99|f77|f95)(-[\d.]+)?")
_VARIABLES = ("CC", "CXX", "FC", "F77", "F90")
_SECONDS = 300.0  # for gcov, on what one call of a compiler made
# Each call gets a folder of its own, whose path the program keeps. So the counts arrive there from
# any working folder, and the build for one level does not replace the notes of the level before.
# The stand-in leaves PATH, as a wrapper such as ccache would find it there again.
_STAND_IN = """#!/bin/sh
own={own}
case $PATH in *"$own:"*) PATH=${{PATH%%"$own:"*}}${{PATH#*"$own:"}};; esac
case $({real} --version 2>&1) in *"Free Software Foundation"*) ;; *) exec {real} "$@";; esac
notes=$(mktemp -d {calls}/XXXXXXXX) || exit
printf '%s\\0' {gcov} "$(pwd -P)" "$@" >"$notes/call"
exec {real} "$@" --coverage -w {flags} -dumpdir "$notes/"
"""


class LineCounts(NamedTuple):
    """What the programs did since the last look. Files are known by their names from the root."""

    ran: dict[str, dict[int, bool]]  # for each line that has code
    functions: dict[str, set[tuple[range, bool]]]  # the lines of each, and whether it was called
    compiled: set[str]  # with counters, at any time, whether they ran or not


class Counters:
    """Stand-ins for the compilers, and the folders in which they have their programs count."""

    def __init__(self, scratch: str, flags: Sequence[str]) -> None:
        folder = tempfile.mkdtemp(dir=scratch)
        self.stand_ins, self.calls = os.path.join(folder, "bin"), os.path.join(folder, "calls")
        os.mkdir(self.stand_ins)
        os.mkdir(self.calls)
        self.flags, self.changes = flags, {"CCACHE_DISABLE": "1", "GCOV_PREFIX": ""}
        names = (name for place in os.get_exec_path() for name in _listed(place))
        for name in set(filter(_COMPILER.fullmatch, names)):
            self._stand_in(name, os.path.join(self.stand_ins, name))
        for variable in _VARIABLES:
            if os.path.isabs(program := os.getenv(variable, "")):
                own = os.path.join(folder, variable, os.path.basename(program))
                self.changes |= {variable: own} if self._stand_in(program, own) else {}
        self.changes["PATH"] = os.pathsep.join([self.stand_ins, *os.get_exec_path()])

    @property
    def is_possible(self) -> bool:
        return os.name == "posix" and bool(os.listdir(self.stand_ins))

    @property
    def was_called(self) -> bool:
        return bool(glob.glob("*/*.gcno", root_dir=self.calls))

    @contextlib.contextmanager
    def in_place(self) -> Iterator[None]:
        """Have the workers that start meanwhile find the stand-ins."""
        before = {name: os.environ[name] for name in self.changes if name in os.environ}
        os.environ.update(self.changes)
        try:
            yield
        finally:
            for name in self.changes:
                del os.environ[name]
            os.environ.update(before)

    def taken(self, root: str) -> LineCounts:
        """Read the counts of the files under `root`, and start again from none."""
        counts = LineCounts(defaultdict(dict), defaultdict(set), set())
        for call in glob.glob("*/call", root_dir=self.calls):
            folder = os.path.join(self.calls, os.path.dirname(call))
            with open(os.path.join(self.calls, call), "rb") as stream:
                gcov, started_in, *words = os.fsdecode(stream.read()).split("\0")
            data = glob.glob("*.gcda", root_dir=folder)
            # A library writes no counts if the worker itself loads it, as that skips C's exit.
            is_library = not {"-fPIC", "-fpic", "-shared"}.isdisjoint(words)
            if data or (glob.glob("*.gcno", root_dir=folder) and not is_library):
                paths = (os.path.join(started_in, word) for word in words)
                counts.compiled.update(_name(path, root) for path in paths if os.path.isfile(path))
            for source in _counted(gcov, data, folder) if data else ():
                _add(counts, _name(os.path.join(started_in, source["file"]), root), source)
            for file in data:
                os.remove(os.path.join(folder, file))
        return counts._replace(ran=dict(counts.ran))

    def _stand_in(self, compiler: str, path: str) -> bool:
        if not (real := shutil.which(compiler)) or not (gcov := _gcov_for(real)):
            return False
        places = {"own": self.stand_ins, "calls": self.calls, "real": real, "gcov": gcov}
        quoted = {key: shlex.quote(os.path.abspath(place)) for key, place in places.items()}
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as stream:
            stream.write(os.fsencode(_STAND_IN.format(flags=shlex.join(self.flags), **quoted)))
        os.chmod(path, 0o700)
        return True


def _gcov_for(compiler: str) -> str | None:
    """Find the gcov of a compiler's own version, as no other reads its notes."""
    folder, name = os.path.split(os.path.realpath(compiler))
    own = re.sub(r"(gcc|g\+\+|gfortran|cc|c\+\+)(?=(-[\d.]+)?$)", "gcov", name)
    return (own != name and shutil.which(own, path=folder)) or shutil.which("gcov")


def _counted(gcov: str, data: Sequence[str], folder: str) -> Iterator[dict[str, Any]]:
    """Yield what gcov tells of each source."""
    words = [gcov, "--json-format", "--stdout", *(os.path.join(folder, file) for file in data)]
    with contextlib.suppress(OSError, ValueError, KeyError):
        for document in programs.captured(words, folder, b"", _SECONDS).out.splitlines():
            yield from json.loads(os.fsdecode(document))["files"]


def _add(counts: LineCounts, name: str, source: dict[str, Any]) -> None:
    ran = counts.ran[name]
    for line in source["lines"]:
        ran[line["line_number"]] = ran.get(line["line_number"], False) or line["count"] > 0
    for function in source["functions"]:
        lines = range(function["start_line"], function["end_line"] + 1)
        counts.functions[name].add((lines, function["execution_count"] > 0))


def _name(path: str, root: str) -> str:
    return os.path.relpath(os.path.realpath(path), root)


def _listed(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(folder)
    return []

"""See to it that a spec's build compiles each mutant, and then the clean source again."""

import contextlib
import math
import os
import time
from collections.abc import Collection, Iterable

from ...runner.copies import Copy, files_below
from .includes import IncludeGraph
from .targets import Target

_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"!<ar", b"MZ\x90\0")  # objects, programs and archives
_TICK = 0.002  # seconds


class Rebuilder:
    def __init__(self, graph: IncludeGraph) -> None:
        self.graph = graph
        self.from_scratch: set[str] = set()  # the files whose change a build does not notice

    def put(self, copy: Copy, target: Target, content: bytes, *, is_declaration: bool) -> None:
        """Write a target, and make all that depends on it look newer than what was built from it.

        A module's users hold its constants, but not the code of its procedures.
        """
        copy.write(target.name, content, target.path)
        if target.name in self.from_scratch:
            copy.remove_products()
            self.renew_all(copy)
        else:
            _touch(copy, self.graph.above(target.name, through_modules=is_declaration))

    def renew_all(self, copy: Copy) -> None:
        """Make every source newer than all objects, which may be the user's old ones."""
        _touch(copy, self.graph.sources)


def binaries(folder: str) -> dict[str, int]:
    """Give the time of each object, library and program in a folder."""
    names = files_below(folder, most_bytes=math.inf)
    paths = {name: os.path.join(folder, name) for name in names}
    return {name: os.stat(path).st_mtime_ns for name, path in paths.items() if _is_binary(path)}


def programs_in(folder: str) -> list[str]:
    """List the programs and shared libraries in a folder, but for CMake's tests of the compiler."""
    linked = (name for name in binaries(folder) if not name.endswith((".o", ".a")))
    return [name for name in linked if "CMakeFiles" not in name]


def times_of(copy: Copy, names: Iterable[str]) -> dict[str, int]:
    return {copy / name: os.stat(copy / name).st_mtime_ns for name in _own(copy, names)}


def set_times(times: dict[str, int]) -> None:
    for path, moment in times.items():
        os.utime(path, ns=(moment, moment))


def _touch(copy: Copy, names: Collection[str]) -> None:
    """Give files a time later than that of any so far, however coarse the file system's clock."""
    os.utime(copy.facts)
    before = now = os.stat(copy.facts).st_mtime_ns
    while now == before:
        time.sleep(_TICK)
        os.utime(copy.facts)
        now = os.stat(copy.facts).st_mtime_ns
    set_times({copy / name: now for name in _own(copy, names)})


def _own(copy: Copy, names: Iterable[str]) -> list[str]:
    """Leave out what is gone, and links, which may lead to the user's own files."""
    return [n for n in names if os.path.isfile(copy / n) and os.path.realpath(copy / n) == copy / n]


def _is_binary(path: str) -> bool:
    if os.path.isfile(path) and not os.path.islink(path):
        with contextlib.suppress(OSError), open(path, "rb") as stream:
            return stream.read(4) in _MAGIC
    return False

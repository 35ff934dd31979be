"""Which file a command's word runs. Windows adds a suffix, and has no mode that marks a program."""

import contextlib
import os
from collections.abc import Sequence

_SUFFIXES = (".com", ".exe", ".bat", ".cmd")  # those that Windows starts with no shell


def program_at(path: str) -> str | None:
    """Give the program that a path names, if there is one: for `sim`, that may be `sim.exe`."""
    if os.name != "nt":
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else None
    suffixes = ("",) if path.lower().endswith(_SUFFIXES) else _SUFFIXES
    found = next(filter(os.path.isfile, (path + suffix for suffix in suffixes)), None)
    return found or (path if _is_compiled(path) else None)


def _is_compiled(path: str) -> bool:
    """Windows starts a compiled program under any other suffix too, as in `a.out`."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return stream.read(2) == b"MZ"
    return False


def first_program(name: str, folders: Sequence[str]) -> str | None:
    paths = (os.path.abspath(os.path.join(folder, name)) for folder in folders)
    return next(filter(None, map(program_at, paths)), None)

"""Which file a command's word runs. Windows adds a suffix, and has no mode that marks a program."""

import os
from collections.abc import Sequence

_SUFFIXES = (".com", ".exe", ".bat", ".cmd")  # those that Windows starts with no shell


def program_at(path: str) -> str | None:
    """Give the program that a path names, if there is one: for `sim`, that may be `sim.exe`."""
    if os.name != "nt":
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else None
    suffixes = ("",) if path.lower().endswith(_SUFFIXES) else _SUFFIXES
    return next(filter(os.path.isfile, (path + suffix for suffix in suffixes)), None)


def first_program(name: str, folders: Sequence[str]) -> str | None:
    paths = (os.path.abspath(os.path.join(folder, name)) for folder in folders)
    return next(filter(None, map(program_at, paths)), None)

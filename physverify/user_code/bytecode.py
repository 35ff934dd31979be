"""Keep Python from running a user's module from an outdated .pyc file."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import source_from_cache
from types import CodeType

from ..core import supervisor
from ..core.locations import is_users_file

_STARTS_PROGRAMS = re.compile(rb"\bsubprocess\b|\bos\.(system|popen|spawn)|\bcommand=")


def take_turn_for(source: bytes) -> None:
    """Take the spec's turn before code that may start a program, as it first writes the deck."""
    if _STARTS_PROGRAMS.search(source):
        supervisor.current.take_turn()


def never_use_cached_bytecode() -> None:
    """Compile the user's modules from source, and write no .pyc for them.

    Python trusts a .pyc whose source has the same size and the same mtime in whole seconds,
    and a quick edit of one sign keeps both.
    """
    cached = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if not is_users_file(self.path):
            return cached(self, fullname)
        _remove_outdated_bytecode(os.path.dirname(self.path))
        take_turn_for(source := self.get_data(self.path))
        return self.source_to_code(source, self.path)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]


@cache
def _remove_outdated_bytecode(folder: str) -> None:
    """Remove a folder's stale .pyc files, which an interpreter that the user starts would trust."""
    with suppress(OSError):
        for entry in list(os.scandir(os.path.join(folder, "__pycache__"))):
            with suppress(OSError, ValueError):
                source = os.stat(source_from_cache(entry.path))
                if entry.stat().st_mtime_ns <= max(source.st_mtime_ns, source.st_ctime_ns):
                    os.remove(entry.path)

"""What a watched process must do otherwise on Windows, for the same notes to come out."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

_WORD = re.compile(r'(?:\\\\|\\"|"(?:\\.|[^"])*"|[^ \t])+', re.DOTALL)
_BEYOND_THE_END = 2**30  # a lock there keeps nobody from reading or writing


def append(file: str, text: str) -> None:
    """Add to a file that other processes add to as well."""
    with open(file, "ab", buffering=0) as stream:
        if sys.platform != "win32":
            stream.write(text.encode())
            return
        import msvcrt
        import time

        def lock(mode: int) -> None:
            stream.seek(_BEYOND_THE_END)
            msvcrt.locking(stream.fileno(), mode, 1)

        # Windows finds the end and writes in two steps, so one note could replace another.
        while True:
            try:
                lock(msvcrt.LK_NBLCK)
                break
            except PermissionError:
                time.sleep(0.001)
        try:
            stream.write(text.encode())
        finally:
            lock(msvcrt.LK_UNLCK)


def copy_through_python() -> None:
    """Make `shutil.copy2` open its files. Windows would copy them with no audit event."""
    if sys.platform == "win32":
        import _winapi

        vars(_winapi).pop("CopyFile2", None)


def command_in(program: Any, given: Any) -> tuple[str, list[str]]:
    """Give the program and the words of an audit event. Windows has one line for them all."""
    if isinstance(given, list | tuple):
        words = list(map(os.fsdecode, given))
    else:
        words = words_in(given) if isinstance(given, str) else []
    return os.fsdecode(program or "".join(words[:1])), words


def words_in(line: str) -> list[str]:
    """Undo `subprocess.list2cmdline`. Backslashes are special only before a quote."""

    def unquoted(found: re.Match[str]) -> str:
        return "\\" * (len(found[1]) // 2) + '"' * (len(found[1]) % 2)

    return [re.sub(r'(\\*)"', unquoted, word) for word in _WORD.findall(line)]

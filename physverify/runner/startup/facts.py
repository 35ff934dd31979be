"""A fact is a kind, a subject, and what `look` finds there. The cache looks again, and compares."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

CACHE_FOLDER = ".physverify_cache"
CONTENT, STAMP, SORT, LISTING = "content", "stamp", "sort", "listing"
PACKAGES, MODULES, INPUTS, LINK, PROGRAM = "packages", "modules", "inputs", "link", "program"
EVERY_VARIABLE = "="  # which no name can be

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_INSTALLED = (_OURS + os.sep, os.path.dirname(os.__file__) + os.sep)
_SET_ASIDE = (".before-physverify", ".failed-physverify", ".set-aside-physverify")
_LARGE = 2**25  # bytes; a checksum of more would eat into a check's time
_stat = os.stat  # before the recorder replaces it


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def look(kind: str, subject: Any) -> Any:
    """Look at a subject, and return JSON's types, or None if it is missing or unreadable."""
    try:
        return _LOOKS[kind](subject)
    except (OSError, ValueError):
        return None


def _content(path: str) -> str:
    if not stat.S_ISREG(mode := _stat(path).st_mode):
        return _sort(path)
    summed = blake2b(digest_size=16)
    with open(path, "rb", buffering=0) as stream:
        while data := stream.read(2**20):
            summed.update(data)
    return summed.hexdigest() + ("x" if mode & stat.S_IXUSR else "")


def _stamp(path: str) -> str:
    """Stamp a file with its size, inode and times. An edit can keep mtime, but not ctime."""
    status = _stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _sort(path: str) -> str:
    return stat.filemode(_stat(path).st_mode)[0]


def _listing(folder: str) -> str:
    names = set(os.listdir(folder)) - {CACHE_FOLDER, "__pycache__"}
    return digest(ascii(sorted(name for name in names if not name.endswith(_SET_ASIDE))).encode())


def _packages(folder: str) -> str:
    """Digest a folder of installed packages by its names, which hold their versions."""
    names = sorted(set(os.listdir(folder)) - {"__pycache__"})
    links = [_stamp(os.path.join(folder, name)) for name in names if name.endswith(".pth")]
    return digest(ascii([names, links]).encode())


def _modules(folder: str) -> list[str]:
    """List what a folder offers to import, with ./ after a package. The cache compares some."""
    if not os.path.isdir(folder):
        return [f"*.{_content(folder)}"]  # an archive
    found = []
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".pyc", ".so", ".pyd")):
            found.append(entry.name)
        elif entry.name.isidentifier() and entry.is_dir():
            is_package = os.path.exists(os.path.join(entry, "__init__.py"))
            found.append(f"{entry.name}./" if is_package else entry.name)
    return sorted(found)


def _inputs(pattern: str) -> list[str]:
    import glob

    found = set(glob.glob(pattern, recursive=True, include_hidden=True))
    for folder in list(filter(os.path.isdir, found)):
        below = os.path.join(glob.escape(folder), "**")
        found |= set(glob.glob(below, recursive=True, include_hidden=True))
    others = {"__pycache__", ".git", CACHE_FOLDER}
    files = (path for path in found if os.path.isfile(path) and not path.endswith(_SET_ASIDE))
    return sorted(p for p in files if others.isdisjoint(p.split(os.sep)))


def _program(name: str) -> str | None:
    from shutil import which

    return which(name)


_LOOKS: dict[str, Callable[[Any], Any]] = {
    CONTENT: _content,
    STAMP: _stamp,
    SORT: _sort,
    LINK: os.readlink,
    PROGRAM: _program,
    LISTING: _listing,
    PACKAGES: _packages,
    MODULES: _modules,
    INPUTS: _inputs,
}


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or "site-packages" in path or "dist-packages" in path


def kind_for(file: str) -> str:
    with contextlib.suppress(OSError, ValueError):
        # Windows gives no time of change, and a write through a memory map may leave mtime.
        if os.name != "nt" and _stat(file).st_size > _LARGE:
            return STAMP
    return STAMP if is_installed(file) else CONTENT

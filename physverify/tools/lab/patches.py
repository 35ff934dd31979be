"""Apply a patch to a copy, unless it does not fit or reaches outside."""

import os
import re

from ...checks import InputError
from ...runner.copies import Copy
from ...runner.git import GitFailed, git

_NAMES = re.compile(rb'(?m)^--- "?([^\t\r\n"]+).*\n\+\+\+ "?([^\t\r\n"]+)')
_MOVES = re.compile(rb'(?m)^(?:rename|copy) (?:from|to) "?([^\r\n"]+)')


def files_of(patch: bytes, copy: Copy) -> list[str]:
    """List the files that a patch reads or writes, from the root. Refuse any outside it."""
    pairs = _NAMES.findall(patch)
    moved = [os.fsdecode(name) for name in _MOVES.findall(patch)]
    for name in [*moved, *(os.fsdecode(name) for pair in pairs for name in pair)]:
        if name != "/dev/null":
            _require_inside(name)
    try:
        listed = _apply(patch, copy, "--numstat", "-z").split("\0")[:-1]
    except GitFailed as problem:
        message = f"it is no unified diff, as git diff writes; git says: {problem}"
        raise InputError(message) from None
    names = [*moved, *(entry.split("\t", 2)[-1] for entry in listed)]
    for name in names:
        _require_inside(name)
        folder = os.path.join(copy.root, os.path.dirname(name))
        if os.path.realpath(folder) != os.path.normpath(folder):
            raise InputError(f"it reaches through a link, to {name}")
    return list(dict.fromkeys(names))


def apply(patch: bytes, copy: Copy, names: list[str]) -> None:
    try:
        _apply(patch, copy)
    except GitFailed as problem:
        message = f"it does not apply to the working tree, from {copy.root}; git says: {problem}"
        raise InputError(message) from None
    for name in (name for name in names if os.path.islink(copy / name)):
        if not os.path.realpath(copy / name).startswith(os.path.join(copy.folder, "")):
            raise InputError(f"it makes {name} a link to outside the project")


def _require_inside(name: str) -> None:
    parts = re.split(r"[/\\]", name.lower())
    if os.path.isabs(name) or os.pardir in parts or ".git" in parts:
        raise InputError(f"it reaches outside the project, to {name}")


def _apply(patch: bytes, copy: Copy, *flags: str) -> str:
    """Run git apply, and strip prefixes such as a/ and b/ if it has them: diff -u may not."""
    pairs = [[name.partition(b"/") for name in pair] for pair in _NAMES.findall(patch)]
    has_prefix = any(
        old[1]
        and new[1]
        and ((old[0] != new[0] and old[2] == new[2]) or {old[0], new[0]} & {b"a", b"b"})
        for old, new in pairs
    )
    has_prefix |= b"diff --git a/" in patch
    words = ("apply", f"-p{int(has_prefix)}", "--whitespace=nowarn", *flags)
    return git(copy.folder, *words, typed=patch, GIT_CEILING_DIRECTORIES=copy.around)

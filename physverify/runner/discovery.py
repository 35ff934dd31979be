"""Find spec files, without importing anything."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ..checks import InputError
from ..kinds import KINDS
from .settings import has_checks, read_configuration, settings_in

_CONFIGURATION = "pyproject.toml"
_SPEC_SUFFIXES = (".py", ".yaml", ".yml")
_SKIPPED_FOLDERS = {
    "__pycache__",
    "_build",
    "build",
    "dist",
    "node_modules",
    "site-packages",
    "venv",
}
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
_SKIPPED_IF_PRESENT = {*_ENVIRONMENT_SIGNS, "CMakeCache.txt"}
_MAX_SNIFFED_BYTES = 2**22  # a larger verify_* file is taken for a spec, unread


def find_specs(patterns: Sequence[str], project: str) -> tuple[list[str], list[str]]:
    """Return the spec files, each once, and the patterns that matched none.

    A file that is named is a spec. One that a glob or a folder turns up must look like one.
    """
    unique: dict[str, str] = {}
    unmatched: list[str] = []
    followed = {os.path.realpath(os.path.join(project, _CONFIGURATION))}

    def take(paths: Iterable[str]) -> bool:
        """Take what a search turned up, and what inner projects name. Say if there was any."""
        has_any = False
        for path in paths:
            is_configuration = os.path.basename(path) == _CONFIGURATION
            if not is_configuration or is_spec(path):
                unique.setdefault(os.path.realpath(path), os.path.normpath(path))
                has_any = True
            if is_configuration and (real := os.path.realpath(path)) not in followed:
                followed.add(real)
                follow(inner := _named_in(path))
                has_any |= bool(inner)
        return has_any

    def follow(patterns: Iterable[str]) -> None:
        for pattern in patterns:
            if os.path.isfile(pattern):
                unique.setdefault(os.path.realpath(pattern), os.path.normpath(pattern))
            elif not take(_expand(pattern)):
                unmatched.append(pattern)

    follow(patterns)
    take(() if patterns else _below(project))
    return list(unique.values()), unmatched


def is_discovered(path: str) -> bool:
    is_named = os.path.basename(path).startswith(("verify_", _CONFIGURATION))
    return is_named and _looks_like_spec(path, named_like_one=True)


def is_spec(path: str) -> bool:
    """Say whether a file that was a spec still is one."""
    return _looks_like_spec(path, named_like_one=False)


def is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, sign)) for sign in _ENVIRONMENT_SIGNS)


def _expand(pattern: str) -> Iterator[str]:
    if os.path.isdir(pattern):
        yield from _below(pattern)
        return
    for path in sorted(_glob(pattern.replace(os.sep, "/"))):
        if os.path.isdir(path):
            yield from () if _is_skipped(os.path.basename(path)) else _below(path)
        elif _looks_like_spec(path, named_like_one=os.path.basename(path).startswith("verify_")):
            yield path


def _glob(pattern: str) -> Iterator[str]:
    """Expand a glob, but keep `**` out of environments and builds."""
    import glob

    parts = pattern.split("/")
    if "**" not in parts:
        yield from glob.glob(pattern)
        return
    index = parts.index("**")
    tops = glob.glob("/".join(parts[:index]) + "/") if index else ["."]
    for folder in (folder for top in tops for folder, _ in walk(top)):
        rest = parts[index + 1 :] or ["verify_*"]
        yield from _glob("/".join([glob.escape(folder.rstrip("/")), *rest]))


def _below(top: str) -> Iterator[str]:
    """Yield the specs in a tree, and each configuration there, which may name others."""
    for folder, names in walk(top):
        for name in sorted(names):
            path = os.path.join(folder, name)
            if name == _CONFIGURATION or is_discovered(path):
                yield path


def _named_in(configuration: str) -> Sequence[str]:
    with contextlib.suppress(InputError):  # then it is taken for a spec, which says why
        if document := read_configuration(configuration):
            return settings_in(document).specs
    return ()


def walk(top: str) -> Iterator[tuple[str, list[str]]]:
    for folder, folders, files in os.walk(top):
        if folder != top and not _SKIPPED_IF_PRESENT.isdisjoint((*folders, *files)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_skipped(name))
        yield folder, files


def _is_skipped(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _SKIPPED_FOLDERS


def _looks_like_spec(path: str, *, named_like_one: bool) -> bool:
    """Say whether a file may be a spec. In doubt it is, as loading reports what skipping hides."""
    if os.path.basename(path) == _CONFIGURATION:
        try:
            document = read_configuration(path)
            return bool(document and settings_in(document) and has_checks(document))
        except InputError:  # in doubt only if it means us, as a template may be no TOML yet
            with contextlib.suppress(OSError), open(path, "rb") as stream:
                return b"tool.physverify" in stream.read(_MAX_SNIFFED_BYTES)
            return False
    if not path.endswith(_SPEC_SUFFIXES):
        return False
    try:
        if os.path.getsize(path) > _MAX_SNIFFED_BYTES:
            return named_like_one
        with open(path, "rb") as stream:
            source = stream.read()
    except OSError:
        return True
    if b"\0" in source:  # not text that Python can read, such as UTF-16
        return named_like_one
    if named_like_one and b"physverify" in source:
        return True
    if not path.endswith(".py"):
        # A slip in the top-level key must not make a spec vanish.
        has_entry = re.search(rb"\bkind\W?: *\W?(%s)\b" % "|".join(KINDS).encode(), source)
        has_key = re.search(rb"(?m)^(\xef\xbb\xbf)?\W?checks\W?:", source)
        return bool(has_key or (named_like_one and has_entry))
    return b"checks" in source and _defines_checks(source)


def _defines_checks(source: bytes) -> bool:
    import symtable
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(source, "spec", "exec")  # type: ignore[arg-type]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b"def checks" in source
    return "checks" in module.get_identifiers() and module.lookup("checks").is_local()

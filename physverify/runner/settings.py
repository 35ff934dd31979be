"""A run's policy: `[tool.physverify]` in pyproject.toml, overridden by the flags."""

from __future__ import annotations

import math
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..checks import HIGH, LOW, MEDIUM, InputError
from ..core.clock import DEFAULT_TIMEOUT
from ..core.job_options import DEFAULT_SEARCH_TIMEOUT
from ..core.locations import Location
from ..core.phrases import nearest
from ..core.report import Shard
from ..inputs.documents import Document, from_toml, searched
from ..kinds import KINDS

MAX_CONFIGURATION_BYTES = 2**22
MAX_JOBS = 256


class Settings(NamedTuple):
    project: str = "."  # where discovery starts
    specs: tuple[str, ...] = ()
    fail_on: str = MEDIUM
    strict: bool = False
    timeout: float = DEFAULT_TIMEOUT
    search_timeout: float = DEFAULT_SEARCH_TIMEOUT
    jobs: int | None = None
    python: str | None = None
    functional: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    cached: bool | None = None  # None is off, but for the hook
    shard: Shard | None = None
    dask: str | None = None
    against: str | None = None
    only_new: bool = False
    bisect_timeout: float | None = None  # None goes by how long the builds take
    min_score: float = 0.0
    critics: str | tuple[str, ...] | None = None
    build: str | tuple[str, ...] | None = None
    build_timeout: float | None = None
    tables: tuple[str, ...] = ()  # the configuration, if it holds checks and the whole project runs

    def without_functional(self) -> Settings:
        """For a run after an edit, which any stored test results are older than."""
        return self._replace(functional=())


def load(flags: Mapping[str, Any]) -> Settings:
    """The settings for the current folder. A flag that is None or empty was not given."""
    values: dict[str, Any] = {}
    for file in _pyprojects():
        if (document := read_configuration(file)) is not None:
            values = settings_in(document)._asdict()
            named = map(os.path.realpath, flags.get("specs") or [values["project"]])
            if os.path.realpath(values["project"]) in named and has_checks(document):
                values["tables"] = (file,)
            break
    for key, value in flags.items():
        if value not in (None, ()):
            try:
                kept = values.get(key, ()) if key == "cards" else None  # these add up
                values[key] = (_READERS | _FLAG_READERS)[key](value, "")
            except ValueError as problem:
                raise InputError(f"--{key.replace('_', '-')} {problem}, not {value!r}") from None
            if kept:
                values[key] += kept
    return Settings(**values)


def settings_in(document: Document) -> Settings:
    return Settings(os.path.dirname(document.file) or ".", **_configured(document))


def has_checks(document: Document) -> bool:
    return any(kind in document.data for kind in KINDS)


def inner_projects(folder: str, project: str) -> dict[str, Settings | None]:
    """Read the configurations between a project and a folder in it. A faulty one gives None."""
    found: dict[str, Settings | None] = {}
    folder, top = os.path.abspath(folder), os.path.abspath(project)
    while folder != top and folder.startswith(os.path.join(top, "")):
        file = os.path.relpath(os.path.join(folder, "pyproject.toml"))
        try:
            if os.path.isfile(file) and (document := read_configuration(file)):
                found[file] = settings_in(document)
        except InputError:
            found[file] = None
        folder = os.path.dirname(folder)
    return dict(reversed(found.items()))


def repository_root() -> str:
    """The root of the enclosing git repository; else the CI workspace, or the current folder."""
    for folder in _upwards():
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
    workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or ".")
    return workspace if workspace in _upwards() else os.getcwd()


def is_too_wide(folder: str) -> bool:
    """A home, the top of a disk, or a folder like /tmp: specs found there may be anyone's."""
    path = os.path.realpath(folder)
    is_shared = stat.filemode(os.stat(path).st_mode).endswith("wt")
    return is_shared or path in (os.path.dirname(path), os.path.realpath(os.path.expanduser("~")))


def _upwards() -> list[str]:
    folders = [os.getcwd()]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _pyprojects() -> Iterator[str]:
    """From here up to the repository's root."""
    for folder in _upwards():
        file = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(file):
            yield os.path.relpath(file)
        if os.path.exists(os.path.join(folder, ".git")):
            break


def read_configuration(file: str) -> Document | None:
    """The `[tool.physverify]` table, if the file has one."""
    try:
        if os.path.getsize(file) > MAX_CONFIGURATION_BYTES:
            raise ValueError(f"it is over {MAX_CONFIGURATION_BYTES // 2**20} MiB")
        with open(file, encoding="utf-8-sig") as stream:
            text = stream.read()
        if "physverify" not in text.lower():
            return None
        tools = from_toml(text, file).get("tool")
    except InputError:
        raise
    except (OSError, ValueError, RecursionError) as problem:
        line = re.search(r"at line (\d+)", str(problem))
        message = f"{file} cannot be read: {problem}. It must be valid TOML, saved as UTF-8."
        raise InputError(message, Location(file, int(line[1]) if line else 1)) from None
    names = [name for name in tools if name.lower() == "physverify"] if type(tools) is dict else []
    if not names:
        return None
    table = tools[names[0]]  # type: ignore[index]
    start = re.search(r"tool\W{1,5}physverify", text, re.IGNORECASE)
    document = searched(table, text, file, start.start() if start else 0)
    if len(names) > 1 or not isinstance(table, dict):
        raise InputError(f"{file} must have one [tool.physverify] table", document.locate())
    return document


def _configured(document: Document) -> dict[str, Any]:
    values = {}
    for written, value in document.data.items():
        if written in KINDS:
            continue
        key = written.lower().replace("-", "_")
        key = {"budget": "timeout"}.get(key, key)
        try:
            if key not in _READERS:
                raise ValueError(_unknown_key_advice(key))
            if key in values:
                raise ValueError("is set twice, in different spellings; keep one")
            values[key] = _READERS[key](value, os.path.dirname(document.file))
        except ValueError as problem:
            message = f"[tool.physverify] {written} = {value!r:.60}: {written} {problem}"
            raise InputError(message, document.locate((written,))) from None
    return values


def _unknown_key_advice(key: str) -> str:

    known = [name.replace("_", "-") for name in _READERS]
    guess = f" did you mean {name}?" if (name := nearest(key, [*known, *KINDS])) else ""
    return f"is not a setting;{guess} The settings are {', '.join(known)}"


def _paths(value: Any, folder: str) -> tuple[str, ...]:
    paths = [value] if isinstance(value, str) else value
    if not isinstance(paths, list | tuple) or not all(isinstance(p, str) and p for p in paths):
        raise ValueError("must be a path or glob, or a list of them")
    return tuple(os.path.join(folder, os.path.expanduser(path)) for path in paths)


def _folders(value: Any, folder: str) -> tuple[str, ...]:
    folders = _paths(value, folder)
    if not all(map(os.path.isdir, folders)):
        raise ValueError("must name folders that exist")
    return folders


def _severity(value: Any, folder: str) -> str:
    if (severity := str(value).strip().upper()) not in (LOW, MEDIUM, HIGH):
        raise ValueError("must be low, medium or high")
    return severity


def _switch(value: Any, folder: str) -> bool:
    if (word := str(value).lower()) not in ("true", "false"):
        raise ValueError("must be true or false")
    return word == "true"


def _number(value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _seconds(value: Any, folder: str) -> float:
    if not 0 < _number(value) < math.inf:
        raise ValueError("must be a positive number of seconds")
    return _number(value)


def _seconds_or_none(value: Any, folder: str) -> float:
    return 0.0 if _number(value) == 0 else _seconds(value, folder)


def _share(value: Any, folder: str) -> float:
    text = str(value).strip()
    number = _number(text.removesuffix("%"))
    share = number / 100 if text.endswith("%") or number > 1 else number
    if not 0 <= share <= 1:
        raise ValueError("must be a share, such as 0.8 or 80%")
    return share


def _ref(value: Any, folder: str) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError("must name a branch or a commit, such as origin/main")
    return value.strip()


def _command(value: Any, folder: str) -> str | tuple[str, ...]:
    words = [value] if isinstance(value, str) else value
    if not (isinstance(words, list) and words and all(type(w) is str and w.strip() for w in words)):
        raise ValueError("must be a command, as one line or a list of words")
    return value if isinstance(value, str) else tuple(words)


def _shard(value: Any, folder: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", str(value))
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise ValueError("must be K/N with K from 1 to N, such as 2/4")
    return Shard(int(match[1]), int(match[2]))


def _jobs(value: Any, folder: str) -> int:
    if not (_number(value).is_integer() and 1 <= _number(value) <= MAX_JOBS):
        raise ValueError(f"must be a whole number from 1 to {MAX_JOBS}")
    return int(_number(value))


def _interpreter(value: Any, folder: str) -> str:
    """A bare name is left for PATH."""
    if not isinstance(value, str) or not value:
        raise ValueError("must be the path of a Python interpreter or environment")
    path = os.path.join(folder, os.path.expanduser(value))
    return os.path.abspath(path) if os.path.dirname(value) or os.path.isdir(path) else value


# key -> reader of (value, the folder that paths are relative to)
_READERS: dict[str, Callable[[Any, str], Any]] = {
    "specs": _paths,
    "fail_on": _severity,
    "strict": _switch,
    "timeout": _seconds,
    "search_timeout": _seconds_or_none,
    "jobs": _jobs,
    "python": _interpreter,
    "functional": _paths,
    "cards": _folders,
    "cached": _switch,
    "against": _ref,
    "only_new": _switch,
    "bisect_timeout": _seconds_or_none,
    "min_score": _share,
    "critics": _command,
    "build": _command,
    "build_timeout": _seconds,
}
# These say where one run takes place, and are no policy.
_FLAG_READERS: dict[str, Callable[[Any, str], Any]] = {
    "shard": _shard,
    "dask": lambda value, folder: value,
}

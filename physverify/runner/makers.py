"""Make a file that another spec writes, where that spec runs elsewhere or at another time."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from .. import __version__
from ..checks import InputError
from ..core import supervisor
from . import entries, settings
from .delegate import Delegate, Ended
from .discovery import find_specs, walk
from .protocol import Job

_RUNS_ONE_SPEC = f"{__package__}.cluster"  # in a fresh interpreter, as for a task of Dask
_NAME = re.compile(r"\w[\w.-]*")
_MOST_READ = 2**20  # bytes; code and decks are smaller, and data names no file
_PROSE = (".md", ".rst", ".html", ".ipynb")
_has_run: set[str] = set()  # the Python specs that this worker has run


def make(file: str, reader: Job) -> list[str]:
    """Run whichever other spec has this file as its output. Return a note if one may be missed."""
    loaded = settings.load({})
    found = [*find_specs(loaded.specs, loaded.project)[0], *loaded.tables]
    specs = [path for path in map(os.path.realpath, found) if path != reader.path]
    in_python = [path for path in specs if path.endswith(".py")]
    if any(_is_made_by(path, file, reader.python) for path in specs if path not in in_python):
        return []
    before = _stamp(file)
    likely = list(_naming(file, in_python, loaded.project)) if in_python else []
    for path in (path for path in likely if path not in _has_run):
        _has_run.add(path)
        _run_apart(path, reader)
    if len(likely) == len(in_python) or _stamp(file) != before:
        return []
    name = os.path.basename(file)
    return [f"{name} was read as it is; if a Python spec writes it, spell its name there"]


def _is_made_by(spec: str, file: str, python: str | None) -> bool:
    """Run the entry of a YAML or TOML spec that has this file as its output, if there is one."""
    try:
        for entry in (found := list(entries.entries_in(spec, python))):
            entries.check_of(entry)
    except InputError:  # which that spec reports for itself
        return False
    project = found[0].project
    if recipe := project.maker_of(file):
        project.get_ready(None, len(project.builds))
        project.output(recipe)
    return recipe is not None


def _stamp(file: str) -> int | None:
    return os.stat(file).st_mtime_ns if os.path.exists(file) else None


def _naming(file: str, specs: Sequence[str], root: str) -> Iterator[str]:
    """Yield the specs that spell a file's name, themselves or in the files that they name."""
    by_name: dict[str, set[str]] = defaultdict(set)
    for folder, names in walk(root):
        for name in (name for name in names if not name.endswith(_PROSE)):
            stem = os.path.basename(folder) if name == "__init__.py" else os.path.splitext(name)[0]
            by_name[stem].add(os.path.join(folder, name))
    # The suffix or a number may be added as the spec runs.
    stem = os.path.splitext(os.path.basename(file))[0]
    wanted = {stem, stem.rstrip("0123456789") or stem}

    @cache
    def words_in(path: str) -> set[str]:
        with contextlib.suppress(OSError), open(path, "rb") as stream:
            if os.path.getsize(path) <= _MOST_READ:
                names = _NAME.findall(stream.read().decode(errors="replace"))
                stems = (os.path.splitext(name)[0] for name in names)
                return {*stems, *(part for name in names for part in name.split("."))}
        return set()

    for spec in specs:
        reached, waiting = {spec}, [spec]
        while waiting and wanted.isdisjoint(words := words_in(waiting[-1])):
            named = {path for word in words & by_name.keys() for path in by_name[word]} - reached
            reached |= named
            waiting[-1:] = filter(os.path.isfile, named)
        if waiting:
            yield spec


def _run_apart(spec: str, reader: Job) -> None:
    """Run a Python spec for what it writes. Its own run reports its results."""
    job = reader._replace(path=spec, select=(), only=(), first=0, stating=False, search_timeout=0)
    job = job._replace(is_apart=False, other_keys=None, notes=None)
    with (
        supervisor.current.paused(f"running {os.path.basename(spec)} first"),
        contextlib.closing(Delegate(_RUNS_ONE_SPEC)) as delegate,
        contextlib.suppress(Ended),
    ):
        delegate.ask([__version__, os.getcwd(), job, spec, job.python])

"""Reuse a spec's results for as long as all that it used is unchanged.

A spec has one file for each setting: a checksum, and JSON. What it knows of installed packages is
the same for most specs, and stands once, in a file that is named by its checksum.
"""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import __version__
from ..checks import ERROR
from ..core.drafts import draft_of
from ..core.reasons import HURRIED
from .dependencies import Dependencies, NotCached, Observer, from_notes
from .startup.facts import CACHE_FOLDER, STAMP, digest, look
from .supervision import SpecRun

MAX_BYTES = 2**26  # of one file
_KEPT_SECONDS = 30 * 86_400
# These act before or below Python, where no look at them is seen.
_VARIABLES = ("PYTHON", "LD_", "DYLD_", "OMP_", "MKL_", "OPENBLAS_", "NPY_", "LC_", "LANG", "TZ")
_OWN_FILES = {
    ".gitignore": "*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",  # for backup programs
}


def drive_reusing(
    runs: Sequence[SpecRun], project: str, drive: Callable[[list[SpecRun]], None]
) -> None:
    """Complete each run from the cache if it can be, and otherwise by `drive`."""
    cache = _Cache(os.path.abspath(os.path.join(project, CACHE_FOLDER)))
    waiting = list(runs)
    while True:
        # Those that ran may have written what another reads, so the others are looked up again.
        saved = {run: cache.saved(run) for run in waiting}
        if None not in saved.values():
            break
        # What such a spec wrote is not on disk, and those that run may need to read it.
        for run in waiting:
            if saved[run] and saved[run]["is_withdrawn"]:
                run.why_not_cached = "its output gave way to an older file, and other specs run"
                saved[run] = None
        stale = [run for run in waiting if saved[run] is None]
        waiting = [run for run in waiting if saved[run] is not None]
        with cache.recording(stale):
            drive(stale)
    for run in waiting:
        run.restore(saved[run], cached=True)


def _is_script(python: str | None) -> bool:
    """Say whether an interpreter is a script, like pyenv's, that may start another next time."""
    if python is None:
        return False
    with contextlib.suppress(OSError), open(python, "rb") as stream:
        return stream.read(2) == b"#!" or python.lower().endswith((".bat", ".cmd"))
    return True


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


class _Cache:
    def __init__(self, folder: str) -> None:
        self.folder, self.observer = folder, Observer()
        self.installed: dict[str, bool] = {}  # by checksum: whether those facts still hold
        variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
        # No cache from elsewhere can know the stamps of this machine's files.
        stamps = [look(STAMP, path) for path in (sys.executable, __file__)]
        setting = [__version__, sys.executable, sys.path, os.getcwd(), variables, stamps]
        self.setting = ascii(setting)

    def key(self, run: SpecRun) -> str:
        job = run.job._replace(token="", notes=None, jobs=None, built=None)
        stamp = job.python and look(STAMP, job.python)
        return digest(f"{self.setting}{job!a}{run.spec!a}{stamp}".encode())

    def saved(self, run: SpecRun) -> Any:
        """Return the stored results of a run, or None if there are none that still hold."""
        try:
            record = self._read(key := self.key(run))
            if record["key"] != key:
                return None
            if not self._is_installed(record["installed"]):
                run.why_not_cached = "an installed package has changed"
                return None
            if change := next(self.observer.changes(Dependencies(*record["used"])), None):
                run.why_not_cached = f"{change} has changed"
                return None
            return record["run"]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None

    @contextlib.contextmanager
    def recording(self, runs: Sequence[SpecRun]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            obstacle = "" if prepared(self.folder) else f"{CACHE_FOLDER} cannot be written"
            if _is_script(runs[0].job.python):
                obstacle = "--python is a script, which may start another interpreter next time"
            for run in runs:
                run.why_not_cached = obstacle or run.why_not_cached
            recorded = () if obstacle else runs
            for index, run in enumerate(recorded):
                notes = os.path.join(self.folder, f"{run.job.token}-{index}.notes")
                run.job = run.job._replace(notes=notes)
                stack.callback(_remove, notes)
            yield
            self.observer, self.installed = Observer(), {}  # what they saw before the runs is old
            for run in recorded:
                try:
                    self.store(run)
                except (NotCached, OSError) as problem:  # a cache that fails is only slow
                    run.why_not_cached = str(problem)

    def store(self, run: SpecRun) -> None:
        if any(result.status == ERROR for result in run.results):
            raise NotCached("it has an error")
        if any(each.is_hurried or each.reason in HURRIED for each in run.results):
            raise NotCached("it was short of time")
        used = from_notes(str(run.job.notes), self.observer)
        installed = _sealed(used.installed)
        name = installed[:32].decode()
        if not self._is_installed(name):
            _write(self.folder, name, installed)
            self.installed[name] = True
        key = self.key(run)
        record = {"key": key, "installed": name, "used": used._replace(installed=[])}
        _write(self.folder, key, _sealed({**record, "run": run.saved()}))

    def _is_installed(self, name: str) -> bool:
        if name not in self.installed:
            self.installed[name] = False
            with contextlib.suppress(OSError, ValueError):
                facts = self._read(os.path.basename(name))
                self.installed[name] = not any(self.observer.changes(Dependencies(installed=facts)))
        return self.installed[name]

    def _read(self, name: str) -> Any:
        with open(os.path.join(self.folder, name), "rb") as stream:
            size = min(os.fstat(stream.fileno()).st_size, MAX_BYTES)
            checksum, _, body = stream.read(size).partition(b"\n")
        if checksum.decode() != digest(body):
            raise ValueError("damaged")
        return json.loads(body)


def prepared(folder: str) -> bool:
    """Make the cache's folder, clear it of old files, and say whether it can be written."""
    try:
        os.makedirs(folder, exist_ok=True)
        if os.path.islink(folder):
            return False
        names = os.listdir(folder)
        for name in _OWN_FILES.keys() - names:
            _write(folder, name, _OWN_FILES[name].encode())
        for path in (os.path.join(folder, name) for name in {*names} - _OWN_FILES.keys()):
            with contextlib.suppress(FileNotFoundError):
                if os.lstat(path).st_mtime < time.time() - _KEPT_SECONDS:
                    _remove(path)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _write(folder: str, name: str, content: bytes) -> None:
    with draft_of(os.path.join(folder, name)) as draft, open(draft, "xb") as stream:
        stream.write(content)


def _sealed(data: Any) -> bytes:
    body = json.dumps(data).encode()
    return digest(body).encode() + b"\n" + body

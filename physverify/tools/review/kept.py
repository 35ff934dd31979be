"""Keep the base's build and runs in the cache, for the next review against the same commit."""

import contextlib
import glob
import json
import os
import platform
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence

from ... import __version__
from ...checks import ERROR
from ...core.drafts import draft_of
from ...core.locks import turn_at_output
from ...core.reasons import HURRIED
from ...runner.cache import prepared
from ...runner.links import is_link
from ...runner.startup.facts import CACHE_FOLDER, PACKAGES, STAMP, digest, look
from ...runner.supervision import SpecRun
from .base import Base

MAX_BYTES = 2**31  # of a built copy
_KEPT_BUILDS = 2
_TOOLS = (
    *("cc", "c++", "gcc", "g++", "gfortran", "clang", "clang++", "flang", "icx", "ifx", "ifort"),
    *(
        "nvcc",
        "nvfortran",
        "cl",
        "rustc",
        "cargo",
        "go",
        "julia",
        "ld",
        "make",
        "cmake",
        "ninja",
        "meson",
    ),
    *("mpicc", "mpicxx", "mpif90", "mpirun"),
)
# These differ from one shell or job to the next, and mean nothing to a build.
_PASSING = (
    *("_", "PWD", "OLDPWD", "SHLVL", "TERM", "COLUMNS", "LINES", "SSH_", "TMUX", "WINDOW", "XDG_"),
    *("GIT_", "GITHUB_", "ACTIONS_", "PRE_COMMIT", "PYTEST_", "DBUS_", "VSCODE_"),
)
_TROUBLE = (OSError, tarfile.TarError, ValueError, LookupError, TypeError)  # only makes it slow


@contextlib.contextmanager
def lasting_place(root: str) -> Iterator[str | None]:
    """Make a folder whose path is the same in each review, as builds write their paths down.

    Yield None if another review has it.
    """
    with contextlib.ExitStack() as stack:
        name = f"physverify-base-{digest(os.fsencode(root))[:12]}"
        place: str | None = None
        with contextlib.suppress(OSError):
            folder = os.path.join(os.path.realpath(tempfile.gettempdir()), name)
            stack.enter_context(turn_at_output(folder, writing=True, patience=0))
            shutil.rmtree(folder, ignore_errors=True)  # what a killed review left
            os.mkdir(folder, 0o700)
            stack.callback(shutil.rmtree, place := folder, ignore_errors=True)
        yield place


class KeptBase:
    """Only specs that build something are kept. Nothing here reaches the working tree's side."""

    def __init__(self, base: Base, project: str | None) -> None:
        """With no `project`, nothing is kept."""
        self.base, self.is_unpacked = base, False
        self.folder = project and os.path.abspath(os.path.join(project, CACHE_FOLDER))
        self.key = digest(ascii([base.commit, base.copy.folder, _toolchain()]).encode())
        self.restored: list[SpecRun] = []

    def restore(self, runs: Sequence[SpecRun]) -> None:
        """Complete the runs that are kept, and bring back the build for any others."""
        for run in runs if self.folder else ():
            with contextlib.suppress(*_TROUBLE):
                _unpack(self._file_of(run), folder := str(run.job.answers))
                with open(os.path.join(folder, "run.json"), encoding="ascii") as stream:
                    saved = json.load(stream)
                shutil.copyfile(os.path.join(folder, "notes"), _notes_of(run))
                run.restore(saved)
                self.restored.append(run)
        if len(self.restored) < len(runs):
            self.bring_back_the_build()

    def bring_back_the_build(self) -> None:
        if self.is_unpacked or not os.path.isfile(file := self._file("build")):
            self.is_unpacked = True
            return
        self.is_unpacked, copy = True, self.base.copy
        with contextlib.suppress(*_TROUBLE):
            _unpack(file, draft := os.path.join(copy.around, "kept"))
            # Windows may refuse to remove a file, and half a base would be taken for the base.
            os.rename(copy.folder, unbuilt := os.path.join(copy.around, "unbuilt"))
            try:
                os.rename(draft, copy.folder)
            except OSError:
                os.rename(unbuilt, copy.folder)
                raise
            shutil.rmtree(unbuilt, ignore_errors=True)
            os.utime(file)

    def store(self, runs: Sequence[SpecRun]) -> None:
        """Keep these runs, and the copy as they have left it."""
        fresh = [run for run in runs if run not in self.restored and _is_worth_keeping(run)]
        if not (fresh and self.folder and prepared(self.folder)):
            return
        with contextlib.suppress(*_TROUBLE):
            for run in fresh:
                os.makedirs(folder := str(run.job.answers), exist_ok=True)
                with open(os.path.join(folder, "run.json"), "w", encoding="ascii") as stream:
                    json.dump(run.saved(), stream)
                with open(_notes_of(run), "ab"):  # which a run with nothing to note has not made
                    shutil.copyfile(_notes_of(run), os.path.join(folder, "notes"))
                _pack(folder, self._file_of(run))
            builds = glob.glob(os.path.join(glob.escape(self.folder), "base-*-build.tar"))
            for old in sorted(builds, key=os.path.getmtime, reverse=True)[_KEPT_BUILDS - 1 :]:
                os.remove(old)
            _pack(self.base.copy.folder, self._file("build"))

    def _file(self, part: str) -> str:
        return os.path.join(self.folder, f"base-{self.key}-{part}.tar") if self.folder else ""

    def _file_of(self, run: SpecRun) -> str:
        job = run.job._replace(token="", copy=None, answers=None, jobs=None, built=None)
        python = job.python and look(STAMP, job.python)
        return self._file(digest(ascii([job, python, self.base.copy.current_folder]).encode()))


def _notes_of(run: SpecRun) -> str:
    return str((run.job.copy or {})["notes"])


def _is_worth_keeping(run: SpecRun) -> bool:
    results = run.results
    is_unsure = any(x.status == ERROR or x.is_hurried or x.reason in HURRIED for x in results)
    return run.build_seconds > 0 and not is_unsure


def _toolchain() -> list[object]:
    """Describe this machine's compilers, libraries, packages and variables."""
    tools = [shutil.which(name) for name in _TOOLS]
    stamps = [look(STAMP, path) for path in (*tools, "/etc/ld.so.cache", __file__) if path]
    packages = [look(PACKAGES, folder) for folder in sys.path if "-packages" in folder]
    variables = sorted(item for item in os.environ.items() if not item[0].startswith(_PASSING))
    return [__version__, platform.node(), sys.executable, tools, stamps, packages, variables]


def _pack(folder: str, file: str) -> None:
    """Write an archive whole or not at all. As loose files, a Makefile might find its sources."""
    size = 0

    def within_the_limit(member: tarfile.TarInfo) -> tarfile.TarInfo:
        nonlocal size
        if (size := size + member.size) > MAX_BYTES:
            raise ValueError("too large to keep")
        if member.isdir() and is_link(os.path.join(folder, member.name)):
            raise ValueError("an archive cannot hold a junction")
        return member

    with draft_of(file) as draft, tarfile.open(draft, "x") as archive:
        archive.add(folder, os.curdir, filter=within_the_limit)


def _unpack(file: str, folder: str) -> None:
    with tarfile.open(file) as archive:
        archive.extractall(folder, filter="tar")

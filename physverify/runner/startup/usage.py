"""Note all that a process depends on, as it first meets it, so that its result can be reused."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
from _thread import get_ident as _thread
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from .facts import (
    CONTENT,
    EVERY_VARIABLE,
    INPUTS,
    LINK,
    LISTING,
    MODULES,
    PACKAGES,
    PROGRAM,
    SORT,
    STAMP,
    is_installed,
    kind_for,
    look,
)
from .systems import append, command_in, copy_through_python

_NEVER_INPUT = re.compile(r"/proc/|/sys/|/dev/(?!shm/)|\\\\\.\\")
# On Windows these ask the system directly, and not through os.stat.
_PATH_QUESTIONS = ("exists", "lexists", "isfile", "isdir", "islink", "isjunction", "realpath")
_PATH_KEYWORDS = {"path", "s", "filename"}
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile")
# Compiled code opens files unseen. That of these packages is known to leave it to Python.
_READS_THROUGH_PYTHON = {
    *("numpy", "scipy", "yaml", "gmpy2", "flint", "pandas", "numba", "llvmlite", "matplotlib"),
    *("kiwisolver", "PIL", "contourpy", "markupsafe", "charset_normalizer", "jaxlib", "ml_dtypes"),
}

recorder: Recorder | None = None


def install(task: dict[str, Any], is_worker: bool = False) -> None:
    global recorder
    recorder = Recorder(task["notes"])
    recorder.begin(is_worker and not task.get("is_repeat"))


class Recorder:
    def __init__(self, notes: str) -> None:
        self.notes, self.seen = notes, set[tuple[Any, ...]]()
        self.looking: set[int] = set()  # the threads that are in our own code
        self.waiting: list[str] = []
        self.appended: set[str] = set()
        self.library_folders: list[str] = []  # that os.add_dll_directory was given
        self.is_building = False

    def begin(self, is_worker: bool) -> None:
        with self.quietly():
            if not is_worker:
                self.note("child", os.getpid())
            for name, module in list(sys.modules.items()):
                if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
                    self.loaded(name, file)
            self.note("preloaded", sorted({name.partition(".")[0] for name in sys.modules}))
            self.searched(sys.path, "sitecustomize")
            self.fact(STAMP, os.path.realpath(sys.executable))
            self.fact(CONTENT, os.path.join(sys.prefix, "pyvenv.cfg"))
            for folder in (each for each in sys.path if is_installed(each + os.sep)):
                self.fact(PACKAGES, folder)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self.audit)
        copy_through_python()
        # These raise no audit event.
        for name in ("stat", "lstat", "access", "readlink"):
            self.watch_question(os, name)
        for name in _PATH_QUESTIONS if os.name == "nt" else ():
            if hasattr(os.path, name):
                self.watch_question(os.path, name)
        os.path.getmtime = self.watching(os.path.getmtime, self.asked_when)
        environment: Any = type(os.environ)
        environment.__iter__ = self.watching(environment.__iter__, self.read_variable)
        environment.__getitem__ = self.watching(environment.__getitem__, self.read_variable)

    def watch_question(self, module: Any, name: str) -> None:
        watched = self.watching(real := getattr(module, name), self.asked_about)
        watched.__module__, watched.__qualname__ = module.__name__, name  # where pickle looks
        setattr(module, name, watched)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            able.update([watched] if real in able else [])

    def watching(self, function: Callable[..., Any], watch: Callable[..., None]) -> Any:
        @functools.wraps(function)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if _thread() not in self.looking and keywords.get("dir_fd") is None:
                with self.quietly():
                    watch(*arguments or (keywords[key] for key in keywords.keys() & _PATH_KEYWORDS))
            return function(*arguments, **keywords)

        return watched

    @contextlib.contextmanager
    def quietly(self) -> Iterator[None]:
        """Leave our own looks unnoted, then write the notes at once, as the process may die."""
        self.looking.add(_thread())
        try:
            yield
        except Exception as problem:
            self.note("unknown", f"something could not be recorded: {problem!r}")
        finally:
            lines, self.waiting = self.waiting, []
            try:
                if lines:
                    append(self.notes, "".join(lines))
            finally:
                self.looking.discard(_thread())

    def note(self, *note: Any) -> None:
        self.waiting.append(json.dumps(note) + "\n")

    def note_once(self, *note: Any) -> None:
        if note not in self.seen:
            self.seen.add(note)
            self.note(*note)

    def fact(self, kind: str, subject: str, how: str = "fact") -> None:
        # With the stamp, a file that is edited and put back during the run is noticed too.
        stamp = look(STAMP, subject) if kind in (CONTENT, STAMP) else None
        if (key := (kind, subject, how, stamp)) not in self.seen:
            self.seen.add(key)
            self.note(how, kind, subject, stamp if kind == STAMP else look(kind, subject), stamp)

    def file(self, path: str, how: str = "fact") -> None:
        if "__pycache__" in path:
            if path.endswith(".pyc"):
                folder, name = os.path.split(path)
                self.file(os.path.join(os.path.dirname(folder), f"{name.partition('.')[0]}.py"))
        elif not path.endswith(".py") and look(SORT, path) == "d":
            self.fact(SORT, path, how)
        elif not _NEVER_INPUT.match(path):
            self.fact(kind_for(path), path, how)

    def loaded(self, name: str, file: str) -> None:
        self.file(os.path.abspath(file))
        package = name.partition(".")[0]
        if file.endswith(tuple(EXTENSION_SUFFIXES)) and package not in sys.stdlib_module_names:
            is_known = any(f"{os.sep}{each}{os.sep}" in file for each in _READS_THROUGH_PYTHON)
            if not (is_known and is_installed(file)) and "lib-dynload" not in file:
                self.note("unseen", "library", name)

    def declare(self, folder: str, patterns: Sequence[str], is_build: bool) -> None:
        """Note the inputs that a check declares. They hold until the next call."""
        import glob

        self.is_building = is_build
        with self.quietly():
            self.note("declared", bool(patterns))
            for pattern in patterns:
                self.fact(INPUTS, whole := os.path.join(glob.escape(folder), pattern))
                for path in (paths := look(INPUTS, whole)) or ():
                    self.file(os.path.normpath(path))
                if not paths:
                    self.note("unknown", f"its input {pattern} matches no file")

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Note the folders that an import searches: a new file there could take its place."""
        if _thread() not in self.looking:
            with self.quietly():
                self.searched(sys.path if path is None else path, name.rpartition(".")[2])

    def searched(self, folders: Iterable[Any], name: str) -> None:
        for folder in (os.path.abspath(each) for each in folders if isinstance(each, str)):
            if not is_installed(folder + os.sep):
                self.note_once("searched", folder, name)
                self.fact(MODULES, folder)

    def asked_about(self, path: Any, *rest: Any) -> None:
        if not isinstance(path, int):
            self.file(path := _absolute(path), "asked")
            if os.path.islink(path) and not _NEVER_INPUT.match(path):
                self.fact(LINK, path, "asked")

    def asked_when(self, path: Any) -> None:
        self.fact(STAMP, _absolute(path), "asked")

    def read_variable(self, environment: Any, name: Any = EVERY_VARIABLE) -> None:
        self.note_once("variable", os.fsdecode(name))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        handle = _EVENTS.get(event)
        if handle is not None and _thread() not in self.looking:
            caller = sys._getframe().f_back  # none, as Python opens its script
            source = caller.f_code.co_filename if caller else ""
            if event == "os.scandir" and not (source.startswith("<") or is_installed(source)):
                handle = Recorder.scanned
            if not (source.startswith("<frozen importlib") and event == "os.listdir"):
                with self.quietly():
                    handle(self, *arguments)

    def opened(self, path: Any, mode: Any = None, flags: int = 0) -> None:
        if isinstance(path, int):
            return
        path = _absolute(path)
        if flags & os.O_APPEND and flags & os.O_WRONLY:  # a log, unless it is read later
            self.appended.add(path)
        elif path in self.appended:
            self.note("unknown", f"it adds to {path}, and reads it")
        elif not flags & (os.O_TRUNC | os.O_EXCL) and ("wrote", path) not in self.seen:
            # A link may be gone by the next run, with the temporary folder that it was in.
            for each in {path, path if is_installed(path) else os.path.realpath(path)}:
                self.file(each)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.wrote(path)

    def connected(self, database: Any) -> None:
        from urllib.parse import unquote, urlsplit

        name = os.fsdecode(database)
        for suffix in ("", "-wal"):
            self.opened((unquote(urlsplit(name).path) if name[:5] == "file:" else name) + suffix)

    def made_scratch(self, folder: Any) -> None:
        for name in _both_names(folder):
            self.note("scratch", name)
        self.fact(SORT, os.path.dirname(_absolute(folder)))

    def produced(self, path: Any) -> None:
        for name in _both_names(path):
            self.note_once("produced", name)

    def wrote(self, path: Any, *rest: Any) -> None:
        self.note_once("wrote", _absolute(path))

    def moved(self, source: Any, target: Any, *rest: Any) -> None:
        self.asked_about(source)
        self.wrote(source)
        self.wrote(target)

    def listed(self, folder: Any) -> None:
        if not isinstance(folder, int) and "__pycache__" not in (path := _absolute(folder or ".")):
            self.fact(LISTING, path)

    def scanned(self, folder: Any) -> None:
        """Note a scandir by the user's code, which can read an entry's size or time unseen."""
        self.listed(folder)
        for entry in () if isinstance(folder, int) else os.scandir(folder or "."):
            if entry.is_file():
                self.asked_when(entry.path)

    def imported(self, name: str, file: str | None, *rest: Any) -> None:
        if file:
            self.loaded(name, file)

    def started(self, program: Any, words: Any = (), folder: Any = None, *rest: Any) -> None:
        program, words = command_in(program, words)
        if words[1:2] == ["-c"] and "physverify.core.interpreters" in "".join(words[2:3]):
            self.note("ours")  # which records for itself
            return
        self.note("unseen", "program", program)
        self.note_once("variable", EVERY_VARIABLE)
        if not os.path.dirname(program):
            self.fact(PROGRAM, program)
        folder = _absolute(folder) if isinstance(folder, str | os.PathLike) else os.getcwd()
        for word in [look(PROGRAM, program) or "", *_also_with(".exe", program), *words]:
            if not os.path.isfile(path := os.path.abspath(os.path.join(folder, word))):
                continue
            if self.is_building:
                self.note_once("built", path)
            else:
                self.fact(kind_for(path), path, "ran")

    def linked(self, library: Any) -> None:
        """Note a loaded library. A bare name is the system's, unless the user's path has it."""
        if not library:
            return
        folders, names = [""], _also_with(".dll", os.fsdecode(library))
        if not os.path.dirname(library):
            searched = os.pathsep.join(os.getenv(name, "") for name in _LIBRARY_PATHS)
            folders = [*searched.split(os.pathsep), *self.library_folders]
        for path in {_absolute(os.path.join(each, name)) for each in folders for name in names}:
            if os.path.exists(path) and not is_installed(path):
                self.file(path)
                self.note("unseen", "library", path)


def _both_names(path: Any) -> set[str]:
    """On macOS the temporary folder lies behind a link, and on Windows it may have a short name."""
    return {name := _absolute(path), os.path.realpath(name)}


def _also_with(suffix: str, name: str) -> list[str]:
    """Give the names under which a program or a library is sought. Windows adds a suffix."""
    return [name, name + suffix] if os.name == "nt" else [name]


def _absolute(path: Any) -> str:
    """Make a path absolute, but keep any `..`, as it may follow a link."""
    text = os.fsdecode(path)
    return os.path.join(os.getcwd(), text) if os.pardir in text else os.path.abspath(text)


_EVENTS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(_STARTS, Recorder.started),
    **dict.fromkeys(("os.listdir", "os.scandir"), Recorder.listed),
    "os.remove": Recorder.wrote,
    "physverify.produces": Recorder.produced,
    "open": Recorder.opened,
    "sqlite3.connect": Recorder.connected,
    "os.rename": Recorder.moved,
    "import": Recorder.imported,
    "ctypes.dlopen": Recorder.linked,
    "os.add_dll_directory": lambda self, folder: self.library_folders.append(os.fsdecode(folder)),
    "tempfile.mkdtemp": Recorder.made_scratch,
    "socket.connect": lambda self, *rest: self.note("unknown", "it uses the network"),
}

"""Note all that a process depends on, as it first meets it, so that its result can be reused.

A fact is a kind, a subject, and what `look` finds there. The cache looks again, and compares.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import stat
import sys
from _thread import get_ident as _thread
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

CACHE_FOLDER = ".physverify_cache"
CONTENT, STAMP, SORT, LISTING = "content", "stamp", "sort", "listing"
PACKAGES, MODULES, INPUTS = "packages", "modules", "inputs"

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_INSTALLED = (_OURS + os.sep, os.path.dirname(os.__file__) + os.sep)
_NEVER_INPUT = ("/proc/", "/sys/", "/dev/")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile")
# Compiled code opens files unseen. That of these packages is known to leave it to Python.
_READS_THROUGH_PYTHON = {
    *("numpy", "scipy", "yaml", "gmpy2", "flint", "pandas", "numba", "llvmlite", "matplotlib"),
    *("kiwisolver", "PIL", "contourpy", "markupsafe", "charset_normalizer", "jaxlib", "ml_dtypes"),
}
_stat = os.stat

recorder: Recorder | None = None


def install(task: dict[str, Any], is_worker: bool = False) -> None:
    global recorder
    recorder = Recorder(task["notes"])
    recorder.begin(is_worker)


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def look(kind: str, subject: Any) -> Any:
    """In JSON's types. None for what is not there, or cannot be read."""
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
    return summed.hexdigest() + "x" * bool(mode & stat.S_IXUSR)


def _stamp(path: str) -> str:
    """No edit can keep the time of the last change, though it can keep that of modification."""
    status = _stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _sort(path: str) -> str:
    return stat.filemode(_stat(path).st_mode)[0]


def _listing(folder: str) -> str:
    names = set(os.listdir(folder)) - {CACHE_FOLDER, "__pycache__"}
    return digest(ascii(sorted(names)).encode())


def _packages(folder: str) -> str:
    """The names of installed packages' folders hold their versions."""
    names = sorted(set(os.listdir(folder)) - {"__pycache__"})
    links = [_stamp(os.path.join(folder, name)) for name in names if name.endswith(".pth")]
    return digest(ascii([names, links]).encode())


def _modules(folder: str) -> list[str]:
    """What can be imported from it, with ./ after a package. The cache compares only some."""
    if not os.path.isdir(folder):
        return [f"*.{_content(folder)}"]  # an archive
    found = []
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".pyc", ".so", ".pyd")):
            found.append(entry.name)
        elif entry.name.isidentifier() and entry.is_dir():
            found.append(entry.name + "./" * os.path.exists(os.path.join(entry, "__init__.py")))
    return sorted(found)


def _inputs(pattern: str) -> list[str]:
    import glob

    found = set(glob.glob(pattern, recursive=True))
    for folder in list(filter(os.path.isdir, found)):
        found |= set(glob.glob(os.path.join(glob.escape(folder), "**"), recursive=True))
    return sorted(path for path in found if os.path.isfile(path) and "__pycache__" not in path)


_LOOKS: dict[str, Callable[[Any], Any]] = {
    CONTENT: _content,
    STAMP: _stamp,
    SORT: _sort,
    LISTING: _listing,
    PACKAGES: _packages,
    MODULES: _modules,
    INPUTS: _inputs,
}


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or "site-packages" in path or "dist-packages" in path


class Recorder:
    def __init__(self, notes: str) -> None:
        self.notes, self.seen = notes, set[tuple[Any, ...]]()
        self.looking: set[int] = set()  # the threads that are in our own code
        self.waiting: list[str] = []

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
        # These raise no audit event.
        for name in ("stat", "lstat", "access"):
            watched = self.watching(real := getattr(os, name), self.asked_about)
            setattr(os, name, watched)
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                able.update([watched] if real in able else [])
        environment: Any = type(os.environ)
        environment.__getitem__ = self.watching(environment.__getitem__, self.read_variable)

    def watching(self, function: Callable[..., Any], watch: Callable[..., None]) -> Any:
        @functools.wraps(function)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if arguments and _thread() not in self.looking and keywords.get("dir_fd") is None:
                with self.quietly():
                    watch(*arguments)
            return function(*arguments, **keywords)

        return watched

    @contextlib.contextmanager
    def quietly(self) -> Iterator[None]:
        """Our own looks are not noted. Notes are written at once, as the process may die."""
        self.looking.add(_thread())
        try:
            yield
        except Exception as problem:
            self.note("unknown", f"something could not be recorded: {problem!r}")
        finally:
            lines, self.waiting = self.waiting, []
            try:
                if lines:
                    with open(self.notes, "ab", buffering=0) as stream:
                        stream.write("".join(lines).encode())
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
        elif not path.startswith(_NEVER_INPUT):
            self.fact(STAMP if is_installed(path) else CONTENT, path, how)

    def loaded(self, name: str, file: str) -> None:
        self.file(os.path.abspath(file))
        package = name.partition(".")[0]
        if file.endswith(tuple(EXTENSION_SUFFIXES)) and package not in sys.stdlib_module_names:
            is_known = any(f"{os.sep}{each}{os.sep}" in file for each in _READS_THROUGH_PYTHON)
            if not (is_known and is_installed(file)) and "lib-dynload" not in file:
                self.note("unseen", f"loads the compiled module {name}")

    def declare(self, folder: str, patterns: Sequence[str]) -> None:
        """What follows, until the next call, depends on these and on the files that we see."""
        import glob

        with self.quietly():
            self.note("declared", bool(patterns))
            for pattern in patterns:
                self.fact(INPUTS, whole := os.path.join(glob.escape(folder), pattern))
                for path in (paths := look(INPUTS, whole)) or ():
                    self.fact(CONTENT, os.path.normpath(path))
                if not paths:
                    self.note("unknown", f"its input {pattern} matches no file")

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """A new file in any of the folders that are searched could take this module's place."""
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
            self.file(_absolute(path), "asked")

    def read_variable(self, environment: Any, name: Any) -> None:
        self.note_once("variable", os.fsdecode(name))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        handle = _EVENTS.get(event)
        if handle is not None and _thread() not in self.looking:
            is_importing = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
            if not (is_importing and event == "os.listdir"):
                with self.quietly():
                    handle(self, *arguments)

    def opened(self, path: Any, mode: Any = None, flags: int = 0) -> None:
        if not isinstance(path, int):
            if not flags & (os.O_TRUNC | os.O_EXCL):
                self.file(_absolute(path))
            if flags & (os.O_WRONLY | os.O_RDWR):
                self.wrote(path)

    def wrote(self, path: Any, *rest: Any) -> None:
        self.note_once("wrote", _absolute(path))

    def moved(self, source: Any, target: Any, *rest: Any) -> None:
        self.asked_about(source)
        self.wrote(source)
        self.wrote(target)

    def listed(self, folder: Any) -> None:
        if not isinstance(folder, int) and "__pycache__" not in (path := _absolute(folder or ".")):
            self.fact(LISTING, path)

    def imported(self, name: str, file: str | None, *rest: Any) -> None:
        if file:
            self.loaded(name, file)

    def started(self, program: Any, words: Any = (), folder: Any = None, *rest: Any) -> None:
        words = [os.fsdecode(word) for word in (words if isinstance(words, list | tuple) else ())]
        if words[1:2] == ["-c"] and "physverify.interpreters" in "".join(words[2:3]):
            self.note("ours")  # which records for itself
            return
        from shutil import which

        self.note("unseen", f"starts {os.fsdecode(program)}")
        self.note_once("variable", "PATH")
        folder = _absolute(folder) if isinstance(folder, str | os.PathLike) else os.getcwd()
        for word in [which(os.fsdecode(program)) or "", *words]:
            if os.path.isfile(path := os.path.join(folder, word)):
                self.note_once("ran", os.path.abspath(path))

    def linked(self, library: Any) -> None:
        if library and os.path.dirname(library) and not is_installed(path := _absolute(library)):
            self.file(path)
            self.note("unseen", f"loads {path}")


def _absolute(path: Any) -> str:
    """`..` is kept, as it may follow a link."""
    text = os.fsdecode(path)
    return os.path.join(os.getcwd(), text) if os.pardir in text else os.path.abspath(text)


_EVENTS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(_STARTS, Recorder.started),
    **dict.fromkeys(("os.listdir", "os.scandir"), Recorder.listed),
    **dict.fromkeys(("os.remove", "physverify.produces"), Recorder.wrote),
    "open": Recorder.opened,
    "sqlite3.connect": Recorder.opened,
    "os.rename": Recorder.moved,
    "import": Recorder.imported,
    "ctypes.dlopen": Recorder.linked,
    "tempfile.mkdtemp": lambda self, path: self.note("scratch", _absolute(path)),
    "socket.connect": lambda self, *rest: self.note("unknown", "it uses the network"),
}

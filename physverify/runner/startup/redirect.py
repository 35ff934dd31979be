"""Make a process in a temporary copy run the copy's code, and note where it may not have.

An installed project resolves to the working tree or to site-packages, wherever it is run.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, FrameType
from typing import Any

from .systems import append, command_in, copy_through_python

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_SEARCH_PATHS = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}

Trace = Callable[[FrameType, str, Any], Any]


def install(task: dict[str, Any], is_worker: bool = False) -> None:
    """Redirect this process. `task` names the copy's `facts`, the `notes` and the `folder`."""
    redirect = Redirect(task)
    if is_worker:
        os.chdir(task["folder"])
        for name in _SEARCH_PATHS & os.environ.keys():
            os.environ[name] = os.pathsep.join(redirect.ahead(os.environ[name].split(os.pathsep)))
        # Files here change within a second and keep their size, which would fool a .pyc.
        os.environ.update(PYTHONDONTWRITEBYTECODE="1", PWD=task["folder"])
        if task.get("traced"):
            os.environ["NUMBA_DISABLE_JIT"] = "1"  # compiled lines cannot be seen to run
    redirect.install()


def _is_in(path: str, folder: str) -> bool:
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(os.path.join(folder, "")))


def _content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except OSError:
        return None


class Redirect:
    def __init__(self, job: dict[str, Any]) -> None:
        with open(job["facts"], encoding="ascii") as stream:
            facts = json.load(stream)
        self.job, self.root, self.copy = job, facts["root"], facts["copy"]
        self.copy = self.root if job.get("in_tree") else self.copy
        self.modules: dict[str, list[str]] = facts["modules"]  # a top-level name -> its sources
        self.changed = set(facts["changed"])
        self.edited_at: float | None = facts["edited_at"]  # when a compiled source was changed
        prefixes = [os.path.realpath(path) for path in (sys.prefix, sys.base_prefix, _OURS)]
        self.foreign = [path for path in prefixes if not _is_in(self.root, path)]
        self.own_packages: set[str] = set()
        self.noted: set[tuple[Any, ...]] = set()
        self.is_looking = False  # at the working tree, ourselves

    def install(self) -> None:
        sys.path[:] = self.ahead(sys.path)
        sys.meta_path.insert(0, self)
        if self.copy != self.root:
            sys.addaudithook(self.audit)
            copy_through_python()
        if self.job.get("traced"):
            import threading

            threading.settrace(tracer := self.tracer())
            sys.settrace(tracer)

    def in_tree(self, path: str) -> str | None:
        """Return a path's name from the root if it is the working tree's own, or else None."""
        path = os.path.realpath(path)
        is_foreign = any(_is_in(path, folder) for folder in (self.copy, *self.foreign))
        if is_foreign or not _is_in(path, self.root) or "site-packages" in path[len(self.root) :]:
            return None
        return os.path.relpath(path, self.root)

    def ahead(self, folders: list[str]) -> list[str]:
        """Return a search path with the copy's folder ahead of each of the working tree's."""
        found = []
        for folder in folders:
            if name := os.path.isabs(folder) and self.in_tree(folder):
                found.append(os.path.normpath(os.path.join(self.copy, name)))
            found.append(folder)
        return found

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self.job.get("traced") and (name.startswith("physverify.") or name == "yaml"):
            self.note("import", name)
        others = (each for each in sys.meta_path if each is not self)
        finders = (each for each in others if hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        if spec is None or not spec.has_location:
            return spec
        if _is_in(origin := str(spec.origin), self.copy) and "site-packages" not in origin:
            return spec
        source = self.in_tree(origin)
        if isinstance(spec.loader, ExtensionFileLoader):
            if source or name.partition(".")[0] in self.own_packages:
                self.doubt_if_rebuilt(origin)
            return spec
        source = source or self.installed_from(name, origin)
        ours = os.path.join(self.copy, source or "")
        if not (isinstance(spec.loader, SourceFileLoader) and os.path.isfile(ours)):
            return spec
        self.own_packages.add(name)
        # Compiled and generated parts are only in the original.
        folders = spec.submodule_search_locations
        folders = folders and [os.path.dirname(ours), *folders]
        return spec_from_file_location(name, ours, submodule_search_locations=folders)

    def installed_from(self, name: str, origin: str) -> str | None:
        """Find the project's source of a module that `pip install .` copied elsewhere."""
        self.is_looking = True
        try:
            for source in self.modules.get(name, ()):
                if _content(origin) == _content(os.path.join(self.root, source)):
                    return source
        finally:
            self.is_looking = False
        is_standard = name in getattr(sys, "stdlib_module_names", ())
        for source in () if is_standard else self.modules.get(name, ()):
            own = source.removesuffix("__init__.py")
            if any(changed.startswith(own) for changed in self.changed):
                self.note("doubt", f"imported {name} from {os.path.dirname(origin)}")
        return None

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.rename", "os.remove"):
            for path in arguments[:2] if event == "os.rename" else arguments[:1]:
                self.refuse_if_the_user_s(path, os.path.dirname)
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self.refuse_if_the_user_s(arguments[0], str)
        if event not in ("open", "subprocess.Popen", "ctypes.dlopen") or self.is_looking:
            return
        if event == "subprocess.Popen":
            self.note_program(*command_in(*arguments[:2]), os.fsdecode(arguments[2] or ""))
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            (self.note_use if event == "open" else self.note_compiled)(os.fsdecode(arguments[0]))

    def note_program(self, program: str, words: list[str], folder: str) -> None:
        from shutil import which

        self.note("program")
        line = " ".join(words)
        for word in {*words, *line.split()}:
            if os.path.isabs(word) and os.path.isfile(word) and (name := self.in_tree(word)):
                self.note("doubt", f"ran a program on the working tree's {name}")
        is_python = ".py" in " ".join(self.changed)
        if is_python and re.search(r"PYTHONPATH=|python[\d.]*(exe)? -\w*[IES]\b", line):
            self.note("doubt", "started a Python whose imports cannot be led into the copy")
        path = os.path.join(folder, (program if os.path.dirname(program) else which(program)) or "")
        self.note_compiled(path if os.path.isfile(path) else f"{path}.exe")

    def note_compiled(self, path: str) -> None:
        if os.path.isfile(path) and not any(_is_in(path, folder) for folder in self.foreign):
            self.doubt_if_rebuilt(os.path.realpath(path))

    def refuse_if_the_user_s(self, given: Any, followed: Callable[[str], str]) -> None:
        """Stop old or broken code from replacing real output, by an absolute path or a link."""
        if not isinstance(given, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(given))
        real = os.path.realpath(followed(path))
        is_ours = any(_is_in(real, each) for each in (self.copy, *self.foreign))
        if is_ours or "__pycache__" in path or "site-packages" in real:
            return
        is_linked = _is_in(path, self.copy) and not _is_in(real, "/dev")
        if is_linked or (_is_in(real, self.root) and not self.is_temporary(real)):
            self.note("doubt", f"tried to write {path}, outside its copy")
            message = "a copy may not write outside itself; use a plain path from the spec's folder"
            raise PermissionError(13, message, path)

    def is_temporary(self, path: str) -> bool:
        """Say whether a path is in TMPDIR, which may lie inside the project."""
        folder = os.path.realpath(os.getenv("TMPDIR") or os.getenv("TEMP") or os.sep)
        return _is_in(path, folder) and not _is_in(self.root, folder)

    def note_use(self, path: str) -> None:
        path = os.path.abspath(path)
        if _is_in(path, self.copy):
            self.note("used", os.path.relpath(path, self.copy))
        elif _is_in(path, self.root) and (name := os.path.relpath(path, self.root)) in self.changed:
            self.note("doubt", f"read the working tree's {name}")

    def doubt_if_rebuilt(self, path: str) -> None:
        is_newer = self.edited_at is not None and os.path.getmtime(path) >= self.edited_at
        if is_newer and not _is_in(path, self.copy):
            self.note("doubt", f"ran {path}, which may have been built from the new sources")

    def tracer(self) -> Trace:
        unseen: dict[tuple[str, CodeType], set[int | None]] = {}

        def on_call(frame: FrameType, event: str, argument: Any) -> Trace | None:
            code = frame.f_code
            if code.co_filename.startswith(("<", _OURS, *self.foreign)):
                return None
            if (key := (code.co_filename, code)) not in unseen:
                lines = {line for _, _, line in code.co_lines()} - {None, code.co_firstlineno}
                is_own = _is_in(os.path.abspath(code.co_filename), self.copy)
                unseen[key] = (lines or {code.co_firstlineno}) if is_own else set()
            # Once all its lines have been seen, a function runs at full speed.
            return on_line if unseen[key] else None

        def on_line(frame: FrameType, event: str, argument: Any) -> Trace:
            code, line = frame.f_code, frame.f_lineno
            if event == "line" and line in (lines := unseen[code.co_filename, code]):
                lines.remove(line)
                self.note("line", os.path.relpath(code.co_filename, self.copy), line)
            return on_line

        return on_call

    def note(self, *note: Any) -> None:
        """Write a new note at once, since the process may end in any way."""
        if note not in self.noted:
            self.noted.add(note)
            append(self.job["notes"], json.dumps(note) + "\n")

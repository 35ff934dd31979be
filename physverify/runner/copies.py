"""Temporary copies of a project, in which its specs can run on other code than the user's."""

import contextlib
import json
import math
import os
import shutil
import signal
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..checks import InputError
from ..core.program_files import program_at
from .discovery import is_environment
from .links import is_link, make_link, stand_in, target_of
from .processes import STOP_SIGNALS
from .settings import is_too_wide, repository_root
from .supervision import SpecRun

MAX_FILES, MAX_BYTES = 500_000, 20 * 2**30
MAX_EXTRA_BYTES = 2**30  # of the files that a spec may or may not need
_MOST_MIRRORED, _MOST_MIRRORED_BYTES = 10_000, 2**28  # of what one link leads to

_NEVER_NEEDED = {".git", "__pycache__", "node_modules", "CMakeCache.txt"}  # the last has paths
COMPILED = (
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu", ".cuh", ".pyx", ".pxd"),
    *(".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08", ".inc", ".rs", ".go", ".zig"),
)


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    """Make a temporary folder that is removed however we end, short of SIGKILL."""
    with contextlib.ExitStack() as stack:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) == signal.SIG_DFL:
                with contextlib.suppress(ValueError):  # only the main thread may set handlers
                    signal.signal(number, lambda got, frame: sys.exit(128 + got))
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        scratch = tempfile.TemporaryDirectory(prefix="physverify-", ignore_cleanup_errors=True)
        yield os.path.realpath(stack.enter_context(scratch))


def project_root() -> str:
    if is_too_wide(root := repository_root()):
        raise InputError(f"this copies the project, and {root} is none; run it in your project")
    return root


class Copy:
    """A project in a temporary folder. Its files are known by their names from the root."""

    def __init__(self, root: str, scratch: str, *, is_alone: bool = False) -> None:
        """With `is_alone`, it has all of `scratch`, and so a path that does not vary."""
        self.root, self.around = root, scratch if is_alone else tempfile.mkdtemp(dir=scratch)
        self.folder = os.path.join(self.around, "copy", os.path.basename(root))
        self.facts = os.path.join(self.around, "facts.json")
        self.runs = 0
        self.files: set[str] = set()  # that we put there
        self.stand_ins: dict[str, str] = {}  # each link that could not be made, and its target
        os.makedirs(os.path.join(self.folder, ".git"))  # which marks the root

    def __truediv__(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def moved(self, path: str) -> str:
        """Turn a path in the working tree into the copy's. Any other path is only made absolute."""
        try:
            name = os.path.relpath(path, self.root)
        except ValueError:  # it is on another drive
            name = os.pardir
        return os.path.abspath(path) if name.split(os.sep)[0] == os.pardir else self / name

    def fill(self, names: Collection[str], source: str | None = None) -> None:
        """Copy these files from `source` or the working tree, and remove those that it lacks."""
        paths = {name: os.path.join(source or self.root, name) for name in names}
        if len(paths) > MAX_FILES or sum(map(_size, paths.values())) > MAX_BYTES:
            limit = f"{MAX_FILES:,} files and {MAX_BYTES // 2**30} GiB"
            raise InputError(f"a project may have {limit} to be copied; let git ignore its output")
        for name, path in paths.items():
            with self._copying(name):
                self._put(name, path)
        self._renew_stand_ins()

    @contextlib.contextmanager
    def _copying(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            message = f"cannot copy {name} to {self.around}: {problem.strerror or problem}"
            raise InputError(f"{message}; TMPDIR chooses another place") from None

    def _link(self, target: str, link: str) -> None:
        if make_link(target, link):
            return
        if target.startswith(self.folder):
            self.stand_ins[link] = target
        else:
            stand_in(target, link)

    def _renew_stand_ins(self) -> None:
        """Make each copy that stands for a link follow its target, which may be another such."""
        for link, target in self.stand_ins.items():
            for _ in self.stand_ins:
                target = self.stand_ins.get(target, target)
            with self._copying(os.path.relpath(link, self.folder)):
                self._remove(link, with_folder=True)
                if not make_link(target, link):
                    stand_in(target, link)

    def _put(self, name: str, path: str) -> None:
        self.files.add(name)
        self._clear(target := self / name, make_room=is_link(path) or os.path.isfile(path))
        if is_link(path):
            leads_to = os.path.join(self.root, os.path.dirname(name), target_of(path))
            if self.moved(leads_to).startswith(self.folder):
                self._link(self.moved(leads_to), target)
            else:
                self._mirror(leads_to, target)
        elif os.path.isfile(path):
            shutil.copy(path, target)  # with the time of now, so that make builds it again

    def _mirror(self, outside: str, target: str) -> None:
        """Stand in for a link out of the project, through which a program could write real files.

        What lies nearest the top is copied. Programs, and all beyond the limits, are linked.
        """
        waiting, count, room = deque([(outside, target)]), 0, _MOST_MIRRORED_BYTES
        while waiting:
            source, target = waiting.popleft()
            source = os.path.realpath(source)
            is_outside = not self.moved(source).startswith(self.folder)
            if is_outside and not os.path.exists(source):
                continue
            self.files.add(os.path.relpath(target, self.folder))
            may_copy = (
                is_outside and count < _MOST_MIRRORED and os.access(source, os.R_OK | os.W_OK)
            )
            if may_copy and os.path.isdir(source) and not _is_installation(source):
                os.mkdir(target)
                names = sorted(set(os.listdir(source)) - _NEVER_NEEDED)
                waiting += ((os.path.join(source, n), os.path.join(target, n)) for n in names)
            elif may_copy and _is_data(source) and _size(source) <= room:
                room -= _size(shutil.copy2(source, target))
            else:
                self._link(self.moved(source), target)
            count += 1

    def link_environments(self) -> None:
        """Link the environments at the root and in the current folder, as too large to copy."""
        for folder in {self.root, os.getcwd()}:
            for path in (os.path.join(folder, name) for name in os.listdir(folder)):
                if os.path.basename(path) == "node_modules" and os.path.isdir(path):
                    self._link_packages(path)
                elif is_environment(path) and not os.path.lexists(link := self.moved(path)):
                    os.makedirs(os.path.dirname(link), exist_ok=True)
                    self._link(path, link)
        self._renew_stand_ins()

    def _link_packages(self, folder: str) -> None:
        """Link packages one by one, as a workspace's leads into the project, and skip caches."""
        os.makedirs(self.moved(folder), exist_ok=True)
        for entry in os.scandir(folder):
            real, link = os.path.realpath(entry), self.moved(entry.path)
            if entry.name.startswith("@"):
                self._link_packages(entry.path)
            elif (entry.name[0] != "." or entry.name == ".bin") and not os.path.lexists(link):
                self._link(real if "node_modules" in real else self.moved(real), link)

    def write(self, name: str, content: bytes, like: str) -> None:
        self.files.add(name)
        self._clear(target := self / name, make_room=True)
        with open(target, "wb") as stream:
            stream.write(content)
        shutil.copymode(like, target)
        self._renew_stand_ins()

    def remove_products(self) -> None:
        """Remove the files that runs and builds have left in the copy."""
        for name in files_below(self.folder, self.files, math.inf):
            os.remove(self / name)
        self._renew_stand_ins()

    def _clear(self, target: str, *, make_room: bool) -> None:
        """Clear the way to `target`, but never through a link, which may lead out of the copy."""
        parent = self.folder
        for part in os.path.relpath(target, self.folder).split(os.sep)[:-1]:
            parent = os.path.join(parent, part)
            if is_link(parent) or not os.path.isdir(parent):
                if not make_room:
                    return
                if os.path.lexists(parent):
                    os.remove(parent)
                os.mkdir(parent)
        self._remove(target, with_folder=bool(self.stand_ins.pop(target, None)) or make_room)

    def _remove(self, path: str, *, with_folder: bool) -> None:
        if is_link(path) or os.path.isfile(path):
            os.remove(path)
        elif with_folder and os.path.isdir(path):
            shutil.rmtree(path)

    def describe(self, names: Collection[str], changed: Collection[str] = ()) -> None:
        """Tell the processes in the copy which files are the project's, and which differ there."""
        compiled = (os.path.join(self.root, n) for n in changed if n.lower().endswith(COMPILED))
        facts = {
            "root": self.root,
            "copy": self.folder,
            "modules": _top_level_modules(names),
            "changed": list(changed),
            "edited_at": min(map(os.path.getmtime, filter(os.path.isfile, compiled)), default=None),
        }
        with open(self.facts, "w", encoding="ascii") as stream:
            json.dump(facts, stream)

    @property
    def current_folder(self) -> str:
        os.makedirs(folder := self.moved(os.getcwd()), exist_ok=True)
        return folder

    def run_of(self, like: SpecRun, *, traced: bool = False, **options: Any) -> SpecRun:
        """Plan the same spec in this copy, with those options changed in its job."""
        self.runs += 1
        notes = os.path.join(self.around, f"notes-{self.runs}")
        here = {"facts": self.facts, "notes": notes, "folder": self.current_folder}
        job = like.job._replace(copy={**here, "traced": traced}, **options)
        job = job._replace(path=self._own(job.path), cards=tuple(map(self._own, job.cards)))
        job = job._replace(builds=tuple(map(self._own, job.builds)))
        job = job._replace(answers=job.answers and f"{notes}-answers")
        return SpecRun(job, like.spec, like.python)

    def run_in_tree(self, like: SpecRun) -> SpecRun:
        """Plan the working tree's side of a comparison, so that it runs no stale installation."""
        run = self.run_of(like)
        in_tree = {**(run.job.copy or {}), "folder": os.getcwd(), "in_tree": True}
        return SpecRun(
            like.job._replace(copy=in_tree, answers=run.job.answers), like.spec, like.python
        )

    def _own(self, path: str) -> str:
        return path if path.startswith(self.around) else self.moved(path)


def notes_of(run: SpecRun, kind: str) -> list[list[Any]]:
    """Read the notes of one kind that the processes of a run in a copy have left."""
    if not run.job.copy or not os.path.exists(run.job.copy["notes"]):
        return []
    with open(run.job.copy["notes"], encoding="ascii") as stream:
        notes = (json.loads(line) for line in stream if line.endswith("\n"))
        return [note[1:] for note in notes if note[0] == kind]


def files_below(
    root: str, skipped: Collection[str] = (), most_bytes: float = MAX_EXTRA_BYTES
) -> list[str]:
    """List files outside environments and hidden folders: the smallest, up to `most_bytes`."""
    sizes: dict[str, int] = {}
    for folder, folders, files in os.walk(root):
        links = [name for name in folders if is_link(os.path.join(folder, name))]
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name not in _NEVER_NEEDED and name not in links
            if not is_environment(os.path.join(folder, name))
        ]
        paths = (os.path.join(folder, name) for name in {*files, *links} - _NEVER_NEEDED)
        sizes |= {os.path.relpath(path, root): _size(path) for path in paths}
        if len(sizes) > MAX_FILES:
            raise InputError(f"{root} has over {MAX_FILES:,} files; run this in a smaller project")
    kept, total = [], 0
    for name in sorted(sizes.keys() - set(skipped), key=sizes.__getitem__):
        if (total := total + sizes[name]) <= most_bytes:
            kept.append(name)
    return kept


def leads_to_the_tree(name: str, root: str) -> bool:
    """Say whether a file is a script that CMake wrote, which would build in the user's tree."""
    folder, file = os.path.split(os.path.join(root, name))
    is_script = file in ("Makefile", "build.ninja")
    return is_script and os.path.isdir(os.path.join(folder, "CMakeFiles"))


def _is_installation(folder: str) -> bool:
    return is_environment(folder) or is_too_wide(folder) or folder.startswith(("/usr/", "/opt/"))


def _is_data(path: str) -> bool:
    """Say whether a path is a plain file and no program, which may look for others beside it."""
    return os.path.isfile(path) and program_at(path) != path


def _size(path: str) -> int:
    return os.lstat(path).st_size if os.path.lexists(path) else 0


def _top_level_modules(names: Iterable[str]) -> dict[str, list[str]]:
    """Map each name that the project could be installed under to its possible sources."""
    sources = {name for name in names if name.endswith(".py")}
    modules = defaultdict(list)
    # pip leaves a second copy under build/.
    for source in sorted(name for name in sources if not {"build", "dist"} & {*name.split(os.sep)}):
        folder, module = os.path.split(source.removesuffix(".py"))
        if module == "__init__":
            folder, module = os.path.split(folder)
        if os.path.join(folder, "__init__.py") not in sources:
            modules[module].append(source)
    return modules

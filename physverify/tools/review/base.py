"""The base of a change, from git. Nothing here writes to the user's repository."""

import filecmp
import os
from collections.abc import Collection
from functools import cache

from ...checks import InputError
from ...runner.copies import Copy, files_below, leads_to_the_tree
from ...runner.discovery import is_environment
from ...runner.git import GitFailed, git
from ...runner.links import is_link

_SUBMODULE = "160000"


def merge_base(ref: str) -> str | None:
    """Find where HEAD left `ref`. Before the first commit return None, so a hook lets it in."""
    try:
        is_shallow = git(".", "rev-parse", "--is-shallow-repository").strip() == "true"
    except GitFailed as problem:
        raise InputError(f"--against works only in a git repository; git says: {problem}") from None
    if ref == "HEAD" and not _commit(ref):
        return None
    fetch = "fetch more history, as with git fetch --unshallow" if is_shallow else "fetch it"
    if not (commit := _commit(ref)):
        raise InputError(f"--against {ref}: git knows no such commit; check the name, or {fetch}")
    try:
        return git(".", "merge-base", commit, "HEAD").strip()
    except GitFailed:
        remedy = fetch if is_shallow else "name a branch that this one started from"
        raise InputError(f"--against {ref}: it shares no commit with HEAD; {remedy}") from None


def _commit(ref: str) -> str | None:
    try:
        found = git(".", "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip()
    except GitFailed:
        return None
    return found if found.isalnum() else None


class Base:
    """The base commit, in a copy. The change is how the working tree differs, staged or not."""

    def __init__(self, commit: str, root: str, scratch: str) -> None:
        self.commit, self.root, self.copy = commit, root, Copy(root, scratch, is_alone=True)
        self.has_borrowed = False
        self.originals = os.path.join(self.copy.around, "originals")  # of the changed files
        self.tracked: set[str] = set()
        self.changed: set[str] = set()
        self.doubts: list[str] = []
        try:
            self._read("", commit)
        except GitFailed as problem:
            raise InputError(f"cannot read the base, {commit[:10]}; git says: {problem}") from None
        self.changed = set(filter(self._differs, self.changed))
        # Unchanged files come as they are, so that no filter has to fetch or convert them again.
        self.copy.fill(self.tracked - self.changed)
        self.copy.fill(self.changed, self.originals)
        self.copy.describe(self.tracked | self.changed, self.changed)
        self._lend_history()

    def borrow_untracked(self) -> bool:
        """Copy in untracked files, such as data and builds, and return whether there were any."""
        names = files_below(self.root, self.tracked)
        names = [name for name in names if not os.path.lexists(self.copy / name)]
        names = [name for name in names if not leads_to_the_tree(name, self.root)]
        self.copy.fill(names)
        for name in (name for name in names if not is_link(self.copy / name)):
            os.utime(self.copy / name, (1, 1))  # so that make takes none for up to date
        self.has_borrowed |= bool(names)
        return bool(names)

    def _read(self, inside: str, commit: str) -> None:
        """Read the tracked and changed files of the repository, or of the submodule `inside`."""
        folder = os.path.join(self.root, inside)

        def from_root(names: Collection[str]) -> set[str]:
            return {os.path.normpath(os.path.join(inside, name)) for name in names}

        entries = (entry.split("\t", 1) for entry in _listed(folder, "ls-tree", "-r", "-z", commit))
        before = {name: facts.split() for facts, name in entries}
        submodules = {name: facts[2] for name, facts in before.items() if facts[0] == _SUBMODULE}
        # Unlike git diff, this never refreshes the index; it lists files that were only touched.
        touched = set(_listed(folder, "diff-index", "--name-only", "-z", commit, "--"))
        touched -= submodules.keys()
        self.tracked |= from_root((before.keys() - submodules.keys()) | touched)
        untracked = from_root(_listed(folder, "ls-files", "--others", "--exclude-standard", "-z"))
        is_apart = cache(self._is_in_environment)
        self.changed |= from_root(touched)
        self.changed |= {name for name in untracked if not is_apart(os.path.dirname(name))}
        if wanted := touched & before.keys():
            index = {"GIT_INDEX_FILE": os.path.join(self.copy.around, "index")}
            prefix = f"--prefix={os.path.join(self.originals, inside, '')}"
            names = b"\0".join(map(os.fsencode, wanted))
            git(folder, "read-tree", commit, typed=b"", **index)
            git(folder, "checkout-index", prefix, "-z", "--stdin", typed=names, **index)
        for name, pinned in submodules.items():
            if os.path.exists(os.path.join(folder, name, ".git")):
                self._read_submodule(os.path.join(inside, name), pinned)

    def _read_submodule(self, inside: str, commit: str) -> None:
        try:
            self._read(inside, commit)
        except GitFailed:
            self.doubts.append(f"has the new {inside}, as that submodule lacks {commit[:10]}")
            self._read(inside, "HEAD")

    def _is_in_environment(self, folder: str) -> bool:
        while folder and not is_environment(os.path.join(self.root, folder)):
            folder = os.path.dirname(folder)
        return bool(folder)

    def _differs(self, name: str) -> bool:
        old, new = os.path.join(self.originals, name), os.path.join(self.root, name)
        if os.path.islink(old) or os.path.islink(new):
            targets = [os.readlink(path) if os.path.islink(path) else None for path in (old, new)]
            return targets[0] != targets[1]
        if not (os.path.isfile(old) and os.path.isfile(new)):
            return os.path.isfile(old) or os.path.isfile(new)
        modes_differ = (os.stat(old).st_mode ^ os.stat(new).st_mode) & 0o100
        return bool(modes_differ) or not filecmp.cmp(old, new, shallow=False)

    def _lend_history(self) -> None:
        """Give the copy a repository of its own, for builds that ask git for their version."""
        objects = git(self.root, "rev-parse", "--git-path", "objects").rstrip("\n")
        for folder in ("refs", "objects/info"):
            os.makedirs(self.copy / f".git/{folder}")
        texts = {"HEAD": self.commit, "objects/info/alternates": os.path.join(self.root, objects)}
        for name, text in texts.items():
            with open(self.copy / f".git/{name}", "wb") as stream:
                stream.write(os.fsencode(text) + b"\n")


def _listed(folder: str, *arguments: str) -> list[str]:
    return git(folder, *arguments).split("\0")[:-1]

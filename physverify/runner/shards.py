"""Share the specs among machines that cannot talk to each other."""

import contextlib
import os
from collections.abc import Collection, Sequence
from hashlib import blake2b

from ..checks import InputError
from ..core.report import Shard
from .discovery import walk
from .git import git
from .settings import repository_root
from .supervision import SpecRun


def share_of(
    shard: Shard, sides: Sequence[list[SpecRun]], select: Sequence[str], first: Collection[str] = ()
) -> tuple[Shard, list[list[SpecRun]]]:
    """Pick each side's runs that fall to this shard. The specs in `first` fall to shard 1."""
    paths = {run.job.name: run.job.path for side in reversed(sides) for run in side}
    dealt = sorted(paths.keys() - set(first))
    # Shards that dealt otherwise, as when one could not fetch the base, may all miss a spec.
    suite = blake2b(ascii([sorted(select), dealt]).encode(), digest_size=8)
    suite.update(os.fsencode(version := _version(root := repository_root())))
    files = {**paths, **({} if version else _python_files(root))}
    for name in sorted(files):
        suite.update(ascii(name).encode())
        with contextlib.suppress(OSError), open(files[name], "rb") as stream:
            suite.update(stream.read().replace(b"\r\n", b"\n"))
    own = set(dealt[shard.number - 1 :: shard.of]) | set(first if shard.number == 1 else ())
    shares = [[run for run in side if run.job.name in own] for side in sides]
    return shard._replace(suite=suite.hexdigest()), shares


def _version(root: str) -> str:
    """Describe the commit's files and any edits of them, or give nothing without git.

    Untracked files are left out, since an earlier shard's programs may have written them.
    """
    with contextlib.suppress(InputError):
        edits = git(root, "diff-index", "--patch", "--full-index", "HEAD")
        return git(root, "rev-parse", "HEAD^{tree}") + edits
    return ""


def _python_files(root: str) -> dict[str, str]:
    paths = (os.path.join(folder, name) for folder, names in walk(root) for name in names)
    return {os.path.relpath(path, root): path for path in paths if path.endswith(".py")}

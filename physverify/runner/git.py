"""Run git, so that it changes nothing of the user's repository."""

import os

from ..checks import InputError
from ..user_code import programs

# A hook sets these for the commit in progress, and relative to the folder that it started in.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_OPTIONS = (
    *("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"),
    *("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"),
)


class GitFailed(InputError):
    """git exited with an error. The message is what it printed."""


def git(folder: str, *arguments: str, typed: bytes = b"", **variables: str) -> str:
    env = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **variables}
    command = ["git", *_OPTIONS, *arguments]
    try:
        done = programs.captured(command, folder, typed, env=env)
    except OSError as problem:
        raise InputError(f"this needs git, which cannot be run: {problem.strerror}") from None
    if done.code:
        raise GitFailed(" ".join(done.err.decode(errors="replace").split()))
    return os.fsdecode(done.out)

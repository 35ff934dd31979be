"""Run a prover, a compiler or a model: with input, a time limit and, if asked, no network."""

import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...user_code import programs
from .terms import Abstain

MAX_OUTPUT = 2**22  # bytes

_OWN_NETWORK = "/proc/self/ns/net"
# Each starts its command in a new network namespace. The first two keep the process's id.
_ISOLATORS = (
    ("unshare", "-rn", "--"),
    ("unshare", "-n", "--"),
    ("bwrap", "--unshare-net", "--dev-bind", "/", "/", "--die-with-parent", "--"),
)
_NO_ISOLATION = (
    "It needs Linux, and `unshare -rn` or bubblewrap. On Ubuntu 24.04 and GitHub's runners, allow "
    "those with `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, or with an "
    "AppArmor profile for bwrap. A container must be allowed to make namespaces."
)


class Finished(NamedTuple):
    code: int | None  # None if it ran out of time
    out: str
    err: str

    @property
    def printed(self) -> str:
        return "\n".join(filter(None, (self.out.strip(), self.err.strip())))


def program(word: str, folder: str, advice: str) -> str:
    """A path from `folder`; or a name on PATH, or beside our own interpreter."""
    path = os.pathsep.join([os.environ.get("PATH", ""), os.path.dirname(sys.executable)])
    found = shutil.which(os.path.join(folder, word) if os.path.dirname(word) else word, path=path)
    if found is None:
        raise Abstain(f"{word} is not installed, or cannot be run", advice, "no-tool")
    return os.path.abspath(found)


def call(words: Sequence[str], folder: str, seconds: float, typed: str = "") -> Finished:
    given = typed.encode(errors="replace")
    try:
        code, *printed = programs.captured(words, folder, given, seconds, most_bytes=MAX_OUTPUT)
    except (OSError, ValueError) as problem:
        raise Abstain(f"{words[0]} cannot be started: {problem}", reason="no-tool") from None
    if max(map(len, printed)) == MAX_OUTPUT:
        raise Abstain(f"it printed over {MAX_OUTPUT // 2**20} MiB", reason="prover-unknown")
    return Finished(code, *(each.decode(errors="replace") for each in printed))


def isolated(words: Sequence[str]) -> list[str]:
    if (prefix := _isolator(os.environ.get("PATH"))) is None:
        message = "no way was found to keep the prover off the network, so it was not run"
        raise Abstain(message, _NO_ISOLATION, "no-isolation")
    return [*prefix, *words]


@cache
def _isolator(path: str | None) -> Sequence[str] | None:
    """One whose child really is in another namespace: a failing wrapper exits as a prover may."""
    for prefix in _ISOLATORS if os.path.exists(_OWN_NETWORK) else ():
        with contextlib.suppress(Abstain):
            probe = call([*prefix, "readlink", _OWN_NETWORK], "", 10)
            theirs = probe.out.strip()
            if (
                probe.code == 0
                and theirs.startswith("net:")
                and theirs != os.readlink(_OWN_NETWORK)
            ):
                return prefix
    return None

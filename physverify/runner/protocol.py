"""What passes between the runner and a worker.

A worker has one pipe, for its messages and for all that the code under test prints, so the two
stay in order. Messages are JSON, cut into frames that start with a random token.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..checks import HIGH
from ..core.job_options import DEFAULT_BUILD_TIMEOUT, DEFAULT_SEARCH_TIMEOUT

# POSIX keeps writes of up to 512 bytes whole, even while another thread or process is printing.
_FRAME_BYTES = 512
BUILDING = "building"  # what a worker says that it does
STACK_FOLLOWS = "Stack at os._exit:"


class Job(NamedTuple):
    path: str  # absolute, with links resolved
    name: str  # the start of each check's id
    token: str
    timeout: float
    select: tuple[str, ...] = ()
    list_only: bool = False
    first: int = 0  # the checks before this one were run by an earlier worker
    python: str | None = None  # the project's interpreter, if it is not ours
    cards: tuple[str, ...] = ()  # the project's folders of cards
    stating: bool = False  # send what each check states
    only: tuple[str, ...] = ()  # the ids of the checks to run, if not all
    search_timeout: float = DEFAULT_SEARCH_TIMEOUT
    longest: float = 1e6  # seconds for any check; the watchdog's clock overflows some way past this
    slowed: float = 1.0  # every time limit is so many times as long
    notes: str | None = None  # the file in which to note what it uses, for the cache
    loader: str | None = None  # the module whose `load` makes the checks, if this is no spec
    copy: dict[str, Any] | None = None  # for startup/redirect.py, if it runs in a copy
    builds: tuple[str, ...] = ()  # the configurations whose builds come first
    built: tuple[float, bool] | None = None  # the `Built` of the first of those
    build_timeout: float = DEFAULT_BUILD_TIMEOUT
    jobs: int | None = None  # the cores that the programs of all specs may use together
    is_apart: bool = False  # the project's other specs run in other runs, as under pytest
    other_keys: dict[str, dict[str, Any]] | None = None  # in place of those that entries have
    answers: str | None = None  # the folder for what entries' runs give, if that is wanted
    is_for_answers: bool = False  # and nothing else is
    most_levels: int | None = None
    needed_key: str | None = None  # entries that do not state it do not run
    is_repeat: bool = False  # another worker has started this one, to search for a failure's cause

    @property
    def is_in_copy(self) -> bool:
        return bool(self.copy and not self.copy.get("in_tree"))

    @property
    def load_timeout(self) -> float:
        """Imports are slower than a quick check, and are not what a short limit is meant for."""
        return min(self.timeout * self.slowed, 1e6) + 5


class Planned(NamedTuple):
    """A check that a worker is going to run."""

    id: str
    family: str
    label: str
    file: str
    line: int
    severity: str = HIGH
    timeout: float = 0.0


class GivenAnswer(NamedTuple):
    """What a check's runs gave."""

    name: str  # of its file, among the job's answers
    leeway: list[Any]
    baseline: str | None  # the path where it is to be stored


def frames(token: str, kind: str, body: Any) -> Iterator[bytes]:
    """One message. Every frame but the last ends in '+'."""
    text = json.dumps([kind, body])
    room = _FRAME_BYTES - len(token) - 2
    for start in range(0, len(text), room):
        end = "+" if start + room < len(text) else "."
        yield f"{token}{text[start : start + room]}{end}\n".encode("ascii")


class Decoder:
    """Splits a worker's stream into ("output", bytes) and messages, in the order sent."""

    def __init__(self, token: str) -> None:
        self.token = token.encode("ascii")
        self.unread = b""
        self.parts: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[tuple[str, Any]]:
        """Empty `data` is the end of the stream."""
        stream, position = self.unread + data, 0
        while (start := stream.find(self.token, position)) >= 0:
            end = stream.find(b"\n", start)
            if end < 0:
                break
            if start > position:
                yield "output", stream[position:start]
            self.parts.append(stream[start + len(self.token) : end - 1])
            if stream[end - 1 : end] == b".":
                kind, body = json.loads(b"".join(self.parts))
                self.parts.clear()
                yield kind, body
            position = end + 1
        if start < 0:  # the last bytes could be the start of a token
            start = max(position, len(stream) - len(self.token)) if data else len(stream)
        if start > position:
            yield "output", stream[position:start]
        self.unread = stream[start:]

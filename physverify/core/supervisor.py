"""What the user's code needs of the process that runs it. A worker installs its own."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from . import clock
from .job_options import DEFAULT_BUILD_TIMEOUT

SET_ASIDE = ".set-aside-physverify"  # the list of the files that a run has yet to put back
_CLOCK_TICK = 0.02  # seconds, by which a file's time may lag behind the clock


class Built(NamedTuple):
    """What tells whether a build may have left a program out of date."""

    began: float
    goes_by_times: bool  # as make does; other tools may rightly skip a file that was only touched

    @classmethod
    def now(cls, command: str) -> "Built":
        return cls(time.time() - _CLOCK_TICK, bool(re.search(r"\bg?make\b", command)))


class Restart(NamedTuple):
    """How to bring a new interpreter to the running check, on a system where we may not fork."""

    check: str
    python: str | None
    module: str  # whose `start` takes the arguments
    arguments: list[Any]
    folder: str
    env: dict[str, str] | None = None


class Supervisor:
    """The supervisor of a caller in Python, which has no runner, no watchdog and no cache."""

    def __init__(self) -> None:
        self.folder = ""  # which holds the list of the files that are set aside
        self.is_worker = False  # then the runner puts them back
        self.is_in_copy = False
        self.built: Built | None = None  # by the project's own build, before any spec
        self.jobs = os.cpu_count() or 1  # the cores that all specs' programs may use together
        self.build_timeout = DEFAULT_BUILD_TIMEOUT
        self.takes_answers = False  # for a review, or to store them as baselines
        self.written: set[str] = set()  # the real paths of the outputs so far
        self.restart: Restart | None = None
        self.is_repeat = False  # of a check that has built its programs and failed, for a search
        self.after_searches: list[Callable[[], None]] = []  # as those may build programs anew

    def take_turn(self) -> None:
        """Wait until no other spec runs programs in this one's folder, and keep the others out."""

    def building(self, inputs: Sequence[str]) -> AbstractContextManager[None]:
        """Stop the check's clock for a build that reads these inputs."""
        return clock.paused()

    def paused(self, doing: str) -> AbstractContextManager[None]:
        """Stop the check's clock while it waits for others."""
        return clock.paused()

    def tell(self, doing: str) -> None:
        """Show how far a long check has come."""

    def note_scratch(self, folder: str, *, is_kept: bool = False) -> None:
        """Note a folder that must go when this process ends, by a kill too; or that it stays."""

    def have_made(self, file: str) -> list[str]:
        """See to it that a file is new, if it is the output of a spec that runs apart from this.

        Return a note if that is in doubt.
        """
        return []

    def take_answer(
        self, write: Callable[[str], None], leeway: Sequence[object], baseline: str | None
    ) -> None:
        """Take what the running check's runs gave, which `write` puts into a file."""

    def will_read(self, file: str) -> None:
        """Note a file or a program that a later command may turn out to make."""

    def will_write(self, file: str) -> None:
        self.written.add(file)


current = Supervisor()

"""A source file that can be mutated, and what each language has to supply for that."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from .statements import Computation, Phrase

_STEPS = ("dt", "h", "tau", "delta_t", "step_size")
_TIME = re.compile(
    rb"(self\.|this->|self%)?(t_?(n|i|k|old|now|cur|current)?|time|(t|times)\[\w+\])"
)
_IGNORE = re.compile(
    rb"(#|//|/\*|!)\s*physverify:\s*ignore(?![-\w])(\[[^\]]*\bmutate\b[^\]]*\]|(?!\[))"
)


class Slip(NamedTuple):
    """Bytes `start` to `end` of the source become `text`."""

    kind: str
    line: int
    start: int
    end: int
    text: bytes

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.text + source[self.end :]


class MutableSource:
    """A language's subclass reads the text into `computations`."""

    is_compiled = is_fortran = False
    comment = "#"

    def __init__(self, text: bytes) -> None:
        self.text, self.lines = text, text.split(b"\n")
        self.starts = [*accumulate((len(line) + 1 for line in self.lines), initial=0)]
        self.computations: Sequence[Computation] = ()
        self.unparsed: Collection[int] = ()  # lines

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def quoted(self, phrase: Phrase) -> bytes:
        return self.text[phrase.start : phrase.end]

    def spelled(self, number: float, like: Phrase) -> bytes:
        """Write a number with the type of the one that it replaces."""
        return repr(number).encode()

    def is_time(self, written: bytes) -> bool:
        return bool(_TIME.fullmatch(written))

    def allows(self, slip: Slip) -> bool:
        return not _IGNORE.search(self.lines[slip.line - 1])

    def mutated(self, slip: Slip) -> bytes:
        """Return the whole file with this slip in it."""
        return slip.applied(self.text)


def step_among(names: Collection[str]) -> str:
    """Pick the name that is likeliest to be a time step, if there is one."""
    return next((name for name in _STEPS if name in names), "")

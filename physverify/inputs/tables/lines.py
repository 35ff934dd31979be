"""The lines of a text file, a chunk at a time, with a look ahead."""

from typing import TextIO

from ..documents import error_at
from .cells import mentions_not_finite

MAX_LINE = 2**24  # characters
LOOKAHEAD = 200  # lines that `peek` can always give
_CHUNK = 2**20


class Lines:
    def __init__(self, stream: TextIO, file: str) -> None:
        self.stream, self.file = stream, file
        self.buffer: list[str] = []
        self.position = self.taken = 0
        self.rest = ""
        self.exhausted = self.unfinished = False
        self.tail: list[str] = []
        self.not_finite: dict[int, str] = {}  # the lines that may hold a NaN or an infinity

    def peek(self, count: int) -> list[str]:
        """Give up to `count` lines without taking them. Only at the end are there none."""
        while len(self.buffer) - self.position < min(count, LOOKAHEAD) and not self.exhausted:
            self._fill()
        return self.buffer[self.position : self.position + count]

    def advance(self, count: int) -> None:
        self.position += count
        self.taken += count

    def from_the_start(self) -> TextIO:
        """Give all lines again, once the last has been taken."""
        self.stream.seek(0)
        return self.stream

    def _fill(self) -> None:
        text = self.stream.read(_CHUNK)
        self.buffer, self.position = self.buffer[self.position :], 0
        line = self.taken + len(self.buffer) + 1
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            message = (
                "this is a binary format that is not read, or text in UTF-16; write the values as "
                "a table, in UTF-8 text, .npz, .h5 or .nc"
            )
            raise error_at(self.file, line, message)
        *lines, self.rest = (self.rest + text).split("\n")
        if len(self.rest) > MAX_LINE:
            raise error_at(self.file, line, f"a line may have {MAX_LINE:,} characters; break it")
        if not text:
            self.exhausted, self.unfinished = True, bool(self.rest)
            if self.unfinished:
                lines.append(self.rest)
        lowered = (lines[0] + text).lower() if lines else ""
        if "nan" in lowered or "inf" in lowered or "#ind" in lowered:
            numbered = enumerate(lines, line)
            self.not_finite |= {n: each for n, each in numbered if mentions_not_finite(each)}
        self.buffer += lines
        self.tail = (self.tail + lines[-8:])[-8:]

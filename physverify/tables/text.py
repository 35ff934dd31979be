"""Find the tables in a text file, among titles, comments and the rest of a log."""

from __future__ import annotations

import re
from collections import deque
from typing import NamedTuple, TextIO

from ..documents import error_at
from . import cells, headers
from .headers import Header, Line
from .rows import Rows
from .table import Found

MAX_LINE = 2**24  # characters
_CHUNK = 2**20
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20_000
_FIRST_BLOCK, _LARGEST_BLOCK = 32, 2**15  # lines handed to NumPy at once
_KEPT_ABOVE = 5000  # lines, as a legend may have one for each column
_FEW_ROWS = 20
_MOST_NOTES = 5
_DELIMITERS = (";", ",", "|", None, "\t")  # None is blanks; a tab matters only beside text
_MAY_HOLD_A_NUMBER = re.compile(r"[0-9]|nan|inf|\*\*", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?]|#+)[,;\t]")


def in_text(file: str, name: str) -> list[Found]:
    # Only a header's bytes matter, and `Rows` refuses one that did not decode.
    with open(file, encoding="utf-8-sig", errors="replace") as stream:
        tables = _Scanner(_Lines(stream, name), name).scan()
    return [Found(rows.names[: rows.filled], rows.table, rows.line) for rows in _real(tables)]


class _Lines:
    def __init__(self, stream: TextIO, file: str) -> None:
        self.stream, self.file = stream, file
        self.buffer: list[str] = []
        self.position = self.taken = 0
        self.rest = ""
        self.exhausted = self.unfinished = False
        self.tail: list[str] = []

    def peek(self, count: int) -> list[str]:
        """Up to `count` lines; none only at the end."""
        while len(self.buffer) - self.position < min(count, _SAMPLE_ROWS) and not self.exhausted:
            self._fill()
        return self.buffer[self.position : self.position + count]

    def advance(self, count: int) -> None:
        self.position += count
        self.taken += count

    def _fill(self) -> None:
        text = self.stream.read(_CHUNK)
        self.buffer, self.position = self.buffer[self.position :], 0
        line = self.taken + len(self.buffer) + 1
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            message = (
                "this is not UTF-8 text. Save it as UTF-8 (from a spreadsheet, as CSV), unpack "
                "it, or give it the suffix of its format: .npy, .npz, .h5 or .nc"
            )
            raise error_at(self.file, line, message)
        *lines, self.rest = (self.rest + text).split("\n")
        if len(self.rest) > MAX_LINE:
            raise error_at(self.file, line, f"a line may have {MAX_LINE:,} characters; break it")
        if not text:
            self.exhausted, self.unfinished = True, bool(self.rest)
            lines += [self.rest] * self.unfinished
        self.buffer += lines
        self.tail = (self.tail + lines[-8:])[-8:]


class _Start(NamedTuple):
    delimiter: str | None
    header: Header | None
    row: list[str]


class _Scanner:
    def __init__(self, lines: _Lines, file: str) -> None:
        self.lines, self.file = lines, file
        self.tables: list[Rows] = []
        self.gap: deque[Line] = deque(maxlen=_KEPT_ABOVE)  # since the last row
        self.prose: Line | None = None  # the first of those that is neither blank nor a remark

    def scan(self) -> list[Rows]:
        size, one_by_one = _FIRST_BLOCK, 0
        while True:
            in_bulk = self.tables and not self.gap and one_by_one <= 0
            if not (block := self.lines.peek(size if in_bulk else 1)):
                break
            if not in_bulk:
                self.lines.advance(1)
                self._take(Line(self.lines.taken, block[0]))
                one_by_one -= 1
            elif self.tables[-1].add_block(
                block := _without_last_blanks(block), self.lines.taken + 1
            ):
                self.lines.advance(len(block))
                size = min(2 * size, _LARGEST_BLOCK)
            elif size > _FIRST_BLOCK:
                size = _FIRST_BLOCK
            else:
                one_by_one = len(block)
        if self.tables and self.lines.unfinished and not self.gap:
            tail = self.lines.tail[-self.tables[-1].count :]
            first = self.lines.taken - len(tail) + 1
            self.tables[-1].check_ending([Line(*pair) for pair in enumerate(tail, first)])
        return self.tables

    def _take(self, line: Line) -> None:
        current = self.tables[-1] if self.tables else None
        is_remark = headers.is_remark(line.text) and not _SPREADSHEET_ERROR.match(line.text)
        if is_remark or headers.is_blank(line.text):
            self.gap.append(line)
            return
        row = cells.split(line.text, current.delimiter) if current else []
        resembles = current is not None and current.resembles(row, adjacent=self.prose is None)
        start = self._start_at(line.text) if self.gap or not resembles else None
        if current and start and not self._is_new(start, current):
            start, resembles = None, True
        if start:
            self._begin(start, line)
        elif current and resembles:
            self._go_on(current)
            current.add(row, line.number)
        else:
            self.gap.append(line)
            self.prose = self.prose or line
            return
        self.gap.clear()
        self.prose = None

    def _start_at(self, text: str) -> _Start | None:
        """How this line would read as a table's first row, if it can."""
        if not _MAY_HOLD_A_NUMBER.search(text) or not text.strip("* "):
            return None
        above, ranked = None, []
        for delimiter in _DELIMITERS:
            row = cells.split(text, delimiter) if delimiter is None or delimiter in text else []
            numbers = sum(map(cells.is_number, row))
            pure = numbers == sum(map(bool, row))
            if not numbers or not (pure or (self.gap and delimiter != "|")):
                continue
            # A legend is looked for only above numbers; any line of a log might be a mixed row.
            above = (
                list(self.gap) if pure else [self.gap[i] for i in range(-min(len(self.gap), 4), 0)]
            )
            header = headers.find(above, text, delimiter)
            fits = header is not None and header.fits
            if pure or (
                header and (fits or delimiter) and not any(map(cells.is_number, header.names))
            ):
                ranked.append(((not fits, not pure, not header), _Start(delimiter, header, row)))
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _is_new(self, start: _Start, current: Rows) -> bool:
        same_width = start.delimiter == current.delimiter and current.has_width_of(start.row)
        is_pure = all(cells.is_number(cell) for cell in start.row if cell)
        if start.header and (start.header.fits or not same_width):
            if not same_width or not current.header or (is_pure and current.text):
                return (
                    not same_width
                    or self._is_set_apart(start.header)
                    or bool(current.text)
                    or current.count < 2
                )
            if start.header.names == current.header.names:  # printed again, as on each page
                return len(self.gap) > 1 + bool(start.header.units)
            shares = not set(start.header.names).isdisjoint(current.header.names)
            return shares or self._is_set_apart(start.header)
        if current.text:
            return is_pure
        if same_width or not self.gap:
            return False
        # One odd row is a fault of the table, unless it stands inside other text.
        following = self.lines.peek(1)
        if self.prose:
            return bool(following)
        return bool(following) and len(cells.split(following[0], start.delimiter)) == len(start.row)

    def _is_set_apart(self, header: Header) -> bool:
        """A lone remark between rows may have as many words as there are columns, by chance."""
        if any(not line.text.strip() for line in self.gap):
            return True
        return not headers.COMMENT.match(header.line.text) and ":" not in header.line.text

    def _go_on(self, current: Rows) -> None:
        if self.prose is None or (current.header and self.prose.text == current.header.line.text):
            return
        current.interrupted = True
        if not self.prose.text.strip("* "):
            current.fail(
                self.prose.number, "every field overflowed; widen the format, and run again"
            )
        elif len(current.notes) < _MOST_NOTES:
            current.notes.append(
                f"line {self.prose.number} is not a row; the table goes on below it"
            )

    def _begin(self, start: _Start, line: Line) -> None:
        sample = [start.row]
        for text in self.lines.peek(min(_SAMPLE_ROWS, 3 + _SAMPLE_CELLS // len(start.row))):
            if not headers.is_blank(text) and not headers.is_remark(text):
                row = cells.split(text, start.delimiter)
                if not any(map(cells.is_number, row)) or (
                    len(row) != len(start.row) and not start.delimiter
                ):
                    break
                sample.append(row)
        rows = Rows(self.file, line.number, start.delimiter, start.header, sample)
        self.tables.append(rows)
        above = next((each for each in reversed(self.gap) if not headers.is_blank(each.text)), None)
        if above and not start.header and not headers.is_remark(above.text):
            self._explain_headless(rows, above, sample)
        rows.add(start.row, line.number)

    def _explain_headless(self, rows: Rows, above: Line, sample: list[list[str]]) -> None:
        row = cells.split(above.text, rows.delimiter)
        if rows.has_width_of(row) and (cells.is_number(row[0]) or all(map(cells.is_missing, row))):
            rows.add(row, above.number)  # a damaged first row, which this names
        elif (
            rows.delimiter == ","
            and len(row) == 1
            and all(len(each) <= 2 and "." not in "".join(each) for each in sample)
        ):
            rows.fail(
                rows.line,
                "the comma may part two columns or mark decimals; "
                "name each column, or use a decimal point",
            )
        else:
            rows.notes.append(
                f"line {above.number} does not name {rows.filled} columns, so they are numbered"
            )


def _without_last_blanks(block: list[str]) -> list[str]:
    """They belong to the gap, where they may set the next table apart."""
    end = len(block)
    while end > 1 and not block[end - 1].strip():
        end -= 1
    return block if end == len(block) else block[:end]


def _real(tables: list[Rows]) -> list[Rows]:
    """Without the settings and stray numbers of a log, if there is a proper table beside them."""

    def is_stray(rows: Rows) -> bool:
        return rows.count == 1 and (not rows.header or rows.filled == 1)

    def is_settings(rows: Rows) -> bool:
        loose = rows.delimiter in (None, "\t") or rows.filled <= 2
        return bool(rows.text) and loose and (rows.count < _FEW_ROWS or rows.interrupted)

    proper = [rows for rows in tables if not is_stray(rows) and not is_settings(rows)]
    strays = [rows.line for rows in tables if is_stray(rows) and not rows.text]
    for rows in proper:
        rows.notes += [
            f"the numbers on line {line} belong to no table" for line in strays[:_MOST_NOTES]
        ]
    return proper or tables

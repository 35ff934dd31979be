"""Find the tables in a text file, among titles, comments and the rest of a log."""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, TextIO

import numpy as np

from ...core.phrases import line_of, shown
from ..documents import error_at
from . import cells, headers
from .headers import Header, Line
from .lines import LOOKAHEAD, Lines
from .logs import Log
from .rows import Rows
from .table import MAX_COLUMNS, MOST_NOTES, Found

_SAMPLE_CELLS = 20_000
_FIRST_BLOCK, _LARGEST_BLOCK = 32, 2**15  # lines handed to NumPy at once
_KEPT_ABOVE = 5000  # lines, as a legend may have one for each column
_FEW_ROWS = 20
_DELIMITERS = (";", ",", "|", None, "\t")  # None is blanks; a tab matters only beside text
_MAY_HOLD_A_NUMBER = re.compile(r"[0-9]|nan|inf|∞|\*\*", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])(?:[,;\t]|$)|##+[,;\t]")
_NUMBERED_LABEL = re.compile(r"\s*#[0-9]\w*\s*[,;|\s]\s*\S")


def in_text(file: str, name: str) -> list[Found]:
    # Only a header's bytes matter, and `Rows` refuses one that did not decode.
    with open(file, encoding="utf-8-sig", errors="replace") as stream:
        return in_stream(stream, name)


def in_stream(stream: TextIO, name: str) -> list[Found]:
    lines = Lines(stream, name)
    tables = _real(_Scanner(lines, name).scan())
    not_finite = _outside(tables, lines, name) if tables and lines.not_finite else []
    for rows in tables:
        rows.not_finite = not_finite
    return [Found(rows.names[: rows.filled], rows.table, rows.line) for rows in tables]


def _outside(tables: list[Rows], lines: Lines, file: str) -> list[str]:
    """List the lines that give a NaN or an infinity, and are in no table."""
    suspects = lines.not_finite
    taken = {rows.header.line.number for rows in tables if rows.header}
    in_rows = np.concatenate([rows.line_numbers() for rows in tables])
    taken.update(in_rows[np.isin(in_rows, list(suspects))].tolist())
    loose = {n: x for n, x in suspects.items() if n not in taken and not headers.COMMENT.match(x)}
    log = Log(lines.from_the_start, loose.values())
    return [
        f"{line_of(file, number)}: {shown(text.strip())}"
        for number, text in loose.items()
        if log.reports_not_finite(text, may_be_a_setting=number < tables[0].line)
    ]


class _Start(NamedTuple):
    delimiter: str | None
    header: Header | None
    row: list[str]
    is_pure: bool  # it has numbers alone


class _Scanner:
    def __init__(self, lines: Lines, file: str) -> None:
        self.lines, self.file = lines, file
        self.tables: list[Rows] = []
        self.current: Rows | None = None
        self.named: Rows | None = None  # the last table of numbers that has a header
        self.gap: deque[Line] = deque(maxlen=_KEPT_ABOVE)  # since the last row
        self.prose: Line | None = None  # the first of those that is neither blank nor a remark

    def scan(self) -> list[Rows]:
        size, one_by_one = _FIRST_BLOCK, 0
        while True:
            bulk = self.current if not self.gap and one_by_one <= 0 else None
            if not (block := _without_last_blanks(self.lines.peek(size if bulk else 1))):
                break
            if bulk is None:
                self.lines.advance(1)
                self._take(Line(self.lines.taken, block[0]))
                one_by_one -= 1
            elif bulk.add_block(block, self.lines.taken + 1):
                self.lines.advance(len(block))
                size = min(2 * size, _LARGEST_BLOCK)
            elif size > _FIRST_BLOCK:
                size = _FIRST_BLOCK
            else:
                one_by_one = len(block)
        if self.current and self.lines.unfinished and not self.gap:
            self.current.check_ending(self.lines.tail[-self.current.count :], self.lines.taken)
        return self.tables

    def _take(self, line: Line) -> None:
        current = self.current
        if (_is_remark(line.text) and not self._is_labelled(line)) or headers.is_blank(line.text):
            self.gap.append(line)
            if current and current.is_like_a_row(line.text) and len(current.notes) < MOST_NOTES:
                current.notes.append(f"line {line.number} looks like a row, and is a comment")
            return
        if len(line.text) > MAX_COLUMNS and _is_too_wide(line.text):
            message = f"a table may have {MAX_COLUMNS:,} columns; split this one"
            raise error_at(self.file, line.number, message)
        row = current.split(line.text) if current else []
        resembles = current is not None and current.resembles(row, adjacent=self.prose is None)
        if current and not self.gap and self.lines.unfinished and not self.lines.peek(1):
            resembles |= bool(row) and cells.is_number(row[0])  # the file may stop in mid-row
        if current and resembles and current.has_width_of(row):
            start = self._start_at(line.text, [current.delimiter]) if self.gap else None
        else:
            start = self._start_at(line.text, _DELIMITERS)
        named = self.named
        lacks_header = start and named and start.delimiter == named.delimiter and not start.header
        if start and named and lacks_header and named.goes_on_with(start.row):
            current = self.current = named  # after a message that had numbers of its own
            row, start, resembles = start.row, None, True
        elif current and start and not self._is_new(start, current):
            resembles |= start.header is not None or start.is_pure
            start = None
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

    def _is_labelled(self, line: Line) -> bool:
        """Tell a row whose label is `#1` from a row that was commented out, by the other rows."""
        if not _NUMBERED_LABEL.match(line.text):
            return False
        if self.current and not self.prose:
            return 0 in self.current.text
        start = self._start_at(line.text, _DELIMITERS)
        if not (start and start.header and start.header.fits):
            return False
        below = (text for text in self.lines.peek(LOOKAHEAD) if text.strip())
        other = next((text for text in below if not headers.is_remark(text)), "")
        row = cells.split(other, start.delimiter)
        return len(row) != len(start.row) or not cells.is_number(row[0])

    def _start_at(self, text: str, delimiters: Sequence[str | None]) -> _Start | None:
        """Read this line as a table's first row, if it can be one."""
        if not _MAY_HOLD_A_NUMBER.search(text) or not text.strip("* "):
            return None
        starts = []
        for delimiter in delimiters:
            row = cells.split(text, delimiter) if delimiter is None or delimiter in text else []
            numbers = sum(map(cells.is_number, row))
            if numbers and numbers == sum(map(bool, row)):
                header = headers.find(list(self.gap), text, delimiter)
                starts.append(_Start(delimiter, header, row, True))
            elif numbers and self._follows_words(delimiter):
                # Any line of a log may have a number among words, so it takes a clear header.
                nearest = [self.gap[i] for i in range(-min(len(self.gap), 4), 0)]
                header = headers.find(nearest, text, delimiter)
                has_words = header and not any(map(cells.is_number, header.names))
                if header and has_words and (header.fits or delimiter):
                    starts.append(_Start(delimiter, header, row, False))

        def rank(start: _Start) -> tuple[bool, ...]:
            header, row = start.header, start.row
            # Split at blanks, a row would lose its empty cells, and the header their names.
            keeps_gaps = bool(header and "" in row and len(header.names) == len(row))
            return start.is_pure, keeps_gaps, bool(header and header.fits), bool(header)

        return max(starts, key=rank, default=None)

    def _follows_words(self, delimiter: str | None) -> bool:
        """Tell quickly whether words stand above, which spares most lines a search for a header."""
        above = next((line for line in reversed(self.gap) if line.text.strip()), None)
        if above is None or headers.is_remark(above.text):
            return above is not None
        return not any(map(cells.is_number, cells.split(above.text, delimiter)))

    def _is_new(self, start: _Start, current: Rows) -> bool:
        same_width = start.delimiter == current.delimiter and current.has_width_of(start.row)
        if current.text and start.is_pure and (self.gap or not same_width):
            return True
        if start.header and not same_width and len(start.row) > 1:  # any line can head one column
            return True
        if start.header and start.header.fits and same_width:
            return self._is_new_header(start.header, start.row, current)
        if any(line.text.strip() == "&" for line in self.gap):  # xmgrace's end of a set
            return True
        is_count = current.count == current.filled == 1 and not current.header  # of the rows below
        if same_width or not (self.gap or is_count):
            return False
        # One odd row is a fault of the table, unless it stands inside other text.
        following = self.lines.peek(1)
        if self.prose or not following:
            return bool(following)
        if current.has_width_of(current.split(following[0])):
            return False
        return len(cells.split(following[0], start.delimiter)) == len(start.row)

    def _is_new_header(self, header: Header, row: list[str], current: Rows) -> bool:
        """Tell a new table's header from a remark that has as many words as there are columns."""
        if current.header is None and current.count < 2:
            return True
        names = current.header.names if current.header else []
        if header.names == names:  # printed again, as on each page
            return len(self.gap) > 1 + bool(header.units)
        follows_a_blank = any(not line.text.strip() for line in self.gap)
        if follows_a_blank or not set(header.names).isdisjoint(names):
            return True
        is_message = headers.COMMENT.match(header.line.text) or ":" in header.line.text
        return not is_message and not (current.delimiter is None and current.goes_on_with(row))

    def _go_on(self, current: Rows) -> None:
        if self.prose is None or (current.header and self.prose.text == current.header.line.text):
            return
        current.interrupted = True
        line = self.prose.number
        if len(current.notes) < MOST_NOTES:
            current.notes.append(f"line {line} is not a row; the table goes on below it")

    def _begin(self, start: _Start, line: Line) -> None:
        sample = [start.row]
        for text in self.lines.peek(min(LOOKAHEAD, 3 + _SAMPLE_CELLS // len(start.row))):
            is_labelled = _NUMBERED_LABEL.match(text) and not cells.is_number(start.row[0])
            if not headers.is_blank(text) and (is_labelled or not headers.is_remark(text)):
                row = cells.split(text, start.delimiter)
                fits = start.delimiter or len(row) == len(start.row)
                if not fits or not any(map(cells.is_number, row)):
                    break
                sample.append(row)
        rows = self.current = Rows(self.file, line.number, start.delimiter, start.header, sample)
        self.tables.append(rows)
        self.named = rows if start.header and not rows.text else self.named
        above = next((each for each in reversed(self.gap) if not headers.is_blank(each.text)), None)
        if above and not _is_remark(above.text):
            rows.is_introduced = above.text.rstrip().endswith(("=", ":"))
            _account_for(above, rows, sample)
        rows.add(start.row, line.number)


def _is_too_wide(text: str) -> bool:
    return len(re.split(r"[\s,;|]+", text.strip(" \t,;|"), maxsplit=MAX_COLUMNS)) > MAX_COLUMNS


def _is_remark(text: str) -> bool:
    return headers.is_remark(text) and not _SPREADSHEET_ERROR.match(text)


def _account_for(above: Line, rows: Rows, sample: list[list[str]]) -> None:
    """Deal with the line above the first row, which may be a damaged row itself."""
    row, header = cells.split(above.text, rows.delimiter), rows.header
    numeric = [cells.is_number(cell) for cell in row]
    if header and header.line == above:
        if numeric[1:] and all(numeric[1:]):
            rows.notes.append(f"line {above.number} was taken as the header, though it has numbers")
    elif rows.has_width_of(row) and all(map(cells.is_missing, row)):
        rows.add(row, above.number)
    elif header:
        return
    elif numeric[0] and (rows.has_width_of(row) or sum(numeric[: rows.filled]) == rows.filled > 1):
        rows.add(row, above.number)
    elif (
        rows.delimiter == ","
        and len(row) == 1
        and all(len(each) <= 2 and "." not in "".join(each) for each in sample)
    ):
        why = "the comma may part two columns or mark decimals"
        rows.fail(rows.line, f"{why}; name each column, or use a decimal point")
    else:
        note = f"line {above.number} does not name {rows.filled} columns, so they are numbered"
        rows.notes.append(note)


def _without_last_blanks(block: list[str]) -> list[str]:
    """Leave a block's last blank lines to the gap, where they may set the next table apart."""
    end = len(block)
    while end > 1 and not block[end - 1].strip():
        end -= 1
    return block if end == len(block) else block[:end]


def _real(tables: list[Rows]) -> list[Rows]:
    """Drop the settings and stray numbers of a log, if there is a proper table beside them."""

    def is_stray(rows: Rows) -> bool:
        return rows.count == 1 and (not rows.header or rows.filled == 1)

    def is_settings(rows: Rows) -> bool:
        if not rows.text or (rows.filled > 2 and rows.delimiter in (",", ";")):
            return False
        if rows.count >= _FEW_ROWS or rows.interrupted:
            return rows.interrupted
        repeats_a_keyword = len(set(rows.words.get(0, range(2)))) < 2
        is_small = rows.filled <= 2 or rows.count < 2
        return is_small or rows.delimiter == "|" or repeats_a_keyword or bool(rows.error)

    proper = [rows for rows in tables if not is_stray(rows) and not is_settings(rows)]
    strays = [rows.line for rows in tables if is_stray(rows) and not rows.is_introduced]
    for rows in proper:
        rows.notes += [f"the numbers on line {n} belong to no table" for n in strays[:MOST_NOTES]]
    return proper or tables

"""What a file or a function gave: a document, tables, or both. Only tables need numpy."""

from __future__ import annotations

import contextlib
import copy
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..checks import BadField, InputError
from ..core.phrases import line_of, shown
from . import documents
from .documents import Document, in_memory
from .quantities import Quantity, split_unit

if TYPE_CHECKING:
    from .tables.table import Found, Table

_SEARCHED_BYTES = 2**26  # of text, for JSON and for `name = value` lines
_JSON_START = re.compile(r'^\s?(?:\{\s*"|\[\s*[\[{])', re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[ \t#!]{0,80}([^\W\d][^=:\n]{0,80})[=:](.*)", re.MULTILINE)
_ONE_OF_SEVERAL = re.compile(r"\b([^\W\d]\w{0,80}) {0,20}= {0,20}([^\s,;]*)")
_AFTER_A_VALUE = re.compile(r"\s[#!(].*|(?:\+/-|\+-|±) ?\S+")  # a remark, or an uncertainty


class Contents(NamedTuple):
    name: str
    data: Any  # of JSON, YAML or a function; None for other files
    tables: Callable[[], list[Found]]
    text: str = ""  # of a text file
    log: str = ""  # the text around JSON, if that has no tables
    file: str = ""  # the path, if it is still there
    whole: str = ""  # all of a text file, unless it is too large to keep
    has_fields: bool = False  # it is a file of arrays, a mesh, or a list of particles

    def matched(self, pattern: str) -> Table:
        """Read the lines that a regular expression picks."""
        from .tables.matches import matched_table

        if self.whole:
            return matched_table(self.whole.split("\n"), pattern, self.name)
        if self.has_fields or not self.file:
            what = "no text, or over 64 MiB of it"
            raise BadField(f"this is for a log, and {self.name} has {what}; name a file", "match")
        with open(self.file, encoding="utf-8-sig", errors="replace") as stream:
            return matched_table(stream, pattern, self.name)

    def by_key(self) -> dict[str, Any] | None:
        """Flatten the document to its keys, with those of nested mappings as `outer.inner`."""
        if not isinstance(self.data, Mapping):
            return None
        flat: dict[str, Any] = {}
        waiting = [("", self.data)]
        for prefix, mapping in waiting:
            for key, value in mapping.items():
                if isinstance(value, Mapping) and split_unit(value).unit is None:
                    waiting.append((f"{prefix}{key}.", value))
                elif isinstance(value, list) and value and all(type(row) is dict for row in value):
                    names = dict.fromkeys(name for row in value[:1000] for name in row)
                    columns = {name: [row.get(name) for row in value] for name in names}
                    # A key that comes so late is rare, and has only the rows that give it.
                    for row in value[1000:]:
                        for name in (name for name in row if name not in names):
                            columns.setdefault(name, []).append(row[name])
                    waiting.append((f"{prefix}{key}.", columns))
                else:
                    flat[f"{prefix}{key}"] = value
        return self._with_strays(flat, self.log) if self.log else flat

    def _with_strays(self, columns: dict[str, Any], text: str) -> dict[str, Any]:
        """Note the lines of a log that give NaN or infinity, which no column may have taken."""
        from .tables.table import Table

        table = Table(columns)
        table.not_finite = list(self._strays(text))
        return table

    def _strays(self, text: str) -> Iterator[str]:
        from .tables.cells import NOT_FINITE, mentions_not_finite
        from .tables.logs import Log

        lines = text.split("\n") if NOT_FINITE.search(text) else []
        log = Log(lambda: lines, filter(mentions_not_finite, lines))
        is_above = bool(self.log)  # the JSON
        for number, line in enumerate(lines, 1):
            is_json = bool(self.log and _JSON_START.match(line))
            is_above &= not is_json
            is_read = is_json and line.lstrip().startswith("{")
            is_skipped = is_read or line.lstrip().startswith("#") or not mentions_not_finite(line)
            if not is_skipped and log.reports_not_finite(line, may_be_a_setting=is_above):
                yield f"{line_of(self.name, number)}: {shown(line.strip())}"

    def beside_tables(self) -> list[str]:
        """List where a document, or the log around it, has NaN or infinity that is in no table."""
        from .tables.structured import not_finite_in

        return [*not_finite_in(self.data), *self._strays(self.log)]

    def assignments(self) -> dict[str, Any]:
        """Read columns from lines such as `energy = -1.5 eV`. A damaged value stays, as text."""
        from .tables.cells import Spelling

        spelling = Spelling([], None)
        found: dict[str, list[Quantity]] = {}
        for line in _ASSIGNMENT.finditer(self.text):
            pairs = _ONE_OF_SEVERAL.findall(line[0]) if "=" in line[2] else [line.groups()]
            for name, rest in pairs:
                written, *unit = _AFTER_A_VALUE.sub("", rest).split() or [""]
                try:
                    value = Quantity(spelling.value(written), " ".join(unit) or None)
                except ValueError:
                    value = Quantity(rest.strip())
                found.setdefault(" ".join(name.split()), []).append(value)
        columns = {}
        for name, values in found.items():
            numbers, units = zip(*values, strict=True)
            is_alike = len(set(units)) == 1
            columns[name] = Quantity(list(numbers), units[0]) if is_alike else values
        return self._with_strays(columns, self.text)


def in_values(data: Any) -> Contents:
    if not isinstance(data, Mapping | list) and not getattr(data, "ndim", 0):
        raise InputError(
            f"the function returned {shown(data)}; return a mapping such as {{'energy': value}}, "
            "or name the file that it writes"
        )
    return _in_document(in_memory(data))


def in_file(file: str, name: str | None = None) -> Contents:
    """Read a file's contents, its text at once as it may go. Messages call the file `name`."""
    if file.lower().endswith(documents.DATA_SUFFIXES):
        contents = _in_document(documents.read_data(file))
        is_rows = isinstance(contents.data, list) and file.lower().endswith((".jsonl", ".ndjson"))
        text = _text_of(file) if is_rows else ""
        return contents._replace(log=text) if text.lstrip().startswith("{") else contents
    from . import tables
    from .tables.formats import DUMP, format_of

    kind = format_of(file)
    if kind and not name:
        found = tables.find_tables(file)
        return Contents(file, None, lambda: found, file=file, has_fields=True)
    if kind and kind != DUMP:  # the file is about to go
        found = [_loaded(each) for each in tables.find_tables(file)]
        return Contents(name or file, None, lambda: found)
    text = _text_of(file)
    return _in_text(file, name or file, text)._replace(file="" if name else file, whole=text)


def _loaded(found: Found) -> Found:
    table = found.load()
    return found._replace(load=partial(copy.copy, table))


def _in_text(file: str, name: str, text: str) -> Contents:
    from . import tables
    from .tables.text import in_stream

    ends_in_json = text.rstrip().endswith(("}", "]"))
    # The lines of indented JSON can look like rows, so only the log above it is searched.
    if ends_in_json and (whole := _json_in(text, name)):
        document, log = whole
        return _beside(document, in_stream(io.StringIO(log), name), log)
    found = tables.find_tables(file, name, as_text=True)
    if not found and not ends_in_json and (whole := _json_in(text, name)):
        return _beside(whole[0], [], text)
    if (ends_in_json or not found) and (rows := documents.from_json_lines(text, name)):
        return _beside(rows, found, text)
    return Contents(name, None, lambda: found, text)


def _beside(document: Document, found: list[Found], log: str) -> Contents:
    """Join the JSON in a log with the log's own tables."""
    if not found:
        return _in_document(document)._replace(log=log)
    return Contents(document.file, document.data, cache(lambda: found + _tables(document)), log)


def _text_of(file: str) -> str:
    """Read a file's text, or none if it is so large that it is only searched for tables."""
    try:
        if os.path.getsize(file) > _SEARCHED_BYTES:
            return ""
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_SEARCHED_BYTES)
    except OSError as problem:
        raise documents.unreadable(file, problem) from None


def _json_in(text: str, name: str) -> tuple[Document, str] | None:
    """Find the one JSON value that a program printed, and what it logged before that."""
    if start := _JSON_START.search(text):
        log, end = text[: start.start()], max(text.rfind("}"), text.rfind("]")) + 1
        with contextlib.suppress(InputError):
            blank = "\n" * log.count("\n")
            return documents.from_json(blank + text[len(log) : end], name), log
    return None


def _in_document(document: Document) -> Contents:
    return Contents(document.file or "the values", document.data, cache(partial(_tables, document)))


def _tables(document: Document) -> list[Found]:
    from .tables.structured import in_data

    return in_data(document)

"""What a file or a function gave: a document, tables, or both. Only tables need numpy."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import documents
from ..checks import InputError
from ..documents import Document, in_memory
from ..quantities import Quantity, split_unit

if TYPE_CHECKING:
    from ..tables.table import Found

_END_BYTES = 2**24  # of a log, in which JSON and `name = value` lines are looked for
_ASSIGNMENT = re.compile(
    r"^[ \t#!]{0,80}([^\W\d][^=:\n]{0,80})[=:][ \t]{0,80}"
    r"(\S{1,80})( [^\s(]\S{0,30})?[ \t\r]{0,80}$",
    re.MULTILINE,
)


class Contents(NamedTuple):
    name: str
    data: Any  # of JSON, YAML or a function; None for other files
    tables: Callable[[], list[Found]]
    end: str = ""  # of a text file

    def by_key(self) -> dict[str, Any] | None:
        """The document's own keys, with those of nested mappings as `outer.inner`."""
        if not isinstance(self.data, Mapping):
            return None
        flat: dict[str, Any] = {}
        waiting = [("", self.data)]
        for prefix, mapping in waiting:
            for key, value in mapping.items():
                if isinstance(value, Mapping) and split_unit(value).unit is None:
                    waiting.append((f"{prefix}{key}.", value))
                else:
                    flat[f"{prefix}{key}"] = value
        return flat

    def assignments(self) -> dict[str, Any]:
        """From lines such as `energy = -1.5 eV`; the last of a name counts, even if damaged."""
        from ..tables.cells import Spelling

        spelling, values = Spelling([], None), {}
        for name, number, unit in _ASSIGNMENT.findall(self.end):
            try:
                value: Any = Quantity(spelling.value(number), unit.strip() or None)
            except ValueError:
                value = number + unit
            values[" ".join(name.split())] = value
        return values


def in_values(data: Any) -> Contents:
    if data is None:
        raise InputError(
            "the function returned None; return the values, or name the file it writes"
        )
    return _in_document(in_memory(data))


def in_file(file: str, name: str | None = None) -> Contents:
    """`name` stands for a temporary file in messages. Text is read now, as the file may go."""
    if file.lower().endswith((".json", *documents.YAML_SUFFIXES)):
        return _in_document(documents.read_data(file))
    from .. import tables

    name = name or file
    end = _end_of(file) if tables.is_text(file) else ""
    # A program may log first, and print its results as JSON last.
    starts = [
        match.start() for match in re.finditer(r'^\s?(?:\{\s*"|\[\s*[\[{])', end, re.MULTILINE)
    ]
    for start in dict.fromkeys(
        starts[:1] + starts[-1:] if end.rstrip().endswith(("}", "]")) else []
    ):
        try:
            return _in_document(
                documents.from_json("\n" * end.count("\n", 0, start) + end[start:], name)
            )
        except InputError:
            continue
    found = tables.find_tables(file, name)
    return Contents(name, None, lambda: found, end)


def _in_document(document: Document) -> Contents:
    return Contents(document.file or "the values", document.data, cache(partial(_tables, document)))


def _tables(document: Document) -> list[Found]:
    from ..tables.structured import in_data

    return in_data(document)


def _end_of(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            stream.seek(max(0, os.path.getsize(file) - _END_BYTES))
            return stream.read(_END_BYTES).decode("utf-8-sig", errors="replace")
    except OSError as problem:
        raise documents.unreadable(file, problem) from None

"""`kind: data`: assertions on the columns of any table."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.documents import in_memory
from ...inputs.shapes import Shape, record, validate
from ..cards.findings import as_mapping
from ..entry import Entry
from ..sources import TABLE_KEYS, ValueSource
from .claims import KEYS, DataChecks

REQUIRED: dict[str, Shape] = {}
OPTIONAL = {**TABLE_KEYS, **KEYS}


def prepare(entry: Entry) -> Callable[[], Report]:
    source = ValueSource(
        {key: entry.fields[key] for key in TABLE_KEYS if key in entry.fields}, entry
    )
    checks = DataChecks(entry.fields, entry.document, entry.path)

    def run() -> Report:
        with entry.blaming():
            names, everything = checks.wanted
            return source.noted(checks.run(source.columns(names, everything=everything)))

    return run


@stating
def run_data_checks(table: Mapping[str, Any] | str | os.PathLike[str], **claims: Any) -> Report:
    """Check a table, or the one in a file. The keywords are the assertions of `kind: data`."""
    validate(claims, record({}, KEYS), in_memory(claims))
    if isinstance(table, str | os.PathLike):
        return prepare(Entry.alone({**claims, "file": os.fspath(table)}))()
    checks = DataChecks(claims, in_memory(claims), ())
    return checks.run(as_mapping("table", table, "names to columns"))

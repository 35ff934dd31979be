"""`kind: data`: assertions on the columns of any table."""

from __future__ import annotations

from collections.abc import Callable

from ..data.claims import KEYS, DataChecks
from ..report import Report
from ..shapes import Shape
from .entry import Entry
from .sources import TABLE_KEYS, Source

REQUIRED: dict[str, Shape] = {}
OPTIONAL = {**TABLE_KEYS, **KEYS}


def prepare(entry: Entry) -> Callable[[], Report]:
    source = Source({key: entry.fields[key] for key in TABLE_KEYS if key in entry.fields}, entry)
    checks = DataChecks(entry.fields, entry.document, entry.path)

    def run() -> Report:
        with entry.blaming():
            names, everything = checks.wanted
            return source.noted(checks.run(source.columns(names, everything=everything)))

    return run

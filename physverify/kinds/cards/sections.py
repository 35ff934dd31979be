"""The four forms of values that a principle card checks, for specs and for `verify` alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import physverify

from ...core.report import Report
from ..entry import Entry
from ..sources import ValueSource, is_source
from .card import Card

Checker = Callable[[], Report]


def prepare(key: str, entry: Entry, card: Card) -> Checker:
    return SECTIONS[key](entry, entry.fields[key], card)


def columns_used(key: str, card: Card) -> list[str]:
    conditions = card.get("seriesConditions")
    parts = (part for each in conditions for part in (each, each.get("where")) if part)
    return {
        "output": list(card.envelopes),
        "series": list(dict.fromkeys(part["of"] for part in parts)),
        "refinement": ["h", "n", "error"],
        "methods": list(card.get("crossMethodTolerances")),
    }[key]


def _output(entry: Entry, written: Any, card: Card) -> Checker:
    source, keys = ValueSource(written, entry, "output"), columns_used("output", card)
    return lambda: source.noted(physverify.run_usce_checks(source.values(keys, card), card))


def _series(entry: Entry, written: Any, card: Card) -> Checker:
    source, needed = ValueSource(written, entry, "series"), columns_used("series", card)
    return lambda: source.noted(physverify.run_series_checks(source.columns(needed, card), card))


def _refinement(entry: Entry, written: Any, card: Card) -> Checker:
    source = ValueSource(written, entry, "refinement")
    sizes = {key: entry.fields[key] for key in ("scale", "floor") if key in entry.fields}
    return lambda: source.noted(physverify.run_convergence_check(source.pairs(), card, **sizes))


def _methods(entry: Entry, written: Any, card: Card) -> Checker:
    keys = columns_used("methods", card)
    if is_source(written) or not isinstance(written, Mapping):
        whole = ValueSource(written, entry, "methods")
        return lambda: whole.noted(physverify.run_agreement_checks(whole.by_method(), card))
    sources = {
        method: ValueSource(each, entry, "methods", method) for method, each in written.items()
    }

    def check() -> Report:
        outputs = {method: source.values(keys, card) for method, source in sources.items()}
        report = physverify.run_agreement_checks(outputs, card)
        for source in sources.values():
            source.noted(report)
        return report

    return check


SECTIONS: dict[str, Callable[[Entry, Any, Card], Checker]] = {
    "output": _output,
    "series": _series,
    "refinement": _refinement,
    "methods": _methods,
}

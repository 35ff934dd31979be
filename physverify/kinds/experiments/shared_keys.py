"""What the experimental kinds share. Their work is imported only when one of them runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from ...checks import Result
from ...core.report import Report
from ...inputs.shapes import (
    FORMULA,
    NAME,
    SWITCH,
    Shape,
    either,
    list_of,
    mapping_of,
    matching,
    pair_of,
    record,
    validate,
)
from ..cards.findings import report_on
from ..entry import Entry
from ..solvers import plain

_EXPRESSION = either({**FORMULA, "title": "an expression"}, SWITCH)
_EXPRESSIONS = either(_EXPRESSION, list_of(_EXPRESSION), mapping_of(_EXPRESSION))
_RANGE = record({}, {"min": FORMULA, "max": FORMULA, "values": list_of(_EXPRESSION)})
_SORT = matching("^([Bb]ool(ean)?|[Ii]nt(eger)?)$", "bool or int")
_LANGUAGE = matching(
    "^([Pp]ython|[Jj]ava[Ss]cript|[Tt]ype[Ss]cript)$", "python, javascript or typescript"
)
EXPRESSION_KEYS: dict[str, Shape] = {
    "language": _LANGUAGE,
    "variables": mapping_of(either(_SORT, pair_of(FORMULA, "[min, max]"), _RANGE)),
    "baseline": _EXPRESSION,
    "candidate": _EXPRESSION,
    "assumptions": _EXPRESSIONS,
    "properties": _EXPRESSIONS,
    "relations": mapping_of(record({"transform": mapping_of(_EXPRESSION)}, {"expect": NAME})),
    "regression_test": NAME,
}


def require_a_claim(entry: Entry) -> None:
    sides = [key for key in ("baseline", "candidate") if key in entry.fields]
    claims = any(entry.fields.get(key) not in (None, [], {}) for key in ("properties", "relations"))
    if len(sides) + claims < 2:
        raise entry.error(
            "give baseline and candidate; or one of them, with properties or relations"
        )


def prepare(entry: Entry, module: str) -> Callable[[], Report]:
    def run() -> Report:
        from .terms import Abstain
        from .verdicts import abstained

        folders = dict.fromkeys(("baseline", "candidate", "tool", "test"), entry.around.folder)
        work = import_module(f".{module}", __package__)
        try:
            with entry.blaming():
                results: list[Result] = work.check(
                    entry.fields, {**folders, **entry.around.elsewhere}
                )
        except Abstain as why:
            results = [abstained(why)]
        for result in results:
            if path := result.evidence.pop("path", None):
                result.location = entry.document.locate((*entry.path, *path))
        return Report(results)

    return run


def run_directly(kind: Any, keys: Mapping[str, Any]) -> Report:
    """For a caller in Python, to whom a refutation is a failure like any other."""
    entry = Entry.alone({key: plain(value) for key, value in keys.items() if value is not None})
    validate(entry.fields, record(kind.REQUIRED, kind.OPTIONAL), entry.document)
    name, results = kind.__name__.rpartition("kind_")[2], kind.prepare(entry)().results
    for result in results:
        result.family = result.family or name
    return Report(report_on(name, results).results)

"""`kind: data` checks assertions on the columns of any table."""

import copy
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ...checks import Result
from ...core.report import Report
from ...core.statements import stating
from ...inputs.contents import Contents
from ...inputs.documents import in_memory
from ...inputs.shapes import NAME, either, list_of, record, validate
from ...numerics.precision import DEFAULT_FLOOR
from .. import strengths
from ..baselines.key import BASELINE
from ..cards.findings import as_mapping, report_on
from ..checkers import over_matrix
from ..common_keys import MATCH, TABLE_KEYS, WHERE
from ..entry import Entry
from ..record import Key, Kind, Run
from ..sources import ValueSource
from ..strengths import (
    LESS,
    MORE,
    NOT_CLAIMED,
    SCALE_SLACK,
    TOLERANCE_SLACK,
    Strength,
    Written,
    more_fields,
)
from . import meanings
from .assertion import DEFAULT_RTOL
from .claims import KEYS, DataChecks


def tighter_assertions(key: Written) -> Iterator[Strength]:
    """Tighter tolerances and bounds are stricter. Assertions are read whole, as keys combine."""
    if key.value is None:
        return
    parameters = key.fields.get("parameters", {})
    for _, rule, subject, options in DataChecks(Entry.alone(key.fields)).written:
        about, rtol = f"of `{rule}: {subject}`", DEFAULT_RTOL
        if rule in ("bounded", "monotone"):  # these are meant exactly
            rtol = DEFAULT_FLOOR if "scale" in options else 0
        for name, default in (("rtol", rtol), ("atol", 0)):
            value = options.get(name, default)
            yield Strength(f"{name} {about}", value, LESS, slack=TOLERANCE_SLACK)
        scale = strengths.number(options.get("scale"), parameters)
        yield Strength(f"scale {about}", scale, LESS, NOT_CLAIMED, SCALE_SLACK)
        if rule == "bounded":
            yield from strengths.of_bounds(f"of {subject}", options, parameters)
        if direction := options.get("direction"):
            yield Strength(f"{subject}", direction.startswith("strictly"), MORE, words=direction)


def _prepare(entry: Entry) -> Run:
    fields = entry.fields
    source = ValueSource({key: fields[key] for key in _SOURCE_KEYS if key in fields}, entry)
    checks = DataChecks(entry)

    def asserted(contents: Contents) -> list[Result]:
        # Each assertion about a field has the table of that field's own points.
        groups: dict[int | None, list[int]] = {}
        for index in range(len(checks.written)):
            names, everything = _part(checks, [index]).wanted
            is_alone = contents.has_fields and not everything and source.meeting(contents, names)
            groups.setdefault(index if is_alone else None, []).append(index)
        results: dict[int, Result] = {}
        for indices in groups.values():
            part = _part(checks, indices)
            report = part.run(source.columns_in(contents, *part.wanted, part.bare))
            results |= dict(zip(indices, report.results, strict=False))
        return [results[index] for index in sorted(results)]

    def run() -> Report:
        with entry.blaming():
            results = asserted(contents := source.produce())
            if "baseline" in fields:
                names = {*checks.wanted.names, *_listed(fields.get("fields", []))}
                table = source.columns_in(contents, names, "fields" not in fields, names)
                results += checks.against_the_baseline(table)
            return source.noted(report_on("data", results))

    return run


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _part(checks: DataChecks, indices: list[int]) -> DataChecks:
    part = copy.copy(checks)
    part.written = [checks.written[index] for index in indices]
    return part


_SOURCE_KEYS = {**TABLE_KEYS, "match": MATCH}
_ASSERTIONS = {name: Key(shape, tighter_assertions) for name, shape in KEYS.items()}
_STORING = {"baseline": BASELINE, "fields": Key(either(NAME, list_of(NAME, 1)), more_fields)}
DATA = Kind(
    {**_SOURCE_KEYS, **_ASSERTIONS, **_STORING, "where": WHERE}, _prepare, meanings=meanings.DATA
)


@stating
def run_data_checks(table: Mapping[str, Any] | str | os.PathLike[str], **claims: Any) -> Report:
    """Check a table, or the one in a file. The keywords are the assertions of `kind: data`."""

    def run(keys: dict[str, Any]) -> Report:
        shapes = KEYS | {name: key.shape for name, key in _STORING.items()}
        validate(keys, record({}, shapes), in_memory(keys))
        if isinstance(table, str | os.PathLike):
            return _prepare(Entry.alone({**keys, "file": os.fspath(table)}))()
        checks, columns = (
            DataChecks(Entry.alone(keys)),
            as_mapping("table", table, "names to columns"),
        )
        results = checks.run(columns).results if checks.written else []
        results += checks.against_the_baseline(columns) if "baseline" in keys else []
        return report_on("data", results)

    return over_matrix("data", claims, run)

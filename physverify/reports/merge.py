"""Read JSON reports back, and make one report of them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..checks import HIGH, NONE, SEVERITIES, STATUSES, InputError, OrderResult, Result
from ..core.locations import Location
from ..core.phrases import counted, listed
from ..core.reasons import result_for
from ..core.report import Change, FunctionalTests, Report, Review, Shard, could_not_check
from ..inputs import documents
from ..inputs.shapes import (
    ANYTHING,
    COUNT,
    SWITCH,
    TEXT,
    WHOLE,
    Shape,
    either,
    having,
    list_of,
    mapping_of,
    one_of,
    validate,
)
from . import text
from .json_report import SCHEMA_VERSION

_NULL: Shape = {"type": "null", "title": "null"}
_NUMBER: Shape = {"type": ["number", "null"], "title": "a number"}
_NUMBERS = list_of(_NUMBER)
# The fields of a check that are read back as they stand: those that it must have, and the others.
_NAMES = ("id", "spec", "family", "label", "reason", "message")
_DETAILS = ("advice", "output", "evidence", "diagnosis", "plots")


# Each may have other keys too, as later releases add fields.
_CHECK = having(
    {
        **dict.fromkeys(_NAMES, TEXT),
        "status": one_of(*STATUSES),
        "severity": one_of(*SEVERITIES),
        "tested": SWITCH,
    },
    **dict.fromkeys(("advice", "output", "acceptance"), TEXT),
    **dict.fromkeys(("expected_order", "observed_order", "seconds"), _NUMBER),
    **dict.fromkeys(("location", "solver"), either(_NULL, having({"file": TEXT, "line": WHOLE}))),
    evidence=mapping_of(ANYTHING),
    diagnosis=list_of(ANYTHING),
    plots=list_of(ANYTHING),
    h=_NUMBERS,
    error=_NUMBERS,
)
_REMOVED = having({"id": TEXT, "status": TEXT})
_REPORT = having(
    {"schema_version": COUNT, "fail_on": one_of(*SEVERITIES[1:]), "checks": list_of(_CHECK)},
    source=TEXT,
    highlights=list_of(TEXT),
    shard=either(_NULL, having({"number": COUNT, "of": COUNT, "suite": TEXT})),
    functional=either(_NULL, having({"passed": WHOLE, "failed": list_of(TEXT), "skipped": WHOLE})),
    base=either(_NULL, having({"ref": TEXT, "trusted": SWITCH, "removed": list_of(_REMOVED)})),
)


def merged(files: Sequence[str]) -> Report:
    """Merge JSON reports, and decide the gate anew by the strictest of their policies."""
    reports, trouble, closed = [], [], []
    for file in files:
        try:
            report, was_closed = read(file)
            reports.append((file, report))
            closed += [file] if was_closed else []
        except InputError as problem:
            trouble.append(could_not_check(file, str(problem), problem.location))
    trouble += (could_not_check("shards", words) for words in _mismatches(reports))
    parts = [report for _, report in reports]
    results: dict[str, Result] = {}
    for result in (each for part in parts for each in part.results):
        twins = results.get(result.id, result), result  # of those, the worse counts
        results[result.id] = max(twins, key=lambda each: SEVERITIES.index(each.severity))
    whole = Report([*trouble, *results.values()])
    whole.specs = tuple(dict.fromkeys(spec for part in parts for spec in part.specs))
    whole.fail_on = min((part.fail_on for part in parts), key=SEVERITIES.index, default=HIGH)
    whole.strict = any(part.strict for part in parts)
    if tests := list(dict.fromkeys(part.functional for part in parts if part.functional)):
        failed = tuple(name for each in tests for name in each.failed)
        passed, skipped = sum(each.passed for each in tests), sum(each.skipped for each in tests)
        whole.functional = FunctionalTests(passed, failed, skipped)
    if reviews := [part.review for part in parts if part.review]:
        whole.review = reviews[0]._replace(
            changes={key: change for each in reviews for key, change in each.changes.items()},
            excused={key for each in reviews for key in each.excused},
            removed=[result for each in reviews for result in each.removed],
            is_trusted=all(each.is_trusted for each in reviews),
        )
    for file in closed if whole.passed else ():
        why = " ".join(text.other_blockers(dict(reports)[file]))
        names = {"id": f"run::{file}", "family": "run", "label": file}
        whole.results.append(
            result_for("nothing-checked", f"its own gate was closed. {why}", **names)
        )
    lines = (line for part in parts for line in part.overview)
    whole.overview = [f"Merged {counted(len(parts), 'report')}.", *lines]
    return whole


def _mismatches(reports: Sequence[tuple[str, Report]]) -> Iterator[str]:
    shards = [(file, report.shard) for file, report in reports if report.shard]
    if len({shard[1:] for _, shard in shards}) > 1:
        names = listed(f"{file} ({shard.number}/{shard.of})" for file, shard in shards)
        yield f"these are shards of different runs, with other code, specs or N: {names}"
    elif shards:
        counts, total = Counter(shard.number for _, shard in shards), shards[0][1].of
        if missing := [f"{k}/{total}" for k in range(1, min(total, 10**6) + 1) if k not in counts]:
            yield f"no report is of shard {listed(missing)}; see whether its job ran"
        if repeated := [f"{f} ({s.number}/{total})" for f, s in shards if counts[s.number] > 1]:
            yield f"a shard is there more than once: {listed(repeated)}"
    plain = Counter(r.id for _, report in reports for r in report.results if r.spec)
    is_explained = len({shard.number for _, shard in shards}) < len(shards)
    if not is_explained and (twice := [key for key, count in plain.items() if count > 1]):
        yield f"these checks are in more than one report: {listed(twice, 3)}"


def read(file: str) -> tuple[Report, bool]:
    """Read a report, and say whether its gate was closed in a way that no other can mend."""
    document = documents.from_json(documents.read_text(file, documents.MAX_JSON_DATA_BYTES), file)
    validate(data := document.data, _REPORT, document)
    if data["schema_version"] > SCHEMA_VERSION:
        raise document.error("a later physverify wrote this; merge it with that one")
    report = Report(list(map(_result, data["checks"])), fail_on=data["fail_on"])
    report.specs = tuple(filter(None, data.get("source", "").split(", ")))
    report.strict, report.overview = bool(data.get("strict")), data.get("highlights", ())
    if shard := data.get("shard"):
        report.shard = Shard(shard["number"], shard["of"], shard["suite"])
    if tests := data.get("functional"):
        failed = tuple(tests["failed"])
        report.functional = FunctionalTests(tests["passed"], failed, tests["skipped"])
    if base := data.get("base"):
        changed = (each for each in data["checks"] if each.get("change"))
        report.review = Review(
            base["ref"],
            base.get("commit"),
            {each["id"]: Change(each["change"], each.get("change_note", "")) for each in changed},
            {each["id"] for each in data["checks"] if each.get("excused") is True},
            [Result(each["status"], id=each["id"]) for each in base["removed"]],
            base["trusted"],
        )
    # Which shard has the specs that test something is chance.
    is_idle_shard = (
        report.shard and report.nothing_tested and replace(report, permissive=True).passed
    )
    return report, not is_idle_shard and not (report.passed and data.get("passed", True))


def _result(check: Mapping[str, Any]) -> Result:
    def number(value: float | None) -> float:
        return math.nan if value is None else value

    place, severity = check.get("location"), check["severity"]
    fields = {key: check[key] for key in (*_NAMES, *_DETAILS) if key in check}
    fields["location"] = place and Location(place["file"], place["line"])
    fields["solver"] = (solver := check.get("solver")) and Location(solver["file"], solver["line"])
    fields["failure_severity"] = HIGH if severity == NONE else severity
    fields["supports_claim"], fields["cached"] = check["tested"], check.get("cached") is True
    fields["seconds"] = check.get("seconds") or 0.0
    if isinstance(orders := fields.get("evidence", {}).get("orders"), list):
        fields["evidence"]["orders"] = list(map(number, orders))
    if "h" not in check:
        return Result(check["status"], **fields)
    expected, fitted = (number(check.get(key)) for key in ("expected_order", "observed_order"))
    hs, errors = (tuple(map(number, check.get(key, ()))) for key in ("h", "error"))
    fields |= {"hs": hs, "errors": errors, "acceptance": check.get("acceptance", "")}
    return OrderResult(check["status"], expected=expected, fitted=fitted, **fields)

"""The JSON report. docs/reports.md lists its fields."""

import json
import math
import re
from collections import Counter
from typing import Any

from .. import __version__
from ..checks import SKIP, OrderResult, Result
from ..core.report import Report, Review
from . import text
from .causes import causes_of

SCHEMA_VERSION = 1

_PLOT_DEPTH = (
    8  # what is nested deeper is no part of a plot, and could stop `merge` from reading it
)
# No string holds a line break, so this matches only lists.
_NUMBERS = re.compile(r'\[(?:\n +(?:[-+.\de]+|null|"nan"|"-?inf"),?)+\n +\]')

_CLAIMS = {
    "mms": "the solver converges to a manufactured solution at the claimed order",
    "reference": "the solver converges to an independent solution at the claimed order",
    "invariant": "the solver keeps a conserved quantity to the claimed order",
    "limit": "the solver reproduces a known limiting case",
    "patch": "the solver reproduces, to round-off, a solution that it should get exactly",
}


def render(report: Report) -> str:
    document = as_dict(report)
    for check, result in zip(document["checks"], report.results, strict=True):
        check["plots"] = _stored(result.plots) if isinstance(result.plots, list | tuple) else []
    written = json.dumps(document, indent=2, allow_nan=False)
    written = _NUMBERS.sub(lambda match: "".join(match[0].split()), written)
    return text.json_without_commands(written) + "\n"


def as_dict(report: Report) -> dict[str, Any]:
    """Give all but the plots, which only a file has room for."""
    results, tests = report.results, report.functional
    document = {
        "schema_version": SCHEMA_VERSION,
        "physverify": __version__,
        "source": ", ".join(report.specs),
        "passed": report.passed,
        "complete": not report.incomplete,
        "severity": report.severity,
        "fail_on": report.fail_on,
        "strict": report.strict,
        "shard": report.shard and report.shard._asdict(),
        "score": report.score,
        "summary": {
            "total": len(results),
            "ok": sum(result.ok for result in results),
            "not_ok": sum(result.failed for result in results),
            "skipped": sum(result.status == SKIP for result in results),
            "by_status": dict(Counter(result.status for result in results)),
        },
        "blockers": text.other_blockers(report),
        "functional": tests and {**tests._asdict(), "pass_rate": tests.pass_rate},
        "causes": [
            {"message": each.headline, "checks": [result.id for result in each.results]}
            for each in causes_of(report)
        ],
        "highlights": list(report.overview),
        "not_cached": dict(report.not_cached),
        "base": report.review and _base(report.review),
        "checks": [_check(result) | _change(report.review, result) for result in results],
        "note": text.NOTE,
    }
    portable: dict[str, Any] = finite(document)
    return portable


def _base(review: Review) -> dict[str, Any]:
    removed = [{"id": result.id, "status": result.status} for result in review.removed]
    names = {"ref": review.ref, "commit": review.commit}
    return {**names, "trusted": review.is_trusted, "removed": removed}


def _change(review: Review | None, result: Result) -> dict[str, Any]:
    if review is None:
        return {}
    kind, words, before = review.changes.get(result.id, (None, "", None))
    base: dict[str, Any] | None = None
    if before is not None:
        base = {"id": before.id, "status": before.status, "reason": before.reason}
        if isinstance(before, OrderResult):
            base |= {"observed_order": before.fitted, "h": before.hs, "error": before.errors}
    is_excused = result.id in review.excused and not result.ok
    return {"change": kind, "change_note": words, "base": base, "excused": is_excused}


def _check(result: Result) -> dict[str, Any]:
    entry = {
        "id": result.id,
        "spec": result.spec,
        "family": result.family,
        "label": result.label,
        "status": result.status,
        "ok": result.ok,
        "verdict": result.verdict,
        "severity": result.severity,
        "tested": bool(result.tested),
        "reason": result.reason,
        "message": result.message,
        "advice": result.advice,
        "location": result.location and result.location._asdict(),
        "solver": result.solver and result.solver._asdict(),
        "seconds": result.seconds,
        "claim": _CLAIMS.get(result.family, ""),
        "cached": result.cached,
        "diagnosis": result.diagnosis,
        "evidence": result.evidence,
        "output": result.output,
    }
    if isinstance(result, OrderResult):
        entry |= {"expected_order": result.expected, "observed_order": result.fitted}
        entry |= {"h": result.hs, "error": result.errors}
        if result.acceptance:
            entry["acceptance"] = result.acceptance
    return entry


def _stored(value: Any, depth: int = _PLOT_DEPTH) -> Any:
    """Spell out the numbers that are not finite, as `null` in a plot is an empty bin."""
    if isinstance(value, dict):
        return {finite(str(k)): _stored(v, depth - 1) for k, v in value.items() if depth}
    if isinstance(value, list | tuple):
        return [_stored(item, depth - 1) for item in value if depth]
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, int | None)
    return value if is_plain else finite(str(value))


def finite(value: Any) -> Any:
    """Replace NaN and infinity, which JSON lacks, and lone surrogates, which readers refuse."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value

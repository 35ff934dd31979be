"""SARIF 2.1.0, for code scanning: a result for each check that did not pass."""

from __future__ import annotations

import json
import posixpath
from typing import Any
from urllib.parse import quote

from .. import __version__
from ..checks import Result
from ..core.locations import Location
from ..core.report import Report
from . import text

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_GATE = "gate-closed"  # the rule for what closes the gate apart from the checks
_MOST_TEXT = 4000


def render(report: Report) -> str:
    results = [_result(report, each) for each in report.results if not each.ok]
    results += [
        _entry(_GATE, "error", blocker, _fallback(report))
        for blocker in text.other_blockers(report)
    ]
    rules = list(dict.fromkeys(each["ruleId"] for each in results))
    for each in results:
        each["ruleIndex"] = rules.index(each["ruleId"])
    driver = {"name": "physverify", "version": __version__, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": not report.incomplete, "exitCode": report.exit_code}
        ],
        "results": results,
    }
    document = json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)
    return document.replace("##[", "#\\u0023[") + "\n"  # a CI runner obeys that in a log


def _rule(reason: str) -> dict[str, Any]:
    words = reason.replace("-", " ").capitalize()
    meaning = f"See `{reason}` among the reasons in physverify's docs/reports.md."
    return {
        "id": reason,
        "shortDescription": {"text": words},
        "fullDescription": {
            "text": f"physverify's checks of physical correctness: {words.lower()}."
        },
        "help": {"text": meaning},
    }


def _result(report: Report, result: Result) -> dict[str, Any]:
    level = "error" if report.blocks(result) else "warning" if result.failed else "note"
    words = "\n".join([text.first_line(result), *text.details(result)])
    place = result.location or (Location(result.spec) if result.spec else None)
    where = text.in_repository(report, place) if place else _fallback(report)
    return _entry(text.one_line(result.reason) or "reported-by-spec", level, words, where)


def _fallback(report: Report) -> Location:
    """Code scanning refuses a result that has no place."""
    return text.in_repository(report, Location(next(iter(report.specs), "pyproject.toml")))


def _entry(rule: str, level: str, words: str, where: Location) -> dict[str, Any]:
    uri = quote(where.file, errors="surrogateescape")
    line = max(where.line, 1)
    location = {
        "artifactLocation": {"uri": f"file://{uri}" if posixpath.isabs(uri) else uri},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
    }
    # In a message, "[words](target)" is a link, and "{0}" a placeholder.
    plain = (
        text.shorten(words, _MOST_TEXT).replace("](", "\\](").replace("{", "{{").replace("}", "}}")
    )
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": plain},
        "locations": [{"physicalLocation": location}],
    }

"""SARIF 2.1.0, for code scanning: a result for each cause of failure, and for each warning."""

import json
import posixpath
from typing import Any
from urllib.parse import quote

from .. import __version__
from ..checks import Result
from ..core.locations import Location
from ..core.report import Report
from . import text
from .causes import causes_of

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_GATE = "gate-closed"  # the rule for what closes the gate apart from the checks
_MOST_TEXT = 4000


def render(report: Report) -> str:
    results = [_result(report, each.first, each.folded) for each in causes_of(report)]
    others = (each for each in report.results if not (each.ok or report.blocks(each)))
    results += [_result(report, each, []) for each in others]
    for blocker in text.other_blockers(report):
        results.append(_entry(_GATE, "error", blocker, _fallback(report)))
    rules = list(dict.fromkeys(each["ruleId"] for each in results))
    for each in results:
        each["ruleIndex"] = rules.index(each["ruleId"])
    driver = {"name": "physverify", "version": __version__, "rules": list(map(_rule, rules))}
    invocation = {"executionSuccessful": not report.incomplete, "exitCode": report.exit_code}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    document = json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)
    return text.json_without_commands(document) + "\n"


def _rule(reason: str) -> dict[str, Any]:
    words = reason.replace("-", " ").capitalize()
    in_full = f"physverify's checks of physical correctness: {words.lower()}."
    return {
        "id": reason,
        "shortDescription": {"text": words},
        "fullDescription": {"text": in_full},
        "help": {"text": f"See `{reason}` in physverify's docs/reasons.md."},
    }


def _result(report: Report, result: Result, folded: list[str]) -> dict[str, Any]:
    level = "error" if report.blocks(result) else "warning" if result.failed else "note"
    words = "\n".join([text.first_line(result), *folded, *text.details(result)])
    place = result.location or (Location(result.spec) if result.spec else None)
    where = text.in_repository(report, place) if place else _fallback(report)
    return _entry(text.one_line(result.reason) or "reported-by-spec", level, words, where)


def _fallback(report: Report) -> Location:
    """Choose a place for a result that has none, which code scanning would refuse."""
    return text.in_repository(report, Location(next(iter(report.specs), "pyproject.toml")))


def _entry(rule: str, level: str, words: str, where: Location) -> dict[str, Any]:
    uri = quote(where.file, errors="surrogateescape")
    line = max(where.line, 1)
    location = {
        "artifactLocation": {"uri": f"file://{uri}" if posixpath.isabs(uri) else uri},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
    }
    # In a message, "[words](target)" is a link, and "{0}" a placeholder.
    plain = text.shorten(words, _MOST_TEXT).replace("](", "\\](")
    plain = plain.replace("{", "{{").replace("}", "}}")
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": plain},
        "locations": [{"physicalLocation": location}],
    }

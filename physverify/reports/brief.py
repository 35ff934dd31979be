"""A few lines for a coding assistant: what did not pass, and why."""

from __future__ import annotations

import shlex
from collections import Counter

from ..checks import ERROR, Result
from ..report import DEADLINE, NOT_CHECKED, Report
from . import text

# With these, it stays under the 10,000 characters that Claude Code documents for a hook.
_MOST_LINES, _LONGEST_TITLE, _LONGEST_HEADLINE, _LONGEST_PLACE = 10, 150, 550, 150
_LONGEST_COMMAND = 400


def render(report: Report, folder: str = "") -> str:
    """`folder` is where the report's paths start, if the reader is elsewhere."""
    results = report.results
    others = [index for index in by_urgency(report) if not results[index].ok]
    shown = sorted(others[:_MOST_LINES], key=lambda k: (not report.blocks(results[k]), k))
    lines = [f"physverify: {_verdict(report, len(others))}"]
    lines += [f"- {_line(results[index])}" for index in shown]
    if more := len(others) - len(shown):
        lines.append(f"- and {more} more")
    lines += text.other_blockers(report)
    if folder:
        lines.append(f"Paths are from {text.shorten(text.one_line(folder), _LONGEST_PLACE)}.")
    if report.specs and not report.passed:
        specs = dict.fromkeys(result.spec for result in results if report.blocks(result))
        named = text.one_line(shlex.join(filter(None, specs)))
        named = f"{named} " if 0 < len(named) < _LONGEST_COMMAND else ""
        lines.append(f"Run `physverify run {named}--html report.html` for convergence plots.")
    return "\n".join(lines) + "\n"


def by_urgency(report: Report) -> list[int]:
    """The results' indices, so that a few of them tell of as many specs and causes as they can."""
    seen: Counter[tuple[object, ...]] = Counter()
    keys = []
    for result in report.results:
        standing = (not report.blocks(result), result.ok, result.reason == DEADLINE)
        lacks_cause = not (result.diagnosis or result.reason in NOT_CHECKED)
        seen[result.spec, standing, lacks_cause] += 1
        keys.append((standing, seen[result.spec, standing, lacks_cause], lacks_cause))
    return sorted(range(len(keys)), key=keys.__getitem__)


def _verdict(report: Report, not_passed: int) -> str:
    total = len(report.results)
    if not total:
        return "nothing was checked."
    checks = f"of {total} check{'s' * (total > 1)}"
    if not report.passed:
        return f"{not_passed} {checks} did not pass."
    if not any(result.tested for result in report.results):
        return "nothing was tested, so this is no evidence."
    return f"{total - not_passed} {checks} passed; the gate is open."


def _line(result: Result) -> str:
    headline = text.shorten(text.headline(result), _LONGEST_HEADLINE)
    line = f"{result.status} {text.shorten(text.title(result), _LONGEST_TITLE)}: {headline}"
    place = text.one_line(str(result.location or ""))
    if result.status == ERROR and result.reason != DEADLINE and place not in headline:
        line += f" (at {text.shorten(place, _LONGEST_PLACE)})"
    return line

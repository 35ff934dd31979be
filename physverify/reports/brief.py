"""A few lines for a coding assistant: what did not pass, and why."""

import shlex
from collections import Counter

from ..checks import ERROR, Result
from ..core.phrases import listed
from ..core.report import DEADLINE, NOT_CHECKED, Report
from . import text
from .causes import causes_of

# With these, it stays under the 10,000 characters that Claude Code documents for a hook.
_MOST_LINES, _LONGEST_HEADLINE, _LONGEST_PART, _LONGEST_COMMAND = 10, 420, 130, 400
_NAMED, _FAILED, _UNFINISHED, _WARNED, _PASSED = range(5)


def render(report: Report, folder: str = "") -> str:
    """Summarise a report. `folder` is where its paths start, if the reader is elsewhere."""
    results = report.results
    # A card checker's pass may be of less than was meant, and its message says so.
    others = [index for index in by_urgency(report) if report.permissive or not results[index].ok]
    alike = {id(cause.first): len(cause.results) - 1 for cause in causes_of(report)}
    others = [k for k in others if id(results[k]) in alike or not report.blocks(results[k])]
    shown = sorted(others[:_MOST_LINES], key=lambda k: (not report.blocks(results[k]), k))
    is_spread = len({results[index].spec for index in others}) > 1
    lines = [f"physverify: {_verdict(report)}"]
    for result in (results[index] for index in shown):
        more = alike.get(id(result))
        lines.append(f"- {_line(result, is_spread)}{f' (and {more} more alike)' if more else ''}")
    if rest := [results[index] for index in others[_MOST_LINES:]]:
        files = listed(dict.fromkeys(result.spec for result in rest if result.spec))
        where = f", in {text.shorten(text.one_line(files), _LONGEST_COMMAND)}" if files else ""
        lines.append(f"- and {len(rest)} more{where}")
    if report.permissive:
        said = (line for result in results for line in result.message.split("\n"))
        if unchecked := " ".join(dict.fromkeys(x for x in said if x.startswith("Not checked"))):
            lines.append(text.shorten(text.one_line(unchecked), _LONGEST_HEADLINE))
    lines += text.other_blockers(report)
    if folder:
        lines.append(f"Paths are from {text.shorten(text.one_line(folder), _LONGEST_COMMAND)}.")
    if report.specs and not report.passed:
        specs = dict.fromkeys(result.spec for result in results if report.blocks(result))
        named = text.one_line(shlex.join(filter(None, specs)))
        named = f"{named} " if 0 < len(named) < _LONGEST_COMMAND else ""
        lines.append(f"Run `physverify run {named}--html report.html` for convergence plots.")
    return "\n".join(lines) + "\n"


def by_urgency(report: Report) -> list[int]:
    """Order the results' indices so that the first few cover the most specs and causes."""
    seen: Counter[tuple[str, int]] = Counter()
    keys = []
    for result in report.results:
        if report.blocks(result):
            has_cause = result.diagnosis or result.reason in NOT_CHECKED
            rank = _UNFINISHED if result.reason == DEADLINE else _NAMED if has_cause else _FAILED
        else:
            rank = _PASSED if result.ok else _WARNED
        seen[result.spec, rank] += 1
        # Each spec's first failure comes before any spec's second.
        keys.append((max(rank, _FAILED), seen[result.spec, rank], rank))
    return sorted(range(len(keys)), key=keys.__getitem__)


def _verdict(report: Report) -> str:
    total, not_passed = len(report.results), sum(not result.ok for result in report.results)
    if all(result.family == "run" for result in report.results):
        return "nothing could be checked."
    checks = f"of {total} check{'s' if total > 1 else ''}"
    if not report.passed:
        return f"{not_passed} {checks} did not pass."
    if not any(result.tested for result in report.results):
        return "nothing was tested, so this is no evidence."
    return f"{total - not_passed} {checks} passed; the gate is open."


def _line(result: Result, is_spread: bool) -> str:
    headline = text.shorten(text.headline(result), _LONGEST_HEADLINE)
    line = f"{result.status} {_short(text.title(result))}: {headline}"
    place = text.one_line(str(result.location or ""))
    is_wanted = is_spread or result.status == ERROR
    if is_wanted and result.reason != DEADLINE and place not in headline:
        line += f" (at {_short(place)})"
    if result.status == ERROR and (printed := text.clean(result.output).strip().splitlines()):
        complaint = next((each for each in printed if "error" in each.lower()), printed[-1])
        line += f"; it printed: {_short(complaint)}"
    return line


def _short(words: str) -> str:
    return text.shorten(text.one_line(words), _LONGEST_PART)

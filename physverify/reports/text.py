"""The words that all formats share, cleaned of anything that is not text."""

import math
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Callable

from ..checks import ERROR, FAIL, INCONCLUSIVE, SKIP, OrderResult, Result
from ..core.locations import Location
from ..core.report import ANSWER, Report

NOTE = "A pass means that these checks found no fault; it does not prove the simulation correct."
STRICT_SKIP = "With --strict, a skipped check closes the gate."

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Control characters, those that reorder or break lines, and those that XML or UTF-8 forbid.
_NOT_TEXT = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_JUDGED = {"orders", "set_aside"}  # the evidence of a study that the judge saw
_SHOWN_OUTPUT_LINES = 30
_SHOWN_TEST_NAMES = 10


def clean(text: str) -> str:
    text = _TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def without_commands(markup: str) -> str:
    """Escape whatever a CI runner would obey if this XML or HTML were printed in its log."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1&#58;:", markup).replace("##[", "#&#35;[")


def json_without_commands(document: str) -> str:
    """Escape the "##[" that a CI runner would obey if the JSON were printed in its log."""
    return document.replace("##[", "#\\u0023[")


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def title(result: Result) -> str:
    return one_line(f"[{result.family}] {result.label}")


def headline(result: Result) -> str:
    return one_line(clean(result.message).strip().partition("\n")[0]) or result.status


def first_line(result: Result) -> str:
    line = f"{result.status} {title(result)}: {headline(result)}"
    return f"{line} (cached)" if result.cached else line


def details(result: Result, *, advice: bool = True) -> list[str]:
    """List the lines after the headline: the evidence, what to make of it, and the output."""
    table = _level_table(result)
    lines = ["", *table, ""] if table else []
    lines += explanation(result, has_table=bool(table)) + needed(result)
    if advice and result.advice:
        import textwrap

        lines += textwrap.wrap(clean(result.advice), 76, break_on_hyphens=False)
    return lines + printed(result)


def explanation(result: Result, *, has_table: bool) -> list[str]:
    """List the rest of the message and the user's calls, less what a table of levels shows."""
    lines = clean(result.message).strip().split("\n")[1:]
    if has_table:
        lines = [line for line in lines if not line.startswith("per-level orders:")]
    if isinstance(calls := result.evidence.get("calls"), list):
        lines += [f"  {one_line(str(call))}" for call in calls]
    return lines


def needed(result: Result) -> list[str]:
    """Say what a study that did not pass would have had to show."""
    if isinstance(result, OrderResult) and result.acceptance and not result.ok:
        return [f"Needed: {one_line(str(result.acceptance))}."]
    return []


def printed(result: Result) -> list[str]:
    """Quote the last lines that the check printed, under a heading."""
    if not (output := clean(result.output).rstrip()):
        return []
    lines = output.split("\n")
    shown = lines[-_SHOWN_OUTPUT_LINES:]
    heading = "Output:" if len(shown) == len(lines) else f"Output, last {len(shown)} lines:"
    return [heading, *(f"> {shorten(line, 500)}" for line in shown)]


def counts(report: Report) -> str:
    by_status = Counter(result.status for result in report.results)
    words = {FAIL: "failed", ERROR: "in error", INCONCLUSIVE: "inconclusive", SKIP: "skipped"}
    parts = [f"{by_status[status]} {word}" for status, word in words.items() if by_status[status]]
    parts.append(f"{sum(result.ok for result in report.results)} passed")
    reused = sum(result.cached for result in report.results)
    return ", ".join(parts) + (f" ({reused} cached)" if reused else "")


def outcome(report: Report) -> str:
    if report.incomplete:
        return "could not check everything, so the gate is closed"
    return "the gate is open" if report.passed else "the gate is closed"


def other_blockers(report: Report) -> list[str]:
    """List what closes the gate apart from the results themselves."""
    why = _why_untested(report)
    found = [f"Nothing was tested: {why}"] if why else []
    tests = report.functional
    if tests is not None and not tests.executed:
        found.append("The functional results hold no test that ran.")
    elif tests is not None and tests.failed:
        names = ", ".join(shorten(one_line(name), 200) for name in tests.failed[:_SHOWN_TEST_NAMES])
        if (more := len(tests.failed) - _SHOWN_TEST_NAMES) > 0:
            names += f" and {more} more"
        found.append(f"Functional tests failed: {names}")
    return found


def _why_untested(report: Report) -> str:
    if report.checks:
        only_warns = report.nothing_tested and all(each.verdict == "warn" for each in report.checks)
        return "every check was skipped or inconclusive." if only_warns else ""
    if report.specs:
        return "no check was selected. See --list for their ids."
    if report.shard:
        return "no spec falls to this shard. Use fewer, or see the merge."
    return "no spec was found. Write a verify_*.py or verify_*.yaml file."


def excuse(report: Report, result: Result) -> str | None:
    """Say why a failure that would close the gate does not, if it is excused."""
    if not report.review or result.id not in report.review.excused or result.verdict != "fail":
        return None
    if result.id.endswith(ANSWER) and (change := report.review.changes.get(result.id)):
        return f"This change is {change.words}."
    if result.spec:
        return "It failed before this change too, so it does not close the gate."
    return "This is allowed by --allow-weakening."


def rerun(report: Report, result: Result) -> str:
    """Give the command that runs a result's check again, or nothing if it has no spec."""
    selection = [] if result.family == "spec" else ["-k", result.id.partition("::")[2]]
    base = report.review if result.id.endswith(ANSWER) else None
    flags = [*(["--against", base.ref] if base else [])]
    flags += ["--python", report.python] if report.python else []
    command = shlex.join(["physverify", "run", result.spec, *selection, *flags])
    return clean(command).replace("\n", "\\n") if result.spec else ""


def places(result: Result, place: Callable[[Location], Location] = lambda same: same) -> str:
    """Give a result's place, and its solver's if that is another file."""
    found = [str(place(result.location))] if result.location else []
    if result.solver and result.solver.file != (result.location or Location("")).file:
        found.append(f"the solver is at {place(result.solver)}")
    return one_line("; ".join(found))


def left_out(report: Report) -> str:
    """Say what kept some of the project's checks from running."""
    reasons = [f"-k {shlex.quote(word)}" for word in report.select]
    reasons += [f"shard {report.shard.number}/{report.shard.of}"] if report.shard else []
    return one_line(f"Only some checks ran: {', '.join(reasons)}.") if reasons else ""


def score_line(report: Report) -> str | None:
    tests = report.functional
    if tests is None:
        return None
    score = math.floor(report.score * 1000) / 1000  # 9,999 of 10,000 is not 1
    skipped = f", {tests.skipped} skipped" if tests.skipped else ""
    tally = f"{tests.passed} of {tests.executed} passed{skipped}"
    return f"Functional tests: {tally}. Score: {score:g}."


def in_repository(report: Report, location: Location) -> Location:
    """Give a location from the repository's root, which is where CI services resolve paths."""
    return Location(posixpath.normpath(posixpath.join(report.folder, location.file)), location.line)


def _level_table(result: Result) -> list[str]:
    """Tabulate errors and orders by level, beside the errors that the claimed order would give."""
    if not (isinstance(result, OrderResult) and result.hs and result.evidence.keys() >= _JUDGED):
        return []
    aside = {entry["level"]: entry["why"] for entry in result.evidence["set_aside"]}
    orders = [math.nan, *result.evidence["orders"]]
    claimed = math.isfinite(result.expected)
    rows = [f"{one_line(str(result.evidence.get('axis', 'h'))):>11}{'error':>11}{'order':>8}"]
    if claimed:
        rows[0] += f"at order {result.expected:g}".rjust(14)
    anchor = None
    for index, (h, error, order) in enumerate(zip(result.hs, result.errors, orders, strict=False)):
        row = f"{h:11.4g}{error:11.2e}" + (f"{order:z8.2f}" if math.isfinite(order) else " " * 8)
        if index in aside:
            row += f"   set aside: {aside[index]}"
        elif anchor is None:
            anchor = (h, error)
        elif claimed:
            row += f"{anchor[1] * (h / anchor[0]) ** result.expected:14.1e}"
        rows.append(row.rstrip())
    return rows

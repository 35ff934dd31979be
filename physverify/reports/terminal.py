"""The report for a person at a terminal. A long one starts with its causes; failures come last."""

import re

from ..checks import SKIP, Result
from ..core.report import Report
from . import text
from .causes import SharedCause, causes_of, listing

_COLOURS = {"pass": "32", "warn": "33", "fail": "1;31"}
_SCREEN = 20  # lines, after which the overview's first is said again


def render(report: Report, *, colour: bool = False, quiet: bool = False) -> str:
    def paint(words: str, verdict: str) -> str:
        return f"\x1b[{_COLOURS[verdict]}m{words}\x1b[0m" if colour else words

    def first_line(result: Result) -> str:
        status, _, rest = text.first_line(result).partition(" ")
        return f"{paint(status, result.verdict)} {rest}"

    overview = [text.one_line(line) for line in report.overview]
    lines = [*overview[:1], *(f"  {line}" for line in overview[1:])]
    if lines and not quiet and any(not each.failed for each in report.results):
        lines.append("")
    for result in report.results:
        if not (quiet or result.failed or report.blocks(result)):
            lines.append(first_line(result))
            lines += [f"  {line}" for line in text.clean(result.message).strip().split("\n")[1:]]
    for spec, why in () if quiet else report.not_cached.items():
        lines.append(text.one_line(f"Not cached: {spec}: {why}"))
    causes = causes_of(report)
    warnings = [SharedCause([x]) for x in report.results if x.failed and not report.blocks(x)]
    advised: set[str] = set()  # the same advice is given once
    for cause in [*warnings, *causes]:
        result = cause.first
        lines += ["", f"{first_line(result)}  [{text.one_line(result.reason)}]"]
        block = list(filter(None, [text.places(result), text.excuse(report, result)]))
        block += text.details(result, advice=result.advice not in advised)
        advised.add(result.advice)
        if result.status == SKIP and report.strict:
            block.append(text.STRICT_SKIP)
        block += cause.folded
        block += [f"Rerun: {command}" for command in [text.rerun(report, result)] if command]
        lines += [f"  {line}".rstrip() for line in block]
    if causes and len(lines) > _SCREEN and not overview:  # which says the same of a change
        lines[:0] = [*listing(causes), ""]

    lines += ["", *text.other_blockers(report), *filter(None, [text.score_line(report)])]
    if len(lines) > _SCREEN:
        lines += overview[:1]
    if report.passed and not quiet:
        lines.append(text.NOTE)
    verdict = f"{text.counts(report)}. Severity {report.severity}: {text.outcome(report)}."
    lines.append(paint(verdict, "pass" if report.passed else "fail"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines).lstrip("\n")) + "\n"

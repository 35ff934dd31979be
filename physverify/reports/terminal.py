"""The report for a person at a terminal. Failures come last, next to the verdict."""

import shlex

from ..checks import SKIP, Result
from ..core.report import ANSWER, Report
from . import text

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
    failures = [result for result in report.results if result.failed or report.blocks(result)]
    advised: set[str] = set()  # the same advice is given once
    for result in sorted(failures, key=report.blocks):
        lines += ["", f"{first_line(result)}  [{text.one_line(result.reason)}]"]
        block = [text.one_line(str(result.location))] if result.location else []
        block += filter(None, [text.excuse(report, result)])
        block += text.details(result, advice=result.advice not in advised)
        advised.add(result.advice)
        if result.status == SKIP and report.strict:
            block.append(text.STRICT_SKIP)
        if result.spec:
            selection = [] if result.family == "spec" else ["-k", result.id.partition("::")[2]]
            python = ["--python", report.python] if report.python else []
            base = report.review if result.id.endswith(ANSWER) else None
            against = ["--against", base.ref] if base else []
            command = shlex.join(["physverify", "run", result.spec, *selection, *against, *python])
            block.append(f"Rerun: {text.clean(command)}".replace("\n", "\\n"))
        lines += [f"  {line}".rstrip() for line in block]

    lines += ["", *text.other_blockers(report), *filter(None, [text.score_line(report)])]
    if len(lines) > _SCREEN:
        lines += overview[:1]
    if report.passed and not quiet:
        lines.append(text.NOTE)
    verdict = f"{text.counts(report)}. Severity {report.severity}: {text.outcome(report)}."
    lines.append(paint(verdict, "pass" if report.passed else "fail"))
    return "\n".join(lines).lstrip("\n") + "\n"

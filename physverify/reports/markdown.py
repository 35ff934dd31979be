"""A Markdown summary, for a GitHub job summary or a comment."""

import html
import re
from functools import partial

from ..checks import SEVERITIES, Result
from ..core.phrases import counted
from ..core.report import Report
from . import text
from .causes import causes_of, folded_into, listing
from .tables import tables_of

# GitHub drops a job summary over 1 MiB and refuses a comment over 65,536 characters.
MAX_BYTES = 60_000
_TABLE_BYTES = 30_000  # for failures, so that their details have room too
_OWN_TABLES_BYTES = 20_000  # for the results' own tables, so that the passes have room too
_MOST_OVERVIEW = 30  # lines

# Markup, and what GitHub would turn into a link, a mention, an emoji or a formula.
_MARKUP = re.compile(r"[\\`*\[\]|~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=/|\w+:)|(?<=www)\.")
_HEADER = "| Status | Check | Finding | Where |\n|---|---|---|---|"


def render(report: Report) -> str:
    ranked = sorted(report.results, key=lambda result: -SEVERITIES.index(result.severity))
    causes, folded = causes_of(report), folded_into(report)
    failures = [result for result in ranked if not result.ok]
    passes = [result for result in ranked if result.ok]
    parts = [f"## physverify: severity {report.severity}, {text.outcome(report)}"]
    if report.overview:
        first, *rest = (_escape(text.shorten(line, 300)) for line in report.overview)
        if (more := len(rest) - _MOST_OVERVIEW) > 0:
            rest[_MOST_OVERVIEW:] = [f"and {more} more"]
        parts.append(f"**{first}**")
        if rest:
            parts.append("\n".join(f"- {line}" for line in rest))
    elif causes and failures[1:]:
        title, *items = listing(causes)
        parts += [f"**{title}**", "\n".join(f"- {_escape(item[2:])}" for item in items)]
    parts.append(f"{text.counts(report)}. {text.score_line(report) or ''}".strip())
    parts += [f"**{_escape(blocker)}**" for blocker in text.other_blockers(report)]

    def room() -> int:
        return MAX_BYTES - 1000 - sum(len(part.encode()) + 2 for part in parts)

    if failures:
        parts.append(_table(report, failures, _TABLE_BYTES))
    for result in failures:
        if id(result) not in folded and (lines := text.details(result)):
            body = html.escape(text.shorten("\n".join(lines).strip("\n"), 4000), quote=False)
            summary = html.escape(text.shorten(text.title(result), 200), quote=False)
            block = f"<details><summary>{summary}</summary>\n\n<pre>\n{body}\n</pre>\n\n</details>"
            block = text.without_commands(block)
            if len(block.encode()) > room():
                break
            parts.append(block)
    parts += _own_tables(ranked, min(room(), _OWN_TABLES_BYTES))
    if passes:
        table = _table(report, passes, room())
        parts.append(f"<details><summary>{len(passes)} passed</summary>\n\n{table}\n\n</details>")
    return "\n" + "\n\n".join([*parts, text.NOTE]) + "\n"


def _table(report: Report, results: list[Result], room: int) -> str:
    rows = [_HEADER]
    for result in results:
        where = text.places(result, partial(text.in_repository, report))
        finding = result.message.replace("\n", "; ") if result.ok else text.headline(result)
        cells = (result.status, f"{result.label} ({result.family})", finding, where)
        row = f"| {' | '.join(_escape(text.shorten(cell, 300)) for cell in cells)} |"
        room -= len(row.encode()) + 1
        if room < 0:
            left = len(results) - len(rows) + 1
            return "\n".join(rows) + f"\n\n{left} more are left out here; the JSON report has all."
        rows.append(row)
    return "\n".join(rows)


def _own_tables(results: list[Result], room: int) -> list[str]:
    """Fold the results' tables into one section, each under its caption."""
    tables = [(result, table) for result in results for table in tables_of(result)]
    blocks: list[str] = []
    for result, table in tables:
        header, *rows = (
            f"| {' | '.join(map(_escape, row))} |" for row in [table.columns, *table.rows]
        )
        check = _escape(text.shorten(f"{result.status}: {result.label} ({result.family})", 300))
        caption = f"{check}\n\n**{_escape(table.title)}.** {_escape(table.note)}"
        block = "\n".join([caption, "", header, "|--:" * len(table.columns) + "|", *rows])
        room -= len(block.encode()) + 2
        if room < 0:
            left = len(tables) - len(blocks)
            blocks.append(f"{left} more are left out here; the JSON report has all.")
            break
        blocks.append(block)
    summary = f"<details><summary>{counted(len(tables), 'table')}</summary>"
    return [summary, *blocks, "</details>"] if blocks else []


def _escape(words: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", text.one_line(words)), quote=False)

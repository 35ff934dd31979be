"""One self-contained page: the verdict, then each result with its plots."""

import base64
import hashlib
import html
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby

from .. import __version__
from ..checks import SEVERITIES, SKIP, OrderResult, Result
from ..core.report import Report
from . import charts, text
from .causes import MOST_LISTED, SharedCause, causes_of, heading
from .html_style import CSS
from .svg import escaped, numbers, short, with_code
from .tables import TextTable, tables_of

FULL_BYTES = 2_000_000  # beyond this, a result gets one line

_STYLE_HASH = base64.b64encode(hashlib.sha256(CSS.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"
)
_SIGNS = {"pass": "✓", "warn": "!", "fail": "✗"}
_SECTIONS = ("Closing the gate", "Not passed, but not closing the gate", "Passed")
_UNDERLINED = re.compile(r"(?m)^.*\n *\^.*")
_MOST_OVERVIEW = 40  # lines
_MOST_TEXT = 20_000  # characters in one block


def render(report: Report) -> str:
    def section(result: Result) -> int:
        return 0 if report.blocks(result) else 2 if result.ok else 1

    def rank(result: Result) -> tuple[int, int, bool]:
        return section(result), -SEVERITIES.index(result.severity), not result.diagnosis

    causes = sorted(causes_of(report), key=lambda cause: rank(cause.first))
    anchors = {id(cause.first): f"cause-{number}" for number, cause in enumerate(causes, 1)}
    ranked = [result for cause in causes for result in cause.results]
    ranked += sorted((each for each in report.results if not report.blocks(each)), key=rank)
    parts, room, brief = [], FULL_BYTES, 0
    for index, group in groupby(ranked, section):
        results = list(group)
        parts.append(f"<h2>{_SECTIONS[index]} ({len(results):,})</h2>")
        for result in results:
            brief += room <= 0
            parts.append(_result(report, result, anchors.get(id(result), ""), in_full=room > 0))
            room -= len(parts[-1].encode())
    if brief:
        cut = f"To keep this page small, the last {brief:,} results have no details or plots."
        parts.insert(0, f'<p class="soft">{cut} The JSON report has their numbers.</p>')
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>physverify: {text.outcome(report)}</title>\n<style>{CSS}</style>\n</head>\n<body>",
    ]
    foot = f"<footer>{text.NOTE}</footer>\n</body>\n</html>\n"
    page = [*head, _verdict(report, causes), "<main>", *parts, "</main>", foot]
    return text.without_commands("\n".join(page))


def _verdict(report: Report, causes: Sequence[SharedCause]) -> str:
    tone = "pass" if report.passed else "fail"
    source = " · ".join(
        filter(None, [f"physverify {__version__}", report.origin, ", ".join(report.specs)])
    )
    lines = [
        f'<p class="soft">{escaped(source, 300)}</p>',
        f"<h1>{_sign(tone)}{text.outcome(report).capitalize()}</h1>",
        *(f"<p><b>{escaped(line, 600)}</b></p>" for line in report.overview[:1]),
        *(f"<p>{with_code(line, 600)}</p>" for line in report.overview[1:_MOST_OVERVIEW]),
        _listing(causes),
        f"<p>{text.counts(report)}. Severity <b>{report.severity}</b>; "
        f"the gate closes at {escaped(report.fail_on)}.</p>",
        *(
            f'<p class="blocker">{escaped(line, 600)}</p>'
            for line in [text.left_out(report)]
            if line
        ),
        *(f"<p>{line}</p>" for line in [text.score_line(report)] if line),
        *(f'<p class="blocker">{escaped(line, 3000)}</p>' for line in text.other_blockers(report)),
    ]
    return f'<header class="{tone}">{"".join(lines)}</header>'


def _listing(causes: Sequence[SharedCause]) -> str:
    items = [
        f'<li><a href="#cause-{number}">{with_code(cause.headline, 400)}</a></li>'
        for number, cause in enumerate(causes[:MOST_LISTED], 1)
    ]
    return f"<p><b>{heading(causes)}:</b></p><ol>{''.join(items)}</ol>" if causes else ""


def _sign(verdict: str) -> str:
    return f'<span aria-hidden="true">{_SIGNS[verdict]} </span>'


def _result(report: Report, result: Result, anchor: str, *, in_full: bool) -> str:
    """Only the first failure of each cause has an anchor, and is open."""
    named = f' id="{anchor}"' if anchor else ""
    sign = _sign(result.verdict) if in_full else ""
    summary = (
        f'<span class="status">{sign}{result.status}</span> <b>{escaped(result.label)}</b> '
        f'<span class="soft">{escaped(result.family)}</span> '
        f'<span class="finding">{with_code(text.headline(result), 2000 if in_full else 200)}</span>'
    )
    if not in_full:
        return f'<div class="result {result.verdict}"{named}>{summary}</div>'
    state = " open" if anchor or (result.failed and not report.blocks(result)) else ""
    return (
        f'<details class="result {result.verdict}"{state}{named}><summary>{summary}</summary>'
        f"{_body(report, result)}</details>"
    )


def _body(report: Report, result: Result) -> str:
    table = _levels(result) if isinstance(result, OrderResult) else ""
    notes = [*text.needed(result), *filter(None, [result.advice, text.excuse(report, result)])]
    if result.status == SKIP and report.strict:
        notes.append(text.STRICT_SKIP)
    words = table + "".join(f"<p>{with_code(note, _MOST_TEXT)}</p>" for note in notes)
    if figures := charts.figures(result):
        words = f'<div class="panels">{"".join(figures)}{words and f"<div>{words}</div>"}</div>'

    causes = result.diagnosis if isinstance(result.diagnosis, list) else []
    parts = [_cause(entry) for entry in causes[:10] if isinstance(entry, Mapping)]
    explanation = text.explanation(result, has_table=bool(table))
    parts += [_block(explanation), words, *map(_table, tables_of(result))]
    parts.append(_block(text.printed(result)))
    if result.failed and (command := text.rerun(report, result)):
        parts.append(f"<p>Rerun: <code>{escaped(command, 2000)}</code></p>")
    where = text.places(result, partial(text.in_repository, report)) or result.spec
    facts = [escaped(fact, 400) for fact in (where, result.reason) if fact]
    if not result.ok:
        facts.append(f"severity {escaped(result.severity)}")
    return f'{"".join(parts)}<p class="soft">{" · ".join(facts)}</p>'


def _block(lines: list[str]) -> str:
    words = text.shorten("\n".join(lines).strip("\n"), _MOST_TEXT)
    # Wrapping would part an underline from what it points at.
    markup = _UNDERLINED.sub(r'<span class="aligned">\g<0></span>', html.escape(words))
    return f"<pre>{markup}</pre>" if words else ""


def _cause(entry: Mapping[str, object]) -> str:
    fields = [("diagnosis", escaped(entry.get("kind", "cause")))]
    for name, value in entry.items():
        if name != "kind" and value is not None:
            shown = short(value, 5) if isinstance(value, float) else escaped(value)
            fields.append((escaped(name).replace("_", " "), f"<code>{shown}</code>"))
    pairs = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in fields)
    return f'<dl class="cause">{pairs}</dl>'


def _table(table: TextTable) -> str:
    caption = f"<caption><b>{html.escape(table.title)}.</b> {html.escape(table.note)}</caption>"
    rows = (
        f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"
        for tag, row in [("th", table.columns), *(("td", row) for row in table.rows)]
    )
    return f'<div class="paper"><table>{caption}{"".join(rows)}</table></div>'


def _levels(result: OrderResult) -> str:
    levels = charts.levels_of(result)
    orders = [math.nan, *numbers(result.evidence.get("orders")), *[math.nan] * len(levels)]
    rows = []
    for before, level, order in zip(levels[:1] + levels, levels, orders, strict=False):
        last = f"<td>{order:z.2f}</td>" if abs(order) < 1e4 and not before.aside else "<td></td>"
        if level.aside:
            last = f'<td class="soft">set aside: {escaped(level.aside)}</td>'
        rows.append(f"<tr><td>{level.h:.4g}</td><td>{level.error:.2e}</td>{last}</tr>")
    axis = escaped(result.evidence.get("axis", "h"))
    head = f"<tr><th>{axis}</th><th>error</th><th>order</th></tr>"
    return f"<table>{head}{''.join(rows)}</table>" if rows else ""

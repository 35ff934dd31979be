"""Cut an answer down to what a client accepts, and keep what matters most."""

import json
from collections.abc import Iterable
from typing import Any

from ...core.report import Report
from ...reports import brief, json_report, text

Json = dict[str, Any]

# Claude Code refuses a result of over 25,000 tokens. A client may count both copies of the
# answer, and JSON that is dense with numbers takes a token for about two characters.
MAX_CHARACTERS = 24_000
_LONGEST_TEXT, _LONGEST_OUTPUT, _LONGEST_EVIDENCE = 800, 400, 700
_HOW_TO_SEE_ALL = (
    "For what is cut or omitted, check less at once, or use the command line's --json."
)


def size(value: Any) -> int:
    """Measure a value as JSON. A character beyond ASCII counts as its escape, as tokens do."""
    return len(json.dumps(value, separators=(",", ":")))


def report(whole: Report, folder: str) -> Json:
    """Fit the JSON report to the limit, with a summary inside: some clients show nothing else."""
    document = {"overview": brief.render(whole, folder), "omitted": 0, **json_report.as_dict(whole)}
    if size(document) <= MAX_CHARACTERS:
        return document
    checks, document["checks"] = document["checks"], []
    document["source"] = text.shorten(document["source"], 200)
    document["note"] += f" {_HOW_TO_SEE_ALL}"
    document["overview"] = _cut(document["overview"], MAX_CHARACTERS // 2)
    slim = ((index, _slim(checks[index])) for index in brief.by_urgency(whole))
    kept = _first(slim, MAX_CHARACTERS - size(document))
    return document | {"checks": kept, "omitted": len(checks) - len(kept)}


def cards(rows: list[Json]) -> Json:
    kept = _first(enumerate(rows), MAX_CHARACTERS)
    return {"omitted": len(rows) - len(kept), "cards": kept}


def _first(items: Iterable[tuple[int, Json]], room: int) -> list[Json]:
    """Keep as many of the first items as fit, and return them in the order of their indices."""
    kept, room = {}, room - 50  # for the keys around them, and the count of the rest
    for index, item in items:
        if (needed := size(item) + 1) <= room:
            kept[index], room = item, room - needed
        elif needed < MAX_CHARACTERS / 4:  # a giant does not keep the others out
            break
    return [kept[index] for index in sorted(kept)]


def _slim(check: Json) -> Json:
    words = {key: _cut(check[key], _LONGEST_TEXT) for key in ("message", "advice")}
    words["output"] = _cut(check["output"][::-1], _LONGEST_OUTPUT)[::-1]  # its end tells most
    evidence = check["evidence"] if size(check["evidence"]) <= _LONGEST_EVIDENCE else {}
    return check | words | {"evidence": evidence}


def _cut(words: str, room: int) -> str:
    words = text.shorten(words, room)
    while size(words) > room:
        words = text.shorten(words, len(words) * 7 // 8)
    return words

"""The lines that lead a report: what this change did."""

from collections import defaultdict
from collections.abc import Mapping

from ...checks import FAIL, Result
from ...core.phrases import listed, with_cause
from ...core.report import (
    ALREADY_FAILING,
    ANSWER,
    CHANGES,
    NEW,
    REVIEW,
    UNCHANGED,
    WEAKENED,
    Report,
    Review,
)

_MOST_LISTED = 8  # of each kind; every weakening is listed
_LONGEST = 240  # characters


def lines(report: Report, review: Review, *, is_same: bool = False) -> list[str]:
    if review.commit is None:
        return ["There is no commit to compare with yet, so the new code alone was checked."]
    by_kind: dict[str, list[str]] = defaultdict(list)
    for result in report.results:
        change = review.changes.get(result.id)
        if change and change.kind != WEAKENED:
            words = "" if result.id.endswith(ANSWER) else _line(result, change.kind, change.words)
            by_kind[change.kind].append(words)
        elif result.family == REVIEW and result.status == FAIL and not result.spec:
            allowed = " (allowed)" if result.id in review.excused else ""
            by_kind[WEAKENED].append(f"{result.label}: {result.message}{allowed}")
    counts = [f"{len(by_kind[k])} {k.replace('-', ' ')}" for k in CHANGES if by_kind[k]]
    if review.removed:
        counts.append(f"{len(review.removed)} removed")
    named = review.commit[:8]
    named = named if review.commit.startswith(review.ref) else f"{review.ref} ({named})"
    sameness = "; no file differs" if is_same else ""
    found = [f"Against {named}: {', '.join(counts) or 'no check'}{sameness}."]
    if not review.is_trusted:
        found[0] += " This comparison cannot be trusted in full."
    for kind in (kind for kind in CHANGES if kind != UNCHANGED):
        every = list(filter(None, by_kind[kind]))
        own = every if kind == WEAKENED else every[:_MOST_LISTED]
        title = kind.replace("-", " ").capitalize()
        found += [f"{title}: {line}" for line in own]
        if more := len(every) - len(own):
            found.append(f"{title}: {more} more")
    found += (_of_an_answer(x, review) for x in report.results if x.id.endswith(ANSWER))
    if unproved := [f"{each.label} ({each.family})" for each in review.removed if not each.ok]:
        found.append(f"Removed, and did not pass: {listed(unproved, _MOST_LISTED)}")
    remarks = (r for r in report.results if r.family == REVIEW and r.status != FAIL and not r.spec)
    return [*found, *(f"Note: {result.label}: {result.message}" for result in remarks)]


def _of_an_answer(result: Result, review: Review) -> str:
    headline, change = result.message.partition("\n")[0][:_LONGEST], review.changes.get(result.id)
    excuse = f" ({change.words})" if change and change.words else ""
    return f"Answer of {result.label.removesuffix(ANSWER)}: {headline}{excuse}"


def _place(cause: Mapping[str, object]) -> str:
    end = f"-{cause['end_line']}" if "end_line" in cause else ""
    return f"{cause['file']}:{cause['line']}{end}"


def _line(result: Result, kind: str, words: str) -> str:
    causes = (each for each in result.diagnosis if isinstance(each, dict))
    places = [_place(each) for each in causes if each.get("kind") == "line"]
    if places:
        words = f"broken by the change to {' and '.join(places)}"
    elif kind == NEW:
        words = result.status
    elif not words and kind != ALREADY_FAILING and not result.ok:
        words = result.message.strip().partition("\n")[0][:_LONGEST]
    return with_cause(f"{result.label} ({result.family})", words)

"""Put a culprit into its result: in words, as a diagnosis, and as the location."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ...checks import FAIL, OrderResult, Result
from ...core.locations import Location
from ...core.phrases import counted, listed, on_first_line
from .edits import Edit, Edits
from .trials import Trials

_MOST_NAMED = 5  # places; more are a rewrite, and no culprit
_SHOWN_LINES = 4


class _Place(NamedTuple):
    file: str
    first: int
    last: int
    edits: list[Edit]


def blame(result: Result, culprit: Sequence[Edit], trials: Trials) -> str | None:
    """Name the culprit in the result. If it is too spread out to name, return words that say so."""
    edits = trials.edits
    if len(places := _places(culprit, edits)) > _MOST_NAMED:
        files = listed(dict.fromkeys(place.file for place in places))
        return f"found no small part to blame: {counted(len(places), 'place')} in {files}"
    blamed = [each for each in places if len(places) == 1 or _breaks_alone(each, culprit, trials)]
    if isinstance(result, OrderResult) and result.hs and not result.diagnosis:
        result.advice = ""  # a study's guesses, which the culprit replaces
    names, lines = [], []
    for place in places:
        file, first, last, own = place
        shown = os.path.relpath(os.path.join(edits.base.root, file)).replace(os.sep, "/")
        if place in blamed:
            span = {"line": first, **({"end_line": last} if last > first else {})}
            result.diagnosis.append({"kind": "line", "file": shown, **span})
        numbers = f"{first}-{last}" if last > first else first
        names.append(shown if own[0].old is None else f"{shown}:{numbers}")
        lines += _difference(place, edits)
    words = f"; undoing the change to {' and '.join(names)} makes it pass"
    result.message = on_first_line(result.message, "\n".join([words, *lines]))
    if blamed and os.path.isfile(path := os.path.join(edits.base.root, blamed[0].file)):
        result.location = Location(path, blamed[0].first)
    return None


def _places(culprit: Sequence[Edit], edits: Edits) -> list[_Place]:
    """Group edits into places, joining those on lines that overlap or touch."""
    places: list[_Place] = []
    for edit in sorted(culprit, key=lambda edit: (edit.file, edit.start, edit.end)):
        place = _Place(edit.file, *edits.lines_of(edit), [edit])
        if places and places[-1].file == edit.file and place.first <= places[-1].last + 1:
            _, first, last, own = places.pop()
            place = _Place(edit.file, min(first, place.first), max(last, place.last), [*own, edit])
        places.append(place)
    return places


def _breaks_alone(place: _Place, culprit: Sequence[Edit], trials: Trials) -> bool:
    """Say whether this place breaks the check alone, or is only undone for the others' sake."""
    verdict = trials.verdict([edit for edit in culprit if edit not in place.edits])
    if verdict is None or verdict[1] == "exception":  # which any half of a rewrite raises
        return False
    return verdict[0] == FAIL or verdict == trials.verdict([])


def _difference(place: _Place, edits: Edits) -> list[str]:
    """Show a place as the lines of a diff, from its edits undone to how it is now."""
    file, base = place.file, edits.base
    if place.edits[0].old is None:
        was, now = (os.path.lexists(os.path.join(top, file)) for top in (base.originals, base.root))
        return [f"{file} is {'new' if not was else 'changed' if now else 'deleted'}"]
    text = edits.texts[file]
    start = text.rfind(b"\n", 0, place.edits[0].start) + 1
    end = (text + b"\n").find(b"\n", place.edits[-1].end)
    old = bytearray(text[start:end])
    for edit in reversed(place.edits):
        old[edit.start - start : edit.end - start] = edit.old or b""
    before, after = bytes(old).splitlines(), text[start:end].splitlines()
    return [
        f"{sign} {line.decode(errors='replace').strip()[:200]}"
        for sign, own, other in (("-", before, after), ("+", after, before))
        for line in [line for line in own if line.strip() and line not in other][:_SHOWN_LINES]
    ]

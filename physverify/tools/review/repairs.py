"""Small guesses at a slip inside code that was moved, split off or rewritten.

Undoing such code whole only shows that the fault is somewhere in it. Each guess puts back one word
or number that the change lost, and counts only if the check then passes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

from .edits import Edit, Edits

_MOST_LINES = 400  # that are compared, each with each
_MOST_WORDS = 6  # that differ in a line, if each is to be a guess of its own
_ALIKE = 0.6
_NUMBER = re.compile(rb"(?<![\w.])(\d+\.?\d*|\.\d+)([eEdD][-+]?\d+)?(?![\w.])")
_NAME = re.compile(rb"[A-Za-z_]\w*")
_COMMENT = re.compile(rb"\s*(#|//|!|$)")


def guesses(edits: Edits, suspects: Sequence[Edit]) -> list[Edit]:
    """List small edits that might mend the check, those within the suspects first."""
    removed = Counter(line.strip() for line in edits.lost_lines() if not _COMMENT.match(line))
    added = [line for line in _lines(edits) if not _COMMENT.match(edits.new_of(line))]
    kept = Counter(edits.new_of(line).strip() for line in added)
    old = list(islice(removed - kept, _MOST_LINES))
    new = [line for line in added if edits.new_of(line).strip() not in removed][:_MOST_LINES]
    found = dict.fromkeys([*_by_likeness(edits, old, new), *_by_numbers(edits, old, new)])

    def is_apart(guess: Edit) -> bool:
        own = (each for each in suspects if each.file == guess.file)
        return not any(each.start <= guess.start <= each.end for each in own)

    return sorted(found, key=is_apart)


def brings_in_a_name(edits: Edits, edit: Edit) -> bool:
    """Say whether an edit uses a new name, so that the fault may be where that is defined."""
    return not set(_NAME.findall(edits.new_of(edit))) <= set(_NAME.findall(edit.old or b""))


def _lines(edits: Edits) -> Iterator[Edit]:
    """Yield each line of the new code that is in a hunk."""
    for hunk in (each for each in edits.hunks if each.file in edits.texts):
        text, start = edits.new_of(hunk), hunk.start
        for line in text.splitlines(True):
            yield Edit(hunk.file, start, start := start + len(line), b"")


def _by_likeness(edits: Edits, old: list[bytes], new: list[Edit]) -> Iterator[Edit]:
    for line in new:
        text = edits.new_of(line)
        start, end = line.end - len(text.lstrip()), line.start + len(text.rstrip())
        for like in get_close_matches(text.strip(), old, 2, _ALIKE):
            yield (whole := Edit(line.file, start, end, like))
            if 1 < len(words := list(edits.by_words(whole))) <= _MOST_WORDS:
                yield from words


def _by_numbers(edits: Edits, old: list[bytes], new: list[Edit]) -> Iterator[Edit]:
    before = Counter(match[0] for line in old for match in _NUMBER.finditer(line))
    places = [(line, match) for line in new for match in _NUMBER.finditer(edits.new_of(line))]
    after = Counter(match[0] for _, match in places)
    for line, match in (place for place in places if after[place[1][0]] > before[place[1][0]]):
        start = line.start + match.start()
        yield from (Edit(line.file, start, start + len(match[0]), lost) for lost in before - after)

"""A change as edits that can be undone one by one: hunks, their lines, and the words in those."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice
from typing import NamedTuple

from . import renames
from .base import Base

MAX_BYTES = 2**20  # a larger file is one edit
_MOST_PAIRS = 2500  # of lines or files that are compared for likeness, each with each
_ALIKE, _SAME = 0.5, 0.75  # the likeness of a line that was rewritten; of one that was moved
_BUILD_FILE = re.compile(
    r"(?i)makefile[^/]*$|\.(mk|cmake|h|hpp|inc)$|cmakelists\.txt$|meson\.build$"
)
_WORD = re.compile(rb"[\w.]+|\s+|.", re.DOTALL)


class Edit(NamedTuple):
    """Bytes `start` to `end` of the new file replaced `old`. If that is None, all of it changed."""

    file: str
    start: int = 0
    end: int = 0
    old: bytes | None = None


class Edits:
    def __init__(self, base: Base) -> None:
        self.base = base
        self.in_copy = {name: [Edit(name)] for name in base.changed}  # what is undone there now
        old = {name: _text(os.path.join(base.originals, name)) for name in sorted(base.changed)}
        new = {name: _text(os.path.join(base.root, name)) for name in old}
        gone = [old[name] for name in old if not os.path.lexists(os.path.join(base.root, name))]
        added = [name for name in new if not os.path.lexists(os.path.join(base.originals, name))]
        if len(gone) * len(added) <= _MOST_PAIRS:  # a moved file's hunks are against its old self
            old |= {name: _most_alike(new[name], gone) for name in added}
        self.texts = {name: text for name, text in new.items() if text is not None}
        originals = {
            name: text
            for name, text in old.items()
            if text is not None and new[name] not in (None, text)
        }
        self.as_written = self._hunks(originals)
        lines = (part for hunk in self.as_written for part in self.by_lines(hunk))
        rewritten = [line for line in islice(lines, _MOST_PAIRS) if line.old]
        words = (part for line in rewritten for part in self.by_words(line))
        names = renames.of_assignments((line.old or b"", self.new_of(line)) for line in rewritten)
        names |= renames.found((word.old or b"", self.new_of(word)) for word in words)
        self.hunks = self._hunks(
            {name: renames.applied(names, originals[name], self.texts[name]) for name in originals}
        )

    def _hunks(self, originals: dict[str, bytes]) -> list[Edit]:
        hunks = [Edit(name) for name in sorted(self.base.changed - originals.keys())]
        for name, old in originals.items():
            hunks += _between(name, 0, old.splitlines(True), self.texts[name].splitlines(True))
        return hunks

    def undo(self, edits: Collection[Edit]) -> None:
        """Make the copy match the working tree, but with these edits undone."""
        undone: dict[str, list[Edit]] = {name: [] for name in self.base.changed}
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
            undone[edit.file].append(edit)
        for name, own in undone.items():
            is_all = {*own} == {each for each in self.as_written if each.file == name}
            if is_all and os.path.lexists(os.path.join(self.base.originals, name)):
                own = [Edit(name)]  # the base's own file, which need not be built again
            if self.in_copy[name] == own:
                continue
            self.in_copy[name] = own
            if _BUILD_FILE.search(name):  # make would keep what it built with the other flags
                self.base.copy.remove_products()
            if own and own[0].old is not None:
                text = bytearray(self.texts[name])
                for edit in own:
                    text[edit.start : edit.end] = edit.old or b""
                self.base.copy.write(name, bytes(text), os.path.join(self.base.root, name))
            else:
                self.base.copy.fill([name], self.base.originals if own else None)

    def new_of(self, edit: Edit) -> bytes:
        text = self.texts[edit.file]
        return text if edit.old is None else text[edit.start : edit.end]

    def lost_lines(self) -> Iterator[bytes]:
        for hunk in self.hunks:
            whole = hunk.old is None and _text(os.path.join(self.base.originals, hunk.file))
            yield from (hunk.old or whole or b"").splitlines()

    def lines_of(self, edit: Edit) -> tuple[int, int]:
        """Return an edit's first and last line. A removal is at the line now in its place."""
        if edit.old is None:
            return 1, 1
        text = self.texts[edit.file]
        new = self.new_of(edit)  # less its blank lines
        start = edit.end - len(new.lstrip()) if new.strip() else edit.start
        ends = start, max(start, edit.start + len(new.rstrip()) - 1)
        first, last = (max(min(at, len(text) - 1), 0) for at in ends)
        return text.count(b"\n", 0, first) + 1, text.count(b"\n", 0, last) + 1

    def by_lines(self, edit: Edit) -> Iterator[Edit]:
        """Split an edit into each rewritten line, and the lines added or removed around those."""
        if edit.old is None:
            yield edit
            return
        old, new = edit.old.splitlines(True), self.new_of(edit).splitlines(True)
        starts, i, j = [*accumulate(map(len, new), initial=edit.start)], 0, 0
        for next_i, next_j in [*_pairs(old, new), (len(old), len(new))]:
            spans = [
                (i, next_i, j, next_j),
                (next_i, next_i + 1, next_j, min(next_j + 1, len(new))),
            ]
            if next_i - i == next_j - j:
                spans[:1] = [(i + k, i + k + 1, j + k, j + k + 1) for k in range(next_i - i)]
            elif next_i == i:
                spans[:1] = [(i, i, k, k + 1) for k in range(j, next_j)]
            for a, b, c, d in spans:
                if old[a:b] != new[c:d]:
                    yield Edit(edit.file, starts[c], starts[d], b"".join(old[a:b]))
            i, j = next_i + 1, next_j + 1

    def moved_to(self, edit: Edit) -> Edit | None:
        """For an edit that only removes lines, find the one that adds their like elsewhere."""
        if edit.start < edit.end or not (removed := (edit.old or b"").strip()):
            return None
        own = [hunk for hunk in self.hunks if hunk.file == edit.file]
        parts = [*own, *(part for hunk in own for part in self.by_lines(hunk))]
        added = [part for part in parts if part.old == b""]
        best = max(added, key=lambda part: _likeness(removed, self.new_of(part)), default=None)
        return best if best and _likeness(removed, self.new_of(best)) >= _SAME else None

    def by_words(self, edit: Edit) -> Iterator[Edit]:
        if edit.old is None:
            yield edit
        else:
            old, new = _WORD.findall(edit.old), _WORD.findall(self.new_of(edit))
            yield from _between(edit.file, edit.start, old, new)


def moved_from(path: str, others: Mapping[str, str]) -> str | None:
    """Return the name of the file in `others` that is most like `path`, if any is like it."""
    texts = {_text(other): name for name, other in others.items()}
    return texts.get(like) if (like := _most_alike(_text(path), list(texts))) else None


def _text(path: str) -> bytes | None:
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        return None
    with open(path, "rb") as stream:
        content = stream.read()
    return None if b"\0" in content else content


def _between(file: str, start: int, old: list[bytes], new: list[bytes]) -> Iterator[Edit]:
    starts = [*accumulate(map(len, new), initial=start)]
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield Edit(file, starts[c], starts[d], b"".join(old[a:b]))


def _most_alike(text: bytes | None, others: Sequence[bytes | None]) -> bytes | None:
    lines = set((text or b"").splitlines())

    def likeness(other: bytes | None) -> float:
        theirs = set((other or b"").splitlines())
        return len(lines & theirs) / max(len(lines), len(theirs), 1)

    best = max(others, key=likeness, default=None)
    return best if likeness(best) >= _ALIKE else None


def _likeness(one: bytes, other: bytes) -> float:
    return SequenceMatcher(None, one.strip()[:300], other.strip()[:300], autojunk=False).ratio()


def _pairs(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """Pair old lines with the new ones that they became, the most alike first, never crossing."""
    if len(old) * len(new) > _MOST_PAIRS:
        return []
    scored = [(_likeness(a, b), i, j) for i, a in enumerate(old) for j, b in enumerate(new)]
    pairs: list[tuple[int, int]] = []
    for likeness, i, j in sorted(scored, reverse=True):
        if likeness >= _ALIKE and all((i - k) * (j - m) > 0 for k, m in pairs):
            pairs.append((i, j))
    return sorted(pairs)

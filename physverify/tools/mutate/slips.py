"""The slips of numerical code, as edits to a source in any language."""

import re
from collections.abc import Iterable, Iterator

from .sources import MutableSource, Slip
from .statements import (
    BOUNDS,
    CALL,
    INDICES,
    LOOP_TESTS,
    MINUS,
    NAME,
    NOT_NUMBER,
    NUMBER,
    OPERATION,
    OTHER,
    UPDATE,
    Computation,
    Phrase,
)

SIGN, FACTOR, CONSTANT, DIVISION = "sign", "factor", "constant", "division"
POWER, INDEX, BOUND, STAGE_TIME, TERM = "power", "index", "loop-bound", "stage-time", "dropped-term"

_SLIGHTLY = 1.01
_SWAPS = {
    "+": (b"-", SIGN),
    "-": (b"+", SIGN),
    "*": (b"/", DIVISION),
    "/": (b"*", DIVISION),
    "<": (b"<=", BOUND),
    "<=": (b"<", BOUND),
    ">": (b">=", BOUND),
    ">=": (b">", BOUND),
}


def slips_in(
    source: MutableSource, computations: Iterable[Computation]
) -> list[tuple[Slip, Computation]]:
    """List the slips in these statements, but only one of any that give the same code."""
    found: dict[tuple[int, bytes], tuple[Slip, Computation]] = {}
    for computation in computations:
        for slip in filter(source.allows, _Slipper(source, computation.step).all(computation)):
            start, end = source.starts[slip.line - 1], source.text.find(b"\n", slip.end)
            changed = source.text[start : slip.start] + slip.text
            changed += source.text[slip.end : end if end >= 0 else None]
            found.setdefault((slip.line, b"".join(changed.split())), (slip, computation))
    return sorted(found.values(), key=lambda pair: (pair[0].line, pair[0].start))


class _Slipper:
    def __init__(self, source: MutableSource, step: str) -> None:
        self.source, self.step = source, step.encode()

    def all(self, computation: Computation) -> Iterator[Slip]:
        waiting = [(phrase, Phrase(OTHER)) for phrase in computation.phrases]
        while waiting:
            phrase, parent = waiting.pop()
            if phrase.form in (INDICES, BOUNDS):
                kind = INDEX if phrase.form == INDICES else BOUND
                yield from (slip for part in phrase.parts for slip in self._off_by_one(kind, part))
                continue
            if phrase.form == LOOP_TESTS:
                yield from (slip for part in phrase.parts for slip in self._swapped(part))
                continue
            if phrase.form == CALL:
                yield from (slip for part in phrase.parts for slip in self._retimed(part))
            elif phrase.form == NUMBER and phrase.number:
                yield from self._renumbered(phrase, phrase.number, parent)
            else:
                yield from self._in_arithmetic(phrase)
            waiting += [(part, phrase) for part in phrase.parts]

    def _in_arithmetic(self, phrase: Phrase) -> Iterator[Slip]:
        if phrase.form == UPDATE and _may_be_number(value := phrase.parts[1]):
            yield from self._swapped(phrase)
            if phrase.operator in ("+", "-"):
                yield self._replaced(TERM, value, b"0")
                yield from self._doubled(value)
        elif phrase.form == OPERATION and all(map(_may_be_number, phrase.parts)):
            yield from self._swapped(phrase)
            if phrase.is_sum:
                (left, right), sign = phrase.parts, b"-" if phrase.operator == "-" else b""
                yield self._replaced(TERM, phrase, self._bracketed(left))
                if not left.is_sum:  # or that would drop several
                    yield self._replaced(TERM, phrase, sign + self._bracketed(right))
                    yield from self._doubled(left)
                yield from self._doubled(right)
        elif phrase.form == MINUS:
            yield self._replaced(SIGN, phrase._replace(end=phrase.start + 1), b"")

    def _renumbered(self, phrase: Phrase, number: float, parent: Phrase) -> Iterator[Slip]:
        def becomes(kind: str, other: float) -> Slip:
            return self._replaced(kind, phrase, self.source.spelled(other, phrase))

        operator = parent.operator if parent.form == OPERATION else ""
        slightly_off = float(f"{min(number, 1e300) * _SLIGHTLY:.6g}")
        if operator == "**" and phrase is parent.parts[1]:
            yield becomes(POWER, number + 1)
        elif operator in ("*", "/") and _may_be_number(parent):
            yield becomes(FACTOR, 2 * number)
            yield becomes(CONSTANT, slightly_off)
        elif isinstance(number, float):
            yield becomes(CONSTANT, slightly_off)

    def _doubled(self, term: Phrase) -> Iterator[Slip]:
        """Yield the slip that doubles a term, unless it has a number of its own to double."""
        if not any(part.number for part in _operands(term)):
            yield self._replaced(FACTOR, term, b"2 * " + self._bracketed(term))

    def _off_by_one(self, kind: str, phrase: Phrase) -> Iterator[Slip]:
        written = self.source.quoted(phrase)
        if re.fullmatch(rb"-?\d+", written):
            yield from (self._replaced(kind, phrase, b"%d" % (int(written) + by)) for by in (-1, 1))
        elif phrase.is_sum and phrase.parts[1].number == 1:
            yield self._replaced(kind, phrase, self._bracketed(phrase.parts[0]))
            yield from self._swapped(phrase, kind)
        elif phrase.form in (NAME, OPERATION) or kind == BOUND:
            plain = written if phrase.is_sum else self._bracketed(phrase)
            yield from (self._replaced(kind, phrase, plain + by) for by in (b" - 1", b" + 1"))

    def _retimed(self, argument: Phrase) -> Iterator[Slip]:
        is_offset = argument.is_sum and argument.operator == "+"
        time = self.source.quoted(argument.parts[0] if is_offset else argument)
        if argument.form != NOT_NUMBER and self.source.is_time(time):
            as_it_is = b"".join(self.source.quoted(argument).lower().split())
            for other in [time, time + b" + " + self.step] if self.step else [time]:
                if other.lower().replace(b" ", b"") != as_it_is:
                    yield self._replaced(STAGE_TIME, argument, other)

    def _swapped(self, phrase: Phrase, kind: str = "") -> Iterator[Slip]:
        if phrase.operator in _SWAPS:
            (new, usual), (start, end) = _SWAPS[phrase.operator], phrase.operator_span
            new += b"=" if phrase.form == UPDATE else b""
            yield Slip(kind or usual, self.source.line_at(start), start, end, new)

    def _bracketed(self, phrase: Phrase) -> bytes:
        """Return an expression's source, in brackets if a product or a sum would need them."""
        written = self.source.quoted(phrase)
        return b"(%s)" % written if phrase.is_loose or b"\n" in written else written

    def _replaced(self, kind: str, phrase: Phrase, text: bytes) -> Slip:
        return Slip(kind, self.source.line_at(phrase.start), phrase.start, phrase.end, text)


def _operands(phrase: Phrase) -> Iterable[Phrase]:
    return phrase.parts if phrase.form == OPERATION else (phrase,)


def _may_be_number(phrase: Phrase) -> bool:
    return all(part.form != NOT_NUMBER for part in _operands(phrase))

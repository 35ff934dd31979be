"""Tell where `inf` in a log is a value, and where it names a norm."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from . import cells

_FINITE = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[ed][-+]?[0-9]++)?"
_NUMBER = re.compile(rf"(?<![\w.])(?:({_FINITE})|[-+]?(?:nan|(inf)(?:inity)?)\b)", re.IGNORECASE)
_LABELS = re.compile(rf"\)?\s*([=:])\s*{_FINITE}", re.IGNORECASE)
_BESIDE_A_NUMBER = re.compile(rf"[\s,]+{_FINITE}", re.IGNORECASE)
# As in "norm: inf 1e-3", and in "L2 1e-4 inf 1e-3".
_AMONG_NORMS = re.compile(r"(?:norm\s*:|\bl_?[12]\b.*[0-9],?)\s*$", re.IGNORECASE)
_NAMES_A_VALUE = re.compile(r"\b(?!(?:norm|to|for|or|and|no|of|on|l)\s)[a-z]\w*\s+$", re.IGNORECASE)
_LONGEST_LINE = 1000  # characters; a longer one is no message

Shape = tuple[str, ...]  # the words between a line's numbers


class Log:
    """The lines of a text, which are gone through only if one of them is in doubt."""

    def __init__(self, lines: Callable[[], Iterable[str]], suspects: Iterable[str]) -> None:
        self.lines, self.suspects = lines, suspects

    def reports_not_finite(self, line: str, *, may_be_a_setting: bool) -> bool:
        """Tell whether a suspect gives NaN as a value, or infinity other than as a limit."""
        numbers = list(_NUMBER.finditer(line)) if len(line) <= _LONGEST_LINE else []
        plain = line
        for place, number in reversed(list(enumerate(numbers))):
            if number[2] and not may_be_a_setting:
                start, end = number.span()
                is_value = self._is_value(line, place, number, has_others=len(numbers) > 1)
                if is_value is not None:
                    plain = plain[:start] + ("=inf" if is_value else "Linf") + plain[end:]
        return cells.reports_not_finite(plain, may_be_a_setting=may_be_a_setting)

    def _is_value(
        self, line: str, place: int, number: re.Match[str], *, has_others: bool
    ) -> bool | None:
        """Judge one `inf` by the lines that are worded alike. Return None if they do not tell."""
        before, after = line[: number.start()], line[number.end() :]
        sign = before.rstrip()[-1:]
        if sign == "=":
            return None
        count, finite_places = self._alike[_shape(line)]
        if place in finite_places:
            return True
        if number[0][0] in "+-":
            return None
        if label := _LABELS.match(after):
            return False if sign != ":" or label[1] == "=" else None
        if count < 2:
            return None
        if _BESIDE_A_NUMBER.match(after):
            return False if _AMONG_NORMS.search(before) else None
        is_last = not re.match(r"[\s-]*[a-z]", after, re.IGNORECASE)
        return True if has_others and is_last and _NAMES_A_VALUE.search(before) else None

    @cached_property
    def _alike(self) -> dict[Shape, tuple[int, set[int]]]:
        """Count the lines that are worded like each suspect, and find where any is finite."""
        shapes = {_shape(line) for line in self.suspects if len(line) <= _LONGEST_LINE}
        found: dict[Shape, tuple[int, set[int]]] = {shape: (0, set()) for shape in shapes}
        # Most lines are rows, which a word of the suspects passes over quickly.
        words = {max(" ".join(shape).split(), key=len, default="") for shape in shapes} - {""}
        may_fit = re.compile("|".join(map(re.escape, words)) or "(?!)").search
        for line in filter(may_fit, self.lines()):
            if len(line) <= _LONGEST_LINE and (shape := _shape(line)) in found:
                count, places = found[shape]
                places.update(k for k, each in enumerate(_NUMBER.finditer(line)) if each[1])
                found[shape] = count + 1, places
        return found


def _shape(line: str) -> Shape:
    return tuple(" ".join(words.split()) for words in _NUMBER.split(line)[:: _NUMBER.groups + 1])

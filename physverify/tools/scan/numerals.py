"""The numbers in the text of any language that may be constants, with what each is called."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from .digits import DecimalDigits

_NUMERAL = re.compile(
    r"(?<![\w.])(?P<digits>\d(?:[_']?\d)*+\.?(?:[_']?\d)*+|\.\d++)"
    r"(?:[eEdDf](?P<exponent>[-+]?\d{1,3}))?(?:[fFlLQ]|_\w+)?(?![\w.])"
    # times a power of ten
    r"(?:\s*\*\s*(?:10\.?0?\s*(?:\*\*|\^)\s*\(?|1\.?0?[eEdD])(?P<power>[-+]?\d{1,3})(?![\d.])\)?)?"
)
_COULD_HOLD_ONE = re.compile(r"\d(\.\d\d|\.?\d*[eEdDf][-+]?\d|[\d_']{4})|\.\d{3}|\* ?10")
_ASSIGNED = re.compile(
    r"(?:#\s*define\s+(?P<macro>\w+)\s+"
    r"|(?i:data)\s+(?P<data>\w+)\s*/\s*"
    # A key, or a name with or without a type; then perhaps a cast.
    r"|(?P<name>[^\W\d]\w*)(?:\"\s*(?::|=>)|\s*(?::\s*[\w.\[\]]+\s*|::\w+\s*)?(?:=>?|\{))\s*)"
    r"(?:\w*\()?$"
)
_ENDS = re.compile(r"\s*(?:[,;)}]|$)")
_MOST_ON_A_LINE = 4  # more numbers than that are data
_FEWEST_UNNAMED = 6  # characters: a shorter number is too often near a constant by chance
# These bound the work on generated code.
_LONGEST_LINE, _LONGEST_NUMBER, _LONGEST_NAME, _LONGEST_COMMENT = 1000, 60, 80, 200


class Numeral(NamedTuple):
    text: str
    value: DecimalDigits
    name: str  # if it is the whole of that name's value
    comment: str  # in lower case, if it can speak of no other number
    line: int


def numerals_in(code: list[str], comments: list[str]) -> Iterator[Numeral]:
    """Yield the numerals in a file, given its code without strings and its comments, by line."""
    for index, line in enumerate(code):
        if len(line) >= _LONGEST_LINE or not _COULD_HOLD_ONE.search(line):
            continue
        matches = list(_NUMERAL.finditer(line))
        above = comments[index - 1] if index and not code[index - 1].strip() else ""
        comment = (comments[index] or above)[:_LONGEST_COMMENT] if len(matches) == 1 else ""
        for match in matches:
            name = _name(match, is_listed=len(matches) > _MOST_ON_A_LINE)
            if name is not None and (value := _value(match)).digits:
                yield Numeral(match[0], value, name, comment.lower(), index + 1)


def _value(match: re.Match[str]) -> DecimalDigits:
    exponent = int(match["exponent"] or 0) + int(match["power"] or 0)
    return DecimalDigits.of(re.sub("[_']", "", match["digits"]) + f"e{exponent}")


def _name(match: re.Match[str], is_listed: bool) -> str | None:
    """Return a numeral's name. With none, return "" if it is worth a look, or else None."""
    if len(match[0]) < 3 or len(match["digits"]) > _LONGEST_NUMBER:
        return None
    before, after = match.string[: match.start()][-_LONGEST_NAME:], match.string[match.end() :]
    assigned = _ASSIGNED.search(before)
    if assigned and (assigned["data"] or _ENDS.match(after)):
        return normalize("NFKC", assigned["macro"] or assigned["data"] or assigned["name"])
    if is_listed or len(match["digits"]) < _FEWEST_UNNAMED:
        return None
    # Only in arithmetic: the table of a function comes close to its limits.
    is_operand = before.rstrip(" (-").endswith(("*", "/", "return"))
    return "" if assigned or is_operand or after.lstrip(" )").startswith(("*", "/")) else None

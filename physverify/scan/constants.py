"""Constants with a slipped digit or exponent, in the text of any language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from .blocks import words
from .findings import Examined, Finding
from .known_constants import CONSTANTS, Constant

_LITERAL = re.compile(
    r"(?<![\w.])(\d(?:_?\d)*+\.?(?:_?\d)*+|\.\d++)(?:[eEdDf]([-+]?\d{1,3}))?(?:[fFlLQ]|_\w+)?(?![\w.])"
    r"(?:\s*\*\s*(?:10\.?0?\s*(?:\*\*|\^)\s*\(?|1\.?0?[eEdD])([-+]?\d{1,3})(?![\d.])\)?)?"
)
_COULD_HOLD_ONE = re.compile(r"\d(\.\d\d|\.?\d*[eEdDf][-+]?\d|[\d_]{4})|\.\d{3}|\* ?10")
_ASSIGNED = re.compile(
    r"(?:#\s*define\s+(\w+)\s+|([^\W\d]\w*)(?:\"\s*(?::|=>)|\s*(?::\s*[\w.\[\]]+\s*|::\w+\s*)?(?:=>?|\{))\s*)(?:\w*\()?$"
)
_ENDS = re.compile(r"\s*(?:[,;)}]|$)")
_AFFIXES = {"const", "constant", "k", "c", "m", "phys", "si", "mks", "cgs", "val", "value", "my"}
_OTHER_UNITS_TEXT = """
    cgs erg ergs cm km mm um nm pm fm angstrom angstroms aa g gram grams ns ps fs ms us ev kev
    mev gev kj kmol kcal cal esu emu statc pf nh au atomic reduced scaled code natural per inv
    inverse times ten tenth x
"""
_OTHER_UNITS = frozenset(_OTHER_UNITS_TEXT.split())
_MOST_ON_A_LINE = 4  # more numbers than that are data
_LONGEST_LINE = 1000
# The chance that an unrelated number is so close, below which we report it: by what names it.
_SURE = {"nothing": 1e-5, "letter": 1e-3, "name": 0.1}
_RARE_EXPONENT = 7


class _Digits(NamedTuple):
    digits: str
    exponent: int  # of the first

    @classmethod
    def of(cls, text: str) -> _Digits:
        value = Decimal(text)
        return cls("".join(map(str, value.as_tuple().digits)).strip("0"), value.adjusted())


@cache
def _known() -> list[tuple[Constant, list[_Digits]]]:
    return [(each, list(map(_Digits.of, each.values))) for each in CONSTANTS]


@cache
def _with_exponent(exponent: int) -> list[tuple[Constant, list[_Digits]]]:
    return [pair for pair in _known() if pair[1][0].exponent == exponent]


def constants_in(code: list[str], comments: list[str]) -> Iterator[Examined]:
    """Each is by line: the code without its strings, and the comments."""
    for index, line in enumerate(code):
        is_worth = len(line) < _LONGEST_LINE and _COULD_HOLD_ONE.search(line)
        literals = list(_LITERAL.finditer(line)) if is_worth else []
        for match in literals:
            if len(match[0]) < 3 or len(match[1]) > 60:
                continue
            assigned = _ASSIGNED.search(line[max(0, match.start() - 80) : match.start()])
            is_whole = assigned and _ENDS.match(line, match.end())
            name = normalize("NFKC", assigned[1] or assigned[2]) if assigned and is_whole else ""
            if not name and (
                len(literals) > _MOST_ON_A_LINE
                or len(match[1]) < 6
                or not _is_used(line, match, assigned)
            ):
                continue
            power = int(match[2] or 0) + int(match[3] or 0)
            typed = _Digits.of(f"{match[1].replace('_', '')}e{power}")
            above = comments[index - 1] if index and not code[index - 1].strip() else ""
            comment = (comments[index] or above)[:200].lower() * (len(literals) == 1)
            if typed.digits and (found := _examine(typed, name, comment, match[0], index + 1)):
                yield found


def _is_used(line: str, match: re.Match[str], assigned: object) -> bool:
    """In arithmetic, as against listed: a table of a function comes close to its limits."""
    before, after = line[: match.start()].rstrip(" (-"), line[match.end() :].lstrip(" )")
    return bool(assigned) or before.endswith(("*", "/", "return")) or after.startswith(("*", "/"))


def _examine(typed: _Digits, name: str, comment: str, text: str, line: int) -> Examined | None:
    evidence = _named_by(name, comment) if name else {}
    candidates = [pair for pair in _known() if evidence and evidence[pair[0]] != "nothing"]
    candidates += _with_exponent(typed.exponent)
    subject = f"{name} = {text}" if name else text
    right = [
        (c, values)
        for c, values in candidates
        if any(_is_rounding(typed.digits, v.digits) for v in values)
    ]
    for constant, values in right:
        if typed.exponent == values[0].exponent and (
            len(typed.digits) > 3 or evidence.get(constant, "nothing") != "nothing"
        ):
            return Examined("constant")
    for constant, values in right:
        if _has_wrong_exponent(typed, constant, values[0], name, comment):
            message = f"{subject} has the digits of {constant.title}, which is {_value(constant)}"
            message += ", and another exponent"
            advice = "If that is for another unit, name the unit in a comment on this line."
            return Examined("constant", Finding("constant-exponent", line, message, advice))
    for constant, values in candidates if not right else ():
        level = evidence.get(constant, "nothing")
        for value in values:
            is_same = typed.exponent == value.exponent
            if (is_same or level == "name" or len(typed.digits) > 5) and (
                slip := _slip(typed, value, constant, level, is_same)
            ):
                message = f"{subject} is one slip from {constant.title}, {_value(constant)}: {slip}"
                return Examined("constant", Finding("constant-digit", line, message))
    return None


def _value(constant: Constant) -> str:
    return constant.values[0] if "e" in constant.values[0] else constant.values[0][:20]


@cache
def _plain_names(name: str) -> set[str]:
    parts = [part for part in name.lower().split("_") if part]
    parts = words(name) if len(parts) == 1 and name.isascii() else parts
    cores = [
        parts[i : len(parts) - j]
        for i in (0, 1)
        for j in (0, 1)
        if set(parts[:i] + parts[len(parts) - j :]) <= _AFFIXES
    ]
    return {"".join(core) for core in cores}


def _named_by(name: str, comment: str) -> dict[Constant, str]:
    is_known = not _all_names().isdisjoint({*_plain_names(name), name.strip("_")})
    if not (is_known or _any_phrase().search(f"{name.lower().replace('_', ' ')} {comment}")):
        return {}
    return {constant: _evidence(constant, name, comment) for constant in CONSTANTS}


@cache
def _all_names() -> set[str]:
    return {name for each in CONSTANTS for name in (*each.names, *each.letters)}


@cache
def _any_phrase() -> re.Pattern[str]:
    return re.compile("|".join(each.phrase for each in CONSTANTS if each.phrase))


def _evidence(constant: Constant, name: str, comment: str) -> str:
    if not _plain_names(name).isdisjoint(constant.names):
        return "name"
    if constant.phrase and re.search(
        constant.phrase, f"{name.lower().replace('_', ' ')} {comment}"
    ):
        return "name"
    return "letter" if name.strip("_") in constant.letters else "nothing"


def _is_rounding(typed: str, true: str) -> bool:
    """Rounded, cut off or a unit out in its last digit; or only longer than ours."""
    count = min(len(typed), len(true), 16)
    slack = 1 if count < 16 else 10
    return abs(int(typed[:count]) - int(true[:count])) <= slack and (
        len(typed) <= len(true) or count > 5
    )


def _has_wrong_exponent(
    typed: _Digits, constant: Constant, true: _Digits, name: str, comment: str
) -> bool:
    hints = set(words(name)[1:]) | set(re.findall(r"[a-zåµμ]+", comment))
    level, shift = _evidence(constant, name, comment), typed.exponent - true.exponent
    is_named = (
        not _plain_names(name).isdisjoint(constant.names) or name.strip("_") in constant.letters
    )
    is_si = "si" in hints or (
        bool(constant.unit) and set(constant.unit) <= set(re.findall(r"[a-z]+", comment))
    )
    is_rare = abs(true.exponent) >= _RARE_EXPONENT or is_si
    fewest = 4 if not is_rare else 3 if level != "name" else 2 - is_si
    others = (
        (hints & _OTHER_UNITS)
        - set(constant.unit)
        - set(words(constant.title))
        - ({"per"} if is_si else set())
    )
    if not shift or len(typed.digits) < fewest or others or level == "nothing":
        return False
    if is_si and level == "name" and not re.search(r"\d\s*(e|\*|x|\^)|1e|10", comment):
        return True
    if (
        not is_named
        or constant.other_powers is None
        or shift in constant.other_powers
        or (level != "name" and not is_rare)
    ):
        return False
    # A prefix moves it by threes, and cgs units by more than two.
    is_turned = (
        abs(true.exponent) > 9
        and str(abs(typed.exponent)) == str(abs(true.exponent))[::-1]
        and typed.exponent * true.exponent > 0
    )
    return abs(shift) <= 2 or (typed.exponent == -true.exponent and is_rare) or is_turned


def _slip(typed: _Digits, true: _Digits, constant: Constant, level: str, is_same: bool) -> str:
    """In words, the one slip that makes `typed` of `true`, if chance and history are ruled out."""
    ours, theirs, n = true.digits, typed.digits, len(typed.digits)
    at = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), n)
    if at >= min(n - 1, len(ours) - 1, 15):
        return ""  # a last digit may be rounded in any way

    def continues(i: int, j: int) -> bool:
        rest, due = theirs[i:], ours[j:] + "0" * (n - len(ours) if len(ours) < 10 else 0)
        count = min(len(rest), len(due))
        return not count or int(rest[:count]) - int(due[:count]) in (
            0,
            int(due[count : count + 1] >= "5"),
        )

    options = [
        (
            theirs[at : at + 2] == ours[at : at + 2][::-1] and continues(at + 2, at + 2),
            n,
            1,
            f"{ours[at : at + 2]} is typed as {theirs[at : at + 2]}",
        ),
        (at > 0 and continues(at, at + 1), n, 0, f"a {ours[at]} is left out"),
        (
            at > 0 and theirs[at] == theirs[at - 1] and continues(at + 1, at),
            n,
            1,
            f"a {theirs[at]} is doubled",
        ),
        (continues(at + 1, at + 1), 9 * n, 1, f"{ours[at]} is typed as {theirs[at]}"),
        (continues(at + 1, at), 9 * n, 1, f"a {theirs[at]} is added"),
    ]
    gap = abs(float(f"0.{theirs}") / float(f"0.{ours}") - 1)
    is_rare = is_same and abs(true.exponent) >= _RARE_EXPONENT
    sure = min(
        _SURE[level] * (100 if is_rare else 10 if constant.title == "pi" else 1), _SURE["name"]
    )
    for index, (fits, variants, skipped, how) in enumerate(options):
        tail = min(n, len(ours)) - at - skipped
        # Old measurements and single precision change the last digits, but do not rejoin ours.
        needed = (
            1
            if index == 0 and level != "nothing"
            else 3
            if gap <= max(constant.spread, 2e-7)
            else 1 + (level == "nothing")
        )
        if index == 0 and gap <= constant.spread and n < 6:
            needed = 3
        if fits and tail >= needed and variants / 10 ** (min(n, len(ours) + 1) - 1) <= sure:
            return how
    return ""

"""Constants with a slipped digit or exponent."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache

from ...formulas.python_names import words
from .digits import DecimalDigits, is_rounding, slips
from .findings import Examined, Finding, is_slight
from .known_constants import CONSTANTS, Constant
from .numerals import Numeral, numerals_in

NOUN = "constant"
_AFFIXES = {"const", "constant", "k", "c", "m", "phys", "si", "mks", "cgs", "val", "value", "my"}
_OTHER_UNITS = re.compile(
    r"cgs|ergs?|[ckmunpf]m|angstroms?|aa|g|grams?|[munpf]s|[kmg]?ev|kj|kmol|k?cal|esu|emu|statc"
    r"|pf|nh|au|atomic|reduced|scaled|code|natural|per|inv|inverse|times|ten|tenth|x"
)
_HAS_A_FACTOR = re.compile(r"\d\s*(e|\*|x|\^)|1e|10")  # as the comment "in 1e-11 m" has
_RARE_EXPONENT = 7  # few other numbers are so large or so small
_SINGLE_PRECISION = 2e-7
_ALL_NAMES = {name for each in CONSTANTS for name in (*each.names, *each.letters)}


class _Sign(Enum):
    """What points to a constant, with the chance of a coincidence below which a slip is told."""

    NOTHING = 1e-5
    LETTER = 1e-3
    NAME = 0.1


def constants_in(code: list[str], comments: list[str]) -> Iterator[Examined]:
    return filter(None, map(_examine, numerals_in(code, comments)))


@cache
def _values(constant: Constant) -> list[DecimalDigits]:
    return list(map(DecimalDigits.of, constant.values))


@cache
def _with_exponent(exponent: int) -> list[Constant]:
    return [each for each in CONSTANTS if _values(each)[0].exponent == exponent]


def _examine(numeral: Numeral) -> Examined | None:
    typed, signs = numeral.value, _signs(numeral)
    signs |= {each: signs.get(each, _Sign.NOTHING) for each in _with_exponent(typed.exponent)}
    subject = f"{numeral.name} = {numeral.text}" if numeral.name else numeral.text
    right = [c for c in signs if any(is_rounding(typed.digits, v.digits) for v in _values(c))]
    for constant in right:
        is_telling = len(typed.digits) > 3 or signs[constant] is not _Sign.NOTHING
        if is_telling and typed.exponent == _values(constant)[0].exponent:
            return Examined(NOUN)
    for constant in right:
        if _has_wrong_exponent(numeral, constant, signs[constant]):
            known = f"{constant.title}, which is {_shown(constant)}"
            message = f"{subject} has the digits of {known}, and another exponent"
            advice = "If that is for another unit, name the unit in a comment on this line."
            return Examined(NOUN, Finding("constant-exponent", numeral.line, message, advice))
    for constant, sign in () if right else signs.items():
        for value in _values(constant):
            if slip := _slip(typed, value, constant, sign):
                message = f"{subject} is one slip from {constant.title}, {_shown(constant)}: {slip}"
                slight = _is_slight(typed, value)
                finding = Finding("constant-digit", numeral.line, message, is_slight=slight)
                return Examined(NOUN, finding)
    return None


def _is_slight(typed: DecimalDigits, true: DecimalDigits) -> bool:
    """Compare the digits, as the unit may differ. One more or fewer may make it ten times off."""
    is_shifted = abs(typed.exponent - true.exponent) == 1
    return not is_shifted and is_slight(float(f"0.{typed.digits}"), float(f"0.{true.digits}"))


def _shown(constant: Constant) -> str:
    return constant.values[0] if "e" in constant.values[0] else constant.values[0][:20]


@lru_cache(maxsize=1024)
def _plain_names(name: str) -> set[str]:
    """Spell a name in lower case and without underscores, with and without its affixes."""
    parts = [part for part in name.lower().split("_") if part]
    parts = words(name) if len(parts) == 1 and name.isascii() else parts
    spans = [(start, len(parts) - cut) for start in (0, 1) for cut in (0, 1)]
    return {"".join(parts[i:j]) for i, j in spans if {*parts[:i], *parts[j:]} <= _AFFIXES}


@cache
def _any_phrase() -> re.Pattern[str]:
    return re.compile("|".join(each.phrase for each in CONSTANTS if each.phrase))


def _signs(numeral: Numeral) -> dict[Constant, _Sign]:
    """Find the constants that a numeral's name or comment points to."""
    if not numeral.name:
        return {}
    names, letter = _plain_names(numeral.name), numeral.name.strip("_")
    prose = f"{numeral.name.lower().replace('_', ' ')} {numeral.comment}"
    if _ALL_NAMES.isdisjoint({*names, letter}) and not _any_phrase().search(prose):
        return {}
    signs = {}
    for each in CONSTANTS:
        if not names.isdisjoint(each.names) or (each.phrase and re.search(each.phrase, prose)):
            signs[each] = _Sign.NAME
        elif letter in each.letters:
            signs[each] = _Sign.LETTER
    return signs


def _has_wrong_exponent(numeral: Numeral, constant: Constant, sign: _Sign) -> bool:
    """Say whether a numeral with the constant's digits has an exponent that no unit explains."""
    typed, true = numeral.value.exponent, _values(constant)[0].exponent
    if typed == true or sign is _Sign.NOTHING:
        return False
    in_comment = set(re.findall(r"[a-zåµμ]+", numeral.comment))
    hints = in_comment | set(words(numeral.name)[1:])
    is_si = "si" in hints or (bool(constant.unit) and in_comment.issuperset(constant.unit))
    hints -= {*constant.unit, *words(constant.title), *(["per"] if is_si else [])}
    is_rare = abs(true) >= _RARE_EXPONENT or is_si
    # The more else points to the constant, the fewer digits identify it.
    fewest = 4 - is_rare - (is_rare and sign is _Sign.NAME) - (is_si and sign is _Sign.NAME)
    if len(numeral.value.digits) < fewest or any(map(_OTHER_UNITS.fullmatch, hints)):
        return False
    if is_si and sign is _Sign.NAME and not _HAS_A_FACTOR.search(numeral.comment):
        return True
    if constant.other_powers is None or typed - true in constant.other_powers:
        return False
    is_named = not _plain_names(numeral.name).isdisjoint(constant.names)
    is_lettered = numeral.name.strip("_") in constant.letters
    if not (is_named or (is_lettered and (is_rare or sign is _Sign.NAME))):
        return False
    is_turned = abs(true) > 9 and typed * true > 0 and str(abs(typed)) == str(abs(true))[::-1]
    # A prefix moves it by threes, and cgs units by more than two.
    return abs(typed - true) <= 2 or (typed == -true and is_rare) or is_turned


def _slip(typed: DecimalDigits, true: DecimalDigits, constant: Constant, sign: _Sign) -> str:
    """Describe the one slip that makes `typed` of `true`, unless chance or an old value could."""
    is_same_size, is_short = typed.exponent == true.exponent, len(typed.digits) < 6
    if is_short and not is_same_size and sign is not _Sign.NAME:
        return ""
    # A rare exponent is as telling as two more digits. Pi is met far more often than the rest.
    is_rare = is_same_size and abs(true.exponent) >= _RARE_EXPONENT
    boost = 100 if is_rare else 10 if constant.title == "pi" else 1
    gap = abs(float(f"0.{typed.digits}") / float(f"0.{true.digits}") - 1)
    for slip in slips(typed.digits, true.digits):
        # Old measurements and single precision change the last digits, but do not rejoin ours.
        if slip.is_swap and sign is not _Sign.NOTHING:
            needed = 3 if gap <= constant.spread and is_short else 1
        elif gap <= max(constant.spread, _SINGLE_PRECISION):
            needed = 3
        else:
            needed = 2 if sign is _Sign.NOTHING else 1
        if slip.tail >= needed and slip.chance <= min(sign.value * boost, _Sign.NAME.value):
            return slip.words
    return ""

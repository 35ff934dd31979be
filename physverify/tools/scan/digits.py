"""How the digits of a number differ from a constant's: by rounding, by one slip, or by more."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_IN_A_DOUBLE = 16  # digits; the last of them is noise
_EXACT_BELOW = 10  # digits: a constant with fewer is defined, and zeros follow them


class DecimalDigits(NamedTuple):
    digits: str  # without zeros at either end
    exponent: int  # of the first

    @classmethod
    def of(cls, text: str) -> DecimalDigits:
        value = Decimal(text)
        return cls("".join(map(str, value.as_tuple().digits)).strip("0"), value.adjusted())


class DigitSlip(NamedTuple):
    words: str
    is_swap: bool
    tail: int  # digits after it, which are right again
    chance: float  # that an unrelated number is one such slip away


def is_rounding(typed: str, true: str) -> bool:
    """Say whether `typed` is `true` rounded, cut off, a unit out at its end, or only longer."""
    count = min(len(typed), len(true), _IN_A_DOUBLE)
    slack = 1 if count < _IN_A_DOUBLE else 10
    is_close = abs(int(typed[:count]) - int(true[:count])) <= slack
    return is_close and (len(typed) <= len(true) or count > 5)


def slips(typed: str, true: str) -> Iterator[DigitSlip]:
    """Yield each single slip that makes `typed` of `true`, the likeliest first."""
    n = len(typed)
    at = next((i for i, (a, b) in enumerate(zip(true, typed, strict=False)) if a != b), n)
    if at >= min(n, len(true), _IN_A_DOUBLE) - 1:
        return  # a last digit may be rounded in any way
    padded = true.ljust(n, "0") if len(true) < _EXACT_BELOW else true

    def rejoins(typed_skip: int, true_skip: int) -> bool:
        rest, due = typed[at + typed_skip :], padded[at + true_skip :]
        count = min(len(rest), len(due))
        rounded_up = int(due[count : count + 1] >= "5")
        return not count or int(rest[:count]) - int(due[:count]) in (0, rounded_up)

    tail, pair = min(n, len(true)) - at - 1, true[at : at + 2]
    chance = n / 10 ** (min(n, len(true) + 1) - 1)  # one slip at each place; nine for a new digit
    if typed[at : at + 2] == pair[::-1] and rejoins(2, 2):
        yield DigitSlip(f"{pair} is typed as {pair[::-1]}", True, tail, chance)
    if at and rejoins(0, 1):
        yield DigitSlip(f"a {true[at]} is left out", False, tail + 1, chance)
    if at and typed[at] == typed[at - 1] and rejoins(1, 0):
        yield DigitSlip(f"a {typed[at]} is doubled", False, tail, chance)
    if rejoins(1, 1):
        yield DigitSlip(f"{true[at]} is typed as {typed[at]}", False, tail, 9 * chance)
    if rejoins(1, 0):
        yield DigitSlip(f"a {typed[at]} is added", False, tail, 9 * chance)

"""Which precision some numbers have, and how large an error its round-off can explain.

Every bound is a share of the solution's size. Importing this does not import numpy.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..checks import BadField, InputError

DOUBLE = sys.float_info.epsilon
SINGLE = 2.0**-23
DEFAULT_FLOOR = 1e-12

# The default floor is about 4,500 ulps of a double. In single precision that is 5e-4, enough to
# hide real faults, so for narrow types the same range is split in three.
_CERTAIN_ULPS, _LIKELY_ULPS, _POSSIBLE_ULPS = 32, 256, DEFAULT_FLOOR / DOUBLE
# A difference quotient for the k-th derivative amplifies round-off by (L / h)^k. The problem's
# length L is unknown here; a coarsest step is seldom below L / 30.
_LENGTH_IN_COARSEST_STEPS = 30
# Counts and plain fractions fit a single too, and are exact. They seldom need more bits than this.
_BITS_OF_PLAIN_NUMBERS, _BITS_OF_SINGLE = 16, 24
# Rounding by half a digit moves an error of five digits by a tenth, and an order by 0.15.
_DIGITS_OF_MARGIN = 5
WORST_FLOOR = 0.05  # a program that always prints 1 is wrong, not imprecise
_SINGLE_DIGITS, _SINGLE_ROUND_OFF = 9, 2e-5  # a program that prints so few may work in singles


def epsilon_of(dtype: Any) -> float:
    """Give a type's spacing at 1. It is never below a double's, in which errors are worked out."""
    import numpy as np

    try:
        kind = np.dtype(dtype)
    except TypeError as problem:
        raise InputError(f"dtype must be a type such as 'float32', not {dtype!r}") from problem
    return max(DOUBLE, float(np.spacing(kind.type(1).real))) if kind.kind in "fc" else DOUBLE


def fits_bits(value: float, bits: int) -> bool:
    """Tell whether so many binary digits hold a number exactly."""
    return math.ldexp(math.frexp(value)[0], bits).is_integer()


def looks_single(values: Iterable[float]) -> bool:
    """Tell from their bits whether some doubles were worked out in single precision."""
    count = full = 0
    for value in filter(math.isfinite, values):
        if not fits_bits(value, _BITS_OF_SINGLE):
            return False
        is_count = value % 1 == 0 and abs(value) <= 2**_BITS_OF_SINGLE
        count, full = (
            count + 1,
            full + (not is_count and not fits_bits(value, _BITS_OF_PLAIN_NUMBERS)),
        )
    return full >= min(count, 2) > 0


class RoundOff(NamedTuple):
    epsilon: float
    floor: float  # errors up to here are round-off
    likely: float  # so are these, where they break a clean trend
    possible: float  # and these, if they are erratic too

    @classmethod
    def of(cls, epsilon: float, floor: float) -> RoundOff:
        """Give the bounds for a computation of unknown length."""
        if epsilon <= DOUBLE:
            return cls(epsilon, floor, floor, floor)
        ulps = (_CERTAIN_ULPS, _LIKELY_ULPS, _POSSIBLE_ULPS)
        return cls(epsilon, *(count * epsilon for count in ulps)).at_least(floor)

    @classmethod
    def of_steps(cls, epsilon: float, floor: float, steps: int) -> RoundOff:
        """Give the bounds for steps whose roundings add up like a random walk, or all one way."""
        floor = max(cls.of(epsilon, floor).floor, 2 * steps**0.5 * epsilon)
        return cls(epsilon, floor, floor, max(4 * floor, steps * epsilon / 2))

    def at_least(self, floor: float) -> RoundOff:
        return RoundOff(self.epsilon, *(max(bound, floor) for bound in self[1:]))

    def amplified(self, refinement: float, derivative: int) -> float:
        """Bound the round-off in a derivative, at a step `refinement` times below the coarsest."""
        gain = min(_LENGTH_IN_COARSEST_STEPS * refinement, 1e30) ** derivative
        return max(self.possible, self.epsilon * gain)


class Digits(NamedTuple):
    """What the spelling of some numbers shows of how they were printed."""

    significant: int
    last_of_largest: float  # the value of the last digit, in the largest number
    finest: float  # the same, in the number where it is smallest
    may_be_single: bool = False  # they are few, and could be those of singles

    @classmethod
    def of(cls, values: Iterable[float]) -> Digits:
        from decimal import Decimal

        numbers = [float(x) for x in values if x and math.isfinite(x)]
        spelt = [Decimal(repr(x)).normalize() for x in numbers]
        if not spelt:
            return cls(17, 0.0, 0.0)
        significant = max(len(each.as_tuple().digits) for each in spelt)
        leading = max(each.adjusted() for each in spelt)
        finest = min(int(each.as_tuple().exponent) for each in spelt)
        last = float(f"1e{leading + 1 - significant}")
        may_be_single = significant <= _SINGLE_DIGITS and all(
            abs(math.remainder(x, math.ulp(x) * SINGLE / DOUBLE)) <= last for x in numbers
        )
        return cls(significant, last, float(f"1e{finest}"), may_be_single)


class Precision(NamedTuple):
    """How exact a solver's results are, by its tolerances and the digits that it prints."""

    floor: float = DEFAULT_FLOOR  # errors up to here are not measured
    doubtful: float = 0.0  # an error that stalls under this may not be a fault
    is_printed: bool = False  # the floor is that of the digits
    is_stated: bool = False  # the user gave a floor, as for an iteration's tolerance

    def with_floor(self, floor: float | None) -> Precision:
        """Take the `floor` of a spec's entry, if it has one."""
        if floor is not None and not 0 < floor <= WORST_FLOOR:
            message = f"it is a share of the solution, above 0 and at most {WORST_FLOOR}"
            raise BadField(f"{message}, such as 1e-8", "floor")
        return self._replace(floor=floor, is_stated=True) if floor else self

    def at_least(self, floor: float) -> Precision:
        return self._replace(floor=max(self.floor, floor))

    def printed(self, last_digit: float, size: float, may_be_single: bool) -> Precision:
        """Allow for numbers of that size which were printed to that last digit."""
        floor = min(_DIGITS_OF_MARGIN * last_digit / size, WORST_FLOOR)
        doubtful = max(self.doubtful, _SINGLE_ROUND_OFF if may_be_single else 0)
        is_printed = self.is_printed or floor > self.floor
        return self.at_least(floor)._replace(doubtful=doubtful, is_printed=is_printed)

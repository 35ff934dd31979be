"""How large an error round-off can explain. Every figure is relative to the solution's size."""

from __future__ import annotations

import sys
from typing import NamedTuple

DOUBLE = sys.float_info.epsilon
DEFAULT_FLOOR = 1e-12

# The default floor is about 4,500 ulps of a double. In single precision that is 5e-4, enough to
# hide real faults, so for narrow types the same range is split in three.
_CERTAIN_ULPS, _LIKELY_ULPS, _POSSIBLE_ULPS = 32, 256, DEFAULT_FLOOR / DOUBLE
# A difference quotient for the k-th derivative amplifies round-off by (L / h)^k. The problem's
# length L is unknown here; a coarsest step is seldom below L / 30.
_LENGTH_IN_COARSEST_STEPS = 30


class RoundOff(NamedTuple):
    epsilon: float
    floor: float  # errors up to here are round-off
    likely: float  # so are these, where they break a clean trend
    possible: float  # and these, if they are erratic too

    @classmethod
    def of(cls, epsilon: float, floor: float) -> RoundOff:
        """For a computation of unknown length."""
        if epsilon <= DOUBLE:
            return cls(epsilon, floor, floor, floor)
        ulps = (_CERTAIN_ULPS, _LIKELY_ULPS, _POSSIBLE_ULPS)
        return cls(epsilon, *(count * epsilon for count in ulps)).at_least(floor)

    @classmethod
    def of_steps(cls, epsilon: float, floor: float, steps: int) -> RoundOff:
        """For a known number of steps. Their roundings mostly add up like a random walk, and at
        worst all one way."""
        floor = max(cls.of(epsilon, floor).floor, 2 * steps**0.5 * epsilon)
        return cls(epsilon, floor, floor, max(4 * floor, steps * epsilon / 2))

    def at_least(self, floor: float) -> RoundOff:
        return RoundOff(self.epsilon, *(max(bound, floor) for bound in self[1:]))

    def amplified(self, refinement: float, derivative: int) -> float:
        """The most round-off in a derivative, at a step `refinement` times below the coarsest."""
        gain = min(_LENGTH_IN_COARSEST_STEPS * refinement, 1e30) ** derivative
        return max(self.possible, self.epsilon * gain)

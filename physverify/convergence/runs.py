"""A solver on one problem, as the ladder needs it: run it at a level, and measure its errors."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..core import clock
from ..numerics.arrays import Array
from ..numerics.precision import Precision, RoundOff
from . import policy


class Run(NamedTuple):
    errors: Array  # of each component, in any norm and on any points
    signed: Array | None  # samples of the error that mean the same at every level, or None
    state: Array  # some of the solver's own numbers
    epsilon: float  # of the type that they came in
    at_walls: Mapping[str, Array] = {}  # signed errors along each, by layer, sample and component


class Unstable(Exception):
    """The error jumped at a grid that we added, as it does past a fixed time step's limit."""

    def __init__(self) -> None:
        super().__init__("its time step may be too long for a grid that the spec did not ask for")


class Runs(ABC):
    """A level is a count, a step or a tolerance. Where they are fixed, `headroom` gives 0."""

    naming = ("steps", "{} steps")  # the levels' key in `evidence`, and some of them in words
    finer_is_larger = True
    steepest_growth = 16.0  # of the cost from one level to the next: an explicit solver in 2-D
    is_thorough = False  # every level that is allowed is due, whatever the errors show
    reference_error: Array | float = 0.0
    must_show = math.inf  # a share of the solution: the effect that a pass should see well

    def __init__(self, size: Array) -> None:
        self.size = size  # of each component
        self.runs: dict[Any, Run] = {}
        self.seconds: dict[Any, float] = {}

    @abstractmethod
    def measure(self, level: Any) -> None:
        """Run the solver at a level, and put what that shows into `runs`."""

    @abstractmethod
    def h(self, level: Any) -> float: ...

    @abstractmethod
    def precision(self, epsilon: float) -> Precision:
        """Say how exact the results are, from the spec and from all that was printed so far."""

    def name(self, component: int) -> str:
        """Name a component, unless there is no other to tell it from."""
        return ""

    def round_off(self, epsilon: float, floor: float, finest: Any) -> RoundOff:
        return RoundOff.of_steps(epsilon, floor, finest)

    def round_off_scales(self, level: Any, floor: float, ulps: float) -> Array:
        """Give, for each component, the size whose round-off it carries."""
        return self.size

    def amplification(self) -> float:
        """Measure how much the equations themselves amplify a small disturbance."""
        return 1.0

    def has_long_steps(self) -> bool:
        """Tell whether an error that does not fall may be that of time steps, and fall later."""
        return False

    def conditioning(self) -> float:
        """Bound how many times its tolerance an iteration is off, as each step adds its error."""
        return float(self.levels[-1])

    def facts(self) -> dict[str, Any]:
        """Give further fields of `Measurements`."""
        return {}

    def headroom(self, finest_asked: Any) -> int:
        """Count the finer levels that may still be added."""
        most = max(policy.MOST_REFINEMENT * finest_asked, policy.ALWAYS_AFFORDABLE)
        return max(0, math.floor(math.log2(most / self.levels[-1])))

    def finer(self) -> Any:
        return 2 * self.levels[-1]

    def coarser(self) -> Any:
        level = self.levels[0]  # few steps leave room for few levels, so those lie closer
        return None if level < 3 else level // 2 if level > 16 else 2 * level // 3

    @property
    def levels(self) -> list[Any]:
        """Those that were run, from coarse to fine."""
        return sorted(self.seconds, reverse=not self.finer_is_larger)

    def add(self, *levels: Any) -> None:
        """Run those of the levels that have not been run, if the cost so far lets them fit."""
        for index, level in enumerate(levels):
            if level not in self.seconds:
                is_finest = self.levels[2:] and (level > self.levels[-1]) == self.finer_is_larger
                if levels[1:] and is_finest:
                    self.require_time(level, further=len(levels) - index)
                began = clock.worked()
                with np.errstate(all="ignore"):  # a level may blow up, and the verdict says so
                    self.measure(level)
                self.seconds[level] = clock.worked() - began

    def require_time(self, level: Any, further: int, reserve: float | None = None) -> None:
        """Raise NoTimeFor unless a run at this level may fit, by how the cost has grown.

        `further` counts the levels that may be needed from here on, for the advice. A run that is
        optional must leave a `reserve` of seconds.
        """
        levels, growths = self.levels[-3:], []
        for before, after in pairwise(levels):
            measured = max(1, self.seconds[after] / max(self.seconds[before], 1e-9))
            stride = min(math.log(level / levels[-1]) / math.log(after / before), 8)
            growths.append(min(measured**stride, self.steepest_growth))
        growths, last = growths or [math.sqrt(self.steepest_growth)], self.seconds[levels[-1]]
        costs = [last * growths[-1] ** k for k in range(1, further + 1)]
        what = self.naming[1].format(level)
        # Giving up would close the gate, and one slow run may be chance, so hope for the best.
        needed = last * min(growths) if reserve is None else policy.TIME_MARGIN * costs[0] + reserve
        clock.require(what, needed, sum(costs))
        if costs[0] > clock.left():  # the check's output is all that outlives a time-out
            print(
                f"physverify: {what} may not fit. {clock.advice_for(sum(costs))}", file=sys.stderr
            )


def next_in_pattern(levels: Sequence[int], refinement: float) -> tuple[int, float]:
    """Continue a list of grid sizes, whose last step divided h by `refinement`.

    Returns the next size, and by how much that will divide h.
    """
    before, last = levels[-2] if levels[1:] else levels[-1] / 2, levels[-1]
    if refinement > policy.MORE_THAN_LEVELS * last / before:
        return last + 1, 2.0
    is_odd_grid = last == 2 * before - 1
    level = (
        2 * last - 1 if is_odd_grid else max(2 * round(last * min(last / before, 2) / 2), last + 1)
    )
    return level, level / last

"""A solver on one problem: run it at a level, and measure each component's error."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..checks import InputError
from ..core import clock
from ..core.phrases import listed
from ..numerics.arrays import Array, as_numbers
from ..numerics.precision import DOUBLE, epsilon_of
from ..numerics.reference import signs
from ..numerics.richardson import limit_weights
from ..numerics.slopes import Level, order_between
from . import states

# Added levels stop at this multiple of the finest requested, or this many steps if that is more.
_MAX_REFINEMENT, _ALWAYS_AFFORDABLE = 64, 10_000
_PATIENCE = {True: 2.0, False: 8.0}  # seconds for one more level, by whether it passes so far

Source = Callable[[float], Any]
Integrate = Callable[[Source, Any, float, int], Any]


class Run(NamedTuple):
    errors: Array  # each component's largest
    final_difference: Array  # signed, and comparable between levels
    final_state: Array
    epsilon: float
    seconds: float


class Levels(ABC):
    """The runs of a solver at several levels, as a ladder needs them."""

    runs: dict[int, Run]
    size: Array  # of each component, flat
    reference_error: Array | float = 0.0
    steepest_cost = 4.0  # the time of a run grows at most like this power of the level

    @abstractmethod
    def add(self, level: int) -> None: ...

    @abstractmethod
    def h(self, level: int) -> float: ...

    @abstractmethod
    def name(self, component: int) -> str:
        """Empty if there is no other to tell it from."""

    def described(self, levels: Sequence[int]) -> str:
        return f"{listed(levels)} steps"

    def finer(self, requested: Sequence[int], is_passing: bool) -> int | None:
        """The next level, if one more is allowed."""
        level = 2 * max(self.runs)
        return level if level <= max(_MAX_REFINEMENT * requested[-1], _ALWAYS_AFFORDABLE) else None

    def coarser(self) -> int | None:
        return min(self.runs) // 2 or None

    @property
    def looks_single(self) -> bool:
        """Whether every result is a float32 with most of its digits in use."""
        finals = np.concatenate([run.final_state.real for run in self.runs.values()])
        with np.errstate(all="ignore"):
            narrow, narrower = (np.all(finals == finals.astype(kind)) for kind in ("f4", "f2"))
        return bool(narrow and not narrower)

    def cost(self, level: int) -> float:
        """The seconds that a run may take, from how those of the finest two grew."""
        costs = [Level(n, self.runs[n].seconds) for n in sorted(self.runs)[-2:]]
        measured = order_between(*costs) if len(costs) == 2 else 2.0
        growth = min(measured, self.steepest_cost) if measured > 1 else 1.0
        return float(costs[-1].error * (level / costs[-1].h) ** growth)

    def is_worth(self, level: int, is_passing: bool) -> bool:
        """Whether a run that only we ask for is quick enough. A longer timeout allows more."""
        return self.cost(level) < _PATIENCE[is_passing] * max(
            0.25, clock.left() / clock.DEFAULT_TIMEOUT
        )

    def limit(self, levels: Sequence[int], order: float) -> Array:
        """The signed error at h = 0, by Richardson extrapolation from these levels."""
        weights = limit_weights([self.h(level) for level in levels], order)
        limit: Array = weights @ np.array([self.runs[n].final_difference for n in levels])
        return limit

    def round_off_scales(self, steps: int, floor: float, ulps: float) -> Array:
        return self.size


@dataclass
class Trial(Levels):
    integrate: Integrate
    source: Source
    y0: Array
    t_end: float
    exact: Callable[[int], Array]  # what a run of n steps should give
    size: Array
    whole_trajectory: bool = False
    observe: Callable[[Array], Array] | None = None  # what to compare, if not the state itself
    reference_error: Array | float = 0.0
    runs: dict[int, Run] = field(default_factory=dict)

    def add(self, level: int) -> None:
        began = time.monotonic()
        path, epsilon = self._path(level, 0.0)
        seconds = time.monotonic() - began
        values = self._observed(path)
        difference = values - self.exact(level).reshape(values.shape)
        errors = np.abs(difference).max(axis=0)
        self.runs[level] = Run(errors, difference[-1].copy(), path[-1].copy(), epsilon, seconds)

    def h(self, level: int) -> float:
        return abs(self.t_end) / level

    def name(self, component: int) -> str:
        return "" if self.observe else states.component_name(component, self.y0.shape)

    def round_off_scales(self, steps: int, floor: float, ulps: float) -> Array:
        """For each component, the size whose round-off it carries, measured by three more runs.

        That exceeds its own size where it is the difference of larger numbers, or where the
        problem amplifies every disturbance. `ulps` is the round-off before amplification.
        """
        epsilon = self.runs[steps].epsilon
        # A nudge well above round-off shows the amplification; one in the last bits, the noise.
        nudges = (0.0, math.sqrt(epsilon), 4 * epsilon)
        plain, moved, jittered = (self._observed(self._path(steps, by)[0]) for by in nudges)
        gain = np.abs(moved - plain).max(axis=0) / nudges[1]
        noise = np.abs(jittered - plain).max(axis=0)
        # Where noise is inherited, so is a bias that a repeat does not show (a transform's, say).
        inherited = np.minimum(1000 * noise, epsilon * self.size.max())
        noise = np.where(noise > 100 * epsilon * self.size, np.maximum(noise, inherited), noise)
        floor = max(floor, DOUBLE)
        amplified = gain * ulps * epsilon / floor
        # The cap keeps a solver that returns random numbers from excusing itself.
        cap = max(amplified.max(), self.size.max())
        scales: Array = np.maximum(amplified, np.minimum(10 * noise / floor, cap))
        return np.nan_to_num(scales, nan=math.inf, posinf=math.inf)

    def _path(self, steps: int, nudge: float) -> tuple[Array, float]:
        """One run as (samples, components), and the precision that it worked in."""
        y0, source = self.y0, self.source
        if nudge:
            factor = 1 + nudge * signs(y0.size).reshape(y0.shape)
            y0 = np.asarray(y0 * factor, dtype=y0.dtype)

            def source(t: float) -> Any:
                value = self.source(t)
                # Not by the same factor, which would only rescale a linear problem.
                return value / factor if np.shape(value) == factor.shape else value

        returned = self.integrate(source, states.handed_over(y0), self.t_end, steps)
        shape = (steps + 1, *y0.shape) if self.whole_trajectory else y0.shape
        output = states.solver_output(returned, shape, y0.size)
        epsilon = max(epsilon_of(output.dtype), epsilon_of(y0.dtype))
        path = states.in_doubles(output).reshape(-1, y0.size)
        return path if y0.dtype.kind == "c" else states.require_real(path, epsilon), epsilon

    def _observed(self, path: Array) -> Array:
        if self.observe is None:
            return path
        return np.array([self.observe(state.reshape(self.y0.shape)) for state in path])


def own_scales(size: Array, at_least: Any = None) -> Array:
    """A component that is zero by symmetry has no size of its own, and borrows the largest.

    `at_least` is the spec's `scale`, if it gives one.
    """
    scales = np.where(size > 0, size, size.max() or 1.0)
    if at_least is not None:
        scales = np.maximum(scales, np.abs(states.spec_state("scale", at_least)).ravel())
    return scales


def step_counts(ns: Any) -> list[int]:
    try:
        counts = list(ns)
        whole = bool(counts) and all(count == int(count) and count > 0 for count in counts)
    except (TypeError, ValueError, OverflowError):
        whole = False
    if not whole:
        raise InputError(
            f"ns must list whole numbers of steps, such as (20, 40, 80), not {ns!r:.80}"
        )
    return sorted({int(count) for count in counts})


def duration(t_end: Any) -> float:
    value = as_numbers(t_end)
    if value is None or value.ndim or value.imag or not 0 < abs(value) < math.inf:
        raise InputError(f"t_end must be a finite number other than zero, not {t_end!r:.80}")
    return float(value.real)

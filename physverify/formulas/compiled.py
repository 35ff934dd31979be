"""Evaluate expressions many times, as a list of NumPy operations."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from .expressions import NUMBER, Expr, operation, ordered

# On one number these are several times quicker than NumPy's, but raise where those give NaN.
_ON_FLOATS = {
    operator.pow: math.pow,
    **{operation(name): getattr(math, name) for name in ("sin", "cos", "exp", "log", "sqrt")},
}
_ARITHMETIC = {operation(name) for name in ("+", "-", "*", "/", "neg", "abs")}


class Compiled:
    """Called with a value for each input, it gives the outputs, stacked and broadcast.

    A time loop passes the same grid again and again, so what depends only on the first `steady`
    inputs is kept while they stay the same.
    """

    def __init__(self, inputs: Sequence[Expr], outputs: Sequence[Expr], steady: int = 0) -> None:
        parts = ordered(outputs)
        numbers = [part for part in parts if part.op == NUMBER]
        slots = {part: slot for slot, part in enumerate([*inputs, *numbers])}
        self.start = [None] * len(inputs) + [part.value for part in numbers]
        varying = set(inputs[steady:])
        for part in parts:
            if varying.intersection(part.args):
                varying.add(part)
        work = sorted((part for part in parts if part.args), key=varying.__contains__)
        first_varying = sum(part not in varying for part in work)
        last_use = {arg: part for part in work for arg in part.args}
        kept = {*slots, *outputs}
        kept |= {arg for part in work[first_varying:] for arg in part.args if arg not in varying}
        steps, free = [], []
        for part in work:  # a slot is used again, so that a 3-D grid is held only a few times
            first, second = (slots[arg] for arg in (part.args[0], part.args[-1]))
            free += [slots[arg] for arg in set(part.args) - kept if last_use[arg] is part]
            if not free:
                free.append(len(self.start))
                self.start.append(None)
            slots[part] = free.pop()
            steps.append((operation(part.op), first, second if part.args[1:] else -1, slots[part]))
        self.steady_steps, self.steps = steps[:first_varying], steps[first_varying:]
        self.outputs = [slots[output] for output in outputs]
        self.dtype = complex if any(output.is_complex for output in outputs) else float
        self.steady, self.kept = steady, ([], self.start)  # type: int, tuple[list[Any], list[Any]]
        self.float_start = [x if x is None else x.item() for x in self.start]
        is_plain = not any(part.is_complex for part in parts)
        is_plain &= all(step[0] in _ON_FLOATS or step[0] in _ARITHMETIC for step in self.steps)
        self.float_steps = [(_ON_FLOATS.get(f, f), *rest) for f, *rest in self.steps if is_plain]

    def __call__(self, *values: Any) -> Array:
        arrays = [np.asarray(value) for value in values]
        arrays = [x if x.dtype.char in "dD" else x + np.zeros(x.shape) for x in arrays]
        grid, (before, slots) = arrays[: self.steady], self.kept
        with np.errstate(all="ignore"):
            if len(before) != len(grid) or not all(map(np.array_equal, before, grid)):
                grid = [x.copy() for x in grid]
                slots = _run(self.steady_steps, grid + self.start[self.steady :])
                self.kept = grid, slots
            slots = slots[:]
            slots[self.steady : len(arrays)] = arrays[self.steady :]
            _run(self.steps, slots)
        shape = np.broadcast(*arrays).shape if len(arrays) < 32 else arrays[-1].shape
        dtype = complex if any(x.dtype.char == "D" for x in arrays) else self.dtype
        stack = np.empty((len(self.outputs), *shape), dtype)
        for row, slot in enumerate(self.outputs):
            stack[row] = slots[slot]
        return stack

    def at(self, t: float, state: Array | tuple[()] = ()) -> Array:
        """Evaluate at one time and one state of doubles, ten times as fast as a plain call."""
        if self.float_steps and (values := np.asarray(state)).dtype.char == "d":
            try:
                slots = [float(t), *values.tolist(), *self.float_start[1 + values.size :]]
                _run(self.float_steps, slots)
                return np.array([slots[slot] for slot in self.outputs])
            except (ArithmeticError, ValueError):
                pass
        slots = [np.float64(t), *state, *self.start[1 + len(state) :]]
        with np.errstate(all="ignore"):
            _run(self.steps, slots)
        return np.array([slots[slot] for slot in self.outputs])

    def along(self, times: Array, states: Array) -> Array:
        """Evaluate at a few times and states, in rows. The caller silences NumPy's warnings."""
        slots = _run(self.steps, [times, *states.T, *self.start[1 + states.shape[1] :]])
        rows = np.empty((times.size, len(self.outputs)), np.result_type(states, self.dtype))
        for column, slot in enumerate(self.outputs):
            rows[:, column] = slots[slot]
        return rows


def _run(steps: Sequence[tuple[Any, ...]], slots: list[Any]) -> list[Any]:
    for function, first, second, result in steps:
        if second < 0:
            slots[result] = function(slots[first])
        else:
            slots[result] = function(slots[first], slots[second])
    return slots

"""At one input, a stated derivative beside the function's extrapolated differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..checkers.states import BadOutput
from ..checks import InputError
from ..mathematics.differences import RATIO, extrapolated
from ..phrases import counted, listed
from .calls import Function, Numbers, array_of, fields_of
from .inputs import Array, Case, Inputs

_SHARP = 1e-2  # an entry is decided if its estimate is this good
_FIRST_STEPS, _MOST_LONGER_STEPS = 4, 30
_MOST_ENTRIES = 10**7

Column = Sequence[tuple[int, Any]]  # for each differentiation, an argument and a place in it


class Table(NamedTuple):
    """A row for each output, and a column for each input or pair of inputs."""

    given: Array
    found: Array
    wrong: Array
    undecided: Array
    name: Callable[[int, int], str]


@dataclass
class Slopes:
    inputs: Inputs
    function: Function
    derivative: Function
    order: int
    rtol: float
    atol: float
    wrt: Sequence[int] | None = None  # all arguments
    factor: float = 1.0
    step: float | None = None  # the longest, if the spec chose it

    def table(self, case: Case) -> Table:
        wrt = range(len(case)) if self.wrt is None else self.wrt
        if any(array_of(case[index]) is None for index in wrt):
            shown = self.inputs.describe(case)
            raise InputError(f"{shown} is not numbers, so it has no derivative")
        places = [(index, at) for index in wrt for at in np.ndindex(np.shape(case[index]))]
        value = Numbers.of(self.function(case))
        if value.flat.size * len(places) ** self.order > _MOST_ENTRIES:
            message = f"the derivative has over {_MOST_ENTRIES:,} entries; use smaller shapes"
            raise InputError(message)
        columns = list(product(places, repeat=self.order))
        returned = self.derivative(case)
        given, stated = self._laid_out(returned, value, [np.size(case[i]) for i in wrt], wrt)
        if not (np.isfinite(value.flat).all() and np.isfinite(given).all()):
            which = "function" if np.isfinite(given).all() else "derivative"
            message = f"at {self.inputs.describe(case)}: the {which} is NaN or infinite"
            advice = "If that input is not a valid one, leave it out."
            raise BadOutput("non-finite", message, advice)
        rtol = max(self.rtol, 100 * Numbers.of(returned).epsilon)
        judged = [
            self._column(case, column, value, given[:, j], stated[:, j], rtol)
            for j, column in enumerate(columns)
        ]
        found, wrong, undecided = (np.array(part).T for part in zip(*judged, strict=True))
        unnamed = ["x"] if len(case) == 1 else [f"x{i}" for i in range(len(case))]
        labels = self.inputs.names or unnamed

        def name(row: int, column: int) -> str:
            below = [f"d{labels[i]}" + f"[{listed(at)}]" * bool(at) for i, at in columns[column]]
            output = value.name(row)
            output = output if output[:1].isidentifier() else f"f{output}"
            return f"d{'2' * (self.order == 2)}{output}/{' '.join(below)}"

        return Table(given, found, wrong & stated, undecided & stated, name)

    def _laid_out(
        self, returned: Any, value: Numbers, sizes: Sequence[int], wrt: Sequence[int]
    ) -> tuple[Array, Array]:
        """The derivative as a matrix, and which entries it states."""
        rows, columns, returned = value.flat.size, sum(sizes) ** self.order, fields_of(returned)
        keys = [self.inputs.names[i] for i in wrt] if self.inputs.names else []
        is_by_name = isinstance(returned, Mapping) and bool(keys) and set(keys) <= set(returned)
        numbers = Numbers.of(tuple(returned[key] for key in keys) if is_by_name else returned)
        arrays, stated = [array for _, array in numbers.parts], np.ones((rows, columns), bool)
        is_blocks = [array.size for array in arrays] == [rows * size for size in sizes]
        if is_blocks and self.order == 1 and (is_by_name or rows != len(sizes) or rows != columns):
            arrays = [a.T if a.shape == (a.size // rows, rows) != a.T.shape else a for a in arrays]
            return np.hstack([array.reshape(rows, -1) for array in arrays]), stated
        if numbers.flat.size == rows * columns:
            is_turned = arrays[0].shape == (columns, rows) and rows != columns
            return (arrays[0].T if is_turned else numbers.flat.reshape(rows, columns)), stated
        # The diagonal, of a function that works element by element.
        if numbers.flat.size == rows and rows in sizes:
            eye = np.eye(rows) if self.order == 1 else np.eye(rows)[:, :, None] * np.eye(rows)
            if eye.size == stated.size:
                return eye.reshape(rows, -1) * numbers.flat[:, None], eye.reshape(rows, -1) > 0
        count = counted(numbers.flat.size, "number")
        message = f"the derivative has {count}, and must have {rows:,} by {columns:,}"
        advice = "If it is by some variables only, name them in wrt."
        raise BadOutput("wrong-shape", message, advice)

    def _column(
        self, case: Case, column: Column, value: Numbers, given: Array, stated: Array, rtol: float
    ) -> tuple[Array, Array, Array]:
        """The estimate, and where `given` is wrong or cannot be judged."""
        reaches = [self.inputs.reach(index) for index, _ in column]
        sizes = [abs(np.asarray(case[index])[at]) for index, at in column]
        sizes = [size or reach for size, reach in zip(sizes, reaches, strict=True)]
        # Steps are shares of those sizes. The first balances round-off against truncation; if it
        # settles nothing, longer ones are tried, up to a tenth of the variable's range.
        if self.step:
            first = widest = self.step / sizes[0]
        else:
            first = 30 * value.epsilon ** (1 / (2.5 + self.order))
            widest = 0.1 * max(1, *(max(r, 1) / x for r, x in zip(reaches, sizes, strict=True)))
        longer = min(int(np.log(widest / first) / np.log(RATIO)), _MOST_LONGER_STEPS)
        rows: dict[int, Array] = {}
        scale = abs(self.factor)
        for levels in (range(_FIRST_STEPS), range(-max(longer, 0), 15 - 4 * self.order)):
            for k in (k for k in levels if k not in rows):
                rows[k] = self._quotient(case, column, value, [x * first / RATIO**k for x in sizes])
            quotients, rounding, bends = np.moveaxis(np.array([rows[k] for k in levels]), 1, 0)
            found, error = extrapolated(quotients, rounding.real)
            found, error = found * self.factor, error * scale
            # The size that the entry would have away from a zero: by the value, and by the bend.
            usual = scale * np.nan_to_num(rows[0][1].real * first**self.order / value.epsilon)
            nearby = scale * np.nan_to_num(rows[0][2].real / first) if self.order == 1 else usual
            allowed = rtol * np.abs(found) + self.atol + 1e-12 * nearby
            miss = np.abs(given - found)
            is_zero = (np.abs(given) <= 1e-12 * nearby) & (error <= 1e-5 * (usual + nearby))
            is_sharp = is_zero | (error <= _SHARP * np.abs(found) + self.atol)
            if (~stated | (is_sharp & (miss <= allowed + error * is_zero))).all():
                return found, np.zeros(len(found), bool), np.zeros(len(found), bool)
        # At a kink, any slope between those of the two sides is right.
        kink = scale * np.fmin.reduce(bends.real + rounding.real)
        is_off = miss > allowed + error
        wrong = is_off & (miss > allowed + error + kink)
        return found, wrong, ~wrong & (is_off | ~is_sharp)

    def _quotient(self, case: Case, column: Column, value: Numbers, steps: list[float]) -> Array:
        """The central quotient, its round-off, and how far the slopes of the two sides differ."""
        corners = list(product((1, -1), repeat=self.order))
        values = []
        for signs in corners:
            moved = list(case)
            for (index, at), step, sign in zip(column, steps, signs, strict=True):
                x = np.array(moved[index], complex if np.iscomplexobj(moved[index]) else float)
                x[at] += sign * step
                moved[index] = x if x.ndim else x.item()
            try:
                returned = Numbers.of(self.function(tuple(moved)))
                values.append(returned.flat.reshape(value.flat.shape))
            except Exception:  # the step left the function's domain
                values.append(value.flat * np.nan)
        span = np.prod(steps) * len(corners)
        quotient = np.prod(corners, axis=1) @ np.array(values) / span
        # Rounding the moved input costs as much as rounding the values.
        largest = max(
            abs(np.asarray(case[i])[at]) / step for (i, at), step in zip(column, steps, strict=True)
        )
        change = np.abs(np.array(values) - value.flat).max(axis=0) * largest
        rounding = value.epsilon * (np.abs(values).max(axis=0) + change) * len(corners) / span
        bend = np.abs(sum(values) - 2 * value.flat) / span if self.order == 1 else 0 * rounding
        return np.array([quotient, rounding, bend])

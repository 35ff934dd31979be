"""Arrays of samples: taking them from users, and finding those that pass a bound."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...checks import InputError
from ...core.phrases import counted, digits, line_of
from ...formulas.evaluation import OPERATORS
from ...inputs.quantities import precision_of, real_number, unquoted
from ...numerics.arrays import Array as Array
from ...numerics.precision import DEFAULT_FLOOR, RoundOff


def as_samples(name: str, values: Any) -> Array:
    """Make an array of real numbers, in the precision given. None and masked entries become NaN."""
    if getattr(getattr(values, "dtype", None), "kind", "") == "U":
        values = values.tolist()
    if isinstance(values, list | tuple) and not set(map(type, values)) <= {int, float}:
        values = list(map(unquoted, values))
        for index, item in enumerate(values):
            if item is not None and not isinstance(item, list | tuple | np.ndarray):
                real_number(f"{name}[{index}]", item)
    try:
        array = np.asanyarray(values)
        if array.dtype.kind in "iuO":
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a list of real numbers, not ragged or mixed") from None
    if array.dtype.kind != "f" or not array.ndim:
        kinds = {"f": "one number", "b": "truth values", "c": "complex numbers"}
        held = kinds.get(array.dtype.kind, "text")
        raise InputError(f"{name} must be a list of real numbers, and it holds {held}")
    return np.asarray(array.filled(np.nan) if hasattr(array, "filled") else array)


def relative_round_off(samples: Any) -> float:
    return RoundOff.of(precision_of(samples), DEFAULT_FLOOR).floor


class Places(NamedTuple):
    """Where samples came from, for messages."""

    file: str = ""
    lines: Array | None = None

    @classmethod
    def of(cls, columns: object) -> Places:
        return cls(getattr(columns, "file", ""), getattr(columns, "lines", None))

    def describe(self, index: int) -> str:
        return f"index {index}" if self.lines is None else line_of(self.file, self.lines[index])


class Breach(NamedTuple):
    """The samples beyond a bound. `at` is an index among all samples, selected or not."""

    number: int
    worst: float
    at: int

    def not_finite(self, name: str, place_of: Callable[[int], str]) -> str:
        """Word a breach that `first_not_finite` found."""
        what = "NaN" if np.isnan(self.worst) else digits(self.worst)
        count = counted(self.number, "sample")
        return f"{name} is not finite in {count}, first {what} at {place_of(self.at)}"


def first_not_finite(samples: Array, selected: Array | None = None) -> Breach | None:
    bad = ~np.isfinite(samples) if selected is None else ~np.isfinite(samples) & selected
    index = int(bad.argmax())
    return Breach(int(np.count_nonzero(bad)), float(samples[index]), index) if bad[index] else None


def beyond(samples: Array, op: str, bound: Any, selected: Array | None = None) -> Breach | None:
    holds = OPERATORS[op](samples, bound)
    if selected is not None:
        holds |= ~selected
    if holds.all():
        return None
    indices = np.flatnonzero(~holds)
    index = int(indices[(np.argmin if op[0] == ">" else np.argmax)(samples[indices])])
    return Breach(indices.size, float(samples[index]), index)

"""Whether an input that seems to leave an output alone really does.

A term that is 1e-20 of its sum changes no bit of it, so differences take its slope for zero.
"""

from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from .calls import Function, Numbers
from .inputs import Case, Place, with_entry

# Shares of the input. A term too small to measure does not show under these, but round-off does.
_SHORT = 1e-6 * np.array([1, -1.3, 1.7, -2.3, 2.9, -3.7])
_LONG = np.array([0.03, -0.03, 0.3, -0.3])
_LOPSIDED = 1e6  # largest over least, from which an array's small numbers may be swamped


class Influence(NamedTuple):
    """The effect of one number of the input on each output."""

    is_absent: Array
    change: Array  # the largest that was seen; infinite if the input enters at full size


def influence(function: Function, case: Case, place: Place, reach: float) -> Influence:
    x, value = np.asarray(case[place[0]])[place[1]], Numbers.of(function(case)).flat
    size = abs(x) or reach

    def at(base: Case, number: Any) -> Array | None:
        try:
            moved = with_entry(base, place, number)
            return Numbers.of(function(moved)).flat.reshape(value.shape)
        except Exception:  # the spec never asked for this input
            return None

    def change(base: Case, steps: Array) -> Array:
        found = [each for step in (0, *steps) if (each := at(base, x + step)) is not None]
        values = np.array(found or [value])
        return np.asarray(np.nan_to_num(np.abs(values - values[0])).max(axis=0))

    long_steps = np.concatenate([size * _LONG, reach * _LONG])
    seen = np.where(change(case, size * _SHORT) > 0, np.inf, change(case, long_steps))
    is_absent = seen == 0
    if is_absent.any() and (level := _levelled(case, place[0])) is not None:
        is_absent &= change(level, long_steps) == 0
    if is_absent.all():
        # NaN goes wherever the input does. Only one that moves nothing gets it, as it may upset
        # a loop or an index. Infinity gives NaN too where a matrix multiplies it by zero.
        if (poisoned := at(case, np.nan)) is not None:
            is_absent = np.isfinite(poisoned)
        else:
            is_absent &= value.size > 1
        if value.size > 1 and not is_absent.all():
            is_absent |= (far := at(case, np.inf)) is None or np.isnan(far)
    return Influence(is_absent, seen)


def _levelled(case: Case, moving: int) -> Case | None:
    """Raise the numbers of each other lopsided array, such as masses, to its largest."""
    level = list(case)
    for index, x in enumerate(case):
        if index != moving and isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.any():
            sizes = np.abs(x[x != 0])
            level[index] = np.sign(x) * sizes.max() if sizes.max() > _LOPSIDED * sizes.min() else x
    return tuple(level) if any(a is not b for a, b in zip(level, case, strict=True)) else None

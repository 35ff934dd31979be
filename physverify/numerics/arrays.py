"""The type of our arrays, and users' values as such arrays."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def as_numbers(value: Any) -> Array | None:
    """A private array of floats or complex numbers, or None if `value` is not numbers."""
    try:
        array = np.array(value)
        if isinstance(value, np.ndarray) and np.any(mask := getattr(value, "mask", False)):
            array = np.where(mask, np.nan, array)  # a masked NaN would come out as 0
        if array.dtype.kind in "fc":
            return array
        if array.dtype.kind in "iu" or (array.dtype.kind == "O" and value is not None):
            return array.astype(float)
    except (TypeError, ValueError):
        pass
    return None

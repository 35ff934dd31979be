"""The type of our arrays, and users' values as such arrays or as numbers."""

import math
from typing import Any, TypeAlias

import numpy as np

from ..checks import InputError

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


def checked_number(
    name: str, value: Any, *, positive: bool = False, infinite: bool = False
) -> float:
    """Make a float of an argument, and refuse one that is negative or no number."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        result = math.nan
    if not result >= 0 or (positive and result == 0) or (result == math.inf and not infinite):
        kind = "positive number" if positive else "number, zero or more"
        raise InputError(f"{name} must be a finite {kind}, not {value!r}")
    return result

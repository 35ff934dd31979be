"""A simple rule that tells the failing inputs from the others."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from ...numerics.arrays import Array
from .inputs import Case, Inputs

_FEWEST = 8  # on each side, so that no rule fits by chance
_MOST_VARIABLES = 12


def failing_region(inputs: Inputs, cases: Sequence[Case], failing: Sequence[int]) -> str:
    """Say where the failures lie, as in ": those with r < R". Edge cases are left out."""
    fails = np.isin(np.arange(len(cases)), failing)[inputs.special :]
    if not inputs.is_sampled or min(fails.sum(), (~fails).sum()) < _FEWEST:
        return ""
    rules = _rules(inputs.names[:_MOST_VARIABLES], cases[inputs.special :], fails)
    return next((f": those with {rule}" for rule, holds in rules if (holds == fails).all()), "")


def _rules(
    names: Sequence[str], cases: Sequence[Case], fails: Array
) -> Iterator[tuple[str, Array]]:
    sizes = {}
    for name, values in zip(names, zip(*cases, strict=True), strict=False):
        column = np.array(values, object) if np.ndim(values[0]) == 0 else None
        if column is not None and not all(isinstance(value, float) for value in values):
            yield f"{name} = {column[fails][0]}", column == column[fails][0]
        if column is not None and all(isinstance(value, int | float) for value in values):
            sizes[name] = column.astype(float)
            sizes[f"|{name}|"] = np.abs(sizes[name])
        elif all(isinstance(value, np.ndarray) and value.dtype == float for value in values):
            sizes[f"|{name}|"] = np.array([np.linalg.norm(value) for value in values])
    for first, second in permutations(sizes, 2):
        if first.strip("|") != second.strip("|"):
            yield f"{first} < {second}", sizes[first] < sizes[second]
    for name, x in sizes.items():
        for sign, below, above in (("<", x[fails], x[~fails]), (">", x[~fails], x[fails])):
            if (low := below.max()) < (high := above.min()):
                rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
                border = next((b for b in (0.0, *rounded) if low <= b <= high), low)
                yield f"{name} {sign} {f'about {border:g}' if border else 0}", fails
    for first, second in combinations(sizes, 2):
        yield f"{first} and {second} of opposite signs", sizes[first] * sizes[second] < 0

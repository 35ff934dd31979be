"""Compare two fields point by point, and say where they part."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ...numerics.sizes import row_sizes
from ..data.printing import Rounding

ALIKE, IN_DOUBT, APART = range(3)
_STANDS_OUT, _PEAK = 0.3, 0.7  # of the largest difference
# Of an axis. Differences that cover more lie along no line, unless they spread from narrow peaks.
_NARROW, _SPREAD = 0.25, 0.5
_GAP = 2.5  # spacings between two lines
_MOST_LINES = 4


class Tolerance(NamedTuple):
    default_rtol: float
    rtol: float | None = None
    atol: float | None = None

    @property
    def is_written(self) -> bool:
        return self.rtol is not None or self.atol is not None


class Difference(NamedTuple):
    standing: int  # ALIKE, IN_DOUBT or APART
    values: Array
    worst: int  # a flat index
    share: float  # of the field's size, there
    allowed: float  # there too

    @property
    def largest(self) -> float:
        return abs(float(self.values.flat[self.worst]))


def compare(
    ours: Array,
    theirs: Array,
    tolerance: Tolerance,
    error: Callable[[Rounding], Any],
    terms: Array,
) -> Difference:
    """Weigh a difference as `kind: data` does. `error` bounds what rounding could make of it.

    `terms` is the size that each of our values would have if nothing in it cancelled.
    """
    signed = theirs.astype(float) - ours
    misses, own = np.abs(signed), terms
    rtol = tolerance.rtol or 0.0 if tolerance.is_written else tolerance.default_rtol
    allowed, worst = rtol * own + (tolerance.atol or 0.0), int(misses.argmax())
    standing, sizes = ALIKE, own
    if (misses > allowed).any():  # only then need a small value borrow a size
        sizes = row_sizes(np.copysign(terms, ours))
        allowed = rtol * sizes + (tolerance.atol or 0.0)
        if not tolerance.is_written and (misses > allowed).any():
            allowed = allowed + error(Rounding.USUAL)
        if (is_over := misses > allowed).any():
            rounding = Rounding.SHORT if tolerance.is_written else Rounding.SINGLE
            is_exact = tolerance.is_written and not (rtol or tolerance.atol)
            is_clear = is_over if is_exact else misses > allowed + error(rounding)
            standing = APART if is_clear.any() else IN_DOUBT
            worst = int(np.where(is_clear if is_clear.any() else is_over, misses, 0).argmax())
    size = float(sizes.flat[worst] if standing else own.max()) or float(misses.max()) or 1.0
    return Difference(standing, signed, worst, misses.flat[worst] / size, allowed.flat[worst])


def region(mesh: Mesh, difference: Difference) -> str:
    """Say along which lines or edges the large differences lie, if they keep to a few."""
    sizes = np.abs(difference.values).ravel()
    if not mesh.is_placed and not mesh.axes:
        return ""
    large, peaks = (np.flatnonzero(sizes >= s * difference.largest) for s in (_STANDS_OUT, _PEAK))
    lines = {}
    for name in sorted(mesh.coordinates):
        lines[name] = _lines(mesh, name, large, sizes[large], _NARROW)
        if not lines[name] and _lines(mesh, name, large, sizes[large], _SPREAD):
            lines[name] = _lines(mesh, name, peaks, sizes[peaks], _NARROW)
    found = [" and ".join(words) for words in lines.values() if words]
    if len(found) == len(lines):
        return f"at {', '.join(found)}" if found else ""
    return f"along {', '.join(found)}" if found else ""


def _lines(mesh: Mesh, name: str, points: Array, sizes: Array, most: float) -> list[str]:
    """Find the few narrow stretches of one coordinate in which all these points lie."""
    whole, places = mesh.coordinates[name], mesh.at(mesh.coordinates[name], points)
    low, high = float(whole.min()), float(whole.max())
    count = whole.size if mesh.axes else mesh.size ** (1 / len(mesh.coordinates))
    spacing, order = (high - low) / max(count - 1, 1), np.argsort(places)
    groups = np.split(order, np.flatnonzero(np.diff(places[order]) > _GAP * spacing) + 1)
    covered = sum(np.ptp(places[group]) for group in groups[: _MOST_LINES + 1])
    if len(groups) > _MOST_LINES or covered > most * (high - low) or count < 4:
        return []
    words, faces = [], mesh.faces.get(name, np.array([low, high]))
    for group in groups:
        middle = float(np.average(places[group], weights=sizes[group]))
        if places[group].min() < low + spacing / 2 or places[group].max() > high - spacing / 2:
            edge = faces.min() if middle - low < high - middle else faces.max()
            slack = 0.1 if name in mesh.faces else 0.55  # with no faces, it may be half a cell off
            words.append(f"the edge {name} = {_to_nearest(edge, slack * spacing):g}")
        else:
            words.append(f"{name} = {_to_nearest(middle, spacing):g}")
    return words


def _to_nearest(value: float, spacing: float) -> float:
    """Round a place to the fewest digits that stay within a spacing of it."""
    coarse = 10.0 ** np.ceil(np.log10(spacing))
    rounded = (round(value / unit) * unit for unit in (coarse, coarse / 2, coarse / 10))
    return float(next(each for each in rounded if abs(each - value) <= spacing)) + 0.0

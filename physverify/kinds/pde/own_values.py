"""Tell whether a solver returns values that it took from `boundary`, where it should solve."""

import contextlib
import math
from typing import Any

import numpy as np

from ...convergence import policy
from ...numerics.arrays import Array
from .grids import Grids

_FEWEST_BINS, _MOST_BINS = 8, 64  # along each axis


def unsolved_share(grids: Grids) -> float:
    """Give the share of the inner points that hold our solution, as outside a masked domain."""
    is_inner = (np.abs(_shares(grids) - 0.5) < 0.49).all(axis=0)
    return float(_copied(grids)[is_inner].mean()) if grids.spec.args.take("boundary") else 0.0


def _shares(grids: Grids) -> Array:
    points = grids.results[grids.spec.levels[-1]][0].points
    return np.array([axis.share(row) for axis, row in zip(grids.spec.axes, points, strict=True)])


def _copied(grids: Grids) -> Array:
    """Mark the points of the finest grid asked for that hold our solution to the last bit."""
    error = grids.results[grids.spec.levels[-1]][1]
    return np.asarray((error == 0).all(axis=0))


def leans_on_boundary(grids: Grids) -> bool:
    """Tell whether a bump in the values that `boundary` gives, far from any wall, shows."""
    spec, bumped, was_asked = grids.spec, grids.on(grids.problem), False
    if (exact := bumped.callbacks.get("boundary")) is None:
        return False
    centre, reach = _solved_box(grids)

    def shape(where: Any) -> Any:
        return math.prod(
            np.maximum(0, 1 - ((axis.share(np.asarray(x)) - middle) / reach) ** 2)
            for axis, x, middle in zip(spec.axes, where, centre, strict=False)
        )

    def boundary(*where: Any) -> Any:
        nonlocal was_asked
        bump = shape(where)
        if not spec.is_steady:  # a multistep method may start from exact values
            bump = bump * (np.asarray(where[-1]) > grids.span / 2)
        was_asked |= bool(np.any(bump))
        return exact(*where) * (1 + policy.BUMP * bump)

    bumped.callbacks["boundary"], finest = boundary, spec.levels[-1]
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        bumped.add(next(n for n in spec.levels if shape(grids.results[n][0].points).any()))
        if was_asked:
            bumped.add(finest)
            # Not a shift of the whole field: walls may leave its level for `boundary` to fix.
            result, error = bumped.results[finest]
            parts = (error[:, each.at] for each in result.sets)
            trace = np.abs(np.hstack([x - x[:, :1] for x in parts])).max(axis=1) / bumped.scales
            trace = trace[bumped.is_judged]
            return not trace.max() <= max(policy.TRACE, 3 * grids.relative_error(finest))
    return False


def _solved_box(grids: Grids) -> tuple[Array, float]:
    """Find the centre and half the width, as shares, of a large box with no wall in it.

    A domain may be an L, or have holes. In one dimension it has neither.
    """
    axes, result = len(grids.spec.axes), grids.results[grids.spec.levels[-1]][0]
    count = int(np.clip(result.along / 2, _FEWEST_BINS, _MOST_BINS))
    bins = np.clip((_shares(grids) * count).astype(int), 0, count - 1)
    is_deep = np.zeros((count,) * axes, bool)
    is_deep[tuple(bins)] = True
    is_deep[tuple(bins[:, _copied(grids)])] = False
    depth = 0
    while depth < count / 4 and (deeper := _eroded(is_deep)).any():
        is_deep, depth = deeper, depth + 1
    if axes == 1 or not depth or (depth >= count / 4 and is_deep[(count // 2,) * axes]):
        return np.full(axes, 0.5), 0.25
    centres = (np.argwhere(is_deep) + 0.5) / count
    # A wall may cut the outermost bins, so the box ends before them.
    return centres[np.linalg.norm(centres - 0.5, axis=1).argmin()], (depth - 0.5) / count


def _eroded(marks: Array) -> Array:
    """Keep the marks that have only marks around them."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(marks, 1), (3,) * marks.ndim)
    return np.asarray(around.reshape(*marks.shape, -1).all(axis=-1))

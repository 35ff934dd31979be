"""Tell whether a solver returns values that it took from `boundary`, where it should solve."""

import contextlib
import math
from itertools import product
from typing import Any

import numpy as np

from ...convergence import policy
from ...numerics.arrays import Array
from .grids import Grids

_BINS = 8  # along each axis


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

    def boundary(*where: Any) -> Any:
        nonlocal was_asked
        bump = math.prod(
            np.maximum(0, 1 - ((axis.share(np.asarray(x)) - middle) / reach) ** 2)
            for axis, x, middle in zip(spec.axes, where, centre, strict=False)
        )
        if not spec.is_steady:  # a multistep method may start from exact values
            bump = bump * (np.asarray(where[-1]) > grids.span / 2)
        was_asked |= bool(np.any(bump))
        return exact(*where) * (1 + policy.BUMP * bump)

    bumped.callbacks["boundary"], finest = boundary, spec.levels[-1]
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        bumped.add(spec.levels[0])
        if was_asked:
            bumped.add(finest)
            # Not a shift of the whole field: walls may leave its level for `boundary` to fix.
            error = bumped.results[finest][1]
            trace = np.abs(error - error[:, :1]).max(axis=1) / bumped.scales
            return not trace.max() <= max(policy.TRACE, 3 * grids.relative_error(finest))
    return False


def _solved_box(grids: Grids) -> tuple[Array, float]:
    """Find the centre and half the width, as shares, of the largest box with no wall in it.

    A domain may be an L, or have holes. In one dimension it has neither.
    """
    axes = grids.spec.axes
    bins = np.clip((_shares(grids) * _BINS).astype(int), 0, _BINS - 1)
    is_solved = np.zeros((_BINS,) * len(axes), bool)
    is_solved[tuple(bins)] = True
    is_solved[tuple(bins[:, _copied(grids)])] = False
    for width in range(_BINS // 2, 0, -1) if axes[1:] else ():
        centres = [
            (np.array(corner) + width / 2) / _BINS
            for corner in product(range(1, _BINS - width), repeat=len(axes))
            if is_solved[tuple(slice(low, low + width) for low in corner)].all()
        ]
        if centres:
            return min(centres, key=lambda each: np.linalg.norm(each - 0.5)), width / 2 / _BINS
    return np.full(len(axes), 0.5), 0.25

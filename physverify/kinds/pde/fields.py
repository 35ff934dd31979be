"""A PDE solver's result, as values at points; and measures of an error over the domain."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from .domain import Axis

_WINDOWS = {1: 9, 2: 5, 3: 3}  # along each axis
_MOST_BINS = {1: 128, 2: 40}
_SAME_LAYER = 1e-9  # of an axis: round-off in the coordinates


class PointSet(NamedTuple):
    """The points that some of the fields share."""

    fields: list[int]
    at: slice  # among all the points
    h: float
    weights: Array  # each point's share of the domain
    grid: tuple[int, ...]  # its shape, if the coordinates came one axis at a time
    lag: float  # by which the values' time is later than t_end


class Fields(NamedTuple):
    points: Array  # (axes, points), one set after another
    values: Array  # (fields, points), and zero at the points of other fields
    epsilon: float
    sets: Sequence[PointSet]

    @property
    def h(self) -> float:
        return float(math.prod(each.h for each in self.sets) ** (1 / len(self.sets)))

    @property
    def along(self) -> float:
        """The number of points along an axis, in the largest set."""
        return float(max(each.weights.size for each in self.sets) ** (1 / len(self.points)))

    def set_of(self, field: int) -> PointSet | None:
        """Find a field's points. A multiplier that the solver does not return has none."""
        return next((each for each in self.sets if field in each.fields), None)

    def on(self, one: PointSet) -> "Fields":
        """Keep one set of points, with the values of its fields."""
        alone = [one._replace(at=slice(None))]
        return Fields(self.points[:, one.at], self.values[:, one.at], self.epsilon, alone)

    def evaluated(self, function: Callable[[Array, float], Array]) -> Array:
        """Give a function of the points and the lag, for each field where that has its values."""
        parts = [function(self.points[:, each.at], each.lag) for each in self.sets]
        stack = np.zeros(self.values.shape, np.result_type(*parts))
        for each, part in zip(self.sets, parts, strict=True):
            stack[each.fields, each.at] = part[each.fields]
        return stack

    def means(self, rows: Array) -> Array:
        """Average each field's row over the domain."""
        means = np.zeros(len(rows), rows.dtype)
        for each in self.sets:
            means[each.fields] = rows[each.fields, each.at] @ each.weights
        return means

    def norms(self, error: Array) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            largest = np.abs(error).max(axis=1)
            unit = np.where(largest > 0, largest, 1.0)  # so that squares cannot underflow
            return {
                "max": largest,
                "l2": unit * np.sqrt(self.means(np.abs(error / unit[:, None]) ** 2)),
                "l1": self.means(np.abs(error)),
            }

    def transposed(self, field: int) -> list[Array]:
        """Give the values as they would be under each other order of a field's indices."""
        one, others = self.set_of(field), []
        if one is None or len(set(one.grid)) != 1:
            return []
        cube = self.values[field, one.at].reshape(one.grid)
        for order in list(permutations(range(cube.ndim)))[1:]:
            others.append(self.values.copy())
            others[-1][field, one.at] = cube.transpose(order).ravel()
        return others


def spacing(points: Array) -> float:
    """Give the mean spacing; for scattered nodes, that of a grid with as many."""
    counts = np.array([np.unique(row).size for row in points], float)
    if counts.prod() != points.shape[1]:
        counts[:] = points.shape[1] ** (1 / len(counts))
    spacings = np.ptp(points, axis=1) / np.maximum(counts - 1, 1)
    return float(spacings.prod() ** (1 / len(counts)))


def volumes(points: Array) -> Array:
    """Give each point's part of the domain, in any unit: equal, unless the points make a grid."""
    lines = [np.unique(row, return_inverse=True) for row in points]
    sizes = [line.size for line, _ in lines]
    if math.prod(sizes) != points.shape[1] or min(sizes) < 2:
        return np.ones(points.shape[1])
    return np.asarray(reduce(np.multiply, (np.gradient(line)[at] for line, at in lines)))


def moments(axes: Sequence[Axis], fields: Fields, error: Array) -> Array:
    """Take local means of the error, by window and then by field. They suit any grid alike."""
    count = _WINDOWS[len(axes)]
    means = np.zeros((count ** len(axes), len(error)), error.dtype)
    for each in fields.sets:
        points, rows = fields.points[:, each.at], error[each.fields, each.at]
        means[:, each.fields] = _local_means(axes, points, rows, count)
    return means.ravel()


def at_walls(axes: Sequence[Axis], fields: Fields, error: Array) -> dict[str, Array]:
    """Take such means along each end of the box, over each of its two nearest layers of points."""
    count, walls = _WINDOWS[len(axes)], {}
    for (index, axis), side in product(enumerate(axes), (0, 1)):
        if axis.is_periodic:
            continue
        others = [k for k in range(len(axes)) if k != index]
        means = np.zeros((2, count ** len(others), len(error)), error.dtype)
        for each in fields.sets:
            points, rows = fields.points[:, each.at], error[each.fields, each.at]
            distance = np.abs(axis.share(points[index]) - side)
            for of_layer in means:
                nearest = distance.min()
                layer = distance <= nearest + _SAME_LAYER
                # The outermost points of a disc, or of a cloud, are others on every grid.
                if nearest == math.inf or 2 * layer.sum() < layer.size ** (len(others) / len(axes)):
                    means[..., each.fields] = 0
                    break
                along = [axes[k] for k in others], points[others][:, layer]
                of_layer[:, each.fields] = _local_means(*along, rows[:, layer], count)
                distance[layer] = math.inf
        walls[wall_name(axis, side)] = means
    return walls


def wall_name(axis: Axis, side: int) -> str:
    return f"{axis.name} = {axis.written[side]}"


def _local_means(axes: Sequence[Axis], points: Array, rows: Array, count: int) -> Array:
    """Average each row over `count` windows along each axis. Give them by window, then by row."""
    centres = (np.arange(count)[:, None] + 0.5) / count
    letters = "abc"[: len(axes)]
    recipe = "".join(f"{letter}p," for letter in letters) + f"fp->{letters}f"
    windows = []
    for axis, row in zip(axes, points, strict=True):
        share = axis.share(row)
        # Zero at the ends, so that it matters little whether a grid has points there.
        taper = np.sin(np.pi * share) ** 2 + 1e-12
        windows.append(np.exp(-(((share - centres) * count / 1.2) ** 2)) * taper)
    sums = np.einsum(recipe, *windows, np.vstack([rows, np.ones(rows.shape[1])]))
    return np.asarray(sums[..., :-1] / sums[..., -1:]).reshape(-1, len(rows))


def picture(axes: Sequence[Axis], points: Array, error: Array, title: str) -> dict[str, Any]:
    """Plot the error of largest size in equal bins, and in 3-D along the third axis too."""
    shown_axes, signed = axes[:2], np.abs(error) if error.dtype.kind == "c" else error
    along = round(points.shape[1] ** (1 / len(axes)))
    bins = []
    for axis, row in zip(shown_axes, points, strict=False):
        widest = np.diff(np.unique(axis.share(row))).max()
        count = max(1, min(_MOST_BINS[len(shown_axes)], along - 1, int(1.0001 / widest)))
        bins.append((np.clip((axis.share(row) * count + 1e-6).astype(int), 0, count - 1), count))
    values = np.full([count for _, count in bins], None)
    order = np.argsort(np.abs(signed))  # NaN sorts last, and the last write to a bin stays
    values[tuple(index[order] for index, _ in bins)] = signed[order]
    return {
        "kind": "field",
        "title": title + (f", the largest along {axes[2].name}" if axes[2:] else ""),
        "axes": [{"name": axis.name, "min": axis.low, "max": axis.high} for axis in shown_axes],
        "values": values.tolist(),
    }

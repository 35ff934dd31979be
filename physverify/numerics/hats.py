"""Reduce a field of any size to its local means, at nodes that every resolution shares."""

from itertools import product

import numpy as np

from .arrays import Array
from .meshes import Mesh

_NODES = {1: 33, 2: 13, 3: 6}  # along each axis, by the number of axes
_FEWEST_NODES = 2


def ends_of(mesh: Mesh) -> dict[str, tuple[float, float]]:
    """Give the ends of each axis that the points extend along, in alphabetical order."""
    lines = {name: mesh.faces.get(name, each) for name, each in sorted(mesh.coordinates.items())}
    is_long = {name: np.ptp(each) > 0 for name, each in mesh.coordinates.items()}
    return {k: (float(x.min()), float(x.max())) for k, x in lines.items() if is_long[k]}


def local_means(mesh: Mesh, values: Array) -> Array:
    """Average under a hat at each node of an even lattice over the mesh. With no point it is NaN.

    Points with no coordinates at all give one mean.
    """
    ends, weights = ends_of(mesh), mesh.weights()
    count = _NODES.get(len(ends), _FEWEST_NODES)
    places = {k: (mesh.coordinates[k] - a) / (b - a) * (count - 1) for k, (a, b) in ends.items()}
    summed = _over_a_grid if mesh.axes else _over_points
    # Without the middle, the sums keep the digits of a small wave on a large background.
    middle = float(values.mean(dtype=float))
    parts = (weights * np.subtract(values, middle, dtype=float), weights)
    totals, shares = (summed(mesh, places, count, each) for each in parts)
    return np.asarray(middle + totals / np.where(shares > 0, shares, np.nan))


def _over_a_grid(mesh: Mesh, places: dict[str, Array], count: int, values: Array) -> Array:
    values = np.moveaxis(values, [mesh.axes[name] for name in places], range(len(places)))
    for line in map(np.ravel, places.values()):
        # A hat is at least as wide as a cell, so that a coarse level leaves none empty.
        width = max(1.0, np.abs(np.diff(line)).max())
        hats = (1 - np.abs(line - np.arange(count)[:, None]) / width).clip(0)
        values = np.tensordot(values, hats, (0, 1))
    return values.ravel()


def _over_points(mesh: Mesh, places: dict[str, Array], count: int, values: Array) -> Array:
    lines = [mesh.flat(each) for each in places.values()]
    below = [each.astype(int).clip(0, count - 2) for each in lines]
    sums = np.zeros(count ** len(lines))
    for corner in product((0, 1), repeat=len(lines)):
        nodes, shares = np.zeros(mesh.size, int), values.ravel()
        for line, first, step in zip(lines, below, corner, strict=True):
            nodes, shares = nodes * count + first + step, shares * (1 - abs(line - first - step))
        sums += np.bincount(nodes, shares, sums.size)
    return sums

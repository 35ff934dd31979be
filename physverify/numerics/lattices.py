"""Put scattered points on a grid of about their own spacing, and find where the domain is not."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .interpolation import fitting_weights, neighbours_for
from .meshes import Mesh
from .neighbours import nearest

_DEGREE = 2  # of the fit around each place; its error falls faster than most meshes' own
_BATCH = 4096
_SAMPLED = 200
_MOST_PLACES = 2**18  # 40 bytes for each neighbour of each, while the weights are worked out
_GAP = 1.25  # times the local spacing: no place within a mesh is so far from every point


class Lattice(NamedTuple):
    """A grid, and the way from the values of some points to it."""

    grid: Mesh
    is_outside: Array | None = None  # of each place; None if all are within the domain
    around: Array | None = None  # the points that each place takes its value from
    shares: Array | None = None

    def values(self, own: Array) -> Array:
        if self.around is None or self.shares is None:
            return own
        near = own.ravel()[self.around].astype(float, copy=False)
        fitted = near[:, 0] + np.einsum("pn,pn->p", self.shares, near - near[:, :1])
        return within_sign(fitted, own).reshape(self.grid.shape)


def within_sign(interpolated: Array, own: Array) -> Array:
    """Keep an overshoot beside a jump from making a density negative, or its root undefined."""
    lowest = float(own.min())
    return np.maximum(interpolated, lowest / 2) if lowest >= 0 else interpolated


def lattice_of(mesh: Mesh, is_empty: Array | None = None) -> Lattice:
    """Make the lattice of a mesh, which is the mesh itself if that is a grid.

    `is_empty` marks the points that are no part of the domain.
    """
    names = [name for name, each in mesh.coordinates.items() if np.ptp(each)]
    if mesh.axes or not names:
        return Lattice(mesh, is_empty)
    points = mesh.rows(names).astype(float)
    low, spans = points.min(axis=0), np.ptp(points, axis=0)
    units = max((spans, np.full(len(names), spans.max())), key=lambda u: _roundness(points / u))
    points = (points - low) / units
    spacing = (math.prod(spans / units) / min(len(points), _MOST_PLACES)) ** (1 / len(names))
    counts = np.maximum(4, np.rint(spans / units / spacing)).astype(int)
    faces = [np.linspace(0, end, n + 1) for end, n in zip(spans / units, counts, strict=True)]
    lines = np.meshgrid(*((each[1:] + each[:-1]) / 2 for each in faces), indexing="ij", sparse=True)
    places = np.stack([each.ravel() for each in np.broadcast_arrays(*lines)], axis=1)
    around = neighbours_for(points, places, _DEGREE)
    is_outside = _is_outside(points, places, around)
    shares = np.zeros(around.shape)
    within = np.flatnonzero(~is_outside)
    for part in np.array_split(within, within.size // _BATCH + 1):
        shares[part] = fitting_weights(points, places[part], around[part], _DEGREE)
    if is_empty is not None:
        is_outside |= is_empty.ravel()[around[:, 0]]

    def placed(each: list[Array] | tuple[Array, ...]) -> Mapping[str, Array]:
        return {name: low[k] + units[k] * each[k] for k, name in enumerate(names)}

    grid = Mesh(tuple(counts.tolist()), placed(lines), faces=placed(faces))
    return Lattice(
        grid, is_outside.reshape(grid.shape) if is_outside.any() else None, around, shares
    )


def _roundness(points: Array) -> float:
    """Measure how evenly each point's neighbours surround it, which picks the axes' units."""
    sample = points[:: max(1, len(points) // _SAMPLED)]
    offsets = points[nearest(points, sample, 4 * points.shape[1] + 1)] - sample[:, None]
    spreads = np.linalg.svd(offsets, compute_uv=False)
    return float(np.mean(spreads[:, -1] / spreads[:, 0].clip(np.finfo(float).tiny)))


def _is_outside(points: Array, places: Array, around: Array) -> Array:
    """Mark the places that are far from every point, as compared with the points around them."""
    own = nearest(points, points, 2 ** points.shape[1] + 2 * points.shape[1])
    spacings = np.linalg.norm(points[own[:, -1]] - points, axis=1) / math.sqrt(points.shape[1])
    distances = np.linalg.norm(points[around[:, 0]] - places, axis=1)
    return np.asarray(distances > _GAP * spacings[around[:, : points.shape[1] + 1]].max(axis=1))

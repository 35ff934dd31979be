"""Give a file's points their places and weights, where the file itself leaves those out."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...checks import BadField
from ...core.phrases import listed
from ...inputs.fields.snapshot import PARTICLE, Points
from ...numerics.arrays import Array
from ...numerics.meshes import Mesh, grid_axes
from ...numerics.precision import DOUBLE, Digits
from ..data.printing import ColumnDigits, Rounding

_INDICES = "ijklmn"
_AXIS = re.compile(r"(?i)[xyz](_\w+|[a-z]{1,2})")
_MOST_ROUNDED = 0.25  # of the spacing: points that are further from an even grid are not one
_SAME_PLACE = 1e-5
_UNKNOWN = 1.0  # the doubt of weights, where points are scattered and nothing is known


class Layout(NamedTuple):
    """What a spec and its other levels say of where points are."""

    domain: Mapping[str, tuple[float, float]] = {}
    fixed_ends: Mapping[str, bool] = {}  # whether an axis's end points stay put between levels
    is_reversed: bool = False  # take the other reading of each end that had to be guessed
    is_transposed: bool = False  # and of axes of one length, which the file does not tell apart
    is_averaged: bool = False  # a formula of the weights is averaged over each cell


def mesh_of(points: Points, layout: Layout) -> Mesh:
    shape = points.shape or (1,)
    coordinates = {name: _with_axes(each, shape) for name, each in points.coordinates.items()}
    if points.is_guessed and layout.is_transposed:
        coordinates = {name: _transposed(each, shape) for name, each in coordinates.items()}
    edges = {name: np.asarray(each, float) for name, each in points.edges.items()}
    if PARTICLE in coordinates:
        return Mesh(shape, coordinates, is_placed=False)
    is_placed = _add_missing(points, layout, coordinates, edges)

    def given() -> list[Array]:
        return [] if points.weights is None else [_with_axes(points.weights, shape)]

    if not (axes := grid_axes(shape, coordinates)):
        if points.mesh is not None or given() or not coordinates:
            return Mesh(shape, coordinates, given, is_placed=is_placed)
        return Mesh(shape, coordinates, *_without_cells(shape, coordinates), is_placed)
    doubt = 0.0
    for name in axes:
        line = _evened(coordinates[name].ravel())
        coordinates[name] = line.reshape(coordinates[name].shape)
        if name in edges:
            edges[name] = _evened(edges[name])
        else:
            edges[name], own_doubt = _faces(name, line, layout)
            doubt = max(doubt, own_doubt)
    widths = [np.abs(np.diff(edges[name])).reshape(coordinates[name].shape) for name in axes]
    if not all(name in points.edges for name in axes) and given():
        widths, doubt = given(), 0.0
    coordinates = {name: each.astype(float, copy=False) for name, each in coordinates.items()}
    return Mesh(shape, coordinates, widths, edges, doubt, is_placed)


def with_plain_axes(mesh: Mesh) -> tuple[Mesh, dict[str, str]]:
    """Call a staggered grid's `xc` and `xg` both x, so that its fields meet. List the changes."""
    plain = {k: k[0].lower() if _AXIS.fullmatch(k) else k for k in mesh.coordinates}
    aliases = {name: axis for name, axis in plain.items() if name != axis}
    if not aliases or len(set(plain.values())) < len(plain):
        return mesh, {}
    coordinates, faces = (
        {plain[k]: v for k, v in each.items()} for each in (mesh.coordinates, mesh.faces)
    )
    return replace(mesh, coordinates=coordinates, faces=faces), aliases


def _with_axes(values: Array, shape: tuple[int, ...]) -> Array:
    values = np.asarray(values)
    values = values if values.dtype.kind == "f" else values.astype(float)
    return values.reshape((1,) * (len(shape) - values.ndim) + values.shape)


def _transposed(line: Array, shape: tuple[int, ...]) -> Array:
    """Move a coordinate to the opposite one among the axes of its length."""
    alike = [axis for axis, size in enumerate(shape) if size == line.size]
    return np.moveaxis(line, alike, alike[::-1])


def _add_missing(
    points: Points, layout: Layout, coordinates: dict[str, Array], edges: dict[str, Array]
) -> bool:
    """Give each axis that has no coordinate equal cells, and say whether `domain` placed all."""
    shape, is_placed = points.shape, True
    bare = [k for k in range(len(shape)) if all(c.shape[k] == 1 for c in coordinates.values())]
    named = dict(enumerate(points.dimensions))
    left = [name for name in layout.domain if name not in (*coordinates, *points.dimensions)]
    for axis in (axis for axis in bare if shape[axis] > 1):
        name = named.get(axis, "")
        if name not in layout.domain and left:
            name = left.pop(0)
        if name not in layout.domain:
            if layout.domain and not coordinates.keys() >= layout.domain.keys():
                sizes = " x ".join(map(str, shape))
                raise BadField(
                    f"a field is {sizes}, and it has only {listed(layout.domain)}", "domain"
                )
            name, is_placed = name or _INDICES[axis % len(_INDICES)], False
        ends = layout.domain.get(name, (-0.5, shape[axis] - 0.5))
        edges[name] = np.linspace(*ends, shape[axis] + 1)
        centres = (edges[name][1:] + edges[name][:-1]) / 2
        coordinates[name] = centres.reshape([-1 if k == axis else 1 for k in range(len(shape))])
    return is_placed


def rounding_of(coordinates: Array) -> float:
    """Bound how far printing or single precision has moved any of some coordinates."""
    flat = coordinates.ravel()
    return float(ColumnDigits.of(flat).error(np.abs(flat).max(keepdims=True), Rounding.SHORT)[0])


def _evened(line: Array) -> Array:
    """Give points that are even but for their rounding the digits that they lost."""
    steps, slack = np.arange(line.size) - (line.size - 1) / 2, 2 * rounding_of(line)
    line = line.astype(float)
    even = line.mean() + steps * (steps @ line) / (steps @ steps)
    miss = np.abs(even - line).max()
    is_rounded = miss > 8 * DOUBLE * np.abs(line).max()
    return (
        even if is_rounded and miss <= min(slack, _MOST_ROUNDED * abs(even[1] - even[0])) else line
    )


def _faces(name: str, line: Array, layout: Layout) -> tuple[Array, float]:
    """Put faces around the points of an axis, and estimate the share that widths may be off by."""
    steps, middles = np.diff(line), (line[1:] + line[:-1]) / 2
    outer = line[0] - steps[0] / 2, line[-1] + steps[-1] / 2
    slack = np.abs(steps).min() / 100
    name = name if name in layout.domain or not _AXIS.fullmatch(name) else name[0].lower()
    if name in layout.domain:
        ends = sorted(layout.domain[name], reverse=bool(steps[0] < 0))
        has_ends = bool(np.abs(line[[0, -1]] - ends).max() <= slack)
        # Each centre of a cell lies midway between its faces, which gives one from the other.
        signs = (-1.0) ** np.arange(line.size + 1)
        faces = signs * np.cumsum(np.r_[ends[0], 2 * signs[1:] * line])
        is_uneven = np.ptp(steps) > slack
        if (
            is_uneven
            and abs(faces[-1] - ends[1]) <= slack
            and (np.diff(faces) / steps[0] > 0).all()
        ):
            return faces, 2 * math.sqrt(line.size) * rounding_of(line) / np.abs(steps).min()
    else:
        is_rounder = _digits(line[0], line[-1]) < _digits(*outer)
        has_ends = layout.fixed_ends.get(name, is_rounder)
        if layout.is_reversed and layout.fixed_ends.get(name, True):  # ends that move are no nodes
            has_ends = not has_ends
    first, last = line[[0, -1]] if has_ends else outer
    unevenness = np.abs(np.diff(steps) / steps[1:]).max(initial=0)
    return np.r_[first, middles, last], float(unevenness)


def _digits(*ends: float) -> int:
    """Count the digits that the ends of an axis take, as numbers or as multiples of pi."""
    span = abs(ends[1] - ends[0])
    rounded = (
        [round(x / unit, 5 - math.floor(math.log10(span))) for x in ends] for unit in (1, math.pi)
    )
    return min(Digits.of(map(float, each)).significant for each in rounded)


def _without_cells(
    shape: tuple[int, ...], coordinates: Mapping[str, Array]
) -> tuple[list[Array], dict[str, Array], float]:
    """Give weights, no faces, and their doubt, for points that are no grid and have no cells."""
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    if len(axes) != len(coordinates):
        return [], {}, _UNKNOWN
    places = [np.broadcast_to(each, shape).astype(float) for each in coordinates.values()]
    if len(axes) == 1:  # in any order
        line, at, copies = np.unique(places[0], return_inverse=True, return_counts=True)
        widths = np.gradient(line) if line.size > 1 else np.ones(1)
        return [(widths / copies)[at].reshape(shape)], {}, _UNKNOWN
    slopes = [[np.gradient(each, axis=axis) for axis in axes] for each in places]
    volumes = np.abs(np.linalg.det(np.moveaxis(np.array(slopes), (0, 1), (-2, -1))))
    # Whether the outermost points lie on the boundary is unknown, and that is one layer of them.
    return [volumes], {}, sum(2 / shape[axis] for axis in axes)


def slack_of(*meshes: Mesh) -> dict[str, float]:
    """Give how far apart two points may be along each coordinate, and still be one."""
    slack = {}
    for name, values in meshes[0].coordinates.items():
        rounding = sum(rounding_of(m.coordinates[name]) for m in meshes if name in m.coordinates)
        span = float(np.ptp(values)) or 1.0
        # A map leaves no trace of the digits that were printed, so allow for six.
        spacing = span / (
            values.size if meshes[0].axes else values.size ** (1 / len(meshes[0].coordinates))
        )
        slack[name] = min(
            max(2 * rounding, _SAME_PLACE * np.abs(values).max(), _SAME_PLACE * span),
            _MOST_ROUNDED * spacing,
        )
    return slack

"""Take values from one mesh to the points, or the cells, of another."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np

from .arrays import Array
from .meshes import Mesh
from .neighbours import nearest

_POINTS_PER_TERM = 2.5  # in a fit through scattered points: fewer can lie on one curve
_HIGHEST_DEGREE = 4  # of such a fit
_RIDGE = 1e-11  # keeps a fit solvable where the neighbours cannot show a term
_BATCH = 4096


def interpolated(source: Mesh, values: Array, target: Mesh, order: int) -> Array:
    """Give the values at the target's points, with an error of this order in the spacing."""
    if source.has_points_of(target):
        return values
    if not (source.axes and target.axes):
        return at_places(source, values, target.coordinates, order).reshape(target.shape)
    for name, axis in source.axes.items():
        values = _along(values, axis, source.line(name), target.line(name), order)
    return rearranged(source, values, target)


def averaged(source: Mesh, values: Array, target: Mesh, order: int) -> Array:
    """Give the averages over one grid's cells from those over another's, with the same totals."""
    for name, axis in source.axes.items():
        ours, theirs = source.faces[name], target.faces[name]
        shape = [-1 if each == axis else 1 for each in range(values.ndim)]
        middle = values.mean()  # taken out, so that the sums keep the digits of a small wave
        sums = np.cumsum((values - middle) * np.diff(ours).reshape(shape), axis)
        sums = _along(np.insert(sums, 0, 0, axis), axis, ours, theirs, order + 1)
        values = middle + np.diff(sums, axis=axis) / np.diff(theirs).reshape(shape)
    return rearranged(source, values, target)


def rearranged(source: Mesh, values: Array, target: Mesh) -> Array:
    """Put one grid's axes in the order of another's."""
    order = [source.axes[name] for name in sorted(target.axes, key=target.axes.__getitem__)]
    return np.moveaxis(values, order, range(len(order))).reshape(target.shape)


def at_places(source: Mesh, values: Array, places: Mapping[str, Array], order: int) -> Array:
    """Give the values at any places, whose coordinates broadcast against each other."""
    names = list(source.coordinates)
    columns = [each.ravel() for each in np.broadcast_arrays(*(places[name] for name in names))]
    if not source.axes:
        return _fitted(source.rows(names), values.ravel(), np.stack(columns, axis=1), order - 1)
    stencils = [
        stencil(source.line(name), wanted, order)
        for name, wanted in zip(names, columns, strict=True)
    ]
    total = np.zeros(columns[0].size)
    for picks in product(*(zip(*each, strict=True) for each in stencils)):
        index: list[Array | int] = [0] * values.ndim
        for name, (indices, _) in zip(names, picks, strict=True):
            index[source.axes[name]] = indices
        total += values[tuple(index)] * np.prod([weights for _, weights in picks], axis=0)
    return total


def _along(values: Array, axis: int, known: Array, wanted: Array, width: int) -> Array:
    if np.array_equal(known, wanted):
        return values
    shape = [-1 if each == axis else 1 for each in range(values.ndim)]
    pairs = zip(*stencil(known, wanted, width), strict=True)
    return np.asarray(sum(np.take(values, at, axis) * share.reshape(shape) for at, share in pairs))


def stencil(known: Array, wanted: Array, width: int) -> tuple[Array, Array]:
    """Give the indices of the `width` points around each wanted one, and Lagrange's weights."""
    width, sign = min(width, known.size), np.sign(known[-1] - known[0])
    first = np.searchsorted(sign * known, sign * wanted) - width // 2
    indices = np.clip(first, 0, known.size - width) + np.arange(width)[:, None]
    nodes, weights = known[indices], np.ones(indices.shape)
    for own, other in product(range(width), repeat=2):
        if own != other:
            weights[own] *= (wanted - nodes[other]) / (nodes[own] - nodes[other])
    return indices, weights


def slopes_along(values: Array, axis: int, known: Array, width: int) -> Array:
    """Differentiate along an axis, by the polynomial through so many points around each."""
    width, own = min(width, known.size), np.arange(known.size)
    first = np.clip(own - (width - 1) // 2, 0, known.size - width)
    indices = first + np.arange(width)[:, None]
    offsets = known[indices] - known
    steps = np.abs(offsets).max(axis=0)
    powers = (offsets / steps).T[:, None, :] ** np.arange(width)[:, None]
    shares = np.linalg.inv(powers)[:, :, 1].T / steps
    shape = [-1 if each == axis else 1 for each in range(values.ndim)]
    # Differences from the point itself keep a large background out of the round-off.
    pairs = zip(indices, shares, strict=True)
    return np.asarray(
        sum((np.take(values, at, axis) - values) * w.reshape(shape) for at, w in pairs)
    )


def _fitted(points: Array, values: Array, places: Array, degree: int) -> Array:
    """Fit a polynomial to the points around each place."""
    around = neighbours_for(points, places, degree)
    found = np.empty(len(places))
    for start in range(0, len(places), _BATCH):
        part = np.s_[start : start + _BATCH]
        near = values[around[part]].astype(float)
        shares = fitting_weights(points, places[part], around[part], degree)
        found[part] = near[:, 0] + np.einsum("pn,pn->p", shares, near - near[:, :1])
    return found


def neighbours_for(points: Array, places: Array, degree: int) -> Array:
    """Give the points around each place that a fit of this degree needs, the nearest first."""
    return nearest(points, places, int(_POINTS_PER_TERM * len(_powers(points.shape[1], degree))))


def fitting_weights(points: Array, places: Array, around: Array, degree: int) -> Array:
    """Weigh the differences from the nearest point, to give a fit's own difference at each place.

    A point at the place itself is taken as it is.
    """
    powers = _powers(points.shape[1], degree)
    ridge = np.diag([_RIDGE * sum(each) ** 2 for each in powers])
    offsets = points[around] - places[:, None]
    offsets /= np.abs(offsets).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
    distances = np.linalg.norm(offsets, axis=2)
    raised = [np.ones_like(offsets)]
    while len(raised) <= max(map(sum, powers)):
        raised.append(raised[-1] * offsets)
    terms = np.stack(
        [math.prod(raised[k][..., axis] for axis, k in enumerate(each)) for each in powers], axis=2
    )
    weighted = np.swapaxes(terms / (0.1 + distances[..., None] ** 2), 1, 2)
    constant = np.broadcast_to(np.eye(len(powers), 1), (len(places), len(powers), 1))
    row = np.linalg.solve(weighted @ terms + ridge, constant)
    return np.asarray((np.swapaxes(row, 1, 2) @ weighted)[:, 0] * (distances[:, :1] >= _RIDGE))


def _powers(axes: int, degree: int) -> list[tuple[int, ...]]:
    degree = min(degree, _HIGHEST_DEGREE)
    return [each for each in product(range(degree + 1), repeat=axes) if sum(each) <= degree]


def matched(source: Mesh, values: Array, target: Mesh, slack: Mapping[str, float]) -> Array | None:
    """Put values in the order of the target's points, or give None if those are other points."""
    if source.has_points_of(target):
        return values
    names = list(target.coordinates)
    if source.size != target.size or source.coordinates.keys() != set(names):
        return None
    if source.axes and target.axes:
        for name, axis in source.axes.items():
            ours, theirs = source.line(name), target.line(name)
            if (ours[-1] > ours[0]) != (theirs[-1] > theirs[0]):
                ours, values = ours[::-1], np.flip(values, axis)
            if ours.size != theirs.size or np.abs(ours - theirs).max() > slack[name]:
                return None
        return rearranged(source, values, target)
    ours, theirs = source.rows(names), target.rows(names)
    room = np.array([slack[name] for name in names])
    order = np.arange(source.size)
    if not (np.abs(ours - theirs) <= room).all():
        order[np.lexsort(theirs.T)] = np.lexsort(ours.T)
    # Round-off can sort a few points otherwise, and only those need a search.
    if (astray := np.flatnonzero((np.abs(ours[order] - theirs) > room).any(axis=1))).size:
        left = order[astray]
        order[astray] = left[nearest(ours[left] / room, theirs[astray] / room, 1)[:, 0]]
        if (np.abs(ours[order[astray]] - theirs[astray]) > room).any():
            return None
    return values.ravel()[order].reshape(target.shape)

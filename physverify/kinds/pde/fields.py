"""What a PDE solver returns, as values at points; and measures of an error over the domain."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...convergence import states
from ...convergence.states import BadOutput
from ...core.phrases import listed, shown
from ...numerics.arrays import Array, as_numbers
from ...numerics.precision import epsilon_of
from ...user_code.solver_calls import Printed
from .spec import Axis, PdeSpec

_WINDOWS = {1: 9, 2: 5, 3: 3}  # along each axis
_MOST_BINS = {1: 128, 2: 40}


class Fields(NamedTuple):
    points: Array  # (axes, points)
    values: Array  # (fields, points)
    epsilon: float
    grid: tuple[int, ...] = ()  # its shape, if the coordinates came one axis at a time

    @property
    def h(self) -> float:
        """The mean spacing; for scattered nodes, that of a grid with as many."""
        counts = np.array([np.unique(row).size for row in self.points], float)
        if counts.prod() != self.points.shape[1]:
            counts[:] = self.points.shape[1] ** (1 / len(counts))
        spacings = np.ptp(self.points, axis=1) / np.maximum(counts - 1, 1)
        return float(spacings.prod() ** (1 / len(counts)))

    @property
    def weights(self) -> Array:
        """Each point's share of the domain: equal, unless the points make a grid."""
        lines = [np.unique(row, return_inverse=True) for row in self.points]
        sizes = [line.size for line, _ in lines]
        weights = np.ones(self.points.shape[1])
        if math.prod(sizes) == weights.size and min(sizes) > 1:
            weights = reduce(np.multiply, (np.gradient(line)[at] for line, at in lines))
        return weights / weights.sum()  # type: ignore[no-any-return]

    def transposed(self) -> list[Array]:
        """Give the values as they would be under each other order of the indices."""
        if len(set(self.grid)) != 1:
            return []
        cube = self.values.reshape(-1, *self.grid)
        orders = list(permutations(range(1, cube.ndim)))[1:]
        return [cube.transpose(0, *order).reshape(self.values.shape) for order in orders]


def transposed_output(spec: PdeSpec, field: str) -> BadOutput:
    indices = "ijk"[: len(spec.axes)]
    places = listed(f"{axis.name}[{i}]" for axis, i in zip(spec.axes, indices, strict=True))
    return BadOutput(
        "transposed",
        f"the field {field} is transposed: {field}[{listed(indices)}] must be at {places}",
        'Return its transpose, or build the grid with np.meshgrid(..., indexing="ij").',
    )


def read(returned: Any, spec: PdeSpec) -> Fields:
    parts = _in_order(returned, spec)
    arrays = [array for part in parts if (array := as_numbers(part)) is not None]
    if len(arrays) < len(parts) or not all(array.size for array in arrays):
        message = f"the solver returned {shown(returned)}, not arrays of numbers"
        raise BadOutput("not-numbers", message, f"Return {listed(spec.outputs)}.")
    points, fields = arrays[: len(spec.axes)], arrays[len(spec.axes) :]
    grid = tuple(line.size for line in points)
    is_scattered = len(points) > 1 and all(each.size == fields[0].size for each in points)
    if is_scattered:  # a column is as good as a row
        points, fields = ([np.squeeze(each) for each in part] for part in (points, fields))
    if all(line.ndim == 1 for line in points) and not is_scattered:
        points = list(np.meshgrid(*points, indexing="ij", sparse=True))
        fields = [
            u.reshape(grid) if np.squeeze(u).shape == (math.prod(grid),) else u for u in fields
        ]
    else:
        grid = ()
    try:
        points = list(np.broadcast_arrays(*points))
    except ValueError:
        points = points[:1]
    for name, field in zip(spec.names, fields, strict=True):
        if field.shape != points[0].shape or len(points) < len(spec.axes):
            if grid and sorted(field.shape) == sorted(grid):
                raise transposed_output(spec, name)
            sizes = listed(f"{n} has {a.shape}" for n, a in zip(spec.outputs, arrays, strict=True))
            raise BadOutput("wrong-shape", f"wrong shape: {sizes}", "Give each value its point.")
    where = np.array([row.real.ravel() for row in points], float)
    values = states.in_doubles(np.array([field.ravel() for field in fields]))
    if not np.isfinite(where).all():
        raise BadOutput("non-finite", "a coordinate is not finite", "Check the grid.")
    shares = np.array([axis.share(row) for axis, row in zip(spec.axes, where, strict=True)])
    inside = (np.abs(shares - 0.5) <= 0.5 + 1e-4).all(axis=0)  # not the ghost cells
    if not _cover(shares[:, inside]):
        spans = listed(
            f"{a.name} from {r.min():.4g} to {r.max():.4g}"
            for a, r in zip(spec.axes, where, strict=True)
        )
        raise BadField(
            f"the solver's points have {spans}; correct this, or return the whole grid", "domain"
        )
    if isinstance(returned, Printed) and np.unique(where, axis=1, return_counts=True)[1].min() > 1:
        raise spec.args.error("it prints every point more than once; print the last time only")
    if not (np.abs(shares - 0.5) < 0.49).all(axis=0).any():
        message = "the solver returned no value inside the domain"
        raise BadOutput("wrong-shape", message, "Return the whole grid, not only its ends.")
    epsilon = max(epsilon_of(field.dtype) for field in fields)
    return Fields(where[:, inside], values[:, inside], epsilon, grid if inside.all() else ())


def _cover(shares: Array) -> bool:
    """Tell whether points come near every end, where a fault could otherwise go unseen."""
    axes, count = shares.shape
    for row in shares if count > 1 else ():
        spacing = max(np.diff(np.unique(row)).max(initial=0), count ** (-1 / axes))
        if max(row.min(), 1 - row.max()) > min(0.4, max(0.1, 2.5 * spacing)):
            return False
    return bool(count > 1)


def _in_order(returned: Any, spec: PdeSpec) -> Sequence[Any]:
    names, axes = spec.outputs, len(spec.axes)
    if hasattr(returned, "keys"):
        if all(name in returned for name in names):
            return [returned[name] for name in names]
        if len(returned) == len(names) and all(str(key).isdigit() for key in returned):
            return list(returned.values())
        raise BadField(
            f"its output has {listed(returned)}, and {listed(names)} are needed; use those names"
            + f", or say which is which, as in columns: {{{names[-1]}: 2}}"
            * isinstance(returned, Printed),
            "command" if spec.args.is_command else "solver",
        )
    if isinstance(returned, tuple | list) and len(returned) == len(names):
        return returned
    is_stacked = isinstance(returned, tuple | list) and len(returned) == axes + 1
    if is_stacked and np.shape(returned[-1])[:1] == (len(spec.names),):
        return [*returned[:-1], *returned[-1]]
    if returned is None:
        return [returned]
    raise BadField(
        f"it returned {shown(returned)}; it must return the tuple ({listed(names)}), so that we "
        "know where the values are",
        "solver",
    )


def moments(axes: Sequence[Axis], fields: Fields, error: Array) -> Array:
    """Take local means of the error, by window and then by field. They suit any grid alike."""
    count = _WINDOWS[len(axes)]
    centres = (np.arange(count)[:, None] + 0.5) / count
    windows = []
    for axis, row in zip(axes, fields.points, strict=True):
        share = axis.share(row)
        # Zero at the ends, so that it matters little whether a grid has points there.
        taper = np.sin(np.pi * share) ** 2 + 1e-12
        windows.append(np.exp(-(((share - centres) * count / 1.2) ** 2)) * taper)
    letters = "abc"[: len(axes)]
    recipe = ",".join(f"{letter}p" for letter in letters) + f",fp->{letters}f"
    sums = np.einsum(recipe, *windows, np.vstack([error, np.ones(error.shape[1])]))
    means: Array = (sums[..., :-1] / sums[..., -1:]).ravel()
    return means


def picture(axes: Sequence[Axis], fields: Fields, error: Array, title: str) -> dict[str, Any]:
    """Plot the error of largest size in equal bins, and in 3-D along the third axis too."""
    shown_axes, signed = axes[:2], np.abs(error) if error.dtype.kind == "c" else error
    along = round(fields.points.shape[1] ** (1 / len(axes)))
    bins = []
    for axis, row in zip(shown_axes, fields.points, strict=False):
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

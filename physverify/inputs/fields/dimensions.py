"""Name the dimensions of a file's arrays by their lengths, where the file does not name them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ..tables.stores import Stored

OWN_POINTS = "/values"  # how a field is named in a group of its own, beside its coordinates
CELLS = "'"  # marks the dimension of the cells between the points of another
UNNAMED = "#"  # starts the name of a dimension that the file does not name


class FileArray(NamedTuple):
    """An array of a file, or one component of it."""

    name: str
    shape: tuple[int, ...]
    dimensions: tuple[str, ...]
    source: Stored | Array
    part: tuple[int | None, ...] = ()  # the index of a component, with None for each whole axis
    member: str = ""  # of a record

    @property
    def group(self) -> str:
        return self.name.rpartition("/")[0]

    def split(self, axes: Sequence[int]) -> Iterator["FileArray"]:
        """Yield the components along some axes. An axis of one is only dropped."""
        kept = [axis for axis in range(len(self.shape)) if axis not in axes]
        shape = tuple(self.shape[axis] for axis in kept)
        dimensions = tuple(self.dimensions[axis] for axis in kept if self.dimensions)
        indices = list(np.ndindex(*(self.shape[axis] for axis in axes)))
        for number, index in enumerate(indices, 1):
            given = iter(map(dict(zip(axes, index, strict=True)).get, range(len(self.shape))))
            part = tuple(
                next(given) if i is None else i for i in self.part or [None] * len(self.shape)
            )
            name = self.name.removesuffix(OWN_POINTS)
            name = f"{name}_{number}".removeprefix("_") if len(indices) > 1 else name
            yield FileArray(name, shape, dimensions, self.source, part, self.member)


def lies_in(coordinate: FileArray, dimensions: Sequence[str]) -> bool:
    known = {name.removesuffix(CELLS) for name in dimensions}
    return len(coordinate.dimensions) == len(coordinate.shape) and known >= {*coordinate.dimensions}


def with_dimensions(
    placed: Mapping[str, FileArray], fields: list[FileArray], steps: str, times: int
) -> tuple[dict[str, FileArray], list[tuple[str, int]]]:
    """Name the coordinates' dimensions, and list them with their lengths in the usual order."""
    arrays = {role: placed[role] for role in sorted(placed, reverse=True)}
    deepest = max(len(each.shape) for each in (*fields, *arrays.values()))
    lengths = {each.shape for each in arrays.values() if each.shape}
    size = max(lengths, default=(0,))[0]

    def spanned(array: FileArray) -> int:
        own = array.shape[1:] if array.shape[:1] == (times,) and times != size else array.shape
        return sum(length in (size, size - 1) for length in own)

    is_flat = lengths == {(size,)} and max(map(spanned, fields)) < 2
    axes = {steps: times} if times else {}
    for role, array in arrays.items():
        shape = array.shape
        if array.dimensions or not shape:
            names = array.dimensions
        elif (
            shape == (times,) and deepest == 1 and all(each.shape in ((), shape) for each in fields)
        ):
            names = (steps,)
        elif len(shape) == 1:
            names = (f"{UNNAMED}point" if is_flat else UNNAMED + role,)
        else:
            is_moving = len(shape) == deepest and shape[0] == times
            names = (steps,) * is_moving + tuple(
                f"{UNNAMED}{n}" for n in range(len(shape) - is_moving)
            )
        arrays[role] = array._replace(dimensions=names)
        for name, length in zip(names, shape, strict=True):
            axes[name] = max(length, axes.get(name, 0))
    return arrays, list(axes.items())


def fitted(array: FileArray, axes: Sequence[tuple[str, int]], steps: str) -> tuple[FileArray, bool]:
    """Name a field's dimensions by their lengths, and tell whether convention had to decide."""
    options = [
        [(rank, False) for rank, (_, length) in enumerate(axes) if length == size]
        + [
            (rank, True)
            for rank, (name, n) in enumerate(axes)
            if n == size + 1 > 2 and name != steps
        ]
        + [None]
        for size in array.shape
    ]
    fits = []
    for fit in itertools.product(*options):
        ranks = [each[0] for each in fit if each]
        if len(set(ranks)) == len(ranks):
            on_cells = sum(each[1] for each in fit if each)
            disorder = sum(a > b for a, b in itertools.combinations(ranks, 2))
            spare = [axis for axis, each in enumerate(fit) if not each]
            fits.append(((-len(ranks), on_cells), (disorder, -sum(ranks), spare), fit))
    quality, _, best = min(fits, key=lambda each: each[:2])
    names = [
        axes[each[0]][0] + CELLS * each[1] if each else f"{UNNAMED}free{axis}"
        for axis, each in enumerate(best)
    ]
    # Time is the first axis, and coordinates that are shaped like the field have its order.
    rivals = [
        fit
        for other, _, fit in fits
        if other == quality and (names[:1] != [steps] or len(best) == 1 or fit[0] == best[0])
    ]
    is_by_length = any(not name.strip(UNNAMED + CELLS).isdigit() for name in names if name != steps)
    return array._replace(dimensions=tuple(names)), len(rivals) > 1 and is_by_length

"""Pieces from named arrays: which are coordinates, and how each field's axes meet them."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ...numerics.arrays import Array
from ..documents import error_at
from ..tables.stores import Store, Stored, broken_link
from .dimensions import CELLS, OWN_POINTS, UNNAMED, FileArray, fitted, lies_in, with_dimensions
from .meshes import separated, structured
from .pieces import AXES, Piece, Reader, as_time, chosen_names, roles, usual_role, wanted_names
from .rows import history, pieces_of_rows
from .snapshot import TIME, Points, Reading

_MOST_COMPONENTS = 9  # of a tensor


def pieces_of_arrays(store: Store, reading: Reading) -> list[Piece]:
    return _Layout(store, reading).pieces()


class _Layout:
    def __init__(self, store: Store, reading: Reading) -> None:
        self.store, self.file = store, store.file
        listed = list(self._arrays(reading))
        self.numbered = [array.name for array in listed]
        self.reading = reading._replace(columns=chosen_names(reading, self.numbered))
        self.wanted = wanted_names(self.reading)
        picked = set(self.reading.columns.values())
        for name in store.lost:
            if not self.wanted or name in self.wanted | picked or usual_role(name):
                raise broken_link(self.file, name)
        arrays: list[FileArray] = []
        for array in listed:  # coordinates may be the columns of one array
            is_split = array.shape and _has_component(array.name, picked - self.wanted)
            arrays += array.split([_shortest(array.shape)]) if is_split else [array]
        marks = [FileArray(name, (), (), value) for name, value in store.attributes.items()]
        self.role = roles([each.name for each in arrays], self.reading)
        timed = roles([each.name for each in marks], self.reading)
        marks = [each for each in marks if timed.get(each.name) == TIME]
        self.role |= {each.name: TIME for each in marks}
        for array in arrays:
            if getattr(array.source, "is_coordinate", False) and array.name not in self.role:
                self.role[array.name] = array.name.rpartition("/")[2]
        self.fields = [each for each in arrays if each.name not in self.role]
        self.placed: dict[str, list[FileArray]] = {}
        for array in (*arrays, *marks):
            if array.name in self.role:
                self.placed.setdefault(self.role[array.name], []).append(array)
        spatial = [role for role in AXES if role in self.placed]
        if spatial and not any(each.shape for each in self.fields):  # in `x y`, y is the field
            self.fields += self.placed.pop(spatial[-1])
        self.by_group = {
            role: {each.group: each for each in reversed(arrays)}
            for role, arrays in self.placed.items()
        }
        self.own = {each.group for each in arrays if each.name.endswith(OWN_POINTS)}

    def _arrays(self, reading: Reading) -> Iterator[FileArray]:
        for each in self.store.arrays:
            array = FileArray(each.name, each.shape, each.dimensions, each)
            for member in each.dtype.names or ():
                if each.dtype[member].kind in "fiub":
                    yield array._replace(name=f"{array.group}/{member}".lstrip("/"), member=member)
            if each.dtype.kind not in "fiubc" or each.is_placeholder:
                continue
            if each.name:
                yield array
            elif len(each.shape) == 2 and {*reading.columns.values()} & {
                *range(2, each.shape[1] + 1)
            }:
                yield from array.split([1])
            else:  # a lone array has the name of its file, without the count
                stem = os.path.splitext(os.path.basename(self.file))[0]
                yield array._replace(name=re.sub(r"(?<=\D)[-_.]?[\d.]+$", "", stem).rstrip("-_."))

    def read(self, array: FileArray, at: Mapping[str, int] = {}) -> Array:
        """Read an array, or its part at an index of some dimensions."""
        if not isinstance(array.source, Stored):
            return array.source
        free = iter([at.get(name) for name in array.dimensions] or [None] * len(array.shape))
        part = [next(free) if i is None else i for i in array.part or [None] * len(array.shape)]
        index: Any = tuple(slice(None) if i is None else i for i in part)
        values = self.store.read(array.source, index if any(i is not None for i in part) else ...)
        return values[array.member] if array.member else values

    def pieces(self) -> list[Piece]:
        scopes: dict[tuple[tuple[str, str], ...], list[FileArray]] = {}
        by_name = {each.name: each for arrays in self.placed.values() for each in arrays}
        for array in self.fields:
            if math.prod(array.shape):
                scopes.setdefault(self._in_scope(array.group), []).append(array)
        pieces: list[Piece] = []
        for scope, arrays in scopes.items():
            pieces += self._pieces(arrays, {role: by_name[name] for role, name in scope})
        series = [piece for piece in pieces if piece.is_history]
        in_space = [piece for piece in pieces if not piece.is_history]
        in_series = any(self.wanted & piece.fields.keys() for piece in series)
        if not in_space or (in_series and not any(self.wanted & p.fields.keys() for p in in_space)):
            return series
        return in_space + [each for piece in series for each in self._beside(piece, in_space)]

    def _beside(self, series: Piece, others: list[Piece]) -> Iterator[Piece]:
        """Give the single values that are in use to the snapshots of their times."""
        if not (names := self.wanted & series.fields.keys()):
            return
        frames = sorted({(piece.frame, piece.time) for piece in others}, key=lambda each: each[0])
        times = series.points().coordinates.get(series.clock)
        rows = {} if times is None else {as_time(t, self.file): i for i, t in enumerate(times)}
        for frame, time in frames:
            row = rows.get(time) if rows and time is not None else 0
            if row is not None and (time is not None or series.points().shape == (1,)):
                fields = {name: partial(_item, series.fields[name], row) for name in names}
                yield Piece(self.file, time, fields, partial(Points, ()), frame=frame, place=())

    def _in_scope(self, group: str) -> tuple[tuple[str, str], ...]:
        """Find each coordinate in this group, or one above it, or else the file's only one."""
        parts = group.split("/")
        above = ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]
        found = []
        for role, by_group in self.by_group.items():
            near = [each for each in above if each in by_group]
            anywhere = [] if near else [each for each in by_group if each not in self.own]
            if near or len(anywhere) == 1:
                found.append((role, by_group[(near or anywhere)[0]].name))
        return tuple(found)

    def _pieces(self, arrays: list[FileArray], placed: dict[str, FileArray]) -> Iterator[Piece]:
        clock = placed.pop(TIME, None)
        arrays = [self._renamed(array, clock) for array in arrays]
        if clock and math.prod(clock.shape) != max(clock.shape, default=1):
            raise error_at(self.file, 1, f"{clock.name} is no list of times; write one for each")
        times = self.read(clock).ravel() if clock else None
        if times is not None and not len(times):
            return
        steps = self._time_dimension(clock, arrays)
        placed, axes = with_dimensions(placed, arrays, steps, 0 if times is None else len(times))
        groups: dict[tuple[Any, ...], list[FileArray]] = {}
        for array in arrays:
            array, is_guessed = (array, False) if array.dimensions else fitted(array, axes, steps)
            for each in self._components(array, placed, steps):
                groups.setdefault((each.dimensions, each.shape, is_guessed), []).append(each)
        has_frames = any(steps in key[0] and len(key[0]) > 1 for key in groups)
        count = max((key[1][key[0].index(steps)] for key in groups if steps in key[0]), default=1)
        if times is not None and len(times) > 1 and not has_frames:
            stamps: list[float | None] = [None]
        else:
            stamps = [None] * count if times is None else [as_time(t, self.file) for t in times]
        name = clock.name if clock else "" if UNNAMED in steps else steps
        for (dimensions, shape, is_guessed), group in groups.items():
            coordinates = {r: c for r, c in placed.items() if lies_in(c, (*dimensions, steps))}
            if dimensions in ((), (steps,)):
                yield from self._series(group, coordinates, clock, times, steps)
                continue
            if is_guessed and len(shape) == 1 and has_frames and shape[0] == count:
                if doubtful := self.wanted & {each.name for each in group}:
                    why = "is as long as both time and a coordinate; write another number of times"
                    raise error_at(self.file, 1, f"{min(doubtful)} {why}")
                continue
            points = partial(self._points, coordinates, group[0], steps, is_guessed)
            is_moving = any(steps in each.dimensions for each in coordinates.values())
            fixed = cache(partial(points, 0)) if len(stamps) > 1 else partial(points, 0)
            own = [each for each in zip(dimensions, shape, strict=True) if each[0] != steps]
            axes_named = [coordinates[role].name for role in sorted(coordinates)]
            axes_named += [
                each for each, _ in own if UNNAMED not in each and each not in axes_named
            ]
            for frame, time in enumerate(stamps):
                yield Piece(
                    self.file,
                    time,
                    {each.name: partial(self.read, each, {steps: frame}) for each in group},
                    partial(points, frame) if is_moving else fixed,
                    axes_named,
                    name,
                    frame,
                    (*own, *(each.name for each in coordinates.values())),
                    numbered=self.numbered,
                    is_lasting=steps not in dimensions and not is_moving,
                )

    def _renamed(self, array: FileArray, clock: FileArray | None) -> FileArray:
        """Name a field within its group, if each time has a group."""
        name = array.name.removesuffix(OWN_POINTS)
        if clock and len(self.by_group[TIME]) > 1 and name not in self.wanted and "/" in name:
            name = name.removeprefix(f"{clock.group}/")
        return array._replace(name=name)

    def _time_dimension(self, clock: FileArray | None, arrays: list[FileArray]) -> str:
        if clock and clock.dimensions:
            return clock.dimensions[int(np.argmax(clock.shape))]
        named = roles({name for array in arrays for name in array.dimensions}, self.reading)
        return next((name for name, role in named.items() if role == TIME), f"{UNNAMED}t")

    def _components(
        self, array: FileArray, placed: Mapping[str, FileArray], steps: str
    ) -> list[FileArray]:
        """Split a field along its short axes that have no coordinate, unless it is used whole."""
        known = {steps, *(name for each in placed.values() for name in each.dimensions)}
        free = [
            axis
            for axis, name in enumerate(array.dimensions)
            if name.removesuffix(CELLS) not in known and not roles([name], self.reading)
        ]
        ones = [axis for axis in free if array.shape[axis] == 1]
        free = [axis for axis in free if axis not in ones]
        is_placed = any(name.removesuffix(CELLS) in known - {steps} for name in array.dimensions)
        is_short = math.prod(array.shape[axis] for axis in free) <= _MOST_COMPONENTS
        if array.name in self.wanted or not free:
            free = []
        elif not (is_placed and is_short):
            shortest = free[_shortest([array.shape[axis] for axis in free])]
            free = [shortest] if _has_component(array.name, self.wanted) else []
        return list(array.split(sorted(ones + free)))

    def _series(
        self,
        group: list[FileArray],
        coordinates: Mapping[str, FileArray],
        clock: FileArray | None,
        times: Array | None,
        steps: str,
    ) -> list[Piece]:
        """Make pieces of what has no axis but time: a history, or a table with a time column."""
        rows = group[0].shape
        beside = [each for each in coordinates.values() if each.shape == rows]
        columns = {each.name: each for each in (*beside, *group)}

        @cache
        def column(name: str) -> Array:
            return np.atleast_1d(self.read(columns[name]) if name in columns else times)  # type: ignore[arg-type]

        if not clock or times is None or len(times) != math.prod(rows):
            return [history(self.file, list(columns), column, "", None)]
        picked = {role: each.name for role, each in coordinates.items() if each.name in columns}
        reading = Reading({**picked, TIME: clock.name})
        pieces = pieces_of_rows(self.file, [clock.name, *columns], column, reading)
        return [piece._replace(numbered=self.numbered) for piece in pieces]

    def _points(
        self,
        placed: Mapping[str, FileArray],
        like: FileArray,
        steps: str,
        is_guessed: bool,
        frame: int,
    ) -> Points:
        kept = [
            (n, size) for n, size in zip(like.dimensions, like.shape, strict=True) if n != steps
        ]
        names, shape = tuple(name for name, _ in kept), tuple(size for _, size in kept)
        plain = [name.removesuffix(CELLS) for name in names]
        coordinates, edges, corners = {}, {}, {}
        for role in sorted(placed):
            array = placed[role]
            values = self.read(array, {steps: frame})
            axes = [plain.index(name) for name in array.dimensions if name != steps]
            values = values.transpose(np.argsort(axes))
            values = np.expand_dims(values, [a for a in range(len(shape)) if a not in axes])
            values = separated(values)
            between = [a for a in axes if names[a] != plain[a] and values.shape[a] > 1]
            corners[array.name] = values
            if between and values.size == values.shape[between[0]]:
                edges[array.name] = values.ravel()
            for axis in between:
                values = (np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2
            coordinates[array.name] = values
        if len(edges) < len(corners) >= len(shape) and all(map(str.__ne__, names, plain)):
            return structured(self.file, corners, tuple(size + 1 for size in shape), True)
        is_named = not any(name.startswith(UNNAMED) for name in names)
        is_guessed = is_guessed and len(shape) > 1
        return Points(shape, coordinates, None, edges, names if is_named else (), is_guessed)


def _item(read: Reader, row: int) -> Array:
    return np.asarray(read()[row])


def _has_component(name: str, names: set[str] | set[str | int]) -> bool:
    return any(re.fullmatch(rf"{re.escape(name)}_\d+", str(each)) for each in names)


def _shortest(shape: Sequence[int]) -> int:
    return min(reversed(range(len(shape))), key=shape.__getitem__)

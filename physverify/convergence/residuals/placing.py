"""Choose the bumps: inside the domain at every level, and where the solution does something."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...formulas.weak_form import TIME
from ...numerics.arrays import Array
from ...numerics.bumps import Bumps, apart, spread
from ...numerics.lattices import Lattice, lattice_of
from ...numerics.meshes import Mesh
from .sampled import KEPT_GRIDS, FieldSample, SampledLevel

# Along each axis, by the number of axes. Every combination is a bump, and costs next to nothing.
_COUNTS = {0: 1, 1: 32, 2: 12, 3: 7}
_IN_TIME, _IN_A_HISTORY = 6, 64
# A bump takes over as many derivatives as its power. Snapshots are fewer than cells, so bumps in
# time are blunter.
POWER, POWER_IN_TIME = 6, 4
_FEWEST_CELLS, _FEWEST_GAPS = 8, 12  # under a bump, on the third level from the finest
_WIDEST, _NARROWEST = 0.75, 1 / 32  # of an axis
_MARGIN = 0.02  # of an axis, where a boundary's own treatment may show
_FEWEST_CLEAR = 16  # bumps that miss every hole; with fewer, narrower ones are tried
_LEAST_TO_SKIP = 8  # snapshots, for the first to be left out


class Lattices:
    """The lattices of one level's meshes. Those of a mesh that moves are not kept for long."""

    def __init__(self) -> None:
        self.known: dict[Mesh, Lattice] = {}

    def of(self, sample: FieldSample) -> Lattice:
        if sample.mesh not in self.known:
            self.known = dict(list(self.known.items())[1 - KEPT_GRIDS :])
            self.known[sample.mesh] = lattice_of(sample.mesh, sample.is_empty)
        return self.known[sample.mesh]


class Placing(NamedTuple):
    """Bumps along the time and each axis. A row of residuals has one for each combination."""

    space: Mapping[str, Bumps]
    time: Bumps | None  # None if only the last snapshot counts
    is_inside: Array  # of each combination in space
    is_frozen: Array  # it covers a region that never changes, which may be a solid
    unrefined: Mapping[str, float]  # the spacing of each axis that no level refines

    @property
    def axes(self) -> dict[str, Bumps]:
        return {**self.space, **({TIME: self.time} if self.time else {})}

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.time.size if self.time else 1, *self.is_inside.shape)

    def rows(self, axis: str, values: Array) -> Array:
        """Give each combination the value of its bump along one axis."""
        place = 0 if axis == TIME else 1 + list(self.space).index(axis)
        shape = [-1 if each == place else 1 for each in range(len(self.shape))]
        return np.broadcast_to(values.reshape(shape), self.shape).ravel()

    @property
    def octaves(self) -> Array:
        """Give each row the number of halvings from the widest bump, along its narrowest axis."""
        ratios = (self.rows(k, x.widths.max() / x.widths) for k, x in self.space.items())
        return np.log2(reduce(np.maximum, ratios, np.ones(math.prod(self.shape)))).astype(int)

    def in_space(self, values: Array) -> Array:
        return np.broadcast_to(values, self.shape).ravel()


def used_snapshots(level: SampledLevel, is_steady: bool) -> Array:
    """Give the indices of the snapshots that count, in the order of their times.

    The first is left out where enough remain: a code may not have worked out its pressure yet.
    """
    if is_steady:
        return np.array([level.times.size - 1])
    order = apart(level.times)
    return order[order != 0] if order.size >= _LEAST_TO_SKIP else order


def place(
    levels: Sequence[SampledLevel],
    lattices: Sequence[Lattices],
    names: Collection[str],
    axes: Sequence[str],
    is_steady: bool,
) -> Placing:
    time = None if is_steady else _in_time(levels)
    whole = np.ones((), bool)
    if not axes:
        return Placing({}, time, whole, ~whole, {})
    guide = max(0, len(levels) - 3)  # the coarsest level that the limit is worked out from
    frames = []
    for index, (level, own) in enumerate(zip(levels, lattices, strict=True)):
        used = used_snapshots(level, is_steady)
        picks = used[[0, used.size // 2, -1]] if index == guide else used[-1:]
        read = (level.read(k, names).values() for k in dict.fromkeys(picks.tolist()))
        frames.append([[(own.of(x), own.of(x).values(x.values)) for x in each] for each in read])
    grids = [[lattice.grid for frame in each for lattice, _ in frame] for each in frames]
    lines = {axis: [_line(each, axis) for each in grids] for axis in axes}
    points = {axis: _inner_points(lines[axis][guide], grids, axis) for axis in axes}
    activity = {axis: _activity(frames[guide], axis, points[axis]) for axis in axes}
    holes = [(x.grid, x.is_outside) for each in frames[guide:] for x, _ in each[-1]]

    def bumps(narrower: int) -> dict[str, Bumps]:
        found = {}
        for axis, line in points.items():
            most = max(_WIDEST * line.size / narrower, _FEWEST_CELLS / 2)
            least = max(_FEWEST_CELLS / math.sqrt(narrower), _NARROWEST * line.size)
            least = min(least, max(_WIDEST * most, _FEWEST_CELLS / 2))
            count = _COUNTS[len(axes)] * min(narrower, 2)
            found[axis] = spread(line, activity[axis], count, (least, most), POWER)
        return found

    for narrower in (1, 2, 4, 8):
        space = bumps(narrower)
        is_inside = ~covering(space, holes)
        if is_inside.sum() >= min(_FEWEST_CLEAR, is_inside.size):
            break
    unrefined = {
        axis: float(np.diff(each[-1]).max())
        for axis, each in lines.items()
        if len(each) > 1 and each[-1].size <= each[-2].size
    }
    is_frozen = covering(space, _frozen(frames[guide]))
    return Placing(space, time, is_inside, is_frozen, unrefined)


def _in_time(levels: Sequence[SampledLevel]) -> Bumps:
    """Place bumps within the times that all levels have, each over enough snapshots."""
    times = [level.times[used_snapshots(level, False)] for level in levels]
    first, last = max(each[0] for each in times), min(each[-1] for each in times)
    sparse = min(times[-3:], key=len)
    points = np.r_[first, sparse[(first < sparse) & (sparse < last)], last]
    if levels[0].is_history:
        return spread(points, 0 * points, _IN_A_HISTORY, (_FEWEST_GAPS, points.size), POWER)
    widths = max(_FEWEST_GAPS, points.size / 4), points.size
    return spread(points, 0 * points, _IN_TIME, widths, POWER_IN_TIME)


def _line(grids: Sequence[Mesh], axis: str) -> Array:
    return np.sort(next(grid for grid in grids if axis in grid.axes).line(axis))


def _inner_points(line: Array, grids: Sequence[Sequence[Mesh]], axis: str) -> Array:
    """Cut a line to what the points of every level and every field cover, less a margin."""
    lines = [grid.line(axis) for each in grids for grid in each if axis in grid.axes]
    ends = np.array([max(each.min() for each in lines), min(each.max() for each in lines)])
    low, high = np.interp(ends, line, np.arange(line.size))
    margin = _MARGIN * line.size
    steps = np.linspace(max(low, margin), min(high, line.size - 1 - margin), line.size)
    return np.asarray(np.interp(steps, np.arange(line.size), line))


def _activity(frames: Sequence[Sequence[tuple[Lattice, Array]]], axis: str, line: Array) -> Array:
    """Measure how much the fields vary around each place of an axis, each on its own scale."""
    activity = np.zeros(line.size)
    for lattice, values in (each for frame in frames for each in frame):
        grid = lattice.grid
        if axis in grid.axes:
            changes = sum(np.abs(np.gradient(values, axis=k)) for k in grid.axes.values())
            others = tuple(k for k in range(values.ndim) if k != grid.axes[axis])
            # The root keeps a shock from drawing every bump away from the smooth parts.
            profile, order = np.sqrt(changes).sum(axis=others), np.argsort(grid.line(axis))
            own = np.interp(line, grid.line(axis)[order], profile[order])
            activity += own / (own.sum() or 1.0)
    return activity


def _frozen(frames: Sequence[Sequence[tuple[Lattice, Array]]]) -> list[tuple[Mesh, Array | None]]:
    """Find where a field holds one value over a patch throughout, with an edge that stays put.

    That is how a code fills a solid. The still fluid ahead of a wave has an edge that moves.
    """
    found: list[tuple[Mesh, Array | None]] = []
    for later in zip(*frames[-2:], strict=True):
        grid, masks = later[0][0].grid, []
        for _, values in later:
            steps = (np.gradient(values, axis=k) == 0 for k in grid.axes.values())
            masks.append(reduce(np.logical_and, steps, np.ones(values.shape, bool)))
        if np.array_equal(masks[0], masks[-1]) and masks[0].any() and not masks[0].all():
            found.append((grid, masks[0]))
    return found


def covering(space: Mapping[str, Bumps], marks: Sequence[tuple[Mesh, Array | None]]) -> Array:
    """Tell which combinations of bumps cover a marked place, or come within a cell or two of it."""
    covers = np.zeros([each.size for each in space.values()], bool)
    for grid, is_marked in marks:
        if is_marked is None or not space.keys() <= grid.axes.keys():
            continue
        order = [grid.axes[axis] for axis in space]
        counts = np.moveaxis(is_marked, order, range(len(order)))
        counts = np.asarray(counts.all(axis=tuple(range(len(order), counts.ndim))), np.float32)
        for axis, bumps in space.items():
            line = grid.line(axis)
            reach = 2 * np.abs(np.gradient(line))
            near = (bumps.lows[:, None] < line + reach) & (line - reach < bumps.highs[:, None])
            counts = np.tensordot(counts, near.astype(np.float32), (0, 1))
        covers |= counts > 0
    return covers

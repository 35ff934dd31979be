"""Cut the levels of a simulation down to an answer, for a baseline or a review."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...checks import InputError, Stopped
from ...formulas.formula import Formula
from ...numerics.arrays import Array
from ...numerics.hats import ends_of, local_means
from ...numerics.limits import rms
from ...numerics.precision import Precision
from ..baselines.answer import Answer, FieldAnswer
from ..data.printing import ColumnDigits
from .errors import FieldRuns, Measure
from .frames import Frame, MeshField
from .language import by_subject
from .levels import at_one_time
from .output import RunOutput

# Shares of the run. Early ones date a change, and still decide where a flow turns chaotic.
_MOMENTS = np.array([0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])
_IN_A_HISTORY = np.linspace(0, 1, 33)
_MOST_POINTS = 5000  # that are kept of a field, if there are several levels
_MOST_SNAPSHOTS = 200  # in a course
_WIDEST = 50  # times the narrowest level's range
_ORDER = 4  # that the interpolation between levels must not hide
_FEW_SNAPSHOTS, _UNSEEN_RATE = 8, 10  # between so few, a field may swing through its range


def answer_of(levels: Sequence[RunOutput], variants: Iterable[RunOutput]) -> Answer:
    """`variants` give the first level again, and show how far noise moves it."""
    finest, indices, formula_of = levels[-1], _moments(levels), levels[-1].language.field
    fields = {name: _Field(formula_of(name), levels, len(indices[0])) for name in finest.compared}
    for row, (level, own) in enumerate(zip(levels, indices, strict=True)):
        for column, index in enumerate(own):
            frame = _frame(level, index)
            for field in fields.values():
                field.read(frame, row, column)
    for column, index in enumerate(indices[-1] if len(finest) > 1 and finest.is_timed else ()):
        frame = finest.frame(index - 1 if index else 1)
        for field in fields.values():
            field.read_rate(frame, column, float(finest.times[index]))
    sound = {name: each for name, each in fields.items() if not each.trouble}
    sizes = [
        max((x.last[k].mesh.size for x in sound.values()), default=0) for k in range(len(levels))
    ]
    kept = max((k for k, size in enumerate(sizes) if size <= _MOST_POINTS), default=0)
    times = np.array([each.times[own] for each, own in zip(levels, indices, strict=True)])
    neighbour = [kept - 1 if kept else 1] if levels[1:] else []
    for level in (levels[k] for k in [kept, *neighbour]):
        _follow(level, list(sound.values()))
    others = list(variants) if len(levels) == 1 else []
    broken = {name: each.trouble for name, each in fields.items() if each.trouble}
    sound = {name: each for name, each in sound.items() if name not in broken}
    meshes = [each.last[-1].mesh for each in sound.values()][:1]
    return Answer(
        [each.label for each in levels],
        [float(each.numbers.get("h", 1.0)) for each in levels],
        times,
        {name: each.answer(kept, times, others) for name, each in sound.items()},
        levels[kept].label,
        broken,
        {k: ends for mesh in meshes if mesh.is_placed for k, ends in ends_of(mesh).items()},
        is_idle=_is_idle(finest, list(sound)),
    )


def _follow(level: RunOutput, fields: Sequence["_Field"]) -> None:
    """Give each field its course: every snapshot, or evenly as many as are worth reading."""
    step = math.ceil(len(level) / (_MOST_POINTS if level.is_history else _MOST_SNAPSHOTS))
    times = level.times if level.is_timed else np.arange(float(len(level)))
    for field in fields:
        field.courses.append([])
    for index in range(0, len(level), step):
        frame = None if level.is_history else _frame(level, index)
        for field in fields:
            field.follow(level, index, float(times[index]), frame)


def _is_idle(output: RunOutput, names: Sequence[str]) -> bool:
    with contextlib.suppress(Stopped, InputError):  # what stops being finite has moved
        return bool(names) and not output.has_moved(names)
    return False


def _moments(levels: Sequence[RunOutput]) -> list[list[int]]:
    """Choose snapshots of the finest level, and those of each level that are nearest in time."""
    finest = levels[-1]
    if finest.is_history and len({len(each) for each in levels}) == 1 and not finest.is_timed:
        rows = np.unique(np.rint(_IN_A_HISTORY * (len(finest) - 1)).astype(int)).tolist()
        return [rows] * len(levels)
    if any(np.isnan(each.times).any() for each in levels):
        return [[len(each) - 1] for each in levels]
    start, end = finest.times[[0, -1]]
    wanted = start + (_IN_A_HISTORY if finest.is_history else _MOMENTS) * (end - start)
    nearest = {int(np.abs(finest.times - time).argmin()) for time in wanted}
    times = finest.times[sorted(each for each in nearest if finest.times[each] != end)]
    return [[*(int(np.abs(x.times - t).argmin()) for t in times), len(x) - 1] for x in levels]


def _frame(level: RunOutput, index: int) -> Frame:
    frame = level.last if index == len(level) - 1 else level.frame(index)
    with contextlib.suppress(Stopped, InputError):  # which each field then meets for itself
        frame.load([name for name in level.compared if name in level.names], is_checked=False)
    return frame


class _Field:
    def __init__(self, formula: Formula, levels: Sequence[RunOutput], moments: int) -> None:
        self.formula, self.levels, self.trouble = formula, levels, ""
        self.is_free = formula.text in by_subject(levels[0].keys.get("up_to_constant", ()))
        self.means: list[list[Array]] = [[] for _ in levels]
        self.last: list[MeshField] = []
        self.moments, self.rates = moments, list[float]()
        self.ends = [(math.inf, -math.inf)] * len(levels)  # the least and the greatest value
        self.courses: list[list[tuple[float, float, float]]] = []

    def _values(self, frame: Frame) -> MeshField | None:
        """Give the field, or note what keeps it from being read. A first snapshot may lack it."""
        snapshot = frame.output.snapshots[0 if frame.output.is_history else frame.index]
        used = self.levels[-1].fields_in(self.formula.root, ["fields"])
        if self.trouble or not set(used) <= set(snapshot.names):
            return None
        try:
            values, mesh = frame.evaluate(self.formula.root, self.formula.text)
        except (Stopped, InputError) as problem:
            self.trouble = str(problem).partition("\n")[0]
            return None
        return MeshField(
            values - mesh.integral(values) / mesh.volume if self.is_free else values, mesh
        )

    def read(self, frame: Frame, row: int, column: int) -> None:
        field = self._values(frame)
        if not (field or self.trouble) and column == self.moments - 1:
            self.trouble = f"{frame.output.label} has no {self.formula.text}"
        self.means[row].append(
            local_means(field.mesh, field.values) if field else np.full(1, np.nan)
        )
        if field:
            low, high = self.ends[row]
            self.ends[row] = (
                min(low, float(field.values.min())),
                max(high, float(field.values.max())),
            )
            self.last += [field] * (column == self.moments - 1)

    def read_rate(self, frame: Frame, column: int, time: float) -> None:
        field, means, rate = self._values(frame), self.means[-1][column], 0.0
        if (
            field
            and frame.time != time
            and (near := local_means(field.mesh, field.values)).size == means.size
        ):
            rate = rms(np.nan_to_num(near - means)) / abs(frame.time - time)
        if len(frame.output) < _FEW_SNAPSHOTS:
            rate = max(rate, _UNSEEN_RATE * self.size / (np.ptp(frame.output.times) or 1.0))
        self.rates.append(rate)

    @property
    def size(self) -> float:
        """Give the field's range, which holds a small wave to its own size.

        A coarse level's counts, as a field may be only an error; but not a level's that blew up.
        """
        ranges = [high - low or abs(high) for low, high in self.ends if low <= high]
        least = min(filter(None, ranges), default=0.0)
        return min(max(ranges, default=0.0), _WIDEST * least)

    def follow(self, level: RunOutput, index: int, time: float, frame: Frame | None) -> None:
        if frame and (field := self._values(frame)):
            mean = field.mesh.integral(field.values.astype(float)) / field.mesh.volume
            self.courses[-1].append((time, mean, field.mesh.norm(field.values - mean, "l2")))
        elif not frame and self.formula.text in level.names:  # a history is read as a column
            self.courses[-1].append((time, float(level.column(self.formula.text)[index]), 0.0))

    def _course_error(self) -> float:
        own, *others = (np.reshape(each, (-1, 3)) for each in self.courses)
        if not (others and own.size and others[0].size):
            return 0.0
        other = others[0][others[0][:, 0].argsort()]
        misses = (own[:, k] - np.interp(own[:, 0], other[:, 0], other[:, k]) for k in (1, 2))
        return max(float(np.abs(each).max()) for each in misses)

    def answer(self, kept: int, times: Array, variants: Sequence[RunOutput]) -> FieldAnswer:
        finest, count = self.levels[-1], self.means[-1][-1].size
        unknown = np.full(count, np.nan)
        means = np.array([[x if x.size == count else unknown for x in row] for row in self.means])
        doubts = []
        with contextlib.suppress(InputError):  # it looks at the other fields, which may be complex
            doubts = [finest.doubt(name) for name in finest.fields_in(self.formula.root)]
        points, coordinates = _thinned(self.last[kept], is_whole=len(self.levels) == 1)
        rates = self.rates or [_UNSEEN_RATE * self.size / abs(np.nan_to_num(times[-1, -1]) or 1)]
        return FieldAnswer(
            means,
            points,
            coordinates,
            self.size,
            doubts[0].digits if len(doubts) == 1 else ColumnDigits.of(self.last[-1].values.ravel()),
            self._own_errors(means, times),
            rates,
            max((each.noise for each in doubts if each.is_surely_noise), default=0.0),
            max(self._spreads(variants), default=0.0),
            course=np.reshape(self.courses[0], (-1, 3)),
            course_error=self._course_error(),
        )

    def _own_errors(self, means: Array, times: Array) -> list[float]:
        """Measure each level against the next, at a time that all have."""
        if self.last[-1].mesh.size == 1:  # one number may cross its limit by chance
            is_shared = ~(np.ptp(times, axis=0) > self.levels[-1].time_slack)
            rows = means[:, is_shared, 0]
            return [rms(np.nan_to_num(b - a)) for a, b in pairwise(rows)] if rows.any() else []
        if len(self.levels) == 1 or not (frames := at_one_time(self.levels)):
            return []
        try:
            runs = FieldRuns(self.formula, frames, None, Precision())
            runs.order = _ORDER
            ways = [Measure(each, "l1", self.is_free) for each in ("points", "averages")]
            by_way = [[runs.error(k, how) for k in range(len(frames) - 1)] for how in ways]
        except (Stopped, InputError):  # the points have no places to match the levels by
            return []
        return min(by_way, key=lambda errors: errors[-1])

    def _spreads(self, variants: Sequence[RunOutput]) -> Iterator[float]:
        for variant in variants:
            with contextlib.suppress(Stopped, InputError):
                values, mesh = variant.last.evaluate(self.formula.root, self.formula.text)
                if mesh.has_points_of(self.last[0].mesh) and not self.is_free:
                    yield float(np.abs(values - self.last[0].values).mean())


def _thinned(field: MeshField, *, is_whole: bool) -> tuple[Array, dict[str, Array]]:
    """Keep every point of a field, or evenly as many as a picture needs."""
    values, mesh = field
    long = sum(size > 1 for size in mesh.shape) or 1
    step = 1 if is_whole else math.ceil((mesh.size / _MOST_POINTS) ** (1 / long))
    some = (slice(None, None, step),) * len(mesh.shape)
    return values[some], {name: each[some].astype(float) for name, each in mesh.coordinates.items()}

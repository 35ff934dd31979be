"""What an entry's runs gave, cut down to what a later comparison needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ..data.printing import ColumnDigits


class FieldAnswer(NamedTuple):
    means: Array  # by level, moment and node
    points: Array  # the last snapshot's own values, at one level
    coordinates: Mapping[str, Array]  # of those
    size: float  # the field's range
    digits: ColumnDigits
    own_errors: Sequence[float] = ()  # the mean difference of each level from the next
    rates: Sequence[float] = ()  # how fast the means change, at each moment
    noise: float = 0.0  # its whole size, if it may be only round-off about zero
    spread: float = 0.0  # the mean difference from a variant that should give the same
    scatter: float = 0.0  # the standard error, if it is random
    # At that one level, a row for every snapshot: its time, and the field's mean and deviation.
    course: Array = np.zeros((0, 3))
    course_error: float = 0.0  # the furthest that this lies from the next level's

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.points.shape, self.coordinates)


class Answer(NamedTuple):
    labels: Sequence[str]  # of the levels, from coarse to fine, as in "n = 64"
    hs: Sequence[float]
    times: Array  # by level and moment, and NaN if they are unknown. The last is the run's end
    fields: Mapping[str, FieldAnswer]
    kept_level: str = ""  # the label of the level whose points are kept
    broken: Mapping[str, str] = {}  # the fields that are not finite, each with its place
    ends: Mapping[str, Sequence[float]] = {}  # of each axis, at the finest level
    is_idle: bool = False  # nothing happened in the runs

    def at(self, labels: Sequence[str]) -> "Answer":
        """Give the answer of some of the levels."""
        rows = [self.labels.index(each) for each in labels]
        are_neighbours = rows == list(range(rows[0], rows[-1] + 1))
        pairs = slice(rows[0], rows[-1] if are_neighbours else rows[0])
        fields = {
            name: each._replace(means=each.means[rows], own_errors=each.own_errors[pairs])
            for name, each in self.fields.items()
        }
        hs = [self.hs[row] for row in rows]
        return self._replace(labels=list(labels), hs=hs, times=self.times[rows], fields=fields)


class Leeway(NamedTuple):
    """What an entry allows its answer to change by."""

    rtol: float | None = None
    atol: float | None = None
    floor: float = 0.0  # of a field's range: the solver's own tolerance
    names: Sequence[str] | None = None  # the fields, if the entry chooses them


def of_numbers(
    labels: Sequence[str], hs: Sequence[float], fields: Mapping[str, FieldAnswer]
) -> Answer:
    """Make the answer of output that has no times."""
    is_idle = not any(each.points.any() for each in fields.values())
    times = np.full((len(labels), 1), np.nan)
    return Answer(labels, hs, times, fields, labels[-1], is_idle=is_idle)

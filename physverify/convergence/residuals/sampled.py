"""What a kind supplies for a study of residuals: the snapshots of each level."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ...numerics.arrays import Array
from ...numerics.meshes import Mesh

KEPT_GRIDS = 9  # of one level: as many as a staggered code has sets of points


class FieldSample(NamedTuple):
    """One field of one snapshot."""

    values: Array
    mesh: Mesh
    is_empty: Array | None = None  # marks the points that are no part of the domain


Samples = Mapping[str, FieldSample]


class SampledLevel(NamedTuple):
    label: str  # as in "n = 64"
    h: float
    times: Array  # of the snapshots, or of a history's rows
    numbers: Mapping[str, float]  # those that differ between levels
    # Reads some fields of one snapshot. A history is one snapshot, whose mesh is the time.
    read: Callable[[int, Collection[str]], Samples]
    # Bounds what the type, or the digits written, have done to these values of a field.
    rounding: Callable[[str, Array], Any]
    is_history: bool = False
    time_rounding: float = 0.0

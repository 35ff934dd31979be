"""Make a PDE solver's results into the snapshots that a study of residuals reads."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from ...convergence.residuals.sampled import FieldSample, SampledLevel, Samples
from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ...numerics.precision import Digits
from .fields import Fields
from .grids import Grids

# The manufactured solution needs about a dozen, and the study leaves out the first.
_COUNT = 13
_SPELT = 200  # values of a field, to tell how many digits were printed


def sampled_level(grids: Grids, n: int) -> SampledLevel:
    """Give the snapshots of a level that has run. For earlier times, the solver is run again."""
    spec, last = grids.spec, grids.results[n][0]
    times = np.zeros(1) if spec.is_steady else grids.span * np.arange(1, _COUNT + 1) / _COUNT
    results, each = [last], _steps_between(grids, n)
    if not spec.is_steady:
        runs = enumerate(times.tolist(), 1)
        results = [grids.on(grids.problem, t).solved(n, each and k * each) for k, t in runs]
    snapshots = _samples(spec.names, [axis.name for axis in spec.axes], results)
    rounding = {name: _rounding(grids, last, k) for k, name in enumerate(spec.names)}

    def read(index: int, names: Collection[str]) -> Samples:
        return {name: snapshots[index][name] for name in names}

    return SampledLevel(f"n = {n}", grids.h(n), times, {}, read, lambda name, _: rounding[name])


def _steps_between(grids: Grids, n: int) -> int | None:
    """Count the steps between two snapshots, so that they shrink from level to level as before."""
    if n not in grids.steps:
        return None
    first = grids.steps[min(grids.steps)]
    return math.ceil(math.ceil(first / _COUNT) * grids.steps[n] / first)


def _rounding(grids: Grids, result: Fields, field: int) -> float:
    """Bound what the type, the digits printed and an iteration's tolerance do to a field."""
    one, precision = result.set_of(field), grids.spec.precision
    if one is None:
        return 0.0
    values = result.values[field, one.at]
    share = max(result.epsilon, precision.floor * precision.is_stated)
    digits = Digits.of(values[:: 1 + values.size // _SPELT])
    return max(share * float(np.abs(values).max()), digits.last_of_largest / 2)


def _samples(names: Sequence[str], axes: Sequence[str], results: Sequence[Fields]) -> list[Samples]:
    """Put each field on its mesh. Equal points share one, as scattered ones are costly to grid."""
    meshes: dict[bytes, tuple[Mesh, Array]] = {}
    snapshots: list[Samples] = []
    for result in results:
        samples = {}
        for each in result.sets:
            points = result.points[:, each.at]
            if (key := points.tobytes()) not in meshes:
                meshes[key] = _mesh_of(axes, points)
            mesh, order = meshes[key]
            for k in each.fields:
                samples[names[k]] = FieldSample(result.values[k, each.at][order], mesh)
        snapshots.append(samples)
    return snapshots


def _mesh_of(axes: Sequence[str], points: Array) -> tuple[Mesh, Array]:
    """Make a grid of the points if they are one, and give the index of the point at each place."""
    lines = [np.unique(row) for row in points]
    shape = tuple(line.size for line in lines)
    distinct, order = np.unique(points, axis=1, return_index=True)
    if order.size != math.prod(shape):
        return Mesh(order.shape, dict(zip(axes, distinct, strict=True))), order
    coordinates = np.meshgrid(*lines, indexing="ij", sparse=True)
    return Mesh(shape, dict(zip(axes, coordinates, strict=True))), order.reshape(shape)

"""How far diffusion carries what a wall does into the domain, within a run."""

import math
from itertools import product

import numpy as np

from ...convergence.measurements import Layer
from .fields import wall_name
from .grids import Grids

_BEND = 1e-4  # of a field's size over an axis: small enough for the equations to respond linearly


def diffusion_layers(grids: Grids) -> list[Layer]:
    """Give the layer of each field that diffuses, at each end of the box."""
    problem, spec, layers = grids.problem, grids.spec, []
    ends = [
        (k, side) for k, axis in enumerate(spec.axes) if not axis.is_periodic for side in (0, 1)
    ]
    for (index, side), (field, name) in product(ends, enumerate(spec.driven)):
        axis, points = spec.axes[index], problem.samples.copy()
        points[index] = axis.high if side else axis.low
        # A parabola leaves the value and the slope at the wall, and so meets diffusion alone.
        bend = _BEND * float(grids.scales[field])
        bent = problem.solution[name] + bend / 2 * (axis.share(axis.symbol) - side) ** 2
        slope = spec.system.slopes(spec.given({**problem.solution, name: bent}))[field]
        with np.errstate(all="ignore"):
            before, after = problem.program([problem.slopes[field], slope])(*points)
            share = math.sqrt(float(np.median(np.abs(after - before))) / bend * grids.span)
        if 0 < share < math.inf:
            layers.append(Layer(wall_name(axis, side), field, share * axis.length, share))
    return layers

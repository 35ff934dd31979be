"""Many short initial-value problems at once, by one step of Chebyshev collocation."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from .arrays import Array

_DEGREE = 16
_MAX_ITERATIONS = 40
_RESOLVED = 1e-11  # of the solution, in the highest coefficients

_POINTS = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
NODES = (_POINTS + 1) / 2  # as shares of the step
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_POINTS, _DEGREE))
_INTEGRALS = chebyshev.chebval(_POINTS, chebyshev.chebint(_COEFFICIENTS, lbnd=-1)).T / 2


def solve(
    slopes: Callable[[Array], Array], starts: Array, spans: Array, scales: Array
) -> Array | None:
    """Solve for the final states, or give None if a span is too long for one step.

    `slopes` takes and gives arrays of (problems, nodes, components).
    """
    first, spans, scales = starts[:, None], spans[:, None, None], scales[:, None]
    states = np.repeat(first, NODES.size, axis=1)
    with np.errstate(all="ignore"):
        for _ in range(_MAX_ITERATIONS):  # Picard's, which converges on a short span
            before, states = states, first + spans * (_INTEGRALS @ slopes(states))
            change = np.abs((states - before) / scales).max()
            if not 1e-15 < change < np.inf:
                break
        tail = np.abs(_COEFFICIENTS[-2:] @ states / scales).max()
    return states[:, -1] if change < 1e-13 and tail < _RESOLVED else None

"""Solve a spec's own equations, within the running check's time."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from ..core import clock
from ..numerics import reference
from ..numerics.arrays import Array
from . import states
from .states import Rhs


def solve_reference(
    rhs_ref: Rhs,
    y0: Array,
    t_end: float,
    min_steps: int,
    share: float = 0.5,
    rows: Rhs | None = None,
) -> reference.Reference:
    """Solve for a state of any shape, in a `share` of the time left: the solver needs time too."""
    start = states.in_doubles(y0)
    kind, shape = start.dtype, start.shape

    def rhs(t: float, y: Array) -> Array:
        return np.array(rhs_ref(t, y.view(kind).reshape(shape)[()]), kind).ravel().view(float)

    flat, flat_rows = start.ravel().view(float), rows and _in_reals(rows, kind)
    solved = reference.solve(rhs, flat, t_end, min_steps, clock.within(share), flat_rows)
    final, size, error = (values.view(kind) for values in solved[:3])
    return reference.Reference(
        final, np.abs(size), np.abs(error), solved.times, lambda t: solved.at(t).view(kind)
    )


def solve_quickly(rows: Rhs, y0: Array, t_end: float, size: Array, seconds: float) -> Array:
    """Find the final state of a flat problem, with no estimate of its error."""
    start, flat_rows = y0.view(float), _in_reals(rows, y0.dtype)
    sizes, deadline = np.repeat(size, start.size // size.size), time.monotonic() + seconds

    def rhs(t: float, y: Array) -> Any:
        return flat_rows(np.array([t]), y[None])[0]

    final = reference.solve_once(rhs, start, t_end, sizes, deadline, flat_rows)
    return np.asarray(final.view(y0.dtype))


def _in_reals(rows: Rhs, kind: Any) -> Rhs:
    """Adapt a right-hand side for the reference, to which a complex number is two reals."""
    return lambda times, states: rows(times, states.view(kind)).view(float)

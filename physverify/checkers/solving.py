"""Solve a spec's own equations, within the running check's time."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import clock
from ..mathematics import reference
from . import states

if TYPE_CHECKING:
    from ..mathematics.reference import Array

Rhs = Callable[[float, Any], Any]


def solve_reference(rhs_ref: Rhs, y0: Array, t_end: float, min_steps: int) -> reference.Reference:
    """Solve for a state of any shape; a complex one is solved as pairs of reals."""
    start = states.in_doubles(y0)
    kind, shape = start.dtype, start.shape

    def flat_rhs(t: float, y: Array) -> Array:
        return np.array(rhs_ref(t, y.view(kind).reshape(shape)[()]), kind).ravel().view(float)

    now = time.monotonic()
    deadline = now + (clock.deadline() - now) / 2  # the solver needs time too
    final, size, error = reference.solve(
        flat_rhs, start.ravel().view(float), t_end, min_steps, deadline
    )
    return reference.Reference(final.view(kind), np.abs(size.view(kind)), np.abs(error.view(kind)))

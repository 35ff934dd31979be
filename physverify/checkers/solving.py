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


def solve_reference(
    rhs_ref: Rhs, y0: Array, t_end: float, min_steps: int, share: float = 0.5
) -> reference.Reference:
    """Solve for a state of any shape, in a `share` of the time left: the solver needs time too."""
    rhs, start, kind = _in_reals(rhs_ref, y0)
    solved = reference.solve(rhs, start, t_end, min_steps, clock.within(share))
    final, size, error = (values.view(kind) for values in solved[:3])
    return reference.Reference(
        final, np.abs(size), np.abs(error), solved.times, lambda t: solved.at(t).view(kind)
    )


def solve_quickly(rhs_ref: Rhs, y0: Array, t_end: float, size: Array, seconds: float) -> Array:
    """The final state, flat, with no estimate of its error."""
    rhs, start, kind = _in_reals(rhs_ref, y0)
    sizes = np.repeat(size, start.size // size.size)
    final = reference.solve_once(rhs, start, t_end, sizes, time.monotonic() + seconds)
    return np.asarray(final.view(kind))


def _in_reals(rhs_ref: Rhs, y0: Array) -> tuple[Rhs, Array, Any]:
    """A flat problem, in which a complex number is a pair of reals; and the state's own type."""
    start = states.in_doubles(y0)
    kind, shape = start.dtype, start.shape

    def flat_rhs(t: float, y: Array) -> Array:
        return np.array(rhs_ref(t, y.view(kind).reshape(shape)[()]), kind).ravel().view(float)

    return flat_rhs, start.ravel().view(float), kind

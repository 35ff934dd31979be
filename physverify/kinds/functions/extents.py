"""How large a failure is, as evidence that a review compares between two commits."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...numerics.arrays import Array
from .inputs import Case, Inputs
from .pace import Pace


def relative_miss(found: Array, due: Array) -> Array:
    """Give each miss as a share of the number that is due, or as it is where that is zero."""
    return np.asarray(np.abs(found - due) / np.where(due, np.abs(due), 1))


def extent(misses: Sequence[Array]) -> dict[str, Any]:
    """Say how many numbers fail, and how far the worst is off, from each input's misses."""
    flat = np.concatenate([np.zeros(0), *misses])
    return {"violations": flat.size, "miss": float(flat.max(initial=0))}


def sampled_extent(
    misses: Sequence[Array], inputs: Inputs, misses_at: Callable[[Case], Array], pace: Pace
) -> dict[str, Any]:
    """Add measures that can be compared with those of a run which drew other inputs."""
    evidence = extent(misses)
    if not (cases := inputs.gauge()):
        return evidence
    worst = [each.max() for each in misses if each.size]
    evidence |= {"seed": inputs.seed, "median_miss": float(np.median(worst or 0))}
    with contextlib.suppress(Exception):  # the spec never asked for these inputs
        if len(gauged := [misses_at(case) for case in cases if pace.has_time()]) == len(cases):
            evidence["gauge"] = extent(gauged)
    return evidence

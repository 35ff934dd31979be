"""Choose a solution that has no symmetry, and meets the conditions that are built into a solver.

Users paste what follows from `chosen(spec)` into their programs, so it must never change.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np

from ...formulas.expressions import Expr, apply, derivative, number
from .constraints import constrained, divergence_in
from .domain import TIME
from .ends import level_of
from .flows import STREAM, without_tilt
from .spec import PdeSpec
from .waves import built_in_level, mode_between, stamp, usual_level, waves, within_walls

Solution = dict[str, Expr]  # the fields; and then the potentials of any flow with no divergence
Wall = tuple[int, int]  # an axis, and 0 or 1 for its end; a periodic axis has the one wall 0

_DRIVEN = 0.5  # of its scale: how far a field that is solved for follows its multiplier


def chosen(spec: PdeSpec, *, variant: int = 0, is_linear_in_time: bool = False) -> Solution:
    """Another `variant` has other phases and a smaller size."""
    if spec.own_solution is not None:
        return spec.own_solution
    solution = {}
    for index, name in enumerate(spec.names):
        seed = index + 3.7 * variant
        wave = _waves(spec, name, seed, is_linear_in_time)
        if spec.system.has_imaginary_numbers:
            wave = wave + 1j * _waves(spec, name, seed + 0.6, is_linear_in_time)
        wave = wave * stamp(spec)
        size, level = spec.scales[name] * 0.6**variant, built_in_level(spec, name)
        if level is None:  # positive, for logarithms and upwinding, and under 1, for fractions
            solution[name] = size * usual_level(spec, name) * (1 + 0.4 * wave)
        else:
            solution[name] = level + size * (0.8 if level.equals(0) else 0.25) * wave
    for index, name in enumerate(spec.system.constraints):
        if divergence := divergence_in(spec, name):
            found = divergence.potentials(spec, 2.3 * index + 3.7 * variant, is_linear_in_time)
            solution |= {key: 0.6**variant * value for key, value in found.items()}
    for name in spec.system.multipliers:
        level = built_in_level(spec, name) or number(0)
        if name not in spec.scaled and level.equals(0):
            solution[name] = solution[name] * _balancing_factor(spec, solution, name)
    return _completed(spec, solution)


def flattened(
    spec: PdeSpec, solution: Solution, walls: Collection[Wall], to_zero: bool
) -> Solution:
    """The same, but constant to a high order near these walls, so that they cause no error."""
    flat = dict(solution)
    for name in solution:
        # A flow that is flat at one wall alone no longer balances on a grid by its symmetry.
        for index in () if name in spec.names else {*range(len(spec.axes))} - {*dict(walls)}:
            flat[name] = without_tilt(spec, flat[name], index)
        for index, side in walls:
            axis = spec.axes[index]
            is_both = axis.is_periodic or (index, 1 - side) in walls
            if is_both and side:
                continue
            level, power = number(0), 2 * math.ceil(spec.order / 2) + 2
            if name in spec.driven:
                usual = number(usual_level(spec, name) * spec.scales[name] * (not to_zero))
                own = None if is_both else level_of(spec.walls[name].ends[index][side])
                level = (built_in_level(spec, name) or usual) if own is None else number(own)
            elif name in spec.names:
                level = built_in_level(spec, name) or level
            # It reaches 1, so that a fault inside keeps its size.
            angle = math.pi * (axis.share(axis.symbol) - side) / (1 if is_both else 2)
            flat[name] = level + (flat[name] - level) * apply("sin", angle) ** power
    return _completed(spec, flat | {STREAM: number(float(not to_zero))})


def _waves(spec: PdeSpec, field: str, seed: float, is_linear_in_time: bool) -> Expr:
    def factor(k: int, mode: int, seed: float) -> Expr:
        return mode_between(spec.axes[k], spec.walls[field].ends[k], mode, seed)

    return within_walls(spec, field, waves(spec, factor, seed, is_linear_in_time))


def _completed(spec: PdeSpec, solution: Solution) -> Solution:
    """Work out the fields that follow from others."""
    return constrained(spec, _with_velocities(spec, dict(solution)))


def _with_velocities(spec: PdeSpec, solution: Solution) -> Solution:
    """Where u_t = v, keep to that: a solver of waves may have no place for a source there."""
    taken: set[str] = set()
    for name, (text, *_) in spec.system.equations.items() if not spec.is_steady else ():
        root = text.formula.root
        if (
            name in solution
            and root.kind == "name"
            and root.text in {*spec.driven} - taken - {name}
        ):
            solution[root.text] = derivative(solution[name], TIME)
            taken |= {name, root.text}
    return solution


def _balancing_factor(spec: PdeSpec, solution: Solution, multiplier: str) -> float:
    """Find how many times larger a multiplier must be to matter as much as the other fields do.

    A pressure that is small beside the forces it balances would be lost in their errors.
    """
    whole, bare = (
        _completed(spec, solution | {multiplier: x * solution[multiplier]}) for x in (1, 0)
    )
    if multiplier in spec.pressures:
        slopes, without = (_driving(spec, each) for each in (whole, bare))
        forces = [*without, *(derivative(bare[name], TIME) for name in spec.driven)]
        changes = [a - b for a, b in zip(slopes, without, strict=True)]
        # Medians, as a force may have no bound on an axis.
        wanted, effect = (
            float(np.median(np.abs(spec.domain.sampled(x)).max(axis=0))) for x in (forces, changes)
        )
    else:
        changes = [(whole[name] - bare[name]) / spec.scales[name] for name in spec.driven]
        wanted, effect = _DRIVEN, spec.domain.largest(*changes)
    is_known = 0 < effect < math.inf and 0 < wanted < math.inf
    return float(f"{wanted / effect:.1g}") if is_known else 1.0


def _driving(spec: PdeSpec, solution: Mapping[str, Expr]) -> list[Expr]:
    return spec.system.slopes(spec.given(solution))[: len(spec.driven)]

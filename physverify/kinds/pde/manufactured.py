"""Choose a solution that has no symmetry, and meets the conditions that are built into a solver.

Users paste what follows from `chosen(spec)` into their programs, so it must never change.
"""

import math
import zlib
from collections.abc import Collection
from functools import reduce
from operator import mul

from ...checks import BadField
from ...formulas.expressions import Expr, apply, derivative, number, total
from ...formulas.formula import walk
from .spec import GIVEN, INSULATED, TIME, UNKNOWN, Axis, End, PdeSpec

Solution = dict[str, Expr]
Wall = tuple[int, int]  # an axis, and 0 or 1 for its end; a periodic axis has the one wall 0

_SECOND_MODE = 0.35


def chosen(spec: PdeSpec, *, variant: int = 0, is_linear_in_time: bool = False) -> Solution:
    """Another `variant` has other phases and a smaller size."""
    if spec.own_solution is not None:
        return spec.own_solution
    solution = {}
    for index, name in enumerate(spec.names):
        seed = index + 3.7 * variant
        waves = _waves(spec, name, seed, is_linear_in_time)
        if spec.system.has_imaginary_numbers:
            waves = waves + 1j * _waves(spec, name, seed + 0.6, is_linear_in_time)
        waves = waves * _stamp(spec)
        size, level = spec.scales[name] * 0.6**variant, _built_in_level(spec, name)
        if level is None:  # positive, for logarithms and upwinding, and under 1, for fractions
            solution[name] = size * _mean(index) * (1 + 0.4 * waves)
        else:
            solution[name] = level + size * (0.8 if level.equals(0) else 0.25) * waves
    return _with_velocities(spec, solution)


def flattened(
    spec: PdeSpec, solution: Solution, walls: Collection[Wall], to_zero: bool
) -> Solution:
    """The same, but constant to a high order near these walls, so that they cause no error."""
    power = 2 * math.ceil(spec.order / 2) + 2
    flat = dict(solution)
    for place, name in enumerate(spec.names):
        for index, side in walls:
            axis, end = spec.axes[index], spec.ends[name][index][side]
            is_both = axis.is_periodic or (index, 1 - side) in walls
            if is_both and side:
                continue
            usual = number(_mean(place) * spec.scales[name] * (not to_zero))
            level = _built_in_level(spec, name) or usual
            level = number(end) if isinstance(end, float) and not is_both else level
            # It reaches 1, so that a fault inside keeps its size.
            angle = math.pi * (axis.share(axis.symbol) - side) / (1 if is_both else 2)
            flat[name] = level + (flat[name] - level) * apply("sin", angle) ** power
    return _with_velocities(spec, flat)


def _stamp(spec: PdeSpec) -> float:
    """For a program, a factor from 0.9 to 1 that changes with the equations.

    Functions that were pasted in for other equations then fail, where they would pass untested.
    """
    if not spec.args.is_command:
        return 1.0
    system = spec.system
    nodes = [
        f"{node.kind} {complex(node.text) if node.kind == 'number' else node.text}"
        for parts in (*system.equations.values(), *(system.named[n] for n in sorted(system.named)))
        for text in parts
        for node in walk(text.formula.root)
    ]
    nodes += [system.geometry.name] * system.geometry.is_curved
    return 1 - 0.1 * zlib.crc32(";".join(nodes).encode(errors="replace")) / 2**32


def _mean(index: int) -> float:
    """Unlike for neighbouring fields, so that one taken for another shows."""
    return (0.64, 0.41, 0.53)[index % 3]


def _with_velocities(spec: PdeSpec, solution: Solution) -> Solution:
    """Where u_t = v, keep to that: a solver of waves may have no place for a source there."""
    taken: set[str] = set()
    for name, (text, *_) in spec.system.equations.items() if not spec.is_steady else ():
        root = text.formula.root
        if root.kind == "name" and root.text in solution.keys() - taken - {name}:
            solution[root.text] = derivative(solution[name], TIME)
            taken |= {name, root.text}
    return solution


def _waves(spec: PdeSpec, field: str, seed: float, is_linear_in_time: bool) -> Expr:
    """From -1 to 1. Each axis but the last has a second mode, so that no two terms look alike."""
    doubled = [None, *range(max(1, len(spec.axes) - 1))]
    products = []
    for count, special in enumerate(doubled):
        factors = [
            _mode(axis, spec.ends[field][k], 1 + (k == special), seed + 1.3 * k + 0.45 * count)
            for k, axis in enumerate(spec.axes)
        ]
        if not spec.is_steady:
            share, phase = TIME / spec.span, 2.1 * (seed + count)
            linear = (1.6 * share - 0.8) * (-1) ** (count + int(seed))
            wave = apply("sin", (2.8 + 0.5 * count) * share - 1.1 + phase)
            factors.append(0.65 + 0.35 * (linear if is_linear_in_time else wave))
        products.append(reduce(mul, factors) * (_SECOND_MODE if count else 1))
    return total(products) / (1 + _SECOND_MODE * (len(doubled) - 1))


def _mode(axis: Axis, ends: tuple[End, End], mode: int, seed: float) -> Expr:
    """Odd about a fixed end and even about an insulated one, as ghost cells assume."""
    share = axis.share(axis.symbol)
    phase = 0.45 + 0.9 * seed
    if axis.is_periodic:
        return apply("sin", 2 * math.pi * mode * share + phase)
    generic = 2.3 * mode - 0.2 + 0.4 * (seed % 1)
    if ends == (GIVEN, GIVEN):
        return apply("sin", generic * share + phase)
    if ends[0] == GIVEN:
        ends, share = (ends[1], ends[0]), 1 - share
    near, far = (isinstance(end, float) for end in ends)
    half_turns = mode - 0.5 * (near != far) - (ends == (UNKNOWN, UNKNOWN))
    wave = apply(
        "sin" if near else "cos", (generic if ends[1] == GIVEN else math.pi * half_turns) * share
    )
    for side in (side for side, end in enumerate(ends) if end == UNKNOWN):
        # No value and no slope there, which meets any condition with zero data.
        wave = wave * 2 * apply("sin", math.pi / 2 * (share - side)) ** 2
    return wave


def _built_in_level(spec: PdeSpec, field: str) -> Expr | None:
    """What meets the fixed values at the ends, if there are any."""
    fixed = [
        [0.0 if end == UNKNOWN else end for end in pair if end not in (GIVEN, INSULATED)]
        for pair in spec.ends[field]
    ]
    values = {float(value) for pair in fixed for value in pair}
    if len(values) < 2:
        return number(values.pop()) if values else None
    if sum(map(bool, fixed)) > 1:
        raise BadField("fixed values differ at a corner; give a solution instead", "boundaries")
    index = next(k for k, pair in enumerate(fixed) if pair)
    axis, ends, (low, high) = spec.axes[index], spec.ends[field][index], fixed[index]
    share: Expr = axis.share(axis.symbol)
    if UNKNOWN in ends:  # it must have no slope there either
        angle = math.pi / 2 * share
        share = apply("sin", angle) if ends[1] == UNKNOWN else 1 - apply("cos", angle)
    return float(low) + (float(high) - float(low)) * share

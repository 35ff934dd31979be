"""Smooth shapes with no symmetry, and levels under them, that meet a field's built-in walls.

Users paste what follows from these into their programs, so they must never change.
"""

import math
import zlib
from collections.abc import Callable
from functools import reduce
from operator import mul

import numpy as np

from ...checks import BadField
from ...formulas.expressions import Expr, apply, number, total
from ...formulas.formula import walk
from .domain import TIME, Axis
from .ends import GIVEN, INSULATED, UNKNOWN, End, Robin, conditions, level_of
from .spec import PdeSpec

Factor = Callable[[int, int, float], Expr]  # along an axis, of a mode, from a seed

STAMP_RANGE = 0.1  # under 1, of the factor that `stamp` gives
_SECOND_MODE = 0.35
_HALVINGS = 60  # of a range of wavenumbers, down to the last bit


def usual_level(spec: PdeSpec, field: str) -> float:
    """Give a mean, as a share of the scale, that differs from the neighbouring fields' means."""
    return (0.64, 0.41, 0.53)[spec.names.index(field) % 3]


def waves(
    spec: PdeSpec, factor: Factor, seed: float, is_linear_in_time: bool, doubled_axes: int = 0
) -> Expr:
    """Add up products of factors, from -1 to 1.

    Each axis but the last has a second mode, so that no two terms look alike.
    """
    doubled = [None, *range(doubled_axes or max(1, len(spec.axes) - 1))]
    products = []
    for count, special in enumerate(doubled):
        factors = [
            factor(k, 1 + (k == special), seed + 1.3 * k + 0.45 * count)
            for k in range(len(spec.axes))
        ]
        if not spec.is_steady:
            share, phase = TIME / spec.span, 2.1 * (seed + count)
            linear = (1.6 * share - 0.8) * (-1) ** (count + int(seed))
            wave = apply("sin", (2.8 + 0.5 * count) * share - 1.1 + phase)
            factors.append(0.65 + 0.35 * (linear if is_linear_in_time else wave))
        products.append(reduce(mul, factors) * (_SECOND_MODE if count else 1))
    return total(products) / (1 + _SECOND_MODE * (len(doubled) - 1))


def stamp(spec: PdeSpec) -> float:
    """Give a program a factor from 0.9 to 1 that changes with the equations.

    Functions that were pasted in for other equations then fail, where they would pass untested.
    """
    if not spec.args.is_command:
        return 1.0
    system = spec.system
    stated = [*system.equations.values(), *system.constraints.values()]
    nodes = [
        f"{node.kind} {complex(node.text) if node.kind == 'number' else node.text}"
        for parts in (*stated, *(system.named[n] for n in sorted(system.named)))
        for text in parts
        for node in walk(text.formula.root)
    ]
    nodes += [system.geometry.name] * system.geometry.is_curved
    return 1 - STAMP_RANGE * zlib.crc32(";".join(nodes).encode(errors="replace")) / 2**32


def mode_between(axis: Axis, ends: tuple[End, End], mode: int, seed: float) -> Expr:
    """Make a wave that is odd about a fixed end and even about an insulated one.

    That is what ghost cells assume.
    """
    share = axis.share(axis.symbol)
    phase = 0.45 + 0.9 * seed
    if axis.is_periodic:
        return apply("sin", 2 * math.pi * mode * share + phase)
    generic = 2.3 * mode - 0.2 + 0.4 * (seed % 1)
    if ends == (GIVEN, GIVEN):
        return apply("sin", generic * share + phase)
    outward = -1 / axis.length
    if ends[0] == GIVEN:
        ends, share, outward = (ends[1], ends[0]), 1 - share, -outward
    near, far = (isinstance(end, float) for end in ends)
    if any(isinstance(end, Robin) for end in ends):
        k = generic if ends[1] == GIVEN else _wavenumber(ends, outward, mode + (not (near or far)))
        wave = apply("sin", k * share + _phase(ends[0], outward, k))
    else:
        half_turns = mode - 0.5 * (near != far) - (ends == (UNKNOWN, UNKNOWN))
        k = generic if ends[1] == GIVEN else math.pi * half_turns
        wave = apply("sin" if near else "cos", k * share)
    for side in (side for side, end in enumerate(ends) if end == UNKNOWN):
        # No value and no slope there, which meets any condition with zero data.
        wave = wave * 2 * apply("sin", math.pi / 2 * (share - side)) ** 2
    return wave


def _phase(end: End, outward: float, k: float) -> float:
    """Give the phase that a sine of wavenumber k has at an end, counted from there inwards."""
    of_value, of_slope, _ = conditions(end)[-1]
    return math.atan2(k, of_value / (of_slope * outward)) if of_slope else 0.0


def _wavenumber(ends: tuple[End, End], outward: float, half_turns: int) -> float:
    """Find the sine that meets both ends, by bisection."""
    low, high = 0.0, math.pi * half_turns
    for _ in range(_HALVINGS):
        k = (low + high) / 2
        turned = k + _phase(ends[0], outward, k) + _phase(ends[1], -outward, k)
        low, high = (k, high) if turned < math.pi * half_turns else (low, k)
    return high


def within_walls(spec: PdeSpec, field: str, wave: Expr) -> Expr:
    """Make a wave meet what is built in on the wall of `where` too."""
    if (curved := spec.walls[field].curved) == GIVEN:
        return wave
    return wave * spec.domain.envelope() ** (1 if isinstance(curved, float) else 2)


def built_in_level(spec: PdeSpec, field: str) -> Expr | None:
    """Make what meets the values and the fluxes that the walls fix, if they fix any."""
    pairs, curved = spec.walls[field]
    values = {level_of(end) for pair in (*pairs, [curved]) for end in pair} - {None}
    held = [k for k, pair in enumerate(pairs) if any(map(_holds, pair))]
    has_flux = any(_holds(end) and level_of(end) is None for pair in pairs for end in pair)
    if len(values) < 2 and not has_flux:
        return None if (value := next(iter(values), None)) is None else number(value)
    if held[1:] or curved != GIVEN:
        remedy = f"give a solution instead, or let one of those ends be {GIVEN}"
        raise BadField(f"fixed values differ at a corner; {remedy}", "boundaries")
    axis, ends = spec.axes[held[0]], pairs[held[0]]
    share: Expr = axis.share(axis.symbol)
    if any(isinstance(end, Robin) for end in ends):
        mean = None if values else usual_level(spec, field) * spec.scales[field]
        return _polynomial(axis, ends, mean)
    low, high = (level_of(end) or 0.0 for end in ends)
    if UNKNOWN in ends:  # it must have no slope there either
        angle = math.pi / 2 * share
        share = apply("sin", angle) if ends[1] == UNKNOWN else 1 - apply("cos", angle)
    return low + (high - low) * share


def _holds(end: End) -> bool:
    return end not in (GIVEN, INSULATED)


def _polynomial(axis: Axis, ends: tuple[End, End], mean: float | None) -> Expr:
    """Make the lowest polynomial that meets both ends. `mean` fixes it where they give no value."""
    wanted = [(side, each) for side, end in enumerate(ends) for each in conditions(end)]
    wanted += [] if mean is None else [(0, Robin(1, 0, mean))]
    matrix = [
        [a * side**m + b * m * side ** max(m - 1, 0) / axis.length for m in range(len(wanted))]
        for side, (a, b, _) in wanted
    ]
    try:
        factors = np.linalg.solve(matrix, [each.total for _, each in wanted]).tolist()
    except np.linalg.LinAlgError:
        message = f"the conditions on {axis.name} fix no steady profile; check their signs"
        raise BadField(message, "boundaries") from None
    share: Expr = axis.share(axis.symbol)
    return reduce(lambda inner, factor: inner * share + factor, factors[::-1], number(0))

"""Vector fields with no divergence, made from potentials, that meet their built-in walls.

A divergence is recognised by what it does to a few functions, so it may be written in any way and
in any geometry, and may have a weight, as in div(rho(z)*U).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from ...formulas.expressions import (
    Expr,
    apply,
    derivative,
    number,
    ordered,
    substituted,
    symbols_in,
    total,
)
from .ends import GIVEN, INSULATED, UNKNOWN, End, conditions
from .spec import PdeSpec
from .waves import built_in_level, mode_between, stamp, usual_level, waves

STREAM = "`stream"  # beside the potentials: 1, or 0 for a flow with no uniform part

_SAME = 1e-9  # of a coefficient's size: round-off
_DEGREES = 8  # of a polynomial that mends a shape: four conditions at each end
_SWIRL, _SWIRL_ON_STREAM = 0.8, 0.25  # of the scale; a stream should keep its direction


class Divergence(NamedTuple):
    """The sum over the axes of d(w a u)/dx, which a constraint is a multiple of."""

    fields: dict[int, str]  # u, by axis
    stretches: dict[int, Expr]  # 1/a, by axis: the length of a unit step
    weight: Expr  # w

    @classmethod
    def of(cls, spec: PdeSpec, residual: Callable[[dict[str, Expr]], Expr]) -> Divergence | None:
        """Recognise a divergence in a function of the fields. The caller checks what it gives."""
        domain, rest = spec.domain, dict.fromkeys(spec.names, number(0))
        fields: dict[int, str] = {}
        slopes, values = {}, {}
        for name in spec.driven:
            plain = residual(rest | {name: number(1)})
            for k, axis in enumerate(spec.axes):
                slope = residual(rest | {name: axis.symbol}) - axis.symbol * plain
                if domain.largest(slope) > _SAME * domain.largest(axis.symbol * plain):
                    if k in fields or name in fields.values():
                        return None
                    fields[k], slopes[k], values[k] = name, slope, plain
        if not fields or domain.largest(residual(rest)):
            return None
        first = slopes[min(fields)]
        stretches = {k: _simplest(spec, first / slope) for k, slope in slopes.items()}
        growths = {
            k: values[k] / slopes[k] + derivative(stretch, spec.axes[k].symbol) / stretch
            for k, stretch in stretches.items()
        }
        weight = _growing_like(spec, growths, residual(spec.probes))
        return cls(dict(sorted(fields.items())), stretches, weight) if weight else None

    def potentials(self, spec: PdeSpec, seed: float, is_linear_in_time: bool) -> dict[str, Expr]:
        """Choose a potential for each pair of axes, under a name that no field can have."""
        found, names = {}, list(self.fields.values())
        curved = {spec.walls[name].curved for name in names}
        for count, pair in enumerate(combinations(self.fields, 2)):
            factor = partial(self._factor, spec, pair)
            wave = waves(spec, factor, seed + 0.7 * count, is_linear_in_time, len(spec.axes))
            if curved != {GIVEN}:
                wave = wave * spec.domain.envelope() ** (2 if curved == {0.0} else 3)
            found[self._name(*pair)] = wave
        swirls, sizes = self._swirls(spec, found), []
        for name in names if found else ():
            share = _SWIRL if self._level(spec, name).equals(0) else _SWIRL_ON_STREAM
            sizes.append(share * abs(spec.scales[name]) / (spec.domain.largest(swirls[name]) or 1))
        size = float(f"{min(sizes, default=0):.2g}") * stamp(spec)
        return {name: size * wave for name, wave in found.items()}

    def components(self, spec: PdeSpec, potentials: Mapping[str, Expr]) -> dict[str, Expr] | None:
        """Make the fields from their potentials, if those are among the ones given."""
        if not all(self._name(*pair) in potentials for pair in combinations(self.fields, 2)):
            return None
        swirls = self._swirls(spec, potentials)
        return {k: self._level(spec, k, potentials.get(STREAM)) + x for k, x in swirls.items()}

    def _name(self, i: int, j: int) -> str:
        return f"`{self.fields[i]} {self.fields[j]}"

    def _swirls(self, spec: PdeSpec, potentials: Mapping[str, Expr]) -> dict[str, Expr]:
        swirls = dict.fromkeys(self.fields.values(), number(0))
        for i, j in combinations(self.fields, 2):
            potential = potentials[self._name(i, j)]
            swirls[self.fields[i]] += self._across(spec, potential, j) * self.stretches[i]
            swirls[self.fields[j]] -= self._across(spec, potential, i) * self.stretches[j]
        return swirls

    def _across(self, spec: PdeSpec, potential: Expr, k: int) -> Expr:
        """Give d(w^2 potential)/dx over w, in a form that is finite on an axis, where w is zero."""
        x = spec.axes[k].symbol
        return 2 * derivative(self.weight, x) * potential + self.weight * derivative(potential, x)

    def _level(self, spec: PdeSpec, field: str, stream: Expr | None = None) -> Expr:
        """Give what the walls fix; or else a uniform stream, where that has no divergence."""
        if (level := built_in_level(spec, field)) is not None:
            return level
        k = next(k for k, name in self.fields.items() if name == field)
        area, axis = self.weight / self.stretches[k], spec.axes[k]
        if spec.domain.largest(derivative(area, axis.symbol) / area) * axis.length > _SAME:
            return number(0)
        return (stream or number(1)) * (usual_level(spec, field) * spec.scales[field])

    def _factor(self, spec: PdeSpec, pair: tuple[int, int], k: int, mode: int, seed: float) -> Expr:
        """Make a potential's factor along one axis, so that both of its fields meet their ends."""
        axis, names = spec.axes[k], [self.fields[i] for i in pair]
        ends = [spec.walls[name].ends[k] for name in names]
        if k not in pair or axis.is_periodic:
            shape = mode_between(axis, ends[0], mode, seed)
        else:
            shape = self._stream_function(spec, k, pair[1 - pair.index(k)], mode, seed)

        def profiles(factor: Expr) -> list[Expr]:
            """Give how the two fields vary along this axis."""
            across, plain = self._across(spec, factor, k), self.weight * factor
            return [(across if k in pair and i != k else plain) * self.stretches[i] for i in pair]

        return shape if axis.is_periodic else _mended(spec, k, shape, profiles, ends)

    def _stream_function(self, spec: PdeSpec, k: int, other: int, mode: int, seed: float) -> Expr:
        """Make a shape whose value suits the normal component, and whose slope the other one.

        Between open ends it is even about the middle, but for a tilt. So is its first mode between
        like walls; beside unlike ones there is no tilt. Sums over a symmetric grid then carry as
        much in as out, to round-off, which a solver that pins its pressure at one point relies on.
        """
        own, crossing = (spec.walls[self.fields[i]].ends for i in (k, other))
        normal, along = own[k], crossing[k]
        axis = spec.axes[k]
        share: Expr = axis.share(axis.symbol)
        ends = list(normal)
        for side, place in enumerate((axis.low, axis.high)):
            at_end = [place if j == k else x[0] for j, x in enumerate(spec.domain.samples)]
            weight = spec.domain.program([self.weight])(*at_end)[0]
            if abs(weight) <= _SAME * spec.domain.largest(self.weight):
                ends[side] = INSULATED  # the weight closes an axis, and all is even about it
        if ends == [GIVEN, GIVEN]:
            wave = apply("cos", (1.5 * mode + 2.2 + 0.8 * (seed % 1)) * (share - 0.5))
            sides = (own[other], crossing[other])
            are_alike = all(a == b or type(a) is type(b) is float for a, b in sides)
            tilt = (0.5 + 0.4 * (seed % 1)) * (-1 if mode % 2 else 1) * are_alike
            return wave + tilt * (share - 0.3)
        is_open = GIVEN in crossing[other] and not spec.axes[other].is_periodic
        shape = mode_between(axis, (ends[0], ends[1]), 1 if is_open else mode, seed)
        for side in (side for side in (0, 1) if isinstance(ends[side], float)):
            rising = apply("sin", math.pi / 2 * (share - side)) * (-1) ** side
            if along[side] == GIVEN:  # a shear there, or free slip would do as well
                shape = shape * (1 + rising)
            elif along[side] != INSULATED:
                shape = shape * rising
        for side in (side for side in (0, 1) if ends[side] == UNKNOWN):
            shape = shape * apply("sin", math.pi / 2 * (share - side))
        return shape


def without_tilt(spec: PdeSpec, potential: Expr, k: int) -> Expr:
    """Let as much out at one open end of an axis as comes in at the other, point by point."""
    axis = spec.axes[k]
    if axis.is_periodic or any(spec.walls[x].ends[k] != (GIVEN, GIVEN) for x in spec.driven):
        return potential
    low, high = (substituted(potential, axis.symbol, number(x)) for x in (axis.low, axis.high))
    share: Expr = axis.share(axis.symbol)
    return potential - (high - low) * (share - 0.5)


def _mended(
    spec: PdeSpec,
    k: int,
    shape: Expr,
    profiles: Callable[[Expr], list[Expr]],
    ends: list[tuple[End, End]],
) -> Expr:
    """Add the smoothest polynomial with which both fields meet their ends, if they do not yet."""
    axis = spec.axes[k]
    powers = [(2 * axis.share(axis.symbol) - 1) ** m / 4**m for m in range(1, _DEGREES)]
    powers, misses = [number(1), *powers], []
    for side, place in enumerate((axis.low, axis.high)):
        at_end = [place if j == k else x[0] for j, x in enumerate(spec.domain.samples)]
        by_field = zip(*map(profiles, [shape, *powers]), strict=True)
        for own, pair in zip(by_field, ends, strict=True):
            for a, b, _ in conditions(pair[side]):
                size = (abs(a) + abs(b) / axis.length) * spec.domain.largest(own[0])
                row = [(a * u + b * derivative(u, axis.symbol)) / size for u in own]
                misses.append(spec.domain.program(row)(*at_end))
    rows = np.array([row for row in misses if np.isfinite(row).all()]).reshape(-1, _DEGREES + 1)
    if not np.abs(rows[:, 0]).max(initial=0) > _SAME:
        return shape
    factors = np.linalg.lstsq(rows[:, 1:], -rows[:, 0], rcond=_SAME)[0].tolist()
    return shape + total(c * power for c, power in zip(factors, powers, strict=True))


def _constant(spec: PdeSpec, value: Expr) -> float | None:
    """Give the one number that a formula equals, if it does, without its round-off."""
    samples = spec.domain.sampled([value])[0].real
    is_constant = np.ptp(samples) <= _SAME * np.abs(samples).max()
    return float(f"{samples[0]:.13g}") if is_constant else None


def _simplest(spec: PdeSpec, value: Expr) -> Expr:
    """Write a formula as a product of powers. As r*sin(theta)/sin(theta), it is NaN on the axis."""
    growths = {k: derivative(value, axis.symbol) / value for k, axis in enumerate(spec.axes)}
    product = _growing_like(spec, growths, value)
    factor = product and _constant(spec, value / product)
    return product * factor if product and factor else value


def _growing_like(spec: PdeSpec, growths: Mapping[int, Expr], formula: Expr) -> Expr | None:
    """Find a function whose logarithm has these slopes, by axis, in powers of a formula's parts."""
    product = number(1)
    for k, wanted in growths.items():
        x = spec.axes[k].symbol
        growth = wanted - derivative(product, x) / product
        if spec.domain.largest(growth) * spec.axes[k].length <= _SAME:
            continue
        parts = (part for part in ordered([formula]) if x in symbols_in(part))
        if rate := _constant(spec, growth):
            product = product * apply("exp", rate * x)
            continue
        for part in chain((x, apply("sin", x), apply("cos", x)), parts):
            if power := _constant(spec, growth * part / derivative(part, x)):
                product = product * part**power
                break
        else:
            return None
    return product

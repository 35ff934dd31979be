"""The conditions that are built into a solver, and whether a formula meets them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...core.phrases import did_you_mean, listed
from ...formulas.equations import Scope, texts
from ...formulas.expressions import Expr, derivative, number, total
from ...numerics.arrays import Array

if TYPE_CHECKING:
    from .spec import PdeSpec

GIVEN, INSULATED = "given", "insulated"
UNKNOWN = "unknown"  # the solver is given no data, and the spec does not say what it assumes
WHERE = "where"  # under `boundaries`, the wall that the key of this name makes

_MET = 1e-7  # of a field's size: room for a constant that was written with eight digits


class Robin(NamedTuple):
    """of_value*u + of_slope*du/dx = total, along the axis and not along the outward normal."""

    of_value: float
    of_slope: float
    total: float = 0.0


End = str | float | Robin


def conditions(end: End) -> list[Robin]:
    """List what a solution must meet at an end. An unknown one is met by zero data of any kind."""
    if isinstance(end, str):
        return [Robin(1, 0)] * (end == UNKNOWN) + [Robin(0, 1)] * (end != GIVEN)
    return [end if isinstance(end, Robin) else Robin(1, 0, end)]


def level_of(end: End) -> float | None:
    """Give the one constant that meets an end, unless any does or none does."""
    return next((c.total / c.of_value for c in conditions(end) if c.of_value), None)


class Walls(NamedTuple):
    """One field's conditions."""

    ends: list[tuple[End, End]]  # by axis
    curved: End  # on the wall that `where` makes


def read_walls(spec: PdeSpec, field: str) -> Walls:
    written, domain = spec.fields.get("boundaries", {}), spec.domain
    places = [axis.name for axis in spec.axes if not axis.is_periodic]
    places += [WHERE] * bool(domain.margins)
    vectors = [name for name, parts in spec.system.components.items() if name not in parts]
    spec.require_known("boundaries", written, places + spec.names + vectors)
    is_pressure = field in spec.pressures  # it follows from the other fields, and has no walls
    words = {} if is_pressure else {place: written[place] for place in places if place in written}
    for name in [*(v for v in vectors if field in spec.system.components[v]), field]:
        own = written.get(name, {})
        if not isinstance(own, Mapping) or not own.keys() <= set(places):
            raise BadField(f"give its ends on {listed(places)}, as in x: 0", "boundaries", name)
        words |= own
    has_data = spec.args.is_command or spec.args.take("boundary", "gradient") or is_pressure

    def end(word: Any, index: int | None, side: int = 0) -> End:
        kind = {"dirichlet": GIVEN, "neumann": GIVEN}.get(str(word).lower(), str(word).lower())
        if kind == GIVEN and not has_data:
            if index is None:
                return UNKNOWN if domain.margins else GIVEN
            is_wall = not spec.axes[index].is_periodic and domain.on_end(index, side).size
            return UNKNOWN if is_wall else GIVEN
        if kind in (GIVEN, INSULATED):
            return kind
        if "=" in kind and index is not None:
            return _stated(spec, field, word, index, side)
        try:
            return spec.system.real(word, "boundaries")
        except BadField:
            message = f"an end is a number, {INSULATED} or {GIVEN}, not {word}"
            message += did_you_mean(kind, (GIVEN, INSULATED))
            if index is not None:
                message += f"; or a condition, such as diff({field}, {spec.axes[index].name}) = 1"
            raise BadField(message, "boundaries") from None

    pairs = []
    for index, axis in enumerate(spec.axes):
        both = words.get(axis.name, GIVEN)
        low, high = both if isinstance(both, list) else (both, both)
        pairs.append((end(low, index, 0), end(high, index, 1)))
    if isinstance(words.get(WHERE), list):
        raise BadField(f"give one condition for all of {WHERE}'s wall", "boundaries")
    return Walls(pairs, end(words.get(WHERE, GIVEN), None))


def _stated(spec: PdeSpec, field: str, text: str, index: int, side: int) -> End:
    """Read a condition such as `-k*diff(T, x) = h*(T - 20)`, by trying it on a few functions."""
    axis, points = spec.axes[index], spec.domain.on_end(index, side)
    sides = [texts(part, "boundaries") for part in text.split("=", 1)]
    if not points.size:
        raise BadField(f"the domain does not reach this end of {axis.name}", "boundaries")

    def missed(u: Expr) -> Array:
        scope = Scope(spec.system, spec.given({**spec.probes, field: u}))
        left, right = (scope.sized(each, "a condition", 1)[0] for each in sides)
        return np.asarray(spec.domain.program([left - right])(*points)[0])

    ramp = (axis.symbol - (axis.high if side else axis.low)) / axis.length
    rest, probe = missed(number(0)), spec.probes[field]
    size = float(np.abs(rest[0])) or 1.0  # so that no coefficient is lost beside the total
    of_value, of_slope = ((missed(size * u)[0] - rest[0]) / size for u in (number(1), ramp))
    robin = Robin(float(of_value.real), float(of_slope.real) * axis.length, float(-rest[0].real))
    value, slope = spec.domain.program([probe, derivative(probe, axis.symbol)])(*points)
    terms = np.array([robin.of_value * value, robin.of_slope * slope, 0 * value - robin.total])
    is_linear = np.abs(missed(probe) - terms.sum(axis=0)).max() <= _MET * np.abs(terms).max()
    if not (is_linear and (robin.of_value or robin.of_slope)):
        raise BadField(
            f"`{text}` must be linear in {field} and diff({field}, {axis.name}), with constant "
            "coefficients. Put one field's condition under its name; for any other, write "
            f"{GIVEN}, and let the solver work out its data from boundary and gradient",
            "boundaries",
        )
    if not robin.of_slope:
        return robin.total / robin.of_value
    return robin if robin.of_value or robin.total else INSULATED


def breaches(spec: PdeSpec, field: str, u: Expr, is_strict: bool = True) -> Iterator[str]:
    """Word each condition that a formula breaks. Only `is_strict` holds it to unknown ones."""
    domain, (pairs, curved) = spec.domain, spec.walls[field]
    allowed = _MET * domain.largest(u)
    slopes = [derivative(u, axis.symbol) for axis in spec.axes]

    def breaks(end: End, value: Array, slope: Array, length: float) -> bool:
        return any(
            (np.abs(a * value + b * slope - c) > allowed * (abs(a) + abs(b) / length)).any()
            for a, b, c in (conditions(end) if is_strict or end != UNKNOWN else ())
        )

    for index, (axis, ends) in enumerate(zip(spec.axes, pairs, strict=True)):
        program = domain.program([u, slopes[index]])
        for side, end in enumerate(ends):
            value, slope = program(*(points := domain.on_end(index, side)))
            if not np.isfinite(value).all():
                yield f"it is not finite at an end of {axis.name}"
            elif axis.is_periodic and side:
                points[index] = axis.low
                other, other_slope = program(*points)
                jumps = value - other, slope - other_slope, axis.length
                if breaks(0.0, *jumps) or breaks(INSULATED, *jumps):
                    yield f"{field} is not periodic in {axis.name}"
            elif breaks(end, value, slope, axis.length):
                yield f"{field} breaks the boundaries at an end of {axis.name}"
    if curved != GIVEN:
        points, nearest = domain.on_wall
        for k, margin in enumerate(domain.margins):
            normal = [derivative(margin, axis.symbol) for axis in spec.axes]
            across = total(a * b for a, b in zip(normal, slopes, strict=True))
            slope = across / total(a * a for a in normal) ** 0.5
            values = domain.program([u, slope])(*points[:, nearest == k])
            if breaks(curved, values[0], values[1], min(axis.length for axis in spec.axes)):
                yield f"{field} breaks the boundaries on the wall of {WHERE}"

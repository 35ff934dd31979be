"""The changes under which a function's outputs must stay, or change along."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField, InputError
from ...core.phrases import listed
from ...formulas import formula
from ...formulas.dimensions import describe
from ...formulas.equations import about
from ...numerics.arrays import Array
from .inputs import as_text, require_names

Values = Mapping[str, Any]
Roles = Mapping[str, str]  # name -> vector, tensor, or empty for the usual


class Transform(NamedTuple):
    words: str
    apply: Callable[[str, Values], Any]  # the new value of a name, from the old values of all
    unit: int | None = None  # the base dimension whose unit it changes


def _each(words: str, roles: Roles, change: Callable[[Array, str], Array]) -> Transform:
    def apply(name: str, values: Values) -> Any:
        if name not in roles:
            return values[name]
        try:
            return change(np.asarray(values[name]), roles[name])[()]
        except InputError as problem:
            raise InputError(f"{name} has shape {np.shape(values[name])}; {problem}") from None

    return Transform(words, apply)


def _space_axis(x: Array) -> int:
    for axis in (-1, 0) if x.ndim else ():
        if x.shape[axis] in (2, 3):
            return axis
    raise InputError("a vector needs 2 or 3 components, along its last or its first axis")


def _rotated(axis: tuple[int, ...], degrees: float, x: Array, role: str) -> Array:
    along, angle = _space_axis(x), np.radians(degrees)
    unit = np.array(axis if x.shape[along] == 3 else (0, 0, 1)) / 1.0
    cross = np.cross(np.eye(3), unit / np.linalg.norm(unit))
    turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross  # Rodrigues
    turn = (np.rint(turn) if degrees == 90 else turn)[: x.shape[along], : x.shape[along]]
    if role != "tensor":
        return np.asarray(np.moveaxis(np.moveaxis(x, along, -1) @ turn.T, -1, along))
    if x.shape[-2:] != turn.shape:
        raise InputError("a tensor's last two axes must be 2 by 2, or 3 by 3")
    return np.asarray(turn @ x @ turn.T)


def rotations(roles: Roles, first: Values, sizes: Mapping[str, float]) -> Iterator[Transform]:
    """Yield quarter turns, the plainest to show, then two that together come near any turn."""
    shapes = [np.shape(first[name]) for name in roles]
    is_plane = all(3 not in shape[-1:] and 2 in shape for shape in shapes)
    for axis, degrees in (((0, 0, 1), 90), ((1, 0, 0), 90), ((0, 0, 1), 37), ((1, 2, 3), 53)):
        name = "" if is_plane else f" about {'xyz'[axis.index(1)] if 0 in axis else axis}"
        if not is_plane or axis == (0, 0, 1):
            turned = partial(_rotated, axis, degrees)
            yield _each(f"a turn of {degrees} degrees{name}", roles, turned)


def translations(roles: Roles, first: Values, sizes: Mapping[str, float]) -> Iterator[Transform]:
    size = float(f"{max(sizes.get(name, 0) for name in roles) or 1:.0g}")
    # A plain list may be one point or many numbers. Only a common shift is right for both.
    has_axes = all(role or np.ndim(first[name]) > 1 for name, role in roles.items())

    def moved(shift: Array, x: Array, role: str) -> Array:
        if not has_axes:
            return np.asarray(x + shift[0])
        along = _space_axis(x)
        return np.moveaxis(np.moveaxis(x, along, -1) + shift[: x.shape[along]], -1, along)

    has_axes = has_axes and all({2, 3} & set(np.shape(first[name])) for name in roles)
    point = np.asarray(first[next(iter(roles))])
    count = point.shape[_space_axis(point)] if has_axes else 0
    for shift in size * np.array([[0.5, 0, 0], [-0.37, 0.61, 0.23]]):
        words = as_text(np.round(shift[:count], 12)) if count else f"{shift[0]:g}"
        yield _each(f"a move by {words}", roles, partial(moved, shift))


def _reordered(order: Callable[[int], Array], x: Array, role: str) -> Array:
    if not x.ndim or len(x) < 2 or (role == "tensor" and x.shape[1:2] != x.shape[:1]):
        raise InputError("its first axis, and a tensor's second, must hold two or more items")
    x = x[order(len(x))]
    return x[:, order(len(x))] if role == "tensor" else x


def permutations(roles: Roles, first: Values, sizes: Mapping[str, float]) -> Iterator[Transform]:
    """Yield a swap and a cyclic shift, which together generate every permutation."""
    yield _each("a swap of items 0 and 1", roles, partial(_reordered, lambda n: np.r_[1, 0, 2:n]))
    yield from shifts(roles, first, sizes)


def shifts(roles: Roles, first: Values, sizes: Mapping[str, float]) -> Iterator[Transform]:
    by_one = partial(_reordered, lambda n: np.roll(np.arange(n), 1))
    yield _each("a cyclic shift by one item", roles, by_one)


def sign_changes(roles: Roles, first: Values, sizes: Mapping[str, float]) -> Iterator[Transform]:
    yield _each(f"a change of the sign of {listed(roles)}", roles, lambda x, role: -x)


def by_formulas(label: str, written: Mapping[str, Any], names: list[str]) -> Transform:
    parsed: dict[str, formula.Formula] = {}
    for name, text in written.items():
        with about("transforms", label, name):
            require_names(formula.named(name), names)
            require_names(parsed.setdefault(name, formula.parse(text)), names)

    def apply(name: str, values: Values) -> Any:
        if name not in parsed:
            return values[name]
        if unknown := [each for each in parsed[name].names if each in names and each not in values]:
            message = f"the new value of an input cannot depend on the output {unknown[0]}"
            raise BadField(message, "transforms", label, name)
        return np.array(formula.evaluate(parsed[name], values))[()]

    return Transform(listed(f"{name} -> {text}" for name, text in written.items()), apply)


BASES = {
    "M": "mass",
    "L": "length",
    "T": "time",
    "Q": "charge",
    "Theta": "temperature",
    "N": "amount",
}
UNIT_CHANGE = 4.0  # its square root is a power of two too, so that nothing is rounded


def unit_changes(dimensions: Mapping[str, Any]) -> Iterator[Transform]:
    """Make each base unit in turn smaller, which makes the numbers larger."""

    def apply(base: int, name: str, values: Values) -> Any:
        power = float(dimensions[name][base]) if name in dimensions else 0
        return values[name] * UNIT_CHANGE**power if power else values[name]

    for base, powers in enumerate(zip(*dimensions.values(), strict=True)):
        if any(powers):
            symbol = describe(tuple(type(powers[0])(base == i) for i in range(6)))
            unit = f"a unit of {BASES[symbol]} {UNIT_CHANGE:g} times smaller"
            yield Transform(f"a change to {unit}", partial(apply, base), base)

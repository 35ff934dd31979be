"""The orders that a `pde` entry claims, for each group of fields that share them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ...checks import BadField
from ...convergence import policy
from ...core.phrases import listed

if TYPE_CHECKING:
    from .spec import PdeSpec


class Orders(NamedTuple):
    space: float
    time: float  # with no claim, this only sets how many steps each grid is first tried with
    is_spectral: bool
    claims_time: bool


def in_space_and_time(written: Any) -> Mapping[str, Any]:
    """Tell the two forms of a mapping apart: by `space` and `time`, or by field."""
    is_by_axis = isinstance(written, Mapping) and "space" in written
    return written if is_by_axis else {"space": written}


def read_orders(spec: PdeSpec) -> tuple[dict[Orders, list[str]], set[str]]:
    """Group the fields, the highest orders first. Also give those that an order is written for."""
    parts = in_space_and_time(spec.fields["order"])
    if isinstance(parts["space"], Mapping) and "time" in parts["space"].keys() - set(spec.names):
        raise BadField("give the order in space too, as in {space: 2, time: 1}", "order")
    spec.require_known("order", parts, ["space", "time"])
    if "time" in parts and not spec.takes_steps:
        raise BadField("an order in time needs a solver that takes n_steps or dt", "order")
    by_field = {axis: _by_field(spec, written) for axis, written in parts.items()}
    groups: dict[Orders, list[str]] = {}
    for name in spec.names:
        space = by_field["space"][name]
        is_spectral = policy.is_spectral(space)
        time = by_field["time"][name] if "time" in parts else 2 if is_spectral else space
        values = [spec.system.real(each, "order") for each in (policy.as_order(space), time)]
        if not all(0 < value <= 30 for value in values):
            raise BadField("give the order that the method should have, such as 2", "order")
        orders = Orders(values[0], values[1], is_spectral, "time" in parts or not is_spectral)
        groups.setdefault(orders, []).append(name)
    named = {name for each in parts.values() if isinstance(each, Mapping) for name in each}
    return dict(sorted(groups.items(), reverse=True)), named


def _by_field(spec: PdeSpec, written: Any) -> dict[str, Any]:
    """Give each field its order. A multiplier that is left out has the lowest."""
    if not isinstance(written, Mapping):
        return dict.fromkeys(spec.names, written)
    orders = spec.by_field("order", written)
    if missing := [name for name in spec.driven if name not in orders]:
        raise BadField(f"it has no order for {listed(missing)}; add one", "order")
    if any(isinstance(order, Mapping) for order in orders.values()):
        raise BadField("write it as {space: {u: 2, p: 1}, time: {u: 2, p: 1}}", "order")
    lowest = min(orders.values(), key=lambda x: spec.system.real(policy.as_order(x), "order"))
    return dict.fromkeys(spec.names, lowest) | orders

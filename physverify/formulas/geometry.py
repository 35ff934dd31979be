"""The systems of coordinates, and the direction that each of a problem's axes runs in."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..checks import BadField
from ..core.phrases import did_you_mean, listed

CARTESIAN, SPHERICAL = "cartesian", "spherical"
# The directions of each, in a right-handed order.
GEOMETRIES = {
    CARTESIAN: ("x", "y", "z"),
    "cylindrical": ("r", "theta", "z"),
    "axisymmetric": ("r", "theta", "z"),
    SPHERICAL: ("r", "theta", "phi"),
}
_SPELLINGS = {"R": "r", "θ": "theta", "φ": "phi", "ϕ": "phi"}


class Geometry:
    """An axis runs in the direction of its name. Any other takes the first that is left."""

    def __init__(self, fields: Mapping[str, Any], axes: Sequence[str]) -> None:
        self.name = name = str(fields.get("geometry", CARTESIAN))
        if name not in GEOMETRIES:
            message = f"it must be one of {listed(GEOMETRIES)}{did_you_mean(name, GEOMETRIES)}"
            raise BadField(message, "geometry")
        self.is_curved = name != CARTESIAN
        known = {word: direction for direction, word in enumerate(GEOMETRIES[name])}
        if self.is_curved:
            known.setdefault("phi", 1)  # a cylinder's angle goes by either name
        usable = (0, 2) if name == "axisymmetric" else (0, 1, 2)
        self.axes: dict[int, str] = {}  # by direction
        for axis in axes:
            if (direction := known.get(_SPELLINGS.get(axis, axis))) is not None:
                self.axes.setdefault(direction, axis)
        free = [direction for direction in usable if direction not in self.axes]
        others = [axis for axis in axes if axis not in self.axes.values()]
        self.axes |= zip(free, others, strict=False)
        if self.is_curved and (len(self.axes) < len(axes) or not self.axes.keys() <= set(usable)):
            words = listed(GEOMETRIES[name][direction] for direction in usable)
            message = f"its axes are {words}, and here they are {listed(axes)}; correct one of them"
            raise BadField(message, "geometry")
        if self.is_curved and 0 not in self.axes:
            raise BadField("one of the axes must be the radius; call it r", "geometry")

    def directions(self, size: int) -> list[int]:
        """List the directions of a vector's components: those of the axes, and then any more."""
        spare = [direction for direction in range(3) if direction not in self.axes]
        return sorted([*self.axes, *spare][:size])


def volume_weight(fields: Mapping[str, Any], axes: Sequence[str]) -> str:
    """Give the volume for each unit of the axes, as a formula. A missing angle counts in full."""
    geometry = Geometry(fields, axes)
    if not geometry.is_curved:
        return "1"
    r, theta, phi = (geometry.axes.get(direction) for direction in range(3))
    if geometry.name != SPHERICAL:
        return f"{r}" if theta else f"2*pi*{r}"
    if theta:
        return f"{r}^2*sin({theta})" if phi else f"2*pi*{r}^2*sin({theta})"
    return f"2*{r}^2" if phi else f"4*pi*{r}^2"

"""Make a coordinate of each column that the equations treat as one, such as `r`."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...checks import InputError
from ...formulas.formula import derivative_axes, parse, walk
from ...formulas.geometry import CARTESIAN, GEOMETRIES
from ...inputs.fields.pieces import AXES
from ...inputs.fields.snapshot import Points, Snapshot


def own_axes(
    keys: Mapping[str, Any], snapshot: Snapshot, wanted: Collection[str]
) -> dict[str, str]:
    """Choose which of x, y and z each such column is read as, among those that the file lacks."""
    written = [keys.get(key, ()) for key in ("equations", "constraints", "definitions")]
    radius, *angles = GEOMETRIES[keys.get("geometry", CARTESIAN)]
    sure = [radius, *_differentiated(written), *(x for x in angles if x in keys.get("domain", ()))]
    # An angle's name may be a field's, as that of a potential is.
    names = dict.fromkeys([*sure, *(name for name in angles if name not in wanted)])
    if not (own := [name for name in names if name in snapshot.names and name not in AXES]):
        return {}
    fields = snapshot.load([name for name in snapshot.names if name in (*own, *wanted)])
    taken = {axis for field in fields.values() for axis in field.points.coordinates}
    if "x" in taken and own[0] == radius:  # then r is only worked out from x and y
        return {}
    points = max(field.values.size for field in fields.values())
    own = [x for x in own if x in sure or 1 < np.unique(fields[x].values).size <= points / 2]
    return dict(zip((axis for axis in AXES if axis not in taken), own, strict=False))


def _differentiated(written: Any) -> Iterator[str]:
    """Yield what each derivative in some formulas is taken along."""
    if isinstance(written, list | Mapping):
        for each in written.values() if isinstance(written, Mapping) else written:
            yield from _differentiated(each)
    elif isinstance(written, str):
        with contextlib.suppress(InputError):  # a definition that only other claims use
            calls = (x for x in walk(parse(written, calculus=True).root) if x.text == "diff")
            yield from (axis.text for call in calls for axis in derivative_axes(call))


def renamed(points: Points, names: Mapping[str, str]) -> Points:
    """Give some coordinates their own names back."""
    if not names:
        return points
    coordinates, edges = (
        {names.get(axis, axis): values for axis, values in each.items()}
        for each in (points.coordinates, points.edges)
    )
    return replace(points, coordinates=coordinates, edges=edges)

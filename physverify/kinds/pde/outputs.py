"""Make fields of whatever a PDE solver returns or prints."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...convergence import states
from ...convergence.states import BadOutput
from ...core.phrases import listed, shown
from ...numerics.arrays import Array, as_numbers
from ...numerics.precision import epsilon_of
from ...user_code.solver_calls import Printed
from .fields import Fields, PointSet, spacing, volumes
from .spec import PdeSpec

_VALUES = "values"
_MOST_LAG = 0.5 + 1e-6  # of the span: a leapfrog's half step, even if it takes only one


class _Part(NamedTuple):
    """Some fields as the solver gave them, with their coordinates."""

    names: list[str]
    arrays: Sequence[Any]  # one for each axis, and then one for each field
    t: Any = None


class _Located(NamedTuple):
    points: Array
    values: Array  # of the part's own fields
    epsilon: float
    layout: PointSet


def transposed_output(spec: PdeSpec, field: str) -> BadOutput:
    indices = "ijk"[: len(spec.axes)]
    places = listed(f"{axis.name}[{i}]" for axis, i in zip(spec.axes, indices, strict=True))
    return BadOutput(
        "transposed",
        f"the field {field} is transposed: {field}[{listed(indices)}] must be at {places}",
        'Return its transpose, or build the grid with np.meshgrid(..., indexing="ij").',
    )


def read(returned: Any, spec: PdeSpec, span: float) -> Fields:
    """Read the result of a run over `span`. Fields with the same points and time make one set."""
    located = [_located(part, returned, spec, span) for part in _parts(returned, spec)]
    points: list[Array] = []
    sets: list[PointSet] = []
    for own, _, _, layout in located:
        for others, each in zip(points, sets, strict=True):
            if each.lag == layout.lag and np.array_equal(own, others):
                each.fields.extend(layout.fields)
                break
        else:
            start = sets[-1].at.stop if sets else 0
            at = slice(start, start + own.shape[1])
            points.append(own)
            sets.append(layout._replace(fields=list(layout.fields), at=at))
    dtype = np.result_type(*(each.values for each in located))
    values = np.zeros((len(spec.names), sets[-1].at.stop), dtype)
    for _, own, _, layout in located:
        values[layout.fields, next(x.at for x in sets if layout.fields[0] in x.fields)] = own
    return Fields(np.hstack(points), values, max(each.epsilon for each in located), sets)


def _parts(returned: Any, spec: PdeSpec) -> list[_Part]:
    axes, key = [axis.name for axis in spec.axes], "command" if spec.args.is_command else "solver"
    if not hasattr(returned, "keys"):
        return [_in_order(returned, spec)]
    names = [name for name in spec.names if name in returned or name not in spec.optional]
    if not any(isinstance(returned[name], Mapping) for name in names if name in returned):
        if all(name in returned for name in (*axes, *names)):
            return [_Part(names, [returned[name] for name in (*axes, *names)])]
        for names in (spec.names, spec.needed) if all(str(k).isdigit() for k in returned) else ():
            if len(returned) == len(axes) + len(names):
                return [_Part(names, list(returned.values()))]
    elif all(name in returned for name in names):
        parts = []
        for name in names:
            own = returned[name] if isinstance(returned[name], Mapping) else {}
            known = {**returned, _VALUES: returned[name], **own}
            lacking = [axis for axis in axes if axis not in known]
            if lacking := lacking + [_VALUES] * (known[_VALUES] is own):
                wanted = listed([*axes, _VALUES])
                raise BadField(f"its {name} lacks {listed(lacking)}; give it {wanted}", key)
            parts.append(_Part([name], [known[k] for k in (*axes, _VALUES)], own.get("t")))
        return parts
    wanted = listed([*axes, *spec.needed])
    raise BadField(
        f"its output has {listed(returned)}, and {wanted} are needed; use those names"
        + f", or say which is which, as in columns: {{{spec.names[-1]}: 2}}"
        * isinstance(returned, Printed),
        key,
    )


def _in_order(returned: Any, spec: PdeSpec) -> _Part:
    axes = len(spec.axes)
    for names in (spec.names, spec.needed) if isinstance(returned, tuple | list) else ():
        is_stacked = len(returned) == axes + 1 and len(names) > 1
        if is_stacked and np.shape(returned[-1])[:1] == (len(names),):
            return _Part(names, [*returned[:-1], *returned[-1]])
        if len(returned) == axes + len(names):
            return _Part(names, returned)
    if returned is None:
        return _Part(spec.names, [returned])
    by_name = "; or, for fields on points of their own, a mapping by name" * bool(spec.names[1:])
    raise BadField(
        f"it returned {shown(returned)}; it must return the tuple ({listed(spec.outputs)}), so "
        f"that we know where the values are{by_name}",
        "solver",
    )


def _located(part: _Part, returned: Any, spec: PdeSpec, span: float) -> _Located:
    """Pair each value with its point, and keep those inside the domain."""
    arrays = [array for each in part.arrays if (array := as_numbers(each)) is not None]
    if len(arrays) < len(part.arrays) or not all(array.size for array in arrays):
        message = f"the solver returned {shown(returned)}, not arrays of numbers"
        raise BadOutput("not-numbers", message, f"Return {listed(spec.outputs)}.")
    where, values, grid = _paired(part.names, arrays, spec)
    if not np.isfinite(where).all():
        raise BadOutput("non-finite", "a coordinate is not finite", "Check the grid.")
    shares = np.array([axis.share(row) for axis, row in zip(spec.axes, where, strict=True)])
    in_box = (np.abs(shares - 0.5) <= 0.5 + 1e-4).all(axis=0)  # not the ghost cells
    inside = in_box & spec.domain.holds(where)
    _require_cover(spec, where, shares[:, inside])
    if isinstance(returned, Printed) and np.unique(where, axis=1, return_counts=True)[1].min() > 1:
        raise spec.args.error("it prints every point more than once; print the last time only")
    if not (np.abs(shares - 0.5) < 0.49).all(axis=0).any():
        message = "the solver returned no value inside the domain"
        raise BadOutput("wrong-shape", message, "Return the whole grid, not only its ends.")
    # A masked grid has its spacing and its weights from the whole of it.
    weights = volumes(where[:, in_box])[inside[in_box]]
    layout = PointSet(
        list(map(spec.names.index, part.names)),
        slice(None),
        spacing(where[:, in_box]),
        weights / weights.sum(),
        grid if inside.all() else (),
        _lag(part, span),
    )
    epsilon = max(epsilon_of(field.dtype) for field in arrays[len(spec.axes) :])
    return _Located(where[:, inside], values[:, inside], epsilon, layout)


def _paired(
    names: list[str], arrays: list[Array], spec: PdeSpec
) -> tuple[Array, Array, tuple[int, ...]]:
    """Give flat coordinates and values, and the grid's shape if it came one axis at a time."""
    points, fields = arrays[: len(spec.axes)], arrays[len(spec.axes) :]
    grid = tuple(line.size for line in points)
    is_scattered = len(points) > 1 and all(each.size == fields[0].size for each in points)
    if is_scattered:  # a column is as good as a row
        points, fields = ([np.squeeze(each) for each in part] for part in (points, fields))
    if all(line.ndim == 1 for line in points) and not is_scattered:
        points = list(np.meshgrid(*points, indexing="ij", sparse=True))
        fields = [
            u.reshape(grid) if np.squeeze(u).shape == (math.prod(grid),) else u for u in fields
        ]
    else:
        grid = ()
    try:
        points = list(np.broadcast_arrays(*points))
    except ValueError:
        points = points[:1]
    for name, field in zip(names, fields, strict=True):
        if field.shape != points[0].shape or len(points) < len(spec.axes):
            if grid and sorted(field.shape) == sorted(grid):
                raise transposed_output(spec, name)
            labels = [*(axis.name for axis in spec.axes), *names]
            sizes = listed(f"{n} has {a.shape}" for n, a in zip(labels, arrays, strict=True))
            advice = "Give each value its point."
            if names[1:]:
                advice += " For fields on points of their own, return a mapping by name, each "
                advice += f"with its coordinates and its {_VALUES}."
            raise BadOutput("wrong-shape", f"wrong shape: {sizes}", advice)
    where = np.array([row.real.ravel() for row in points], float)
    return where, states.in_doubles(np.array([field.ravel() for field in fields])), grid


def _lag(part: _Part, span: float) -> float:
    """Find how much later than t_end a field says that its values are."""
    if part.t is None or not span:
        return 0.0
    times = as_numbers(part.t)
    lags = np.unique(times.real) - span if times is not None else np.empty(0)
    if lags.size != 1 or not abs(lags[0]) <= _MOST_LAG * span:
        message = f"{part.names[0]} is at t = {shown(part.t)}, and t_end is {span:.6g}"
        raise BadOutput("time-not-on-grid", message, "Give one time, within half a step of t_end.")
    return float(lags[0])


def _require_cover(spec: PdeSpec, where: Array, shares: Array) -> None:
    """Refuse points that stay away from a part of the domain, where a fault could go unseen."""
    axes, count = shares.shape

    def allowed(widest: float) -> float:
        return min(0.4, max(0.1, 2.5 * max(widest, count ** (-1 / axes))))

    if spec.domain.margins:
        for point in np.transpose(spec.domain.samples[:axes]):
            share = [axis.share(x) for axis, x in zip(spec.axes, point, strict=True)]
            if count < 2 or np.abs(shares.T - share).max(axis=1).min() > allowed(0):
                place = listed(f"{a.name} = {x:.3g}" for a, x in zip(spec.axes, point, strict=True))
                remedy = "correct this, use finer ns, or return the whole grid"
                raise BadField(f"the solver has no point near {place}; {remedy}", "where")
    elif count < 2 or any(
        max(row.min(), 1 - row.max()) > allowed(np.diff(np.unique(row)).max(initial=0))
        for row in shares
    ):
        spans = listed(
            f"{a.name} from {r.min():.4g} to {r.max():.4g}"
            for a, r in zip(spec.axes, where, strict=True)
        )
        raise BadField(
            f"the solver's points have {spans}; correct this, or return the whole grid. If the "
            "domain is a part of the box, say which under where",
            "domain",
        )

"""Read each snapshot once: test its fields for NaN, and take every reduction that a claim needs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...checks import InputError
from ...core.phrases import listed
from ...formulas.evaluation import value_of
from ...formulas.formula import CONSTANTS, Formula, Node
from ...numerics.arrays import Array
from ...numerics.interpolation import at_places, matched
from ...numerics.meshes import Mesh
from ..data.printing import Rounding
from .coverage import has_lost_a_piece
from .frames import Frame, MeshField
from .geometry import slack_of
from .language import names_of, reductions_in, spelt
from .output import RunOutput

DEPARTURE = "departure"  # a reduction of our own: the largest change at a point, since the start
_SAMPLED = 1009  # points, for what the digits can do to a sum; a prime, so that no grid aliases it
_POINT_ORDER = 6  # of the interpolation for `at`, above that of nearly all schemes
_CANCELLED = 1e-3  # of its terms: a smaller total is meant to be zero
_MOST_CANCELLING = 1e3  # times their size at the start, that the terms of any other may lend it
_GAIN = 2  # of an error, by that interpolation


class Series(NamedTuple):
    """A reduction at each time."""

    values: Array
    sizes: Array  # that each would have if nothing cancelled
    errors: dict[Rounding, Array]
    doubt: float  # the share by which weights that were guessed may be off


class Reduced(NamedTuple):
    value: float
    size: float
    errors: Sequence[float]  # by each way of rounding
    doubt: float = 0.0


class Wholeness:
    """Stops a run at a snapshot that is not finite, or lacks a piece of the first one's points."""

    def __init__(self, output: RunOutput) -> None:
        self.output = output
        self.first: dict[str, tuple[Mesh, int]] = {}  # each field's points, and the files of those

    def require(self, frame: Frame, names: Iterable[str]) -> None:
        output, snapshot = self.output, self.output.snapshots[frame.index]
        for name, (_, mesh) in frame.load([n for n in names if n in snapshot.names]).items():
            before, files = self.first.setdefault(name, (mesh, len(snapshot.files)))
            if has_lost_a_piece(before, mesh, len(snapshot.files) < files):
                has = f"{name} has only {mesh.size:,} of its {before.size:,} points"
                output.stop_without(f"{has} at {output.when(frame.index)}")


def survey(output: RunOutput, formulas: Iterable[Formula]) -> None:
    """Put the series of each reduction in these formulas into the output, unless it is there."""
    formulas = list(formulas)
    names = dict.fromkeys(name for each in formulas for name in output.fields_in(each.root))
    if output.is_history:
        for name in names:
            output.column(name)
        return
    reductions = {
        spelt(node): (node, each.text)
        for each in formulas
        for node in _all_reductions(each.root)
        if spelt(node) not in output.series
    }
    rows, first = {key: list[Reduced]() for key in reductions}, dict[str, MeshField]()
    wholeness = Wholeness(output)

    def take(frame: Frame) -> None:
        wholeness.require(frame, names)
        for key, (node, text) in reductions.items():
            field = frame.evaluate(node.args[0], text)
            start = first.setdefault(key, field) if node.text == DEPARTURE else None
            rows[key].append(_reduced(node, field, frame, start))

    for index in range(len(output)):
        take(output.last if index == len(output) - 1 else output.frame(index))
    for key, found in rows.items():
        values, sizes, errors, doubts = map(np.array, zip(*found, strict=True))
        if abs(values[0]) > _CANCELLED * sizes[0]:
            # Values that blow up and cancel must not widen the tolerance of their own total.
            most = np.maximum(_MOST_CANCELLING * sizes[0], np.abs(values))
            errors = errors * (most / np.maximum(sizes, most))[:, None]
            sizes = np.minimum(sizes, most)
        output.series[key] = Series(
            values, sizes, dict(zip(Rounding, errors.T, strict=True)), doubts.max()
        )


def _all_reductions(root: Node) -> list[Node]:
    return [root] if root.text == DEPARTURE and root.kind == "call" else reductions_in(root)


def _reduced(node: Node, field: MeshField, frame: Frame, start: MeshField | None) -> Reduced:
    (values, mesh), subject = field, node.args[0]
    lowest, highest = frame.extremes[spelt(subject)]
    if start is not None:
        change = np.abs(on_points_of(start, field, frame) - start.values)
        return Reduced(float(change.max()), 0.0, [0.0] * len(Rounding))
    if node.text in ("maximum", "minimum"):
        at = highest if node.text == "maximum" else lowest
        errors = [float(frame.error(subject, each, [at])[0]) for each in Rounding]
        return Reduced(float(mesh.at(values, at)), float(frame.terms(subject, [at])[0]), errors)
    sample = np.linspace(0, mesh.size - 1, min(mesh.size, _SAMPLED)).astype(int)
    if node.text == "integral":
        value = mesh.integral(values)
        is_plain = subject.kind == "name" and mesh.at(values, lowest) >= 0
        size = value if is_plain else mesh.integral(frame.terms(subject))
        if not (terms := frame.terms(subject, sample).sum()):  # all of it lies between those points
            sample = np.array([lowest, highest])
            terms = frame.terms(subject, sample).sum()
        shares = (frame.error(subject, each, sample).sum() / (terms or 1.0) for each in Rounding)
        return Reduced(value, size, [size * share for share in shares], mesh.doubt)
    errors = [float(frame.error(subject, each, sample).max()) for each in Rounding]
    if node.text == "at":
        value = float(at_places(mesh, values, _place(node, mesh, frame), _POINT_ORDER)[0])
        return Reduced(value, float(frame.terms(subject).max()), [_GAIN * e for e in errors])
    if not mesh.axes:
        raise InputError("variation needs points on a grid, and these are scattered")
    output = frame.output
    periodic = output.keys.get("periodic", mesh.axes if output.layout.is_reversed else ())
    value = mesh.variation(values, periodic)
    # Only a jump that is there can have been rounded, so an even background adds no doubt.
    faces = sum(mesh.integral(_jumps(mesh, values, name)) for name in mesh.axes)
    return Reduced(value, value, [2 * faces * error for error in errors])


def _jumps(mesh: Mesh, values: Array, name: str) -> Array:
    """Give each cell the inverse of its width, if the next one's value differs."""
    widths = np.abs(np.diff(mesh.faces[name])).reshape(mesh.coordinates[name].shape)
    return np.asarray((values != np.roll(values, -1, mesh.axes[name])) / widths)


def _place(call: Node, mesh: Mesh, frame: Frame) -> dict[str, Array]:
    names, given = sorted(mesh.coordinates), call.args[1:]
    if len(names) != len(given):
        raise InputError(f"the points have {listed(names)}; write at(f, {listed(names)})")
    known, place = {**frame.output.numbers, "t": frame.time}, {}
    for name, node in zip(names, given, strict=True):
        for unknown in set(names_of(node)) - known.keys() - CONSTANTS.keys():
            raise InputError(f"a place is made of numbers and parameters, and {unknown} is neither")
        place[name] = np.atleast_1d(value_of(node, known))
        low, high = mesh.coordinates[name].min(), mesh.coordinates[name].max()
        spacing = (high - low) / (
            mesh.line(name).size if mesh.axes else mesh.size ** (1 / len(names))
        )
        if not low - 2 * spacing <= place[name][0] <= high + 2 * spacing:
            message = f"{name} = {place[name][0]:g} is outside the points, from {low:g} to {high:g}"
            raise InputError(f"{message}; choose a place inside")
    return place


def on_points_of(start: MeshField, field: MeshField, frame: Frame) -> Array:
    """Put a field's values in the order that its points had at the start."""
    values = matched(field.mesh, field.values, start.mesh, slack_of(start.mesh, field.mesh))
    if values is None:
        files = listed(frame.output.snapshots[frame.index].files, 3)
        message = f"the points of {files} are not those of the first snapshot"
        raise InputError(f"{message}; fix the mesh, or claim a reduction such as maximum(f)")
    return values

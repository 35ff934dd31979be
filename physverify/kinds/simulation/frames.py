"""One snapshot in memory, and the values of formulas on its points."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...checks import BadField, InputError
from ...core.phrases import listed
from ...formulas.evaluation import largest_term, value_of, with_error
from ...formulas.formula import CONSTANTS, Node, named
from ...formulas.geometry import volume_weight
from ...inputs.fields.snapshot import TIME
from ...numerics.arrays import Array
from ...numerics.interpolation import at_places, interpolated
from ...numerics.meshes import Mesh
from ..cards.samples import first_not_finite
from ..data.printing import Rounding
from .coverage import uncovered
from .language import names_of, spelt

if TYPE_CHECKING:
    from .output import RunOutput

_IN_A_CELL = 4  # points along each axis, which give the volume of a wedge to round-off
_MIXING_ORDER = 2  # of the interpolation, where a formula has fields on two sets of points


class MeshField(NamedTuple):
    values: Array
    mesh: Mesh


class Frame:
    """One snapshot, which keeps the fields that it has read for as long as it lives."""

    def __init__(self, output: RunOutput, index: int, loaded: Mapping[str, MeshField] = {}) -> None:
        self.output, self.index, self.time = output, index, float(output.times[index])
        self.loaded = dict(loaded)
        self.extremes: dict[str, tuple[int, int]] = {}  # the places, by a finite formula's spelling
        self.weighed: dict[Mesh, Mesh] = {}

    def load(self, names: Collection[str], *, is_checked: bool = True) -> dict[str, MeshField]:
        output = self.output
        missing = [name for name in names if name not in self.loaded]
        if output.is_history:
            point = Mesh((1,), {})
            whole = output.snapshots[-1].load(missing) if missing and not is_checked else {}
            for name in missing:
                column = whole[name].values.ravel() if whole else output.column(name)
                self.loaded[name] = MeshField(as_floats(column[self.index :][:1]), point)
        elif missing:
            snapshot = output.snapshots[self.index]
            for name in (name for name in missing if name not in snapshot.names):
                message = f"{listed(snapshot.files, 3)} has no {name}, which the last snapshot has"
                raise output.case.setup.error(f"{message}; match only files of one sort", "file")
            for name, (values, points) in snapshot.load(missing).items():
                mesh = output.mesh(points)
                values = as_floats(values).reshape(mesh.shape)
                if cropped := output.cropped.get(mesh):
                    mesh, values = cropped[0], values[cropped[1]]
                if gap := uncovered(mesh, output.domain) if mesh.size else "no points":
                    output.stop_without(f"{name} has {gap}, at {output.when(self.index)}")
                self.loaded[name] = MeshField(values, mesh)
        for name in names if is_checked else ():
            self._require_finite(named(name).root, name, self.loaded[name])
        return {name: self.loaded[name] for name in names}

    def _require_finite(self, node: Node, name: str, field: MeshField) -> None:
        """Find where a field is lowest and highest. Any NaN or infinity is at one of those."""

        def place(index: int) -> str:
            return ", ".join(
                filter(None, [field.mesh.describe(index), self.output.when(self.index)])
            )

        if (key := spelt(node)) not in self.extremes:
            self.extremes[key] = int(field.values.argmin()), int(field.values.argmax())
            is_finite = np.isfinite(field.mesh.at(field.values, self.extremes[key])).all()
            if not is_finite and (bad := first_not_finite(field.values.ravel())):
                self.output.stop_at(bad.not_finite(name, place))

    def field(self, name: str) -> MeshField:
        return self.load([name])[name]

    def inputs(self, node: Node, mesh: Mesh | None = None) -> tuple[dict[str, Any], Mesh]:
        """Give the value of each name in a formula, on a mesh or else on its first field's."""
        output, names = self.output, names_of(node)
        fields = self.load([name for name in names if name in output.names])
        mesh = mesh or next(iter((fields or self.load(output.names[:1])).values())).mesh
        values: dict[str, Any] = {
            **output.numbers,
            TIME: self.time,
            **output.with_aliases(mesh.coordinates),
        }
        if TIME in names and TIME not in fields and math.isnan(self.time):
            raise InputError("the output has no times; give t_end, or time as a formula of frame")
        for name, field in fields.items():
            values[name] = self._on(name, field, mesh)
        for name in set(names) - values.keys() - CONSTANTS.keys():
            raise InputError(f"{name} is not known on the points of {listed(fields)}")
        return {name: values[name] for name in names if name in values}, mesh

    def _on(self, name: str, field: MeshField, mesh: Mesh) -> Array:
        if field.mesh.size == 1:
            return field.values.reshape(())
        if field.mesh.has_points_of(mesh):
            return field.values
        if not (mesh.is_placed and field.mesh.coordinates.keys() <= mesh.coordinates.keys()):
            raise InputError(f"{name} is on other points than the fields before it; give domain")
        if field.mesh.coordinates.keys() < mesh.coordinates.keys():  # as a background profile is
            places = {axis: mesh.coordinates[axis] for axis in field.mesh.coordinates}
            shape = np.broadcast_shapes(*(each.shape for each in places.values()))
            return at_places(field.mesh, field.values, places, _MIXING_ORDER).reshape(shape)
        return interpolated(field.mesh, field.values, mesh, _MIXING_ORDER)

    def evaluate(self, node: Node, name: str) -> MeshField:
        """Work out a formula, which messages call `name`, on a mesh that has the spec's weights."""
        inputs, mesh = self.inputs(node)
        is_field = node.kind == "name" and node.text in self.loaded
        values = inputs[node.text] if is_field else np.asarray(value_of(node, inputs))
        values = values if values.shape == mesh.shape else np.broadcast_to(values, mesh.shape)
        self._require_finite(node, name, field := MeshField(values, self.weigh(mesh)))
        return field

    def _inputs_at(self, node: Node, at: Any) -> tuple[dict[str, Any], tuple[int, ...]]:
        inputs, mesh = self.inputs(node)
        if at is None:
            return inputs, mesh.shape
        return {name: mesh.at(each, at) for name, each in inputs.items()}, np.shape(at)

    def terms(self, node: Node, at: Any = None) -> Array:
        """Give the size that a formula would have if nothing cancelled, at all points or these."""
        inputs, shape = self._inputs_at(node, at)
        return np.broadcast_to(largest_term(node, inputs), shape)

    def error(self, node: Node, rounding: Rounding, at: Any = None) -> Array:
        """Bound what the fields' precision can do to a formula, at all points or at these."""
        inputs, shape = self._inputs_at(node, at)
        fields = (name for name in inputs if name in self.output.names)
        errors = {name: self.output.doubt(name).error(inputs[name], rounding) for name in fields}
        return np.broadcast_to(with_error(node, inputs, errors)[1], shape)

    def weigh(self, mesh: Mesh) -> Mesh:
        """Apply `weights`, or else the geometry's: one of a field or n replaces the cells' own."""
        output = self.output
        if output.keys.keys() & {"weights", "geometry"} and mesh not in self.weighed:
            path = output.case.setup.path("weights" if "weights" in output.keys else "geometry")
            written = output.keys.get("weights")
            if written is None:
                written = volume_weight(output.keys, sorted(mesh.coordinates))
            root = output.language.read(written, *path).root
            is_volume = bool(output.fields_in(root, path) or {"n", "h"} & set(names_of(root)))
            is_averaged = output.layout.is_averaged and mesh.axes and not is_volume
            given = np.asarray(
                sum(
                    share * value_of(root, self.inputs(root, points)[0])
                    for share, points in (_within_cells(mesh) if is_averaged else [(1, mesh)])
                )
            )
            if not (np.isfinite(given).all() and given.min() >= 0 and given.any()):
                raise output.case.setup.error("they must be finite, and zero or more", "weights")
            given = given.reshape((1,) * (len(mesh.shape) - given.ndim) + given.shape)
            has_cells = any(points.weights is not None for points, _ in output.meshes)
            factors = [given] if is_volume and not has_cells else [*mesh.factors, given]
            doubt = mesh.doubt if len(factors) > 1 else 0.0
            self.weighed[mesh] = replace(mesh, weighing=factors, doubt=doubt)
        return self.weighed.get(mesh, mesh)


def _within_cells(mesh: Mesh) -> Iterator[tuple[float, Mesh]]:
    """Yield the points of a Gauss rule in each cell of a grid, with their shares."""
    rule = list(zip(*np.polynomial.legendre.leggauss(_IN_A_CELL), strict=True))
    for picks in product(rule, repeat=len(mesh.faces)):
        places = dict(mesh.coordinates)
        for (name, faces), (node, _) in zip(mesh.faces.items(), picks, strict=True):
            places[name] = (faces[:-1] + np.diff(faces) * (1 + node) / 2).reshape(
                places[name].shape
            )
        yield math.prod(weight / 2 for _, weight in picks), replace(mesh, coordinates=places)


def as_floats(values: Array) -> Array:
    if values.dtype.kind == "c":
        raise BadField("a field is complex; write its real and imaginary parts as two")
    return values if values.dtype.kind == "f" else values.astype(float)

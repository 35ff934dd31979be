"""Integrate the pieces of the equations against every bump, reading one snapshot at a time."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...formulas.compiled import Compiled
from ...formulas.expressions import Expr, symbol, symbols_in
from ...formulas.weak_form import TIME, Monomial, Orders, Piece, WeakForms
from ...numerics.arrays import Array
from ...numerics.interpolation import interpolated, slopes_along
from ...numerics.lattices import within_sign
from ...numerics.meshes import Mesh
from ...numerics.precision import DOUBLE
from .placing import Lattices, Placing, used_snapshots
from .sampled import Sample, SampledLevel, Samples

EVERY, EVEN, ODD, FOURTH = range(4)  # which snapshots an integral in time is taken from
_CENTRAL, _ONE_SIDED = 5, 2  # points in a difference
_MIXING_ORDER = 4  # of the interpolation between the grids of a staggered code
_BLOCK = 2**14  # points at a time, so that all their products stay in the processor's cache
_KEPT_GRIDS = 5
_SAMPLED = 3  # snapshots, for what the digits can do
_PARTICLE_MIXES = 16


class Integral(NamedTuple):
    """A piece's integrals, with a column for each bump."""

    by_snapshots: Array  # a row for each choice of snapshots
    # What one-sided differences change. It vanishes with h, but for a product at a jump.
    ambiguity: Array | float

    @property
    def values(self) -> Array:
        return self.by_snapshots[EVERY]  # type: ignore[no-any-return]


class _GridWeights:
    """The weights of one grid, which turn its values into a number for each bump in space."""

    def __init__(self, grid: Mesh, placing: Placing, is_history: bool) -> None:
        self.grid, self.placing = grid, placing
        self.kept = [TIME] if is_history else list(placing.space)
        self.known: dict[tuple[str, int], Array] = {}
        self.order = [grid.axes[axis] for axis in self.kept]
        self.others = tuple(k for k in range(len(grid.shape)) if k not in self.order)

    def along(self, axis: str, order: int) -> Array:
        if (axis, order) not in self.known:
            (self.known[axis, order],) = (
                self.placing.space[axis].weights(self.grid.line(axis), [order]).values()
            )
        return self.known[axis, order]

    def integrated(self, values: Array, orders: Orders, is_bound: bool = False) -> Array:
        """Integrate values whose other axes are gone. A bump over a singular point gives NaN."""
        matrices = [self.along(axis, orders.count(axis)) for axis in self.kept]
        found = _contracted(values, list(map(np.abs, matrices)) if is_bound else matrices)
        if not np.isfinite(found).all() and (is_singular := ~np.isfinite(values)).any():
            found = self.integrated(np.where(is_singular, 0, values), orders, is_bound)
            found[_contracted(1.0 * is_singular, list(map(np.abs, matrices))) > 0] = math.nan
        return found


def _contracted(values: Array, matrices: Sequence[Array]) -> Array:
    with np.errstate(all="ignore"):
        for axis in reversed(range(len(matrices))):
            if axis == values.ndim - 1:
                values = values @ matrices[axis].T
            else:
                values = np.moveaxis(np.tensordot(matrices[axis], values, (1, axis)), 0, axis)
    return np.array(values)


class LevelIntegrals:
    """All that has been integrated at one level."""

    def __init__(
        self, level: SampledLevel, forms: WeakForms, placing: Placing, lattices: Lattices
    ) -> None:
        self.level, self.forms, self.placing, self.lattices = level, forms, placing, lattices
        self.used = used_snapshots(level, placing.time is None)
        self.known: dict[Piece, Integral] = {}
        self._weights: dict[Mesh, _GridWeights] = {}
        self._in_time: dict[int, Array] = {}
        self._compiled: dict[tuple[Expr, ...], tuple[list[Expr], Compiled]] = {}

    def require(self, pieces: Iterable[Piece]) -> None:
        """Read the snapshots once more, if any of these pieces is new."""
        if not (missing := [each for each in dict.fromkeys(pieces) if each not in self.known]):
            return
        sums: dict[tuple[Piece, int], Any] = {}
        names = self._fields_of(missing)
        frames = [(slice(None), 0)] if self.level.is_history else enumerate(self.used.tolist())
        for column, index in frames:
            found = self._in_space(missing, self._read(index, names), index)
            for (piece, width), values in found.items():
                weights = self._time_weights(piece.orders.count(TIME))[..., column]
                part = (
                    weights @ values
                    if self.level.is_history
                    else np.multiply.outer(weights, values)
                )
                sums[piece, width] = sums.get((piece, width), 0.0) + part
        for piece in missing:
            central = sums[piece, _CENTRAL].reshape(FOURTH + 1, -1)
            one_sided = sums.get((piece, _ONE_SIDED))
            ambiguity = 0.0 if one_sided is None else one_sided[EVERY].ravel() - central[EVERY]
            self.known[piece] = Integral(central, ambiguity)

    def rounding(self, pieces: Collection[Piece], precise: SampledLevel) -> dict[Piece, Array]:
        """Bound what the digits of another level's output can do to each piece's integrals."""
        bounds: dict[Piece, Any] = dict.fromkeys(pieces, 0.0)
        names = self._fields_of(pieces)
        picks = self.used[np.linspace(0, self.used.size - 1, _SAMPLED).astype(int)]
        for index in [0] if self.level.is_history else np.unique(picks).tolist():
            samples = self._read(index, names)
            for name, group in self._by_grid(pieces, samples).items():
                weights, values = self._values(name, group, samples, index)
                self._add_slopes(values, group, weights.grid, _CENTRAL)
                errors = self._errors(values, precise)
                plain = self._products(group, values, weights, name, samples)
                moved = dict.fromkeys(plain, 0.0)
                for key, error in errors.items():
                    others = self._products(
                        group, values | {key: values[key] + error}, weights, name, samples
                    )
                    moved = {k: moved[k] + np.abs(others[k] - plain[k]) for k in plain}
                for piece in group:
                    error = moved[piece.product] + 8 * DOUBLE * np.abs(plain[piece.product])
                    if not self.level.is_history:
                        error = weights.integrated(error, piece.orders, is_bound=True)
                    bounds[piece] = np.maximum(bounds[piece], error)
        for piece, bound in bounds.items():
            weights = np.abs(self._time_weights(piece.orders.count(TIME))[EVERY])
            is_series = self.level.is_history
            bound = weights @ bound if is_series else np.multiply.outer(weights.sum(axis=1), bound)
            bounds[piece] = bound.ravel()
        return bounds

    def _read(self, index: int, names: Collection[str]) -> Samples:
        """Read a snapshot; or a history's rows that count, as a grid along the time."""
        samples = self.level.read(index, names)
        if not self.level.is_history:
            return samples
        rows = Mesh(self.used.shape, {TIME: self.level.times[self.used]})
        return {name: Sample(each.values[self.used], rows) for name, each in samples.items()}

    def _errors(self, values: Mapping[Expr, Any], precise: SampledLevel) -> dict[Expr, Any]:
        """Give the rounding of each field, and that of each slope over the length of a bump."""
        fields = {symbol(name) for name in self.forms.system.unknowns}
        errors = {k: precise.rounding(k.value, x) for k, x in values.items() if k in fields}
        for key in (each for each in values if each in self.forms.slopes):
            operand, axis = self.forms.slopes[key]
            bumps = self.placing.space.get(axis) or self.placing.time
            plain = self._evaluated([operand], values)[0]
            moved = (
                self._evaluated([operand], {**values, k: values[k] + errors[k]})[0]
                for k in list(errors)
            )
            assert bumps is not None
            errors[key] = (
                sum(np.abs(each - plain) for each in moved) * 2 * math.pi / bumps.widths.min()
            )
        return errors

    def _fields_of(self, pieces: Iterable[Piece]) -> list[str]:
        unknowns = self.forms.system.unknowns
        names = (x for piece in pieces for x in self.forms.names_in(self._value(piece.product)))
        return list(dict.fromkeys(name for name in names if name in unknowns)) or unknowns[:1]

    def _value(self, product: Monomial) -> Expr:
        return self.forms.expression(Piece((), product))

    def _time_weights(self, order: int) -> Array:
        """Give the weights by choice of snapshots, by bump and by snapshot."""
        bumps, count = self.placing.time, self.used.size
        if bumps is None:
            return np.full((FOURTH + 1, 1, 1), float(order == 0))
        if order not in self._in_time:
            self._in_time[order] = matrix = np.zeros((FOURTH + 1, bumps.size, count))
            for choice, (first, stride) in enumerate([(0, 1), (0, 2), (1, 2), (0, 4)]):
                some = np.unique(np.r_[0, first:count:stride, count - 1])
                times = self.level.times[self.used[some]]
                matrix[choice][:, some] = bumps.weights(times, [order])[order]
        return self._in_time[order]

    def _in_space(
        self, pieces: Sequence[Piece], samples: Samples, index: int
    ) -> dict[tuple[Piece, int], Array]:
        """Integrate over space in one snapshot, with each sort of difference that a piece needs."""
        found = {}
        for name, whole in self._by_grid(pieces, samples).items():
            weights, values = self._values(name, whole, samples, index)
            with_slopes = [
                each for each in whole if self.forms.slopes_in(self._value(each.product))
            ]
            for width, group in ((_CENTRAL, whole), (_ONE_SIDED, with_slopes)):
                self._add_slopes(values, group, weights.grid, width)
                products = self._products(group, values, weights, name, samples) if group else {}
                done: dict[Piece, Array] = {}
                for piece in group:
                    spatial = Piece(tuple(k for k in piece.orders if k != TIME), piece.product)
                    if spatial not in done:
                        own = products[piece.product]
                        is_series = self.level.is_history
                        done[spatial] = (
                            own if is_series else weights.integrated(own, spatial.orders)
                        )
                    found[piece, width] = done[spatial]
        return found

    def _by_grid(self, pieces: Iterable[Piece], samples: Samples) -> dict[str, list[Piece]]:
        """Put each piece on the grid of one of its fields, so that few need interpolating."""
        axes = {k: len(self.lattices.of(each).grid.axes) for k, each in samples.items()}
        full = [name for name in samples if axes[name] == max(axes.values())]
        first_on = {samples[name].mesh: name for name in reversed(full)}
        groups: dict[str, list[Piece]] = {}
        for piece in pieces:
            own = (name for name in self.forms.names_in(self._value(piece.product)) if name in full)
            groups.setdefault(first_on[samples[next(own, full[0])].mesh], []).append(piece)
        return groups

    def _values(
        self, on: str, pieces: Iterable[Piece], samples: Samples, index: int
    ) -> tuple[_GridWeights, dict[Expr, Any]]:
        """Give a field's grid, and on it the value of every name that some pieces use."""
        grid = self.lattices.of(samples[on]).grid
        if grid not in self._weights:
            self._weights = dict(list(self._weights.items())[1 - _KEPT_GRIDS :])
            self._weights[grid] = _GridWeights(grid, self.placing, self.level.is_history)
        values = {**self.level.numbers, TIME: self.level.times[index], **grid.coordinates}
        for name in self._fields_of(pieces):
            if name in samples:
                lattice = self.lattices.of(samples[name])
                values[name] = _moved(lattice.values(samples[name].values), lattice.grid, grid)
        return self._weights[grid], {symbol(name): each for name, each in values.items()}

    def _add_slopes(
        self, values: dict[Expr, Any], pieces: Iterable[Piece], grid: Mesh, width: int
    ) -> None:
        needed = (x for piece in pieces for x in self.forms.slopes_in(self._value(piece.product)))
        for key in dict.fromkeys(needed):
            operand, axis = self.forms.slopes[key]
            if axis not in grid.axes:
                message = (
                    "no field may multiply a derivative in time; give the product a definition"
                )
                raise BadField(f"{message}, and that an equation", "equations")
            own = np.broadcast_to(self._evaluated([operand], values)[0], grid.shape)
            with np.errstate(all="ignore"):
                values[key] = slopes_along(own, grid.axes[axis], grid.line(axis), width)

    def _evaluated(self, roots: Sequence[Expr], values: Mapping[Expr, Any]) -> Array:
        if (key := tuple(roots)) not in self._compiled:
            inputs = sorted(symbols_in(*roots), key=lambda each: each.value) or [symbol(TIME)]
            self._compiled[key] = inputs, Compiled(inputs, roots)
        inputs, compiled = self._compiled[key]
        return compiled(*(values[each] for each in inputs))

    def _products(
        self,
        pieces: Iterable[Piece],
        values: Mapping[Expr, Any],
        weights: _GridWeights,
        on: str,
        samples: Samples,
    ) -> dict[Monomial, Array]:
        """Evaluate the pieces' products, and average them over the axes that no equation has."""
        products = list(dict.fromkeys(piece.product for piece in pieces))
        grid, found = weights.grid, {}
        for product in products:
            root = self._value(product)
            own = values[root] if root in values else self._evaluated([root], values)[0]
            own = np.broadcast_to(np.asarray(own, float), grid.shape)
            if weights.others:
                lattice = self.lattices.of(samples[on])
                shares = grid.weights() * (1 if lattice.is_outside is None else ~lattice.is_outside)
                with np.errstate(all="ignore"):
                    own = (own * shares).sum(weights.others) / shares.sum(weights.others)
            found[product] = np.transpose(own, np.argsort(np.argsort(weights.order)))
        return found


def _moved(values: Array, source: Mesh, target: Mesh) -> Array:
    """Take a field to another grid, which may have more axes, as beside a background profile."""
    if source.has_points_of(target):
        return values
    if source.size == 1:
        return values.reshape(())
    if source.axes.keys() == target.axes.keys():
        return within_sign(interpolated(source, values, target, _MIXING_ORDER), values)
    if not source.axes.keys() <= target.axes.keys():
        raise BadField("the fields are on points with different axes; give domain", "equations")
    shape = [
        n if k in [target.axes[x] for x in source.axes] else 1 for k, n in enumerate(target.shape)
    ]
    part = Mesh(tuple(shape), {axis: target.coordinates[axis] for axis in source.axes})
    return within_sign(interpolated(source, values, part, _MIXING_ORDER), values)

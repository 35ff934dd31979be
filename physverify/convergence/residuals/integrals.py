"""Integrate the pieces of the equations against every bump, reading one snapshot at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...formulas.expressions import Expr
from ...formulas.weak_form import TIME, WeakForms, WeakPiece
from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ...numerics.precision import DOUBLE
from .placing import Lattices, Placing, covering, used_snapshots
from .products import CENTRAL, ONE_SIDED, GridValues, by_grid
from .sampled import KEPT_GRIDS, FieldSample, SampledLevel

EVERY, EVEN, ODD, FOURTH = range(4)  # which snapshots an integral in time is taken from
_CHOICES = ((0, 1), (0, 2), (1, 2), (0, 4))  # the first of each, and the step
_SAMPLED = 3  # snapshots, for what the digits can do
_OPERATIONS = 8  # that round, in a product and its integral


class Integral(NamedTuple):
    """A piece's integrals, with a column for each bump."""

    by_snapshots: Array  # a row for each choice of snapshots
    # What one-sided differences change. It vanishes with h, but for a product at a jump.
    ambiguity: Array | float

    @property
    def values(self) -> Array:
        return self.by_snapshots[EVERY]  # type: ignore[no-any-return]


class LevelIntegrals:
    """All that has been integrated at one level."""

    def __init__(
        self, level: SampledLevel, forms: WeakForms, placing: Placing, lattices: Lattices
    ) -> None:
        self.level, self.forms, self.placing, self.lattices = level, forms, placing, lattices
        self.used = used_snapshots(level, placing.time is None)
        self.known: dict[WeakPiece, Integral] = {}
        self.covers_a_hole = np.zeros((), bool)  # of each bump, at any time: a hole may move
        self._axes = [TIME] if level.is_history else list(placing.space)
        self._in_time = lru_cache(None)(self._time_weights)
        self._in_space = lru_cache(8 * KEPT_GRIDS)(self._space_weights)

    def require(self, pieces: Iterable[WeakPiece]) -> None:
        """Read the snapshots once more, if any of these pieces is new."""
        wanted = self._by_product(each for each in pieces if each not in self.known)
        sums: dict[tuple[WeakPiece, int], Any] = {}
        for column, grid in self._grids(list(wanted), range(self.used.size)):
            hole = grid.grid, grid.lattice.is_outside
            self.covers_a_hole = self.covers_a_hole | covering(self.placing.space, [hole])
            with_slopes = list(filter(self.forms.slopes_in, grid.products))
            for width, products in ((CENTRAL, grid.products), (ONE_SIDED, with_slopes)):
                grid.take_slopes(width)
                for root in products:
                    for piece, part in self._integrated(grid, grid.of(root), wanted[root]):
                        weights = self._in_time(piece.orders.count(TIME))[..., column]
                        sums[piece, width] = sums.get((piece, width), 0.0) + self._summed(
                            weights, part
                        )
        for piece in (each for pieces in wanted.values() for each in pieces):
            central = sums[piece, CENTRAL].reshape(len(_CHOICES), -1)
            one_sided = sums.get((piece, ONE_SIDED))
            ambiguity = 0.0 if one_sided is None else one_sided[EVERY].ravel() - central[EVERY]
            self.known[piece] = Integral(central, ambiguity)

    def rounding(
        self, pieces: Iterable[WeakPiece], precise: SampledLevel
    ) -> dict[WeakPiece, Array]:
        """Bound what the digits of another level's output can do to each piece's integrals."""
        wanted, bounds = self._by_product(pieces), dict[WeakPiece, Any]()
        columns = np.unique(np.linspace(0, self.used.size - 1, _SAMPLED).astype(int))
        for _, grid in self._grids(list(wanted), columns.tolist()):
            grid.take_slopes(CENTRAL)
            errors = self._errors(grid, precise)
            for root in grid.products:
                error = grid.change_of(root, errors) + _OPERATIONS * DOUBLE * np.abs(grid.of(root))
                for piece, part in self._integrated(grid, error, wanted[root], is_bound=True):
                    bounds[piece] = np.maximum(bounds.get(piece, 0.0), part)
        for piece, bound in bounds.items():
            weights = np.abs(self._in_time(piece.orders.count(TIME))[EVERY])
            weights = weights if self.level.is_history else weights.sum(axis=1)
            bounds[piece] = self._summed(weights, bound).ravel()
        return bounds

    def _errors(self, grid: GridValues, precise: SampledLevel) -> dict[Expr, Any]:
        """Give the rounding of each field, and that of each slope over the length of a bump."""
        errors: dict[Expr, Any] = {}
        for key, values in grid.values.items():
            if key in self.forms.slopes:
                operand, axis = self.forms.slopes[key]
                steepest = 2 * math.pi / self.placing.axes[axis].widths.min()
                errors[key] = steepest * grid.change_of(operand, errors)
            elif key in self.forms.measured:
                errors[key] = precise.rounding(key.value, values)
        return errors

    def _by_product(self, pieces: Iterable[WeakPiece]) -> dict[Expr, list[WeakPiece]]:
        groups: dict[Expr, list[WeakPiece]] = {}
        for piece in dict.fromkeys(pieces):
            groups.setdefault(self.forms.expression(piece._replace(orders=())), []).append(piece)
        return groups

    def _grids(
        self, products: Sequence[Expr], columns: Sequence[int]
    ) -> Iterator[tuple[Any, GridValues]]:
        """Read some of the snapshots in use. A history's rows come at once, as a grid in time."""
        level, forms = self.level, self.forms
        names = forms.fields_in(products) or forms.system.unknowns[:1]
        for column in ([slice(None)] if level.is_history else columns) if products else ():
            index = 0 if level.is_history else int(self.used[column])
            samples = level.read(index, names)
            if level.is_history:
                rows = Mesh(self.used.shape, {TIME: level.times[self.used]})
                samples = {k: FieldSample(x.values[self.used], rows) for k, x in samples.items()}
            numbers = {**level.numbers, TIME: level.times[index]}
            for name, own in by_grid(forms, products, samples, self.lattices).items():
                yield column, GridValues(forms, own, samples, name, self.lattices, numbers)

    def _summed(self, in_time: Array, values: Array) -> Array:
        with np.errstate(all="ignore"):
            if self.level.is_history:
                return np.asarray(in_time @ values)
            return np.multiply.outer(in_time, values)

    def _integrated(
        self, grid: GridValues, values: Array, pieces: Sequence[WeakPiece], is_bound: bool = False
    ) -> Iterator[tuple[WeakPiece, Array]]:
        """Integrate one product over space, with the derivatives that each of its pieces has."""
        values, done = grid.along(self._axes, values), dict[tuple[int, ...], Array]()
        for piece in pieces:
            orders = tuple(map(piece.orders.count, self.placing.space))
            if orders not in done:
                matrices = [
                    self._in_space(axis, grid.grid.line(axis).astype(float).tobytes(), order)
                    for axis, order in zip(self.placing.space, orders, strict=True)
                ]
                done[orders] = _contracted(
                    values, list(map(np.abs, matrices)) if is_bound else matrices
                )
            yield piece, done[orders]

    def _space_weights(self, axis: str, line: bytes, order: int) -> Array:
        return self.placing.space[axis].weights(np.frombuffer(line), order)

    def _time_weights(self, order: int) -> Array:
        """Give the weights by choice of snapshots, by bump and by snapshot."""
        bumps, count = self.placing.time, self.used.size
        if bumps is None:
            return np.full((len(_CHOICES), 1, 1), float(order == 0))
        matrices = np.zeros((len(_CHOICES), bumps.size, count))
        for matrix, (first, step) in zip(matrices, _CHOICES, strict=True):
            some = np.unique(np.r_[0, first:count:step, count - 1])
            matrix[:, some] = bumps.weights(self.level.times[self.used[some]], order)
        return matrices


def _contracted(values: Array, matrices: Sequence[Array]) -> Array:
    """Apply a matrix along each axis. A row that gives weight to a singular point gives NaN."""
    found = values
    if matrices and not values.flags.c_contiguous and values.T.flags.c_contiguous:
        return _contracted(values.T, matrices[::-1]).T
    with np.errstate(all="ignore"):
        for matrix in matrices:
            found = np.tensordot(found, matrix, (0, 1))
    if matrices and not np.isfinite(found).all() and (is_singular := ~np.isfinite(values)).any():
        found = _contracted(np.where(is_singular, 0, values), matrices)
        found[_contracted(1.0 * is_singular, list(map(np.abs, matrices))) > 0] = math.nan
    return found

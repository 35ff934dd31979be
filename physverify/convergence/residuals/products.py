"""The values of the equations' products in one snapshot, each on the grid of one of its fields."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...checks import BadField
from ...formulas.expressions import Expr, symbol
from ...formulas.weak_form import WeakForms
from ...numerics.arrays import Array
from ...numerics.interpolation import interpolated, slopes_along
from ...numerics.lattices import within_sign
from ...numerics.meshes import Mesh
from .placing import Lattices
from .sampled import Samples

CENTRAL, ONE_SIDED = 5, 2  # points in a difference
_MIXING_ORDER = 4  # of the interpolation between the grids of a staggered code


class GridValues:
    """The fields, coordinates and slopes that some products use, on one grid."""

    def __init__(
        self,
        forms: WeakForms,
        products: Sequence[Expr],
        samples: Samples,
        on: str,
        lattices: Lattices,
        numbers: Mapping[str, Any],
    ) -> None:
        """`on` is the field whose grid this is, and `numbers` has the time and the level's own."""
        self.forms, self.products, self.lattice = forms, products, lattices.of(samples[on])
        self.grid = self.lattice.grid
        values = {**numbers, **self.grid.coordinates}
        for name in {x for root in products for x in forms.names_in(root)} & samples.keys():
            own = lattices.of(samples[name])
            values[name] = _moved(own.values(samples[name].values), own.grid, self.grid)
        self.values: dict[Expr, Any] = {symbol(name): each for name, each in values.items()}

    def take_slopes(self, width: int) -> None:
        """Work out each derivative that a field multiplies, from so many points."""
        for key in dict.fromkeys(x for root in self.products for x in self.forms.slopes_in(root)):
            operand, axis = self.forms.slopes[key]
            if axis not in self.grid.axes:
                message = "no field may multiply a derivative in time; give the product a"
                raise BadField(f"{message} definition, and that an equation", "equations")
            with np.errstate(all="ignore"):
                along = self.grid.axes[axis], self.grid.line(axis)
                self.values[key] = slopes_along(self.of(operand), *along, width)

    def of(self, root: Expr, changed: Mapping[Expr, Any] = {}) -> Array:
        values = {**self.values, **changed}
        if root in values:
            found = np.asarray(values[root], float)
        else:
            inputs, compiled = self.forms.compiled(root)
            found = compiled(*(values[each] for each in inputs))[0]
        return np.broadcast_to(found, self.grid.shape)

    def change_of(self, root: Expr, errors: Mapping[Expr, Any]) -> Array:
        """Bound what errors in the fields and the slopes can do to a product."""
        plain, inputs = self.of(root), self.forms.compiled(root)[0]
        moved = (self.of(root, {k: self.values[k] + errors[k]}) for k in inputs if k in errors)
        with np.errstate(all="ignore"):
            return np.asarray(sum((np.abs(each - plain) for each in moved), 0 * plain))

    def along(self, axes: Sequence[str], values: Array) -> Array:
        """Average over all axes but these, and put those in this order."""
        order = [self.grid.axes[axis] for axis in axes]
        if others := tuple(k for k in range(values.ndim) if k not in order):
            is_outside = self.lattice.is_outside
            shares = self.grid.weights() * (1 if is_outside is None else ~is_outside)
            with np.errstate(all="ignore"):
                values = (values * shares).sum(others) / shares.sum(others)
        return np.transpose(values, np.argsort(np.argsort(order)))


def by_grid(
    forms: WeakForms, products: Iterable[Expr], samples: Samples, lattices: Lattices
) -> dict[str, list[Expr]]:
    """Put each product with one of its fields, so that few values need interpolating."""
    axes = {name: len(lattices.of(each).grid.axes) for name, each in samples.items()}
    full = [name for name in samples if axes[name] == max(axes.values())]
    first_on = {samples[name].mesh: name for name in reversed(full)}
    groups: dict[str, list[Expr]] = {}
    for root in products:
        own = next((name for name in forms.names_in(root) if name in full), full[0])
        groups.setdefault(first_on[samples[own].mesh], []).append(root)
    return groups


def _moved(values: Array, source: Mesh, target: Mesh) -> Array:
    """Take a field to another grid, which may have more axes, as beside a background profile."""
    if source.has_points_of(target):
        return values
    if source.size == 1:
        return values.reshape(())
    if not (source.axes and source.axes.keys() <= target.axes.keys()):
        raise BadField("the fields are on points with different axes; give domain", "equations")
    shared = [target.axes[axis] for axis in source.axes]
    shape = tuple(size if k in shared else 1 for k, size in enumerate(target.shape))
    part = Mesh(shape, {axis: target.coordinates[axis] for axis in source.axes})
    return within_sign(interpolated(source, values, part, _MIXING_ORDER), values)

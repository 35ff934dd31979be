"""The values of formulas on a table's selected rows, and how precisely the table knows them."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from numbers import Real
from typing import Any

import numpy as np

from ...checks import InputError, Stopped
from ...core.phrases import listed
from ...core.reasons import result_for
from ...formulas.evaluation import largest_term, value_of, with_error
from ...formulas.formula import Formula
from ...inputs.quantities import split_unit
from ...inputs.tables.cells import is_number
from ...numerics.arrays import Array
from ...numerics.precision import looks_single
from ..cards.excerpts import Plot, series_plot
from ..cards.samples import Places, as_samples, first_not_finite, relative_round_off

_USUAL_DIGITS, _FEWEST_DIGITS = 6, 4  # %g prints six; some codes print four
_MOST_DIGITS_OF_SINGLE = 9
_SINGLE_ROUND_OFF = relative_round_off(np.float32(1))
_INSPECTED = 200  # values of a column, for the digits that it was printed with


class Rounding(Enum):
    """How coarsely a table's numbers are supposed to have been rounded."""

    USUAL = auto()  # to the digits that they show, and at least six
    SHORT = auto()  # to the digits that they show, if that is four or five
    SINGLE = auto()  # that, and worked out in single precision unless they show otherwise


class Columns:
    def __init__(
        self, table: Mapping[str, Any], parameters: Mapping[str, float], where: Formula | None
    ) -> None:
        self.table, self.parameters, self.where = table, parameters, where
        self.places = Places.of(table)
        self.arrays: dict[str, Array] = {}
        self.rows: Array | None = None  # those that `where` selects
        self.length = 0  # of the columns in `where`

    def numeric_names(self) -> list[str]:
        def is_numeric(column: Any) -> bool:
            value = split_unit(column).value
            if hasattr(value, "dtype") and value.dtype.kind != "O":
                return bool(value.dtype.kind in "fiuc")
            is_one = isinstance(value, str) or not isinstance(value, Iterable)
            items = [value] if is_one else list(value)
            return not items or not all(map(_is_word, items))

        return [name for name, column in self.table.items() if is_numeric(column)]

    def describe(self, index: int) -> str:
        """Say where the selected row of this index is."""
        return self.places.describe(index if self.rows is None else int(self.rows[index]))

    def plot(
        self, title: str, values: Array, wrong: Array, worst: int, bounds: Mapping[str, Any]
    ) -> Plot:
        return series_plot(title, values, wrong, worst, bounds, self.places, self.rows)

    def values(self, formula: Formula, like: Array | None = None) -> Array:
        """Evaluate a formula on the selected rows. There must be some, and all must be finite."""
        values = np.atleast_1d(value_of(formula.root, self._inputs(formula)))
        if like is not None:
            if values.size not in (1, like.size):
                message = f"{formula.text} has {values.size} rows, and is compared with {like.size}"
                raise InputError(message)
            values = np.broadcast_to(values, like.shape)
        if not values.size:
            why = f"no row has {self.where.text}" if self.where else "there are no rows"
            raise Stopped(result_for("no-samples", why))
        if bad := first_not_finite(values):
            why = bad.not_finite(formula.text, self.describe)
            plot = self.plot(formula.text, values, ~np.isfinite(values), bad.at, {})
            raise Stopped(result_for("non-finite", why, plots=[plot]))
        return values

    def size(self, formula: Formula) -> float:
        """Give the size of the formula's largest term in any row, which no cancelling hides."""
        return _largest(largest_term(formula.root, self._inputs(formula)))

    def noise(self, formula: Formula, rounding: Rounding, *, printed: bool = True) -> Any:
        """Bound what round-off, and if `printed` the digits left out, can do to a formula."""
        inputs, errors = self._inputs(formula), {}
        for name in inputs.keys() - self.parameters.keys():
            column = inputs[name]
            share, last_digit = _precision(column, rounding)
            errors[name] = share * np.abs(column) + (last_digit / 2 if printed else 0)
        return with_error(formula.root, inputs, errors)[1]

    def round_off(self, formula: Formula) -> float:
        """Bound the round-off by the whole column, as small values inherit it from large ones."""
        columns = (self._column(name) for name in formula.names if name in self.table)
        return max(map(relative_round_off, columns), default=0.0) * self.size(formula)

    def largest_elsewhere(self, formula: Formula) -> float:
        others = (name for name in self.numeric_names() if name not in formula.names)
        return max((_largest(self._column(name)) for name in others), default=0.0)

    def _column(self, name: str) -> Array:
        if name not in self.arrays:
            value = split_unit(self.table[name]).value
            samples = as_samples(name, [value] if isinstance(value, Real) else value)
            self.arrays[name] = samples.ravel()
        return self.arrays[name]

    def _inputs(self, formula: Formula) -> dict[str, Any]:
        if self.where is not None and self.rows is None:
            self._select(self.where)
        columns = self._whole(formula, self.length)
        if self.rows is not None:
            columns = {n: c[self.rows] if c.size == self.length else c for n, c in columns.items()}
        return {**self.parameters, **columns}

    def _whole(self, formula: Formula, length: int = 0) -> dict[str, Array]:
        columns = {name: self._column(name) for name in formula.names if name in self.table}
        # A single value beside columns is a constant; a list of one is a column cut short.
        sizes = {n: c.size for n, c in columns.items() if not isinstance(self.table[n], Real)}
        if len({*sizes.values(), *([length] if length else [])}) > 1:
            found = listed(f"{name} has {size}" for name, size in sizes.items())
            selecting = f", and those of where {length}" if length else ""
            raise InputError(f"the columns differ in length: {found}{selecting}")
        return columns

    def _select(self, where: Formula) -> None:
        columns = self._whole(where)
        if not columns:
            raise InputError("where uses no column")
        inputs = {**self.parameters, **columns}
        for side in (side for test in where.root.args for side in test.args):
            values = np.atleast_1d(value_of(side, inputs))
            if values.size and (bad := first_not_finite(values, np.isnan(values))):
                why = bad.not_finite(where.source(side), self.places.describe)
                plot = self.plot(where.source(side), values, np.isnan(values), bad.at, {})
                raise Stopped(result_for("non-finite", why, plots=[plot]))
        selected = value_of(where.root, inputs)
        self.rows, self.length = np.flatnonzero(selected), selected.size


def _is_word(item: Any) -> bool:
    return isinstance(item, bool | bytes) or (isinstance(item, str) and not is_number(item))


def _largest(values: Any) -> float:
    return float(np.max(np.abs(values), initial=0.0, where=np.isfinite(values)))


def _precision(column: Array, rounding: Rounding) -> tuple[float, float]:
    """Give a column's relative round-off, and the last digit printed of its largest value."""
    share = relative_round_off(column)
    inspected = np.abs(column[:: max(1, column.size // _INSPECTED)])
    sizes = [float(x) for x in inspected if 0 < x < math.inf]
    if not sizes:
        return share, 0.0
    shown = max(len(repr(size).partition("e")[0].replace(".", "").strip("0")) for size in sizes)
    if all(size.is_integer() for size in sizes) and any(size % 10 for size in sizes):
        # A count is exact; but %g prints whole numbers from 100,000 on.
        may_be_rounded = rounding != Rounding.USUAL and min(sizes) >= 1e5 and shown <= _USUAL_DIGITS
        return share, float(may_be_rounded)
    is_short = shown <= _MOST_DIGITS_OF_SINGLE
    is_widened = not is_short and looks_single(sizes)
    if is_widened or (is_short and rounding == Rounding.SINGLE):
        share = max(share, _SINGLE_ROUND_OFF)
    # Round numbers, as on a grid, only look as if they were printed short.
    if rounding == Rounding.USUAL or shown < _FEWEST_DIGITS:
        shown = max(shown, _USUAL_DIGITS)
    return share, 10.0 ** (math.floor(math.log10(_largest(column))) + 1 - shown)

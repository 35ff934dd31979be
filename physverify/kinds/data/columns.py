"""The values of formulas on a table's selected rows, and how precisely the table knows them."""

import copy
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Complex, Real
from typing import Any

import numpy as np

from ...checks import InputError, Stopped
from ...core.phrases import listed
from ...core.reasons import result_for
from ...formulas.evaluation import largest_term, value_of, with_error
from ...formulas.formula import Formula, named
from ...inputs.quantities import split_unit, unquoted
from ...inputs.tables.cells import LONG, NOT_FINITE, is_number
from ...numerics.arrays import Array
from ...numerics.sizes import row_sizes
from ..cards.excerpts import Plot, series_plot
from ..cards.samples import Places, as_samples, first_not_finite, relative_round_off
from .counts import are_counts, as_integers, keeps_whole
from .printing import ColumnDigits, Rounding

# As in 1+2j, 3 m and tensor(nan), but not in the words "inf norm" or "nan-test".
_STARTS_AS_A_NUMBER = re.compile(
    r"(?:b'|[\w.]*\(|\[)*\s*[-+]?"
    r"(?:\.?[0-9]|(?:nan|inf(?:inity)?)j?(?![a-z_/]|[0-9]{1,2}$|[- ](?!nan|inf)[a-z]{3}))",
    re.IGNORECASE,
)


class Columns:
    may_count = False  # whole numbers were written as such, and are no sums of rounded values

    def __init__(
        self, table: Mapping[str, Any], parameters: Mapping[str, float], where: Formula | None
    ) -> None:
        self.table, self.parameters, self.where = table, parameters, where
        self.places = Places.of(table)
        self.arrays: dict[str, Array] = {}
        self.sizes_of: dict[str, Array] = {}  # of each column's selected rows
        self.counts: dict[str, bool] = {}  # whether each column is exact
        self.rows: Array | None = None  # those that `where` selects
        self.length = 0  # of the columns in `where`

    def numeric_names(self) -> list[str]:
        return [name for name, column in self.table.items() if not _is_text(column)]

    def count_finite(self, name: str) -> int:
        """Test one column among all. It may be empty, or have other rows than those of `where`."""
        if self.where is not None and self.rows is None:
            self._select(self.where)
        if self.where is not None and len(_cells(self.table[name])) != self.length:
            return Columns(self.table, {}, None).count_finite(name)
        try:
            return self.require_finite(name)
        except Stopped as stopped:
            if stopped.result.reason != "no-samples":
                raise
            return 0

    def is_all_inf(self, name: str) -> bool:
        """Tell whether a column has only ever held `inf`, as the name of a norm would."""
        return all(str(cell).lower() == "inf" for cell in _cells(self.table[name]))

    def require_finite(self, name: str) -> int:
        """Test a column of any sort for NaN and infinity, and count the numbers in it."""
        written = self.table[name]
        if isinstance(written, str) and not _STARTS_AS_A_NUMBER.match(written):
            return 0
        column = split_unit(written).value
        is_nested = _is_nested(column)
        if not is_nested and not _is_text(column) and not _is_complex(column):
            return self.values(named(name)).size
        # Complex numbers, and those in text or in a cell of many, serve no formula. They can be
        # NaN all the same.
        if is_nested:
            rows = [column] if isinstance(column, Mapping) else _cells(column)
            found = [list(_numbers_within(row)) for row in rows]
            if not any(found):
                return 0
            cells = np.array([next((x for x in row if not math.isfinite(x)), 1.0) for row in found])
        elif (cells := np.ravel(column)).dtype.kind != "c":
            texts = list(map(str, cells.tolist()))
            if 2 * sum(bool(_STARTS_AS_A_NUMBER.match(text)) for text in texts) <= len(texts):
                return 0
            cells = np.array(list(map(_number_in, texts)))
        self.arrays[name] = np.abs(cells)
        try:
            return self.values(named(name)).size
        finally:
            del self.arrays[name]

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
            evidence = {"violations": bad.number}
            raise Stopped(result_for("non-finite", why, evidence=evidence, plots=[plot]))
        return values

    def is_exact(self, formula: Formula) -> bool:
        """Tell whether a formula is a whole number in every row, which nothing has rounded."""
        names = (name for name in formula.names if name not in self.parameters)
        is_whole = keeps_whole(formula, self.parameters)
        return self.may_count and is_whole and all(map(self._is_count, names))

    def with_all_digits(self, formula: Formula) -> Array:
        """Give the values, as integers if they are one column's: a double rounds them from 9e15."""
        values, name = self.values(formula), formula.root.text
        if formula.root.kind != "name" or not self._is_count(name):
            return values
        if (integers := as_integers(split_unit(self.table[name]).value)) is None:
            return values
        return integers if integers.size == values.size else integers[self.rows]

    def _is_count(self, name: str) -> bool:
        if name not in self.counts and self.may_count and name in self.table:
            integers = as_integers(split_unit(self.table[name]).value)
            is_text, others = self.places.lines is not None, self.table.values()
            self.counts[name] = are_counts(self._column(name), integers, is_text, others)
        return self.counts.get(name, False)

    def where_finite(self, formulas: Iterable[Formula]) -> "Columns | None":
        """Select the rows in which these formulas are finite, if there are any."""
        found = [np.isfinite(value_of(each.root, self._inputs(each))) for each in formulas]
        is_finite = np.logical_and.reduce(np.broadcast_arrays(*map(np.atleast_1d, found)))
        if not is_finite.any():
            return None
        rest = copy.copy(self)
        rest.rows = np.flatnonzero(is_finite) if self.rows is None else self.rows[is_finite]
        rest.length, rest.sizes_of = self.length or is_finite.size, {}
        return rest

    def terms(self, formula: Formula) -> Array:
        """Give each row's largest term. It has the sign of the value, unless the terms cancel."""
        inputs = self._inputs(formula)
        sizes, values = largest_term(formula.root, inputs), value_of(formula.root, inputs)
        return np.atleast_1d(np.where(values < -sizes / 2, -sizes, sizes))

    def sizes(self, formula: Formula) -> Array:
        """Give the size that each row's tolerance is a share of, which no cancelling hides."""
        return row_sizes(self.terms(formula))

    def noise(
        self, formula: Formula, rounding: Rounding, *, printed: bool = True, is_lent: Any = True
    ) -> Any:
        """Bound what round-off, and if `printed` the digits left out, can do to a formula.

        Where `is_lent`, a small value is taken to be no surer than the rest of its column.
        """
        inputs, errors = self._inputs(formula), {}
        for name in inputs.keys() - self.parameters.keys():
            column = inputs[name]
            if np.any(is_lent) and name not in self.sizes_of:
                self.sizes_of[name] = row_sizes(column)
            sizes = np.where(is_lent, self.sizes_of.get(name, 0.0), np.abs(column))
            share, last_digit = ColumnDigits.of(column).precision(sizes, rounding)
            if self._is_count(name):
                # %g writes whole numbers of up to six digits, and none that are long.
                share, last_digit = 0.0, last_digit * (np.abs(column).max(initial=0) < LONG)
            errors[name] = share * np.abs(column) + (last_digit / 2 if printed else 0)
        return with_error(formula.root, inputs, errors)[1]

    def round_off(self, formula: Formula) -> float:
        """Give the share of a formula's size that the types of its columns leave in doubt."""
        columns = (self._column(name) for name in formula.names if name in self.table)
        return max(map(relative_round_off, columns), default=0.0)

    def largest_elsewhere(self, formula: Formula) -> float:
        others = (name for name in self.numeric_names() if name not in formula.names)
        real = (name for name in others if not _is_complex(self.table[name]))
        real = (name for name in real if not _is_nested(split_unit(self.table[name]).value))
        sizes = (row_sizes(self._column(name)) for name in real)
        return max((float(each.min()) for each in sizes if each.size), default=0.0)

    def _column(self, name: str) -> Array:
        if name not in self.arrays:
            value = unquoted(split_unit(self.table[name]).value)
            if value is None:
                raise InputError(f"{name} is empty; give it a value, or name the columns to check")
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
        sizes = {n: c.size for n, c in columns.items() if not isinstance(self.table[n], Real | str)}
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


def _cells(column: Any) -> Any:
    value = split_unit(column).value
    if hasattr(value, "dtype"):
        return np.ravel(value)
    is_one = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _is_nested(column: Any) -> bool:
    """Tell whether a column holds records, or cells of several values."""
    if hasattr(column, "dtype") and getattr(column.dtype, "kind", "") != "O":
        return bool(getattr(column.dtype, "names", None))
    types = set(map(type, _cells(column)))
    is_many = any(issubclass(each, Mapping | list | np.ndarray) or each is tuple for each in types)
    return is_many or isinstance(column, Mapping)


def _numbers_within(item: Any) -> Iterator[float]:
    item = split_unit(item).value
    item = item.tolist() if hasattr(item, "tolist") else item
    if isinstance(item, list) and set(map(type, item)) == {float}:
        yield from item
    elif isinstance(item, Mapping | list | tuple):
        for each in item.values() if isinstance(item, Mapping) else item:
            yield from _numbers_within(each)
    elif item is None or isinstance(item, Complex):
        if not isinstance(item, bool):
            yield math.nan if item is None else 1.0 if isinstance(item, int) else float(abs(item))
    elif _STARTS_AS_A_NUMBER.match(str(item)):
        yield _number_in(str(item))


def _is_text(column: Any) -> bool:
    cells = _cells(column)
    if hasattr(cells, "dtype") and cells.dtype.kind != "O":
        return cells.dtype.kind not in "fiuc"
    return any(map(_is_word, cells)) and all(cell is None or _is_word(cell) for cell in cells)


def _is_complex(column: Any) -> bool:
    if hasattr(column, "dtype"):
        return bool(column.dtype.kind == "c")
    return complex in map(type, _cells(column))


def _number_in(text: str) -> float:
    """Stand in for the number that some text holds: NaN, infinity, or else 1."""
    if found := NOT_FINITE.search(text):
        return math.inf if "inf" in found[0].lower() else math.nan
    return 1.0


def _is_word(item: Any) -> bool:
    """Tell whether a cell is text, or another thing that is no number, such as a reference."""
    if isinstance(item, str):
        return not is_number(item)
    is_numeric = hasattr(item, "__float__") or isinstance(item, Complex | Iterable | None)
    return isinstance(item, bool | bytes) or not is_numeric

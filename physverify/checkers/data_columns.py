"""The values of formulas on a table's selected rows, and how precisely the table knows them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..cards.samples import (
    Array,
    Places,
    as_samples,
    describe_not_finite,
    first_not_finite,
    relative_round_off,
)
from ..checks import InputError
from ..mathematics.evaluation import largest_term, value_of, with_error
from ..mathematics.formula import Formula
from ..phrases import listed
from ..quantities import split_unit

USUAL_DIGITS, FEWEST_DIGITS = 6, 4  # %g prints six; some codes print four
_TRUE_DIGITS_OF_SINGLE, _MOST_DIGITS_OF_SINGLE = 7, 9
_INSPECTED = 200  # values of a column, for the digits that it was printed with


class Untestable(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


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
            if hasattr(value, "dtype"):
                return bool(value.dtype.kind in "fiuc")
            items = value if isinstance(value, list | tuple) else [value]
            return not items or any(
                isinstance(item, Real | list | tuple | None) and not isinstance(item, bool)
                for item in items
            )

        return [name for name, column in self.table.items() if is_numeric(column)]

    def describe(self, index: int) -> str:
        """Where the selected row of this index is."""
        return self.places.describe(index if self.rows is None else int(self.rows[index]))

    def values(self, formula: Formula, like: Array | None = None) -> Array:
        """On the selected rows, of which there must be some; every value must be finite."""
        values = np.atleast_1d(value_of(formula.root, self._inputs(formula)))
        if like is not None:
            if values.size not in (1, like.size):
                raise InputError(
                    f"{formula.text} has {values.size} rows, and is compared with {like.size}"
                )
            values = np.broadcast_to(values, like.shape)
        if not values.size:
            why = f"no row has {self.where.text}" if self.where else "there are no rows"
            raise Untestable("no-samples", why)
        if bad := first_not_finite(values):
            raise Untestable("non-finite", describe_not_finite(formula.text, bad, self.describe))
        return values

    def size(self, formula: Formula) -> float:
        """That of its largest term in any row, which does not vanish when terms cancel."""
        return _largest(largest_term(formula.root, self._inputs(formula)))

    def noise(self, formula: Formula, fewest_digits: int | None = None) -> Any:
        """What round-off can do to the formula, and with `fewest_digits`, rounding in print too."""
        inputs, errors = self._inputs(formula), {}
        for name in inputs.keys() - self.parameters.keys():
            column = inputs[name]
            errors[name] = relative_round_off(column) * np.abs(column)
            if fewest_digits:
                errors[name] = errors[name] + _print_rounding(column, fewest_digits)
        return with_error(formula.root, inputs, errors)[1]

    def round_off(self, formula: Formula) -> float:
        """On the scale of the whole column, as a value near zero inherits it from larger ones."""
        columns = (self._column(name) for name in formula.names if name in self.table)
        return max(map(relative_round_off, columns), default=0.0) * self.size(formula)

    def largest_elsewhere(self, formula: Formula) -> float:
        others = (name for name in self.numeric_names() if name not in formula.names)
        return max((_largest(self._column(name)) for name in others), default=0.0)

    def _column(self, name: str) -> Array:
        if name not in self.arrays:
            value = split_unit(self.table[name]).value
            self.arrays[name] = as_samples(
                name, [value] if isinstance(value, Real) else value
            ).ravel()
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
        if len({*sizes.values(), *[length] * bool(length)}) > 1:
            found = listed(f"{name} has {size}" for name, size in sizes.items())
            raise InputError(
                f"the columns differ in length: {found}"
                + f", and where has {length}" * bool(length)
            )
        return columns

    def _select(self, where: Formula) -> None:
        columns = self._whole(where)
        if not columns:
            raise InputError("where uses no column")
        for name, column in columns.items():
            if column.size and (bad := first_not_finite(column, np.isnan(column))):
                raise Untestable("non-finite", describe_not_finite(name, bad, self.places.describe))
        selected = value_of(where.root, {**self.parameters, **columns})
        self.rows, self.length = np.flatnonzero(selected), selected.size


def _largest(values: Any) -> float:
    return float(np.max(np.abs(values), initial=0.0, where=np.isfinite(values)))


def _print_rounding(column: Array, fewest_digits: int) -> float:
    """Half of the last digit of the largest value, going by how many digits the column shows.

    Round numbers look as if they were printed short, so no fewer than `fewest_digits` are assumed.
    """
    largest = _largest(column)
    inspected = np.abs(column[:: max(1, column.size // _INSPECTED)])
    sizes = [float(x) for x in inspected if 0 < x < math.inf]
    if not sizes or all(size.is_integer() and size < 2**53 and size % 10 for size in sizes[-3:]):
        return 0.0  # a count is exact
    shown = max(len(f"{size!r}".partition("e")[0].replace(".", "").strip("0")) for size in sizes)
    if fewest_digits < USUAL_DIGITS and shown <= _MOST_DIGITS_OF_SINGLE:
        shown = min(shown, _TRUE_DIGITS_OF_SINGLE)  # nothing shows that the code is not single
    return float(0.5 * 10.0 ** (math.floor(math.log10(largest)) + 1 - max(shown, fewest_digits)))

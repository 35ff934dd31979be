"""Tables in JSON and YAML: a mapping of columns, or a list of rows."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ...core.phrases import listed, shown
from ..documents import Document, Path, read_data
from ..shapes import field_name
from .cells import Spelling, is_number
from .table import MAX_COLUMNS, Found, Table, distinct_names


def in_document(file: str) -> list[Found]:
    return in_data(read_data(file))


def in_data(document: Document) -> list[Found]:
    return list(_tables(document, document.data, ()))


def _tables(document: Document, data: Any, path: Path) -> Iterator[Found]:
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, list) and data:
        rows = _by_column(document, data, path)
        yield Found(list(rows), partial(_table, document, rows, path))
    elif isinstance(data, dict):
        nested = {key: x for key, x in data.items() if isinstance(x, dict) or _holds_rows(x)}
        # pandas' "split" form, and LAMMPS' YAML, keep the names beside the rows.
        names = data.get("columns", data.get("keywords"))
        if isinstance(names, list) and "data" in nested and isinstance(data["data"], list):
            yield from _tables(document, [names, *data["data"]], (*path, "data"))
            return
        columns = {key: x for key, x in data.items() if isinstance(x, list) and key not in nested}
        if not columns and not nested and not path:
            columns = {key: [value] for key, value in data.items()}
        if columns:
            yield Found(list(columns), partial(_table, document, columns, path))
        for key, value in nested.items():
            yield from _tables(document, value, (*path, key))


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _by_column(document: Document, rows: list[Any], path: Path) -> dict[str, list[Any]]:
    first = rows[0]
    if not isinstance(first, list | dict):
        return {"1": rows}
    if len(first) > MAX_COLUMNS:
        raise document.error(f"a table may have {MAX_COLUMNS:,} columns; split this one", path)
    for index, row in enumerate(rows):
        alike = type(row) is type(first) and len(row) == len(first)
        if not alike or (isinstance(row, dict) and row.keys() != first.keys()):  # type: ignore[union-attr]
            wanted = listed(first) if isinstance(first, dict) else f"{len(first)} values"
            message = f"row {index + 1} is {shown(row)}, and the first has {wanted}"
            raise document.error(message, (*path, index))
    if isinstance(first, dict):
        return {key: [row[key] for row in rows] for key in first}
    named = all(isinstance(cell, str) and not is_number(cell) for cell in first)
    names, _ = distinct_names(first if named else [""] * len(first))
    return {name: [row[index] for row in rows[named:]] for index, name in enumerate(names)}


def _table(document: Document, columns: Mapping[str, list[Any]], path: Path) -> Table:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        sizes = listed(f"{name} has {length}" for name, length in lengths.items())
        shortest = min(lengths, key=lengths.__getitem__)
        raise document.error(f"the columns differ in length: {sizes}", (*path, shortest))
    arrays = {name: _array(document, column, (*path, name)) for name, column in columns.items()}
    return Table(arrays, document.file)


def _array(document: Document, column: list[Any], path: Path) -> Any:
    types = set(map(type, column))
    if types <= {str, bool} and types and not any(is_number(str(cell)) for cell in column):
        return np.array(column, dtype=bool if types == {bool} else object)
    spelling = Spelling([], None)
    numbers = []
    for index, cell in enumerate([] if types <= {float} else column):
        try:
            if type(cell) in (int, float):
                numbers.append(float(cell))
            else:
                numbers.append(spelling.value("" if cell is None else str(cell)))
        except (ValueError, OverflowError):
            what = "empty" if cell is None else f"{shown(cell)}, which is not a number"
            message = f"row {index + 1} of {field_name(path)} is {what}; mend it"
            raise document.error(message, (*path, index)) from None
    return np.array(numbers or column, dtype=float)

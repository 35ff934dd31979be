"""Read the tables that simulation codes write. docs/data.md says what is understood."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from .. import documents
from ..checks import InputError
from ..phrases import counted, listed
from .table import MAX_BYTES, Found, Table

# suffix -> the module and function that find the tables; any other file is text
_FORMATS = {
    **dict.fromkeys((".json", *documents.YAML_SUFFIXES), ("structured", "in_document")),
    **dict.fromkeys((".npy", ".npz"), ("arrays", "in_numpy")),
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".he5"), ("arrays", "in_hdf5")),
    **dict.fromkeys((".nc", ".nc4", ".cdf", ".netcdf"), ("arrays", "in_netcdf")),
}


def read_table(path: str | os.PathLike[str], table: int | None = None) -> Table:
    """The columns of a file's `table`-th table, counted from 1, by name.

    With no `table` it is the first. Whatever was left out or assumed gives a warning.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_table needs a path, not a {type(path).__name__}")
    file = os.fspath(path)
    found = find_tables(file)
    chosen = numbered(found, 1 if table is None else table, file).load()
    if table is None and len(found) > 1:
        chosen.notes.append(f"this is the first of {len(found)} tables; table=N picks another")
    for note in chosen.notes:
        warnings.warn(f"{file}: {note}", stacklevel=2)
    return chosen


def is_text(file: str) -> bool:
    return os.path.splitext(file)[1].lower() not in _FORMATS


def find_tables(file: str, name: str | None = None) -> list[Found]:
    """`name` stands for a temporary text file in messages."""
    try:
        documents.check_size(file, MAX_BYTES)
        if is_text(file):
            return import_module(".text", __name__).in_text(file, name or file)  # type: ignore[no-any-return]
        module, function = _FORMATS[os.path.splitext(file)[1].lower()]
        found: list[Found] = getattr(import_module(f".{module}", __name__), function)(file)
    except OSError as problem:
        raise documents.unreadable(file, problem) from None
    return found


def choose(
    found: Sequence[Found], table: int | str | None, fits: Callable[[list[str]], bool], file: str
) -> Table:
    """The table asked for, or else the only one whose columns fit. A gate does not guess."""
    if table is None:
        fitting = [number for number, each in enumerate(found, 1) if fits(each.names)]
        if len(fitting) != 1 and len(found) > 1:
            have = f"tables {listed(fitting)} have" if fitting else "none of its tables has"
            raise InputError(
                f"{file} is ambiguous: {have} the columns needed; choose one with table: N, "
                f"or --table N\n{overview(found)}"
            )
        table = fitting[0] if fitting else 1
    return numbered(found, len(found) if table == "last" else table, file).load()


def numbered(found: Sequence[Found], number: Any, file: str) -> Found:
    if not found:
        raise documents.error_at(file, 1, "there is no table here: no row of numbers was found")
    if not hasattr(number, "__index__") or number is True or not 1 <= int(number) <= len(found):
        raise InputError(
            f"{file} has {counted(len(found), 'table')}, counted from 1, and none is number "
            f"{number!r}\n{overview(found)}"
        )
    return found[int(number) - 1]


def overview(found: Sequence[Found]) -> str:
    return "\n".join(
        f"table {number}{f', from line {each.line}' * bool(each.line)}: {listed(each.names)}"
        for number, each in enumerate(found[:10], 1)
    )

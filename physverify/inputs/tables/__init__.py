"""Read the tables that simulation codes write. docs/tables.md says what is understood."""

import os
import warnings
from collections.abc import Collection, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from ...checks import InputError
from ...core.locations import Location
from ...core.phrases import counted, listed
from .. import documents
from .formats import ARRAYS, DOCUMENT, DUMP, format_of, refuse_other_formats
from .table import MAX_BYTES, Found, Table, Wanted

__all__ = ["Wanted", "choose", "find_tables", "read_table", "tables_by_number"]

# format -> the module and function that find its tables; fields.flat has the others, but for text
_FORMATS = {
    DOCUMENT: ("structured", "in_document"),
    "NumPy": ("arrays", "in_numpy"),
    "HDF5": ("arrays", "in_hdf5"),
    "NetCDF": ("arrays", "in_netcdf"),
}


def read_table(path: str | os.PathLike[str], table: int | None = None) -> Table:
    """Read the columns of a file's `table`-th table, counted from 1, by name.

    With no `table` it is the first. Whatever was left out or assumed gives a warning.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_table needs a path, not a {type(path).__name__}")
    file = os.fspath(path)
    found = find_tables(file) if table is None else tables_by_number(file, table)
    chosen = numbered(found, 1 if table is None else table, file).load().without_gaps()
    # A caller's arithmetic would overflow in integers.
    chosen |= {name: chosen[name].astype(float) for name in chosen.integers}
    if format_of(file) in ARRAYS:
        chosen.elsewhere = partial(_whole_field, file)
    if table is None and len(found) > 1:
        chosen.notes.append(f"this is the first of {len(found)} tables; table=N picks another")
    for note in chosen.notes:
        warnings.warn(f"{file}: {note}", stacklevel=2)
    return chosen


def find_tables(file: str, name: str | None = None, *, as_text: bool = False) -> list[Found]:
    """Find the tables in a file. `name` stands for a temporary text file in messages."""
    try:
        documents.check_size(file, MAX_BYTES)
        kind = "" if as_text else format_of(file)
        if not kind:
            refuse_other_formats(file, name or file)
            return import_module(".text", __name__).in_text(file, name or file)  # type: ignore[no-any-return]
        if kind not in _FORMATS:
            return _of_fields(file)
        module, function = _FORMATS[kind]
        found: list[Found] = getattr(import_module(f".{module}", __name__), function)(file)
    except OSError as problem:
        raise documents.unreadable(file, problem) from None
    return found


def tables_by_number(file: str, number: Any) -> list[Found]:
    """Find the tables as `table` counts them: a dump's by frame, and fields after plain arrays."""
    kind = format_of(file)
    found = find_tables(file, as_text=kind == DUMP)
    is_beyond = kind in ARRAYS and isinstance(number, int) and number > len(found)
    return found + _of_fields(file) if is_beyond else found


def _of_fields(file: str) -> list[Found]:
    from ..fields.flat import flat_tables

    return flat_tables(file)


def _whole_field(file: str, name: str) -> Any:
    from ..fields.flat import flat_tables

    for found in flat_tables(file, only=[name]):
        if name in found.names:
            return found.load()[name]
    raise KeyError(name)


def choose(found: Sequence[Found], table: int | str | None, wanted: Wanted, file: str) -> Table:
    """Load the table asked for, or else the columns wanted from any table, but never guess."""
    asked = set[str | int](wanted.names)  # a spec may pick a column by its number
    if table == "all" and len(found) > 1:
        chosen = _joined(found, asked, wanted.everything, file)
    elif table is not None or len(found) < 2:
        last = table in ("last", "all")
        chosen = numbered(found, len(found) if last else table or 1, file).load()
        if len(found) > 1:  # the rest of the file was left out on purpose
            chosen.not_finite = []
    else:
        chosen = _with_columns(found, wanted, file)
    used = {name for number, name in enumerate(chosen, 1) if name in asked or number in asked}
    return chosen.without_gaps(None if wanted.everything or not used else used)


def _with_columns(found: Sequence[Found], wanted: Wanted, file: str) -> Table:
    shares = [[name for name in each.names if name in wanted.names] for each in found]
    used = [each.names for each in found] if wanted.everything else shares
    names = [name for each in used for name in each]
    if names and len(set(names)) == len(names):
        pairs = list(zip(found, used, strict=True))
        merged = _merged([each.load() for each, some in pairs if some], used)
        if others := [each.line for each, some in pairs if each.line and not some]:
            merged.notes.append(f"other tables were not checked, from line {listed(others)}")
        return merged
    most = max(map(len, shares))
    best = [number for number, share in enumerate(shares, 1) if len(share) == most]
    if len(best) > 1 and (most or not wanted.everything):
        why = f"tables {listed(best)} have" if most else "no table has"
        join = "; or join them, as after a restart, with table: all" if most else ""
        raise InputError(
            f"{file} is ambiguous: {why} the columns needed; choose one with table: N, "
            f"or --table N{join}\n{overview(found)}"
        )
    chosen = found[best[0] - 1].load()
    chosen.others = [each for number, each in enumerate(found, 1) if number != best[0]]
    if most:
        but = ", but for being finite" if wanted.everything else ""
        why = "it has the most of the columns"
        chosen.notes.append(f"only table {best[0]} of {len(found)} was checked{but}, as {why}")
    return chosen


def _merged(tables: list[Table], used: list[list[str]]) -> Table:
    if len(tables) == 1:
        return tables[0]
    merged = Table({}, tables[0].file)
    for table, names in zip(tables, filter(None, used), strict=True):
        columns = {name: table[name] for name in names if name in table}
        # Beside other tables, a single row holds constants.
        merged |= {name: each[0] if len(each) == 1 else each for name, each in columns.items()}
        merged.units |= table.units
        merged.notes += table.notes
        merged.gaps |= table.gaps
        merged.placeholders |= table.placeholders
    merged.not_finite = _strays(tables)
    return merged


def _joined(found: Sequence[Found], asked: set[str | int], everything: bool, file: str) -> Table:
    """Put the tables that have the columns asked for one after the other."""
    shares: list[Collection[str]] = [{n for n in each.names if n in asked} for each in found]
    is_by_number = any(isinstance(name, int) for name in asked)
    if everything and not is_by_number and not any(shares):
        return _with_columns(found, Wanted((), everything), file)
    if is_by_number or not any(shares):
        shares = [each.names for each in found]
    numbers = [number for number, share in enumerate(shares, 1) if share]
    # To leave out a table that has only some of the columns would leave its rows unchecked.
    if odd := [n for n in numbers if shares[n - 1] != shares[numbers[0] - 1]]:
        raise InputError(
            f"tables {numbers[0]} and {odd[0]} of {file} cannot be joined, as they do not both "
            f"have the columns needed; check the columns that they share in an entry of their own, "
            f"by name, or choose one with table: N\n{overview(found)}"
        )
    tables = [found[number - 1].load() for number in numbers]
    joined = Table({}, tables[0].file)
    for name in (name for name in tables[0] if all(name in each for each in tables)):
        units = sorted({each.units[name] for each in tables if name in each.units})
        if units[1:] and name in shares[numbers[0] - 1]:
            raise InputError(f"{file} has {name} in {listed(units)}; choose one with table: N")
        joined[name] = np.concatenate([each[name] for each in tables])
    if all(each.lines is not None for each in tables):
        joined.lines = np.concatenate([each.lines for each in tables])
    joined.others = [each for each, share in zip(found, shares, strict=True) if not share]
    if lines := [each.line for each in joined.others if each.line]:
        but = ", but for being finite" if everything else ""
        joined.notes.append(f"other tables were not checked{but}, from line {listed(lines)}")
    for table in tables:
        joined.units |= table.units
        joined.notes += table.notes
        joined.gaps = table.gaps | joined.gaps
        if rest := {name: table[name] for name in table if name not in joined}:
            joined.others.append(
                Found(list(rest), partial(Table, rest, table.file, lines=table.lines))
            )
    joined.not_finite = _strays(tables)
    return joined


def _strays(tables: list[Table]) -> list[str]:
    return list(dict.fromkeys(place for table in tables for place in table.not_finite))


def numbered(found: Sequence[Found], number: Any, file: str) -> Found:
    if not found:
        place = Location(file) if os.path.isfile(file) else None
        raise InputError(f"there is no table in {file}: no row of numbers was found", place)
    if not hasattr(number, "__index__") or number is True or not 1 <= int(number) <= len(found):
        raise InputError(
            f"{file} has {counted(len(found), 'table')}, counted from 1, and none is number "
            f"{number!r}\n{overview(found)}"
        )
    return found[int(number) - 1]


def overview(found: Sequence[Found]) -> str:
    places = (f", from line {each.line}" if each.line else "" for each in found)
    return "\n".join(
        f"table {number}{place}: {listed(each.names)}"
        for number, (each, place) in enumerate(zip(found[:10], places, strict=False), 1)
    )

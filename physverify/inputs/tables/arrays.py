"""Tables in files of named arrays: NumPy's, HDF5 and NetCDF."""

import contextlib
import math
import mmap
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...checks import InputError
from ..documents import error_at
from .table import MAX_BYTES, Found, Table

_WIDEST_MATRIX = 10_000  # columns; a wider array is a field, as one of three dimensions is
_MOST_DATASETS = 1_000_000  # links can lead to one group by countless paths
_PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value")  # by the CF conventions


class _Array(NamedTuple):
    """What is known of an array before it is read."""

    name: str
    shape: tuple[int, ...]
    dtype: Any
    axis: object  # arrays that share it share a table
    unit: str = ""
    is_field: bool = False
    packing: Mapping[str, Any] = {}  # the attributes that say how its values were stored


Opener = Callable[[], contextlib.AbstractContextManager[Mapping[str, Any]]]


def in_numpy(file: str) -> list[Found]:
    with _named_faults(file, "a NumPy file without pickles"):
        if not zipfile.is_zipfile(file):
            array = np.load(file, mmap_mode="r", allow_pickle=False)
            whole = _Array("", array.shape, array.dtype, None)
            return _grouped(file, [whole], lambda: contextlib.nullcontext({"": array}))
        with zipfile.ZipFile(file) as archive:
            arrays = [_described(archive, name) for name in archive.namelist()]
    return _grouped(file, arrays, lambda: np.load(file, allow_pickle=False))


def _described(archive: zipfile.ZipFile, name: str) -> _Array:
    with archive.open(name) as stream:
        old = np.lib.format.read_magic(stream) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(stream)
    if dtype.hasobject:
        raise ValueError(f"{name} holds pickled objects")
    return _Array(name.removesuffix(".npy"), shape, dtype, shape[:1])


def in_hdf5(file: str) -> list[Found]:
    h5py = _extra("h5py", file)
    arrays, lost = [], []
    with _named_faults(file, "HDF5"), h5py.File(file, "r") as opened:
        for count, (name, item) in enumerate(_linked(h5py, opened, "", ())):
            if count > _MOST_DATASETS:
                raise error_at(file, 1, f"it has over {_MOST_DATASETS:,} datasets; split it")
            if item is None or (isinstance(item, h5py.Dataset) and _lacks_a_source(item)):
                lost.append(Found([name], partial(_refuse_link, file, name)))
            elif isinstance(item, h5py.Dataset) and item.shape is not None:
                unit = item.attrs.get("units", item.attrs.get("unit", ""))
                unit = unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)
                axis = (name.rpartition("/")[0], item.shape[:1])
                packing = {key: item.attrs[key] for key in _PACKING if key in item.attrs}
                shape, dtype = (
                    item.shape + item.dtype.shape,
                    item.dtype.base,
                )  # a cell may be a vector
                arrays.append(_Array(name, shape, dtype, axis, unit, packing=packing))
    return _grouped(file, arrays, lambda: h5py.File(file, "r")) + lost


def _linked(h5py: Any, group: Any, path: str, above: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    """Yield all that a group leads to, by soft and external links too. A broken link gives None."""
    for name in sorted(group):
        item = group.get(name)
        yield path + name, item
        if isinstance(item, h5py.Group) and item not in (group, *above):
            yield from _linked(h5py, item, f"{path}{name}/", (group, *above))


def _lacks_a_source(dataset: Any) -> bool:
    """Tell whether a virtual dataset has lost a file, whose part would read as zeros."""
    folder = os.path.dirname(dataset.file.filename)
    names = [each.file_name for each in dataset.virtual_sources()] if dataset.is_virtual else []
    named = (name for name in names if "%" not in name)  # a pattern stands for those that exist
    return not all(os.path.exists(os.path.join(folder, n)) or os.path.exists(n) for n in named)


def _refuse_link(file: str, name: str) -> Table:
    raise error_at(file, 1, f"{name} links to data that is missing; put its file beside this one")


def in_netcdf(file: str) -> list[Found]:
    """Find a table for each dimension of a NetCDF file, that of the records first."""
    netcdf = _extra("netCDF4", file)
    # An absolute path, since the library would fetch a name that looks like a URL.
    opener = partial(netcdf.Dataset, os.path.abspath(file))
    with _named_faults(file, "NetCDF"), opener() as opened:
        if opened.data_model.startswith("NETCDF3") and _is_cut_short(netcdf, file):
            raise error_at(file, 1, "the file ends before its data does; write it again")
        groups, ranked = [opened], []
        for group in groups:
            groups += group.groups.values()
            for name, variable in group.variables.items():
                array = _Array(
                    f"{group.path}/{name}".lstrip("/"),
                    variable.shape,
                    np.dtype(variable.dtype),
                    (group.path, variable.dimensions),
                    str(getattr(variable, "units", "")),
                    is_field=variable.ndim > 1,
                )
                records = variable.ndim == 1 and variable.get_dims()[0].isunlimited()
                ranked.append((not records, array))
    return _grouped(file, [array for _, array in sorted(ranked, key=lambda pair: pair[0])], opener)


def _is_cut_short(netcdf: Any, file: str) -> bool:
    """Tell whether a classic file ends early: it reads as zeros from disk, but not from memory."""

    def last_values(content: Any) -> list[bytes]:
        with netcdf.Dataset("copy", memory=content) as opened:
            opened.set_auto_maskandscale(False)
            filled = (each for each in opened.variables.values() if each.size)
            return [np.asarray(each[(-1,) * each.ndim]).tobytes() for each in filled]

    with open(file, "rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        last_values(content)
        return False
    except RuntimeError:
        return True
    except OSError:  # it reads a header in blocks, which may reach past the end of a small file
        low, high = (last_values(content[:] + filler * 2**20) for filler in (b"\0", b"\1"))
        return low != high


def _extra(module: str, file: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        message = f"reading {file} needs {module}; run `pip install {module}` where physverify is"
        raise InputError(message) from None


@contextlib.contextmanager
def _named_faults(file: str, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as problem:  # each library has its own types for a damaged file
        why = "it holds Python objects" if "pickle" in str(problem) else str(problem)[:200]
        raise error_at(file, 1, f"this is not {kind}, or it is damaged: {why}") from None


def _grouped(file: str, arrays: list[_Array], opener: Opener) -> list[Found]:
    """Group arrays as tables: columns, then single values as a row, then each field as a column."""
    tables: dict[tuple[int, object], list[_Array]] = {}
    for array in arrays:
        if array.dtype.kind != "V" or array.dtype.names:
            wide = len(array.shape) > 2 or math.prod(array.shape[1:]) > _WIDEST_MATRIX
            array = array._replace(is_field=array.is_field or wide)
            key = (2, array.name) if array.is_field else (0, array.axis) if array.shape else (1, "")
            tables.setdefault(key, []).append(array)
    ordered = [tables[key] for key in sorted(tables, key=lambda key: key[0])]
    names = [[name for array in each for name in _names(array)] for each in ordered]
    return [Found(names[i], partial(_load, file, each, opener)) for i, each in enumerate(ordered)]


def _names(array: _Array) -> list[str]:
    if array.dtype.names:
        return list(array.dtype.names)
    if array.is_field or len(array.shape) < 2:
        return [array.name or "1"]
    prefix = f"{array.name}_" if array.name else ""
    return [f"{prefix}{number + 1}" for number in range(array.shape[1])]


def _unpacked(values: Any, packing: Mapping[str, Any]) -> Any:
    if not packing or values.dtype.kind not in "fiu":
        return values
    scale, offset, *missing = (np.ravel(packing.get(key, [])) for key in _PACKING)
    values = np.ma.masked_where(np.isin(values, np.concatenate(missing)), values)
    if scale.size or offset.size:
        precision = np.result_type(np.float32, *(each for each in (scale, offset) if each.size))
        values = values.astype(np.result_type(values, precision)) * scale.prod() + offset.sum()
    return values


def _load(file: str, arrays: list[_Array], opener: Opener) -> Table:
    if sum(math.prod(array.shape) * array.dtype.itemsize for array in arrays) > MAX_BYTES:
        raise error_at(file, 1, f"this table unpacks to over {MAX_BYTES // 2**30} GiB; split it")
    table = Table({}, file)
    with _named_faults(file, "a file of arrays"), opener() as opened:
        for array in arrays:
            values, names = _unpacked(opened[array.name][...], array.packing), _names(array)
            if np.ma.is_masked(values) and values.dtype.kind in "fiu":
                table.notes.append(f"{array.name} has missing values, which were read as NaN")
                values = np.ma.filled(values.astype(np.result_type(values, np.float32)), np.nan)
            values = np.array(values)
            if array.dtype.names:
                columns = [values[name].ravel() for name in names]
            else:
                columns = list(values.reshape(-1, len(names)).T) if names else []
            for name, column in zip(names, columns, strict=True):
                name = f"{array.name}/{name}" if name in table else name
                table[name] = column
                if array.unit:
                    table.units[name] = array.unit
    return table

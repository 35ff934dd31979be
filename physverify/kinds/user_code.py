"""Call the project's functions. This may run under its interpreter, which has only numpy."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from ..checks import InputError
from ..phrases import did_you_mean
from ..quantities import split_unit
from ..shapes import matching

FUNCTION = matching(r"^[^:\s][^:]*:[\w.]+$", "module:function")


def returned(folder: str, name: str, args: Any) -> Any:
    with _function(folder, name) as function:
        return _plain(function(**args) if isinstance(args, Mapping) else function(*args or ()))


def sampled(folder: str, name: str, *arguments: Any) -> Any:
    from ..cards.formulas import call_on

    with _function(folder, name) as function:
        return _plain(call_on(function, *arguments))


@contextlib.contextmanager
def _function(folder: str, name: str) -> Iterator[Callable[..., Any]]:
    """The function, with the spec's folder as the working one."""
    path, _, attributes = name.rpartition(":")
    inner, module = os.path.split(path.removesuffix(".py"))
    with contextlib.chdir(folder or os.curdir):
        if (search := os.path.abspath(inner)) not in sys.path:
            sys.path.insert(0, search)
        sys.argv = [path]
        try:
            found: Any = import_module(module)
        except ModuleNotFoundError as problem:
            if not f"{module}.".startswith(f"{problem.name}."):
                raise  # it is there, and imports something that is not
            raise InputError(f"there is no module {module} in {search}, or installed") from None
        for attribute in attributes.split("."):
            if not hasattr(found, attribute):
                guess = did_you_mean(attribute, dir(found))
                raise InputError(f"{getattr(found, '__file__', module)} has no {attribute}{guess}")
            found = getattr(found, attribute)
        if not callable(found):
            raise InputError(f"{name} is a {type(found).__name__}, not a function")
        yield found


def _plain(value: Any) -> Any:
    """Mappings, lists, arrays and numbers, from the records and frames that functions return."""
    if hasattr(value, "magnitude") and hasattr(value, "units"):
        return split_unit(value)._asdict()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "columns") and any(getattr(getattr(value, "index", None), "names", ())):
        value = value.reset_index()  # a data frame's named index is a column too
    names = getattr(getattr(value, "dtype", None), "names", None)
    if names or (hasattr(value, "keys") and not hasattr(value, "dtype")):
        return {str(key): _plain(value[key]) for key in names or value.keys()}
    if isinstance(value, list | tuple | Iterator | range):
        return [item if type(item) is float else _plain(item) for item in value]
    return value.to_numpy() if hasattr(value, "to_numpy") else value

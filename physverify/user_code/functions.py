"""Call the project's functions. This may run under its interpreter, which has only numpy."""

import contextlib
import dataclasses
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Number
from types import FunctionType
from typing import Any

from ..checks import BadField, InputError
from ..core.locations import is_users_file
from ..core.phrases import did_you_mean
from ..inputs.shapes import FUNCTION


@dataclasses.dataclass
class NamedCode:
    """A `module:name` in the user's code. A dot in the name leads to an attribute, or a key."""

    name: str
    field: str = ""  # of the entry, to blame if it names nothing
    is_function: bool = True

    def file(self, folder: str) -> str:
        """Return the path that the module's source has, if it lies below the folder."""
        inner, module = os.path.split(self.name.rpartition(":")[0].removesuffix(".py"))
        return os.path.join(os.path.abspath(folder), inner, *module.split(".")) + ".py"


def names_code(value: Any) -> bool:
    return isinstance(value, str) and re.match(FUNCTION["pattern"], value) is not None


def call_with_code(folder: str, work: Callable[..., Any], arguments: Iterable[Any]) -> Any:
    """Call `work` with what each reference names, in the arguments and in their values."""
    with contextlib.ExitStack() as stack:

        def resolved(value: Any) -> Any:
            if not isinstance(value, NamedCode):
                return value
            try:
                return stack.enter_context(_named(folder, value))
            except InputError as problem:
                if value.field:
                    raise BadField(str(problem), value.field) from None
                raise

        given = [
            {key: resolved(item) for key, item in each.items()}
            if isinstance(each, dict)
            else resolved(each)
            for each in arguments
        ]
        return work(*given)


def returned(function: Callable[..., Any], args: Any = None) -> Any:
    """Call a function with a list or a mapping of arguments, and give its result as plain data."""
    return as_plain_data(function(**args) if isinstance(args, Mapping) else function(*args or ()))


@contextlib.contextmanager
def _named(folder: str, reference: NamedCode) -> Iterator[Any]:
    """Import what the reference names, and keep the spec's folder as the working one meanwhile."""
    path, _, attributes = reference.name.rpartition(":")
    inner, module = os.path.split(path.removesuffix(".py"))
    with contextlib.chdir(folder), _importing_from(os.path.abspath(inner)) as search:
        sys.argv = [path]
        found: Any = _imported(module, search)
        for attribute in attributes.split("."):
            keys = list(found) if isinstance(found, Mapping) else []
            if attribute not in keys and not hasattr(found, attribute):
                guess = did_you_mean(attribute, map(str, keys or dir(found)))
                raise InputError(f"{getattr(found, '__file__', module)} has no {attribute}{guess}")
            if isinstance(found, type) and _takes_self(vars(found).get(attribute)):
                remedy = f"name a function that makes a {found.__name__}, and calls it"
                raise InputError(f"{attribute} is a method, and needs an instance; {remedy}")
            found = found[attribute] if attribute in keys else getattr(found, attribute)
        if reference.is_function and not callable(found):
            raise InputError(f"{reference.name} is a {type(found).__name__}, not a function")
        yield found


def _takes_self(method: Any) -> bool:
    return isinstance(method, FunctionType) and method.__code__.co_varnames[:1] == ("self",)


@contextlib.contextmanager
def _importing_from(search: str) -> Iterator[str]:
    """Import from a folder, and then forget its modules, as another may have the same names."""
    path, before = sys.path[:], set(sys.modules)
    sys.path.insert(0, search)
    try:
        yield search
    finally:
        sys.path[:] = path
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__file__", None) or ""
            if file.startswith(search) and file.endswith(".py") and is_users_file(file):
                del sys.modules[name]


def _imported(module: str, search: str) -> Any:
    file = os.path.join(search, f"{module}.py")
    own_name = f"{module}_of_the_project"
    for name in (module, own_name):  # once only, so that a function is the same by any name
        if getattr(sys.modules.get(name), "__file__", None) == file:
            return sys.modules[name]
    if module in sys.modules and os.path.isfile(file):  # such as platform.py: theirs is meant
        spec = spec_from_file_location(own_name, file)
        assert spec is not None and spec.loader is not None
        theirs = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(theirs)
        return theirs
    try:
        return import_module(module)
    except ModuleNotFoundError as problem:
        if not f"{module}.".startswith(f"{problem.name}."):
            raise  # it is there, and imports something that is not
        is_below = os.path.exists(os.path.join(search, "src", module.partition(".")[0]))
        remedy = f"; install the package, or write src/{module}" * is_below
        raise InputError(f"there is no module {module} in {search}, or installed{remedy}") from None


def as_plain_data(value: Any) -> Any:
    """Turn a value into mappings, lists, numbers, text and arrays, which can leave the process."""
    if hasattr(value, "magnitude") and hasattr(value, "units"):
        from ..inputs.quantities import split_unit

        value = split_unit(value)
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "columns") and any(getattr(getattr(value, "index", None), "names", ())):
        value = value.reset_index()  # a data frame's named index is a column too
    names = getattr(getattr(value, "dtype", None), "names", None)
    if names or (hasattr(value, "keys") and not hasattr(value, "dtype")):
        return {str(key): as_plain_data(value[key]) for key in names or value.keys()}
    if hasattr(value, "__array__"):
        return _plain_array(value)
    if isinstance(value, complex):
        raise InputError("the function returned complex numbers; return real parts, or sizes")
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [item if type(item) is float else as_plain_data(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return float(value) if isinstance(value, Number) else repr(value)[:200]  # type: ignore[arg-type]


def _plain_array(value: Any) -> Any:
    import numpy as np

    array = np.asanyarray(value)
    if array.dtype.kind not in "fiu":
        return as_plain_data(array.tolist())
    is_narrow = array.dtype.kind == "f" and array.dtype.itemsize < 8
    return np.ma.filled(array if is_narrow else array.astype(float, copy=False), np.nan)[()]

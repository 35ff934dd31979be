"""Turn a spec file into checks. This runs the user's code, so it belongs in a worker."""

import os
import sys
from collections.abc import Callable, Iterable
from importlib.util import module_from_spec, spec_from_file_location
from itertools import islice

from ..checks import Check, InputError
from ..core.locations import Location

MAX_CHECKS = 100_000


def load(path: str, python: str | None) -> list[Check]:
    """Load a spec's checks. `python` is the project's interpreter, if this is another one."""
    loader = _LOADERS.get(os.path.splitext(path)[1].lower())
    if loader is None:
        raise InputError(f"a spec's name must end in one of {', '.join(_LOADERS)}")
    return loader(path, python)


def _load_python(path: str, python: str | None) -> list[Check]:
    folder, file = os.path.split(path)
    name = file.removesuffix(".py")
    name += "_spec" if name in sys.modules else ""
    sys.path.insert(0, folder)
    sys.argv = [path]
    import_spec = spec_from_file_location(name, path)
    assert import_spec is not None and import_spec.loader is not None
    module = sys.modules[name] = module_from_spec(import_spec)
    import_spec.loader.exec_module(module)

    make_checks = getattr(module, "checks", None)
    if not callable(make_checks):
        raise InputError("it defines no checks() function; add one that returns a list of Check")
    code = getattr(make_checks, "__code__", None)
    where = Location(code.co_filename, code.co_firstlineno) if code else None
    returned = make_checks()
    if not isinstance(returned, Iterable):
        raise InputError(f"checks() returned {returned!r:.60}; return a list of Check", where)
    checks = list(islice(returned, MAX_CHECKS + 1))
    if not checks:
        raise InputError("checks() returned no checks; return at least one Check", where)
    if len(checks) > MAX_CHECKS:
        raise InputError(f"checks() returned more than {MAX_CHECKS} checks; split the spec", where)
    for check in checks:
        if not isinstance(check, Check):
            remedy = "unpack it with *" if isinstance(check, list) else "wrap it in a Check"
            kind = type(check).__name__
            raise InputError(f"checks() returned a {kind} among its checks; {remedy}", where)
    return checks


def _load_entries(path: str, python: str | None) -> list[Check]:
    from . import entries

    return [entries.check_of(entry) for entry in entries.entries_in(path, python)]


# file suffix -> loader
_LOADERS: dict[str, Callable[[str, str | None], list[Check]]] = {
    ".py": _load_python,
    **dict.fromkeys((".yaml", ".yml", ".toml"), _load_entries),
}

"""What the kinds that refine a solver share: their keys, and the way to a function or a program.

A study is a module with `read_spec(fields)`, which refuses a faulty entry, and `check(spec, call)`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from ..checks import BadField, InputError, Result, Stopped
from ..core.report import Report, our_fault
from ..inputs.shapes import (
    ANYTHING,
    COUNT,
    FORMULA,
    NAME,
    either,
    list_of,
    mapping_of,
    one_of,
    record,
    validate,
)
from ..user_code import functions
from ..user_code.solver_calls import calling, came_from_solver
from . import programs
from .cards.findings import report_on
from .entry import Entry

VECTOR = either(FORMULA, list_of(FORMULA, 1))
KEYS = {
    **programs.KEYS,
    "args": either(list_of(NAME), mapping_of(NAME)),
    "options": mapping_of(ANYTHING),
    "ns": {**list_of(COUNT, 2), "maxItems": 50, "title": "a list of 2 to 50 whole numbers"},
    "floor": FORMULA,
    "dtype": one_of("float32", "float64"),
}
EQUATION_KEYS = {
    "solver": functions.FUNCTION,
    "parameters": mapping_of(VECTOR),
    "definitions": mapping_of(VECTOR),
    "units": mapping_of({**FORMULA, "title": "a unit"}),
    **KEYS,
}


def read(
    entry: Entry, study: str, key: str = "solver"
) -> tuple[Any, programs.SolverProgram | None]:
    """The entry's spec, and its program if it has no function under `key`."""
    fields, program = dict(entry.fields), None
    is_stored = key == "function" and "file" in fields
    if (key in fields) == ("command" in fields) and not (is_stored and key not in fields):
        raise entry.error(f"give one of {key}, as module:function, and command")
    strays = ("file", "table", "columns") if key in fields else ("args", "options", "returns")
    for stray in (stray for stray in strays if stray in fields):
        raise entry.error(f"this goes with {'command' if key in fields else key}", stray)
    if key not in fields:
        program = programs.SolverProgram(entry)
        fields["args"] = program.placeholders
    with entry.blaming():
        spec = import_module(study, __package__).read_spec(fields)
        if "units" in fields:
            from ..inputs.equation_units import check_units

            check_units(spec.system, fields["units"])
    return spec, program


def prepare(
    entry: Entry, study: str, key: str = "solver", function: Callable[..., Any] | None = None
) -> Callable[[], Report]:
    spec, program = read(entry, study, key)
    module, around = import_module(study, __package__), entry.around
    builder = program or programs.SolverProgram(entry)

    def run() -> Report:
        builder.build()
        with entry.blaming():
            if program:
                program.wanted = spec.outputs
                return Report(module.check(spec, program))
            if function:
                return Report(_with_function(module, spec, function))
            return Report(around.in_project(checked, study, around.folder, key, dict(entry.fields)))

    return run


def checked(study: str, folder: str, key: str, fields: Mapping[str, Any]) -> list[Result]:
    """The whole study of a function. This may run under the project's interpreter."""
    module = import_module(study, __package__)
    with contextlib.ExitStack() as stack:
        try:
            function = stack.enter_context(functions.function_named(folder, fields[key]))
        except InputError as problem:
            raise BadField(str(problem), key) from None
        try:
            return _with_function(module, module.read_spec(fields), function)
        except (InputError, Stopped):
            raise
        except Exception as problem:
            if came_from_solver(problem):
                raise
            return [our_fault(problem)]


def _with_function(module: Any, spec: Any, function: Callable[..., Any]) -> list[Result]:
    args = spec.fields.get("args", spec.default_args)
    results: list[Result] = module.check(
        spec, calling(function, args, spec.fields.get("options", {}))
    )
    return results


def run_directly(kind: Any, key: str, solver: Any, fields: Mapping[str, Any]) -> Report:
    """For a caller in Python, whose solver is a function, its name, or None for a command."""
    fields = {name: value if name == "options" else plain(value) for name, value in fields.items()}
    if solver is not None:
        fields[key] = "caller:function" if callable(solver) else solver
    entry = Entry.alone(fields)
    validate(fields, record(kind.REQUIRED, kind.OPTIONAL), entry.document)
    try:
        results = prepare(entry, kind.STUDY, key, solver if callable(solver) else None)().results
    except Stopped as stopped:
        results = [stopped.result]
    return Report(report_on(kind.__name__.rpartition("kind_")[2], results).results)


def plain(value: Any) -> Any:
    """As a YAML spec would hold it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    return str(value) if isinstance(value, complex) else value

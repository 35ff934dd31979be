"""What the kinds share that take the project's functions and tables by name.

Such a kind has `STUDY`, a module whose `check(fields)` gets the things themselves, and `NAMED`,
the keys that may hold a `module:name`.
"""

from __future__ import annotations

import contextlib
import os
import re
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
    SWITCH,
    WHOLE,
    either,
    list_of,
    mapping_of,
    matching,
    one_of,
    pair_of,
    record,
    validate,
)
from ..user_code import functions
from ..user_code.solver_calls import came_from_solver
from .cards.findings import report_on
from .entry import Entry
from .solvers import plain

REFERENCE = matching(functions.FUNCTION["pattern"], "module:name")
ROW = list_of(FORMULA)
NUMBERS = either(ROW, REFERENCE)
ROWS = either(list_of(either(FORMULA, ROW)), REFERENCE)
NAMES = either(NAME, list_of(NAME, 1))
CALL_KEYS = {"args": either(list_of(NAME), mapping_of(NAME)), "options": mapping_of(ANYTHING)}
TOLERANCES = {"rtol": FORMULA, "atol": FORMULA}
_RANGE = record(
    {},
    {
        **dict.fromkeys(("min", "max"), FORMULA),
        "shape": either(COUNT, list_of(COUNT)),
        "integer": SWITCH,
        "value": either(FORMULA, list_of(either(FORMULA, ROW), 1)),
        "values": list_of(ANYTHING, 1),
    },
)
_VARIABLE = either(pair_of(FORMULA, "[min, max]"), FORMULA, {**_RANGE, "title": "a mapping"})
SAMPLED_REQUIRED = {"function": functions.FUNCTION, "variables": mapping_of(_VARIABLE)}
SAMPLED_OPTIONAL = {"where": NAME, "samples": COUNT, "seed": WHOLE, **TOLERANCES, **CALL_KEYS}
ROLES = either(list_of(NAME, 1), mapping_of(one_of("vector", "tensor")))

_FUNCTIONS = ("function", "stepper", "rule", "integrator", "reference", "inverse", "derivative")


def prepare(
    entry: Entry, kind: Any, given: Mapping[str, Any] | None = None
) -> Callable[[], Report]:
    """`given` holds the functions and arrays of a caller in Python."""
    with entry.blaming():
        fields = dict(
            kind.translated(entry.fields) if hasattr(kind, "translated") else entry.fields
        )
    names = {key: fields[key] for key in kind.NAMED if _is_name(fields.get(key))}
    names = {key: name for key, name in names.items() if key not in (given or {})}

    def run() -> Report:
        arguments = kind.STUDY, os.path.abspath(entry.around.folder), names
        with entry.blaming():
            if given is not None:
                return Report(checked(*arguments, {**fields, **given}))
            results: list[Result] = entry.around.in_project(checked, *arguments, fields)
        for result in results:
            if path := result.evidence.pop("path", None):
                result.location = result.location or entry.document.locate((*entry.path, *path))
        return Report(results)

    return run


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and re.match(REFERENCE["pattern"], value) is not None


def checked(study: str, folder: str, names: Mapping[str, str], fields: Any) -> list[Result]:
    """This may run under the project's interpreter."""
    module, found, files = import_module(study, __package__), {}, []
    with contextlib.ExitStack() as stack:
        for key, name in names.items():
            find = functions.function_named if key in _FUNCTIONS else functions.value_named
            try:
                found[key] = stack.enter_context(find(folder, name))
            except InputError as problem:
                raise BadField(str(problem), key) from None
            files.append(functions.file_of(folder, name))
        try:
            results: list[Result] = module.check({**fields, **found})
        except (InputError, Stopped):
            raise
        except Exception as problem:
            if came_from_solver(problem):
                raise
            return [our_fault(problem)]
    for result in results:
        if files and result.reason == "conditions-broken" and result.diagnosis:
            from ..inputs.source_code import line_with_number

            path = result.evidence.get("path") or [""]
            if path[0] in names or path[0] not in fields:
                result.location = line_with_number(files, result.diagnosis[0]["observed"])
    return results


def run_directly(kind: Any, keys: Mapping[str, Any]) -> Report:
    """For a caller in Python. A key whose value is None is left out."""
    keys = {key: value for key, value in keys.items() if value is not None}
    given = {
        k: v for k, v in keys.items() if k in kind.NAMED and not isinstance(v, str | int | float)
    }
    given = {key: value for key, value in given.items() if callable(value) or key not in _FUNCTIONS}
    fields = {key: value if key == "options" else plain(value) for key, value in keys.items()}
    entry = Entry.alone(fields | dict.fromkeys(given, "caller:value"))
    validate(entry.fields, record(kind.REQUIRED, kind.OPTIONAL), entry.document)
    try:
        results = prepare(entry, kind, given)().results
    except Stopped as stopped:
        results = [stopped.result]
    name = kind.__name__.rpartition("kind_")[2]
    for result in results:
        result.family, result.label = name, result.label or name
    return Report(report_on(name, results).results)

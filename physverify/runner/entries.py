"""Turn the entries of a YAML spec, or the tables of pyproject.toml, into checks."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..checks import Check, InputError, Result, Stopped
from ..core import job_options, statements
from ..core.phrases import listed
from ..core.reasons import result_for
from ..core.report import BAD_INPUT, Report, our_fault
from ..inputs import documents
from ..inputs.documents import Document, Path
from ..inputs.shapes import (
    ANYTHING,
    COMMAND,
    FORMULA,
    NAME,
    TEXT,
    Shape,
    either,
    field_name,
    list_of,
    one_of,
    record,
    validate,
    with_numbers,
)
from ..kinds import FILL_IN, KINDS
from ..kinds.entry import Entry
from ..kinds.matrix import MATRIX, combinations
from ..kinds.meanings import EVERY_ENTRY
from ..kinds.record import kind_named
from ..user_code.project import Project

_KIND = {"kind": one_of(*KINDS)}
_ENTRY = {"type": "object", "title": "a mapping with kind and name", "properties": _KIND}
_COMMON = {
    "severity": one_of("low", "medium", "high"),
    "timeout": FORMULA,
    "build-timeout": FORMULA,
    "inputs": either(NAME, list_of(NAME)),
    "matrix": MATRIX,
}
# Keys that start with x- or a dot may hold anchors for the entries to refer to.
_SPEC = record(
    {"checks": list_of(ANYTHING, 1)}, {"$schema": TEXT, "build": COMMAND, "build-timeout": FORMULA}
)


def entries_in(path: str, python: str | None) -> Iterator[Entry]:
    """Read a spec's entries, and validate each against the record of its kind."""
    is_toml = path.lower().endswith(".toml")
    document, written = (_tables if is_toml else _list)(_shown(path))
    project = Project(os.path.dirname(document.file), python)
    unread = (Entry(fields, document, place, project) for place, fields in written)
    entries = [each for entry in unread for each in validated(entry)]
    if not is_toml:  # whose own build is the project's, and has run
        inputs = [glob for entry in entries for glob in entry.inputs()]
        top = Entry({**document.data, "inputs": inputs}, document, (), project)
        project.first_build, project.build_timeout = top.build(), top.seconds("build-timeout")
    return iter(entries)


def _list(path: str) -> tuple[Document, list[tuple[Path, Any]]]:
    document = documents.read(path)
    data = document.data
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if not key.startswith(("x-", "."))}
    validate(data, _SPEC, document)
    return document, [(("checks", index), fields) for index, fields in enumerate(data["checks"])]


def _tables(path: str) -> tuple[Document, list[tuple[Path, Any]]]:
    from .settings import read_configuration

    document = read_configuration(path)
    missing = InputError("it has no [[tool.physverify.KIND]] table; add one, or name a spec")
    if document is None:
        raise missing
    entries: list[tuple[Path, Any]] = []
    for kind in KINDS:
        tables = document.data.get(kind, [])
        title = f"tables, each headed [[tool.physverify.{kind}]]"
        validate(tables, {**list_of(_ENTRY), "title": title}, document, (kind,))
        entries += [
            ((kind, index), {**fields, "kind": kind}) for index, fields in enumerate(tables)
        ]
    if not entries:
        raise missing
    return document, entries


def _shown(path: str) -> str:
    """Shorten a path for messages. It stays valid, as each check starts in this same folder."""
    return min(path, os.path.relpath(path), key=len) if os.name == "posix" else path


def validated(entry: Entry) -> list[Entry]:
    """Validate an entry, and give it alone, or once for each combination of its matrix."""
    fields = entry.fields
    if isinstance(fields, dict):
        fields |= {key: str(fields[key]).lower() for key in ("kind", "severity") if key in fields}
    validate(fields, {**_ENTRY, "required": ["kind"]}, entry.document, entry.path)
    if blanks := list(_blanks(fields, ())):
        where = listed(map(field_name, blanks))
        message = f"this spec is not filled in; replace {FILL_IN} in {where}"
        raise entry.document.error(message, (*entry.path, *blanks[0]))
    if "matrix" not in fields:
        return [_fitted(entry)]
    each_one = combinations(entry, kind_named(fields["kind"]))
    return [_fitted(each, f" {label}") for label, each in each_one]


def _fitted(entry: Entry, label: str = "") -> Entry:
    shape = _shape(entry.fields["kind"])
    fields = with_numbers(entry.fields, shape)
    validate(fields, shape, entry.document, entry.path)
    fields = {**fields, "name": fields["name"] + label}
    if other := job_options.other_keys.get(f"{fields['kind']} {fields['name']}"):
        fields = {key: value for key, value in (fields | other).items() if value is not None}
    return entry._replace(fields=fields)


def _blanks(value: Any, path: Path) -> Iterator[Path]:
    if value == FILL_IN:
        yield path
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _blanks(item, (*path, key))


def _shape(name: str) -> Shape:
    return kind_named(name).shape({**_KIND, "name": NAME}, _COMMON)


def _described(name: str) -> Shape:
    """Give a kind's shape, with the words that an editor shows beside each key."""
    shape = _shape(name)
    for keys, meaning in {**EVERY_ENTRY, **kind_named(name).meanings}.items():
        for key in keys.split():
            shape["properties"][key] = {**shape["properties"][key], "description": f"{meaning}."}
    return shape


def json_schema() -> Shape:
    """Return the schema of a spec, for editors. Rules that relate two keys are left to the run."""
    kinds = [
        {"if": {"properties": {"kind": {"const": name}}}, "then": _described(name)}
        for name in KINDS
    ]
    entry = {**_ENTRY, "required": ["kind"], "allOf": kinds}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **_SPEC,
        "title": "A physverify spec",
        "properties": {**_SPEC["properties"], "checks": list_of(entry, 1)},
        "patternProperties": {r"^(x-|\.)": ANYTHING},
    }


def check_of(entry: Entry) -> Check:
    fields, kind = entry.fields, kind_named(entry.fields["kind"])
    timeout = entry.seconds("timeout")
    with statements.recording() as stated:
        statements.state(fields["kind"], fields)
        run = partial(_run, kind.prepared(entry))
    location = entry.document.locate((*entry.path, "name" if entry.path[0] in KINDS else "kind"))
    severity = fields.get("severity", kind.severity)
    check = _EntryCheck(fields["kind"], fields["name"], run, timeout, severity=severity)
    check.location, check.entry, check.inputs = location, stated, entry.inputs()
    return check


class _EntryCheck(Check):
    entry: list[statements.Statement]  # and the cards that it names


def _run(check: Callable[[], Report]) -> Result | Report:
    try:
        return check()
    except InputError as problem:
        return result_for(BAD_INPUT, str(problem), location=problem.location)
    except Stopped as stopped:
        return stopped.result
    except Exception as problem:  # the user's own arrive as Stopped
        return our_fault(problem)

"""`matrix`: turn an entry into one for each combination of some names' values."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from ..core.phrases import did_you_mean, distinct
from ..core.placeholders import PLACEHOLDER
from ..core.statements import plain
from ..inputs.documents import Path
from ..inputs.shapes import ANYTHING, list_of, mapping_of, titled, validate
from ..user_code.functions import names_code
from .entry import Entry
from .record import Kind
from .strengths import number

MAX_COMBINATIONS = 256  # each is a whole check, and one more name multiplies them
MATRIX = titled(
    mapping_of(titled(list_of(ANYTHING, 1), "a list of values")), "names, each with its values"
)
TABLES = ("parameters", "variables", "options")  # in which a name may have a value

_LABELS = ("kind", "name", "matrix")
_NO_FORMULAS = (*_LABELS, "command", "build", "file", "inputs", "options", "units", "columns")
_LONGEST_LABEL = 40  # characters, of one value


def combinations(entry: Entry, kind: Kind) -> Iterator[tuple[str, Entry]]:
    """Yield each combination's label, and its entry, whose `matrix` holds its own values alone."""
    matrix = entry.fields["matrix"]
    validate(matrix, MATRIX, entry.document, (*entry.path, "matrix"))
    count = math.prod(map(len, matrix.values()))
    if not matrix:
        raise entry.error("give a name and its values, as in {slope: [0.2, -0.2]}", "matrix")
    if count > MAX_COMBINATIONS:
        message = f"it has {count:,} combinations, and may have {MAX_COMBINATIONS}"
        raise entry.error(f"{message}; drop some values, or split the entry", "matrix")
    places = {name: _places(name, entry, kind) for name in matrix}
    origins = {(*entry.path, *place): name for name in matrix for place, _ in places[name]}

    def line_of(path: Path) -> int:
        name = origins.get(path[: len(entry.path) + 2])
        is_set = name and path[len(entry.path)] in TABLES
        return entry.document.line_of((*entry.path, "matrix", str(name)) if is_set else path)

    # A sampled program does not read again, in each row, what it has on its command line.
    flags = [
        name
        for name in matrix
        if not _has(entry.fields.get("variables"), name)
        if {"command", "variables"} <= {place[0] for place, _ in places[name]}
    ]
    document = entry.document._replace(line_of=line_of)
    labelled = (zip(_labels(name, entry), matrix[name], strict=True) for name in matrix)
    for chosen in product(*labelled):
        values = {name: value for name, (_, value) in zip(matrix, chosen, strict=True)}
        fields = {**entry.fields, "matrix": {name: [value] for name, value in values.items()}}
        for name, value in values.items():
            is_formula = any(place[0] in TABLES[:2] for place, _ in places[name])
            text = _worked_out(value) if is_formula else value
            for place, is_text in places[name]:
                fields = _with(fields, place, *((name, text) if is_text else (None, value)))
        if flags and isinstance(fields["variables"], Mapping):
            fields.setdefault("args", [name for name in fields["variables"] if name not in flags])
        label = f"[{', '.join(words for words, _ in chosen)}]"
        yield label, entry._replace(fields=fields, document=document)


def _labels(name: str, entry: Entry) -> list[str]:
    values = entry.fields["matrix"][name]
    for index, value in enumerate(values):
        if value is None:
            raise entry.error("this value is empty; give one, or remove it", "matrix", name, index)
        if isinstance(value, str | int | float) and value in values[:index]:
            raise entry.error(f"{value} is given twice; keep one", "matrix", name, index)
    return distinct(f"{name}={_spelt(plain(value), ',')[:_LONGEST_LABEL]}" for value in values)


def _worked_out(value: Any) -> Any:
    """Give a formula's number, since a program could not read 5/3."""
    return number(value) if isinstance(value, str) and not math.isnan(number(value)) else value


def _spelt(value: Any, between: str = " ") -> str:
    if isinstance(value, list | tuple):
        return between.join(_spelt(item, between) for item in value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _places(name: str, entry: Entry, kind: Kind) -> list[tuple[Path, bool]]:
    """List where a name's value goes, and whether that is a text which has it in braces."""
    if not name.isidentifier():
        raise entry.error("a name may have only letters, digits and _", "matrix", name)
    if kind.fills_parameters:
        return [(("parameters", name), False)]
    fields = entry.fields
    top = entry.document.data.get("build") if entry.path else None
    if name in PLACEHOLDER.findall(_spelt(top)):
        message = f"the build at the top has {{{name}}}, and serves every entry; move it here"
        raise entry.error(message, "matrix", name)
    parts = [part for key in fields if key not in _LABELS for part in _parts(fields[key], (key,))]
    texts = [
        path for path, each in parts if isinstance(each, str) and name in PLACEHOLDER.findall(each)
    ]
    is_declared = {key: _has(fields.get(key), name) for key in TABLES}
    is_named = name in {word for path, each in parts for word in _words(path, each)}
    is_sampled = {"variables", "options"} <= kind.keys.keys()
    tables = [key for key in ("options", "variables") if is_declared[key]]
    if "parameters" in kind.keys and (is_named or (texts and is_declared["parameters"])):
        tables.append("parameters")
        if kind.runs_levels:  # such a kind hands its program the parameters, worked out
            texts = [path for path in texts if path[0] not in ("command", "file")]
    elif is_sampled and is_named and not is_declared["variables"]:
        tables.append("variables")
    values: list[Path] = [(key, name) for key in tables]
    if "variables" in tables and not (is_sampled and _is_plain(fields.get("variables"), name)):
        values[tables.index("variables")] = ("variables", name, "values", 0)
    calls = [(path, each) for path, each in [((), fields), *parts] if _has(each, "call")]
    takers = [path for path, each in calls if _has(each.get("args"), name)]
    if not takers and not texts:
        takers = [path for path, each in calls if isinstance(each.get("args", {}), Mapping)]
    values += [(*path, "args", name) for path in takers]
    if not values and not texts and _takes_options(fields, kind):
        values = [("options", name)]
    if not values and not texts:
        known = [word for path, each in parts for word in _words(path, each) if word != name]
        message = f"nothing uses {name}{did_you_mean(name, known)}, so each value tests the same"
        remedy = f"write {{{name}}} where its value belongs, or name it in a formula or in args"
        raise entry.error(f"{message}; {remedy}", "matrix", name)
    return [*((path, True) for path in texts), *((path, False) for path in values)]


def _has(table: Any, name: str) -> bool:
    return isinstance(table, Mapping) and name in table


def _is_plain(variables: Any, name: str) -> bool:
    """Tell whether a variable is not written as a list of choices."""
    return not (_has(variables, name) and _has(variables[name], "values"))


def _takes_options(fields: Mapping[str, Any], kind: Kind) -> bool:
    code = (fields.get(name) for name, key in kind.keys.items() if key.refers_to == "function")
    has_function = any(callable(each) or names_code(each) for each in code)
    return "options" in kind.keys and has_function and "command" not in fields


def _parts(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield a value and all that it holds, each with its path."""
    yield path, value
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _parts(item, (*path, key))


def _words(path: Path, value: Any) -> list[str]:
    """List the names that one part of an entry may use: in a formula, or in a key that is one."""
    if path[0] in _NO_FORMULAS or "command" in path or names_code(value):
        return []
    is_formula_key = len(path) == 2 and path[0] not in (*TABLES, "args", "values")
    texts = (value, path[-1] if is_formula_key else "")
    words = " ".join(PLACEHOLDER.sub(" ", text) for text in texts if isinstance(text, str))
    return re.findall(r"(?<![\w.])[^\W\d]\w*(?![\w(])", words)


def _with(holder: Any, path: Path, placeholder: str | None, value: Any) -> Any:
    """Copy something with the value at that path, or in the placeholders of the text there."""
    if not path:
        if placeholder is None or holder == f"{{{placeholder}}}":
            return value
        return PLACEHOLDER.sub(lambda m: _spelt(value) if m[1] == placeholder else m[0], holder)
    step, rest = path[0], path[1:]
    if placeholder is None and path == ("values", 0):
        return {"values": [value]}
    if isinstance(holder, list | tuple) and isinstance(step, int):
        return [*holder[:step], _with(holder[step], rest, placeholder, value), *holder[step + 1 :]]
    if not isinstance(holder, Mapping):
        return holder  # which validation refuses
    return {**holder, step: _with(holder.get(step, {}), rest, placeholder, value)}

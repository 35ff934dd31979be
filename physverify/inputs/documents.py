"""Read JSON, TOML and YAML within limits, and find the line of any value in them."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..checks import InputError
from ..core.locations import Location

MAX_BYTES = 2**22  # of a spec or a card
MAX_JSON_DATA_BYTES, MAX_YAML_DATA_BYTES = 2**29, 2**26
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 1_000_000

YAML_SUFFIXES = (".yaml", ".yml")
DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", *YAML_SUFFIXES)

Path = tuple[str | int, ...]

# YAML 1.2's plain values. Under 1.1, which PyYAML follows, NO and on are truth values, 1e-3 is
# text, and 010 is eight.
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_FLOAT = re.compile(r"[-+]?([0-9]++(\.[0-9]*+)?|\.[0-9]+)([eEdD][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.?inf|\.?nan", re.IGNORECASE)
_OBJECT_LINE = re.compile(r'\{ *".*')
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = rf"(?m)(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_DEPTH}}}"
_PLAIN_TAGS = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")


class Document(NamedTuple):
    data: Any
    file: str
    line_of: Callable[[Path], int]

    def locate(self, path: Path = ()) -> Location | None:
        return Location(self.file, self.line_of(path)) if self.file else None

    def error(self, message: str, path: Path = ()) -> InputError:
        where = self.locate(path)
        return InputError(f"{where}: {message}" if where else message, where)


def in_memory(data: Any) -> Document:
    return Document(data, "", lambda path: 1)


def read(file: str, max_bytes: int = MAX_BYTES) -> Document:
    text = read_text(file, max_bytes)
    return (from_yaml if file.lower().endswith(YAML_SUFFIXES) else from_json)(text, file)


def read_data(file: str) -> Document:
    if file.lower().endswith(YAML_SUFFIXES):
        return read(file, MAX_YAML_DATA_BYTES)
    text = read_text(file, MAX_JSON_DATA_BYTES)
    try:
        return from_json(text, file)
    except InputError:
        if text.lstrip().startswith("{") and (rows := from_json_lines(text, file)):
            return rows
        raise


def from_json_lines(text: str, file: str) -> Document | None:
    """Read the objects that stand one to a line, if there are several. Other lines are a log."""
    rows = list(_OBJECT_LINE.finditer(text))
    if len(rows) < 2 or not rows[0][0].rstrip().endswith("}"):
        return None
    if text[: rows[0].start()].rstrip().endswith((":", "[")):  # they lie within a larger value
        return None
    lines, line, position = [], 1, 0
    for row in rows:
        line, position = line + text.count("\n", position, row.start()), row.start()
        lines.append(line)
    gaps = ("\n" * (after - before) for before, after in zip([1, *lines], lines, strict=False))
    joined = ",".join(gap + row[0] for gap, row in zip(gaps, rows, strict=True))
    data = from_json(f"[{joined}]", file).data

    def line_of(path: Path) -> int:
        return lines[next((step for step in path if isinstance(step, int)), 0)]

    return Document(data, file, line_of)


def read_text(file: str, max_bytes: int = MAX_BYTES) -> str:
    try:
        check_size(file, max_bytes)
        with open(file, "rb") as stream:
            return stream.read(max_bytes).decode("utf-8-sig")
    except UnicodeError:
        raise error_at(file, 1, "this is not UTF-8 text; save it as UTF-8") from None
    except OSError as problem:
        raise unreadable(file, problem) from None


def check_size(file: str, max_bytes: int) -> None:
    if os.path.getsize(file) > max_bytes:
        message = f"the file is over the limit of {max_bytes // 2**20:,} MiB; split it"
        raise error_at(file, 1, message)


def unreadable(file: str, problem: OSError) -> InputError:
    return InputError(f"cannot read {file}: {problem.strerror or problem}; check the path")


def error_at(file: str, line: int, message: str) -> InputError:
    return InputError(f"{file}:{line}: {message}", Location(file, line))


def searched(data: Any, text: str, file: str, start: int = 0) -> Document:
    """Make a document for a parser that keeps no lines, by searching the text for each key."""

    def line_of(path: Path) -> int:
        position, holder, earlier = start, data, []
        for step in path:
            if isinstance(holder, list) and isinstance(step, int) and step < len(holder):
                earlier, holder = holder[:step], holder[step]
            elif isinstance(holder, dict) and step in holder:
                key = re.compile(rf"(?<![\w-]){re.escape(str(step))}[\"']?\s*[:=\].]")
                repeats = sum(isinstance(item, dict) and step in item for item in earlier)
                for _, match in zip(range(repeats + 1), key.finditer(text, position), strict=False):
                    position = match.start()
                earlier, holder = [], holder[step]
        return text.count("\n", 0, position) + 1

    return Document(data, file, line_of)


def from_json(text: str, file: str) -> Document:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            seen: set[str] = set()
            key = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
            line = text.count("\n", 0, max(0, text.rfind(f'"{key}"'))) + 1
            raise error_at(file, line, f"the key {key!r} is given twice; keep one")
        return mapping

    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as problem:
        message = f"this is not valid JSON: {problem.msg} at column {problem.colno}"
        raise error_at(file, problem.lineno, message) from None
    except InputError:
        raise
    except RecursionError:
        raise _too_deep(file, 1) from None
    except ValueError:
        raise error_at(file, 1, "a number has thousands of digits; shorten it") from None
    _check_depth(data, file)
    return searched(data, text, file)


def from_toml(text: str, file: str) -> dict[str, Any]:
    """Parse TOML. A deep key is refused first, as the parser's memory grows with its square."""
    import tomllib

    if deep := re.search(_DEEP_KEY, text):
        raise _too_deep(file, text.count("\n", 0, deep.end()) + 1)
    _check_depth(data := tomllib.loads(text), file)
    return data


def _check_depth(data: Any, file: str) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [inner for item in level for inner in _containers_in(item)]
    if level:
        raise _too_deep(file, 1)


def _containers_in(item: Any) -> list[Any]:
    values = item.values() if type(item) is dict else item if type(item) is list else ()
    return [value for value in values if type(value) in (dict, list)]


def _too_deep(file: str, line: int) -> InputError:
    return error_at(file, line, f"values are nested over {MAX_DEPTH} deep; flatten them")


def from_yaml(text: str, file: str) -> Document:
    from ..core.interpreters import import_ours

    yaml = import_ours("yaml")
    builder = _YamlBuilder(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), file)
    try:
        data = builder.document()
    except yaml.YAMLError as problem:
        mark = getattr(problem, "problem_mark", None)
        what = getattr(problem, "problem", None) or str(problem).partition("\n")[0]
        line = mark.line + 1 if mark else 1
        if "nesting" in what:  # newer parsers have a limit of their own
            raise _too_deep(file, line) from None
        message = (
            f"this is not valid YAML: {what}. Indent with spaces, and put quotes around text "
            "that starts with a sign such as ` or *, or holds a colon"
        )
        raise error_at(file, line, message) from None

    def line_of(path: Path) -> int:
        prefixes = (path[:length] for length in range(len(path), 0, -1))
        return next((builder.lines[p] for p in prefixes if p in builder.lines), 1)

    return Document(data, file, line_of)


class _YamlBuilder:
    """Builds plain values from the parser's events, so that no tag can construct an object."""

    def __init__(self, events: Iterator[Any], file: str) -> None:
        self.events, self.file = events, file
        self.lines: dict[Path, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # name -> value, its size and height
        self.built = self.aliased = self.deepest = 0

    def refuse(self, event: Any, message: str) -> InputError:
        return error_at(self.file, event.start_mark.line + 1, message)

    def document(self) -> Any:
        data = None
        for event in self.events:
            if _kind(event) == "DocumentStart":
                value = self.value(next(self.events), ())
                if data is not None and value is not None:
                    raise self.refuse(event, "a second document starts here; give it its own file")
                data = data if value is None else value
        return data

    def until_end(self) -> Iterator[Any]:
        while not _kind(event := next(self.events)).endswith("End"):
            yield event

    def value(self, event: Any, path: Path) -> Any:
        kind, built, deepest = _kind(event), self.built, self.deepest
        if kind == "Alias":
            return self.alias(event, path)
        if event.tag and not _PLAIN_TAGS.fullmatch(event.tag):
            raise self.refuse(event, f"the tag {event.tag} is not read; write a plain value")
        self.built += 1
        self.deepest = 0
        self.reach(event, len(path))
        value: Any
        if kind == "Scalar":
            quoted = event.style or (event.tag or "").endswith(("!", "str"))
            value = event.value if quoted else _plain(event.value)
        elif kind == "SequenceStart":
            value = []
            for item in self.until_end():
                if _kind(item) != "Scalar" or len(value) < 1000:  # not for each number of a column
                    self.lines[(*path, len(value))] = item.start_mark.line + 1
                value.append(self.value(item, (*path, len(value))))
        else:
            value = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value, self.built - built, self.deepest - len(path)
        self.deepest = max(self.deepest, deepest)
        return value

    def reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _too_deep(self.file, event.start_mark.line + 1)
        self.deepest = max(self.deepest, depth)

    def alias(self, event: Any, path: Path) -> Any:
        if event.anchor not in self.anchors:
            message = f"*{event.anchor} names no earlier anchor; if it is text, put it in quotes"
            raise self.refuse(event, message)
        value, size, height = self.anchors[event.anchor]
        self.built += size
        self.aliased += size
        self.reach(event, len(path) + height)
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.refuse(event, f"aliases expand to over {MAX_ALIASED_VALUES:,} values")
        return value

    def mapping(self, path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self.until_end():
            if _kind(key) != "Scalar":
                raise self.refuse(key, "a key must be plain text; put it in quotes")
            if key.value in own:
                raise self.refuse(key, f"the key {key.value!r} is given twice; keep one")
            self.lines[(*path, key.value)] = key.start_mark.line + 1
            value = self.value(next(self.events), (*path, key.value))
            sources = value if isinstance(value, list) else [value]
            if key.value == "<<" and all(isinstance(source, dict) for source in sources):
                for source in reversed(sources):
                    merged.update(source)
            else:
                own[key.value] = value
        return {**merged, **own}


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text.lower().replace("d", "e"))
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return _WORDS.get(text.lower(), text)

"""What cards and specs must look like, as JSON Schema, and a validator for the part we use.

One description serves editors and our own messages. A `title` says in words what is wanted.
"""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ..core.phrases import did_you_mean, listed, shown
from .documents import Document, Path
from .quantities import unquoted

Shape = dict[str, Any]

ANYTHING: Shape = {}
TEXT: Shape = {"type": "string", "title": "text"}
NAME: Shape = {
    "type": "string",
    "pattern": r"^(?=\s*\S)[^\u0000]*$",
    "title": "text that is not empty",
}
SWITCH: Shape = {"type": "boolean", "title": "true or false"}
NUMBER: Shape = {"type": "number", "title": "a number"}
POSITIVE: Shape = {"type": "number", "exclusiveMinimum": 0, "title": "a number above zero"}
COUNT: Shape = {"type": "integer", "exclusiveMinimum": 0, "title": "a whole number, from 1"}
WHOLE: Shape = {"type": "integer", "exclusiveMinimum": -1, "title": "a whole number, from 0"}
FORMULA: Shape = {"type": ["string", "number"], "title": "a number or a formula"}

_TYPES: dict[str, Any] = {
    "string": str,
    "boolean": bool,
    "number": (float, int, Real),  # the abstract types are slow to test, so they come last
    "integer": int,
    "null": type(None),
    "array": (list, tuple),
    "object": (dict, Mapping),
}


def record(required: Mapping[str, Shape], optional: Mapping[str, Shape] | None = None) -> Shape:
    return {
        "type": "object",
        "title": "a mapping" + (f" with {listed(required)}" if required else ""),
        "properties": {**required, **(optional or {})},
        "required": list(required),
        "additionalProperties": False,
    }


def having(required: Mapping[str, Shape], **optional: Shape) -> Shape:
    """Make the shape of a mapping that, unlike a record, may have other keys too."""
    keys = {"properties": {**required, **optional}, "required": list(required)}
    return {"type": "object", "title": "a mapping", **keys}


def mapping_of(values: Shape) -> Shape:
    return {"type": "object", "title": "a mapping", "additionalProperties": values}


def list_of(items: Shape, at_least: int = 0) -> Shape:
    title = f"a list of {at_least} or more" if at_least else "a list"
    return {"type": "array", "title": title, "items": items, "minItems": at_least}


def pair_of(items: Shape, title: str) -> Shape:
    return {**list_of(items, 2), "maxItems": 2, "title": title}


def one_of(*words: str) -> Shape:
    return {"type": "string", "enum": list(words), "title": f"one of {', '.join(words)}"}


def matching(pattern: str, title: str) -> Shape:
    return {"type": "string", "pattern": pattern, "title": title}


def either(*shapes: Shape) -> Shape:
    """Allow any of the shapes. They must be of different types, so that a value's picks one."""
    return {"anyOf": list(shapes), "title": ", or ".join(shape["title"] for shape in shapes)}


def titled(shape: Shape, title: str) -> Shape:
    return {**shape, "title": title}


COMMAND = either(NAME, list_of(titled(FORMULA, "a word"), 1))
FUNCTION = matching(r"^[^:\s][^:]*:[\w.]+$", "module:function")


def field_name(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def about_field(path: Path, message: str) -> str:
    is_named = not path or message.startswith((f"{field_name(path)} must", f"{field_name(path)}:"))
    return message if is_named else f"{field_name(path)}: {message}"


def validate(value: Any, shape: Shape, document: Document, path: Path = ()) -> None:
    """Raise an InputError that names the first field of `document` that does not fit."""
    chosen = next((each for each in shape.get("anyOf", (shape,)) if _has_type(value, each)), None)
    if chosen is None or not _within_limits(value, chosen):
        raise document.error(_misfit(value, chosen or shape, path), path)
    shape = chosen
    if "items" in shape:
        for index, item in enumerate(value):
            validate(item, shape["items"], document, (*path, index))
    if shape.get("type") != "object":
        return
    known, others = shape.get("properties", {}), shape.get("additionalProperties", ANYTHING)
    for key in value:
        if not isinstance(key, str) or (key not in known and others is False):
            here = f" in {field_name(path)}" if path else ""
            message = f"unknown key {key!r}{here}{did_you_mean(str(key), known)}"
            raise document.error(f"{message}; the keys are {listed(known, 30)}", (*path, str(key)))
    for key in shape.get("required", ()):
        if key not in value:
            raise document.error(f"{field_name((*path, key))} is missing; add it", path)
    for key, item in value.items():
        validate(item, known.get(key, others), document, (*path, key))


def with_numbers(value: Any, shape: Shape) -> Any:
    """Copy a value, with each number in quotes read as one wherever text would not fit."""
    shapes = shape.get("anyOf", (shape,))
    chosen = next((each for each in shapes if _has_type(value, each)), ANYTHING)
    if shape and isinstance(value, str) and not (chosen and _within_limits(value, chosen)):
        number = unquoted(value)
        number = int(number) if re.fullmatch(r"\s*[-+]?[0-9]{1,15}\s*", value) else number
        return number if any(_has_type(number, each) for each in shapes) else value
    if chosen.get("items"):
        return [with_numbers(item, chosen["items"]) for item in value]
    known, others = chosen.get("properties", {}), chosen.get("additionalProperties") or ANYTHING
    if known or others:
        return {key: with_numbers(item, known.get(key, others)) for key, item in value.items()}
    return value


def _misfit(value: Any, shape: Shape, path: Path) -> str:
    found = "empty" if value is None else shown(value)
    if isinstance(value, str) and "enum" in shape:
        found += did_you_mean(value, shape["enum"])
    if value is None and shape["title"].startswith(FORMULA["title"]):
        found += "; between { and }, a formula with a comma needs quotes"
    if shape.get("type") == "string" and isinstance(value, Real):
        found += "; put it in quotes"
    return f"{field_name(path) or 'the top level'} must be {shape['title']}, not {found}"


def _has_type(value: Any, shape: Shape) -> bool:
    if "type" not in shape or (type(value) is str and shape["type"] == "string"):
        return True
    names = [shape["type"]] if isinstance(shape["type"], str) else shape["type"]
    if isinstance(value, bool):
        return "boolean" in names
    return any(isinstance(value, _TYPES[name]) for name in names)


def _within_limits(value: Any, shape: Shape) -> bool:
    if shape.get("type") == "number" and not (abs(value) < 2**1023 or abs(value) == math.inf):
        return False  # NaN, or an integer that no float can hold
    if "maximum" in shape:
        return bool(shape["minimum"] <= value <= shape["maximum"])
    if "items" in shape:
        return bool(shape["minItems"] <= len(value) <= shape.get("maxItems", math.inf))
    if "exclusiveMinimum" in shape:
        return bool(shape["exclusiveMinimum"] < value < math.inf)
    if "pattern" in shape:
        return re.search(shape["pattern"].replace("$", r"\Z"), value) is not None
    return "enum" not in shape or value in shape["enum"]

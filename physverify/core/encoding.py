"""Results in JSON's types, as they pass between processes and into the cache."""

from dataclasses import fields
from typing import Any

from ..checks import OrderResult, Result
from .locations import Location


def encode_result(result: Result) -> dict[str, Any]:
    kind = OrderResult if isinstance(result, OrderResult) else Result
    return {field.name: _plain(getattr(result, field.name)) for field in fields(kind)}


def decode_result(body: dict[str, Any]) -> Result:
    places = {key: body[key] and Location(*body[key]) for key in ("location", "solver")}
    values: dict[str, Any] = body | places
    if "hs" not in body:
        return Result(**values)
    return OrderResult(**{**values, "hs": tuple(body["hs"]), "errors": tuple(body["errors"])})


def _plain(value: Any) -> Any:
    """Convert a value to JSON's own types. What has no such form becomes its text."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)

"""A card that is known to be well formed."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from ...core.phrases import digits, listed
from ...inputs.documents import Document, Path, in_memory
from ...inputs.shapes import NUMBER, field_name, validate
from . import schema

LIMIT_METHODS = ("limit", "substitute", "solveFor", "fixedPoint")
EXAMPLE_INPUTS = ("output", "series", "refinement", "methods", "function")


class Envelope(NamedTuple):
    low: float
    high: float
    unusable: bool  # it has no bound, or one that is not a number
    basis: str

    def __str__(self) -> str:
        opening = "(" if self.low == -math.inf else "["
        closing = ")" if self.high == math.inf else "]"
        return f"{opening}{digits(self.low)}, {digits(self.high)}{closing}"


class Card:
    """A card that passed validation. `data` holds its fields as they were written."""

    def __init__(self, document: Document) -> None:
        validate(document.data, schema.ANY_KIND, document)
        validate(document.data, schema.KINDS[document.data["kind"]], document)
        self.document = document
        self.data: Mapping[str, Any] = document.data
        self.id: str = self.data["id"]
        self.kind: str = self.data["kind"]
        self.name: str = self.data["name"]
        self.envelopes = {key: self._envelope(key) for key in self.get("validationEnvelopes")}
        for path, why in self._contradictions():
            raise document.error(f"{field_name(path)} {why}", path)

    def __repr__(self) -> str:
        return f"<Card {self.id}>"

    def get(self, *path: str) -> Any:
        """Give a block of the card, or an empty one if it is left out."""
        block = self.data
        for key in path:
            block = block.get(key, {})
        return block

    def unit_of(self, key: str) -> str | None:
        envelope = self.get("validationEnvelopes", key)
        own = envelope.get("unit") if isinstance(envelope, Mapping) else None
        unit: str | None = own or self.get("units").get(key)
        return unit

    def _envelope(self, key: str) -> Envelope:
        written = self.get("validationEnvelopes", key)
        if not isinstance(written, Mapping):
            return Envelope(float(written[0]), float(written[1]), False, "")
        given = {side: written[side] for side in ("min", "max") if written.get(side) is not None}
        usable = {k: x for k, x in given.items() if isinstance(x, Real) and not isinstance(x, bool)}
        for side, bound in usable.items():
            validate(bound, NUMBER, self.document, ("validationEnvelopes", key, side))
        low, high = float(usable.get("min", -math.inf)), float(usable.get("max", math.inf))
        misspelt = any(
            name not in ("min", "max")
            and name.lower().startswith(("min", "max"))
            and name.lower()[:3] not in given
            for name in written
        )
        is_unusable = not given or usable != given or misspelt
        return Envelope(low, high, is_unusable, written.get("basis", ""))

    def _contradictions(self) -> Iterator[tuple[Path, str]]:
        ranges: dict[Path, Any] = {
            ("validationEnvelopes", key): bounds[:2] for key, bounds in self.envelopes.items()
        }
        for key, pair in self.get("formula", "ranges").items():
            ranges["formula", "ranges", key] = pair
        for path, (low, high) in ranges.items():
            if low > high:
                yield path, f"has its min, {digits(low)}, above its max, {digits(high)}; swap them"
        for key, tolerance in self.get("crossMethodTolerances").items():
            yield from _only_one(("crossMethodTolerances", key), tolerance, "relative", "absolute")
        for index, example in enumerate(self.get("examples")):
            yield from _only_one(("examples", index), example, *EXAMPLE_INPUTS)
        for index, claim in enumerate(self.get("checks", "limits")):
            path = ("checks", "limits", index)
            if any(method in claim for method in LIMIT_METHODS):
                yield from _only_one(path, claim, *LIMIT_METHODS)
            if claim.get("target"):
                yield from _only_one((*path, "target"), claim["target"], "cardId", "expr", "point")


def _only_one(path: Path, block: Mapping[str, Any], *keys: str) -> Iterator[tuple[Path, str]]:
    if sum(key in block for key in keys) != 1:
        yield path, f"must have exactly one of {listed(keys)}"


def parse_card(data: Mapping[str, Any]) -> Card:
    """Make a card of these fields. A malformed one raises InputError, naming the field."""
    return Card(in_memory(data))

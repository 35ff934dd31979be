"""A card that is known to be well formed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from ...core.phrases import digits, listed, shown
from ...inputs.documents import Document, Path, in_memory
from ...inputs.quantities import split_unit, unquoted
from ...inputs.shapes import NUMBER, field_name, validate, with_numbers
from . import schema

LIMIT_METHODS = ("limit", "substitute", "solveFor", "fixedPoint")
EXAMPLE_INPUTS = ("output", "series", "refinement", "methods", "function")
HOW_TO_BOUND = "Write it as [min, max], or as {min: ..., max: ...}."
HOW_TO_CLOSE = "If that is a bound, name it min or max. If it is none, write the open side as null."
# An envelope may have keys of its author's own, but not one that was meant for a bound.
_MEANT_FOR = {
    "min": re.compile(
        r"min|[min]{2,4}$|m.n$|[^aeioubs]in$|mi[^dx]$|lo$|low|lb$|g[et]$|>|from$|floor|"
        r"bottom$|.*least|.*_min"
    ),
    "max": re.compile(
        r"max|[max]{2,4}$|m.x$|[^t]ax$|ma.$|hi$|high|upp|up$|ub$|l[et]$|<|top?$|cap$|ceil|"
        r".*most|.*_max"
    ),
}
_MEANT_FOR_BOTH = re.compile(r"range|bound|limit|interval|between")


class Envelope(NamedTuple):
    low: float
    high: float
    basis: str = ""
    fault: str = ""  # why one of its bounds cannot be read
    has_bound: bool = True
    unread: Sequence[tuple[str, float]] = ()  # the numbers under its author's own keys

    def doubt(self, value: float) -> str:
        """Name a number that would put a value outside, if it is meant for the side left open."""
        for name, number in self.unread:
            is_over = self.high == math.inf and self.low < number < value
            if is_over or (self.low == -math.inf and value < number < self.high):
                where = f"{'above' if is_over else 'below'} the {digits(number)} under `{name}`"
                return f"{where}, which nothing reads"
        return ""

    def __str__(self) -> str:
        opening = "(" if self.low == -math.inf else "["
        closing = ")" if self.high == math.inf else "]"
        return f"{opening}{digits(self.low)}, {digits(self.high)}{closing}"


class Card:
    """A card that passed validation. `data` holds its fields, with numbers out of quotes."""

    def __init__(self, document: Document) -> None:
        validate(document.data, schema.ANY_KIND, document)
        shape = schema.KINDS[document.data["kind"]]
        document = document._replace(data=with_numbers(document.data, shape))
        validate(document.data, shape, document)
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
            return Envelope(float(written[0]), float(written[1]))
        bounds, faults = {"min": -math.inf, "max": math.inf}, []
        for side, meant_for in _MEANT_FOR.items():
            bound = unquoted(written.get(side))
            if isinstance(bound, Real) and not isinstance(bound, bool):
                validate(bound, NUMBER, self.document, ("validationEnvelopes", key, side))
                bounds[side] = float(bound)
            elif bound is not None:
                faults.append(f"has {shown(bound)} for its {side}, which is not a number")
            else:
                faults += [
                    f"has no {side}, and nothing reads its {name}"
                    for name, value in written.items()
                    if (meant_for.match(name.lower()) or _MEANT_FOR_BOTH.match(name.lower()))
                    and not isinstance(split_unit(unquoted(value)).value, str | None)
                ]
        fault = f"the envelope {key} {faults[0]}" if faults else ""
        has_bound = any(written.get(side) is not None for side in bounds)
        own = (name for name in written if name not in (*bounds, "unit", "basis"))
        # A side that is written as null or as infinite is left open on purpose.
        is_whole = written.keys() >= bounds.keys()
        unread = [] if is_whole else [(name, x) for name in own for x in _numbers_in(written[name])]
        basis = written.get("basis", "")
        return Envelope(bounds["min"], bounds["max"], basis, fault, has_bound, unread)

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


def _numbers_in(written: Any) -> Iterator[float]:
    """Yield the numbers in a field, be they quoted, with a unit, or in a list or a mapping."""
    if isinstance(written, Mapping | list | tuple):
        for each in written.values() if isinstance(written, Mapping) else written:
            yield from _numbers_in(each)
        return
    number = split_unit(unquoted(written)).value
    if isinstance(number, int | float) and not isinstance(number, bool) and abs(number) < 1e308:
        yield float(number)


def _only_one(path: Path, block: Mapping[str, Any], *keys: str) -> Iterator[tuple[Path, str]]:
    if sum(key in block for key in keys) != 1:
        yield path, f"must have exactly one of {listed(keys)}"


def parse_card(data: Mapping[str, Any]) -> Card:
    """Make a card of these fields. A malformed one raises InputError, naming the field."""
    return Card(in_memory(data))

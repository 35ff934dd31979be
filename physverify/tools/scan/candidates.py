"""One way to read some numbers as a Runge-Kutta table, and a quick look at whether it is one.

Nearly every matrix is something else, so this needs no numpy and no order conditions.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...formulas.python_names import words
from .context import Context
from .digits import DecimalDigits
from .literals import Number

NOUN = "Runge-Kutta table"
NEAR = 2e-3  # of a sum: what three-digit entries could explain
NODES = {"c", "nodes", "node", "abscissae", "times", "cs", "ci"}
WEIGHTS = {"b", "weights", "w", "bs", "bi", "bhat", "bh", "sol", "bstar"}
ERRORS = {"e", "err", "error", "btilde"}
_LARGEST = 1e9  # entry: beyond any slip, and far from overflow
_MOST_IN_PRINT = 7  # digits; the order conditions allow for the rounding of more


class Vector(NamedTuple):
    name: str
    entries: Sequence[Number]
    is_sparse: bool = False  # entries may be left out
    is_shared: bool = False  # it may belong to another table

    def is_named(self, roles: set[str]) -> bool:
        return not roles.isdisjoint(words(self.name))

    @property
    def total(self) -> float:
        return sum(entry.value for entry in self.entries)


class TableReading(NamedTuple):
    name: str
    rows: Sequence[Sequence[Number]]
    vectors: Sequence[Vector]
    line: int


def is_lower_triangle(rows: Sequence[Sequence[Number]]) -> bool:
    return not any(entry.value for i, row in enumerate(rows) for entry in row[i + 1 :])


class Candidate:
    """A reading whose vectors have their roles: the nodes, and all that may be weights."""

    def __init__(self, reading: TableReading, context: Context) -> None:
        self.reading, self.context, self.stages = reading, context, len(reading.rows)
        self.sums = [sum(entry.value for entry in row) for row in reading.rows]
        self.is_explicit = not any(n.value for i, row in enumerate(reading.rows) for n in row[i:])
        self.nodes = self._best_nodes()
        self.weights = [each for each in reading.vectors if self._may_be_weights(each)]
        self.has_roles = bool(self.nodes) and any(each.is_named(WEIGHTS) for each in self.weights)

    def misses(self, nodes: Sequence[Number]) -> list[int]:
        return [i for i, node in enumerate(nodes) if abs(node.value - self.sums[i]) > NEAR]

    def hits(self, nodes: Sequence[Number]) -> int:
        """Count the nodes that are written, are not zero, and equal the sum of their row."""
        misses = self.misses(nodes)
        return sum(bool(n.value and n.line) for i, n in enumerate(nodes) if i not in misses)

    def moment(self, weights: Vector, power: int) -> float:
        return sum(b.value * c**power for b, c in zip(weights.entries, self.sums, strict=False))

    @cached_property
    def digits(self) -> int:
        """The number of digits that the entries were rounded to, or 0 if they were not."""
        rows = (*self.reading.rows, *(each.entries for each in self.weights))
        sizes = [abs(entry.value) for row in rows for entry in row]
        # Fractions such as 3/32 end by themselves.
        rounded = [x for x in sizes if (x * 4096) % 1 and abs(x * 100 - round(x * 100)) > 1e-9]
        counts = [len(DecimalDigits.of(f"{x:.14e}").digits) for x in rounded]
        return max(counts) if counts and max(counts) <= _MOST_IN_PRINT else 0

    @property
    def most_misses(self) -> int:
        """How many nodes may miss their rows. A long table has enough others to vouch for it."""
        return 2 if self.stages > 4 else 1

    @property
    def node_count(self) -> int:
        """The number of nodes that are not zero."""
        return sum(bool(node.value) for node in self.nodes.entries) if self.nodes else 0

    def _best_nodes(self) -> Vector | None:
        fitting = []
        for vector in self.reading.vectors:
            for nodes in () if vector.is_named(WEIGHTS | ERRORS) else self._as_nodes(vector):
                misses, hits = len(self.misses(nodes)), self.hits(nodes)
                if misses <= self.most_misses and (hits > misses or vector.is_named(NODES)):
                    fitting.append(((misses, -hits), vector._replace(entries=nodes)))
        return min(fitting, key=lambda pair: pair[0])[1] if fitting else None

    def _as_nodes(self, vector: Vector) -> Iterator[list[Number]]:
        """Read a vector as nodes, with or without a leading zero and one for the step's end."""
        entries, s = list(vector.entries), self.stages
        if vector.is_sparse:  # a node that is left out says nothing
            pairs = zip([*entries, *[Number(0.0)] * s], self.sums, strict=False)
            entries = [node if node.line else Number(total) for node, total in pairs]
        if len(entries) in (s, s + 1):
            yield entries[:s]
        if len(entries) in (s - 1, s) and self.is_explicit:
            yield [Number(0.0), *entries][:s]

    def _may_be_weights(self, vector: Vector) -> bool:
        if abs(len(vector.entries) - self.stages) > 1 or not any(n.value for n in vector.entries):
            return False
        if vector.is_named(NODES) and not vector.is_named(WEIGHTS | ERRORS):
            return False
        nodes = self.nodes
        return not (nodes and vector.name == nodes.name and vector.entries[-1] in nodes.entries)

    @property
    def is_presented(self) -> bool:
        """Whether its words or its whole form present it as a Runge-Kutta table."""
        is_diagonally_implicit = self.stages > 2 and is_lower_triangle(self.reading.rows)
        has_form = self.has_roles and (self.is_explicit or is_diagonally_implicit)
        return self.context.speaks_of_one or has_form

    def is_likely(self) -> bool:
        vectors = [*self.weights, self.nodes] if self.nodes else self.weights
        rows = (*self.reading.rows, *(each.entries for each in vectors))
        if not any(self.sums) or all(entry.value % 1 == 0 for row in rows for entry in row):
            return False
        if not all(abs(entry.value) < _LARGEST for row in rows for entry in row):
            return False
        if self.node_count >= 3 or (self.is_presented and (self.weights or self.nodes)):
            return True
        return any(map(self._is_likely_with, self.weights))

    def _is_likely_with(self, weights: Vector) -> bool:
        """Test weights by a quadrature rule's first three conditions, with names as a hint."""
        met = [abs((k + 1) * self.moment(weights, k) - 1) < NEAR for k in range(3)]
        is_named = weights.is_named(WEIGHTS)
        if sum(met) >= 2 or (self.node_count and is_named and met[0]):
            return True
        has_hint = any(met) or self.node_count >= 2 or is_named
        return self.is_explicit and self.stages > 2 and has_hint

"""One way to read some numbers as a Runge-Kutta table, and a quick look at whether it is one.

Nearly every matrix is something else, so this needs no numpy and only the first order conditions.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .digits import DecimalDigits
from .literals import Number

NEAR = 2e-3  # of a sum: what three-digit entries could explain
_LARGEST = 1e9  # entry: beyond any slip, and far from overflow
_MOST_IN_PRINT = 7  # digits; the order conditions allow for the rounding of more
_FEWEST_HITS = 2  # nodes that equal their rows' sums; one may be chance
_THIRD_ORDER = (1, 1 / 2, 1 / 3, 1 / 6)  # of sum(b), sum(b*c), sum(b*c^2) and sum(b*A(c))


class Vector(NamedTuple):
    name: str
    entries: Sequence[Number]
    is_sparse: bool = False  # entries may be left out

    @property
    def total(self) -> float:
        return sum(entry.value for entry in self.entries)


class TableReading(NamedTuple):
    rows: Sequence[Sequence[Number]]
    vectors: Sequence[Vector]  # of which any may be weights or nodes
    line: int
    is_flat: bool = False  # cut from one list, so that its shape shows nothing
    is_written_out: bool = False  # as stages, so that it is surely a step, and is scaled nowhere
    times: Vector | None = None  # of such stages


def is_lower_triangle(rows: Sequence[Sequence[Number]]) -> bool:
    return not any(entry.value for i, row in enumerate(rows) for entry in row[i + 1 :])


class Candidate:
    """A reading whose vectors have their roles: the nodes, and all that may be weights."""

    def __init__(self, reading: TableReading) -> None:
        self.reading, self.stages = reading, len(reading.rows)
        self.sums = [sum(entry.value for entry in row) for row in reading.rows]
        self.is_explicit = not any(n.value for i, row in enumerate(reading.rows) for n in row[i:])
        self.is_triangle = self.is_explicit or is_lower_triangle(reading.rows)
        self.weights = [each for each in reading.vectors if self._may_be_weights(each)]

    @cached_property
    def nodes(self) -> Vector | None:
        """The vector that the rows sum to, but for one row at most."""
        if self.reading.is_written_out:
            return self.reading.times
        fitting = []
        own = {entry.place for row in self.reading.rows for entry in row if entry.line}
        for vector in self.reading.vectors:
            if any(entry.place in own for entry in vector.entries):
                continue
            for nodes in self._as_nodes(vector):
                pairs = zip(nodes, self.sums, strict=True)
                hits = [node for node, total in pairs if abs(node.value - total) <= NEAR]
                misses, written = self.stages - len(hits), sum(bool(n.line) for n in hits)
                is_enough = written >= min(_FEWEST_HITS, self.stages - 1)
                if misses <= 1 and is_enough and any(n.value for n in hits):
                    fitting.append(((misses, -written), vector._replace(entries=nodes)))
        return min(fitting, key=lambda pair: pair[0])[1] if fitting else None

    def _as_nodes(self, vector: Vector) -> Iterator[list[Number]]:
        """Read a vector as nodes, with or without a leading zero and one for the step's end."""
        entries, s = list(vector.entries), self.stages
        if vector.is_sparse:  # a node that is left out says nothing
            pairs = zip([*entries, *[Number(0.0)] * s], self.sums, strict=False)
            entries = [node if node.line else Number(total) for node, total in pairs]
        if len(entries) in (s, s + 1):
            yield entries[:s]
        if len(entries) in (s - 1, s) and not self.sums[0]:
            yield [Number(0.0), *entries][:s]

    def _may_be_weights(self, vector: Vector) -> bool:
        sizes = [abs(entry.value) for entry in vector.entries]
        return abs(len(sizes) - self.stages) <= 1 and 0 < max(sizes, default=0) < _LARGEST

    @cached_property
    def digits(self) -> int:
        """The number of digits that the entries were rounded to, or 0 if they were not."""
        rows = (*self.reading.rows, *(each.entries for each in self.weights))
        sizes = [abs(entry.value) for row in rows for entry in row]
        # Fractions such as 3/32 end by themselves.
        rounded = [x for x in sizes if (x * 4096) % 1 and abs(x * 100 - round(x * 100)) > 1e-9]
        counts = [len(DecimalDigits.of(f"{x:.14e}").digits) for x in rounded]
        return max(counts) if counts and max(counts) <= _MOST_IN_PRINT else 0

    @cached_property
    def _factors(self) -> list[tuple[float, ...]]:
        """What each stage's weight is multiplied by, in the conditions up to third order."""
        inner = (
            sum(entry.value * c for entry, c in zip(row, self.sums, strict=False))
            for row in self.reading.rows
        )
        stages = [(1.0, c, c * c, ac) for c, ac in zip(self.sums, inner, strict=True)]
        return [*stages, (1.0, 1.0, 1.0, 1 / 2)]  # the last is for a slope at the step's end

    def moments(self, weights: Vector) -> list[float]:
        """Give the sums that the conditions up to third order are about."""
        pairs = list(zip(weights.entries, self._factors, strict=False))
        return [sum(b.value * stage[k] for b, stage in pairs) for k in range(len(_THIRD_ORDER))]

    def has_second_order(self) -> bool:
        moments = map(self.moments, self.weights)
        return any(abs(m[0] - 1) < NEAR and abs(m[1] - 1 / 2) < NEAR for m in moments)

    def is_one_weight_off(self, weights: Vector, *, as_error: bool = False) -> bool:
        """Say whether a change of one weight could meet the conditions up to third order."""
        pairs = zip(self.moments(weights), _THIRD_ORDER, strict=True)
        misses = [moment - (0 if as_error else due) for moment, due in pairs]
        slack = NEAR * max(1, *(abs(entry.value) for entry in weights.entries), abs(misses[0]))
        return any(
            all(abs(miss - misses[0] * x) < slack for miss, x in zip(misses, stage, strict=True))
            for stage in self._factors
        )

    def _is_one_row_off(self, weights: Vector) -> bool:
        """Say whether a change of one row's sum could make a quadrature rule of third order."""
        total, first, second, _ = self.moments(weights)
        slack = NEAR * max(1, *(abs(entry.value) for entry in weights.entries))
        if abs(total - 1) > slack:
            return False
        for b, c in zip(weights.entries, self.sums, strict=False):
            shift = (1 / 2 - first) / b.value if abs(b.value) > 1 / _LARGEST else 0.0
            if abs(second + b.value * shift * (2 * c + shift) - 1 / 3) < slack * (1 + abs(shift)):
                return True
        return False

    def is_likely(self) -> bool:
        """Say whether it could be a method, or one entry from one."""
        entries = [entry.value for row in self.reading.rows for entry in row]
        if not any(self.sums) or not all(abs(value) < _LARGEST for value in entries):
            return False
        if self.reading.is_written_out:
            return bool(self.weights)
        if self.is_triangle and not self.reading.is_flat and self.has_second_order():
            return True
        return any(
            self._is_one_row_off(each) or self.is_one_weight_off(each)
            for each in self.weights
            # Whole numbers are far more often indices or counts.
            if any(value % 1 for value in (*entries, *(entry.value for entry in each.entries)))
        )

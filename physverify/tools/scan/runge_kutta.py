"""Judge one reading of a Runge-Kutta table, by its numbers alone.

What shows both that it is one and that it is wrong is that it meets many conditions, all but for
one entry, and that no reading makes a sound method of that entry as it stands.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...kinds.coefficients.tableau import Claims, Tableau, conditions_of, highest
from ...numerics.coefficients import Coefficient, coefficient, written
from ...numerics.conditions import Conditions, Mend
from ...numerics.trees import trees
from .candidates import NEAR, Candidate, Vector
from .findings import Finding, is_slight
from .literals import Number, Place

_HIGHEST = 8  # order that is searched for; beyond it a slip is long since pinned down
_ORDER_TOL = 1e-8  # tables from an optimiser are often no better
_FINE_PLACE = 1e-5  # a digit finer than this was rounded, and may be a few units out
_NEGLIGIBLE = 1e-30  # an entry that matters to no condition, and whose inverse may overflow
# Butcher's barriers: the fewest stages of an explicit method of each order from 1 to 8.
_FEWEST_STAGES = (1, 2, 3, 4, 6, 7, 9, 11)
_FEWEST_NODES = 4  # for one of them to be blamed
_WIDEST_PAIR = 2  # orders by which embedded weights fall short of the main ones


class WrongEntry(NamedTuple):
    evidence: int  # conditions that would hold after the mend
    finding: Finding


class _Weights(NamedTuple):
    vector: Vector
    is_error: bool  # the difference of two sets of weights
    order: int


class _Repair(NamedTuple):
    order: int  # that it gives
    mends: list[Mend]  # each would do alone; the likeliest first
    fault: str  # the first failing condition, in words
    is_row_sum: bool  # that is that a row sums to its node, and no condition of order


class Method:
    """A reading, with the order that each of its vectors gives as it stands."""

    def __init__(self, table: Candidate) -> None:
        self.table, s = table, table.stages
        self.a = [self._row(each[:s], s) for each in table.reading.rows]
        self.c = self._row(table.nodes.entries if table.nodes else ())
        own = [each for each in table.weights if not self._has_end_slope(each)]
        orders = [_Weights(each, False, self._order_with(each)) for each in own]
        self.order = max((each.order for each in orders), default=0)
        # Weights of first order have only the right sum, and vouch for nothing.
        self.main = next((each for each in orders if each.order == self.order > 1), None)
        self.weights = orders + list(self._second_weights())

    @property
    def first_line(self) -> int:
        return self.table.reading.line

    @property
    def is_a_table(self) -> bool:
        """Whether it meets too many conditions for chance."""
        table = self.table
        if table.reading.is_written_out:
            return self.order > 0
        is_plain = table.is_triangle and not table.reading.is_flat and bool(self.c)
        return self.order >= (2 if is_plain and self._rows_meet_nodes else 3)

    def _row(self, entries: Sequence[Number], length: int = 0) -> list[Coefficient]:
        padded = [*entries, *[Number(0.0)] * (length - len(entries))]
        return [_coefficient(entry, self.table.digits) for entry in padded]

    def _has_end_slope(self, vector: Vector) -> bool:
        return any(entry.value for entry in vector.entries[self.table.stages :])

    def _alone(self, vector: Vector) -> Tableau:
        s = self.table.stages
        return Tableau(self.a, self._row(vector.entries[:s], s), self.c)

    def _beside_main(self, vector: Vector, is_error: bool) -> Tableau:
        tableau = self._alone(self.main.vector if self.main else Vector("b", ()))
        given = self._row(vector.entries, self.table.stages)
        return tableau._replace(error=given) if is_error else tableau._replace(embedded=given)

    def _order_with(self, vector: Vector) -> int:
        if abs(vector.total - 1) > NEAR * sum(abs(entry.value) for entry in vector.entries):
            return 0
        return highest(self._alone(vector), "order", _HIGHEST)

    def _order_if_scaled(self, vector: Vector) -> int:
        """Give the order with the weights scaled to sum to 1, or 0 if they do so or cannot."""
        total = vector.total
        if min(abs(total), abs(total - 1)) < NEAR or self._has_end_slope(vector):
            return 0
        entries = [entry._replace(value=entry.value / total) for entry in vector.entries]
        return self._order_with(vector._replace(entries=entries))

    def _second_weights(self) -> Iterator[_Weights]:
        """Read the vectors as error weights, and as weights that use the slope at the end."""
        for vector in () if self.table.reading.is_written_out else self.table.weights:
            for is_error in (True, False) if self._has_end_slope(vector) else (True,):
                order, total = 0, 0 if is_error else 1
                if abs(vector.total - total) < 10 * NEAR:
                    order = highest(self._beside_main(vector, is_error), "embedded_order", _HIGHEST)
                yield _Weights(vector, is_error, order)

    def _needs_main(self, weights: _Weights) -> bool:
        return weights.is_error or self._has_end_slope(weights.vector)

    def _failing(self, conditions: Conditions) -> Sequence[int]:
        """List the failing conditions, but none if rounding could be the cause."""
        if self.table.digits and not conditions.failing(conditions.places[-1]):
            return ()
        return conditions.judge().failing

    @cached_property
    def _rows_meet_nodes(self) -> bool:
        bare = Tableau(self.a, self._row((), self.table.stages), self.c)
        return not self.c or not self._failing(conditions_of(bare, Claims(), _ORDER_TOL))

    def sound_entries(self) -> Iterator[tuple[Number, int]]:
        """Yield the entries that are part of a sound method as they stand, each with its order."""
        table, best = self.table, self.order
        for vector, is_error, order in self.weights:
            if not (order or is_error or table.reading.is_written_out) and _has_whole_sum(vector):
                order = self._order_if_scaled(vector)  # the divisor may be elsewhere
                best = max(best, order)
            yield from ((entry, order) for entry in vector.entries)
        if self._rows_meet_nodes:
            nodes = table.nodes.entries if table.nodes else ()
            yield from ((n, best) for row in (*table.reading.rows, nodes) for n in row)

    @cached_property
    def _fitting_orders(self) -> range:
        """The orders that so many stages can have, and that are too high to be met by chance."""
        table, s = self.table, self.table.stages
        if table.is_explicit:
            most = sum(s >= fewest for fewest in _FEWEST_STAGES)
        else:
            most = s + 1 if table.is_triangle else 2 * s
        least = 3 if most <= 4 and (s <= 4 or not table.is_explicit) else 4
        if table.reading.is_written_out:
            least = min(least, s)
        elif not table.nodes and (table.digits or table.reading.is_flat or not table.is_explicit):
            least = 4  # chance has more room
        return range(least, min(most, _HIGHEST) + 1)

    def slips(self, explained: Mapping[Place, int]) -> Iterator[WrongEntry]:
        """Yield each change of one entry that gives a fitting order, which no reading has."""
        for weights in self.weights:
            repair = self._repair(weights) if self._may_be_mended(weights) else None
            if repair and self._is_a_slip(weights, repair, explained):
                evidence = len(trees(repair.order)) + len(self.c)
                yield WrongEntry(evidence, _mend_finding(repair, weights, self.first_line))
        if finding := self._lost_divisor():
            yield WrongEntry(len(trees(_HIGHEST)), finding)

    def _may_be_mended(self, weights: _Weights) -> bool:
        """Rule out quickly what the search for a mend would rule out slowly."""
        table, vector = self.table, weights.vector
        if self._needs_main(weights) and (not self.main or vector is self.main.vector):
            return False
        if weights.order:  # their sum is right, so the slip would be in a row or its node
            return not (self.c and self._rows_meet_nodes)
        if self._is_for_part_of_a_step(vector):
            return False
        is_off = table.is_one_weight_off(vector, as_error=weights.is_error)
        return is_off or table.reading.is_written_out

    def _is_for_part_of_a_step(self, vector: Vector) -> bool:
        total, moment, *_ = self.table.moments(vector)
        is_accurate = abs(moment - total**2 / 2) < NEAR * (total * (1 - total)) ** 2
        is_short = self.table.stages == 2 and self.table.is_explicit  # so first order will do
        return NEAR < total < 1 - NEAR and (is_accurate or is_short)

    def _repair(self, weights: _Weights) -> _Repair | None:
        """Find one written entry whose change raises the order as far as any does."""
        vector, orders = weights.vector, self._fitting_orders
        main = self.main if self._needs_main(weights) or self.order > weights.order else None
        tableau = self._beside_main(vector, weights.is_error) if main else self._alone(vector)
        least = max(orders.start, self.order - _WIDEST_PAIR)
        # Any error weights are met by stages that are all alike, so they cannot outdo the method.
        stop = min(orders.stop, self.order + 1) if weights.is_error else orders.stop
        found = None
        for order in range(least, stop):
            claims = Claims(order=main.order, embedded_order=order) if main else Claims(order=order)
            conditions = conditions_of(tableau, claims, _ORDER_TOL)
            if not (failing := self._failing(conditions)):
                continue
            mends = [mend for mend in conditions.mends() if mend.entry.where.line]
            if found:  # a different value gains an order only from the slack of short decimals
                mends = [new for new in mends if any(self._agree(new, old) for old in found.mends)]
            if not mends or not self._is_borne_out(tableau, claims, mends[0]):
                break
            fault = conditions.describe(failing[0])
            found = _Repair(order, mends, fault, failing[0] < len(self.c))  # row sums come first
        if found and len(found.mends) > 1:
            found.mends.sort(key=self._orders_after, reverse=True)
        return found

    def _is_borne_out(self, tableau: Tableau, claims: Claims, mend: Mend) -> bool:
        """Judge the mended table anew, without the slack that the wrong entry's size lent it."""
        met = conditions_of(_mended(tableau, mend), claims, _ORDER_TOL).judge()
        return met.holds and met.is_telling

    def _agree(self, first: Mend, second: Mend) -> bool:
        slack = 10.0 ** (2 - self.table.digits) if self.table.digits else _ORDER_TOL
        is_close = math.isclose(first.value, second.value, rel_tol=slack, abs_tol=slack)
        return first.entry.where == second.entry.where and is_close

    def _orders_after(self, mend: Mend) -> int:
        """Add up the orders of all weights after a mend, which may tell it from its rivals."""
        tableaus = (self._alone(each.vector) for each in self.weights if not each.is_error)
        return sum(highest(_mended(each, mend), "order", _HIGHEST) for each in tableaus)

    def _is_a_slip(
        self, weights: _Weights, repair: _Repair, explained: Mapping[Place, int]
    ) -> bool:
        """Say whether a repair is the one explanation of its numbers."""
        mend, vector = repair.mends[0], weights.vector
        entry, number = mend.entry, mend.entry.where
        if len(repair.mends) > 1 and repair.order <= weights.order:
            return False  # a stage that these weights do not use
        # A sound method may well be one entry from another of the next order.
        if (sound := explained.get(number.place, 0)) and repair.order <= sound + 1:
            return False
        if weights.is_error and sum(bool(n.value) for n in vector.entries) <= repair.order:
            return False  # so few meet the conditions only by vanishing
        if number in vector.entries:
            # What differs from sound weights in one entry may be made from them on purpose.
            if any(self._differ_in_one(vector, each.vector) for each in self.weights if each.order):
                return False
        elif repair.order < _least_explained(vector.entries, explained):
            return False  # the weights are another matrix's
        elif number in (matrix := [n for row in self.table.reading.rows for n in row]):
            rest = [n for n in matrix if n.value and n != number]
            if repair.order <= _least_explained(rest, explained):
                return False  # the rest is as good without this entry, which is no part of it
        elif not self.table.reading.is_written_out and self._written_nodes < _FEWEST_NODES:
            return False  # the method is sound, and so short a list may be something else
        units = 10 if self.table.digits or entry.place < _FINE_PLACE else 1.5  # of its last digit
        return abs(float(mend.value - entry.value)) > units * entry.place

    @property
    def _written_nodes(self) -> int:
        return sum(bool(node.where.line) for node in self.c)

    def _differ_in_one(self, first: Vector, second: Vector) -> bool:
        rows = (self._row(each.entries, self.table.stages + 1) for each in (first, second))
        return sum(a.value != b.value for a, b in zip(*rows, strict=True)) == 1

    def _lost_divisor(self) -> Finding | None:
        """Find right weights over a wrong divisor, in stages only: a table's may be elsewhere."""
        table = self.table
        if not (table.reading.is_written_out and len(table.weights) == 1 and self._rows_meet_nodes):
            return None
        (weights,) = table.weights
        order = self._order_if_scaled(weights)
        if order not in self._fitting_orders or self._is_for_part_of_a_step(weights):
            return None
        message = f"the weights sum to {written(weights.total)}, and must sum to 1; "
        message += f"divided by that, the method has order {order}"
        line = next(entry.line for entry in weights.entries if entry.line)
        return Finding("tableau-order", line, message, "", (self.first_line,))


def _mended(tableau: Tableau, mend: Mend) -> Tableau:
    new = coefficient(float(mend.value), mend.entry.name, mend.entry.where)

    def row(entries: Sequence[Coefficient]) -> list[Coefficient]:
        return [new if entry.where == new.where else entry for entry in entries]

    vectors = tableau.b, tableau.c, tableau.embedded, tableau.error
    return Tableau(list(map(row, tableau.a)), *map(row, vectors))  # type: ignore[arg-type]


def _least_explained(entries: Sequence[Number], explained: Mapping[Place, int]) -> int:
    return min((explained.get(entry.place, 0) for entry in entries if entry.line), default=0)


def _has_whole_sum(vector: Vector) -> bool:
    return vector.total > 1 and abs(vector.total - round(vector.total)) < NEAR


def _coefficient(number: Number, digits: int) -> Coefficient:
    value = number.value if abs(number.value) > _NEGLIGIBLE else 0.0
    entry = coefficient(value, number.name, number)
    if not (digits and value):
        return entry
    # Among entries of four digits, 11.6 is 11.60.
    place = 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1)
    return entry._replace(place=max(place, entry.place), error=entry.error or math.ulp(value))


def _mend_finding(repair: _Repair, weights: _Weights, first_line: int) -> Finding:
    mend, *others = repair.mends
    entry, subject = mend.entry, "error estimate" if weights.is_error else "method"
    lines = [
        f"{entry.name} is {entry}; with {written(mend.value)} the {subject} has order "
        f"{repair.order}",
        f"as it is, {repair.fault.replace('(embedded', '(b')}",
        *(f"less likely, {m.entry.name} should be {written(m.value)}" for m in others[:1]),
    ]
    return Finding(
        "tableau-row-sum" if repair.is_row_sum else "tableau-order",
        entry.where.line,
        "\n".join(lines),
        "Compare it with the method's source.",
        (first_line,),
        (mend.diagnosis,),
        is_slight(float(entry.value), float(mend.value)),
    )

"""Judge something that may be a Runge-Kutta table.

Names are only a hint. What shows both that it is one and that it is wrong is that it meets many
conditions, all but for one entry; or that it is sound, and of a lower order than it says.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...kinds.coefficients.tableau import Claims, Tableau, conditions_of, highest, squared
from ...numerics.coefficients import Coefficient, coefficient, written
from ...numerics.conditions import Conditions, Mend
from ...numerics.trees import trees
from .candidates import ERRORS, NEAR, NODES, WEIGHTS, Candidate, Vector
from .findings import Finding
from .literals import Number

_HIGHEST = 8  # order that is searched for; beyond it a slip is long since pinned down
_ORDER_TOL = 1e-8  # tables from an optimiser are often no better
_ROW_TOL = 1e-6  # a row alone is less evidence, so it must miss by more than single precision
_FINE_PLACE = 1e-5  # a digit finer than this was rounded, and may be a few units out
_NEGLIGIBLE = 1e-30  # an entry that matters to no condition, and whose inverse may overflow


class Verdict(NamedTuple):
    evidence: int  # conditions that hold, or would after the mend
    finding: Finding | None = None
    is_a_table: bool = True


class _Repair(NamedTuple):
    order: int  # that it gives
    mends: list[Mend]  # each would do alone; the likeliest first
    failing: int  # conditions, without it
    fault: str  # the first of them, in words
    is_row_sum: bool  # the first is that a row sums to its node, and no condition of order


def verdict_on(table: Candidate) -> Verdict:
    orders = [(highest(_tableau(table, each), "order", _HIGHEST), each) for each in table.weights]
    orders.sort(key=lambda pair: -pair[0])
    best = orders[0][0] if orders else 0
    slips = [slip for order, weights in orders if (slip := _slip(table, weights, order, best))]
    if slips:
        slip = max(slips, key=lambda each: each.evidence)
        return slip._replace(evidence=max(slip.evidence, _evidence(table, best)))
    unscaled = None if best else _unscaled(table)
    if best <= 2 and not (table.is_presented and (best or table.nodes or unscaled)):
        # Too little to call it one, but enough to outweigh a worse reading of the same numbers.
        return Verdict(_evidence(table, best) if best == 2 else 0, is_a_table=False)
    finding = _broken_row(table) or (_shortfall(table, orders[0][1], best) if best else unscaled)
    return Verdict(_evidence(table, best) - bool(finding), finding)


def _evidence(table: Candidate, order: int) -> int:
    return len(trees(order)) + table.node_count


def _is_classical(table: Candidate) -> bool:
    return table.is_presented and table.context.is_classical


def _row(table: Candidate, entries: Sequence[Number], length: int = 0) -> list[Coefficient]:
    padded = [*entries, *[Number(0.0)] * (length - len(entries))]
    return [_coefficient(entry, table.digits) for entry in padded]


def _coefficient(number: Number, digits: int) -> Coefficient:
    value = number.value if abs(number.value) > _NEGLIGIBLE else 0.0
    entry = coefficient(value, number.name, number.line)
    if not (digits and value):
        return entry
    # Among entries of four digits, 11.6 is 11.60.
    place = 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1)
    return entry._replace(place=max(place, entry.place), error=entry.error or math.ulp(value))


def _tableau(table: Candidate, weights: Vector | None, *, as_error: bool = False) -> Tableau:
    s = table.stages
    a = squared([_row(table, each[:s]) for each in table.reading.rows], s)
    c = _row(table, table.nodes.entries if table.nodes else ())
    given = _row(table, weights.entries if weights else (), s)
    if not as_error and not any(entry.value for entry in given[s:]):
        return Tableau(a, given[:s], c)
    # A weight for the slope at the end of the step needs the step's own weights.
    main = min(table.weights, key=lambda each: abs(table.moment(each, 0) - 1))
    b = [entry._replace(where=0) for entry in _row(table, main.entries, s)[:s]]
    return Tableau(a, b, c, error=given) if as_error else Tableau(a, b, c, embedded=given)


def _failing(table: Candidate, conditions: Conditions) -> Sequence[int]:
    """List the failing conditions, but none if rounding could be the cause: it may hide a fault."""
    if table.digits and not conditions.failing(conditions.places[-1]):
        return ()
    return conditions.judge().failing


def _slip(table: Candidate, weights: Vector, order: int, best: int) -> Verdict | None:
    """Look for one wrong entry, given weights of `order` in a table whose best have `best`."""
    is_error = weights.is_named(ERRORS) and abs(weights.total) < 0.5  # nearer to 0 than to 1
    tableau = _tableau(table, weights, as_error=is_error)
    is_second = order < best or bool(tableau.error or tableau.embedded)
    # Where other weights vouch for the matrix, the slip can only be in these.
    suspects = weights.entries if is_second and best > 1 else None
    repair = _repair(table, tableau, 1 if is_second else max(order, 1), suspects)
    if repair is None or repair.order < best - 2:  # no pair is further apart
        return None
    if not _is_beyond_chance(table, weights, repair, order, is_second):
        return None
    if not _is_own_entry(table, repair.mends[0]):
        return None
    is_a_multiple = not is_error and _order_if_scaled(table, weights) >= repair.order
    if is_a_multiple or _is_for_part_of_a_step(table, weights):
        return None
    finding = _mend_finding(repair, "error estimate" if is_error else "method", table.reading.line)
    return Verdict(_evidence(table, repair.order) - 1, finding)


def _repair(
    table: Candidate, tableau: Tableau, lowest: int, suspects: Sequence[Number] | None
) -> _Repair | None:
    """Find one written entry whose change raises the order as far as any does."""
    is_embedded = bool(tableau.error or tableau.embedded)
    places = {(entry.name, entry.line) for entry in suspects or ()}
    attainable = len(tableau.b) * (1 if tableau.is_explicit else 2)
    found = None
    for order in range(lowest, min(_HIGHEST, attainable) + 1):
        claims = Claims(embedded_order=order) if is_embedded else Claims(order=order)
        conditions = conditions_of(tableau, claims, _ORDER_TOL)
        if not (failing := _failing(table, conditions)):
            continue
        mends = [mend for mend in conditions.mends() if mend.entry.where]
        if places:
            mends = [mend for mend in mends if (mend.entry.name, mend.entry.where) in places]
        if not mends:
            break
        is_row_sum = failing[0] < len(tableau.c)  # those come first, one for each node
        found = _Repair(order, mends, len(failing), conditions.describe(failing[0]), is_row_sum)
    return found


def _is_beyond_chance(
    table: Candidate, weights: Vector, repair: _Repair, order: int, is_second: bool
) -> bool:
    """Say whether a repair mends enough conditions to count: any free entry can meet one."""
    context = table.context
    is_stated = repair.order == context.stated
    is_named = table.is_presented and (weights.is_named(WEIGHTS | ERRORS) or not is_second)
    # Names and nodes each stand for one order's conditions.
    needed = 4 - is_named - (bool(table.nodes) or (is_named and is_stated))
    if repair.order < needed or (not is_second and repair.order < context.claimed - 1):
        return False
    if table.digits and 0 < context.claimed <= order:
        return False  # with the slack of rounding, some entry may well give more
    # A sound method may be a neighbour of a better one, and then misses only a condition or two.
    if order and repair.failing < 3 and not repair.is_row_sum and not is_stated:
        return False
    # Two conditions are few, so the rest of the evidence must be in the words or the form.
    is_plain = _is_classical(table) and not weights.is_shared
    is_plain = is_plain and (context.speaks_of_one or table.stages == 2)
    return repair.order > 2 or is_stated or is_plain


def _is_own_entry(table: Candidate, mend: Mend) -> bool:
    """Say whether a mend is of more than a rounded last digit or another table's node."""
    entry = mend.entry
    units = 10 if table.digits or entry.place < _FINE_PLACE else 1.5  # of its last digit
    if abs(float(mend.value - entry.value)) <= units * entry.place:
        return False
    shared = table.nodes.entries if table.nodes and table.nodes.is_shared else ()
    return mend.value != entry.value and all(entry.name != node.name for node in shared)


def _mend_finding(repair: _Repair, subject: str, first_line: int) -> Finding:
    mend, *others = repair.mends
    entry, due = mend.entry, written(mend.value)
    lines = [
        f"{entry.name} is {entry}; with {due} the {subject} has order {repair.order}",
        f"as it is, {repair.fault}",
        *(f"less likely, {m.entry.name} should be {written(m.value)}" for m in others[:1]),
    ]
    rule = "tableau-row-sum" if repair.is_row_sum else "tableau-order"
    advice = "Compare it with the method's source."
    return Finding(rule, entry.where, "\n".join(lines), advice, (first_line,), (mend.diagnosis,))


def _broken_row(table: Candidate) -> Finding | None:
    """Find a row that misses its node, for a table whose order no single entry mends."""
    nodes, rows = table.nodes, table.reading.rows
    if not nodes or nodes.is_shared or not _rows_are_bound(table, nodes):
        return None
    conditions = conditions_of(_tableau(table, None), Claims(), _ROW_TOL)
    failing = _failing(table, conditions)
    if not 0 < len(failing) <= table.most_misses:
        return None
    if not all(any(entry.line for entry in rows[i]) for i in failing):
        return None
    first = failing[0]
    if nodes.is_sparse and not all(entry.line for entry in rows[first][:first]):
        return None  # the entry that is left out may stand in the code itself
    line = next(entry.line for entry in rows[first] if entry.line)
    message = conditions.describe(first).replace(" of A ", f" of {table.reading.name} ")
    advice = "Compare the row with the method's source."
    return Finding("tableau-row-sum", line, message, advice, (table.reading.line,))


def _rows_are_bound(table: Candidate, nodes: Vector) -> bool:
    """Say whether the other rows and the words show that each row should sum to its node."""
    if not _is_classical(table) or all(total % 1 == 0 for total in table.sums):
        return False
    if table.stages < (3 if table.is_explicit else 4):
        return False
    has_weights = any(abs(each.total - 1) < NEAR for each in table.weights)
    if not table.context.speaks_of_one:  # then one row that fits may be chance
        return has_weights and table.hits(nodes.entries) >= 2
    return has_weights or (table.stages > 3 and nodes.is_named(NODES))


def _is_for_part_of_a_step(table: Candidate, weights: Vector) -> bool:
    total, moment = table.moment(weights, 0), table.moment(weights, 1)
    return NEAR < total < 1 - NEAR and abs(moment - total**2 / 2) < NEAR * total**2


def _order_if_scaled(table: Candidate, weights: Vector) -> int:
    """Return the order with the weights scaled to sum to 1, or 0 if they already do or cannot."""
    total = weights.total
    if min(abs(total), abs(total - 1)) < NEAR:
        return 0
    entries = [entry._replace(value=entry.value / total) for entry in weights.entries]
    return highest(_tableau(table, weights._replace(entries=entries)), "order", _HIGHEST)


def _unscaled(table: Candidate) -> Finding | None:
    """Find right weights over a wrong divisor, in stages only: a table's may be elsewhere."""
    if not (table.context.is_written_out and _is_classical(table) and len(table.weights) == 1):
        return None
    (weights,) = table.weights
    order = _order_if_scaled(table, weights)
    # A multiple under 1 of a short method may be a mean over the step.
    if order < (2 if weights.total > 1 else 3):
        return None
    total = written(weights.total)
    message = f"the weights sum to {total}, and must sum to 1; divided by that, "
    message += f"the method has order {order}"
    line = next(entry.line for entry in weights.entries if entry.line)
    return Finding("tableau-order", line, message, "", (table.reading.line,))


def _shortfall(table: Candidate, weights: Vector, order: int) -> Finding | None:
    """Report a sound method whose order is lower than it states."""
    context, stated = table.context, table.context.stated
    is_sound = not table.misses(table.nodes.entries) if table.nodes else order > 1
    is_claimed = order > 2 and context.claimed and not context.has_twin
    if order >= min(stated, _HIGHEST) or not is_sound or not (_is_classical(table) or is_claimed):
        return None
    if weights.is_sparse and len(weights.entries) != table.stages:
        return None  # the rest may stand in the code itself
    claims = Claims(order=min(stated, _HIGHEST))
    if not _failing(table, conditions_of(_tableau(table, weights)._replace(c=()), claims)):
        return None
    if not context.claimed and highest(_tableau(table, weights), "linear_order", stated) == stated:
        return None  # a label may mean the order on linear problems
    line = next(entry.line for entry in weights.entries if entry.line)
    subject = f"{table.reading.name} with {weights.name or 'its weights'}"
    message = f"{subject} has order {order}, and is said to have order {stated}"
    hint = "Look for swapped entries, or the weights of the pair's other method."
    advice = f"No single entry mends it. {hint}"
    return Finding("tableau-order", line, message, advice, (table.reading.line,))

"""Hold a Runge-Kutta table to what is claimed for it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...checks import BadField, Result
from ...core.reasons import result_for
from ...numerics.arrays import Array
from ...numerics.coefficients import Coefficient
from ...numerics.conditions import ConditionsMet, Mend
from ...numerics.stability import Amplification
from ...numerics.trees import MAX_ORDER
from . import given_numbers, verdicts
from .tableau import DEFAULT_TOL, Claims, Tableau, conditions_of, highest, squared

_ORDERS = {
    "order": MAX_ORDER,
    "embedded_order": MAX_ORDER,
    "dense_order": MAX_ORDER,
    "linear_order": given_numbers.MAX_LENGTH,
    "stage_order": 2 * MAX_ORDER,
}
_PROPERTIES = {
    "stiffly_accurate": "stiffly accurate",
    "symplectic": "symplectic",
    "a_stable": "A-stable",
    "l_stable": "L-stable",
}
_MOST_IMPLICIT = 30  # stages, as the stability function is found in fractions


def read_table(fields: Mapping[str, Any]) -> Tableau:
    b = given_numbers.vector(fields["b"], "b")
    if not b:
        raise BadField("b has no weights", "b")
    given = {
        k: given_numbers.vector(fields[k], k) for k in ("c", "embedded", "error") if k in fields
    }
    dense = given_numbers.rows(fields["dense"], "dense") if "dense" in fields else []
    table = Tableau(squared(_rows_of_a(fields["A"], len(b)), len(b)), b, dense=dense, **given)
    if len(table.c) == len(b) - 1 and table.c and table.is_explicit:
        table = table._replace(c=[given_numbers.number(0, "c"), *table.c])
    for key in [*given, "dense"] if dense else given:
        if (count := len(getattr(table, key))) not in (len(b), len(b) + (key != "c")):
            raise BadField(f"b has {len(b)} entries, and {key} has {count}", key)
    return table


def _rows_of_a(given: Any, stages: int) -> list[Any]:
    items = given_numbers.items_of(given, "A", most=given_numbers.MAX_LENGTH**2)
    if not items or any(map(given_numbers.is_list, items)):
        return given_numbers.rows(items, "A")
    flat = iter(given_numbers.vector(items, "A", most=len(items)))
    for lengths in ([stages] * stages, range(stages), range(1, stages + 1)):
        if sum(lengths) == len(items):
            return [[next(flat) for _ in range(length)] for length in lengths]
    raise BadField(f"{len(items)} numbers make no triangle or square of {stages} stages", "A")


def check_table(table: Tableau, fields: Mapping[str, Any]) -> Result:
    """Hold a table to the claims in `fields`. A property that is false is claimed not to hold."""
    tol = given_numbers.tolerance(fields["tol"]) if "tol" in fields else None
    orders = {
        k: given_numbers.whole(fields[k], k, 0, most) for k, most in _ORDERS.items() if k in fields
    }
    for key, parts in (("embedded_order", ("embedded", "error")), ("dense_order", ("dense",))):
        if bool(orders.get(key)) != any(getattr(table, part) for part in parts):
            raise BadField(f"give {key} together with {' or '.join(parts)}", key)
    exact = {key: True for key in ("stiffly_accurate", "symplectic") if fields.get(key)}
    claims = Claims(**orders, **exact)  # type: ignore[arg-type]
    conditions = conditions_of(table, claims, tol)
    if not conditions.conditions:
        raise BadField("order 0 claims nothing; give the method's order", "order")
    judgement = conditions.judge()
    if not judgement.holds:
        summary = "; ".join(shortfalls(table, claims, tol))
        summary = summary or conditions.describe(judgement.failing[0])
        others = {}
        with contextlib.suppress(BadField, ArithmeticError, ValueError):  # a wild entry
            others = verdicts.of_properties(dict(_properties(table, fields, judgement, tol)))
        mends = [m for m in conditions.mends() if _keeps_properties(table, m, fields, claims, tol)]
        return verdicts.broken(conditions, judgement, summary, mends, parts=others)
    untrue = dict(_properties(table, fields, judgement, tol))
    for problem in filter(None, untrue.values()):
        evidence = {"faults": verdicts.of_properties(untrue)}
        return result_for("property-differs", problem, evidence=evidence)
    if _has_no_estimate(table):
        message = "the embedded weights are those of b, so the error estimate is always zero"
        return result_for("conditions-broken", message, "Give the pair's other row of weights.")
    words = [f"{key.replace('_', ' ')} {value}" for key, value in orders.items() if value]
    words += [
        name if fields[k] else f"not {name}" for k, name in _PROPERTIES.items() if k in fields
    ]
    if table.c:
        words.append("row sums")
    return verdicts.held(conditions, judgement, ", ".join(words))


def _keeps_properties(
    table: Tableau, mend: Mend, fields: Mapping[str, Any], claims: Claims, tol: float | None
) -> bool:
    """Tell whether a table with one entry changed is as stable as is claimed, and the like."""
    if _PROPERTIES.keys().isdisjoint(fields):
        return True

    def changed(row: Sequence[Coefficient]) -> list[Coefficient]:
        new = mend.entry._replace(value=mend.value)
        return [new if entry.name == new.name else entry for entry in row]

    rows = {key: changed(getattr(table, key)) for key in ("b", "c", "embedded", "error")}
    mended = Tableau(list(map(changed, table.a)), dense=list(map(changed, table.dense)), **rows)
    with contextlib.suppress(BadField, ArithmeticError, ValueError):  # a wild entry
        judgement = conditions_of(mended, claims, tol).judge()
        return not any(why for _, why in _properties(mended, fields, judgement, tol))
    return True


def _has_no_estimate(table: Tableau) -> bool:
    """Tell whether the embedded method is the main one, which has every lower order too."""
    b, embedded, error = ([e.value for e in row] for row in (table.b, table.embedded, table.error))
    return embedded in (b, [*b, 0]) or (bool(error) and not any(error))


def shortfalls(table: Tableau, claims: Claims, tol: float | None = None) -> Iterator[str]:
    """Describe each claim that does not hold."""
    row_sums = conditions_of(Tableau(table.a, table.b, table.c), Claims(), tol)
    if table.c and (failing := row_sums.judge().failing):
        yield row_sums.describe(failing[0])
    for key in _ORDERS:
        claimed = getattr(claims, key)
        if (found := highest(table, key, claimed, tol)) < claimed:
            yield f"the {key.replace('_', ' ')} is {found}, not {claimed}"
            may_be_swapped = key == "order" and table.embedded
            if may_be_swapped and highest(table, "embedded_order", claimed, tol) == claimed:
                yield "the embedded weights have that order"
    for key in ("stiffly_accurate", "symplectic"):
        if getattr(claims, key) and not highest(table, key, 1, tol):
            yield f"it is not {_PROPERTIES[key]}"


def _properties(
    table: Tableau, fields: Mapping[str, Any], judgement: ConditionsMet, tol: float | None
) -> Iterator[tuple[str, str | None]]:
    """Yield each property that is claimed or denied, with what is untrue about that."""
    lacking: dict[str, str | None] = {}  # why each property does not hold
    for key in ("stiffly_accurate", "symplectic"):
        if key in fields and not fields[key] and not highest(table, key, 1, tol):
            lacking[key] = "by its conditions"
    if "a_stable" in fields or "l_stable" in fields:
        if len(table.b) > _MOST_IMPLICIT and not table.is_explicit:
            raise BadField(f"stability is checked for up to {_MOST_IMPLICIT} implicit stages", "b")
        rows = [*table.a, table.b]
        values = np.array([[entry.value for entry in row] for row in rows], object)
        # Published roots, such as the diagonal of an L-stable method, are rounded on their own.
        own = [[max(e.place if e.place < 1e-4 else 0, 4 * e.error) for e in row] for row in rows]
        share = tol if tol is not None else 0.0 if judgement.is_exact else DEFAULT_TOL
        doubts = np.maximum(np.maximum(own, judgement.place), share * abs(values.astype(float)))
        step = _amplification(values, np.where(values != 0, doubts, 0))
        lacking["a_stable"] = step.growth()
        limit = f"|R| tends to {step.at_infinity:.4g} for large z" if step.at_infinity else None
        lacking["l_stable"] = lacking["a_stable"] or limit
    for key, name in _PROPERTIES.items():
        if key in fields:
            why = lacking.get(key)
            words = f"it is not {name}: {why}" if why else f"it is {name}, and is claimed not to be"
            yield name, words if bool(fields[key]) == bool(why) else None


def _amplification(values: Array, doubts: Array) -> Amplification:
    """Refuse a stability function that overflows, as no comparison would show that it grows."""
    with contextlib.suppress(OverflowError), np.errstate(all="ignore"):
        step = Amplification(values, doubts)
        if np.isfinite([step.pq, step.doubts]).all():
            return step
    raise BadField("its entries are too large to work out its stability; check them", "A")

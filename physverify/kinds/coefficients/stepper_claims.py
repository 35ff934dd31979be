"""Hold a stepper to its claims. A fixed number of iterations reads as an explicit table too."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...checks import FAIL, Result
from ...core.reasons import result_for
from ...numerics import trees
from ...numerics.arrays import Array
from .runge_kutta import check_table, read_table
from .stepper import no_table, table_of
from .tableau import DEFAULT_TOL

_REPEATS = 3  # of one row's coefficients; the classical fourth-order method has two
# An iteration has these only once it has converged.
_OF_THE_LIMIT = ("a_stable", "l_stable", "stiffly_accurate", "symplectic", "stage_order")


def check_stepper(fields: Mapping[str, Any]) -> Result:
    table = table_of(fields["stepper"], fields)
    is_iteration = _is_iteration(table)
    limit_claims = [key for key in _OF_THE_LIMIT if is_iteration and fields.get(key)]
    claims = {key: value for key, value in fields.items() if key not in limit_claims}
    result = check_table(read_table(table), claims)
    if result.status == FAIL and "c" in table:
        untimed = check_table(read_table({k: v for k, v in table.items() if k != "c"}), claims)
        if untimed.ok and _times_keep_the_order(table, fields["order"]):
            result = untimed if is_iteration else _odd_time(table, untimed)
        elif is_iteration and not untimed.ok:  # the time of its first guess is not the fault
            result = untimed
    if limit_claims and result.ok:
        why = f"it iterates, so {limit_claims[0]} is unconfirmed, though its order holds"
        raise no_table(why)
    if result.diagnosis:
        result.advice += " Row i is the stepper's call i + 1 of f, and c[i] is that call's time."
    return result


def _is_iteration(table: Mapping[str, Array]) -> bool:
    rows = np.vstack([table["A"], table["b"]]).round(6)
    counts = Counter(tuple(row[row != 0]) for row in rows if row.any())
    return max(counts.values(), default=0) >= _REPEATS


def _times_keep_the_order(table: Mapping[str, Array], order: int) -> bool:
    """Tell whether the order holds with each leaf of a tree as either a row's sum or its time."""
    a, b, times = table["A"], table["b"], table["c"]
    due = [1 / tree.density for tree in trees.trees(order)]
    tol = max(DEFAULT_TOL, 100 * float(np.finfo(a.dtype).eps))
    blends = (times + share * (a.sum(axis=1) - times) for share in np.linspace(0, 1, order + 1))
    return all(np.allclose(trees.stage_weights(a, order, c) @ b, due, 0, tol) for c in blends)


def _odd_time(table: Mapping[str, Array], held: Result) -> Result:
    sums, times = table["A"].sum(axis=1), table["c"]
    stage = int(np.abs(sums - times).argmax())
    message = (
        f"the order holds, but stage {stage + 1} has the time t + {times[stage]:.10g} h "
        f"and the state of t + {sums[stage]:.10g} h"
    )
    return result_for(
        "stage-differs",
        message,
        "Unless that state is the first guess of an iteration, make the two alike.",
        evidence=held.evidence,
        supports_claim=True,
    )

"""Runge-Kutta tables, for Python specs. Entries may be floats, fractions or text such as "1/6"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .checks import InputError, Result
from .core.phrases import labelled
from .core.statements import stating
from .kinds.coefficients import given_numbers
from .kinds.coefficients.runge_kutta import check_table, read_table
from .kinds.coefficients.tableau import DEFAULT_TOL, highest
from .numerics.trees import MAX_ORDER

__all__ = ["check_tableau", "stability_function", "tableau_order"]


@stating
def check_tableau(
    A: Any,
    b: Any,
    c: Any = None,
    *,
    claimed: int,
    label: str = "",
    tol: float = DEFAULT_TOL,
    max_order: int | None = None,
    claimed_linear: int | None = None,
    claimed_stage: int | None = None,
    a_stable: bool | None = None,
    l_stable: bool | None = None,
    stiffly_accurate: bool | None = None,
    symplectic: bool | None = None,
) -> Result:
    """Check that the order is at least `claimed`, the rows sum to `c`, and other claims hold."""
    if max_order is not None and max_order < claimed:
        raise InputError(f"max_order is {max_order}, so order {claimed} cannot be confirmed")
    given = {"c": c, "linear_order": claimed_linear, "stage_order": claimed_stage}
    given |= {"a_stable": a_stable, "l_stable": l_stable, "stiffly_accurate": stiffly_accurate}
    given |= {"symplectic": symplectic, "tol": _unless_default(tol)}
    fields = {"A": A, "b": b, "order": claimed} | {k: v for k, v in given.items() if v is not None}
    result = check_table(read_table(fields), fields)
    result.message = labelled(label, result.message)
    return result


def tableau_order(A: Any, b: Any, *, max_order: int = 6, tol: float = DEFAULT_TOL) -> int:
    """Find the highest order, up to `max_order`, whose conditions all hold."""
    most = min(given_numbers.whole(max_order, "max_order", 0, 100), MAX_ORDER)
    return highest(read_table({"A": A, "b": b}), "order", most, _unless_default(tol))


def stability_function(A: Any, b: Any) -> Callable[[Any], Any]:
    """Make R(z), what a step multiplies y by for y' = k y and z = k h. It takes arrays too."""
    table = read_table({"A": A, "b": b})
    values = np.array([[float(entry.value) for entry in row] for row in (*table.a, table.b)])
    a, identity = values[:-1], np.eye(len(table.b))

    def amplification(z: Any) -> Any:
        scaled = np.asarray(z)[..., None, None]
        matrices = identity - scaled * a
        with np.errstate(all="ignore"):
            is_pole = np.linalg.det(matrices) == 0
        regular = np.where(is_pole[..., None, None], identity, matrices)
        stages = np.linalg.solve(regular, np.ones((*regular.shape[:-1], 1)))[..., 0]
        return np.where(is_pole, np.inf, 1 + np.asarray(z) * (stages @ values[-1]))[()]

    return amplification


def _unless_default(tol: float) -> float | None:
    """Give None for the default tolerance, so that a table of fractions is judged exactly."""
    return None if tol == DEFAULT_TOL else given_numbers.tolerance(tol)

"""How well a time step that no level shortens explains a residual."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from ...formulas.terms import TERM
from ...formulas.weak_form import TIME
from ...numerics.arrays import Array
from .balance import Equation
from .measured import Forms

# The implicit methods, which alone can keep a long step on a fine grid: the order of each, and
# the constant of its leading error. They are backward Euler, Crank-Nicolson and BDF2.
_METHODS = ((1, 1 / 2), (2, 1 / 12), (2, 1 / 3))
# The next error term moves a fitted step by about the residual's share; this is the allowance.
_NEXT_TERM, _LEAST_SLACK, _MOST_SLACK = 2.5, 0.005, 0.15


class FixedStep(NamedTuple):
    after: float  # the misfit that is left
    length: float | None  # of the step, if a whole number of them lie between two snapshots


def fixed_step_of(equation: Equation) -> FixedStep | None:
    """To first order, such a step adds its length times the time derivative of each term."""
    measured, plain = equation.measured, equation.plain
    if measured.is_steady or measured.levels[-1].is_history:
        return None
    summands = (forms for term, forms in equation.columns.items() if term.rank == TERM)
    rate = [{k: x for k, x in form.items() if TIME in k.orders} for form in equation.forms]
    by_term = [x for forms in summands if (x := _column(equation, forms, 1)) is not None]
    by_order = {order: _column(equation, rate, order) for order in (1, 2)}
    columns = by_term + [each for each in [by_order[2]] if each is not None]
    if not columns:
        return None
    left = plain.likely(plain.left)
    shares, after = _fit(columns, left)
    # Of a gap. The first guess is for a method that treats some terms explicitly.
    steps = [2 * np.abs(shares[: len(by_term)]).max(initial=0.0)]
    for order, constant in _METHODS:
        if (column := by_order[order]) is not None:
            (share,), alone = _fit([column], left)
            steps += [(abs(share) / constant) ** (1 / order)] * (alone <= 2 * max(after, 1))
    slack = _LEAST_SLACK + _NEXT_TERM * plain.share(plain.left)
    counts = (
        round(1 / x) for x in steps if x and abs(x * round(1 / x) - 1) <= min(slack, _MOST_SLACK)
    )
    return FixedStep(after, next((measured.gap / count for count in counts), None))


def _column(equation: Equation, forms: Forms, order: int) -> Array | None:
    """Give a time derivative of some part of an equation, in gaps and in units of its errors."""
    later = [{k.along(*[TIME] * order): x for k, x in form.items()} for form in forms]
    if not all(piece in equation.measured.integrals[-1].known for piece in chain(*later)):
        return None
    column = equation.plain.likely(equation.plain.slope(later)) * equation.measured.gap**order
    return column if np.isfinite(column).all() else None


def _fit(columns: list[Array], left: Array) -> tuple[Array, float]:
    # The rows of ones hold each step to about the time between snapshots.
    matrix = np.vstack([np.array(columns).T, np.eye(len(columns))])
    wanted = np.r_[left, np.zeros(len(columns))]
    shares = np.linalg.lstsq(matrix, wanted)[0]
    return shares, float(np.linalg.norm(wanted - matrix @ shares))

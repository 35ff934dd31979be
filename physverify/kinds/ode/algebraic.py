"""Give algebraic unknowns a time derivative, so that we can solve their system as any other.

Each constraint is differentiated until an algebraic unknown shows in it, and then once more.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...formulas.compiled import Compiled
from ...formulas.expressions import Expr, derivative, number, symbol, symbols_in, total
from ...numerics.arrays import Array
from ...numerics.precision import DOUBLE

_TIME = symbol("t")
HIGHEST_INDEX = 3  # that of a mechanism; no method in use takes a higher one as it stands

_MET = 1e-10  # of a constraint's terms; a solver turns a larger miss into a jolt of 1/h^2
_SINGULAR = 1e-10  # a pivot, once the rows and the columns have the size 1
_ITERATIONS, _HALVINGS = 100, 30  # of Newton's method, which a diode's exponential slows down


class Reduction:
    """A system whose first rows are time derivatives, and whose others are kept at zero."""

    def __init__(self, state: Sequence[Expr], rows: Sequence[Expr], driven: int) -> None:
        self.state, self.driven, self.rates = state, driven, list(rows[:driven])
        self.chains = [[row] for row in rows[driven:]]  # each constraint, and its derivatives
        for chain in self.chains:
            while len(chain) < HIGHEST_INDEX and symbols_in(chain[-1]).isdisjoint(state[driven:]):
                chain.append(self._rate(chain[-1]))
        self.last = [chain[-1] for chain in self.chains]
        self.jacobian = [[derivative(g, z) for z in state[driven:]] for g in self.last]
        entries = [entry for row in self.jacobian for entry in row]
        self._newton = Compiled([_TIME, *state], self.last + entries)

    @property
    def has_high_index(self) -> Array:
        """Mark the unknowns that only a derivative of a constraint fixes, such as a tension."""
        used = symbols_in(*(chain[-1] for chain in self.chains if chain[1:]))
        direct = symbols_in(*(chain[0] for chain in self.chains if not chain[1:]))
        marks = [False] * self.driven + [z in used - direct for z in self.state[self.driven :]]
        return np.array(marks)

    @property
    def positions(self) -> set[Expr]:
        """The unknowns in a constraint that must be differentiated twice."""
        return symbols_in(*(chain[0] for chain in self.chains if chain[2:]))

    def slopes(self, t: float, y: Array) -> list[Expr]:
        """Give every unknown's time derivative, with the pivots that suit this state.

        They are NaN if the constraints do not fix the algebraic unknowns.
        """
        rows = [[*row, -self._rate(g)] for row, g in zip(self.jacobian, self.last, strict=True)]
        if (pivots := _pivots(self._linearised(t, y)[1])) is None:
            return self.rates + [number(math.nan)] * len(rows)
        for column, pivot in enumerate(pivots):
            lead = rows[pivot] = [x / rows[pivot][column] for x in rows[pivot]]
            for k, row in enumerate(rows):
                if k != pivot:
                    rows[k] = [x - row[column] * by for x, by in zip(row, lead, strict=True)]
        return self.rates + [rows[pivot][-1] for pivot in pivots]

    def is_singular(self, t: float, y: Array) -> bool:
        return _pivots(self._linearised(t, y)[1]) is None

    def consistent(self, t: float, guess: Array) -> Array:
        """Solve for the algebraic unknowns by Newton's method. They are NaN if that fails."""
        y, algebraic = guess.astype(float), slice(self.driven, None)
        for _ in range(_ITERATIONS):
            miss, matrix = self._linearised(t, y)
            if _pivots(matrix) is None or not np.isfinite(miss).all():
                break
            step, last = np.linalg.solve(matrix, miss), y.copy()
            for share in 0.5 ** np.arange(_HALVINGS):
                y[algebraic] = last[algebraic] - share * step
                left = np.linalg.solve(matrix, np.nan_to_num(self._linearised(t, y)[0], nan=1e300))
                if np.abs(left).max() <= np.abs(step).max():
                    break
            if np.abs(step).max() <= 100 * DOUBLE * np.abs(y).max():
                return y
        y[algebraic] = math.nan
        return y

    def first_broken(self, t: float, y: Array) -> tuple[int, int, float] | None:
        """Find a constraint that a state breaks: its place, which derivative, and by how much."""
        for place, chain in enumerate(self.chains):
            for order, g in enumerate(chain[:-1]):
                terms = [derivative(g, x) * x for x in (_TIME, *self.state)]
                miss, *sizes = np.abs(Compiled([_TIME, *self.state], [g, *terms]).at(t, y))
                if not miss <= _MET * max(sizes):
                    return place, order, float(miss)
        return None

    def _rate(self, g: Expr) -> Expr:
        """Differentiate along the equations, with the algebraic unknowns held."""
        used = symbols_in(g)
        pairs = zip(self.state, self.rates, strict=False)
        return derivative(g, _TIME) + total(derivative(g, y) * f for y, f in pairs if y in used)

    def _linearised(self, t: float, y: Array) -> tuple[Array, Array]:
        values, count = self._newton.at(t, y), len(self.last)
        return values[:count], values[count:].reshape(count, count)


def _pivots(matrix: Array) -> list[int] | None:
    """Choose a row for each column, as Gaussian elimination does, unless the matrix is singular."""
    with np.errstate(all="ignore"):
        matrix = matrix / np.abs(matrix).max(axis=1, keepdims=True)
        matrix = matrix / np.abs(matrix).max(axis=0)
    pivots: list[int] = []
    for column in range(len(matrix)):
        pivots.append(int(np.argmax(np.abs(matrix[:, column]))))
        if not abs((lead := matrix[pivots[-1]])[column]) > _SINGULAR:
            return None
        matrix = matrix - np.outer(matrix[:, column] / lead[column], lead)
    return pivots

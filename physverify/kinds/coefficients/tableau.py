"""A Runge-Kutta table, and the conditions that each claim about it comes to."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField
from ...numerics import trees
from ...numerics.arrays import Array
from ...numerics.coefficients import ONE, ZERO, Coefficient, written
from ...numerics.conditions import Condition, Conditions
from .keys import TABLEAU
from .verdicts import is_and_must_be

DEFAULT_TOL = TABLEAU.default("tol")

Row = Sequence[Coefficient]


class Tableau(NamedTuple):
    """A Runge-Kutta table. Weights may have one entry more than `b`, for the slope at the end."""

    a: Sequence[Row]  # square
    b: Row
    c: Row = ()
    embedded: Row = ()
    error: Row = ()  # b less the embedded weights, or the reverse
    dense: Sequence[Row] = ()  # for each stage, the coefficients of theta, theta^2...

    @property
    def is_explicit(self) -> bool:
        return not any(entry.value for i, row in enumerate(self.a) for entry in row[i:])


class Claims(NamedTuple):
    order: int = 0
    embedded_order: int = 0
    dense_order: int = 0
    linear_order: int = 0
    stage_order: int = 0
    stiffly_accurate: bool = False
    symplectic: bool = False


def squared(rows: Sequence[Row], stages: int) -> list[list[Coefficient]]:
    """Make a square of rows that may leave out their trailing zeros, and the empty first one."""
    if len(rows) == stages - 1 and not any(e.value for i, r in enumerate(rows) for e in r[i + 1 :]):
        rows = [[], *rows]
    if len(rows) != stages or any(len(row) > stages for row in rows):
        shape = f"{len(rows)} rows of up to {max(map(len, rows), default=0)}"
        raise BadField(f"b has {stages} weights, so A needs that many rows; it has {shape}", "A")
    blank = [[ZERO._replace(name=f"A[{i}][{j}]") for j in range(stages)] for i in range(stages)]
    return [[*row, *zeros[len(row) :]] for row, zeros in zip(rows, blank, strict=True)]


class _StageValues(NamedTuple):
    """A table's numbers, with a last stage at the step's result where any weight needs one."""

    a: Array
    b: Array
    c: Array
    embedded: Array
    error: Array
    dense: Array
    weights: Array  # a row for each tree


_Group = tuple[list[Condition], Callable[[_StageValues], Any]]


def conditions_of(table: Tableau, claims: Claims, tol: float | None = None) -> Conditions:
    entries: list[Coefficient] = []

    def slots(row: Row, length: int) -> list[int]:
        entries.extend(row)
        return [*range(len(entries) - len(row), len(entries)), *[-2] * (length - len(row))]

    stages = len(table.b)
    size = max(stages, len(table.embedded), len(table.error), len(table.dense))
    # Zeros above the filled part are the method's form, and no slip.
    band = max([-1, *(j - i for i, r in enumerate(table.a) for j, e in enumerate(r) if e.value)])
    a = [slots(row[: i + 1 + band], size) for i, row in enumerate(table.a)]
    b = slots(table.b, size)
    width = max(map(len, table.dense), default=0)
    others = [slots(table.c, 0), slots(table.embedded, size), slots(table.error, size)]
    dense = [slots(row, width) for row in table.dense]
    dense += [[-2] * width] * (size - len(dense))
    indices = [np.array(part, int) for part in (a + [b] * (size - stages), b, *others, dense)]
    groups = list(_groups(table, claims, width))
    highest = max(claims.order, claims.embedded_order, claims.dense_order, 1)

    def residuals(x: Array) -> Array:
        numbers = np.concatenate([x, np.array([ZERO.value, ONE.value]).astype(x.dtype)])
        parts = [numbers[index] for index in indices]
        values = _StageValues(*parts, trees.stage_weights(parts[0], highest))  # type: ignore[call-arg]
        return np.concatenate([x[:0], *(np.ravel(group(values)) for _, group in groups)])

    conditions = [condition for group, _ in groups for condition in group]
    return Conditions(entries, conditions, residuals, tol, DEFAULT_TOL)


def _groups(table: Tableau, claims: Claims, degree: int) -> Iterator[_Group]:
    s = len(table.b)
    if table.c:
        rows = [
            Condition(f"the sum of row {i}", 1, 1, 1, partial(_row_sum, i, node))
            for i, node in enumerate(table.c)
        ]
        yield rows, lambda v: v.a[: len(v.c)].sum(axis=1) - v.c
    yield _of_order("b", claims.order, lambda v: v.b, lambda order: True)
    if table.embedded:
        yield _of_order("embedded", claims.embedded_order, lambda v: v.embedded, lambda order: True)
    if table.error:
        yield _of_order("error", claims.embedded_order, lambda v: v.error, lambda order: False)
    for k in range(max(degree, claims.dense_order) if table.dense else 0):
        column = partial(_column, k)
        yield _of_order(f"dense[:, {k}]", claims.dense_order, column, (k + 1).__eq__)
    if table.dense:  # it must end where the step does
        ends = [f"sum(dense[{i}]) - b[{i}]" for i in range(len(table.dense))]
        yield _zeros(ends), lambda v: (v.dense.sum(axis=1) - v.b)[: len(ends)]
    for k in range(1, claims.linear_order + 1):
        yield _linear(k)
    for k in range(1, claims.stage_order + 1):
        stages = [f"sum(A[{i}]*c^{k - 1}) - c[{i}]^{k}/{k}" for i in range(s)]
        yield _zeros([*stages, f"sum(b*c^{k - 1}) - 1/{k}"], k), partial(_stage_misses, s, k)
    if claims.stiffly_accurate:
        names = [f"A[{s - 1}][{j}] - b[{j}]" for j in range(s)]
        yield _zeros(names), lambda v: (v.a[s - 1] - v.b)[:s]
    if claims.symplectic:
        pairs = list(combinations_with_replacement(range(s), 2))
        names = [f"b[{i}]*A[{i}][{j}] + b[{j}]*A[{j}][{i}] - b[{i}]*b[{j}]" for i, j in pairs]
        i, j = np.array(pairs).T
        yield _zeros(names), lambda v: v.b[i] * v.a[i, j] + v.b[j] * v.a[j, i] - v.b[i] * v.b[j]


def _of_order(
    name: str, order: int, weights: Callable[[_StageValues], Array], is_due: Callable[[int], bool]
) -> _Group:
    forest = trees.trees(order)
    exact = np.array([Fraction(is_due(tree.order), tree.density) for tree in forest])
    targets = exact.astype(float)

    def describe(index: int, miss: float) -> str:
        words = is_and_must_be(trees.as_sum(name, index), miss, targets[index])
        return f"order {forest[index].order}: {words}"

    def residuals(v: _StageValues) -> Array:
        due = exact if v.a.dtype == object else targets
        return np.asarray(v.weights[: len(forest)] @ weights(v) - due)

    rows = [
        Condition(f"tree {i} of {name}", t.order, 1 / t.density, 1, partial(describe, i))
        for i, t in enumerate(forest)
    ]
    return rows, residuals


def _column(k: int, v: _StageValues) -> Array:
    return v.dense[:, k] if k < v.dense.shape[1] else 0 * v.b


def _linear(k: int) -> _Group:
    """Make the condition of linear order k. It is relative, as 1/k! is soon under any tolerance."""
    target = 1 / math.factorial(k)

    def residual(v: _StageValues) -> Any:
        row = v.b
        for _ in range(k - 1):
            row = row @ v.a
        return (row.sum() * math.factorial(k) - 1) / math.factorial(k)

    describe = partial(is_and_must_be, f"linear order {k}: sum(b*A^{k - 1})", target=target)
    return [Condition(f"linear order {k}", k, target, min(1, 1e4 * target), describe)], residual


def _stage_misses(stages: int, k: int, v: _StageValues) -> Array:
    c = v.a.sum(axis=1)
    return np.append((v.a @ c ** (k - 1) - c**k / k)[:stages], (k * v.b @ c ** (k - 1) - 1) / k)


def _zeros(names: Sequence[str], rank: int = 1) -> list[Condition]:
    return [
        Condition(name, rank, 1, 1, partial(is_and_must_be, name, target=0.0)) for name in names
    ]


def _row_sum(index: int, node: Coefficient, miss: float) -> str:
    total = written(float(node.value) + miss)
    total = total if total != written(float(node.value)) else f"{miss:.1e} more"
    return f"row {index} of A sums to {total}, and {node.name} is {node}"


def highest(table: Tableau, claim: str, most: int, tol: float | None = None) -> int:
    """Find the largest value of one claim, such as `order`, that the table meets."""
    kept = {"embedded_order": ("embedded", "error"), "dense_order": ("dense",)}.get(claim, ())
    alone = Tableau(table.a, table.b, **{key: getattr(table, key) for key in kept})
    for value in range(1, most + 1):
        if not conditions_of(alone, Claims(**{claim: value}), tol).judge().holds:  # type: ignore[arg-type]
            return value - 1
    return most

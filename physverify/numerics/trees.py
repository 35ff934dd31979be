"""Rooted trees, each of which is one order condition of a Runge-Kutta method."""

from collections import Counter
from functools import cache
from typing import Any, NamedTuple

import numpy as np

MAX_ORDER = 10  # 1,205 trees


class Tree(NamedTuple):
    """The tree at index `trunk`, with the one at index `branch` grafted on its root."""

    order: int
    density: int  # the exact solution's weight is 1 over this
    trunk: int = -1
    branch: int = -1


@cache
def trees(order: int) -> tuple[Tree, ...]:
    """List all trees of that order or less, the smallest first."""
    if order <= 1:
        return (Tree(1, 1),) * order
    smaller = trees(order - 1)
    # Branches are grafted in the order of their indices, so that each tree arises once.
    return smaller + tuple(
        Tree(order, trunk.density * branch.density * order // trunk.order, i, j)
        for j, branch in enumerate(smaller)
        for i, trunk in enumerate(trees(order - branch.order))
        if trunk.order + branch.order == order and trunk.branch <= j
    )


@cache
def _grafts(order: int) -> tuple[list[int], list[int]]:
    new = trees(order)[len(trees(order - 1)) :]
    return [tree.trunk for tree in new], [tree.branch for tree in new]


def stage_weights(a: Any, order: int, nodes: Any = None) -> Any:
    """Give a row for each tree, whose product with b must be 1 over the tree's density.

    `nodes` stand at the leaves, in place of the row sums.
    """
    rows = np.ones((1, len(a)), a.dtype)
    integrated = rows[:0] if nodes is None else nodes[None]
    for size in range(2, order + 1):
        integrated = np.concatenate([integrated, rows[len(integrated) :] @ a.T])
        trunks, branches = _grafts(size)
        rows = np.concatenate([rows, rows[trunks] * integrated[branches]])
    return rows[: len(trees(order))]


def as_sum(weights: str, index: int) -> str:
    """Write a tree's condition, as in `sum(b*c*A(c^2))`. `A(v)` is the matrix times a vector."""
    return f"sum({'*'.join([weights, *_factors(index)])})"


def _factors(index: int) -> list[str]:
    branches: Counter[int] = Counter()
    while (tree := trees(MAX_ORDER)[index]).order > 1:
        branches[tree.branch] += 1
        index = tree.trunk
    names = {branch: f"A({'*'.join(_factors(branch))})" if branch else "c" for branch in branches}
    return [f"{names[b]}^{n}" if n > 1 else names[b] for b, n in sorted(branches.items())]

"""Lists of finite-difference weights, and the stencil that some weights are one slip from."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...formulas.python_names import spaced
from .blocks import Block
from .findings import Examined, Finding
from .literals import Group, Item, Number

NOUN = "stencil"
MOST_POINTS = 17  # of order 16; a longer list is data
_MOST_IN_A_GROUP = 50  # rows or lists that are looked at
NEAR = 1e-3  # of a weight: what four digits could be off by
DERIVATIVE = re.compile(
    r"deriv|laplac|\blap\b|grad|slope|curvature|biharmonic"
    r"|(central|forward|backward|finite|centered|centred) diff"
    r"|\bfd\b|\bd [1-4]\b|\bdd ?[xyzrt]\b|\bd[a-z]{1,5} ?d[xyzrt]\b"
    r"|\b[a-z] ?(x{2,4}|yy|zz)\b|\bdiv(ergence)?\b"
)
_WEIGHTS = re.compile(r"stencil|coef|weight|kernel|\bw\b|\bc\b|\bd\b")
_OFFSETS = re.compile(r"offset|shift|point|node")
_NOT_ONE = re.compile(r"filter|smooth|interp|sharpen|blur|damp|dissip|implicit|helmholtz|crank")


class Nearest(NamedTuple):
    derivative: int
    weights: Sequence[float]
    differing: Sequence[int]
    scale: float


@lru_cache(maxsize=1024)
def best_weights(offsets: tuple[Fraction, ...], derivative: int) -> tuple[float, ...]:
    """Compute the stencil of highest order, from derivatives of Lagrange's polynomials at 0."""
    weights = []
    for own in offsets:
        polynomial = [Fraction(1)] + [Fraction(0)] * derivative
        for other in (other for other in offsets if other != own):
            pairs = zip([Fraction(0), *polynomial], polynomial, strict=False)
            polynomial = [(lower - other * same) / (own - other) for lower, same in pairs]
        weights.append(float(polynomial[derivative]) * math.factorial(derivative))
    return tuple(weights)


def nearest(
    offsets: Sequence[float], weights: Sequence[float], derivatives: Sequence[int]
) -> Nearest | None:
    """Find the multiple of a best stencil that differs in the fewest weights, a pair at most."""
    ends = min(offsets), max(offsets)
    found = []
    for centre in (sum(ends) / 2, *sorted(offsets)):
        at = tuple(Fraction(offset - centre) for offset in offsets)
        for d in (d for d in derivatives if 0 < d < len(at)):
            best = best_weights(at, d)
            for scale in {w / b for w, b in zip(weights, best, strict=True) if w and b}:
                due = [scale * each for each in best]
                differing = [
                    i for i, w in enumerate(weights) if abs(w - due[i]) > NEAR * abs(due[i]) + 1e-12
                ]
                is_pair = len(differing) == 2 and at[differing[0]] == -at[differing[1]]
                if len(differing) < 2 or (is_pair and len(at) > 4):
                    found.append(Nearest(d, due, differing, scale))
    return min(
        found, key=lambda each: (len(each.differing), abs(abs(each.scale) - 1) > NEAR), default=None
    )


def sums_to_zero(weights: Sequence[float]) -> bool:
    return abs(sum(weights)) <= NEAR * max(map(abs, weights))


def shown(value: float) -> str:
    from ...numerics.coefficients import written

    return written(float(value))


def lists_in(group: Group, block: Block) -> Iterator[Examined]:
    vectors = [item for item in group.items if item.depth == 1][:_MOST_IN_A_GROUP]
    around = spaced(*block.names[-1:], *group.labels)
    for item in (item for item in group.items if item.depth in (1, 2) and not item.is_sparse):
        own = spaced(*(() if group.is_block else group.labels), item.name)
        if _NOT_ONE.search(f"{own} {around}") or _OFFSETS.fullmatch(item.name.lower().rstrip("s")):
            continue
        is_weights = _WEIGHTS.search(own) is not None
        is_derivative = bool(DERIVATIVE.search(own) or (is_weights and DERIVATIVE.search(around)))
        offsets = _offsets_of(item, vectors)
        if is_derivative or "stencil" in own or (is_weights and (offsets or "stencil" in around)):
            rows = [row for row in _rows_of(item) if not _may_be_shifted(row, group)]
            found = [_examine(item, row, offsets, is_derivative) for row in rows]
            if item.depth == 2 and is_derivative:
                found.append(_kernel(item, own))
            yield from filter(None, found)


def _rows_of(item: Item) -> list[list[Number]]:
    """List the rows that may be stencils alone. A rectangle may be a matrix or one stencil."""
    if item.depth == 1:
        return [item.value]
    rows = [row for row in item.value if isinstance(row, list)]
    return rows[:_MOST_IN_A_GROUP] if item.keys or len(set(map(len, rows))) > 1 else []


def _may_be_shifted(row: Sequence[Number], group: Group) -> bool:
    """Say whether a row is a symmetric matrix's diagonals: an implicit step has any middle one."""
    values = [entry.value for entry in row]
    is_matrix = any(label.startswith("diags") for label in group.labels)
    return is_matrix and values == values[::-1] and len(values) == 3 and sum(values) != 0


def _offsets_of(item: Item, vectors: Sequence[Item]) -> list[float] | None:
    if item.depth != 1:
        return None
    if item.keys:
        return list(map(float, item.keys))
    named = (each for each in vectors if each is not item and _OFFSETS.search(each.name.lower()))
    alike = (each.value for each in named if len(each.value) == len(item.value))
    fitting = [[entry.value for entry in row] for row in alike]
    if len(fitting) != 1 or len(set(fitting[0])) != len(fitting[0]):
        return None
    # In cells or half cells, as against places on an uneven grid.
    return fitting[0] if all(abs(x) < 100 and (2 * x).is_integer() for x in fitting[0]) else None


def _examine(
    item: Item, row: Sequence[Number], offsets: list[float] | None, is_derivative: bool
) -> Examined | None:
    weights, at = [entry.value for entry in row], offsets or range(len(row))
    if not 3 <= len(row) <= MOST_POINTS or not min(weights) < 0 < max(weights):
        return None
    is_balanced = sums_to_zero(weights)
    near = nearest(at, weights, range(1, 5))
    is_slip = near and near.differing and _is_meant(near, weights, is_derivative)
    if not near or not is_slip or (is_balanced and _has_unit_scale(at, weights, near.derivative)):
        return Examined(NOUN) if is_balanced else None
    index = near.differing[0]
    name = f"weight {index} of this row of {item.name}"
    if item.depth == 1:
        name = f"{item.name or 'the list'}[{item.keys[index] if item.keys else index}]"
    mend = shown(near.weights[index]) + (" on both sides" if near.differing[1:] else "")
    total = shown(sum(weights))
    fault = "the scale is wrong" if is_balanced else f"the weights sum to {total}, not 0"
    message = (
        f"{name} is {shown(weights[index])}; with {mend} this is a stencil for derivative "
        f"{near.derivative}\nas it is, {fault}"
    )
    line = row[index].line or item.line
    return Examined(NOUN, Finding("stencil-inconsistent", line, message, "", (item.line,)))


def _is_meant(near: Nearest, weights: Sequence[float], is_derivative: bool) -> bool:
    # Whole numbers may have their divisor elsewhere. A sum of 1 is an interpolation.
    is_whole = all(map(float.is_integer, weights)) and len(near.differing) == 1
    is_wide = len(weights) > near.derivative + 1 and abs(sum(weights) - 1) > NEAR
    return (is_whole or abs(abs(near.scale) - 1) < NEAR) and (is_derivative or is_wide)


def _has_unit_scale(offsets: Sequence[float], weights: Sequence[float], derivative: int) -> bool:
    """Say whether the scale is right, as it is in an optimised stencil of lower order."""
    moment = sum(w * x**derivative for w, x in zip(weights, offsets, strict=True))
    return abs(abs(moment) / math.factorial(derivative) - 1) <= 10 * NEAR


def _kernel(item: Item, name: str) -> Examined | None:
    """Examine a 3 by 3 table that is named as a Laplacian."""
    rows = item.value
    if "lap" not in name or [len(row) if isinstance(row, list) else 0 for row in rows] != [3, 3, 3]:
        return None
    middle, weights = rows[1][1], [entry.value for row in rows for entry in row]
    is_round = len(set(weights[1::2])) == len({*weights[0:3:2], *weights[6::2]}) == 1
    if not is_round or middle.value * weights[1] >= 0:
        return None
    if abs(total := sum(weights)) <= NEAR * abs(middle.value) * 10:
        return Examined(NOUN)
    message = f"the weights of {item.name} sum to {shown(total)}, so a constant has a Laplacian; "
    message += f"the middle one would be {shown(middle.value - total)}"
    return Examined(NOUN, Finding("stencil-inconsistent", middle.line, message, "", (item.line,)))

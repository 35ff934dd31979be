"""Lists of finite-difference weights, and the stencil that some weights are one slip from."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from .blocks import Block, words
from .findings import Examined, Finding
from .literals import Group, Item, Number

NOUN = "stencil"
MOST_POINTS = 17
NEAR = 1e-3  # of a weight: what four digits could be off by
DERIVATIVE = re.compile(
    r"deriv|laplac|\blap\b|grad|slope|curvature|biharmonic"
    r"|(central|forward|backward|finite|centered|centred) diff"
    r"|\bfd\b|\bd [1-4]\b|\bdd ?[xyzrt]\b|\bd[a-z]{1,5} ?d[xyzrt]\b"
    r"|\b[a-z] ?(x{2,4}|yy|zz)\b|\bdiv(ergence)?\b"
)
_WEIGHTS = re.compile(r"stencil|coef|weight|kernel|\bw\b|\bc\b|\bd\b")
_OFFSETS = re.compile(r"offset|shift|point|node")
_NOT_ONE = re.compile(r"filter|smooth|interp|sharpen|blur|damp|dissip")


class Nearest(NamedTuple):
    derivative: int
    weights: Sequence[float]
    differing: Sequence[int]
    scale: float


@cache
def best_weights(offsets: tuple[Fraction, ...], derivative: int) -> tuple[float, ...]:
    """The stencil of the highest order: derivatives of Lagrange's polynomials at 0."""
    weights = []
    for own in offsets:
        polynomial = [Fraction(1)] + [Fraction(0)] * derivative
        for other in (other for other in offsets if other != own):
            pairs = zip([Fraction(0), *polynomial], polynomial, strict=False)
            polynomial = [(lower - other * same) / (own - other) for lower, same in pairs]
        weights.append(float(polynomial[derivative]) * math.factorial(derivative))
    return tuple(weights)


def nearest(
    offsets: Sequence[float], weights: Sequence[float], derivatives: Sequence[int], is_centred: bool
) -> Nearest | None:
    """The multiple of a best stencil that differs in the fewest weights, and in at most a pair."""
    ends = min(offsets), max(offsets)
    found = []
    for centre in (0,) if is_centred else (sum(ends) / 2, *sorted(offsets)):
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


def shown(value: float) -> str:
    from ..mathematics.coefficients import written

    return written(float(value))


def lists_in(group: Group, block: Block) -> Iterator[Examined]:
    vectors = [item for item in group.items if item.depth == 1]
    for item in (item for item in group.items if item.depth in (1, 2) and not item.is_sparse):
        own = " ".join(words(" ".join([*(() if group.is_block else group.labels), item.name])))
        around = " ".join(words(" ".join([*block.names[-1:], *group.labels])))
        if _NOT_ONE.search(f"{own} {around}") or _OFFSETS.fullmatch(item.name.lower().rstrip("s")):
            continue
        is_weights = _WEIGHTS.search(own) is not None
        is_derivative = bool(DERIVATIVE.search(own) or (is_weights and DERIVATIVE.search(around)))
        offsets = _offsets_of(item, vectors)
        if is_derivative or "stencil" in own or (is_weights and (offsets or "stencil" in around)):
            for row in item.value[:50] if item.depth == 2 else [item.value]:
                is_apart = (
                    item.depth == 1
                    or item.keys
                    or len({len(r) for r in item.value if isinstance(r, list)}) > 1
                )
                if (
                    isinstance(row, list)
                    and is_apart
                    and (found := _examine(item, row, offsets, is_derivative))
                ):
                    yield found
            if item.depth == 2 and is_derivative and (found := _kernel(item, own)):
                yield found


def _offsets_of(item: Item, vectors: Sequence[Item]) -> list[float] | None:
    if item.depth == 1 and item.keys:
        return list(map(float, item.keys))
    fitting = [
        [n.value for n in each.value]
        for each in vectors
        if each is not item
        and len(each.value) == len(item.value)
        and _OFFSETS.search(each.name.lower())
    ]
    return (
        fitting[0]
        if len(fitting) == 1 and item.depth == 1 and len(set(fitting[0])) == len(fitting[0])
        else None
    )


def _examine(
    item: Item, row: Sequence[Number], offsets: list[float] | None, is_derivative: bool
) -> Examined | None:
    weights = [entry.value for entry in row]
    if not 3 <= len(row) <= MOST_POINTS or min(weights) >= 0 or max(weights) <= 0:
        return None
    total, size = sum(weights), max(map(abs, weights))
    near = nearest(offsets or range(len(row)), weights, range(1, 5), False)
    is_balanced = abs(total) <= NEAR * size
    if near is None or not near.differing:
        return Examined(NOUN) if is_balanced else None
    # Whole numbers may have their divisor elsewhere. A sum of 1 is an interpolation.
    is_scaled = abs(abs(near.scale) - 1) < NEAR
    is_sure = is_scaled or (all(map(float.is_integer, weights)) and len(near.differing) == 1)
    is_sure = is_sure and (
        is_derivative or (len(row) > near.derivative + 1 and abs(total - 1) > NEAR)
    )
    if is_balanced and is_sure:  # an optimised stencil is not the best one, but has the right scale
        at = offsets or range(len(row))
        moment = sum(w * x**near.derivative for w, x in zip(weights, at, strict=True))
        is_sure = abs(abs(moment) / math.factorial(near.derivative) - 1) > 10 * NEAR
    if not is_sure:
        return Examined(NOUN) if is_balanced else None
    index = near.differing[0]
    name = (
        f"{item.name or 'the list'}[{item.keys[index] if item.depth == 1 and item.keys else index}]"
    )
    name = name if item.depth == 1 else f"weight {index} of this row of {item.name}"
    fault = f"the weights sum to {shown(total)}, not 0" if not is_balanced else "the scale is wrong"
    message = f"{name} is {shown(weights[index])}; with {shown(near.weights[index])}"
    message += f"{' on both sides' * (len(near.differing) - 1)}"
    message += f" this is a stencil for derivative {near.derivative}\nas it is, {fault}"
    return Examined(
        NOUN,
        Finding("stencil-inconsistent", row[index].line or item.line, message, "", (item.line,)),
    )


def _kernel(item: Item, name: str) -> Examined | None:
    """A Laplacian in two dimensions."""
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

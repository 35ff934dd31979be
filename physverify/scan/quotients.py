"""Difference quotients that are written out: `(u[i+1] - 2*u[i] + u[i-1]) / dx**2`."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import algebra
from .algebra import Algebra, Polynomial, is_step
from .blocks import Block, assignments, dotted, last_name, words
from .findings import Examined, Finding
from .stencils import DERIVATIVE, MOST_POINTS, NEAR, NOUN, nearest, shown

_POWER_OF_STEP = re.compile(
    r"(inv_?|i|r)?(h|d[xyzr])_?(2|sq|inv)\w*|(inv_?|i|r)(h|d[xyzr])", re.IGNORECASE
)
_NAMED_ORDERS = {
    2: re.compile(r"second deriv|laplac|\blap\b|\bd 2\b|\b[a-z] ?(xx|yy|zz)\b|curvature"),
    3: re.compile(r"third deriv|\bd 3\b|xxx\b"),
    4: re.compile(r"fourth deriv|biharmonic|\bd 4\b|xxxx\b"),
}
_SCALED = re.compile(r"half|twice|double|times|scaled|undivided|flux|energy|kinetic|term|part")
_SHARES = (2 / 3, 3 / 4, 4 / 3, 3 / 2)  # that an equation may well have before a derivative


class _Sample(NamedTuple):
    array: Any  # what is sampled, with the part of each index that is no offset
    offsets: tuple[float, ...]
    is_fixed: bool  # at indices that are numbers, as at a boundary
    text: str


class _Sampler(Algebra):
    """Keeps each step a symbol, and makes one of each value at an offset."""

    def __init__(self, block: Block) -> None:
        super().__init__(block.definitions)
        self.samples: dict[str, _Sample] = {}
        self.shifts: set[str] = set()  # the steps that arguments are moved by
        self.indices = _Indices(block.definitions)

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        found = self.unknown(name) if is_step(name) else self.of(value)
        # A name such as `nu` for a number is a factor of the equation, not of the stencil.
        is_part = len(found) == 1 and any(
            is_step(n) or n in self.samples for n, _ in next(iter(found))
        )
        return found if is_part else self.unknown(name)

    def other(self, node: ast.expr) -> Polynomial:
        if isinstance(node, ast.Subscript):
            indices: list[Any] = []
            while isinstance(node, ast.Subscript) and len(indices) < 8:
                indices, node = [*getattr(node.slice, "elts", [node.slice]), *indices], node.value
            parts = [self._index(index) for index in indices]
            text = f"{last_name(node)}[{', '.join(map(ast.unparse, indices))}]"
            is_fixed = not any(rest for rest, _ in parts)
            return self._sample(
                (ast.dump(node), *(p[0] for p in parts)), [p[1] for p in parts], is_fixed, text
            )
        if (
            isinstance(node, ast.Call)
            and last_name(node.func) == "roll"
            and dotted(node.args[0] if node.args else node)
        ):
            given = [
                self.indices.number(each)
                for each in (
                    *node.args[1:],
                    *(k.value for k in sorted(node.keywords, key=lambda k: k.arg == "axis")),
                )
            ]
            if (
                given
                and None not in given
                and (axis := given[1] if given[1:] else 0) in range(-3, 3)
            ):
                offsets = [-given[0] * (k == axis) for k in range(-3, 3)]  # type: ignore[operator]
                return self._sample(dotted(node.args[0]), offsets, False, ast.unparse(node))
        elif isinstance(node, ast.Call) and node.args and dotted(node.func):
            parts = [self._argument(each) for each in node.args]
            return self._sample(
                (dotted(node.func), *(p[0] for p in parts)),
                [p[1] for p in parts],
                False,
                ast.unparse(node),
            )
        return super().other(node)

    def _sample(self, array: Any, offsets: list[float], is_fixed: bool, text: str) -> Polynomial:
        key = f"@{array}{[offset + 0.0 for offset in offsets]}"
        self.samples.setdefault(key, _Sample(array, tuple(offsets), is_fixed, text))
        return algebra.symbol(key)

    def _index(self, index: ast.expr) -> tuple[Any, float]:
        if isinstance(index, ast.Slice):
            rest, start = self._index(index.lower) if index.lower else ((), 0.0)
            return (":", rest, index.step and ast.dump(index)), start
        if isinstance(index, ast.Constant) and type(index.value) is not int:
            return repr(index.value), 0.0
        value = dict(self.indices.of(index))
        offset = value.pop((), 0.0)
        return tuple(sorted(value.items())), offset

    def _argument(self, argument: ast.expr) -> tuple[Any, float]:
        value = dict(self.of(argument))
        steps = [
            term for term in value if len(term) == 1 and term[0][1] == 1 and is_step(term[0][0])
        ]
        offset = value.pop(steps[0]) if len(steps) == 1 else 0.0
        self.shifts |= {steps[0][0][0]} if offset else set()
        return tuple(sorted(value.items())), offset


class _Indices(Algebra):
    def combined(self, operator: ast.operator, left: Polynomial, right: Polynomial) -> Polynomial:
        return left if isinstance(operator, ast.Mod) else super().combined(operator, left, right)

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        found = self.of(value) if isinstance(value, ast.BinOp) else {}
        return self.unknown(name) if algebra.as_number(found) is not None else found


class _Quotient(NamedTuple):
    samples: list[_Sample]
    weights: list[float]
    factor: float
    steps: dict[str, int]  # with their powers
    others: list[str]  # factors that are no steps
    node: ast.expr


def quotients_in(block: Block) -> Iterator[Examined]:
    sampler = None
    for statement in block.statements:
        value = getattr(statement, "value", None)
        for product in _products(value) if isinstance(value, ast.expr) else ():
            sampler = sampler or _Sampler(block)
            if (quotient := _quotient(product, sampler)) and (
                found := _examine(quotient, _name(statement, product, block), block)
            ):
                yield found


def _products(node: ast.expr) -> Iterator[ast.expr]:
    """Each chain of factors that has a sum among them."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            factors = [factor for factor, _ in _factors(node, 1)]
            if len(factors) > 1 and sum(map(_is_sum, factors)) == 1:
                yield node
            for factor in factors:
                waiting += (
                    [factor.left, factor.right]
                    if isinstance(factor, ast.BinOp)
                    else [factor] * (factor is not node)
                )
        elif isinstance(node, ast.Tuple | ast.List):
            waiting += node.elts
        elif isinstance(node, ast.ListComp):
            waiting.append(node.elt)
        elif isinstance(node, ast.Call | ast.Lambda):
            waiting += node.args if isinstance(node, ast.Call) else [node.body]


def _is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _factors(node: ast.expr, power: int) -> Iterator[tuple[ast.expr, int]]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        yield from _factors(node.left, power)
        yield from _factors(node.right, power if isinstance(node.op, ast.Mult) else -power)
    elif isinstance(node, ast.UnaryOp) and isinstance(
        node.op, ast.USub
    ):  # the sign is the equation's
        yield from _factors(node.operand, power)
    else:
        yield node, power


def _quotient(node: ast.expr, sampler: _Sampler) -> _Quotient | None:
    factor, steps, others = 1.0, dict[str, int](), list[str]()
    factors = sorted(_factors(node, 1), key=lambda pair: _is_sum(pair[0]))
    for part, power in factors[:-1]:
        if len(value := sampler.of(part)) != 1:
            return None
        ((term, size),) = value.items()
        factor *= size**power
        for name, k in term:
            if is_step(name):
                steps[name] = steps.get(name, 0) + k * power
            else:
                others.append(name)
    if factors[-1][1] < 0 or not (
        steps or any(_POWER_OF_STEP.fullmatch(n.rpartition(".")[2]) for n in others)
    ):
        return None
    sampler.shifts.clear()
    total = sampler.of(factors[-1][0])
    others += sorted(sampler.shifts - steps.keys())  # then its scale is unknown
    if not 2 <= len(total) <= MOST_POINTS or any(
        len(term) != 1 or term[0][1] != 1 for term in total
    ):
        return None
    names = [term[0][0] for term in total]
    model = next((sampler.samples[name] for name in names if name in sampler.samples), None)
    if model is None:
        return None
    unrolled = _Sample(model.array, (0.0,) * len(model.offsets), False, str(model.array))
    samples = [unrolled if name == model.array else sampler.samples.get(name) for name in names]
    if any(each is None or each.array != model.array for each in samples):
        return None
    return _Quotient(samples, list(total.values()), factor, steps, others, node)  # type: ignore[arg-type]


def _name(statement: ast.stmt, product: ast.expr, block: Block) -> str:
    """What the code calls the quotient, if it is the whole value and is not rescaled afterwards."""
    if getattr(statement, "value", None) is not product or isinstance(statement, ast.AugAssign):
        return ""
    target = next((last_name(target) for target, _ in assignments(statement)), "")
    function, returned = block.function, not target
    for node in ast.walk(function or block.owners[-1]) if target else ():
        if isinstance(node, ast.Return) and node.value and last_name(node.value) == target:
            returned = True
        elif isinstance(node, ast.AugAssign) and last_name(node.target) == target:
            return ""
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            factors = [factor for factor, _ in _factors(node, 1)]
            is_rescaled = any(
                isinstance(each, ast.Constant) or is_step(dotted(each)) for each in factors
            )
            if is_rescaled and target in map(last_name, factors):
                return ""
    name = " ".join(words(f"{target} {function.name if function and returned else ''}"))
    return name if DERIVATIVE.search(name) and not _SCALED.search(name) else ""


def _examine(quotient: _Quotient, name: str, block: Block) -> Examined | None:
    samples, weights = quotient.samples, quotient.weights
    axes = [
        column
        for column in zip(*(each.offsets for each in samples), strict=True)
        if len(set(column)) > 1
    ]
    if not axes or not all(abs(offset) < 20 for axis in axes for offset in axis):
        return None
    steps = {step: k for step, k in quotient.steps.items() if k <= 0} or quotient.steps
    d = (
        -sum(steps.values())
        if len(steps) == 1
        and not any(_POWER_OF_STEP.fullmatch(n.rpartition(".")[2]) for n in quotient.others)
        else None
    )
    if abs(sum(weights)) > NEAR * max(map(abs, weights)):
        message = _unbalanced(quotient, axes, d, name)
        return (
            Examined(NOUN, _finding("stencil-inconsistent", quotient, message)) if message else None
        )
    if len(axes) > 1 or d is None:
        return Examined(NOUN)
    centre = sum(axes[0]) / len(samples)
    terms = [
        [w * (x - centre) ** k for w, x in zip(weights, axes[0], strict=True)]
        for k in range(len(samples))
    ]
    k = next((k for k, row in enumerate(terms) if abs(sum(row)) > NEAR * max(map(abs, row))), 0)
    scale = abs(sum(terms[k]) * quotient.factor) / math.factorial(k)
    (step,) = steps
    is_bare = not quotient.others and len(quotient.steps) == 1 and _is_one_cell(step, block)
    if k == d and abs(scale - 1) > 10 * NEAR and is_bare:
        is_odd = 0.5 < scale < 2 and all(abs(scale - share) > NEAR for share in _SHARES)
        if name or (len(samples) > 3 and is_odd and (1 / quotient.factor).is_integer()):
            message = (
                f"this gives {shown(scale)} times derivative {k}; see its weights and its divisor"
            )
            return Examined(NOUN, _finding("stencil-scale", quotient, message))
    elif (
        k != d
        and k
        and is_bare
        and name
        and (
            d <= 0
            or k == max([1, *(n for n, pattern in _NAMED_ORDERS.items() if pattern.search(name))])
        )
        and (len(samples) > 2 or d <= 0)
    ):
        message = f"these differences are for derivative {k}, "
        message += f"so they need {step}^{-k}, and have {step}^{-d}"
        return Examined(NOUN, _finding("stencil-scale", quotient, message))
    elif (
        0 < k < d
        and len(samples) > d
        and not any(each.is_fixed for each in samples)
        and not any(name[0] in "@?" for name in quotient.others)
    ):
        message = f"this is divided by {step}^{d}, and its differences are for derivative {k}, "
        message += f"so it grows as {step} shrinks"
        return Examined(NOUN, _finding("stencil-inconsistent", quotient, message))
    return Examined(NOUN)


def _is_one_cell(step: str, block: Block) -> bool:
    """As against `dx = x[i+1] - x[i-1]`, or `h = 2*dx`."""
    value = block.definitions.get(step)
    if value is None:
        return step not in block.changes
    inner = list(ast.walk(value))
    indices = [ast.unparse(node.slice) for node in inner if isinstance(node, ast.Subscript)]
    is_from_step = any(is_step(dotted(node)) for node in inner) and isinstance(value, ast.BinOp)
    return sorted(indices) in ([], ["0", "1"]) and not is_from_step


def _unbalanced(
    quotient: _Quotient, axes: list[tuple[float, ...]], d: int | None, name: str
) -> str:
    """Why weights that do not sum to zero must be meant for a derivative, if they must."""
    samples, weights = quotient.samples, quotient.weights
    # At a boundary, a ghost value may have been put in.
    is_at_edge = any(each.is_fixed for each in samples)
    if d is not None and d <= 0:
        return ""
    words = f"the weights sum to {shown(sum(weights))}, not 0, so a constant has a derivative"
    is_mixed = min(weights) < 0 < max(weights)
    if len(axes) == 1 and len(samples) > 2:
        offsets = sorted(
            {*axes[0], *[(min(axes[0]) + max(axes[0])) / 2] * (len(samples) % 2 == 0 and d == 1)}
        )
        given = dict(zip(axes[0], weights, strict=True))
        near = nearest(offsets, [given.get(x, 0.0) for x in offsets], [d] if d else [1, 2], False)
        if (
            near
            and len(near.differing) == 1
            and (x := offsets[near.differing[0]]) in given
            and (is_mixed or name)
        ):
            is_scaled = abs(abs(near.scale * quotient.factor) - 1) < NEAR
            if is_at_edge and not (is_scaled and len(samples) > near.derivative + 1):
                return ""
            sample, due = samples[axes[0].index(x)], near.weights[near.differing[0]]
            return (
                f"{sample.text} has the weight {shown(given[x])}; with {shown(due)} "
                f"this is a stencil for derivative {near.derivative}\nas it is, {words}"
            )
    if is_at_edge:
        return ""
    middle = tuple((min(axis) + max(axis)) / 2 for axis in axes)
    points = set(zip(*axes, strict=True))
    is_even = all(
        tuple(2 * m - x for m, x in zip(middle, point, strict=True)) in points for point in points
    )
    is_corners = len(axes) == 2 and len(points) == 4 == len(set(axes[0])) * len(set(axes[1]))
    # Without its middle, an even derivative may be a part of Jacobi's iteration.
    is_whole = is_even and (middle in points or (d is not None and d % 2 == 1) or is_corners)
    return (
        words if is_whole and ((is_mixed and len(samples) > 3) or (name and len(axes) == 1)) else ""
    )


def _finding(rule: str, quotient: _Quotient, message: str) -> Finding:
    node = quotient.node
    return Finding(
        rule, node.lineno, message, "", tuple(range(node.lineno, (node.end_lineno or 0) + 1))
    )

"""Read the difference quotients of a statement: what each samples, with which weights and steps."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ...formulas import python_algebra
from ...formulas.python_algebra import Algebra, Polynomial
from ...formulas.python_names import dotted, factors, is_step, is_sum, last_name
from .blocks import Block
from .stencils import MOST_POINTS, NEAR, sums_to_zero

_POWER_OF_STEP = re.compile(
    r"(inv_?|i|r)?(h|d[xyzr])_?(2|sq|inv)\w*|(inv_?|i|r)(h|d[xyzr])", re.IGNORECASE
)
_LAST_INDEX = re.compile(r"[NM]|[nN]_?[xyzr]|[ijk]_?(max|end|last)|last|end")
_MOST_AXES = 8
_ROLLED_AXES = range(-3, 3)

_Position = tuple[Hashable, float]  # along one axis: what is no offset, and the offset


class Sample(NamedTuple):
    array: Hashable  # what is sampled, with the part of each index that is no offset
    offsets: tuple[float, ...]
    text: str
    edges: frozenset[int] = frozenset()  # the axes on which it is at an end of the grid


class Quotient(NamedTuple):
    samples: list[Sample]
    weights: list[float]
    factor: float
    steps: dict[str, int]  # with their powers
    others: list[str]  # factors that are no steps
    node: ast.expr
    has_remainder: bool = False  # another term may hold the rest of the stencil

    @property
    def kind(self) -> Hashable:
        """A key that is the same for quotients that could be parts of one stencil."""
        return self.samples[0].array, frozenset(self.steps.items())

    @property
    def is_balanced(self) -> bool:
        return sums_to_zero(self.weights)

    @property
    def has_hidden_step(self) -> bool:
        """Whether a step is hidden in a name such as `dx2` or `inv_h`."""
        return any(map(_hides_a_step, self.others))


class _Scale(NamedTuple):
    factor: float
    steps: dict[str, int]
    others: list[str]

    @property
    def divisors(self) -> frozenset[tuple[str, int]]:
        hidden = {(name, 0) for name in self.others if _hides_a_step(name)}
        return frozenset({pair for pair in self.steps.items() if pair[1] < 0} | hidden)


def _hides_a_step(name: str) -> bool:
    return _POWER_OF_STEP.fullmatch(name.rpartition(".")[2]) is not None


def differences_in(block: Block) -> list[tuple[ast.stmt, Quotient]]:
    sampler, found = _Sampler(block), list[tuple[ast.stmt, Quotient]]()
    for statement in block.statements:
        value = getattr(statement, "value", None)
        for terms in _sums(value) if isinstance(value, ast.expr) else ():
            quotients = [_quotient(term, sampler) for term in terms]
            if any(quotients):
                found += [(statement, q) for q in _with_remainders(terms, quotients, sampler)]
    # The parts of one stencil may stand in several statements, and cancel only together.
    totals = defaultdict[Hashable, float](float)
    for _, quotient in found:
        totals[quotient.kind] += quotient.factor * sum(quotient.weights)
    for index, (statement, q) in enumerate(found):
        if abs(totals[q.kind]) < NEAR * abs(q.factor * sum(q.weights)) and not q.is_balanced:
            found[index] = statement, q._replace(has_remainder=True)
    return found


def _with_remainders(
    terms: Sequence[ast.expr], quotients: Sequence[Quotient | None], sampler: _Sampler
) -> Iterator[Quotient]:
    """Mark quotients that may be a stencil only with another term over the same divisor."""
    divisors: dict[ast.expr, Hashable] = {}
    for term, quotient in zip(terms, quotients, strict=True):
        if not (quotient and quotient.is_balanced):
            scale = _scale([pair for pair in factors(term) if not is_sum(pair[0])], sampler)
            divisors[term] = scale.divisors if scale else None
    counts = Counter(divisors.values())
    for quotient in filter(None, quotients):
        own = divisors.get(quotient.node)
        yield quotient._replace(has_remainder=bool(own) and counts[own] > 1)


def _sums(value: ast.expr) -> Iterator[list[ast.expr]]:
    """Yield the terms of each sum in an expression. Other arithmetic is a sum of one term."""
    waiting = [value]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            yield (terms := _terms(node))
            for part in (part for term in terms for part, _ in factors(term)):
                if isinstance(part, ast.BinOp) and not is_sum(part):
                    waiting += [part.left, part.right]
                elif not isinstance(part, ast.UnaryOp):
                    waiting.append(part)
        elif isinstance(node, ast.Tuple | ast.List):
            waiting += node.elts
        elif isinstance(node, ast.ListComp):
            waiting.append(node.elt)
        elif isinstance(node, ast.Call):
            waiting += node.args
        elif isinstance(node, ast.Lambda):
            waiting.append(node.body)


def _terms(node: ast.expr) -> list[ast.expr]:
    terms, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.BinOp) and is_sum(node):
            waiting += [node.right, node.left]
        else:
            terms.append(node)
    return terms


def _scale(parts: Sequence[tuple[ast.expr, int]], sampler: _Sampler) -> _Scale | None:
    factor, steps, others = 1.0, dict[str, int](), list[str]()
    for part, power in parts:
        if len(value := sampler.of(part)) != 1:
            return None
        ((term, size),) = value.items()
        if not _is_moderate(size):
            return None
        factor *= size**power
        for name, k in term:
            if is_step(name):
                steps[name] = steps.get(name, 0) + k * power
            else:
                others.append(name)
    return _Scale(factor, steps, others) if _is_moderate(factor) else None


def _is_moderate(value: float) -> bool:
    """Say whether a number is of a size at which no power or ratio overflows."""
    return 1e-50 < abs(value) < 1e50


def _quotient(node: ast.expr, sampler: _Sampler) -> Quotient | None:
    """Read a product as a quotient, if it has one sum whose terms all sample one thing."""
    parts = list(factors(node))
    sums = [(part, power) for part, power in parts if is_sum(part)]
    if len(parts) < 2 or len(sums) != 1 or sums[0][1] < 0:
        return None
    if not (scale := _scale([pair for pair in parts if pair != sums[0]], sampler)):
        return None
    bare = Quotient([], [], *scale, node)
    if not (bare.steps or bare.has_hidden_step):
        return None
    sampler.shifts.clear()
    total = sampler.of(sums[0][0])
    if not 2 <= len(total) <= MOST_POINTS or not (samples := sampler.sampled_in(total)):
        return None
    unmatched = sorted(sampler.shifts - scale.steps.keys())  # then its scale is unknown
    others = [*scale.others, *unmatched]
    return bare._replace(samples=samples, weights=list(total.values()), others=others)


class _Sampler(Algebra):
    """An algebra that keeps each step a symbol, and makes a symbol of each sample."""

    def __init__(self, block: Block) -> None:
        super().__init__(block.definitions)
        self.samples: dict[str, Sample] = {}
        self.shifts: set[str] = set()  # the steps that arguments are moved by
        self.indices = _Indices(block.definitions)

    def sampled_in(self, total: Polynomial) -> list[Sample]:
        """Return the sample in each term of a sum, or nothing unless all are of one array."""
        if any(len(term) != 1 or term[0][1] != 1 for term in total):
            return []
        if not all(map(_is_moderate, total.values())):
            return []
        names = [term[0][0] for term in total]
        model = next((self.samples[name] for name in names if name in self.samples), None)
        if model is None:
            return []
        unrolled = Sample(model.array, (0.0,) * len(model.offsets), str(model.array))
        found = (unrolled if name == model.array else self.samples.get(name) for name in names)
        samples = [each for each in found if each and each.array == model.array]
        return samples if len(samples) == len(names) else []

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        found = self.unknown(name) if is_step(name) else self.of(value)
        # A name such as `nu` for a number is a factor of the equation, not of the stencil.
        symbols = [each for term in found for each, _ in term] if len(found) == 1 else []
        is_part = any(is_step(each) or each in self.samples for each in symbols)
        return found if is_part else self.unknown(name)

    def other(self, node: ast.expr) -> Polynomial:
        sample = None
        if isinstance(node, ast.Subscript):
            sample = self._indexed(node)
        elif isinstance(node, ast.Call) and node.args and dotted(node.func):
            sample = self._rolled(node) if last_name(node.func) == "roll" else self._called_at(node)
        if sample is None:
            return super().other(node)
        key = f"@{sample.array}{[offset + 0.0 for offset in sample.offsets]}"  # -0.0 is 0.0
        self.samples.setdefault(key, sample)
        return python_algebra.symbol(key)

    def _indexed(self, node: ast.expr) -> Sample:
        indices: list[ast.expr] = []
        while isinstance(node, ast.Subscript) and len(indices) < _MOST_AXES:
            indices, node = [*getattr(node.slice, "elts", [node.slice]), *indices], node.value
        positions = [self._index(index) for index in indices]
        text = f"{last_name(node)}[{', '.join(map(ast.unparse, indices))}]"
        edges = frozenset(axis for axis, index in enumerate(indices) if _is_edge(index))
        rests = (rest for rest, _ in positions)
        return Sample((ast.dump(node), *rests), tuple(x for _, x in positions), text, edges)

    def _rolled(self, call: ast.Call) -> Sample | None:
        keywords = sorted(call.keywords, key=lambda each: each.arg in ("axis", "dims"))
        given = [*call.args[1:], *(each.value for each in keywords)]
        shift, axis, *_ = [*map(self.indices.number, given), 0.0, 0.0]
        if not (array := dotted(call.args[0])) or not shift or axis not in _ROLLED_AXES:
            return None
        offsets = tuple(-shift if each == axis else 0.0 for each in _ROLLED_AXES)
        return Sample(array, offsets, ast.unparse(call))

    def _called_at(self, call: ast.Call) -> Sample:
        positions = [self._argument(each) for each in call.args]
        array = (dotted(call.func), *(rest for rest, _ in positions), *map(ast.dump, call.keywords))
        return Sample(array, tuple(x for _, x in positions), ast.unparse(call))

    def _index(self, index: ast.expr) -> _Position:
        if isinstance(index, ast.Slice):
            rest, start = self._index(index.lower) if index.lower else ((), 0.0)
            return (":", rest, index.step and ast.dump(index)), start
        if isinstance(index, ast.Constant) and type(index.value) is not int:
            return repr(index.value), 0.0
        value = dict(self.indices.of(index))
        offset = value.pop((), 0.0)
        return tuple(sorted(value.items())), offset

    def _argument(self, argument: ast.expr) -> _Position:
        value = dict(self.of(argument))
        steps = [t for t in value if len(t) == 1 and t[0][1] == 1 and is_step(t[0][0])]
        offset = value.pop(steps[0]) if len(steps) == 1 else 0.0
        if offset:
            self.shifts.add(steps[0][0][0])
        return tuple(sorted(value.items())), offset


def _is_edge(index: ast.expr) -> bool:
    """Say whether an index is a number, or the count of points less a number."""
    start = index.left if isinstance(index, ast.BinOp) else getattr(index, "operand", index)
    if isinstance(start, ast.Constant):
        return type(start.value) is int and not isinstance(index, ast.BinOp)
    is_length = isinstance(start, ast.Call) and dotted(start.func) == "len"
    return is_length or _LAST_INDEX.fullmatch(last_name(start)) is not None


class _Indices(Algebra):
    """An algebra for indices that reads through `% n`, and through names such as `ip1 = i + 1`."""

    def combined(self, operator: ast.operator, left: Polynomial, right: Polynomial) -> Polynomial:
        return left if isinstance(operator, ast.Mod) else super().combined(operator, left, right)

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        found = self.of(value) if isinstance(value, ast.BinOp) else {}
        return self.unknown(name) if python_algebra.as_number(found) is not None else found

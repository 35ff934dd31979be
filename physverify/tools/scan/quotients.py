"""Judge difference quotients that are written out: `(u[i+1] - 2*u[i] + u[i-1]) / dx**2`."""

import ast
import math
import re
from collections.abc import Iterator

from ...formulas.python_names import dotted, is_step, last_name, spaced
from .blocks import Block, assignments
from .differences import Quotient, differences_in
from .findings import Examined, Finding
from .stencils import DERIVATIVE, MOST_POINTS, NEAR, NOUN, nearest, shown

_NAMED_ORDERS = {
    2: re.compile(r"second deriv|laplac|\blap\b|\bd 2\b|\b[a-z] ?(xx|yy|zz)\b|curvature"),
    3: re.compile(r"third deriv|\bd 3\b|xxx\b"),
    4: re.compile(r"fourth deriv|biharmonic|\bd 4\b|xxxx\b"),
}
_SCALED = re.compile(r"half|twice|double|times|scaled|undivided|flux|energy|kinetic|term|part")
_SHARES = (2 / 3, 3 / 4, 4 / 3, 3 / 2)  # that an equation may well have before a derivative


def quotients_in(block: Block) -> Iterator[Examined]:
    for statement, quotient in differences_in(block):
        judge = _Judge(quotient, statement, block)
        if judge.axes and all(abs(x) <= MOST_POINTS for axis in judge.axes for x in axis):
            finding = judge.of_balanced() if quotient.is_balanced else judge.of_unbalanced()
            if finding or quotient.is_balanced:
                yield Examined(NOUN, finding)


class _Judge:
    def __init__(self, quotient: Quotient, statement: ast.stmt, block: Block) -> None:
        self.quotient, self.statement, self.block = quotient, statement, block
        samples = quotient.samples
        columns = enumerate(zip(*(each.offsets for each in samples), strict=True))
        moving = {axis: column for axis, column in columns if len(set(column)) > 1}
        self.axes = list(moving.values())  # the offsets along each axis on which they differ
        # There a ghost value may have been put in.
        self.is_at_edge = any(not each.edges.isdisjoint(moving) for each in samples)
        steps = {step: k for step, k in quotient.steps.items() if k <= 0} or quotient.steps
        self.step = next(iter(steps)) if len(steps) == 1 and not quotient.has_hidden_step else ""
        self.power = -steps[self.step] if self.step else None  # by which it divides
        targets = [target for target, _ in assignments(statement)]
        targets += [statement.target] if isinstance(statement, ast.AugAssign) else []
        self.target = last_name(targets[0]) if targets else ""

    @property
    def name(self) -> str:
        """The words that call it a derivative, if it is the whole value and is not rescaled."""
        if getattr(self.statement, "value", None) is not self.quotient.node:
            return ""
        target, function, uses = self.target, self.block.function, self.block.uses
        if target and (target in uses.updated or target in uses.rescaled):
            return ""
        is_result = function and (not target or target in uses.returned)
        name = spaced(target, function.name if function and is_result else "")
        return name if DERIVATIVE.search(name) and not _SCALED.search(name) else ""

    @property
    def is_partial(self) -> bool:
        """Whether another term or statement may add the rest of the stencil."""
        contributions = self.block.uses.contributions
        return self.quotient.has_remainder or contributions[self.target, self.step] > 1

    def of_balanced(self) -> Finding | None:
        """Judge the scale of a quotient whose weights sum to zero, as a derivative's do."""
        if len(self.axes) > 1 or self.power is None:
            return None
        offsets, quotient, power = self.axes[0], self.quotient, self.power
        if self.is_at_edge and min(offsets) < 0 <= max(offsets):
            return None  # it wraps round, and the last point may or may not repeat the first
        derivative, scale = _derivative(offsets, quotient.weights)
        scale = abs(scale * quotient.factor)
        is_bare = not quotient.others and len(quotient.steps) == 1
        is_bare = is_bare and _is_one_cell(self.step, self.block)
        if derivative == power:
            if is_bare and abs(scale - 1) > 10 * NEAR and (self.name or self._is_odd(scale)):
                message = f"this gives {shown(scale)} times derivative {derivative}"
                return self._finding("stencil-scale", f"{message}; see its weights and its divisor")
        elif derivative and is_bare and self._is_meant_for(derivative, power):
            need = f"they need {self.step}^{-derivative}, and have {self.step}^{-power}"
            message = f"these differences are for derivative {derivative}, so {need}"
            return self._finding("stencil-scale", message)
        # Without a name it may be a flux, which is differenced once more.
        elif 0 < derivative < power < len(offsets) and self.name and self._has_no_small_factor():
            message = (
                f"this is divided by {self.step}^{power}, and its differences are for derivative "
                f"{derivative}, so it grows as {self.step} shrinks"
            )
            return self._finding("stencil-inconsistent", message)
        return None

    def _is_odd(self, scale: float) -> bool:
        """Say whether a wide stencil's whole divisor is nearly right, and by no usual share."""
        is_near = 0.5 < scale < 2 and all(abs(scale - share) > NEAR for share in _SHARES)
        return len(self.axes[0]) > 3 and is_near and (1 / self.quotient.factor).is_integer()

    def _is_meant_for(self, derivative: int, power: int) -> bool:
        if not (name := self.name):
            return False
        named = max((n for n, pattern in _NAMED_ORDERS.items() if pattern.search(name)), default=1)
        if power > 0:
            # Two points over a square may be a second derivative whose ghost value was put in.
            return derivative == named and len(self.axes[0]) > 2
        # A lone factor such as `h` or `tau` may be a coefficient, and no step.
        return self.quotient.factor != 1 or spaced(self.step.rpartition(".")[2]).startswith("d")

    def _has_no_small_factor(self) -> bool:
        """Say whether it is whole, with no unknown factor that could shrink with the step."""
        is_opaque = any(name[0] in "@?" for name in self.quotient.others)
        return not (is_opaque or self.is_at_edge or self.is_partial)

    def of_unbalanced(self) -> Finding | None:
        """Judge weights that do not sum to zero, which is a fault only in a derivative."""
        if self.power is not None and self.power <= 0:
            return None
        total = shown(sum(self.quotient.weights))
        fault = f"the weights sum to {total}, not 0, so a constant has a derivative"
        if mend := self._mend():
            fault = f"{mend}\nas it is, {fault}"
        elif self.is_at_edge or not self._has_the_shape_of_one():
            return None
        return None if self.is_partial else self._finding("stencil-inconsistent", fault)

    @property
    def _has_both_signs(self) -> bool:
        return min(self.quotient.weights) < 0 < max(self.quotient.weights)

    def _mend(self) -> str:
        """Describe the one weight whose change makes it a stencil, if there is one."""
        axis, quotient = self.axes[0], self.quotient
        if len(self.axes) > 1 or len(axis) < 3 or not (self._has_both_signs or self.name):
            return ""
        given = dict(zip(axis, quotient.weights, strict=True))
        offsets = set(axis)
        if len(axis) % 2 == 0 and self.power == 1:  # a centred first derivative has no middle
            offsets.add((min(axis) + max(axis)) / 2)
        at = sorted(offsets)
        near = nearest(at, [given.get(x, 0.0) for x in at], [self.power] if self.power else [1, 2])
        if not near or len(near.differing) != 1 or (x := at[near.differing[0]]) not in given:
            return ""
        is_scaled = abs(abs(near.scale * quotient.factor) - 1) < NEAR
        if self.is_at_edge and not (is_scaled and len(axis) > near.derivative + 1):
            return ""
        is_interpolation = abs(abs(sum(quotient.weights) * quotient.factor) - 1) < NEAR
        if is_interpolation and not (is_scaled or self.name):
            return ""  # the value at a face, as in a flux
        sample, due = quotient.samples[axis.index(x)], near.weights[near.differing[0]]
        return (
            f"{sample.text} has the weight {shown(given[x])}; "
            f"with {shown(due)} this is a stencil for derivative {near.derivative}"
        )

    def _has_the_shape_of_one(self) -> bool:
        """Say whether its points pair up about a middle, with equal weights but for a slip."""
        middle = tuple((min(axis) + max(axis)) / 2 for axis in self.axes)
        points = zip(*self.axes, strict=True)
        sizes = dict(zip(points, map(abs, self.quotient.weights), strict=True))
        opposite = {p: tuple(2 * m - x for m, x in zip(middle, p, strict=True)) for p in sizes}
        if not sizes.keys() >= set(opposite.values()):
            return False
        unequal = sum(abs(sizes[p] - sizes[opposite[p]]) > NEAR * sizes[p] for p in sizes)
        if unequal > (2 if len(sizes) > 3 else 0):
            return False
        is_corners = len(sizes) == 4 and [len(set(axis)) for axis in self.axes] == [2, 2]
        # Without its middle, an even derivative may be a part of Jacobi's iteration.
        if not (middle in sizes or is_corners or (self.power or 0) % 2):
            return False
        if len(self.axes) == 1:  # along one axis it may be a flux, unless it is named
            return bool(self.name)
        return self._has_both_signs and len(sizes) > 3

    def _finding(self, rule: str, message: str) -> Finding:
        node = self.quotient.node
        lines = self.statement.lineno, *range(node.lineno, (node.end_lineno or 0) + 1)
        return Finding(rule, node.lineno, message, "", lines)


def _derivative(offsets: tuple[float, ...], weights: list[float]) -> tuple[int, float]:
    """Return the order and factor of the first Taylor term that the weights do not cancel."""
    centre = sum(offsets) / len(offsets)
    for order in range(1, len(offsets)):
        terms = [w * (x - centre) ** order for w, x in zip(weights, offsets, strict=True)]
        if abs(sum(terms)) > NEAR * max(map(abs, terms)):
            return order, sum(terms) / math.factorial(order)
    return 0, 0.0


def _is_one_cell(step: str, block: Block) -> bool:
    """Say whether a step spans one cell, unlike `dx = x[i+1] - x[i-1]` or `h = 2*dx`."""
    value = block.definitions.get(step)
    if value is None:
        return step not in block.changes
    inner = list(ast.walk(value))
    indices = [ast.unparse(node.slice) for node in inner if isinstance(node, ast.Subscript)]
    is_from_step = any(is_step(dotted(node)) for node in inner) and isinstance(value, ast.BinOp)
    return sorted(indices) in ([], ["0", "1"]) and not is_from_step

"""Runge-Kutta steps that are written out: `k2 = f(t + h/2, y + h/2*k1)`."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...formulas import python_algebra
from ...formulas.python_algebra import Algebra, Polynomial, Term
from ...formulas.python_names import dotted, is_step, last_name
from .blocks import Block, assigned_in, assignments
from .candidates import Candidate, TableReading, Vector
from .findings import Examined
from .literals import Number
from .tables import examine

_MOST_CALLS = 40  # the longest tables in use have 35 stages


class _Stage(NamedTuple):
    name: str
    arguments: list[Polynomial]
    line: int


def steps_in(block: Block) -> Iterator[Examined]:
    calls = Counter(
        dotted(call.func)
        for statement in block.statements
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.Return)
        for call in _calls_in(statement.value)
    )
    for callee in (name for name, count in calls.items() if name and 1 < count <= _MOST_CALLS):
        reading = _Tracer(block, callee).reading()
        if reading and (step := Candidate(reading)).is_likely():
            yield from examine([step])


def _calls_in(node: ast.expr | None) -> Iterator[ast.Call]:
    waiting = [node]  # and no recursion, as a sum may have thousands of terms
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.BinOp):
            waiting += [node.left, node.right]
        elif isinstance(node, ast.Call) and _is_wrapper(node):
            waiting.append(node.args[0])
        elif isinstance(node, ast.Call):
            yield node


def _is_wrapper(call: ast.Call) -> bool:
    return last_name(call.func) in ("array", "asarray") and bool(call.args)


class _Tracer(Algebra):
    """An algebra that follows statements in order, with a new symbol for each call of `callee`."""

    def __init__(self, block: Block, callee: str) -> None:
        super().__init__(block.definitions)
        self.block, self.callee, self.target = block, callee, ""
        self.stages: list[_Stage] = []
        self.results: dict[str, tuple[Polynomial, int]] = {}
        self.handed_on: set[str] = set()  # to other functions, which may finish the step

    def defined(self, name: str, value: ast.expr) -> Polynomial:
        is_outer = name not in self.block.changes and not is_step(name)
        found = Algebra(self.definitions).of(value) if is_outer else {}
        # Only a coefficient, or a share of the step, has a meaning that we need.
        is_needed = len(found) == 1 and all(is_step(each) for each, _ in next(iter(found)))
        return found if is_needed else self.unknown(name)

    def other(self, node: ast.expr) -> Polynomial:
        if isinstance(node, ast.Call) and _is_wrapper(node):
            return self.of(node.args[0])
        if isinstance(node, ast.Call) and dotted(node.func) == self.callee:
            arguments = [self.of(each) for each in (*node.args, *(k.value for k in node.keywords))]
            name = self.target or f"call {len(self.stages) + 1}"
            self.stages.append(_Stage(name, arguments, node.lineno))
            return python_algebra.symbol(f"#{len(self.stages) - 1}")
        if isinstance(node, ast.Subscript):
            return self.named(ast.unparse(node))
        if isinstance(node, ast.Call):
            self.handed_on.update(map(dotted, node.args))
        return super().other(node)

    def _follow(self, statement: ast.stmt) -> None:
        pairs = assignments(statement)
        if isinstance(statement, ast.AugAssign):
            pairs = [(statement.target, ast.BinOp(statement.target, statement.op, statement.value))]
        elif isinstance(statement, ast.Return) and statement.value:
            parts = getattr(statement.value, "elts", [statement.value])
            pairs = [(ast.Name(f"result {i or ''}".strip()), part) for i, part in enumerate(parts)]
        values = []
        for target, value in pairs:
            self.target = ast.unparse(target) if isinstance(value, ast.Call | ast.BinOp) else ""
            values.append((ast.unparse(target).removesuffix("[:]"), self.of(value)))
        for name, _ in assigned_in(statement) if not pairs else ():
            self.known[name] = self.unknown(f"{name} on line {statement.lineno}")
            self.results.pop(name, None)  # it was not finished
        for name, polynomial in values:
            if not is_step(name) or _slopes_in(polynomial):
                self.known[name] = polynomial
            if not any(polynomial == other for other, _ in self.results.values()):
                self.results[name] = polynomial, statement.lineno

    def reading(self) -> TableReading | None:
        for statement in self.block.statements:
            self._follow(statement)
        if len(self.stages) < 2 or len({len(stage.arguments) for stage in self.stages}) > 1:
            return None
        columns = list(zip(*(stage.arguments for stage in self.stages), strict=True))
        moving = [
            [python_algebra.add(each, column[0], -1) for each in column] for column in columns
        ]
        states = [i for i, column in enumerate(moving) if any(map(_slopes_in, column))]
        if len(states) != 1:
            return None
        term = next(term for each in moving[states[0]] for term in each)
        step = tuple(pair for pair in term if pair[0][0] != "#")
        if len(step) != 1 or not is_step(step[0][0]):
            return None
        rows = [
            self._row(each, step, s.name, s.line)
            for each, s in zip(moving[states[0]], self.stages, strict=True)
        ]
        if None in rows:
            return None
        weights = list(self._weights(columns[states[0]][0], step, rows))
        line, times = self.stages[0].line, self._times(moving, step)
        return TableReading(rows, weights, line, is_written_out=True, times=times)  # type: ignore[arg-type]

    def _row(self, change: Polynomial, step: Term, name: str, line: int) -> list[Number] | None:
        terms = [python_algebra.times(step, ((f"#{j}", 1),)) for j in range(len(self.stages))]
        if not change.keys() <= set(terms):
            return None
        row = []
        for term, stage in zip(terms, self.stages, strict=True):
            what = f"the weight of {stage.name} in {name}"
            row.append(Number(change[term], line, what) if term in change else Number(0.0, 0, what))
        return row

    def _times(self, moving: Sequence[list[Polynomial]], step: Term) -> Vector | None:
        timed = [c for c in moving if any(c) and all(each.keys() <= {step} for each in c)]
        if len(timed) != 1:
            return None
        nodes = [
            Number(time.get(step, 0.0), stage.line, f"the time of {stage.name}, in steps,")
            for time, stage in zip(timed[0], self.stages, strict=True)
        ]
        return Vector("c", nodes)

    def _weights(
        self, start: Polynomial, step: Term, rows: Sequence[list[Number] | None]
    ) -> Iterator[Vector]:
        last = len(self.stages) - 1
        for name, (value, line) in self.results.items():
            row = self._row(python_algebra.add(value, start, -1), step, name, line)
            is_the_state = python_algebra.symbol(name) == start
            if row is None or (name in self.handed_on and not is_the_state):
                continue
            is_last_stage = [n.value for n in row] == [n.value for n in rows[last] or ()]
            # The last stage is at the result where no other result uses it.
            if row[last].value or (is_last_stage and abs(sum(n.value for n in row) - 1) < 1e-6):
                yield Vector("b", row)


def _slopes_in(polynomial: Polynomial) -> bool:
    return any(name[0] == "#" for term in polynomial for name, _ in term)

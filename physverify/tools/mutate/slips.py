"""The slips of numerical code, as edits to a Python source."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from ...core.syntax import number_in, parse
from ...formulas.python_names import is_sum

SIGN, FACTOR, CONSTANT, DIVISION = "sign", "factor", "constant", "division"
POWER, INDEX, BOUND, STAGE_TIME, TERM = "power", "index", "loop-bound", "stage-time", "dropped-term"

_SLIGHTLY = 1.01
_SWAPS = {
    ast.Add: ("+", "-", SIGN),
    ast.Sub: ("-", "+", SIGN),
    ast.Mult: ("*", "/", DIVISION),
    ast.Div: ("/", "*", DIVISION),
    ast.Lt: ("<", "<=", BOUND),
    ast.LtE: ("<=", "<", BOUND),
}
_TIME = re.compile(r"(self\.)?(t_?(n|i|k|old|now|cur|current)?|time|t\[\w+\]|times\[\w+\])")
_STEPS = ("dt", "h", "tau", "delta_t", "step_size")
_MESSAGES = re.compile(
    r"(?i)^(print|pprint|tqdm|warn|warnings\.\w+|.*\blog(ger|ging)\.\w+|log\.\w+)$"
)
_GUARD = re.compile("__name__|TYPE_CHECKING")  # of code that no spec runs
_NOT_NUMBERS = (ast.JoinedStr, ast.List, ast.ListComp, ast.Tuple, ast.Dict)
_IGNORE = re.compile(rb"#\s*physverify:\s*ignore(?![-\w])(\[[^\]]*\bmutate\b[^\]]*\]|(?!\[))")


class Slip(NamedTuple):
    """Bytes `start` to `end` of the source, in UTF-8, become `text`."""

    kind: str
    line: int
    start: int
    end: int
    text: str

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]


class MutableSource:
    def __init__(self, text: bytes) -> None:
        self.text, self.lines = text, text.split(b"\n")
        self.starts = [*accumulate((len(line) + 1 for line in self.lines), initial=0)]
        self.tree = parse(text.decode())

    def slips(self, executed: Collection[int]) -> list[Slip]:
        """List the slips on the executed lines, but only one of any that give the same code."""
        found: dict[tuple[int, bytes], Slip] = {}
        for statement, steps in self._statements(self.tree, ()):
            if not any(line in executed for line in _own_lines(statement)):
                continue
            for slip in self._in_statement(statement, steps):
                start, end = self.starts[slip.line - 1], self.text.find(b"\n", slip.end)
                changed = self.text[start : slip.start] + slip.text.encode()
                changed += self.text[slip.end : end if end >= 0 else None]
                if not _IGNORE.search(self.lines[slip.line - 1]):
                    found.setdefault((slip.line, b"".join(changed.split())), slip)
        return sorted(found.values(), key=lambda slip: (slip.line, slip.start))

    def unreached(self, executed: Collection[int]) -> list[tuple[int, int]]:
        """List the first and last line of each stretch of statements that did not run."""
        spans: list[tuple[int, int]] = []
        is_open = False
        for statement, _ in self._statements(self.tree, ()):
            lines = _own_lines(statement)
            is_missed = not any(line in executed for line in lines)
            if is_missed:
                spans.append((spans.pop()[0] if is_open else lines[0], lines[-1]))
            is_open = is_missed
        return spans

    def _statements(
        self, parent: ast.AST, steps: tuple[str, ...]
    ) -> Iterator[tuple[ast.stmt, tuple[str, ...]]]:
        """Yield each statement that computes something, with the time steps in its scope."""
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.If) and _GUARD.search(self._of(node.test)):
                continue
            inner = steps
            if isinstance(node, ast.FunctionDef):
                names = {getattr(part, "id", getattr(part, "arg", "")) for part in ast.walk(node)}
                inner = (*(name for name in _STEPS if name in names), *steps)
            if isinstance(node, ast.stmt) and _computes(node):
                yield node, steps
            if not isinstance(node, ast.expr):
                yield from self._statements(node, inner)

    def _in_statement(self, statement: ast.stmt, steps: tuple[str, ...]) -> Iterator[Slip]:
        if isinstance(statement, ast.AugAssign) and _may_be_number(statement.value):
            yield from self._swapped(statement.op, statement.target, statement.value)
            if isinstance(statement.op, ast.Add | ast.Sub):
                yield self._replaced(TERM, statement.value, "0")
                yield from self._doubled(statement.value)
        if isinstance(statement, ast.While) and isinstance(test := statement.test, ast.Compare):
            yield from self._swapped(test.ops[0], test.left, test.comparators[0])
        waiting = [(node, statement) for node in _own_expressions(statement)]
        while waiting:
            node, parent = waiting.pop()
            if isinstance(node, ast.JoinedStr) or _is_message(node):
                continue
            children = list(ast.iter_child_nodes(node))
            if isinstance(node, ast.Subscript):
                yield from self._in_index(node.slice)
                children = [node.value]
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("range"):
                yield from (slip for arg in node.args[:2] for slip in self._off_by_one(BOUND, arg))
                children = []
            elif isinstance(node, ast.Call):
                yield from self._retimed(node, steps)
            else:
                yield from self._in_arithmetic(node, parent)
            waiting += [(child, node) for child in children]  # type: ignore[misc]

    def _in_arithmetic(self, node: ast.AST, parent: ast.AST) -> Iterator[Slip]:
        if isinstance(node, ast.BinOp) and _may_be_number(node.left) and _may_be_number(node.right):
            yield from self._swapped(node.op, node.left, node.right)
            if isinstance(node.op, ast.Add | ast.Sub):
                sign = "-" if isinstance(node.op, ast.Sub) else ""
                yield self._replaced(TERM, node, self._bracketed(node.left))
                if not is_sum(node.left):  # or that would drop several
                    yield self._replaced(TERM, node, sign + self._bracketed(node.right))
                    yield from self._doubled(node.left)
                yield from self._doubled(node.right)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            if not isinstance(parent, ast.keyword | ast.Call) or number_in(node.operand) != 1:
                start = self._span(node)[0]
                yield Slip(SIGN, node.lineno, start, start + 1, "")
        elif isinstance(node, ast.Constant) and (number := number_in(node)):
            operation = parent if isinstance(parent, ast.BinOp) else None
            is_factor = operation and isinstance(operation.op, ast.Mult | ast.Div)
            if operation and isinstance(operation.op, ast.Pow) and node is operation.right:
                yield self._replaced(POWER, node, repr(number + 1))
            elif operation and is_factor and _may_be_number(operation):
                yield self._replaced(FACTOR, node, repr(2 * number))
                yield self._replaced(CONSTANT, node, _slightly_off(number))
            elif isinstance(number, float):
                yield self._replaced(CONSTANT, node, _slightly_off(number))

    def _doubled(self, term: ast.expr) -> Iterator[Slip]:
        """Yield the slip that doubles a term, unless it has a number of its own to double."""
        parts = (term.left, term.right) if isinstance(term, ast.BinOp) else (term,)
        if not any(number_in(part) for part in parts):
            yield self._replaced(FACTOR, term, f"2 * {self._bracketed(term)}")

    def _in_index(self, index: ast.expr) -> Iterator[Slip]:
        if isinstance(index, ast.Tuple):
            yield from (slip for part in index.elts for slip in self._in_index(part))
        elif isinstance(index, ast.Slice):
            ends = [end for end in (index.lower, index.upper) if end is not None]
            yield from (slip for end in ends for slip in self._off_by_one(INDEX, end))
        else:
            yield from self._off_by_one(INDEX, index)

    def _off_by_one(self, kind: str, node: ast.expr) -> Iterator[Slip]:
        written = self._of(node)
        if re.fullmatch(r"-?\d+", written):
            yield from (self._replaced(kind, node, str(int(written) + by)) for by in (-1, 1))
        elif isinstance(node, ast.BinOp) and is_sum(node) and number_in(node.right) == 1:
            yield self._replaced(kind, node, self._bracketed(node.left))
            yield from self._swapped(node.op, node.left, node.right, kind)
        elif isinstance(node, ast.Name | ast.BinOp) or kind == BOUND:
            plain = written if is_sum(node) else self._bracketed(node)
            yield from (self._replaced(kind, node, f"{plain} {sign} 1") for sign in "-+")

    def _retimed(self, call: ast.Call, steps: tuple[str, ...]) -> Iterator[Slip]:
        for argument in call.args:
            is_offset = isinstance(argument, ast.BinOp) and isinstance(argument.op, ast.Add)
            time = self._of(argument.left if is_offset else argument)  # type: ignore[attr-defined]
            if _TIME.fullmatch(time):
                others = [time, *(f"{time} + {step}" for step in steps[:1])]
                for other in (each for each in others if each != ast.unparse(argument)):
                    yield self._replaced(STAGE_TIME, argument, other)

    def _swapped(
        self, operator: ast.AST, left: ast.expr, right: ast.expr, kind: str = ""
    ) -> Iterator[Slip]:
        if type(operator) not in _SWAPS:
            return
        old, new, usual = _SWAPS[type(operator)]
        start, end = self._span(left)[1], self._span(right)[0]
        between = re.sub(rb"#.*", lambda comment: b" " * len(comment[0]), self.text[start:end])
        at = start + between.index(old.encode())
        line = (left.end_lineno or 1) + self.text.count(b"\n", start, at)
        yield Slip(kind or usual, line, at, at + len(old), new)

    def _span(self, node: ast.expr) -> tuple[int, int]:
        end = self.starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end

    def _of(self, node: ast.expr) -> str:
        return self.text[slice(*self._span(node))].decode()

    def _bracketed(self, node: ast.expr) -> str:
        """Return an expression's source, in brackets if a product or a sum would need them."""
        is_loose = isinstance(node, ast.IfExp | ast.BoolOp | ast.Compare | ast.NamedExpr)
        if isinstance(node, ast.BinOp):
            is_loose = not isinstance(node.op, ast.Mult | ast.Div | ast.Pow | ast.MatMult)
        return f"({self._of(node)})" if is_loose or "\n" in self._of(node) else self._of(node)

    def _replaced(self, kind: str, node: ast.expr, text: str) -> Slip:
        return Slip(kind, node.lineno, *self._span(node), text)


def _computes(node: ast.stmt) -> bool:
    """Say whether a statement may be physics, unlike a guard, a message or a declaration."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant) and not _is_message(node.value)
    return not isinstance(node, ast.Raise | ast.Assert) and bool(_own_expressions(node))


def _own_expressions(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.FunctionDef):
        return [*statement.args.defaults, *filter(None, statement.args.kw_defaults)]
    if isinstance(statement, ast.AnnAssign):
        return [statement.value] if statement.value else []
    if isinstance(statement, ast.ClassDef):
        return []
    return [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.expr)]


def _own_lines(statement: ast.stmt) -> range:
    ends = (node.end_lineno or 1 for node in _own_expressions(statement))
    return range(statement.lineno, max(ends, default=statement.lineno) + 1)


def _is_message(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(_MESSAGES.match(ast.unparse(node.func)))


def _may_be_number(node: ast.expr) -> bool:
    parts = (node.left, node.right) if isinstance(node, ast.BinOp) else (node,)
    return not any(isinstance(part, _NOT_NUMBERS) or _is_text(part) for part in parts)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)


def _slightly_off(number: float) -> str:
    return repr(float(f"{min(number, 1e300) * _SLIGHTLY:.6g}"))

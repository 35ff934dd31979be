"""Read Python."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator

from ...core.syntax import number_in, parse
from .sources import MutableSource, Slip, step_among
from .statements import (
    BOUNDS,
    CALL,
    INDICES,
    LOOP_TESTS,
    MINUS,
    NAME,
    NOT_NUMBER,
    NUMBER,
    OPERATION,
    OTHER,
    UPDATE,
    Computation,
    Phrase,
)

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_ENDS_OF_LOOPS = {ast.Lt: "<", ast.LtE: "<="}
_MESSAGES = re.compile(
    r"(?i)^(print|pprint|tqdm|warn|warnings\.\w+|.*\blog(ger|ging)\.\w+|log\.\w+)$"
)
_GUARD = re.compile(b"__name__|TYPE_CHECKING")  # of code that no spec runs
_COLLECTIONS = (ast.List, ast.ListComp, ast.Tuple, ast.Dict)


class PythonSource(MutableSource):
    def __init__(self, content: bytes) -> None:
        self.encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        text = io.TextIOWrapper(io.BytesIO(content), self.encoding).read()
        super().__init__(text.encode())  # as the parser counts columns in UTF-8
        self.computations = list(self._computations(parse(text), (), ""))

    def mutated(self, slip: Slip) -> bytes:
        return slip.applied(self.text).decode().encode(self.encoding)

    def _computations(
        self, parent: ast.AST, functions: tuple[str, ...], step: str
    ) -> Iterator[Computation]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.If) and _GUARD.search(self.text, *self._span(node.test)):
                continue
            inside, inner_step = functions, step
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                inside = (*functions, node.name)
            if isinstance(node, ast.FunctionDef):
                names = {getattr(part, "id", getattr(part, "arg", "")) for part in ast.walk(node)}
                inner_step = step_among(names) or step
            if isinstance(node, ast.stmt) and _computes(node):
                yield Computation(_own_lines(node), self._own_phrases(node), inside, step)
            if not isinstance(node, ast.expr):
                yield from self._computations(node, inside, inner_step)

    def _own_phrases(self, statement: ast.stmt) -> list[Phrase]:
        phrases = self._phrases(_own_expressions(statement))
        if isinstance(statement, ast.AugAssign):
            operator = _OPERATORS.get(type(statement.op), "")
            return [self._joined(UPDATE, operator, phrases, "=")]
        if isinstance(statement, ast.While) and isinstance(test := statement.test, ast.Compare):
            operator = _ENDS_OF_LOOPS.get(type(test.ops[0]), "")
            first = self._joined(OTHER, operator, phrases[0].parts[:2])
            phrases.append(Phrase(LOOP_TESTS, parts=[first]))
        return phrases

    def _phrases(self, nodes: Iterable[ast.AST]) -> list[Phrase]:
        """Read expressions, and those in the nodes between them, such as a comprehension's."""
        phrases = []
        for node in nodes:
            if isinstance(node, ast.expr):
                phrases.append(self._phrase(node))
            else:
                phrases += self._phrases(ast.iter_child_nodes(node))
        return phrases

    def _phrase(self, node: ast.expr) -> Phrase:
        start, end = self._span(node)
        if isinstance(node, ast.BinOp):
            return self._chain(node)
        if isinstance(node, ast.JoinedStr) or _is_text(node):
            return Phrase(NOT_NUMBER, start, end)
        if _is_message(node):
            return Phrase(OTHER, start, end)
        if (number := number_in(node)) is not None:
            return Phrase(NUMBER, start, end, number=number)
        if isinstance(node, ast.Subscript):
            indices = Phrase(INDICES, parts=self._phrases(_indices(node.slice)))
            return Phrase(OTHER, start, end, [self._phrase(node.value), indices])
        if isinstance(node, ast.Call):
            return Phrase(OTHER, start, end, self._in_call(node))
        form = NAME if isinstance(node, ast.Name) else OTHER
        if isinstance(node, _COLLECTIONS):
            form = NOT_NUMBER
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            form = MINUS
        is_loose = isinstance(node, ast.IfExp | ast.BoolOp | ast.Compare | ast.NamedExpr)
        parts = self._phrases(ast.iter_child_nodes(node))
        return Phrase(form, start, end, parts, is_loose=is_loose)

    def _chain(self, last: ast.BinOp) -> Phrase:
        """Read a chain of operations in a loop, as a generated sum is too deep for recursion."""
        chain = [last]
        while isinstance(left := chain[-1].left, ast.BinOp):
            chain.append(left)
        phrase = self._phrase(chain[-1].left)
        for node in reversed(chain):
            parts, (start, end) = [phrase, self._phrase(node.right)], self._span(node)
            is_tight = isinstance(node.op, ast.Mult | ast.Div | ast.Pow | ast.MatMult)
            phrase = self._joined(OPERATION, _OPERATORS.get(type(node.op), ""), parts)
            phrase = phrase._replace(start=start, end=end, is_loose=not is_tight)
        return phrase

    def _in_call(self, call: ast.Call) -> list[Phrase]:
        if ast.unparse(call.func).endswith("range"):
            return [Phrase(BOUNDS, parts=self._phrases(call.args[:2]))]
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        values = [
            each._replace(form=OTHER) if _is_axis(each) else each for each in self._phrases(given)
        ]
        count = len(call.args)
        return [self._phrase(call.func), Phrase(CALL, parts=values[:count]), *values[count:]]

    def _joined(self, form: str, operator: str, pair: Iterable[Phrase], tail: str = "") -> Phrase:
        """Join two phrases by an operator, whose place the parser does not give."""
        left, right = pair
        between = self.text[left.end : right.start]
        between = re.sub(rb"#.*", lambda comment: b" " * len(comment[0]), between)
        at = left.end + between.index(operator.encode())
        span = (at, at + len(operator + tail))
        return Phrase(form, left.start, right.end, [left, right], operator, span)

    def _span(self, node: ast.expr) -> tuple[int, int]:
        end = self.starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end


def _indices(index: ast.expr) -> list[ast.expr]:
    if isinstance(index, ast.Tuple):
        return [each for part in index.elts for each in _indices(part)]
    if isinstance(index, ast.Slice):
        return [end for end in (index.lower, index.upper) if end is not None]
    return [index]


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


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)


def _is_axis(argument: Phrase) -> bool:
    return argument.form == MINUS and argument.parts[0].number == 1

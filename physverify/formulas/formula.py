"""Formulas as text: one fixed grammar, parsed into a tree and never executed.

comparison = sum {("<" | "<=" | ">" | ">=" | "==" | "!=") sum} ["and" comparison]
sum        = product {("+" | "-") product}
product    = signed {("*" | "/") signed}
signed     = ("+" | "-") signed | atom [("**" | "^") signed]
atom       = number | name | `any name` | function "(" sum {"," sum} ")" | "(" sum ")"
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from ..checks import InputError
from ..core.phrases import did_you_mean
from .nodes import CONSTANTS as CONSTANTS
from .nodes import SPECIAL
from .nodes import Node as Node

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 60


_TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan")
_HYPERBOLIC = ("sinh", "cosh", "tanh", "coth", "sech", "csch", "asinh", "acosh", "atanh")
_OTHERS = ("exp", "expm1", "log1p", "log10", "log2", "erf", "erfc", "gamma", "factorial")
# name -> the fewest and the most arguments
FUNCTIONS = {
    **dict.fromkeys((*_TRIGONOMETRIC, *_HYPERBOLIC, *_OTHERS), (1, 1)),
    **dict.fromkeys(("sqrt", "cbrt", "abs", "sign", "heaviside", "floor", "ceiling"), (1, 1)),
    **dict.fromkeys(("conjugate", "re", "im", "arg"), (1, 1)),
    **{name: (count, count) for name, count in SPECIAL.items()},
    **dict.fromkeys(("atan2", "hypot", "rational", "root"), (2, 2)),
    **dict.fromkeys(("min", "max"), (2, MAX_LENGTH)),
    "log": (1, 2),
}
# Only equations may use these, and imaginary numbers.
DERIVATIVES = {"diff": (2, 9), **dict.fromkeys(("grad", "div", "curl", "laplacian"), (1, 1))}
PRODUCTS = dict.fromkeys(("dot", "cross", "outer"), (2, 2))
CALCULUS = {**DERIVATIVES, **PRODUCTS, "norm": (1, 1), "transpose": (1, 1), "where": (3, 3)}
IDENTITY = "identity"  # the tensor, unless the name is given another meaning
# Only a simulation's claims may use these. Each of the first gives one number for a whole field.
REDUCTIONS = {
    **dict.fromkeys(("integral", "maximum", "minimum", "variation"), (1, 1)),
    "at": (2, 4),
}
_OF_FIELDS = {**REDUCTIONS, "where": (3, 3)}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*|`[^`]+`)"
    r"|(?P<operator>\*\*|[<>=!]=|\S)"
)
_TYPOGRAPHY = str.maketrans("\u2212\u00d7\u00b7", "-**")


class Formula(NamedTuple):
    text: str
    root: Node

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(node.text for node in walk(self.root) if node.kind == "name"))

    def source(self, node: Node) -> str:
        return " ".join(self.text[node.start : node.end].split())

    def pointing_at(self, node: Node) -> str:
        return _underlined(self.text, node.start, node.end)


def parse(
    text: str | float, *, comparison: bool = False, calculus: bool = False, fields: bool = False
) -> Formula:
    text = str(text)
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may have {MAX_LENGTH:,} characters; this has {len(text):,}")
    parser = _Parser(text, calculus, fields)
    root = parser.comparison() if comparison else parser.sum()
    if parser.next.kind != "end":
        parser.refuse_next()
    return Formula(text, root)


def named(name: str) -> Formula:
    """Make the formula that is just this name, whatever characters it has."""
    return Formula(name, Node("name", name, (), 0, len(name)))


def names_in(text: str) -> list[str]:
    """List the words that could be names, whether or not the text is a formula."""
    tokens = _TOKEN.finditer(text[:MAX_LENGTH])
    return [token[0].strip("`") for token in tokens if token.lastgroup == "name"]


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.args:
        yield from walk(child)


def derivative_axes(call: Node) -> list[Node]:
    """List the axis of each derivative that is taken: x, x, y for `diff(u, x, 2, y)`."""
    axes: list[Node] = []
    for before, arg in pairwise(call.args):
        follows_a_name = before.kind == "name" and bool(axes)
        if arg.kind == "name":
            axes.append(arg)
        elif follows_a_name and arg.kind == "number" and arg.text in tuple("123456"):
            axes += [before] * (int(arg.text) - 1)
        else:
            raise InputError("write a derivative as diff(u, x), diff(u, x, 2) or diff(u, x, y)")
    return axes


def evaluate(formula: Formula, values: Mapping[str, Any]) -> Any:
    """Evaluate a formula in floating point, on numbers or arrays. What is undefined is NaN."""
    from .evaluation import value_of

    return value_of(formula.root, values)


def constant(written: str | float) -> float:
    """Read a number that may be written as a formula, such as `2*pi`."""
    if not isinstance(written, str):
        return float(written) if abs(written) < 2**1023 else math.inf * (1 if written > 0 else -1)
    formula = parse(written)
    if unknown := [name for name in formula.names if name not in CONSTANTS]:
        raise InputError(f"{written!r} is not a number: {unknown[0]} has no value")
    return float(evaluate(formula, {}))


def _underlined(text: str, start: int, end: int) -> str:
    left = max(0, start - 40)
    line = re.sub(r"\s", " ", text[left : left + 100])
    return f"    {line}\n    {' ' * (start - left)}{'^' * max(1, min(end, left + 100) - start)}"


class _Parser:
    def __init__(self, text: str, calculus: bool, fields: bool) -> None:
        self.text, self.depth, self.calculus = text, 0, calculus
        self.functions = FUNCTIONS | (CALCULUS if calculus else {}) | (_OF_FIELDS if fields else {})
        self.tokens = (
            Node(match.lastgroup or "", match[0], (), *match.span())
            for match in _TOKEN.finditer(text.translate(_TYPOGRAPHY))
        )
        self.end = self.next = Node("end", "", (), len(text), len(text))
        self.take()

    def take(self) -> Node:
        taken, self.next = self.next, next(self.tokens, self.end)
        return taken

    def refuse(self, why: str, node: Node) -> NoReturn:
        raise InputError(f"{why}\n{_underlined(self.text, node.start, node.end)}")

    def refuse_next(self) -> NoReturn:
        token = self.next
        if token.kind == "end":
            self.refuse("the formula ends too soon; a value or a bracket is missing", token)
        if token.text in ("or", "not"):
            self.refuse(
                f"conditions are joined only by and; for {token.text}, use two checks", token
            )
        if token.kind != "operator" or token.text == "(":
            self.refuse(
                "an operator is missing; write products with *, and put a name that has spaces "
                "or signs between `backticks`",
                token,
            )
        self.refuse(f"{token.text!r} cannot stand here in a formula", token)

    def comparison(self) -> Node:
        tests = []
        while True:
            left = self.sum()
            if self.next.text not in _COMPARISONS:
                self.refuse("a comparison is needed, such as t > 0", left)
            while self.next.text in _COMPARISONS:
                operator, right = self.take().text, self.sum()
                tests.append(Node("comparison", operator, (left, right), left.start, right.end))
                left = right
            if self.next.text != "and":
                return Node("and", "", tuple(tests), tests[0].start, tests[-1].end)
            self.take()

    def sum(self) -> Node:
        return self.chain("sum", ("+", "-"), self.product)

    def product(self) -> Node:
        return self.chain("product", ("*", "/"), self.signed)

    def chain(self, kind: str, operators: tuple[str, str], operand: Callable[[], Node]) -> Node:
        text, args = operators[0], [operand()]
        while self.next.text in operators:
            text += self.take().text
            args.append(operand())
        return Node(kind, text, tuple(args), args[0].start, args[-1].end) if args[1:] else args[0]

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.refuse(f"a formula may be nested {MAX_DEPTH} deep; simplify it", self.next)
        if self.next.text in ("+", "-"):
            sign, operand = self.take(), self.signed()
            node = Node("sum", sign.text, (operand,), sign.start, operand.end)
        else:
            node = self.atom()
            if self.next.text in ("**", "^"):
                self.take()
                exponent = self.signed()
                node = Node("power", "", (node, exponent), node.start, exponent.end)
        self.depth -= 1
        return node

    def atom(self) -> Node:
        if self.next.kind not in ("number", "name") and self.next.text != "(":
            self.refuse_next()
        token = self.take()
        if token.kind == "number":
            if self.calculus and self.next.text in ("j", "J") and self.next.start == token.end:
                token = token._replace(text=f"{token.text}j", end=self.take().end)
            return token._replace(text=token.text.lower().replace("d", "e"))
        if token.text == "S" and self.next.text == "(":  # SymPy's S(1)/2 is 1/2
            self.take()
            return self.sum()._replace(start=token.start, end=self.closing())
        if token.text == "(":
            return self.sum()._replace(start=token.start, end=self.closing())
        if self.next.text == "(":
            return self.call(token)
        return token._replace(text=token.text.strip("`"))

    def call(self, token: Node) -> Node:
        name = token.text.lower().replace("arc", "a")
        name = {"ln": "log", "fabs": "abs", "ceil": "ceiling", "conj": "conjugate"}.get(name, name)
        if name not in self.functions:
            guess = did_you_mean(name, self.functions)
            self.refuse(
                f"{token.text} is not a function that we know{guess}; a product needs *", token
            )
        args: list[Node] = []
        while not args or self.next.text == ",":
            self.take()
            args.append(self.comparison() if name == "where" and not args else self.sum())
        node = Node("call", name, tuple(args), token.start, self.closing())
        fewest, most = self.functions[name]
        if not fewest <= len(args) <= most:
            self.refuse(f"{token.text} takes {fewest} argument{'s' * (fewest > 1)}", node)
        if name == "root":
            one = node._replace(kind="number", text="1", args=())
            exponent = node._replace(kind="product", text="*/", args=(one, args[1]))
            return node._replace(kind="power", text="", args=(args[0], exponent))
        return node._replace(kind="product", text="*/") if name == "rational" else node

    def closing(self) -> int:
        if self.next.text != ")":
            self.refuse_next()
        return self.take().end

"""Expressions in JavaScript's and TypeScript's spelling, with their precedence."""

import math
import re

from .terms import (
    MAX_DEPTH,
    SAFE_INTEGER,
    UNREADABLE,
    Abstain,
    Term,
    apply,
    literal,
    name,
    within_limits,
)

_DIGITS = r"\d(?:_?\d)*"
_TOKEN = re.compile(
    rf"""\s+|//.*|/\*[\s\S]*?\*/
    |(?P<number>0[xX][\da-fA-F]+|0[bB][01]+|0[oO][0-7]+
        |(?:(?:0|[1-9](?:_?\d)*)(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?)(?![\w$])
    |(?P<word>(?!\d)[\w$]+)
    |(?P<sign>[=!]==?|\+\+|--|<<|>>>?|=>|(?:\*\*|&&|\|\||[-+*/%<>])=?|[^\w\s]|\w+)""",
    re.VERBOSE,
)
# spelling -> the operator, and how tightly it binds
BINARY = {
    "||": ("or", 1),
    "&&": ("and", 2),
    "===": ("==", 3),
    "!==": ("!=", 3),
    **{sign: (sign, 4) for sign in ("<", "<=", ">", ">=")},
    "+": ("+", 5),
    "-": ("-", 5),
    "*": ("*", 6),
    "/": ("/", 6),
    "%": ("%", 6),
    "**": ("**", 8),
}
_UNARY = {"-": "neg", "!": "not"}
_WHAT = {
    "(": "a call",
    **dict.fromkeys((".", "["), "a property"),
    **dict.fromkeys(("==", "!="), "loose equality; write === or !=="),
    **dict.fromkeys(("=", "+=", "-=", "*=", "/=", "%=", "++", "--"), "a side effect"),
}


def parse(text: str) -> Term:
    if re.search(r"(?<!/)//", re.sub(r"/\*[\s\S]*?\*/", "", text)):
        raise Abstain("`//` starts a comment in JavaScript, and divides nothing; leave it out")
    parser = _ScriptParser(text)
    term = parser.expression(0, 0)
    if parser.tokens:
        raise parser.refusal()
    return within_limits(term)


def number(value: float) -> Term:
    """Every number is a double. Whole ones are marked, as they can be worked on exactly."""
    if not math.isfinite(value):
        raise Abstain("a number in it is not finite")
    return literal(int(value) if value.is_integer() and abs(value) <= SAFE_INTEGER else value)


class _ScriptParser:
    def __init__(self, text: str) -> None:
        found = (match for match in _TOKEN.finditer(text) if match.lastgroup)
        self.tokens = [(str(match.lastgroup), match[0]) for match in found][::-1]

    @property
    def next(self) -> str:
        return self.tokens[-1][1] if self.tokens else ""

    def refusal(self) -> Abstain:
        if not self.tokens:
            return Abstain("it is not JavaScript: it ends too early", reason=UNREADABLE)
        return Abstain(f"`{self.next[:40]}` is {_WHAT.get(self.next, 'outside the grammar')}")

    def expression(self, above: int, depth: int) -> Term:
        """Of operators that bind more tightly than `above`."""
        is_unary = self.next in _UNARY
        left = self.operand(depth + 1)
        if is_unary and self.next == "**":
            message = "it is not JavaScript: a sign before `**` needs brackets"
            raise Abstain(message, reason=UNREADABLE)
        while self.next in BINARY and BINARY[self.next][1] > above:
            op, binding = BINARY[self.tokens.pop()[1]]
            left = apply(op, left, self.expression(binding - (op == "**"), depth + 1))
        return left

    def operand(self, depth: int) -> Term:
        if depth > 2 * MAX_DEPTH:
            raise Abstain("the expression is nested too deeply")
        if not self.tokens or (self.tokens[-1][0] == "sign" and self.next not in (*_UNARY, "(")):
            raise self.refusal()
        kind, text = self.tokens.pop()
        if kind == "number":
            is_decimal = text[1:2].lower() not in ("x", "b", "o")
            return number(float(text if is_decimal else str(min(int(text, 0), 10**309))))
        if kind == "word":
            return literal(text == "true") if text in ("true", "false") else name(text)
        if text in _UNARY:
            return apply(_UNARY[text], self.operand(depth + 1))
        inner = self.expression(0, depth)
        if self.next != ")":
            raise self.refusal()
        self.tokens.pop()
        return inner

"""Terms and values in a language's own spelling."""

from collections.abc import Mapping
from typing import Any

from .evaluation import ZERO_DIVISION
from .javascript_grammar import BINARY
from .terms import COMPARISONS, LITERALS, PYTHON, Term

_JAVASCRIPT = {op: (sign, binding) for sign, (op, binding) in BINARY.items()}
_JAVASCRIPT |= {"neg": ("-", 7), "not": ("!", 7)}
_PYTHON = {op: (op, binding) for op, (_, binding) in _JAVASCRIPT.items()}
_PYTHON |= {"==": ("==", 4), "!=": ("!=", 4), "//": ("//", 6), "neg": ("-", 7), "not": ("not ", 3)}
_ATOM = 9
CALL = "call"  # a term that only a generated test has; its value is the function's name


def value_text(value: Any, language: str) -> str:
    if value is ZERO_DIVISION:
        return "a division by zero"
    if language == PYTHON:
        return repr(value)
    return str(value).lower() if isinstance(value, bool) else repr(value + 0).removesuffix(".0")


def point_text(point: Mapping[str, Any], language: str) -> str:
    pairs = (f"{name} = {value_text(value, language)}" for name, value in point.items())
    return ", ".join(pairs) or "the one point"


def text(term: Term, language: str) -> str:
    return _spelt(term, language)[0]


def _spelt(term: Term, language: str) -> tuple[str, int]:
    """With how tightly it binds."""
    if term.op == "name":
        return term.value, _ATOM
    if term.op == CALL:
        return f"{term.value}({', '.join(text(each, language) for each in term.args)})", _ATOM
    if term.op in LITERALS:
        return (words := value_text(term.value, language)), 7 if words[0] == "-" else _ATOM
    sign, binding = (_PYTHON if language == PYTHON else _JAVASCRIPT)[term.op]

    def side(index: int, least: int) -> str:
        words, own = _spelt(term.args[index], language)
        return words if own >= least else f"({words})"

    if len(term.args) == 1:  # `--x` and `-x ** 2` are not this in JavaScript
        return sign + side(0, _ATOM if binding == 7 else binding), binding
    # Comparisons do not chain in a tree, and powers group from the right.
    is_tight = term.op in COMPARISONS or term.op == "**"
    return f"{side(0, binding + is_tight)} {sign} {side(1, binding + 1)}", binding

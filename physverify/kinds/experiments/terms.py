"""An expression as a tree, whichever language it was written in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

PYTHON, JAVASCRIPT, TYPESCRIPT = "python", "javascript", "typescript"

LITERALS = ("int", "float", "bool")
ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")
DIVISIONS = ("/", "//", "%")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LOGIC = ("and", "or")

SAFE_INTEGER = 2**53 - 1  # a double holds every whole number up to this, and tells it from the next
MAX_NODES, MAX_DEPTH = 5000, 150
UNREADABLE = "invalid-check"  # the reason for a fault of syntax, which unlike a limit of ours gates


class Abstain(Exception):
    """Neither proved nor refuted. The message says why, and `advice` what would decide."""

    def __init__(self, message: str, advice: str = "", reason: str = "unsupported") -> None:
        super().__init__(message)
        self.advice, self.reason = advice, reason


class Term(NamedTuple):
    op: str  # one of the above, "name", "neg" or "not"
    args: tuple[Term, ...] = ()
    value: Any = None


def literal(value: bool | float) -> Term:
    return Term(type(value).__name__, value=value)


def name(text: str) -> Term:
    return Term("name", value=text)


def apply(op: str, *args: Term) -> Term:
    return Term(op, args)


def parts(term: Term) -> Iterator[Term]:
    waiting = [term]
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed(part.args)


def size(term: Term) -> int:
    return sum(1 for _ in parts(term))


def names(term: Term) -> list[str]:
    return list(dict.fromkeys(part.value for part in parts(term) if part.op == "name"))


def within_limits(term: Term) -> Term:
    waiting, count = [(term, 1)], 0
    while waiting:
        part, depth = waiting.pop()
        if (count := count + 1) > MAX_NODES or depth > MAX_DEPTH:
            raise Abstain(f"an expression may have {MAX_NODES:,} parts, {MAX_DEPTH} levels deep")
        waiting += ((each, depth + 1) for each in part.args)
    return term


def substituted(term: Term, meanings: Mapping[str, Term]) -> Term:
    if term.op == "name":
        return meanings.get(term.value, term)
    return term._replace(args=tuple(substituted(each, meanings) for each in term.args))


def variants(term: Term, change: Any) -> Iterator[Term]:
    """The term with each part in turn replaced by each of `change(part)`."""
    yield from change(term)
    for index, part in enumerate(term.args):
        for other in variants(part, change):
            yield term._replace(args=(*term.args[:index], other, *term.args[index + 1 :]))


def is_boolean(term: Term) -> bool:
    """Whatever values its names have."""
    if term.op in LOGIC:
        return all(map(is_boolean, term.args))
    return term.op in (*COMPARISONS, "not", "bool")

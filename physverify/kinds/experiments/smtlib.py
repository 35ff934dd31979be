"""Claims about whole numbers and booleans in SMT-LIB, with the language's own meaning.

Every value is an Int, with 0 and 1 for the booleans. Flags beside it say whether it is a boolean,
whether a division by zero was reached, and whether a double would have rounded on the way.
"""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from .domains import Domain, VariableRange
from .evaluation import Proposition
from .terms import COMPARISONS, LOGIC, PYTHON, SAFE_INTEGER, Abstain, Term, apply, literal

MAX_EXPONENT = 16
_USE_EXPRESSION = "kind: expression can try every point of a finite domain."
# SMT-LIB's remainder is never negative. In Python it has the divisor's sign, and in JavaScript
# the dividend's.
_FLOOR_QUOTIENT = "(ite (> {1} 0) (div {0} {1}) (div (- {0}) (- {1})))"
_FLOOR_REMAINDER = "(ite (> {1} 0) (mod {0} {1}) (- (mod (- {0}) (- {1}))))"
_TRUNCATED_REMAINDER = "(ite (>= {0} 0) (mod {0} {1}) (- (mod (- {0}) {1})))"


class _Value(NamedTuple):
    number: str
    is_bool: str = "false"
    fails: str = "false"
    rounds: str = "false"


def integer(value: int) -> str:
    return f"(- {-value})" if value < 0 else str(int(value))


def _any(*flags: str) -> str:
    kept = [flag for flag in flags if flag != "false"]
    return f"(or {' '.join(kept)})" if kept[1:] else kept[0] if kept else "false"


def _when(condition: str, flag: str) -> str:
    return flag if flag == "false" else f"(and {condition} {flag})"


class Model:
    """Its flags are SMT-LIB terms, for `script` to assert."""

    def __init__(self, claim: Proposition, domain: Domain) -> None:
        self.is_python = claim.language == PYTHON
        self.lines: list[str] = []
        self.known: dict[Term, _Value] = {}
        # Ours, as a solver may reserve the user's names.
        self.symbols = {name: f"v{index}" for index, name in enumerate(domain.axes)}
        self.booleans = domain.booleans
        for name, axis in domain.axes.items():
            self.lines.append(f"(declare-const {self.symbols[name]} Int)")
            self.lines += (f"(assert {each})" for each in self._bounds(name, axis))
        assumed = self.of(claim.assumption or literal(True))
        self.assumed = f"(and (not {assumed.fails}) (distinct {assumed.number} 0))"
        left, right = self.of(claim.left), self.of(claim.right or literal(True))
        if claim.right is None and left.is_bool != "true":
            raise Abstain("it may be a number, and not true or false", "Write a comparison.")
        differ = (
            f"(or (distinct {left.number} {right.number}) (xor {left.is_bool} {right.is_bool}))"
        )
        self.broken = f"(or (xor {left.fails} {right.fails}) (and (not {left.fails}) {differ}))"
        self.rounds = _any(assumed.rounds, _when(self.assumed, _any(left.rounds, right.rounds)))

    def script(self, assertions: Sequence[str], *, with_values: bool = False) -> str:
        lines = ["(set-option :produce-models true)", "(set-logic ALL)", *self.lines]
        lines += [*(f"(assert {each})" for each in assertions), "(check-sat)"]
        lines += [f"(get-value ({' '.join(self.symbols.values())}))"] * with_values
        return "\n".join(lines) + "\n"

    def point(self, printed: str) -> dict[str, Any] | None:
        """From the answer to `get-value`."""
        pairs = re.findall(r"\(\s*(v\d+)\s+(\(\s*-\s*)?(\d{1,1000})\s*\)", printed)
        values = {symbol: int(digits) * (-1 if sign else 1) for symbol, sign, digits in pairs}
        if values.keys() != set(self.symbols.values()):
            return None
        return {
            name: bool(values[symbol]) if name in self.booleans else values[symbol]
            for name, symbol in self.symbols.items()
        }

    def _bounds(self, name: str, axis: VariableRange) -> list[str]:
        symbol = self.symbols[name]
        if not (axis.is_boolean or all(type(value) is int for value in axis.values)):
            raise Abstain(f"{name} is not all whole numbers, or all booleans", _USE_EXPRESSION)
        if axis.values:
            return [_any(*(f"(= {symbol} {integer(value)})" for value in axis.values))]
        ends = ((">=", axis.low), ("<=", axis.high))
        return [f"({op} {symbol} {integer(end)})" for op, end in ends if end is not None]

    def of(self, term: Term) -> _Value:
        if term not in self.known:
            parts = zip(self._translated(term), ("Int", "Bool", "Bool", "Bool"), strict=True)
            self.known[term] = _Value(*(self._named(text, sort) for text, sort in parts))
        return self.known[term]

    def _named(self, text: str, sort: str) -> str:
        """So that the script grows no faster than the expression."""
        if not text.startswith("("):
            return text
        self.lines.append(f"(define-fun t{len(self.lines)} () {sort} {text})")
        return f"t{len(self.lines) - 1}"

    def _translated(self, term: Term) -> _Value:
        op = term.op
        if op == "name":
            return _Value(self.symbols[term.value], str(term.value in self.booleans).lower())
        if op in ("int", "bool"):
            return _Value(integer(term.value), str(op == "bool").lower())
        if op in ("float", "/"):
            what = "`/` gives" if op == "/" else f"{term.value!r} is"
            raise Abstain(f"{what} a floating-point number, which is not modelled", _USE_EXPRESSION)
        if op == "**":
            return self.of(_multiplied(*term.args))
        a, b = self.of(term.args[0]), self.of(term.args[-1])
        if op in LOGIC:
            goes_on = f"({'distinct' if op == 'and' else '='} {a.number} 0)"
            is_bool = (
                a.is_bool if a.is_bool == b.is_bool else f"(ite {goes_on} {b.is_bool} {a.is_bool})"
            )
            flags = (
                _any(x, _when(goes_on, y)) for x, y in ((a.fails, b.fails), (a.rounds, b.rounds))
            )
            return _Value(f"(ite {goes_on} {b.number} {a.number})", is_bool, *flags)
        fails, rounds = _any(a.fails, b.fails), _any(a.rounds, b.rounds)
        if op == "not" or op in COMPARISONS:
            return _Value(f"(ite {self._test(op, a, b)} 1 0)", "true", fails, rounds)
        if op in ("//", "%"):
            remainder = _FLOOR_REMAINDER if self.is_python else _TRUNCATED_REMAINDER
            number = (_FLOOR_QUOTIENT if op == "//" else remainder).format(a.number, b.number)
            return _Value(number, "false", _any(fails, f"(= {b.number} 0)"), rounds)
        number = f"(- {a.number})" if op == "neg" else f"({op} {a.number} {b.number})"
        if not self.is_python and op != "neg":
            rounds = _any(rounds, _when(f"(not {fails})", f"(> (abs {number}) {SAFE_INTEGER})"))
        return _Value(number, "false", fails, rounds)

    def _test(self, op: str, a: _Value, b: _Value) -> str:
        if op == "not":
            return f"(= {a.number} 0)"
        if op not in ("==", "!="):
            return f"({op} {a.number} {b.number})"
        equal = f"(= {a.number} {b.number})"
        equal = equal if self.is_python else f"(and {equal} (= {a.is_bool} {b.is_bool}))"
        return equal if op == "==" else f"(not {equal})"


def _multiplied(base: Term, exponent: Term) -> Term:
    if exponent.op != "int" or not 0 <= exponent.value <= MAX_EXPONENT:
        raise Abstain(f"an exponent must be a number from 0 to {MAX_EXPONENT}", _USE_EXPRESSION)
    if not exponent.value:  # the base may still divide by zero
        return apply("+", apply("*", base, literal(0)), literal(1))
    return reduce(lambda a, b: apply("*", a, b), [base] * exponent.value, literal(1))

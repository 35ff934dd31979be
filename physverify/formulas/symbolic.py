"""Prove or refute limits, roots, fixed points and conservation laws with sympy.

sympy gets trees that we build from parsed formulas, never text. A claim is proved only by
simplifying a difference to zero, and refuted only by numbers that differ.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

import sympy

from ..checks import InputError
from ..core.phrases import did_you_mean, listed
from .evaluation import OPERATORS
from .formula import Node, parse, walk
from .nodes import sympy_name
from .sequences import DIGITS, POINTS, ROUNDED, SETTLED, limits_in_numbers, relative_gap

PROVED, REFUTED, UNPROVED, UNTESTABLE = "proved", "refuted", "unproved", "untestable"
Outcome = tuple[str, str]  # one of those, and a message

_LARGEST_EXPONENT = 10_000
_FEWEST_SEQUENCES = 4
_CONSTANTS = {"pi": sympy.pi, "π": sympy.pi, "E": sympy.E, "I": sympy.I}
_CONSTANTS |= dict.fromkeys(("oo", "inf"), sympy.oo)
_SEES_SIGNS = ("abs", "sign", "min", "max", "heaviside", "atan2")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "heaviside": sympy.Heaviside,
    "hypot": lambda x, y: sympy.sqrt(x**2 + y**2),
    "sinc": lambda x: sympy.sin(x) / x,
    "expm1": lambda x: sympy.exp(x) - 1,
    "log1p": lambda x: sympy.log(1 + x),
    "log10": lambda x: sympy.log(x, 10),
    "log2": lambda x: sympy.log(x, 2),
}


def prove(claim: Mapping[str, Any]) -> Outcome:
    """Prove a claim for real symbols, or else for positive ones, as masses and lengths are."""
    method = next(method for method in _METHODS if method in claim)
    general = _Algebra(claim, positive=False)
    outcome = _attempt(method, general)
    is_refuted = outcome[0] == REFUTED and (general.sees_signs or general.is_certain)
    if is_refuted or outcome[0] in (PROVED, UNTESTABLE):
        return outcome
    reason, message = _attempt(method, _Algebra(claim, positive=True))
    if reason != PROVED:
        return reason, message
    if general.sees_signs:  # its author has negative values in mind
        for name in sorted(general.signed):
            reason, refutation = _attempt(method, _Algebra(claim, positive=True, negative=name))
            if reason == REFUTED:
                return reason, f"where {name} < 0: {refutation}"
        return UNPROVED, f"{message}, but that was proved only for positive symbols"
    return PROVED, f"{message}, taking the symbols as positive"


def _attempt(method: str, algebra: _Algebra) -> Outcome:
    try:
        reason, message = _METHODS[method](algebra, algebra.claim[method])
    except InputError as problem:
        return UNTESTABLE, str(problem)
    except Exception:  # sympy gives up with exceptions of many types, worded for its own authors
        return UNPROVED, "sympy could not decide it; write the claim in a simpler form"
    if reason == REFUTED and algebra.doubt:
        return UNTESTABLE, f"{algebra.doubt}; {message}"
    return reason, message


class _Algebra:
    def __init__(self, claim: Mapping[str, Any], *, positive: bool, negative: str = "") -> None:
        """With `positive`, every symbol is, but for the one that is named as `negative`."""
        self.claim, self.positive, self.negative = claim, positive, negative
        self.signed: set[str] = set()  # alone in a function that sees their sign, as in abs(v)
        self.declared = {*claim["declared"], *claim.get("target_symbols", ())}
        self.varied: set[str] = set()  # these take the claim's values, of either sign
        self.complex: set[str] = set()
        self.sees_signs = self.rounded = self.is_certain = False
        self.doubt = ""  # a sign of a slip in the claim's names, which makes a mismatch no proof

    def symbol(self, name: str) -> Any:
        self.declared.add(name)
        if name in self.complex:
            return self.symbol(f"re({name})") + sympy.I * self.symbol(f"im({name})")
        if name == self.negative:
            return sympy.Symbol(name, negative=True)
        is_positive = self.positive and name not in self.varied
        return sympy.Symbol(name, positive=True) if is_positive else sympy.Symbol(name, real=True)

    def read(self, text: str, *, comparison: bool = False) -> Any:
        root = parse(text, comparison=comparison).root
        for call in (n for n in walk(root) if n.kind == "call" and n.text in _SEES_SIGNS):
            names = {node.text for node in walk(call) if node.kind == "name"}
            self.sees_signs = True
            self.signed |= names if len(names) == 1 else set()
        return self.build(root)

    def build(self, node: Node) -> Any:
        if node.kind == "number":
            mantissa, _, exponent = node.text.partition("e")
            if len(node.text) > 100 or abs(int(exponent or 0)) > _LARGEST_EXPONENT:
                raise InputError("a number is too long to work with exactly")
            self.rounded |= "." in mantissa and len(mantissa.replace(".", "").strip("0")) > 2
            whole, _, decimals = mantissa.partition(".")
            value = sympy.Rational(int(whole + decimals), 10 ** len(decimals))
            return value * sympy.Integer(10) ** int(exponent or 0)
        if node.kind == "name":
            is_constant = node.text in _CONSTANTS and node.text not in self.declared
            return _CONSTANTS[node.text] if is_constant else self.symbol(node.text)
        args = [self.build(arg) for arg in node.args]
        if node.kind == "call":
            return (_FUNCTIONS.get(node.text) or getattr(sympy, sympy_name(node.text)))(*args)
        if node.kind == "power":
            if args[1].is_Number and args[1].is_finite and abs(args[1]) > _LARGEST_EXPONENT:
                message = f"an exponent over {_LARGEST_EXPONENT:,} is too large to work with"
                raise InputError(message)
            return args[0] ** args[1]
        if node.kind == "comparison":
            return sympy.Rel(*args, node.text)
        if node.kind == "and":
            return sympy.And(*args)
        start = sympy.Integer(node.kind == "product")
        steps = zip(node.text, args, strict=True)
        return reduce(lambda total, step: OPERATORS[step[0]](total, step[1]), steps, start)

    def formula_in(self, names: Iterable[str]) -> Any:
        """Read the hypothesis' formula, which must depend on the symbols that the claim varies."""
        self.declared.update(names)
        self.varied.update(names)
        used = parse(self.claim["expr"]).names
        if absent := [name for name in names if name not in used]:
            if len(absent) == len(list(names)):
                raise InputError(f"the formula has no {absent[0]}{did_you_mean(absent[0], used)}")
            self.doubt = f"the formula has no {listed(absent)}"
        return self.read(self.claim["expr"])

    def target(self, *sources: Any) -> Any:
        target = self.read(self.claim["target"])
        known = {*self.claim["declared"], *(s.name for e in sources for s in e.free_symbols)}
        if foreign := sorted({symbol.name for symbol in target.free_symbols} - known):
            self.doubt = f"the target uses {listed(foreign)}, which the hypothesis does not"
        return target

    def compare(self, what: str, got: Any, wanted: Any) -> Outcome:
        """Prove or refute that two values are equal. `what` opens the message: "the limit is"."""
        same = PROVED, f"{what} {_brief(wanted)}"
        if got == wanted and not got.has(sympy.nan, sympy.zoo):
            return same
        if got.has(sympy.Limit, sympy.AccumBounds):
            return UNPROVED, f"sympy found no single value: {_brief(got)}"
        differs = f"{what} {_brief(got)}, not {_brief(wanted)}"
        if any(side.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan) for side in (got, wanted)):
            got = sympy.simplify(got)
            if got == wanted and not got.has(sympy.nan, sympy.zoo):
                return same
            signed = {sympy.oo, -sympy.oo}
            # 0/0 is no value at all, and the sign of an infinity may depend on the symbols.
            certain = {got, wanted} == signed or (
                not got.has(sympy.nan) and got.has(*signed, sympy.zoo) != wanted.has(*signed)
            )
            return (REFUTED if certain else UNPROVED), differs
        gaps = self.gaps(got, wanted)
        # A decimal such as 3.14 or 6.674e-11 may be meant for the exact number.
        if len(gaps) > 2 and min(gaps) > (ROUNDED if self.rounded else 1e-25):
            at_integers = self.gaps(got, wanted, whole=True)
            if got.free_symbols and at_integers and max(at_integers) <= 1e-25:
                return UNPROVED, f"{differs}, though they agree where the symbols are whole numbers"
            ratio = sympy.simplify(got / wanted) if wanted != 0 else got
            is_multiple = ratio.is_number and wanted * got != 0
            factor = f": {_brief(ratio)} times that" if is_multiple else ""
            return REFUTED, f"{what} {_brief(sympy.simplify(got))}, not {_brief(wanted)}{factor}"
        if max(gaps, default=0) > 1e-25:
            return UNPROVED, f"{differs}; the two agree only roughly, or only for some values"
        ways = (sympy.expand, sympy.simplify, lambda e: sympy.simplify(e.rewrite(sympy.exp)))
        if any(way(got - wanted) == 0 for way in ways):
            return same
        return UNPROVED, f"{what} {_brief(got)}, which sympy cannot simplify to {_brief(wanted)}"

    def gaps(self, got: Any, wanted: Any, *, whole: bool = False) -> list[float]:
        """Measure two values' relative gaps at seeded points where both are real, or I is used."""
        symbols = sorted((got.free_symbols | wanted.free_symbols), key=str)
        generator, gaps = random.Random(0), []
        signs = (1,) if self.positive else (1, -1)
        may_be_complex = got.has(sympy.I) or wanted.has(sympy.I)
        for _ in range(POINTS):
            sizes = (
                generator.randint(1, 9) if whole else 3 ** generator.uniform(-1, 1) for _ in symbols
            )
            point = {
                symbol: sympy.Float(
                    (-1 if symbol.is_negative else generator.choice(signs)) * size, 100
                )
                for symbol, size in zip(symbols, sizes, strict=True)
            }
            pair = [side.xreplace(point).evalf(2 * DIGITS) for side in (got, wanted)]
            if all(x.is_number and x.is_finite and (may_be_complex or x.is_real) for x in pair):
                terms = (abs(t.xreplace(point).evalf(5)) for t in sympy.Add.make_args(got))
                largest = max(1 if got.free_symbols else 0, *terms)
                noise = largest * sympy.Float(10) ** (-2 * DIGITS)
                gap, size = abs(pair[0] - pair[1]), max(map(abs, pair))
                gaps.append(float(gap / size) if gap > noise else 0.0)
        return gaps


def _brief(expression: Any) -> str:
    long = (x for x in expression.atoms(sympy.Rational) if max(abs(x.p), x.q) > 10_000)
    text = str(expression.xreplace({x: sympy.Float(x, 6) for x in long}))
    return text if len(text) <= 200 else text[:197] + "..."


def _limit(algebra: _Algebra, block: Mapping[str, Any]) -> Outcome:
    formula, to = algebra.formula_in([block["symbol"]]), algebra.read(block["to"])
    # The variable keeps its own sign, whatever is assumed of the others.
    step = sympy.Dummy(positive=True)
    path = sympy.sign(to) / step if to.is_infinite else to + step
    along, wanted = formula.subs(algebra.symbol(block["symbol"]), path), algebra.target(formula, to)
    what = f"as {block['symbol']} -> {to}, the formula tends to"
    try:
        got = sympy.limit(along, step, 0, "+")
    except Exception:  # as in `_attempt`
        got = None
    if got is not None and not got.has(sympy.Limit):
        return algebra.compare(what, got, wanted)
    # A mismatch for negative symbols is no proof, as they may be masses and lengths.
    found = list(limits_in_numbers(along, step, wanted)) if algebra.positive else []
    # A decimal such as 3.14 may be meant for the exact number.
    least = ROUNDED if algebra.rounded else 1e3 * SETTLED
    gaps = [relative_gap(value, due) for _, value, due in found]
    if len(found) >= _FEWEST_SEQUENCES and min(gaps) > least:
        point, value, due = found[0]
        at = listed(f"{name} = {x:.4g}" for name, x in point.items())
        numbers = f"{what} {_brief(value.n(6))}, and {_brief(wanted)} is {_brief(due.n(6))}"
        return REFUTED, f"{f'at {at}, ' if at else ''}{numbers} (in numbers, along a sequence)"
    if len(found) >= _FEWEST_SEQUENCES and max(gaps) <= 1e3 * SETTLED:
        support = f"{what} {_brief(wanted)} in numbers, at {len(found)} points"
        return UNPROVED, f"{support}, but sympy cannot take this limit, so that is no proof"
    some = ", and numbers agree only roughly, or only for some values" if found else ""
    return UNPROVED, f"sympy cannot take this limit{some}; claim it of the branch that applies"


def _substitute(algebra: _Algebra, block: Mapping[str, Any]) -> Outcome:
    formula = algebra.formula_in(list(block))
    values = _values(algebra, block)
    what = f"with {listed(f'{name} = {value}' for name, value in values.items())}, the formula is"
    got = formula.xreplace(values)
    return algebra.compare(what, got, algebra.target(formula, *values.values()))


def _solve(algebra: _Algebra, block: Mapping[str, Any]) -> Outcome:
    """Prove that the target is a root of the formula. Any of its roots will do."""
    formula = algebra.formula_in([block["symbol"]])
    root = {algebra.symbol(block["symbol"]): algebra.target(formula)}
    if any(value.is_infinite for value in root.values()):
        raise InputError("infinity is no root; claim a limit instead")
    what = f"at {block['symbol']} = {_brief(*root.values())}, the formula is"
    return algebra.compare(what, formula.xreplace(root), sympy.S.Zero)


def _fixed_point(algebra: _Algebra, block: Mapping[str, Any]) -> Outcome:
    algebra.declared.update(_states(block), block["solveFor"], block.get("parameters", ()))
    algebra.varied.update(algebra.claim["target"])
    point = _values(algebra, algebra.claim["target"])
    if absent := [name for name in block["solveFor"] if name not in algebra.claim["target"]]:
        algebra.doubt = f"target.point gives no {listed(absent)}"
    outcomes = []
    for equation in block["system"]:
        rate = algebra.read(equation["expr"]).xreplace(point)
        what = f"at that point, the rate of {equation['of']} is"
        outcomes.append(algebra.compare(what, rate, sympy.S.Zero))
    for text in block.get("conditions", ()):
        condition = algebra.read(text, comparison=True)
        # With symbols taken as positive, a condition on them alone may be false by our doing.
        is_tested = not algebra.positive or condition.has(*point)
        if is_tested and sympy.simplify(condition.xreplace(point)) is sympy.false:
            outcomes.append((REFUTED, f"the condition {text} is false at that point"))
            algebra.is_certain = not algebra.positive
    worst = [each for reason in (REFUTED, UNPROVED) for each in outcomes if each[0] == reason]
    where = listed(f"{name} = {value}" for name, value in point.items())
    return worst[0] if worst else (PROVED, f"every rate is zero at {where}")


def _evolution(algebra: _Algebra, block: Mapping[str, Any]) -> Outcome:
    states = _states(block)
    algebra.declared.update(states, block.get("parameters", ()))
    texts = [block["quantity"], *(equation["expr"] for equation in block["system"])]
    if "I" not in algebra.declared and any("I" in parse(text).names for text in texts):
        algebra.complex.update(states)  # amplitudes, each with two real parts
        algebra.varied.update(f"{part}({name})" for name in states for part in ("re", "im"))
    known = {*algebra.declared, *_CONSTANTS, "t"}
    undeclared = [name for name in parse(block["quantity"]).names if name not in known]
    quantity, *rates = map(algebra.read, texts)
    if not set(parse(block["quantity"]).names).intersection(states):
        raise InputError(f"the quantity has none of the system's variables: {listed(states)}")
    change = sympy.S.Zero
    for name, rate in zip(states, rates, strict=True):
        parts = {name: rate}
        if name in algebra.complex:
            parts = {f"re({name})": sympy.re(rate), f"im({name})": sympy.im(rate)}
        change += sum(quantity.diff(algebra.symbol(part)) * x for part, x in parts.items())
    in_time = 0 if "t" in states else quantity.diff(algebra.symbol("t"))
    what, wanted = "along the system, the quantity changes at the rate", algebra.read(block["rate"])
    outcome = algebra.compare(what, change + in_time, wanted)
    may_be_constant = outcome[0] == REFUTED and "t" in block.get("parameters", ())
    if may_be_constant and algebra.compare(what, change, wanted)[0] == PROVED:
        algebra.doubt = "t was taken to be the time; if it is a constant, give it the rate 0"
    lists_its_symbols = block.get("parameters") or algebra.claim["declared"]
    if outcome[0] == PROVED and undeclared and lists_its_symbols:
        remedy = "give it one, or list it under parameters"
        raise InputError(f"{listed(undeclared)} has no equation; {remedy}")
    return outcome


def _states(block: Mapping[str, Any]) -> list[str]:
    states = [equation["of"] for equation in block["system"]]
    if len(set(states)) < len(states):
        raise InputError("the system has two equations for one variable; keep one")
    return states


def _values(algebra: _Algebra, written: Mapping[str, Any]) -> dict[Any, Any]:
    symbols = [algebra.symbol(name) for name in written]
    return dict(zip(symbols, map(algebra.read, written.values()), strict=True))


_METHODS: dict[str, Callable[[_Algebra, Any], Outcome]] = {
    "limit": _limit,
    "substitute": _substitute,
    "solveFor": _solve,
    "fixedPoint": _fixed_point,
    "evolution": _evolution,
}

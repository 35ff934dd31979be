"""Which conditions among an entry's `properties` no longer follow from the rewritten ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from . import search, spelling, terms
from .evaluation import Proposition
from .problems import PROPERTY, RESULT, SIDES, ExpressionProblem, language_of
from .terms import Term

_POINTS = 20_000  # at which two bounds are compared; a review must not take long
_SIGNS = {"<": (1,), "<=": (1,), ">": (-1,), ">=": (-1,), "==": (1, -1)}


class _Limit(NamedTuple):
    """A signed sum of parts that hold the result, which must stay below a bound."""

    subject: frozenset[tuple[Term, float]]
    bound: Term
    is_strict: bool


def loosened(
    old: Mapping[str, Any], new: Mapping[str, Any], renames: Mapping[str, str]
) -> list[str]:
    """Spell out each old condition that no new one implies. `renames` has variables' new names."""
    before, after = _problem(old), _problem(new)
    same = {new_name: terms.name(name) for name, new_name in renames.items()}
    kept = [terms.substituted(each, same) for each in _conditions(after)]
    known = {*before.domain.axes, *(before.name(key).value for key in (RESULT, *SIDES))}
    limits = [x for each in kept if set(terms.names(each)) <= known for x in _limits(each, before)]

    def holds(condition: Term) -> bool:
        due = _limits(condition, before)
        return bool(due) and all(any(_implies(x, y, before) for x in limits) for y in due)

    lost = (each for each in _conditions(before) if each not in kept and not holds(each))
    return [spelling.text(each, before.language) for each in lost]


def _problem(fields: Mapping[str, Any]) -> ExpressionProblem:
    """Read an entry's claims, but not its code, which may be in files."""
    sides = {key: 0 for key in SIDES if key in fields}
    plain = {**fields, **sides, "language": language_of(fields)}
    return ExpressionProblem(plain, dict.fromkeys((*SIDES, "test"), ""))


def _conditions(problem: ExpressionProblem) -> Iterator[Term]:
    """Yield what the properties join by `and`, with the side that is judged called `result`."""
    result = {problem.name(problem.subject).value: problem.name(RESULT)}
    waiting = [each.left for each in reversed(problem.questions) if each.kind == PROPERTY]
    while waiting:
        if (term := waiting.pop()).op == "and":
            waiting += reversed(term.args)
        else:
            yield terms.substituted(term, result)


def _limits(condition: Term, problem: ExpressionProblem) -> list[_Limit]:
    """Write a comparison as upper limits: two for an equation, and none for anything else."""
    limits = []
    for sign in _SIGNS.get(condition.op, ()):
        subject: dict[Term, float] = defaultdict(float)
        rest = []
        for part, factor in _summands(terms.apply("-", *condition.args), sign):
            if set(terms.names(part)) <= set(problem.domain.axes):
                rest.append(terms.apply("neg", part) if factor > 0 else part)
            else:
                subject[part] += factor
        bound = reduce(lambda a, b: terms.apply("+", a, b), rest, terms.literal(0))
        limits.append(_Limit(frozenset(subject.items()), bound, "=" not in condition.op))
    return limits


def _summands(term: Term, sign: int) -> Iterator[tuple[Term, int]]:
    signs = {"+": (sign, sign), "-": (sign, -sign), "neg": (-sign,)}
    if term.op in signs:
        for part, its_sign in zip(term.args, signs[term.op], strict=True):
            yield from _summands(part, its_sign)
    else:
        yield term, sign


def _implies(new: _Limit, old: _Limit, problem: ExpressionProblem) -> bool:
    """Tell whether the new bound is nowhere above the old one, on the old entry's domain."""
    if new.subject != old.subject:
        return False
    below = terms.apply("<" if old.is_strict > new.is_strict else "<=", new.bound, old.bound)
    claim = Proposition(problem.language, below, None, problem.assumption)
    found = search.search(claim, problem.domain, _POINTS, math.inf)
    return found.counterexample is None and found.held > 0

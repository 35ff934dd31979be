"""Smaller expressions that do the same, as advice. Each is tried before it is named."""

import time
from collections.abc import Iterator
from itertools import product

from ...checks import Result
from . import evaluation, saturation, search, spelling, terms
from .evaluation import BROKEN, Point, Proposition
from .problems import ExpressionProblem
from .terms import LITERALS, Term

_MOST_PRUNED, _MOST_BUILT = 2000, 20_000
_LARGEST_BUILT = 5  # parts


def add_suggestions(
    result: Result, problem: ExpressionProblem, points: int, deadline: float
) -> None:
    subject, language = problem.sides[problem.subject].term, problem.language
    graph, (known,), is_fixed_point = saturation.saturate(problem.domain, subject)
    rewritten = graph.smallest(known)
    selection = _Selection(problem, subject, points, deadline)
    evidence: dict[str, object] = {"fixed_point": is_fixed_point}
    lines, best = [], subject
    if terms.size(rewritten) < terms.size(subject) and (found := selection.tried(rewritten)):
        evidence["rewritten"], best = spelling.text(rewritten, language), rewritten
        how = "the same at every point" if found.is_proof else "not verified"
        lines.append(f"by rewriting, the {problem.subject} is `{evidence['rewritten']}` ({how})")
    if smaller := selection.smallest(best):
        evidence["selected"] = spelling.text(smaller, language)
        lines.append(f"on this domain alone, `{evidence['selected']}` does the same")
    evidence["counterexamples"] = len(selection.examples)
    limit = "" if is_fixed_point else ", though rewriting stopped at its limit"
    result.message += "\n" + "\n".join(lines or [f"no smaller expression was found{limit}"])
    result.evidence["simplification"] = evidence


class _Selection:
    """Each counterexample to one candidate is kept, and rules out others at little cost."""

    def __init__(
        self, problem: ExpressionProblem, subject: Term, points: int, deadline: float
    ) -> None:
        self.problem, self.subject, self.points, self.deadline = problem, subject, points, deadline
        self.examples: list[Point] = []

    def tried(self, candidate: Term) -> search.Counterexample | None:
        """None if it differs."""
        claim = Proposition(self.problem.language, self.subject, candidate, self.problem.assumption)
        if any(evaluation.judged(claim, point) == BROKEN for point in self.examples):
            return None
        found = search.search(claim, self.problem.domain, self.points, self.deadline)
        if found.counterexample is None:
            return found
        self.examples.insert(0, self.problem.domain.point(found.counterexample))
        return None

    def smallest(self, than: Term) -> Term | None:
        if self.problem.domain.size > self.points:
            return None
        candidates = dict.fromkeys([*_pruned(than), *_built(self.subject, terms.size(than) - 1)])
        for candidate in sorted(candidates, key=terms.size):
            if time.monotonic() > self.deadline:
                break
            if (found := self.tried(candidate)) and found.is_proof:
                return candidate
        return None


def _pruned(term: Term) -> list[Term]:
    """With operators replaced by one of their operands, the fewest first."""
    found, seen = [term], {term}
    for each in found:
        for smaller in terms.variants(each, lambda part: part.args):
            if len(found) > _MOST_PRUNED:
                return found[1:]
            if smaller not in seen:
                seen.add(smaller)
                found.append(smaller)
    return found[1:]


def _built(like: Term, largest: int) -> Iterator[Term]:
    """Every small term of its names, numbers and operators."""
    parts = list(terms.parts(like))
    leaves = [part for part in parts if part.op in (*LITERALS, "name")]
    by_size = {1: list(dict.fromkeys([*leaves, *map(terms.literal, (0, 1, True, False))]))}
    ops = dict.fromkeys([*(part.op for part in parts if len(part.args) == 2), "+", "-", "<"])
    count = 0
    for size in range(1, min(largest, _LARGEST_BUILT) + 1, 2):
        for left in range(1, size - 1, 2):
            for op, a, b in product(ops, by_size[left], by_size[size - 1 - left]):
                if (count := count + 1) > _MOST_BUILT:
                    break
                by_size.setdefault(size, []).append(terms.apply(op, a, b))
        yield from by_size.setdefault(size, [])

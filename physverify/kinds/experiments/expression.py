"""`kind: expression`: claims about an expression, at every point of a finite domain."""

from collections.abc import Mapping
from typing import Any

from ...checks import Result
from ...core import clock
from ...core.phrases import counted
from . import search, spelling, verdicts
from .evaluation import NOT_FINITE
from .problems import EQUIVALENCE, ExpressionProblem, Question
from .terms import Abstain

_DEFAULT_MUTANTS = 50


def check(fields: Mapping[str, Any], folders: Mapping[str, str]) -> list[Result]:
    problem, deadline = ExpressionProblem(fields, folders), clock.within(0.7)
    points = fields.get("points", search.DEFAULT_POINTS)
    results = verdicts.answered(problem, lambda each: _answer(problem, each, points, deadline))
    if fields.get("mutate") and all(result.ok for result in results):
        from .mutants import add_score

        most = _DEFAULT_MUTANTS if fields["mutate"] is True else fields["mutate"]
        add_score(results[0], problem, most, clock.within(0.4))
    if fields.get("simplify"):
        from .suggestions import add_suggestions

        add_suggestions(results[0], problem, points, clock.within(0.6))
    return results


def _answer(problem: ExpressionProblem, question: Question, points: int, deadline: float) -> Result:
    claim, domain = problem.claim(question), problem.domain
    found = search.search(claim, domain, points, deadline)
    if found.counterexample is not None:
        result = verdicts.refuted(problem, question, domain.point(found.counterexample))
        result.evidence["is_smallest"] = found.is_smallest
        return result
    if found.is_proof:
        how = f"at all {found.held:,} points" if found.held > 1 else "at the one point"
        return verdicts.verified(problem, question, how, points=found.held)
    if found.undefined:
        code, ranks = found.undefined
        where = f"at {spelling.point_text(domain.point(ranks), problem.language)}"
        if code != NOT_FINITE:
            raise Abstain(f"{where} it is a number, and not true or false", "Write a comparison.")
        message = f"{where} a value is not finite, or is not exactly defined by the language"
        raise Abstain(message, "Leave such points out of the domain.", "not-finite")
    if found.is_exhausted:
        raise Abstain("no point meets the assumptions, so nothing was shown", reason="empty-domain")
    size = "has no bounds" if domain.size == float("inf") else f"has {_about(domain.size)} points"
    message = f"no counterexample in {counted(found.held, 'sample')}, but the domain {size}"
    if question.kind == EQUIVALENCE and not found.ran_out:
        from .saturation import are_joined

        if are_joined(claim, domain):
            message += "\nrewriting turns one side into the other, which is a hint and no proof"
    limit = "timeout" if found.ran_out else "points"
    advice = (
        f"Only a domain that is exhausted verifies. Narrow it, raise {limit}, or use kind: smt."
    )
    raise Abstain(message, advice, "out-of-time" if found.ran_out else "not-exhausted")


def _about(count: float) -> str:
    return f"{count:,}" if count < 10**15 else f"over 2**{int(count).bit_length() - 1}"

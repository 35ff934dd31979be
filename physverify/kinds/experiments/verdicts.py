"""Verified, refuted or neither, in the same words whichever way a claim was tried."""

from collections.abc import Callable
from typing import Any

from ...checks import Result
from ...core.reasons import result_for
from . import spelling, terms
from .evaluation import ZERO_DIVISION, NotFinite, Point, outcome
from .problems import (
    EQUIVALENCE,
    PROPERTY,
    RELATION,
    RESULT,
    TRANSFORMED,
    ExpressionProblem,
    Question,
)
from .terms import Abstain


def abstained(problem: Abstain) -> Result:
    return result_for(problem.reason, str(problem), problem.advice)


def answered(problem: ExpressionProblem, answer: Callable[[Question], Result]) -> list[Result]:
    """Answer each question, and keep the counterexamples as a test if the entry asks for one."""
    results = []
    for question in problem.questions:
        try:
            result = answer(question)
        except Abstain as why:
            result = abstained(why)
        result.family, result.label = question.kind, question.label
        result.evidence["path"] = list(question.path)
        results.append(result)
    if problem.test_file:
        from .regression_tests import write_for

        write_for(problem, results)
    return results


def verified(problem: ExpressionProblem, question: Question, how: str, **evidence: Any) -> Result:
    if problem.is_circular(question):
        advice = "Compare it with another version, or with an expression of the variables."
        return result_for("invalid-check", "this compares something with itself", advice)
    what = "the two agree" if question.kind == EQUIVALENCE else "it holds"
    domain = str(problem.domain)
    if problem.assumption is not None:
        domain += f", where {spelling.text(problem.assumption, problem.language)}"
    evidence["domain"] = domain
    return result_for("verified", f"{what} {how}: {domain}", evidence=evidence)


def refuted(problem: ExpressionProblem, question: Question, point: Point) -> Result:
    def shown(name: str) -> str:
        term = problem.claim(question._replace(left=problem.name(name), right=None)).left
        try:
            value = outcome(term, point, problem.language)
        except NotFinite:
            return "is not finite"
        text = spelling.value_text(value, problem.language)
        return "divides by zero" if value is ZERO_DIVISION else f"is {text}"

    words = ", and ".join(f"the {side} {shown(side)}" for side in problem.sides)
    if question.kind == RELATION:
        moved = {
            name: spelling.text(term, problem.language) for name, term in question.transform.items()
        }
        change = ", ".join(f"{text} for {name}" for name, text in moved.items())
        words = f"the result {shown(RESULT)}, and with {change} it {shown(TRANSFORMED)}"
    elif question.kind == PROPERTY and problem.name(RESULT).value in terms.names(question.left):
        words = f"the result {shown(RESULT)}"
    if question.right is None:
        words += f", so `{spelling.text(question.left, problem.language)}` does not hold"
    message = f"at {spelling.point_text(point, problem.language)}: {words}"
    return result_for("refuted", message, evidence={"counterexample": dict(point)})

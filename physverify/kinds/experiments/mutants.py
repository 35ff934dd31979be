"""Change one operator at a time, and see whether the claims and the domain notice."""

import random
from collections.abc import Iterator

from ...checks import Result
from . import search, spelling, terms
from .problems import ExpressionProblem
from .terms import PYTHON, Term

_SWAPS = {
    "+": ["-"],
    "-": ["+"],
    "*": ["+", "/"],
    "/": ["*"],
    "//": ["/", "%"],
    "%": ["//", "*"],
    "<": ["<=", ">"],
    "<=": ["<", ">="],
    ">": [">=", "<"],
    ">=": [">", "<="],
    "**": ["*"],
    "==": ["!="],
    "!=": ["=="],
    "and": ["or"],
    "or": ["and"],
}
_SHOWN = 10


def add_score(result: Result, problem: ExpressionProblem, most: int, deadline: float) -> None:
    """Of the claims that were verified. It changes no verdict."""

    def changed(part: Term) -> Iterator[Term]:
        if len(part.args) == 1:
            yield part.args[0]
        ops = (op for op in _SWAPS.get(part.op, ()) if op != "//" or problem.language == PYTHON)
        yield from (part._replace(op=op) for op in ops)

    mutants = list(terms.variants(problem.sides[problem.subject].term, changed))
    if len(mutants) > most:
        mutants = [mutants[i] for i in sorted(random.Random(0).sample(range(len(mutants)), most))]
    killed, survivors = 0, []
    for mutant in mutants:
        is_decided = True
        for question in problem.questions:
            claim = problem.claim(question, mutant)
            found = search.search(claim, problem.domain, problem.domain.size, deadline)
            if found.counterexample is not None:
                killed += 1
                break
            is_decided &= found.is_proof
        else:
            survivors += [spelling.text(mutant, problem.language)] * is_decided
    decided = killed + len(survivors)
    lines = [f"mutation score: {killed} of {decided} changed operators are noticed"]
    lines[0] += f"; {len(mutants) - decided} more were not decided" * (decided < len(mutants))
    lines += [f"not noticed: {text}" for text in survivors[:_SHOWN]]
    result.message = "\n".join([result.message, *lines])
    score = killed / decided if decided else None
    result.evidence["mutation"] = {"score": score, "killed": killed, "survivors": survivors}

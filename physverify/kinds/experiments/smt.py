"""`kind: smt`: ask a solver for a counterexample, and believe only a clear answer."""

import os
import shlex
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import Any

from ...checks import Result
from ...core import clock
from ...user_code.programs import words_of
from . import evaluation, search, spelling, tools, verdicts
from .evaluation import BROKEN, Proposition
from .problems import ExpressionProblem, Question
from .smtlib import Model
from .terms import Abstain

DEFAULT_COMMAND = "z3 -in -smt2"
_INSTALL = "Install z3, as with `pip install z3-solver` or the extra smt; or give a command."
_FILE = "{file}"


def check(fields: Mapping[str, Any], folders: Mapping[str, str]) -> list[Result]:
    problem = ExpressionProblem(fields, folders)
    solver = SmtSolver(words_of(fields.get("command", DEFAULT_COMMAND), None), folders["tool"])
    return verdicts.answered(problem, lambda question: _answer(problem, question, solver))


class SmtSolver:
    def __init__(self, words: Sequence[str], folder: str) -> None:
        self.words, self.folder, self.deadline = words, folder, clock.within(0.8)
        self.printed = ""  # by its last run

    def is_satisfiable(self, script: str) -> bool:
        """A solver drops a command that it cannot read, and still answers; so accept no more."""
        done = self._run(script)
        if done.code == 0 and done.out.split() in (["sat"], ["unsat"]) and not done.err.strip():
            return done.out.split() == ["sat"]
        if done.code is None or done.out.split() == ["timeout"]:
            advice = (
                "Raise timeout, or bound the variables: products and remainders of two are hard."
            )
            raise Abstain("the solver ran out of time", advice, "out-of-time")
        said = f"said `{done.printed[:200]}`" if done.printed else "said nothing"
        message = f"the solver {said}" + f", and exited with code {done.code}" * bool(done.code)
        raise Abstain(message, "Try another solver, or kind: expression.", "prover-unknown")

    def values(self, model: Model, assertions: Sequence[str]) -> dict[str, Any] | None:
        if not model.symbols:
            return {}
        done = self._run(model.script(assertions, with_values=True))
        return model.point(done.out) if done.code == 0 and done.out.split()[:1] == ["sat"] else None

    def _run(self, script: str) -> tools.Finished:
        words = [tools.program(self.words[0], self.folder, _INSTALL), *self.words[1:]]
        with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
            with open(file := os.path.join(scratch, "query.smt2"), "w", encoding="ascii") as stream:
                stream.write(script)
            words = tools.isolated([word.replace(_FILE, file) for word in words])
            done = tools.call(words, self.folder, max(self.deadline - time.monotonic(), 0), script)
        self.printed = done.printed
        return done


def _answer(problem: ExpressionProblem, question: Question, solver: SmtSolver) -> Result:
    model = Model(claim := problem.claim(question), problem.domain)
    if not solver.is_satisfiable(model.script([model.assumed])):
        raise Abstain("no point meets the assumptions, so nothing was shown", reason="empty-domain")
    breaking = [model.assumed, model.broken, f"(not {model.rounds})"]
    evidence = {"command": shlex.join(solver.words), "script": model.script(breaking)}
    if solver.is_satisfiable(model.script(breaking)):
        if result := _replayed(problem, question, claim, solver.values(model, breaking)):
            result.message += f"\nthe solver said: {' '.join(solver.printed.split())[:500]}"
            result.evidence |= {**evidence, "solver_output": solver.printed}
            return result
        message = "the solver said `sat`, and gave no values at which the claim really fails"
        raise Abstain(message, "Try another solver, or kind: expression.", "prover-unknown")
    if model.rounds != "false" and solver.is_satisfiable(model.script([model.rounds])):
        point = solver.values(model, [model.rounds])
        if result := _replayed(problem, question, claim, point):
            return result
        where = f"at {spelling.point_text(point, problem.language)} " if point else ""
        message = (
            f"{where}a value passes 2**53, where JavaScript rounds; below that the claim holds"
        )
        raise Abstain(message, "Narrow the variables' ranges.")
    how = f"by {os.path.basename(solver.words[0])}'s proof of our model, for"
    return verdicts.verified(problem, question, how, **evidence)


def _replayed(
    problem: ExpressionProblem, question: Question, claim: Proposition, point: dict[str, Any] | None
) -> Result | None:
    """A refutation, if the point is in the domain and breaks the claim in our own evaluator."""
    domain = problem.domain
    if point is None or evaluation.judged(claim, point) != BROKEN:
        return None
    if not all(axis.has(point[name]) for name, axis in domain.axes.items()):
        return None
    ranks = [
        rank for name, axis in domain.axes.items() if (rank := axis.rank(point[name])) is not None
    ]
    if len(ranks) == len(point):
        point = domain.point(search.shrunk(claim, domain, tuple(ranks), clock.within(0.3)))
    return verdicts.refuted(problem, question, point)

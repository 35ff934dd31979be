"""Run an `ode` entry."""

from __future__ import annotations

from ..checks import INCONCLUSIVE, Result
from ..diagnosis.causes import explain
from ..equations.calling import Call
from ..mathematics.reference import NoReference
from .solver import Solver
from .spec import Spec
from .suite import Suite

__all__ = ["Spec", "check"]


def check(spec: Spec, call: Call) -> list[Result]:
    try:
        suite = Suite(Solver(spec, call))
    except NoReference as problem:
        advice = "Check the equations and y0, and use a shorter t_end or a longer timeout."
        message = f"no reference solution: {problem}"
        return [Result(INCONCLUSIVE, message, reason="no-reference", advice=advice)]
    results = list(suite.results())
    if spec.args.take("f"):
        for result in results:
            result.label = f"{result.label} (integrator only)".strip()
    if not all(result.ok for result in results):
        from .search import search

        explain(results, lambda: search(suite, results))
    return results

"""Run an `ode` entry."""

from __future__ import annotations

from ...checks import FAIL, INCONCLUSIVE, Result
from ...convergence.diagnosis.causes import explain
from ...numerics.reference import NoReference
from ...user_code.solver_calls import Call, keeping_failures
from .solver import OdeSolver
from .spec import OdeSpec
from .suite import Suite

read_spec = OdeSpec


def check(spec: OdeSpec, call: Call) -> list[Result]:
    results: list[Result] = []
    suite = None
    try:
        suite = Suite(OdeSolver(spec, call))
        with keeping_failures(results):
            for result in suite.results():
                results.append(result)
    except NoReference as problem:
        message = f"no reference solution: {problem}"
        advice = "Check the equations and y0, and use a shorter t_end or a longer timeout."
        results.append(
            Result(INCONCLUSIVE, message, reason="no-reference", family="reference", advice=advice)
        )
    if spec.args.take("f"):
        for result in results:
            result.label = f"{result.label} (integrator only)".strip()
    if suite and any(result.status == FAIL for result in results):
        from .search import search

        explain(results, lambda: search(suite, results))
    return results

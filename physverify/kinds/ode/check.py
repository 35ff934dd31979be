"""Run an `ode` entry."""

from functools import partial
from typing import Any

from ...checks import Result
from ...convergence import policy
from ...convergence.measurements import Claim
from ...convergence.wording import worded
from ...core import clock
from ...formulas.effects import Terms
from ...numerics.reference import NoReference
from ...user_code.solver_calls import Call, keeping_failures
from ..weak_terms import Examination, Findings, judged
from .cases import without_reference
from .solver import OdeSolver
from .spec import OdeSpec
from .suite import Suite

read_spec = OdeSpec


def check(spec: OdeSpec, call: Call) -> list[Result]:
    results = worded(judged(spec, partial(_examine, call)))
    if spec.args.take("f"):
        for result in results:
            result.label = f"{result.label} (integrator only)".strip()
    return results


def _examine(call: Call, spec: OdeSpec, is_whole: bool) -> Examination:
    findings: Findings = []
    suite = None

    def search(findings: Findings) -> Any:
        from .search import search

        return search(suite, findings) if suite else ()

    try:
        suite = Suite(OdeSolver(spec, call))
        with keeping_failures(findings):
            suite.add_findings(findings, is_whole)
    except (NoReference, clock.NoTimeFor) as trouble:
        findings.append(without_reference(Claim(policy.ODE), trouble)._replace(family="reference"))
    if suite is None:
        return Examination(findings, 1, search)
    main = sum(each.family in suite.families for each in findings[: len(suite.families)])
    terms = None if spec.args.take("f") else Terms(spec.system, spec.given(spec.state))
    longest_span = (lambda wanted: wanted) if spec.takes_span else None
    return Examination(findings, main, search, terms, suite.solutions(), longest_span)

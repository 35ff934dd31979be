"""Run an `ode` entry."""

from ...checks import Result
from ...convergence import policy
from ...convergence.measurements import Claim
from ...convergence.study import Study
from ...convergence.wording import worded
from ...core import clock
from ...numerics.reference import NoReference
from ...user_code.solver_calls import Call, keeping_failures
from .cases import without_reference
from .solver import OdeSolver
from .spec import OdeSpec
from .suite import Suite

read_spec = OdeSpec


def check(spec: OdeSpec, call: Call) -> list[Result]:
    findings: list[Study | Result] = []
    suite = None
    try:
        suite = Suite(OdeSolver(spec, call))
        with keeping_failures(findings):
            suite.add_findings(findings)
    except (NoReference, clock.NoTimeFor) as trouble:
        findings.append(without_reference(Claim(policy.ODE), trouble)._replace(family="reference"))
    if suite and any(isinstance(each, Study) and each.needs_a_cause for each in findings):
        from ...convergence.diagnosis.causes import explained
        from .search import search

        findings = explained(findings, lambda: search(suite, findings))
    results = worded(findings)
    if spec.args.take("f"):
        for result in results:
            result.label = f"{result.label} (integrator only)".strip()
    return results

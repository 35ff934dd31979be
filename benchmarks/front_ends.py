"""Judge each ODE solver under `faults/` through `kind: ode` and through a Python study.

    python benchmarks/front_ends.py

The Python study gets the entry's equations, levels and manufactured solution as functions.
Adaptive solvers have no Python study.
"""

import sys
from collections import Counter

import diagnosis
import yaml

from physverify import ManufacturedODE, mms_order_study, reference_study
from physverify.convergence.wording import result_of
from physverify.core import job_options
from physverify.kinds.ode.solver import OdeSolver
from physverify.kinds.ode.spec import OdeSpec
from physverify.kinds.ode.suite import Suite
from physverify.user_code.solver_calls import calling


def suite_of(case):
    """None unless the case is an ODE solver with equal steps."""
    (fields,) = yaml.safe_load((case.folder / "spec.yaml").read_text("utf-8"))["checks"]
    if fields["kind"] != "ode" or (spec := OdeSpec(fields)).is_adaptive:
        return None
    exec(compile(case.source(), "solver.py", "exec"), module := {})
    function = module[fields["solver"].partition(":")[2]]
    call = calling(function, fields.get("args", spec.default_args), fields.get("options", {}))
    return Suite(OdeSolver(spec, call))


def python_study(suite, runs):
    case, order = runs.case, suite.spec.order
    integrate = suite.solver.integrator(case.start)
    keywords = {"floor": suite.spec.precision.floor}
    if not case.is_manufactured:
        span = suite.spec.span
        return reference_study(integrate, case.rhs, case.y0, span, runs.asked, order, **keywords)

    def slope(t):
        return case.source(t) + case.rhs(t, case.solution(t))

    mms = ManufacturedODE(case.solution, case.rhs, slope)
    return mms_order_study(integrate, mms, case.span, runs.asked, order, **keywords)


def pairs(case):
    """Yield each study's family, its result as an entry, and its result from Python."""
    suite = suite_of(case)
    for family in suite.families if suite else ():
        as_entry = result_of(suite.of_family(family))
        if runs := suite.whole[family].runs:
            yield family, as_entry, python_study(suite, runs)


def main():
    job_options.search_timeout = 0
    counts = Counter()
    for case in diagnosis.cases():
        for family, as_entry, from_python in pairs(case):
            is_same = as_entry.status == from_python.status
            counts["the same status" if is_same else "another status"] += 1
            counts["the same reason"] += as_entry.reason == from_python.reason
            if as_entry.reason != from_python.reason:
                print(f"{case} ({family}): {as_entry.reason} as an entry, {from_python.reason}")
    print(dict(counts))
    sys.exit(bool(counts["another status"]))


if __name__ == "__main__":
    main()

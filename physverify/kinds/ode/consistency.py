"""Two tests for faults that leave a low order as it is: the count of steps, and the patch test."""

from __future__ import annotations

from collections.abc import Iterator

from ...checks import FAIL, INCONCLUSIVE, Result
from ...convergence.diagnosis import stages
from ...convergence.diagnosis.retiming import exact_on_a_line
from ...convergence.diagnosis.stepper import Stepper
from ...convergence.diagnosis.steps import awkward_counts, count_steps
from ...convergence.exact_study import exact_study
from ...convergence.trial import Integrate, own_scales
from ...core.phrases import on_first_line
from ...user_code.solver_calls import may_be_a_long_step
from .manufactured import line, manufactured
from .problem import Case, OdeProblem
from .solver import OdeSolver
from .stepped import Stepped

_PATCH_FLOOR = 1e-11
_ITERATED_FLOOR = 1e-7


def stepper_for(problem: OdeProblem, solver: OdeSolver, case: Case) -> Stepper:
    integrate, rhs = solver.integrator(case.start), problem.rhs(case.start)
    scales = own_scales(case.size)
    stepper = Stepper(integrate, rhs, case.source, case.y0, case.span, scales, case.solution)
    if problem.spec.has_hook and (straight := manufactured(problem, case.span, line)):
        slope = (straight.solution(straight.span) - straight.y0) / straight.span
        return stepper._replace(line=(straight.y0, slope))
    return stepper


def steps(problem: OdeProblem, runs: Stepped) -> Iterator[Result]:
    """No result if short runs do not show a whole number of steps, as with a wrong term."""
    spec, span = problem.spec, problem.span
    if not spec.takes_span:
        return
    counts = sorted({*spec.fields.get("ns", ()), *awkward_counts(span)})
    for case in (problem.free(span), runs.case):
        if miscount := count_steps(stepper_for(problem, runs.solver, case), counts):
            yield miscount.result()
            return


def patch(problem: OdeProblem, runs: Stepped, mms: Result) -> Iterator[Result]:
    """Runge-Kutta and multistep methods are exact on a straight line; splittings need not be."""
    spec, solver = problem.spec, runs.solver
    is_required = spec.fields.get("patch", False)
    case = manufactured(problem, runs.case.span, line)
    if case is None or not (mms.ok or is_required):
        return
    levels = sorted(runs.runs)[-4:-2] or sorted(runs.runs)
    floor = max(spec.precision.floor, _PATCH_FLOOR)

    def study(floor: float, integrate: Integrate) -> Result:
        try:
            return exact_study(Stepped(solver, case, runs.rates, integrate), levels, floor)
        except Exception as raised:
            if is_required or not may_be_a_long_step(raised):
                raise
            return Result(FAIL)

    result = study(floor, solver.integrator(case.start))
    result.family = "patch"
    if result.ok:
        yield result
        return
    stepper = stepper_for(problem, solver, case)
    for retiming in exact_on_a_line(stepper, case.span / levels[0]):
        schedule, wanted, _ = retiming
        if study(max(floor, _ITERATED_FLOOR), retiming.applied_to(stepper)).ok:
            words = f"; {schedule.words(wanted)}, which makes it exact"
            result.message = on_first_line(result.message, words)
            result.diagnosis, result.advice = schedule.entries(wanted), stages.ADVICE
            # Some methods take the forcing at another time than the state, on purpose.
            is_ahead = schedule.shares[0] - wanted[0] > 0.99
            if not (is_required or (len(wanted) == 1 and (spec.args.take("f") or is_ahead))):
                result.status, result.reason, result.diagnosis = INCONCLUSIVE, "stage-differs", []
                result.advice = (
                    "The order holds all the same. If the method is meant so, write patch: false; "
                    "to make this a failure, patch: true."
                )
            yield result
            return
    if is_required:
        yield result
    else:
        mms.message += "\nthe patch test does not apply: a straight line does not come back exactly"

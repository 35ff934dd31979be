"""Two tests for faults that leave a low order as it is: the count of steps, and the patch test."""

from collections.abc import Iterator

from ...checks import Result
from ...convergence import policy
from ...convergence.diagnosis.steps import Stepper, awkward_counts, count_steps
from ...convergence.measurements import Claim, Obstacle
from ...convergence.states import Integrate, own_scales
from ...convergence.study import Cause, Study
from ...user_code.solver_calls import may_be_a_long_step
from .cases import Case
from .manufactured import line, manufactured
from .problem import OdeProblem
from .solver import OdeSolver
from .stepped import Stepped

_NO_PATCH = "the patch test does not apply: a straight line does not come back exactly"


def stepper_for(problem: OdeProblem, case: Case, integrate: Integrate) -> Stepper:
    """Prepare a solver for short probing runs, with a straight line that suits its equations."""
    rhs, scales = problem.rhs(case.start), own_scales(case.size)
    stepper = Stepper(integrate, rhs, case.source, case.y0, case.span, scales, case.solution)
    if problem.spec.has_hook and (straight := manufactured(problem, case.span, line)):
        slope = (straight.solution(straight.span) - straight.y0) / straight.span
        return stepper._replace(line=(straight.y0, slope))
    return stepper


def steps(problem: OdeProblem, solver: OdeSolver, runs: Stepped) -> Iterator[Result]:
    """Count the steps. There is no result unless short runs show a whole number of them."""
    spec, span = problem.spec, problem.span
    if not spec.takes_span:
        return
    counts = sorted({*spec.fields.get("ns", ()), *awkward_counts(span)})
    for case in (problem.free(span), runs.case):
        stepper = stepper_for(problem, case, solver.integrator(case.start))
        if miscount := count_steps(stepper, counts):
            yield miscount.result()
            return


def patch(
    problem: OdeProblem, solver: OdeSolver, runs: Stepped, has_order: bool
) -> Iterator[Study | str]:
    """Test that a straight line comes back exactly, or yield a note if the method need not.

    Runge-Kutta and multistep methods are exact on one, and splittings are not.
    """
    spec, claim = problem.spec, Claim(policy.ODE)
    is_required = spec.fields.get("patch", False)
    case = manufactured(problem, runs.case.span, line)
    if case is None or not (has_order or is_required):
        return
    levels = runs.levels[-4:-2] or runs.levels
    setup = runs.setup._replace(levels=lambda runs: levels)

    def studied(integrate: Integrate, floor: float) -> Study:
        try:
            return (
                Stepped(case, integrate, setup, runs.rates)
                .study(claim, floor)
                ._replace(family="patch")
            )
        except Exception as raised:
            if is_required or not may_be_a_long_step(raised):
                raise
            message = f"the solver raises {type(raised).__name__} on a straight line"
            return Study.blocked(claim, Obstacle("not-exact", message))._replace(family="patch")

    study = studied(integrate := solver.integrator(case.start), policy.PATCH_FLOOR)
    if study.ok or study.measured.shortfall:
        yield study
        return
    from ...convergence.diagnosis import retiming, stages

    stepper = stepper_for(problem, case, integrate)
    for retimed in retiming.exact_on_a_line(stepper, case.span / levels[0]):
        schedule, wanted, _ = retimed
        if studied(retimed.applied_to(stepper), policy.ITERATED_PATCH_FLOOR).ok:
            # No one-stage method looks a whole step ahead on purpose, or takes all of f elsewhere.
            is_ahead = schedule.shares[0] - wanted[0] > 0.99
            is_fault = is_required or (len(wanted) == 1 and (spec.args.take("f") or is_ahead))
            words = f"{schedule.words(wanted)}, which makes it exact"
            cause = Cause(
                0, words, schedule.entries(wanted) if is_fault else (), advice=stages.ADVICE
            )
            yield study.given(has_other_stage_time=not is_fault)._replace(causes=[cause])
            return
    yield study if is_required else _NO_PATCH

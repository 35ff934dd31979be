"""Look for the faults of a time stepper that need no equation text: its steps and its stages."""

from collections.abc import Iterator

import numpy as np

from ...convergence.diagnosis.retiming import Retiming, candidates
from ...convergence.diagnosis.steps import (
    PROBE_STEPS,
    Stepper,
    count_steps,
    ending_in_time,
    wrong_components,
)
from ...convergence.states import Integrate, own_scales
from ...convergence.study import Cause, Study
from .cases import Case
from .stepped import Stepped


def stepper_on(case: Case, integrate: Integrate) -> Stepper:
    assert case.rhs is not None
    scales = own_scales(case.size)
    return Stepper(integrate, case.rhs, case.source, case.y0, case.span, scales, case.solution)


def search_given(failure: Study, runs: Stepped) -> Iterator[Cause]:
    """Search for a Python spec. With no cause, say which component's derivative is wrong."""
    stepper = stepper_on(runs.case, runs.final)
    found = list(search_method(0, failure, runs, stepper, []))
    yield from found or [Cause(0, wrong_components(stepper, runs.name))]


def search_method(
    index: int, failure: Study, runs: Stepped, stepper: Stepper, known: list[Retiming] | None
) -> Iterator[Cause]:
    """Yield at most one cause. `known` keeps confirmed stage times for the next failure.

    It is None where those cannot be found, as no straight line meets the constraints.
    """

    def rerun(integrate: Integrate) -> Study:
        return runs.again(integrate).study(failure.claim, runs.floor)

    if runs.whole_trajectory and rerun(stepper.integrate).ok:
        yield Cause(index, "the final state converges, so look at how earlier ones are stored")
        return
    if failure.ends_elsewhere:
        return
    counts = runs.levels
    miscount = count_steps(stepper, [PROBE_STEPS, *counts[:4]])
    if miscount and miscount.wrong:
        if (result := rerun(ending_in_time(stepper, miscount))).ok:
            yield miscount.cause(index, result)
        return
    if known is None:
        return
    # Steps that are stable, and still long enough to tell one stage from the next.
    h = min(stepper.span / counts[0], 30 * (stepper.short_run(stepper.y0) or [np.inf])[0], key=abs)
    for retiming in known or candidates(stepper, h):
        mended = retiming.applied_to(stepper)
        if _helps(stepper, mended, counts[-1]) and (result := rerun(mended)).ok:
            known[:] = [retiming]
            yield retiming.schedule.cause(index, retiming.wanted, result)
            return


def _helps(stepper: Stepper, mended: Integrate, steps: int) -> bool:
    """Tell whether the error falls at the finest level, which costs less than a whole study."""
    exact = stepper.solution(stepper.span)

    def error(integrate: Integrate) -> float:
        solver = stepper._replace(integrate=integrate)
        final = solver.final(stepper.source, stepper.y0, stepper.span, steps)
        return float(np.abs((final - exact) / stepper.scales).max())

    return error(mended) < 0.9 * error(stepper.integrate)

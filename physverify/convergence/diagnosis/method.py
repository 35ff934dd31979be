"""Look for the faults of a time stepper that need no equation text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...checks import Result
from ...numerics.arrays import Array
from ..reference_solution import Rhs
from ..trial import Integrate, Trial, own_scales
from .causes import Cause, ends_elsewhere
from .retiming import Retiming, candidates
from .stepper import PROBE_STEPS, Stepper, wrong_components
from .steps import count_steps, ending_in_time


def search(
    index: int,
    failure: Result,
    stepper: Stepper,
    counts: Sequence[int],
    rerun: Callable[[Integrate], Result],
    of_trajectory: bool,
    known: list[Retiming],
) -> Iterator[Cause]:
    """At most one cause. `rerun` repeats the failed study on the final state of another solver.

    `known` keeps the stage times that were confirmed, for the same solver's next failure.
    """
    if of_trajectory and rerun(stepper.integrate).ok:
        yield Cause(index, "the final state converges, so look at how earlier ones are stored")
        return
    if ends_elsewhere(failure):
        return
    miscount = count_steps(stepper, [PROBE_STEPS, *counts[:4]])
    if miscount and miscount.wrong:
        if (result := rerun(ending_in_time(stepper, miscount))).ok:
            yield miscount.cause(index, result)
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
    """Whether the error falls at the finest level, which costs less to learn than a whole study."""
    exact = np.ravel(stepper.solution(stepper.span))

    def error(integrate: Integrate) -> float:
        solver = stepper._replace(integrate=integrate)
        final = solver.final(stepper.source, stepper.y0, stepper.span, steps)
        return float(np.abs((final - exact) / stepper.scales).max())

    return error(mended) < 0.9 * error(stepper.integrate)


def search_trial(
    result: Result,
    trial: Trial,
    rhs: Rhs,
    solution: Callable[[float], Array],
    study: Callable[[Trial], Result],
) -> Iterator[Cause]:
    def final(*arguments: Any) -> Any:
        returned = trial.integrate(*arguments)
        return np.asarray(returned)[-1] if trial.whole_trajectory else returned

    def rerun(integrate: Integrate) -> Result:
        again = replace(trial, integrate=integrate, whole_trajectory=False, runs={})
        again.exact = lambda steps: solution(trial.t_end)
        return study(again)

    scales = own_scales(trial.size)
    stepper = Stepper(final, rhs, trial.source, trial.y0, trial.t_end, scales, solution)
    found = list(search(0, result, stepper, sorted(trial.runs), rerun, trial.whole_trajectory, []))
    yield from found or [Cause(0, wrong_components(stepper, trial.name))]

"""An order study from trajectories that have already been computed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import InputError, OrderResult
from ..core.statements import stating
from ..numerics.arrays import Array, as_numbers, checked_number
from ..numerics.precision import DEFAULT_FLOOR, SINGLE, RoundOff, epsilon_of, looks_single
from . import states
from .ladder import worst_components
from .measurements import Claim, Measurements, Obstacle
from .policy import GIVEN_ERRORS
from .study import Study
from .sweeps import time_tolerance
from .wording import result_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@stating
def trajectory_order_study(
    runs: Iterable[tuple[ArrayLike, ArrayLike]],
    exact: Callable[[float], Any],
    t_compare: float,
    expected_order: float,
    *,
    period: float | None = None,
    time_tol: float | None = None,
    floor: float = DEFAULT_FLOOR,
    scale: Any = None,
    atol: float | None = None,
    dtype: Any = None,
    **claim_keywords: Any,
) -> OrderResult:
    """Judge `(t, y)` runs against `exact(t)` at `t_compare`, which must be on every grid.

    Give the solution's `period` to be told if errors of phase may cancel at that time.
    """
    claim = Claim.of_order(GIVEN_ERRORS, expected_order, atol=atol, **claim_keywords)
    pairs = [(_times(t), y) for t, y in runs]
    by_step = {abs(t[-1] - t[0]) / (t.size - 1): (t, y) for t, y in pairs}
    if not pairs or len(by_step) < len(pairs) or 0 in by_step:
        message = "unusable step sizes: give several runs, each with a step of its own"
        return result_of(Study.blocked(claim, Obstacle("unusable-steps", message)))

    def solution(t: float) -> Array:
        return states.spec_state(f"exact({t:g})", exact(t))

    wanted, first = solution(t_compare), float(pairs[0][0][0])
    scales = states.own_scales(states.sizes_along(solution, first, t_compare), at_least=scale)
    hs = sorted(by_step, reverse=True)

    def measure() -> Measurements:
        samples = [_sample_at(t_compare, *by_step[h], wanted, time_tol) for h in hs]
        epsilon = max(epsilon_of(sample.dtype if dtype is None else dtype) for sample in samples)
        if dtype is None and looks_single(np.real(samples).flat):
            epsilon = max(epsilon, SINGLE)
        if wanted.dtype.kind != "c":
            states.require_real(np.array(samples), epsilon)
        errors = [np.abs(sample - states.in_doubles(wanted).ravel()) for sample in samples]
        return worst_components(hs, errors, scales)._replace(
            roundoff=RoundOff.of(epsilon, checked_number("floor", floor)),
            name=lambda component: states.component_name(component, wanted.shape),
            asked_error=float(errors[-1].max()),
        )

    study = Study.measuring(claim, measure)
    if period is not None:
        periods = abs(t_compare - first) / checked_number("period", period, positive=True)
        if abs(periods - round(periods)) < 1e-6:
            study = study.noted(
                "t_compare is a whole number of periods, where errors can cancel and flatter the "
                "order; compare at another time too"
            )
    return result_of(study)


def _times(values: ArrayLike) -> Array:
    times = states.spec_state("the times of a run", values)
    if times.ndim != 1 or times.size < 2:
        raise InputError(f"a run's times must be a list of two or more, not of shape {times.shape}")
    return times


def _sample_at(t: float, times: Array, values: Any, like: Array, time_tol: float | None) -> Array:
    nearest = int(np.argmin(np.abs(times - t)))
    if not abs(times[nearest] - t) <= time_tolerance(times, time_tol):
        raise states.BadOutput(
            "time-not-on-grid",
            f"the run of {times.size - 1} steps has no sample at t = {t:g}; the nearest is at "
            f"{times[nearest]:.12g}",
            "If the run should reach that time, it is a step short: int(t_end / h) can round down.",
        )
    if nearest == 0:
        raise InputError(f"at t_compare = {t:g} no step has been taken; choose a later time")
    path = as_numbers(values)
    if path is not None and path.shape == (like.size, times.size) != (times.size, like.size):
        values = path.T  # as scipy's solve_ivp returns it
    sample: Array = states.solver_output(values, (times.size, *like.shape), like.size)[nearest]
    return np.ravel(sample)

"""Studies of a time integrator, and `ode_checks`, which builds the usual set of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .checks import Check, OrderResult
from .convergence import policy, states
from .convergence.states import Integrate, Rhs
from .convergence.stored_runs import trajectory_order_study
from .convergence.sweeps import balance_check, residual_check, size_sweep_check, time_grid_check
from .convergence.wording import result_of
from .core import clock
from .core.statements import stating
from .kinds.ode.cases import Solved, unsolved, without_reference
from .kinds.ode.given import GivenSolver, duration, for_any_arrays, step_counts
from .kinds.ode.stepped import Stepped
from .mms import (
    ManufacturedODE,
    manufactured_case,
    manufactured_study,
    mms_order_study,
    mms_trajectory_study,
    zero_source,
)
from .numerics.arrays import Array, checked_number
from .numerics.reference import NoReference

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


__all__ = [
    "backward_mms_study",
    "balance_check",
    "invariant_study",
    "mms_order_study",
    "mms_trajectory_study",
    "ode_checks",
    "patch_study",
    "reference_study",
    "residual_check",
    "size_sweep_check",
    "time_grid_check",
    "trajectory_order_study",
]


def ode_checks(
    label: str,
    integrate: Integrate,
    *,
    rhs_ref: Rhs,
    mms: ManufacturedODE,
    y0_free: ArrayLike,
    t_end: float,
    ns: Iterable[int],
    order: float,
    quantity: Callable[[Any], float] | None = None,
    floor: float = policy.PYTHON_STUDY.floor,
    patch: tuple[ArrayLike, ArrayLike] | None = None,
    integrate_trajectory: Integrate | None = None,
) -> list[Check]:
    """Make a manufactured and a reference check, and one more for each optional argument."""
    counts = step_counts(ns)

    def study(function: Callable[..., OrderResult], *problem: Any) -> Callable[[], OrderResult]:
        return partial(function, *problem, t_end, counts, order, floor=floor)

    checks = [
        Check("mms", label, study(mms_order_study, integrate, mms)),
        Check("reference", label, study(reference_study, integrate, rhs_ref, y0_free)),
    ]
    if integrate_trajectory is not None:
        run = study(mms_trajectory_study, integrate_trajectory, mms)
        checks.append(Check("mms", f"{label} (whole trajectory)", run))
    if quantity is not None:
        checks.append(
            Check("invariant", label, study(invariant_study, integrate, quantity, y0_free))
        )
    if patch is not None:
        y0, slope = patch
        patch_floor = max(floor, policy.PATCH_FLOOR)
        run = partial(patch_study, integrate, rhs_ref, y0, slope, t_end, counts, floor=patch_floor)
        checks.append(Check("patch", label, run))
    return checks


@stating
def reference_study(
    integrate: Integrate,
    rhs_ref: Rhs,
    y0: ArrayLike,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    ref_factor: float = 16,
    **kw: Any,
) -> OrderResult:
    """Run unforced, and judge the error against our own solution of `rhs_ref`.

    The reference chooses its own steps; a larger `ref_factor` lowers the limit on their length.
    """
    start = states.spec_state("y0", y0)
    if states.spec_slope(rhs_ref, 0.0, start).dtype.kind == "c":
        start = start.astype(complex)
    problem = unsolved(0.0, duration(t_end), start, rhs_ref, zero_source)
    solver = GivenSolver(integrate, problem, ns, expected_order, **kw)
    # A reference step samples about 16 times, so by default it misses nothing the solver sees.
    factor = checked_number("ref_factor", ref_factor, positive=True)
    min_steps = max(4, math.ceil(solver.counts[-1] * factor / 256))
    try:
        solved = Solved.of(problem, policy.PYTHON_STUDY, solver.takes_span, min_steps)
    except (NoReference, clock.NoTimeFor) as trouble:
        with np.errstate(all="ignore"):  # a solver that cannot run at all is still an error
            solver.integrate(zero_source, states.handed_over(start), problem.span, solver.counts[0])
        return result_of(without_reference(solver.claim, trouble))
    study = solver.study_free("reference", solved.case.until, solved)
    return solver.result(study, solver.deciding["reference"].runs)


@stating
def invariant_study(
    integrate: Integrate,
    quantity: Callable[[Any], float],
    y0: ArrayLike,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    *,
    qscale: float | None = None,
    **kw: Any,
) -> OrderResult:
    """Check that the drift of a conserved `quantity` falls at `expected_order` or faster.

    `qscale` is the quantity's size, where that is not to be measured from the states.
    """
    t_end, counts = duration(t_end), step_counts(ns)
    start = states.spec_state("y0", y0)
    adapted = for_any_arrays(integrate, start)

    def measure(state: Array) -> Array:
        return np.ravel(quantity(states.handed_over(states.in_doubles(state))))

    def observe(state: Array) -> Array:
        if not np.isfinite(state).all():  # even in a component that the quantity ignores
            return np.full(initial.shape, math.nan)
        return measure((state if start.dtype.kind == "c" else state.real).reshape(start.shape))

    def size_on_the_way(steps: int) -> Array:
        # At 0.31 of the run, as its end and its simple fractions may be whole periods.
        state = adapted(zero_source, states.handed_over(start), 0.31 * t_end, steps)
        return states.size_of_terms(measure, states.solver_output(state, start.shape, start.size))

    initial = states.spec_state("the quantity at y0", measure(start))
    if qscale is not None:
        size = np.full(initial.shape, checked_number("qscale", abs(qscale), positive=True))
    else:
        size = np.maximum(np.abs(initial), states.size_of_terms(measure, start))
        # From rest, the terms are zero at the start, so look along the way too.
        with suppress(Exception), np.errstate(all="ignore"):  # the study itself reports a fault
            rough, fine = (size_on_the_way(math.ceil(counts[-1] / k)) for k in (6, 3))
            # Runs that disagree have blown up, and serve only where there is no other size.
            usable = (np.abs(rough - fine) <= fine / 2) | (size == 0)
            size = np.maximum(size, np.where(usable, np.minimum(rough, fine), 0))
    problem = unsolved(0.0, t_end, start, None, zero_source)
    solver = GivenSolver(integrate, problem, counts, expected_order, **{"tol_high": math.inf, **kw})
    runs = Stepped(problem, adapted, solver.setup).observing(observe, initial, size)
    return result_of(runs.study(solver.claim))


@stating
def patch_study(
    integrate: Integrate,
    rhs_ref: Rhs,
    y0: ArrayLike,
    slope: ArrayLike,
    t_end: float,
    ns: Sequence[int],
    *,
    floor: float = policy.PATCH_FLOOR,
) -> OrderResult:
    """Force the solution to be y0 + slope t, which any consistent method must get exactly."""
    t_end = duration(t_end)
    start, rate = states.spec_state("y0", y0), states.spec_state("slope", slope)
    rate = states.in_doubles(states.shaped_like(start, rate, "slope"))
    if "c" in (rate.dtype.kind, states.spec_slope(rhs_ref, 0.0, start).dtype.kind):
        start = start.astype(complex)
    origin = states.in_doubles(start)
    line = ManufacturedODE(lambda t: origin + rate * t, rhs_ref, lambda t: rate)
    case = manufactured_case(line, t_end)._replace(y0=start)
    solver = GivenSolver(integrate, case, ns, None, floor=floor)
    return solver.result(*solver.attempt(case))


@stating
def backward_mms_study(
    integrate_back: Integrate,
    mms: ManufacturedODE,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    **kw: Any,
) -> OrderResult:
    """Judge `integrate_back(source, y_end, t_end, n)`, which steps from t_end down to y(0)."""
    return manufactured_study(integrate_back, mms, t_end, ns, expected_order, kw, backward=True)

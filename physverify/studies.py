"""Studies of a time integrator, and `ode_checks`, which builds the usual set of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .checks import INCONCLUSIVE, Check, OrderResult
from .convergence import states
from .convergence.diagnosis import diagnose
from .convergence.exact_study import exact_study
from .convergence.order_study import order_study
from .convergence.reference_solution import Rhs, solve_reference
from .convergence.stored_runs import trajectory_order_study
from .convergence.sweeps import balance_check, residual_check, size_sweep_check, time_grid_check
from .convergence.trial import Integrate, Trial, duration, step_counts
from .core.statements import stating
from .mms import (
    ManufacturedODE,
    manufactured_study,
    mms_order_study,
    mms_trajectory_study,
    remembered,
    zero_source,
)
from .numerics import reference
from .numerics.arrays import Array, checked_number
from .numerics.precision import DEFAULT_FLOOR, DOUBLE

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

_PATCH_FLOOR = 1e-11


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
    floor: float = DEFAULT_FLOOR,
    patch: tuple[ArrayLike, ArrayLike] | None = None,
    integrate_trajectory: Integrate | None = None,
) -> list[Check]:
    """Manufactured-solution and reference checks, and one more for each optional argument."""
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
        patch_floor = max(floor, _PATCH_FLOOR)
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
    t_end, counts = duration(t_end), step_counts(ns)
    start = states.spec_state("y0", y0)
    if states.spec_slope(rhs_ref, 0.0, start).dtype.kind == "c":
        start = start.astype(complex)
    # A reference step samples about 16 times, so by default it misses nothing the solver sees.
    min_steps = math.ceil(
        counts[-1] * checked_number("ref_factor", ref_factor, positive=True) / 256
    )
    try:
        solved = solve_reference(rhs_ref, start, t_end, max(min_steps, 4))
    except reference.NoReference as problem:
        message = f"no reference solution: {problem}"
        advice = "Check rhs_ref and y0, and use a shorter t_end or a longer timeout."
        return OrderResult(
            INCONCLUSIVE, message, expected_order, reason="no-reference", advice=advice
        )
    # A component no larger than the reference's own noise is zero by symmetry.
    noise_only = (solved.size <= 10 * solved.error) & (solved.size <= 1e-13 * solved.size.max())
    size = np.where(noise_only, 0.0, solved.size)
    trial = Trial(integrate, zero_source, start, t_end, lambda steps: solved.final, size)
    trial.reference_error = solved.error
    result = order_study(trial, counts, expected_order, **kw)
    if result.ok and _has_decayed(solved):
        # A solver that returned zero would be exact too, so look while there is something to see.
        shorter = reference_study(
            integrate, rhs_ref, y0, t_end / 8, ns, expected_order, ref_factor, **kw
        )
        if "t_end" not in shorter.evidence:
            shorter.evidence["t_end"] = t_end / 8
            shorter.message += (
                f"\njudged at t = {t_end / 8:.3g}, as the solution then decays to nothing"
            )
        return shorter
    if result.failed and (doubtful := _round_off_or_real(trial, result)) is not None:
        trial.size = np.where(doubtful, 0.0, size)
        others = order_study(trial, counts, expected_order, **kw)
        result = _doubt_component(others, doubtful, start.shape) if others.ok else others
    return diagnose(
        result, trial, rhs_ref, solved.at, lambda t: order_study(t, counts, expected_order, **kw)
    )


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
    """The drift of a conserved `quantity` must fall at `expected_order` or faster.

    `qscale` is the quantity's size, where that is not to be measured from the states.
    """
    t_end, counts = duration(t_end), step_counts(ns)
    start = states.spec_state("y0", y0)

    def measure(state: Array) -> Array:
        return np.ravel(quantity(states.handed_over(states.in_doubles(state))))

    def observe(state: Array) -> Array:
        if not np.isfinite(state).all():  # even in a component that the quantity ignores
            return np.full(initial.shape, math.nan)
        return measure(state if start.dtype.kind == "c" else state.real)

    def size_on_the_way(steps: int) -> Array:
        # At 0.31 of the run, as its end and its simple fractions may be whole periods.
        state = integrate(zero_source, states.handed_over(start), 0.31 * t_end, steps)
        return states.size_of_terms(measure, states.solver_output(state, start.shape, start.size))

    initial = states.spec_state("the quantity at y0", measure(start))
    trial = Trial(integrate, zero_source, start, t_end, lambda steps: initial, np.abs(initial))
    trial.observe = observe
    if qscale is not None:
        trial.size = np.full(initial.shape, checked_number("qscale", abs(qscale), positive=True))
    else:
        trial.size = np.maximum(trial.size, states.size_of_terms(measure, start))
        # From rest, the terms are zero at the start, so look along the way too.
        with suppress(Exception), np.errstate(all="ignore"):  # the study itself reports a fault
            rough, fine = (size_on_the_way(math.ceil(counts[-1] / k)) for k in (6, 3))
            # Runs that disagree have blown up, and serve only where there is no other size.
            usable = (np.abs(rough - fine) <= fine / 2) | (trial.size == 0)
            trial.size = np.maximum(trial.size, np.where(usable, np.minimum(rough, fine), 0))
    return order_study(trial, counts, expected_order, **{"tol_high": math.inf, **kw})


@stating
def patch_study(
    integrate: Integrate,
    rhs_ref: Rhs,
    y0: ArrayLike,
    slope: ArrayLike,
    t_end: float,
    ns: Sequence[int],
    *,
    floor: float = _PATCH_FLOOR,
) -> OrderResult:
    """Force the solution to be y0 + slope t, which any consistent method must get exactly."""
    t_end = duration(t_end)
    start, rate = states.spec_state("y0", y0), states.spec_state("slope", slope)
    rate = states.in_doubles(states.shaped_like(start, rate, "slope"))
    if "c" in (rate.dtype.kind, states.spec_slope(rhs_ref, 0.0, start).dtype.kind):
        start = start.astype(complex)
    origin = states.in_doubles(start)
    line = ManufacturedODE(lambda t: origin + rate * t, rhs_ref, lambda t: rate)
    final = line.value(t_end)
    size = np.maximum(np.abs(start), np.abs(final)).ravel()
    trial = Trial(
        integrate, remembered(line.forcing, start.size), start, t_end, lambda n: final, size
    )
    study = partial(exact_study, ns=ns, floor=floor)
    return diagnose(study(trial), trial, rhs_ref, line.value, study)


@stating
def backward_mms_study(
    integrate_back: Integrate,
    mms: ManufacturedODE,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    **kw: Any,
) -> OrderResult:
    """`integrate_back(source, y_end, t_end, n)` steps from t_end down to 0, and returns y(0)."""
    return manufactured_study(integrate_back, mms, t_end, ns, expected_order, kw, backward=True)


def _has_decayed(solved: reference.Reference) -> bool:
    return bool(solved.size.any() and np.all(np.abs(solved.final) <= 1e-9 * solved.size))


def _round_off_or_real(trial: Trial, result: OrderResult) -> Array | None:
    """Components that stay zero in the solver, and in the reference under an ulp of the largest.

    That is what sin(pi) in the spec gives, and also what a tiny term that the solver lacks gives.
    """
    if not result.hs:
        return None
    untouched = trial.runs[max(trial.runs)].final_difference == -trial.exact(0)
    tiny = (trial.size > 0) & (trial.size <= 2 * DOUBLE * trial.size.max())
    doubtful: Array = untouched & tiny & (trial.y0.ravel() == 0)
    return doubtful if doubtful.any() else None


def _doubt_component(result: OrderResult, doubtful: Array, shape: tuple[int, ...]) -> OrderResult:
    name = states.component_name(int(np.argmax(doubtful)), shape)
    result.status, result.reason, result.supports_claim = INCONCLUSIVE, "tiny-component", True
    result.message = (
        f"{name} stays zero in the solver, and in the reference is so small that it may be "
        f"round-off\nthe other components: {result.message}"
    )
    result.advice = f"If {name} is zero by symmetry, write 0 in rhs_ref. If not, start it off zero."
    return result

"""The method of manufactured solutions: choose the answer, and force the equations to have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np

from .checks import FAIL, INCONCLUSIVE, InputError, OrderResult
from .convergence import states
from .convergence.diagnosis import diagnose
from .convergence.order_study import order_study
from .convergence.reference_solution import solve_reference
from .convergence.trend import UNRESOLVED
from .convergence.trial import Integrate, Trial, duration, own_scales
from .core.statements import stating
from .numerics.arrays import Array
from .numerics.reference import NoReference, signs

# Im u(t + i h) / h has no subtraction, so h can lie far below any physical time scale.
_COMPLEX_STEP = 1e-100
_REMEMBERED_NUMBERS = 100_000
_UNSTABLE = 1e3  # a disturbance that grows this much over the run


def zero_source(t: float) -> float:
    """The source of an unforced run."""
    return 0.0


class ManufacturedODE:
    """A chosen solution `u(t)` of y' = rhs_ref(t, y) + forcing(t).

    Without `du`, `u` must be real and built from NumPy functions that accept a complex `t`.

    >>> decay = ManufacturedODE(np.sin, lambda t, y: -y)
    >>> float(decay.forcing(0.0))
    1.0
    """

    def __init__(
        self,
        u: Callable[[Any], Any],
        rhs_ref: Callable[[float, Any], Any],
        du: Callable[[float], Any] | None = None,
    ) -> None:
        self.u, self.rhs_ref, self.du = u, rhs_ref, du

    def value(self, t: float) -> Array:
        value = np.array(self.u(t))
        return value if value.dtype.kind in "fc" else value.astype(float)

    def derivative(self, t: float) -> Array:
        if self.du is not None:
            return np.array(self.du(t))
        try:
            shifted = np.asarray(self.u(t + 1j * _COMPLEX_STEP), complex)
        except TypeError as problem:
            raise InputError(
                f"u does not accept a complex t ({problem}); use NumPy functions, or give du"
            ) from problem
        return np.asarray(shifted.imag / _COMPLEX_STEP)

    def forcing(self, t: float) -> Array:
        value = self.value(t)
        slope = np.asarray(self.rhs_ref(t, value[()])).reshape(value.shape)
        forcing: Array = self.derivative(t) - slope
        return forcing


def remembered(forcing: Callable[[float], Array], size: int) -> Callable[[float], Array]:
    """For one study, whose levels and stages share many of their times."""
    known: dict[float, Array] = {}
    room = _REMEMBERED_NUMBERS // (size + 30)  # an array costs as much as 30 numbers

    def source(t: float) -> Array:
        if type(t) is not float:
            return forcing(t)
        if (value := known.get(t)) is None:
            value = forcing(t)
            if len(known) < room:
                known[t] = value
        return copy(value)  # the solver may change it

    return source


@stating
def mms_order_study(
    integrate: Integrate,
    mms: ManufacturedODE,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    **kw: Any,
) -> OrderResult:
    """Run forced from u(0), and judge the error against u(t_end)."""
    return manufactured_study(integrate, mms, t_end, ns, expected_order, kw)


@stating
def mms_trajectory_study(
    integrate_trajectory: Integrate,
    mms: ManufacturedODE,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    **kw: Any,
) -> OrderResult:
    """Like `mms_order_study`, with the worst error along the run."""
    return manufactured_study(
        integrate_trajectory, mms, t_end, ns, expected_order, kw, whole_trajectory=True
    )


def manufactured_study(
    integrate: Integrate,
    mms: ManufacturedODE,
    t_end: float,
    ns: Sequence[int],
    expected_order: float,
    keywords: dict[str, Any],
    *,
    whole_trajectory: bool = False,
    backward: bool = False,
) -> OrderResult:
    t_end = duration(t_end)
    start, end = (t_end, 0.0) if backward else (0.0, t_end)

    def solution(t: float) -> Array:
        return states.spec_state(f"the manufactured solution at t = {t:g}", mms.value(t))

    def exact(steps: int) -> Array:
        times = np.linspace(start, end, steps + 1).tolist() if whole_trajectory else [end]
        return np.array([mms.value(t) for t in times])

    y0, size = solution(start), states.sizes_along(solution, start, end)
    slope = states.spec_slope(mms.rhs_ref, t_end / 2, solution(t_end / 2))
    if y0.dtype.kind == "c" and mms.du is None:
        raise InputError("a complex manufactured solution needs its derivative; give du")
    if slope.dtype.kind == "c":
        y0 = y0.astype(complex)
    trial = Trial(
        integrate, remembered(mms.forcing, y0.size), y0, t_end, exact, size, whole_trajectory
    )
    result = order_study(trial, ns, expected_order, **keywords)
    if not result.ok:
        _require_true_derivative(mms, t_end, size)
    if result.status == FAIL and result.errors and not backward:
        _doubt_if_unstable(result, trial, mms)
        diagnose(
            result,
            trial,
            mms.rhs_ref,
            mms.value,
            lambda t: order_study(t, ns, expected_order, **keywords),
        )
    return result


def _doubt_if_unstable(result: OrderResult, trial: Trial, mms: ManufacturedODE) -> None:
    """Where the equations run away from the chosen solution, no solver can follow it."""
    if not result.errors[-1] > UNRESOLVED * result.evidence["scale"]:
        return
    scales, nudge = own_scales(trial.size), 1e-9
    start = states.in_doubles(trial.y0) + (nudge * scales * signs(scales.size)).reshape(
        trial.y0.shape
    )

    def forced(t: float, y: Array) -> Any:
        return mms.forcing(t) + np.reshape(mms.rhs_ref(t, y), trial.y0.shape)

    try:
        final = solve_reference(forced, start, trial.t_end, 4).final
    except NoReference:
        return
    gain = float(np.max(np.abs(final - mms.value(trial.t_end).ravel()) / scales)) / nudge
    steps = max(trial.runs)
    least_error = max(steps**-result.expected, trial.runs[steps].epsilon)
    if gain > _UNSTABLE and gain * least_error > 0.1 * UNRESOLVED:
        result.status, result.reason = INCONCLUSIVE, "too-sensitive"
        result.message = (
            f"the equations amplify any departure from the manufactured solution {gain:.0e} "
            f"times, so it cannot judge a solver\n{result.message}"
        )
        result.advice = "Use a shorter t_end, or a solution that keeps to where they are stable."


def _require_true_derivative(mms: ManufacturedODE, t_end: float, size: Array) -> None:
    """A wrong u' looks just like a wrong solver, so rule it out before blaming the solver."""
    for t in (0.137 * t_end, 0.412 * t_end, 0.853 * t_end):
        wide, narrow = (
            np.ravel(states.in_doubles(mms.value(t + h)) - mms.value(t - h)) / (2 * h)
            for h in (2e-5 * t_end, 1e-5 * t_end)
        )
        # The two quotients bound their own truncation error; the rest allows for round-off.
        round_off = 1e8 * np.finfo(mms.value(t).dtype).eps * size / abs(t_end)
        if np.any(
            np.abs(np.ravel(mms.derivative(t)) - narrow) > 10 * abs(wide - narrow) + round_off
        ):
            raise InputError(
                f"du is not the derivative of u at t = {t:g}; correct it"
                if mms.du is not None
                else "u cannot be differentiated with a complex t (abs, real or a cast?); give du"
            )

"""The method of manufactured solutions: choose the answer, and force the equations to have it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .checks import InputError, OrderResult
from .convergence import states
from .convergence.states import Integrate
from .core.statements import stating
from .kinds.ode.cases import Case
from .kinds.ode.given import GivenSolver, duration, remembered
from .numerics.arrays import Array

# Im u(t + i h) / h has no subtraction, so h can lie far below any physical time scale.
_COMPLEX_STEP = 1e-100


def zero_source(t: float) -> float:
    """Give the source of an unforced run."""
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
    """Run forced from u(0), and judge the worst error along the run."""
    return manufactured_study(
        integrate_trajectory, mms, t_end, ns, expected_order, kw, whole_trajectory=True
    )


def manufactured_case(mms: ManufacturedODE, t_end: float, *, backward: bool = False) -> Case:
    """Make the problem that has this solution, to be run from t = 0 or back from t_end."""

    def solution(elapsed: float) -> Array:
        return mms.value(t_end - elapsed if backward else elapsed).ravel()

    def checked(t: float) -> Array:
        return states.spec_state(f"the manufactured solution at t = {t:g}", mms.value(t))

    y0, size = checked(t_end if backward else 0.0), states.sizes_along(checked, 0.0, t_end)
    slope = states.spec_slope(mms.rhs_ref, t_end / 2, checked(t_end / 2))
    if y0.dtype.kind == "c" and mms.du is None:
        raise InputError("a complex manufactured solution needs its derivative; give du")
    if slope.dtype.kind == "c":
        y0 = y0.astype(complex)
    rhs, source = None if backward else mms.rhs_ref, remembered(mms.forcing, y0.size)
    times = t_end * np.array(states.SHARES)
    return Case(0.0, t_end, y0, rhs, source, solution, size, times, is_manufactured=True)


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
    case = manufactured_case(mms, t_end := duration(t_end), backward=backward)
    solver = GivenSolver(integrate, case, ns, expected_order, **keywords)
    solver.whole_trajectory = whole_trajectory
    # A trajectory shows every time, and a backward run cannot be stopped early.
    if whole_trajectory or backward:
        study, runs = solver.attempt(case)
    else:
        study, runs = solver.study("mms", case.until, t_end), solver.deciding["mms"].runs
    if not study.ok:
        _require_true_derivative(mms, t_end, case.size)
    return solver.result(study, runs)


def _require_true_derivative(mms: ManufacturedODE, t_end: float, size: Array) -> None:
    """Refuse a wrong u', which looks just like a wrong solver, before the solver is blamed."""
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

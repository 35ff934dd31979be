"""The claim: damped_oscillator.py solves x'' + 0.4 x' + 4 x = 0 to second order."""

import damped_oscillator
import numpy as np

from physverify import ManufacturedODE, ode_checks


def physics(t, y):
    """Written from the equation. A copy of the solver's code would share its faults."""
    x, v = y
    return np.array([v, -0.4 * v - 4.0 * x])


def manufactured(t):
    """Any smooth function will do, if no component is zero or symmetric."""
    return np.array([0.3 + np.sin(1.3 * t), np.cos(0.7 * t + 0.2)])


def checks():
    return ode_checks(
        "midpoint damped oscillator",
        damped_oscillator.integrate,
        rhs_ref=physics,
        mms=ManufacturedODE(manufactured, physics),
        y0_free=[1.0, 0.0],
        t_end=2.0,
        ns=(20, 40, 80, 160),
        order=2,
        patch=([0.5, -0.2], [0.3, 0.4]),
        integrate_trajectory=damped_oscillator.trajectory,
    )

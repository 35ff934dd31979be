"""A series RLC circuit on a sinusoidal supply, with the trapezoidal rule as in SPICE."""

import numpy as np

R = 47.0  # ohm
L = 22e-3  # H
C = 4.7e-6  # F
V_PEAK = 5.0  # V
FREQ = 400.0  # Hz
THETA = 0.5


def supply(t):
    return V_PEAK * np.cos(2 * np.pi * FREQ * t)


def transient(source, y0, t_end, n_steps):
    A = np.array([[0.0, 1.0], [-1 / (L * C), -R / L]])
    dt = t_end / n_steps
    left = np.eye(2) - THETA * dt * A
    right = np.eye(2) + (1 - THETA) * dt * A

    def drive(t):
        return np.array([0.0, supply(t) / L]) + source(t)

    state = np.asarray(y0, dtype=float)
    for k in range(n_steps):
        b = (1 - THETA) * drive(k * dt) + THETA * drive((k + 1) * dt)
        state = np.linalg.solve(left, right @ state + dt * b)
    return state

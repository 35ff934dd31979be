"""The three-stage strong-stability-preserving method of Shu and Osher, for any system."""

import numpy as np


def step(f, t, u, dt):
    u1 = u + dt * f(t, u)
    u2 = 3 / 4 * u + 1 / 4 * (u1 + dt * f(t + dt, u1))
    return 1 / 3 * u + 2 / 3 * (u2 + dt * f(t + dt / 2, u2))


def odeint(f, u0, times):
    """Return the state at each of the times, one in each row."""
    history = np.empty((len(times), len(u0)))
    history[0] = u0
    for i in range(1, len(times)):
        dt = times[i] - times[i - 1]
        history[i] = step(f, times[i - 1], history[i - 1], dt)
    return history

"""A damped oscillator, x'' + c x' + k x = 0, by the explicit midpoint rule."""

import numpy as np

STIFFNESS = 4.0
DAMPING = 0.4


def derivatives(state):
    x, v = state
    return np.array([v, -STIFFNESS * x - DAMPING * v])


def trajectory(source, y0, t_end, n_steps):
    """The n_steps + 1 states of y' = derivatives(y) + source(t), starting with y0."""
    dt = t_end / n_steps
    states = [np.array(y0, dtype=float)]
    for step in range(n_steps):
        t, y = step * dt, states[-1]
        midpoint = y + dt / 2 * (derivatives(y) + source(t))
        states.append(y + dt * (derivatives(midpoint) + source(t + dt / 2)))
    return np.array(states)


def integrate(source, y0, t_end, n_steps):
    return trajectory(source, y0, t_end, n_steps)[-1]

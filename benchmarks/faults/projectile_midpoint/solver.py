"""A ball with quadratic drag in a steady wind, by the explicit midpoint rule."""

import numpy as np

G = 9.81  # m/s^2
AIR_DENSITY = 1.225  # kg/m^3
RADIUS = 0.0366  # m
DRAG_COEFFICIENT = 0.35


def derivatives(state, mass, wind):
    _, _, vx, vz = state
    area = np.pi * RADIUS**2
    drag = 0.5 * AIR_DENSITY * DRAG_COEFFICIENT * area / mass
    airspeed = np.hypot(vx - wind, vz)
    ax = -drag * airspeed * (vx - wind)
    az = -G - drag * airspeed * vz
    return np.array([vx, vz, ax, az])


def fly(state, dt, n_steps, mass, wind, source):
    state = np.array(state, dtype=float)
    t = 0.0
    for _ in range(n_steps):
        half = state + 0.5 * dt * (derivatives(state, mass, wind) + source(t))
        state = state + dt * (derivatives(half, mass, wind) + source(t + 0.5 * dt))
        t += dt
    return state

"""A planet around the Sun in SI units, with velocity Verlet."""

import numpy as np

G = 6.674e-11  # m^3 / (kg s^2)
M_SUN = 1.989e30  # kg


def acceleration(position):
    distance = np.linalg.norm(position)
    return -G * M_SUN * position / distance**3


def propagate(position, velocity, dt, steps):
    position = np.array(position, dtype=float)
    velocity = np.array(velocity, dtype=float)
    a = acceleration(position)
    for _ in range(steps):
        position = position + velocity * dt + 0.5 * a * dt**2
        a_new = acceleration(position)
        velocity = velocity + 0.5 * (a + a_new) * dt
        a = a_new
    return position, velocity

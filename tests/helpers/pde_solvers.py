"""A PDE solver that tests of several parts run."""

import numpy as np


def burgers(source, initial, t_end, n, nu=0.1, speed=lambda u: u, middle=0.5, extra=0):
    x, dx = np.linspace(0, 2 * np.pi, n, endpoint=False, retstep=True)

    def slope(t, u):
        right, left = np.roll(u, -1), np.roll(u, 1)
        diffusion = nu * (right - 2 * u + left) / dx**2
        return diffusion - speed(u) * (right - left) / (2 * dx) + source(x, t)

    u, dt = initial(x), t_end / n
    for k in range(n + extra):
        u = u + dt * slope((k + middle) * dt, u + dt / 2 * slope(k * dt, u))
    return x, u

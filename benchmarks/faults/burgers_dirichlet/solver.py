"""Viscous Burgers flow between given end values: central differences and Heun's method."""

import numpy as np

VISCOSITY = 0.08


def tendency(u, dx):
    flux = 0.5 * u**2
    dudt = np.zeros_like(u)
    dudt[1:-1] -= (flux[2:] - flux[:-2]) / (2 * dx)
    dudt[1:-1] += VISCOSITY * (u[2:] - 2 * u[1:-1] + u[:-2]) / dx**2
    return dudt


def solve(source, initial, boundary, t_end, n):
    x = np.linspace(0.0, 1.0, n + 1)
    dx = 1.0 / n
    u = initial(x)
    rate = 2 * max(1.0, np.abs(u).max()) / dx + 3 * VISCOSITY / dx**2
    steps = int(np.ceil(t_end * rate))
    dt = t_end / steps

    def with_ends(v, t):
        v[0] = boundary(0.0, t)
        v[-1] = boundary(1.0, t)
        return v

    for i in range(steps):
        t = i * dt
        k1 = tendency(u, dx) + source(x, t)
        guess = with_ends(u + dt * k1, t + dt)
        k2 = tendency(guess, dx) + source(x, t + dt)
        u = with_ends(u + 0.5 * dt * (k1 + k2), t + dt)
    return x, u

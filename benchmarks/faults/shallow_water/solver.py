"""Shallow water with bottom friction in a periodic channel: central differences and RK4."""

import numpy as np

CHANNEL = 10.0  # m
G = 9.81  # m/s^2
FRICTION = 0.25  # 1/s


def ddx(field, dx):
    padded = np.concatenate([field[-1:], field, field[:1]])
    return (padded[2:] - padded[:-2]) / (2 * dx)


def solve(source, initial, t_end, n):
    dx = CHANNEL / n
    x = (np.arange(n) + 0.5) * dx

    def rhs(t, state):
        depth, u = state
        mass = -ddx(depth * u, dx)
        momentum = -u * ddx(u, dx) - G * ddx(depth, dx) - FRICTION * u
        return np.array([mass, momentum]) + source(x, t)

    q = np.array(initial(x))
    speed = np.abs(q[1]).max() + np.sqrt(G * q[0].max())
    nt = int(np.ceil(t_end * speed / (0.5 * dx)))
    dt = t_end / nt
    for it in range(nt):
        t = it * dt
        a = rhs(t, q)
        b = rhs(t + dt / 2, q + dt / 2 * a)
        c = rhs(t + dt / 2, q + dt / 2 * b)
        d = rhs(t + dt, q + dt * c)
        q = q + dt * (a + 2 * b + 2 * c + d) / 6
    return x, q[0], q[1]

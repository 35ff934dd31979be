"""Gray-Scott reaction and diffusion in a square dish with closed walls."""

import numpy as np

DU, DV = 0.04, 0.02
FEED = 0.3
KILL = 0.15


def laplacian(a, h):
    p = np.pad(a, 1)
    # Nodes lie on the walls, so each ghost mirrors the first node inside.
    p[0, 1:-1] = a[1, :]
    p[-1, 1:-1] = a[-2, :]
    p[1:-1, 0] = a[:, 1]
    p[1:-1, -1] = a[:, -2]
    return (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * a) / h**2


def simulate(source, initial, t_end, n):
    x, h = np.linspace(0, 1, n + 1, retstep=True)
    X, Y = np.meshgrid(x, x, indexing="ij")
    u, v = initial(X, Y)
    # Forward Euler: the step shrinks as h^2, and so does its error.
    steps = int(np.ceil(t_end * max(DU, DV) / (0.2 * h**2)))
    dt = t_end / steps
    for k in range(steps):
        su, sv = source(X, Y, k * dt)
        reaction = u * v**2
        du = DU * laplacian(u, h) - reaction + FEED * (1 - u)
        dv = DV * laplacian(v, h) + reaction - (FEED + KILL) * v
        u, v = u + dt * (du + su), v + dt * (dv + sv)
    return x, x, u, v

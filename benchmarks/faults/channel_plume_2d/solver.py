"""A decaying dye in Poiseuille flow: periodic along the channel, given on the walls.

Central differences and forward Euler, with dt proportional to the spacing squared.
"""

import numpy as np

LX, LY = 2.0, 1.0
UMAX = 0.6
KAPPA = 0.04
DECAY = 0.5


def advance(src, c_init, c_wall, tmax, n):
    dx, dy = LX / n, LY / n
    x = dx * np.arange(n)
    y = dy * np.arange(n + 1)
    X, Y = np.meshgrid(x, y[1:-1], indexing="ij")
    vel = 4 * UMAX * Y * (1 - Y)

    # Well inside the diffusive and the advective limit.
    limit = min(0.125 / (KAPPA * (dx**-2 + dy**-2)), KAPPA / UMAX**2)
    nsteps = int(np.ceil(tmax / limit))
    dt = tmax / nsteps

    c = np.array(c_init(*np.meshgrid(x, y, indexing="ij")), dtype=float)
    for it in range(nsteps):
        t = it * dt
        cc = c[:, 1:-1]
        ce, cw = np.roll(cc, -1, axis=0), np.roll(cc, 1, axis=0)
        cx = (ce - cw) / (2 * dx)
        cxx = (ce - 2 * cc + cw) / dx**2
        cyy = (c[:, 2:] - 2 * cc + c[:, :-2]) / dy**2
        c[:, 1:-1] = cc + dt * (-vel * cx + KAPPA * (cxx + cyy) - DECAY * cc + src(X, Y, t))
        c[:, 0] = c_wall(x, y[0], t + dt)
        c[:, -1] = c_wall(x, y[-1], t + dt)
    return x, y, c

"""Fisher-KPP invasion of a closed habitat whose quality varies.

Cell-centred finite volumes. Crank-Nicolson for dispersal, with a predictor and
a corrector for growth.
"""

import numpy as np
from scipy.linalg import lu_factor, lu_solve

WIDTH = 3.0
DISPERSAL = 0.12
RATE = 1.4
CAPACITY = 1.25
PATCHINESS = 0.3


def growth(u, x):
    return RATE * (1 + PATCHINESS * np.cos(2 * x)) * u * (1 - u / CAPACITY)


def invade(source, initial, t_end, ncells):
    edges, dx = np.linspace(0, WIDTH, ncells + 1, retstep=True)
    xc = 0.5 * (edges[1:] + edges[:-1])
    nt = ncells
    dt = t_end / nt

    flux = np.eye(ncells, k=1) - 2 * np.eye(ncells) + np.eye(ncells, k=-1)
    flux[0, 0] = -1  # nothing crosses the two walls
    flux[-1, -1] = -1
    half = 0.5 * dt * DISPERSAL / dx**2 * flux
    lu = lu_factor(np.eye(ncells) - half)

    u = initial(xc)
    for m in range(nt):
        base = u + half @ u
        g_old = growth(u, xc) + source(xc, m * dt)
        guess = lu_solve(lu, base + dt * g_old)
        g_new = growth(guess, xc) + source(xc, (m + 1) * dt)
        u = lu_solve(lu, base + 0.5 * dt * (g_old + g_new))
    return xc, u

"""A puff of settling, decaying dust in a sheared wind, on a grid stretched towards the ground.

Central differences on uneven points, not in flux form, and the Crank-Nicolson method.
The domain is periodic along the wind; the ground and the top keep their first values.
"""

import sys

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

LENGTH, TOP = 3000.0, 400.0  # m
WIND, ROUGHNESS = 1.5, 20.0  # m/s, m
KX = 120.0  # m^2/s
K0, K1 = 2.0, 0.04  # the vertical diffusivity is K0 + K1 y
SETTLING = 0.12  # m/s
DECAY = 1.5e-3  # 1/s
STRETCH = 2.2
T_END = 240.0  # s
FRAMES = 24


def vertical(y):
    """First and second derivatives from the parabola through three points."""
    a, b = np.diff(y)[:-1], np.diff(y)[1:]

    def matrix(below, above):
        bands = [np.r_[below, 0], np.r_[0, -below - above, 0], np.r_[0, above]]
        return sparse.diags(bands, [-1, 0, 1])

    first = matrix(-b / (a * (a + b)), a / (b * (a + b)))
    second = matrix(2 / (a * (a + b)), 2 / (b * (a + b)))
    return first, second


def main(n):
    dx = LENGTH / n
    x = np.arange(n) * dx
    y = TOP * np.sinh(STRETCH * np.linspace(0, 1, n + 1)) / np.sinh(STRETCH)
    same = sparse.eye(n)
    shift = sparse.eye(n, k=1) + sparse.eye(n, k=1 - n)
    d_x = sparse.kron(sparse.eye(n + 1), (shift - shift.T) / (2 * dx))
    d_xx = sparse.kron(sparse.eye(n + 1), (shift + shift.T - 2 * same) / dx**2)
    d_y, d_yy = (sparse.kron(d, same) for d in vertical(y))
    xx, yy = (a.ravel() for a in np.meshgrid(x, y))
    one = sparse.eye(xx.size)
    operator = -sparse.diags(WIND * np.log(1 + yy / ROUGHNESS)) @ d_x + KX * d_xx
    operator += sparse.diags(K0 + K1 * yy) @ d_yy + K1 * d_y
    operator += SETTLING * d_y - DECAY * one
    operator = sparse.diags(1.0 * ((yy > 0) & (yy < yy.max()))) @ operator
    steps = max(1, n // 16)
    dt = T_END / FRAMES / steps
    theta = 0.5
    solve = splu((one - theta * dt * operator).tocsc(), permc_spec="MMD_AT_PLUS_A").solve
    explicit = (one + (1 - theta) * dt * operator).tocsr()
    c = 5e-6 * np.exp(-(((xx - 1100) / 330) ** 2) - ((yy - 140) / 50) ** 2)  # kg/m^3
    for frame in range(FRAMES + 1):
        for _ in range(steps if frame else 0):
            c = solve(explicit @ c)
        t = frame * T_END / FRAMES
        np.savez(f"puff_{frame:03d}.npz", t=t, x=x, y=y, c=c.reshape(n + 1, n))


if __name__ == "__main__":
    main(int(sys.argv[1]))

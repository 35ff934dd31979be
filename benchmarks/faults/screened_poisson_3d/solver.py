"""A screened potential in a layered, anisotropic box, solved with sine transforms."""

import numpy as np
from scipy.fft import dstn, idstn

SIZE = (1.0, 1.0, 0.5)
EPS_PLANE = 2.0
EPS_NORMAL = 0.7
DEBYE_LENGTH = 0.4


def potential(charge, boundary, n):
    x, y, z = (np.linspace(0, side, n + 1) for side in SIZE)
    hx, hy, hz = (side / n for side in SIZE)
    grid = np.meshgrid(x, y, z, indexing="ij")
    cx, cy, cz = EPS_PLANE / hx**2, EPS_PLANE / hy**2, EPS_NORMAL / hz**2
    phi = np.array(boundary(*grid), dtype=float)

    # Move the known values on the six faces to the right-hand side.
    b = np.array(charge(*grid)[1:-1, 1:-1, 1:-1], dtype=float)
    b[0, :, :] += cx * phi[0, 1:-1, 1:-1]
    b[-1, :, :] += cx * phi[-1, 1:-1, 1:-1]
    b[:, 0, :] += cy * phi[1:-1, 0, 1:-1]
    b[:, -1, :] += cy * phi[1:-1, -1, 1:-1]
    b[:, :, 0] += cz * phi[1:-1, 1:-1, 0]
    b[:, :, -1] += cz * phi[1:-1, 1:-1, -1]

    modes = 2 - 2 * np.cos(np.pi * np.arange(1, n) / n)
    mx, my, mz = np.meshgrid(modes, modes, modes, indexing="ij", sparse=True)
    eigenvalues = cx * mx + cy * my + cz * mz + 1 / DEBYE_LENGTH**2
    phi[1:-1, 1:-1, 1:-1] = idstn(dstn(b, type=1) / eigenvalues, type=1)
    return x, y, z, phi

"""Steady head in a leaky, anisotropic aquifer that thickens to the east.

Block-centred finite volumes, with the head given on all four sides. SI units.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

EAST, NORTH = 1200.0, 800.0  # m
TX, TY = 4.6e-3, 1.8e-3  # transmissivity at x = 0, m^2/s
THICKENING = 5e-4  # 1/m
LEAKANCE = 2.5e-8  # 1/s
RIVER_STAGE = 12.0  # m


def heads(recharge, fixed_head, n):
    delr, delc = EAST / n, NORTH / n
    xf = delr * np.arange(n + 1)
    x = xf[:-1] + delr / 2
    y = delc * (np.arange(n) + 0.5)
    X, Y = np.meshgrid(x, y, indexing="ij")

    # Conductances per unit area. An outer face is half a block from its centre.
    cr = np.outer(TX * (1 + THICKENING * xf), np.ones(n)) / delr**2
    cc = np.outer(TY * (1 + THICKENING * x), np.ones(n + 1)) / delc**2
    cr[[0, -1], :] *= 2
    cc[:, [0, -1]] *= 2

    rhs = recharge(X, Y) + LEAKANCE * RIVER_STAGE
    rhs[0, :] += cr[0, :] * fixed_head(0.0, y)
    rhs[-1, :] += cr[-1, :] * fixed_head(EAST, y)
    rhs[:, 0] += cc[:, 0] * fixed_head(x, 0.0)
    rhs[:, -1] += cc[:, -1] * fixed_head(x, NORTH)

    diagonal = cr[:-1] + cr[1:] + cc[:, :-1] + cc[:, 1:] + LEAKANCE
    to_east = cr[1:-1].ravel()
    to_north = np.pad(cc[:, 1:-1], ((0, 0), (0, 1))).ravel()[:-1]
    upper = sp.diags([to_north, to_east], [1, n], shape=(n * n, n * n))
    A = sp.diags(diagonal.ravel()) - upper - upper.T
    return x, y, spsolve(A.tocsc(), rhs.ravel()).reshape(n, n)

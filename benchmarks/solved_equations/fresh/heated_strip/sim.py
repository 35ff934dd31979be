"""The steady temperature of a steel strip that moves under a burner, in SI units.

Its conductivity grows with temperature, it loses heat by convection and radiation, and its edges
are at room temperature. Five-point differences on nodes, solved by a quasi-Newton iteration.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

LENGTH, WIDTH, THICKNESS = 0.15, 0.1, 2.0e-3
CONDUCTIVITY = 15.0
SLOPE = 1.0e-3
CAPACITY = 4.0e6
SPEED = 2.0e-4
FILM = 30.0
EMISSIVITY = 0.8
STEFAN = 5.670374e-8
BURNER = 9.0e4
ROOM = 300.0
TOLERANCE = 1e-9


def conductivity(temp):
    return CONDUCTIVITY * (1 + SLOPE * (temp - ROOM))


def imbalance(temp, x, y, h):
    """The net heating of the inner nodes, in W/m^2."""
    k = conductivity(temp)
    flux_x = (k[1:-1, 1:] + k[1:-1, :-1]) / 2 * np.diff(temp[1:-1], axis=1) / h
    flux_y = (k[1:, 1:-1] + k[:-1, 1:-1]) / 2 * np.diff(temp[:, 1:-1], axis=0) / h
    conduction = THICKNESS * (np.diff(flux_x, axis=1) + np.diff(flux_y, axis=0)) / h
    gradient = (temp[1:-1, 2:] - temp[1:-1, :-2]) / (2 * h)
    transport = CAPACITY * THICKNESS * SPEED * gradient
    inner = temp[1:-1, 1:-1]
    convection = FILM * (inner - ROOM)
    radiation = EMISSIVITY * STEFAN * (inner**4 - ROOM**4)
    flame = BURNER * np.exp(-((x - 0.06) ** 2 + (y - 0.045) ** 2) / 0.025**2)
    return conduction - transport - convection - radiation + flame


def jacobian(temp, h):
    """The factors of an approximate derivative of the imbalance."""
    inner = temp[1:-1, 1:-1]
    ny, nx = inner.shape

    def band(size, *values):
        return sparse.diags(values, [-1, 0, 1], shape=(size, size), dtype=float)

    laplacian = sparse.kronsum(band(nx, 1, -2, 1), band(ny, 1, -2, 1)) / h**2
    along_x = sparse.kron(sparse.eye(ny), band(nx, -1, 0, 1)) / (2 * h)
    matrix = THICKNESS * laplacian @ sparse.diags(conductivity(inner).ravel())
    matrix -= along_x * (SPEED * THICKNESS * CAPACITY)
    matrix -= sparse.diags(FILM + 4 * EMISSIVITY * STEFAN * inner.ravel() ** 3)
    return splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A")


def run(n):
    h = WIDTH / n
    xs, ys = np.arange(round(LENGTH / h) + 1) * h, np.arange(n + 1) * h
    x, y = np.meshgrid(xs[1:-1], ys[1:-1])
    temp = np.full((ys.size, xs.size), ROOM)
    for iteration in range(500):
        if iteration < 5:
            factors = jacobian(temp, h)
        change = -factors.solve(imbalance(temp, x, y, h).ravel()).reshape(x.shape)
        temp[1:-1, 1:-1] += 0.8 * change
        if abs(change).max() < TOLERANCE:
            return {"x": xs, "y": ys, "T": temp}
    raise RuntimeError("the iteration did not converge")

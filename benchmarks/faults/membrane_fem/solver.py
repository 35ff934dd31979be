"""A membrane of varying tension on an elastic bed: linear triangles on scattered nodes."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.linalg import spsolve
from scipy.spatial import Delaunay

TENSION = 1.5
BED = 6.0


def mesh(n):
    axis = np.linspace(0, 1, n + 1)
    points = np.array(np.meshgrid(axis, axis)).reshape(2, -1).T
    rim = ((points == 0) | (points == 1)).any(axis=1)
    points[~rim] += np.random.default_rng(7).uniform(-0.2, 0.2, ((n - 1) ** 2, 2)) / n
    return points, Delaunay(points).simplices, rim


def deflection(load, boundary, n):
    points, cells, rim = mesh(n)
    x, y = points.T
    corners = points[cells]
    edges = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    area = 0.5 * np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    xc, yc = corners.mean(axis=1).T
    tension = TENSION * (1 + 0.5 * xc * yc)

    stiffness = np.einsum("e,eik,ejk->eij", tension / (4 * area), edges, edges)
    mass = area[:, None, None] * (np.ones((3, 3)) + np.eye(3)) / 12
    rows, cols = np.repeat(cells, 3, axis=1).ravel(), np.tile(cells, 3).ravel()
    matrix = coo_matrix(((stiffness + BED * mass).ravel(), (rows, cols))).tocsr()
    force = np.bincount(cells.ravel(), np.repeat(load(xc, yc) * area / 3, 3))

    w = np.zeros(len(points))
    w[rim] = boundary(x[rim], y[rim])
    free = ~rim
    w[free] = spsolve(matrix[free][:, free], (force - matrix @ w)[free])
    return x, y, w

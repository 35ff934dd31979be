"""Heat in an elliptic plate with a hole: linear triangles and the Crank-Nicolson method.

The conductivity is graded, a torch heats one spot, and the faces lose heat to the air.
The rim and the hole are insulated.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay

A, B = 0.10, 0.07  # half axes, m
HOLE, RADIUS = np.array([0.035, 0.005]), 0.02  # m
CAPACITY = 3.6e6  # J/(m^3 K)
K0 = 45.0  # W/(m K)
LOSS = 2.0e4  # W/(m^3 K)
AIR = 293.0  # K
TORCH = 4.0e6  # W/m^3
T_END = 60.0  # s
FRAMES = 24


def mesh(n):
    """Triangles of size 2 A / n, from a shaken lattice and points on the two boundaries."""
    size = 2 * A / n
    i, j = np.mgrid[-n:n, -n:n].reshape(2, -1)
    inner = size * np.column_stack([i + 0.5 * (j % 2), np.sqrt(0.75) * j])
    inner += np.random.default_rng(n).uniform(-0.2, 0.2, inner.shape) * size
    keep = np.hypot(*(inner / [A - 0.6 * size, B - 0.6 * size]).T) < 1
    keep &= np.hypot(*(inner - HOLE).T) > RADIUS + 0.6 * size

    def ring(length):
        angle = np.linspace(0, 2 * np.pi, int(length / size) + 1, endpoint=False)
        return np.column_stack([np.cos(angle), np.sin(angle)])

    hole = HOLE + RADIUS * ring(2 * np.pi * RADIUS)
    points = np.vstack([hole, [A, B] * ring(np.pi * (A + B)), inner[keep]])
    cells = Delaunay(points).simplices
    return points, cells[(cells >= len(hole)).any(axis=1)]


def assemble(points, cells):
    corners = points[cells]
    edge = np.roll(corners, -2, 1) - np.roll(corners, -1, 1)
    area = 0.5 * (edge[:, 0, 0] * edge[:, 1, 1] - edge[:, 0, 1] * edge[:, 1, 0])
    gx, gy = -edge[..., 1] / (2 * area[:, None]), edge[..., 0] / (2 * area[:, None])
    x, y = corners.mean(axis=1).T
    k = K0 * (1 + 4 * x + 60 * y**2)
    kxx = np.einsum("e,ei,ej->eij", k * area, gx, gx)
    kyy = np.einsum("e,ei,ej->eij", k * area, gy, gy)
    mass = area[:, None, None] * (1 + np.eye(3)) / 12
    index = np.repeat(cells, 3, 1).ravel(), np.tile(cells, 3).ravel()
    return [sparse.csc_matrix((local.ravel(), index)) for local in (mass, kxx + kyy)]


def main(n):
    points, cells = mesh(n)
    mass, stiffness = assemble(points, cells)
    x, y = points.T
    torch = TORCH * np.exp(-((x + 0.035) ** 2 + (y - 0.015) ** 2) / 0.025**2)
    load = mass @ (torch + LOSS * AIR)
    operator = stiffness + LOSS * mass
    steps = max(1, n // 12)
    dt = T_END / FRAMES / steps
    theta = 0.5
    solve = splu(CAPACITY * mass + theta * dt * operator).solve
    explicit = CAPACITY * mass - (1 - theta) * dt * operator
    temperature = 380 + 40 * np.sin(30 * x + 0.5) * np.cos(40 * y - 0.6)

    grid = f"ASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS {len(points)} double\n"
    grid += "".join(f"{a:.12g} {b:.12g} 0\n" for a, b in points.tolist())
    grid += f"CELLS {len(cells)} {4 * len(cells)}\n"
    grid += "".join(f"3 {a} {b} {c}\n" for a, b, c in cells.tolist())
    grid += f"CELL_TYPES {len(cells)}\n" + "5\n" * len(cells)
    grid += f"POINT_DATA {len(points)}\nSCALARS T double 1\nLOOKUP_TABLE default\n"
    for frame in range(FRAMES + 1):
        for _ in range(steps if frame else 0):
            temperature = solve(explicit @ temperature + dt * load)
        title = f"# vtk DataFile Version 3.0\nplate, time={frame * T_END / FRAMES:.10g}\n"
        values = "".join(f"{value:.10g}\n" for value in temperature.tolist())
        Path(f"plate_{frame:03d}.vtk").write_text(title + grid + values)


if __name__ == "__main__":
    main(int(sys.argv[1]))

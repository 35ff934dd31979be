"""Heat in a plate whose right wall is insulated, by explicit finite differences."""

import numpy as np

WIDTH, HEIGHT = 1.5, 1.0
DIFFUSIVITY = 0.1


def solve(source, initial, boundary, t_end, n):
    x, dx = np.linspace(0, WIDTH, n + 1, retstep=True)
    y, dy = np.linspace(0, HEIGHT, n + 1, retstep=True)
    X, Y = x[:, None], y[None, :]
    steps = int(np.ceil(5 * DIFFUSIVITY * t_end / min(dx, dy) ** 2))
    dt = t_end / steps
    T = initial(X, Y)
    for step in range(steps):
        ghosted = np.vstack([T, T[-2]])  # a mirror image beyond the insulated wall
        along_x = np.diff(ghosted, 2, axis=0)[:, 1:-1] / dx**2
        along_y = np.diff(T, 2, axis=1)[1:] / dy**2
        T[1:, 1:-1] += dt * (DIFFUSIVITY * (along_x + along_y) + source(X, Y, step * dt)[1:, 1:-1])
        walls = boundary(X, Y, (step + 1) * dt)
        T[0], T[:, 0], T[:, -1] = walls[0], walls[:, 0], walls[:, -1]
    return x, y, T

"""Heat in a graded rod that cools to its surroundings, with backward Euler.

The temperature is given at the left end, and its gradient at the right.
"""

import numpy as np
from scipy.linalg import solve_banded

LENGTH = 2.0
K0 = 0.3
GRADING = 0.5
COOLING = 0.8


def conductivity(x):
    return K0 * (1 + GRADING * x)


def solve(source, initial, boundary, gradient, t_end, n, n_steps):
    x, dx = np.linspace(0, LENGTH, n + 1, retstep=True)
    dt = t_end / n_steps
    faces = conductivity(x[:-1] + dx / 2) * dt / dx**2
    bands = np.zeros((3, n + 1))
    bands[0, 2:] = -faces[1:]
    bands[1, 1:-1] = 1 + dt * COOLING + faces[:-1] + faces[1:]
    bands[2, :-2] = -faces[:-1]
    bands[1, 0] = 1
    # The last node owns half a cell.
    wall = 2 * faces[-1]
    bands[1, -1] = 1 + dt * COOLING + wall
    bands[2, -2] = -wall

    u = initial(x)
    for step in range(1, n_steps + 1):
        t = step * dt
        rhs = u + dt * source(x, t)
        rhs[0] = boundary(x[0], t)
        rhs[-1] += 2 * dt / dx * conductivity(x[-1]) * gradient(x[-1], t)
        u = solve_banded((1, 1), bands, rhs)
    return x, u

"""A general explicit Runge-Kutta driver, with the tableau of Kutta's 3/8 rule."""

import numpy as np


class ThreeEighths:
    nodes = (0, 1 / 3, 2 / 3, 1)
    matrix = ((), (1 / 3,), (-1 / 3, 1), (1, -1, 1))
    weights = (1 / 8, 3 / 8, 3 / 8, 1 / 8)

    def step(self, fun, t, y, h):
        slopes = []
        for c, row in zip(self.nodes, self.matrix, strict=False):
            increment = sum(a * k for a, k in zip(row, slopes, strict=False))
            slopes.append(np.asarray(fun(t + c * h, y + h * increment)))
        return y + h * sum(b * k for b, k in zip(self.weights, slopes, strict=False))


def odeint(fun, t_span, y0, n):
    grid, h = np.linspace(*t_span, n + 1, retstep=True)
    method = ThreeEighths()
    y = np.array(y0, dtype=float)
    for t in grid[:-1]:
        y = method.step(fun, t, y, h)
    return y

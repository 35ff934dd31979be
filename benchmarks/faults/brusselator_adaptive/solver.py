"""The Brusselator, with the embedded Cash-Karp pair and step-size control."""

import numpy as np

A, B = 1.2, 3.1

NODES = [0, 1 / 5, 3 / 10, 3 / 5, 1, 7 / 8]
TABLEAU = [
    [],
    [1 / 5],
    [3 / 40, 9 / 40],
    [3 / 10, -9 / 10, 6 / 5],
    [-11 / 54, 5 / 2, -70 / 27, 35 / 27],
    [1631 / 55296, 175 / 512, 575 / 13824, 44275 / 110592, 253 / 4096],
]
FIFTH = np.array([37 / 378, 0, 250 / 621, 125 / 594, 0, 512 / 1771])
FOURTH = np.array([2825 / 27648, 0, 18575 / 48384, 13525 / 55296, 277 / 14336, 1 / 4])


def rates(x, y):
    dx = A + x * x * y - (B + 1) * x
    dy = B * x - x * x * y
    return np.array([dx, dy])


def solve(source, y0, t_end, tol):
    t, h = 0.0, t_end / 100
    state = np.array(y0, dtype=float)
    k = np.zeros((6, 2))
    while t < t_end:
        last = h >= t_end - t
        h = min(h, t_end - t)
        for i, row in enumerate(TABLEAU):
            k[i] = rates(*(state + h * np.dot(row, k[:i]))) + source(t + NODES[i] * h)
        error = np.max(np.abs(h * (FIFTH - FOURTH) @ k) / (1 + np.abs(state))) / tol
        if error <= 1:
            state = state + h * FIFTH @ k
            t = t_end if last else t + h
        h *= min(4.0, max(0.2, 0.9 * (error + 1e-12) ** -0.2))
    return state

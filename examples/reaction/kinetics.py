"""Robertson's stiff reactions, by the two-step backward differentiation formula."""

import numpy as np

K1, K2, K3 = 0.04, 3e7, 1e4
STOICHIOMETRY = np.array([[-1, 0, 1], [1, -1, -1], [0, 1, 0]])


def production(y):
    a, b, c = y
    return STOICHIOMETRY @ [K1 * a, K2 * b * b, K3 * b * c]


def jacobian(y):
    _, b, c = y
    return STOICHIOMETRY @ [[K1, 0, 0], [0, 2 * K2 * b, 0], [0, K3 * c, K3 * b]]


def implicit(y, known, weight):
    """Solve y = known + weight * production(y) by Newton's method."""
    for _ in range(40):
        residual = y - known - weight * production(y)
        change = np.linalg.solve(np.eye(3) - weight * jacobian(y), residual)
        y = y - change
        if np.all(np.abs(change) <= 1e-12 * np.abs(y)):
            break
    return y


def integrate(source, y0, t_end, n_steps):
    h = t_end / n_steps
    before, y = y0, implicit(y0, y0 + h * source(h), h)
    for step in range(2, n_steps + 1):
        known = (4 * y - before + 2 * h * source(step * h)) / 3
        before, y = y, implicit(y, known, 2 * h / 3)
    return y

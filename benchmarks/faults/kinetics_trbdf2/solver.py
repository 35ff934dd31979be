"""Fast dimerisation 2A <-> B with slow decay of B: TR-BDF2 with Newton iteration."""

import numpy as np

K_FORWARD = 500.0
K_REVERSE = 1000.0
K_DECAY = 0.7
# One row for each species, one column for each reaction.
STOICHIOMETRY = np.array([[-2, 2, 0], [1, -1, -1]])
GAMMA = 2 - np.sqrt(2)


def production(c):
    return STOICHIOMETRY @ [K_FORWARD * c[0] ** 2, K_REVERSE * c[1], K_DECAY * c[1]]


def jacobian(c):
    return STOICHIOMETRY @ [[2 * K_FORWARD * c[0], 0], [0, K_REVERSE], [0, K_DECAY]]


def newton(c, known, weight):
    """Solve c = known + weight * production(c), starting from c."""
    for _ in range(25):
        residual = c - known - weight * production(c)
        change = np.linalg.solve(np.eye(2) - weight * jacobian(c), residual)
        c = c - change
        if np.abs(change).max() < 1e-13:
            break
    return c


def react(feed, c0, t_end, n_steps):
    h = t_end / n_steps
    w = GAMMA * h / 2
    c = np.array(c0, dtype=float)
    for n in range(n_steps):
        t = n * h
        known = c + w * (production(c) + feed(t) + feed(t + GAMMA * h))
        inner = newton(c, known, w)
        known = (inner - (1 - GAMMA) ** 2 * c) / (GAMMA * (2 - GAMMA))
        c = newton(inner, known + w * feed(t + h), w)
    return c

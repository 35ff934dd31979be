"""Heat on a ring, by forward Euler."""

import numpy as np


def simulate(n, diffusivity=0.1):
    x = (np.arange(n) + 0.5) / n
    u, steps = np.sin(2 * np.pi * x), n * n // 16
    snapshots = [{"t": 0.0, "x": x, "u": u}]
    for t in (0.1, 0.2):
        for _ in range(steps):
            u = u + diffusivity * 0.1 / steps * n * n * (np.roll(u, 1) - 2 * u + np.roll(u, -1))
        snapshots.append({"t": t, "x": x, "u": u})
    return snapshots


def table():
    return {"mode": [1, 2, 3], "rate": [0.1 * (2 * np.pi * k) ** 2 for k in (1, 2, 3)]}

"""A dam that breaks in a canal, by finite volumes. It knows nothing of physverify."""

import numpy as np

GRAVITY = 9.81


def rate(state, dx):
    """Rusanov's flux between states with van Leer's slopes."""
    padded = np.pad(state, ((0, 0), (2, 2)), "edge")
    behind, ahead = np.diff(padded)[:, :-1], np.diff(padded)[:, 1:]
    is_smooth = behind * ahead > 0
    half = is_smooth * behind * ahead / np.where(is_smooth, behind + ahead, 1)
    left, right = (padded[:, 1:-1] + half)[:, :-1], (padded[:, 1:-1] - half)[:, 1:]
    fluxes = [np.array([q, q * q / h + GRAVITY * h * h / 2]) for h, q in (left, right)]
    speed = np.maximum(*(abs(q / h) + np.sqrt(GRAVITY * h) for h, q in (left, right)))
    return -np.diff(fluxes[0] + fluxes[1] - speed * (right - left)) / (2 * dx)


def simulate(n):
    """Return the depth and the discharge at 21 times."""
    dx, steps = 10 / n, n // 16
    x = dx * (np.arange(n) + 0.5)
    state, dt, snapshots = np.array([np.where(x < 5, 2.0, 1.0), 0 * x]), 0.04 / steps, []
    for frame in range(21):
        snapshots.append({"t": 0.04 * frame, "x": x, "h": state[0], "q": state[1]})
        for _ in range(steps):
            middle = state + dt * rate(state, dx)
            state = (state + middle + dt * rate(middle, dx)) / 2
    return snapshots

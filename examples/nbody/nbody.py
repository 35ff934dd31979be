"""Gravitating bodies in a plane, by the kick-drift-kick leapfrog."""

import numpy as np

G = 1.0
MASSES = np.array([1.0, 0.3, 0.1])


def accelerations(positions):
    apart = positions[None, :] - positions[:, None]
    distances = np.linalg.norm(apart, axis=2) + np.eye(len(MASSES))
    return G * (MASSES[None, :, None] * apart / distances[..., None] ** 3).sum(axis=1)


def leapfrog(state, t_end, n_steps):
    positions, velocities = np.reshape(state, (2, -1, 2))
    h = t_end / n_steps
    for _ in range(n_steps):
        velocities = velocities + h / 2 * accelerations(positions)
        positions = positions + h * velocities
        velocities = velocities + h / 2 * accelerations(positions)
    return positions, velocities

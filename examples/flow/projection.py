"""Incompressible flow in a closed box: a staggered grid, and a projection at each stage."""

import math

import numpy as np

NU = 0.02


def solve(source, initial, t_end, n):
    h = 1 / n
    faces, centres = np.arange(n + 1) * h, (np.arange(n) + 0.5) * h
    at_u, at_v = (faces[1:-1, None], centres), (centres[:, None], faces[1:-1])
    modes = np.cos(np.pi * np.outer(centres, np.arange(n)))  # those of the pressure's Laplacian
    modes /= np.linalg.norm(modes, axis=0)
    along = -((2 * np.sin(np.pi * np.arange(n) * h / 2) / h) ** 2)
    eigenvalues = along[:, None] + along
    eigenvalues[0, 0] = np.inf

    def with_walls(u, v):
        return np.pad(u, ((1, 1), (0, 0))), np.pad(v, ((0, 0), (1, 1)))

    def projected(u, v, dt):
        wide_u, wide_v = with_walls(u, v)
        divergence = (np.diff(wide_u, axis=0) + np.diff(wide_v, axis=1)) / h
        p = modes @ (modes.T @ divergence @ modes / eigenvalues) @ modes.T / dt
        return u - dt * np.diff(p, axis=0) / h, v - dt * np.diff(p, axis=1) / h, p

    def forces(t, u, v):
        u, v = with_walls(u, v)
        # Ghost cells of the opposite sign make the fluid stick to the walls.
        tall, broad = np.hstack([-u[:, :1], u, -u[:, -1:]]), np.vstack([-v[:1], v, -v[-1:]])
        uv = (tall[:, 1:] + tall[:, :-1]) * (broad[1:] + broad[:-1]) / 4
        uu, vv = (u[1:] + u[:-1]) ** 2 / 4, (v[:, 1:] + v[:, :-1]) ** 2 / 4
        carried_u = (np.diff(uu, axis=0) + np.diff(uv[1:-1], axis=1)) / h
        carried_v = (np.diff(uv[:, 1:-1], axis=0) + np.diff(vv, axis=1)) / h
        viscous_u = (np.diff(u, 2, axis=0) + np.diff(tall[1:-1], 2, axis=1)) / h**2
        viscous_v = (np.diff(broad[:, 1:-1], 2, axis=0) + np.diff(v, 2, axis=1)) / h**2
        return (
            NU * viscous_u - carried_u + source(*at_u, t)[0],
            NU * viscous_v - carried_v + source(*at_v, t)[1],
        )

    steps = math.ceil(t_end / min(0.2 * h, 0.2 * h**2 / NU))
    dt = t_end / steps
    u, v, p = projected(initial(*at_u)[0], initial(*at_v)[1], dt)
    for step in range(steps):
        du, dv = forces(step * dt, u, v)
        half_u, half_v, _ = projected(u + dt / 2 * du, v + dt / 2 * dv, dt / 2)
        du, dv = forces((step + 0.5) * dt, half_u, half_v)
        u, v, p = projected(u + dt * du, v + dt * dv, dt)
    u, v = with_walls(u, v)
    return {
        "u": {"x": faces, "y": centres, "values": u},
        "v": {"x": centres, "y": faces, "values": v},
        "p": {"x": centres, "y": centres, "values": p},
    }

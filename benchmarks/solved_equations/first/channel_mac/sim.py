"""Eddies in a driven channel of oil: a MAC grid, with a projection in each stage.

The channel is periodic in x and has no-slip walls in y. Arrays are indexed [y, x].
"""

import numpy as np
from scipy import fft

LENGTH, HEIGHT = 0.15, 0.1  # m
DENSITY = 900.0  # kg/m^3
VISCOSITY = 1.0e-4  # m^2/s
DRIVE = 0.05  # m/s^2
T_END = 0.6  # s
FRAMES = 30


def east(a):
    return np.roll(a, -1, 1)


def west(a):
    return np.roll(a, 1, 1)


def run(n):
    nx, ny = n, 3 * n // 4
    dx, dy = LENGTH / nx, HEIGHT / ny
    xf, yf = np.arange(nx) * dx, np.arange(ny + 1) * dy
    xc, yc = xf + dx / 2, yf[:-1] + dy / 2
    eigen = -((2 / dx * np.sin(np.pi * np.arange(nx // 2 + 1) / nx)) ** 2)
    eigen = eigen - (2 / dy * np.sin(np.pi * np.arange(ny)[:, None] / (2 * ny))) ** 2
    eigen[0, 0] = np.inf

    def rates(u, v):
        """The divergence-free accelerations, and the pressure that makes them so."""
        ug = np.vstack([-u[:1], u, -u[-1:]])
        uu = (0.5 * (u + east(u))) ** 2
        vv = (0.5 * (v[1:] + v[:-1])) ** 2
        uv = 0.25 * (ug[1:] + ug[:-1]) * (v + west(v))
        w = v[1:-1]
        lap_u = (east(u) - 2 * u + west(u)) / dx**2 + np.diff(ug, 2, 0) / dy**2
        lap_v = (east(w) - 2 * w + west(w)) / dx**2 + np.diff(v, 2, 0) / dy**2
        du = -(uu - west(uu)) / dx - np.diff(uv, 1, 0) / dy + VISCOSITY * lap_u + DRIVE
        dv = np.zeros_like(v)
        dv[1:-1] = -(east(uv) - uv)[1:-1] / dx - np.diff(vv, 1, 0) / dy + VISCOSITY * lap_v
        divergence = (east(du) - du) / dx + np.diff(dv, 1, 0) / dy
        modes = fft.rfft(fft.dct(divergence, axis=0), axis=1) / eigen
        phi = fft.idct(fft.irfft(modes, nx, axis=1), axis=0)
        du -= (phi - west(phi)) / dx
        dv[1:-1] -= np.diff(phi, 1, 0) / dy
        return du, dv, DENSITY * phi

    a, b = np.meshgrid(2 * np.pi * xf / LENGTH, np.pi * yf / HEIGHT)
    psi = 2e-3 * np.sin(b) ** 2 * (np.sin(a) + 0.6 * np.cos(2 * a + 1) * np.cos(b))
    u = np.diff(psi, 1, 0) / dy + 0.24 * (yc / HEIGHT * (1 - yc / HEIGHT))[:, None]
    v = -(east(psi) - psi) / dx
    v[[0, -1]] = 0
    steps = int(np.ceil(T_END / FRAMES / min(0.3 * dy / 0.15, 0.2 * dy**2 / VISCOSITY)))
    dt = T_END / FRAMES / steps
    snapshots = []
    for frame in range(FRAMES + 1):
        for _ in range(steps if frame else 0):
            du, dv, _ = rates(u, v)
            du, dv, _ = rates(u + dt / 2 * du, v + dt / 2 * dv)
            u, v = u + dt * du, v + dt * dv
        snapshots.append(
            {
                "t": frame * T_END / FRAMES,
                "u": {"values": u, "x": xf, "y": yc},
                "v": {"values": v, "x": xc, "y": yf},
                "p": {"values": rates(u, v)[2], "x": xc, "y": yc},
            }
        )
    return snapshots

"""Boussinesq convection between no-slip plates, periodic in x, in free-fall units.

Central differences on a MAC grid and Heun's method, with a projection in each stage.
Arrays are indexed [y, x]; v has a row on each plate.
"""

import numpy as np
from scipy import fft

NU = 0.01
KAPPA = 0.014
T_END = 3.0
FRAMES = 30


def west(a):
    return np.roll(a, 1, axis=1)


def east(a):
    return np.roll(a, -1, axis=1)


def with_walls(a, bottom, top):
    """Add ghost rows that put the given values on the plates."""
    return np.vstack([2 * bottom - a[:1], a, 2 * top - a[-1:]])


class Layer:
    def __init__(self, n):
        self.ny, self.nx, self.h = n, 3 * n // 2, 1 / n
        self.xf, self.yf = np.arange(self.nx) / n, np.arange(n + 1) / n
        self.xc, self.yc = self.xf + self.h / 2, self.yf[:-1] + self.h / 2
        kx = np.sin(np.pi * np.arange(self.nx // 2 + 1) / self.nx)
        ky = np.sin(np.pi * np.arange(n) / (2 * n))[:, None]
        self.eigenvalues = -4 * (kx**2 + ky**2) / self.h**2
        self.eigenvalues[0, 0] = np.inf

    def start(self):
        k = 2 * np.pi / (self.nx * self.h)
        x, y = np.meshgrid(self.xf, self.yf)
        psi = np.sin(np.pi * y) ** 2 * (0.03 * np.sin(k * x + 1) + 0.04 * (y - 0.3))
        x, y = np.meshgrid(self.xc, self.yc)
        temp = 1 - y + 0.25 * np.sin(np.pi * y) * np.cos(k * x)
        temp += 0.1 * np.sin(2 * np.pi * y) * np.sin(2 * k * x + 0.5)
        return np.diff(psi, axis=0) / self.h, (psi - east(psi)) / self.h, temp

    def laplacian(self, a):
        """On all rows but the first and the last."""
        mid = a[1:-1]
        return (a[2:] + a[:-2] + east(mid) + west(mid) - 4 * mid) / self.h**2

    def rates(self, u, v, temp):
        """The time derivatives of the state, and the pressure."""
        h = self.h
        ug, tg = with_walls(u, 0, 0), with_walls(temp, 1, 0)
        uu = ((u + east(u)) / 2) ** 2
        vv = ((v[1:] + v[:-1]) / 2) ** 2
        uv = (ug[1:] + ug[:-1]) * (v + west(v)) / 4
        t_face = (tg[1:] + tg[:-1]) / 2

        du = -(uu - west(uu)) / h - np.diff(uv, axis=0) / h
        du += NU * self.laplacian(ug)
        dv = np.zeros_like(v)
        dv[1:-1] -= (east(uv) - uv)[1:-1] / h
        dv[1:-1] -= np.diff(vv, axis=0) / h
        dv[1:-1] += NU * self.laplacian(v) + t_face[1:-1]

        ut = u * (temp + west(temp)) / 2
        dtemp = -(east(ut) - ut) / h - np.diff(v * t_face, axis=0) / h
        dtemp += KAPPA * self.laplacian(tg)

        divergence = (east(du) - du + np.diff(dv, axis=0)) / h
        modes = fft.rfft(fft.dct(divergence, axis=0), axis=1) / self.eigenvalues
        p = fft.idct(fft.irfft(modes, self.nx, axis=1), axis=0)
        du -= (p - west(p)) / h
        dv[1:-1] -= np.diff(p, axis=0) / h
        return (du, dv, dtemp), p

    def advance(self, state, fraction, slope):
        return [a + fraction * b for a, b in zip(state, slope, strict=True)]

    def step(self, state, dt):
        first, _ = self.rates(*state)
        second, _ = self.rates(*self.advance(state, dt, first))
        return self.advance(self.advance(state, dt / 2, first), dt / 2, second)

    def snapshot(self, state, t):
        u, v, temp = state
        _, p = self.rates(*state)
        return {
            "t": t,
            "u": {"values": u, "x": self.xf, "y": self.yc},
            "v": {"values": v, "x": self.xc, "y": self.yf},
            "p": {"values": p, "x": self.xc, "y": self.yc},
            "T": {"values": temp, "x": self.xc, "y": self.yc},
        }


def run(n):
    layer = Layer(n)
    state = layer.start()
    interval = T_END / FRAMES
    steps = int(np.ceil(interval / min(0.5 * layer.h, 0.15 * layer.h**2 / max(NU, KAPPA))))
    snapshots = [layer.snapshot(state, 0.0)]
    for frame in range(1, FRAMES + 1):
        for _ in range(steps):
            state = layer.step(state, interval / steps)
        snapshots.append(layer.snapshot(state, frame * interval))
    return snapshots

"""A falling film: the Kuramoto-Sivashinsky equation with dispersion, by Fourier and ETDRK4."""

import numpy as np

LENGTH = 32.0
GROWTH = 1.0
DISPERSION = 0.3
DAMPING = 0.8
T_END = 8.0
FRAMES = 32


def run(n):
    x = np.arange(n) * LENGTH / n
    k = 2 * np.pi / LENGTH * np.arange(n // 2 + 1)
    keep = np.arange(n // 2 + 1) < n / 3
    linear = GROWTH * k**2 + 1j * DISPERSION * k**3 - DAMPING * k**4
    steps = max(1, n // 16)
    dt = T_END / FRAMES / steps

    def nonlinear(v):
        u = np.fft.irfft(v, n)
        return -0.5j * k * np.fft.rfft(u**2) * keep

    # Means over a circle avoid the cancellation at small arguments.
    z = dt * linear[:, None] + np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
    whole, half = np.exp(dt * linear), np.exp(dt * linear / 2)
    q = dt * np.mean((np.exp(z / 2) - 1) / z, axis=1)
    f1 = dt * np.mean((-4 - z + np.exp(z) * (4 - 3 * z + z**2)) / z**3, axis=1)
    f2 = dt * np.mean((2 + z + np.exp(z) * (z - 2)) / z**3, axis=1)
    f3 = dt * np.mean((-4 - 3 * z - z**2 + np.exp(z) * (4 - z)) / z**3, axis=1)

    def step(v):
        nv = nonlinear(v)
        a = half * v + q * nv
        na = nonlinear(a)
        b = half * v + q * na
        nb = nonlinear(b)
        nc = nonlinear(half * a + q * (2 * nb - nv))
        return whole * v + f1 * nv + 2 * f2 * (na + nb) + f3 * nc

    phase = 2 * np.pi * x / LENGTH
    rows = [0.6 * np.cos(phase) + np.sin(3 * phase + 1) + 0.5 * np.cos(4 * phase)]
    v = np.fft.rfft(rows[0])
    for _ in range(FRAMES):
        for _ in range(steps):
            v = step(v)
        rows.append(np.fft.irfft(v, n))
    return {"t": np.linspace(0, T_END, FRAMES + 1), "x": x, "u": np.array(rows)}

"""Quasi-geostrophic eddies on a periodic beta plane, in SI units.

Fourier pseudo-spectral with the two-thirds rule, and classical Runge-Kutta. Usage: sim.py N
"""

import sys

import numpy as np

SIDE = 1.0e6
BETA = 2.0e-11
VISCOSITY = 1200.0
DRAG = 2.0e-7
ROSSBY_RADIUS = 1.0e5
T_END = 20 * 86400.0
FRAMES = 40
# Wave numbers along x and y, amplitude and phase of the first stream function.
MODES = [
    (1, 0, 1.5e4, 0.3),
    (1, 2, 1.0e4, 1.1),
    (2, -1, 8.0e3, 2.5),
    (0, 1, 1.2e4, 4),
    (3, 1, 4.0e3, 5),
]


def main(n):
    axis = SIDE * np.arange(n) / n
    x, y = np.meshgrid(axis, axis)
    k0 = 2 * np.pi / SIDE
    mx, my = np.meshgrid(np.fft.rfftfreq(n, 1 / n), np.fft.fftfreq(n, 1 / n))
    kx, ky = k0 * mx, k0 * my
    k2 = kx**2 + ky**2
    keep = (abs(mx) < n / 3) & (abs(my) < n / 3)
    helmholtz = -k2 - 1 / ROSSBY_RADIUS**2

    def grid(modes):
        return np.fft.irfft2(modes, (n, n))

    def rate(q):
        psi = q / helmholtz
        u, v = grid(-1j * ky * psi), grid(1j * kx * psi)
        advection = u * grid(1j * kx * q) + v * grid(1j * ky * q)
        linear = -BETA * 1j * kx * psi - VISCOSITY * k2 * q - DRAG * q
        return linear - keep * np.fft.rfft2(advection)

    def step(q, dt):
        a = rate(q)
        b = rate(q + dt / 2 * a)
        c = rate(q + dt / 2 * b)
        d = rate(q + dt * c)
        return q + dt / 6 * (a + 2 * b + 2 * c + d)

    first = sum(size * np.cos(k0 * (i * x + j * y) + phase) for i, j, size, phase in MODES)
    q = keep * helmholtz * np.fft.rfft2(first)
    steps = n // 16 + 1
    for frame in range(FRAMES + 1):
        for _ in range(steps if frame else 0):
            q = step(q, T_END / FRAMES / steps)
        fields = {"q": grid(q), "psi": grid(q / helmholtz)}
        np.savez(f"ocean_{frame:03d}.npz", t=T_END * frame / FRAMES, x=axis, y=axis, **fields)


if __name__ == "__main__":
    main(int(sys.argv[1]))

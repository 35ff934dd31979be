"""A two-level atom in a femtosecond pulse: Strang splitting, in the rotating frame."""

import numpy as np

FS = 1e-15
RABI = 0.9 / FS  # peak Rabi frequency, rad/s
DETUNING = 0.35 / FS  # rad/s
PULSE = 8 * FS


def envelope(t):
    return np.sin(np.pi * t / PULSE) ** 2


def evolve(psi0, t_end, n_steps):
    dt = t_end / n_steps
    psi = np.array(psi0, dtype=complex)
    half_phase = np.array([1, np.exp(1j * DETUNING * dt / 2)])
    for n in range(n_steps):
        angle = 0.5 * RABI * envelope((n + 0.5) * dt) * dt
        c, s = np.cos(angle), -1j * np.sin(angle)
        psi = half_phase * psi
        psi = np.array([[c, s], [s, c]]) @ psi
        psi = half_phase * psi
    return psi

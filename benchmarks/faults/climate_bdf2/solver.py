"""Two-layer energy balance model: a mixed layer over a deep ocean.

BDF2 with Newton's method, started by one backward Euler step. SI units.
"""

import numpy as np

solar = 1361.0
albedo = 0.3
emissivity = 0.61
stefan = 5.67e-8
exchange = 0.73
c_mixed = 2.9e8
c_deep = 3.3e9


def tendency(T):
    absorbed = solar * (1 - albedo) / 4
    emitted = emissivity * stefan * T[0] ** 4
    uptake = exchange * (T[0] - T[1])
    return np.array([(absorbed - emitted - uptake) / c_mixed, uptake / c_deep])


def jacobian(T):
    feedback = 4 * emissivity * stefan * T[0] ** 3
    J = np.array([[-feedback - exchange, exchange], [exchange, -exchange]])
    return J / np.array([[c_mixed], [c_deep]])


def implicit(known, gain, forcing):
    """Solve T = known + gain * (tendency(T) + forcing)."""
    T = known.copy()
    for _ in range(30):
        residual = T - known - gain * (tendency(T) + forcing)
        change = np.linalg.solve(np.eye(2) - gain * jacobian(T), residual)
        T -= change
        if abs(change).max() < 1e-12:
            break
    return T


def run_model(forcing, T_init, duration, nt):
    dt = duration / nt
    old = np.array(T_init, dtype=float)
    now = implicit(old, dt, forcing(dt))
    for it in range(1, nt):
        extra = forcing((it + 1) * dt)
        old, now = now, implicit((4 * now - old) / 3, 2 * dt / 3, extra)
    return now

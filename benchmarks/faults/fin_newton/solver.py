"""Steady temperature of a steel pin fin that loses heat by convection and radiation.

The base temperature and the gradient at the tip are given. Finite differences
with a ghost node, and Newton's method.
"""

import numpy as np
from scipy.linalg import solve_banded

length = 0.08  # m
diameter = 0.006  # m
k_steel = 45.0  # W/(m K)
h_air = 25.0  # W/(m^2 K)
emiss = 0.8
sigma_sb = 5.67e-8  # W/(m^2 K^4)
T_air = 293.15  # K


def loss(T):
    return 4 / diameter * (h_air * (T - T_air) + emiss * sigma_sb * (T**4 - T_air**4))


def fin_profile(heating, T_given, dTdx_given, N):
    x = np.linspace(0.0, length, N + 1)
    dx = x[1] - x[0]
    cond = k_steel / dx**2
    T_base = float(T_given(x[0]))
    slope = float(dTdx_given(x[-1]))
    q = heating(x[1:])

    T = np.full(N, T_base)  # nodes 1 to N
    for _ in range(60):
        ghost = T[-2] + 2 * dx * slope
        ext = np.concatenate(([T_base], T, [ghost]))
        F = cond * np.diff(ext, 2) - loss(T) + q
        ab = np.full((3, N), cond)
        ab[1] = -2 * cond - (loss(T + 0.01) - loss(T - 0.01)) / 0.02
        ab[2, -2] = 2 * cond
        dT = solve_banded((1, 1), ab, -F)
        T += dT
        if np.abs(dT).max() < 1e-9:
            break
    return x, np.concatenate(([T_base], T))

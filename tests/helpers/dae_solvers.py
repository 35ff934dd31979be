"""Solvers of M y' = F(t, y), where M is 1 for the first unknowns and 0 for the rest."""

import numpy as np

ROOT_SIX = 6**0.5
RADAU = np.array(
    [
        [(88 - 7 * ROOT_SIX) / 360, (296 - 169 * ROOT_SIX) / 1800, (-2 + 3 * ROOT_SIX) / 225],
        [(296 + 169 * ROOT_SIX) / 1800, (88 + 7 * ROOT_SIX) / 360, (-2 - 3 * ROOT_SIX) / 225],
        [(16 - ROOT_SIX) / 36, (16 + ROOT_SIX) / 36, 1 / 9],
    ]
)


def newton(residual, guess):
    for _ in range(30):
        miss, nudges = residual(guess), np.diag(1e-7 * (np.abs(guess) + 1e-2))
        jacobian = np.transpose([(residual(guess + d) - miss) / d.sum() for d in nudges])
        step = np.linalg.solve(jacobian, miss)
        guess = guess - step
        if np.abs(step).max() < 1e-9 * np.abs(guess).max():
            break
    return guess


def bdf2(f, y0, t_end, n_steps, driven, lag=0.0):
    mass, h = np.arange(y0.size) < driven, t_end / n_steps
    old, now = y0, radau(f, y0, h, 1, driven)
    for k in range(2, n_steps + 1):

        def residual(y, old=old, now=now, t=(k - lag) * h):
            return mass * (3 * y - 4 * now + old) / (2 * h) - f(t, y)

        old, now = now, newton(residual, now)
    return now


def radau(f, y0, t_end, n_steps, driven):
    mass, h, y = np.arange(y0.size) < driven, t_end / n_steps, y0
    for k in range(n_steps):

        def residual(flat, y=y, k=k):
            stages, times = flat.reshape(3, -1), (k + RADAU.sum(axis=1)) * h
            return np.ravel(mass * (stages - y) / h - RADAU @ list(map(f, times, stages)))

        y = newton(residual, np.tile(y, 3))[-y.size :]
    return y


def rectifier(source, y0, t_end, n_steps, leak=0.5, steepness=2.0, **keys):
    """A capacitor that charges through a diode and a resistor; `d` is the diode's voltage."""

    def f(t, y):
        v, d = y
        current = 0.1 * (np.exp(steepness * d) - 1)
        return np.array([current - leak * v, 2 + np.sin(3 * t) - v - d - current]) + source(t)

    return bdf2(f, y0, t_end, n_steps, 1, **keys)


def pendulum(source, y0, t_end, n_steps, method=bdf2, g=9.81, pull=1.0):
    def f(t, state):
        x, y, u, v, tension = state
        rows = [u, v, -pull * tension * x, -pull * tension * y - g, x * x + y * y - 1]
        return rows + source(t)

    return method(f, y0, t_end, n_steps, 4)

"""A driven, damped pendulum, integrated with the classical Runge-Kutta method."""

import numpy as np

GRAVITY = 9.81  # m/s^2
LENGTH = 1.5  # m
DAMPING = 0.4  # 1/s
DRIVE = 1.2  # rad/s^2
FREQUENCY = 0.35  # Hz


def integrate(source, y0, t_end, n_steps):
    def rhs(t, y):
        theta, omega = y
        torque = DRIVE * np.cos(2 * np.pi * FREQUENCY * t)
        alpha = -GRAVITY / LENGTH * np.sin(theta) - DAMPING * omega + torque
        return np.array([omega, alpha]) + source(t)

    h = t_end / n_steps
    y = np.array(y0, dtype=float)
    for i in range(n_steps):
        t = i * h
        k1 = rhs(t, y)
        k2 = rhs(t + h / 2, y + h / 2 * k1)
        k3 = rhs(t + h / 2, y + h / 2 * k2)
        k4 = rhs(t + h, y + h * k3)
        y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y

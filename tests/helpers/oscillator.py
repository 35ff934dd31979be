"""A damped oscillator as a solver file, and as functions with a fault of choice."""

import math

import numpy as np

SOLVER = """
    import numpy as np
    def integrate(source, y0, t_end, n_steps):
        f = lambda t, y: np.array([y[1], -9 * y[0] - 0.8 * y[1]]) + source(t)
        h, y = t_end / n_steps, y0
        for k in range(n_steps):
            y = y + h * f((k + 0.5) * h, y + h / 2 * f(k * h, y))
        return y
"""


def physics(k=9.0, c=0.8, drive=0.5, omega=2.0, restoring=math.sin):
    return lambda t, y: np.array(
        [y[1], -k * restoring(y[0]) - c * y[1] + drive * math.cos(omega * t)]
    )


def rk4_step(f, t, y, h, c=(0, 0.5, 0.5, 1), b=(1, 2, 2, 1)):
    k1 = f(t + c[0] * h, y)
    k2 = f(t + c[1] * h, y + h / 2 * k1)
    k3 = f(t + c[2] * h, y + h / 2 * k2)
    k4 = f(t + c[3] * h, y + h * k3)
    return y + h * (b[0] * k1 + b[1] * k2 + b[2] * k3 + b[3] * k4) / 6


def solver(rhs=physics(), step=rk4_step, extra=0, **options):  # noqa: B008
    def integrate(source, y0, t_end, n_steps):
        h, y = t_end / n_steps, y0
        for k in range(n_steps + extra):
            y = step(lambda t, y: rhs(t, y) + source(t), k * h, y, h, **options)
        return y

    return integrate

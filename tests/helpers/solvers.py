"""Small real integrators. Each maps a right-hand side f to `integrate(source, y0, t_end, n)`."""

import numpy as np


def euler(f, t, y, h):
    return y + h * f(t, y)


def midpoint(f, t, y, h):
    return y + h * f(t + h / 2, y + h / 2 * f(t, y))


def rk4(f, t, y, h, last_stage=1.0):
    k1 = f(t, y)
    k2 = f(t + h / 2, y + h / 2 * k1)
    k3 = f(t + h / 2, y + h / 2 * k2)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + f(t + last_stage * h, y + h * k3))


def theta_method(theta):
    def step(f, t, y, h):
        known = y + (1 - theta) * h * f(t, y)
        z = y.copy()
        for _ in range(50):
            slope = f(t + h, z)
            deltas = 1e-7 * np.maximum(
                np.abs(z), max(1e-6 * np.abs(z).max(), 1e-200) if z.any() else 1.0
            )
            moved = [f(t + h, z + delta) for delta in np.diag(deltas)]
            jacobian = (np.array(moved) - slope).T / deltas
            residual = known + theta * h * slope - z
            update = np.linalg.solve(np.eye(z.size) - theta * h * jacobian, residual)
            z = z + update
            if np.abs(update).max() <= 1e-14 * np.abs(z).max():
                break
        return z

    return step


backward_euler, trapezoid = theta_method(1.0), theta_method(0.5)


def path_solver(step, f, dtype=None):
    def trajectory(source, y0, t_end, n):
        def forced(t, y):
            return np.asarray(np.asarray(f(t, y)) + source(t), dtype)

        states = [np.array(y0, dtype)]
        for index in range(n):
            states.append(step(forced, index * t_end / n, states[-1], t_end / n))
        return np.array(states)

    return trajectory


def solver(step, f, dtype=None):
    trajectory = path_solver(step, f, dtype)
    return lambda *arguments: trajectory(*arguments)[-1]


def oscillator(damping=0.4, stiffness=4.0):
    return lambda t, y: np.array([y[1], -stiffness * y[0] - damping * y[1]])


def wavy(t):
    return np.array([0.3 + np.sin(1.3 * t), np.cos(0.7 * t + 0.2)])

"""The solver that the manual's spec checks."""

SOLVER = """
    import numpy as np
    def slope(y):
        return np.array([y[1], -9.81 * np.sin(y[0]) - 0.3 * y[1]])
    def simulate(y, t_end, n):
        h = t_end / n
        for _ in range(n):
            k1 = slope(y)
            k2 = slope(y + h / 3 * k1)
            k3 = slope(y + h * (k2 - k1 / 3))
            y = y + h / 8 * (k1 + 3 * k2 + 3 * k3 + slope(y + h * (k1 - k2 + k3)))
        return y
"""

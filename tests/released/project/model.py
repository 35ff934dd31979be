import numpy as np


def midpoint(source, y, t_end, n, rate=1.5):
    h = t_end / n
    for k in range(n):
        half = y + h / 2 * (source(k * h) - rate * y)
        y = y + h * (source((k + 0.5) * h) - rate * half)
    return y


def adaptive(y0, t_end, tol):
    return midpoint(lambda t: 0, y0, t_end, 1 + int(0.1 * tol**-0.5))


def poisson(source, boundary, n):
    x = np.linspace(0, 1, n + 1)
    matrix = (2 * np.eye(n + 1) - np.eye(n + 1, k=1) - np.eye(n + 1, k=-1)) * n**2
    matrix[[0, n]] = np.eye(n + 1)[[0, n]]
    return x, np.linalg.solve(matrix, [boundary(0.0), *source(x[1:-1]), boundary(1.0)])


def area(n):
    return np.mean(np.exp((np.arange(n) + 0.5) / n))


def cube(x):
    return x**3

"""The Black-Scholes price of a rounded butterfly spread under local volatility.

x is the share's price and t the years to expiry. Three-point differences on a sinh grid that
crowds around the strike, and Crank-Nicolson. Writes prices.h5. Usage: sim.py N
"""

import sys

import h5py
import numpy as np

RATE = 0.08
DIVIDEND = 0.03
VOLATILITY = 0.18
SKEW = 0.3
STRIKE = 100.0
LOW, HIGH = 20.0, 320.0
CROWDING = 20.0
THETA = 0.5
T_END = 1.0
FRAMES = 40


def payoff(x):
    def call(strike):
        return 5 * np.logaddexp(0, (x - strike) / 5)

    return call(STRIKE - 20) - 2 * call(STRIKE) + call(STRIKE + 20)


def operator(grid, t):
    """The three diagonals, at the inner nodes."""
    x = grid[1:-1]
    below, above = x - grid[:-2], grid[2:] - x
    span = below + above
    first = np.array([-above / below, span * (1 / below - 1 / above), below / above]) / span
    second = 2 * np.array([1 / (below * span), -1 / (below * above), 1 / (above * span)])
    sigma = VOLATILITY * (1 + SKEW * np.tanh((STRIKE - x) / 40)) * (1 + 0.4 * t)
    diagonals = 0.5 * sigma**2 * x**2 * second + (RATE - DIVIDEND) * x * first
    diagonals[1] -= RATE
    return diagonals


def thomas(lower, middle, upper, right):
    a, b, c, d = lower.tolist(), middle.tolist(), upper.tolist(), right.tolist()
    for i in range(1, len(d)):
        ratio = a[i] / b[i - 1]
        b[i] -= ratio * c[i - 1]
        d[i] -= ratio * d[i - 1]
    d[-1] /= b[-1]
    for i in range(len(d) - 2, -1, -1):
        d[i] = (d[i] - c[i] * d[i + 1]) / b[i]
    return d


def main(n):
    ends = np.arcsinh((np.array([LOW, HIGH]) - STRIKE) / CROWDING)
    grid = STRIKE + CROWDING * np.sinh(np.linspace(*ends, n + 1))
    price = payoff(grid)
    price[[0, -1]] = 0  # worthless far from the strike
    steps = max(1, n // 48)
    dt = T_END / FRAMES / steps
    history = [price.copy()]
    for step in range(FRAMES * steps):
        lower, middle, upper = dt * operator(grid, (step + THETA) * dt)
        explicit = lower * price[:-2] + middle * price[1:-1] + upper * price[2:]
        right = price[1:-1] + (1 - THETA) * explicit
        price[1:-1] = thomas(-THETA * lower, 1 - THETA * middle, -THETA * upper, right)
        if (step + 1) % steps == 0:
            history.append(price.copy())
    with h5py.File("prices.h5", "w") as out:
        out["x"] = grid
        out["t"] = np.linspace(0, T_END, FRAMES + 1)
        out["V"] = np.array(history)


if __name__ == "__main__":
    main(int(sys.argv[1]))

"""A steady tubular reactor with a second-order reaction, on a grid refined at the outlet.

The concentration is given at the inlet, and its gradient at the outlet.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

DISPERSION = 0.15
VELOCITY = 0.6
RATE = 1.8
STRETCH = 1.2


def steady_state(source, boundary, gradient, n):
    x = np.tanh(STRETCH * np.linspace(0, 1, n + 1)) / np.tanh(STRETCH)
    left = np.diff(x)
    right = np.append(left[1:], left[-1])  # a ghost node mirrors the last interval
    span = left + right
    west = 2 * DISPERSION / (left * span) + VELOCITY * right / (left * span)
    east = 2 * DISPERSION / (right * span) - VELOCITY * left / (right * span)
    centre = -(west + east)

    b = np.array(source(x[1:]), dtype=float)
    inlet = float(boundary(x[0]))
    b[0] += west[0] * inlet
    b[-1] += east[-1] * 2 * left[-1] * gradient(x[-1])
    west[-1] += east[-1]
    transport = sp.diags([west[1:], centre, east[:-1]], [-1, 0, 1], format="csc")

    c = np.full(n, inlet)
    for _ in range(40):
        residual = transport @ c - RATE * c**2 + b
        change = spsolve(transport - sp.diags(2 * RATE * c, format="csc"), residual)
        c -= change
        if np.abs(change).max() < 1e-11:
            break
    return x, np.append(inlet, c)

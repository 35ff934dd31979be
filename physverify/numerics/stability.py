"""A- and L-stability of Runge-Kutta and multistep methods, within the doubt in their entries."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyroots, polyval

from .arrays import Array
from .conditions import IMAGINARY_STEP

_SLACK = 1e-12  # for evaluating a polynomial
# Round numbers come first, so that a failure is shown at one of them.
_HEIGHTS = np.concatenate([[1, 2, 3, 5, 10, 100, 0.5, 0.1], np.logspace(-3, 7, 5000)])


def stability_polynomials(a: Array, b: Array) -> Array:
    """Give P and Q of R(z) = P/Q, as two rows of coefficients from the constant up."""
    return np.array([_determinant(a - b[None, :]), _determinant(a)])


def _determinant(matrix: Array) -> list[Any]:
    """Expand det(I - z matrix) by Faddeev and LeVerrier: unstable in floats, exact in fractions."""
    identity = np.eye(len(matrix), dtype=int).astype(matrix.dtype)
    coefficients, product = [Fraction(1) if matrix.dtype == object else 1.0], 0 * identity
    for k in range(1, len(matrix) + 1):
        product = matrix @ (product + coefficients[-1] * identity)
        coefficients.append(-product.trace() / k)
    return coefficients


class Amplification:
    """A step's factor R(z). `table` is A above b, in fractions, and `doubts` bound their errors."""

    def __init__(self, table: Array, doubts: Array) -> None:
        values = table.astype(float)
        if not np.triu(values[:-1]).any():  # explicit: the terms are b A^k 1
            vector, terms = np.ones(len(values) - 1), [1.0]
            for _ in vector:
                terms, vector = [*terms, values[-1] @ vector], values[:-1] @ vector
            self.pq = np.array([terms, np.eye(len(terms))[0]])
            self.doubts = 0 * self.pq
            return
        self.pq = stability_polynomials(table[:-1], table[-1]).astype(float)
        self.doubts = _SLACK * np.abs(self.pq)
        for at in zip(*np.nonzero(doubts), strict=True):
            shifted = values.astype(complex)
            shifted[at] += 1j * IMAGINARY_STEP
            slopes = stability_polynomials(shifted[:-1], shifted[-1]).imag / IMAGINARY_STEP
            self.doubts += np.abs(slopes) * doubts[at]
        # A leading coefficient that is only rounding would rule far from the origin.
        vanishing = np.abs(self.pq) <= self.doubts
        self.pq[vanishing] = self.doubts[vanishing] = 0

    @property
    def at_infinity(self) -> float:
        p, q = self.pq[:, np.flatnonzero(self.pq.any(axis=0))[-1]]
        return abs(float(p) / float(q)) if q else np.inf

    def growth(self) -> str | None:
        """Say where in the left half-plane a step amplifies, if so: on its edge, or at a pole."""
        poles = _roots(self.pq[1])
        z = np.concatenate([[-1, -3, -10, -100], 1j * _HEIGHTS, 1j * poles.imag])
        with np.errstate(all="ignore"):
            z = np.concatenate([z, poles[poles.real < 0] * (1 + 1e-6)])
            p, q = np.abs(polyval(z, self.pq.T))
            grows = np.flatnonzero(p - q > polyval(np.abs(z), self.doubts.sum(axis=0)) + _SLACK * q)
            if not grows.size:
                return None
            return f"|R({_shown(z[grows[0]])})| is {_above_one(p[grows[0]] / q[grows[0]])}"


def root_condition(alpha: Array, doubt: float) -> str | None:
    """Say why a multistep method is not zero-stable. `doubt` is relative to the sum of `alpha`."""
    roots = _roots(alpha)
    near = 10 * max(doubt, _SLACK) ** 0.5  # how far rounding splits a double root
    for root in roots[np.argsort(-np.abs(roots))]:
        is_repeated = np.isfinite(root) and np.count_nonzero(np.abs(roots - root) < near) > 1
        if abs(root) > 1 + (near if is_repeated else near**2):
            return f"its polynomial has a root of size {_above_one(abs(root))}"
        if is_repeated and abs(root) > 1 - near:
            return "its polynomial has a repeated root of size 1"
    return None


def multistep_growth(alpha: Array, beta: Array, doubt: float) -> str | None:
    for z in (-1, -3, -10, -100, -1e6, *(1j * _HEIGHTS[:8]), *(1j * _HEIGHTS[8::10])):
        size = np.abs(_roots(alpha - z * beta)).max(initial=0)
        if size > 1 + 100 * max(doubt, _SLACK):
            return f"at z = {_shown(complex(z))} a step multiplies by {_above_one(size)}"
    return None


def _roots(coefficients: Array) -> Array:
    """Find a polynomial's roots. Those that are too large for a float are infinite."""
    trimmed = np.trim_zeros(coefficients, "b")
    with np.errstate(all="ignore"):
        if trimmed.size < 2 or np.isfinite(trimmed / trimmed[-1]).all():
            return np.asarray(polyroots(coefficients))
    return np.append(_roots(trimmed[:-1]), np.inf)


def _shown(z: complex) -> str:
    real, imaginary = f"{z.real:.4g}" if z.real else "", f"{z.imag:+.4g}i" if z.imag else ""
    return (real + imaginary).removeprefix("+")


def _above_one(size: float) -> str:
    return f"{size:.5g}" if size > 1.001 else f"1 + {size - 1:.1e}"

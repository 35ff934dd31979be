"""Stencils, quadrature, interpolation and advection, in the form set by `method_families`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from method_families import Answer, Family, Real, Run, listed_in

SPACE_FAMILIES: list[Family] = []
family = partial(listed_in, SPACE_FAMILIES)


@family(4, (16, 10000), "amplifying", "dropped digit", "off-by-one spacing", "wrong weight")
def pade_derivative(run: Run) -> Answer:
    _, amplitude, _, phase = run.unpack()
    spacing = 8 * np.arctan(run.real(1)) / run.n
    x = spacing * np.arange(run.n, dtype=run.real)
    u = np.exp(run.misread(amplitude) * np.sin(x + phase))
    coded = run.slip("off-by-one spacing", spacing * run.n / (run.n - 1), spacing)
    weight = run.slip("dropped digit", 0.749, run.slip("wrong weight", 1.5, 0.75))
    right_side = weight * (np.roll(u, -1) - np.roll(u, 1)) / coded
    # The tridiagonal system (1/4, 1, 1/4) is circulant, so the FFT diagonalises it.
    derivative = np.fft.ifft(np.fft.fft(right_side) / (1 + np.cos(x) / 2)).real
    return derivative, amplitude * np.cos(x + phase) * np.exp(amplitude * np.sin(x + phase))


def wave(run: Run, x: Real, derivative: int = 0) -> Real:
    """A derivative (-1: the antiderivative) of exp(ax) sin(wx + p)."""
    _, rate, frequency, phase = run.unpack()
    modulus, angle = np.hypot(rate, frequency), np.arctan2(frequency, rate)
    growth = modulus**derivative * np.exp(rate * x)
    return growth * np.sin(frequency * x + phase + derivative * angle)


def stencil(run: Run, first_offset: int, weights: list[float], derivative: int) -> Answer:
    h, centre = run.unpack()[0], run.real(0.375)
    offsets = np.arange(len(weights), dtype=run.real) + first_offset
    x = centre + h * (offsets + run.slip("shifted index", 1, 0))
    total = np.sum(np.array(weights, run.real) * wave(run, x))
    return total / run.misread(h) ** derivative, wave(run, centre, derivative)


@family(2, (16, 10**9), "scalar amplifying", "shifted index", "low-order boundary")
def one_sided_derivative(run: Run) -> Answer:
    return stencil(run, 0, run.slip("low-order boundary", [-1, 1], [-1.5, 2, -0.5]), 1)


@family(4, (4, 10**6), "scalar amplifying", "shifted index", "dropped digit")
def five_point_second_derivative(run: Run) -> Answer:
    twelfth = run.slip("dropped digit", 0.083333, 1 / run.real(12))
    near = 4 / run.real(3)
    return stencil(run, -2, [-twelfth, near, -2.5, near, -twelfth], 2)


@family(2, (8, 10**6), "scalar amplifying", "shifted index", "sign error")
def third_derivative(run: Run) -> Answer:
    return stencil(run, -2, [-0.5, 1, 0, -1, run.slip("sign error", -0.5, 0.5)], 3)


def newton_cotes(run: Run, integrand: Callable, weights: list[int]) -> Real:
    h = run.slip("off-by-one spacing", 1 / run.real(run.n + 1), run.unpack()[0])
    panels = np.arange(run.slip("missing last panel", run.n - 1, run.n), dtype=run.real)
    nodes = np.arange(len(weights), dtype=run.real) / (len(weights) - 1)
    values = integrand(run.misread(h) * (panels[:, None] + nodes))
    return h * np.sum(values * np.array(weights, run.real)) / sum(weights)


@family(4, (4, 8000), "scalar floor", "wrong weight", "missing last panel", "off-by-one spacing")
def simpson(run: Run) -> Answer:
    weights = run.slip("wrong weight", [1, 2, 1], [1, 4, 1])
    return newton_cotes(run, lambda x: wave(run, x), weights), wave(run, 1, -1) - wave(run, 0, -1)


@family(6, (3, 2000), "scalar floor", "swapped weights", "missing last panel")
def boole(run: Run) -> Answer:
    weights = run.slip("swapped weights", [7, 12, 32, 12, 7], [7, 32, 12, 32, 7])
    return newton_cotes(run, lambda x: wave(run, x), weights), wave(run, 1, -1) - wave(run, 0, -1)


@family(1.5, (4, 8000), "scalar", "missing last panel", "off-by-one spacing")
def square_root_quadrature(run: Run) -> Answer:
    """Simpson's rule, held to order 1.5 by the singularity at zero."""
    amplitude = run.unpack()[1]
    integral = newton_cotes(run, lambda x: np.sqrt(x) * (1 + amplitude * x), [1, 4, 1])
    return integral, 2 / run.real(3) + 2 * amplitude / 5


@family(4, (6, 60000), "floor", "secant slopes", "sign error", "slope from wrong node")
def cubic_hermite(run: Run) -> Answer:
    h = run.unpack()[0]
    x = np.sqrt(np.arange(0.5, 200, dtype=run.real) / 200)  # uneven, to avoid hitting the nodes
    left = np.floor(x / h) * h
    s, y0, y1 = (x - left) / h, wave(run, left), wave(run, left + h)
    m0 = run.slip("secant slopes", y1 - y0, h * wave(run, left, 1))
    m1 = h * wave(run, run.slip("slope from wrong node", left, left + h), 1)
    bend = (1 - s) * (run.misread(m0) - y1 + y0) + s * (y1 - y0 + run.slip("sign error", m1, -m1))
    return y0 + s * (y1 - y0) + s * (1 - s) * bend, wave(run, x)


@family(2, (24, 600), "", "Courant number not squared", "missing last step", "missing factor 1/2")
def lax_wendroff(run: Run) -> Answer:
    h, amplitude, frequency, phase = run.unpack()
    speed, turn = frequency / (frequency + 3), 8 * np.arctan(run.real(1))
    x = h * np.arange(run.n, dtype=run.real)
    courant = run.misread(speed)  # the time step equals h
    diffusion = run.slip("Courant number not squared", courant, courant**2)
    diffusion /= run.slip("missing factor 1/2", 1, 2)
    ahead, behind = np.roll(np.arange(run.n), -1), np.roll(np.arange(run.n), 1)
    u = amplitude * np.sin(turn * x + phase)
    for _ in range(run.slip("missing last step", run.n - 1, run.n)):
        right, left = u[ahead], u[behind]
        u = u - courant / 2 * (right - left) + diffusion * (right - 2 * u + left)
    return u, amplitude * np.sin(turn * (x - speed) + phase)


@family(1.5, (4, 300), "random", "no stratification", "half-width strata")
def stratified_monte_carlo(run: Run) -> Answer:
    h, _, frequency, _ = run.unpack()
    shape = (run.samples, run.n)
    draws = np.random.default_rng([run.noise_seed, run.n]).random(shape).astype(run.real)
    x = h * (np.arange(run.n, dtype=run.real) + run.slip("half-width strata", draws / 2, draws))
    x = run.slip("no stratification", draws, x)
    estimates = h * np.sum(1 / (1 + run.misread(frequency) * x), axis=1)
    return estimates, np.log1p(frequency) / frequency

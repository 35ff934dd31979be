"""Real numerical methods with planted faults, each on a problem with a known exact answer.

A method maps a `Run` to (computed, exact) with step h = 1/n. It works throughout in `run.real`,
so that a repeat in long double tells truncation error from round-off. The methods here step in
time; stencils, quadrature and interpolation are in `method_families_space`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

Real = Any  # a numpy scalar or array in the working precision
Answer = tuple[Real, Real]
PARAMETER_ERRORS = {
    "10% parameter error": 0.1,
    "1% parameter error": 0.01,
    "0.01% parameter error": 1e-4,
}


@dataclass(frozen=True)
class Run:
    n: int
    real: type
    fault: str | None
    parameters: tuple[float, float, float]  # amplitude or rate, frequency, phase
    tolerance: float = 0.0  # of inner iterations; zero iterates down to round-off
    samples: int = 1
    noise_seed: int = 0

    def unpack(self) -> tuple[Real, Real, Real, Real]:
        return (1 / self.real(self.n), *map(self.real, self.parameters))

    def slip(self, fault: str, wrong: Real, right: Real) -> Real:
        return wrong if self.fault == fault else right

    def misread(self, parameter: Real) -> Real:
        return parameter * (1 + PARAMETER_ERRORS.get(self.fault, 0.0))


@dataclass(frozen=True)
class Family:
    name: str
    method: Callable[[Run], Answer]
    order: float
    resolved_n: int  # about where the asymptotic range starts
    max_n: int  # bounds the cost
    traits: frozenset[str]
    faults: tuple[str, ...]


def listed_in(
    families: list[Family], order: float, n: tuple[int, int], traits: str, *faults: str
) -> Callable:
    """Decorator that lists a method. Parameter errors are added to every family's faults.

    Traits: scalar (one output, so its error has a sign), explicit (unstable when stiff), floor
    (reaches float64 round-off within max_n), amplifying (round-off grows as h shrinks),
    iterative (obeys `tolerance`), random (one output per sample).
    """

    def register(method: Callable[[Run], Answer]) -> Callable[[Run], Answer]:
        name = method.__name__.replace("_", "-")
        every_fault = (*faults, *PARAMETER_ERRORS)
        families.append(Family(name, method, order, *n, frozenset(traits.split()), every_fault))
        return method

    return register


TIME_FAMILIES: list[Family] = []
family = partial(listed_in, TIME_FAMILIES)


def forced_relaxation(run: Run) -> tuple[Callable, Callable]:
    """Slope and solution of y' = -k y - y^2/4 + forcing, manufactured for y = 2 + sin(wt + p)."""
    _, rate, frequency, phase = run.unpack()
    coded_rate = run.misread(rate)

    def solution(t: Real) -> Real:
        return 2 + np.sin(frequency * t + phase)

    def slope(t: Real, y: Real) -> Real:
        target = solution(t)
        forcing = frequency * np.cos(frequency * t + phase) + (rate + target / 4) * target
        return forcing - (coded_rate + y / 4) * y

    return slope, solution


def march(run: Run, step: Callable[[Real, Real, Real], Real]) -> Answer:
    """Take a one-step method across the forced relaxation problem, from t = 0 to 1."""
    h, solution = run.unpack()[0], forced_relaxation(run)[1]
    y = solution(0)
    for i in range(run.slip("missing last step", run.n - 1, run.n)):
        y = step(i * h, y, h)
    return y, solution(1)


@family(3, (16, 1300), "scalar explicit", "wrong stage time", "sign error", "missing last step")
def kutta_third_order(run: Run) -> Answer:
    f, _ = forced_relaxation(run)

    def step(t: Real, y: Real, h: Real) -> Real:
        k1 = f(t, y)
        k2 = f(run.slip("wrong stage time", t, t + h / 2), y + h * k1 / 2)
        k3 = f(t + h, y + h * (2 * k2 + run.slip("sign error", k1, -k1)))
        return y + h * (k1 + 4 * k2 + k3) / 6

    return march(run, step)


@family(4, (16, 1300), "scalar explicit", "stale stage", "dropped digit", "wrong stage time")
def three_eighths_rule(run: Run) -> Answer:
    f, _ = forced_relaxation(run)
    third = run.slip("dropped digit", 0.333, 1 / run.real(3))

    def step(t: Real, y: Real, h: Real) -> Real:
        k1 = f(t, y)
        k2 = f(t + h / 3, y + h * third * k1)
        k3 = f(t + run.slip("wrong stage time", 1, 2) * h / 3, y + h * (k2 - third * k1))
        k4 = f(t + h, y + h * (k1 - k2 + run.slip("stale stage", k2, k3)))
        return y + h * (k1 + 3 * k2 + 3 * k3 + k4) / 8

    return march(run, step)


@family(4, (6, 100), "scalar iterative", "transposed tableau", "single sweep")
def gauss_legendre_runge_kutta(run: Run) -> Answer:
    f, _ = forced_relaxation(run)
    offset = np.sqrt(run.real(3)) / 6
    coupling = run.slip("transposed tableau", -offset, offset)
    tolerance = max(run.tolerance, 100 * np.finfo(run.real).eps)

    def step(t: Real, y: Real, h: Real) -> Real:
        k1 = k2 = f(t, y)
        for _ in range(run.slip("single sweep", 1, 30)):
            old1, old2 = k1, k2
            k1 = f(t + h * (0.5 - offset), y + h * (old1 / 4 + (0.25 - coupling) * old2))
            k2 = f(t + h * (0.5 + offset), y + h * (old2 / 4 + (0.25 + coupling) * old1))
            if h * (abs(k1 - old1) + abs(k2 - old2)) <= tolerance:
                break
        return y + h * (k1 + k2) / 2

    return march(run, step)


@family(2, (20, 1600), "scalar", "missing factor 2", "wrong stage time", "missing last step")
def rosenbrock(run: Run) -> Answer:
    f, _ = forced_relaxation(run)
    rate, gamma = run.unpack()[1], 1 - np.sqrt(run.real(0.5))

    def step(t: Real, y: Real, h: Real) -> Real:
        # ROS2 keeps its order with any Jacobian, so the forcing's derivative can be left out.
        matrix = 1 + gamma * h * (rate + y / 2)
        k1 = f(t, y) / matrix
        stage = f(run.slip("wrong stage time", t, t + h), y + h * k1)
        k2 = (stage - run.slip("missing factor 2", 1, 2) * k1) / matrix
        return y + h * (3 * k1 + k2) / 2

    return march(run, step)


@family(3, (20, 1600), "scalar explicit", "Euler start", "sign error", "stale history")
def adams_moulton_pece(run: Run) -> Answer:
    f, solution = forced_relaxation(run)
    h, start = run.unpack()[0], solution(0)
    older = f(0, start)
    y = run.slip("Euler start", start + h * older, solution(h))
    for i in range(1, run.n):
        newer = f(i * h, y)
        predicted = f((i + 1) * h, y + h * (3 * newer - older) / 2)
        y = y + h * (5 * predicted + 8 * newer + run.slip("sign error", older, -older)) / 12
        older = run.slip("stale history", predicted, newer)
    return y, solution(1)


@family(4, (10, 4000), "scalar floor", "dropped digit", "wrong root", "swapped steps")
def yoshida_composition(run: Run) -> Answer:
    h, amplitude, frequency, phase = run.unpack()
    root = run.slip("wrong root", np.sqrt, np.cbrt)(run.real(2))
    outer = 1 / (2 - root)
    inner = run.slip("dropped digit", -1.7024, 1 - 2 * outer)
    weights = run.slip("swapped steps", (outer, outer, inner), (outer, inner, outer))
    stiffness = run.misread(frequency**2)
    q, p = amplitude * np.sin(phase), amplitude * frequency * np.cos(phase)
    for substep in [weight * h for weight in weights] * run.n:
        q += substep * p / 2
        p -= substep * stiffness * q
        q += substep * p / 2
    return q, amplitude * np.sin(frequency + phase)


@family(2, (8, 3000), "scalar", "velocity not staggered", "missing factor 2", "missing last step")
def boris_pusher(run: Run) -> Answer:
    """Gyration and drift in crossed uniform fields; the answer is x at t = 1."""
    h, electric, magnetic, phase = run.unpack()
    x, vx, vy = run.real(2), np.cos(phase), np.sin(phase)
    gyration = vx * np.sin(magnetic) + (vy + electric / magnetic) * (1 - np.cos(magnetic))
    exact = x + gyration / magnetic
    back = run.slip("velocity not staggered", 0, h / 2)
    vx, vy = vx - back * (electric + magnetic * vy), vy + back * magnetic * vx
    tangent, kick = run.misread(magnetic) * h / 2, electric * h / 2
    sine = run.slip("missing factor 2", 1, 2) * tangent / (1 + tangent**2)
    for _ in range(run.slip("missing last step", run.n - 1, run.n)):
        vx += kick
        vx, vy = vx + sine * (vy - tangent * vx) + kick, vy - sine * (vx + tangent * vy)
        x += h * vx
    return x, exact


@family(1, (8, 20000), "scalar", "off-by-one recurrence", "sign error")
def grunwald_letnikov(run: Run) -> Answer:
    """The half derivative of t + a t^2 at t = 1."""
    h, amplitude, _, _ = run.unpack()
    k = np.arange(1, run.n + 1, dtype=run.real)
    numerator = run.slip("sign error", 0.5, 1.5)
    weights = np.cumprod(1 - numerator / run.slip("off-by-one recurrence", k + 1, k))
    t, coded = 1 - k * h, run.misread(amplitude)
    derivative = (1 + coded + weights @ (t + coded * t * t)) / np.sqrt(h)
    return derivative, (2 + 8 * amplitude / 3) / np.sqrt(4 * np.arctan(run.real(1)))


@family(2, (8, 1000), "scalar", "full end weight", "shifted kernel")
def volterra_equation(run: Run) -> Answer:
    """u(t) = a - w^2 * integral of (t - s) u(s) ds, solved by u = a cos(wt)."""
    h, amplitude, frequency, _ = run.unpack()
    lags = np.arange(run.n + 1, dtype=run.real) + run.slip("shifted kernel", 1, 0)
    kernel = run.misread(frequency**2) * h * h * lags
    u = np.full(run.n + 1, amplitude)
    u[0] *= run.slip("full end weight", 1, 0.5)
    for i in range(1, run.n + 1):
        u[i] -= kernel[i:0:-1] @ u[:i]
    return u[-1], amplitude * np.cos(frequency)


@family(4, (6, 4000), "scalar amplifying", "low-order start", "wrong weight", "off-by-one spacing")
def numerov(run: Run) -> Answer:
    h, amplitude, frequency, phase = run.unpack()
    h = run.slip("off-by-one spacing", 1 / run.real(run.n + 1), h)
    z = run.misread(frequency**2) * h * h / run.slip("wrong weight", 6, 12)
    centre = run.slip("wrong weight", 4, 10)
    older = amplitude * np.sin(phase)
    taylor = older * (1 - (frequency * h) ** 2 / 2) + amplitude * frequency * h * np.cos(phase)
    y = run.slip("low-order start", taylor, amplitude * np.sin(frequency * h + phase))
    for _ in range(run.n - 1):
        older, y = y, ((2 - centre * z) * y - (1 + z) * older) / (1 + z)
    return y, amplitude * np.sin(frequency + phase)


@family(0.5, (6, 700), "random", "Stratonovich drift", "sign error")
def euler_maruyama(run: Run) -> Answer:
    """Strong error on geometric Brownian motion, with fresh paths on each level."""
    h, rate, frequency, _ = run.unpack()
    drift, volatility = rate / 8, 0.4 + frequency / 16
    normals = np.random.default_rng([run.noise_seed, run.n]).standard_normal((run.samples, run.n))
    increments = np.sqrt(h) * normals.astype(run.real)
    coded = run.slip("sign error", -drift, drift)
    coded += run.slip("Stratonovich drift", volatility**2 / 2, 0)
    ends = np.prod(1 + coded * h + run.misread(volatility) * increments, axis=1)
    return ends, np.exp(drift - volatility**2 / 2 + volatility * increments.sum(axis=1))

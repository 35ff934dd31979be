"""A solution of y' = f(t, y) to near round-off, with an estimate of its own error.

The method is Lobatto IIIC with seven stages: order 12, and L-stable, so stiffness costs no
accuracy. Radau IIA is one order higher, but has no node at the start of a step, and can step
over a jump in the forcing without seeing it.
"""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .arrays import Array
from .precision import DOUBLE

if TYPE_CHECKING:
    Rhs = Callable[[float, Array], Array]
    Rows = Callable[[Array, Array], Array]

GOLDEN = 0.6180339887  # its multiples, modulo 1, fall into no pattern

_STAGES = 7
# Each pass bounds the difference between one step and two half steps, and keeps the half steps,
# which are up to 2^12 times better. The difference between two passes is the error estimate.
_PASS_TOLERANCES = (1e-10, 1e-11, 1e-13)
_GOOD_ENOUGH, _LOST = 1e-13, 0.1  # a further pass would not help
_MOST_GROWTH = 10  # in the steps of the last pass; with more, it is fighting its own round-off
_MAX_ITERATIONS = 30
_CHEAP_JACOBIAN = 20  # unknowns; up to here Newton's method pays even without stiffness
_MAX_JACOBIAN = 1500  # unknowns; past this, the dense matrices cost more than small steps
_MAX_CACHED = 2**24  # matrix entries
_SHORTEST_STEP = 2.0**-46  # of the whole interval
_MAX_FORCED_STEPS = 200  # taken at the shortest step, as at a jump in the forcing


class NoReference(Exception):
    """The equations could not be solved; the message says where it ended."""


class OutOfTime(NoReference):
    pass


class TooManySteps(NoReference):
    pass


class Reference(NamedTuple):
    final: Array
    size: Array  # the largest magnitude of each component along the way
    error: Array  # an estimate, for each component of `final`
    times: list[float]  # of the steps taken, the start among them
    at: Callable[[float], Array]  # the solution at any time, or a little past the end


def solve(
    rhs: Rhs,
    y0: Array,
    t_end: float,
    min_steps: int,
    deadline: float,
    rows: Rows | None = None,
    most_steps: float = np.inf,
) -> Reference:
    """Solve from t = 0, for a flat real state, by a deadline on the `time.monotonic` clock.

    `rows` is `rhs` for several times and states at once, where that is quicker.
    """
    integrator = _Integrator(rhs, y0, t_end, deadline, rows)
    reference = None
    with np.errstate(all="ignore"):
        # Components' sizes are unknown at first, so the first pass has one tolerance for all.
        previous, size = integrator.run(_PASS_TOLERANCES[0], min_steps, None, 2 * most_steps)
        for extra, tolerance in enumerate(_PASS_TOLERANCES[1:], start=1):
            try:
                most = (
                    _MOST_GROWTH * len(reference.times) + _MAX_FORCED_STEPS if reference else np.inf
                )
                final, size = integrator.run(tolerance, min_steps + extra, size, most)
            except NoReference as trouble:
                if reference is None or isinstance(trouble, OutOfTime):
                    raise
                break
            times, states = integrator.times, integrator.states
            at = cache(partial(integrator.between, times, states))
            reference = Reference(final, size, np.abs(final - previous), times, at)
            is_lost = reference.error.max() > _LOST * size.max()
            if is_lost or np.all(reference.error <= _GOOD_ENOUGH * size):
                break
            previous = final
    assert reference is not None
    return reference


def solve_once(
    rhs: Rhs, y0: Array, t_end: float, size: Array, deadline: float, rows: Rows
) -> Array:
    """The final state from one pass, where each component's size is known."""
    with np.errstate(all="ignore"):
        return _Integrator(rhs, y0, t_end, deadline, rows).run(_PASS_TOLERANCES[0], 1, size)[0]


@cache
def lobatto_iiic(stages: int) -> tuple[Array, Array]:
    """The matrix A and the nodes c. The weights are A's last row."""
    # The inner nodes are the roots of a Jacobi(1, 1) polynomial: eigenvalues of its recurrence.
    k = np.arange(1, stages - 2)
    recurrence = np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1)
    x = np.concatenate([[-1.0], np.linalg.eigvalsh(recurrence), [1.0]])
    # Every row starts with the first weight, and integrates powers of x exactly up to its node.
    first = 2 / (stages * (stages - 1))
    power = np.arange(stages - 1)[:, None]
    integrals = (x ** (power + 1) + (-1.0) ** power) / (power + 1) - first * (-1.0) ** power
    rest = np.linalg.solve(x[1:] ** power, integrals).T
    return np.column_stack([np.full(stages, first), rest]) / 2, (x + 1) / 2


class _Integrator:
    def __init__(
        self, rhs: Rhs, y0: Array, t_end: float, deadline: float, rows: Rows | None
    ) -> None:
        self.rows = rows or (lambda ts, ys: np.array(list(map(rhs, ts.tolist(), ys))))
        self.rhs, self.y0, self.t_end, self.deadline = rhs, y0, t_end, deadline
        self.a, self.c = lobatto_iiic(_STAGES)
        self.size = np.abs(y0)
        self.newton: _Newton | None = None  # a large system uses plain iteration while it can

    def run(
        self, tolerance: float, min_steps: int, known_size: Array | None, most_times: float = np.inf
    ) -> tuple[Array, Array]:
        """One adaptive pass: the final state and each component's size."""
        # No round number: a jump that a step ends on can look the same to both of its halves.
        longest = self.t_end / (min_steps - 0.0314159)
        t, y, h = 0.0, self.y0, longest
        self.size = np.abs(y) if known_size is None else known_size
        size, noise = np.abs(y), np.zeros_like(y)
        self.times, self.states = [t], [y]
        forced = 0
        whole = None
        while abs(self.t_end - t) > 4 * DOUBLE * abs(self.t_end):
            if time.monotonic() > self.deadline:
                raise OutOfTime(f"time ran out at t = {t:.6g}")
            if len(self.times) > most_times:
                raise TooManySteps(f"it takes {len(self.times) // 2} steps to reach t = {t:.6g}")
            if abs(h) > abs(self.t_end - t) * (1 - 1e-9):
                h = self.t_end - t
            whole = self.step(t, y, h) if whole is None else whole
            half = None if whole is None else self.step(t, y, h / 2)
            halves = None if half is None else self.step(t + h / 2, half, h / 2)
            at_limit = abs(h) <= _SHORTEST_STEP * abs(self.t_end)
            if whole is None or half is None or halves is None:
                if at_limit:
                    raise NoReference(f"the solution stops being finite or smooth at t = {t:.6g}")
                whole, h = None, h / 2
                continue
            reached = np.maximum(np.abs(half), np.abs(halves))
            scale = np.maximum(self.size, reached)
            allowed = tolerance * (scale.max() if known_size is None else scale)
            gap = np.abs(halves - whole)
            if np.any(gap > allowed + noise) and known_size is not None:
                noise = np.maximum(noise, self.noise(t, y, h, whole, tolerance * scale.max()))
            if np.any(gap > allowed + noise):
                if not at_limit:
                    whole, h = half, h / 2
                    continue
                forced += 1
                if forced > _MAX_FORCED_STEPS:
                    raise NoReference(f"the solution stops being smooth at t = {t:.6g}")
            self.times += [t + h / 2, t + h]
            self.states += [half, halves]
            t, y, whole = t + h, halves, None
            self.size, size = scale, np.maximum(size, reached)
            if np.all(gap <= allowed / 200 + noise + 4 * DOUBLE * scale):
                h = min(2 * h, longest, key=abs)
        return y, size

    def between(self, times: list[float], states: list[Array], t: float) -> Array:
        """One step from the last point before `t`; it is shorter than one that was accepted."""
        index = max(0, bisect_right(times, abs(t), key=abs) - 1)
        start, y = times[index], states[index]
        with np.errstate(all="ignore"):
            state = y if t == start else self.step(start, y, t - start)
        if state is None:
            raise NoReference(f"the solution stops being finite or smooth at t = {t:.6g}")
        return state

    def noise(self, t: float, y: Array, h: float, result: Array, cap: float) -> Array:
        """Round-off in one step, seen by repeating it with the last bits changed.

        A component that is zero by symmetry is all round-off, and no step is short enough for it.
        """
        nudged = self.step(t, y * (1 + 4 * DOUBLE * signs(y.size)), h * (1 + 4 * DOUBLE))
        return np.zeros_like(y) if nudged is None else np.minimum(30 * np.abs(nudged - result), cap)

    def step(self, t: float, y: Array, h: float) -> Array | None:
        """The state one step on, or None if the stage equations could not be solved."""
        try:
            plain_is_slower = self.newton is None and y.size <= _CHEAP_JACOBIAN
            result = None if plain_is_slower else self.iterate(t, y, h)
            stale = self.newton is None or self.newton.state is not y
            if result is None and stale and y.size <= _MAX_JACOBIAN:
                self.newton = _Newton(self.a, self.jacobian(t, y, h), y)
                result = self.iterate(t, y, h)
        except (ArithmeticError, ValueError):  # a trial state outside the equations' domain
            return None
        return result

    def iterate(self, t: float, y: Array, h: float) -> Array | None:
        times = t + h * self.c
        increments = np.zeros((_STAGES, y.size))
        best = best_overall = np.inf
        stalled = 0
        for _ in range(_MAX_ITERATIONS):
            slopes = self.rows(times, y + increments)
            update = h * (self.a @ slopes) - increments
            if self.newton is not None:
                update = self.newton.solve(h, update)
            increments += update
            change = np.abs(update).max(axis=0)
            scale = np.maximum(self.size, np.abs(increments).max(axis=0)) + 1e-300
            worst, overall = (change / scale).max(), change.max() / scale.max()
            if not np.isfinite(worst):
                return None
            # The error left after an update is about that update times the rate of convergence.
            if worst * min(1.0, 10 * worst / best if best < np.inf else 1.0) <= 4 * DOUBLE:
                return np.asarray(y + increments[-1])
            stalled = 0 if worst < best / 2 or overall < best_overall / 2 else stalled + 1
            best, best_overall = min(best, worst), min(best_overall, overall)
            if stalled == 2:
                break
        # Stalling at round-off is as good as converging. Step doubling catches what is left.
        return y + increments[-1] if overall <= 1e-12 else None

    def jacobian(self, t: float, y: Array, h: float) -> Array:
        slope = self.rhs(t, y.copy())
        typical = np.where(self.size > 0, self.size, np.abs(h * slope))
        largest = typical.max() or 1.0

        def quotient(index: int, size: float) -> Array:
            moved = y.copy()
            moved[index] += np.sqrt(DOUBLE) * size
            return np.asarray((self.rhs(t, moved) - slope) / (np.sqrt(DOUBLE) * size))

        def column(index: int) -> Array:
            # In the tail of a field, a step on the component's own scale is lost in the round-off
            # of the rest. A larger one is right wherever the response to it is linear.
            if typical[index] < 1e-3 * largest:
                with suppress(ArithmeticError, ValueError):
                    wide, half = quotient(index, largest), quotient(index, largest / 2)
                    if np.abs(wide - half).max() <= 1e-3 * np.abs(wide).max():
                        return wide
            return quotient(index, typical[index] or largest)

        matrix = np.array([column(index) for index in range(y.size)]).T
        return np.where(np.isfinite(matrix), matrix, 0.0)


class _Newton:
    """Solves (I - h A x J) u = r. In A's eigenvectors that is one small system per stage."""

    def __init__(self, a: Array, jacobian: Array, state: Array) -> None:
        self.jacobian, self.state = jacobian, state
        values, vectors = np.linalg.eig(a)
        # The residual is real, so one of each conjugate pair stands for both.
        kept = values.imag >= 0
        self.values, self.to_vectors = values[kept], np.linalg.inv(vectors)[kept]
        self.vectors = vectors[:, kept] * np.where(self.values.imag > 0, 2, 1)
        self.inverses: dict[float, Array] = {}

    def solve(self, h: float, residual: Array) -> Array:
        if h not in self.inverses:
            if len(self.inverses) > max(
                1, min(50, _MAX_CACHED // (self.values.size * self.jacobian.size))
            ):
                del self.inverses[next(iter(self.inverses))]
            identity = np.eye(len(self.jacobian))
            shifted = identity - h * self.values[:, None, None] * self.jacobian
            self.inverses[h] = np.linalg.inv(shifted)
        solved = self.inverses[h] @ (self.to_vectors @ residual)[:, :, None]
        update: Array = (self.vectors @ solved[:, :, 0]).real
        return update


def signs(count: int) -> Array:
    """Factors of size 0.5 to 1 in a fixed, irregular pattern that breaks any symmetry."""
    index = np.arange(count)
    pattern: Array = (-1.0) ** index * (0.5 + 0.5 * ((index + 1) * GOLDEN % 1))
    return pattern

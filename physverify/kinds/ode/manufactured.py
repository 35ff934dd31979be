"""A chosen solution that keeps to the sizes and the region of the spec's own."""

import contextlib
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ...checks import InputError
from ...convergence import policy
from ...formulas.compiled import Compiled
from ...formulas.expressions import NUMBER, Expr, apply, derivative, symbols_in
from ...formulas.terms import source_factor
from ...numerics.arrays import Array
from ...numerics.reference import GOLDEN, NoReference
from .cases import Case, Solved, unsolved
from .problem import OdeProblem
from .spec import TIME, OdeSpec

_REACH = 0.2  # of each component's range, which keeps clear of collisions and negative amounts
_RADIANS, _GROWTH = 8, 3  # the most that the equations' own motion turns, or e-folds, in a run
_LATE_START = 0.13  # of the span, for a solver that is told when to start

Shape = Callable[[Expr, float], Expr]  # of the share of the span, and a seed; from -1 to 1


def wave(share: Expr, seed: float) -> Expr:
    return apply("sin", (2 + 1.5 * (seed * GOLDEN % 1)) * share + 0.4 + 2.4 * seed)


def line(share: Expr, seed: float) -> Expr:
    return (share - 0.4) * ((0.8 + 0.8 * (seed * GOLDEN % 1)) * (-1 if int(seed) % 2 else 1))


def manufactured(problem: OdeProblem, span: float, shape: Shape = wave) -> Case | None:
    """Manufacture a case over `span`, or less where the equations would run away from it.

    There is none if the equations are not finite on any solution that we try.
    """
    if problem.spec.is_algebraic:
        return _forced(problem, span) if shape is wave else None
    for reach in (_REACH, _REACH / 10, _REACH / 1000):
        case = _case(problem, span, shape, reach)
        if case is not None and problem.spec.takes_span and (rates := case.rates()):
            shorter = span / max(
                1, span * rates.frequency / _RADIANS, span * rates.growth / _GROWTH
            )
            case = _case(problem, shorter, shape, reach) if shorter < span else case
        if case is not None:
            return case
    return None


def _case(problem: OdeProblem, span: float, shape: Shape, reach: float) -> Case | None:
    spec = problem.spec
    start = spec.t0 + _LATE_START * span * spec.takes_start
    span -= start - spec.t0
    share = (TIME - start) / span
    centres, amplitudes = _region(problem, reach)
    rates = _velocities(spec)
    for velocity, (position, factor) in rates.items():  # no faster than the problem's own motion
        fastest = abs(factor) * problem.size[velocity] * span / 3
        amplitudes[position] *= min(1, fastest / abs(amplitudes[position]) or 1)

    def component(k: int) -> Expr:
        if k in rates:
            return derivative(component(rates[k][0]), TIME) / rates[k][1]
        centre, amplitude = complex(centres[k]), complex(amplitudes[k])
        real = centre + amplitude.real * shape(share, k + 1)
        return real + 1j * amplitude.imag * shape(share, k + 1.5)

    state = [component(k) for k in range(spec.y0.size)]
    slopes = spec.slopes(problem.scaling, state)
    forcing = [
        (derivative(value, TIME) - slope) / source_factor(problem.scaling)
        for value, slope in zip(state, slopes, strict=True)
    ]
    values, sources = Compiled([TIME], state), Compiled([TIME], forcing)
    times = np.linspace(0, span, 33)
    if not np.isfinite(sources(start + times)).all():
        return None
    size = np.abs(values(start + times)).max(axis=1)
    for part in spec.parts.values():
        size[part] = size[part].max()

    def at(program: Compiled) -> Callable[[float], Array]:
        return lambda t: program.at(start + t).astype(spec.y0.dtype, copy=False)

    # Stages, iterations and each step's two ends ask for the same times again.
    remembered = lru_cache(8)(at(sources))
    case = unsolved(
        start, span, at(values)(0.0), problem.rhs(start), lambda t: remembered(float(t))
    )
    return case._replace(solution=at(values), size=size, times=times, is_manufactured=True)


def _forced(problem: OdeProblem, span: float) -> Case | None:
    """Choose the source instead of the solution, and solve for that ourselves.

    No formula need meet the constraints, and the source leaves them, and the start, as they are.
    """
    spec, y0 = problem.spec, problem.solved.case.y0
    positions = spec.reduction().positions
    positions |= {spec.state[k] for k, _ in _velocities(spec).values()} | {
        *spec.state[spec.driven :]
    }
    for reach in (_REACH, _REACH / 100):
        pushes = 2 * (_region(problem, reach)[0] - spec.y0) / span
        forcing = [
            float(push * (y not in positions))
            * apply("sin", (2 + (k + 1) * GOLDEN % 1) * (TIME - spec.t0) / span)
            for k, (y, push) in enumerate(zip(spec.state, pushes, strict=True))
        ]
        with contextlib.suppress(NoReference):
            return _solved(problem, span, y0, forcing)
    return None


def _solved(problem: OdeProblem, span: float, y0: Array, forcing: list[Expr]) -> Case:
    spec, start = problem.spec, problem.spec.t0
    slopes = spec.reduction(problem.scaling, forcing).slopes(start, y0)
    program, sources = Compiled([TIME, *spec.state], slopes), Compiled([TIME], forcing)
    source = lru_cache(8)(lambda t: sources.at(start + t))
    solved = Solved.of(
        unsolved(start, span, y0, lambda t, y: program.at(start + t, y), spec.no_source),
        policy.ODE,
        lambda: spec.takes_span,
        rows=lambda times, states: program.along(start + times, states),
        vectors=list(spec.parts.values()),
    )
    return solved.case._replace(
        rhs=lambda t, y: program.at(start + t, y) - source(float(t)),
        source=lambda t: source(float(t)),
    )


def _region(problem: OdeProblem, reach: float) -> tuple[Array, Array]:
    """Choose each component's centre and amplitude, from y0 towards the middle of its path."""
    spec, size = problem.spec, problem.size
    size = np.where(size > 0, size, np.min(size, where=size > 0, initial=size.max() or 1.0))
    path, start = problem.path.view(float), spec.y0.view(float)
    sizes = np.repeat(size, start.size // size.size)
    low, high = path.min(axis=0), path.max(axis=0)
    extent = np.where(high - low > 1e-6 * sizes, high - low, 0.25 * sizes)
    if spec.is_complex:  # a population stays real
        extent[1::2] *= np.abs(path[:, 1::2]).max(axis=0) > 1e-12 * size
    centres = start + np.where(start > (low + high) / 2 + 1e-9 * sizes, -1.2, 1.2) * reach * extent
    return centres.view(spec.y0.dtype), (reach * extent).view(spec.y0.dtype)


def _velocities(spec: OdeSpec) -> dict[int, tuple[int, complex]]:
    """Map v to (x, c) for each equation x' = c v, whose source a solver may have no place for."""
    index = {unknown: k for k, unknown in enumerate(spec.state[: spec.driven])}
    found: dict[int, tuple[int, complex]] = {}
    for position, slope in enumerate(spec.rhs[: spec.driven]):
        velocity, *others = symbols_in(slope) or [TIME]
        if others or velocity not in index or index[velocity] in found:
            continue
        try:
            factor = derivative(slope, velocity)
        except InputError:  # a special function, and so no multiple of v
            continue
        source = position
        while source in found:
            source = found[source][0]
        # In a chain of decays, b' = k a says nothing of where a source may go.
        is_motion = slope is velocity or spec.state[position] in symbols_in(
            spec.rhs[index[velocity]]
        )
        is_proportional = (
            factor.op == NUMBER and not Compiled([TIME, velocity], [slope]).at(0, np.zeros(1))[0]
        )
        if is_motion and is_proportional and not factor.equals(0) and source != index[velocity]:
            found[index[velocity]] = position, factor.value
    return found

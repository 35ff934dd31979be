"""Find the one term or parameter whose rescaling cancels the solver's error at h = 0."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ...formulas.equations import UNSCALED, Scaling, System
from ...formulas.terms import SOURCE, Suspect
from ...numerics.arrays import Array
from ...numerics.factors import factor_in_words, plainest
from ..study import Cause, Study, confirmed

CLEAR = 30  # a miss is worth fitting from this many times its noise
_NEARLY, _MOST_LEFT = 0.3, 0.02  # of the miss: to go on with a suspect, and ever to accept one
_RIVAL = 300  # a fit that is this many times worse than the best is none
_MOST_DOUBT = 1e-3
_NUDGE = 0.02
_MOST_FITTED = 6
_MOST_LISTED = 4
_MAX_STEPS = 12
# A frequency that is far off is not found from 1, as the miss oscillates on the way.
_FAR_STARTS = (2 * math.pi, 1 / (2 * math.pi), 2.0, 0.5, -1.0, 10.0, 0.1, math.pi / 180)


class Miss(NamedTuple):
    """How far the solver's limit is from that of some equations, on each component's scale."""

    values: Array
    noise: float  # in their norm

    @property
    def size(self) -> float:
        return _norm(self.values)


class Experiment(NamedTuple):
    quick: Callable[[Scaling], Array]  # changes with the scaling as the miss does
    accurate: Callable[[Scaling], Miss]
    slopes: Callable[[Scaling], Array]  # the equations, at some states
    # The share of the miss that the right term may leave. With x for sin(x), the best left 1e-2.
    tolerance: float = 1e-4


class FactorFit(NamedTuple):
    suspect: Suspect
    factor: float
    doubt: float  # what is left of the miss, or may be, as a share of it
    alike: tuple[FactorFit, ...] = ()  # other suspects that change the equations in the same way

    @property
    def scaling(self) -> Scaling:
        return self.suspect.times(self.factor)

    def floor_after(self, failure: Study) -> float:
        """Bound what the doubt in the factor can leave of a study's error, as a share."""
        error = failure.measured.relative[-1].error
        return min(10 * self.doubt, _MOST_DOUBT) * (error if error < 1 else 1)


def fits(suspects: Sequence[Suspect], experiment: Experiment, far: bool = False) -> list[FactorFit]:
    """Find the factors that explain the miss. Of several that do the same, keep the plainest."""
    miss = experiment.accurate(UNSCALED)
    if not CLEAR * miss.noise < miss.size < math.inf or miss.values.size < 2:
        return []
    plain = experiment.slopes(UNSCALED)
    offset = miss.values - experiment.quick(UNSCALED)
    screened: dict[bytes, Array] = {}

    @cache
    def quick(index: int, factor: float) -> Array:
        scaling = suspects[index].times(factor)
        if factor != 1 + _NUDGE:
            return miss.values if factor == 1 else experiment.quick(scaling) + offset
        change = experiment.slopes(scaling) - plain  # twins are screened once
        key = np.round(change / (np.abs(change).max() or 1), 6).tobytes() + b"%.5e" % _norm(change)
        if suspects[index] is SOURCE:
            key += b"source"
        if key not in screened:
            screened[key] = experiment.quick(scaling) + offset
        return screened[key]

    def unexplained(index: int) -> float:
        slope = (quick(index, 1 + _NUDGE) - miss.values) / _NUDGE
        left = _norm(miss.values + _step(slope, miss.values) * slope)
        return round(left / miss.size, 6) if left < miss.size else math.inf

    def far_start(index: int) -> float:
        """Choose where to start. A divisor's factor cannot descend through 0 to a negative one."""
        step = _step((quick(index, 1 + _NUDGE) - miss.values) / _NUDGE, miss.values)
        as_divisor = [1 / (1 - step / (1 + _NUDGE))] if step > 1 + _NUDGE else []
        return min((*_FAR_STARTS, *as_divisor), key=lambda factor: _norm(quick(index, factor)))

    ranked = [] if far else list(map(unexplained, range(len(suspects))))
    cut = sorted(set(ranked))[:_MOST_FITTED]
    near = []
    for index, suspect in enumerate(suspects):
        start = 1.0
        if far and suspect.is_nonlinear:
            start = far_start(index)
        elif far or ranked[index] not in cut or ranked[index] > 0.8:
            continue
        factor, values, slope = _descend(partial(quick, index), start)
        near.append((_norm(values), suspect, factor, slope))
    limit = min(_NEARLY * miss.size, 3 * min((each[0] for each in near), default=0.0))
    found = [
        fit
        for left, suspect, factor, slope in near
        if left <= max(limit, experiment.tolerance * miss.size) + 3 * miss.noise
        for fit in _polished(suspect, factor, slope, experiment, miss.size)
    ]
    best = min((fit.doubt for fit in found), default=0.0)
    return _distinct([fit for fit in found if fit.doubt <= _RIVAL * best], experiment)


def _norm(values: Array) -> float:
    size = float(np.linalg.norm(values))
    return size if size < math.inf else math.inf


def _step(slope: Array, values: Array) -> float:
    size = _norm(slope)
    return -float(np.vdot(slope, values).real) / size**2 if 1e-150 < size < 1e150 else 0.0


def _descend(miss: Callable[[float], Array], factor: float) -> tuple[float, Array, Array]:
    """Take Gauss-Newton steps with secant slopes, and give the factor, its miss and the slope."""
    values = miss(factor)
    slope = (miss(factor * (1 + _NUDGE)) - values) / (factor * _NUDGE)
    for _ in range(_MAX_STEPS):
        step = _step(slope, values)
        if _norm(values + step * slope) > 0.99 * _norm(values) or abs(step) < 1e-7 * abs(factor):
            break
        for shorter in (step, step / 2, step / 8):
            if _norm(moved := miss(factor + shorter)) < _norm(values):
                factor, values, slope = factor + shorter, moved, (moved - values) / shorter
                break
        else:
            break
    return factor, values, slope


def _polished(
    suspect: Suspect, factor: float, slope: Array, experiment: Experiment, size: float
) -> list[FactorFit]:
    """Converge a factor fully, since its remainder would be a new plateau in the rerun."""
    for _ in range(5):
        miss = experiment.accurate(suspect.times(factor))
        factor += (step := _step(slope, miss.values))
        left, gain = _norm(miss.values + step * slope), abs(step) * _norm(slope)
        allowed = min(max(experiment.tolerance * size, 3 * miss.noise), _MOST_LEFT * size)
        if not gain > (30 * max(left, miss.noise) if left <= allowed else left):
            break
    if not left <= allowed:
        return []
    doubt = (2 * left + miss.noise + 1e-13) / _norm(slope)
    return [FactorFit(suspect, plainest(factor, doubt), (2 * left + miss.noise + 1e-13) / size)]


def _distinct(found: Sequence[FactorFit], experiment: Experiment) -> list[FactorFit]:
    """Fold each fit into an earlier, plainer one that changes the equations in the same way."""
    kept: list[FactorFit] = []
    plain = experiment.slopes(UNSCALED)
    for fit in found:
        change = experiment.slopes(fit.scaling) - plain
        for index, other in enumerate(kept):
            apart = _norm(experiment.slopes(other.scaling) - plain - change)
            is_alike = apart <= (1e-6 + 10 * (fit.doubt + other.doubt)) * _norm(change)
            if is_alike and not other.suspect.rivals(fit.suspect):
                kept[index] = other._replace(alike=(*other.alike, fit))
                break
        else:
            kept.append(fit)
    return list(map(_with_roundest_factor, kept))


def _with_roundest_factor(fit: FactorFit) -> FactorFit:
    """Name a term that is doubled, say, and not the parameter in it that is off by sqrt(2)."""
    fits = [fit, *fit.alike] if fit.suspect.name else [fit]
    best = next((each for each in fits if each.factor == float(f"{each.factor:.1g}")), fit)
    others = tuple(each for each in (fit, *fit.alike) if each is not best)
    return best._replace(alike=others)


def causes(
    system: System,
    found: Sequence[FactorFit],
    reruns: Mapping[int, Callable[[FactorFit], Study | None]],
) -> Iterator[Cause]:
    """Repeat each failed study with each fit, and name a fit only if no other makes it pass."""
    for failure, rerun in reruns.items():
        passed = [(fit, result) for fit in found if (result := rerun(fit)) and result.ok]
        if len(passed) > 1:
            options = [f"{fit.suspect} times {fit.factor:.7g}" for fit, _ in passed]
            yield Cause(failure, "", details=cannot_tell(options))
            return
        for fit, result in passed:
            words, remedy = behaves_as_if(str(fit.suspect), fit.factor), remedy_of(fit.factor)
            cause = confirmed(
                failure, words, remedy, result, fit.suspect.entries(fit.factor, system)
            )
            named = [(each.suspect, each.factor) for each in (fit, *fit.alike)]
            yield cause._replace(details=fit.suspect.pointed_at, advice=advice_for(system, named))


def behaves_as_if(part: str, factor: float) -> str:
    return f"the solver behaves as if {part} {factor_in_words(factor)}"


def remedy_of(factor: float) -> str:
    return "with that factor" if factor else "without it"


def cannot_tell(options: Sequence[str]) -> str:
    return f"these runs cannot tell which is wrong: {' or '.join(options[:_MOST_LISTED])}"


def advice_for(system: System, named: Sequence[tuple[Suspect, float]]) -> str:
    """Say what to do about a factor. Those after the first change the equations alike."""
    hints = []
    for suspect, factor in named:
        value = system.parameter(suspect.name) if suspect.name in system.parameters else None
        if isinstance(value, int | float) and named[0][1]:
            hints.append(
                f"{suspect.name} acts like {value * factor:.6g}, and the spec says {value:.6g}"
            )
    look = f"Check that part of the solver: {'; or '.join(hints[:3])}." if hints else ""
    return f"{look or 'Check that part of the solver.'} If the solver is right, correct the spec."

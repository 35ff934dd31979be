"""Look for the cause of a `pde` entry's failures."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from ...checks import FAIL, Result
from ...convergence.diagnosis import factors, stages
from ...convergence.diagnosis.causes import Cause, confirmed, ends_elsewhere, needs_a_cause
from ...convergence.diagnosis.factors import Experiment, FactorFit, Miss
from ...convergence.diagnosis.steps import Miscount
from ...formulas.equations import UNSCALED, Scaling
from ...formulas.terms import SOURCE, suspects
from ...numerics.arrays import Array
from ...numerics.richardson import limit_and_doubt
from ...numerics.slopes import Level, order_between
from .fields import Fields
from .grids import Grids, Runs, TimeSteps
from .manufactured import Wall, chosen, flattened
from .problem import PdeProblem
from .spec import PdeSpec

_NEARLY_LINEAR = 0.5  # an error above this share of the solution says little of its cause
_SHARP = 1000  # a miss this many times its noise gives the factor to three digits
_ROUGH = 4e-3  # a whole number of time steps, or an irregular mesh, makes errors no smooth series
_FINE = 3e-6  # so does noise as small as this, where the factor is near 1
_SHORTER, _SHORTER_TRIES = 8, 5
_WALL_ADVICE = (
    "Check that condition: its sign, its time, where the wall lies, and the order of its stencil. "
    "If the solver has a fixed value or an insulated wall there, say so under boundaries."
)


def search(grids: Grids, steps: TimeSteps | None, results: Sequence[Result]) -> Iterator[Cause]:
    spec = grids.spec
    failed = [k for k, result in enumerate(results[:2]) if needs_a_cause(result)]
    if not spec.args.take("source") or not failed or any(each.diagnosis for each in results):
        return
    found = list(_factor(grids)) if failed[0] == 0 else []
    for index in [] if found or spec.is_steady else failed:
        if not ends_elsewhere(results[index]):
            found += _timing(index, steps if index and steps else grids, grids)
    if not found:
        runs = steps if failed[0] and steps else grids
        found += _boundary(failed[0], runs, ends_elsewhere(results[failed[0]]))
    yield from found


def _ran(grids: Runs, levels: Sequence[int]) -> bool:
    with contextlib.suppress(Exception):  # the solver may fail on a problem that it never had
        for level in [level for level in levels if level not in grids.runs]:
            grids.add(level)
        return True
    return False


def _miss(grids: Runs, levels: Sequence[int]) -> Miss:
    """The error at h = 0, and how much that changes with the levels that it is taken from."""
    if not _ran(grids, levels):
        return Miss(np.full(2, math.nan), math.inf)
    errors = np.array([_scaled(grids, grids.runs[n].final_difference) for n in levels])
    return Miss(*limit_and_doubt(list(map(grids.h, levels)), errors, grids.order))


def _scaled(grids: Runs, moments: Array) -> Array:
    return np.ravel(moments.reshape(-1, grids.scales.size) / grids.scales)


def _factor(grids: Grids) -> Iterator[Cause]:
    spec, solution, levels = grids.spec, grids.problem.solution, sorted(grids.runs)[-4:]
    if len(levels) < 3:
        return
    for start in range(len(grids.runs) - 4):  # the cheapest levels that are sharp enough
        miss = _miss(grids, window := sorted(grids.runs)[start : start + 4])
        if miss.noise < max(miss.size / _SHARP, min(miss.size / 100, _FINE)):
            levels = window
            break
    for _ in range(_SHORTER_TRIES * spec.takes_span):  # before a wrong sign has blown up
        if _ran(grids, levels) and max(map(grids.relative_error, levels[1:])) < _NEARLY_LINEAR:
            break
        levels = spec.levels[-4:]
        grids = grids.on(grids.problem, grids.span / _SHORTER)

    @cache
    def scaled(scaling: Scaling) -> Grids:
        return grids if scaling == UNSCALED else grids.on(PdeProblem(spec, solution, scaling))

    coarse = levels[:2]

    def quick(scaling: Scaling) -> Array:
        if not _ran(runs := scaled(scaling), coarse):
            return np.full(grids.runs[coarse[0]].final_difference.size, math.nan)
        return _scaled(runs, runs.limit(coarse, spec.order))

    def sources(scaling: Scaling) -> Array:
        return grids.problem.sampled(PdeProblem(spec, solution, scaling).sources)

    def rerun(fit: FactorFit) -> Result:
        """A wrong function can pass for a factor at one amplitude, but not at two."""
        if fit.suspect is SOURCE and not fit.factor:
            return Result(FAIL)
        if spec.own_solution is None:
            other = chosen(spec, variant=1, is_linear_in_time=spec.takes_steps)
            left = _miss(grids.on(PdeProblem(spec, other, fit.scaling)), levels)
            if not left.size < max(5 * left.noise, 0.02 * _miss(grids, levels).size):
                return Result(FAIL)
        return scaled(fit.scaling).judged(levels)

    experiment = Experiment(quick, lambda scaling: _miss(scaled(scaling), levels), sources, _ROUGH)
    candidates = [*suspects(spec.system), SOURCE]
    for far in (False, True):
        fits = factors.fits(candidates, experiment, far)
        if named := list(factors.causes(spec.system, fits, {0: rerun})):
            yield from named
            return


def _timing(index: int, failed: Runs, grids: Grids) -> Iterator[Cause]:
    """A stage at the wrong time, or a step too many or too few, by the calls of the source."""
    source = failed.callbacks["source"]
    levels = sorted(failed.runs)[:4]

    def schedule_of(solve: Callable[[Any], Fields]) -> tuple[Fields, stages.Schedule | None]:
        times: list[float] = []

        def recorded(*where: Any) -> Any:
            times.append(float(where[-1]))
            return source(*where)

        return solve(recorded), stages.schedule_of(times, failed.span)

    def rerun(through: Callable[[Callable[[Any], Fields]], tuple[Fields, float]]) -> Result:
        again = failed.on(failed.problem)
        again.through = through
        with contextlib.suppress(Exception):
            return again.judged(levels)
        return Result(FAIL)

    n = failed.n if isinstance(failed, TimeSteps) else levels[1]
    count = levels[0] if isinstance(failed, TimeSteps) else grids.steps.get(n)
    schedule = schedule_of(lambda recorded: failed.solved(n, count, recorded))[1]
    if schedule is None:
        return
    # Two stages half a step apart look like two steps, so the miscount may be two of those.
    is_off = max(schedule.shares) > 1.01 or min(schedule.shares) < -0.01
    extra = schedule.rounds - round(failed.span / schedule.h)
    if 0 < abs(extra) <= 2 and (is_off or extra > 0):

        def ending_in_time(solve: Callable[[Any], Fields]) -> tuple[Fields, float]:
            result, own = schedule_of(solve)
            assert own is not None
            return result, failed.span + extra * own.h

        if not index and (result := rerun(ending_in_time)).ok:
            asked = round(failed.span / schedule.h / abs(extra))
            yield Miscount({asked: 1 if extra > 0 else -1}).cause(index, result)
            return
    for wanted in list(schedule.usual())[:3]:

        def retimed(solve: Callable[[Any], Fields], wanted: Any = wanted) -> tuple[Fields, float]:
            own = schedule_of(solve)[1]
            assert own is not None
            meant = own.retimer(wanted, own.h)
            return solve(lambda *where: source(*where[:-1], meant(float(where[-1])))), failed.span

        if (result := rerun(retimed)).ok:
            yield schedule.cause(index, wanted, result)
            return


def _boundary(index: int, failed: Grids | TimeSteps, is_plateau: bool) -> Iterator[Cause]:
    """The fewest walls near which a flat solution takes the fault away."""
    spec, order = failed.spec, failed.order
    levels = spec.levels[-4:] if isinstance(failed, Grids) else sorted(failed.runs)[:4]
    if len(levels) < 3 or not _ran(failed, levels):
        return
    before = _miss(failed, levels)

    @cache
    def flat(walls: tuple[Wall, ...], to_zero: bool) -> Runs:
        return failed.on(PdeProblem(spec, flattened(spec, failed.problem.solution, walls, to_zero)))

    def is_cured(walls: Sequence[Wall], to_zero: bool) -> bool:
        if not _ran(runs := flat(tuple(sorted(walls)), to_zero), levels):
            return False
        coarse, fine = (Level(runs.h(n), runs.relative_error(n)) for n in levels[-2:])
        # A flat solution is harder, and its own error could hide a fault that is still there.
        after = _miss(runs, levels)
        is_smaller = fine.error < 0.3 * failed.relative_error(levels[-1])
        return (
            order_between(coarse, fine) >= order - 0.3
            and after.size <= max(10 * after.noise, 1e-3 * before.size)
            and (after.size < 0.2 * before.size or is_smaller)
        )

    result, error = failed.results[levels[-1]]

    def error_near(wall: Wall) -> float:
        share = spec.axes[wall[0]].share(result.points[wall[0]])
        near = np.abs(share - wall[1]) <= np.abs(share - wall[1]).min() + 0.05
        return float(np.nan_to_num(np.abs(error[:, near] / failed.scales[:, None]).mean(), nan=0.0))

    every = [(k, side) for k, axis in enumerate(spec.axes) for side in range(2 - axis.is_periodic)]
    every.sort(key=error_near)
    for to_zero in (False, True)[: 1 + is_plateau]:  # zero, for data that the solver ignores
        walls = next((some for some in (every[-1:], every) if is_cured(some, to_zero)), [])
        for wall in walls if walls[1:] else ():
            rest = [other for other in walls if other != wall]
            walls = rest if rest and is_cured(rest, to_zero) else walls
        if walls and (rerun := flat(tuple(sorted(walls)), to_zero).judged(levels)).ok:
            yield _at_walls(index, spec, sorted(walls), rerun)
            return


def _at_walls(failure: int, spec: PdeSpec, walls: Sequence[Wall], rerun: Result) -> Cause:
    axes = [(spec.axes[index], side) for index, side in walls]
    places = [a.name if a.is_periodic else f"{a.name} = {a.written[side]}" for a, side in axes]
    words = (
        f"where `{place}` wraps around" if axis.is_periodic else f"at the boundary `{place}`"
        for place, (axis, _) in zip(places, axes, strict=True)
    )
    entries = [{"kind": "boundary", "where": place} for place in places]
    remedy = "with a solution that is flat there"
    cause = confirmed(failure, f"the fault is {' and '.join(words)}", remedy, rerun, entries)
    return cause._replace(advice=_WALL_ADVICE)

"""Look for the cause of a `pde` entry's failures."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from ...checks import Result
from ...convergence import policy
from ...convergence.diagnosis import factors, stages
from ...convergence.diagnosis.factors import Experiment, FactorFit, Miss
from ...convergence.diagnosis.steps import Miscount
from ...convergence.runs import next_in_pattern
from ...convergence.study import Cause, Study, confirmed
from ...formulas.equations import UNSCALED, Scaling
from ...formulas.terms import SOURCE, suspects
from ...numerics.arrays import Array
from ...numerics.richardson import limit_and_doubt, limit_weights
from ...numerics.slopes import Level, order_between
from . import residual_fit
from .fields import Fields
from .grids import Grids, PdeRuns, Solve, TimeSteps
from .manufactured import Wall, chosen, flattened
from .problem import PdeProblem
from .spec import PdeSpec

_NEARLY_LINEAR = 0.5  # an error above this share of the solution says little of its cause
_SHARP = 1000  # a miss this many times its noise gives the factor to three digits
_ROUGH = 4e-3  # a whole number of time steps, or an irregular mesh, makes errors no smooth series
_FINE = 3e-6  # so does noise as small as this, where the factor is near 1
_GONE = 0.01  # of a fault; a flat solution alone can weaken one tenfold, as in a ball
_SHORTER, _SHORTER_TRIES = 8, 10  # a fourth derivative on 96 cells needs about 1e-9 of the time
_GROWING = 1.1  # a wrong factor alone leaves the same error on each grid
_SHORT_FITS = 3  # a run may be short enough to fit, and too long to converge with the factor
_WALL_ADVICE = (
    "Check that condition: its sign, its time, where the wall lies, and the order of its stencil. "
    "If the solver has a fixed value or an insulated wall there, say so under boundaries."
)


def search(
    grids: Grids, steps: TimeSteps | None, findings: Sequence[Study | Result]
) -> Iterator[Cause]:
    spec = grids.spec
    failed = {k: x for k, x in enumerate(findings[:2]) if isinstance(x, Study) and x.needs_a_cause}
    if not failed or any(each.diagnosis for each in findings):
        return
    for runs in filter(None, (grids, steps)):
        runs.finest_allowed = max(runs.levels, default=0)
    if not spec.args.take("source"):
        yield from _factor_in_results(grids, failed[0]) if 0 in failed else ()
        return
    seen = _factor(grids, failed[0]) if 0 in failed else []
    found, first = [cause for cause in seen if cause.entries], min(failed)
    for index in [] if found or spec.is_steady else failed:
        if not failed[index].ends_elsewhere:
            found += _timing(index, steps if index and steps else grids, grids)
    if not found:
        found += _boundary(first, steps if first and steps else grids, failed[first].ends_elsewhere)
    yield from found or seen


def _ran(grids: PdeRuns, levels: Sequence[int]) -> bool:
    with contextlib.suppress(Exception):  # the solver may fail on a problem that it never had
        grids.add(*levels)
        return True
    return False


def _miss(grids: PdeRuns, levels: Sequence[int]) -> Miss:
    """Find the error at h = 0, and how much that changes with the levels that it is taken from."""
    if not _ran(grids, levels):
        return Miss(np.full(2, math.nan), math.inf)
    errors = np.array([_scaled(grids, grids.runs[n].signed) for n in levels])
    return Miss(*limit_and_doubt(list(map(grids.h, levels)), errors, grids.order))


def _scaled(grids: PdeRuns, moments: Array | None) -> Array:
    return np.ravel(np.asarray(moments).reshape(-1, grids.scales.size) / grids.scales)


def _factor(grids: Grids, failure: Study) -> list[Cause]:
    """Look for a wrong factor, on shorter runs if the error is too large to say anything.

    A wrong sign can make the problem ill-posed: the finer the grid, the sooner it blows up,
    whatever the time step. Until then, it solves the equations with that sign.
    """
    spec, levels = grids.spec, sorted(grids.runs)[-4:]
    if len(levels) < 3:
        return []
    for start in range(len(grids.runs) - 4):  # the cheapest levels that are sharp enough
        miss = _miss(grids, window := sorted(grids.runs)[start : start + 4])
        if miss.noise < max(miss.size / _SHARP, min(miss.size / 100, _FINE)):
            levels = window
            break
    may_blow_up = _may_blow_up(grids, failure)
    if not spec.may_end_early or _is_small(grids, levels):
        causes, has_wrong_sign = _fitted(grids, levels)
        if causes or spec.is_steady or not (may_blow_up := may_blow_up or has_wrong_sign):
            return causes
    if not spec.may_end_early:
        words = "if the solver took t_end, a short run could tell whether a sign is wrong"
        return [Cause(0, "", details=words)]
    return _in_short_runs(grids, may_blow_up)


def _factor_in_results(grids: Grids, failure: Study) -> list[Cause]:
    """Look for a wrong factor in the results alone, as the solver's source cannot be changed."""
    spec = grids.spec
    if not (spec.is_steady or spec.may_end_early):
        # One state has no time derivative, and any rate would do for the equations.
        words = "if the solver took t_end, its results at other times could name a wrong term"
        return [Cause(0, "", details=words)]
    may_blow_up = not spec.is_steady and _may_blow_up(grids, failure)
    if not may_blow_up:
        causes, is_too_long = residual_fit.fitted(grids, failure)
        if causes or not is_too_long:
            return causes
    for short in _short_runs(grids, spec.levels[:4]):
        causes, is_too_long = residual_fit.fitted(short, failure)
        if causes or not (may_blow_up or is_too_long):
            return _judged_on(short, causes, may_blow_up)
    return []


def _may_blow_up(grids: Grids, failure: Study) -> bool:
    errors = list(map(grids.relative_error, grids.levels))
    return failure.ends_elsewhere and not (errors[1:] and errors[-1] < _GROWING * errors[-2])


def _short_run_in_words(short: Grids, may_blow_up: bool) -> str:
    return f"on a run to t = {short.span:.2g}" + ", too short to blow up" * may_blow_up


def _judged_on(short: Grids, causes: Sequence[Cause], may_blow_up: bool) -> list[Cause]:
    where = _short_run_in_words(short, may_blow_up)
    return [x._replace(details=f"judged {where}\n{x.details}".strip()) for x in causes]


def _in_short_runs(grids: Grids, may_blow_up: bool) -> list[Cause]:
    levels = grids.spec.levels[-4:]
    for short in islice(_short_runs(grids, levels), _SHORT_FITS):
        causes, has_wrong_sign = _fitted(short, levels)
        if causes:
            return _judged_on(short, causes, may_blow_up)
        if not (may_blow_up or has_wrong_sign):
            break
        if (study := short.study(levels)).ok and study.verdict.order > 0:
            words = (
                f"{_short_run_in_words(short, may_blow_up)}, the order is {study.verdict.order:.2f}"
            )
            return [Cause(0, "", details=f"{words}; so suspect an unstable scheme or time step")]
    return []


def _is_small(grids: Grids, levels: Sequence[int]) -> bool:
    return _ran(grids, levels) and max(map(grids.relative_error, levels[1:])) < _NEARLY_LINEAR


def _short_runs(grids: Grids, levels: Sequence[int]) -> Iterator[Grids]:
    """Yield ever shorter runs, from the first whose error is small and the same on each grid."""
    # They may take one step on every grid, and most methods are exact in time for this solution.
    # A program has its own built in.
    is_linear = not grids.spec.args.is_command
    problem = PdeProblem(grids.spec, chosen(grids.spec, is_linear_in_time=is_linear))
    for count in range(1, _SHORTER_TRIES + 1):
        short = grids.on(problem, grids.span / _SHORTER**count)
        # Our steps were doubled in vain against the blow-up, and more would only follow it better.
        shrunk = {n: math.ceil(steps / _SHORTER**count) for n, steps in grids.steps.items()}
        short.steps = {n: max(policy.FEWEST_STEPS, n, steps) for n, steps in shrunk.items()}
        short.finest_allowed = levels[-1]
        if _is_small(short, levels):
            before, last = map(short.relative_error, levels[-2:])
            if last < _GROWING * before:
                yield short


def _fitted(grids: Grids, levels: Sequence[int]) -> tuple[list[Cause], bool]:
    """Fit a factor on each suspect. Give what a rerun confirms, and whether a negative one fits."""
    spec, solution = grids.spec, grids.problem.solution
    is_short = grids.span < spec.span / 2

    @cache
    def scaled(scaling: Scaling) -> Grids:
        return grids if scaling == UNSCALED else grids.on(PdeProblem(spec, solution, scaling))

    coarse = levels[:2]

    def quick(scaling: Scaling) -> Array:
        if not _ran(runs := scaled(scaling), coarse):
            return np.full(_scaled(grids, grids.runs[coarse[0]].signed).size, math.nan)
        errors = np.array([_scaled(runs, runs.runs[n].signed) for n in coarse])
        return np.asarray(limit_weights(list(map(runs.h, coarse)), spec.order) @ errors)

    def sources(scaling: Scaling) -> Array:
        return grids.problem.sampled(PdeProblem(spec, solution, scaling).sources)

    def rerun(fit: FactorFit) -> Study | None:
        """Repeat the study on two solutions: a wrong function can pass for a factor on one."""
        if fit.suspect is SOURCE and not fit.factor:
            return None
        if spec.own_solution is None:
            other = chosen(spec, variant=1, is_linear_in_time=spec.takes_steps or is_short)
            left = _miss(grids.on(PdeProblem(spec, other, fit.scaling)), levels)
            if not left.size < max(5 * left.noise, 0.02 * _miss(grids, levels).size):
                return None
        return scaled(fit.scaling).study(levels)

    experiment = Experiment(quick, lambda scaling: _miss(scaled(scaling), levels), sources, _ROUGH)
    candidates = [*suspects(spec.system), SOURCE]
    has_wrong_sign = False
    for far in (False, True):
        fits = factors.fits(candidates, experiment, far)
        has_wrong_sign |= any(fit.factor < 0 for fit in fits)
        if named := list(factors.causes(spec.system, fits, {0: rerun})):
            return named, has_wrong_sign
    return [], has_wrong_sign


def _timing(index: int, failed: PdeRuns, grids: Grids) -> Iterator[Cause]:
    """Look in the calls of the source for a stage at the wrong time, or a miscounted step."""
    source = failed.callbacks["source"]
    levels = sorted(failed.runs)[:4]

    def schedule_of(solve: Solve) -> tuple[Fields, stages.Schedule | None]:
        times: list[float] = []

        def recorded(*where: Any) -> Any:
            times.append(float(where[-1]))
            return source(*where)

        return solve(recorded), stages.schedule_of(times, failed.span)

    def rerun(through: Callable[[Solve], tuple[Fields, float]]) -> Study | None:
        """Repeat the study with each run made through a function, and give it if it passes."""
        again = failed.on(failed.problem)
        again.through = through
        again.finest_allowed *= 2  # the error that is left is smaller, and may settle later
        with contextlib.suppress(Exception):
            if (study := again.study(levels)).ok:
                return study
        return None

    n = failed.n if isinstance(failed, TimeSteps) else levels[1]
    count = levels[0] if isinstance(failed, TimeSteps) else grids.steps.get(n)
    schedule = schedule_of(lambda recorded: failed.solved(n, count, recorded))[1]
    if schedule is None:
        return
    # Two stages half a step apart look like two steps, so the miscount may be two of those.
    extra = schedule.rounds - round(failed.span / schedule.h)
    if 0 < abs(extra) <= 2 and not index:

        def ending_in_time(solve: Solve) -> tuple[Fields, float]:
            result, own = schedule_of(solve)
            assert own is not None
            return result, failed.span + extra * own.h

        def starting_in_time(solve: Solve) -> tuple[Fields, float]:
            """A loop that leaves out its first step needs the solution after that step."""
            own, exact = schedule_of(solve)[1], failed.problem.callback("boundary")
            assert own is not None
            return solve(None, lambda *where: exact(*where, -extra * own.h)), failed.span

        if result := rerun(ending_in_time) or rerun(starting_in_time):
            asked = round(failed.span / schedule.h / abs(extra))
            yield Miscount({asked: 1 if extra > 0 else -1}).cause(index, result)
            return
    for wanted in list(schedule.usual())[:3]:

        def retimed(solve: Solve, wanted: Any = wanted) -> tuple[Fields, float]:
            own = schedule_of(solve)[1]
            assert own is not None
            meant = own.retimer(wanted, own.h)
            return solve(lambda *where: source(*where[:-1], meant(float(where[-1])))), failed.span

        if result := rerun(retimed):
            yield schedule.cause(index, wanted, result)
            return


def _boundary(index: int, failed: Grids | TimeSteps, is_plateau: bool) -> Iterator[Cause]:
    """Find the fewest walls near which a flat solution takes the fault away."""
    spec, order = failed.spec, failed.order
    levels = spec.levels[-4:] if isinstance(failed, Grids) else sorted(failed.runs)[:4]
    if len(levels) < 3 or not _ran(failed, levels):
        return
    before = _miss(failed, levels)

    @cache
    def flat(walls: tuple[Wall, ...], to_zero: bool) -> PdeRuns:
        return failed.on(PdeProblem(spec, flattened(spec, failed.problem.solution, walls, to_zero)))

    def is_cured(walls: Sequence[Wall], to_zero: bool) -> bool:
        if not _ran(runs := flat(tuple(sorted(walls)), to_zero), levels):
            return False
        coarse, fine = (Level(runs.h(n), runs.relative_error(n)) for n in levels[-2:])
        # A flat solution is harder, and its own error could hide a fault that is still there.
        after = _miss(runs, levels)
        is_smaller = fine.error < 0.3 * failed.relative_error(levels[-1])
        return (
            order_between(coarse, fine) >= order - policy.ORDER_TOLERANCE
            and after.size <= max(10 * after.noise, 1e-3 * before.size)
            and (after.size < 0.2 * before.size or is_smaller)
        )

    def is_gone(runs: PdeRuns) -> bool:
        """Tell a cure from a fault that the flat solution only weakens, which keeps its order."""
        if (left := _miss(runs, levels).size) < _GONE * before.size:
            return True
        finer = [*levels[1:], next_in_pattern(levels, runs.h(levels[-2]) / runs.h(levels[-1]))[0]]
        if not (after := _miss(runs, finer).size) < left:
            return False
        fall = order_between(Level(runs.h(levels[-1]), left), Level(runs.h(finer[-1]), after))
        return fall >= order - policy.ORDER_TOLERANCE

    result, error = failed.results[levels[-1]]

    def error_near(wall: Wall) -> float:
        share = spec.axes[wall[0]].share(result.points[wall[0]])
        near = np.abs(share - wall[1]) <= np.abs(share - wall[1]).min() + 0.05
        return float(np.nan_to_num(np.abs(error[:, near] / failed.scales[:, None]).mean(), nan=0.0))

    every = [(k, side) for k, axis in enumerate(spec.axes) for side in range(2 - axis.is_periodic)]
    # A solution that is flat at an end outside the domain is only flatter at the wall of `where`.
    every = sorted((wall for wall in every if spec.domain.on_end(*wall).size), key=error_near)
    if not every:
        return
    errors = list(map(failed.relative_error, sorted(failed.runs)))
    # A solution that is flat at every wall is also an easier start for an iteration.
    may_iterate = errors[-1] > policy.REBOUND * min(errors) and len(every) > 1
    # Only a solution that is zero at a wall takes away the plateau of data that the solver ignores.
    for to_zero in (False, True) if is_plateau else (False,):
        walls = next((some for some in (every[-1:], every) if is_cured(some, to_zero)), [])
        for wall in walls if walls[1:] else ():
            rest = [other for other in walls if other != wall]
            walls = rest if rest and is_cured(rest, to_zero) else walls
        is_vague = may_iterate and len(walls) == len(every)
        if (
            walls
            and not is_vague
            and (rerun := (runs := flat(tuple(sorted(walls)), to_zero)).study(levels)).ok
            and is_gone(runs)
        ):
            yield _at_walls(index, spec, sorted(walls), rerun)
            return


def _at_walls(failure: int, spec: PdeSpec, walls: Sequence[Wall], rerun: Study) -> Cause:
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

"""Judge the time steps of a PDE solver that takes them from us: their order, and their count."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import PASS, Result
from ...convergence import policy
from ...convergence.diagnosis.steps import Miscount, awkward_counts
from ...convergence.study import Study
from ...core import clock
from ...numerics.arrays import Array
from ...user_code.solver_calls import Call
from .fields import volumes
from .grids import Grids, TimeSteps
from .problem import PdeProblem

_INSTANT = 2.0**-26  # of the span; a power of two, so that the steps round in the same way
_PUSH = 1e-3  # of a field's size
_ADVICE = {
    "order-unmeasured": "If the solver chooses its own steps, take n_steps or dt out of args."
}


class _Response(NamedTuple):
    """What a push over a very short run did to one field, at each of its points."""

    push: Any
    change: Array
    volumes: Array
    lag: float  # of the field's time, as a share of the span


class Stir(NamedTuple):
    """What a swirling push did to a flow, of which the pressure took up some unknown part."""

    size: float  # of the change, which is in proportion to the time that passed
    overrun: float  # as a share of the span, if the solver's projection is orthogonal
    lag: float


class FixedCourantNumber(Grids):
    """Steps that shorten with the grid, each run against the one with twice as many.

    The error of Lax-Wendroff has a part in dt h^2, which is first order on any one grid.
    """

    def __init__(self, problem: PdeProblem, call: Call, steps_per_cell: float) -> None:
        super().__init__(problem, call)
        self.order, self.steps_per_cell = self.spec.time_order, steps_per_cell

    def facts(self) -> dict[str, Any]:
        return {"is_against_itself": True}

    def measure(self, level: int) -> None:
        self.steps[level] = steps = math.ceil(self.steps_per_cell * level)
        coarse, fine = self.solved(level, steps), self.solved(level, 2 * steps)
        self.keep(level, coarse, self.difference(coarse, fine))


def order_in_time(problem: PdeProblem, grids: Grids) -> tuple[TimeSteps, Study]:
    """Judge the order on the coarsest grid, which allows the longest explicit steps."""
    levels = grids.spec.levels
    n = levels[0]
    # A spectral method had far more steps than it needs to be stable.
    fewest = min(grids.steps[n], 4 * n) if grids.spec.is_spectral else grids.steps[n]

    def studied(first: int) -> tuple[TimeSteps, Study]:
        steps = TimeSteps(problem, grids.call, n)
        return steps, steps.study([first * 2**k for k in range(4)])

    steps, study = studied(fewest)
    # Steps that are long for the grid's fastest mode lower the order of a correct method.
    is_affordable = policy.SHORTER_STEPS * steps.asked <= policy.MOST_SHORT_STEPS
    if study.reason == "order-too-low" and is_affordable:
        seconds = policy.SHORTER_STEPS * sum(steps.seconds[level] for level in steps.levels[:4])
        if seconds > clock.left():
            study = study.given(shortfall=clock.Shortfall.of("much shorter time steps", seconds))
        else:
            shorter, again = studied(policy.SHORTER_STEPS * fewest)
            if again.status == PASS or again.measured.shortfall:
                steps, study = shorter, again
    if not (study.ok or study.measured.shortfall or study.reason == "order-unmeasured"):
        together = FixedCourantNumber(problem, grids.call, fewest / n)
        with contextlib.suppress(Exception):  # such steps may be too long for the finer grids
            if (again := together.study(levels)).status == PASS or again.measured.shortfall:
                note = (
                    "judged at a fixed Courant number; on one grid, the steps alone do not show it"
                )
                return steps, again._replace(family="time").noted(note)
    return steps, study._replace(family="time", advice=_ADVICE).noted(axis="dt")


def step_count(problem: PdeProblem, call: Call) -> Iterator[Result]:
    """Check that the solver takes the steps asked for, since a miscount can keep a first order."""
    spec = problem.spec
    if not (spec.args.take("source") and (spec.takes_span or spec.args.take("dt"))):
        return
    runs = instant(problem, call)
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        counts = awkward_counts(spec.span)
        level = spec.levels[1]
        miscount = Miscount.of({n: n * overrun(runs, level, n) for n in counts})
        if not miscount and spec.system.multipliers:
            stirs = {n: stirred(runs, level, n) for n in counts}
            lags = {n: each.lag for n, each in stirs.items()}
            miscount = Miscount.in_proportion({n: each.size for n, each in stirs.items()}, lags)
        if miscount:
            yield miscount.result()


def instant(problem: PdeProblem, call: Call) -> Grids:
    """Make runs that are too short for the equations to act."""
    return Grids(problem, call, problem.spec.span * _INSTANT)


def overrun(runs: Grids, n: int, steps: int | None) -> float:
    """Measure by what share of its span a very short run goes too far.

    A constant is added to the source. The change that it causes is proportional to the time that
    really passed.
    """
    responses = _responses(runs, n, steps, lambda field, where: 1.0)
    return float(np.max([np.median(x.change / x.push) - x.lag for x in responses])) - 1


def stirred(runs: Grids, n: int, steps: int | None) -> Stir:
    """Push a very short run in a way that no pressure can take up, as it does a constant one."""
    axes = runs.spec.axes

    def swirl(field: int, where: Sequence[Array]) -> Any:
        pairs = enumerate(zip(axes, where, strict=False))
        return sum(np.sin(2 * np.pi * axis.share(x) + field + 2 * k) for k, (axis, x) in pairs)

    responses = _responses(runs, n, steps, swirl)
    squares = [float(x.change**2 @ x.volumes) for x in responses]
    along = sum(float((x.change * x.push) @ x.volumes) for x in responses)
    lag = responses[int(np.argmax(squares))].lag
    return Stir(math.sqrt(sum(squares)), (sum(squares) / along if along else 0.0) - lag - 1, lag)


def _responses(
    runs: Grids, n: int, steps: int | None, shape: Callable[[int, Sequence[Array]], Any]
) -> list[_Response]:
    """Run with and without a push of some shape on each field that has a source."""
    source, count = runs.callbacks["source"], len(runs.spec.driven)

    def push(field: int, where: Sequence[Array]) -> Any:
        return _PUSH * runs.scales[field] * shape(field, where)

    def pushed(*where: Any) -> Any:
        plain, points = source(*where), list(map(np.asarray, where))
        rows = [
            np.broadcast_to(push(k, points), np.shape(plain)[count > 1 :]) for k in range(count)
        ]
        return plain + np.reshape(rows, np.shape(plain)) / runs.span

    moved, plain = (runs.solved(n, steps, each) for each in (pushed, source))
    change, most_lag = (moved.values - plain.values).real, 0.5 / (steps or 1)
    return [
        _Response(
            push(k, list(plain.points[:, each.at])),
            change[k, each.at],
            volumes(plain.points[:, each.at]),
            float(np.clip(each.lag / runs.span, -most_lag, most_lag)),
        )
        for each in plain.sets
        for k in each.fields
        if k < count
    ]

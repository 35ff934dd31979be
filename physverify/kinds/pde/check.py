"""Run a `pde` entry."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...checks import EXACT, FAIL, INCONCLUSIVE, OrderResult, Result
from ...convergence.diagnosis.causes import explain
from ...convergence.diagnosis.steps import Miscount, awkward_counts
from ...convergence.states import ends_at_start
from ...core.phrases import listed
from ...formulas.terms import coverage
from ...numerics.reference import GOLDEN
from ...numerics.slopes import Level, orders_of
from ...user_code.solver_calls import Call, keeping_failures
from . import fields
from . import spec as specs
from .grids import Grids, TimeSteps
from .manufactured import chosen
from .problem import PdeProblem
from .spec import UNKNOWN

_SHORTER_STEPS = 16
_BUMP = 0.3  # of the solution
_INSTANT = 2.0**-26  # of the span; a power of two, so that the steps round in the same way
_SUSPECTS = "No cause is confirmed; the usual suspects are "
_ADVICE = {
    "order-too-low": f"{_SUSPECTS}a low-order boundary or stencil, a grid spacing or position "
    "that is off by a cell, a time step that shrinks too slowly, and, if the order keeps falling, "
    "a coefficient that is slightly off.",
}


class PdeSpecWithProblem(specs.PdeSpec):
    """With its manufactured solution, so that what is wrong with that is refused on loading."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.problem = PdeProblem(self, chosen(self))
        self.problem.require_usable()


read_spec = PdeSpecWithProblem


def check(spec: PdeSpecWithProblem, call: Call) -> list[Result]:
    problem = spec.problem
    # Most methods are exact in time for this one, which leaves the grid's own error.
    is_linear = spec.takes_steps and not spec.args.is_command
    in_space = PdeProblem(spec, chosen(spec, is_linear_in_time=True)) if is_linear else problem
    # After a whole period, a wave that went the wrong way is back too.
    is_period = problem.ends_at_start and spec.takes_span
    grids = Grids(in_space, call, GOLDEN * spec.span if is_period else None)
    results: list[Result] = [_described(grids.judged(spec.levels), grids)]
    steps = None
    if spec.takes_steps and grids.runs and results[0].reason != "non-finite":
        with keeping_failures(results):
            steps, in_time = _in_time(problem, grids)
            results.append(in_time)
            is_tested = any(each.tested for each in results)  # a right count alone opens no gate
            results += [each for each in _step_count(problem, call) if is_tested or not each.ok]
    results += coverage(spec.system, spec.given(problem.solution), problem.sampled)
    if any(result.status == FAIL for result in results) and grids.runs:
        from .search import search

        explain(results, lambda: search(grids, steps, results))
    return results


def _described(result: OrderResult, grids: Grids) -> OrderResult:
    spec = grids.spec
    if not result.errors:
        result.family = "mms"
        return result
    levels, k = sorted(grids.runs), result.evidence.get("component", 0)
    finest, error = grids.results[levels[-1]]
    if not result.ok and _is_transposed(grids, levels[-1], k):
        result = fields.transposed_output(spec, spec.names[k]).result
    if result.status == EXACT and grids.problem.ends_at_start:
        result = ends_at_start()
    is_copy = result.status == EXACT and spec.own_solution is None and not any(result.errors)
    if is_copy or (result.tested and result.status != FAIL and _leans_on_boundary(grids)):
        result.status, result.reason = INCONCLUSIVE, "order-unmeasured"
        result.supports_claim = False
        result.message = "what the solver returns inside is our own solution, from boundary"
        result.advice = (
            "Take only the boundary's values from boundary, and return what is solved. "
            "An iteration must converge from any start."
        )
    result.family = "space" if spec.takes_steps else "mms"
    result.evidence["n"] = result.evidence.pop("steps", levels)
    result.evidence["added_n"] = result.evidence.pop("added_steps", [])
    result.evidence |= {"n_steps": [grids.steps[n] for n in levels]} if grids.steps else {}
    norms = [grids.norms(*grids.results[n]) for n in levels]
    result.evidence["norms"] = {name: [float(each[name][k]) for each in norms] for name in norms[0]}
    title = f"error in {spec.names[k]} at n = {levels[-1]}"
    result.plots.append(fields.picture(spec.axes, finest, error[k], title))
    if not result.ok and result.errors:
        other = "l2" if spec.norm == "max" else "max"
        orders = orders_of(list(map(Level, result.hs, result.evidence["norms"][other])))
        worst = finest.points[:, np.argmax(np.abs(error[k]))]
        place = listed(f"{axis.name} = {x:.4g}" for axis, x in zip(spec.axes, worst, strict=True))
        result.message += f"\nlargest at {place}; orders in the {other} norm: "
        result.message += listed(f"{order:z.2f}".replace("nan", "n/a") for order in orders)
    result.advice = _ADVICE.get(result.reason, result.advice).replace("levels.", "levels under ns.")
    if spec.args.is_command and result.status == FAIL:
        result.advice += " If the spec has changed, build in what physverify source now prints."
    unknown = [
        axis.name
        for index, axis in enumerate(spec.axes)
        if any(UNKNOWN in ends[index] for ends in spec.ends.values())
    ]
    if unknown and spec.own_solution is None:
        result.message += (
            f"\nthe solver takes no boundary data, so the solution and its slope are zero at the "
            f"ends of {listed(unknown)}; say what it does there, under boundaries or periodic"
        )
    return result


def _leans_on_boundary(grids: Grids) -> bool:
    """Whether a bump in the middle of the values that `boundary` gives shows in the result."""
    spec, bumped, was_asked = grids.spec, grids.on(grids.problem), False
    if (exact := bumped.callbacks.get("boundary")) is None:
        return False

    def boundary(*where: Any) -> Any:
        nonlocal was_asked
        bump = math.prod(
            np.maximum(0, 1 - (4 * axis.share(np.asarray(x)) - 2) ** 2)
            for axis, x in zip(spec.axes, where, strict=False)
        )
        if not spec.is_steady:  # a multistep method may start from exact values
            bump = bump * (np.asarray(where[-1]) > grids.span / 2)
        was_asked |= bool(np.any(bump))
        return exact(*where) * (1 + _BUMP * bump)

    bumped.callbacks["boundary"], finest = boundary, spec.levels[-1]
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        bumped.add(spec.levels[0])
        if was_asked:
            bumped.add(finest)
            # Not a shift of the whole field: walls may leave its level for `boundary` to fix.
            error = bumped.results[finest][1]
            trace = np.abs(error - error[:, :1]).max(axis=1) / bumped.scales
            return not trace.max() <= max(_BUMP / 30, 3 * grids.relative_error(finest))
    return False


def _is_transposed(grids: Grids, level: int, field: int) -> bool:
    result, error = grids.results[level]
    others = (grids.error_of(result._replace(values=u), grids.span) for u in result.transposed())
    return any(np.abs(other[field]).max() < 0.1 * np.abs(error[field]).max() for other in others)


def _in_time(problem: PdeProblem, grids: Grids) -> tuple[TimeSteps, OrderResult]:
    """On the coarsest grid, which allows an explicit method the longest steps."""
    n = grids.spec.levels[0]

    def study(first: int) -> tuple[TimeSteps, OrderResult]:
        steps = TimeSteps(problem, grids.call, n)
        return steps, steps.judged([first * 2**k for k in range(4)])

    steps, result = study(grids.steps[n])
    # Steps that are long for the grid's fastest mode lower the order of a correct method.
    if result.reason == "order-too-low" and steps.cost(_SHORTER_STEPS * max(steps.runs)) < 2:
        again = study(_SHORTER_STEPS * grids.steps[n])
        steps, result = (
            again if again[1].reason.startswith("order-") and again[1].ok else (steps, result)
        )
    if result.status == EXACT and not any(result.errors):
        result.status, result.reason = INCONCLUSIVE, "order-unmeasured"
        result.message = (
            "the result does not change with the time step, so its order went unmeasured"
        )
        result.advice = "If the solver chooses its own steps, take n_steps or dt out of args."
    result.family, result.evidence["axis"] = "time", "dt"
    return steps, result


def _step_count(problem: PdeProblem, call: Call) -> Iterator[Result]:
    """A miscount leaves a first order as it is. In an instant, a push shows how long it acted."""
    spec = problem.spec
    if not (spec.args.take("source") and (spec.takes_span or spec.args.take("dt"))):
        return
    runs, beyond = Grids(problem, call, spec.span * _INSTANT), {}
    source, push = runs.callbacks["source"], 1e-3 * runs.scales

    def pushed(*where: Any) -> Any:
        plain = source(*where)
        return (plain.T + (push if push[1:].size else push[0]) / runs.span).T

    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        for steps in awkward_counts(spec.span):
            moved, plain = (runs.solved(spec.levels[1], steps, each) for each in (pushed, source))
            shares = np.median((moved.values - plain.values).real, axis=1) / push
            beyond[steps] = steps * (float(shares.max()) - 1)
        if miscount := Miscount.of(beyond):
            yield miscount.result()

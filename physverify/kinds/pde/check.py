"""Run a `pde` entry."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...checks import PASS, Result
from ...convergence import policy
from ...convergence.diagnosis.steps import Miscount, awkward_counts
from ...convergence.study import Study
from ...convergence.wording import worded
from ...core import clock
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

_INSTANT = 2.0**-26  # of the span; a power of two, so that the steps round in the same way
_ADVICE = {
    "order-too-low": "The usual suspects are a low-order boundary or stencil, a grid spacing or "
    "position that is off by a cell, a time step that shrinks too slowly, and, if the order keeps "
    "falling, a coefficient that is slightly off.",
    **dict.fromkeys(("order-climbing", "order-unsteady"), "Add finer levels under ns."),
}


class PdeSpecWithProblem(specs.PdeSpec):
    """An entry with its manufactured solution, so that a fault in that is refused on loading."""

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
    findings: list[Study | Result] = [_in_space(grids)]
    steps = None
    if spec.takes_steps and spec.levels[0] in grids.steps and findings[0].reason != "non-finite":
        with keeping_failures(findings):
            steps, in_time = _in_time(problem, grids)
            findings.append(in_time)
            is_tested = any(each.tested for each in findings)  # a right count alone opens no gate
            findings += [each for each in _step_count(problem, call) if is_tested or not each.ok]
    findings += coverage(spec.system, spec.given(problem.solution), problem.sampled)
    if any(isinstance(each, Study) and each.needs_a_cause for each in findings):
        from ...convergence.diagnosis.causes import explained
        from .search import search

        findings = explained(findings, lambda: search(grids, steps, findings))
    return worded(findings)


def _in_space(grids: Grids) -> Study:
    spec = grids.spec
    study = grids.study(spec.levels)
    if not study.measured.levels:
        return study._replace(family="mms")
    field = 0 if study.ok else study.component
    if not study.ok and _is_transposed(grids, grids.levels[-1], field):
        study = study.given(obstacle=fields.transposed_output(spec, spec.names[field]).obstacle)
    is_copy = spec.own_solution is None and not any(study.measured.errors)
    study = study.given(
        idle="at-start" if grids.problem.ends_at_start else "",
        copies_our_solution=is_copy or (study.verdict.holds and _leans_on_boundary(grids)),
    )
    family = "space" if spec.takes_steps else "mms"
    return _described(study._replace(family=family, advice=_ADVICE), grids, field)


def _described(study: Study, grids: Grids, field: int) -> Study:
    """Add the field's errors in both norms, its picture, and where it is worst."""
    spec, levels = grids.spec, grids.levels
    finest, error = grids.results[levels[-1]]
    by_level = [grids.norms(*grids.results[n]) for n in levels]
    norms = {name: [float(each[name][field]) for each in by_level] for name in by_level[0]}
    title = f"error in {spec.names[field]} at n = {levels[-1]}"
    study = study.noted(norms=norms)._replace(
        plots=[fields.picture(spec.axes, finest, error[field], title)]
    )
    if grids.steps:
        study = study.noted(n_steps=[grids.steps[n] for n in levels])
    if not (study.ok or study.measured.obstacle):
        other = "l2" if spec.norm == "max" else "max"
        orders = orders_of(list(map(Level, map(grids.h, levels), norms[other])))
        shown = listed(f"{order:z.2f}" if math.isfinite(order) else "n/a" for order in orders)
        worst = finest.points[:, np.argmax(np.abs(error[field]))]
        place = listed(f"{axis.name} = {x:.4g}" for axis, x in zip(spec.axes, worst, strict=True))
        study = study.noted(f"largest at {place}; orders in the {other} norm: {shown}")
    if spec.args.is_command and study.fails:
        study = study.hinted("If the spec has changed, build in what physverify source now prints.")
    unknown = [
        axis.name
        for index, axis in enumerate(spec.axes)
        if any(UNKNOWN in ends[index] for ends in spec.ends.values())
    ]
    if unknown and spec.own_solution is None:
        study = study.noted(
            f"the solver takes no boundary data, so the solution and its slope are zero at the "
            f"ends of {listed(unknown)}; say what it does there, under boundaries or periodic"
        )
    return study


def _leans_on_boundary(grids: Grids) -> bool:
    """Tell whether a bump in the middle of the values that `boundary` gives shows in the result."""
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
        return exact(*where) * (1 + policy.BUMP * bump)

    bumped.callbacks["boundary"], finest = boundary, spec.levels[-1]
    with contextlib.suppress(Exception):  # the spec never promised that such a run works
        bumped.add(spec.levels[0])
        if was_asked:
            bumped.add(finest)
            # Not a shift of the whole field: walls may leave its level for `boundary` to fix.
            error = bumped.results[finest][1]
            trace = np.abs(error - error[:, :1]).max(axis=1) / bumped.scales
            return not trace.max() <= max(policy.TRACE, 3 * grids.relative_error(finest))
    return False


def _is_transposed(grids: Grids, level: int, field: int) -> bool:
    result, error = grids.results[level]
    others = (grids.error_of(result._replace(values=u), grids.span) for u in result.transposed())
    return any(np.abs(other[field]).max() < 0.1 * np.abs(error[field]).max() for other in others)


def _in_time(problem: PdeProblem, grids: Grids) -> tuple[TimeSteps, Study]:
    """Judge the order in time on the coarsest grid, which allows the longest explicit steps."""
    n = grids.spec.levels[0]

    def studied(first: int) -> tuple[TimeSteps, Study]:
        steps = TimeSteps(problem, grids.call, n)
        return steps, steps.study([first * 2**k for k in range(4)])

    steps, study = studied(grids.steps[n])
    # Steps that are long for the grid's fastest mode lower the order of a correct method.
    if (
        study.reason == "order-too-low"
        and policy.SHORTER_STEPS * steps.asked <= policy.MOST_SHORT_STEPS
    ):
        seconds = policy.SHORTER_STEPS * sum(steps.seconds[level] for level in steps.levels[:4])
        if seconds > clock.left():
            study = study.given(shortfall=clock.Shortfall.of("much shorter time steps", seconds))
        elif (again := studied(policy.SHORTER_STEPS * grids.steps[n]))[1].status == PASS or again[
            1
        ].measured.shortfall:
            steps, study = again
    advice = {
        "order-unmeasured": "If the solver chooses its own steps, take n_steps or dt out of args."
    }
    return steps, study._replace(family="time", advice=advice).noted(axis="dt")


def _step_count(problem: PdeProblem, call: Call) -> Iterator[Result]:
    """Check that the solver takes the steps asked for, since a miscount can keep a first order.

    A constant source is added over a very short run. The change that it causes is proportional to
    the time that really passed.
    """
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

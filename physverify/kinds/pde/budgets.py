"""Check that a solver keeps the totals that its equations conserve, on a run with no source."""

import contextlib
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ...checks import BadField, Result
from ...convergence import policy
from ...core.reasons import result_for
from ...formulas.compiled import Compiled
from ...formulas.equations import Scope, Text, named_texts, texts
from ...formulas.expressions import symbol, symbols_in
from ...formulas.geometry import volume_weight
from ...numerics.arrays import Array
from .cells import Cells
from .domain import TIME
from .ends import GIVEN
from .fields import Fields
from .grids import Grids
from .problem import PdeProblem

_NODES = {1: 200, 2: 48, 3: 20}  # of our own quadrature, along each axis
_NUDGE = 1e-5  # of the solution, for the rate at which a quantity changes
_ADVICE = (
    "Look for a flux that two neighbouring cells compute differently, above all where the grid "
    "wraps around or meets a wall, and for a term that is not in flux form."
)


class Budget(NamedTuple):
    """A quantity whose integral over the domain should stay as it is."""

    name: str
    density: Compiled  # of the variables and then the fields
    is_claimed: bool
    has_coordinates: bool  # as a weight, such as r^2
    fields: list[int]  # those that the density is made of


def budgets_of(problem: PdeProblem) -> list[Budget]:
    """List what the entry claims to be conserved, and any other field that the equations keep."""
    spec, system = problem.spec, problem.spec.system
    claimed = named_texts(spec.fields, "conserved")
    can_run_free = not spec.is_steady and (spec.args.take("source") or problem.is_unforced)
    if claimed and not can_run_free:
        raise BadField("it needs a problem in time that can run with no source", "conserved")
    if claimed and spec.domain.margins:
        message = "we know no cells along the wall of where; let the solver add the total up"
        raise BadField(f"{message}, and check that with kind: data", "conserved")
    is_closed = (can_run_free and not spec.domain.margins) and all(
        axis.is_periodic or GIVEN not in spec.walls[name].ends[index]
        for name in spec.driven
        for index, axis in enumerate(spec.axes)
    )
    if not (claimed or is_closed):
        return []
    is_complex = any(value.is_complex for value in problem.values + problem.slopes)
    unknowns = {name: symbol(f"u {name}", is_complex) for name in spec.names}
    inputs, budgets = [*spec.variables, *unknowns.values()], []

    weight = texts(volume_weight(spec.fields, system.axes), "geometry")
    (volume,) = Scope(system, spec.given({})).of(weight)

    def density(parts: list[Text]) -> Any:
        value, on_solution = (
            Scope(system, spec.given(each)).sized(parts, "a total", 1)
            for each in (unknowns, problem.solution)
        )
        plain = Compiled(inputs, value)(*problem.samples, *problem.sampled(problem.values))
        if not np.allclose(plain, problem.sampled(on_solution), rtol=policy.LEAST_DRIFT, atol=0):
            raise BadField("it must be a formula of the fields, with no derivative", "conserved")
        return value

    densities = {name: density(parts) for name, parts in claimed.items()}
    for name in spec.driven if is_closed else ():
        if not any(value[0] is unknowns[name] for value in densities.values()):
            densities.setdefault(name, [unknowns[name]])
    for name, (bare,) in densities.items():
        value = [bare * volume]
        used = symbols_in(*value)
        has_coordinates = not used.isdisjoint(set(spec.variables) - {TIME})
        fields = [index for index, unknown in enumerate(unknowns.values()) if unknown in used]
        budget = Budget(name, Compiled(inputs, value), name in claimed, has_coordinates, fields)
        imbalance = _imbalance(problem, budget)
        if budget.is_claimed and not imbalance <= policy.TELLING:  # a kink spoils our quadrature
            message = f"the equations and boundaries do not conserve the total of {name}"
            raise BadField(f"{message}; correct it, or them", "conserved")
        if budget.is_claimed or imbalance <= policy.LEAST_DRIFT:
            budgets.append(budget)
    return budgets


def _imbalance(problem: PdeProblem, budget: Budget) -> float:
    """Integrate the quantity's rate of change, and give that as a share of all that moves."""
    spec = problem.spec
    nodes, weights = np.polynomial.legendre.leggauss(_NODES[len(spec.axes)])
    lines = [axis.low + (axis.high - axis.low) * (nodes + 1) / 2 for axis in spec.axes]
    where, t = np.meshgrid(*lines, indexing="ij", sparse=True), 0.37 * spec.span
    values, slopes = problem.exact(*where, t), problem.program(problem.slopes)(*where, t)
    fastest = max(
        np.abs(each).max() / size for each, size in zip(slopes, problem.scales, strict=True)
    )
    dt = _NUDGE / (fastest or 1 / spec.span)
    after, before = (budget.density(*where, t + by, *(values + by * slopes)) for by in (dt, -dt))
    change = (after - before)[0] * reduce(np.multiply.outer, [weights] * len(lines))
    # What stays the same at every point changes by round-off alone.
    still = policy.TELLING * _NUDGE * np.abs(after).mean()
    return float(abs(change.sum()) / (max(np.abs(change).sum(), still) or 1))


def checked(budgets: list[Budget], grids: Grids) -> Iterator[Result | str]:
    """Yield a result for each claim, and a note for any other total that drifts."""
    spec, run = grids.spec, None
    level, claims = spec.levels[1], [each for each in budgets if each.is_claimed]
    with contextlib.suppress(*(() if claims else (Exception,))):  # nobody promised this run
        run = _free_run(grids, level) if budgets else None
    for budget in budgets if run else ():
        assert run is not None
        own = next((x for x in run[0].sets if {*budget.fields} <= {*x.fields}), None)
        if own is None:
            message = f"the solver does not return the fields in {budget.name} on one set of points"
            raise BadField(f"{message}; name each alone, or use kind: data", "conserved")
        result = run[0].on(own)
        cells = Cells.around(spec.axes, result.points)
        drift = _drift(budget, grids, result, run[1] + own.lag, cells)
        precision = grids.precision(run[0].epsilon)
        allowed = max(policy.LEAST_DRIFT, precision.floor, policy.FAR_ABOVE * run[0].epsilon)
        # The trapezoidal rule is what a scheme of second order on nodes keeps.
        has_even_nodes = cells and cells.is_even and spec.order <= 2 and not budget.has_coordinates
        is_known = cells and (cells.is_tiling or has_even_nodes)
        what = f"with no source, the total of {budget.name} changes by {drift:.1e} of its size"
        what += f" at n = {level}"
        evidence = {"drift": drift, "allowed": allowed, "n": level, "t_end": run[1]}
        fields: dict[str, Any] = {"family": "invariant", "label": budget.name, "evidence": evidence}
        if not budget.is_claimed:
            if is_known and allowed < drift < np.inf:
                yield f"{what}; if the scheme should keep it, write conserved: [{budget.name}]"
        elif drift <= allowed and _movement(budget, grids, result) <= policy.MARGIN * allowed:
            message = f"with no source, nothing in {budget.name} moves, so a leak would not show"
            advice = "Give a solution that is not at rest at t = 0, or leave solution out."
            yield result_for("all-zero", message, advice, **fields)
        elif drift <= allowed:
            yield result_for("conserved", f"{what}, which is round-off", **fields)
        elif not np.isfinite(drift):
            message = f"with no source, the total of {budget.name} is not finite at n = {level}"
            yield result_for("non-finite", message, **fields)
        elif is_known:
            yield result_for("not-conserved", what, _ADVICE, **fields)
        else:
            message = f"{what}, but the solver may weigh its points otherwise than we do"
            advice = "Let it work out the total itself, and check that with kind: data."
            yield result_for("coarse-grid", message, advice, **fields)


def _free_run(grids: Grids, level: int) -> tuple[Fields, float]:
    """Run with no source, over a shorter span if a wave steepens until the solver gives up."""
    plain = grids.callbacks.get("source")

    def no_source(*where: Any) -> Any:
        assert plain is not None
        return 0 * plain(*where)

    for tries_left in reversed(range(policy.BUDGET_TRIES if grids.spec.takes_span else 1)):
        with contextlib.suppress(*((Exception,) if tries_left else ())):
            result = grids.solved(level, grids.steps.get(level), no_source)
            is_sound = np.abs(result.values).max(axis=1) <= policy.UNSTABLE * grids.scales
            if is_sound.all() or not tries_left:
                break
        grids = grids.on(grids.problem, grids.span / policy.LONGER_SPAN)
    return result, grids.span


def _movement(budget: Budget, grids: Grids, result: Fields) -> float:
    """Give the largest change in the quantity's fields since the start, as a share of each."""
    changes = np.abs(result.values - grids.problem.exact(*result.points, 0.0)).max(axis=1)
    return float((changes / grids.scales)[budget.fields].max(initial=0))


def _drift(budget: Budget, grids: Grids, result: Fields, t: float, cells: Cells | None) -> float:
    """Compare the total with that at the start, in each way that a solver may add it up.

    It may start from values at points or from means. It may take a weight, such as r^2, at its
    points or integrate it over its cells.
    """
    exact, points = grids.problem.exact, result.points
    weights = cells.volumes if cells else result.sets[0].weights

    def density(values: Array, at: float, *where: Array) -> Array:
        return np.asarray(budget.density(*where, at, *values)[0])

    def start(*where: Array) -> Array:
        return exact(*where, 0.0)

    with np.errstate(all="ignore"):
        starts = [start(*points), *([cells.means(start)] if cells else [])]
        changes = [density(result.values, t, *points) - density(x, 0, *points) for x in starts]
        if cells and budget.has_coordinates:
            firsts: list[Any] = [partial(density, x, 0.0) for x in starts]
            firsts.append(lambda *where: density(start(*where), 0.0, *where))
            last = cells.means(partial(density, result.values, t))
            changes += [last - cells.means(first) for first in firsts]
        size = np.abs(density(starts[0], 0.0, *points)) @ weights
        return float(np.min(np.abs(np.array(changes) @ weights)) / (size or 1))

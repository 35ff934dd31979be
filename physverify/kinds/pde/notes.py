"""What the result of a study in space says beside its verdict. None of it decides anything."""

import math
from collections.abc import Iterator

import numpy as np

from ...checks import PASS
from ...convergence import policy
from ...convergence.study import Study
from ...core.phrases import listed
from ...numerics.slopes import Level, orders_of
from . import fields, own_values
from .ends import UNKNOWN, WHERE
from .grids import Grids
from .spec import NORMS


def described(study: Study, grids: Grids, field: int) -> Study:
    """Add the field's errors in each norm, its picture, and where it is worst."""
    spec, levels = grids.spec, grids.levels
    finest, errors = grids.results[levels[-1]]
    at = (finest.set_of(field) or finest.sets[0]).at
    points, error = finest.points[:, at], errors[field, at]
    by_level = [result.norms(each) for result, each in map(grids.results.__getitem__, levels)]
    norms = {name: [float(each[name][field]) for each in by_level] for name in by_level[0]}
    title = f"error in {spec.names[field]} at n = {levels[-1]}"
    study = study.noted(norms=norms)._replace(
        plots=[fields.picture(spec.axes, points, error, title)]
    )
    if grids.steps:
        study = study.noted(n_steps=[grids.steps[n] for n in levels])
    if not (study.ok or study.measured.obstacle):
        other = "l2" if spec.norm == "max" else "max"
        orders = orders_of(list(map(Level, map(grids.h, levels), norms[other])))
        shown = listed(f"{order:z.2f}" if math.isfinite(order) else "n/a" for order in orders)
        worst = points[:, np.argmax(np.abs(error))]
        place = listed(f"{axis.name} = {x:.4g}" for axis, x in zip(spec.axes, worst, strict=True))
        study = study.noted(f"largest at {place}; orders in the {other} norm: {shown}")
        if "wall" not in study.verdict.values:  # a mean would only hide that wall again
            study = study.noted(_norm_that_passes(grids))
    if study.fails:
        study = study._replace(hints=[*study.hints, *_hints(grids, study, field)])
    return study.noted(*_limits(grids, study))


def _hints(grids: Grids, study: Study, field: int) -> Iterator[str]:
    """Yield what else, in the spec or in how the solver is called, could cause a failure."""
    spec, (finest, _) = grids.spec, grids.results[grids.levels[-1]]
    if spec.args.is_command:
        yield "If the spec has changed, build in what physverify source now prints."
    if spec.is_spectral and not (spec.is_steady or spec.takes_steps):
        yield "If its time steps limit the order, let the solver take n_steps."
    values = finest.values[field, (finest.set_of(field) or finest.sets[0]).at]
    blank = np.mean((values == 0) | np.isnan(values))
    if spec.axes[1:] and not spec.domain.margins and 2 * policy.UNSOLVED < blank < 1:
        yield f"If the points that hold 0 or NaN lie outside the domain, say so under {WHERE}."
    has_one_order = len(spec.groups) == 1 and spec.order >= 2
    if spec.names[field] in spec.pressures and has_one_order and not study.ends_elsewhere:
        orders = listed(f"{name}: {spec.order - (name in spec.pressures):g}" for name in spec.names)
        yield f"If the method has a lower order for it, write order: {{{orders}}}."


def _limits(grids: Grids, study: Study) -> Iterator[str]:
    """Yield what a reader must know of how far the study goes."""
    spec = grids.spec
    missing = [name for name in not_returned(grids) if name in spec.judged]
    free = [spec.names[k] for k in np.flatnonzero(grids.is_free & grids.is_judged)]
    if free := [name for name in free if name not in missing]:
        yield f"{listed(free)} was compared up to a constant"
    if missing:
        yield f"the solver does not return {listed(missing)}, which went untested"
    if study.status == PASS and (share := own_values.unsolved_share(grids)) > policy.UNSOLVED:
        yield f"{share:.0%} of the points hold our own values, and went untested"
    if spec.is_steady and study.ok:
        finest = grids.levels[max(study.verdict.usable(study.measured), default=-1)]
        yield f"tested up to n = {finest}; on a finer grid, an iteration may stop short at its cap"
    walls = spec.walls.values()
    unknown = [a.name for k, a in enumerate(spec.axes) if any(UNKNOWN in x.ends[k] for x in walls)]
    places = [f"at the ends of {listed(unknown)}"] * bool(unknown)
    places += [f"on the wall of {WHERE}"] * any(each.curved == UNKNOWN for each in walls)
    if places and spec.own_solution is None:
        yield (
            f"the solver takes no boundary data, so the solution and its slope are zero "
            f"{' and '.join(places)}; say what it does there, under boundaries or periodic"
        )


def _norm_that_passes(grids: Grids) -> str:
    """Say in which more lenient norm the same results meet the claim, if in any."""
    for norm in NORMS[NORMS.index(grids.norm) + 1 :]:
        other = grids.measured_again(norm=norm)
        other.finest_allowed = 0
        study = other.study(grids.spec.levels)
        last = orders_of(study.measured.levels)[-1:]
        if last and last[0] >= study.claim.lowest and not study.fails:
            return (
                f"in the {norm} norm the order is {last[0]:.2f}, which would pass; if the scheme "
                f"has a limiter, or the mesh is irregular, write norm: {norm}"
            )
    return ""


def not_returned(grids: Grids) -> list[str]:
    results = [result for result, _ in grids.results.values()]
    names = enumerate(grids.spec.names)
    return [name for k, name in names if any(each.set_of(k) is None for each in results)]

"""Name a wrong factor from the residual of a solver's results, with no change to its problem."""

import copy
from functools import cache, partial

import numpy as np

from ...convergence.refusals import unless_refused
from ...convergence.residuals.facts import Facts
from ...convergence.residuals.sampled import SampledLevel
from ...convergence.residuals.study import ResidualStudy
from ...convergence.residuals.wording import cause_of
from ...convergence.study import Cause, Study
from ...core.phrases import listed
from ...formulas.weak_form import WeakForms
from ...numerics.richardson import limit_and_doubt
from . import fields, notes
from .grids import Grids
from .manufactured import chosen
from .problem import PdeProblem
from .snapshots import sampled_level
from .waves import STAMP_RANGE, stamp

_LEVELS, _FEWEST_LEVELS = 4, 3  # in one study of residuals
# Of a factor's distance from 1. Under the first, finer levels would add nothing to its digits. Over
# the second, the fault hardly shows, and a wrong term can fit as well as the right one.
_SHARP, _MOST_DOUBT = 0.02, 0.1
_SAME_SHAPE = 4e-3  # of the error: what uneven steps or meshes leave of one with the right shape
_OLD_FUNCTIONS = "functions that physverify source printed for other equations"


def fitted(grids: Grids, failure: Study) -> tuple[list[Cause], bool]:
    """Give the cause that the results show, and whether the run is too long for its snapshots.

    The coarsest levels come first, as their reruns are cheap, and finer ones if those leave doubt.
    """
    spec, problem, levels = grids.spec, grids.problem, grids.levels
    is_complex = any(each.is_complex for each in problem.values + problem.sources)
    if is_complex or len(levels) < _FEWEST_LEVELS:
        return [], False
    if missing := notes.not_returned(grids):
        words = f"if the solver returned {listed(missing)}, its results could name a wrong term"
        return [Cause(0, "", details=words)], False
    sources = {} if problem.is_unforced else dict(zip(spec.driven, problem.sources, strict=True))
    forms, sampled = WeakForms(spec.system, (), sources), cache(partial(sampled_level, grids))
    best, is_too_long = None, False
    for start in range(max(0, len(levels) - _LEVELS) + 1):
        window: list[SampledLevel] = []
        with unless_refused():
            window = list(map(sampled, levels[start : start + _LEVELS]))
        if not window:
            break
        study = ResidualStudy(forms, window)
        best, findings = _mended(study), set(study.findings.values())
        is_too_long = "few-snapshots" in findings
        is_inside_right = findings == {"holds"} and not failure.ends_elsewhere
        if is_too_long or is_inside_right or (best and _doubt(best) < _SHARP):
            break
    if not (best and _doubt(best) < _MOST_DOUBT):
        return [], is_too_long
    return [cause_of(best, 0, [_OLD_FUNCTIONS] * _may_have_old_functions(grids))], is_too_long


def _mended(study: ResidualStudy) -> Facts | None:
    """Find an equation whose factor mends every equation that is violated."""
    violated = [study.facts[k] for k, finding in study.findings.items() if finding == "violated"]
    for facts in violated:
        # Two factors can pass for a wrong function, where no second solution tells them from it.
        if facts.causes and all(
            len(fit.factors) == 1 and all(each.equation.name in fit.balances for each in violated)
            for fit in facts.causes
        ):
            return facts
    return None


def _doubt(facts: Facts) -> float:
    """Give the error of the fitted factors, as a share of their distance from 1."""
    return max(x.error / abs(x.value - 1) for fit in facts.causes for x in fit.factors)


def _may_have_old_functions(grids: Grids) -> bool:
    """Tell whether the results tend to the manufactured solution with another entry's stamp.

    Linear equations then have the residual of a factor, although the program has none.
    """
    spec, levels = grids.spec, grids.levels[-_LEVELS:]
    if spec.own_solution is not None or (own := stamp(spec)) == 1:
        return False
    unstamped = copy.copy(spec)
    unstamped.args = copy.copy(spec.args)
    unstamped.args.is_command = False
    other = grids.on(PdeProblem(spec, chosen(unstamped)))
    result, error = grids.results[levels[-1]]
    wave = (error - other.error_of(result, grids.span)) / (1 - own)
    scales = grids.scales[:, None]
    shape, *errors = (
        fields.moments(spec.axes, at, each / scales)
        for at, each in [(result, wave), *map(grids.results.__getitem__, levels)]
    )
    limit, doubt = limit_and_doubt(list(map(grids.h, levels)), np.array(errors), grids.order)
    change = float(shape @ limit / (shape @ shape))
    allowed = max(3 * doubt, _SAME_SHAPE * float(np.linalg.norm(limit)))
    is_stamp = 1 - STAMP_RANGE - _SAME_SHAPE <= own + change <= 1 + _SAME_SHAPE
    return is_stamp and bool(np.linalg.norm(limit - change * shape) <= allowed)

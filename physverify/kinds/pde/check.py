"""Run a `pde` entry."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any, cast

import numpy as np

from ...checks import Result
from ...convergence import extrapolation, policy
from ...convergence.study import Cause, Study
from ...convergence.wording import worded
from ...core.phrases import listed
from ...formulas.effects import Sampled, Terms
from ...formulas.formula import names_in
from ...numerics.precision import DOUBLE
from ...numerics.reference import GOLDEN
from ...user_code.solver_calls import Call, keeping_failures
from ..weak_terms import Examination, Findings, judged
from . import budgets, ending, fields, notes, outputs, own_values, step_probes
from . import spec as specs
from .grids import Grids, TimeSteps
from .in_time import order_in_time, step_count
from .layers import diffusion_layers
from .manufactured import chosen
from .problem import PdeProblem
from .spec import AVERAGES, POINTS

_ADVICE = {
    "order-too-low": "The usual suspects are a low-order boundary or stencil, a grid spacing or "
    "position that is off by a cell, a time step that shrinks too slowly, and, if the order keeps "
    "falling, a coefficient that is slightly off.",
    "error-grows": "The usual suspects are an iteration that stops before it has converged, as at "
    "a cap on its sweeps; an unstable scheme; and a wrong sign or a missing or extra factor of h. "
    "If the solver iterates only to a tolerance, tighten it, or pass it as floor.",
    **dict.fromkeys(("order-climbing", "order-unsteady"), "Add finer levels under ns."),
}
_SAMPLINGS = {POINTS: "values at their points", AVERAGES: "averages over their cells"}


class PdeSpecWithProblem(specs.PdeSpec):
    """An entry with its manufactured solution, so that a fault in that is refused on loading."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.problem = PdeProblem(self, chosen(self))
        self.problem.require_usable()
        self.budgets = budgets.budgets_of(self.problem)


read_spec = PdeSpecWithProblem


def check(spec: PdeSpecWithProblem, call: Call) -> list[Result]:
    return worded(judged(spec, partial(_examine, call)))


def _examine(
    call: Call, spec: PdeSpecWithProblem, is_whole: bool, must_show: float = math.inf
) -> Examination:
    problem = spec.problem
    groups, studies = _in_space_by_order(call, spec, must_show)
    grids, findings = groups[0], cast(Findings, list(studies))
    in_time: dict[int, tuple[TimeSteps, int]] = {}  # by group: the runs, and their finding's index
    has_run = all(spec.levels[1] in each.runs for each in groups)
    # Where no grid keeps a digit of the solution, further studies would only follow a blow-up.
    has_run = has_run and any(grids.relative_error(n) < 1 / DOUBLE for n in grids.runs)
    if is_whole and has_run and all(study.reason != "non-finite" for study in studies):
        with keeping_failures(findings):
            for k, each in enumerate(groups):
                if spec.takes_steps and each.spec.claims_time:
                    steps, study = order_in_time(PdeProblem(each.spec, problem.solution), each)
                    in_time[k] = steps, len(findings)
                    findings.append(study._replace(label=studies[k].label))
            if spec.takes_steps:
                findings += step_count(problem, call)
            ends = ending.checked(grids, studies[0].fails) if grids.has_own_steps else ()
            for found in chain(ends, budgets.checked(spec.budgets, grids)):
                if isinstance(found, str):
                    findings[0] = studies[0] = studies[0].noted(found)
                else:
                    findings.append(found)

    def search(findings: Findings) -> Iterator[Cause]:
        """Search with each group of fields in turn, until one shows a cause."""
        from .search import search

        others = [each for each in findings if not isinstance(each, Study)]
        for k, each in enumerate(groups):
            steps, places = (in_time[k][0], [k, in_time[k][1]]) if k in in_time else (None, [k])
            each.other_groups = [other.spec for other in groups if other is not each]
            causes = list(search(each, steps, [*(findings[at] for at in places), *others]))
            yield from (cause._replace(failure=places[cause.failure]) for cause in causes)
            if any(cause.entries for cause in causes):
                return

    may_last = spec.takes_span and spec.own_solution is None and not spec.args.is_command
    return Examination(
        findings,
        len(groups),
        search,
        _terms(problem, grids),
        # A fault may show in one field alone, so the study that sees least counts.
        [(max(studies, key=_least_visible), _sampled(problem, grids))],
        partial(step_probes.longest_span, grids) if may_last else None,
        partial(_examine, call, spec, is_whole) if must_show == math.inf else None,
    )


def _in_space_by_order(
    call: Call, spec: PdeSpecWithProblem, must_show: float
) -> tuple[list[Grids], list[Study]]:
    """Judge each group of fields that has an order of its own. They share the solver's runs."""
    # Most methods are exact in time for this one, which leaves the grid's own error.
    is_linear = spec.takes_steps and not spec.args.is_command
    solution = chosen(spec, is_linear_in_time=True) if is_linear else spec.problem.solution
    # After a whole period, a wave that went the wrong way is back too.
    span = GOLDEN * spec.span if spec.problem.ends_at_start and spec.takes_span else None
    entries, shared = spec.by_order(), cast(dict[Any, fields.Fields], {})
    groups: list[Grids] = []
    studies: list[Study] = []
    for entry in entries:
        grids = Grids(PdeProblem(entry, solution), call, span)
        grids.shared, grids.must_show = shared if entries[1:] else None, must_show
        for first in groups[:1]:
            grids.known_precision, grids.last_times = first.known_precision, dict(first.last_times)
            if studies[0].fails:  # finer grids would only add to the wait
                grids.finest_allowed = first.levels[-1]
        grids, study = _in_space(grids)
        groups.append(grids)
        studies.append(study._replace(label=listed(entry.judged) if entries[1:] else ""))
        if not study.measured.levels:  # what stopped it would stop the others too
            break
    return groups, studies


def _least_visible(study: Study) -> float:
    if study.fails or not study.measured.levels:
        return math.inf
    return extrapolation.least_visible(study.measured, study.claim, study.verdict)


def _terms(problem: PdeProblem, grids: Grids) -> Terms:
    """List the terms. A factor on a pressure changes nothing else, so its own go with it."""
    spec = problem.spec
    terms = Terms(spec.system, spec.given(problem.solution))
    unseen = set(spec.pressures).intersection(notes.not_returned(grids))
    terms.all = [each for each in terms.all if unseen.isdisjoint(names_in(each.terms[0].text))]
    return terms


def _sampled(problem: PdeProblem, grids: Grids) -> Sampled:
    values = problem.sampled(problem.values)
    varying = np.abs(values - values.mean(axis=1, keepdims=True)).mean(axis=1) / grids.scales
    # A constraint holds at once, so what balances one of its terms is only the others.
    is_driven = np.isin(problem.spec.names, problem.spec.driven)
    varying = np.where(is_driven, np.maximum(varying, policy.TELLING), 1.0)
    return Sampled(problem.sampled, grids.scales * is_driven, grids.span or math.inf, varying)


def _in_space(grids: Grids) -> tuple[Grids, Study]:
    """Judge the order in space, and give the runs that the verdict is about with it."""
    spec = grids.spec
    study = grids.study(spec.levels)
    if not study.measured.levels:
        return grids, study._replace(family="mms")
    study = study.given(long_steps=step_probes.levels_with_long_steps(grids, study))
    # A cell's average differs from the value at its centre at second order.
    is_open = not (study.ok or study.ends_elsewhere or study.measured.shortfall)
    if is_open and study.claim.lowest > 2:
        other = grids.measured_again(sampling=POINTS if spec.sampling == AVERAGES else AVERAGES)
        again = other.study(spec.levels)
        if again.measured.shortfall and not again.verdict.holds:
            study = study.given(shortfall=again.measured.shortfall)
        elif again.ok or (again.verdict.holds and study.fails):
            note = f"the results were taken as {_SAMPLINGS[other.sampling]}, and not as "
            note += f"{_SAMPLINGS[spec.sampling]}; write sampling: {other.sampling}"
            grids, study = other, again.noted(note, sampling=other.sampling)
    is_named = not study.ok and grids.is_judged[study.component]
    field = study.component if is_named else spec.names.index(spec.judged[0])
    if not study.ok and _is_transposed(grids, grids.levels[-1], field):
        study = study.given(obstacle=outputs.transposed_output(spec, spec.names[field]).obstacle)
    usable = study.verdict.usable(study.measured)
    if any(extrapolation.slow_slopes(study.measured, study.claim, usable)) and not spec.is_steady:
        study = study.given(layers=diffusion_layers(grids))
    is_copy = spec.own_solution is None and not any(study.measured.errors)
    study = study.given(
        idle="at-start" if grids.problem.ends_at_start else "",
        copies_our_solution=is_copy
        or (study.verdict.holds and own_values.leans_on_boundary(grids)),
    )
    family = "space" if spec.takes_steps else "mms"
    advice = {} if study.verdict.words == "thin-layer" else _ADVICE
    return grids, notes.described(study._replace(family=family, advice=advice), grids, field)


def _is_transposed(grids: Grids, level: int, field: int) -> bool:
    result, error = grids.results[level]
    others = (
        grids.error_of(result._replace(values=u), grids.span) for u in result.transposed(field)
    )
    return any(np.abs(other[field]).max() < 0.1 * np.abs(error[field]).max() for other in others)

"""Say how large a fault in each term the studies rule out, and test weak terms where they show.

A solver with the wrong sign on a term passes, if that term moves the solution by less than the
study's own errors. So such a term is studied again with a larger parameter, or a longer span.
Where every term stays weak even so, finer levels are added.
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ..checks import ERROR, FAIL, Result
from ..convergence import extrapolation, policy
from ..convergence.study import Cause, Study
from ..core import clock
from ..core.phrases import listed
from ..core.reasons import result_for
from ..formulas.effects import Sampled, Terms
from ..formulas.formula import names_in
from ..formulas.terms import Suspect

Findings = list[Study | Result]
Changes = dict[str, Any]  # to an entry's keys
_IN_TIME = ("n_steps", "y0", "exact", "t0", "t_end")
_SETTING = ("domain", "where", "boundaries", "solution", "scale", *_IN_TIME)
_LEAST_SHOWN = 1e-5  # in the message; `evidence` has smaller faults too
_ADVICE = (
    "Choose parameters, initial values or a solution that put every term to work. Or let the "
    "solver take a weak term's parameter, under args, so that we can raise it."
)


class Examination(NamedTuple):
    """What a kind found out about a solver on one entry."""

    findings: Findings  # the studies of the main claim come first
    main: int  # how many of those there are
    search: Callable[[Findings], Iterable[Cause]]
    terms: Terms | None = None  # None if the solver has no physics of its own
    solutions: Sequence[tuple[Study, Sampled]] = ()
    # Gives the longest span up to the one asked for that is affordable, if the span may change.
    longest_span: Callable[[float], float] | None = None
    # Examines again, with the finer levels that it takes to see such a share of the solution.
    sharper: Callable[[float], "Examination"] | None = None

    def explained(self) -> Findings:
        """Give the findings, with the causes of any failures."""
        findings = self.findings
        if not any(isinstance(each, Study) and each.needs_a_cause for each in findings):
            return findings
        from ..convergence.diagnosis.causes import explained

        return explained(findings, lambda: self.search(findings))


class Coverage:
    """The least fault in each term that would have failed a study, as a share of that term."""

    def __init__(self, examination: Examination) -> None:
        assert examination.terms is not None
        self.terms = examination.terms
        studies, self.solutions = zip(*examination.solutions, strict=True)
        effects = self.terms.effects(self.solutions)
        self.effects = effects.max(axis=0)
        visible = [
            policy.SURELY_SHOWN
            * extrapolation.least_visible(each.measured, each.claim, each.verdict)
            if each.measured.levels and not each.fails
            else math.inf
            for each in studies
        ]
        self.visible = min(visible)
        with np.errstate(divide="ignore"):
            self.faults = (np.array(visible)[:, None] / effects).min(axis=0)

    def gains(self) -> Iterator[tuple[int, float]]:
        """Yield each weak term, weakest first, with how many times stronger it should be made.

        If it is still weak after that, the solver may have become unstable, so less is tried too.
        """
        wanted = min(policy.MOST_RAISED, policy.WELL_SHOWN * self.visible)
        for index in np.argsort(-self.faults, kind="stable").tolist():
            for effect in (wanted, wanted / policy.LESS_RAISED):
                least = self.faults[index]
                if policy.WEAK < least < math.inf and self.visible / effect < min(1, least / 2):
                    yield index, float(effect / self.effects[index])


def judged(spec: Any, examine: Callable[[Any, bool], Examination]) -> Findings:
    """Run `examine(spec, is_whole)`, and again for its main studies alone where terms are weak."""
    began = clock.worked()
    examination = examine(spec, True)
    return _covered(spec, examine, examination, clock.worked() - began)


def _covered(
    spec: Any, examine: Callable[[Any, bool], Examination], examination: Examination, seconds: float
) -> Findings:
    """Give an examination's findings, with what they rule out. It took so many seconds."""
    findings, main = examination.explained(), examination.main
    studies, others = cast(list[Study], findings[:main]), findings[main:]
    if examination.terms and examination.terms.all and examination.solutions:
        coverage = Coverage(examination)
        unseen = coverage.effects == 0
        if any(study.tested for study in studies) and not any(map(_has_failed, findings)):
            try:
                others += _raised(spec, examine, examination, coverage, studies, seconds)
                is_blunt = coverage.effects.any() and (coverage.faults > policy.WEAK).all()
                if is_blunt and examination.sharper and not any(map(_has_failed, others)):
                    clock.require("a study with finer levels", policy.TIME_MARGIN * seconds)
                    sharper = examination.sharper(float(coverage.effects.max()))
                    return _covered(spec, examine, sharper, seconds)
            except clock.NoTimeFor as late:
                studies[0] = studies[0].given(shortfall=late.shortfall)
            if not any(map(_has_failed, others)):
                unseen = coverage.faults > policy.UNSEEN
                studies = _with_least_faults(studies, coverage)
        others += _warning(coverage, unseen)
    if not any(study.tested for study in studies):  # a solver that does nothing conserves all
        others = [each for each in others if _has_failed(each) or not each.tested]
    return [*studies, *others]


def _has_failed(finding: Study | Result) -> bool:
    return finding.status in (FAIL, ERROR)


def _raised(
    spec: Any,
    examine: Callable[[Any, bool], Examination],
    examination: Examination,
    coverage: Coverage,
    studies: list[Study],
    seconds: float,
) -> Findings:
    """Study the weak terms where they show. Lower their least faults, or return the failures."""
    tried: list[Changes] = []
    for index, gain in coverage.gains():
        changes, words = next(_ways_to_show(spec, examination, coverage, index, gain), ({}, ""))
        if not changes or changes in tried or len(tried) == policy.MOST_RAISED_PROBLEMS:
            continue
        tried.append(changes)
        clock.require(f"a study with {words}", policy.TIME_MARGIN * seconds)
        again = None
        with contextlib.suppress(Exception):  # the spec never promised that such a run works
            again = examine(type(spec)({**spec.fields, **changes}), False)
        if again is None or not again.solutions:
            continue
        note = f"with {words}, as {coverage.terms.all[index]} is too weak to show otherwise"
        for study in cast(list[Study], again.findings[: again.main]):
            if study.measured.shortfall:
                studies[0] = studies[0].given(shortfall=study.measured.shortfall)
        if not any(map(_has_failed, again.findings)):
            if any(each.tested for each in again.findings):
                coverage.faults = np.minimum(coverage.faults, Coverage(again).faults)
                studies[0] = studies[0].noted(f"also run {note}")
        elif failures := _sure_failures(again):
            return [each.noted(f"found {note}")._replace(family="coverage") for each in failures]
    return []


def _sure_failures(again: Examination) -> list[Study]:
    """Keep a wrong answer. A stronger term may rightly make steps unstable, or lower an order."""
    if not any(isinstance(each, Study) and each.ends_elsewhere for each in again.findings):
        return []
    return [
        each
        for each in again.explained()
        if isinstance(each, Study)
        and each.ends_elsewhere
        and (each.reason in ("error-plateau", "wrong-limit") or each.diagnosis)
    ][:1]


def _ways_to_show(
    spec: Any, examination: Examination, coverage: Coverage, index: int, gain: float
) -> Iterator[tuple[Changes, str]]:
    """Yield changes to the entry that strengthen a term, and leave no other too strong."""
    fields, effects = spec.fields, coverage.effects
    setting = {name for key in _SETTING for name in names_in(str(fields.get(key, "")))}
    for name in spec.args.parameters:
        value = np.asarray(spec.system.parameter(name))
        if name in setting or value.dtype.kind == "c":
            continue
        powers = coverage.terms.powers(name, coverage.solutions[0])
        if abs(powers[index]) < policy.LEAST_POWER:
            continue
        with np.errstate(all="ignore"):
            raised = effects * gain ** (powers / powers[index])
            value = value * gain ** (1 / powers[index])
        if np.all(raised <= 2 * np.maximum(effects, policy.MOST_RAISED)):
            written = [f"{x:.3g}" for x in value.ravel()]
            parameters = {**fields["parameters"], name: written if value.ndim else written[0]}
            yield {"parameters": parameters}, f"{name} = {listed(written)}"
    # Where another term already balances this one, more time adds nothing.
    gain = min(gain, policy.MOST_RAISED / effects.max())
    if gain >= 2 and examination.longest_span and not _names_time(spec.system.solved):
        span = examination.longest_span(gain * spec.span)
        if span >= 2 * spec.span:
            t_end = getattr(spec, "t0", 0.0) + float(f"{span:.2g}")
            yield {"t_end": t_end}, f"t_end = {t_end:g}"


def _names_time(solved: Sequence[tuple[str, Any]]) -> bool:
    return any("t" in text.formula.names for _, parts in solved for text in parts)


def _with_least_faults(studies: list[Study], coverage: Coverage) -> list[Study]:
    """Put the figures, and the weakest term that was seen, with the first study that holds."""
    terms, faults = coverage.terms.all, coverage.faults
    if not (seen := faults <= policy.UNSEEN).any():
        return [study.given(hides_every_term=True) for study in studies]
    weakest = int(np.argmax(np.where(seen, faults, 0)))
    percent = float(f"{100 * max(faults[weakest], _LEAST_SHOWN):.0e}")
    note = f"the weakest term is {terms[weakest]}: a fault of about {percent:g}% in it would show"
    figures = [
        {**_place(term), "fault": fault if fault < math.inf else None}
        for term, fault in zip(terms, faults.tolist(), strict=True)
    ]
    first = next((k for k, study in enumerate(studies) if study.verdict.holds), 0)
    return [
        study.noted(note, least_faults=figures) if k == first else study
        for k, study in enumerate(studies)
    ]


def _warning(coverage: Coverage, unseen: Any) -> list[Result]:
    """Name the terms that went untested, but for those that lie inside another such."""
    terms = coverage.terms.all
    untested = [k for k in range(len(terms)) if unseen[k]]
    untested = [
        k
        for k in untested
        if not any(j != k and terms[j].terms[0].holds(terms[k].terms[0]) for j in untested)
    ]
    idle = [terms[k] for k in untested if not coverage.effects[k]]
    weak = [terms[k] for k in untested if coverage.effects[k]]
    lines = []
    if idle:
        verb = "stay" if idle[1:] else "stays"
        lines.append(f"{listed(idle)} {verb} at zero in every test, and went untested")
    if weak:
        verb = "are" if weak[1:] else "is"
        lines.append(f"{listed(weak)} {verb} too weak to show in any test, and went untested")
    evidence = {"idle": [_place(terms[k]) for k in untested]}
    warning = result_for(
        "idle-term", "\n".join(lines), _ADVICE, family="coverage", evidence=evidence
    )
    return [warning] if untested else []


def _place(term: Suspect) -> dict[str, str]:
    return {"equation": term.terms[0].equation, "term": term.terms[0].text}

"""Put the finding on an equation into a result, with its numbers and its pictures."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import Result
from ...core.phrases import counted, listed
from ...core.reasons import result_for
from ...formulas.equations import System
from ...formulas.terms import WHOLE_SIDE, Suspect
from ...numerics.factors import factor_in_words
from ...numerics.limits import rms
from ..diagnosis.factors import advice_for, behaves_as_if, cannot_tell, remedy_of
from ..study import Cause
from . import policy
from .aliasing import is_stroboscopic
from .facts import Facts, TermFigure
from .fits import Factor, ResidualFit
from .own_errors import DIGITS, SNAPSHOTS
from .regions import region_of

_LEAST_SHOWN = 1e-5  # in the message; `evidence` has smaller faults too
_ENOUGH_SNAPSHOTS = 20
_SNAPSHOT_ORDER = 4  # at which our error in time falls, while the snapshots are few
_MOST_PLOTTED = 12
_WORTH_TELLING = 0.25
_MOSTLY = 0.9  # of the squared residual, for one component to be named


class Words(NamedTuple):
    reason: str
    headline: str
    advice: str = ""
    details: Sequence[str] = ()
    diagnosis: Sequence[dict[str, Any]] = ()


def result_of(facts: Facts, finding: str) -> Result:
    words = _FINDINGS[finding](facts)
    lines, evidence, plots = [words.headline], dict[str, Any](), []
    if finding not in ("no-room", "idle", "blown-up"):
        lines.append(_by_level(facts))
        evidence, plots = _evidence(facts, finding), _plots(facts, finding)
    if is_hurried := facts.search.is_hurried and finding != "holds":
        lines += ["some factors went untried; raise --search-timeout, or the check's timeout"]
    return result_for(
        words.reason,
        "\n".join([*lines, *words.details]),
        words.advice,
        evidence=evidence,
        diagnosis=list(words.diagnosis),
        plots=plots,
        is_hurried=is_hurried,
    )


def place_of(term: Suspect) -> dict[str, str]:
    return {"equation": term.terms[0].equation, "term": term.terms[0].text}


def _subject(facts: Facts) -> str:
    name, system = facts.equation.name, facts.measured.forms.system
    return f"the equation for `{name}`" if name in system.equations else f"the constraint `{name}`"


def _percent(share: float) -> str:
    return f"{float(f'{100 * max(share, _LEAST_SHOWN):.0e}'):g}%"


def _holds(facts: Facts) -> Words:
    share, accepted = facts.shares[-1], facts.equation.accepted
    if accepted:
        headline = f"the residual tends to {facts.left:.1e} of the largest term, and `residual` "
        headline += f"accepts {accepted:g}"
    elif facts.order >= policy.SLOWEST and share > policy.FLOOR:
        headline = f"the residual falls at order {facts.order:.2f}, to {share:.1e} of the "
        headline += "largest term"
    else:
        headline = f"the residual is {share:.1e} of the largest term"
    own = {
        k: x.least_fault
        for k, x in facts.terms.items()
        if k.terms[0].equation == facts.equation.name
    }
    seen = {term: fault for term, fault in own.items() if fault <= policy.UNSEEN}
    details = []
    if seen:
        weakest = max(seen, key=seen.__getitem__)
        text, fault = weakest.terms[0].text, _percent(seen[weakest])
        details.append(f"the weakest term is `{text}`: a fault of about {fault} in it would show")
    if (share := facts.equation.left_out) > _WORTH_TELLING:
        details.append(f"{share:.0%} of the bumps were left out, as they need more snapshots")
    return Words("equation-holds", headline, details=details)


def _violated(facts: Facts) -> Words:
    headline, details = f"{_subject(facts)} is not satisfied", []
    advice = (
        "Look for a wrong function, a missing or an extra term, or a tolerance or time step that "
        "does not shrink with the grid."
    )
    if facts.left < policy.BLUNT and facts.measured.placing.space:
        advice += " If the cause is known, such as a filter or a scheme that is not conservative, "
        advice += f"`residual: {float(f'{1.5 * facts.left:.1g}'):g}` accepts it."
    if len(facts.causes) == 1:
        (fit,) = facts.causes
        factors = fit.factors
        named = " and ".join(f"{_part(facts, x)} {factor_in_words(x.rounded)}" for x in factors)
        after = fit.balances[facts.equation.name]
        shares = listed(f"{after.share(each):.1e}" for each in after.residuals)
        details = [*(x.part.suspect.pointed_at for x in factors), f"with that factor: {shares}"]
        details += _inverses(facts, fit)
        system = facts.measured.forms.system
        entries = [entry for each in factors for entry in _entries(facts, each)]
        headline += f": the code behaves as if {named}"
        headline += ", or as if one of them had another form" * (len(factors) > 1)
        return Words("equation-violated", headline, _where_to_look(system, fit), details, entries)
    headline += f": its residual tends to {facts.left:.1e} of the largest term"
    if facts.causes:
        headline += ", and several terms fit that alike"
        details += ["these runs cannot tell which of these is wrong:"]
        details += [f"  {each}" for each in _options(facts)[:_MOST_PLOTTED]]
        advice = "Check each of those. A problem in which they differ more would tell them apart."
    else:
        headline += "".join(f", {words}" for words in _whereabouts(facts))
    return Words("equation-violated", headline, advice, details)


def cause_of(facts: Facts, failure: int, rivals: Sequence[str] = ()) -> Cause:
    """Word the factor that mends an equation for a study that failed on its errors.

    `rivals` are other faults that would leave the same residual.
    """
    if len(options := [*_options(facts, is_whole=True), *rivals]) > 1:
        return Cause(failure, "", details=cannot_tell(options))
    (fit,) = facts.causes
    (factor,) = fit.factors
    remedy, after = remedy_of(factor.rounded), fit.balances[facts.equation.name]
    words = behaves_as_if(_part(facts, factor, is_whole=True), factor.rounded)
    shares = listed(f"{after.share(each):.1e}" for each in after.residuals)
    details = [factor.part.suspect.pointed_at, _by_level(facts), f"{remedy}: {shares}"]
    details += _inverses(facts, fit)
    return Cause(
        failure,
        f"{words}; {remedy} the residual vanishes",
        _entries(facts, factor),
        "\n".join(filter(None, details)),
        _where_to_look(facts.measured.forms.system, fit),
    )


def _inverses(facts: Facts, fit: ResidualFit) -> list[str]:
    return [f"that is the same as {_part(facts, x)} times {x.rounded:g}" for x in fit.inverse]


def _by_level(facts: Facts) -> str:
    shares = listed(f"{each:.1e}" for each in facts.shares)
    return f"residual over the largest term, from coarse to fine: {shares}"


def _options(facts: Facts, is_whole: bool = False) -> list[str]:
    return [
        " with ".join(f"{_part(facts, x, is_whole)} times {x.rounded:g}" for x in fit.factors)
        for fit in facts.causes
    ]


def _part(facts: Facts, factor: Factor, is_whole: bool = False) -> str:
    """Name a factor's place. Its equation is left out, unless the whole of it is asked for."""
    suspect, component, axis = factor.part
    words, system = str(suspect), facts.measured.forms.system
    stated = (system.equations | system.constraints)[facts.equation.name]
    if not (suspect.name or suspect.terms[1:]):
        (term,) = suspect.terms
        if any(term.formula is x.formula for x in system.definitions.get(term.equation, ())):
            words = f"`{term.text}` in the definition of `{term.equation}`"
        elif term.equation == facts.equation.name and not is_whole:
            is_all = suspect.rank == WHOLE_SIDE and not stated[1:]
            words = "its whole right side" if is_all else f"`{term.text}`"
    shares = [f"along {axis}"] * bool(axis) + [f"in component {(component or 0) + 1}"] * (
        component is not None
    )
    return f"{words}, {' '.join(shares)}," if shares else words


def _entries(facts: Facts, factor: Factor) -> list[dict[str, Any]]:
    suspect, component, axis = factor.part
    more = {"axis": axis} if axis else {}
    more |= {} if component is None else {"component": component + 1}  # type: ignore[dict-item]
    return [each | more for each in suspect.entries(factor.rounded, facts.measured.forms.system)]


def _where_to_look(system: System, fit: ResidualFit) -> str:
    return advice_for(system, [(x.part.suspect, x.rounded) for x in (*fit.factors, *fit.alike)])


def _whereabouts(facts: Facts) -> list[str]:
    equation, words = facts.equation, []
    squares = np.array(
        [rms(each) ** 2 for each in np.split(equation.plain.left, len(equation.forms))]
    )
    if squares.size > 1 and squares.max() > _MOSTLY * squares.sum():
        words.append(f"in component {squares.argmax() + 1}")
    ranges = []
    for axis, (low, high) in region_of(equation).items():
        if low is None or high is None:
            ranges.append(f"{axis} < {high:.3g}" if low is None else f"{axis} > {low:.3g}")
        else:
            ranges.append(f"{low:.3g} < {axis} < {high:.3g}")
    return words + [f"where about {' and '.join(ranges)}"] * bool(ranges)


def _never_falls(facts: Facts) -> Words:
    headline = (
        f"{_subject(facts)} is not satisfied: its residual does not fall as the grid is refined"
    )
    advice = "Look for a wrong function, a wrong power of the step in a term, or an unstable step."
    return Words("equation-violated", headline, advice)


def _few_snapshots(facts: Facts) -> Words:
    count, error = facts.levels[-1].times.size, facts.own_errors[SNAPSHOTS]
    more = max(2.0, min(10.0, policy.STALLS * error / policy.SMALL) ** (1 / _SNAPSHOT_ORDER))
    more *= 10 if is_stroboscopic(facts.equation) else 1
    needed = float(f"{max(_ENOUGH_SNAPSHOTS, more * count):.2g}")
    noun = "row" if facts.levels[-1].is_history else "snapshot"
    headline = (
        f"{counted(count, noun)} cannot follow the solution in time, so our own error decides"
    )
    return Words(
        "too-few-snapshots", headline, f"Write about {needed:.0f} {noun}s, or shorten the run."
    )


def _few_digits(facts: Facts) -> Words:
    error = facts.own_errors[DIGITS]
    more = max(1, math.ceil(math.log10(error / policy.DOUBTFUL)))
    headline = f"the digits written could leave a residual of {error:.0e} of the largest term"
    return Words("too-few-digits", headline, f"Write {more} more digits, of the times too.")


def _jump(facts: Facts) -> Words:
    headline = "a field multiplies a derivative where both jump, and there that has no meaning"
    return Words("jump-in-product", headline, "Write the equation in flux form, as diff(flux, x).")


def _unrefined(facts: Facts) -> Words:
    axes = listed(facts.measured.placing.unrefined)
    headline = f"the levels keep their points along {axes}, so that error stays in the residual"
    return Words("too-few-levels", headline, f"Refine {axes} with n too.")


def _one_level(facts: Facts) -> Words:
    headline = f"one level cannot tell a residual of {facts.shares[-1]:.1e} from the scheme's error"
    return Words(
        "too-few-levels", headline, "Give ns with three levels; or bound it with residual."
    )


def _over_accepted(facts: Facts) -> Words:
    found = (
        f"{facts.shares[-1]:.1e} of the largest term, and {facts.equation.accepted:g} is accepted"
    )
    advice = "Give ns with three levels, to tell a fault from the scheme's error, and to name it."
    return Words("equation-violated", f"the residual of {_subject(facts)} is {found}", advice)


def _fixed_step(facts: Facts) -> Words:
    headline = (
        f"the residual tends to {facts.left:.1e}, as it would with a time step that stays put"
    )
    return Words("small-plateau", headline, "Let the time step shrink with n, or give residual.")


def _step_or_fault(facts: Facts) -> Words:
    assert facts.fixed_step
    headline = f"the residual tends to {facts.left:.1e}, as it would with a time step of "
    headline += f"{facts.fixed_step.length:.3g} at every level"
    headline += "".join(f", or with {each}" for each in _options(facts)[:2])
    advice = "Let the time step shrink with n. If it does, this is a fault; another time between "
    return Words("small-plateau", headline, f"{advice}snapshots, or a richer start, will show it.")


def _unseen_wave(facts: Facts) -> Words:
    needed = float(f"{facts.levels[-1].times.size * max(3.0, 2 * facts.turn):.2g}")
    headline = f"the residual tends to {facts.left:.1e}, as it would with a fault, or with a wave "
    advice = f"Write about {needed:.0f} snapshots, or shorten the run."
    return Words("too-few-snapshots", f"{headline}that turns between two snapshots", advice)


def _small(facts: Facts) -> Words:
    headline = f"the residual tends to {facts.left:.1e} of the largest term, too little to blame"
    advice = (
        "A tolerance, a fixed time step or a rounded constant can cause this; residual accepts it."
    )
    return Words("small-plateau", headline, advice)


def _frozen(facts: Facts) -> Words:
    headline = (
        f"{_subject(facts)} fails only beside a region that never changes, which may be a solid"
    )
    advice = "If it is one, leave it out, as in weights: 'where(solid > 0, 0, 1)'."
    return Words("frozen-region", headline, advice)


def _unsettled(facts: Facts) -> Words:
    headline = f"the levels cannot tell whether the residual tends to zero or to {facts.left:.0e}"
    if facts.least_visible > policy.BLUNT:
        headline = "the levels are too coarse, or too unlike, to show even a fault of 5% in a term"
    advice = f"Add a level or two beyond {facts.levels[-1].label}, or shorten a chaotic run."
    return Words("too-few-levels" if len(facts.levels) < 3 else "unresolved", headline, advice)


_FINDINGS: Mapping[str, Callable[[Facts], Words]] = {
    "no-room": lambda facts: Words(
        "coarse-grid",
        "no bump fits inside the domain, clear of its holes and of where a term is undefined",
        "Use finer levels. Points on a curve or a surface need coordinates along it.",
    ),
    "blown-up": lambda facts: Words(
        "blown-up",
        f"the terms of {_subject(facts)} blow up",
        "Look for an unstable time step, or a wrong sign on a diffusion.",
    ),
    "idle": lambda facts: Words(
        "idle-term",
        f"every term of {_subject(facts)} is zero, or lost in the digits, and went untested",
        "Choose a problem that puts it to work, or write more digits.",
    ),
    "holds": _holds,
    "violated": _violated,
    "never-falls": _never_falls,
    "over-accepted": _over_accepted,
    "few-snapshots": _few_snapshots,
    "few-digits": _few_digits,
    "jump": _jump,
    "unrefined": _unrefined,
    "one-level": _one_level,
    "fixed-step": _fixed_step,
    "step-or-fault": _step_or_fault,
    "unseen-wave": _unseen_wave,
    "small": _small,
    "frozen": _frozen,
    "unsettled": _unsettled,
}


def _evidence(facts: Facts, finding: str) -> dict[str, Any]:
    plain = facts.equation.plain
    evidence: dict[str, Any] = {
        "hs": [level.h for level in facts.levels],
        "residuals": facts.shares,
        "limit": facts.left,
        "misfit": plain.misfit,
        "own_errors": facts.own_errors,
        "bumps": int(facts.equation.is_used.sum()),
    }
    if finding == "holds":
        evidence["least_faults"] = [
            {**place_of(term), "fault": x.least_fault if x.error < math.inf else None}
            for term, x in facts.terms.items()
        ]
    else:
        evidence["miss"] = facts.left
    return evidence


def _plots(facts: Facts, finding: str) -> list[dict[str, Any]]:
    curves = [{"label": "the equation as written", "y": facts.shares}]
    fitted = facts.terms
    if finding == "violated" and len(facts.causes) == 1:
        after = facts.causes[0].balances[facts.equation.name]
        curves.append({"label": "with the factor", "y": list(map(after.share, after.residuals))})
        named = {x.part.suspect: TermFigure(x.value, x.error) for x in facts.causes[0].factors}
        fitted = named | facts.figures(after) | named
    hs, own = [level.h for level in facts.levels], math.hypot(*facts.own_errors.values())
    figures = [(term, x) for term, x in fitted.items() if x.error < policy.UNSEEN]
    terms = [
        {"label": term.name or term.terms[0].text, "factor": x.factor, "error": x.error}
        for term, x in figures[:_MOST_PLOTTED]
    ]
    shared = {"is_violated": finding in ("violated", "never-falls")}
    return [
        {"kind": "residuals", "hs": hs, "curves": curves, "own_error": own, **shared},
        {"kind": "factors", "terms": terms, **shared},
    ]

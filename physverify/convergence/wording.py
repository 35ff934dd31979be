"""A study's result, in words: a headline, notes and advice. Words come last, and decide nothing."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from ..checks import OrderResult, Result
from ..core.phrases import listed, on_first_line
from ..numerics.precision import WORST_FLOOR
from ..numerics.slopes import orders_of
from . import policy
from .measurements import BLEW_UP, NO_ERROR, TOLERANCE, Judgement
from .study import Study

_SHORTER = "The problem may be chaotic or not smooth. Use a shorter t_end."
_MORE_DIGITS = (
    "Print more digits, of any coordinates too, as with %.17g in C or ES24.16 in Fortran."
)
_NOISY_FLOOR = (
    "Noise in the results can imitate this in so small an error. If a tighter tolerance or more "
    "precision moves the errors, pass that noise's size as floor."
)
# These are about no one component.
_OF_THE_WHOLE = {"order-unmeasured", "too-sensitive", "tiny-component", "no-reference", "timeout"}
_OF_THE_WHOLE |= {"cut-short", "reference-inexact"}
_AT_TOLERANCE = "{share_left:.1e} of the solution at a tolerance of {h:.0e}"
_ADAPTIVE_SUSPECTS = (
    "The usual suspects are a term that differs from the spec, a wrong weight, a last step past "
    "t_end, and a tolerance that is fixed inside."
)

# a reason, or one case of it -> (headline, advice). {so_far} is the headline of the errors alone.
_WORDS = {
    "order-confirmed": ("observed order {order:.2f} (expected {expected})", ""),
    "order-above-claim": (
        "observed order {order:.2f}, above the {expected} claimed",
        "Either the claim is too modest, or a symmetry of this problem cancels the leading error "
        "and leaves it untested.",
    ),
    "straight-to-round-off": (
        "the error falls to round-off at order {order:.2f} or more (expected {expected})",
        "",
    ),
    "order-fitted": ("fitted order {fitted} (expected {expected})", ""),
    "follows-tolerance": (f"the error follows the tolerance: {_AT_TOLERANCE}", ""),
    "round-off": (
        "every error is at round-off, so the order went unmeasured",
        "To measure it, use larger steps or a problem that the method does not solve exactly. "
        "Round-off was taken as {floor:.0e}, for a solution of size {scale:.3g}; if the solution "
        "is much smaller, pass its size as scale.",
    ),
    "spectral round-off": (
        "every error is under {unjudged:.0e}, which time steps or an iteration can leave, so the "
        "order went unmeasured",
        "These errors are above round-off, and a fault as small would pass too. To measure the "
        "order, use coarser levels or a solution with finer detail.",
    ),
    "spectral straight-to-round-off": (
        "the error falls under {unjudged:.0e}, which time steps or an iteration can leave, at "
        "order {order:.2f} or more (expected {expected})",
        "",
    ),
    "exact": ("reproduced to round-off (largest error {largest:.1e})", ""),
    "conserved": ("conserved to {largest_share:.0e} of its size", ""),
    "non-finite": (
        "the error is not finite (NaN or infinity)",
        "Look for a division by zero, an overflow or an unstable step. Only coarse levels may "
        "blow up; the finer ones must then converge.",
    ),
    "blown-up": (
        "the solver blew up: even the finest error is {finest:.1e}",
        "Look for an unstable step or a wrong sign. If the solution is really so large, pass its "
        "size as scale.",
    ),
    "unscaled-plateau": (
        "the error never falls at the claimed order, and ends at {finest:.1e}",
        "That is small only if the solution is far larger. If it is, give its size as scale; if "
        "a reference or an iteration leaves such an error, give that as floor.",
    ),
    "error-plateau": (
        "error does not decrease: it stays near {finest:.1e}",
        "This is above the floor of {floor:.0e}, so smaller steps will not help: the solver "
        "converges, but to a different answer. The usual suspects are a coefficient, a sign or a "
        "boundary value that differs from the spec. If the solver iterates only to a tolerance, "
        "tighten it, or pass it as floor.",
    ),
    "wrong-limit": (
        "the solver converges to an answer that is off by {offset:.1e}",
        "The step's own error still hides this in the table, but three extrapolations to h = 0 "
        "agree on it. Look for a constant that differs slightly from the spec's. If the solver "
        "iterates only to a tolerance, pass that as floor.",
    ),
    "error-grows": (
        "error does not decrease: it grows to {finest:.1e} as h shrinks",
        "The usual suspects are an unstable scheme, a wrong sign or a missing or extra factor of "
        "h; or, if the error levels off, a wrong limit. If the solver iterates only to a "
        "tolerance, tighten it, or pass it as floor.",
    ),
    "order-too-low": (
        "observed order {fitted}, below the {expected} claimed",
        "The usual suspects are a stage at the wrong time, one step or cell too many or too few, "
        "a low-order start or boundary, and, if the order keeps falling, a coefficient that is "
        "slightly off.",
    ),
    "slow-wall": (
        "the error at {wall} falls only at order {order:g}, below the {expected} claimed\n"
        "the last five levels agree on that, though a larger error may hide it in the table",
        "Look for a low-order condition or stencil at that wall.",
    ),
    "suspect-wall": (
        "the error at {wall} seems to fall only at order {power} (expected {expected})",
        "Add a finer level, which would confirm it.",
    ),
    "thin-layer": (
        "the run is too short to test the wall at {wall}, where the error's slope falls only at "
        "order {power:.1f} (expected {expected})",
        "Look for a low-order condition or stencil at that wall. To test it, make t_end about "
        "{longer:g} times as long.",
    ),
    "order-too-high": (
        "observed order {order:.2f}, above the {highest:g} allowed",
        "A symmetry of this problem may cancel the leading error. Use a less special problem, or "
        "raise the claim.",
    ),
    "over-atol": (
        "the finest error, {asked_error:.1e}, is over the {atol:g} allowed\n{so_far}",
        "",
    ),
    "not-exact": (
        "should be exact, but the error reaches {largest:.1e}",
        "An error that stays the same points to the equations: a coefficient, a sign or a "
        "boundary value. One that shrinks with h points to a stage time or a weight. "
        "If the solver iterates only to a tolerance, tighten it, or pass it as floor.",
    ),
    "tolerance-plateau": (
        f"the error does not decrease: it is {_AT_TOLERANCE}",
        _ADAPTIVE_SUSPECTS,
    ),
    "tolerance-not-followed": (
        f"the error falls only like tol^{{order:.2f}}: it is {_AT_TOLERANCE}",
        _ADAPTIVE_SUSPECTS,
    ),
    "too-much-work": (
        "the tolerance is met only by many steps: the error falls with the work at order "
        "{work_order:.2f}, below the {claimed_work_order:g} claimed",
        "Check the coefficients and stage times.",
    ),
    "too-few-levels": (
        "too few usable levels to judge the order",
        "Give at least three levels that neither blow up nor reach round-off (about {floor:.0e}).",
    ),
    "order-climbing": (
        "the order is still climbing: {last:.2f} at the finest level (expected {expected})",
        "Add finer levels.",
    ),
    "order-unsteady": (
        "the order has not settled: {last:.2f} at the finest level (expected {expected})",
        "The error may be changing sign, or a small fault may be starting to show. "
        "Add finer levels.",
    ),
    "lower-power": (
        "{part:.0%} of the finest error falls only at order {power} (expected {expected})",
        "It will take over at finer levels, so add some. Look for a small fault, or for a time "
        "step that shrinks only with h.",
    ),
    "order-scattered": (
        "the errors scatter: fitted order {fitted} (expected {expected})",
        "Add levels over a wider range, or more samples if the errors are random.",
    ),
    "unresolved": (
        "the error, {finest:.1e}, is too close to the solution's size to show an order",
        "Add finer levels. If the solution is far larger than {scale:.3g}, pass its size as scale.",
    ),
    "coarse-tolerance": (
        f"the error is {_AT_TOLERANCE}, which is too coarse to show anything",
        "Use tighter tolerances, and print more digits.",
    ),
    "small-plateau": (
        "the error stalls near {finest:.1e}, which is too small to blame on the solver",
        "An inexact reference, an iteration tolerance or round-off could cause this, and so could "
        "a small fault. Tighten them and see whether it moves; if expected, pass it as floor.",
    ),
    "doubtful": (
        "{so_far}, too small to blame on the solver",
        "An iteration tolerance, a fixed time step or single precision could cause this, and so "
        "could a small fault. Tighten them; if it is expected, give it as floor.",
    ),
    "iteration": (
        "the error grows on the finest levels, as that of an iteration's tolerance does",
        "Tighten the tolerance, and give it as floor; or use coarser levels.",
    ),
    "too-few-runs": (
        "the noise, {noise[0]:.1e} at the coarsest level, hides the order",
        "Use more samples, as four times as many halve it; or coarser levels; or give scale.",
    ),
    "other-limit": (
        "the order holds, but {so_far}",
        "A fixed time step or a rounded exact value could cause this, and so could a small fault. "
        "Tighten them, and see whether it moves.",
    ),
    "too-few-digits": (
        "the error falls under {printed:.0e}, the least that the digits printed can show, so the "
        "order went unmeasured",
        f"{_MORE_DIGITS} Or use coarser levels.",
    ),
    "no-scale": (
        "every error is at most {largest_of_all:.1e}, which may or may not be small",
        "Give the solution's size as scale, and print enough digits.",
    ),
    "reference-inexact": (
        "the reference is only good to {reference_error:.0e} of the solution's size, which hides "
        "the solver's error",
        _SHORTER,
    ),
    "no-reference": (
        "the equations have no solution that we can follow to t_end",
        "Check the equations and y0, or use a shorter t_end.",
    ),
    "too-sensitive": ("the problem is too sensitive to judge at these steps\n{so_far}", _SHORTER),
    "swamped": (
        "the equations amplify any departure from the solution {amplification:.0e} times, so it "
        "cannot judge a solver\n{so_far}",
        "Use a shorter t_end, or a solution that keeps to where they are stable.",
    ),
    "amplifies": (
        "every run amplifies round-off beyond use, so exactness cannot be judged",
        "Use a shorter t_end, or steps at which the method is stable.",
    ),
    "at-start": (
        "the solution ends where it starts, so a solver that did nothing would pass",
        "Start away from equilibrium, and end between two periods.",
    ),
    "settled": (
        "the solution has settled long before t_end, so a solver with a wrong rate would pass",
        "Let the solver take t_end, or end while the solution still moves.",
    ),
    "weak-terms": (
        "no term of the equations has an effect above the study's errors, so a solver without "
        "them would pass",
        "Use a longer t_end, or parameters and a scale at which the terms matter.",
    ),
    "our-solution": (
        "what the solver returns inside is our own solution, from boundary",
        "Take only the boundary's values from boundary, and return what is solved. An iteration "
        "must converge from any start.",
    ),
    "unchanged": (
        "the result is the same at every level, so its order went unmeasured",
        "Check that the solver uses the level, and that enough digits are printed.",
    ),
    "sudden-zero": (
        "the error drops to {dropped_to:.0e}, where {due:.0e} was due",
        "Look for a NaN that a maximum swallowed, or a level that was ignored. If that level is "
        "the reference, leave it out.",
    ),
    "hidden": (
        "it converges, but the order shows only {order_shows_only}\n{so_far}",
        "Let the solver take y0 and t_end, and start where all is smooth.",
    ),
    "jump": (
        "the error, {finest:.1e}, is within what a jump in the equations leaves at such steps",
        "End before the jump, or start after it.",
    ),
    "long-steps": (
        "the solver takes its least number of time steps on {grids}, and their error hides "
        "the order",
        "Use a longer t_end or finer ns, or let the solver take n_steps.",
    ),
    "tiny-component": (
        "{tiny_component} stays zero in the solver, and in the reference is so small that it may "
        "be round-off\nthe other components: {so_far}",
        "If {tiny_component} is zero by symmetry, write 0 in its equation. "
        "If not, start it off zero.",
    ),
    "stage-differs": (
        "{so_far}",
        "The order holds all the same. If the method is meant so, write patch: false; to make "
        "this a failure, patch: true.",
    ),
    "orders-spread": (
        "the per-level orders {trouble}; at the finest levels, {so_far}",
        "Drop the coarsest levels, or add finer ones.",
    ),
    "levels-set-aside": (
        "{spoilt}; without that, the order is {order:.2f} (expected {expected})",
        "Drop {dropped} from the study.",
    ),
    "cut-short": (
        "{so_far}, but time ran out before {shortfall.what} could rule out a smaller fault",
        "{shortfall.advice}",
    ),
    "no-time": ("time ran out before {shortfall.what} could be done", "{shortfall.advice}"),
    "timeout": (
        "time ran out before {shortfall.what} could settle the claim\nso far: {so_far}",
        "{shortfall.advice}",
    ),
}


def worded(findings: Iterable[Study | Result]) -> list[Result]:
    return [result_of(each) if isinstance(each, Study) else each for each in findings]


def result_of(study: Study) -> OrderResult:
    """Make a study's result. This is the only place where one gets its status."""
    verdict, measured = study.verdict, study.measured
    message = "\n".join(filter(None, [study.lead, _headline(study), *_notes(study)]))
    for cause in study.causes:
        message = on_first_line(message, f"; {cause.words}") if cause.words else message
        message += f"\n{cause.details}" if cause.details else ""
    return OrderResult(
        verdict.status,
        message,
        study.claim.order,
        verdict.order,
        tuple(level.h for level in measured.levels),
        tuple(measured.errors),
        _acceptance(study),
        reason=verdict.reason,
        evidence={**_evidence(study), **study.evidence},
        advice=_advice(study),
        diagnosis=study.diagnosis,
        plots=[*study.plots, *(cause.plot for cause in study.causes if cause.plot)],
        supports_claim=verdict.supports_claim,
        is_hurried=study.is_hurried or measured.shortfall is not None,
        family=study.family,
        label=study.label,
    )


def _filled(study: Study, verdict: Judgement) -> tuple[str, str]:
    """Give the headline and the advice of a judgement on this study's numbers."""
    measured, claim, levels = study.measured, study.claim, study.measured.levels
    if verdict.words == "obstacle" and measured.obstacle:
        return measured.obstacle.headline, measured.obstacle.advice
    usable = [levels[index] for index in verdict.usable(measured)]
    scale = verdict.values.get("scale", measured.scale)
    largest = max((level.error for level in usable or levels), default=math.nan)
    fitted = f"{verdict.order:.2f}"
    if math.isfinite(verdict.standard_error):
        fitted += f" (standard error {verdict.standard_error:.2f})"
    values: dict[str, Any] = measured._asdict() | {
        "order": verdict.order,
        "fitted": fitted,
        "expected": "spectral rate" if claim.is_spectral else f"{claim.order:g}",
        "highest": claim.highest,
        "atol": claim.atol,
        "claimed_work_order": claim.work_order,
        "last": orders_of(usable)[-1] if len(usable) > 1 else math.nan,
        "largest": largest,
        "largest_share": max(measured.errors, default=math.nan) / scale,
        "largest_of_all": max(measured.errors, default=math.nan),
        "floor": measured.roundoff.floor * scale,
        "printed": measured.precision.floor * scale,
        **verdict.values,
    }
    if levels:
        finest = (usable or levels)[-1]
        values |= {"finest": finest.error, "h": finest.h, "share_left": finest.error / scale}
    if verdict.reason == "levels-set-aside":
        parts = {
            "NaN or a blow-up": levels[: values["first"]],
            "round-off": levels[values["end"] :],
        }
        steps = {why: listed(f"h={x.h:.4g}" for x in part) for why, part in parts.items() if part}
        values["spoilt"] = " and ".join(f"{why} at {hs}" for why, hs in steps.items())
        values["dropped"] = ", ".join(steps.values())
    if "so_far" in values:
        values["so_far"] = _filled(study, values["so_far"])[0].replace("\n", "; ")
    case = verdict.words or verdict.reason
    # A spectral method's errors are set aside well above round-off, and must not be called that.
    left = [levels[index].error for index, why in verdict.aside.items() if why != BLEW_UP]
    if claim.is_spectral and min(left or measured.errors, default=0) > values["floor"]:
        values["unjudged"] = max(measured.precision.doubtful * scale, values["floor"])
        case = f"spectral {case}" if f"spectral {case}" in _WORDS else case
    headline, advice = _WORDS[case]
    return headline.format(**values), advice.format(**values)


def _headline(study: Study) -> str:
    headline, name = _filled(study, study.verdict)[0], study.measured.name(study.component)
    is_named = name and not (study.ok or study.measured.obstacle or study.reason in _OF_THE_WHOLE)
    return on_first_line(headline, f", in {name}") if is_named else headline


def _set_aside(study: Study) -> dict[int, str]:
    """Say why each level was set aside. A program's floor is that of its digits."""
    noise = "digits printed" if study.measured.precision.is_printed else "round-off"
    noise = "too small to judge" if study.claim.is_spectral else noise
    return {k: why.replace("round-off", noise) for k, why in sorted(study.verdict.aside.items())}


def _notes(study: Study) -> Iterator[str]:
    measured, aside = study.measured, _set_aside(study)
    is_plain = study.reason == "exact" and not aside
    if measured.levels and not (is_plain or measured.obstacle or study.claim.form == TOLERANCE):
        orders = (f"{p:z.2f}" if math.isfinite(p) else "n/a" for p in orders_of(measured.levels))
        line = f"per-level orders: {', '.join(orders) or 'none'}"
        for why in dict.fromkeys(aside.values()):
            steps = (f"h={measured.levels[k].h:.4g}" for k in aside if aside[k] == why)
            line += f"; set aside {', '.join(steps)} ({why})"
        yield line
    if measured.added:
        yield f"added runs of {measured.naming[1].format(listed(measured.added))} to decide"
    if not any(cause.entries for cause in study.causes):  # or its guess would mislead
        yield measured.refusal
    yield from study.notes


def _advice(study: Study) -> str:
    if confirmed := [cause.advice for cause in study.causes if cause.entries]:
        return confirmed[-1]
    sentences = [study.advice.get(study.reason) or _filled(study, study.verdict)[1], *study.hints]
    if study.needs_a_cause and study.reason not in ("over-atol", "order-too-high"):
        sentences.insert(0, "No cause is confirmed.")
    precision = study.measured.precision
    if study.reason in ("order-too-low", "error-grows") and _may_be_noise(study):
        sentences.append(_NOISY_FLOOR)
    if study.fails and precision.is_printed and precision.floor == WORST_FLOOR:
        sentences.append(f"The output has very few digits. {_MORE_DIGITS}")
    return " ".join(filter(None, sentences))


def _may_be_noise(study: Study) -> bool:
    """Tell whether a floor that the spec does not state could have bent the errors."""
    measured = study.measured
    if study.claim.preset.owns_reference or measured.precision.is_stated:
        return False
    return any(level.error <= policy.INEXACT_REFERENCE for level in measured.relative)


def _acceptance(study: Study) -> str:
    claim, measured = study.claim, study.measured
    if measured.obstacle or not measured.levels or study.verdict.words == "too-much-work":
        return ""
    if study.reason == "over-atol":
        return f"a finest error of {claim.atol:g} or less"
    if study.reason == "wrong-limit":
        return "an error that tends to zero"
    if claim.form == NO_ERROR:
        return f"every error at most {measured.roundoff.floor * measured.scale:.1e} (round-off)"
    if claim.form == TOLERANCE:
        slack = policy.TOLERANCE_SLACK
        return f"an error within {slack} times the tolerance, or falling like tol^{claim.lowest:g}"
    if claim.capped and math.isfinite(claim.highest):
        return f"an order from {claim.lowest:g} to {claim.highest:g}"
    if claim.is_spectral:
        return f"an order that keeps growing, or is {claim.lowest:g} or better"
    excuse = ", as stiffness or a kink may lower it" if claim.is_lenient else ""
    return f"order {claim.lowest:g} or better{excuse}"


def _evidence(study: Study) -> dict[str, Any]:
    measured, verdict = study.measured, study.verdict
    evidence = {"timeout": measured.shortfall.timeout} if measured.shortfall else {}
    if measured.obstacle or not measured.levels:
        return evidence
    scale, roundoff = verdict.values.get("scale", measured.scale), measured.roundoff
    found = {
        "orders": orders_of(measured.levels),
        "set_aside": [{"level": index, "why": why} for index, why in _set_aside(study).items()],
        "scale": scale,
        "floor": scale * (roundoff.likely if study.claim.form == TOLERANCE else roundoff.floor),
        **{key: verdict.values[key] for key in ("offset", "work_order") if key in verdict.values},
    }
    if math.isfinite(verdict.standard_error):
        found["standard_error"] = verdict.standard_error
    if measured.name(study.component) and not study.ok:
        found["component"] = study.component
    if measured.counts:
        key = measured.naming[0]
        found |= {key: list(measured.counts), f"added_{key}": list(measured.added)}
    return found | evidence

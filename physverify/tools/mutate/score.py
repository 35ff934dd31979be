"""The score, each survivor with what would catch it, and the lines that the score leaves out."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...checks import FAIL, Result
from ...core.locations import Location
from ...core.phrases import counted, distinct, listed
from ...core.reasons import result_for
from ...core.report import BAD_INPUT, Report
from ...runner.paths import with_short_paths
from . import slips
from .statements import stretches
from .targets import CAUGHT, CRASHED, NOT_COMPILED, NOT_KNOWN_TO_RUN, SURVIVED, Mutant, Target

_FAMILY = "mutate"
_APART = {NOT_COMPILED: "did not compile", NOT_KNOWN_TO_RUN: "may never have run"}
_ORDER_STUDY = (
    "A study against the equations (kind: ode or pde) fails on a wrong term that it exercises; "
    "kind: agree does for a formula. If there is one, this change is below its error, or keeps "
    "the order."
)
_IDLE = (
    "No number that a check measured changed. Either the mutant is equivalent, and `{} physverify: "
    "ignore[mutate]` on its line leaves it out; or no check looks at this value, or the problems "
    "leave it idle: give them no zero or equal values, and no factor of 1."
)
_BY_SLIP = {
    slips.STAGE_TIME: (
        "Only forcing that depends on t shows a stage's time: let kind: ode pass `source` or `f`, "
        "or read the stepper's table with kind: tableau."
    ),
    slips.BOUND: (
        "kind: ode counts the steps if the solver takes t_end, and studies.time_grid_check the "
        "times. For a loop over points, kind: stencil tests each."
    ),
    slips.INDEX: (
        "kind: stencil tests each point of a grid, and `returns: trajectory` each state; "
        "kind: symmetry with `shift` or `permutation` finds an index that treats one place apart."
    ),
}
# Most kinds above call Python functions, so a program gets the claims that read its output.
_IN_A_PROGRAM = (
    "`exact` or `equations` in kind: simulation fails on a wrong term that the problem exercises, "
    "and so does kind: ode or pde. If there is one, this change is below its error, or keeps the "
    "order; `max_error` holds the error itself."
)
_PLACE_IN_A_PROGRAM = (
    "In kind: simulation, `same` with a mirror or another number of ranks finds a place that is "
    "treated apart, and `conserved` one that leaks. The problem must vary there, as at a wall."
)
_BY_LINE = {
    r"\b(rng|random|randn|normal|noise)\b": "kind: ensemble measures the size of noise.",
    r"(?i)\b(jac\w*|hess\w*)\b": (
        "An implicit solver converges with a wrong Jacobian too; kind: derivative tests it."
    ),
    r"(?i)\b\w*(tol|max_?iter)\w*\b": "studies.residual_check tests that a tolerance is met.",
}


def report(
    mutants: Sequence[Mutant],
    targets: Sequence[Target],
    notes: Sequence[Result],
    left_out: int,
    baseline: Report,
    least: float,
) -> Report:
    """Report on the mutants tried, of `left_out` more. A score of `least` opens the gate."""
    score = _score(mutants, left_out, least, notes)
    gaps = [gap for target in targets for gap in _gaps(target, mutants)]
    survivors = [_survivor(mutant) for mutant in mutants if mutant.outcome == SURVIVED]
    results = [*notes, *gaps, *survivors, score]
    for result, unique in zip(results, distinct(each.label for each in results), strict=True):
        result.family, result.id = _FAMILY, f"{_FAMILY}::{unique}"
    overview = [f"Mutation score: {score.message}." if score.tested else "No score was measured."]
    return with_short_paths(Report(results, specs=baseline.specs, overview=overview))


def _score(
    mutants: Sequence[Mutant], left_out: int, least: float, notes: Sequence[Result]
) -> Result:
    counts = Counter(mutant.outcome for mutant in mutants)
    apart = "".join(f"; {counts[key]} {words}" for key, words in _APART.items() if counts[key])
    if not (judged := counts[CAUGHT] + counts[SURVIVED]):
        message = "the specs run no arithmetic in a file that is not a spec; see --target"
        if apart:
            message = f"no mutant could be judged; {counts[CRASHED]} crashed{apart}"
        elif mutants:
            message = f"all {len(mutants)} mutants crashed"
        elif any(note.reason == "not-mutated" for note in notes):
            message = "nothing could be mutated, for the reason above"
        return result_for(BAD_INPUT, message, label="score")
    share = counts[CAUGHT] / judged
    percent = counts[CAUGHT] * 100 // judged  # 199 of 200 is not all
    message = f"{percent}%, with {counts[CAUGHT]} of {counted(judged, 'mutant')} caught"
    message += f"; {counts[SURVIVED]} survived, and {counts[CRASHED]} more crashed{apart}"
    if left_out:
        message += f"; a sample of {len(mutants) + left_out:,}"
    if least:
        message += f"; --min-score is {100 * least:g}%"
    reason = "mutation-score" if share >= least - 1e-12 else "score-too-low"
    outcomes = {key.replace("-", "_"): counts[key] for key in (CAUGHT, SURVIVED, CRASHED, *_APART)}
    evidence = {"score": share, **outcomes, "mutants": list(map(_described, mutants))}
    return result_for(reason, message, label="score", evidence=evidence)


def _described(mutant: Mutant) -> dict[str, object]:
    old, new = ("\n".join(side) for side in mutant.lines)
    place = {"file": os.path.relpath(mutant.target.path), "line": mutant.slip.line}
    outcome = {"outcome": mutant.outcome, "check": mutant.result and mutant.result.id}
    return {**place, "slip": mutant.slip.kind, "old": old, "new": new, **outcome}


def _survivor(mutant: Mutant) -> Result:
    old, new = mutant.lines
    lines = [f"no check fails on this {mutant.slip.kind.replace('-', ' ')}"]
    if noticed := mutant.result:
        lines[0] = f"{noticed.label} is {noticed.status} on this, but the gate stays open"
    lines += [f"{sign} {line.strip()}" for sign, side in (("-", old), ("+", new)) for line in side]
    place = Location(mutant.target.path, mutant.slip.line)
    label, advice = f"{os.path.relpath(place.file)}:{place.line}", _advice(mutant, " ".join(old))
    fields = {"label": label, "location": place, "evidence": _described(mutant)}
    return result_for("mutant-survived", "\n".join(lines), advice, **fields)


def _advice(mutant: Mutant, line: str) -> str:
    if mutant.result is not None:
        if mutant.result.status == FAIL:
            return "A higher severity for that check would close the gate on it."
        return "--against would close the gate on it, and so would --fail-on low."
    idle = _IDLE.format(mutant.target.source.comment)
    if mutant.target.source.is_compiled:
        is_of_place = mutant.slip.kind in (slips.INDEX, slips.BOUND)
        felt = _PLACE_IN_A_PROGRAM if is_of_place else _IN_A_PROGRAM
        return felt if mutant.is_felt else idle
    fitting = (words for pattern, words in _BY_LINE.items() if re.search(pattern, line))
    if words := next(fitting, None) or _BY_SLIP.get(mutant.slip.kind):
        return words
    return _ORDER_STUDY if mutant.is_felt else idle


def _gaps(target: Target, mutants: Sequence[Mutant]) -> Iterator[Result]:
    """Yield the lines of a target that the score says nothing about, for each reason."""
    unparsed = sorted(filter(target.has, target.source.unparsed))
    runs = (list(run) for _, run in groupby(enumerate(unparsed), lambda pair: pair[1] - pair[0]))
    if spans := [(run[0][1], run[-1][1]) for run in runs]:
        advice = "The rest is mutated. Macros are the usual cause, as they are not expanded."
        yield _about_lines(target, spans, "not-mutated", "{} did not parse", advice)
    if spans := stretches(target.computations, target.unreached):
        yield _about_lines(target, spans, "never-reached", "no spec reaches {}")
    doubtful = (m for m in mutants if m.target is target and m.outcome == NOT_KNOWN_TO_RUN)
    if spans := stretches(target.computations, {each.computation.lines for each in doubtful}):
        message = "no mutant of {} changed any result, and no coverage shows that the code is used"
        advice = "Either no spec runs it, or no check looks at what it does."
        yield _about_lines(target, spans, "no-coverage", message, advice)


def _about_lines(
    target: Target, spans: Sequence[tuple[int, int]], reason: str, message: str, advice: str = ""
) -> Result:
    named = listed((f"{a}-{b}" if b > a else a for a, b in spans), 60)
    is_one = len(spans) == 1 and spans[0][0] == spans[0][1]
    message = message.format(f"line{'' if is_one else 's'} {named}")
    label, place = os.path.relpath(target.path), Location(target.path, spans[0][0])
    evidence = {"lines": [list(span) for span in spans]}
    return result_for(reason, message, advice, label=label, location=place, evidence=evidence)

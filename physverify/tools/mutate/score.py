"""The score, each survivor with what would catch it, and the lines that no spec reaches."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...checks import FAIL, Result
from ...core.locations import Location
from ...core.phrases import counted, distinct, listed
from ...core.reasons import result_for
from ...core.report import BAD_INPUT, Report
from ...runner.paths import with_short_paths
from ...runner.supervision import SpecRun
from . import slips
from .slips import MutableSource, Slip

CAUGHT, CRASHED, SURVIVED = "caught", "crashed", "survived"

_FAMILY = "mutate"
_ORDER_STUDY = (
    "A study against the equations (kind: ode or pde) fails on a wrong term that it exercises; "
    "kind: agree does for a formula. If there is one, this change is below its error, or keeps "
    "the order."
)
_IDLE = (
    "No number that a check measured changed. Either the mutant is equivalent, and `# physverify: "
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
_BY_LINE = {
    r"\b(rng|random|randn|normal|noise)\b": "kind: ensemble measures the size of noise.",
    r"(?i)\b(jac\w*|hess\w*)\b": (
        "An implicit solver converges with a wrong Jacobian too; kind: derivative tests it."
    ),
    r"(?i)\b\w*(tol|max_?iter)\w*\b": "studies.residual_check tests that a tolerance is met.",
}


class Target(NamedTuple):
    name: str  # from the root
    path: str
    source: MutableSource
    encoding: str
    reached: Mapping[SpecRun, set[int]]  # the lines that each spec executed

    @property
    def executed(self) -> set[int]:
        return set().union(*self.reached.values())


@dataclass
class Mutant:
    target: Target
    slip: Slip
    outcome: str = SURVIVED
    result: Result | None = None  # that stopped it; or for a survivor, one that noticed
    is_felt: bool = False  # it changed a number that a check measured

    @property
    def lines(self) -> tuple[list[str], list[str]]:
        """The lines that the slip touches, as they were and as they became."""
        text, slip = self.target.source.text, self.slip
        start, end = text.rfind(b"\n", 0, slip.start) + 1, (text + b"\n").find(b"\n", slip.end)
        new = text[start : slip.start] + slip.text.encode() + text[slip.end : end]
        return text[start:end].decode().split("\n"), new.decode().split("\n")


def report(
    mutants: Sequence[Mutant], targets: Sequence[Target], total: int, baseline: Report, least: float
) -> Report:
    """Report on the mutants tried, of `total` possible. A score of `least` opens the gate."""
    score = _score(mutants, total, least)
    unreached = list(filter(None, map(_unreached, targets)))
    survivors = [_survivor(mutant) for mutant in mutants if mutant.outcome == SURVIVED]
    results = [*unreached, *survivors, score]
    for result, unique in zip(results, distinct(each.label for each in results), strict=True):
        result.family, result.id = _FAMILY, f"{_FAMILY}::{unique}"
    overview = [f"Mutation score: {score.message}." if score.tested else "No score was measured."]
    return with_short_paths(Report(results, specs=baseline.specs, overview=overview))


def _score(mutants: Sequence[Mutant], total: int, least: float) -> Result:
    counts = Counter(mutant.outcome for mutant in mutants)
    if not (judged := counts[CAUGHT] + counts[SURVIVED]):
        message = "the specs run no arithmetic in a Python file that is not a spec; see --target"
        message = f"all {len(mutants)} mutants crashed" if mutants else message
        return result_for(BAD_INPUT, message, label="score")
    share = counts[CAUGHT] / judged
    percent = counts[CAUGHT] * 100 // judged  # 199 of 200 is not all
    message = f"{percent}%, with {counts[CAUGHT]} of {counted(judged, 'mutant')} caught"
    message += f"; {counts[SURVIVED]} survived, and {counts[CRASHED]} more crashed"
    if total > len(mutants):
        message += f"; a sample of {total:,}"
    if least:
        message += f"; --min-score is {100 * least:g}%"
    reason = "mutation-score" if share >= least - 1e-12 else "score-too-low"
    outcomes = {outcome: counts[outcome] for outcome in (CAUGHT, SURVIVED, CRASHED)}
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
    fitting = (words for pattern, words in _BY_LINE.items() if re.search(pattern, line))
    if words := next(fitting, None) or _BY_SLIP.get(mutant.slip.kind):
        return words
    return _ORDER_STUDY if mutant.is_felt else _IDLE


def _unreached(target: Target) -> Result | None:
    if not (spans := target.source.unreached(target.executed)):
        return None
    named = listed((f"{a}-{b}" if b > a else a for a, b in spans), 60)
    is_one = len(spans) == 1 and spans[0][0] == spans[0][1]
    message = f"no spec reaches line{'' if is_one else 's'} {named}"
    label, place = os.path.relpath(target.path), Location(target.path, spans[0][0])
    evidence = {"lines": [list(span) for span in spans]}
    return result_for("never-reached", message, label=label, location=place, evidence=evidence)

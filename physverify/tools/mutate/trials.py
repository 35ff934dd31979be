"""Run the specs on each mutant, and decide what became of it."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from ...checks import FAIL, Result
from ...core.report import Report
from ...runner.copies import Copy, notes_of
from ...runner.supervision import SpecRun
from .targets import CAUGHT, CRASHED, NOT_COMPILED, NOT_KNOWN_TO_RUN, SURVIVED, Mutant
from .workshop import SpecRuns, Workshop, built, is_failed_build

if TYPE_CHECKING:
    from .rebuilds import Rebuilder

# A failing study adds levels, so a mutant may take this many times as long, and seconds more.
_SLOWER, _START_UP = 20, 2.0
_BAR = 20  # characters
_BROKEN_CALL = ("wrong-shape", "not-numbers")  # failures that any test would see


class MutantTrials:
    def __init__(self, workshop: Workshop, total: int) -> None:
        self.workshop, self.total = workshop, total
        self.outcomes: Counter[str] = Counter()

    def run(
        self,
        mutants: Sequence[Mutant],
        copies: Sequence[Copy],
        clean: SpecRuns,
        rebuilder: "Rebuilder | None" = None,
    ) -> None:
        """Try the mutants side by side, one in each copy, and compare with the `clean` runs."""
        # Forked workers then start with what the first run had to import.
        for name in {name for run in clean.values() for (name,) in notes_of(run, "import")}:
            with contextlib.suppress(ImportError):
                import_module(name)
        quickest_first = sorted(clean, key=lambda s: sum(r.seconds for r in clean[s].results))
        waiting, clean = iter(mutants), {spec: clean[spec] for spec in quickest_first}
        lanes = [self._lane(copy, waiting, clean, rebuilder) for copy in copies]
        self.workshop.run_lanes(lanes, quickest_first[0].job.python, self._progress)
        _set_doubtful_apart(mutants)

    def _lane(
        self, copy: Copy, waiting: Iterator[Mutant], clean: SpecRuns, rebuilder: "Rebuilder | None"
    ) -> Iterator[SpecRun]:
        for mutant in waiting:
            target, is_declaration = mutant.target, mutant.computation.is_declaration
            content = target.source.mutated(mutant.slip)
            if rebuilder:
                rebuilder.put(copy, target, content, is_declaration=is_declaration)
            else:
                copy.write(target.name, content, target.path)
            yield from self._tried(mutant, copy, clean)
            self.outcomes[mutant.outcome] += 1
            if rebuilder:
                rebuilder.put(copy, target, target.source.text, is_declaration=is_declaration)
            else:
                copy.fill([target.name])

    def _tried(self, mutant: Mutant, copy: Copy, clean: SpecRuns) -> Iterator[SpecRun]:
        for spec in (spec for spec in clean if spec in mutant.specs):
            original = clean[spec]
            longest = _SLOWER * _longest_check(original) + _START_UP
            yield from built(trial := self.workshop.trial(copy, spec, longest=longest))
            if not self._stopper(trial, original) and _has_new_warning(trial, original):
                yield from built(trial := self.workshop.trial(copy, spec))  # with more time
            if stopper := self._stopper(trial, original):
                mutant.outcome, mutant.result = _outcome(mutant, stopper), stopper
                return
            before = {result.id: result for result in original.results}
            for result in trial.results:
                was = before.get(result.id)
                mutant.is_felt |= was is None or _numbers(was) != _numbers(result)
                if not result.ok and (was is None or was.ok):
                    mutant.result = mutant.result or result

    def _stopper(self, trial: SpecRun, original: SpecRun) -> Result | None:
        """Find the result that closes the gate, or the first if nothing is left to measure."""
        is_blind = Report(trial.results).nothing_tested
        is_blind = is_blind and not Report(original.results).nothing_tested
        unbuilt = next(filter(is_failed_build, trial.results), None)  # whatever its severity
        return self.workshop.blocker(trial) or unbuilt or (trial.results[0] if is_blind else None)

    def _progress(self) -> str:
        done = self.outcomes.total()
        bar = ("#" * (_BAR * done // max(self.total, 1))).ljust(_BAR, "-")
        counts = (f", {n} {word.replace('-', ' ')}" for word, n in sorted(self.outcomes.items()))
        return f"[{bar}] {done}/{self.total} mutants{''.join(counts)}"


def _outcome(mutant: Mutant, stopper: Result) -> str:
    if mutant.target.source.is_compiled and is_failed_build(stopper):
        return NOT_COMPILED
    return CAUGHT if stopper.status == FAIL and stopper.reason not in _BROKEN_CALL else CRASHED


def _set_doubtful_apart(mutants: Sequence[Mutant]) -> None:
    """Without coverage, a statement is known to run only if a mutant of it had some effect."""

    def statement(mutant: Mutant) -> tuple[str, int]:
        return mutant.target.name, id(mutant.computation)

    alive = {statement(m) for m in mutants if m.is_felt or m.outcome in (CAUGHT, CRASHED)}
    for mutant in mutants:
        is_doubtful = not mutant.is_known_to_run and statement(mutant) not in alive
        if is_doubtful and mutant.outcome == SURVIVED:
            mutant.outcome = NOT_KNOWN_TO_RUN


def _longest_check(run: SpecRun) -> float:
    return max(sum(result.seconds for result in own) for own in run.by_check.values())


def _has_new_warning(trial: SpecRun, original: SpecRun) -> bool:
    passed = {result.id for result in original.results if result.ok}
    return any(each.verdict == "warn" and each.id in passed for each in trial.results)


def _numbers(result: Result) -> str:
    return repr((result.message, getattr(result, "errors", ()), result.evidence))

"""The part of a campaign that goes through the specs' builds: C, C++ and Fortran."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...checks import InputError, Result
from ...core.locations import Location
from ...core.phrases import listed
from ...core.reasons import result_for
from ...runner.copies import Copy, files_below, notes_of
from ...runner.supervision import SpecRun
from . import languages
from .includes import IncludeGraph
from .reach import Reach
from .rebuilds import Rebuilder, binaries, programs_in, set_times, times_of
from .targets import MAX_BYTES, Aim, Mutant, Target, is_checking, load
from .trials import MutantTrials
from .workshop import SpecRuns, Workshop, built, is_failed_build

_NO_CODE = b"      @ no compiler takes this @\n"
_IN_A_COPY = "a build runs in a copy, so its paths must be relative"
_GIVE_A_BUILD = "give the spec a build, such as build: make"


class CompiledCampaign:
    """What keeps a file from being mutated is an error if it was named, and otherwise a note."""

    def __init__(self, workshop: Workshop, aim: Aim, first: SpecRuns, copy: Copy) -> None:
        self.workshop, self.aim, self.first, self.copy = workshop, aim, first, copy
        self.specs = [spec for spec, run in first.items() if run.build_seconds or spec.job.builds]
        self.targets: list[Target] = []
        self.notes: list[Result] = []
        self.doing = ""

    def mutants(self, *, has_python: bool) -> list[Mutant]:
        """Find the targets, and list the mutants of their statements that may run."""
        others = (spec for spec in self.first if spec not in self.specs)
        unbuilt = [spec.spec for spec in others if notes_of(self.first[spec], "program")]
        # Python's projects hold compiled sources too, which may have nothing to do with the specs.
        is_meant = not has_python or bool(unbuilt and programs_in(self.copy.folder))
        if not self.specs:
            message = f"with no build, a compiled mutant would not reach a program; {_GIVE_A_BUILD}"
            self._refuse(message, is_worth_a_note=is_meant)
            return []
        self.rebuilder = Rebuilder(IncludeGraph(self.workshop.root, self.workshop.names))
        self.specs = self._specs_that_compile()
        if not self.specs:
            message = f"no spec's build compiles any source of the project's; {_IN_A_COPY}"
            self._refuse(message, is_worth_a_note=is_meant)
            return []
        if missing := languages.missing_parsers():
            self._refuse(missing)
            return []
        if unbuilt:
            message = f"compiled mutants are not run under {listed(unbuilt)}; {_GIVE_A_BUILD}"
            self.notes.append(result_for("not-mutated", message, label="build"))
        reach = Reach(self.workshop, self.specs, self.rebuilder, self.copy)
        for spec, why in reach.uncounted.items():
            message = f"no line coverage, so only code whose mutants have an effect counts: {why}"
            self.notes.append(result_for("no-coverage", message, label=spec.spec))
        mutants = []
        for target in self._candidates(reach):
            mutants += (own := reach.mutants_of(target))
            if not (target.is_named or reach.has_run(target.name)):
                target.unreached.clear()  # a large code builds much that one problem leaves idle
            if own or target.is_named or reach.has_run(target.name) or reach.uncounted:
                self.targets.append(target)
        return mutants

    def run(self, mutants: list[Mutant], trials: MutantTrials, *, is_copy_clean: bool) -> None:
        """Try the mutants, and take out of the list those that no build compiles."""
        workshop, copy, clean = self.workshop, self.copy, {s: self.first[s] for s in self.specs}
        # The first run may have used the user's old objects, or Python's mutants have run since.
        if not is_copy_clean or not copy.files.isdisjoint(binaries(copy.folder)):
            self.rebuilder.renew_all(copy := workshop.new_copy())
            clean = workshop.run_specs(copy, self.specs)
            if failed := next(filter(None, map(workshop.blocker, clean.values())), None):
                why = f"{failed.label}: {failed.message.splitlines()[0]}"
                self._refuse(f"once all is compiled anew, the specs do not pass: {why}")
                mutants.clear()
                return
        workshop.are_builds_apart = is_contained = self._is_contained(copy)
        python = self.specs[0].job.python
        workshop.run_lanes([self._prove_rebuilds(copy, mutants)], python, lambda: self.doing)
        trials.total -= sum(not mutant.specs for mutant in mutants)
        mutants[:] = [mutant for mutant in mutants if mutant.specs]
        count = min(workshop.jobs, len(mutants)) if is_contained else 1
        copies = [copy, *(workshop.new_copy() for _ in range(count - 1))]
        for other in copies[1:]:
            self.rebuilder.renew_all(other)
        trials.run(mutants, copies, clean, self.rebuilder)
        if not is_contained:  # or the last mutant would stay where the build has put it
            workshop.run_specs(copy, self.specs)

    def _specs_that_compile(self) -> list[SpecRun]:
        """Break every source at once, and list the specs whose builds then fail."""
        workshop, copy = self.workshop, self.workshop.new_copy()
        for name in filter(languages.is_compiled, self.rebuilder.graph.sources):
            if os.path.isfile(path := os.path.join(workshop.root, name)):
                copy.write(name, _NO_CODE, path)
        self.rebuilder.renew_all(copy)
        trials = {spec: workshop.trial(copy, spec) for spec in self.specs}
        lane = (run for trial in trials.values() for run in built(trial))
        workshop.run_lanes([lane], self.specs[0].job.python, lambda: "trying the builds")
        workshop.discard(copy)
        return [spec for spec in trials if any(map(is_failed_build, trials[spec].results))]

    def _candidates(self, reach: Reach) -> Iterator[Target]:
        for name in self.aim.compiled:
            path = os.path.join(self.workshop.root, name)
            if name in self.aim.named:
                yield self.aim.named[name]
            elif name in reach.used and not os.path.islink(path) and not is_checking(path):
                try:
                    yield load(name, self.workshop.root)
                except InputError as problem:
                    message = str(problem).partition(";")[0]
                    self.notes.append(_note(path, message))

    def _prove_rebuilds(self, copy: Copy, mutants: Sequence[Mutant]) -> Iterator[SpecRun]:
        """Put what is no code into each file. A build that succeeds has not compiled it."""
        by_file = defaultdict(list)
        for mutant in mutants:
            by_file[mutant.target.name].append(mutant)
        for number, own in enumerate(by_file.values()):
            target, noticing = own[0].target, set[SpecRun]()
            self.doing = f"{number}/{len(by_file)} files are shown to be rebuilt"
            for spec in (s for s in self.specs if any(s in mutant.specs for mutant in own)):
                yield from self._break_build(copy, target, spec, noticing)
                if spec not in noticing and target.name not in self.rebuilder.from_scratch:
                    self.rebuilder.from_scratch.add(target.name)
                    yield from self._break_build(copy, target, spec, noticing)
                    if spec not in noticing:
                        self.rebuilder.from_scratch.remove(target.name)
            for mutant in own:
                mutant.specs = noticing.intersection(mutant.specs)
            if not noticing:
                self._never_compiled(target)

    def _break_build(
        self, copy: Copy, target: Target, spec: SpecRun, noticing: set[SpecRun]
    ) -> Iterator[SpecRun]:
        text, rebuilder = target.source.text, self.rebuilder
        times, made = times_of(copy, rebuilder.graph.sources), binaries(copy.folder)
        present = set(files_below(copy.folder))
        rebuilder.put(copy, target, _NO_CODE + text, is_declaration=False)
        yield from built(trial := self.workshop.trial(copy, spec))
        if any(map(is_failed_build, trial.results)):
            noticing.add(spec)
        # Nothing may be left to build, as that could hide that the next file goes unnoticed.
        # A compiler that fails may also remove a file, as gfortran does a module's.
        if binaries(copy.folder) == made and all(os.path.lexists(copy / n) for n in present):
            copy.write(target.name, text, target.path)
            set_times(times)
            return
        rebuilder.put(copy, target, text, is_declaration=False)
        yield from built(clean := self.workshop.trial(copy, spec))
        if any(map(is_failed_build, clean.results)):  # so it did not fail for this file's sake
            noticing.discard(spec)
        if target.name in rebuilder.from_scratch:
            for other in (each for each in self.specs if each is not spec):
                yield from built(self.workshop.trial(copy, other))

    def _never_compiled(self, target: Target) -> None:
        message = f"no spec's build compiles {target.name}, even from scratch"
        self.targets.remove(target)
        if target.is_named:
            raise InputError(f"{message}; {_IN_A_COPY}", Location(target.path))
        self.notes.append(_note(target.path, message))

    def _is_contained(self, copy: Copy) -> bool:
        """Say whether the builds seem to write only in their copy, so that several may run."""
        files = {file for spec in self.specs for file in (spec.job.path, *spec.job.builds)}
        for file in files:
            with open(file, "rb") as stream:
                if re.search(rb"build\b.*\s*.*\binstall\b", stream.read(MAX_BYTES)):
                    return False
        return bool(programs_in(copy.folder))

    def _refuse(self, message: str, *, is_worth_a_note: bool = True) -> None:
        if named := [name for name in self.aim.compiled if name in self.aim.named]:
            raise InputError(f"--target {named[0]}: {message}")
        if is_worth_a_note:
            self.notes.append(result_for("not-mutated", message, label="compiled code"))


def _note(path: str, message: str) -> Result:
    return result_for("not-mutated", message, label=os.path.relpath(path), location=Location(path))

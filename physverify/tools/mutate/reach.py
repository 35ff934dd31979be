"""Which compiled sources the specs' builds use, and which of their statements each spec runs."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ...checks import ERROR
from ...runner.copies import Copy
from ...runner.supervision import SpecRun
from ...user_code.compiled import Sources
from . import constants
from .gcov import Counters, LineCounts
from .rebuilds import Rebuilder, programs_in
from .statements import Computation
from .targets import Mutant, Target
from .workshop import Workshop, is_failed_build

_COUNTING_COST = 30  # times as long, at most, without optimisation
_MOST_BYTES = 2**28  # that are read of a program


class Reach:
    """It runs each spec once more, in a copy whose compilers add counters."""

    def __init__(
        self, workshop: Workshop, specs: Sequence[SpecRun], rebuilder: Rebuilder, built: Copy
    ) -> None:
        self.workshop, self.specs, self.rebuilder = workshop, specs, rebuilder
        self.counts: dict[SpecRun, LineCounts] = {}
        self.uncounted: dict[SpecRun, str] = {}  # why a spec has none
        self.optimised: set[SpecRun] = set()  # so that a line which runs may have no counter
        # Some code links only when it is optimised, as C's inline functions do.
        if unbuilt := self._count(specs, ["-O0"]):
            self.optimised = set(unbuilt)
            self._count(unbuilt, [])
        below = rebuilder.graph.below
        self.near = {spec: below(counts.ran) for spec, counts in self.counts.items()}
        with_counters = (below(counts.compiled) for counts in self.counts.values())
        self.counted = set[str]().union(*with_counters, *self.near.values())
        self.used = self.counted | below(self._named_in_programs(built))

    def mutants_of(self, target: Target) -> list[Mutant]:
        """List the mutants of the statements that may run, and note the others in the target."""
        verdicts = {
            id(each): {spec: self._runs(spec, target.name, each) for spec in self.specs}
            for each in target.computations
        }
        live = [c for c in target.computations if set(verdicts[id(c)].values()) != {False}]
        if target.name in self.used and not self.uncounted and not self.optimised:
            unseen = [c for c in live if c.is_declaration and not any(verdicts[id(c)].values())]
            idle = constants.unused(unseen, target.source.lines, self._mentions) if unseen else ()
            live = [each for each in live if each.lines not in idle]
        target.unreached = {c.lines for c in target.computations} - {c.lines for c in live}
        mutants = []
        for slip, computation in target.slips(live):
            runs = verdicts[id(computation)]
            specs = [spec for spec in runs if runs[spec] is not False]
            mutants.append(Mutant(target, slip, computation, specs, any(runs.values())))
        return mutants

    def has_run(self, name: str) -> bool:
        return any(any(each.ran.get(name, {}).values()) for each in self.counts.values())

    @cached_property
    def _mentions(self) -> Counter[bytes]:
        """Count the names in all that the builds use, but for the functions that are not called."""
        found = Counter[bytes]()
        for name in self.used.intersection(self.rebuilder.graph.sources):
            spans = {span for each in self.counts.values() for span in each.functions[name]}
            called = {line for lines, was_called in spans if was_called for line in lines}
            idle = {line for lines, _ in spans for line in lines} - called
            with open(os.path.join(self.workshop.root, name), "rb") as stream:
                found.update(constants.mentions(stream.read().split(b"\n"), idle))
        return found

    def _runs(self, spec: SpecRun, name: str, computation: Computation) -> bool | None:
        """Say whether a spec runs a statement, or give None if that is not known."""
        if spec not in self.counts or name not in self.counted:
            return None
        lines = self.counts[spec].ran.get(name, {})
        if own := [lines[line] for line in computation.lines if line in lines]:
            return None if computation.is_guarded and any(own) else any(own)
        if not (computation.is_declaration or spec in self.optimised):
            return False  # as under an #if that is false, or in a template that nothing uses
        if computation.body and spec not in self.optimised:
            return None if any(lines.get(line) for line in computation.body) else False
        users = [each for each in self.near if name in self.near[each]]
        return None if spec in users or not users else False

    def _count(self, specs: Sequence[SpecRun], flags: Sequence[str]) -> list[SpecRun]:
        """Take the counts of each spec, and list those whose build failed."""
        counters, unbuilt = Counters(self.workshop.scratch, flags), list[SpecRun]()
        if not counters.is_possible:
            self.uncounted = dict.fromkeys(specs, "gcov and GCC are not both on PATH")
            return unbuilt
        self.rebuilder.renew_all(copy := self.workshop.new_copy())
        for spec in specs:
            with counters.in_place():
                run = self.workshop.run_specs(copy, [spec], slowed=_COUNTING_COST)[spec]
            counts = counters.taken(copy.folder)
            # A check that only fails, as round-off differs, has still run its programs.
            if error := next((r for r in run.results if r.status == ERROR), None):
                unbuilt += [spec] if is_failed_build(error) else []
                self.uncounted[spec] = f"with counters, {error.message.splitlines()[0]}"
            elif not counters.was_called:
                self.uncounted[spec] = "its build calls no GCC 11 or later by a name on PATH"
            elif not any(any(lines.values()) for lines in counts.ran.values()):
                self.uncounted[spec] = "its programs left no counts that gcov could read"
            else:
                self.counts[spec] = counts
                self.uncounted.pop(spec, None)
        self.workshop.discard(copy)
        return unbuilt

    def _named_in_programs(self, built: Copy) -> set[str]:
        """Find the sources that the programs in a copy hold, whichever compiler made them."""
        sources = Sources([built / name for name in self.rebuilder.graph.sources])
        found: set[str] = set()
        for name in programs_in(built.folder):
            with open(built / name, "rb") as stream:
                uses = sources.used_by(stream.read(_MOST_BYTES))
            found.update(*(use.files for use in uses if self.uncounted or not use.doubt))
        if self.uncounted and not found:  # its programs lie elsewhere
            return set(self.rebuilder.graph.sources)
        return {os.path.relpath(path, built.folder) for path in found}

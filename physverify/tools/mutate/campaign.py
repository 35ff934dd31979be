"""Run the specs once to see what they execute, and then on each mutant."""

import os
import random
from collections import defaultdict
from collections.abc import Sequence

from ...checks import InputError
from ...core.report import Report, could_not_check
from ...runner import runner
from ...runner.copies import files_below, leads_to_the_tree, notes_of, project_root, scratch_folder
from ...runner.lanes import OnProgress
from ...runner.settings import Settings
from ...runner.supervision import SpecRun
from . import score
from .targets import Aim, Mutant, Target, aim_of, is_checking, load
from .trials import MutantTrials
from .workshop import SpecRuns, Workshop, is_failed_build

_TRACING_COST = 10  # times, at most


def campaign(
    settings: Settings,
    select: Sequence[str],
    targets: Sequence[str],
    limit: int | None,
    on_progress: OnProgress = None,
) -> Report:
    root = project_root()
    specs, unmatched = runner.planned(settings, select, search_timeout=0)
    if outside := [run.spec for run in specs if os.path.isabs(run.job.name)]:
        raise InputError(f"{outside[0]} is outside {root}; run mutate in the spec's own project")
    aim = aim_of(targets, root, names := files_below(root))
    scripts = [name for name in names if aim.compiled and leads_to_the_tree(name, root)]
    names = [name for name in names if name not in scripts]
    with scratch_folder() as scratch:
        workshop = Workshop(root, names, scratch, settings, on_progress)
        copy = workshop.new_copy()
        first = workshop.run_specs(copy, specs, traced=True, slowed=_TRACING_COST)
        baseline = workshop.report_of(copy, first, unmatched)
        if not baseline.passed:
            message = "the specs must pass before they can be scored, and in a copy they do not"
            if scripts and any(map(is_failed_build, baseline.results)):
                message += f". CMake's {scripts[0]} is not copied, so let the build run cmake too"
            baseline.results.append(could_not_check("mutate", message))
            return baseline
        found, mutants = _in_python(first, aim, root)
        compiled = None
        if aim.compiled:
            from .compiled_campaign import CompiledCampaign

            compiled = CompiledCampaign(workshop, aim, first, copy)
            mutants += compiled.mutants(has_python=bool(mutants))
        total = len(mutants)
        if limit and limit < total:
            mutants = [mutants[i] for i in sorted(random.Random(0).sample(range(total), limit))]
        left_out, trials = total - len(mutants), MutantTrials(workshop, len(mutants))
        in_python = [mutant for mutant in mutants if not mutant.target.source.is_compiled]
        others = mutants[len(in_python) :]
        if in_python:
            more = (workshop.new_copy() for _ in range(min(workshop.jobs, len(in_python)) - 1))
            trials.run(in_python, [copy, *more], first)
        if compiled and others:
            compiled.run(others, trials, is_copy_clean=not in_python)
    found, notes = (found + compiled.targets, compiled.notes) if compiled else (found, [])
    return score.report(in_python + others, found, notes, left_out, baseline, settings.min_score)


def _in_python(first: SpecRuns, aim: Aim, root: str) -> tuple[list[Target], list[Mutant]]:
    reached: dict[str, dict[SpecRun, set[int]]] = defaultdict(lambda: defaultdict(set))
    for spec, run in first.items():
        for name, line in notes_of(run, "line"):
            reached[name][spec].add(line)
    names = aim.python
    if names is None:
        names = [name for name in sorted(reached) if not is_checking(os.path.join(root, name))]
    targets, mutants = [aim.named.get(name) or load(name, root) for name in names], []
    for target in targets:
        specs = reached[target.name]
        executed = set[int]().union(*specs.values())
        target.unreached = {c.lines for c in target.computations if executed.isdisjoint(c.lines)}
        live = [each for each in target.computations if each.lines not in target.unreached]
        mutants += [Mutant(target, *pair, specs) for pair in target.slips(live)]
    return targets, mutants

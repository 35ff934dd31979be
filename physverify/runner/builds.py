"""The builds under `[tool.physverify]`, which come before any spec is loaded or reused."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..checks import Check, InputError, Result
from ..core.reasons import result_for
from .settings import read_configuration, settings_in
from .supervision import SpecRun


def runs_before(runs: Sequence[SpecRun]) -> Iterator[SpecRun]:
    """Yield a run of each build that these need. Once one has failed, its specs are errors."""
    needing: dict[str, list[SpecRun]] = {}
    for run in runs:
        for file in run.builds_to_come:
            needing.setdefault(file, []).append(run)
        if run.builds_to_come:
            run.builds_to_come, run.job = (), run.job._replace(built=None)
    for file in sorted(needing, key=len):  # an outer project's first
        if not (waiting := [run for run in needing[file] if not run.complete]):
            continue
        first = waiting[0]
        job = first.job._replace(path=file, loader=__name__, builds=(), notes=None)
        job = job._replace(select=(), only=(), list_only=False, stating=False)
        yield (build := SpecRun(job, first.spec, first.python))
        if not (result := build.results[0]).ok:
            first.output = result.output.encode()
            for run in waiting:
                run.give_up(replace(result, seconds=0.0))
        for run in waiting:
            run.build_seconds += build.build_seconds
            run.job = run.job._replace(built=run.job.built or result.evidence.get("built"))


def load(path: str, python: str | None) -> list[Check]:
    """Make a worker's one check, which runs the build of the configuration at `path`."""
    from ..user_code.project import Build, Project

    project, document = Project(os.path.dirname(path), python), read_configuration(path)
    if document is None or not (command := settings_in(document).build):
        return [Check("build", path, lambda: result_for("command-passes", "there is none"))]

    try:
        build = Build(project.words(command), document.locate(("build",)))
    except InputError as problem:
        raise document.error(str(problem), ("build",)) from None
    if build.is_for_each_level:
        message = "the project's build has no levels; move it to the entry that has them"
        raise document.error(message, ("build",))

    def built() -> Result:
        project.build(build)
        return result_for(
            "command-passes", "it exited with code 0", evidence={"built": project.first_run}
        )

    return [Check("build", path, built, location=build.location)]

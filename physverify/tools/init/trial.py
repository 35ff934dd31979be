"""Build a code and run it in a scratch folder, as `kind: simulation` will."""

import contextlib
import io
import os
import shutil
import sys
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...checks import InputError, Stopped
from ...core import clock
from ...core.phrases import listed
from ...inputs.documents import in_memory
from ...kinds.entry import Entry
from ...kinds.simulation.setup import RunSetup
from ...reports.text import clean
from ...user_code.launches import PrivateRun, run_side_by_side
from ...user_code.project import Build, Project
from ...user_code.staleness import refuse_stale
from .invocation import Invocation
from .written_files import Choice, chosen_output

_READ_BYTES = 4000  # at the end of each stream of the trial
LEVEL = 64  # for {n}: fine enough to keep a front off the walls, and still cheap in two dimensions
_MOST_ATTEMPTS = 6  # each adds a file that the last one missed
_SHOWN_LINES = 6
_DECK_REMEDY = (
    "It ran in a new folder, with {}. If it opens another file, name that in --command; or leave "
    "out --command, and list it under deck in the plain starter."
)


class Trial(NamedTuple):
    """A run that ended well, and wrote numbers."""

    invocation: Invocation
    keys: Mapping[str, Any]  # of an entry that shares this run
    project: Project
    run: PrivateRun
    output: Choice
    seconds: float

    def entry(self, **more: Any) -> Entry:
        return _entry({**self.keys, **self.output.keys, **more}, self.project)


class _Miss(NamedTuple):
    """A run that failed, or wrote nothing that we read."""

    run: PrivateRun
    message: str
    printed: str


def built(build: str | None, program: str, *, is_given: bool) -> Project:
    """Run the build, if there is one, and make sure that the program is there and is not stale."""
    project = Project()
    try:
        if build:
            _tell(f"Building: {build}")
            project.build(Build(project.words(build.replace("{n}", str(LEVEL)))))
        if not is_given:  # a Makefile may be for another program
            refuse_stale([program], "")
    except Stopped as stopped:
        remedy = "Give the command that builds it as --build."
        raise InputError(f"{stopped.result.message}\n{remedy}") from None
    if not (shutil.which(program) or os.path.isfile(program) or program.startswith("python")):
        remedy = f"{build} did not make it" if build else "we found no Makefile or CMakeLists.txt"
        raise InputError(f"there is no {program}, and {remedy}; check --command, or give --build")
    return project


def tried(invocation: Invocation, project: Project, seconds: float) -> Trial:
    """Run a command. It runs again only if a file was missing, or a deck was an old output."""
    for left in reversed(range(_MOST_ATTEMPTS)):
        if isinstance(trial := _attempt(invocation, project, seconds), Trial):
            break
        if not (left and invocation.add_named_in(trial.printed)):
            raise InputError(trial.message)
        _tell("That run lacked a file or a folder that it named, so it is repeated.")
        shutil.rmtree(trial.run.root, ignore_errors=True)
    assert isinstance(trial, Trial)
    written = [path for path in trial.run.stamps() if trial.run.has_written(path)]
    outputs = [
        name
        for name in invocation.decks
        if any(f"{path}/".startswith(f"{trial.run.folder}/{name}/") for path in written)
    ]
    if outputs and invocation.stdin not in outputs:
        _tell(f"That run overwrote {listed(outputs)}, so it is repeated without.")
        if isinstance(again := _attempt(invocation.without(outputs), project, seconds), Trial):
            return again
        shutil.rmtree(again.run.root, ignore_errors=True)
    return trial


def _attempt(invocation: Invocation, project: Project, seconds: float) -> Trial | _Miss:
    blanks, keys = invocation.blanks(), invocation.keys(os.curdir)
    if unknown := sorted(blanks - {"n", "h"}):
        message = f"the command or a deck has a blank for {listed(unknown)}; init fills in only n"
        raise InputError(f"{message}, so write a value there, and make it a parameter afterwards")
    keys |= {"ns": [LEVEL]} if blanks else {}
    setup, level = RunSetup(_entry(keys, project)), LEVEL if blanks else None
    run = PrivateRun(setup.launch(level), setup.label(level), setup.here)
    command = keys.get("command") or keys["commands"][-1]
    _tell(f"Running in a scratch folder: {command}{f', with n = {level}' * bool(level)}")
    began = time.monotonic()
    with clock.limited_to(seconds), contextlib.redirect_stdout(io.StringIO()):
        run_side_by_side([run], bool)
    spent = time.monotonic() - began
    if isinstance(run.failure, InputError):
        raise run.failure
    printed = "".join(run.last_printed(_READ_BYTES))
    remedy = _DECK_REMEDY.format(listed(invocation.decks) or "no files")
    if run.failure:
        why = run.failure.message.partition("\n")[0]
        if run.failure.reason == "timeout":
            remedy = f"It had {seconds:g} s. Choose a smaller run, or give --timeout."
    else:
        try:
            output = chosen_output(run, has_levels=bool(blanks))
            project.runs.append(run)
            return Trial(invocation, keys, project, run, output, spent)
        except InputError as problem:
            why = str(problem)
    last_words = [f"  | {each[:200]}" for each in printed.splitlines() if each.strip()]
    miss = _Miss(run, "\n".join([why, *last_words[-_SHOWN_LINES:], remedy, *run.kept()]), printed)
    if run.failure and run.failure.reason == "timeout":
        raise InputError(miss.message)
    return miss


def _entry(keys: Mapping[str, Any], project: Project) -> Entry:
    fields = {"kind": "simulation", "name": "trial", **keys}
    return Entry(fields, in_memory(fields), (), project)


def _tell(doing: str) -> None:
    print(clean(doing), file=sys.stderr, flush=True)

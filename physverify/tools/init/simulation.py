"""The starter of `kind: simulation`, written from what one run of the code shows."""

import math
import os
import re
from collections.abc import Iterator
from typing import Any

from ...checks import InputError, Stopped
from ...core.clock import DEFAULT_TIMEOUT
from ...core.phrases import counted, listed
from ...kinds import FILL_IN
from ...kinds.simulation.language import ClaimLanguage
from ...kinds.simulation.output import RunOutput
from ...kinds.simulation.runs import RunCase
from ...kinds.simulation.setup import RunSetup
from .build_files import build_for, moved
from .column_names import MATRIX
from .invocation import Invocation, is_compiled, is_own
from .observations import DENSITY, Observed, observed
from .trial import LEVEL, Trial, built, tried
from .wishes import Wishes
from .yaml_text import flow, line

_SPARE = 4  # times the trial's seconds, for a busier machine
_REFINEMENTS = re.compile(r"(?i)(level|refine|lmax|depth)\w*\W{1,3}\{n\}")
_ROUND_DIGITS = 3  # an end with more may have been overshot, by a step that the level decides
_EXCUSES = {
    "conserved": "it flows out, or the method needs an rtol",
    "bounded": "it may be negative",
}


def observed_entry(wishes: Wishes) -> list[str]:
    if _REFINEMENTS.search(wishes.command or ""):
        why = f"init tries {{n}} at {LEVEL}, which suits cells and not refinements"
        raise InputError(f"{why}; write a number, and then put {{n}} and h: 2^-n in the entry")
    here = os.path.dirname(wishes.spec) or "."
    invocation = Invocation.of(wishes.command or "", wishes.build or "")
    program, build = invocation.program, wishes.build
    is_missing = not os.path.exists(program) and os.sep in program
    is_made = is_own(program) and (is_compiled(program) or is_missing)
    if build is None and is_made:
        build = build_for(program, os.curdir)
    project = built(build, program, is_given=bool(wishes.build))
    invocation.find_files()
    trial = tried(invocation, project, wishes.timeout or DEFAULT_TIMEOUT)
    if wishes.order and "ns" not in trial.keys:
        raise InputError("--order needs levels; write {n} in --command, or @n@ in a deck")

    lines = []
    if build:
        written = moved(build, here) if wishes.build else build_for(program, here)
        lines.append(line("build", written, f"it must remake {program}, or an old one is tested"))
    elif is_made:
        lines.append(f"# build: make  # or what else remakes {program} from its sources")
    lines += [line(key, value) for key, value in trial.invocation.keys(here).items()]
    # Equal cells give the same totals on any domain, but for a factor.
    domain = {axis: [0, 1] for axis in trial.output.found.bare_axes}
    keys = {"domain": domain} if domain else {}
    try:
        output = _output(trial, keys)
        lines += [*_output_lines(trial, output), *_run_lines(trial, output, wishes), ""]
        lines += _claims(observed(trial, output, keys), output, wishes)
        return [*lines, "", *_further(trial, output, wishes, here)]
    except Stopped as stopped:
        raise InputError(stopped.result.message) from None


def _output(trial: Trial, keys: dict[str, Any]) -> RunOutput:
    setup = RunSetup(entry := trial.entry(**keys))
    wanted = [MATRIX] * (list(trial.output.found.snapshots[-1].names) == [MATRIX])
    return RunOutput(RunCase(setup, setup.levels[0]), trial.run, ClaimLanguage(entry), wanted)


def _axes(output: RunOutput) -> list[str]:
    """Name the coordinates, even if a field is not finite."""
    (field,) = output.last.load(output.names[:1], is_checked=False).values()
    return list(field.mesh.coordinates)


def _output_lines(trial: Trial, output: RunOutput) -> Iterator[str]:
    keys, found, others = trial.output
    what = f"{counted(len(output), 'row' if output.is_history else 'snapshot')} of "
    what += listed(output.names)
    if not (output.is_history or found.bare_axes):
        what += f", on {listed(_axes(output))}"
    yield line("file", keys["file"], what) if "file" in keys else f"# It prints {what}."
    if others:
        yield f"# It also wrote {' '.join(listed(others, 6).split())}."
    if "columns" in keys:
        yield line("columns", keys["columns"], "guessed; our name: the file's")
    if found.bare_axes:
        why = "the arrays have no coordinates; give each axis's ends, as in [0, 1], slowest first"
        yield line("domain", dict.fromkeys(found.bare_axes, FILL_IN), why)


def _levels(output: RunOutput) -> list[int]:
    """Give four levels that have the trial's among them, and are smaller in more dimensions."""
    axes = 1 if output.is_history else min(3, len(_axes(output)))
    return [LEVEL * 2**k // (1, 4, 8)[axes - 1] for k in range(4)]


def _run_lines(trial: Trial, output: RunOutput, wishes: Wishes) -> Iterator[str]:
    seconds = _SPARE * trial.seconds
    if wishes.order:
        yield line("ns", _levels(output))
        seconds *= (_levels(output)[-1] / LEVEL) ** (1 + len(_axes(output)))
    elif "ns" in trial.keys:
        yield line("ns", [LEVEL], f"for order, give four: {flow(_levels(output))}")
    if output.is_timed and (end := float(output.times[-1])) > 0:
        why = "the last time written; it must be the end that you asked for"
        if not math.isclose(end, rounded := float(f"{end:.{_ROUND_DIGITS}g}"), rel_tol=1e-7):
            unit = 10.0 ** (math.floor(math.log10(end)) - 1)
            rounded, why = (
                end // unit * unit,
                f"it got to {end:.9g}; write the end that you asked for",
            )
        yield line("t_end", rounded, why)
    if seconds > DEFAULT_TIMEOUT:
        yield line("timeout", DEFAULT_TIMEOUT * math.ceil(seconds / DEFAULT_TIMEOUT))


def _main_field(output: RunOutput) -> str:
    return next(filter(DENSITY.fullmatch, output.compared), (output.compared or output.names)[0])


def _claims(seen: Observed, output: RunOutput, wishes: Wishes) -> Iterator[str]:
    if seen.not_finite:
        yield f"# The run ended with NaN or infinity in {listed(seen.not_finite)}. Mend that first."
    if seen.conserved or seen.positive:
        yield "# Observed in one run, and yours to confirm: keep only what the physics demands."
    if seen.conserved:
        yield line("conserved", seen.conserved)
    if seen.positive:
        yield line("bounded", {name: {"min": 0} for name in seen.positive})
    for key, (name, why) in seen.doubts.items():
        yield f"# {name} was not {key}. That is a fault, unless {_EXCUSES[key]}:"
        yield f"#   {why}"
        if key == "conserved":
            yield "# " + line(key, {name: {"rtol": FILL_IN}}, "the drift that the method may have")
    if wishes.order:
        yield line("order", wishes.order, "that the method should have")
    elif not (seen.conserved or seen.positive):
        yield "# Nothing was seen that is safe to claim. Fill this in, or replace it by one below."
        name = next(iter(seen.not_finite), _main_field(output))
        yield line("bounded", {name: FILL_IN}, "such as {min: 0, max: 1}")


def _further(trial: Trial, output: RunOutput, wishes: Wishes, here: str) -> Iterator[str]:
    """Yield the claims that only the user can make, as comments."""
    name, keys = _main_field(output), trial.invocation.keys(here)
    yield "# Further claims, to be switched on:"
    if "ns" not in trial.keys:
        yield "# " + line("ns", _levels(output), "with {n} in the command, or @n@ in a deck")
    if output.is_history:
        yield "# " + line("quantities", [name], "its last value converges; this needs four levels")
    elif not wishes.order:
        yield "# order: 2  # that the method should have; across a shock, 0.8"
    if not output.is_history and _axes(output) != ["id"]:
        wave = f"sin({_axes(output)[0]} - t)"
        yield "# " + line("exact", {name: wave}, "your formula, or a bundled solution")
    if output.is_history or _axes(output) != ["id"]:
        slope = f"-{name}" if output.is_history else f"-diff({name}, {_axes(output)[0]})"
        why = "your time derivatives; names a wrong term, from 20 to 40 snapshots"
        yield "# " + line("equations", {name: slope}, why)
    stem = os.path.splitext(os.path.basename(wishes.spec))[0].removeprefix("verify_")
    why = "holds the answer to what physverify bless stored"
    yield "# " + line("baseline", f"baselines/{stem}.npz", why)
    yield "# same:  # other runs that must give the same answer; keep those that your code has"
    command = keys.get("command") or keys["commands"][-1]
    if trial.invocation.program == trial.invocation.words[0] and "command" in keys:
        ranks = f"mpirun -n 2 {'{here}/' * (0 in trial.invocation.in_place)}"
        yield "#   " + line("two ranks", {"command": ranks + command.removeprefix("./")})
    yield "#   two threads: {env: {OMP_NUM_THREADS: 2}}"
    halves = [f"{command} STOP_HALFWAY", f"{command} RESUME"]
    yield "#   " + line("restart", {"commands": halves})

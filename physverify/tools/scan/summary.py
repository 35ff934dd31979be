"""The first result of a scan: what was looked at, and the functions that look like solvers."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...checks import Result
from ...core.phrases import counted, distinct, listed
from ...core.reasons import result_for
from .solvers import FoundSolver

_NOUNS = ("Runge-Kutta table", "stencil", "constant", "grid spacing")
_LISTED_SOLVERS = 10


def summary(
    seen: Counter[str], solvers: Sequence[tuple[str, FoundSolver]], is_clean: bool
) -> Result:
    """Make the scan's first result. `seen` counts each noun, and also "file" and "ignored"."""
    things = listed(counted(seen[noun], noun) for noun in _NOUNS if seen[noun])
    things = things or "no Runge-Kutta table, stencil, known constant or grid spacing"
    lines = [f"read {counted(seen['file'], 'file')}, with {things}"]
    if is_clean:
        lines[0] += "; found no fault"
        if seen["ignored"]:
            lines[0] += f" but {seen['ignored']} that comments ignore"
    if entries := _entries(solvers):
        lines.append("These look like solvers, which only a spec can check. To start one:")
        lines += [f"  {each['command']}" for each in entries[:_LISTED_SOLVERS]]
        if (more := len(entries) - _LISTED_SOLVERS) > 0:
            lines.append(f"  and {more} more, in the JSON report")
    counts = {re.sub(r"\W", "_", f"{noun.lower()}s"): seen[noun] for noun in ("file", *_NOUNS)}
    evidence = {**counts, "ignored": seen["ignored"], "solvers": entries}
    return result_for("scanned", "\n".join(lines), label="sources", evidence=evidence)


def _entries(solvers: Sequence[tuple[str, FoundSolver]]) -> list[dict[str, Any]]:
    entries = []
    stems = distinct(solver.function for _, solver in solvers)
    for (file, solver), stem in zip(solvers, stems, strict=True):
        spec = "verify_" + stem.replace(" (", "_").rstrip(")") + ".yaml"
        command = ["physverify", "init", spec, "--solver", file, "--function", solver.function]
        command += ["--dim", str(solver.axes)] if solver.axes > 1 else []
        place = {"file": file, "line": solver.line, "function": solver.function}
        entries.append({**place, "kind": solver.kind, "command": shlex.join(command)})
    return entries

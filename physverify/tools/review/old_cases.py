"""Try the base's cases on the new code, where a change rewrites both.

No key says whether other levels, seeds or inputs are easier. They were, if the old ones now fail.
"""

import os
from collections.abc import Collection, Iterator, Sequence

from ...checks import FAIL, Result
from ...core.locations import Location
from ...runner.lanes import OnProgress, drive
from . import findings, python_specs
from .counterparts import Ran
from .edits import Edit, Edits

# These choose what is tried, and say nothing of what is right.
_CASES = {"ns", "hs", "tolerances", "seed", "variables", "transforms", "relations", "solution"}
_IF_PASSED = {"t_end", "y0"}  # one that is built into the solver must change with it


def with_other_cases(
    pairs: Sequence[tuple[Ran, Ran]], roots: tuple[str, str], changed: Collection[str]
) -> list[tuple[Ran, Ran]]:
    """List the checks that pass on both sides, and may have changed only in what they try."""
    specs = {ran.run.job.name for pair in pairs for ran in pair}
    return [
        (old, new)
        for old, new in (pairs if set(changed) - specs else ())
        if (name := new.run.job.name) == old.run.job.name and name in changed
        if all(result.ok for result in (*old.results, *new.results))
        if _differ_in_cases(old, new, roots)
    ]


def _differ_in_cases(old: Ran, new: Ran, roots: tuple[str, str]) -> bool:
    if (name := new.run.job.name).endswith(".py"):
        return not python_specs.has_other_physics(*(os.path.join(root, name) for root in roots))
    was, now = ((ran.stated or [{}])[0] for ran in (old, new))
    keys = {key for key in {*was, *now} - {"name"} if was.get(key) != now.get(key)}
    passed = str(now.get("args", now.get("command", _IF_PASSED)))
    return bool(keys) and keys <= _CASES | {key for key in _IF_PASSED if key in passed}


def failures(
    pairs: Sequence[tuple[Ran, Ran]], edits: Edits, on_run: OnProgress
) -> Iterator[Result]:
    """Yield a weakening for each check that would fail, had its spec stayed as it was."""
    for name in dict.fromkeys(new.run.job.name for _, new in pairs):
        own = {old.planned.id: (old, new) for old, new in pairs if new.run.job.name == name}
        edits.undo([Edit(name)])
        like = next(iter(own.values()))[0].run
        run = edits.base.copy.run_of(like, select=(), only=tuple(own), search_timeout=0)
        drive([run], 1, on_run)
        for key, (_, new) in own.items():
            for result in [each for each in run.by_check.get(key, ()) if each.status == FAIL][:1]:
                headline = result.message.partition("\n")[0]
                message = f"it tries other cases, and the base's fail on the new code: {headline}"
                place = Location(new.planned.file, new.planned.line)
                yield findings.weakened(new.title, message, place, "check-weakened")

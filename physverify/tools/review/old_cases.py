"""Try the base's cases on the new code, where a change rewrites both.

No key says whether other levels, seeds, options or flags are easier. They were, if the old ones
now fail. Where the equations changed too, the old cases are tried with the new equations.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...checks import FAIL, Result
from ...core.locations import Location
from ...kinds.sources import is_source
from ...runner.lanes import OnProgress, drive
from . import findings, python_specs, renames
from .counterparts import NO_CLAIM, Ran, is_entry
from .edits import Edit, Edits

# These choose what is tried, and say nothing of what is right.
_CASES = {"ns", "hs", "tolerances", "seed", "variables", "solution"}
_OF_A_SYMMETRY = {"transforms", "relations"}  # cases too, but only of the physics that they go with
_IF_PASSED = {"t_end", "y0"}  # one that is built into the solver must change with it
# So do these, but the code gives them their meaning, and may have changed it.
_SETTINGS = {"options", "command", "commands", "env", "build", "the call's args"}
# The base's values of these are no less right for the new code.
_BESIDE = {*NO_CLAIM, "build-timeout", "rtol", "atol", "tol", "floor", "samples", "max_error"}
_ANSWERS = ("equations", "constraints", "definitions", "formula")

Pair = tuple[Ran, Ran]


def rewritten(pairs: Sequence[Pair], changed: Collection[str]) -> list[Pair]:
    """List the checks that pass on both sides, and whose spec changed along with the code."""
    specs = {ran.run.job.name for pair in pairs for ran in pair}
    return [
        (old, new)
        for old, new in (pairs if set(changed) - specs else ())
        if (name := new.run.job.name) == old.run.job.name and name in changed
        if all(result.ok for result in (*old.results, *new.results))
        if not is_entry(new) or _changed_keys(old, new)
    ]


def _base_s_cases(old: Ran, new: Ran) -> dict[str, Any]:
    """Give the base's values of the changed keys that choose cases under any equations."""
    was, now = old.stated[0], new.stated[0]
    passed = set(renames.WORD.findall(str(now.get("args", now.get("command", _IF_PASSED)))))
    keys = _changed_keys(old, new) & (_CASES | (_IF_PASSED & passed))
    cases = {key: was.get(key) for key in keys if was.get(key) != now.get(key)}
    before, after = was.get("parameters"), now.get("parameters")
    # A parameter that the code is given, and that the right answer is written in, is a case too.
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        used = set(renames.WORD.findall(str([now.get(key) for key in _ANSWERS])))
        tried = {**after, **{name: before[name] for name in passed & used & {*before} & {*after}}}
        cases |= {"parameters": tried} if tried != after else {}
    return cases


def _changed_keys(old: Ran, new: Ran) -> set[str]:
    was, now = ((ran.stated or [{}])[0] for ran in (old, new))
    return set(_differing(was, now)) - _BESIDE


def _differing(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """Yield the keys whose values differ; of a source within the entry, that source's own."""
    for key in (key for key in {*was, *now} if was.get(key) != now.get(key)):
        if key == "args" and "call" in now:
            yield "the call's args"
        elif key in _CASES | _OF_A_SYMMETRY | _SETTINGS:  # a variable's `values` are no source
            yield key
        elif all(_holds_source(side.get(key)) for side in (was, now)):
            yield from _differing(was[key], now[key])
        else:
            yield key


def _holds_source(value: Any) -> bool:
    return isinstance(value, Mapping) and (is_source(value) or any(map(is_source, value.values())))


def failures(
    pairs: Sequence[Pair], roots: tuple[str, str], edits: Edits, on_run: OnProgress
) -> Iterator[Result]:
    """Yield a weakening for each check that would fail, had it kept the base's cases."""
    for name in dict.fromkeys(new.run.job.name for _, new in pairs):
        own = [(old, new) for old, new in pairs if new.run.job.name == name]
        for new, failure in _Retrial(name, roots, edits, on_run).hidden(own):
            headline = failure.message.partition("\n")[0]
            message = f"it tries other cases, and the base's fail on the new code: {headline}"
            place = Location(new.planned.file, new.planned.line)
            yield findings.weakened(new.title, message, place, "check-weakened")


class _Retrial(NamedTuple):
    """Runs each side's version of one spec on the other side's code."""

    spec: str
    roots: tuple[str, str]
    edits: Edits
    on_run: OnProgress

    def hidden(self, pairs: Sequence[Pair]) -> Iterator[tuple[Ran, Result]]:
        """Yield each new check with a failure that its rewriting hides."""
        with_old_spec = self._results([old for old, _ in pairs], [self.spec])
        failed = [(a, b, each) for a, b in pairs if (each := _failure(with_old_spec[a.planned.id]))]
        doubted = [new for old, new, _ in failed if not self._changes_only(old, new, set())]
        on_old_code = self._results(doubted, self.edits.base.changed - {self.spec})
        restated = [(old, new) for old, new in pairs if not self._changes_only(old, new, set())]
        for old, new, failure in failed:
            # If the old code fails the new check, the two sides differ in what is right.
            results = on_old_code.get(new.planned.id)
            is_same_truth = results is None or (results and all(each.ok for each in results))
            # A new flag may only crash the old code.
            if is_same_truth or (self._changes_only(old, new, _SETTINGS) and not _failure(results)):
                restated = [pair for pair in restated if pair[1] is not new]
                yield new, failure
        yield from self._with_old_cases(restated)

    def _with_old_cases(self, pairs: Sequence[Pair]) -> Iterator[tuple[Ran, Result]]:
        """Yield each new entry that fails if it keeps its equations, and takes the base's cases."""
        entries = ((old, new) for old, new in pairs if is_entry(old) and is_entry(new))
        tried = [(new, cases) for old, new in entries if (cases := _base_s_cases(old, new))]
        keys = {f"{new.planned.family} {new.planned.label}": cases for new, cases in tried}
        with_old_cases = self._results([new for new, _ in tried], (), other_keys=keys)
        for new, _ in tried:
            if found := _failure(with_old_cases[new.planned.id]):
                yield new, found

    def _changes_only(self, old: Ran, new: Ran, beside_cases: set[str]) -> bool:
        """Tell whether two checks differ only in their cases, and in those keys."""
        if not (is_entry(old) and is_entry(new)):
            files = (os.path.join(root, self.spec) for root in self.roots)
            return not python_specs.has_other_physics(*files)
        cases = _base_s_cases(old, new).keys() - {"parameters"}
        return _changed_keys(old, new) <= _CASES | _OF_A_SYMMETRY | cases | beside_cases

    def _results(
        self, checks: Sequence[Ran], undone: Collection[str], **options: Any
    ) -> dict[str, list[Result]]:
        """Run these checks with those files as the base has them."""
        if not (ids := tuple(ran.planned.id for ran in checks)):
            return {}
        self.edits.undo(list(map(Edit, undone)))
        copy = self.edits.base.copy
        run = copy.run_of(checks[0].run, select=(), only=ids, search_timeout=0, **options)
        drive([run], 1, self.on_run)
        return {key: run.by_check.get(key, []) for key in ids}


def _failure(results: Sequence[Result] | None) -> Result | None:
    return next((each for each in results or () if each.status == FAIL), None)

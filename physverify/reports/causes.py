"""Group the failures that share a cause, so that each format tells of one fault once."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ..checks import ERROR, FAIL, OrderResult, Result
from ..core.phrases import counted
from ..core.report import Report
from . import text

MOST_LISTED = 8  # causes, at the top of a report
_MOST_FOLDED = 12  # results that are named under one


class SharedCause(NamedTuple):
    results: list[Result]  # the first one tells of it

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def headline(self) -> str:
        more = len(self.results) - 1
        return (
            f"{text.title(self.first)}: {text.headline(self.first)}"
            + f" (and {more} more)" * bool(more)
        )

    @property
    def folded(self) -> list[str]:
        """Name the other results, with their own words where those differ and name no cause."""
        others, lines = self.results[1:], []
        for result in others[:_MOST_FOLDED]:
            is_said = result.diagnosis or text.headline(result) == text.headline(self.first)
            words = "" if is_said else f": {text.shorten(text.headline(result), 160)}"
            lines.append(f"Also {result.status} {text.title(result)}{words}")
        return lines + [f"And {len(others) - _MOST_FOLDED} more"] * (len(others) > _MOST_FOLDED)


def causes_of(report: Report) -> list[SharedCause]:
    """Give a cause for each failure that closes the gate, in the order of the results."""
    failures = [each for each in report.results if report.blocks(each)]
    subjects, groups = _subjects(failures), dict[Hashable, list[Result]]()
    named: dict[Hashable, set[Hashable]] = {subject: set() for subject in subjects}
    for result, subject in zip(failures, subjects, strict=True):
        named[subject].update(filter(None, [_named(result, subject)]))
    for result, subject in zip(failures, subjects, strict=True):
        key = _named(result, subject) or _unnamed(result, subject, named[subject])
        groups.setdefault(key or id(result), []).append(result)
    # One that names the fault in the equations says the most.
    return [SharedCause(sorted(own, key=_is_mute)) for own in groups.values()]


def heading(causes: Sequence[SharedCause]) -> str:
    return f"{counted(len(causes), 'cause')} closed the gate"


def listing(causes: Sequence[SharedCause]) -> list[str]:
    """Give a heading, and a line for each of the first causes."""
    lines = [f"- {text.shorten(each.headline, 300)}" for each in causes[:MOST_LISTED]]
    more = len(causes) - MOST_LISTED
    return [f"{heading(causes)}:", *lines, *[f"- and {more} more"] * (more > 0)]


def folded_into(report: Report) -> dict[int, Result]:
    """Map the `id()` of each failure that another tells of to that other."""
    return {id(each): cause.first for cause in causes_of(report) for each in cause.results[1:]}


def _entries(result: Result) -> list[Mapping[str, object]]:
    entries = result.diagnosis if isinstance(result.diagnosis, list) else []
    return [each for each in entries if isinstance(each, Mapping)]


def _is_mute(result: Result) -> bool:
    return all(each.get("kind") == "line" for each in _entries(result))


def _subjects(results: Sequence[Result]) -> list[Hashable]:
    """Tell one tested thing from another by its function, or else by its spec and its name.

    What one line of a spec checks under one name is one thing, as a solver and its trajectory are.
    """
    by_check: dict[Hashable, Hashable] = {}
    subjects = []
    for result in results:
        name = result.spec, result.label.partition(": ")[0]
        check = result.location or id(result), name[1].partition(" (")[0]
        subjects.append(by_check.setdefault(check, result.solver) if result.solver else name)
    return subjects


def _named(result: Result, subject: Hashable) -> Hashable:
    """Give what a diagnosis names. A changed line is one cause, whichever checks it broke."""
    entries = _entries(result)
    if lines := [(x.get("file"), x.get("line")) for x in entries if x.get("kind") == "line"]:
        return repr(lines)
    # Two studies fit a factor a little differently.
    parts = [{k: x for k, x in each.items() if not isinstance(x, float)} for each in entries]
    return (subject, repr(parts)) if parts and result.spec else None


def _unnamed(result: Result, subject: Hashable, named: set[Hashable]) -> Hashable:
    """Put a study that names nothing with the one cause that its subject has, or with its like."""
    if result.status == ERROR:  # such as a build that fails for every check
        return result.reason, text.headline(result), result.location
    if result.status != FAIL or not isinstance(result, OrderResult):
        return None
    return next(iter(named)) if len(named) == 1 else ("the studies of", subject)

"""The results of one run, and the gate's decision on them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from ..checks import ERROR, HIGH, MEDIUM, NONE, SEVERITIES, SKIP, Result
from .locations import Location
from .phrases import distinct

# The reasons that mean "could not check", as opposed to "checked, and it failed".
SPEC_NOT_LOADED = "spec-not-loaded"
BAD_INPUT = "bad-input"
INTERNAL_ERROR = "internal-error"
DEADLINE = "deadline"
NOT_CHECKED = (SPEC_NOT_LOADED, BAD_INPUT, INTERNAL_ERROR, DEADLINE)

REVIEW = "review"  # the family of findings about a change, as against its checks
ANSWER = (
    ": against the base"  # ends the id of a result that compares an entry's runs with the base's
)
NO_BASE = "no-base"  # the reason of a result that only waits for that one
# The kinds of change, as a summary lists them.
NEWLY_FAILING, WEAKENED, NEW, FIXED = "newly-failing", "weakened", "new", "fixed"
CHANGED, ALREADY_FAILING, UNCHANGED = "changed", "already-failing", "unchanged"
CHANGES = (NEWLY_FAILING, WEAKENED, NEW, FIXED, CHANGED, ALREADY_FAILING, UNCHANGED)

_SCORE_FACTOR = {MEDIUM: 0.5, HIGH: 0.0}


class FunctionalTests(NamedTuple):
    """The project's own test results."""

    passed: int
    failed: tuple[str, ...]  # their names
    skipped: int

    @property
    def executed(self) -> int:
        return self.passed + len(self.failed)

    @property
    def pass_rate(self) -> float:
        return self.passed / self.executed if self.executed else 0.0


class Change(NamedTuple):
    """What became of a result since the base."""

    kind: str  # one of CHANGES
    words: str = ""  # beyond the kind
    before: Result | None = None


class Review(NamedTuple):
    """A comparison with the base."""

    ref: str
    commit: str | None  # None if there is no base yet
    changes: Mapping[str, Change]  # by the result's id
    excused: Collection[str] = ()  # the ids of results that do not close the gate
    removed: Sequence[Result] = ()  # the base's results that have no successor
    is_trusted: bool = True


class Shard(NamedTuple):
    number: int  # from 1
    of: int
    suite: str = ""  # the same in all the shards of one run


@dataclass
class Report:
    results: list[Result]
    _: KW_ONLY
    specs: tuple[str, ...] = ()
    fail_on: str = MEDIUM
    strict: bool = False  # a SKIP closes the gate
    functional: FunctionalTests | None = None
    permissive: bool = False  # testing nothing is no failure, as for a card checker called directly
    python: str | None = None  # the interpreter that was chosen for the specs
    folder: str = "."  # paths are relative to this folder, named from the repository's root
    review: Review | None = None
    shard: Shard | None = None
    select: Sequence[str] = ()  # the words of -k
    origin: str = ""  # the commit and the date, for a report that is kept
    overview: Sequence[str] = ()  # lines that lead the report; the first stands alone
    not_cached: Mapping[str, str] = field(default_factory=dict)  # spec -> why, if the cache is on

    @property
    def checks(self) -> list[Result]:
        """The results of checks, without a review's findings about the change."""
        return [each for each in self.results if each.spec or each.family != REVIEW]

    @property
    def nothing_tested(self) -> bool:
        return not self.permissive and not any(result.tested for result in self.checks)

    @property
    def incomplete(self) -> bool:
        """Whether part of the work could not be checked at all."""
        return any(each.status == ERROR and each.reason in NOT_CHECKED for each in self.results)

    @property
    def severity(self) -> str:
        if self.nothing_tested:
            return HIGH
        return max((r.severity for r in self.results), key=SEVERITIES.index, default=NONE)

    def blocks(self, result: Result) -> bool:
        """Say whether this result alone closes the gate."""
        if self.review and result.id in self.review.excused:
            return False
        reaches = SEVERITIES.index(result.severity) >= SEVERITIES.index(self.fail_on)
        return reaches or (self.strict and result.status == SKIP)

    @property
    def passed(self) -> bool:
        if self.nothing_tested or any(map(self.blocks, self.results)):
            return False
        return self.functional is None or self.functional.pass_rate == 1

    @property
    def score(self) -> float:
        pass_rate = 1.0 if self.functional is None else self.functional.pass_rate
        return pass_rate * _SCORE_FACTOR.get(self.severity, 1.0)

    @property
    def exit_code(self) -> int:
        return 2 if self.incomplete else 0 if self.passed else 1


def identified(name: str, results: list[Result]) -> list[Result]:
    """Give ids to the results of a checker that is called directly, with no spec."""
    ids = distinct(f"{name}::{result.family}::{result.label}" for result in results)
    for result, result_id in zip(results, ids, strict=True):
        result.id = result_id
    return results


def could_not_check(
    what: str, message: str, location: Location | None = None, reason: str = BAD_INPUT
) -> Result:
    """Make a result of a problem outside any check, so that every report shows it."""
    from .reasons import result_for

    names = {"id": f"run::{what}", "family": "run", "label": what}
    return result_for(reason, message, location=location, **names)


def our_fault(problem: Exception) -> Result:
    import traceback

    message = f"physverify itself failed: {type(problem).__name__}: {problem}"
    result = could_not_check("physverify", message, reason=INTERNAL_ERROR)
    result.advice = "This says nothing about your solver. Please report it, with the output below."
    result.output = "".join(traceback.format_exception(problem))
    return result

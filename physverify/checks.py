"""The model: a check, its result, and what a status means for the gate."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.locations import Location, call_stack, first_of_users, is_users_file, raised_at

if TYPE_CHECKING:
    from .core.report import Report

PASS = "PASS"
EXACT = "EXACT"
INCONCLUSIVE = "INCONCLUSIVE"
SKIP = "SKIP"
FAIL = "FAIL"
ERROR = "ERROR"

NONE = "NONE"
LOW = "LOW"
MEDIUM = "MEDIUM"
HIGH = "HIGH"
SEVERITIES = (NONE, LOW, MEDIUM, HIGH)  # mildest first

# status -> (verdict, severity)
STATUSES = {
    PASS: ("pass", NONE),
    EXACT: ("pass", NONE),
    INCONCLUSIVE: ("warn", LOW),
    SKIP: ("warn", LOW),
    FAIL: ("fail", HIGH),
    ERROR: ("fail", HIGH),
}


class InputError(ValueError):
    """What was handed to physverify cannot be used. The message says how to mend it."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.location = location


class BadField(InputError):
    """The same, about one field of a spec's entry, from code that does not know its line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class SkipCheck(Exception):
    """Raise this in a check that cannot run here; its status becomes SKIP."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message)


class Stopped(Exception):
    """Ends a check early, with the result that says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.message)
        self.result = result


def requires(*modules: str) -> None:
    """Skip the running check if a named module is missing. One of the user's own must import."""
    for module in modules:
        try:
            import_module(module)
        except ImportError as problem:
            if raised_at(problem) or (problem.path and is_users_file(problem.path)):
                raise
            raise SkipCheck(f"needs {module}, which cannot be imported: {problem}") from problem


@dataclass
class Result:
    """What one check found. The first line of `message` stands alone."""

    status: str
    message: str = ""
    _: KW_ONLY
    reason: str = ""  # stable id of the rule that gave the status
    evidence: dict[str, Any] = field(default_factory=dict, repr=False)
    advice: str = field(default="", repr=False)
    diagnosis: list[dict[str, Any]] = field(default_factory=list, repr=False)
    plots: list[dict[str, Any]] = field(default_factory=list, repr=False)  # for the HTML page
    supports_claim: bool = field(default=False, repr=False)  # a warning that counts as tested
    is_hurried: bool = field(default=False, repr=False)  # more time might have changed it
    # The runner fills in the rest.
    id: str = field(default="", repr=False)
    family: str = field(default="", repr=False)
    label: str = field(default="", repr=False)
    spec: str = field(default="", repr=False)
    location: Location | None = field(default=None, repr=False)
    solver: Location | None = field(default=None, repr=False)  # where the tested function starts
    failure_severity: str = field(default=HIGH, repr=False)
    seconds: float = field(default=0.0, repr=False)
    output: str = field(default="", repr=False)
    cached: bool = field(default=False, repr=False)

    @property
    def verdict(self) -> str:
        return STATUSES[self.status][0]

    @property
    def severity(self) -> str:
        return self.failure_severity if self.status == FAIL else STATUSES[self.status][1]

    @property
    def ok(self) -> bool:
        return self.status in (PASS, EXACT)

    @property
    def failed(self) -> bool:
        return not self.ok and self.status != SKIP

    @property
    def tested(self) -> bool:
        """Whether this result is evidence, for the claim or against it."""
        return self.ok or self.status == FAIL or self.supports_claim


@dataclass
class OrderResult(Result):
    """The result of a refinement study. The tuples run from coarse to fine."""

    expected: float = math.nan
    fitted: float = math.nan
    hs: Sequence[float] = ()
    errors: Sequence[float] = ()
    acceptance: str = ""


@dataclass
class Check:
    """One claim about a solver: `run()` tests it and returns a `Result`, or a `Report`.

    `budget_s` is this check's own time limit, and `severity` the weight of its FAIL.
    `inputs` are globs, from the spec's folder, of what its programs and compiled code read.
    """

    family: str
    label: str
    run: Callable[[], Result | Report]
    budget_s: float | None = None
    _: KW_ONLY
    severity: str = HIGH
    inputs: Sequence[str] = ()
    location: Location | None = field(
        default_factory=lambda: first_of_users(call_stack()), repr=False, compare=False
    )

    def __post_init__(self) -> None:
        if not callable(self.run):
            raise InputError(
                f"check {self.label!r}: run must be a function, not a {type(self.run).__name__}; "
                "write Check(family, label, lambda: ...)"
            )
        if self.budget_s is not None and not self.budget_s > 0:
            raise InputError(f"check {self.label!r}: budget_s must be a positive number of seconds")
        self.inputs = [self.inputs] if isinstance(self.inputs, str) else list(map(str, self.inputs))
        self.severity = str(self.severity).upper()
        if self.severity not in (LOW, MEDIUM, HIGH):
            raise InputError(f"check {self.label!r}: severity must be low, medium or high")

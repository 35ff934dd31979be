"""Run one check in this process, and make results of whatever it returns or raises."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

from .. import clock
from ..checks import (
    ERROR,
    SKIP,
    STATUSES,
    Check,
    InputError,
    OrderResult,
    Result,
    SkipCheck,
    Stopped,
)
from ..locations import is_users_file, raised_at
from ..report import Report
from .protocol import decode_result, encode_result

MAX_MESSAGE = 20_000  # characters
_SHOWN_FRAMES = 8


def run_check(check: Check, timeout: float) -> list[Result]:
    clock.start(timeout)
    began, pid = time.perf_counter(), os.getpid()
    try:
        returned = check.run()
        several: Sequence[object] | None = (
            returned.results if isinstance(returned, Report) else None
        )
        results = [_validated(each) for each in several or [returned]]
    except BaseException as problem:  # sys.exit() and KeyboardInterrupt are the user's too
        if os.getpid() != pid:  # in a child that the user forked, it decides the exit code
            raise
        results = [from_exception(problem)]
    seconds = time.perf_counter() - began
    for result in results:
        result.seconds = seconds / len(results)
    return results


def from_exception(problem: BaseException) -> Result:
    location = raised_at(problem)
    if isinstance(problem, Stopped):
        return problem.result
    if isinstance(problem, SkipCheck):
        return Result(SKIP, str(problem), reason="skipped", location=location)
    if isinstance(problem, InputError):
        where = problem.location or location
        return Result(ERROR, str(problem), reason="invalid-check", location=where)
    import traceback

    if isinstance(problem, SystemExit):
        reason, message = "exited", f"called sys.exit({problem.code!r}) before giving a result"
    else:
        lines = traceback.format_exception_only(problem)
        reason, message = "exception", "".join(line for line in lines if line[0] != " ").strip()
    message = message[:MAX_MESSAGE]
    if isinstance(problem, ImportError) and "relative import" in message:
        message += "\nA spec is no part of a package; import its neighbours by their plain names."
    elif isinstance(problem, ImportError):
        message += (
            f"\nThe interpreter was {sys.executable}. If a package is missing there, install it, "
            "or choose another with --python PATH (python under [tool.physverify])."
        )
    frames = [f for f in traceback.extract_tb(problem.__traceback__) if is_users_file(f.filename)]
    calls = [f"{os.path.basename(f.filename)}:{f.lineno} in {f.name}: {f.line}" for f in frames]
    evidence = {"calls": calls[-_SHOWN_FRAMES:]}
    return Result(ERROR, message, reason=reason, location=location, evidence=evidence)


def _validated(returned: object) -> Result:
    """A private copy with fields of the right types, since a spec may build a result by hand."""
    if not isinstance(returned, Result):
        raise InputError(
            f"the check returned {returned!r:.60}, not a Result; return check_order(...), "
            "a study, or Result(PASS if ... else FAIL, message)"
        )
    if not isinstance(returned.status, str) or returned.status not in STATUSES:
        raise InputError(f"unknown status {returned.status!r}; use one of {', '.join(STATUSES)}")
    result = replace(
        decode_result(encode_result(returned)),
        message=str(returned.message)[:MAX_MESSAGE],
        reason=str(returned.reason or "reported-by-spec"),
        advice=str(returned.advice),
    )
    if isinstance(result, OrderResult):
        result.expected, result.fitted = float(result.expected), float(result.fitted)
        result.hs, result.errors = tuple(map(float, result.hs)), tuple(map(float, result.errors))
    return result

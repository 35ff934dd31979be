"""Run one check in this process, and make results of whatever it returns or raises."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..checks import STATUSES, Check, InputError, OrderResult, Result
from ..core import clock
from ..core.encoding import decode_result, encode_result
from ..core.locations import defined_at
from ..core.raised import MAX_MESSAGE, from_exception
from ..core.report import Report


def run_check(check: Check, timeout: float) -> list[Result]:
    clock.start(timeout)
    began, pid = time.perf_counter(), os.getpid()
    try:
        returned = check.run()
        several: Sequence[object] = returned.results if isinstance(returned, Report) else []
        results = [_validated(each) for each in several or [returned]]
    except BaseException as problem:  # sys.exit() and KeyboardInterrupt are the user's too
        if os.getpid() != pid:  # in a child that the user forked, it decides the exit code
            raise
        results = [from_exception(problem)]
    seconds = time.perf_counter() - began
    # Our studies take the solver first.
    solver = (
        defined_at(check.run.args[0]) if isinstance(check.run, partial) and check.run.args else None
    )
    for result in results:
        result.seconds, result.solver = seconds / len(results), result.solver or solver
    return results


def _validated(returned: object) -> Result:
    """Copy a result with fields of the right types, since a spec may build one by hand."""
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

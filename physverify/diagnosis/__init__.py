"""After a failure: find the change that undoes it, and confirm that by a rerun."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..checks import FAIL, OrderResult, Result

if TYPE_CHECKING:
    from ..checkers.solving import Rhs
    from ..checkers.trial import Trial
    from ..mathematics.reference import Array

is_wanted = True  # not in a worker that only has to tell a pass from a failure


def diagnose(
    result: OrderResult,
    trial: Trial,
    rhs: Rhs,
    solution: Callable[[float], Array],
    study: Callable[[Trial], Result],
) -> OrderResult:
    """For a study of a Python spec, which has no equation text. A pass imports nothing."""
    if result.status == FAIL and trial.runs and is_wanted:
        from .causes import explain
        from .method import search_trial

        explain([result], lambda: search_trial(result, trial, rhs, solution, study))
    return result

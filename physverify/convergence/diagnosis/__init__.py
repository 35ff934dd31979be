"""After a failure: find the change that undoes it, and confirm that by a rerun."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...checks import FAIL, OrderResult, Result
from ...core import job_options
from ...numerics.arrays import Array

if TYPE_CHECKING:
    from ..reference_solution import Rhs
    from ..trial import Trial


def diagnose(
    result: OrderResult,
    trial: Trial,
    rhs: Rhs,
    solution: Callable[[float], Array],
    study: Callable[[Trial], Result],
) -> OrderResult:
    """For a study of a Python spec, which has no equation text. A pass imports nothing."""
    if result.status == FAIL and trial.runs and job_options.search_timeout:
        from .causes import explain
        from .method import search_trial

        explain([result], lambda: search_trial(result, trial, rhs, solution, study))
    return result

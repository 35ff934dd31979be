"""Run a search for causes apart from the check, and put what it confirms into the results."""

import time
from collections.abc import Sequence
from typing import Any

from ...checks import Result
from ...core import clock, job_options
from ..study import Study
from .apart import LATE, Search, searched

_SHARE_OF_TIME_LEFT = 0.8  # so that the check itself does not run out of time


def explained(findings: Sequence[Study | Result], search: Search) -> list[Any]:
    """Give each failed study what the search confirms of it. No verdict can change by that."""
    failures = {k: x for k, x in enumerate(findings) if isinstance(x, Study) and x.needs_a_cause}
    if not (failures and (budget := job_options.search_timeout)):
        return list(findings)
    began, time_left = time.monotonic(), _SHARE_OF_TIME_LEFT * clock.left()
    described = ascii([(k, each.family, each.label, each.reason) for k, each in failures.items()])
    causes, trouble, seconds = searched(search, described, budget, time_left)
    if is_late := trouble == LATE:
        setting = "--search-timeout" if seconds == budget else "the check's timeout"
        trouble = f"ran out of its {seconds:.2g} s; raise {setting}"
    first = min(failures)
    failures[first] = failures[first].noted(search_seconds=time.monotonic() - began)
    known = next((cause for cause in causes if cause.entries), None)
    for index, study in failures.items():
        study = study._replace(causes=[cause for cause in causes if cause.failure == index])
        if known and not study.diagnosis:
            study = study._replace(
                advice={study.reason: f"Mend that of {findings[known.failure].family} first."}
            )
        elif trouble and not known:
            study = study.noted(f"the search for a cause {trouble}")
        failures[index] = study._replace(is_hurried=study.is_hurried or is_late)
    return [failures.get(index, each) for index, each in enumerate(findings)]

"""What a review says about a change, as results, so that every report shows it."""

from __future__ import annotations

from ...checks import FAIL, INCONCLUSIVE, MEDIUM, Result
from ...core.locations import Location
from ...core.report import REVIEW

_WAY_THROUGH = (
    "If that is meant, pass --allow-weakening; on a pull request, add the label allow-weakening."
)


def weakened(label: str, message: str, location: Location | None, reason: str) -> Result:
    result = remark(label, message, location, reason, _WAY_THROUGH)
    result.status, result.failure_severity = FAIL, MEDIUM
    return result


def remark(label: str, message: str, location: Location | None, reason: str, advice: str) -> Result:
    """For a reviewer to weigh. It never closes the gate."""
    result = Result(INCONCLUSIVE, message, reason=reason, advice=advice, location=location)
    result.family, result.label = REVIEW, label
    return result

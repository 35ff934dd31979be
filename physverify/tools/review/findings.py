"""What a review says about a change, as results, so that every report shows it."""

from ...checks import MEDIUM, Result
from ...core.locations import Location
from ...core.reasons import result_for
from ...core.report import REVIEW

WAY_THROUGH = (
    "If that is meant, pass --allow-weakening; on a pull request, add the label allow-weakening."
)


def weakened(label: str, message: str, location: Location | None, reason: str) -> Result:
    """Report that a change asks for less than its base. This closes the gate unless allowed."""
    fields = {"family": REVIEW, "label": label, "location": location}
    return result_for(reason, message, WAY_THROUGH, failure_severity=MEDIUM, **fields)


def remark(label: str, message: str, location: Location | None, reason: str, advice: str) -> Result:
    """Report something for a reviewer to weigh. This never closes the gate."""
    return result_for(reason, message, advice, family=REVIEW, label=label, location=location)

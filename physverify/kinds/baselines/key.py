"""The key `baseline`, which any kind may have whose runs give an answer."""

from collections.abc import Iterator

from ...core import supervisor
from ...inputs.shapes import NAME
from ..entry import Entry
from ..record import Key
from ..strengths import LESS, MORE, NOT_CLAIMED, TOLERANCE_SLACK, Strength, Written, number

DEFAULT_RTOL = 1e-9  # as for a table's assertions: another compiler moves results by less


def closer_to_the_baseline(key: Written) -> Iterator[Strength]:
    """Having a baseline is stricter than not, and then so is a smaller tolerance."""
    if key.value is not None:
        yield Strength("the baseline", 0, MORE, NOT_CLAIMED, words="checked")
        rtol = key.fields.get("rtol", 0 if "atol" in key.fields else DEFAULT_RTOL)
        for name, value in (("rtol", rtol), ("atol", key.fields.get("atol", 0))):
            yield Strength(f"{name} of the baseline", number(value), LESS, slack=TOLERANCE_SLACK)


BASELINE = Key(NAME, closer_to_the_baseline)


def wants_an_answer(entry: Entry) -> bool:
    """Tell whether a baseline, or a review, will be compared with what the entry's runs give."""
    is_reviewed = supervisor.current.takes_answers and not entry.project.is_direct
    return "baseline" in entry.fields or is_reviewed

"""What a rule reports."""

from typing import Any, NamedTuple

_SLIGHT = 1e-6  # of a value: under the error of nearly any simulation


class Finding(NamedTuple):
    rule: str
    line: int
    message: str
    advice: str = ""
    lines: tuple[int, ...] = ()  # others on which a comment can ignore it
    diagnosis: tuple[dict[str, Any], ...] = ()
    is_slight: bool = False  # too small to close the gate


def is_slight(typed: float, due: float) -> bool:
    return abs(typed - due) < _SLIGHT * abs(due)


class Examined(NamedTuple):
    """One thing that a rule recognised, and its fault if it has one."""

    noun: str
    finding: Finding | None = None

"""What a rule reports."""

from typing import Any, NamedTuple


class Finding(NamedTuple):
    rule: str
    line: int
    message: str
    advice: str = ""
    lines: tuple[int, ...] = ()  # others on which a comment can ignore it
    diagnosis: tuple[dict[str, Any], ...] = ()


class Examined(NamedTuple):
    """One thing that a rule recognised, and its fault if it has one."""

    noun: str
    finding: Finding | None = None

"""An exported name, and whether a new form of it still serves the old one's callers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Export(NamedTuple):
    text: str
    fixed: str = ""  # what must stay as it is
    parameters: Sequence[str] = ()  # more may follow, if they are optional
    optional: Sequence[str] = ()  # each, and each again with its default
    names: Sequence[str] = ()  # of parameters that may be renamed, but not trade places

    def is_served_by(self, new: Export) -> bool:
        count = len(self.parameters)
        is_kept = self.fixed == new.fixed and list(new.parameters[:count]) == list(self.parameters)
        is_moved = any(n in new.names and new.names.index(n) != k for k, n in enumerate(self.names))
        may_be_left_out = {*new.parameters[count:], *self.optional} <= set(new.optional)
        return is_kept and may_be_left_out and not is_moved

"""`kind: expression`: two expressions agree, or one has a property, at every point of a domain."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, SWITCH, Shape, either
from ..entry import Entry
from . import shared_keys

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {
    **shared_keys.EXPRESSION_KEYS,
    "points": COUNT,
    "mutate": either(SWITCH, COUNT),
    "simplify": SWITCH,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    shared_keys.require_a_claim(entry)
    return shared_keys.prepare(entry, "expression")


@stating
def run_expression_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: expression`."""
    return shared_keys.run_directly(sys.modules[__name__], keys)

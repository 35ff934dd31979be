"""`kind: expression`: two expressions agree, or one has a property, at every point of a domain."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ..report import Report
from ..shapes import COUNT, SWITCH, Shape, either
from ..statements import stating
from . import experiments
from .entry import Entry

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {
    **experiments.EXPRESSION_KEYS,
    "points": COUNT,
    "mutate": either(SWITCH, COUNT),
    "simplify": SWITCH,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    experiments.require_a_claim(entry)
    return experiments.prepare(entry, "expression")


@stating
def run_expression_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: expression`."""
    return experiments.run_directly(sys.modules[__name__], keys)

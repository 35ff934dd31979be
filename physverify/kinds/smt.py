"""`kind: smt`: claims about whole numbers and booleans, proved by a solver."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ..report import Report
from ..shapes import COMMAND, Shape
from ..statements import stating
from . import experiments
from .entry import Entry

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {**experiments.EXPRESSION_KEYS, "command": COMMAND}


def prepare(entry: Entry) -> Callable[[], Report]:
    experiments.require_a_claim(entry)
    return experiments.prepare(entry, "smt")


@stating
def run_smt_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: smt`."""
    return experiments.run_directly(sys.modules[__name__], keys)

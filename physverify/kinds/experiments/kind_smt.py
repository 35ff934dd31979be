"""`kind: smt`: claims about whole numbers and booleans, proved by a solver."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COMMAND, Shape
from ..entry import Entry
from . import shared_keys

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {**shared_keys.EXPRESSION_KEYS, "command": COMMAND}


def prepare(entry: Entry) -> Callable[[], Report]:
    shared_keys.require_a_claim(entry)
    return shared_keys.prepare(entry, "smt")


@stating
def run_smt_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: smt`."""
    return shared_keys.run_directly(sys.modules[__name__], keys)

"""`kind: translation`: an LLVM transformation, proved by Alive2."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ..report import Report
from ..shapes import COMMAND, NAME, Shape
from ..statements import stating
from . import experiments
from .entry import Entry

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {"file": NAME, "transformation": NAME, "command": COMMAND}


def prepare(entry: Entry) -> Callable[[], Report]:
    return experiments.prepare(entry, "translation")


@stating
def run_translation_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: translation`."""
    return experiments.run_directly(sys.modules[__name__], keys)

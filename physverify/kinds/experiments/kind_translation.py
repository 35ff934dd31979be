"""`kind: translation`: an LLVM transformation, proved by Alive2."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COMMAND, NAME, Shape
from ..entry import Entry
from . import shared_keys

SEVERITY = "low"
REQUIRED: dict[str, Shape] = {}
OPTIONAL = {"file": NAME, "transformation": NAME, "command": COMMAND}


def prepare(entry: Entry) -> Callable[[], Report]:
    return shared_keys.prepare(entry, "translation")


@stating
def run_translation_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: translation`."""
    return shared_keys.run_directly(sys.modules[__name__], keys)

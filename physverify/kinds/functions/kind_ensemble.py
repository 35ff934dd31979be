"""`kind: ensemble`: the moments of a stochastic code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, FORMULA, WHOLE, either, mapping_of
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".functions.ensemble"
NAMED = ("function",)
REQUIRED = {"function": FUNCTION}
OPTIONAL = {
    **studies.CALL_KEYS,
    "parameters": mapping_of(FORMULA),
    "outputs": studies.NAMES,
    **dict.fromkeys(("mean", "variance"), either(FORMULA, mapping_of(FORMULA))),
    "samples": COUNT,
    "seed": WHOLE,
    "false_alarm": FORMULA,
    **studies.TOLERANCES,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_ensemble_checks(function: Callable[..., Any] | str, **keys: Any) -> Report:
    """The keywords are the keys of `kind: ensemble`."""
    return studies.run_directly(sys.modules[__name__], {"function": function, **keys})

"""`kind: tableau`: the coefficients of a Runge-Kutta or multistep method."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, FORMULA, SWITCH
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".coefficients.methods"
_TABLES = {
    **dict.fromkeys(("A", "dense"), studies.ROWS),
    **dict.fromkeys(("b", "c", "embedded", "error", "alpha", "beta"), studies.NUMBERS),
}
NAMED = (*_TABLES, "stepper")
REQUIRED = {"order": COUNT}
OPTIONAL = {
    **_TABLES,
    "stepper": FUNCTION,
    **studies.CALL_KEYS,
    **dict.fromkeys(("embedded_order", "dense_order", "stage_order", "linear_order"), COUNT),
    **dict.fromkeys(("a_stable", "l_stable", "stiffly_accurate", "symplectic"), SWITCH),
    "tol": FORMULA,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_tableau_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: tableau`."""
    return studies.run_directly(sys.modules[__name__], keys)

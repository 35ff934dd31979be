"""`kind: stencil`: finite-difference weights, or a function that applies them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, FORMULA, SWITCH, WHOLE, either, one_of
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".coefficients.operators"
NAMED = ("offsets", "weights", "function")
REQUIRED = {"derivative": WHOLE, "order": COUNT}
OPTIONAL = {
    **dict.fromkeys(("offsets", "weights"), studies.NUMBERS),
    **dict.fromkeys(("divisor", "tol"), FORMULA),
    "function": FUNCTION,
    **studies.CALL_KEYS,
    "grid": either(one_of("uniform", "uneven"), studies.ROW),
    "periodic": SWITCH,
    "boundary_order": WHOLE,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_stencil_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: stencil`."""
    return studies.run_directly(sys.modules[__name__], keys)

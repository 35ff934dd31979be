"""`kind: quadrature`: the degree of a rule on an interval, a box, a triangle or a tetrahedron."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import FORMULA, SWITCH, WHOLE, either, list_of, one_of
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".coefficients.quadrature"
NAMED = ("nodes", "weights", "vertices", "rule", "integrator")
REQUIRED = {"degree": WHOLE}
OPTIONAL = {
    **dict.fromkeys(("nodes", "vertices"), studies.ROWS),
    "weights": studies.NUMBERS,
    **dict.fromkeys(("rule", "integrator"), FUNCTION),
    **studies.CALL_KEYS,
    "domain": either(list_of(either(FORMULA, studies.ROW), 1), one_of("triangle", "tetrahedron")),
    "normalised": SWITCH,
    "tol": FORMULA,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_quadrature_checks(**keys: Any) -> Report:
    """The keywords are the keys of `kind: quadrature`."""
    return studies.run_directly(sys.modules[__name__], keys)

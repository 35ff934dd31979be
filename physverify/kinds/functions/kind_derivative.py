"""`kind: derivative`: a gradient, a Jacobian or a force against its function."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, FORMULA, NAME
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".functions.derivatives"
NAMED = ("function", "derivative")
REQUIRED = {
    **studies.SAMPLED_REQUIRED,
    "function": {**NAME, "title": "module:function, or a formula"},
}
OPTIONAL = {
    "derivative": FUNCTION,
    "wrt": studies.NAMES,
    "factor": FORMULA,
    "order": COUNT,
    **studies.SAMPLED_OPTIONAL,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_derivative_checks(function: Callable[..., Any] | str, **keys: Any) -> Report:
    """The keywords are the keys of `kind: derivative`."""
    return studies.run_directly(sys.modules[__name__], {"function": function, **keys})

"""`kind: ode`: a time stepper against equations written as text."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import FORMULA, POSITIVE, SWITCH, either, list_of, mapping_of, one_of
from .. import solvers
from ..entry import Entry
from ..solvers import VECTOR

STUDY = ".ode.check"
REQUIRED = {"equations": mapping_of(VECTOR), "t_end": FORMULA}
OPTIONAL = {
    "y0": either(mapping_of(VECTOR), list_of(VECTOR)),
    "order": FORMULA,
    "t0": FORMULA,
    "returns": one_of("final", "trajectory", "dense"),
    "conserved": either(FORMULA, list_of(FORMULA), mapping_of(VECTOR)),
    "exact": mapping_of(VECTOR),
    "tolerances": list_of(POSITIVE, 3),
    "patch": SWITCH,
    **solvers.EQUATION_KEYS,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return solvers.prepare(entry, STUDY)


@stating
def run_ode_checks(solver: Callable[..., Any] | str | None = None, **keys: Any) -> Report:
    """The keywords are the keys of `kind: ode`."""
    return solvers.run_directly(sys.modules[__name__], "solver", solver, keys)

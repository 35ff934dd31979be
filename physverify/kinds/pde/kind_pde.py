"""`kind: pde`: a solver on grids against equations written as text."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import (
    FORMULA,
    NAME,
    SWITCH,
    either,
    list_of,
    mapping_of,
    one_of,
    pair_of,
    record,
)
from .. import solvers
from ..entry import Entry

STUDY = ".pde.check"
_BY_FIELD = either(FORMULA, mapping_of(FORMULA))
_ENDS = (FORMULA, pair_of(FORMULA, "the two ends, as in [0, insulated]"))
REQUIRED = {
    "domain": mapping_of(pair_of(FORMULA, "its two ends, as in [0, 1]")),
    "equations": mapping_of(FORMULA),
    "order": either(FORMULA, record({"space": FORMULA}, {"time": FORMULA})),
}
OPTIONAL = {
    "t_end": FORMULA,
    "periodic": either(list_of(NAME), NAME, SWITCH),
    "boundaries": mapping_of(either(*_ENDS, mapping_of(either(*_ENDS)))),
    "solution": _BY_FIELD,
    "scale": _BY_FIELD,
    "norm": one_of("max", "l2", "L2"),
    "n_steps": FORMULA,
    **solvers.EQUATION_KEYS,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return solvers.prepare(entry, STUDY)


@stating
def run_pde_checks(solver: Callable[..., Any] | str | None = None, **keys: Any) -> Report:
    """The keywords are the keys of `kind: pde`."""
    return solvers.run_directly(sys.modules[__name__], "solver", solver, keys)


def source_code(entry: Entry, language: str) -> str:
    from .source_code import source_code

    spec, _ = solvers.read(entry, STUDY)
    with entry.blaming():
        return source_code(spec.problem, language)

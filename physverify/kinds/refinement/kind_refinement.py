"""`kind: refinement`: the order of any function or program that takes a level."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import COUNT, FORMULA, either, list_of, one_of
from ...user_code import functions
from .. import solvers
from ..entry import Entry

STUDY = ".refinement.check"
REQUIRED = {"order": FORMULA}
OPTIONAL = {
    "function": functions.FUNCTION,
    "hs": {**list_of(FORMULA, 2), "maxItems": 50, "title": "a list of 2 to 50 step sizes"},
    **{key: {**FORMULA, "title": "an output, or a formula"} for key in ("error", "quantity", "h")},
    **dict.fromkeys(("exact", "scale"), FORMULA),
    "row": either(COUNT, one_of("first", "last")),
    **solvers.KEYS,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return solvers.prepare(entry, STUDY, "function")


@stating
def run_refinement_checks(function: Callable[..., Any] | str | None = None, **keys: Any) -> Report:
    """The keywords are the keys of `kind: refinement`."""
    return solvers.run_directly(sys.modules[__name__], "function", function, keys)

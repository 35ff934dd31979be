"""`kind: agree`: a function against another, a formula or its inverse, over ranges of inputs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import FORMULA, either, list_of
from ...user_code.functions import FUNCTION
from .. import studies
from ..entry import Entry

STUDY = ".functions.agreement"
NAMED = ("function", "reference", "inverse")
REQUIRED = studies.SAMPLED_REQUIRED
OPTIONAL = {
    **dict.fromkeys(("reference", "inverse"), FUNCTION),
    "formula": either(FORMULA, list_of(FORMULA, 1)),
    **studies.SAMPLED_OPTIONAL,
}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_agree_checks(function: Callable[..., Any] | str, **keys: Any) -> Report:
    """The keywords are the keys of `kind: agree`."""
    return studies.run_directly(sys.modules[__name__], {"function": function, **keys})

"""`kind: symmetry`: a function's outputs when its inputs are turned, moved or rescaled."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

from ...checks import InputError
from ...core.report import Report
from ...core.statements import stating
from ...inputs.shapes import FORMULA, NAME, list_of, mapping_of
from .. import studies
from ..entry import Entry

STUDY = ".functions.symmetry"
NAMED = ("function",)
REQUIRED = studies.SAMPLED_REQUIRED
OPTIONAL = {
    "outputs": studies.NAMES,
    **dict.fromkeys(("rotation", "translation", "permutation", "shift"), studies.ROLES),
    **dict.fromkeys(("inversion", "time_reversal"), list_of(NAME, 1)),
    "units": mapping_of({**FORMULA, "title": "a unit"}),
    "transforms": mapping_of(mapping_of(FORMULA)),
    **studies.SAMPLED_OPTIONAL,
}


def translated(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """With dimensions for the units, since the interpreter of the project may have no pint."""
    if "units" not in fields:
        return fields
    from ...formulas.equations import about
    from ...inputs.equation_units import dimension_of
    from ...inputs.quantities import has_offset

    dimensions = {}
    for name, unit in fields["units"].items():
        with about("units", name):
            dimensions[name] = list(map(str, dimension_of(str(unit))))
            if has_offset(str(unit)):
                raise InputError(f"{unit} has a zero of its own, and cannot be rescaled; use K")
    return {**fields, "units": dimensions}


def prepare(entry: Entry) -> Callable[[], Report]:
    return studies.prepare(entry, sys.modules[__name__])


@stating
def run_symmetry_checks(function: Callable[..., Any] | str, **keys: Any) -> Report:
    """The keywords are the keys of `kind: symmetry`."""
    return studies.run_directly(sys.modules[__name__], {"function": function, **keys})

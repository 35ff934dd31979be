"""`kind: agree`: a function against another, against a formula, or against its inverse."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..checks import BadField, Result
from ..schemes import reading
from .calls import bound
from .comparing import DEFAULT_RTOL, Comparison
from .inputs import Ranges
from .round_trips import RoundTrip

_FORMS: reading.Forms = {("reference",): (), ("formula",): (), ("inverse",): ()}
_SAMPLES = 300


def check(fields: Mapping[str, Any]) -> list[Result]:
    other = reading.form_of(fields, _FORMS)
    if fields[other] is fields["function"] and other == "reference":
        raise BadField("a function always agrees with itself; name another", other)
    inputs = Ranges(fields, _SAMPLES, edges=True)
    function = bound(fields, "function", inputs)
    if other == "inverse":
        inverse, options = fields["inverse"], fields.get("options", {})
        return [RoundTrip(function, inverse, inputs, *tolerances(fields), options).check()]
    names = [name_of(fields["function"], "the function"), name_of(fields[other], f"the {other}")]
    names = names if names[0] != names[1] else ["the function", "the reference"]
    sides = function, bound(fields, other, inputs)
    return [agree(Comparison(inputs, sides, names, *tolerances(fields)))]


def agree(comparison: Comparison) -> Result:
    held = "{} and {} agree".format(*comparison.names)
    advice = "If one of them is only an approximation, set rtol."
    return comparison.result(held, ("values-agree", "values-differ"), advice)


def tolerances(fields: Mapping[str, Any], rtol: float = DEFAULT_RTOL) -> tuple[float, float]:
    return (
        reading.tolerance(fields.get("rtol", rtol), "rtol"),
        reading.tolerance(fields.get("atol", 0), "atol"),
    )


def name_of(function: Any, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise

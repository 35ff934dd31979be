"""`kind: agree`: a function against another, against a formula, or against its inverse."""

from collections.abc import Mapping
from typing import Any

from ...checks import BadField, Result
from ..coefficients import given_numbers
from .calls import bound, is_called_alike
from .equality import Equality
from .inputs import Ranges
from .keys import AGREE, DEFAULT_RTOL
from .round_trips import RoundTrip
from .sameness import ITSELF, is_itself

_FORMS: given_numbers.Forms = {("reference",): (), ("formula",): (), ("inverse",): ()}
_SAMPLES = AGREE.default("samples")


def check(fields: Mapping[str, Any]) -> list[Result]:
    other = given_numbers.form_of(fields, _FORMS)
    inputs = Ranges(fields, _SAMPLES, edges=True)
    function = bound(fields, "function", inputs)
    if other == "inverse":
        inverse, options = fields["inverse"], fields.get("options", {})
        return [RoundTrip(function, inverse, inputs, *tolerances(fields), options).check()]
    is_same = other == "reference" and is_itself(fields["function"], fields[other])
    if is_same and is_called_alike(fields, other, inputs.names):
        raise BadField(ITSELF, other)
    names = [name_of(fields["function"], "the function"), name_of(fields[other], f"the {other}")]
    names = names if names[0] != names[1] else ["the function", "the reference"]
    sides = function, bound(fields, other, inputs)
    return [agree(Equality(inputs, sides, names, *tolerances(fields)))]


def agree(comparison: Equality) -> Result:
    held = "{} and {} agree".format(*comparison.names)
    advice = "If one of them is only an approximation, set rtol."
    return comparison.result(held, advice)


def tolerances(fields: Mapping[str, Any], rtol: float = DEFAULT_RTOL) -> tuple[float, float]:
    return (
        given_numbers.tolerance(fields.get("rtol", rtol), "rtol"),
        given_numbers.tolerance(fields.get("atol", AGREE.default("atol")), "atol"),
    )


def name_of(function: Any, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise

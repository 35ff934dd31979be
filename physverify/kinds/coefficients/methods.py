"""`kind: tableau`: a Runge-Kutta table, a stepper that has one, or a multistep method."""

from collections.abc import Mapping
from typing import Any

from ...checks import Result
from . import given_numbers
from .multistep import check_multistep
from .runge_kutta import check_table, read_table
from .stepper_claims import check_stepper

_CLAIMS = ("embedded_order", "linear_order", "stage_order", "a_stable", "l_stable")
_CLAIMS_OF_STEPS = (*_CLAIMS, "stiffly_accurate", "symplectic")
# The keys that each form needs -> those that it may have
_FORMS: given_numbers.Forms = {
    ("A", "b"): ("c", "embedded", "error", "dense", "dense_order", *_CLAIMS_OF_STEPS),
    ("stepper",): ("args", "options", *_CLAIMS_OF_STEPS),
    ("alpha", "beta"): ("a_stable",),
}


def check(fields: Mapping[str, Any]) -> list[Result]:
    form = given_numbers.form_of(fields, _FORMS)
    given_numbers.whole(fields["order"], "order", 1, 100)
    if form == "alpha":
        return [check_multistep(fields)]
    if form == "stepper":
        return [check_stepper(fields)]
    return [check_table(read_table(fields), fields)]

"""`kind: refinement` checks the order of any function or program that takes a level."""

import math
from collections.abc import Iterable, Iterator

from ...convergence import policy
from ...inputs.shapes import FORMULA, list_of, titled
from ..common_keys import FUNCTION_KEY, ROW
from ..record import Key
from ..solver_kind import solver_keys, solver_kind
from ..strengths import (
    LESS,
    MORE,
    NOT_CLAIMED,
    Strength,
    Written,
    higher_order,
    less,
    no_claim,
    number,
    smaller_scale,
)

_STEPS = {**list_of(FORMULA, 2), "maxItems": 50, "title": "a list of 2 to 50 step sizes"}
_OUTPUT = Key(titled(FORMULA, "an output, or a formula"), no_claim, is_subject=True)


def known_limit(key: Written) -> Iterator[Strength]:
    """An error, or a quantity with its exact value, is stricter than a quantity alone."""
    if key.value is not None or "quantity" not in key.fields:
        yield Strength("the exact value", 0, MORE, NOT_CLAIMED, words="checked")


def higher_or_spectral(key: Written) -> Iterable[Strength]:
    return higher_order(key._replace(value=policy.as_order(key.value)))


def less_noise(key: Written) -> Iterator[Strength]:
    """No allowance for noise is the strictest, and then the smaller of two numbers."""
    is_output = key.value is not None and math.isnan(number(key.value))
    if is_output:
        yield Strength("the allowance for noise", 1, LESS, 0, words=str(key.value))
    else:
        yield from less(key._replace(default=0))


REFINEMENT = solver_kind(
    ".refinement.check",
    {
        "order": Key(FORMULA, higher_or_spectral, is_required=True),
        "function": FUNCTION_KEY,
        "hs": Key(_STEPS, no_claim),
        **dict.fromkeys(("error", "quantity", "h"), _OUTPUT),
        "standard_error": Key(_OUTPUT.shape, less_noise),
        "exact": Key(FORMULA, known_limit),
        "scale": Key(FORMULA, smaller_scale),
        "row": ROW,
        **solver_keys(policy.GIVEN_ERRORS.floor),
    },
    subject="function",
)

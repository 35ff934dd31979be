"""`kind: refinement` checks the order of any function or program that takes a level."""

from collections.abc import Iterator

from ...convergence import policy
from ...inputs.shapes import FORMULA, list_of, titled
from ..common_keys import FUNCTION_KEY, ROW
from ..record import Key
from ..solver_kind import solver_keys, solver_kind
from ..strengths import MORE, NOT_CLAIMED, Strength, Written, higher_order, no_claim, smaller_scale

_STEPS = {**list_of(FORMULA, 2), "maxItems": 50, "title": "a list of 2 to 50 step sizes"}
_OUTPUT = Key(titled(FORMULA, "an output, or a formula"), no_claim, is_subject=True)


def known_limit(key: Written) -> Iterator[Strength]:
    """An error, or a quantity with its exact value, is stricter than a quantity alone."""
    if key.value is not None or "quantity" not in key.fields:
        yield Strength("the exact value", 0, MORE, NOT_CLAIMED, words="checked")


REFINEMENT = solver_kind(
    ".refinement.check",
    {
        "order": Key(FORMULA, higher_order, is_required=True),
        "function": FUNCTION_KEY,
        "hs": Key(_STEPS, no_claim),
        **dict.fromkeys(("error", "quantity", "h"), _OUTPUT),
        "exact": Key(FORMULA, known_limit),
        "scale": Key(FORMULA, smaller_scale),
        "row": ROW,
        **solver_keys(policy.GIVEN_ERRORS.floor),
    },
    subject="function",
)

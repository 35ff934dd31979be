"""`kind: refinement` checks the order of any function or program that takes a level."""

import math
from collections.abc import Iterable, Iterator

from ...convergence import policy
from ...core.reasons import result_for
from ...core.report import Report
from ...inputs.shapes import FORMULA, list_of, titled
from ..baselines.key import BASELINE, wants_an_answer
from ..common_keys import FUNCTION_KEY, ROW
from ..entry import Entry
from ..record import Key, Run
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
from . import meanings

ANSWER = "the answer"  # as a key, it asks the study to note one; no spec can have it
_STEPS = {**list_of(FORMULA, 2), "maxItems": 50, "title": "a list of 2 to 50 step sizes"}
_OUTPUT = Key(titled(FORMULA, "an output, or a formula"), no_claim, is_subject=True)


def known_limit(key: Written) -> Iterator[Strength]:
    """An error, or a quantity with its exact value, is stricter than a quantity alone."""
    if key.value is not None or "quantity" not in key.fields:
        yield Strength("the exact value", 0, MORE, NOT_CLAIMED, words="checked")


def higher_or_spectral(key: Written) -> Iterable[Strength]:
    """A higher order is stricter, and `spectral` most of all."""
    return higher_order(key._replace(value=policy.as_order(key.value)))


def less_noise(key: Written) -> Iterator[Strength]:
    """No allowance for noise is the strictest, and then the smaller of two numbers."""
    is_output = key.value is not None and math.isnan(number(key.value))
    if is_output:
        yield Strength("the allowance for noise", 1, LESS, 0, words=str(key.value))
    else:
        yield from less(key._replace(default=0))


def _prepare(entry: Entry) -> Run:
    """Hold the quantity's values, which the study notes where it runs, to what they were."""
    has_quantity = not entry.fields.keys().isdisjoint(("quantity", "exact"))
    if "baseline" in entry.fields and not has_quantity:
        raise entry.error("a baseline holds a quantity; name one", "baseline")
    if not (has_quantity and wants_an_answer(entry)):
        return _STUDY.prepare(entry)
    study = _STUDY.prepare(entry._replace(fields={**entry.fields, ANSWER: True}))

    def run() -> Report:
        from ..baselines.claim import baseline_results
        from .answers import answer_of

        report = study()
        if levels := report.results[0].evidence.pop(ANSWER, None):
            report.results[0].family = "refinement"
            report.results += baseline_results(entry, answer_of(levels))
        elif "baseline" in entry.fields and report.results[0].verdict != "fail":
            message = "not every level ran, so the baseline could not be compared"
            report.results.append(result_for("nothing-checked", message, family="baseline"))
        return report

    return run


_STUDY = solver_kind(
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
        "baseline": BASELINE,
        **solver_keys(policy.GIVEN_ERRORS.floor),
    },
    meanings.REFINEMENT,
    subject="function",
)
REFINEMENT = _STUDY._replace(
    prepare=_prepare,
    setup=("command", "args", "options", "ns", "hs", "h", "file", "columns", "row"),
)

"""`kind: card` checks values against a principle card, and `kind: hypothesis` a card's claims."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ...checks import Result
from ...convergence import policy
from ...core.phrases import listed
from ...core.report import Report
from ...inputs.shapes import NAME, NUMBER, POSITIVE, SWITCH, either, list_of, mapping_of, titled
from ...user_code.functions import NamedCode, as_plain_data
from ..common_keys import ANY_MAPPING, FUNCTION_KEY, REQUIRE_CHECKS
from ..entry import Entry
from ..record import Key, Kind, Run
from ..sources import ANY_SOURCE
from ..strengths import less, no_claim, ordered, smaller_scale, wider_ranges
from . import formulas, meanings, sections
from .card import Card
from .findings import NO_MATCH, nothing_checked
from .library import card_from, cards_from
from .schema import RANGE

_ANY_CARD = either(titled(NAME, "an id or a path"), titled(ANY_MAPPING, "a card"))
_CARD = Key(_ANY_CARD, no_claim, is_required=True)  # the card itself states its bounds
# key -> the keys that go with it
_OPTIONS = {
    "function": {
        "args": Key(list_of(NAME), no_claim),
        "ranges": Key(mapping_of(RANGE), wider_ranges),
        "rtol": Key(NUMBER, less, formulas.DEFAULT_RTOL),
    },
    "refinement": {
        "scale": Key(POSITIVE, smaller_scale),
        "floor": Key(POSITIVE, less, policy.GIVEN_ERRORS.floor),
    },
}
_NOT_CONNECTED = (NO_MATCH, "no-samples", "unusable-bound", "unusable-steps")


def _prepare_card(entry: Entry) -> Run:
    fields = entry.fields
    with entry.blaming("card"):
        card = card_from(fields["card"], "principle", entry.project.folder)
    parts = {key: sections.prepare(key, entry, card) for key in sections.SECTIONS if key in fields}
    if "function" in fields:
        parts["function"] = _prepare_function(entry, card)
    for owner, options in _OPTIONS.items():
        if owner not in parts and (stray := [key for key in options if key in fields]):
            raise entry.error(f"this goes with {owner}, which is not given", stray[0])
    if not parts:
        raise entry.error(
            f"give the values to check, under {listed([*sections.SECTIONS, 'function'])}"
        )
    return partial(_run_parts, entry, parts)


def _run_parts(entry: Entry, parts: dict[str, Run]) -> Report:
    required = entry.fields.get("require_checks")
    results: list[Result] = []
    for key, check in parts.items():
        with entry.blaming(key):
            found = check().results
        # Other checks of the run must not cover for one that never met its data.
        not_connected = all(result.reason in _NOT_CONNECTED for result in found)
        untested = not any(result.tested or result.verdict == "fail" for result in found)
        if (required and untested) or (required is None and not_connected):
            found = [nothing_checked(found)]
        for result in found:
            result.location = entry.document.locate((*entry.path, key))
        results += found
    return Report(results)


def _prepare_function(entry: Entry, card: Card) -> Run:
    fields, constants = entry.fields, card.get("formula", "constants")
    with entry.blaming("ranges"):
        inputs = formulas.sample_inputs(card, fields.get("ranges"))

    def run() -> Report:
        function = NamedCode(fields["function"])
        returned = entry.project.call(_sampled, function, inputs, constants, fields.get("args"))
        return formulas.judge_function(card, inputs, returned, fields.get("rtol"))

    return run


def _sampled(function: Callable[..., Any], *arguments: Any) -> Any:
    return as_plain_data(formulas.call_on(function, *arguments))


def _prepare_hypothesis(entry: Entry) -> Run:
    from .hypothesis import run_hypothesis_checks

    fields, folder = entry.fields, entry.project.folder or os.curdir
    with entry.blaming("card"):
        card = card_from(fields["card"], "hypothesis", folder)
    with entry.blaming("corpus"):
        corpus = cards_from(fields["corpus"], folder) if "corpus" in fields else None

    def run() -> Report:
        results = run_hypothesis_checks(card, corpus, symbolic=fields.get("symbolic", True)).results
        claims = [result for result in results if result.reason != "cards-exist"]
        # That the cards it cites exist must not make a run count as having tested something.
        return Report(results if not claims or any(each.tested for each in claims) else claims)

    return run


CARD = Kind(
    {
        "card": _CARD,
        **dict.fromkeys(sections.SECTIONS, Key(ANY_SOURCE, no_claim)),
        "function": FUNCTION_KEY,
        **_OPTIONS["function"],
        **_OPTIONS["refinement"],
        "require_checks": REQUIRE_CHECKS,
    },
    _prepare_card,
    meanings=meanings.CARD,
)
HYPOTHESIS = Kind(
    {
        "card": _CARD,
        "corpus": Key(list_of(_ANY_CARD), no_claim),
        "symbolic": Key(SWITCH, ordered(False, None)),
    },
    _prepare_hypothesis,
    meanings=meanings.HYPOTHESIS,
)

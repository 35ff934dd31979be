"""`kind: card`: a simulation's values against a principle card."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...checks import Result
from ...core.phrases import listed
from ...core.report import Report
from ...inputs.shapes import NAME, NUMBER, POSITIVE, SWITCH, either, list_of, mapping_of
from ...user_code import functions
from ..entry import Entry
from ..sources import ANY_MAPPING, ANY_SOURCE
from . import sections
from .card import Card
from .findings import NO_MATCH, nothing_checked
from .library import card_from
from .schema import RANGE

CARD = either({**NAME, "title": "an id or a path"}, {**ANY_MAPPING, "title": "a card"})
# key -> the keys that go with it
_OPTIONS = {
    "function": {"args": list_of(NAME), "ranges": mapping_of(RANGE), "rtol": NUMBER},
    "refinement": {"scale": POSITIVE, "floor": POSITIVE},
}
REQUIRED = {"card": CARD}
OPTIONAL = {
    **dict.fromkeys(sections.SECTIONS, ANY_SOURCE),
    "function": functions.FUNCTION,
    **{key: shape for options in _OPTIONS.values() for key, shape in options.items()},
    "require_checks": SWITCH,
}
_NOT_CONNECTED = (NO_MATCH, "no-samples", "unusable-bound", "unusable-steps")


def prepare(entry: Entry) -> Callable[[], Report]:
    with entry.blaming("card"):
        card = card_from(entry.fields["card"], "principle", entry.around.folder)
    parts = {
        key: sections.prepare(key, entry, card) for key in sections.SECTIONS if key in entry.fields
    }
    if "function" in entry.fields:
        parts["function"] = _prepare_function(entry, card)
    for owner, options in _OPTIONS.items():
        if owner not in parts and (stray := [key for key in options if key in entry.fields]):
            raise entry.error(f"this goes with {owner}, which is not given", stray[0])
    if not parts:
        raise entry.error(
            f"give the values to check, under {listed([*sections.SECTIONS, 'function'])}"
        )
    return partial(_run, entry, parts)


def _run(entry: Entry, parts: dict[str, Callable[[], Report]]) -> Report:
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


def _prepare_function(entry: Entry, card: Card) -> Callable[[], Report]:
    from . import formulas
    from .project_function import sampled

    fields, around = entry.fields, entry.around
    with entry.blaming("ranges"):
        inputs = formulas.sample_inputs(card, fields.get("ranges"))

    def check() -> Report:
        arguments = (
            fields["function"],
            inputs,
            card.get("formula", "constants"),
            fields.get("args"),
        )
        returned = around.in_project(sampled, around.folder, *arguments)
        return formulas.judge_function(card, inputs, returned, fields.get("rtol"))

    return check

"""`cards check`: whether cards are well formed, and whether they bear themselves out."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...checks import HIGH, NONE, InputError, Result
from ...core.phrases import counted, listed
from ...core.report import Report, could_not_check
from ...formulas.formula import CONSTANTS, evaluate, parse
from ...inputs.quantities import parse_unit
from ..entry import Entry
from . import sections
from .card import HOW_TO_BOUND, LIMIT_METHODS, Card
from .findings import finding, placed, report_on
from .formulas import run_formula_checks
from .hypothesis import check_dimensions
from .library import card_files, read_card, repeated_id


def check_cards(paths: Sequence[str]) -> Report:
    """Check every card in these files and folders, and give one result for each."""
    results = []
    for path in paths:
        seen: dict[str, Card] = {}
        files = [path] if os.path.isfile(path) else list(card_files(path))
        if not files:
            raise InputError(f"{path} holds no cards: no .json, .yaml or .yml file")
        for file in files:
            try:
                card = read_card(file)
                if seen.setdefault(card.id, card) is not card:
                    raise repeated_id(card, seen[card.id])
                results.append(_check(card))
            except InputError as problem:
                results.append(could_not_check(file, str(problem), problem.location))
    return report_on("cards", results)


def assertions(card: Card) -> list[str]:
    """Say in words what a machine can check on this card."""
    checks = card.get("checks")
    limits = [c for c in checks.get("limits", ()) if any(m in c for m in LIMIT_METHODS)]
    counts = {
        "envelope": sum(envelope.has_bound for envelope in card.envelopes.values()),
        "tolerance": len(card.get("crossMethodTolerances")),
        "series condition": len(card.get("seriesConditions")),
        "formula": bool(card.get("formula")),
        "dimensional claim": "dimensional" in checks,
        "limit": len(limits),
        "conservation law": sum("evolution" in law for law in checks.get("conservationLaws", ())),
    }
    return [counted(int(count), noun) for noun, count in counts.items() if count]


def _check(card: Card) -> Result:
    for key, envelope in card.envelopes.items():
        if envelope.fault:
            result = finding("card", card.id, "invalid-check", envelope.fault, HOW_TO_BOUND)
            return placed(result, card, "validationEnvelopes", key)
    for key in (*card.envelopes, *card.get("units")):
        try:
            if unit := card.unit_of(key):
                parse_unit(unit)
        except InputError as problem:
            block = "units" if key in card.get("units") else "validationEnvelopes"
            raise card.document.error(f"{block}.{key}: {problem}", (block, key)) from None
    notes = list(_notes(card))
    if block := card.get("formula"):
        result = check_dimensions(
            block["expr"], block["symbols"], "formula.dims", block.get("dims")
        )
        if result.tested and not result.ok:
            result.family, result.label = "card", card.id
            return placed(result, card, "formula", "expr")
        if not result.ok:
            notes.append(f"its formula was not checked: {result.message}")
    for index, example in enumerate(card.get("examples")):
        try:
            report = _run_example(card, example)
        except InputError as problem:
            raise card.document.error(
                f"examples[{index}]: {problem}", ("examples", index)
            ) from None
        tested = any(result.tested for result in report.results)
        # A series example may leave out the columns of the card's other conditions.
        results = [result for result in report.results if result.reason != "no-match"]
        wanted = NONE if example["expect"] == "pass" else HIGH
        if not tested or Report(results).severity != wanted:
            found = "\n".join(f"{result.status}: {result.message}" for result in report.results)
            message = f"examples[{index}] should {example['expect']}, and does not\n{found}"
            result = finding("card", card.id, "example-fails", message)
            return placed(result, card, "examples", index, "expect")
    examples = counted(len(card.get("examples")), "example") if card.get("examples") else ""
    message = "; ".join(filter(None, ["well formed", listed(assertions(card)), examples]))
    return finding("card", card.id, "card-valid", "\nNote: ".join([message, *notes]))


def _notes(card: Card) -> Iterator[str]:
    if not assertions(card):
        yield "it asserts nothing that a machine can check"
    for key, envelope in card.envelopes.items():
        written = card.get("validationEnvelopes", key)
        known = ("min", "max", "unit", "basis")
        if not envelope.has_bound:
            yield f"the envelope {key} has no bound"
        elif isinstance(written, Mapping) and (other := [k for k in written if k not in known]):
            yield f"in the envelope {key}, nothing reads {listed(other)}"


def _run_example(card: Card, example: Mapping[str, Any]) -> Report:
    if "function" in example:
        return run_formula_checks(_as_function(card, example["function"]), card)
    key = next(key for key in sections.SECTIONS if key in example)
    return sections.prepare(key, Entry.alone({key: {"values": example[key]}}), card)()


def _as_function(card: Card, text: str) -> Callable[..., float]:
    formula, constants = parse(text), card.get("formula", "constants")
    known = {*constants, *card.get("formula", "ranges"), *CONSTANTS}
    if unknown := [name for name in formula.names if name not in known]:
        raise InputError(f"{listed(unknown)} is not among the formula's constants or ranges")
    return lambda **inputs: float(evaluate(formula, {**constants, **inputs}))

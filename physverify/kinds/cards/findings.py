"""How the card checkers' findings become results and a report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ...checks import InputError, Result
from ...core.phrases import did_you_mean, listed, shown
from ...core.reasons import STATUS_OF, result_for
from ...core.report import Report, identified
from .card import Card

NO_MATCH = "no-match"
_NOTHING = "nothing-checked"
_SUPPORTING = ("at-bound", "unread-bound", "too-few-digits", "rounded-constants")
_MOST_GUESSED = 240  # keys for which a near miss is looked for


def finding(
    family: str, label: str, reason: str, message: str, advice: str = "", **evidence: Any
) -> Result:
    fields = {"family": family, "label": label, "evidence": evidence}
    return result_for(reason, message, advice, supports_claim=reason in _SUPPORTING, **fields)


def placed(result: Result, card: Card, *path: str | int) -> Result:
    """Point a result that did not pass at the card's field that it is about."""
    result.location = None if result.ok else card.document.locate(path)
    return result


def report_on(name: str, results: list[Result], require_checks: bool = False) -> Report:
    if require_checks and not any(result.tested for result in results):
        results = [nothing_checked(results)]
    return Report(identified(name, results), permissive=True)


def nothing_checked(untested: list[Result]) -> Result:
    """Join the warnings of a checker that had to test something into one failure."""
    first = untested[0]
    message = "nothing was tested: " + "\n".join(dict.fromkeys(each.message for each in untested))
    # A copy, so that a refinement study keeps its levels.
    return replace(first, status=STATUS_OF[_NOTHING], reason=_NOTHING, message=message)


def note_unchecked(result: Result, on_card: Collection[str], given: Collection[str]) -> None:
    """Name the keys of either side that the other lacks."""
    missing = [key for key in on_card if key not in given]
    extra = [str(key) for key in given if key not in on_card]
    parts = []
    if missing:
        parts.append(f"on the card but not given: {listed(missing)}")
    if extra:
        guesses = [key + did_you_mean(key, missing or on_card) for key in extra[:_MOST_GUESSED]]
        guesses.sort(key=lambda words: not words.endswith("?)"))
        parts.append(f"given but not on the card: {listed(guesses + extra[len(guesses) :])}")
    if parts:
        result.message += f"\nNot checked, {'; '.join(parts)}"
        result.evidence |= {"not_given": missing, "not_on_card": extra[:1000]}


def as_mapping(name: str, value: Any, holds: str) -> Mapping[str, Any]:
    """Accept a dict, or make one of a data frame, a NumPy archive or a structured array."""
    names = getattr(getattr(value, "dtype", None), "names", None)
    if isinstance(value, Mapping):
        return value
    if not names and not hasattr(value, "keys"):
        raise InputError(f"{name} must map {holds}, and {shown(value)} does not")
    return {key: value[key] for key in names or value.keys()}


def with_basis(message: str, basis: str) -> str:
    return f"{message}\nBasis: {basis}" if basis else message

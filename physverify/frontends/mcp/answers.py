"""The tools' work, which a delegate does for the server."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...checks import InputError
from ...core.locks import turn_at
from ...core.report import Report, our_fault
from ...inputs.documents import in_memory
from ...inputs.shapes import validate
from ...reports import json_report, text
from ...runner import settings
from ...runner.delegate import Tell
from ..in_process import load_settings, under_policy
from . import size_limit
from .tools import TOOLS

if TYPE_CHECKING:
    from ...kinds.cards.card import Card

Json = dict[str, Any]

_LONGEST_ERROR = 6000  # characters
_PATIENCE = 300.0  # seconds, for a hook that is running the same specs


def answer(request: tuple[str, str, Json], tell: Tell) -> Json | str:
    """Do one tool's work and return its JSON, or else words that say why it could not be done."""
    start, name, given = request
    arguments = {key: value for key, value in given.items() if value not in (None, "")}
    try:
        validate(arguments, TOOLS[name].arguments, in_memory(None))
        folder = os.path.join(start, os.path.expanduser(arguments.get("project", "")))
        if not os.path.isdir(folder):
            raise InputError(f"project: there is no folder {folder}; correct it")
        os.chdir(folder)
        found = _WORK[name](arguments, tell)
        if isinstance(found, Report):
            return size_limit.report(found, "" if os.getcwd() == start else os.getcwd())
        return found
    except InputError as problem:
        words = str(problem)
    except Exception as problem:
        words = our_fault(problem).message
    return text.shorten(text.clean(words), _LONGEST_ERROR)


def _run_checks(arguments: Json, tell: Tell) -> Report:
    from ...runner import runner
    from ...runner.lanes import Progress

    def on_progress(progress: Progress) -> None:
        if progress.specs_done < progress.specs:
            message = text.shorten(text.one_line(str(progress)), 200)
            tell({"progress": progress.specs_done, "total": progress.specs, "message": message})

    specs, here = tuple(arguments.get("specs", ())), os.getcwd()
    loaded = settings.load({"specs": specs}).without_functional()
    if not loaded.specs and settings.is_too_wide(loaded.project):
        remedy = "give project, the folder of one, or specs"
        raise InputError(f"{here} could hold anyone's specs; {remedy}")
    waiting = {"progress": 0, "message": "waiting for another run of this project"}
    with turn_at(loaded.project, patience=_PATIENCE, on_wait=lambda: tell(waiting)):
        report = runner.run(loaded, on_progress=on_progress)
    if specs and not report.specs:
        raise InputError(f"specs: none of them is a spec in {here}; correct them, or project")
    return report


def _card(arguments: Json, kind: str | None = None) -> Card:
    from ...kinds.cards.library import card_from

    if ("id" in arguments) == ("card" in arguments):
        raise InputError("give either id or card; cards_list has the ids")
    card = card_from(arguments.get("id") or arguments["card"])
    if kind not in (None, card.kind):
        need = f"this tool needs a {kind}; find one with cards_list"
        raise InputError(f"{card.id} is a card of kind {card.kind}, and {need}")
    return card


def _crosscheck(arguments: Json, tell: Tell) -> Report:
    from ...kinds.cards.hypothesis import run_hypothesis_checks

    def check() -> Report:
        card = _card(arguments, "hypothesis")
        return run_hypothesis_checks(card, symbolic=arguments.get("symbolic", True))

    return under_policy({}, check)


def _verifying(section: str, argument: str) -> Callable[[Json, Tell], Report]:
    """Make the tool that checks its `argument` as `physverify verify` checks that `section`."""

    def check(arguments: Json) -> Report:
        from ...kinds.cards import sections
        from ...kinds.cards.findings import report_on
        from ...kinds.entry import Entry

        card = _card(arguments, "principle")
        entry = Entry.alone({**arguments, section: {"values": arguments[argument]}})
        return report_on(card.id, sections.prepare(section, entry, card)().results)

    return lambda arguments, tell: under_policy({}, lambda: check(arguments))


def _cards_list(arguments: Json, tell: Tell) -> Json:
    from ...kinds.cards.catalogue import catalogue

    load_settings({})
    wanted = (arguments.get(key, "") for key in ("query", "domain", "kind"))
    return size_limit.cards(json_report.finite(catalogue(*wanted)))


def _cards_get(arguments: Json, tell: Tell) -> Json:
    load_settings({})
    card = _card(arguments)
    data: Json = json_report.finite(card.data)
    if size_limit.size(data) > size_limit.MAX_CHARACTERS:
        raise InputError(f"the card is too long for an answer; read {card.document.file}")
    return data


_WORK: dict[str, Callable[[Json, Tell], Json | Report]] = {
    "run_checks": _run_checks,
    "hypothesis_crosscheck": _crosscheck,
    "usce_check": _verifying("output", "output"),
    "series_check": _verifying("series", "series"),
    "convergence_check": _verifying("refinement", "refinement"),
    "agreement_check": _verifying("methods", "outputs"),
    "cards_list": _cards_list,
    "cards_get": _cards_get,
}

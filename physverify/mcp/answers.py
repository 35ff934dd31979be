"""The tools' work, which a delegate does for the server."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..cards import project_folders
from ..checks import InputError
from ..documents import in_memory
from ..report import Report, our_fault
from ..reports import json_report, text
from ..running import settings
from ..running.delegate import Tell
from ..running.paths import with_short_paths
from ..shapes import validate
from . import fitting
from .tools import TOOLS

if TYPE_CHECKING:
    from ..cards.card import Card
    from ..running.runner import Progress

Json = dict[str, Any]

_LONGEST_ERROR = 6000  # characters
_QUIET_FOR = 0.5  # seconds between two words of progress


def answer(request: tuple[str, Json], tell: Tell) -> Json | str:
    """Words alone mean that the work could not be done."""
    name, given = request
    arguments = {key: value for key, value in given.items() if value is not None}
    try:
        validate(arguments, TOOLS[name].arguments, in_memory(None))
        folder = os.path.expanduser(arguments.get("project", os.curdir))
        if not os.path.isdir(folder):
            raise InputError(f"project: there is no folder {os.path.abspath(folder)}; correct it")
        with contextlib.chdir(folder):
            return _WORK[name](arguments, tell)
    except InputError as problem:
        words = str(problem)
    except Exception as problem:
        words = our_fault(problem).message
    return text.shorten(text.clean(words), _LONGEST_ERROR)


def _run_checks(arguments: Json, tell: Tell) -> Json:
    from ..running import runner

    specs = tuple(arguments.get("specs", ()))
    loaded = settings.load({"specs": specs}).without_functional()
    if not (loaded.specs or "project" in arguments) and settings.is_too_wide(loaded.project):
        raise InputError(f"the server started in {os.getcwd()}, which is no project; give project")
    report = runner.run(loaded, on_progress=_reporting(tell))
    if specs and not report.specs:
        raise InputError(
            f"specs: none of them is a spec in {os.getcwd()}; correct them, or project"
        )
    return fitting.report(report)


def _reporting(tell: Tell) -> Callable[[Progress], None]:
    """Progress must rise each time, and a client may time a silent call out."""
    last, count = 0.0, 0

    def on_progress(progress: Progress) -> None:
        nonlocal last, count
        if time.monotonic() - last >= _QUIET_FOR:
            last, count = time.monotonic(), count + 1
            done = progress.specs_done + count / (count + 100) * (
                progress.specs_done < progress.specs
            )
            message = text.shorten(text.one_line(str(progress)), 200)
            tell({"progress": done, "total": progress.specs, "message": message})

    return on_progress


def _load_settings() -> settings.Settings:
    loaded = settings.load({})
    project_folders[:] = loaded.cards
    return loaded


def _card(arguments: Json, kind: str | None) -> Card:
    from ..cards.library import card_from

    if ("id" in arguments) == ("card" in arguments):
        raise InputError("give one of id, from cards_list, and card")
    return card_from(arguments.get("id") or arguments["card"], kind)


def _under_policy(check: Callable[[Json], Report], arguments: Json, tell: Tell) -> Json:
    fail_on = _load_settings().fail_on
    report = check(arguments)
    report.fail_on = fail_on
    return fitting.report(with_short_paths(report))


def _crosscheck(arguments: Json) -> Report:
    from ..cards.hypothesis import run_hypothesis_checks

    symbolic = arguments.get("symbolic", True)
    return run_hypothesis_checks(_card(arguments, "hypothesis"), symbolic=symbolic)


def _values(section: str, key: str, arguments: Json) -> Report:
    """As `physverify verify` checks them."""
    from ..cards.findings import report_on
    from ..kinds import sections
    from ..kinds.entry import Entry

    card = _card(arguments, "principle")
    entry = Entry.alone({**arguments, section: {"values": arguments[key]}})
    return report_on(card.id, sections.prepare(section, entry, card)().results)


def _cards_list(arguments: Json, tell: Tell) -> Json:
    from ..cards.browsing import catalogue

    _load_settings()
    wanted = (arguments.get(key, "") for key in ("query", "domain", "kind"))
    return fitting.cards(json_report.finite(catalogue(*wanted)))


def _cards_get(arguments: Json, tell: Tell) -> Json:
    _load_settings()
    card = _card(arguments, None)
    data: Json = json_report.finite(card.data)
    if fitting.size(data) > fitting.MAX_CHARACTERS:
        raise InputError(f"the card is too long for an answer; read {card.document.file}")
    return data


_WORK: dict[str, Callable[[Json, Tell], Json]] = {
    "run_checks": _run_checks,
    "hypothesis_crosscheck": partial(_under_policy, _crosscheck),
    "usce_check": partial(_under_policy, partial(_values, "output", "output")),
    "series_check": partial(_under_policy, partial(_values, "series", "series")),
    "convergence_check": partial(_under_policy, partial(_values, "refinement", "refinement")),
    "agreement_check": partial(_under_policy, partial(_values, "methods", "outputs")),
    "cards_list": _cards_list,
    "cards_get": _cards_get,
}

"""`kind: hypothesis`: the claims of a hypothesis card."""

from __future__ import annotations

import os
from collections.abc import Callable

from ...core.report import Report
from ...inputs.shapes import SWITCH, list_of
from ..entry import Entry
from .hypothesis import run_hypothesis_checks
from .kind_card import CARD
from .library import card_from, cards_from

REQUIRED = {"card": CARD}
OPTIONAL = {"corpus": list_of(CARD), "symbolic": SWITCH}


def prepare(entry: Entry) -> Callable[[], Report]:
    fields, folder = entry.fields, entry.around.folder or os.curdir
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

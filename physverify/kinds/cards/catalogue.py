"""List and search the cards."""

from collections.abc import Iterator, Mapping
from typing import Any

from .library import load_cards


def catalogue(query: str = "", domain: str = "", kind: str = "") -> list[dict[str, str]]:
    """List the cards that have every word of `query`, those with them in the name first."""
    wanted = _plain(query).split()

    def count_in(*texts: str) -> int:
        whole = " ".join(texts).casefold()
        return sum(word in whole for word in wanted)

    rows = [
        {"id": card.id, "kind": card.kind, "domain": card.data.get("domain", ""), "name": card.name}
        for card in load_cards()
        if (kind.lower() or card.kind) == card.kind
        and _plain(card.data.get("domain", "")).startswith(_plain(domain))
        and (not wanted or count_in(*_texts(card.data)) == len(wanted))
    ]
    return sorted(rows, key=lambda row: -count_in(row["id"], row["name"]))


def _plain(words: str) -> str:
    return words.casefold().replace("-", " ")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            # These blocks' keys are the card's own words; other keys are the format's.
            yield from item if key in ("validationEnvelopes", "crossMethodTolerances") else ()
            yield from _texts(item)
    elif isinstance(value, list):
        yield from (words for item in value for words in _texts(item))
    elif isinstance(value, str):
        yield value

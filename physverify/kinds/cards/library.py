"""Find cards: the project's own first, then the bundled ones."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from ...checks import InputError
from ...core.bundled import bundled
from ...core.job_options import project_folders
from ...core.phrases import by_likeness, listed, shown
from ...core.statements import CARD, state
from ...inputs import documents
from .card import Card, parse_card

SUFFIXES = (".json", *documents.YAML_SUFFIXES)
_LISTED_IDS = 100

FilePath = str | os.PathLike[str]
CardLike = Card | Mapping[str, Any] | FilePath


class UnknownCardError(InputError):
    """No card has this id. `valid_ids` are those that exist, the nearest first."""

    def __init__(self, card_id: str, known: Iterable[str] = ()) -> None:
        self.id = card_id
        self.valid_ids = [name for _, name in by_likeness(card_id, set(known))]
        ids = listed(self.valid_ids, _LISTED_IDS) or "none"
        super().__init__(f"no card has the id {shown(card_id)}\nValid ids, nearest first: {ids}")


def card_from(card: CardLike, kind: str | None = None, folder: str = "") -> Card:
    """Get a card from any form that the checkers take. A path is relative to `folder`."""
    if isinstance(card, Mapping):
        card = parse_card(card)
    elif isinstance(card, os.PathLike) or (isinstance(card, str) and _is_path(card)):
        card = read_card(os.path.join(folder, card))
    elif isinstance(card, str):
        card = find_card(card) if project_folders else _bundled_card(card)
    elif not isinstance(card, Card):
        raise InputError(f"a card is a Card, a dict, an id or a path, not {shown(card)}")
    if kind not in (None, card.kind):
        other = {"hypothesis": "crosscheck", "principle": "verify"}.get(card.kind, "cards show")
        raise InputError(
            f"{card.id} is a card of kind {card.kind}, and this check needs a {kind}; "
            f"try `physverify {other}`"
        )
    state(CARD, {key: value for key, value in card.data.items() if key != "examples"})
    return card


def cards_from(cards: Iterable[CardLike], folder: str = "") -> list[Card]:
    """Get the cards of a list, in which a folder stands for all the cards in it."""
    if isinstance(cards, str | os.PathLike | Card | Mapping) or not isinstance(cards, Iterable):
        raise InputError("corpus must be a list of cards, ids or paths")
    found = []
    for item in cards:
        path = os.path.join(folder, item) if isinstance(item, str | os.PathLike) else ""
        found += load_cards(path) if os.path.isdir(path) else [card_from(item, folder=folder)]
    return found


def read_card(file: str) -> Card:
    return Card(documents.read(file))


def find_card(card_id: str, folders: Iterable[FilePath] = ()) -> Card:
    """Find the card with this id in the first of `folders` that has it, or else a bundled one."""
    own = [*(os.fspath(folder) for folder in folders), *project_folders]
    for folder in own:
        if card := _find_in(folder, card_id):
            return card
    file = os.path.join(bundled("cards"), f"{card_id}.json")  # these are named by their ids
    if not _is_path(card_id) and os.path.isfile(file) and (ours := read_card(file)).id == card_id:
        return ours
    files = (file for folder in (*own, bundled("cards")) for file in card_files(folder))
    raise UnknownCardError(card_id, filter(None, map(_id_in, files)))


def load_cards(folder: FilePath | None = None) -> list[Card]:
    """Load the cards below `folder`, by id; by default the project's and the bundled ones."""
    folders = [*project_folders, bundled("cards")] if folder is None else [os.fspath(folder)]
    cards: dict[str, Card] = {}
    for each in reversed(folders):
        here: dict[str, Card] = {}
        for card in map(read_card, card_files(each)):
            if here.setdefault(card.id, card) is not card:
                raise repeated_id(card, here[card.id])
        cards |= here
    return [cards[card_id] for card_id in sorted(cards)]


def card_files(folder: str) -> Iterator[str]:
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is not a folder of cards; check the path")
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = os.path.join(parent, "")
        for name in sorted(files):
            not_cards = name.startswith((".", "verify_")) or name.endswith(".schema.json")
            if name.lower().endswith(SUFFIXES) and not not_cards:
                yield prefix + name


def repeated_id(card: Card, earlier: Card) -> InputError:
    message = f"id {card.id} is also that of {earlier.document.file}; change one of them"
    return card.document.error(message, ("id",))


@cache
def _bundled_card(card_id: str) -> Card:
    """Find a card once for all the checkers, which change none. `find_card` gives a fresh one."""
    return find_card(card_id)


def _is_path(text: str) -> bool:
    return text.lower().endswith(SUFFIXES) or os.path.basename(text) != text


def _find_in(folder: str, card_id: str) -> Card | None:
    for candidates in _likely_files(folder, card_id):
        found = [card for card in map(read_card, candidates) if card.id == card_id]
        if len(found) > 1:
            raise repeated_id(found[1], found[0])
        if found:
            return found[0]
    return None


def _likely_files(folder: str, card_id: str) -> Iterator[Iterable[str]]:
    """Search ever more widely, so that a card named by its id is quickly found among many."""
    names = tuple(f"{os.sep}{card_id}{suffix}" for suffix in SUFFIXES)
    yield filter(os.path.isfile, (folder + name for name in names))
    files = list(card_files(folder))
    yield (file for file in files if file.endswith(names))
    needle = card_id.encode(errors="replace")
    yield (file for file in files if _mentions(file, needle))


def _mentions(file: str, needle: bytes) -> bool:
    """Tell whether a file may hold these bytes. In doubt it does, so that its trouble shows."""
    try:
        descriptor = os.open(file, os.O_RDONLY)  # open() would take twice as long
        try:
            start = os.read(descriptor, 2**16)
        finally:
            os.close(descriptor)
    except OSError:
        return True
    return needle in start or len(start) == 2**16 or b"\0" in start


def _id_in(file: str) -> str | None:
    try:
        return read_card(file).id
    except InputError:
        return None

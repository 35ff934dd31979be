"""Find the Runge-Kutta tables of a block, and the entries that no reading of them explains."""

from collections.abc import Iterable, Iterator

from .candidates import Candidate
from .findings import Examined
from .literals import Place

NOUN = "Runge-Kutta table"


def examine(candidates: Iterable[Candidate]) -> Iterator[Examined]:
    """Judge readings together, since a list that is sound in any of them is wrong in none."""
    if not (likely := list(candidates)):
        return
    from .runge_kutta import Method, WrongEntry

    methods = [Method(each) for each in likely]
    explained: dict[Place, int] = {}
    for method in methods:
        for entry, order in method.sound_entries():
            explained[entry.place] = max(order, explained.get(entry.place, 0))
    slips: dict[int, list[WrongEntry]] = {}
    for method in methods:
        found = list(method.slips(explained))
        if found or method.is_a_table:
            slips.setdefault(method.first_line, []).extend(found)
    for found in slips.values():
        likeliest = max(found, key=lambda slip: slip.evidence, default=None)
        yield Examined(NOUN, likeliest.finding if likeliest else None)

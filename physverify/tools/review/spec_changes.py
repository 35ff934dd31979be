"""Findings that come from how the specs' files changed, beside the code that they check."""

import os
import re
from collections.abc import Iterator, Sequence

from ...checks import Result
from ...core.locations import Location
from ...core.phrases import listed
from ...core.statements import CARD
from ...runner.copies import notes_of
from . import findings, python_specs, renames
from .counterparts import Ran, is_entry

# The keys, of an entry or a card, that say what the right answer is.
_PHYSICS = (
    *("equations", "parameters", "definitions", "boundaries", "exact", "conserved"),
    *("formula", "factor", "mean", "variance", "equals", "units", "expected"),
    *("baseline", "properties", "relations", "monotone", "normalised", "normalized", "outputs"),
    *("rotation", "translation", "permutation", "shift", "inversion", "time_reversal"),
    *("transforms", "geometry", "constraints"),
)
_BY_SUBJECT = ("conserved", "monotone")
_NOT_CODE = (".md", ".rst", ".txt", ".toml", ".yaml", ".yml", ".json", ".lock", ".cfg", ".png")
_ADVICE = "A pass now shows only that the two agree: check the new equations against their source."


def of_specs(
    pairs: Sequence[tuple[Ran, Ran]], roots: tuple[str, str], changed: set[str]
) -> Iterator[Result]:
    """Yield findings on the specs among the `changed` files. `roots` are the old and new folder."""
    specs = {ran.run.job.name for pair in pairs for ran in pair}
    seen = set()
    for old, new in pairs:
        names = old.run.job.name, new.run.job.name
        place = Location(new.planned.file, new.planned.line)
        if not names[1].endswith(".py"):
            label, keys = new.title, _restated(old, new)
        elif names not in seen and {*names} & changed:
            seen.add(names)
            files = os.path.join(roots[0], names[0]), os.path.join(roots[1], names[1])
            for line, words in python_specs.loosened(*files):
                at = Location(files[1], line)
                yield findings.weakened(names[1], words, at, "check-weakened")
            label, keys = names[1], ["formulas"] if python_specs.has_other_physics(*files) else []
        else:
            continue
        if keys and (code := _changed_code(old, changed - specs)):
            message = f"this changes both the spec's {listed(keys)} and the code, in {listed(code)}"
            yield findings.remark(label, message, place, "changed-together", _ADVICE)


def _restated(old: Ran, new: Ran) -> list[str]:
    renamed = renames.of_variables(old.stated, new.stated)

    def physics(ran: Ran, key: str) -> str:
        text = repr([each[key] for each in ran.stated if key in each])
        return "".join(re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), text).split())

    def asserted(ran: Ran, key: str) -> set[tuple[str, str]]:
        """Give the subjects and directions, without what the ratchet holds."""
        given = ran.stated[0].get(key) or []
        given = [given] if isinstance(given, str) else given
        texts = {x: str(given[x]) if isinstance(given, dict) else "" for x in given}
        ways = {x: "".join(re.findall(r"\w+creasing", text)) for x, text in texts.items()}
        return {(renames.in_any_order(subject), way) for subject, way in ways.items()}

    is_cards = any(each["kind"] == CARD for each in old.stated)
    keys = [key for key in _PHYSICS if not (is_cards and key == "units")]
    if old.planned.family == "data" and is_entry(old) and is_entry(new):
        kept = [key for key in _BY_SUBJECT if asserted(new, key) <= asserted(old, key)]
        keys = [key for key in keys if key not in kept]
    return [key for key in keys if physics(old, key) not in ("[]", physics(new, key))]


def _changed_code(old: Ran, changed: set[str]) -> list[str]:
    """List changed files that the base's spec used. Any source may have gone into a program."""
    used = {name for (name,) in notes_of(old.run, "used")}
    if notes_of(old.run, "program"):
        used |= {name for name in changed if not name.lower().endswith(_NOT_CODE)}
    return sorted(changed & used)

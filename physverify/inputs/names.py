"""The names of columns, with and without their units."""

import re
from collections.abc import Collection, Iterable

# Columns that tell how a run went, and differ between two that are right.
# A wall is a timing only by itself or with a clock's word, as `wall_temp_min` is physics.
TIMING = re.compile(
    r"(?i)[ts]?[/_]?cpu\w*|wall_?(time|clock)\w*|elapsed\w*|run_?time|d[txyz]|cfl"
    r"|(wall([ _]?(clock|time))* ?|(cpu|clock|elapsed)[\w ]*)[ _(\[]([munµ]?s|sec\w*|min)[)\]]?"
)
# A number in brackets is an index, as in `v[1]`, and no unit; but for the unit `(1)`.
_WITH_A_UNIT = re.compile(
    r"([^(\[]*[^(\[\s])(?: \(1\)| \[1\]|\s*(?!.[-+]?\.?\d[\d.,eE+\s-]*[)\]])(?:\(.+\)|\[.+\]))"
)


def with_units(name: object, names: Iterable[object]) -> list[str]:
    """List the names that are this one with a unit in brackets, as `Q [C]` is for `Q`."""
    longer = (each for each in names if isinstance(each, str) and each.startswith(str(name)))
    return [each for each in longer if (found := _WITH_A_UNIT.fullmatch(each)) and found[1] == name]


def full_name(name: str, names: Collection[str]) -> str:
    """Give the one column that a name stands for when its unit is left out, or else the name."""
    found = [] if name in names else with_units(name, dict.fromkeys(names))
    return found[0] if len(found) == 1 else name


def is_a_timing(name: str) -> bool:
    """Tell the time that a run took from a result, which in a table a step `dt` is too."""
    return bool(TIMING.fullmatch(name)) and len(name) > 2

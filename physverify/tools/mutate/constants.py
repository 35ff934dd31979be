"""Find the constants that only idle code uses. No line of theirs runs, so gcov cannot tell."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from .statements import Computation

_WORD = re.compile(rb"[a-z_]\w*")
_ANNOUNCEMENT = re.compile(rb"\s*(static|extern)\b[^=({]*;")  # of what is defined elsewhere


def mentions(lines: Sequence[bytes], idle: Collection[int]) -> Counter[bytes]:
    """Count the names in a file, but for its idle lines."""
    kept = (line for number, line in enumerate(lines, 1) if number not in idle)
    return _words(line for line in kept if not _ANNOUNCEMENT.match(line))


def unused(
    declarations: Sequence[Computation], lines: Sequence[bytes], everywhere: Counter[bytes]
) -> set[range]:
    """Give the lines of those declarations whose names occur only in them, or in others such."""
    left, found = everywhere.copy(), set[range]()
    own = {each.lines: _words(lines[each.lines[0] - 1 : each.lines[-1]]) for each in declarations}
    shared = Counter(line for each in declarations for line in each.lines)
    waiting = [d for d in declarations if d.declares and all(shared[n] == 1 for n in d.lines)]
    while dead := [d for d in waiting if all(left[n] <= own[d.lines][n] == 1 for n in d.declares)]:
        for each in dead:
            left.subtract(own[each.lines])
            found.add(each.lines)
        waiting = [each for each in waiting if each.lines not in found]
    return found


def _words(lines: Iterable[bytes]) -> Counter[bytes]:
    return Counter(_WORD.findall(b"\n".join(lines).lower()))

"""Names that a change replaced throughout. Left in, they would tie unrelated hunks together."""

import re
from collections import Counter
from collections.abc import Iterable

_NAME = re.compile(rb"\b[A-Za-z_]\w*")
_TARGET = re.compile(rb"\s*([A-Za-z_]\w*) *=(?!=)")


def found(swaps: Iterable[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Find renames among (old, new) words. Each must occur twice, as a name is set and used."""
    counts: Counter[tuple[bytes, bytes]] = Counter()
    for old, new in swaps:
        if _NAME.sub(b"", old) == _NAME.sub(b"", new):
            counts.update(zip(_NAME.findall(old), _NAME.findall(new), strict=False))
    return {old: new for (old, new), n in reversed(counts.most_common()) if old != new and n > 1}


def of_assignments(lines: Iterable[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Find renames in (old, new) assignments. The name's uses may be what the change broke."""
    targets = ([_TARGET.match(line) for line in pair] for pair in lines)
    return {old[1]: new[1] for old, new in targets if old and new and old[1] != new[1]}


def applied(renames: dict[bytes, bytes], old: bytes, new: bytes) -> bytes:
    """Rename, in the old text, each name that the new text has replaced throughout."""
    before, after = set(_NAME.findall(old)), set(_NAME.findall(new))
    whole = {a: b for a, b in renames.items() if a not in after and b in after - before}
    return _NAME.sub(lambda name: whole.get(name[0], name[0]), old)

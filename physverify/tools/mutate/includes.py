"""Which compiled sources include which, or use their modules, whatever a Makefile says."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...runner.copies import COMPILED
from ...user_code.compiled import INCLUDED
from . import languages

_MOST_READ = 2**22  # bytes of a source
_INCLUDE = re.compile(rb"""(?im)^[ \t]*#?[ \t]*include[ \t]*["'<]([^"'>\n]+)""")
_MODULE = re.compile(rb"(?im)^[ \t]*module[ \t]+(\w+)[ \t]*(?:[!;\r]|$)")
_USE = re.compile(
    rb"(?im)(?:^|;)[ \t]*(?:use\b(?:[ \t]*,[ \t]*\w+)?[ \t:]*|submodule[ \t]*\([ \t]*)(\w+)"
)


class IncludeGraph:
    """A name that several files have stands for them all, as too many is the safe side."""

    def __init__(self, root: str, names: Iterable[str]) -> None:
        self.sources = sorted(filter(_is_source, names))
        texts = {name: _start_of(os.path.join(root, name)) for name in self.sources}
        by_name, by_module = defaultdict(set), defaultdict(set)
        for name, text in texts.items():
            by_name[os.fsencode(os.path.basename(name))].add(name)
            for module in _MODULE.findall(text):
                by_module[module.lower()].add(name)
        self.included = {
            name: {f for path in _INCLUDE.findall(text) for f in by_name[os.path.basename(path)]}
            for name, text in texts.items()
        }
        self.needed = {
            name: self.included[name].union(*(by_module[m.lower()] for m in _USE.findall(text)))
            for name, text in texts.items()
        }
        self.includers, self.users = _reversed(self.included), _reversed(self.needed)

    def below(self, names: Iterable[str]) -> set[str]:
        """Give these files, and all that they include or use."""
        return _closure(names, self.needed)

    def above(self, name: str, *, through_modules: bool) -> set[str]:
        """Give this file, and all that have to be compiled again when it changes."""
        return _closure([name], self.users if through_modules else self.includers)


def _is_source(name: str) -> bool:
    is_known = languages.is_compiled(name) or name.lower().endswith(COMPILED)
    return is_known or bool(INCLUDED.fullmatch(name))


def _start_of(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as stream:
        return stream.read(_MOST_READ)
    return b""


def _reversed(edges: Mapping[str, set[str]]) -> dict[str, set[str]]:
    back = defaultdict(set)
    for name, others in edges.items():
        for other in others:
            back[other].add(name)
    return back


def _closure(names: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    found = set(waiting := list(names))
    while waiting:
        waiting += (new := edges.get(waiting.pop(), set()) - found)
        found |= new
    return found

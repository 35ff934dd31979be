"""Tell from a compiled program which of a project's files went into it."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

SOURCE = re.compile(r".+\.(c|cc|cpp|cxx|cu|f|for|f90|f95|f03|f08)", re.IGNORECASE)
INCLUDED = re.compile(
    r".+\.(h|hh|hpp|hxx|h90|cuh|inc|inl|ipp|tpp|tcc|def|fi|fh|ins|blk|cmn|com|par|i)", re.IGNORECASE
)

_COMMENT_OR_TEXT = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/')
_DIRECTIVE = re.compile(
    r"""^[ \t]*(?:\#[ \t]*(?P<word>if|endif)\w*+"""
    r"""(?P<guard>[ \t]+(\w+)\s+\#[ \t]*define[ \t]+\3\b)?"""
    r"""|\#?[ \t]*include[ \t]*(?P<quote>["'<])(?P<name>[^"'>\n]+))""",
    re.MULTILINE | re.IGNORECASE,
)
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'""")
# On Windows, a short name stands in the symbol table itself, after the mark of a file's symbol.
_SOURCE_NAME = re.compile(rb"\0(?:g\x01)?([^\0/]{1,255}\.[cCfF][a-zA-Z0-9]{0,2})(?=\0)")
_SHORTEST_TEXT = 12  # characters; a shorter one may be in any program
_MOST_READ = 2**22  # characters of a source
_MOST_SOUGHT = 2**32  # bytes that are searched for texts, in all


class Use(NamedTuple):
    """One of these files is in the program, unless there is a doubt."""

    files: frozenset[str]
    doubt: str = ""


class Sources:
    def __init__(self, files: Sequence[str]) -> None:
        self.by_name: dict[str, set[str]] = defaultdict(set)
        for file in files:
            self.by_name[os.path.basename(file)].add(file)

    def used_by(self, program: bytes) -> list[Use]:
        """List the sources of a program, and all that they include."""
        uses, seen = list(self._compiled_into(program)), set[tuple[str, bool]]()
        for use in uses:  # which grows
            doubt = use.doubt or ("others have its name" if len(use.files) > 1 else "")
            for file in (file for file in sorted(use.files) if (file, not doubt) not in seen):
                seen.add((file, not doubt))
                uses += [each._replace(doubt=doubt or each.doubt) for each in self._included(file)]
        return uses

    def _compiled_into(self, program: bytes) -> Iterator[Use]:
        """A compiler leaves each source's name, without its folder. Stripping leaves only texts."""
        names = [name for name in self.by_name if SOURCE.fullmatch(name)]
        words = set(_SOURCE_NAME.findall(program))
        named = [name for name in names if os.fsencode(name) in words]
        yield from (Use(frozenset(self.by_name[name])) for name in named)
        if b".symtab\0" in program if program.startswith(b"\x7fELF") else named:
            return
        files = sorted(file for name in names for file in self.by_name[name])
        texts = {file: _texts_in(file) for file in files}
        sought = sorted(set().union(*texts.values()))[: _MOST_SOUGHT // len(program)]
        present = {text for text in sought if text.encode() in program}
        for file, own in texts.items():
            # A text that another source has too, as an old copy does, may have come from there.
            alone = (
                (own & present).difference(*(texts[other] for other in files if other != file))
                if own & present
                else set()
            )
            is_in = alone and 2 * len(own & present) > len(own)
            yield Use(frozenset([file]), "" if is_in else "it is stripped of its sources' names")

    def _included(self, file: str) -> Iterator[Use]:
        conditions: list[bool] = []  # for each open #if, whether it is more than an include guard
        for line in _DIRECTIVE.finditer(_code_in(file)):
            if line["word"] == "if":
                conditions.append(not line["guard"])
            elif line["word"]:
                del conditions[-1:]
            elif found := self._meant(line["name"], file):
                # Without a folder, <math.h> is the system's as likely as the project's.
                is_ours = line["quote"] != "<" or "/" in line["name"]
                is_certain = is_ours and not any(conditions)
                yield Use(found, "" if is_certain else "the compiler's flags decide if it is used")

    def _meant(self, name: str, includer: str) -> frozenset[str]:
        files = self.by_name.get(os.path.basename(name), set())
        if (beside := os.path.normpath(os.path.join(os.path.dirname(includer), name))) in files:
            return frozenset([beside])
        end = os.sep + os.path.normpath(name).lstrip(f".{os.sep}")
        return frozenset(file for file in files if file.endswith(end))


def _code_in(file: str) -> str:
    """Read a source without the comments of C. Those of Fortran hide no line's start."""
    with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
        text = stream.read(_MOST_READ)
        if os.path.splitext(file)[1].lower().startswith(".f"):
            return text
        return _COMMENT_OR_TEXT.sub(lambda found: found[0] if found[0][0] == '"' else " ", text)
    return ""


def _texts_in(file: str) -> set[str]:
    """Give the pieces of a source's strings that a compiler keeps as they are."""
    lines = (line for line in _code_in(file).splitlines() if not _DIRECTIVE.match(line))
    quoted = (found[1] or found[2] or "" for line in lines for found in _QUOTED.finditer(line))
    pieces = (piece for text in quoted for piece in re.split(r"\\.", text))
    return {piece for piece in pieces if len(re.sub(r"%\S+|\s", "", piece)) >= _SHORTEST_TEXT}

"""Run a build, and find the line that the compiler blames if it fails."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..checks import InputError, Stopped
from ..core import supervisor
from ..core.locations import Location
from ..core.locks import turn_at_output
from . import commands

if TYPE_CHECKING:
    from .project import Build

_SEARCHED_BYTES, _SHOWN_CHARACTERS = 2**24, 4000
# file:12 or file(12), first in a line or after the words of rustc or CMake
_PLACE = re.compile(
    r"^(?:error.*\n *--> |CMake Error at |(?:\S*ld: )?)"
    r"((?:[A-Za-z]:[\\/])?\S[^:(\n]{0,300})[:(](\d+)\b.*",
    re.MULTILINE,
)
_COMPLAINT = re.compile(r"(?im)(?:^|: )(?:fatal )?error\b.*|undefined reference.*|\*\*\* \w.*")
_ENTERED = re.compile(r"Entering directory [`'](.*)'")


def run(build: Build, folder: str) -> None:
    """Run a build in its own time, and raise `Stopped` unless it succeeds."""
    overseer = supervisor.current
    seconds = build.timeout or max(overseer.build_timeout, build.least_timeout)
    advice = "If it needs longer, raise build-timeout."
    # The compiler of a killed build may still be at work, and holds this lock until it ends.
    turn = turn_at_output(
        os.path.realpath(f"{folder or '.'}/a build"), writing=True, is_inherited=True
    )
    with overseer.building(build.inputs), turn, tempfile.TemporaryFile() as log:
        try:
            commands.run_within(seconds, advice, build.words, folder, (None, log, log))
        except InputError as problem:
            raise InputError(f"the build {problem}", build.location) from None
        except Stopped as stopped:
            log.seek(max(0, log.tell() - _SEARCHED_BYTES))
            text, result = log.read().decode(errors="replace"), stopped.result
            text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)
            print(text[-_SHOWN_CHARACTERS:], end="")
            blamed = next(_complaints(text, build.words, folder), None)
            result.location, why = blamed or (build.location, "")
            result.message = f"the build failed: {why}{result.message}"
            result.evidence["in_build"] = True
            raise


def _complaints(text: str, words: Sequence[str], folder: str) -> Iterator[tuple[Location, str]]:
    """Yield each place in a build's output that has an error, with a line that says so."""
    places = list(_PLACE.finditer(text))
    # A compiler names files from its own folder, which make tells of or the command names.
    starts = [*reversed(_ENTERED.findall(text)), "", *re.split(r"[\s;&']+", shlex.join(words))]
    for place, end in zip(places, [*(each.start() for each in places[1:]), None], strict=False):
        is_aside = re.search(r"(?i): (warning|note|remark)\b", place[0])
        complaint = _COMPLAINT.search(text[place.start() : end].replace("CMake ", ""))
        if complaint and not is_aside:
            paths = (os.path.join(folder, start, place[1]) for start in starts)
            if file := next(filter(os.path.isfile, paths), None):
                why = f"{place[1]}:{place[2]}: {complaint[0].lstrip(': ')[:300]}\n"
                yield Location(os.path.abspath(file), int(place[2])), why

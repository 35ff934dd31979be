"""What `--target` names, and the files and statements that a campaign is about."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...checks import InputError, Result
from ...core.locations import Location
from ...core.phrases import did_you_mean
from ...core.syntax import PARSE_ERRORS
from ...runner.supervision import SpecRun
from . import languages
from .slips import slips_in
from .sources import MutableSource, Slip
from .statements import Computation

MAX_BYTES = 2**20  # of a target
CAUGHT, CRASHED, SURVIVED = "caught", "crashed", "survived"
NOT_COMPILED, NOT_KNOWN_TO_RUN = "did-not-compile", "not-known-to-run"

_PART = re.compile(r"(?P<file>.+?\.[\w+]+):(?P<part>.*)")
_LINES = re.compile(r"(\d+)(?:-(\d+))?")
_CLAIM = re.compile(rb"(?m)^\s*(from|import)\s+physverify\b|From physverify source:")


@dataclass
class Target:
    name: str  # from the root
    path: str
    source: MutableSource
    spans: list[range] = field(default_factory=list)  # the lines asked for, if not all
    is_named: bool = False  # by itself, and not through its folder or by default
    unreached: set[range] = field(default_factory=set)  # the lines of such statements

    def has(self, line: int) -> bool:
        return not self.spans or any(line in span for span in self.spans)

    @property
    def computations(self) -> list[Computation]:
        return [each for each in self.source.computations if any(map(self.has, each.lines))]

    def slips(self, computations: Sequence[Computation]) -> list[tuple[Slip, Computation]]:
        return [pair for pair in slips_in(self.source, computations) if self.has(pair[0].line)]


@dataclass
class Mutant:
    target: Target
    slip: Slip
    computation: Computation
    specs: Collection[SpecRun]  # that may run it
    is_known_to_run: bool = True
    outcome: str = SURVIVED
    result: Result | None = None  # that stopped it; or for a survivor, one that noticed
    is_felt: bool = False  # it changed a number that a check measured

    @property
    def lines(self) -> tuple[list[str], list[str]]:
        """The lines that the slip touches, as they were and as they became."""
        text, slip = self.target.source.text, self.slip
        start, end = text.rfind(b"\n", 0, slip.start) + 1, (text + b"\n").find(b"\n", slip.end)
        new = text[start : slip.start] + slip.text + text[slip.end : end]
        return _shown(text[start:end]), _shown(new)


class Aim(NamedTuple):
    """What the user asked to have mutated."""

    named: dict[str, Target]
    python: list[str] | None  # the files that are named or in a named folder; None by default
    compiled: list[str]  # those that are targets if the specs' builds use them


def aim_of(targets: Sequence[str], root: str, names: Sequence[str]) -> Aim:
    files = sorted(name for name in names if name.endswith(".py") or languages.is_compiled(name))
    named: dict[str, Target] = {}
    within: list[str] = []
    whole = set()
    for target in targets:
        split = None if os.path.exists(target) else _PART.fullmatch(target)
        path, part = (split["file"], split["part"]) if split else (target, None)
        if not os.path.exists(path):
            raise InputError(f"--target {target}: there is no such file; check the path")
        name = os.path.relpath(os.path.realpath(path), root)
        inside = "" if name == os.curdir else os.path.join(name, "")
        if name in files:
            if languages.is_compiled(name) and (missing := languages.missing_parsers()):
                raise InputError(f"--target {target}: {missing}")
            named[name] = named.get(name) or load(name, root, is_named=True)
            named[name].spans += [] if part is None else _spans(named[name], part, target)
            whole |= {name} if part is None else set()
        elif found := [each for each in files if each.startswith(inside) and part is None]:
            within += [each for each in found if not is_checking(os.path.join(root, each))]
        else:
            message = f"only Python, C, C++ and Fortran files in {root} can be mutated"
            raise InputError(f"--target {target}: {message}")
    for name in named.keys() & {*whole, *within}:
        named[name].spans.clear()
    wanted = list(dict.fromkeys([*named, *within])) if targets else files
    python = [name for name in wanted if name.endswith(".py")]
    return Aim(named, python if targets else None, list(filter(languages.is_compiled, wanted)))


def load(name: str, root: str, *, is_named: bool = False) -> Target:
    path = os.path.join(root, name)
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 2**20} MiB")
        with open(path, "rb") as stream:
            return Target(name, path, languages.read(name, stream.read()), is_named=is_named)
    except PARSE_ERRORS as problem:
        message = f"{name} cannot be mutated: {problem}; name other files with --target"
        raise InputError(message, Location(path, getattr(problem, "lineno", 1) or 1)) from None


def is_checking(path: str) -> bool:
    """Say whether a file is a spec, a test or their helper, whose physics is the claim."""
    if not os.path.isfile(path) or os.path.basename(path).startswith(("verify_", "test_")):
        return True
    with open(path, "rb") as stream:
        return bool(_CLAIM.search(stream.read(MAX_BYTES)))


def _spans(target: Target, part: str, given: str) -> list[range]:
    """Find the lines that follow a colon: one, a range of them, or those of a function."""
    if lines := _LINES.fullmatch(part):
        first, last, count = int(lines[1]), int(lines[2] or lines[1]), len(target.source.lines)
        if not 1 <= first <= min(last, count):
            count -= not target.source.lines[-1]
            raise InputError(f"--target {given}: give lines as FIRST-LAST, from 1 to {count}")
        return [range(first, last + 1)]
    wanted = "." + part.replace("::", ".")
    wanted = wanted.lower() if target.source.is_fortran else wanted
    found = [
        each.body if len(each.functions) == depth + 1 and each.body else each.lines
        for each in target.source.computations
        for depth in range(len(each.functions))
        if ("." + ".".join(each.functions[: depth + 1])).endswith(wanted)
    ]
    if not found:
        known = {name for each in target.source.computations for name in each.functions}
        hint = did_you_mean(wanted.rpartition(".")[2], sorted(known))
        message = f"no function of that name computes anything{hint}"
        if target.source.unparsed:
            message += "; part of the file did not parse"
        raise InputError(f"--target {given}: {message}; FILE:FIRST-LAST names lines")
    return list(dict.fromkeys(found))


def _shown(text: bytes) -> list[str]:
    return [line.removesuffix("\r") for line in text.decode(errors="replace").split("\n")]

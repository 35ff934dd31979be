"""The record of a kind, which validation, the schema, `run_*_checks` and the ratchet all read."""

import contextlib
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple

from ..checks import Result
from ..core.locations import Location, defined_at
from ..core.report import Report
from ..inputs.shapes import COMMAND, Shape, record
from ..user_code.functions import NamedCode, names_code
from . import KINDS
from .entry import Entry
from .strengths import Direction

Run = Callable[[], Report]


class Key(NamedTuple):
    """One key of a kind: what it may hold, and which way makes the check stricter."""

    shape: Shape
    direction: Direction
    default: Any = None  # None if it has none, or one that only the work needs to know
    is_required: bool = False
    refers_to: Literal["function", "value", ""] = ""  # what a `module:name` here stands for
    is_subject: bool = False  # it chooses what is tested, as any `module:name` does
    unless: str = ""  # a key that may take the place of this one, which is otherwise required


class Kind(NamedTuple):
    """One kind of check: its keys, and how an entry runs."""

    keys: Mapping[str, Key]
    # Refuses a faulty entry, and returns what runs it. None of the user's code runs before that.
    prepare: Callable[[Entry], Run]
    subject: str = ""  # the key that `run_*_checks` takes as its first argument
    severity: str = "high"  # of a failure, unless the entry gives its own
    # Names a result of `run_*_checks`, given the kind's name, as there is no entry to do so.
    name_result: Callable[[Result, str], None] = lambda result, kind: None
    runs_levels: bool = False  # a program, if it has no subject; so a build may have {n}
    fills_parameters: bool = False  # into its own texts; so a matrix only sets `parameters`
    # The keys that say what is run and how it is read, if a review compares the kind's answers.
    setup: Sequence[str] = ()
    # What the keys mean, in the manual's order. One row may name several, parted by spaces.
    meanings: Mapping[str, str] = {}

    def default(self, key: str) -> Any:
        return self.keys[key].default

    def shape(self, required: Mapping[str, Shape], optional: Mapping[str, Shape]) -> Shape:
        """Return the shape of an entry, which has these keys beside the kind's own."""
        keys = self.keys.items()
        needed = {name: key.shape for name, key in keys if key.is_required and not key.unless}
        others = {name: key.shape for name, key in keys if name not in needed}
        return record({**required, **needed}, {"build": COMMAND, **others, **optional})

    def prepared(self, entry: Entry) -> Run:
        """Prepare a validated entry, with a reference for each key that names the user's code."""
        references = {
            name: NamedCode(entry.fields[name], name, key.refers_to == "function")
            for name, key in self.keys.items()
            if key.refers_to and names_code(entry.fields.get(name))
        }
        for name, key in self.keys.items():
            if key.unless and (name in entry.fields) == (key.unless in entry.fields):
                raise entry.error(f"give one of {name} and {key.unless}")
        if self.fills_parameters:
            entry = entry._replace(filled=["here", "t_end", *entry.fields.get("parameters", ())])
        for each in entry.builds_for_each_level():
            if not self.runs_levels or self.subject in entry.fields:
                message = "the build is for each level, but this entry runs no command at levels"
                raise entry.error(f"{message}; move {shlex.join(each.words)} to one that does")
        run = self.prepare(entry._replace(code={**references, **entry.code}))
        if (build := entry.build()) and not build.is_for_each_level:
            entry.project.builds.append(build)
        builds_so_far = len(entry.project.builds)

        def run_when_built() -> Report:
            entry.project.get_ready(build, builds_so_far)
            entry.project.doubts.clear()
            report = run()
            for result in report.results[-1:]:
                result.message = "\n".join([result.message, *dict.fromkeys(entry.project.doubts)])
            subject = entry.code.get(self.subject) or references.get(self.subject)
            for result in (each for each in report.results if each.failed):
                result.solver = _start_of(subject, entry.project.folder)
            return report

        return run_when_built


def _start_of(function: object, folder: str) -> Location | None:
    """Find a function's `def`. One that a spec names is only read, as another process ran it."""
    if not isinstance(function, NamedCode):
        return defined_at(function)
    name = re.escape(re.split("[:.]", function.name)[-1]).encode()
    with contextlib.suppress(OSError), open(file := function.file(folder), "rb") as stream:
        lines = (k for k, line in enumerate(stream, 1) if re.match(rb"\s*def %b\(" % name, line))
        return next((Location(file, number) for number in lines), None)
    return None


def kind_named(name: str) -> Kind:
    kind: Kind = getattr(import_module(f".{KINDS[name]}.keys", __package__), name.upper())
    return kind

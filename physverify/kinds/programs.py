"""A program as a solver: build it once, run it with values as arguments, and read its output."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..checks import InputError
from ..user_code import commands
from ..user_code.programs import words_of
from ..user_code.solver_calls import Printed
from .entry import Entry
from .printouts import columns_of
from .sources import TABLE_KEYS, ValueSource

KEYS = {key: TABLE_KEYS[key] for key in ("command", "file", "table", "columns")}
KEYS["build"] = KEYS["command"]

_PLACEHOLDER = re.compile(r"\{\{|\}\}|(?<!\$)\{(\w+)\}")
_LAST_BUILD = "\0build"


class SolverProgram:
    def __init__(self, entry: Entry) -> None:
        self.entry, fields, python = entry, entry.fields, entry.around.python
        self.keys = {key: fields[key] for key in KEYS if key in fields and key != "build"}
        self.wanted: Collection[str] = ()
        with entry.blaming("command"):
            self.words = words_of(fields["command"], python) if "command" in fields else []
        with entry.blaming("build"):
            self.steps = words_of(fields["build"], python) if "build" in fields else None
        templates = [*self.words, fields.get("file", "")]
        found = (match[1] for word in templates for match in _PLACEHOLDER.finditer(word))
        self.placeholders = list(dict.fromkeys(filter(None, found)))

    def build(self) -> None:
        """Unless it was the last build of this spec: another may have replaced what it made."""
        around = self.entry.around
        if self.steps and around.produced.get(_LAST_BUILD) != self.steps:
            around.produced.clear()
            with self.entry.blaming("build"):
                commands.run(self.steps, around.folder)
            around.produced[_LAST_BUILD] = self.steps

    def __call__(self, values: Mapping[str, Any]) -> Printed:
        keys = dict(self.keys)
        if self.words:
            keys["command"] = [part for word in self.words for part in _filled(word, values)]
        if "file" in keys:
            keys["file"] = ",".join(_filled(keys["file"], values))
        entry = self.entry._replace(around=self.entry.around._replace(produced={}))
        with entry.blaming("command" if self.words else "file"):
            source = ValueSource(keys, entry)
            printed = Printed(columns_of(source, self.wanted))
        printed.notes = source.notes
        return printed


def _filled(word: str, values: Mapping[str, Any]) -> list[str]:
    """A vector that is a whole word becomes a word for each component."""

    def spelt(name: str) -> list[str]:
        if np.iscomplexobj(values[name]):
            raise InputError(
                "a program cannot be given complex numbers; write their parts as unknowns"
            )
        return list(map(repr, np.ravel(values[name]).tolist()))

    if (whole := _PLACEHOLDER.fullmatch(word)) and whole[1]:
        return spelt(whole[1])
    return [_PLACEHOLDER.sub(lambda m: ",".join(spelt(m[1])) if m[1] else m[0][0], word)]

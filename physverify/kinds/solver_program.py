"""A program as a solver: run it with values as its arguments, and read its output."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..checks import InputError
from ..user_code.solver_calls import Printed
from .entry import Entry
from .printouts import columns_of
from .sources import ValueSource

_PLACEHOLDER = re.compile(r"\{\{|\}\}|(?<!\$)\{(\w+)\}")


class SolverProgram:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        with entry.blaming("command"):
            self.words = entry.project.words(entry.fields.get("command"))
        templates = [*self.words, entry.fields.get("file", "")]
        found = (match[1] for word in templates for match in _PLACEHOLDER.finditer(word))
        self.placeholders = list(dict.fromkeys(filter(None, found)))

    def run(self, wanted: Collection[str], values: Mapping[str, Any]) -> Printed:
        """Run it with these values, though it ran with them before, and find the wanted columns."""
        fields = self.entry.fields
        keys = {key: fields[key] for key in ("table", "columns") if key in fields}
        if self.words:
            keys["command"] = [part for word in self.words for part in _filled(word, values)]
        if "file" in fields:
            keys["file"] = ",".join(_filled(fields["file"], values))
        project = dataclasses.replace(self.entry.project, outputs={}, recipes=[])
        entry = self.entry._replace(project=project)
        with entry.blaming("command" if self.words else "file"):
            source = ValueSource(keys, entry)
            printed = Printed(columns_of(source, wanted))
        printed.notes = source.notes
        return printed


def _filled(word: str, values: Mapping[str, Any]) -> list[str]:
    """Fill in a word's placeholders. A vector that is a whole word gives one for each component."""

    def spelt(name: str) -> list[str]:
        if np.iscomplexobj(values[name]):
            raise InputError(
                "a program cannot be given complex numbers; write their parts as unknowns"
            )
        return list(map(repr, np.ravel(values[name]).tolist()))

    if (whole := _PLACEHOLDER.fullmatch(word)) and whole[1]:
        return spelt(whole[1])
    return [_PLACEHOLDER.sub(lambda m: ",".join(spelt(m[1])) if m[1] else m[0][0], word)]

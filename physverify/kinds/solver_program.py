"""A program as a solver: run it with values as its arguments, and read its output."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ..checks import InputError
from ..core import supervisor
from ..core.placeholders import PLACEHOLDER
from ..user_code.solver_calls import Printed
from .entry import Entry
from .printouts import columns_of, fields_apart
from .sources import ValueSource


class SolverProgram:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        with entry.blaming("command"):
            self.words = entry.project.words(entry.fields.get("command"))
        self.builds = entry.builds_for_each_level()
        if self.builds:  # the search for a cause builds in another process
            supervisor.current.after_searches.append(entry.project.forget_last_build)
        templates = [*self.words, entry.fields.get("file", "")]
        templates += (word for build in self.builds for word in build.words)
        found = (match[1] for word in templates for match in PLACEHOLDER.finditer(word))
        self.placeholders = list(dict.fromkeys(filter(None, found)))

    def run(
        self, wanted: Collection[str], values: Mapping[str, Any], axes: Sequence[str] = ()
    ) -> Printed:
        """Run it with these values, though it ran with them before, and find the wanted columns.

        With `axes`, each of the other names may have coordinates of its own.
        """
        fields = self.entry.fields
        keys = {key: fields[key] for key in ("table", "columns") if key in fields}
        for build in self.builds:
            self.entry.project.build(build._replace(words=_all_filled(build.words, values)))
        if self.words:
            keys["command"] = _all_filled(self.words, values)
        if "file" in fields:
            keys["file"] = ",".join(_filled(fields["file"], values))
        project = dataclasses.replace(self.entry.project, outputs={}, recipes=[])
        entry = self.entry._replace(project=project)
        with entry.blaming("command" if self.words else "file"):
            source = ValueSource(keys, entry)
            apart = axes and fields_apart(source, axes, [k for k in wanted if k not in axes])
            printed = Printed(apart or columns_of(source, wanted))
        printed.notes = source.notes
        return printed


def _all_filled(words: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    return [part for word in words for part in _filled(word, values)]


def _filled(word: str, values: Mapping[str, Any]) -> list[str]:
    """Fill in a word's placeholders. A vector that is a whole word gives one for each component."""

    def spelt(name: str) -> list[str]:
        if np.iscomplexobj(values[name]):
            raise InputError(
                "a program cannot be given complex numbers; write their parts as unknowns"
            )
        return list(map(repr, np.ravel(values[name]).tolist()))

    if (whole := PLACEHOLDER.fullmatch(word)) and whole[1]:
        return spelt(whole[1])
    return [PLACEHOLDER.sub(lambda m: ",".join(spelt(m[1])) if m[1] else m[0][0], word)]

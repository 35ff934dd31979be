"""Get values from the spec itself, a file, a function or a command."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..inputs.contents import Contents, in_file, in_values
from ..user_code import functions
from ..user_code.programs import words_of
from .entry import Surroundings

_PRINTED = "the command's output"


def prepare(keys: Mapping[str, Any], around: Surroundings) -> Callable[[], Contents]:
    if "values" in keys:
        return lambda: in_values(keys["values"])
    file = os.path.normpath(os.path.join(around.folder, keys["file"])) if "file" in keys else None
    from ..user_code import commands

    if file and not keys.keys() & {"command", "call"}:
        return partial(_read_when_whole, file)
    words = words_of(keys["command"], around.python) if "command" in keys else None

    def call() -> Any:
        return around.in_project(functions.returned, around.folder, keys["call"], keys.get("args"))

    def produce() -> Contents:
        if file:
            write = partial(commands.run, words, around.folder) if words else call
            with commands.freshly_written(file, write):
                return in_file(file)
        if not words:
            return in_values(call())
        with commands.printed_by(words, around.folder) as printed:
            return in_file(printed, _PRINTED)

    def produce_once() -> Contents:
        """Until another run writes the same file, from which arrays are read only when needed."""
        run = json.dumps([words, keys.get("call"), keys.get("args")])
        place = os.path.realpath(file) if file else run
        if around.produced.get(place, [None])[0] != run:
            around.produced.pop(place, None)
            around.produced[place] = run, produce()
        contents: Contents = around.produced[place][1]
        return contents

    return produce_once


def _read_when_whole(file: str) -> Contents:
    from ..core.locks import turn_at_output

    with turn_at_output(os.path.realpath(file), writing=False):
        return in_file(file)

"""Get values from the spec itself, a file, a function or a command."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from . import user_code
from .contents import Contents, in_file, in_values
from .entry import Surroundings

_PRINTED = "the command's output"


def prepare(keys: Mapping[str, Any], around: Surroundings) -> Callable[[], Contents]:
    if "values" in keys:
        return lambda: in_values(keys["values"])
    file = os.path.normpath(os.path.join(around.folder, keys["file"])) if "file" in keys else None
    if file and not keys.keys() & {"command", "call"}:
        return lambda: in_file(file)
    from . import commands

    words = commands.words_of(keys["command"], around.python) if "command" in keys else None

    def call() -> Any:
        return around.in_project(user_code.returned, around.folder, keys["call"], keys.get("args"))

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
        key = json.dumps([file, words, keys.get("call"), keys.get("args")])
        if key not in around.produced:
            around.produced[key] = produce()
        contents: Contents = around.produced[key]
        return contents

    return produce_once

"""The one way in which a kind runs the user's code: a function, a command or a build."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..checks import InputError, Stopped
from ..core.raised import from_exception
from .functions import NamedCode, call_with_code, returned

if TYPE_CHECKING:
    from ..inputs.contents import Contents


class Recipe(NamedTuple):
    """How to get some output: by a command or a function, or from a file that one may write."""

    words: Sequence[str] = ()
    function: str | None = None
    args: Any = None
    file: str | None = None


@dataclass
class Project:
    """The folder and the interpreter of one spec's code, and what that code has given so far."""

    folder: str = ""  # that paths and module names resolve from
    python: str | None = None  # the project's interpreter, if it is not ours
    is_direct: bool = False  # the caller is in Python, and gets the exceptions of its own code
    outputs: dict[str, tuple[str, Contents]] = field(default_factory=dict)  # place -> run, output
    last_build: Sequence[str] = ()

    def call(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function of ours under the project's interpreter, with the user's code in hand.

        Each `NamedCode` among the arguments, or among the values of one, becomes what it names.
        The rest, and the result, must be JSON's types, NumPy's floats, results or our modules.
        """
        folder = os.path.abspath(self.folder)
        if self.python:
            from .project_python import call_under

            return call_under(self.python, folder, work, arguments)
        try:
            return call_with_code(folder, work, arguments)
        except Exception as problem:
            if self.is_direct or isinstance(problem, InputError):
                raise
            raise Stopped(from_exception(problem)) from None

    def words(self, command: str | Sequence[object] | None) -> list[str]:
        """Split a command into its words, of which there are none if it is not given."""
        if command is None:
            return []
        from .programs import words_of

        return words_of(command, self.python)

    def build(self, words: Sequence[str]) -> None:
        """Run a build, unless it was the last one: another may have replaced what it made."""
        if words and words != self.last_build:
            from .commands import run

            self.outputs.clear()
            self.last_build = ()
            run(words, self.folder)
            self.last_build = words

    def output(self, recipe: Recipe) -> Contents:
        """Return a recipe's output, running it only once for all the entries that share it.

        It runs again after another recipe has written the same file, from which arrays are read
        only when they are needed.
        """
        from ..core.locks import turn_at_output
        from ..inputs.contents import in_file

        file = recipe.file and os.path.normpath(os.path.join(self.folder, recipe.file))
        if file and not (recipe.words or recipe.function):
            with turn_at_output(os.path.realpath(file), writing=False):
                return in_file(file)
        run = json.dumps([recipe.words, recipe.function, recipe.args])
        place = os.path.realpath(file) if file else run
        if place not in self.outputs or self.outputs[place][0] != run:
            self.outputs.pop(place, None)
            self.outputs[place] = run, self._produce(recipe, file)
        return self.outputs[place][1]

    def _produce(self, recipe: Recipe, file: str | None) -> Contents:
        from ..inputs.contents import in_file, in_values
        from . import commands

        run: Callable[[], Any] = partial(commands.run, recipe.words, self.folder)
        if recipe.function:
            run = partial(self.call, returned, NamedCode(recipe.function), recipe.args)
        if file:
            with commands.freshly_written(file, run):
                return in_file(file)
        if recipe.function:
            return in_values(run())
        with commands.printed_by(recipe.words, self.folder) as printed:
            return in_file(printed, "the command's output")

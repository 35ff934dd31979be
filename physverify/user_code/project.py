"""The one way in which a kind runs the user's code: a function, a command or a build."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..checks import InputError, Stopped
from ..core import supervisor
from ..core.locations import Location
from ..core.phrases import PRINTED
from ..core.program_files import program_at
from ..core.raised import from_exception
from .functions import NamedCode, call_with_code, returned

if TYPE_CHECKING:
    from ..inputs.contents import Contents
    from .launches import PrivateRun


class Recipe(NamedTuple):
    """How to get some output: by a command or a function, or from a file that one may write."""

    words: Sequence[str] = ()
    function: str | None = None
    args: Any = None
    file: str | None = None


class Build(NamedTuple):
    """A command that makes what checks run or read."""

    words: Sequence[str]
    location: Location | None = None
    inputs: Sequence[str] = ()  # globs of what it reads, if they are declared
    timeout: float | None = None  # if it has one of its own
    least_timeout: float = 0.0  # its entry's, which may have been chosen with the build in mind
    names: Sequence[str] = ()  # that its entry fills in for each run, beside those of a level

    @property
    def is_for_each_level(self) -> bool:
        used = re.findall(r"(?<![${])\{(\w+)\}", " ".join(self.words))
        return not {"n", "n_steps", "h", *self.names}.isdisjoint(used)


@dataclass
class Project:
    """The folder and the interpreter of one spec's code, and what that code has given so far."""

    folder: str = ""  # that paths and module names resolve from
    python: str | None = None  # the project's interpreter, if it is not ours
    is_direct: bool = False  # the caller is in Python, and gets the exceptions of its own code
    outputs: dict[str, tuple[str, Contents]] = field(default_factory=dict)  # place -> run, output
    writers: dict[str, Recipe] = field(default_factory=dict)  # file -> what last wrote it
    recipes: list[Recipe] = field(default_factory=list)  # of all the entries, in their order
    first_build: Build | None = None  # at the top of the spec
    build_timeout: float | None = None  # there too
    builds: list[Build] = field(default_factory=list)  # of the entries so far, but for levels
    built: dict[tuple[str, ...], Exception | None] = field(default_factory=dict)  # -> its failure
    first_run: supervisor.Built | None = None  # of a build
    last_build: Sequence[str] = ()
    has_commands: bool = False
    runs: list[PrivateRun] = field(default_factory=list)  # which entries share
    doubts: list[str] = field(default_factory=list)  # that what the running entry tests is new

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

        self.has_commands = True
        return words_of(command, self.python)

    def get_ready(self, own: Build | None, builds_so_far: int) -> None:
        """Run all the spec's builds, as any may make what an entry uses, and then the entry's own.

        An entry with none takes the nearest before it. One with its own can do without later ones.
        """
        if self._is_built_already:
            return
        if self.has_commands or any(each.function and each.file for each in self.recipes):
            supervisor.current.take_turn()
        top = self.first_build
        builds = [top, *self.builds] if top and not top.is_for_each_level else self.builds
        before = builds[: builds_so_far + len(builds) - len(self.builds)]
        for build in builds:
            if tuple(build.words) not in self.built or self.built[tuple(build.words)]:
                try:
                    self.build(build)  # which raises again if it has failed
                except (Stopped, InputError):
                    if not own or build in before:
                        raise
        if not (own and own.is_for_each_level):
            for build in before[-1:] or builds[:1]:
                self.build(build)

    @property
    def _is_built_already(self) -> bool:
        """A check in Python may hold several entries, and so a repeat of it has to build again."""
        return supervisor.current.is_repeat and not self.is_direct

    def forget_last_build(self) -> None:
        self.last_build = ()

    def build(self, build: Build) -> None:
        """Run a build, unless it was the last one: another may have replaced what it made."""
        if failure := self.built.get(key := tuple(build.words)):
            raise Stopped(replace(failure.result)) if isinstance(failure, Stopped) else failure
        if build.words != self.last_build:
            from . import builds

            self.outputs.clear()
            self.last_build = ()
            self.first_run = self.first_run or supervisor.Built.now(" ".join(build.words))
            try:
                builds.run(build._replace(timeout=build.timeout or self.build_timeout), self.folder)
            except (Stopped, InputError) as problem:
                self.built[key] = problem
                raise
            self.built[key], self.last_build = None, build.words

    def refuse_stale(self, words: Sequence[str]) -> None:
        """Raise `Stopped` if a command's program is older than its source, after any build."""
        if words and not self._is_built_already:
            from .staleness import refuse_stale

            self.doubts += refuse_stale(
                words, self.folder, supervisor.current.built or self.first_run
            )

    def output(self, recipe: Recipe) -> Contents:
        """Return a recipe's output, running it only once for all the entries that share it.

        It runs again after another recipe has written the same file, from which arrays are read
        only when they are needed.
        """
        from ..core.locks import turn_at_output
        from ..inputs.contents import in_file

        file = recipe.file and os.path.normpath(os.path.join(self.folder, recipe.file))
        run = json.dumps([recipe.words, recipe.function, recipe.args])
        place = os.path.realpath(file) if file else run
        if file and not (recipe.words or recipe.function):
            maker = self.maker_of(place, recipe)
            if maker and self.writers.get(place) != maker:
                return self.output(maker)
            if not maker:
                self.doubts += supervisor.current.have_made(place)
            with turn_at_output(place, writing=False):
                if not maker:
                    supervisor.current.will_read(place)
                return in_file(file)
        if place not in self.outputs or self.outputs[place][0] != run:
            self.outputs.pop(place, None)
            self.writers.pop(place, None)
            self.outputs[place] = run, self._produce(recipe, file)
            self.writers[place] = recipe
        else:
            self.refuse_stale(recipe.words)  # for its doubts, which hold for this entry too
        return self.outputs[place][1]

    def maker_of(self, place: str, reader: Recipe | None = None) -> Recipe | None:
        """Find what writes a file that is only read: the nearest recipe before, or else after."""
        position = next((i for i, each in enumerate(self.recipes) if each is reader), 0)
        for each in (*reversed(self.recipes[:position]), *self.recipes[position:]):
            is_writer = each.words or each.function
            if is_writer and os.path.realpath(os.path.join(self.folder, each.file or "")) == place:
                return each
        return None

    def _produce(self, recipe: Recipe, file: str | None) -> Contents:
        from ..inputs.contents import in_file, in_values
        from . import commands, outputs

        if recipe.words or file:
            supervisor.current.take_turn()
        # Without a build here, another spec's may be what makes the program.
        for word in () if self.built else recipe.words:
            path = os.path.join(self.folder, word)
            if program := program_at(path):
                supervisor.current.will_read(os.path.abspath(program))
            elif word is recipe.words[0] and not os.path.exists(path):
                for name in (path, f"{path}.exe") if os.name == "nt" else (path,):
                    supervisor.current.will_read(os.path.abspath(name))
        self.refuse_stale(recipe.words)
        run: Callable[[], Any] = partial(commands.run, recipe.words, self.folder)
        if recipe.function:
            run = partial(self.call, returned, NamedCode(recipe.function), recipe.args)
        if file:
            with outputs.freshly_written(file, run):
                return in_file(file)
        if recipe.function:
            return in_values(run())
        with commands.printed_by(recipe.words, self.folder) as printed:
            return in_file(printed, PRINTED)

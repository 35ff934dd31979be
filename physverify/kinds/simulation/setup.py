"""How an entry, or one of its variants, is run: its parameters, commands and decks at a level."""

import math
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from ...checks import InputError
from ...core.phrases import did_you_mean, listed
from ...core.placeholders import PLACEHOLDER
from ...formulas.formula import CONSTANTS, Formula, evaluate, parse
from ...inputs.documents import Path
from ...user_code.functions import NamedCode
from ...user_code.launches import Launch
from ...user_code.programs import words_of
from ...user_code.project import Build
from ..entry import Entry

Values = dict[str, Any]  # a number or a word for each name

MOST_DECK_FILES, LARGEST_TEMPLATE = 20_000, 2**26  # a larger file is copied as it is
_WAYS_TO_RUN = ("command", "commands", "function")
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]|\0{4}")
_WHOLE = 1e-12  # n/3*3 is this near to a whole number


class RunSetup:
    def __init__(self, entry: Entry, variant: str | None = None) -> None:
        self.entry, self.variant = entry, variant
        self.changes = entry.fields["same"][variant] if variant is not None else {}
        self.fields = _merged(entry.fields, self.changes)
        self.here = os.path.abspath(entry.project.folder)
        if sum(key in self.fields for key in _WAYS_TO_RUN) != 1:
            raise self.error("give one of command, commands and function")
        for key in ("args", "options"):
            if key in (self.fields if variant is None else self.changes) and not self.function:
                raise self.error("this goes with function", key)
        self.levels: list[int | None] = [*sorted(set(entry.fields.get("ns", ())))] or [None]
        self.formulas = self._formulas()
        self.commands = list(self._commands())
        self.builds = self._builds()
        self.in_decks: set[str] = set()  # the names that were found there so far
        for level in self.levels:  # which refuses what is unknown, before anything runs
            self._texts(self.values(level))

    def path(self, key: str = "") -> Path:
        """Give the place in the entry where a key is written for this setup."""
        is_own = self.variant is not None and (key in self.changes or not key)
        return (*(("same", str(self.variant)) if is_own else ()), *([key] if key else []))

    def error(self, message: str, key: str = "", *inner: str | int) -> InputError:
        return self.entry.error(message, *self.path(key), *inner)

    @property
    def function(self) -> Any:
        if "function" in self.changes:
            return NamedCode(self.changes["function"], "same")
        return self.entry.code["function"] if "function" in self.fields else None

    def label(self, level: int | None) -> str:
        return self.variant or ("" if level is None else f"n = {level}")

    def _formulas(self) -> dict[str, Formula]:
        """Find the parameters that are formulas, each after those that it uses."""
        written = dict(self.fields.get("parameters", {}))
        if reserved := written.keys() & ({"here", "n"} if "ns" in self.fields else {"here"}):
            raise self.error("this name is taken; choose another", "parameters", min(reserved))
        own = {key: self.fields[key] for key in ("t_end", "h") if key in self.fields}
        written = {**({"h": "1/n"} if "ns" in self.fields else {}), **written, **own}
        known, formulas = {*written, *CONSTANTS, *(["n"] if "ns" in self.fields else [])}, {}
        for name, value in written.items():
            try:
                formula = parse(value)
                if unknown := set(formula.names) - known or set(formula.names) & {name}:
                    raise InputError(f"{min(unknown)} has no value")
                formulas[name] = formula
            except InputError as problem:  # a parameter may be a word
                if name in own:
                    raise self.error(str(problem), name) from None
        try:
            order = list(
                TopologicalSorter({k: f.names for k, f in formulas.items()}).static_order()
            )
        except CycleError as cycle:
            message = f"{listed(cycle.args[1][1:])} are given by each other; break the circle"
            raise self.error(message, "parameters") from None
        return {name: formulas[name] for name in order if name in formulas}

    def values(self, level: int | None) -> Values:
        values = {**self.fields.get("parameters", {}), **({} if level is None else {"n": level})}
        for name, formula in self.formulas.items():
            place = (
                (name,) if name in ("t_end", "h") and name in self.fields else ("parameters", name)
            )
            if words := [each for each in formula.names if not is_number(values.get(each, 0))]:
                if formula.root.kind != "name":
                    raise self.error(f"{words[0]} is a word, and no number", *place)
                values[name] = values[words[0]]
            elif type(values.get(name)) is not int:  # a seed may have more digits than a float
                if not math.isfinite(number := float(evaluate(formula, values))):
                    raise self.error(f"it is {number}; make it a finite number", *place)
                is_whole = abs(number - round(number)) <= _WHOLE * abs(number) < 1
                values[name] = round(number) if is_whole else number
        return values | {"here": self.here}

    def filled(self, text: Any, values: Values, key: str) -> str:
        def spelt(match: re.Match[str]) -> str:
            if match[1] and match[1] not in values:
                message = f"{match[0]} has no value{did_you_mean(match[1], values)}"
                remedy = "give ns" if match[1] == "n" else "give it under parameters"
                raise self.error(f"{message}; {remedy}, or write {{{{ for a brace", key)
            return _spelt(values[match[1]]) if match[1] else match[0][0]

        return PLACEHOLDER.sub(spelt, _spelt(text))

    def _commands(self) -> Iterator[list[str]]:
        single = [self.fields["command"]] if "command" in self.fields else []
        with self.entry.blaming(*self.path("command" if single else "commands")):
            for command in self.fields.get("commands", single):
                yield words_of(command, self.entry.project.python)

    def _builds(self) -> list[Build]:
        """List the builds that come before each run, as against once for the spec."""
        own = self.entry.build(*self.path("build")[:-1]) if "build" in self.changes else None
        return [own] if own else self.entry.builds_for_each_level()

    def builds_at(self, values: Values) -> list[Build]:
        return [
            build._replace(words=[self.filled(word, values, "build") for word in build.words])
            for build in self.builds
        ]

    def arguments(self, values: Values) -> Values:
        """Give the values that a function takes, by our names for them."""
        args = self.fields.get("args", ["n"] if "n" in values else [])
        names = list(args.values() if isinstance(args, Mapping) else args)
        for name in (name for name in names if name not in values):
            message = f"we have no value for {name}{did_you_mean(name, values)}"
            raise self.error(f"{message}; the names are {listed(values, 40)}", "args")
        return {name: values[name] for name in names}

    def files(self, values: Values) -> list[str]:
        written = self.fields.get("file", [])
        patterns = [written] if isinstance(written, str) else written
        return [self._inside(self.filled(each, values, "file"), "file") for each in patterns]

    def _inside(self, name: str, key: str) -> str:
        if os.path.isabs(name) or os.path.normpath(name).split(os.sep)[0] == os.pardir:
            raise self.error(f"{name} must be inside the run's folder; write it from there", key)
        return os.path.normpath(name)

    def _texts(self, values: Values) -> tuple[list[list[str]], dict[str, str], dict[str, str]]:
        """Fill in the commands, the variables, and the decks' names with their sources."""
        key = "command" if "command" in self.fields else "commands"
        commands = [[self.filled(word, values, key) for word in words] for words in self.commands]
        env = {
            k: self.filled(text, values, "env") for k, text in self.fields.get("env", {}).items()
        }
        decks = {
            self._inside(self.filled(name, values, "deck"), "deck"): self.filled(at, values, "deck")
            for name, at in _by_name(self.fields.get("deck", {})).items()
        }
        self.builds_at(values), self.files(values)
        if self.function:
            self.arguments(values)
        return commands, env, decks

    def launch(self, level: int | None) -> Launch:
        """Describe the run at a level. Its builds must be done, as they may make a deck."""
        values = self.values(level)
        commands, env, sources = self._texts(values)
        decks = dict(islice(self._decks(sources, values), MOST_DECK_FILES + 1))
        if len(decks) > MOST_DECK_FILES:
            raise self.error(
                f"it has over {MOST_DECK_FILES:,} files; use {{here}} for data", "deck"
            )
        stdin = None
        if "stdin" in self.fields:
            stdin = os.path.normpath(self.filled(self.fields["stdin"], values, "stdin"))
            if stdin not in decks:
                raise self.error(f"{stdin} is not among the decks; list it under deck", "stdin")
        self._require_matrix_used()
        for words in commands:
            beside = os.path.normpath(os.path.join(self.here, words[0]))
            if os.path.normpath(words[0]) in decks:
                words[0] = os.path.join(os.curdir, os.path.normpath(words[0]))
            elif shutil.which(beside) or os.path.dirname(words[0]):
                words[0] = beside
        builds = [build.words for build in self.builds_at(values)] or [
            self.entry.project.last_build
        ]
        call = [self.function, self.fields.get("args"), self.fields.get("options")]
        call_words = repr([*call, self.arguments(values)]) if self.function else ""
        return Launch(commands, env, stdin, decks, builds, call_words)

    def _require_matrix_used(self) -> None:
        others = {k: v for k, v in self.entry.fields.items() if k not in ("matrix", "name")}
        others["parameters"] = list(others.get("parameters", {}).values())
        used = {*re.findall(r"\w+", repr(others)), *self.in_decks}
        for name in self.entry.fields.get("matrix", ()) if self.variant is None else ():
            if name not in used:
                remedy = f"write {{{name}}} in the command, or @{name}@ in a deck"
                raise self.error(
                    f"nothing uses it, so each value tests the same; {remedy}", "matrix", name
                )

    def _decks(self, sources: Mapping[str, str], values: Values) -> Iterator[tuple[str, Any]]:
        for name, source in sources.items():
            if not os.path.exists(whole := os.path.join(self.here, source)):
                raise self.error(f"there is no {source}; a path is from the spec's folder", "deck")
            if os.path.isfile(whole):
                yield name, self._deck(whole, values)
            for folder, inner, files in os.walk(whole, followlinks=True):
                inner[:] = sorted(each for each in inner if not each.startswith("."))
                inside = os.path.normpath(os.path.join(name, os.path.relpath(folder, whole)))
                yield f"{inside}/", folder
                for file in sorted(files):
                    if os.path.isfile(path := os.path.join(folder, file)):
                        yield os.path.normpath(os.path.join(inside, file)), self._deck(path, values)

    def _deck(self, file: str, values: Values) -> bytes | str:
        """Give a deck's content if it has names to replace, and otherwise its path."""
        try:
            with open(file, "rb") as stream:
                content = stream.read() if os.path.getsize(file) <= LARGEST_TEMPLATE else b""
        except OSError as problem:
            raise self.error(f"cannot read {file}: {problem.strerror}", "deck") from None
        if _BINARY.search(content):
            return file
        spelt = {f"@{name}@".encode(): _spelt(value).encode() for name, value in values.items()}
        names = re.compile(b"|".join(map(re.escape, spelt)))
        if not (found := names.findall(content)) and names.search(content.replace(b"\0", b"")):
            raise self.error(f"{os.path.basename(file)} is in UTF-16; save it as UTF-8", "deck")
        self.in_decks.update(each.decode().strip("@") for each in found)
        return names.sub(lambda match: spelt[match[0]], content) if found else file


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _spelt(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _by_name(deck: Any) -> dict[str, str]:
    """Map each deck's name in the run's folder to its source."""
    if isinstance(deck, Mapping):
        return dict(deck)
    sources = [deck] if isinstance(deck, str) else deck
    return {os.path.basename(os.path.normpath(source)): source for source in sources}


def _merged(fields: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    replaced = _WAYS_TO_RUN if changes.keys() & set(_WAYS_TO_RUN) else ()
    merged = {key: value for key, value in fields.items() if key not in replaced}
    for key, value in changes.items():
        old = _by_name(merged.get(key, {})) if key == "deck" else merged.get(key)
        are_mappings = isinstance(value, Mapping) and isinstance(old, Mapping)
        merged[key] = {**old, **value} if are_mappings else value  # type: ignore[dict-item]
    return merged

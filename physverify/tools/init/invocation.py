"""Turn a command, as it is typed in the project, into one that works in a folder of its own."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...checks import InputError
from ...user_code.programs import split_words, words_of

_LAUNCHER = re.compile(r"mpirun|mpiexec|orterun|[sa]run|jsrun|env|nice|time")
_CODE = re.compile(r"(?i).*\.(py|jl|sh|m|r|pl|so|o|a|mod|[ch](c|pp|xx)?|cu|f(or|\d\d)?)")
_NO_DECK = re.compile(r"(?i)\.|verify_|(gnu)?makefile|cmake|readme|licen[sc]e")
# What well-known programs open without being told.
_USUAL_DECK = re.compile(
    r"(?i)inputs?(\.(nml|txt|dat|ini|in))?|namelist(\.input)?|fort\.5|flash\.par|pluto\.ini"
    r"|incar|poscar|potcar|kpoints"
)
_PATH = re.compile(r"[\w.+-][\w./+-]*(?<!\.)")
_LARGEST_TEXT, _LARGEST_PROGRAM = 2**20, 2**28  # bytes that are searched for the names of files
_SHORTEST_NAME = 5  # any program holds shorter ones by chance


@dataclass
class Invocation:
    """A command with what it needs. Every source is a path from the current folder."""

    words: list[str]
    env: dict[str, str]
    stdin: str | None
    decks: dict[str, str] = field(default_factory=dict)  # a name in the run's folder -> its source
    in_place: list[int] = field(default_factory=list)  # the words that name the project's code
    folders: list[str] = field(default_factory=list)  # that must be there for its output
    build: str = ""  # as it was given

    @classmethod
    def of(cls, command: str, build: str) -> "Invocation":
        """Split a command, and take off what a shell would: variables, `< deck` and `> log`."""
        try:
            words, env, ends = split_words(command), {}, {}
        except ValueError as problem:
            raise InputError(f"--command cannot be split into words: {problem}") from None
        while words and re.match(r"\w+=", words[0]):
            name, _, env[name] = words.pop(0).partition("=")
        while len(words) > 2 and words[-2] in ("<", ">"):
            *words, sign, ends[sign] = words
        try:
            words_of(shlex.join(words), None)
        except InputError as problem:
            raise InputError(f"--command: {problem}") from None
        return cls(words, env, ends.get("<"), build=build)

    @property
    def program(self) -> str:
        """Give the word that names the program, which may come after `mpirun` or the like."""
        first, *others = self.words
        if not _LAUNCHER.match(os.path.basename(first)):
            return first
        programs = (w for w in others if "=" not in w and ("/" in w or shutil.which(w)))
        return next((w for w in programs if is_code(w) or not os.path.exists(w)), first)

    def find_files(self) -> None:
        """Sort the files that the words name into code and decks, and add those that they name."""
        for index, word in enumerate(self.words):
            key, sign, path = word.rpartition("=")
            if not index or is_code(path):
                self.in_place += [index] * (os.path.isfile(path) and is_own(path))
            elif os.path.exists(path) and is_own(path) and not _holds_the_project(path):
                self.words[index] = key + sign + self._add(path)
            elif is_inside(folder := os.path.dirname(path)) and os.path.isdir(folder):
                self.folders.append(os.path.normpath(folder))
        if self.stdin:
            if not os.path.isfile(self.stdin):
                raise InputError(f"there is no file {self.stdin}; check --command")
            self.stdin = self._add(self.stdin)
        code = [self.words[index].rpartition("=")[2] for index in self.in_place]
        texts = [_head(file, _LARGEST_PROGRAM) for file in code]
        for name in sorted(filter(_may_be_a_deck, os.listdir())):
            is_held = len(name) >= _SHORTEST_NAME and any(os.fsencode(name) in t for t in texts)
            if is_held or (_USUAL_DECK.fullmatch(name) and not self.decks):
                self._add(name, name)

    def _add(self, source: str, name: str | None = None) -> str:
        """Add a deck, with the files that it names, and give its name in the run's folder."""
        source = os.path.relpath(source)
        if name is None:
            name = os.path.basename(source)
            if self.decks.get(name, source) != source or os.path.isdir(source):
                name = source if is_inside(source) else f"{len(self.decks)}_{name}"
        if name not in self.decks:
            self.decks[name] = source
            uncommented = re.sub(r"[#!].*", "", _text(source))
            for path, found in _named_in(uncommented, ["", os.path.dirname(source)]):
                self._add(found, path)
        return name

    def add_named_in(self, complaint: str) -> bool:
        """Add the files and folders that a failed run spoke of, and tell whether any is new."""
        before = len(self.decks), len(self.folders)
        beside = (os.path.dirname(each) for each in (self.program, *self.decks.values()))
        for path, found in _named_in(complaint, ["", *filter(is_inside, beside)]):
            self._add(found, path)
        # A failed run also names its own sources, as in "At line 9 of file src/main.f90".
        for folder in (os.path.dirname(x) for x in _PATH.findall(complaint) if not is_code(x)):
            known = [*self.folders, *self.decks, *map(os.path.dirname, self.decks)]
            if (
                is_inside(folder)
                and os.path.isdir(folder)
                and os.path.normpath(folder) not in known
            ):
                self.folders.append(os.path.normpath(folder))
        return (len(self.decks), len(self.folders)) != before

    def without(self, outputs: Iterable[str]) -> "Invocation":
        """Leave out some decks, and keep only the folders that they need."""
        decks, folders = dict(self.decks), list(self.folders)
        for name in outputs:
            folders.append(name if os.path.isdir(decks.pop(name)) else os.path.dirname(name))
        return replace(self, decks=decks, folders=[*filter(None, folders)])

    def blanks(self) -> set[str]:
        """List the names that are to be filled in: `{name}` in the command, `@name@` in a deck."""
        texts = [self.build, *self.words, *self.env.values()]
        typed = re.findall(r"(?<![${])\{(\w+)\}", " ".join(texts))
        files = list(self.decks.values())
        files += [os.path.join(at, n) for top in files for at, _, ns in os.walk(top) for n in ns]
        in_decks = (re.findall(r"(?<!\w)@([A-Za-z]\w*)@(?!\w)", _text(file)) for file in files)
        return {*typed, *(name for names in in_decks for name in names)} - {"here"}

    def keys(self, here: str) -> dict[str, Any]:
        """Give the keys of an entry whose spec is in this folder."""
        words = list(self.words)
        for index in self.in_place:
            key, sign, path = words[index].rpartition("=")
            path = os.path.relpath(path, here)
            start = "{here}/" if index else "" if os.path.dirname(path) else "./"
            words[index] = key + sign + start + path
        command = " ".join(
            w if re.fullmatch(r"[\w@%+=:,./{}-]+", w) else shlex.quote(w) for w in words
        )
        keys: dict[str, Any] = {"command": command}
        if self.folders:
            keys = {"commands": [shlex.join(["mkdir", "-p", *sorted({*self.folders})]), command]}
        sources = {name: os.path.relpath(source, here) for name, source in self.decks.items()}
        paths = list(sources.values())
        is_by_name = list(sources) == list(map(os.path.basename, paths))
        deck = sources if not is_by_name else paths[0] if len(paths) == 1 else paths
        others = {"deck": deck, "stdin": self.stdin, "env": self.env}
        return keys | {key: value for key, value in others.items() if value}


def is_code(path: str) -> bool:
    """Tell a program or a source from a deck, which may be marked as executable too."""
    return os.path.isfile(path) and bool(
        _CODE.fullmatch(path) or is_compiled(path) or _head(path, 2) == b"#!"
    )


def is_compiled(path: str) -> bool:
    return os.access(path, os.X_OK) and _head(path, 4) in (b"\x7fELF", b"\xcf\xfa\xed\xfe")


def is_inside(path: str) -> bool:
    """Tell whether a path is relative, and leads to somewhere below the current folder."""
    return not os.path.isabs(path) and os.path.normpath(path).split(os.sep)[0] not in (".", "..")


def is_own(path: str) -> bool:
    """Tell whether a path belongs to the project, and not to this machine."""
    return not os.path.isabs(path) or is_inside(os.path.relpath(path))


def _holds_the_project(path: str) -> bool:
    return os.path.join(os.getcwd(), "").startswith(os.path.join(os.path.abspath(path), ""))


def _may_be_a_deck(path: str) -> bool:
    return os.path.isfile(path) and not (_NO_DECK.match(os.path.basename(path)) or is_code(path))


def _named_in(text: str, folders: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each path in a text that leads to a deck from one of these folders, with that deck."""
    for path in filter(is_inside, dict.fromkeys(re.findall(_PATH, text))):
        files = (os.path.join(folder, path) for folder in folders)
        if re.search("[A-Za-z]", path) and (file := next(filter(_may_be_a_deck, files), None)):
            yield os.path.normpath(path), file


def _text(file: str) -> str:
    content = _head(file, _LARGEST_TEXT)
    return "" if b"\0" in content else content.decode(errors="replace")


def _head(file: str, size: int) -> bytes:
    with contextlib.suppress(OSError):
        if os.path.isfile(file):
            with open(file, "rb") as stream:
                return stream.read(size)
    return b""

"""One entry of a spec, as its kind sees it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from ..checks import BadField, InputError, Result
from ..formulas.formula import constant
from ..inputs.documents import Document, Path, in_memory
from ..inputs.shapes import about_field
from ..user_code.project import Build, Project


class Entry(NamedTuple):
    fields: Mapping[str, Any]
    document: Document
    path: Path
    project: Project
    elsewhere: Mapping[str, str] = {}  # in the lab, the folders of an experiment's files
    code: Mapping[str, Any] = {}  # key -> a `NamedCode`, or a Python caller's function or table
    filled: Sequence[str] = ()  # names that its kind fills in for each run, in a build too

    @classmethod
    def alone(cls, fields: Mapping[str, Any]) -> Entry:
        """Make an entry for a caller in Python, whose paths are from the current folder."""
        return cls(fields, in_memory(fields), (), Project(is_direct=True))

    def error(self, message: str, *path: str | int) -> InputError:
        return self.document.error(about_field(path, message), (*self.path, *path))

    @contextlib.contextmanager
    def blaming(self, *path: str | int) -> Iterator[None]:
        """Give this field's line to an InputError that has no place of its own."""
        try:
            yield
        except InputError as problem:
            if problem.location is not None:
                raise
            inner = problem.path if isinstance(problem, BadField) else ()
            raise self.error(str(problem), *path, *inner) from None

    def seconds(self, key: str) -> float | None:
        """Read a time limit, if the entry gives it."""
        with self.blaming(key):
            limit = constant(self.fields[key]) if key in self.fields else None
            if limit is not None and not 0 < limit < float("inf"):
                raise InputError("it must be a positive number of seconds")
        return limit

    def inputs(self) -> list[str]:
        """Give the globs of what the entry's programs read."""
        written = self.fields.get("inputs", [])
        return [written] if isinstance(written, str) else list(written)

    def build(self, *within: Any) -> Build | None:
        """Give the entry's build, or that of a part of it, such as a variant."""
        holder = reduce(getitem, within, self.fields)
        with self.blaming(*within, "build"):
            words = self.project.words(holder.get("build"))
        limits = self.seconds("build-timeout"), self.seconds("timeout") or 0.0
        if not words:
            return None
        place = self.document.locate((*self.path, *within, "build"))
        return Build(words, place, self.inputs(), *limits, () if within else self.filled)

    def builds_for_each_level(self) -> list[Build]:
        builds = (self.project.first_build, self.build())
        return [build for build in builds if build and build.is_for_each_level]

    def locate(self, results: list[Result]) -> None:
        """Point each result that has no location at the field that its evidence names."""
        for result in results:
            if path := result.evidence.pop("path", None):
                result.location = result.location or self.document.locate((*self.path, *path))

"""One entry of a spec, as its kind sees it."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..checks import BadField, InputError
from ..inputs.documents import Document, Path, in_memory
from ..inputs.shapes import about_field


class Surroundings(NamedTuple):
    """What the entries of one spec share."""

    folder: str  # that paths and module names resolve from
    python: str | None  # the project's interpreter, if it is not ours
    in_project: Callable[..., Any]  # calls a function of ours, with these arguments, under that
    produced: dict[str, Any]  # what each command or call gave, so that it runs once
    elsewhere: Mapping[
        str, str
    ] = {}  # in the lab, the folders of an experiment's files that differ


class Entry(NamedTuple):
    fields: Mapping[str, Any]
    document: Document
    path: Path
    around: Surroundings

    @classmethod
    def alone(cls, fields: Mapping[str, Any]) -> Entry:
        """One that comes from a caller, not a spec. Its paths are from the current folder."""
        return cls(fields, in_memory(fields), (), Surroundings("", None, operator.call, {}))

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

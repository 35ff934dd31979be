"""Places in the user's own code, as opposed to ours, the standard library's or a package's."""

import os
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import NamedTuple

PACKAGE = os.path.dirname(os.path.dirname(__file__))
_NOT_THE_USERS = (PACKAGE + os.sep, os.path.dirname(os.__file__) + os.sep)
_INSTALLED = tuple(f"{os.sep}{folder}{os.sep}" for folder in ("site-packages", "dist-packages"))


class Location(NamedTuple):
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def is_users_file(path: str) -> bool:
    generated = path.startswith("<")  # "<string>", "<frozen importlib._bootstrap>"
    installed = any(folder in path for folder in _INSTALLED)
    return not (generated or installed or path.startswith(_NOT_THE_USERS))


def first_of_users(places: Iterable[Location]) -> Location | None:
    return next((place for place in places if is_users_file(place.file)), None)


def defined_at(function: object) -> Location | None:
    """Find where a function starts, if it is one of the user's."""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    return code and first_of_users([Location(code.co_filename, code.co_firstlineno)])


def raised_at(problem: BaseException) -> Location | None:
    """Find the user's innermost line on the way to an exception."""
    if isinstance(problem, SyntaxError) and problem.filename and is_users_file(problem.filename):
        return Location(problem.filename, problem.lineno or 1)
    places = []
    trace = problem.__traceback__
    while trace is not None:
        places.append(Location(trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    return first_of_users(reversed(places))


def call_stack() -> Iterator[Location]:
    """Yield the calls that led here, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield Location(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back

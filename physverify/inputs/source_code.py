"""Read a source file: its code apart from its comments and strings, and Python's syntax tree."""

import ast
import contextlib
import os
import re
import symtable
import tokenize
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from ..checks import InputError
from ..core.locations import Location
from ..formulas.python_algebra import Algebra

MAX_PYTHON_BYTES, MAX_BYTES = 2**20, 2**24  # a syntax tree takes 100 to 300 times its text

_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_IN_APOSTROPHES = r"'(?:[^'\\\n]|\\.)*+'"
_LONG = r'"""(?:[^"\\]|\\.|"(?!""))*+"""'
_FORTRAN = r"""(?P<comment>![^\n]*)|"[^"\n]*"|'[^'\n]*'"""  # where a backslash escapes nothing
_CHARACTER = r"(?<!\w)'(?:[^'\\\n]|\\.)'"
_C = rf"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|{_QUOTED}|{_CHARACTER}"
_PYTHON = r"(?P<comment>#[^\n]*)|" + "|".join(
    [_LONG, _LONG.replace('"', "'"), _QUOTED, _IN_APOSTROPHES]
)
# suffix -> what is a comment or a string
LANGUAGES = {
    ".py": _PYTHON,
    ".jl": rf"(?P<comment>#=.*?(?:=#|\Z)|#[^\n]*)|{_LONG}|{_QUOTED}|{_CHARACTER}",
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu", ".cuh"), _C),
    **dict.fromkeys((".f90", ".f95", ".f03", ".f08"), _FORTRAN),
    **dict.fromkeys(
        (".f", ".for", ".f77"), _FORTRAN.replace("![", r"(?:!|^[cC*](?![A-Za-z]*\s*=))[", 1)
    ),
}


class SourceFile(NamedTuple):
    code: list[str]  # by line
    comments: list[str]
    tree: ast.Module | None


def read(path: str) -> SourceFile:
    """Read a source file, or raise an `InputError` that says why it is skipped."""
    suffix = os.path.splitext(path)[1].lower()
    try:
        text = _text(path, is_python=suffix == ".py")
        tree = _tree(text, path) if suffix == ".py" else None
    except SyntaxError as problem:
        place = Location(path, problem.lineno or 1)
        raise InputError(f"it does not parse: {problem.msg}", place) from None
    except (RecursionError, MemoryError):
        raise InputError("it is nested too deeply to parse", Location(path)) from None
    except InputError:
        raise
    except (OSError, ValueError, LookupError) as problem:
        why = getattr(problem, "strerror", problem)
        raise InputError(f"it cannot be read: {why}", Location(path)) from None
    return SourceFile(*_code_and_comments(text, LANGUAGES[suffix]), tree)


def _text(path: str, is_python: bool) -> str:
    if os.path.getsize(path) > (most := MAX_PYTHON_BYTES if is_python else MAX_BYTES):
        raise InputError(f"it is over {most // 2**20} MiB", Location(path))
    if is_python:
        with tokenize.open(path) as stream:
            text = stream.read()
    else:
        with open(path, encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read()
    if "\0" in text:
        raise InputError("it is not plain text; save it as UTF-8", Location(path))
    return text


def _tree(text: str, path: str) -> ast.Module | None:
    """Parse Python. A file of tests gives None, since its tables may be wrong on purpose."""
    with warnings.catch_warnings(action="ignore"):
        if os.path.basename(path).startswith("test_"):
            symtable.symtable(text, path, "exec")  # which parses, and builds no tree
            return None
        return ast.parse(text)


def _code_and_comments(text: str, comment_or_string: str) -> tuple[list[str], list[str]]:
    comments = [""] * (text.count("\n") + 1)
    line = position = 0

    def blanked(match: re.Match[str]) -> str:
        nonlocal line, position
        line, position = line + text.count("\n", position, match.start()), match.start()
        for index, part in enumerate(match[0].split("\n") if match["comment"] else (), line):
            comments[index] += part
        if match["comment"]:
            return "\n" * match[0].count("\n")
        key = match[0][1:-1]  # which may name the number after it
        return f'"{key}"' if key.isidentifier() else '""' + "\n" * match[0].count("\n")

    code = re.sub(comment_or_string, blanked, text, flags=re.DOTALL | re.MULTILINE)
    return code.split("\n"), comments


def line_with_number(files: Iterable[str], value: float) -> Location | None:
    """Find where a number of that size is written in these Python files, if on one line only."""
    places, algebra = set(), Algebra({})
    for file in dict.fromkeys(files):
        with contextlib.suppress(InputError, RecursionError):
            waiting: list[ast.AST] = list(filter(None, [read(file).tree]))
            while waiting:
                node = waiting.pop()
                terms = {}
                if isinstance(node, ast.BinOp | ast.Constant | ast.Call):
                    terms = algebra.of(node)
                if len(terms) == 1 and abs(abs(*terms.values()) - abs(value)) < 1e-14 * abs(value):
                    places.add(Location(file, node.lineno))  # type: ignore[attr-defined]
                elif terms.keys() != {()}:
                    waiting += ast.iter_child_nodes(node)
    return places.pop() if len(places) == 1 and abs(value) != 1 else None

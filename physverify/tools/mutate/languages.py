"""Which files can be mutated, and in which language each is read."""

import os
from collections.abc import Iterator
from importlib.util import find_spec

from .python_source import PythonSource
from .sources import MutableSource

_C, _CPP, _FREE, _FIXED = "c", "cpp", "free", "fixed"
# The readings to try. Flags can overrule a suffix, and headers are shared between languages.
_READINGS = {
    ".c": (_C, _CPP),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx"), (_CPP,)),
    **dict.fromkeys((".inl", ".ipp", ".tpp", ".tcc"), (_CPP,)),
    **dict.fromkeys((".f90", ".f95", ".f03", ".f08", ".f18"), (_FREE,)),
    **dict.fromkeys((".f", ".for", ".ftn", ".f77"), (_FIXED, _FREE)),
    ".h": (_CPP, _C, _FREE, _FIXED),
    ".inc": (_FREE, _FIXED, _CPP),
    **dict.fromkeys((".fi", ".fh", ".h90"), (_FREE, _FIXED)),
}
_INCLUDED = (".h", ".inc", ".fi", ".fh", ".h90")
_PACKAGES = ("tree-sitter", "tree-sitter-c", "tree-sitter-cpp", "tree-sitter-fortran")


def is_compiled(name: str) -> bool:
    return _suffix(name) in _READINGS


def missing_parsers() -> str:
    """Say what to install to read compiled languages, or nothing if it is all there."""
    if all(find_spec(package.replace("-", "_")) for package in _PACKAGES):
        return ""
    command = f"pip install {' '.join(_PACKAGES)}"
    return f"C, C++ and Fortran need the extra mutate; run `{command}` where physverify is"


def read(name: str, content: bytes) -> MutableSource:
    """Read a file in the language of its name, or in the one of those that parses the most."""
    if not is_compiled(name):
        return PythonSource(content)
    tried = []
    for source in _readings(_suffix(name), content):
        if not source.unparsed:
            return source
        tried.append(source)
    return min(tried, key=lambda source: (not source.computations, len(source.unparsed)))


def _readings(suffix: str, content: bytes) -> Iterator[MutableSource]:
    from .c_source import CSource
    from .fortran_source import FortranSource

    for reading in _READINGS[suffix]:
        if reading in (_C, _CPP):
            yield CSource(content, reading)
            continue
        for is_included in (True, False) if suffix in _INCLUDED else (False,):
            yield FortranSource(content, is_fixed=reading == _FIXED, is_included=is_included)


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()

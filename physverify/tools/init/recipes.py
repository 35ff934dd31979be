"""The bundled recipes for Python libraries, and which of those libraries a project imports."""

import contextlib
import os
import re
from pathlib import Path

from ...checks import InputError
from ...core.bundled import bundled
from ...inputs import source_code
from ...runner.discovery import walk
from .libraries import LIBRARIES

_MODULES = "|".join(LIBRARIES.values())
_MENTION = re.compile(rf"(?:from|import) [\w., ]*?\b(?:{_MODULES})\b".encode())
_IMPORT = re.compile(r"\s*(?:from\s+(\w+)[\w.]*\s+import\b|import\s+([\w., ]+))")


def recipe(library: str) -> tuple[Path, Path]:
    """Find a library's spec, and the model that it tests."""
    folder = Path(bundled("examples"), "libraries", library)
    (spec,), (model,) = folder.glob("verify_*.yaml"), folder.glob("*.py")
    return spec, model


def imported_libraries(top: str) -> list[str]:
    """List the libraries that a tree imports, but for modules of its own by such a name."""
    imported: set[str] = set()
    for folder, names in walk(top):
        for name in (name for name in names if name.endswith(".py")):
            with contextlib.suppress(InputError, OSError):
                modules = _imports(os.path.join(folder, name))
                imported |= {module for module in modules if not _is_own(module, top, folder)}
    return [library for library, module in LIBRARIES.items() if module in imported]


def _is_own(module: str, top: str, folder: str) -> bool:
    """Look where an import would: in the project's roots, and beside a script."""
    roots = [Path(top), Path(top, "src")]
    if not Path(folder, "__init__.py").exists():
        roots.append(Path(folder))
    return any(
        (root / f"{module}.py").exists() or any(root.glob(f"{module}/*.py")) for root in roots
    )


def _imports(file: str) -> set[str]:
    """Read the top-level names that a file imports. Most files need no parsing."""
    if not os.path.isfile(file):  # a pipe would never end
        return set()
    with open(file, "rb") as stream:
        if not _MENTION.search(stream.read(source_code.MAX_PYTHON_BYTES)):
            return set()
    found = filter(None, map(_IMPORT.match, source_code.read(file).code))
    names = (name for each in found for name in (each[1] or each[2]).split(","))
    return {re.split(r"[. ]", name.strip())[0] for name in names}

"""The public names of a Python module, read from its source."""

import ast
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from ...core.syntax import PARSE_ERRORS, parse
from ...kinds.experiments.terms import Abstain
from .exports import Export

Function = ast.FunctionDef | ast.AsyncFunctionDef
Exports = dict[str, Export]

_MOST_HOPS = 4  # from an import to the module that it names
_BINDINGS = ("property", "cached_property", "staticmethod", "classmethod")


def read(root: str, file: str, imported: Collection[str] = (), hops: int = 0) -> Exports:
    """Read a module's exports. Imports count in an __init__, in __all__, or if in `imported`."""
    try:
        module = parse(Path(root, file).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, *PARSE_ERRORS) as problem:
        raise Abstain(f"it is not Python: {problem}") from None
    named = None if hops else _all(module)
    found = dict(_defined(module.body, ""))
    for node in (each for each in _statements(module.body) if isinstance(each, ast.ImportFrom)):
        for alias in node.names:
            name = alias.asname or alias.name
            if file.endswith("__init__.py") or name == "*" or name in (*imported, *(named or ())):
                found = _imported(root, file, node, alias, hops) | found
    tops = {name: name.partition(".")[0] for name in found}
    return {n: found[n] for n, top in tops.items() if (top in named if named else top[0] != "_")}


def _imported(root: str, file: str, node: ast.ImportFrom, alias: ast.alias, hops: int) -> Exports:
    """Follow an import to its definitions, if they are in the project."""
    name, own = alias.asname or alias.name, os.path.dirname(file)
    starts = [own, "", "src"]
    if node.level:
        starts = [os.path.join(own, *[os.pardir] * (node.level - 1))]
    stems = (os.path.join(start, *(node.module or "").split(".")) for start in starts)
    files = (each for stem in stems for each in (f"{stem}.py", os.path.join(stem, "__init__.py")))
    source = next((each for each in files if os.path.isfile(os.path.join(root, each))), None)
    theirs = read(root, source, [alias.name], hops + 1) if source and hops < _MOST_HOPS else {}
    if name == "*":
        return theirs
    own_parts = (key for key in theirs if key.partition(".")[0] == alias.name)
    return {name + key[len(alias.name) :]: theirs[key] for key in own_parts} or {name: Export(name)}


def _all(module: ast.Module) -> list[str] | None:
    values = [
        node.value
        for node in module.body
        if isinstance(node, ast.Assign | ast.AugAssign) and ast.unparse(node).startswith("__all__ ")
    ]
    if not values or not all(isinstance(value, ast.List | ast.Tuple) for value in values):
        return None
    parts = (part for value in values for part in ast.walk(value))
    return [str(part.value) for part in parts if isinstance(part, ast.Constant)]


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if not isinstance(node, ast.If | ast.Try):
            yield node
        elif "__main__" not in ast.unparse(node)[:40]:
            yield from _statements([*node.body, *node.orelse])


def _defined(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, Export]]:
    for node in _statements(body):
        if isinstance(node, Function):
            is_setter = any(getattr(each, "attr", "") == "setter" for each in node.decorator_list)
            if not is_setter and (not owner or node.name[0] != "_" or node.name.endswith("__")):
                yield owner + node.name, _signature(node, owner)
        elif isinstance(node, ast.ClassDef):
            yield owner + node.name, _constructor(node, owner)
            yield from _defined(node.body, f"{owner}{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = (each for target in targets for each in ast.walk(target))
            names = (each.id for each in parts if isinstance(each, ast.Name))
            public = (owner + name for name in names if not (owner and name[0] == "_"))
            yield from ((name, Export(name)) for name in public)


def _constructor(node: ast.ClassDef, owner: str) -> Export:
    """Describe a class. The fields of a dataclass or a named tuple are its parameters."""
    marks = " ".join(map(ast.unparse, (*node.decorator_list, *node.bases)))
    if "dataclass" not in marks and "NamedTuple" not in marks:
        return Export(owner + node.name)
    names, written, optional = [], [], []
    for field in (each for each in node.body if isinstance(each, ast.AnnAssign)):
        names.append(name := ast.unparse(field.target))
        written.append(f"{name}={ast.unparse(field.value)}" if field.value else name)
        if field.value:
            optional += [name, written[-1]]
    return Export(f"{owner}{node.name}({', '.join(written)})", "", names, optional)


def _signature(node: Function, owner: str) -> Export:
    given = node.args
    placed = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(placed) - len(given.defaults)), *given.defaults]
    parameters = ["_" if each in given.posonlyargs else each.arg for each in placed]
    pairs = [*zip(parameters, defaults, strict=True)]
    pairs += zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True)
    # A default is part of the promise, so each optional one is listed with it too.
    optional = [text for n, d in pairs if d for text in (n, f"{n}={ast.unparse(d)}")]
    optional += [sign for sign, rest in (("*", given.vararg), ("**", given.kwarg)) if rest]
    required = sorted(name for name, default in pairs[len(placed) :] if not default)
    marks = (ast.unparse(each).rpartition(".")[2] for each in node.decorator_list)
    binding = "".join(f"@{mark.removeprefix('cached_')} " for mark in marks if mark in _BINDINGS)
    text = f"{binding}{owner}{node.name}({ast.unparse(given)})"
    return Export(text, f"{binding}{type(node).__name__} {required}", parameters, optional)

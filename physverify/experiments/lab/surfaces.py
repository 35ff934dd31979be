"""What a patch does to the exported names and signatures of the files that it changes."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...checks import FAIL, PASS, Result
from ...phrases import counted, listed
from .. import typescript
from ..terms import Abstain
from ..verdicts import abstained

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_PRIVATE = re.compile(r"(^|/)(tests?/|test_|verify_|conftest\.|_(?!_init__))|[._](test|spec)\.\w+$")

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Export(NamedTuple):
    text: str
    fixed: str = ""  # what must stay as it is
    parameters: Sequence[str] = ()  # more may follow, if they are optional
    optional: Sequence[str] = ()


def compared(files: Sequence[str], old_root: str, new_root: str) -> Result:
    sources = [f for f in files if f.endswith((".py", *_SCRIPTS)) and not _PRIVATE.search(f)]
    broken, added, count = [], [], 0
    for file in sources:
        try:
            old, new = (_exports(os.path.join(root, file)) for root in (old_root, new_root))
        except Abstain as why:
            return abstained(
                Abstain(f"the exports of {file} are unknown: {why}", why.advice, why.reason)
            )
        count += len(old)
        added += [f"{file}:{name}" for name in new if name not in old]
        for name, was in old.items():
            if name not in new:
                broken.append(f"{file} no longer has `{was.text}`")
            elif not _still_serves(was, new[name]):
                broken.append(f"in {file}, `{was.text}` is now `{new[name].text}`")
    lines = broken or [
        f"{counted(count, 'export')} of {counted(len(sources), 'changed file')} kept"
    ]
    lines += [f"new: {listed(added)}"] * bool(added)
    if others := [file for file in files if file not in sources]:
        lines.append(f"not compared, as private or of another kind: {listed(others)}")
    status, reason = (FAIL, "surface-changed") if broken else (PASS, "surface-kept")
    return Result(
        status, "\n".join(lines), reason=reason, evidence={"broken": broken, "new": added}
    )


def _still_serves(old: Export, new: Export) -> bool:
    """Whether every call that worked still does."""
    kept, more = new.parameters[: len(old.parameters)], new.parameters[len(old.parameters) :]
    is_kept = old.fixed == new.fixed and list(kept) == list(old.parameters)
    return is_kept and {*more, *old.optional} <= set(new.optional)


def _exports(path: str) -> dict[str, Export]:
    if not os.path.isfile(path):
        return {}
    source = Path(path).read_bytes()
    if not path.endswith(".py"):
        return _declared(typescript.compiled(path, source).declarations, path.endswith("ts"))
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
        raise Abstain(f"it is not Python: {problem}") from None
    listed_names = _all(module)
    found = dict(_defined(module.body, "", path.endswith("__init__.py") or bool(listed_names)))
    if listed_names is None:
        return {name: export for name, export in found.items() if not name.startswith("_")}
    kept = {name: each for name, each in found.items() if name.split(".")[0] in listed_names}
    return {**{name: Export(name) for name in listed_names}, **kept}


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


def _defined(body: list[ast.stmt], owner: str, with_imports: bool) -> Iterator[tuple[str, Export]]:
    for node in body:
        names: list[str] = []
        if isinstance(node, Function):
            if not owner or not node.name.startswith("_") or node.name.endswith("__"):
                yield owner + node.name, _signature(node, owner)
        elif isinstance(node, ast.ClassDef):
            names = [node.name]
            yield from _defined(node.body, f"{owner}{node.name}.", False)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            own = {id(each) for target in targets for each in ast.walk(target)}
            names = [each.id for each in stored if id(each) in own and type(each.ctx) is ast.Store]
        elif isinstance(node, ast.ImportFrom) and with_imports:
            names = [each.asname or each.name for each in node.names]
        elif isinstance(node, ast.If | ast.Try) and "__main__" not in ast.unparse(node)[:40]:
            yield from _defined([*node.body, *node.orelse], owner, with_imports)
        yield from ((owner + n, Export(owner + n)) for n in names if not (owner and n[0] == "_"))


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
    text = f"{owner}{node.name}({ast.unparse(given)})"
    return Export(text, f"{type(node).__name__} {required}", parameters, optional)


def _declared(declarations: str, is_typed: bool) -> dict[str, Export]:
    """From the compiler's .d.ts. The types that it infers for JavaScript are no promise."""
    found: dict[str, Export] = {}
    for statement in re.split(r"\n(?=[^\s}])", declarations.strip()):
        text = " ".join(statement.replace("declare ", "").split())
        if names := re.fullmatch(r"export (?:type )?\{(.*)\}( from .*)?;", text):
            words = (each.split()[-1] for each in names[1].split(",") if each.strip())
            found |= {word: Export(word) for word in words}
        elif call := re.fullmatch(r"(?:export )?function ([\w$]+)\(([^(){}<>]*)\): (.*);", text):
            given = [each.strip() for each in call[2].split(",") if each.strip()]
            types = [f"{k} {each.partition(':')[2] * is_typed}" for k, each in enumerate(given)]
            optional = [own for own, each in zip(types, given, strict=True) if "?:" in each]
            found[call[1]] = Export(text, call[3] * is_typed, types, optional)
        elif name := re.match(r"(?:export )?(?:default|\w+ (?:class |enum )?([\w$]+))", text):
            fixed = re.sub(r" = .*", "", text) if " const " in f" {text}" else text
            found[name[1] or "default"] = Export(text[:120], fixed * is_typed)
        else:
            found[text] = Export(text)
    return found

"""What `init` was asked for, and what the source of the function that it names tells."""

import ast
import contextlib
import keyword
import os
from collections.abc import Sequence
from typing import NamedTuple

from ...checks import InputError
from ...core.phrases import did_you_mean
from ...inputs import source_code
from ..scan.blocks import Function
from ..scan.solvers import FoundSolver, described


class Wishes(NamedTuple):
    spec: str
    solver: str = "solver"  # a module, or a file
    function: str = "integrate"
    dim: int | None = None
    order: float | None = None
    t_end: float = 1.0
    kind: str | None = None
    schema: str | None = None  # its path
    command: str | None = None  # of a simulation, to be tried
    build: str | None = None  # which is looked for, unless it is given
    timeout: float | None = None
    library: str | None = None  # whose recipe is to be the spec


class Located(NamedTuple):
    folder: str  # to import from, as seen from the spec's
    module: str
    solver: FoundSolver | None  # None if its source is not there
    needed: Sequence[str] = ()  # the function's parameters that have no default


def locate(wishes: Wishes) -> Located:
    given, here = wishes.solver, os.path.dirname(wishes.spec) or "."
    is_path = given.endswith(".py") or os.path.dirname(given)
    relative = given.removesuffix(".py") if is_path else given.replace(".", os.sep)
    files = (os.path.join(top, f"{relative}.py") for top in (".", here, "src"))
    file = next(filter(os.path.isfile, files), None)
    if file is None and is_path:
        raise InputError(f"there is no file {relative}.py; check --solver")
    folder, parts = os.path.split(os.path.abspath(file)) if file else (here, f"{given}.py")
    module = parts.removesuffix(".py")
    while (
        file
        and os.path.isfile(os.path.join(folder, "__init__.py"))
        and os.path.basename(folder).isidentifier()
    ):
        folder, package = os.path.split(folder)
        module = f"{package}.{module}"
    names = [*module.split("."), *wishes.function.split(".")]
    # YAML names a module as text, so there a file such as my-solver.py will do.
    checked = names if wishes.spec.endswith(".py") else wishes.function.split(".")
    if not all(name.isidentifier() and not keyword.iskeyword(name) for name in checked):
        raise InputError(
            f"{module}.{wishes.function} is no name in Python; check --solver and --function"
        )
    located = Located(os.path.relpath(folder, here).replace(os.sep, "/"), module, None)
    if not file or (function := _defined(file, wishes)) is None:
        return located
    given_by_place = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    needed = given_by_place[: len(given_by_place) - len(function.args.defaults)]
    return located._replace(solver=described(function, wishes.kind), needed=needed)


def _defined(file: str, wishes: Wishes) -> Function | None:
    tree = None
    with contextlib.suppress(InputError):  # the run will say what is wrong with it
        tree = source_code.read(file).tree
    functions = {
        node.name: node for node in (tree.body if tree else ()) if isinstance(node, Function)
    }
    owner, _, name = wishes.function.rpartition(".")
    classes = (x for x in (tree.body if tree else ()) if isinstance(x, ast.ClassDef))
    for node in (node for each in classes if each.name == owner for node in each.body):
        if isinstance(node, Function) and node.name == name and not node.decorator_list:
            remedy = f"write a function that makes a {owner} and calls it, and name that"
            raise InputError(f"{name} is a method, and needs an instance; {remedy}")
    if wishes.function in functions:
        return functions[wishes.function]
    if (guess := did_you_mean(wishes.function, functions)) and wishes.function != "integrate":
        raise InputError(f"{file} defines no {wishes.function}{guess}")
    return None

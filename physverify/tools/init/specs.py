"""Write starter specs. What only the user knows is left as FILL_IN, which no run lets pass."""

import contextlib
import json
import keyword
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from ...checks import InputError
from ...core.phrases import did_you_mean
from ...inputs import source_code
from ...kinds import FILL_IN
from ...kinds.coefficients.keys import TABLEAU
from ...kinds.ode.keys import ODE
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


class _Located(NamedTuple):
    folder: str  # to import from, as seen from the spec's
    module: str
    solver: FoundSolver | None  # None if its source is not there


def starter(wishes: Wishes) -> str:
    is_python = wishes.spec.endswith(".py")
    if is_python and wishes.kind not in (None, "ode"):
        raise InputError(f"a {wishes.kind} spec is YAML; name it verify_NAME.yaml")
    if not is_python and not wishes.spec.endswith((".yaml", ".yml")):
        raise InputError(f"{wishes.spec} must end in .yaml or .py, as in verify_solver.yaml")
    located = _located(wishes)
    if is_python:
        return _python(wishes, located)
    kind = wishes.kind or (located.solver and located.solver.kind) or "ode"
    lines = [
        f"# Replace each {FILL_IN}, from the physics and not from the code. Then: physverify run"
    ]
    if wishes.schema:
        path = os.path.relpath(wishes.schema, os.path.dirname(wishes.spec) or ".")
        lines.insert(0, f"# yaml-language-server: $schema={path.replace(os.sep, '/')}")
    name = re.sub(r"^verify_", "", os.path.splitext(os.path.basename(wishes.spec))[0])
    lines += [
        "checks:",
        f"  - kind: {'ode' if kind == 'command' else kind}",
        f"    name: {_quoted(name)}",
    ]
    lines += [f"    {key}" for key in _KEYS[kind](wishes, located)]
    return "\n".join(lines) + "\n"


def _located(wishes: Wishes) -> _Located:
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
    solver = _described(file, wishes) if file else None
    return _Located(os.path.relpath(folder, here).replace(os.sep, "/"), module, solver)


def _described(file: str, wishes: Wishes) -> FoundSolver | None:
    tree = None
    with contextlib.suppress(InputError):  # the run will say what is wrong with it
        tree = source_code.read(file).tree
    functions = {
        node.name: node for node in (tree.body if tree else ()) if isinstance(node, Function)
    }
    if wishes.function in functions:
        return described(functions[wishes.function], wishes.kind)
    if (guess := did_you_mean(wishes.function, functions)) and wishes.function != "integrate":
        raise InputError(f"{file} defines no {wishes.function}{guess}")
    return None


def _quoted(text: str) -> str:
    is_word = text.lower() in ("true", "false", "null", "inf", "nan")
    is_plain = re.fullmatch(r"[A-Za-z_][\w./-]*(:[\w.]+)?", text) and not is_word
    return text if is_plain else json.dumps(text)


def _call(
    key: str, wishes: Wishes, located: _Located, args: Iterable[str], others: str
) -> list[str]:
    """Return the lines that name the solver and its arguments, which are `args` if it is unread."""
    folder = "" if located.folder == "." else f"{located.folder}/"
    lines = [f"{key}: {_quoted(f'{folder}{located.module}:{wishes.function}')}"]
    if located.solver is None:
        return [*lines, f"args: [{', '.join(args)}]  # what it takes, in order; also {others}"]
    pairs = ", ".join(f"{name}: {role or name}" for name, role in located.solver.args.items())
    return [*lines, f"args: {{{pairs}}}  # each of its parameters: our name for it"]


def _parameters(located: _Located) -> str:
    names = [
        name for name, role in (located.solver.args if located.solver else {}).items() if not role
    ]
    pairs = ", ".join(f"{name}: {FILL_IN}" for name in names)
    return f"parameters: {{{pairs}}}  # the constants of the equations, such as {{k: 4, c: 0.3}}"


def _order(wishes: Wishes) -> str:
    return f"order: {wishes.order or 2:g}  # that the method should have"


def _equations(wishes: Wishes) -> list[str]:
    dim = wishes.dim or 2
    names = ["x", "v"] if dim == 2 else ["y"] if dim == 1 else [f"y{i + 1}" for i in range(dim)]
    hints = {"v": "  # such as -k*x - c*v"}
    starts = ", ".join(f"{name}: {1 / (1 + i):.2g}" for i, name in enumerate(names))
    return [
        "equations:  # the time derivative of each unknown, in the order of the state",
        *(f"  {name}: {FILL_IN}{hints.get(name, '')}" for name in names),
        f"y0: {{{starts}}}",
        f"t_end: {wishes.t_end:.15g}",
    ]


def _ode(wishes: Wishes, located: _Located) -> list[str]:
    solver = _call("solver", wishes, located, ODE.default("args"), "f, h, times, a parameter")
    returns = "returns: final  # or trajectory, for every state"
    if located.solver and located.solver.keeps_history:
        returns = "returns: trajectory  # or final, for the last state alone"
    return [*solver, returns, _order(wishes), _parameters(located), *_equations(wishes)]


def _pde(wishes: Wishes, located: _Located) -> list[str]:
    counts = list(located.solver.args.values()).count("n") if located.solver else 1
    axes = "xyz"[: wishes.dim or counts or 1]
    ranges, point = ", ".join(f"{axis}: [0, 1]" for axis in axes), ", ".join(axes)
    return [
        f"# It must take the grid's size n, add source({point}, t) to the right-hand side, and",
        f"# return ({point}, u). If yours does not, name a small function that wraps it.",
        *_call(
            "solver", wishes, located, ("source", "initial", "t_end", "n"), "boundary, a parameter"
        ),
        _order(wishes),
        f"domain: {{{ranges}}}",
        f"boundaries: {{x: {FILL_IN}}}  # such as [0, insulated]; or in its place, periodic: [x]",
        _parameters(located),
        "equations:  # the time derivative of each field",
        f"  u: {FILL_IN}  # such as nu*diff(u, x, 2) - u*diff(u, x)",
        f"t_end: {wishes.t_end:.15g}  # leave out for a steady problem",
    ]


def _command(wishes: Wishes, located: _Located) -> list[str]:
    return [
        "# build: cc -O2 -o solver solver.c -lm",
        "# The program takes n steps, and prints a row with the unknowns, under their names.",
        f"command: {FILL_IN}  # such as ./solver {{n}} {{t_end}} {{x}} {{v}}",
        _order(wishes),
        _parameters(located._replace(solver=None)),
        *_equations(wishes),
    ]


def _card(wishes: Wishes, located: _Located) -> list[str]:
    return [
        f"card: {FILL_IN}  # an id from: physverify cards list",
        "series:  # or for single values, output: {key: value}",
        f"  file: {FILL_IN}  # the table that your code writes",
        "  columns: {}  # the card's name: your column's, where they differ",
    ]


def _tableau(wishes: Wishes, located: _Located) -> list[str]:
    order = _order(wishes) if wishes.order else f"order: {FILL_IN}  # that the method should have"
    return [*_call("stepper", wishes, located, TABLEAU.default("args"), "t_end, n_steps"), order]


_KEYS = {"ode": _ode, "pde": _pde, "command": _command, "card": _card, "tableau": _tableau}


def _python(wishes: Wishes, located: _Located) -> str:
    dim, solver = wishes.dim or 2, f"{located.module}.{wishes.function}"
    imports = "import numpy as np\n"
    if located.folder != ".":
        folder = json.dumps(located.folder, ensure_ascii=False)
        path = f"sys.path.insert(0, str(Path(__file__).parent / {folder}))"
        imports = f"import sys\nfrom pathlib import Path\n\n{path}\n\n{imports}"
    return f'''"""The claim: {solver} solves the equations below, to order {wishes.order or 2:g}.

It is called as {wishes.function}(source, y0, t_end, n_steps). It takes n_steps equal steps of
y' = f(t, y) + source(t) from t = 0, and returns the final state.
"""

{imports}import {located.module}

from physverify import ManufacturedODE, ode_checks

UNKNOWNS = np.arange({dim})


def rhs_ref(t, y):
    """dy/dt, written from the equations. A copy of the solver's code would share its faults."""
    raise NotImplementedError("{FILL_IN}: return dy/dt, as in np.array([y[1], -4 * y[0]])")


def manufactured(t):
    """Any smooth function will do, if no component is zero or symmetric."""
    return 1 + 0.5 * np.sin((1.3 + UNKNOWNS / {dim}) * t + 0.4 + UNKNOWNS)


def checks():
    return ode_checks(
        "{solver}",
        {solver},
        rhs_ref=rhs_ref,
        mms=ManufacturedODE(manufactured, rhs_ref),
        y0_free=1 / (1 + UNKNOWNS),
        t_end={wishes.t_end!r},
        ns=(20, 40, 80, 160),
        order={wishes.order or 2:g},
    )
'''

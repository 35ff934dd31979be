"""Write starter specs. What only the user knows is left as FILL_IN, which no run lets pass."""

import json
import os
import re

from ...checks import InputError
from ...kinds import FILL_IN
from .starters import STARTERS
from .wishes import Located, Wishes, locate
from .yaml_text import quoted


def starter(wishes: Wishes) -> str:
    is_python = wishes.spec.endswith(".py")
    if is_python and wishes.kind not in (None, "ode"):
        raise InputError(f"a {wishes.kind} spec is YAML; name it verify_NAME.yaml")
    if not is_python and not wishes.spec.endswith((".yaml", ".yml")):
        raise InputError(f"{wishes.spec} must end in .yaml or .py, as in verify_solver.yaml")
    located = locate(wishes)
    if is_python:
        return _python(wishes, located)
    kind = wishes.kind or (located.solver and located.solver.kind) or "ode"
    keys = STARTERS[kind](wishes, located)
    todo = f"Replace each {FILL_IN}, from the physics and not from the code."
    if not any(FILL_IN in key for key in keys if not key.startswith("#")):
        todo = "Hold each claim against the physics, and not against the code."
    lines = [f"# {todo} Then: physverify run"]
    name = re.sub(r"^verify_", "", os.path.splitext(os.path.basename(wishes.spec))[0])
    lines += [
        "checks:",
        f"  - kind: {'ode' if kind == 'command' else kind}",
        f"    name: {quoted(name)}",
    ]
    lines += [f"    {key}" if key else "" for key in keys]
    return schema_line(wishes) + "\n".join(lines) + "\n"


def schema_line(wishes: Wishes) -> str:
    """Point an editor to the JSON Schema, if the project has it."""
    if not wishes.schema:
        return ""
    path = os.path.relpath(wishes.schema, os.path.dirname(wishes.spec) or ".")
    return f"# yaml-language-server: $schema={path.replace(os.sep, '/')}\n"


def _python(wishes: Wishes, located: Located) -> str:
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

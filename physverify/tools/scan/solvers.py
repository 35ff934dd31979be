"""Functions that look like solvers, and what a spec would hand each of their parameters."""

import ast
import re
from typing import NamedTuple

from ...formulas.python_names import dotted, is_step, last_name
from .blocks import Function

# the name in a spec -> the parameters that usually mean it
_ROLES = {
    "f": r"f|fun|func|fn|rhs|deriv\w*|dydt|ode|vector_?field",
    "source": r"source|forcing|src",
    "y0": r"[yuxzsq]_?0|state_?0|initial_?(state|conditions?|values?)|[yu]_?init\w*|ics?",
    "y": r"y|u|x|state|[yux]_?n",
    "t_end": r"t_?(end|final|max|stop|f|1)|T|(final|end|total)_?time|duration",
    "t_span": r"t_?(span|range|interval)",
    "t0": r"t_?(0|start|init\w*|begin)",
    "t": r"t|time|t_?n",
    "times": r"times|ts|t_?(eval|grid|points|array)",
    "n_steps": r"(n|num)_?(of_)?steps|steps|nt|n|N",
    "n": r"n_?([xyz]|cells|points|grid)",
    "initial": r"initial",
}
_DOES_ELSE = re.compile(r"get|find|fit|plot|check|print|draw|load|save|read|write|make|build")
_SPACINGS = {"dx", "dy", "dz", "hx", "hy", "hz"}
_LOOPS = (ast.For, ast.While)


class FoundSolver(NamedTuple):
    function: str
    line: int
    kind: str
    args: dict[str, str | None]  # each parameter that needs a value -> its name in a spec
    keeps_history: bool
    axes: int = 1  # of a PDE, where its calls show them


def role_of(parameter: str) -> str | None:
    flags = re.IGNORECASE if len(parameter) > 1 else re.NOFLAG  # T is not t
    found = (role for role, pattern in _ROLES.items() if re.fullmatch(pattern, parameter, flags))
    return next(found, "h" if is_step(parameter) and not parameter.startswith("eps") else None)


def described(function: Function, kind: str | None = None) -> FoundSolver:
    """Describe a function as a solver of `kind`, or of the kind that it looks like, if any."""
    given = function.args
    parameters = [each.arg for each in (*given.posonlyargs, *given.args)]
    needed = parameters[: len(parameters) - len(given.defaults)]
    keywords = dict(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    needed += [name for name, default in keywords.items() if not default]
    roles = {name: role_of(name) for name in (*parameters, *keywords)}
    args = {name: role for name, role in roles.items() if role or name in needed}
    kind = kind or _kind(function, args)
    if kind == "pde":
        if "n" not in args.values():  # then a bare n counts the cells
            args |= {name: "n" for name in args if name in ("n", "N")}
        counts = "n" in args.values()
        spelt = {"y0": "initial", "f": "source", "n_steps": "n_steps" if counts else "n"}
        args = {name: spelt.get(role or "", role) for name, role in args.items()}
        args |= {name: name for name in args if name == "boundary"}
        args |= {name: None if name in _SPACINGS else "dt" for name in args if args[name] == "h"}
    elif kind != "tableau":
        has_steps = {"t_end", "n_steps"} & set(args.values())
        spelt = {"y": "y0", "t": "t0" if has_steps else "times"}
        args = {name: spelt.get(role or "", role) for name, role in args.items()}
    keeps_history = kind != "" and _keeps_history(function)
    return FoundSolver(function.name, function.lineno, kind, args, keeps_history)


def _keeps_history(function: Function) -> bool:
    """Say whether a function returns something that it fills step by step."""
    filled = set()
    for loop in (node for node in function.body if isinstance(node, _LOOPS)):
        target = getattr(loop, "target", loop)
        counters = {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}
        for node in ast.walk(loop):
            if isinstance(node, ast.Call) and last_name(node.func) == "append":
                filled.add(dotted(getattr(node.func, "value", node)))
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                indices = map(dotted, ast.walk(node.slice))
                filled.update(dotted(node.value) for index in indices if index in counters)
    returns = (node for node in function.body if isinstance(node, ast.Return))
    returned = [each for node in returns for each in ast.walk(node)]
    is_whole = not any(isinstance(each, ast.Subscript) for each in returned)
    return is_whole and any(dotted(each) in filled - {""} for each in returned)


def _kind(function: Function, args: dict[str, str | None]) -> str:
    roles = set(args.values())
    has_level = bool(roles & {"n_steps", "n", "h", "times"})
    if not has_level or len(roles) < 2 or _DOES_ELSE.match(function.name):
        return ""
    nodes = list(ast.walk(function))
    if not any(isinstance(node, ast.Return) and node.value for node in nodes):
        return ""
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    callees = {dotted(n.func) or last_name(n.func) for n in nodes if isinstance(n, ast.Call)}
    has_linspace = "x" in stored and any(name.endswith("linspace") for name in callees)
    has_grid = has_linspace or bool(_SPACINGS & {*stored, *args})
    is_steady = "f" in roles and any("solve" in name.rpartition(".")[2] for name in callees)
    has_problem = is_steady or bool(roles & {"t_end", "source", "initial"})
    steps = {name for name, role in args.items() if role == "h"}
    has_problem |= bool(steps & _SPACINGS and steps - _SPACINGS)  # in space, and in time
    if has_grid and has_problem and roles & {"n", "n_steps"}:
        return "pde"
    if not roles & {"y0", "y"}:
        return ""
    has_span = bool(roles & {"t_end", "t_span", "times"})
    has_span |= {"h", "n_steps"} <= roles or {"f", "t"} <= roles
    if has_span and any(isinstance(node, _LOOPS) for node in nodes):
        return "ode"
    calls_f = any(args.get(name) == "f" for name in callees)
    is_one_step = "h" in roles and ("t" in roles or "step" in function.name)
    return "tableau" if calls_f and is_one_step else ""

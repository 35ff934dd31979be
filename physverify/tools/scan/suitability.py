"""Whether a function that looks like a solver would work with what a spec hands it.

What the text leaves in doubt counts against it: a listed command must not lead to a crash.
"""

import ast
import re
from collections.abc import Iterator, Mapping

from ...formulas.python_names import dotted, factors, is_step, is_sum, last_name
from .blocks import Function, assignments
from .solvers import FoundSolver, described, role_of

_SIZES = {"h", "dt", "n_steps", "n", "times"}
# a kind -> the names that its specs have a value for
_GIVEN = {
    "ode": {"f", "source", "y0", "t0", "t_end", "t_span", "times", "n_steps", "h"},
    "pde": {"source", "initial", "boundary", "n", "t_end", "n_steps", "dt"},
    "tableau": {"f", "t", "t0", "y", "y0", "h", "t_end", "n_steps"},
}
_CALLBACKS = ("f", "source", "initial", "boundary")
_STATES, _TIMES = ("y", "y0"), ("t", "t0", "times")
_OF_AN_ARRAY = {"copy", "shape", "size", "ndim", "dtype", "astype", "reshape", "ravel", "flatten"}
_OF_AN_ARRAY |= {"T", "real", "imag", "sum", "min", "max", "tolist"}
_NEED_THEIR_OWN_ARRAYS = {"torch", "tf", "tensorflow", "cp", "cupy", "lax"}
_ON_NUMBERS = {"float", "abs", "min", "max", "sqrt", "exp", "log", "sin", "cos", "tanh", "array"}
# These ask for an adaptive study, or for a part of the state.
_OF_ANOTHER_CALL = re.compile(r"[ra]_?tol|(rel|abs)_?tol|v|vel\w*|[vpw]_?0")

_Functions = Mapping[str, Function]


def solvers_in(tree: ast.Module) -> Iterator[FoundSolver]:
    functions = {node.name: node for node in tree.body if isinstance(node, Function)}
    for function in (each for name, each in functions.items() if name[0] != "_"):
        solver = described(function)
        if solver.kind and _has_our_signature(function, solver):
            use = _Use(function, solver.kind, solver.args, functions)
            if use.is_fitting() and _solves(function, solver, use):
                yield solver._replace(axes=max(use.axes, default=1))


def _has_our_signature(function: Function, solver: FoundSolver) -> bool:
    roles = [role for role in solver.args.values() if role]
    if len(set(roles)) < len(roles) or not _GIVEN[solver.kind].issuperset(roles):
        return False
    if isinstance(function, ast.AsyncFunctionDef) or function.args.posonlyargs:
        return False
    if "f" in roles and None in solver.args.values():
        return False  # with our f, it has no equations of its own that could need a constant
    parameters = (each.arg for each in (*function.args.args, *function.args.kwonlyargs))
    return not any(map(_OF_ANOTHER_CALL.fullmatch, parameters))


def _solves(function: Function, solver: FoundSolver, use: "_Use") -> bool:
    roles = set(solver.args.values())
    if solver.kind == "tableau":
        return use.calls_f and _returns_state(function, solver)
    if solver.kind == "pde":  # the starter is for a problem in time
        axes = min(use.axes, default=0)
        returns_grid = all(len(getattr(each, "elts", ())) > axes for each in _returned(function))
        return {"source", "t_end"} <= roles and use.axes in ({1}, {2}, {3}) and returns_grid
    return use.advances and use.calls_f == ("f" in roles) and not _SIZES.isdisjoint(roles)


class _Use:
    """What a function, and those of its module that it calls, do with the values of a spec."""

    def __init__(
        self, function: Function, kind: str, roles: Mapping[str, str | None], others: _Functions
    ) -> None:
        self.function, self.kind, self.roles = function, kind, roles
        self.others = {name: each for name, each in others.items() if each is not function}
        self.calls_f = self.advances = False
        self.axes: set[int] = set()  # that the calls of a PDE's callbacks have

    def is_fitting(self) -> bool:
        if self.function.decorator_list:  # a compiler's would refuse our callbacks
            return False
        for statement in self.function.body:
            for node in ast.walk(statement):
                self.advances |= self._adds_a_step(node)
                if not self._is_fitting(node):
                    return False
        return True

    def _adds_a_step(self, node: ast.AST) -> bool:
        if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub):
            term = node.value
        elif isinstance(node, ast.BinOp) and is_sum(node):
            term = node.right
        else:
            return False
        names = [dotted(part) for part, _ in factors(term) if not isinstance(part, ast.Constant)]
        return len(names) > 1 and any(
            is_step(n) or self.roles.get(n) in ("h", "t_end") for n in names
        )

    def _is_fitting(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return False
        if isinstance(node, ast.Name):
            return node.id not in _NEED_THEIR_OWN_ARRAYS
        if isinstance(node, ast.Attribute) and (name := dotted(node.value)) in self.roles:
            return self.roles[name] in (*_STATES, "times") and node.attr in _OF_AN_ARRAY
        if isinstance(node, ast.Subscript | ast.Starred) and dotted(node.value) in self.roles:
            return self.roles[dotted(node.value)] in (*_STATES, "times", "t_span")
        if isinstance(node, ast.For | ast.comprehension) and dotted(node.iter) in self.roles:
            return self.roles[dotted(node.iter)] in (*_STATES, "times", "t_span")
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple):
            return self.roles.get(dotted(node.value), "y") in (*_STATES, "t_span")
        if isinstance(node, ast.Call):
            is_given = dotted(node.func) in self.roles
            return self._is_our_call(node) if is_given else self._is_handed_on_well(node)
        return True

    def _is_our_call(self, call: ast.Call) -> bool:
        """Say whether a parameter is called as the function that a spec gives for it can be."""
        role, spare = self.roles[dotted(call.func)], self.function.args.vararg
        given = [
            each
            for each in call.args
            if not (spare and isinstance(each, ast.Starred) and dotted(each.value) == spare.arg)
        ]
        if role not in _CALLBACKS or call.keywords or ast.Starred in map(type, given):
            return False
        if role != "f":
            self.axes |= {len(given) - (role != "initial")} if self.kind == "pde" else set()
            return self.kind == "pde" or len(given) == 1
        self.calls_f = True
        if self.kind == "tableau":  # which finds the state among the arguments
            return bool(given)
        roles = [role_of(_first_name(each)) for each in given]
        return len(roles) == 2 and roles[0] not in _STATES and roles[1] not in _TIMES

    def _is_handed_on_well(self, call: ast.Call) -> bool:
        helper = self.others.get(dotted(call.func))
        names = [each.arg for each in helper.args.args] if helper else [""] * len(call.args)
        pairs = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
        handed = [(to or "", self.roles[dotted(v)]) for to, v in pairs if dotted(v) in self.roles]
        if helper is None:
            # Only in sight can a callback's use be known, or that an unknown value is a number.
            are_numbers = last_name(call.func) in _ON_NUMBERS
            return all(r not in _CALLBACKS and (r or are_numbers) for _, r in handed)
        if not handed and not any(is_step(dotted(value)) for _, value in pairs):
            return True
        inner = _Use(helper, self.kind, dict(handed), self.others)
        self.others.pop(helper.name)  # so that a long chain of helpers is followed only once
        is_fitting = inner.is_fitting()
        self.axes |= inner.axes
        self.calls_f |= inner.calls_f
        self.advances |= inner.advances
        return is_fitting


def _first_name(node: ast.expr) -> str:
    while isinstance(node, ast.BinOp):
        node = node.left
    return last_name(node)


def _returned(function: Function) -> list[ast.expr]:
    """List what a function itself returns, and not one that is defined in it."""
    found, waiting = [], list[ast.AST](function.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Return) and node.value:
            found.append(node.value)
        elif not isinstance(node, Function):
            waiting += ast.iter_child_nodes(node)
    return found


def _returns_state(function: Function, solver: FoundSolver) -> bool:
    """Say whether a step returns the new state, as against the change alone."""
    states = {name for name, role in solver.args.items() if role in _STATES}

    def holds_state(node: ast.expr) -> bool:
        if isinstance(node, ast.BinOp):
            return holds_state(node.left) or holds_state(node.right)
        if isinstance(node, ast.Call) and last_name(node.func) in ("array", "asarray", "copy"):
            return any(map(holds_state, (*node.args, getattr(node.func, "value", node.func))))
        return any(map(holds_state, getattr(node, "elts", ()))) or dotted(node) in states

    for statement in ast.walk(function):
        for target, value in assignments(statement) if isinstance(statement, ast.stmt) else ():
            if holds_state(value):
                states.add(last_name(target))
    return all(map(holds_state, _returned(function)))

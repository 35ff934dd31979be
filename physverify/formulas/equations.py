"""A spec's equations, parameters and definitions, and their meaning as expressions."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from ..checks import BadField, InputError
from ..core.phrases import counted, did_you_mean, listed
from .evaluation import chained
from .expressions import NUMBER, Expr, apply, derivative, number, total
from .formula import CONSTANTS, Formula, Node, derivative_axes, parse, walk

MAX_UNKNOWNS = 200

Vector = list[Expr]  # a scalar has one component
FieldPath = tuple[str | int, ...]


class Text(NamedTuple):
    """A formula, and the field of the spec that holds it."""

    formula: Formula
    path: FieldPath


class Scaling(NamedTuple):
    """A change to the equations: one parameter, or some of their nodes, times a factor."""

    factor: float = 1.0
    name: str = ""
    nodes: frozenset[int] = frozenset()  # by id
    axis: str = ""  # the nodes are Laplacians, and only their part along this axis changes


UNSCALED = Scaling()


class Differentiated(NamedTuple):
    """What a derivative was taken of."""

    value: Expr
    axis: str
    formula: Formula
    node: Node


@contextlib.contextmanager
def about(*path: str | int) -> Iterator[None]:
    try:
        yield
    except BadField:
        raise
    except InputError as problem:
        raise BadField(str(problem), *path) from None


def texts(written: Any, *path: str | int) -> list[Text]:
    """Parse a field into one formula for each component."""
    if isinstance(written, list | tuple):
        return [text for k, item in enumerate(written) for text in texts(item, *path, k)]
    with about(*path):
        return [Text(parse(written, calculus=True), path)]


def named_texts(fields: Mapping[str, Any], key: str) -> dict[str, list[Text]]:
    """Parse a key that holds a formula, a list of them, or a mapping from names."""
    written = fields.get(key, [])
    if isinstance(written, Mapping):
        return {name: texts(formula, key, name) for name, formula in written.items()}
    if isinstance(written, list):
        return {str(formula): texts(formula, key, k) for k, formula in enumerate(written)}
    return {str(written): texts(written, key)}


class System:
    def __init__(
        self, fields: Mapping[str, Any], variables: Sequence[str], observed: Sequence[str] = ()
    ) -> None:
        """`variables` are the axes and the time.

        `observed` are the fields of a code's output. With those, an equation may also be that of
        a definition, and a definition may replace the field of its own name.
        """
        self.variables = list(variables)
        self.equations, self.parameters, self.definitions = (
            {name: texts(written, key, name) for name, written in fields.get(key, {}).items()}
            for key in ("equations", "parameters", "definitions")
        )
        self.constraints = named_texts(fields, "constraints")
        self.unknowns = list(observed or self.equations)
        if not 0 < len(self.equations) + len(self.constraints) <= MAX_UNKNOWNS:
            raise BadField(f"give from 1 to {MAX_UNKNOWNS} equations", "equations")
        meanings = dict.fromkeys(variables, "the time or an axis")
        for key in (*["equations"] * (not observed), "parameters", "definitions"):
            for name in fields.get(key, {}):
                if name in meanings:
                    raise BadField(f"{name} is already {meanings[name]}; rename one", key, name)
                meanings[name] = f"under {key}"
        self.named = self.parameters | self.definitions
        uses = {
            name: [used for text in parts for used in text.formula.names if used in self.named]
            for name, parts in self.named.items()
        }
        for name in uses.keys() & set(observed):
            uses[name] = [used for used in uses[name] if used != name]
        try:
            self.in_order = list(TopologicalSorter(uses).static_order())
        except CycleError as problem:
            cycle = problem.args[1]
            message = f"it is defined by itself ({' from '.join(cycle[::-1])}); give it a value"
            raise BadField(message, *self.named[cycle[0]][0].path) from None
        stated = self.equations | self.constraints
        needed = {n for parts in stated.values() for t in parts for n in t.formula.names}
        needed.update(self.equations)
        for name in reversed(self.in_order):
            needed.update(uses[name] if name in needed else ())
        # Other definitions, such as an energy, are no part of the solver.
        used = [(k, v) for k, v in self.definitions.items() if k in needed]
        self.solved = [*self.equations.items(), *self.constraints.items(), *used]
        self.constants = Scope(self, {})

    def slopes(self, given: Mapping[str, Vector], scaling: Scaling = UNSCALED) -> Vector:
        """Give the right-hand sides, flat, for these values of the unknowns and the variables."""
        scope, slopes = Scope(self, given, scaling), []
        for name, parts in self.equations.items():
            slopes += scope.sized(parts, name, len(given[name]))
        return slopes

    def numbers(self, written: Any, *path: str | int) -> list[Any]:
        """Evaluate a field that may use the parameters."""
        values = self.constants.of(texts(written, *path))
        if not all(np.isfinite(value.value) for value in values):
            raise BadField("it must be a finite number", *path)
        return [value.value.item() for value in values]

    def real(self, written: Any, *path: str | int) -> float:
        value, *others = self.numbers(written, *path)
        if others or isinstance(value, complex):
            raise BadField("it must be one real number", *path)
        return float(value)

    def parameter(self, name: str) -> Any:
        """Give a parameter as a solver gets it. One written as a whole number stays an int."""
        values = [value.value.item() for value in self.constants.values[name]]
        if len(values) > 1:
            return np.array(values)
        return int(values[0]) if self.parameters[name][0].formula.text.isdigit() else values[0]

    @property
    def has_imaginary_numbers(self) -> bool:
        return any(
            node.kind == "number" and node.text.endswith("j")
            for parts in (self.equations | self.named).values()
            for text in parts
            for node in walk(text.formula.root)
        )


class Scope:
    """The value of every name. Definitions have one only where the unknowns do."""

    def __init__(
        self, system: System, given: Mapping[str, Vector], scaling: Scaling = UNSCALED
    ) -> None:
        self.system, self.scaling, self.values = system, scaling, dict(given)
        self.differentiated: list[Differentiated] = []
        has_unknowns = set(system.unknowns) <= given.keys()
        for name in system.in_order:
            if name in system.parameters or has_unknowns:
                value = self.of(system.named[name])
                is_scaled = name == scaling.name
                self.values[name] = [x * scaling.factor for x in value] if is_scaled else value
        for name, parts in system.parameters.items() if not given else ():
            if not all(x.op == NUMBER and np.isfinite(x.value) for x in self.values[name]):
                raise BadField("it must be a finite number", *parts[0].path)

    def rescaled(self, scaling: Scaling) -> "Scope":
        """Make a scope with the same values, in which formulas are evaluated with a scaling."""
        other = copy.copy(self)
        other.scaling, other.values = scaling, dict(self.values)
        return other

    def of(self, parts: Sequence[Text]) -> Vector:
        components = []
        for text in parts:
            with about(*text.path):
                components += self.node(text.formula, text.formula.root)
                if len(components) > MAX_UNKNOWNS:
                    raise InputError(f"a vector may have {MAX_UNKNOWNS} components")
        return components

    def sized(self, parts: Sequence[Text], name: str, size: int) -> Vector:
        value = self.of(parts)
        if len(value) == 1 and value[0].equals(0):
            return value * size
        if len(value) != size:
            message = f"it has {counted(len(value), 'component')}, and {name} has {size}"
            raise BadField(message, *parts[0].path[:2])
        return value

    def node(self, formula: Formula, node: Node) -> Vector:
        value = self._unscaled(formula, node)
        is_scaled = id(node) in self.scaling.nodes and not self.scaling.axis
        return [x * self.scaling.factor for x in value] if is_scaled else value

    def _unscaled(self, formula: Formula, node: Node) -> Vector:
        if node.kind == "number":
            return [number(complex(node.text))]
        if node.kind == "name":
            return self._name(formula, node)
        if node.kind == "call" and node.text in ("diff", "laplacian"):
            return [self._derivative(formula, node, x) for x in self.node(formula, node.args[0])]
        args = [self.node(formula, arg) for arg in node.args]
        size = max(map(len, args))
        is_bad_cross = node.text == "cross" and list(map(len, args)) != [3, 3]
        if is_bad_cross or any(len(arg) not in (1, size) for arg in args):
            why = f"vectors of {listed(map(len, args))} components do not fit"
            raise InputError(f"{why}\n{formula.pointing_at(node)}")
        rows = list(zip(*(arg * (size // len(arg)) for arg in args), strict=True))
        if node.kind == "call":
            return _called(node.text, rows)
        return [apply("^", *row) if node.kind == "power" else chained(node, row) for row in rows]

    def _name(self, formula: Formula, node: Node) -> Vector:
        name, system = node.text, self.system
        if name in self.values:
            return self.values[name]
        if name in CONSTANTS:
            return [number(CONSTANTS[name])]
        known = [*system.unknowns, *system.named, *system.variables]
        if name in known:
            allowed = listed([*(n for n in system.variables if n in self.values), "parameters"])
            why = f"{name} cannot stand here, where only {allowed} can"
        elif name in ("i", "I", "j"):
            why = f"{name} is not defined; for the imaginary unit write 1j"
        elif name == "t":
            why = "t is not defined, as the problem is steady; give t_end if it is not"
        elif name.partition("_")[0] in system.unknowns and len(system.variables) > 1:
            why = f"{name} is not defined; write a derivative as diff(u, x) or diff(u, x, 2)"
        else:
            why = f"{name} is not defined{did_you_mean(name, known)}; add it to parameters"
        raise InputError(f"{why}\n{formula.pointing_at(node)}")

    def partial(self, operand: Expr, axis: str) -> Expr:
        """Differentiate along an axis. Every derivative in the equations is taken here."""
        return derivative(operand, self.values[axis][0])

    def _derivative(self, formula: Formula, node: Node, value: Expr) -> Expr:
        axes = [name for name in self.system.variables if name != "t" and name in self.values]
        names = [axis.text for axis in derivative_axes(node)]
        if not axes or not set(names) <= set(axes):
            why = f"a derivative must be along {listed(axes)}" if axes else "there are no axes here"
            why += "; for a time derivative, add an unknown, as in x: v"
            raise InputError(f"{why}\n{formula.pointing_at(node)}")

        def along(operand: Expr, axis: str) -> Expr:
            self.differentiated.append(Differentiated(operand, axis, formula, node))
            return self.partial(operand, axis)

        if node.text == "laplacian":
            parts = {name: along(along(value, name), name) for name in axes}
            if id(node) in self.scaling.nodes and self.scaling.axis:
                parts[self.scaling.axis] *= self.scaling.factor
            return total(parts.values())
        return reduce(along, names, value)


def _called(name: str, rows: Sequence[Sequence[Expr]]) -> Vector:
    """Apply a function to vectors. `rows` holds the arguments for each component."""
    if name == "norm":
        return [apply("sqrt", total(apply("re", x * apply("conjugate", x)) for (x,) in rows))]
    if name == "dot":
        return [total(a * b for a, b in rows)]
    if name == "cross":
        return [rows[k - 2][0] * rows[k - 1][1] - rows[k - 1][0] * rows[k - 2][1] for k in range(3)]
    return [apply(name, *row) for row in rows]

"""A spec's equations, parameters and definitions, and their meaning as expressions."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from ..checks import BadField, InputError
from ..core.phrases import counted, did_you_mean, listed
from .calculus import Calculus
from .evaluation import chained
from .expressions import NUMBER, Expr, apply, chosen, derivative, indicator, number
from .formula import (
    CONSTANTS,
    DERIVATIVES,
    IDENTITY,
    PRODUCTS,
    Formula,
    Node,
    derivative_axes,
    parse,
    walk,
)
from .geometry import Geometry
from .tensors import TensorAlgebra, mapped, rank_of
from .tensors import Vector as Vector

MAX_UNKNOWNS = 200
_NAMING_KEYS = ("parameters", "definitions")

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
        a definition, and a definition may replace the field of its own name. Without them, the
        only definition that may have an equation is a list of unknowns, as in `U: [u, v]`.
        """
        self.variables = list(variables)
        self.axes = [name for name in variables if name != "t"]
        self.geometry = Geometry(fields, self.axes)
        self.equations, self.parameters, self.definitions = (
            {name: texts(written, key, name) for name, written in fields.get(key, {}).items()}
            for key in ("equations", "parameters", "definitions")
        )
        self.constraints = named_texts(fields, "constraints")
        # For each equation in turn, the unknowns that it is for.
        self.components = {
            name: [name] if observed else self._components(name) for name in self.equations
        }
        self.unknowns = list(observed or (x for each in self.components.values() for x in each))
        if not 0 < len(self.equations) + len(self.constraints) <= MAX_UNKNOWNS:
            raise BadField(f"give from 1 to {MAX_UNKNOWNS} equations", "equations")
        meanings = dict.fromkeys(variables, "the time or an axis")
        keys = {"equations": [] if observed else self.unknowns}
        for key, names in (keys | {k: fields.get(k, {}) for k in _NAMING_KEYS}).items():
            for name in names:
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
        # A constraint's name is an unknown too if a formula uses it, as with a pressure.
        self.multipliers = [k for k in self.constraints if k in needed and not observed]
        for name in self.multipliers:
            if name in meanings:
                message = f"{name} is already {meanings[name]}; name a constraint by its multiplier"
                raise BadField(message, "constraints", name)
        self.unknowns += self.multipliers
        self.components |= {name: [name] for name in self.multipliers}
        # The formula for each unknown: its time derivative, or what its multiplier keeps at zero.
        self.rows = self.equations | {name: self.constraints[name] for name in self.multipliers}
        # Other definitions, such as an energy, are no part of the solver.
        self.gathered = {k for k in self.definitions if self._only_lists(k, bool(observed))}
        used = [(k, v) for k, v in self.definitions.items() if k in needed - self.gathered]
        self.solved = [*(stated if observed else self.rows).items(), *used]
        self.constants = Scope(self, {})

    def _components(self, name: str) -> list[str]:
        if not (self.axes and name in self.definitions):
            return [name]
        parts = self.definitions[name]
        if not all(len(text.path) == 3 and not text.formula.root.args for text in parts):
            message = f"{name} is already under equations; rename one, or list a vector's unknowns"
            raise BadField(f"{message}, as in {name}: [u, v]", "definitions", name)
        known = self.parameters | self.definitions
        return [x for text in parts for x in text.formula.names if x not in known]

    def _only_lists(self, name: str, is_observed: bool) -> bool:
        """Tell whether a definition only gathers unknowns, so that no solver works it out."""
        roots = [text.formula.root for text in self.definitions[name] if text.path[2:]]
        is_list = bool(roots) and not any(x.args or x.text in self.definitions for x in roots)
        return is_list and (is_observed or name in self.equations)

    def slopes(self, given: Mapping[str, Vector], scaling: Scaling = UNSCALED) -> Vector:
        """Give the right-hand sides, flat, for these values of the unknowns and the variables."""
        scope = Scope(self, given, scaling)
        return [slope for name in self.rows for slope in scope.slopes(name)]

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
        exact = self.constants.values[name]
        values = [value.value.item() for value in exact]
        if rank_of(exact) == 2:
            return np.reshape(values, (math.isqrt(len(values)), -1))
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

    has_time_derivatives = False  # a solver's equations have them only on the left

    def __init__(
        self, system: System, given: Mapping[str, Vector], scaling: Scaling = UNSCALED
    ) -> None:
        self.system, self.scaling, self.values = system, scaling, dict(given)
        self.algebra = TensorAlgebra(system.geometry)
        self.differentiated: list[Differentiated] = []
        has_unknowns = set(system.unknowns) <= given.keys()
        for name in system.in_order:
            if name in system.parameters or has_unknowns:
                value = self.named(name)
                self.values[name] = self._scaled(value) if name == scaling.name else value
        for name, parts in system.parameters.items() if not given else ():
            if not all(x.op == NUMBER and np.isfinite(x.value) for x in self.values[name]):
                raise BadField("it must be a finite number", *parts[0].path)

    def rescaled(self, scaling: Scaling) -> "Scope":
        """Make a scope with the same values, in which formulas are evaluated with a scaling."""
        other = copy.copy(self)
        other.scaling, other.values = scaling, dict(self.values)
        return other

    def of(self, parts: Sequence[Text]) -> Vector:
        """Give the components of these formulas, flat. A vector's equation has that vector's."""
        values: list[Vector] = []
        for text in parts:
            with about(*text.path):
                values.append(self.node(text.formula, text.formula.root))
                if sum(map(len, values)) > MAX_UNKNOWNS:
                    raise InputError(f"a vector may have {MAX_UNKNOWNS} components")
        if len(values) != 1:
            return [x for value in values for x in value]
        key, *names = parts[0].path or ("",)
        if key == "equations" and names and names[0] in self.values:
            return self.algebra.resized(values[0], len(self.values[str(names[0])]))
        return values[0]

    def named(self, name: str) -> Vector:
        """Evaluate a parameter or a definition. A list of lists is a tensor."""
        parts = self.system.named[name]
        value, places = self.of(parts), [text.path[2:] for text in parts]
        if any(len(place) > 1 for place in places):
            size = math.isqrt(len(value))
            is_square = places == [(i, k) for i in range(size) for k in range(size)]
            if not (is_square and self.algebra.axes <= size <= 3):
                message = "a tensor has as many rows as columns: one for each axis, or three"
                raise BadField(message, *parts[0].path[:2])
            return self.algebra.in_space(list(value), rank=2)
        is_lone_component = places == [(0,)] and len(value) == self.algebra.axes == 1
        return self.algebra.in_space(value) if is_lone_component else value

    def sized(self, parts: Sequence[Text], name: str, size: int) -> Vector:
        value = self.algebra.resized(self.of(parts), size)
        if len(value) == 1 and value[0].equals(0):
            return value * size
        if len(value) != size:
            message = f"it has {counted(len(value), 'component')}, and {name} has {size}"
            if self.algebra.axes and parts[0].path[0] == "equations":
                message += f"; correct it, or list {name}'s under definitions, as in U: [u, v]"
            raise BadField(message, *parts[0].path[:2])
        return value

    def slopes(self, name: str) -> Vector:
        """Give an equation's right-hand side, less a vector's components that are constants."""
        system = self.system
        value = self.sized(system.rows[name], name, len(self.values[name]))
        if system.components[name] == [name]:
            return value
        slopes = []
        for (formula, path), slope in zip(system.definitions[name], value, strict=True):
            if formula.root.text in system.components[name]:
                slopes.append(slope)
            elif not slope.equals(0):
                raise BadField("the equation changes this component; make it an unknown", *path)
        return slopes

    def node(self, formula: Formula, node: Node) -> Vector:
        value = self._unscaled(formula, node)
        is_scaled = id(node) in self.scaling.nodes and not self.scaling.axis
        return self._scaled(value) if is_scaled else value

    def _scaled(self, value: Vector) -> Vector:
        return mapped(lambda x: x * self.scaling.factor, value)

    def _unscaled(self, formula: Formula, node: Node) -> Vector:
        if node.kind == "number":
            return [number(complex(node.text))]
        if node.kind == "name":
            return self._name(formula, node)
        is_derivative = node.kind == "call" and node.text in DERIVATIVES
        args = [self.node(formula, arg) for arg in node.args[: 1 if is_derivative else None]]
        try:
            if is_derivative:
                return self._derivative(formula, node, args[0])
            return self._combined(node, args)
        except InputError as problem:
            raise InputError(f"{problem}\n{formula.pointing_at(node)}") from None

    def _combined(self, node: Node, args: Sequence[Vector]) -> Vector:
        algebra, name = self.algebra, node.text
        if node.kind == "sum":
            algebra.require_alike(args)
            return algebra.each(lambda row: chained(node, row), args)
        if node.kind == "product":
            algebra.require_scaling(args, name)
            return algebra.each(lambda row: chained(node, row), args)
        if node.kind in ("comparison", "and"):
            if any(len(arg) > 1 for arg in args):
                raise InputError("a condition compares scalars; take a component, or norm(a)")
            sides = [arg[0] for arg in args]
            return [reduce(mul, sides) if node.kind == "and" else indicator(name, *sides)]
        if name == "where":
            algebra.require_alike(args[1:])
            return algebra.each(lambda row: chosen(*row), args)
        if name in ("norm", "transpose", *PRODUCTS):
            value: Vector = getattr(algebra, name)(*args)
            return value
        if any(rank_of(arg) == 2 for arg in args):
            raise InputError("this has no meaning for a tensor; write dot(a, b) or norm(a)")
        return algebra.each(lambda row: apply("^" if node.kind == "power" else name, *row), args)

    def _name(self, formula: Formula, node: Node) -> Vector:
        name, system = node.text, self.system
        if name in self.values:
            return self.values[name]
        if name in CONSTANTS:
            return [number(CONSTANTS[name])]
        known = [*system.unknowns, *system.named, *system.variables]
        if name == IDENTITY and name not in known:
            return self.algebra.identity
        if name in known:
            allowed = listed([*(n for n in system.variables if n in self.values), "parameters"])
            why = f"{name} cannot stand here, where only {allowed} can"
        elif name in ("i", "I", "j"):
            why = f"{name} is not defined; for the imaginary unit write 1j"
            why += f", and for the unit tensor {IDENTITY}" * (name == "I" and bool(system.axes))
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

    def _derivative(self, formula: Formula, node: Node, value: Vector) -> Vector:
        axes = [name for name in self.system.axes if name in self.values]
        names = [axis.text for axis in derivative_axes(node)]
        if self.has_time_derivatives and node.text == "diff":
            axes = self.system.variables
        if not axes or not set(names) <= set(axes):
            why = f"a derivative must be along {listed(axes)}" if axes else "there are no axes here"
            raise InputError(f"{why}; for a time derivative, add an unknown, as in x: v")

        def along(operand: Expr, axis: str) -> Expr:
            if operand.equals(0):
                return operand
            self.differentiated.append(Differentiated(operand, axis, formula, node))
            return self.partial(operand, axis)

        if node.text == "diff":
            return mapped(lambda x: reduce(along, names, x), value)
        calculus = Calculus(self.algebra, self.values, along)
        if node.text == "laplacian":
            factors = dict.fromkeys(axes, 1.0)
            if id(node) in self.scaling.nodes and self.scaling.axis:
                factors[self.scaling.axis] = self.scaling.factor
            return calculus.laplacian(value, factors)
        result: Vector = getattr(calculus, node.text)(value)
        return result

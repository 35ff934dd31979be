"""The parts of the equations that a solver could have wrong by a factor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.phrases import listed
from .equations import Scaling, System
from .formula import DERIVATIVES, PRODUCTS, Formula, Node, walk

# Where several suspects change the equations alike, the first of these is named.
TERM, SHARED_PARAMETER, INNER_TERM, REPEATED_TERM, PARAMETER, WHOLE_SIDE, ARGUMENT = range(7)
ONE_AXIS = 7


class EquationTerm(NamedTuple):
    equation: str  # or a definition's name
    formula: Formula
    node: Node
    sign: str = ""
    axis: str = ""  # for a Laplacian's part along one
    is_curved: bool = False  # that part is then more than a second derivative

    @property
    def text(self) -> str:
        if self.axis and self.is_curved:
            return f"{self.formula.source(self.node)} along {self.axis}"
        if self.axis:
            return f"diff({self.formula.source(self.node.args[0])}, {self.axis}, 2)"
        return self.sign + self.formula.source(self.node)

    def holds(self, other: EquationTerm) -> bool:
        inside = self.node.start <= other.node.start and other.node.end <= self.node.end
        return self.formula is other.formula and inside


class Suspect(NamedTuple):
    rank: int
    terms: tuple[EquationTerm, ...]  # for a parameter, the places where it stands
    name: str = ""  # of a parameter or a definition

    def times(self, factor: float) -> Scaling:
        nodes = () if self.name else (id(term.node) for term in self.terms)
        axis = self.terms[0].axis if self.terms else ""
        return Scaling(factor, self.name, frozenset(nodes), axis)

    @property
    def is_nonlinear(self) -> bool:
        return self is SOURCE or self.rank in (SHARED_PARAMETER, INNER_TERM, PARAMETER, ARGUMENT)

    @property
    def pointed_at(self) -> str:
        return "\n".join(term.formula.pointing_at(term.node) for term in self.terms[:3])

    def rivals(self, other: Suspect) -> bool:
        """Tell whether two suspects lie apart, so that naming one clears the other."""
        places = [(a, b) for a in self.terms for b in other.terms]
        if not places or (self.name and other.name):
            return False
        is_apart = not any(a.holds(b) or b.holds(a) for a, b in places)
        return is_apart and any(a.formula is b.formula for a, b in places)

    def entries(self, factor: float, system: System) -> list[dict[str, Any]]:
        if self is SOURCE:
            entry = {"kind": "term", "term": "source", "factor": factor}
            return [{**entry, "equation": name} for name in system.equations]
        if self.name:
            return [{"kind": "parameter", "name": self.name, "factor": factor}]
        return [
            {"kind": "term", "equation": term.equation, "term": term.text, "factor": factor}
            for term in self.terms
        ]

    def __str__(self) -> str:
        if self.name:
            return f"`{self.name.strip()}`"
        equations = list(dict.fromkeys(f"`{term.equation}`" for term in self.terms))
        noun = "equations" if equations[1:] else "equation"
        return f"`{self.terms[0].text}` in the {noun} for {listed(equations)}"


# A solver may also add the source with a factor, as when it divides it by a mass.
SOURCE = Suspect(ONE_AXIS + 1, (), "source ")  # no name in a formula ends in a blank


def source_factor(scaling: Scaling) -> float:
    return scaling.factor if scaling.name == SOURCE.name else 1.0


def suspects(system: System) -> list[Suspect]:
    """List the parts that a solver could have wrong by a factor, in the order of their rank."""
    found: list[Suspect] = []
    places: dict[str, list[EquationTerm]] = {
        name: [] for name in system.named if name not in system.gathered
    }
    for name, parts in system.solved:
        for formula, path in parts:
            is_inner, offsets = path[0] == "definitions", _offsets(formula, system)
            for rank, term in _parts(EquationTerm(name, formula, formula.root), TERM):
                if rank is None:
                    places.get(term.node.text, []).append(term)
                elif term.node not in offsets:
                    found.append(Suspect(max(rank, INNER_TERM) if is_inner else rank, (term,)))
    alike: dict[str, list[EquationTerm]] = {}
    for rank, (term,), _ in found:
        if rank <= INNER_TERM and term.node.args:
            alike.setdefault("".join(term.text.split()).lstrip("-"), []).append(term)
    found += [Suspect(REPEATED_TERM, tuple(terms)) for terms in alike.values() if terms[1:]]
    found += [
        Suspect(ONE_AXIS, (EquationTerm(name, formula, node, "", axis, system.geometry.is_curved),))
        for name, parts in system.solved
        for formula, _ in parts
        for node in walk(formula.root)
        if node.kind == "call" and node.text == "laplacian"
        for axis in system.axes
    ]
    found += [
        Suspect(SHARED_PARAMETER if terms[1:] else PARAMETER, tuple(terms), name)
        for name, terms in places.items()
    ]
    return sorted(found, key=lambda suspect: suspect.rank)


def _offsets(formula: Formula, system: System) -> list[Node]:
    """List each number that is only added to a parameter, as in gamma - 1. That is no suspect."""
    pairs = (node.args for node in walk(formula.root) if node.kind == "sum" and len(node.args) == 2)
    return [
        one
        for pair in pairs
        for one, other in (pair, pair[::-1])
        if one.kind == "number" and other.kind == "name" and other.text in system.parameters
    ]


def _is_linear(call: Node) -> bool:
    """Tell whether a factor on an argument is just that factor on the call."""
    return call.text in (*DERIVATIVES, *PRODUCTS, "transpose")


def _parts(term: EquationTerm, rank: int | None) -> Iterator[tuple[int | None, EquationTerm]]:
    """Yield the term if it has a rank, and those within it. Each name comes with no rank."""
    node = term.node
    is_sum = node.kind == "sum" and len(node.args) > 1
    is_root = node is term.formula.root
    if rank is not None and not (node.kind == "number" and not complex(node.text)):
        yield WHOLE_SIDE if is_sum and is_root else rank, term
    if node.kind == "name":
        yield None, term
    for index, arg in enumerate(node.args):
        if arg.kind == "and":  # a factor means nothing on a condition, but does on its names
            yield from _parts(term._replace(node=arg, sign=""), None)
        elif is_sum:
            sign = node.text[index].strip("+")
            yield from _parts(term._replace(node=arg, sign=sign), TERM if is_root else INNER_TERM)
        else:
            is_argument = node.kind == "call" and not _is_linear(node)
            yield from _parts(term._replace(node=arg, sign=""), ARGUMENT if is_argument else None)

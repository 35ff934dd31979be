"""Equality saturation: all that a few safe rules make of an expression, held in one graph."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import evaluation, javascript_grammar, python_grammar, terms
from .domains import Domain
from .evaluation import ZERO_DIVISION, NotFinite, Proposition
from .terms import ARITHMETIC, DIVISIONS, LITERALS, LOGIC, PYTHON, Term

MAX_NODES, MAX_ROUNDS, MAX_MATCHES = 1500, 30, 20_000

# A letter stands for any term of its sort. Floats do not regroup, true is not 1, and a term that
# is dropped must not be one that can divide by zero.
_SORTS = {
    **dict.fromkeys("ab", ()),
    **dict.fromkeys("xy", ("number",)),
    **dict.fromkeys("ijk", ("number", "whole")),
    **dict.fromkeys("pq", ("boolean",)),
    "s": ("number", "whole", "safe"),
    "t": ("boolean", "safe"),
}
_RULES = """
    x + y -> y + x; x * y -> y * x; x + 0 -> x; x - 0 -> x; x * 1 -> x; --x -> x; 0 - x -> -x
    x + -y -> x - y; x - -y -> x + y; -x * -y -> x * y; -(x - y) -> y - x; x * -1 -> -x
    x + x -> 2 * x; s * 0 -> 0; s - s -> 0; s % 1 -> 0; i + s - s -> i; i - s + s -> i
    (i + j) + k -> i + (j + k); (i * j) * k -> i * (j * k); (i + j) - k -> i + (j - k)
    (i - j) + k -> (i + k) - j; (i - j) - k -> i - (j + k); i - (j - k) -> (i - j) + k
    i * j + i * k -> i * (j + k); i * j - i * k -> i * (j - k); i * j + i -> i * (j + 1)
    i * j - i -> i * (j - 1); (i % j) % j -> i % j; a == b -> b == a; a != b -> b != a
    a < b -> b > a; a > b -> b < a; a <= b -> b >= a; a >= b -> b <= a; i <= j - 1 -> i < j
    i < j + 1 -> i <= j; not a < b -> a >= b; not a <= b -> a > b; not a == b -> a != b
    not a != b -> a == b; not not p -> p; (not p) and (not q) -> not (p or q); a and a -> a
    (not p) or (not q) -> not (p and q); not (p or q) -> (not p) and (not q); a or a -> a
    not (p and q) -> (not p) or (not q); p and True -> p; True and a -> a; p or False -> p
    False or a -> a; t and False -> False; t or True -> True; False and a -> False
    True or a -> True; p == True -> p; p == False -> not p
"""
# Only where the remainder has the divisor's sign.
_PYTHON_RULES = """
    (i + j) % j -> i % j; (i - j) % j -> i % j; (i % k + j) % k -> (i + j) % k; i // 1 -> i
    (i + j * s) % j -> i % j; i - i // j * j -> i % j; (i % k - j) % k -> (i - j) % k
"""

Node = tuple[str, tuple[int, ...], Any]  # a term whose parts are classes
Bindings = dict[str, int]


class Saturated(NamedTuple):
    graph: Graph
    classes: list[int]
    is_fixed_point: bool


def saturate(domain: Domain, *given: Term) -> Saturated:
    graph = Graph(domain)
    classes = [graph.add(term) for term in given]
    written = _RULES + _PYTHON_RULES * (domain.language == PYTHON)
    sides = (rule.split("->") for rule in written.replace("\n", ";").split(";") if rule.strip())
    rules = [tuple(map(python_grammar.parse, rule)) for rule in sides]
    for _ in range(MAX_ROUNDS):
        before, members = graph.changes, graph.members()
        matches = (
            (known, right, bindings)
            for left, right in rules
            for known in members
            for bindings in graph.matches(left, known, {}, members)
        )
        for count, (known, right, bindings) in enumerate(matches):
            if len(graph.nodes) > MAX_NODES or count > MAX_MATCHES:
                graph.rebuild()
                return Saturated(graph, classes, False)
            graph.join(known, graph.add(right, bindings))
        graph.rebuild()
        if graph.changes == before:
            return Saturated(graph, classes, True)
    return Saturated(graph, classes, False)


def are_joined(claim: Proposition, domain: Domain) -> bool:
    graph, classes, _ = saturate(domain, claim.left, claim.right or terms.literal(True))
    return len(set(map(graph.find, classes))) == 1


class Graph:
    """Classes of terms that have the same outcome, each known by a number."""

    def __init__(self, domain: Domain) -> None:
        self.domain, self.changes = domain, 0
        self.nodes: dict[Node, int] = {}
        self.parents: list[int] = []
        self.sorts: list[set[str]] = []
        self.constants: list[Term | None] = []

    def find(self, known: int) -> int:
        while self.parents[known] != known:
            self.parents[known] = self.parents[self.parents[known]]
            known = self.parents[known]
        return known

    def add(self, term: Term, bindings: Bindings | None = None) -> int:
        if bindings is not None and term.op == "name":
            return self.find(bindings[term.value])
        parts = tuple(self.find(self.add(each, bindings)) for each in term.args)
        if (node := (term.op, parts, term.value)) not in self.nodes:
            self.nodes[node] = len(self.parents)
            self.parents.append(len(self.parents))
            self.sorts.append(self._sorts(node))
            self.constants.append(term if term.op in LITERALS else None)
            self.changes += 1
            self._fold(node, self.nodes[node])
        return self.find(self.nodes[node])

    def join(self, one: int, other: int) -> None:
        one, other = sorted((self.find(one), self.find(other)))
        if one != other:
            self.parents[other] = one
            self.sorts[one] |= self.sorts[other]
            self.constants[one] = self.constants[one] or self.constants[other]
            self.changes += 1

    def rebuild(self) -> None:
        """Terms whose parts have become the same are the same."""
        before = -1
        while before != self.changes:
            before, old, self.nodes = self.changes, self.nodes, {}
            for (op, parts, value), known in old.items():
                node = (op, tuple(map(self.find, parts)), value)
                self.join(self.nodes.setdefault(node, known), known)
            for node, known in list(self.nodes.items()):
                self._fold(node, known)

    def members(self) -> dict[int, list[Node]]:
        found: dict[int, list[Node]] = {}
        for node, known in self.nodes.items():
            found.setdefault(self.find(known), []).append(node)
        return found

    def matches(
        self, pattern: Term, known: int, bindings: Bindings, members: dict[int, list[Node]]
    ) -> Iterator[Bindings]:
        if pattern.op == "name":
            is_of_sort = self.sorts[self.find(known)].issuperset(_SORTS[pattern.value])
            if is_of_sort and bindings.get(pattern.value, known) == known:
                yield {**bindings, pattern.value: known}
            return
        for op, parts, value in members[known]:
            if (op, value) == (pattern.op, pattern.value):
                ways = [bindings]
                for part, own in zip(pattern.args, parts, strict=True):
                    ways = [more for way in ways for more in self.matches(part, own, way, members)]
                yield from ways

    def smallest(self, known: int) -> Term:
        best: dict[int, tuple[int, Term]] = {}
        is_better = True
        while is_better:
            is_better = False
            for (op, parts, value), own in self.nodes.items():
                if all(part in best for part in parts):
                    cost, own = 1 + sum(best[part][0] for part in parts), self.find(own)
                    if own not in best or cost < best[own][0]:
                        best[own] = cost, Term(op, tuple(best[part][1] for part in parts), value)
                        is_better = True
        return best[self.find(known)][1]

    def _fold(self, node: Node, known: int) -> None:
        op, parts, _ = node
        constants = [each for part in parts if (each := self.constants[self.find(part)])]
        if parts and len(constants) == len(parts) and not self.constants[self.find(known)]:
            with contextlib.suppress(NotFinite):
                value = evaluation.outcome(terms.apply(op, *constants), {}, self.domain.language)
                if value is not ZERO_DIVISION:
                    self.join(known, self.add(self._literal(value)))

    def _literal(self, value: Any) -> Term:
        is_double = self.domain.language != PYTHON and not isinstance(value, bool)
        return javascript_grammar.number(float(value)) if is_double else terms.literal(value)

    def _sorts(self, node: Node) -> set[str]:
        op, parts, value = node
        if op == "name":
            kinds = {type(each).__name__ for each in self.domain.axes[value].values} or {"int"}
            return set.intersection(*(self._sorts((kind, (), None)) for kind in kinds))
        if op in LITERALS:
            return {
                "safe",
                *{"bool": ["boolean"], "float": ["number"]}.get(op, ["number", "whole"]),
            }
        shared = set.intersection(*(self.sorts[part] for part in parts))
        if op in LOGIC:
            return shared
        if op in (*DIVISIONS, "**"):
            divisor = self.constants[parts[1]]
            shared -= set() if op != "**" and divisor and divisor.value else {"safe"}
            shared -= {"whole"} if op in ("/", "**") else set()
        if op in (*ARITHMETIC, "neg"):
            return {"number"} | (shared & {"safe", "whole"})
        return {"boolean"} | (shared & {"safe"})

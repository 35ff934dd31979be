"""The formulas of a simulation's claims: with `definitions` written out, and with reductions."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...checks import InputError
from ...formulas.equations import texts
from ...formulas.formula import MAX_DEPTH, REDUCTIONS, Formula, Node, named, parse, walk
from ..entry import Entry

MOST_PARTS = 20_000  # of a formula with its definitions written out


class ClaimLanguage:
    def __init__(self, entry: Entry) -> None:
        self.entry, self.written = entry, entry.fields.get("definitions", {})
        self.defined: dict[str, Node] = {}
        for name in self.written:
            try:
                self._definition(name, ())
            except InputError:
                # Equations have a wider grammar, and refuse what is wrong in it themselves.
                if entry.fields.keys().isdisjoint(("equations", "constraints")):
                    raise
                with entry.blaming():
                    texts(self.written[name], "definitions", name)

    def read(self, text: Any, *path: str | int) -> Formula:
        with self.entry.blaming(*path):
            return self._parsed(text, ())

    def field(self, name: str) -> Formula:
        """Give the formula of a field or a definition, whatever characters its name has."""
        return named(name)._replace(root=self.defined.get(name) or named(name).root)

    def _parsed(self, text: Any, within: tuple[str, ...]) -> Formula:
        formula = parse(text, fields=True)
        root = self._expanded(formula.root, within)
        if (
            any(count > MOST_PARTS for count, _ in enumerate(walk(root)))
            or _depth(root) > 3 * MAX_DEPTH
        ):
            raise InputError("with its definitions written out it is too long; simplify it")
        if any(any(map(reductions_in, each.args)) for each in reductions_in(root)):
            raise InputError("one reduction cannot hold another; write two claims")
        return formula._replace(root=root)

    def _definition(self, name: str, within: tuple[str, ...]) -> Node:
        if name not in self.defined:
            with self.entry.blaming("definitions", name):
                if isinstance(self.written[name], list):
                    raise InputError("only equations take a vector; give other claims a component")
                if len(within) > MAX_DEPTH:
                    raise InputError(f"definitions may be nested {MAX_DEPTH} deep")
                self.defined[name] = self._parsed(self.written[name], (*within, name)).root
        return self.defined[name]

    def _expanded(self, node: Node, within: tuple[str, ...]) -> Node:
        # Inside its own definition a name is the file's, as in rho: rho + rho0.
        if node.kind == "name" and node.text in self.written and node.text not in within[-1:]:
            if node.text in within:
                raise InputError(f"{node.text} is defined by itself; break the circle")
            return self._definition(node.text, within)
        return node._replace(args=tuple(self._expanded(arg, within) for arg in node.args))


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.args), default=0)


def is_reduction(node: Node) -> bool:
    return node.kind == "call" and node.text in REDUCTIONS


def reductions_in(node: Node) -> list[Node]:
    return [each for each in walk(node) if is_reduction(each)]


def names_of(node: Node) -> list[str]:
    return Formula("", node).names


def reduced(how: str, *args: Node) -> Node:
    return Node("call", how, args, 0, 0)


def difference(left: Node, right: Node) -> Node:
    return Node("sum", "+-", (left, right), 0, 0)


def spelt(node: Node) -> str:
    """Spell a node so that two are alike if they mean the same, wherever they were written."""
    return f"{node.kind} {node.text}({', '.join(map(spelt, node.args))})"


def over_time(formula: Formula) -> Formula:
    """Put a name in place of each reduction, which is that of its column in a table over time."""

    def renamed(node: Node) -> Node:
        if is_reduction(node):
            return Node("name", spelt(node), (), 0, 0)
        return node._replace(args=tuple(map(renamed, node.args)))

    # As a sum, it is not taken for a column of the file, which printing cannot put out of order.
    return formula._replace(root=Node("sum", "+", (renamed(formula.root),), 0, 0))


def outside_reductions(node: Node) -> Iterator[str]:
    """Yield the names that stand in no reduction."""
    if node.kind == "name":
        yield node.text
    for arg in () if is_reduction(node) else node.args:
        yield from outside_reductions(arg)


def by_subject(written: Any) -> Mapping[str, Any]:
    """Spell out a name, or a list of names, as a mapping with no options."""
    names = [written] if isinstance(written, str) else written
    return written if isinstance(written, Mapping) else {name: {} for name in names}

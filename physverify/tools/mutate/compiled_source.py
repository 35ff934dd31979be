"""Read a language through its tree-sitter grammar, as far as that is the same for each."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import ClassVar, NamedTuple

from tree_sitter import Language, Node, Parser

from . import layouts
from .sources import MutableSource, Slip, step_among
from .statements import (
    CALL,
    INDICES,
    MINUS,
    NAME,
    NOT_NUMBER,
    NUMBER,
    OPERATION,
    OTHER,
    Computation,
    Phrase,
)

_NAMES = re.compile(r"[A-Za-z_]\w*")
_WHOLE = re.compile(r"(?:[A-Za-z_]\w*+(?!\s*[(\[])|\d++(?![.\w])|[-+*()\s])+")  # such as 2*(i + 1)
_NUMERAL = re.compile(r"(?i)(?P<digits>[\d.]+)((?P<letter>[edq])(?P<power>[-+]?\d+))?(?P<type>\w*)")
_ARITHMETIC = ("+", "-", "*", "/", "**", "%")
_PUNCTUATION = ("comment", "&")


class NodeTypes(NamedTuple):
    """What a grammar calls the things that both languages have."""

    statements: Collection[str]  # that may compute something
    blocks: Collection[str]  # those of them that hold other statements
    functions: Collection[str]
    groups: Collection[str]  # of functions, such as modules and classes
    operations: Collection[str]
    names: Collection[str]
    not_numbers: Collection[str]
    left_alone: Collection[str]  # with all that is in them
    loose: Collection[str]  # which need brackets to be a factor


class Enclosure(NamedTuple):
    """What is known of the function that a statement is in."""

    functions: tuple[str, ...] = ()
    lines: range = range(0)
    step: str = ""
    roles: Mapping[str, Collection[str]] = {}  # the names that have each role there


class CompiledSource(MutableSource, ABC):
    """A subclass names its grammar's nodes, and reads the statements and calls of its language."""

    is_compiled = True
    types: ClassVar[NodeTypes]

    def __init__(self, text: bytes, grammar: str) -> None:
        super().__init__(text)
        plain = layouts.plain(text)
        self.directives = layouts.directives(plain, is_fortran=self.is_fortran)
        root = self._parse(grammar, plain, [])
        # Branches that each open a block, or end a statement, cannot all be read together.
        if self.unparsed and (later := list(layouts.later_branches(plain, self.directives))):
            with_all = len(self.unparsed)
            root = self._parse(grammar, plain, later)
            if len(self.unparsed) > with_all:
                root = self._parse(grammar, plain, [])
        self.file_roles = self.roles_in(root)
        self.around = Enclosure()
        self.computations = list(self._computations(root))

    def readable(self, text: bytes) -> bytes:
        """Return the text as the grammar is to read it."""
        return text

    @abstractmethod
    def roles_in(self, node: Node) -> Mapping[str, Collection[str]]:
        """Sort the names in a function or a file, as into loop counters and arrays."""

    @abstractmethod
    def name_of(self, function: Node) -> Sequence[str]:
        """Give the name of a function or a group, after those of any owners that it spells."""

    @abstractmethod
    def own_phrases(self, statement: Node) -> list[Phrase]:
        """Read what a statement computes, without the statements in it."""

    @abstractmethod
    def is_declaration(self, statement: Node) -> bool:
        """Say whether the compiler may fold a statement into others, so that it has no code."""

    @abstractmethod
    def declared(self, statement: Node) -> list[Node]:
        """Give the names to which a declaration gives values."""

    @abstractmethod
    def special(self, node: Node) -> Phrase | None:
        """Read an expression that this language has its own way of writing."""

    def allows(self, slip: Slip) -> bool:
        crosses = any(slip.start < start < slip.end for start, _ in self.directives)
        return not crosses and super().allows(slip)

    def spelled(self, number: float, like: Phrase) -> bytes:
        old = _NUMERAL.fullmatch(self.quoted(like).decode().replace("'", ""))
        assert old is not None
        digits, _, power = repr(number).partition("e")
        letter, suffix = old["letter"] or "e", old["type"]
        if power or letter.lower() != "e":  # in Fortran, the letter gives the precision
            digits += f"{letter}{int(power or 0)}"
        is_retyped = isinstance(number, float) and not isinstance(like.number, float)
        return (digits if is_retyped else digits + suffix).encode()

    def words(self, node: Node | None) -> str:
        """Give a node's text, in lower case if the language ignores case."""
        text = self.read[node.start_byte : node.end_byte].decode() if node else ""
        return text.lower() if self.is_fortran else text

    def names_in(self, nodes: Iterable[Node]) -> set[str]:
        """Give the names in those of these expressions that look like arithmetic on indices."""
        texts = filter(_WHOLE.fullmatch, map(self.words, nodes))
        return {name for text in texts for name in _NAMES.findall(text)}

    def phrases(self, nodes: Iterable[Node | None]) -> list[Phrase]:
        return [self.phrase(node) for node in nodes if node]

    def phrase(self, node: Node) -> Phrase:
        node = unbracketed(node)
        start, end, types = node.start_byte, node.end_byte, self.types
        if node.type in types.not_numbers:
            return Phrase(NOT_NUMBER, start, end)
        if node.type in types.left_alone:
            return Phrase(OTHER, start, end)
        if special := self.special(node):
            return special
        if node.type in types.names:
            return Phrase(NAME, start, end)
        if node.type == "number_literal":
            return self._number(start, end)
        if self._is_operation(node):
            return self._chain(node)
        parts = self.phrases(parts_of(node))
        is_unary = node.type == "unary_expression"
        form = MINUS if is_unary and self.read[start : start + 1] == b"-" else OTHER
        # Fortran allows no sign after an operator, and C would join the two.
        return Phrase(form, start, end, parts, is_loose=is_unary or node.type in types.loose)

    def joined(self, form: str, node: Node, parts: Sequence[Phrase]) -> Phrase:
        sign = node.child_by_field_name("operator") or node
        span = (sign.start_byte, sign.end_byte)
        is_loose = (operator := self.words(sign)) not in ("*", "/", "**")
        return Phrase(form, node.start_byte, node.end_byte, parts, operator, span, None, is_loose)

    def call_or_element(self, node: Node, callee: Node, arguments: Sequence[Node]) -> Phrase:
        """Read `u(i, j)`. Where nothing declares u, an argument with a counter is an index."""
        name, counters = self.last_name(callee), self.around.roles.get("counters", ())
        indices: list[Node] = []
        others: list[Node] = []
        for argument in arguments:
            is_index = name in self.file_roles["arrays"] or (
                not self.is_function(name) and not self.names_in([argument]).isdisjoint(counters)
            )
            if argument.type == "extent_specifier":
                indices += parts_of(argument)[:2]
            else:
                (indices if is_index else others).append(argument)
        roles = (
            Phrase(INDICES, parts=self.phrases(indices)),
            Phrase(CALL, parts=self.phrases(others)),
        )
        return Phrase(OTHER, node.start_byte, node.end_byte, [self.phrase(callee), *roles])

    def is_function(self, name: str) -> bool:
        return name in self.file_roles["functions"]

    def last_name(self, node: Node | None) -> str:
        """Give the name of a member or a function, without its owner or its template arguments."""
        return ["", *_NAMES.findall(re.sub(r"<.*>$", "", self.words(node)))][-1]

    def assigned(self, target: Node | None, value: Node) -> Phrase:
        """Read a value. That of a name which serves as an index is an index too."""
        phrase = self.phrase(value)
        is_index = self.words(target) in self.around.roles.get("indices", ())
        if is_index and _WHOLE.fullmatch(self.words(value)):
            return Phrase(INDICES, parts=[phrase])
        return phrase

    def _parse(self, grammar: str, plain: bytes, hidden: list[tuple[int, int]]) -> Node:
        self.read = self.readable(layouts.blanked(plain, [*self.directives, *hidden]))
        root = _parser(grammar).parse(self.read.replace(b"\r", b" ") + b"\n").root_node
        faults = (node for node in _faulty_nodes(root) if node.is_error or node.is_missing)
        spans = [(node.start_byte, max(node.start_byte, node.end_byte - 1)) for node in faults]
        lines = {
            line
            for start, last in (*spans, *((start + 1, end - 1) for start, end in hidden))
            for line in range(self.line_at(start), self.line_at(last) + 1)
        }
        self.unparsed = {min(line, len(self.lines)) for line in lines}
        return root

    def _computations(self, root: Node) -> Iterator[Computation]:
        waiting = [(root, Enclosure())]
        while waiting:
            node, self.around = waiting.pop()
            if node.is_error:
                continue
            if node.type in self.types.functions or node.type in self.types.groups:
                self.around = self._enclosure(node)
            if node.type in self.types.statements and (found := self._computation(node)):
                yield found
            waiting += [(child, self.around) for child in reversed(node.named_children)]

    def _enclosure(self, node: Node) -> Enclosure:
        functions = (*self.around.functions, *self.name_of(node))
        if node.type in self.types.groups:
            return self.around._replace(functions=functions)
        step = step_among(set(_NAMES.findall(self.words(node)))) or self.around.step
        lines = self._lines(node.start_byte, node.end_byte)
        return Enclosure(functions, lines, step, self.roles_in(node))

    def _computation(self, node: Node) -> Computation | None:
        phrases = self.own_phrases(node)
        if not (ends := [phrase.end for phrase in _placed(phrases)]):
            return None
        end = max(ends) if node.type in self.types.blocks else node.end_byte
        lines = self._lines(node.start_byte, end)
        if any(line in self.unparsed for line in lines):
            return None
        guard = node.parent
        while guard and guard.type in ("compound_statement", "else_clause"):
            guard = guard.parent
        is_guarded = bool(guard and guard.type == "if_statement") and self._follows_code(node)
        facts = (self.is_declaration(node), is_guarded, self.around.lines)
        names = [self.last_name(name).lower().encode() for name in self.declared(node)]
        return Computation(lines, phrases, self.around.functions, self.around.step, *facts, names)

    def _follows_code(self, node: Node) -> bool:
        line_start = self.starts[self.line_at(node.start_byte) - 1]
        return bool(self.read[line_start : node.start_byte].strip(b" \t&0123456789"))

    def _lines(self, start: int, end: int) -> range:
        return range(self.line_at(start), self.line_at(end - 1) + 1)

    def _is_operation(self, node: Node) -> bool:
        is_binary = node.type in self.types.operations
        return is_binary and self.words(node.child_by_field_name("operator")) in _ARITHMETIC

    def _chain(self, last: Node) -> Phrase:
        """Read a chain of operations in a loop, as a generated sum is too deep for recursion."""
        chain = [last]
        while self._is_operation(left := parts_of(chain[-1])[0]):
            chain.append(left)
        phrase = self.phrase(left)
        for node in reversed(chain):
            phrase = self.joined(OPERATION, node, [phrase, self.phrase(parts_of(node)[-1])])
        return phrase

    def _number(self, start: int, end: int) -> Phrase:
        text = self.read[start:end].decode().replace("'", "")
        if text[0] in "+-":  # which C's grammar counts to the number
            form, parts = MINUS if text[0] == "-" else OTHER, [self._number(start + 1, end)]
            return Phrase(form, start, end, parts, is_loose=True)
        numeral = _NUMERAL.fullmatch(text)
        if not numeral or (not self.is_fortran and re.match(r"0[xXbB]|0\d+$", text)):
            return Phrase(OTHER, start, end)
        number = float(f"{numeral['digits']}e{numeral['power'] or 0}")
        if not math.isfinite(2 * number):
            return Phrase(OTHER, start, end)
        is_whole = numeral["digits"].isdigit() and not numeral["letter"]
        return Phrase(NUMBER, start, end, number=int(numeral["digits"]) if is_whole else number)


def parts_of(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type not in _PUNCTUATION] if node else []


def unbracketed(node: Node) -> Node:
    while node.type in ("parenthesized_expression", "condition_clause") and parts_of(node):
        node = parts_of(node)[-1]
    return node


def nodes_below(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.named_children


def _faulty_nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if not node.is_error:
            waiting += [child for child in node.children if child.has_error or child.is_missing]


def _placed(phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    """Yield the outermost phrases that have a place, as a role has none."""
    for phrase in phrases:
        yield from [phrase] if phrase.end else _placed(phrase.parts)


@cache
def _parser(grammar: str) -> Parser:
    return Parser(Language(import_module(f"tree_sitter_{grammar}").language()))

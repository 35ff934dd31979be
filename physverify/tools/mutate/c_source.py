"""Read C and C++."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from tree_sitter import Node

from . import layouts
from .compiled_source import CompiledSource, NodeTypes, nodes_below, parts_of, unbracketed
from .sources import Slip
from .statements import BOUNDS, INDICES, LOOP_TESTS, NOT_NUMBER, OPERATION, OTHER, UPDATE, Phrase

_NO_PHYSICS = re.compile(
    r"\w*(printf|scanf)|f?put[sc]|f(open|read|write|seek|gets|flush)|perror|print(ln)?|setw"
    r"|setprecision|(static_)?assert|exit|abort|(m|c|re|aligned_)alloc|mem(set|cpy|move)"
    r"|str\w?(cmp|cpy|cat|len)|resize|reserve|(nc|ncmpi|MPI)_\w+|H5[A-Z]\w+"
)
_MESSAGE = re.compile(r"(?i)log|err|warn|assert|abort|fatal|fail|die|info|debug|print|write")
_STREAM = re.compile(r'"|\b(cout|cerr|clog|cin|endl)\b')
_STANDARD = re.compile(
    r"f?(abs|min|max|mod)f?|(a?(sin|cos|tan)h?|exp|log|sqrt|floor|ceil)f?|double|float|int|Real"
    r"|real|\w+_(cast|t)|push_back"
)
_POWERS = ("pow", "powf", "powl")
_LOOPS = ("for_statement", "while_statement", "do_statement")
_DECLARATIONS = ("declaration", "field_declaration", "optional_parameter_declaration")
_ZEROED = re.compile(rb"(?m)^([ \t]*\w+\(.*\)\s*=\s*)0(?=\s*;)")
_JOINING = re.compile(rb"\w\w|[-+*/<>=]{2}")  # two bytes that would read as one token


class CSource(CompiledSource):
    comment = "//"
    types = NodeTypes(
        statements={
            *("expression_statement", "return_statement", "if_statement", "field_initializer"),
            *_LOOPS,
            *_DECLARATIONS,
        },
        blocks={"if_statement", *_LOOPS},
        functions={"function_definition"},
        groups={"class_specifier", "struct_specifier", "namespace_definition"},
        operations={"binary_expression"},
        names={"identifier", "qualified_identifier", "field_expression"},
        not_numbers={"string_literal", "raw_string_literal", "concatenated_string", "char_literal"},
        left_alone={
            *("compound_statement", "lambda_expression", "new_expression", "sizeof_expression"),
            *("type_descriptor", "template_argument_list", "subscript_designator", "ERROR"),
        },
        loose={"binary_expression", "conditional_expression", "comma_expression"},
    )

    def readable(self, text: bytes) -> bytes:
        # The grammar takes `u(i) = 0;` for a pure virtual function, and a name keeps it from that.
        return layouts.without_decorations(_ZEROED.sub(rb"\1Z", text))

    def mutated(self, slip: Slip) -> bytes:
        before, new, after = self.text[: slip.start], slip.text, self.text[slip.end :]
        if _JOINING.fullmatch(before[-1:] + (new + after)[:1]):
            new = b" " + new
        if _JOINING.fullmatch(new[-1:] + after[:1]):
            new += b" "
        return before + new + after

    def name_of(self, function: Node) -> Sequence[str]:
        name = function.child_by_field_name("name") or _declared(function)
        return re.sub(r"<[^()]*>|\s", "", self.words(name)).split("::")

    def roles_in(self, node: Node) -> Mapping[str, Collection[str]]:
        roles: dict[str, set[str]] = defaultdict(set)
        for each in nodes_below(node):
            field = each.child_by_field_name
            if each.type == "for_statement":
                roles["counters"] |= {self.words(name) for name, _ in _starts(each)}
            elif each.type == "lambda_expression" and (head := field("declarator")):
                whole = re.findall(r"\b(?:int|long|size_t)\W+(\w+)", self.words(head))
                roles["counters"].update(whole)
            elif each.type == "subscript_expression":
                roles["indices"] |= self.names_in(_subscripts(each))
            elif each.type in ("pointer_declarator", "array_declarator"):
                roles["pointers"].add(self.words(_declared(each)))
            elif each.type == "function_declarator":
                roles["functions"].add(self.last_name(field("declarator")))
            elif each.type == "assignment_expression" and (target := field("left")):
                roles["arrays"].add(self.last_name(target.child_by_field_name("function")))
        roles["arrays"] -= {""}
        return roles

    def is_function(self, name: str) -> bool:
        return bool(_STANDARD.fullmatch(name)) or super().is_function(name)

    def own_phrases(self, statement: Node) -> list[Phrase]:
        field = statement.child_by_field_name
        if statement.type in _LOOPS:
            return self._in_loop(statement)
        if statement.type == "if_statement":
            return self.phrases([field("condition")])
        if statement.type not in _DECLARATIONS:
            is_stream = any(self._shifts(part) for part in parts_of(statement))
            phrases = [] if is_stream else self.phrases(parts_of(statement))
            return [each for each in phrases if each.parts or each.number]
        if statement.parent and statement.parent.type == "for_statement":
            return []
        values = [self.assigned(name, value) for name, value in _initialised(statement)]
        return values + self.phrases(statement.children_by_field_name("default_value"))

    def is_declaration(self, statement: Node) -> bool:
        if statement.type != "declaration" or not self.around.lines:
            return statement.type in _DECLARATIONS
        return bool(re.search(r"\b(static|constexpr)\b", self.words(statement)))

    def declared(self, statement: Node) -> list[Node]:
        return [name for name, _ in _initialised(statement)]

    def special(self, node: Node) -> Phrase | None:
        start, end, parts = node.start_byte, node.end_byte, parts_of(node)
        if node.type == "identifier" and self.words(node) in self.around.roles.get("pointers", ()):
            return Phrase(NOT_NUMBER, start, end)
        if node.type == "subscript_expression":
            indices = [] if self.words(parts[0]) == "argv" else self.phrases(_subscripts(node))
            inner = [self.phrase(parts[0]), Phrase(INDICES, parts=indices)]
            return Phrase(OTHER, start, end, inner)
        if node.type == "call_expression":
            return self._call(node, parts[0], parts_of(parts[-1]))
        if node.type == "assignment_expression":
            return self._assignment(node, parts[0], parts[-1])
        if self._shifts(node) and _STREAM.search(self.words(node)):
            return Phrase(NOT_NUMBER, start, end)
        if node.type == "field_expression" and parts[0].type != "identifier":
            return Phrase(OTHER, start, end, self.phrases(parts[:1]))
        return None

    def _shifts(self, node: Node) -> bool:
        return self.words(node.child_by_field_name("operator")) in ("<<", ">>")

    def _call(self, node: Node, callee: Node, arguments: Sequence[Node]) -> Phrase:
        name, start, end = self.last_name(callee), node.start_byte, node.end_byte
        has_text = any(each.type in self.types.not_numbers for each in arguments)
        if _NO_PHYSICS.fullmatch(name) or (has_text and _MESSAGE.search(self.words(callee))):
            return Phrase(OTHER, start, end)
        if name in _POWERS and len(arguments) == 2:
            return Phrase(OPERATION, start, end, self.phrases(arguments), "**")
        return self.call_or_element(node, callee, arguments)

    def _assignment(self, node: Node, target: Node, value: Node) -> Phrase:
        left = self.phrase(target)
        phrase = self.joined(UPDATE, node, [left])
        if phrase.operator in ("+=", "-=", "*=", "/=") and left.form != NOT_NUMBER:
            return phrase._replace(parts=[left, self.phrase(value)], operator=phrase.operator[0])
        return phrase._replace(form=OTHER, parts=[left, self.assigned(target, value)])

    def _in_loop(self, loop: Node) -> list[Phrase]:
        """Read where a loop starts, and the comparisons that end it."""
        condition = loop.child_by_field_name("condition")
        waiting, tests, bounds = [condition] if condition else [], [], []
        while waiting:
            test = unbracketed(waiting.pop())
            operator = self.words(test.child_by_field_name("operator"))
            if operator in ("&&", "||"):
                waiting += parts_of(test)
            elif test.type == "binary_expression":
                tests.append(self.joined(OTHER, test, ()))
                bounds += parts_of(test)[-1:]
        if loop.type != "for_statement":
            return [*self.phrases([condition]), Phrase(LOOP_TESTS, parts=tests)]
        bounds += [value for _, value in _starts(loop)]
        step = self.phrases([loop.child_by_field_name("update")])
        return [Phrase(BOUNDS, parts=self.phrases(bounds)), *step]


def _declared(node: Node) -> Node:
    """Find the name in a declarator, among its stars and brackets."""
    while node.type.endswith(("declarator", "definition")) and parts_of(node):
        node = node.child_by_field_name("declarator") or parts_of(node)[-1]
    return node


def _subscripts(node: Node) -> list[Node]:
    last = parts_of(node)[-1]
    return parts_of(last) if last.type == "subscript_argument_list" else [last]


def _initialised(declaration: Node) -> Iterator[tuple[Node, Node]]:
    for each in declaration.children_by_field_name("declarator"):
        if value := each.child_by_field_name("value"):
            yield _declared(each), value


def _starts(loop: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each variable that a `for` sets at its start, with its value."""
    if first := loop.child_by_field_name("initializer"):
        yield from _initialised(first)
        assignments = (n for n in nodes_below(first) if n.type == "assignment_expression")
        yield from ((parts_of(each)[0], parts_of(each)[-1]) for each in assignments)

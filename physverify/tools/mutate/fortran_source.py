"""Read Fortran, in free or fixed form."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from tree_sitter import Node

from . import layouts
from .compiled_source import CompiledSource, NodeTypes, nodes_below, parts_of, unbracketed
from .sources import Slip
from .statements import BOUNDS, CALL, LOOP_TESTS, OTHER, Phrase

_NO_PHYSICS = re.compile(
    r"(mpi|nf|nf90|nfmpi|nf90mpi)_\w+|h5\w+_f|get_command\w*|getarg|exit|abort|flush|kind"
    r"|selected_\w+_kind|size|[lu]bound"
)
_MESSAGE = re.compile(r"log|err|warn|assert|abort|fatal|fail|stop|info|debug|print|write|xerbla")
_INTRINSIC = re.compile(
    r"[ad]?(abs|min|max|mod|sqrt|exp|log|sign)[01]?|d?a?(sin|cos|tan)h?|real|dble|d?float|n?int"
    r"|modulo|merge|d?cmplx"
)
_RANGES = ("loop_control_expression", "concurrent_control", "triplet_spec")
_CONDITIONS = (
    *("if_statement", "elseif_clause", "where_statement", "elsewhere_clause"),
    "arithmetic_if_statement",
)
_DECLARATIONS = ("variable_declaration", "parameter_statement", "data_statement")
_INITIALISED = ("init_declarator", "parameter_assignment")
_COMPARISONS = {".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">="}


class FortranSource(CompiledSource):
    comment, is_fortran = "!", True
    types = NodeTypes(
        statements={
            *("assignment_statement", "subroutine_call", "do_statement", "forall_statement"),
            *("associate_statement", *_CONDITIONS, *_DECLARATIONS),
        },
        blocks={"forall_statement", "associate_statement", *_CONDITIONS},
        functions={"program", "subroutine", "function", "module_procedure"},
        groups={"module", "submodule"},
        operations={"math_expression"},
        names={"identifier"},
        not_numbers={"string_literal", "concatenation_expression"},
        left_alone={"sized_declarator", "intrinsic_type", "ERROR"},
        loose={"relational_expression", "logical_expression", "math_expression"},
    )

    def __init__(self, text: bytes, *, is_fixed: bool, is_included: bool = False) -> None:
        self.is_fixed, self.is_included = is_fixed, is_included
        super().__init__(text, "fortran")

    def readable(self, text: bytes) -> bytes:
        text = layouts.fixed_as_free(text) if self.is_fixed else text
        return text + b"\nend" if self.is_included else text  # which makes it a main program

    def quoted(self, phrase: Phrase) -> bytes:
        if self.is_fixed:
            return re.sub(rb"\s{7,}", b" ", self.read[phrase.start : phrase.end])
        return super().quoted(phrase)

    def is_time(self, written: bytes) -> bool:
        """Say whether a name is the time's, in any case. An array T is a temperature."""
        name = written.lower()
        return super().is_time(name) and name.decode() not in self.file_roles["arrays"]

    def mutated(self, slip: Slip) -> bytes:
        fitted = layouts.fitted_fixed if self.is_fixed else layouts.fitted_free
        return fitted(self.text, slip.start, slip.end, slip.text)

    def name_of(self, function: Node) -> Sequence[str]:
        heads = parts_of(function)[:1]
        return [self.words(n) for head in heads for n in parts_of(head) if n.type == "name"]

    def roles_in(self, node: Node) -> Mapping[str, Collection[str]]:
        roles: dict[str, set[str]] = defaultdict(set)
        references = []
        for each in nodes_below(node):
            if each.type in _RANGES:
                roles["counters"].add(self.words(parts_of(each)[0]))
            elif each.type in ("sized_declarator", "sized_allocation"):
                roles["arrays"].add(self.last_name(parts_of(each)[0]))
            elif each.type == "variable_declaration" and self._has_dimension(each):
                declared = each.children_by_field_name("declarator")
                roles["arrays"].update(re.findall(r"\w*", self.words(n))[0] for n in declared)
            elif each.type == "function":
                roles["functions"].update(self.name_of(each))
            elif each.type == "call_expression":
                references.append(parts_of(each))
        arrays = roles["arrays"] if node.parent is None else self.file_roles["arrays"]
        for callee, *_, arguments in (each for each in references if len(each) > 1):
            if self.last_name(callee) in arrays:
                roles["indices"] |= self.names_in(parts_of(arguments))
        return roles

    def _has_dimension(self, declaration: Node) -> bool:
        attributes = declaration.children_by_field_name("attribute")
        return any(self.words(each).startswith("dimension") for each in attributes)

    def is_function(self, name: str) -> bool:
        return bool(_INTRINSIC.fullmatch(name)) or super().is_function(name)

    def own_phrases(self, statement: Node) -> list[Phrase]:
        kind, parts = statement.type, parts_of(statement)
        if kind == "assignment_statement":
            return [self.phrase(parts[0]), self.assigned(parts[0], parts[-1])]
        if kind == "subroutine_call":
            arguments = parts_of(parts[-1]) if parts[-1].type == "argument_list" else []
            if self._is_no_physics(statement.child_by_field_name("subroutine"), arguments):
                return []
            return [Phrase(CALL, parts=self.phrases(arguments))]
        if kind in _CONDITIONS:
            return self.phrases([p for p in parts if p.type == "parenthesized_expression"][:1])
        if kind == "forall_statement":
            return self.phrases(part for part in parts if part.type in _RANGES)
        if kind == "variable_declaration":
            values = (each for each in parts if each.type == "init_declarator")
            return self.phrases(each.child_by_field_name("right") for each in values)
        if kind == "data_statement":
            values = (node for node in nodes_below(statement) if node.type == "data_value")
            return self.phrases(values)
        if kind == "associate_statement":
            return self.phrases(part for part in parts if part.type == "association_list")
        return [phrase for phrase in self.phrases(parts) if phrase.parts]

    def is_declaration(self, statement: Node) -> bool:
        if statement.type != "assignment_statement":
            return statement.type in _DECLARATIONS
        # A statement function looks like an assignment to an array that nothing declares.
        target, parent = parts_of(statement)[0], statement.parent
        is_outermost = parent is not None and parent.type in self.types.functions
        if not is_outermost or target.type != "call_expression":
            return False
        return self.last_name(parts_of(target)[0]) not in self.file_roles["arrays"]

    def declared(self, statement: Node) -> list[Node]:
        given = (parts_of(n)[0] for n in parts_of(statement) if n.type in _INITIALISED)
        return [parts_of(name)[0] if name.type == "sized_declarator" else name for name in given]

    def special(self, node: Node) -> Phrase | None:
        start, end, parts = node.start_byte, node.end_byte, parts_of(node)
        if node.type == "call_expression":
            arguments = parts_of(parts[-1])
            if self._is_no_physics(parts[0], arguments):
                return Phrase(OTHER, start, end)
            return self.call_or_element(node, parts[0], arguments)
        if node.type in _RANGES:
            return Phrase(BOUNDS, start, end, self.phrases(parts[1:3]))
        if node.type == "while_statement":
            tests = Phrase(LOOP_TESTS, parts=self._comparisons(parts[-1]))
            return Phrase(OTHER, start, end, [self.phrase(parts[-1]), tests])
        return None

    def _comparisons(self, condition: Node) -> list[Phrase]:
        test = unbracketed(condition)
        if test.type == "logical_expression":
            return [each for part in parts_of(test) for each in self._comparisons(part)]
        if test.type != "relational_expression":
            return []
        phrase = self.joined(OTHER, test, ())
        return [phrase._replace(operator=_COMPARISONS.get(phrase.operator, phrase.operator))]

    def _is_no_physics(self, callee: Node | None, arguments: Sequence[Node]) -> bool:
        name = self.last_name(callee)
        if name in self.file_roles["arrays"]:
            return False
        has_text = any(each.type in self.types.not_numbers for each in arguments)
        return bool(_NO_PHYSICS.fullmatch(name) or (has_text and _MESSAGE.search(name)))

"""A module as blocks of statements, each with the names that have one meaning in it."""

import ast
import re
from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...formulas.python_names import dotted, mentions
from .uses import Uses

Function = ast.FunctionDef | ast.AsyncFunctionDef
Owner = ast.Module | ast.ClassDef | Function
Definitions = ChainMap[str, ast.expr | None]  # None for a name that may change

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BINDS_NO_VALUE = (*_SCOPES, ast.Expr, ast.Return, ast.Assert, ast.Raise, ast.ImportFrom)
_TEST = re.compile(r"test_|Test[A-Z]")


class Block(NamedTuple):
    statements: Sequence[ast.stmt]
    owners: tuple[Owner, ...]  # the outermost first
    uses: Uses  # in the whole of its innermost owner
    definitions: Definitions
    changes: dict[str, list[int]]  # the lines on which this block assigns each name
    conditions: tuple[ast.expr, ...] = ()  # of the if that it is the first branch of

    @property
    def names(self) -> list[str]:
        return [owner.name for owner in self.owners if not isinstance(owner, ast.Module)]

    @property
    def function(self) -> Function | None:
        return self.owners[-1] if isinstance(self.owners[-1], Function) else None


def blocks_of(tree: ast.Module) -> Iterator[Block]:
    waiting = [_body_of((tree,), ChainMap())]
    while waiting:
        yield (block := waiting.pop())
        for statement in reversed(block.statements):
            if not isinstance(statement, _SCOPES):
                waiting += [_branch(statement, body, block) for body in _bodies(statement)]
            elif not _TEST.match(statement.name):  # where a table may be wrong on purpose
                waiting.append(_body_of((*block.owners, statement), block.definitions))


def _body_of(owners: tuple[Owner, ...], outer: Definitions) -> Block:
    owner = owners[-1]
    given = ast.iter_child_nodes(owner.args) if isinstance(owner, Function) else ()
    parameters = [node.arg for node in given if isinstance(node, ast.arg)]
    changes = _changes(owner.body)
    # A parameter has the caller's value first, whatever it is given later.
    own = _definitions(owner.body, changes, parameters)
    return Block(owner.body, owners, Uses(owner), outer.new_child(own), changes)


def _branch(statement: ast.stmt, body: list[ast.stmt], outer: Block) -> Block:
    changes = _changes(body)
    own = _definitions(body, changes)
    for name, value in own.items():
        if value and mentions(value, name):  # as `t = t + h` in a loop
            own[name] = None
    tests = (statement.test,) if isinstance(statement, ast.If) and body is statement.body else ()
    return Block(body, outer.owners, outer.uses, outer.definitions.new_child(own), changes, tests)


def _changes(body: Sequence[ast.stmt]) -> dict[str, list[int]]:
    changes: dict[str, list[int]] = {}
    for name, line in assigned_in(*body):
        changes.setdefault(name, []).append(line)
    return changes


def _definitions(
    body: Sequence[ast.stmt], changes: dict[str, list[int]], unknown: Collection[str] = ()
) -> dict[str, ast.expr | None]:
    """Map each name to its value if one plain, unconditional assignment gives it, or to None."""
    own: dict[str, ast.expr | None] = dict.fromkeys((*changes, *unknown))
    for statement in body:
        for target, value in assignments(statement):
            if len(changes.get(name := dotted(target), ())) == 1 and name not in unknown:
                own[name] = value
    return own


def _bodies(statement: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(statement, ast.If | ast.For | ast.While):  # the usual ones, quickly
        return [statement.body, statement.orelse] if statement.orelse else [statement.body]
    if isinstance(statement, ast.Match):
        return [case.body for case in statement.cases]
    if not hasattr(statement, "body"):
        return []
    bodies = [getattr(statement, key, None) for key in ("body", "orelse", "finalbody")]
    bodies += [handler.body for handler in getattr(statement, "handlers", ())]
    return [body for body in bodies if body]


def assigned_in(*statements: ast.stmt) -> Iterator[tuple[str, int]]:
    """Yield each name that the statements bind or change in their own scope, with its line."""
    waiting = list(statements)
    while waiting:
        statement = waiting.pop()
        if isinstance(statement, _BINDS_NO_VALUE):
            continue
        targets = _targets(statement)
        while targets:
            target = targets.pop()
            if isinstance(target, ast.Tuple | ast.List):
                targets += target.elts
            elif isinstance(target, ast.Subscript | ast.Starred):
                targets.append(target.value)
            else:
                yield dotted(target), statement.lineno
        for body in _bodies(statement):
            waiting += body


def _targets(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.Assign | ast.Delete):
        return list(statement.targets)
    if isinstance(statement, ast.With | ast.AsyncWith):
        return [item.optional_vars for item in statement.items if item.optional_vars]
    return [statement.target] if hasattr(statement, "target") else []


def assignments(statement: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    """Pair each target of an assignment with its value, where it has one of its own."""
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return [(statement.target, statement.value)]
    if not isinstance(statement, ast.Assign):
        return []
    pairs, value = [], statement.value
    for target in statement.targets:
        if not isinstance(target, ast.Tuple | ast.List):
            pairs.append((target, value))
        elif isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts):
            pairs += zip(target.elts, value.elts, strict=True)
    return pairs

"""A module as blocks of statements, each with the names that have one meaning in it."""

from __future__ import annotations

import ast
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SIMPLE = (ast.Assign, ast.Expr, ast.Return, ast.Assert, ast.Raise, ast.Import, ast.ImportFrom)
_TEST = re.compile(r"test_|Test[A-Z]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Block(NamedTuple):
    statements: Sequence[ast.stmt]
    owners: tuple[ast.Module | ast.ClassDef | Function, ...]  # the outermost first
    definitions: ChainMap[str, ast.expr | None]  # None for a name that may change
    changes: dict[str, list[int]]  # the lines on which this block assigns each name
    conditions: tuple[ast.expr, ...] = ()  # of the ifs that it is a branch of

    @property
    def names(self) -> list[str]:
        return [owner.name for owner in self.owners if not isinstance(owner, ast.Module)]

    @property
    def function(self) -> Function | None:
        return self.owners[-1] if isinstance(self.owners[-1], Function) else None


def blocks_of(tree: ast.Module) -> Iterator[Block]:
    waiting = [_block(tree.body, (tree,), ChainMap(), ())]
    while waiting:
        yield (block := waiting.pop())
        for statement in reversed(block.statements):
            if isinstance(statement, _SCOPES):
                if _TEST.match(statement.name):  # where a table may be wrong on purpose
                    continue
                arguments = (
                    ast.iter_child_nodes(statement.args) if isinstance(statement, Function) else ()
                )
                given = {node.arg: None for node in arguments if isinstance(node, ast.arg)}
                outer = block.definitions.new_child(given)  # type: ignore[arg-type]
                waiting.append(_block(statement.body, (*block.owners, statement), outer, ()))
                continue
            for body in _bodies(statement):
                is_branch = isinstance(statement, ast.If) and body is statement.body
                test = (statement.test,) if is_branch else ()  # type: ignore[attr-defined]
                waiting.append(_block(body, block.owners, block.definitions, test))


def _block(
    body: Sequence[ast.stmt],
    owners: tuple[ast.Module | ast.ClassDef | Function, ...],
    outer: ChainMap[str, ast.expr | None],
    conditions: tuple[ast.expr, ...],
) -> Block:
    changes = defaultdict(list)
    for statement in body:
        for name, line in assigned_in(statement):
            changes[name].append(line)
    own: dict[str, ast.expr | None] = dict.fromkeys(changes)
    for statement in body:
        for target, value in assignments(statement):
            # A name that had a value before may be used with that one too.
            if len(changes.get(name := dotted(target), ())) == 1 and outer.maps[0].get(name, value):
                own[name] = value
            elif len(changes.get(name, ())) == 1 and not _mentions(value, name):
                own[name] = value if conditions or body is not owners[-1].body else None
    return Block(body, owners, outer.new_child(own), changes, conditions)


def _mentions(value: ast.expr, name: str) -> bool:
    return any(dotted(node) == name for node in ast.walk(value))


def _bodies(statement: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(statement, _SIMPLE):
        return []
    holders = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    bodies = (
        getattr(each, key, None) for each in holders for key in ("body", "orelse", "finalbody")
    )
    return [body for body in bodies if body]


def assigned_in(statement: ast.stmt) -> Iterator[tuple[str, int]]:
    """Each name that it binds or changes, at any depth short of a new scope."""
    if isinstance(statement, _SCOPES):
        return
    targets = list(getattr(statement, "targets", ()))
    targets += [getattr(statement, "target", None)]
    targets += [item.optional_vars for item in getattr(statement, "items", ())]
    while targets:
        target = targets.pop()
        if isinstance(target, ast.Tuple | ast.List):
            targets += target.elts
        elif isinstance(target, ast.Subscript | ast.Starred):
            targets.append(target.value)
        elif target is not None:
            yield dotted(target), statement.lineno
    for body in _bodies(statement):
        for inner in body:
            yield from assigned_in(inner)


def assignments(statement: ast.stmt) -> Iterator[tuple[ast.expr, ast.expr]]:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        yield statement.target, statement.value
    elif isinstance(statement, ast.Assign):
        for target in statement.targets:
            value = statement.value
            if not isinstance(target, ast.Tuple | ast.List):
                yield target, value
            elif isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts):
                yield from zip(target.elts, value.elts, strict=True)


def dotted(node: ast.AST) -> str:
    """`x` or `self.x`; empty for anything else."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return ""


def last_name(node: ast.AST) -> str:
    """`sqrt` of `np.sqrt`, and `u` of `self.u[i]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]

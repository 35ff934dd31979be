"""What can be read from the source of a Python spec: its own tolerances, and its arithmetic."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...core.syntax import PARSE_ERRORS, number_in, parse

_TOLERANCES = ("rtol", "atol", "rel_tol", "abs_tol", "rel", "abs")

# a function, and what is bounded there -> each bound, and its line
Tolerances = dict[tuple[str, str], list[tuple[float, int]]]


def loosened(old_file: str, new_file: str) -> Iterator[tuple[int, str]]:
    """Yield the line and words for each bound that grew, as in `PASS if error < 1e-6 else FAIL`."""
    old, new = _tolerances(_parsed(old_file)), _tolerances(_parsed(new_file))
    for key in sorted(old.keys() & new.keys()):
        before, after = sorted(old[key]), sorted(new[key])
        # If some went elsewhere, those that are left may be the loosest.
        for (was, _), (now, line) in zip(before[-len(after) :], after, strict=False):
            if now > was:
                yield line, f"the bound on `{key[1]}` was {was:g}, and is now {now:g}"


def has_other_physics(old_file: str, new_file: str) -> bool:
    """Say whether the new file has lost a formula or a constant that the old one had."""
    return not _arithmetic(_parsed(old_file)) <= _arithmetic(_parsed(new_file))


def _parsed(file: str) -> ast.Module:
    try:
        return parse(Path(file).read_bytes())
    except (OSError, *PARSE_ERRORS):
        return ast.Module([], [])


def _value(node: ast.AST) -> float | None:
    number = number_in(node)
    return None if number is None else float(min(number, 1e308))


def _tolerances(tree: ast.Module) -> Tolerances:
    assigned = [
        (ast.unparse(node.targets[0]), node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    ]
    values: dict[str, ast.expr | None] = {}
    for name, value in assigned:
        values[name] = None if name in values else value  # only a name with one meaning

    def meant(node: ast.expr) -> ast.expr:
        return (isinstance(node, ast.Name) and values.get(node.id)) or node

    found: Tolerances = defaultdict(list)
    tests = ((getattr(top, "name", ""), *each) for top in tree.body for each in _verdict_tests(top))
    for function, test, passes in tests:
        for subject, bound in _bounded(meant(test), passes):
            if (number := _value(meant(bound))) is not None:
                found[function, subject].append((number, meant(bound).lineno))
    return found


def _verdict_tests(tree: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Yield each condition that decides a verdict, and whether it holds for a pass."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            yield node.test, True
        elif isinstance(node, ast.If | ast.IfExp):
            body = node.body if isinstance(node.body, list) else [node.body]
            words = {
                getattr(part, field, None)
                for each in body
                for part in ast.walk(each)
                for field in ("id", "attr", "value")
            }
            if ("PASS" in words) != ("FAIL" in words):
                yield node.test, "PASS" in words


def _bounded(test: ast.expr, passes: bool) -> Iterator[tuple[str, ast.expr]]:
    """Yield each expression that must stay under a bound for a pass, with that bound."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _bounded(test.operand, not passes)
    elif isinstance(test, ast.BoolOp):
        for part in test.values:
            yield from _bounded(part, passes)
    elif isinstance(test, ast.Compare):
        is_under = isinstance(test.ops[0], ast.Lt | ast.LtE if passes else ast.Gt | ast.GtE)
        if is_under and len(test.ops) == 1:
            yield ast.unparse(test.left), test.comparators[0]
    for call in (node for node in ast.walk(test) if isinstance(node, ast.Call) and passes):
        for keyword in (each for each in call.keywords if each.arg in _TOLERANCES):
            arguments = ", ".join(map(ast.unparse, call.args))
            yield f"{ast.unparse(call.func)}({arguments}, {keyword.arg})", keyword.value


def _arithmetic(tree: ast.Module) -> set[tuple[object, ...]]:
    """Collect each constant, and each formula's operations and numbers but not its names."""
    found: set[tuple[object, ...]] = set()
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            parts = (_value(part) or type(part) for part in ast.walk(node))
            found.add(tuple(parts))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant | ast.Tuple):
            numbers = (_value(part) for part in ast.walk(node.value))
            found |= {(number,) for number in numbers if number and not number.is_integer()}
            found |= {(_value(node.value),)} - {(None,)}
        else:
            waiting += ast.iter_child_nodes(node)
    return found

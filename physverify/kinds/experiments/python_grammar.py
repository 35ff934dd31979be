"""Expressions in Python's spelling, and functions that only return one. Nothing is executed."""

import ast
import math
import warnings
from functools import reduce
from itertools import pairwise
from typing import Any

from ...checks import InputError
from ...core.phrases import did_you_mean
from ...core.syntax import PARSE_ERRORS
from .terms import UNREADABLE, Abstain, Term, apply, literal, name, within_limits

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Pow: "**",
    ast.And: "and",
    ast.Or: "or",
    ast.USub: "neg",
    ast.Not: "not",
}
_WHAT = {ast.Call: "a call", ast.Attribute: "a property", ast.NamedExpr: "an assignment"}


def parse(text: str) -> Term:
    return _read(_tree(f"({text}\n)" if "\n" in text.strip() else text.strip(), "eval").body)


def function(source: bytes, wanted: str) -> tuple[list[str], Term]:
    """Its parameters, and what it returns."""
    module = _tree(source, "exec")
    defined = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    bindings = [node for node in _module_level(module) if wanted in _bound(node)]
    if not bindings:
        raise InputError(f"it defines no function {wanted}{did_you_mean(wanted, defined)}")
    stars = [node for node in _module_level(module) if "*" in _bound(node)]
    bindings += [node for node in stars if node.lineno > bindings[0].lineno]  # type: ignore[attr-defined]
    if bindings != [node := defined.get(wanted)] or node is None or node.decorator_list:
        raise Abstain(f"{wanted} is not one plain def: it is decorated, or bound in another way")
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    if len(body) != 1 or not isinstance(body[0], ast.Return) or body[0].value is None:
        raise Abstain(f"{wanted} does more than return an expression")
    given = node.args
    if given.vararg or given.kwarg or given.kwonlyargs:
        raise Abstain(f"{wanted} takes more than plain parameters")
    return [each.arg for each in (*given.posonlyargs, *given.args)], _read(body[0].value)


def _tree(source: str | bytes, mode: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode=mode)
    except PARSE_ERRORS as problem:
        advice = "If it is JavaScript or TypeScript, say so under language."
        if isinstance(problem, SyntaxError) and mode == "exec":
            advice = f"Mend line {problem.lineno}, or install physverify in a Python that reads it."
        reason = UNREADABLE if isinstance(problem, SyntaxError) else "unsupported"
        message = f"it is not Python: {getattr(problem, 'msg', problem)}"
        raise Abstain(message, advice, reason) from None


def _module_level(node: ast.AST) -> list[ast.AST]:
    """With any `global` statement, by which a function can rebind a name."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        return [node, *(each for each in ast.walk(node) if isinstance(each, ast.Global))]
    return [node, *(each for child in ast.iter_child_nodes(node) for each in _module_level(child))]


def _bound(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.Global):
        return node.names
    return [getattr(node, "asname", None) or getattr(node, "name", "")]


def _read(node: ast.AST) -> Term:
    try:
        return within_limits(_term(node))
    except RecursionError:
        raise Abstain("the expression is nested too deeply") from None


def _term(node: ast.AST) -> Term:
    if isinstance(node, ast.Name):
        return name(node.id)
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        if isinstance(node.value, float) and not math.isfinite(node.value):
            raise Abstain("a number in it is not finite")
        return literal(node.value)
    op = _OPERATORS.get(type(getattr(node, "op", None)))
    if isinstance(node, ast.UnaryOp) and op:
        return apply(op, _term(node.operand))
    if isinstance(node, ast.BinOp) and op:
        return apply(op, _term(node.left), _term(node.right))
    if isinstance(node, ast.BoolOp) and op:
        return reduce(lambda a, b: apply(op, a, b), map(_term, node.values))
    if isinstance(node, ast.Compare) and all(type(each) in _OPERATORS for each in node.ops):
        pairs = pairwise(map(_term, (node.left, *node.comparators)))
        links = (apply(_OPERATORS[type(o)], *pair) for o, pair in zip(node.ops, pairs, strict=True))
        return reduce(lambda a, b: apply("and", a, b), links)
    what = _WHAT.get(type(node), "outside the grammar")
    raise Abstain(f"`{ast.unparse(node)[:80]}` is {what}")

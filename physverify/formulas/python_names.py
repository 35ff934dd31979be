"""The names in a syntax tree, and the plain arithmetic that joins them."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_STEP = re.compile(
    r"_?(h|h_?[xyz]|d_?[xyzrst]|d(eta|xi|theta|phi|tau)|delta(_?[xyzrt])?|Δ[xyzrt]|tau"
    r"|step(_?size)?|spacing|eps(ilon)?)",
    re.IGNORECASE,
)


def dotted(node: ast.AST) -> str:
    """Give the text of a name such as `x` or `self.x`, and an empty one for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return ""


def last_name(node: ast.AST) -> str:
    """Give the last part of a name: `sqrt` of `np.sqrt`, and `u` of `self.u[i]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def mentions(node: ast.expr, name: str) -> bool:
    return any(dotted(each) == name for each in ast.walk(node))


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def spaced(*names: str) -> str:
    """Join the words of some names into one text, for patterns to search."""
    return " ".join(words(" ".join(names)))


@lru_cache(maxsize=4096)
def is_step(name: str) -> bool:
    return _STEP.fullmatch(name.rpartition(".")[2]) is not None


def is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def factors(node: ast.expr, power: int = 1) -> Iterator[tuple[ast.expr, int]]:
    """Yield each factor of a product without its sign, and with its power, 1 or -1."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        yield from factors(node.left, power)
        yield from factors(node.right, power if isinstance(node.op, ast.Mult) else -power)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield from factors(node.operand, power)
    else:
        yield node, power

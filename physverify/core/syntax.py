"""Parse the user's Python without running it."""

import ast
import warnings

# What parsing may raise: null bytes give a ValueError, and deep nesting one of the last two.
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(source: str | bytes) -> ast.Module:
    """Parse a module, and keep quiet about its style, such as a bad escape in a string."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def number_in(node: ast.AST) -> float | None:
    """Return the value of a plain int or float literal, or None for any other node."""
    value = node.value if isinstance(node, ast.Constant) else None
    return value if type(value) is int or type(value) is float else None

"""What a function, a class or a module does with its names. Each is worked out once, if asked."""

import ast
import re
from collections import Counter
from functools import cached_property

from ...formulas.python_names import dotted, factors, is_step, last_name

_SCALES = ("divide", "true_divide", "multiply", "div", "mul")
_DRAWS = re.compile(r"\w*plot\w*|scatter|semilog[xy]|loglog|errorbar|fill_between|set_x?data")


class Uses:
    def __init__(self, owner: ast.AST) -> None:
        self._owner = owner

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self._owner))

    @cached_property
    def returned(self) -> set[str]:
        returns = (node for node in self._nodes if isinstance(node, ast.Return))
        return {last_name(node.value) for node in returns if node.value}

    @cached_property
    def updated(self) -> set[str]:
        """The names that are updated in place, as by `+=`."""
        return {last_name(node.target) for node in self._nodes if isinstance(node, ast.AugAssign)}

    @cached_property
    def rescaled(self) -> set[str]:
        """The names that are multiplied or divided by a number or a step."""
        names: set[str] = set()
        for node in self._nodes:
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
                parts = [part for part, _ in factors(node)]
                if any(isinstance(part, ast.Constant) or is_step(dotted(part)) for part in parts):
                    names.update(map(last_name, parts))
            elif isinstance(node, ast.Call) and last_name(node.func) in _SCALES:
                names.update(map(last_name, node.args))
        return names

    @cached_property
    def contributions(self) -> Counter[tuple[str, str]]:
        """How many statements use each step, for each name that is updated in place."""
        counts: Counter[tuple[str, str]] = Counter()
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AugAssign):
                name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                used = set(map(dotted, ast.walk(node.value))) if name in self.updated else ()
                counts.update((name, step) for step in used if is_step(step))
        return counts

    @cached_property
    def only_drawn(self) -> set[str]:
        """The names that are read as an axis of a plot, and for nothing else."""
        read: Counter[str] = Counter()
        drawn: Counter[str] = Counter()
        for node in self._nodes:
            if isinstance(node, ast.Call) and _DRAWS.fullmatch(last_name(node.func)):
                drawn.update(dotted(each) for part in node.args for each in ast.walk(part))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                read[node.id] += 1
        return {name for name, count in read.items() if drawn[name] >= count}

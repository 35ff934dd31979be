"""The tables of numbers that stand together: in a block, a dict, or the arguments of a call."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...formulas.python_algebra import LARGEST, Algebra
from ...formulas.python_names import dotted, last_name
from .blocks import Block, assigned_in, assignments

_MOST_NUMBERS = 1700  # in a list: a square of 40 stages
_MOST_PARTS = 100  # of a list that are searched for tables; more are data
_ARRAYS = {"array", "asarray", "matrix", "Matrix", "tensor", "as_tensor", "constant"}
_ARRAYS |= {"tuple", "list"}
_ARITHMETIC = (ast.UnaryOp, ast.BinOp, ast.Name, ast.Call, ast.Attribute)
_HOLDERS = (ast.Call, ast.Dict, ast.Tuple, ast.List, ast.BinOp)
_NUMBERED = re.compile(r"(\D+?)_?(\d+)(?:_(\d+))?(_?[A-Za-z]*)")


Place = tuple[int, int | str]


class Number(NamedTuple):
    value: float
    line: int = 0  # 0 for a zero that is not written
    name: str = ""
    column: int | None = None  # None for one that is worked out from a whole statement

    @property
    def place(self) -> Place:
        """What tells it from any other number, under whichever name it is read."""
        return self.line, self.name if self.column is None else self.column


class Item(NamedTuple):
    """A named `Number`, or nested lists of them. It is sparse if it was filled in by parts."""

    name: str
    value: Any
    line: int
    is_sparse: bool = False
    keys: tuple[int, ...] = ()  # of a dict from whole numbers

    @property
    def depth(self) -> int:
        return _depth(self.value)


class Group(NamedTuple):
    items: list[Item]
    labels: list[str]  # its own names, and the texts that stand in it
    is_block: bool = False
    by_key: Sequence[Item] = ()  # what its dicts hold, as `b["RK4"]`

    @property
    def has_lists(self) -> bool:
        return any(isinstance(item.value, list) for item in (*self.items, *self.by_key))


def _depth(value: Any) -> int:
    if type(value) is not list:
        return 0
    return 1 + max((_depth(part) for part in value if type(part) is list), default=0)


def groups_in(block: Block) -> Iterator[Group]:
    reader = _Reader(block)
    labels = [text for test in block.conditions for n in ast.walk(test) if (text := _text(n))]
    for statement in block.statements:
        pairs = assignments(statement)
        for target, value in pairs:
            if reader.name_of(target) in reader.items:  # the next table, under the same names
                yield reader.taken(labels)
            reader.assign(target, value)
        if isinstance(statement, ast.FunctionDef) and isinstance(block.owners[-1], ast.ClassDef):
            *prose, last = statement.body  # a property
            if isinstance(last, ast.Return) and last.value and len(prose) < 2:
                reader.assign(ast.Name(statement.name), last.value)
        elif not pairs and reader.items:
            reader.change(statement)
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr):
            names = [_label(target) for target, _ in pairs]
            yield from reader.groups_within(statement.value, names)
    yield reader.taken(labels)


def _label(target: ast.expr) -> str:
    return _text(getattr(target, "slice", None)) or last_name(target)


class _Reader:
    def __init__(self, block: Block) -> None:
        self.algebra = Algebra(block.definitions)
        self.items: dict[str, Item | None] = {}  # None once it holds something unknown
        self.parts: dict[str, dict[tuple[int, ...], Number]] = {}

    def taken(self, labels: list[str]) -> Group:
        for name, cells in self.parts.items():
            if (item := self.items.get(name)) and cells:
                self.items[name] = _filled(item.name, cells, 0)
        items = [item for name, item in self.items.items() if item and "[" not in name]
        by_key = [item for name, item in self.items.items() if item and "[" in name]
        self.items, self.parts = {}, {}
        return Group([*items, *_numbered(items)] if items else [], labels, True, by_key)

    def name_of(self, node: ast.expr) -> str:
        """Give the text of a name, or of one entry of a dict, such as `b["RK4"]`."""
        if not isinstance(node, ast.Subscript):
            return dotted(node)
        holder, key = dotted(node.value), node.slice
        is_index = holder in self.items and not _text(key)
        is_key = holder and not is_index and (isinstance(key, ast.Constant) or dotted(key))
        return f"{holder}[{ast.unparse(key)}]" if is_key else ""

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        if name := self.name_of(target):
            self._bind(name, value)
        elif isinstance(target, ast.Subscript):
            self._assign_part(target, value)

    def _bind(self, name: str, value: ast.expr) -> None:
        holder, bracket, key = name.partition("[")
        shown = holder.rpartition(".")[2] + bracket + key
        if isinstance(value, ast.Call) and last_name(value.func) == "zeros":
            self.items[name], self.parts[name] = Item(shown, [], value.lineno), {}
        elif (item := self.item(shown, value)) and (item.depth or not bracket):
            self.items[name] = item
        for key, part in _entries(value):
            self._bind(f"{name}[{key}]", part)

    def _assign_part(self, target: ast.Subscript, value: ast.expr) -> None:
        holder = target.value
        indices: list[ast.expr] = list(getattr(target.slice, "elts", [target.slice]))
        if isinstance(holder, ast.Subscript) and self.name_of(holder) not in self.items:
            indices, holder = [holder.slice, *indices], holder.value
        if (name := self.name_of(holder)) not in self.items:
            return
        at = [self._start(index) for index in indices]
        numbers = self.read(value) if name in self.parts and None not in at else None
        is_row = isinstance(numbers, list) and _depth(numbers) == 1
        if isinstance(numbers, Number) and not any(isinstance(i, ast.Slice) for i in indices):
            self.parts[name][tuple(at)] = numbers  # type: ignore[arg-type]
        elif is_row and not any(isinstance(index, ast.Slice) for index in indices[:-1]):
            *row, start = at if isinstance(indices[-1], ast.Slice) else (*at, 0)
            self.parts[name] |= {(*row, start + k): n for k, n in enumerate(numbers)}  # type: ignore[arg-type, operator]
        else:
            self.items[name] = None

    def _start(self, index: ast.expr) -> int | None:
        if isinstance(index, ast.Slice):
            return None if index.step else self._start(index.lower) if index.lower else 0
        value = self.algebra.number(index)
        return int(value) if value is not None and value in range(100) else None

    def change(self, statement: ast.stmt) -> None:
        names = [name for name, _ in assigned_in(statement)]
        method = getattr(getattr(statement, "value", None), "func", None)
        if isinstance(statement, ast.Expr) and isinstance(method, ast.Attribute):
            names.append(self.name_of(method.value))  # as `b.append(x)`
        changed = set(names)
        for name in self.items if changed else ():
            if name in changed or name.partition("[")[0] in changed:
                self.items[name] = None

    def item(self, name: str, node: ast.expr) -> Item | None:
        if isinstance(node, ast.Dict):
            return self._keyed(name, node)
        value = self.read(node)
        return None if value is None else Item(name, value, node.lineno)

    def _keyed(self, name: str, node: ast.Dict) -> Item | None:
        """Read a dict whose keys number its rows or its entries."""
        cells: dict[tuple[int, ...], Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            text = getattr(key, "value", None)
            if isinstance(text, str) and (match := re.fullmatch(r"[A-Za-z_ ]*(\d\d?)", text)):
                at = [float(match[1])]
            else:
                at = [self.algebra.number(part) for part in getattr(key, "elts", [key]) if part]  # type: ignore[misc]
            inner = self.item(name, value) if at and all(i in range(-99, 100) for i in at) else None
            if inner is None:
                return None
            place = tuple(map(int, at))
            if inner.keys and inner.depth == 1:
                cells |= {(*place, k): n for k, n in zip(inner.keys, inner.value, strict=True)}
            else:
                cells[place] = inner.value
        if not cells or len(set(map(len, cells))) > 1:
            return None
        if len(next(iter(cells))) == 1:
            keys = tuple(key for (key,) in sorted(cells))
            return Item(name, [cells[key,] for key in keys], node.lineno, keys=keys)
        return _filled(name, cells, min(min(key) for key in cells))

    def read(self, node: ast.expr) -> Any:
        if isinstance(node, ast.List | ast.Tuple):
            values = []
            for part in node.elts[: _MOST_NUMBERS + 1]:
                is_blank = isinstance(part, ast.Constant) and part.value is None
                if (value := Number(0.0) if is_blank else self.read(part)) is None:
                    return None
                values.append(value)
            return values if len(values) <= _MOST_NUMBERS else None
        if isinstance(node, ast.Call) and last_name(node.func) in _ARRAYS and node.args:
            return self.read(node.args[0])
        if isinstance(node, ast.Call) and last_name(node.func) in ("reshape", "astype"):
            return self.read(getattr(node.func, "value", node.func))
        if (known := self.items.get(dotted(node))) and known.depth == 1 and not known.is_sparse:
            return known.value
        if isinstance(node, ast.Subscript) and (known := self.items.get(dotted(node.value))):
            is_last_row = known.depth == 2 and self.algebra.number(node.slice) == -1
            return known.value[-1] if is_last_row else None
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            for table, other in ((node.left, node.right), (node.right, node.left)):
                if isinstance(table, ast.Call) and isinstance(values := self.read(table), list):
                    factor, divides = self.algebra.number(other), isinstance(node.op, ast.Div)
                    if not factor or (divides and table is node.right):
                        return None
                    return _scaled(values, factor, divides)
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            is_number = not isinstance(node.value, bool) and abs(node.value) < LARGEST
            return _number(float(node.value), node) if is_number else None
        if isinstance(node, _ARITHMETIC):
            value = self.algebra.number(node)
            return None if value is None else _number(value, node)
        return None

    def groups_within(self, node: ast.expr | None, labels: list[str]) -> Iterator[Group]:
        if isinstance(node, ast.BinOp):
            yield from self.groups_within(node.left, labels)
        if isinstance(node, ast.Call):
            labels = [*labels, last_name(node.func)]
        named = _parts(node)
        inner = [
            (k, v) for k, v in named if isinstance(v, _HOLDERS) or (k and isinstance(v, ast.Name))
        ]
        tables = [item for key, value in inner if (item := self.item(key, value)) and item.depth]
        is_mixed = len({item.depth for item in tables}) > 1
        if tables and (is_mixed or any(item.name for item in tables)):
            texts = filter(None, (_text(value) for _, value in named))
            numbers = [item for k, v in named if k and (item := self.item(k, v)) and not item.depth]
            yield Group([*tables, *numbers, *_numbered([*tables, *numbers])], [*labels, *texts])
        read = {item.line for item in tables}
        for key, value in inner:
            if not (isinstance(value, ast.List) and value.lineno in read):
                yield from self.groups_within(value, [*labels, key])


def _number(value: float, node: ast.expr) -> Number:
    return Number(value, node.lineno, column=node.col_offset)


def _entries(node: ast.expr) -> list[tuple[str, ast.expr]]:
    """List what a dict holds, each part with the text of its key."""
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys[:_MOST_PARTS], node.values, strict=False)
        return [(ast.unparse(key), part) for key, part in pairs if key and type(part) in _HOLDERS]
    if isinstance(node, ast.Call) and dotted(node.func) == "dict":
        return [(repr(each.arg), each.value) for each in node.keywords]
    return []


def _parts(node: ast.expr | None) -> list[tuple[str, ast.expr]]:
    """List what a call, a dict or a list holds, each part with its name if it has one."""
    if isinstance(node, ast.Call) and (callee := last_name(node.func)) not in _ARRAYS:
        parts = [("", arg) for arg in node.args] + [(k.arg or "", k.value) for k in node.keywords]
        if callee in ("diags", "diags_array"):
            named = zip(("coefficients", "offsets"), node.args, strict=False)
            parts[: len(node.args)] = named
        return parts
    if isinstance(node, ast.Dict):
        return list(zip(map(_text, node.keys), node.values, strict=True))
    if isinstance(node, ast.Tuple | ast.List):
        return [("", part) for part in node.elts[:_MOST_PARTS]]
    return []


def _text(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _scaled(value: Any, factor: float, divides: bool) -> Any:
    if isinstance(value, list):
        return [_scaled(part, factor, divides) for part in value]
    return value._replace(value=value.value / factor if divides else value.value * factor)


def _filled(name: str, cells: dict[tuple[int, ...], Any], first: int) -> Item | None:
    """Make a vector or a matrix of entries whose indices count from `first`."""
    are_numbers = all(isinstance(n, Number) for n in cells.values())
    if not are_numbers or set(map(len, cells)) not in ({1}, {2}):
        return None
    cells = {
        at: n._replace(name=n.name or f"{name}[{', '.join(map(str, at))}]")
        for at, n in cells.items()
    }
    span, line = range(first, max(map(max, cells)) + 1), min(n.line for n in cells.values())
    if len(next(iter(cells))) == 1:
        return Item(name, [cells.get((i,), Number(0.0)) for i in span], line, True)
    return Item(name, [[cells.get((i, j), Number(0.0)) for j in span] for i in span], line, True)


def _numbered(items: list[Item]) -> Iterator[Item]:
    """Yield the tables whose entries or rows have names of their own, such as a21 and b3."""
    families: dict[tuple[str, int], dict[tuple[int, ...], Any]] = {}
    for item in items:
        if item.depth < 2 and (match := _NUMBERED.fullmatch(item.name)):
            stem, digits, second, suffix = match.groups()
            at = (int(digits), int(second)) if second else tuple(map(int, digits))
            value = item.value if item.depth else item.value._replace(name=item.name)
            if len(at) <= 2 - item.depth and max(at) < 40:
                families.setdefault((stem + suffix, len(at) + 2 * item.depth), {})[at] = value
    numbers = [at for (_, form), cells in families.items() if form < 3 for at in cells]
    first = min(map(min, numbers), default=1) > 0
    for (name, form), cells in families.items():
        if len(cells) > 1 and form == 3:
            rows = [cells[at] for at in sorted(cells)]
            yield Item(name, rows, min((n.line for row in rows for n in row), default=1))
        elif len(cells) > 1 and form < 3 and (filled := _filled(name, cells, int(first))):
            yield filled

"""A grid spacing against the `linspace` that it belongs to."""

from __future__ import annotations

import ast
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from . import algebra
from .algebra import Algebra, Polynomial, is_step
from .blocks import Block, assignments, dotted, last_name, words
from .findings import Examined, Finding

_AXES = {axis: axis for axis in (*"xyzrst", "theta", "phi", "eta", "xi", "tau")}
_AXES |= {"time": "t", "times": "t", "ts": "t", "xs": "x", "ys": "y", "zs": "z", "rs": "r"}
_FOR_SHOW = re.compile(r"plot|fine|exact|ref|out|eval|interp|dense|smooth|save|new")
_MOST_GRIDS = 50


class _Anywhere(Algebra):
    """Gives each unknown an arbitrary value, so that what holds there is an identity."""

    def unknown(self, name: str) -> Polynomial:
        self.known.setdefault(name, algebra.number(100 + zlib.crc32(name.encode()) / 2**22))
        return self.known[name]

    def other(self, node: ast.expr) -> Polynomial:
        if (
            isinstance(node, ast.Call)
            and last_name(node.func) in ("int", "round")
            and len(node.args) == 1
        ):
            return self.of(node.args[0])
        is_length = (
            isinstance(node, ast.Call) and dotted(node.func) == "len" and len(node.args) == 1
        )
        grid = self.definitions.get(dotted(node.args[0])) if is_length else None  # type: ignore[attr-defined]
        if (
            isinstance(grid, ast.Call)
            and last_name(grid.func) == "linspace"
            and grid.args[2:]
            and self.depth < 9
        ):
            return (
                self.named(dotted(grid.args[2]))
                if dotted(grid.args[2])
                else Algebra({}).of(grid.args[2])
            )
        return self.unknown(ast.dump(node))


class _Grid(NamedTuple):
    name: str
    start: float
    length: float
    cells: float
    call: ast.Call
    points: ast.expr | None
    is_closed: bool


def spacings_in(block: Block) -> Iterator[Examined]:
    pairs = [pair for statement in block.statements for pair in assignments(statement)]
    pairs = [
        (target, value) for target, value in pairs if block.definitions.get(dotted(target)) is value
    ]
    calls = [
        (t, v) for t, v in pairs if isinstance(v, ast.Call) and last_name(v.func) == "linspace"
    ]
    values = _Anywhere(block.definitions)
    grids = [grid for t, v in calls[:_MOST_GRIDS] if (grid := _grid(dotted(t), v, values))]
    for target, value in pairs if grids else ():
        name = dotted(target)
        if not _is_spacing(name) or not (spacing := values.number(value)):
            continue
        own = [grid for grid in grids if _belongs(name, value, grid, len(calls))]
        own = [grid for grid in own if grid.name == _axis(name) or _axis(name) not in block.changes]
        if any(abs(abs(grid.length / spacing) - grid.cells) < 1e-6 for grid in grids):
            yield from [Examined("grid spacing")] * bool(own)
            continue
        first = min([value.lineno, *(grid.call.lineno for grid in own)])
        if any(
            line > first
            for each in values.known
            if not block.definitions.get(each)
            for line in block.changes.get(each, ())
        ):
            continue  # something that they depend on changes between them
        for grid in own:
            if grid.cells > 3 and (fault := _fault(name, value, abs(spacing), grid, grids)):
                yield Examined("grid spacing", _finding(name, value, grid, fault))
                break


def _fault(name: str, value: ast.expr, spacing: float, grid: _Grid, grids: list[_Grid]) -> str:
    """Only the slips that show both to be meant for one grid. Any other ratio may be a scale."""
    cells, stop = abs(grid.length) / spacing, abs(grid.start + grid.length)
    for excess, amount in (
        (1, "one cell more"),
        (-1, "one cell fewer"),
        (2, "two cells more"),
        (-2, "two cells fewer"),
    ):
        if abs(cells - grid.cells - excess) < 1e-7:
            return f"is the spacing of {amount} than {grid.name} has"
    if (
        not isinstance(value, ast.BinOp)
        or grid.name.rpartition(".")[2] != _axis(name)
        or _axis(name) == "t"
    ):
        return ""
    if abs(spacing * grid.cells / (stop or 1e300) - 1) < 1e-12 and abs(grid.start) > stop / 100:
        return f"leaves out that {grid.name} does not start at 0"
    others = (each for each in grids if _axis(each.name) not in (None, _axis(name)))
    other = next((each for each in others if abs(cells - each.cells) < 1e-7), None)
    return f"is for the number of cells of {other.name}, not of {grid.name}" if other else ""


def _grid(name: str, call: ast.Call, values: Algebra) -> _Grid | None:
    given = dict(zip(("start", "stop", "num", "endpoint"), call.args, strict=False))
    given |= {
        {"end": "stop", "steps": "num"}.get(k.arg or "", k.arg or ""): k.value
        for k in call.keywords
    }
    is_closed = getattr(given["endpoint"], "value", None) if "endpoint" in given else True
    if not isinstance(is_closed, bool) or not {"start", "stop"} <= given.keys() or "" in given:
        return None
    start, stop = (values.number(given[key]) for key in ("start", "stop"))
    count = values.number(given["num"]) if "num" in given else 50
    if start is None or stop is None or count is None:
        return None
    return _Grid(name, start, stop - start, count - is_closed, call, given.get("num"), is_closed)


def _is_spacing(name: str) -> bool:
    parts = words(name.rpartition(".")[2])
    return is_step(name) or (len(parts) == 2 and parts[1] in ("step", "spacing", "size", "width"))


def _axis(name: str) -> str | None:
    parts = words(name.rpartition(".")[2].replace("Δ", "d"))
    stems = (
        stem
        for part in parts
        for stem in (part, part.removeprefix("delta"), part[1:] if part[0] in "dh" else "")
    )
    return next((_AXES[stem] for stem in stems if stem in _AXES), None)


def _belongs(name: str, value: ast.expr, grid: _Grid, grids: int) -> bool:
    axes = _axis(name), _axis(grid.name)
    is_margin = any(dotted(node) == name for end in grid.call.args[:2] for node in ast.walk(end))
    if is_margin or _FOR_SHOW.search(grid.name.lower()):
        return False
    if None not in axes:
        return axes[0] == axes[1]
    # With no axis in a name, the spacing must be written from the grid's own count.
    counted = {dotted(node) for node in ast.walk(grid.points or grid.call.func)} - {""}
    return grids == 1 and any(dotted(node) in counted for node in ast.walk(value))


def _finding(name: str, value: ast.expr, grid: _Grid, fault: str) -> Finding:
    count = ast.unparse(grid.points) if grid.points else "50"
    cells = (
        "one cell fewer than points"
        if grid.is_closed
        else "as many cells as points, with endpoint=False"
    )
    message = (
        f"{name} = {ast.unparse(value):.60} {fault}\n"
        f"its linspace on line {grid.call.lineno} has {count:.40} points, and {cells}"
    )
    advice = f"Take it from the grid: {name} = {grid.name}[1] - {grid.name}[0]."
    return Finding("linspace-spacing", value.lineno, message, advice, (grid.call.lineno,))

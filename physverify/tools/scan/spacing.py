"""A grid spacing against the `linspace` that it belongs to."""

import ast
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from ...formulas import python_algebra
from ...formulas.python_algebra import Algebra, Polynomial
from ...formulas.python_names import dotted, is_step, last_name, mentions, words
from .blocks import Block
from .findings import Examined, Finding

NOUN = "grid spacing"
_AXES = {axis: axis for axis in (*"xyzrst", "theta", "phi", "eta", "xi", "tau")}
_AXES |= {"time": "t", "times": "t", "ts": "t", "xs": "x", "ys": "y", "zs": "z", "rs": "r"}
_FOR_SHOW = re.compile(r"plot|fine|exact|ref|out|eval|interp|dense|smooth|save|new")
_IN_TORCH = {"end": "stop", "steps": "num"}
_EXCESSES = {1: "one cell more", -1: "one cell fewer", 2: "two cells more", -2: "two cells fewer"}
_SAME_COUNT = 1e-7  # of cells: far above rounding, and far below a coincidence
_MOST_GRIDS = 50  # in a block; each spacing is compared with all


class _Anywhere(Algebra):
    """An algebra that gives each unknown an arbitrary value, so that what holds is an identity."""

    def unknown(self, name: str) -> Polynomial:
        self.known.setdefault(name, python_algebra.number(100 + zlib.crc32(name.encode()) / 2**22))
        return self.known[name]

    def other(self, node: ast.expr) -> Polynomial:
        if isinstance(node, ast.Call) and len(node.args) == 1:
            if last_name(node.func) in ("int", "round"):
                return self.of(node.args[0])
            grid = self.definitions.get(dotted(node.args[0]))
            if dotted(node.func) == "len" and grid and (points := _arguments(grid).get("num")):
                return self.once(ast.dump(node), points)
        return self.unknown(ast.dump(node))


class _Grid(NamedTuple):
    name: str
    start: float
    length: float
    cells: float
    line: int
    ends: tuple[ast.expr, ast.expr]
    points: ast.expr | None
    is_closed: bool


def spacings_in(block: Block) -> Iterator[Examined]:
    defined = {name: value for name, value in block.definitions.maps[0].items() if value}
    calls = {name: value for name, value in defined.items() if _arguments(value)}
    values = _Anywhere(block.definitions)
    grids = [g for name in [*calls][:_MOST_GRIDS] if (g := _grid(name, calls[name], values))]
    for name, value in defined.items() if grids else ():
        is_alias = _is_spacing(dotted(value)) and dotted(value) in defined  # which is judged itself
        if is_alias or not _is_spacing(name) or not (spacing := abs(values.number(value) or 0)):
            continue
        own = [grid for grid in grids if _belongs(name, value, grid, len(calls))]
        own = [grid for grid in own if grid.name == _axis(name) or _axis(name) not in block.changes]
        if not own:
            continue
        if any(abs(abs(grid.length) / spacing - grid.cells) < _SAME_COUNT for grid in grids):
            yield Examined(NOUN)
        elif not _has_changes_after(min(value.lineno, *(g.line for g in own)), values, block):
            used = [grid for grid in own if grid.name not in block.uses.only_drawn]
            faults = ((grid, _fault(name, value, spacing, grid, grids)) for grid in used)
            found = [_finding(name, value, grid, fault) for grid, fault in faults if fault]
            yield from (Examined(NOUN, finding) for finding in found[:1])


def _has_changes_after(line: int, values: Algebra, block: Block) -> bool:
    """Say whether a name changes after `line`, and so may differ between grid and spacing."""
    unknowns = (name for name in values.known if not block.definitions.get(name))
    return any(later > line for name in unknowns for later in block.changes.get(name, ()))


def _fault(name: str, value: ast.expr, spacing: float, grid: _Grid, grids: list[_Grid]) -> str:
    """Describe a slip that shows both to be meant for one grid. Other ratios may be scales."""
    if grid.cells <= 3:  # then a cell more or fewer is a plain ratio
        return ""
    cells, stop = abs(grid.length) / spacing, abs(grid.start + grid.length)
    for excess, amount in _EXCESSES.items():
        if abs(cells - grid.cells - excess) < _SAME_COUNT:
            return f"is the spacing of {amount} than {grid.name} has"
    # A time grid often starts later than the steps do.
    is_own_axis = grid.name.rpartition(".")[2] == _axis(name) != "t"
    if not (is_own_axis and isinstance(value, ast.BinOp)):
        return ""
    if abs(stop / spacing - grid.cells) < _SAME_COUNT and abs(grid.start) > stop / 100:
        return f"leaves out that {grid.name} does not start at 0"
    others = (each for each in grids if _axis(each.name) not in (None, _axis(name)))
    other = next((each for each in others if abs(cells - each.cells) < _SAME_COUNT), None)
    return f"is for the number of cells of {other.name}, not of {grid.name}" if other else ""


def _arguments(node: ast.expr) -> dict[str, ast.expr]:
    """Return the arguments of a `linspace` call by numpy's names, and none for any other node."""
    if not isinstance(node, ast.Call) or last_name(node.func) != "linspace":
        return {}
    given = dict(zip(("start", "stop", "num", "endpoint"), node.args, strict=False))
    return given | {_IN_TORCH.get(k.arg or "", k.arg or ""): k.value for k in node.keywords}


def _grid(name: str, call: ast.expr, values: Algebra) -> _Grid | None:
    given = _arguments(call)
    is_closed = getattr(given["endpoint"], "value", None) if "endpoint" in given else True
    if not isinstance(is_closed, bool) or not {"start", "stop"} <= given.keys() or "" in given:
        return None
    start, stop = (values.number(given[key]) for key in ("start", "stop"))
    count = values.number(given["num"]) if "num" in given else 50
    if start is None or stop is None or count is None:
        return None
    ends, points = (given["start"], given["stop"]), given.get("num")
    return _Grid(name, start, stop - start, count - is_closed, call.lineno, ends, points, is_closed)


def _is_spacing(name: str) -> bool:
    parts = words(name.rpartition(".")[2])
    return is_step(name) or (len(parts) == 2 and parts[1] in ("step", "spacing", "size", "width"))


def _axis(name: str) -> str | None:
    parts = words(name.rpartition(".")[2].replace("Δ", "d"))
    for part in parts:
        for stem in (part, part.removeprefix("delta"), part[1:] if part[0] in "dh" else ""):
            if stem in _AXES:
                return _AXES[stem]
    return None


def _belongs(name: str, value: ast.expr, grid: _Grid, grids: int) -> bool:
    axes = _axis(name), _axis(grid.name)
    is_margin = any(mentions(end, name) for end in grid.ends)
    if is_margin or _FOR_SHOW.search(grid.name.lower()):
        return False
    if None not in axes:
        return axes[0] == axes[1]
    # With no axis in a name, the spacing must be written from the grid's own count.
    counted = set(map(dotted, ast.walk(grid.points))) - {""} if grid.points else set()
    return grids == 1 and any(dotted(node) in counted for node in ast.walk(value))


def _finding(name: str, value: ast.expr, grid: _Grid, fault: str) -> Finding:
    count = ast.unparse(grid.points) if grid.points else "50"
    cells = "one cell fewer than points"
    if not grid.is_closed:
        cells = "as many cells as points, with endpoint=False"
    message = (
        f"{name} = {ast.unparse(value):.60} {fault}\n"
        f"its linspace on line {grid.line} has {count:.40} points, and {cells}"
    )
    advice = f"If the grid is right, take it from that: {name} = {grid.name}[1] - {grid.name}[0]."
    if grid.is_closed and _EXCESSES[1] in fault:
        advice += " If it is periodic, the spacing is right, and linspace needs endpoint=False."
    return Finding("linspace-spacing", value.lineno, message, advice, (grid.line,))

"""Find what may be Runge-Kutta tables among literals, in each way that they could be read."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from ...formulas.python_names import words
from .blocks import Block
from .candidates import NOUN, WEIGHTS, Candidate, TableReading, Vector, is_lower_triangle
from .context import Context
from .findings import Examined
from .literals import Group, Item, Number

_MOST_STAGES = 40  # the longest tables in use have 35
_MOST_TABLES = 24  # in one group; more are data
_MOST_VECTORS = 50  # that are tried as flat tables
_LARGEST = 1e3  # entry: larger ones would cancel, and lose digits
_ORDER = re.compile(
    r"p|order|(method|scheme|rk|nominal|classical|design|main|primary|high)_?order"
    r"|order_?(of_accuracy|high|main)"
)
# The words of a name that say which part of a table it is, and not which table.
_A = {"a", "aij", "beta", "matrix", "coupling", "lower"}
_ROLES = _A | {"b", "c", "e", "diagonal", "diag", "alpha", "weights", "nodes", "coeffs"}
_ROLES |= {"hat", "star", "err", "error", "low", "high", "sol"}

_Rows = list[list[Number]]


def tables_in(group: Group, block: Block, file: str, comments: Sequence[str]) -> Iterator[Examined]:
    vectors = [item for item in group.items if item.depth == 1]
    matrices = [item for item in group.items if _is_matrix(item)]
    for item in vectors[:_MOST_VECTORS]:
        matrices += _unflattened(item, vectors)
    for matrix in matrices if len(matrices) <= _MOST_TABLES else ():
        stem = _stem(matrix)
        others = [each for each in vectors if each.name != matrix.name or not each.name]
        # RK4_B goes with RK4_A, and not with RK3_A.
        if len({each.name for each in matrices}) > 1 or stem:
            own = [each for each in others if stem <= set(words(each.name))]
            shared = [each for each in others if not _stem(each) and each not in own]
            others = own + shared if own else others
        context = _context(matrix, matrices, group, block, file, comments)
        if others or context.speaks_of_one:
            readings = _readings(matrix, others[:_MOST_TABLES], context)
            yield from filter(None, [examine(readings, context)])


def _stem(item: Item) -> set[str]:
    return set(words(item.name)) - _ROLES


def _is_matrix(item: Item) -> bool:
    if item.depth != 2 or not 0 < len(item.value) <= _MOST_STAGES + 2:
        return False
    rows = [row if isinstance(row, list) else [row] for row in item.value]
    return all(abs(entry.value) < _LARGEST for row in rows for entry in row)


def _unflattened(item: Item, vectors: Sequence[Item]) -> Iterator[Item]:
    if not _A & set(words(item.name)) or item.is_sparse or len(item.value) < 3:
        return
    counts = {len(each.value) for each in vectors[:_MOST_VECTORS] if each is not item}
    for s in counts | {count + 1 for count in counts}:
        # Without the diagonal, with it, and square.
        for lengths in (range(s), range(1, s + 1), [s] * s):
            if sum(lengths) == len(item.value) and s <= _MOST_STAGES:
                flat = iter(_named(item.value, item.name))
                yield item._replace(value=[[next(flat) for _ in range(n)] for n in lengths])


def _named(row: Sequence[Number], name: str) -> list[Number]:
    return [entry._replace(name=entry.name or f"{name}[{i}]") for i, entry in enumerate(row)]


def _readings(matrix: Item, others: Sequence[Item], context: Context) -> Iterator[TableReading]:
    name, keys = matrix.name or "A", matrix.keys or range(len(matrix.value))
    rows = [
        _named(row if isinstance(row, list) else [row], f"{name}[{key}]")
        for key, row in zip(keys, matrix.value, strict=True)
    ]
    vectors = [_vector(e)._replace(is_shared=not (context.is_alone or _stem(e))) for e in others]
    diagonal = next((each for each in vectors if each.is_named({"diagonal", "diag"})), None)
    vectors = [each for each in vectors if each is not diagonal]
    splits: list[tuple[_Rows, list[Vector]]] = [(rows, [])]
    has_weights = any(each.is_named(WEIGHTS) for each in vectors)
    if context.speaks_of_one and not (matrix.is_sparse or has_weights):
        splits += _as_on_paper(rows, may_hold_nodes=all(rows) and not vectors)
    for body, own in splits:
        # A triangle may leave out its first row, which is empty.
        may_be_short = is_lower_triangle(body) and any(entry.value for entry in body[0])
        for a in (body, [[], *body]) if may_be_short and not matrix.is_sparse else (body,):
            if diagonal and len(diagonal.entries) == len(a):
                a = _with_diagonal(a, diagonal)
            if len(a) > 1 and not any(n.value for row in a for n in row[len(a) :]):
                yield TableReading(name, a, [*own, *vectors], matrix.line)


def _as_on_paper(rows: _Rows, may_hold_nodes: bool) -> Iterator[tuple[_Rows, list[Vector]]]:
    """Read the last one or two rows as weights, and perhaps the first column as nodes."""
    for count in range(1, min(3, len(rows))):
        body, below = rows[:-count], rows[-count:]
        yield body, [Vector("b", row) for row in below]
        if may_hold_nodes:
            weights = [Vector("b", part) for row in below for part in (row[1:], row)]
            yield [row[1:] for row in body], [Vector("c", [row[0] for row in body]), *weights]


def _with_diagonal(rows: _Rows, diagonal: Vector) -> _Rows:
    zeros = [Number(0.0)] * len(rows)
    return [[*[*row, *zeros][:i], diagonal.entries[i]] for i, row in enumerate(rows)]


def _vector(item: Item) -> Vector:
    if not item.keys or item.keys[0] < 0:
        return Vector(item.name, _named(item.value, item.name or "the list"), item.is_sparse)
    pairs = zip(item.keys, item.value, strict=True)
    cells = {key: entry._replace(name=f"{item.name}[{key}]") for key, entry in pairs}
    span = range(min(item.keys[0], 1), item.keys[-1] + 1)
    return Vector(item.name, [cells.get(k, Number(0.0)) for k in span], len(span) > len(cells))


def _context(
    matrix: Item,
    matrices: Sequence[Item],
    group: Group,
    block: Block,
    file: str,
    comments: Sequence[str],
) -> Context:
    is_alone = len({(each.name, each.line) for each in matrices}) == 1
    owner = block.owners[-2 if block.names[-1:] == ["__init__"] else -1]
    prose = ast.get_docstring(owner, clean=False) or ""
    stem = _stem(matrix)
    orders = [
        item.value.value
        for item in group.items
        if not item.depth and (is_alone or (stem and stem <= set(words(item.name))))
        if _ORDER.fullmatch("_".join(word for word in words(item.name) if word not in stem))
    ]
    # The name or the docstring around a block speaks of its table only if there is no other.
    is_body = block.statements is block.owners[-1].body
    is_set_once = len(block.changes.get(matrix.name, ())) < 2
    fills_block = group.is_block or (bool(block.names) and len(block.statements) <= 2)
    labels = [matrix.name, *group.labels] if is_alone else [matrix.name]
    if is_alone and is_body and is_set_once and fills_block:
        labels += [getattr(owner, "name", ""), prose]
    first = min(item.line for item in group.items if item.depth) if is_alone else matrix.line
    labels.append(above := " ".join(comments[max(first - 3, 0) : first]) + " ")
    around = [*group.labels, matrix.name, *block.names, prose[:2000], file, above]
    around += [item.name for item in group.items[:30] if is_alone]
    has_twin = any(
        len(each.value) == len(matrix.value)
        and each.line != matrix.line
        and _stem(each) - {"gamma", "g"} == stem
        for each in matrices
    )
    claimed = int(orders[0]) if len(orders) == 1 and orders[0] in range(1, 15) else 0
    return Context.of_table(around, claimed, labels, has_twin, is_alone)


def examine(readings: Iterable[TableReading], context: Context) -> Examined | None:
    """Judge a table by the reading that fits best, and of two alike by the one with no fault."""
    candidates = (Candidate(reading, context) for reading in readings)
    if not (likely := [each for each in candidates if each.is_likely()]):
        return None
    from .runge_kutta import verdict_on

    best = max(map(verdict_on, likely), key=lambda each: (each.evidence, not each.finding))
    return Examined(NOUN, best.finding) if best.is_a_table else None

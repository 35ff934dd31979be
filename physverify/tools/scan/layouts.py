"""Each ordinary way to read some lists of numbers as a Runge-Kutta table, whatever their names."""

from collections.abc import Iterator, Sequence

from ...formulas.python_names import words
from .candidates import Candidate, TableReading, Vector, is_lower_triangle
from .literals import Group, Item, Number

_MOST_STAGES = 40  # the longest tables in use have 35
_MOST_LISTS = 200  # in one group; more are data
_MOST_COMPANIONS = 12  # vectors that are tried with one matrix
_MOST_WEIGHTS = 2  # rows of them
_LARGEST = 1e3  # entry: larger ones would cancel, and lose digits

_Rows = list[list[Number]]


def candidates_in(group: Group) -> Iterator[Candidate]:
    lists = [item for item in (*group.items, *group.by_key) if item.depth in (1, 2)][:_MOST_LISTS]
    vectors = [(item, _vector(item)) for item in lists if item.depth == 1]
    for item in lists:  # the weights of a pair may be the rows of a matrix of their own
        if item.depth == 2 and len(item.value) <= _MOST_WEIGHTS:
            vectors += [(item, Vector(item.name, row)) for row in _rows(item) if len(row) > 2]
    lengths = {len(vector.entries) for _, vector in vectors}
    for item in lists:
        for rows in _matrices(item, lengths):
            others = _companions(item, len(rows), vectors)
            # Among many points in space, some three would fit by chance.
            is_a_point = item.depth == 1 and len(rows) == 2 and len(others) > _MOST_WEIGHTS + 1
            if (others or item.depth == 2) and not is_a_point:
                yield from filter(Candidate.is_likely, _candidates(item, rows, others))


def _matrices(item: Item, lengths: set[int]) -> Iterator[_Rows]:
    """Yield the rows that a list may hold. A flat one needs a vector as long as its side."""
    if item.depth == 1:
        layouts = () if item.is_sparse else _flat_layouts(len(item.value), lengths)
        found = [_cut(_named(item.value, item.name or "A"), layout) for layout in layouts]
    elif len(item.value) <= _MOST_STAGES + 2:
        found = [_rows(item)]
    else:
        return
    for rows in found:
        if all(abs(entry.value) < _LARGEST for row in rows for entry in row):
            yield rows
            if len(set(map(len, rows))) == 1 and not is_lower_triangle(rows):
                columns = [list(column) for column in zip(*rows, strict=True)]
                if columns and is_lower_triangle(columns):  # stored as in Fortran
                    yield columns


def _rows(item: Item) -> _Rows:
    name, pairs = (
        item.name or "A",
        zip(item.keys or range(len(item.value)), item.value, strict=True),
    )
    return [_named(row if isinstance(row, list) else [row], f"{name}[{k}]") for k, row in pairs]


def _flat_layouts(count: int, lengths: set[int]) -> Iterator[Sequence[int]]:
    """Yield the lengths of the rows of each triangle or square that has so many entries."""
    for side in range(2, min(count, _MOST_STAGES + 1)):
        if count == side * (side + 1) // 2 and not lengths.isdisjoint((side, side + 1)):
            yield range(1, side + 1)
        if count == side * side and not lengths.isdisjoint((side, side + 1)):
            yield [side] * side


def _cut(entries: Sequence[Number], lengths: Sequence[int]) -> _Rows:
    flat = iter(entries)
    return [[next(flat) for _ in range(length)] for length in lengths]


def _named(row: Sequence[Number], name: str) -> list[Number]:
    return [entry._replace(name=entry.name or f"{name}[{i}]") for i, entry in enumerate(row)]


def _vector(item: Item) -> Vector:
    if not item.keys or item.keys[0] < 0:
        return Vector(item.name, _named(item.value, item.name or "the list"), item.is_sparse)
    pairs = zip(item.keys, item.value, strict=True)
    cells = {key: entry._replace(name=f"{item.name}[{key}]") for key, entry in pairs}
    span = range(min(item.keys[0], 1), item.keys[-1] + 1)
    return Vector(item.name, [cells.get(k, Number(0.0)) for k in span], len(span) > len(cells))


def _companions(matrix: Item, rows: int, vectors: Sequence[tuple[Item, Vector]]) -> list[Vector]:
    """List the vectors of a fitting length. Of too many, keep the nearest in name and in place."""
    fitting = [
        (item, vector)
        for item, vector in vectors
        if item is not matrix and (vector.is_sparse or abs(len(vector.entries) - rows) <= 2)
    ]
    if len(fitting) > _MOST_COMPANIONS:
        own = set(words(matrix.name))
        fitting.sort(key=lambda p: (-len(own & {*words(p[0].name)}), abs(p[0].line - matrix.line)))
    return [vector for _, vector in fitting[:_MOST_COMPANIONS]]


def _candidates(item: Item, rows: _Rows, vectors: list[Vector]) -> Iterator[Candidate]:
    splits = [(rows, vectors), *(_as_on_paper(rows, vectors) if item.depth == 2 else ())]
    for body, beside in splits:
        # A triangle may leave out its first row, which is empty.
        may_be_short = is_lower_triangle(body) and any(entry.value for entry in body[0])
        forms: list[_Rows] = [body, [[], *body]] if may_be_short and not item.is_sparse else [body]
        for a in forms:
            if len(a) > 1 and not any(n.value for row in a for n in row[len(a) :]):
                plain = Candidate(TableReading(a, beside, item.line, item.depth == 1))
                yield plain
                yield from _with_diagonals(plain) if plain.is_explicit and body is rows else ()


def _as_on_paper(rows: _Rows, vectors: list[Vector]) -> Iterator[tuple[_Rows, list[Vector]]]:
    """Read the last one or two rows as weights, or the first column as nodes, or both."""
    for count in range(min(_MOST_WEIGHTS + 1, len(rows))):
        body, below = rows[: len(rows) - count], rows[len(rows) - count :]
        beside = [*(Vector("b", row) for row in below), *vectors]
        if below:
            yield body, beside
        if all(body) and max(map(len, body)) <= len(body) + 1:
            # A row of weights may have a blank under the nodes.
            weights = [v._replace(entries=v.entries[-len(body) :]) for v in beside]
            yield [row[1:] for row in body], [Vector("c", [row[0] for row in body]), *weights]


def _with_diagonals(strict: Candidate) -> Iterator[Candidate]:
    """Read each vector as the diagonal of a strict triangle, where other numbers bear that out."""
    reading, zeros = strict.reading, [Number(0.0)] * strict.stages
    for diagonal in reading.vectors:
        values = [entry.value for entry in diagonal.entries]
        if len(values) == strict.stages and min(values) >= 0 and 0 < max(values) < _LARGEST:
            rows = [[*[*r, *zeros][:i], diagonal.entries[i]] for i, r in enumerate(reading.rows)]
            others = [each for each in reading.vectors if each is not diagonal]
            whole = Candidate(reading._replace(rows=rows, vectors=others))
            if whole.is_likely() and (whole.nodes or whole.has_second_order()):
                yield whole

"""Vectors and tensors in space, and their products."""

from collections.abc import Callable, Sequence

from ..checks import InputError
from ..core.phrases import counted, listed
from .expressions import Expr, apply, number, total
from .geometry import Geometry

Vector = list[Expr]  # a scalar has one component

ZERO = number(0)
RANKS = ("a scalar", "a vector", "a tensor")
SPACE = range(3)


class Tensor(list[Expr]):
    """A value of rank 1 or 2. The list has `size` components each way, and `full` has all three.

    The others matter: a radial flow's gradient also has components along the angles.
    """

    def __init__(self, geometry: Geometry, size: int, full: Sequence[Expr]) -> None:
        self.geometry, self.size, self.full = geometry, size, list(full)
        self.rank = 1 if len(full) == len(SPACE) else 2
        super().__init__(self.full[place] for place in _places(geometry, size, self.rank))

    def row(self, i: int) -> Vector:
        return self.full[3 * i : 3 * i + 3]

    def column(self, k: int) -> Vector:
        return self.full[k::3]


def _places(geometry: Geometry, size: int, rank: int) -> list[int]:
    shown = geometry.directions(size)
    return shown if rank == 1 else [3 * i + k for i in shown for k in shown]


def rank_of(value: Vector) -> int:
    return value.rank if isinstance(value, Tensor) else int(len(value) > 1)


def mapped(function: Callable[[Expr], Expr], value: Vector) -> Vector:
    """Apply a function that keeps zero as it is to each component."""
    if isinstance(value, Tensor):
        return Tensor(value.geometry, value.size, list(map(function, value.full)))
    return list(map(function, value))


class TensorAlgebra:
    """The operations that need no derivative. A plain list is a vector where it meets a tensor."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.axes = geometry, len(geometry.axes)

    @property
    def identity(self) -> Tensor:
        return Tensor(self.geometry, self.axes or 3, [number(i == k) for i in SPACE for k in SPACE])

    def in_space(self, value: Vector, rank: int = 1) -> Tensor:
        """Give each of the components that are listed its direction."""
        if isinstance(value, Tensor):
            return value
        size = round(len(value) ** (1 / rank))
        if not self.axes <= size <= len(SPACE):
            what = RANKS[0] if len(value) == 1 else f"one of {counted(size, 'component')}"
            raise InputError(
                f"a vector is needed here, with a component for each axis and three at most, and "
                f"this is {what}; list them in a definition, as in U: [u, v]"
            )
        given = dict(zip(_places(self.geometry, size, rank), value, strict=True))
        return Tensor(self.geometry, size, [given.get(place, ZERO) for place in range(3**rank)])

    def resized(self, value: Vector, size: int) -> Vector:
        """Give a vector this many components, if those that it gains or loses are zero."""
        if not (isinstance(value, Tensor) and value.rank == 1 and self.axes <= size <= len(SPACE)):
            return value
        kept = self.geometry.directions(size)
        is_lossless = all(value.full[k].equals(0) for k in SPACE if k not in kept)
        return Tensor(self.geometry, size, value.full) if is_lossless else value

    def each(self, function: Callable[[Sequence[Expr]], Expr], args: Sequence[Vector]) -> Vector:
        """Work on each component in turn. A scalar serves for them all."""
        if not any(isinstance(arg, Tensor) for arg in args):
            return [function(row) for row in _rows(args)]
        shaped = {k: self.in_space(arg) for k, arg in enumerate(args) if rank_of(arg)}
        size, ranks = max(x.size for x in shaped.values()), {x.rank for x in shaped.values()}
        if len(ranks) > 1:
            raise InputError("a vector and a tensor do not fit; to multiply them, write dot(a, b)")
        count = len(next(iter(shaped.values())).full)
        full = [ZERO] * count
        for place in self.geometry.directions(size) if ranks == {1} else range(count):
            row = [shaped[k].full[place] if k in shaped else x[0] for k, x in enumerate(args)]
            full[place] = function(row)
        return Tensor(self.geometry, size, full)

    def require_alike(self, terms: Sequence[Vector]) -> None:
        """Refuse to add values of different ranks."""
        if self._is_plain(terms):
            return
        ranks = sorted({rank_of(x) for x in terms if rank_of(x) or not x[0].equals(0)})
        if ranks[1:]:
            remedy = "for a pressure, write p*identity" if ranks == [0, 2] else "correct one"
            raise InputError(f"{RANKS[ranks[0]]} cannot be added to {RANKS[ranks[-1]]}; {remedy}")

    def require_scaling(self, factors: Sequence[Vector], signs: str) -> None:
        """Refuse a product in which more than one factor, or a divisor, is no scalar."""
        if self._is_plain(factors):
            return
        shaped = [sign for sign, x in zip(signs, factors, strict=True) if rank_of(x)]
        if "/" in shaped:
            raise InputError("only a scalar can divide; for a vector's length, write norm(a)")
        if shaped[1:]:
            raise InputError("say which product this is: dot(a, b), cross(a, b) or outer(a, b)")

    def _is_plain(self, args: Sequence[Vector]) -> bool:
        """Tell whether these are plain lists, or lie along a lone axis and so act as scalars."""
        is_on_a_line = all(len(arg) == 1 and rank_of(arg) < 2 for arg in args)
        return is_on_a_line or not any(isinstance(arg, Tensor) for arg in args)

    def norm(self, value: Vector) -> Vector:
        parts = value.full if isinstance(value, Tensor) else value
        return [apply("sqrt", total(apply("re", x * apply("conjugate", x)) for x in parts))]

    def dot(self, left: Vector, right: Vector) -> Vector:
        """Sum over the last index of the one and the first of the other."""
        is_plain = not (isinstance(left, Tensor) or isinstance(right, Tensor))
        if is_plain and not (self.axes and {len(left), len(right)} == {2, 3}):
            return [total(a * b for a, b in _rows([left, right]))]
        a, b = self.in_space(left), self.in_space(right)
        rows = [a.full] if a.rank == 1 else [a.row(i) for i in SPACE]
        columns = [b.full] if b.rank == 1 else [b.column(k) for k in SPACE]
        full = [total(row[j] * column[j] for j in SPACE) for row in rows for column in columns]
        return Tensor(self.geometry, max(a.size, b.size), full) if full[1:] else full

    def outer(self, left: Vector, right: Vector) -> Vector:
        a, b = self.vector(left), self.vector(right)
        return Tensor(self.geometry, max(a.size, b.size), [x * y for x in a.full for y in b.full])

    def transpose(self, value: Vector) -> Vector:
        if not (isinstance(value, Tensor) and value.rank == 2):
            raise InputError(f"a tensor is needed, such as grad(U), not {RANKS[rank_of(value)]}")
        return Tensor(self.geometry, value.size, [x for k in SPACE for x in value.column(k)])

    def cross(self, left: Vector, right: Vector) -> Vector:
        if not self.axes and (len(left), len(right)) != (3, 3):
            raise InputError(f"vectors of {listed([len(left), len(right)])} components do not fit")
        a, b = self.or_normal(left).full, self.or_normal(right).full
        full = [a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in SPACE]
        is_plain = not (isinstance(left, Tensor) or isinstance(right, Tensor))
        return full if is_plain and len(left) == len(right) == 3 else self.turned(full, left, right)

    def vector(self, value: Vector) -> Tensor:
        if rank_of(value) == 2:
            raise InputError("a vector is needed here, and this is a tensor")
        return self.in_space(value)

    def or_normal(self, value: Vector) -> Tensor:
        """Read a vector; in a plane, a scalar stands for one that is normal to it."""
        if rank_of(value) or self.axes != 2:
            return self.vector(value)
        return Tensor(
            self.geometry, 3, [ZERO if k in self.geometry.axes else value[0] for k in SPACE]
        )

    def turned(self, full: Vector, *operands: Vector) -> Vector:
        """Shape a cross product or a curl: what lies in a plane gives a scalar, and the reverse."""
        if self.axes != 2 or any(len(x) == 3 for x in operands):
            return Tensor(self.geometry, 3, full)
        if all(map(rank_of, operands)):
            return [full[k] for k in SPACE if k not in self.geometry.axes]
        return Tensor(self.geometry, 2, full)


def _rows(args: Sequence[Vector]) -> list[tuple[Expr, ...]]:
    """Give the arguments for each component of plain lists."""
    size = max(map(len, args))
    if any(len(arg) not in (1, size) for arg in args):
        raise InputError(f"vectors of {listed(map(len, args))} components do not fit")
    return list(zip(*(arg * (size // len(arg)) for arg in args), strict=True))

"""Take a limit in numbers, along sequences, where sympy cannot take it in symbols."""

import random
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

import sympy

POINTS, DIGITS = 24, 40
ROUNDED = 2e-3  # of a number that is written with three digits
SETTLED, _RACING = 1e-18, 1e-5  # from one step of a sequence to the next, which is 1e40 nearer


def limits_in_numbers(along: Any, step: Any, wanted: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield seeded values of the symbols, with the limit and the target there, where it shows."""
    symbols = sorted((along.free_symbols | wanted.free_symbols) - {step}, key=str)
    # Past all of the formula's own numbers, any of which may be where it changes its branch.
    first = DIGITS + sum(len(str(max(abs(x.p), x.q))) for x in along.atoms(sympy.Rational))
    generator = random.Random(0)
    for index in range(POINTS if first < 10 * DIGITS else 0):
        # Every other point is whole, as a symbol may be meant to be.
        sizes = (
            generator.randint(1, 9) if index % 2 else 3 ** generator.uniform(-1, 1) for _ in symbols
        )
        point = dict(zip(symbols, sizes, strict=True))
        rows = []
        try:
            for power in (first, 2 * first, 3 * first):
                known = {name: sympy.Float(x, 8 * power) for name, x in point.items()}
                known[step] = sympy.Float(generator.uniform(1, 2), 8 * power) / 10**power
                _in_numbers(along, known, 8 * power)
                rows.append(known)
            due = wanted.xreplace({name: rows[0][name] for name in symbols}).evalf(DIGITS)
            # A slow part, such as a logarithm, may turn the whole far beyond the last step.
            ends = {part: _end_of(*(row[part] for row in rows)) for part in rows[0]}
        except Exception:  # the formula has no real value there
            continue
        if None not in ends.values() and due.is_extended_real:
            yield point, ends[along], due


def _in_numbers(part: Any, known: dict[Any, Any], digits: int) -> Any:
    """Evaluate a formula, and note its parts in `known`. Refuse a part that lost its digits."""
    if part not in known:
        args = [_in_numbers(arg, known, digits) for arg in part.args]
        value = (part.func(*args) if args else part).evalf(digits)
        is_switch = isinstance(part, sympy.Max | sympy.Min | sympy.Heaviside | sympy.sign)
        noise = max(map(abs, args)) / 10 ** (digits - DIGITS) if part.is_Add else 0
        is_lost = args and all(args) and not is_switch and abs(value) <= noise
        if is_lost or not (value.is_Number and value.is_finite):
            raise ArithmeticError
        known[part] = value
        if isinstance(part, sympy.Max | sympy.Min):  # one branch may be slowly overtaking another
            for (a, x), (b, y) in combinations(zip(part.args, args, strict=True), 2):
                known[a, b] = x / y if y else y
    return known[part]


def _end_of(*values: Any) -> Any:
    """Give what three values settle on or race to, or None if they do neither."""
    if (
        all(relative_gap(x, values[-1]) <= SETTLED for x in values[1:])
        and relative_gap(*values[:2]) < ROUNDED
    ):
        return values[-1]
    if all(abs(b) < _RACING * abs(a) for a, b in pairwise(values)):
        return sympy.S.Zero
    if all(abs(a) < _RACING * abs(b) and a * b > 0 for a, b in pairwise(values)):
        return sympy.sign(values[-1]) * sympy.oo
    return None


def relative_gap(a: Any, b: Any) -> float:
    if a.is_infinite or b.is_infinite:
        return float(a != b)
    size = max(abs(a), abs(b))
    return float(abs(a - b) / size) if size else 0.0

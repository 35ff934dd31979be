"""Users' lists, arrays and mappings of rows, as coefficients."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from ...checks import BadField, InputError
from ...core.phrases import did_you_mean, listed, shown
from ...numerics.coefficients import Coefficient, coefficient

MAX_LENGTH = 100  # stages, steps, or points of a stencil

Forms = Mapping[tuple[str, ...], tuple[str, ...]]


def items_of(given: Any, *path: str | int, most: int = MAX_LENGTH) -> list[Any]:
    if type(given).__module__.startswith("sympy") and hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, Mapping):
        given = [given[key] for key in sorted(given, key=lambda key: (len(str(key)), str(key)))]
    if not is_list(given):
        raise BadField(f"{_name(path)} must be a list of numbers, not {shown(given)}", *path)
    items = list(islice(getattr(given, "A", given) if _is_matrix(given) else given, most + 1))
    if len(items) > most:
        raise BadField(f"{_name(path)} may have {most:,} entries, and has more", *path)
    return items


def is_list(given: Any) -> bool:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return is_several and getattr(given, "ndim", 1) > 0


def vector(given: Any, *path: str | int, most: int = MAX_LENGTH) -> list[Coefficient]:
    items = items_of(given, *path, most=most)
    if len(items) == 1 and is_list(items[0]):  # a matrix of one row
        items = items_of(items[0], *path, most=most)
    return [number(item, *path, index) for index, item in enumerate(items)]


def rows(given: Any, key: str, most: int = MAX_LENGTH) -> list[list[Coefficient]]:
    items = items_of(given, key, most=most)
    return [vector(row, key, index) for index, row in enumerate(items)]


def number(given: Any, *path: str | int) -> Coefficient:
    if is_list(given) and len(column := list(islice(given, 2))) == 1:
        given = column[0]
    try:
        return coefficient(given, _name(path), path)
    except InputError as problem:
        raise BadField(str(problem), *path) from None


def whole(given: Any, key: str, least: int, most: int) -> int:
    if isinstance(given, bool) or given not in range(least, most + 1):
        raise BadField(f"{key} must be a whole number from {least} to {most}, not {given!r}", key)
    return int(given)


def tolerance(given: Any, key: str = "tol") -> float:
    value = float(number(given, key).value)
    if value < 0:
        raise BadField(f"{key} must not be negative", key)
    return value


def argument_names(args: Any, known: Sequence[str]) -> list[str]:
    """List the values that `args` asks for, and refuse one that is not among the `known`."""
    names = list(args.values() if isinstance(args, Mapping) else args)
    for name in (name for name in names if name not in known):
        guess = f"{did_you_mean(name, known)}; the names are {listed(known, 40)}"
        raise BadField(f"we have no value for {name}{guess}", "args")
    return names


def form_of(fields: Mapping[str, Any], forms: Forms) -> str:
    """Check that the entry has exactly one of the forms, and give that form's first key."""
    given = [needed for needed in forms if all(key in fields for key in needed)]
    if len(given) != 1:
        raise InputError(f"give one of: {'; '.join(' and '.join(needed) for needed in forms)}")
    own = (*given[0], *forms[given[0]])
    for needed, optional in forms.items():
        for key in (key for key in (*needed, *optional) if key in fields and key not in own):
            raise BadField(f"{key} does not go with {' and '.join(given[0])}; remove it", key)
    return given[0][0]


def _is_matrix(given: Any) -> bool:
    return type(given).__name__ == "matrix"  # NumPy's, whose rows are matrices again


def _name(path: tuple[str | int, ...]) -> str:
    return str(path[0]) + "".join(f"[{index}]" for index in path[1:])

"""Things that must be equal, on inputs that a Python spec lists. A tuple is several arguments."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .checks import InputError, Result
from .core.phrases import counted, listed
from .core.reasons import result_for
from .core.statements import stating
from .kinds.functions import derivatives
from .kinds.functions.agreement import agree
from .kinds.functions.calls import number_text, positional, quietly
from .kinds.functions.equality import REASONS, Equality, misses_of
from .kinds.functions.extents import extent
from .kinds.functions.inputs import Inputs
from .kinds.functions.round_trips import RoundTrip
from .kinds.functions.sameness import ITSELF, is_itself
from .kinds.functions.sides import GRAVEST_FIRST
from .kinds.functions.slopes import Slopes
from .numerics.arrays import as_numbers

__all__ = ["check_agree", "check_derivative", "check_identity", "check_roundtrip", "check_unitary"]

# check_derivative's default, which would pass any force in newtons on an atom.
_UNWRITTEN_ATOL = 1e-10


@stating
def check_agree(
    a: Callable[..., Any],
    b: Callable[..., Any],
    inputs: Iterable[Any],
    *,
    rtol: float = 1e-9,
    atol: float = 0.0,
    names: tuple[str, str] = ("a", "b"),
) -> Result:
    """Check that two implementations give the same outputs."""
    cases = Inputs(inputs)
    if is_itself(a, b):
        raise InputError(f"{names[1]}: {ITSELF}")
    sides = positional(a, cases), positional(b, cases)
    return agree(Equality(cases, sides, names, rtol, atol))


@stating
def check_roundtrip(
    forward: Callable[..., Any],
    inverse: Callable[..., Any],
    inputs: Iterable[Any],
    *,
    rtol: float = 1e-9,
    atol: float = 0.0,
) -> Result:
    """Check that each input comes back. A tuple is unpacked only if `forward` needs that."""
    listed_inputs = list(inputs)
    cases = Inputs(listed_inputs if _takes_several(forward) else ((x,) for x in listed_inputs))
    return RoundTrip(positional(forward, cases), inverse, cases, rtol, atol, {}).check()


def _takes_several(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return True
    except ValueError:  # compiled code may have no signature
        pass
    return False


@stating
def check_derivative(
    f: Callable[..., Any],
    df: Callable[..., Any],
    points: Iterable[Any],
    *,
    order: int = 1,
    h: float | None = None,
    rtol: float = 1e-6,
    atol: float = _UNWRITTEN_ATOL,
) -> Result:
    """Check that `df` is the first or second derivative of `f`. `h` is the longest step to take."""
    if order not in (1, 2) or not (h is None or h > 0):
        raise InputError("order must be 1 or 2, and h a positive step")
    points = list(points)
    cases = Inputs(points if _takes_several(f) else ((x,) for x in points))
    absolute = 0.0 if atol == _UNWRITTEN_ATOL else atol
    function, derivative = positional(f, cases), positional(df, cases)
    slopes = Slopes(cases, function, derivative, order, rtol, absolute, step=h)
    return derivatives.judged(slopes)


@stating
def check_identity(
    cases: Iterable[tuple[str, Any, Any]],
    *,
    rtol: float = 1e-9,
    atol: float = 0.0,
    what: str = "identity",
) -> Result:
    """Check that the two sides of each `(label, lhs, rhs)` are equal."""
    cases, failures = list(cases), {}
    if not cases or not all(isinstance(case, tuple | list) and len(case) == 3 for case in cases):
        raise InputError("give one or more cases, each as (label, lhs, rhs)")
    for index, (_, lhs, rhs) in enumerate(cases):
        sides = [lambda case, value=value: value for value in (lhs, rhs)]
        comparison = Equality(Inputs([()]), sides, ("the left", "the right"), rtol, atol)
        if miss := quietly(comparison.miss, ()):
            failures[index] = miss
    if not failures:
        return result_for("values-agree", f"{what} holds in {counted(len(cases), 'case')}")
    first, miss = min(failures.items(), key=lambda item: GRAVEST_FIRST.index(item[1].kind))
    where = f"{cases[first][0]}, in {miss.component}" if miss.component else cases[first][0]
    message = f"{what} fails for {where}: {miss.words}\n{len(failures)} of {len(cases)} fail: "
    message += listed(cases[index][0] for index in failures)
    reason, _ = REASONS.get(miss.kind, ("values-differ", ""))
    has_zero = not miss.ratio or np.isnan(miss.ratio)
    advice = "Where one side is zero, set atol to what counts as small." if has_zero else ""
    evidence = extent(list(map(misses_of, failures.values())))
    return result_for(reason, message, advice, evidence=evidence)


@stating
def check_unitary(matrix: Any, *, atol: float = 1e-10) -> Result:
    """Check that the columns of a matrix, or of each in a stack, are orthonormal."""
    stack = as_numbers(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    if stack is None or stack.ndim < 2 or not stack.size:
        raise InputError("give a matrix of numbers, or a stack of them")
    if not np.isfinite(stack).all():
        return result_for("non-finite", "the matrix holds NaN or infinity")
    products = np.swapaxes(stack, -1, -2).conj() @ stack
    gaps = np.abs(products - np.eye(stack.shape[-1]))
    worst = float(gaps.max())
    if worst <= max(atol, 8 * stack.shape[-2] ** 0.5 * np.finfo(stack.dtype).eps):
        return result_for("values-agree", f"unitary to {worst:.0e}", evidence={"worst": worst})
    *which, i, j = at = np.unravel_index(gaps.argmax(), gaps.shape)
    found = number_text(products[at], 12)
    fault = f"columns {i} and {j} have the product {found}"
    if i == j:
        fault = f"column {i} has squared length {found}"
    where = f"in matrix {listed(which)}, " if which else ""
    evidence = {"worst": worst, "miss": worst}
    return result_for("values-differ", f"not unitary: {where}{fault}", evidence=evidence)

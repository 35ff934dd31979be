"""`kind: stencil`: weights, or a function whose weights are read out at every point of a grid."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from ...checks import FAIL, BadField, Result, Stopped
from ...convergence.states import BadOutput
from ...core.phrases import counted, listed
from ...core.reasons import result_for
from ...numerics.arrays import Array, as_numbers
from ...numerics.coefficients import Coefficient, coefficient, written
from ...user_code.solver_calls import calling
from . import given_numbers, waves
from .stencil import Stencil, check_weights, claims_in
from .verdicts import no_result

_FORMS: given_numbers.Forms = {
    ("offsets", "weights"): ("divisor",),
    ("function",): ("args", "options", "grid", "periodic", "boundary_order"),
}
_NAMES = ("u", "x", "h", "dx", "n")
_POINTS = 24
_SPACING = 0.125  # not 1, so that a lost h shows; a power of two, so that it rounds nothing
_ROUNDED = 64  # ulps of a row's largest weight
_MOST_GHOSTS = 4  # on each side, beyond what the stencil needs; codes seldom keep more
_CONSISTENT = 0.05  # a limiter may cost a term of order h, on a grid of this many points
_SIZES = (1e-3, 1.0)  # of u; the first is under any cap on slopes, the second over any threshold
_EDGE_ADVICE = "Only the edges fail. If their order is meant to be lower, set boundary_order."

Call = Callable[[Mapping[str, Any]], Any]


def check(fields: Mapping[str, Any]) -> list[Result]:
    if given_numbers.form_of(fields, _FORMS) == "offsets":
        return [check_weights(fields)]
    args = fields.get("args", ["u", "x"])
    names = list(args.values() if isinstance(args, Mapping) else args)
    if unknown := [name for name in names if name not in _NAMES]:
        raise BadField(f"we have no value for {unknown[0]}; the names are {listed(_NAMES)}", "args")
    grid = fields.get("grid", "uniform")
    is_uniform = isinstance(grid, str) and grid == "uniform"
    if not is_uniform and ("x" not in names or fields.get("periodic")):
        raise BadField("an uneven grid needs x among args, and cannot be periodic", "grid")
    x = _grid(grid)
    call = calling(fields["function"], args, fields.get("options", {}))
    derivative, order, _ = claims_in(fields)
    is_periodic = bool(fields.get("periodic"))
    matrix = _matrix(call, x, "u" in names, derivative, is_periodic)
    result = _check_rows(matrix, x, fields)
    if result.ok or not _is_global(matrix):
        return [result]
    if is_periodic:
        x = _grid("uniform", waves.POINTS)
        matrix = _matrix(call, x, "u" in names, derivative, is_periodic)
        return [waves.check(matrix, x, derivative, order)]
    return [_with_closures(result, matrix, x, fields)]


def _grid(grid: Any, points: int = _POINTS) -> Array:
    if not isinstance(grid, str):
        x = np.array([float(each.value) for each in given_numbers.vector(grid, "grid")])
        if len(x) < 3 or not ((np.diff(x) > 0).all() or (np.diff(x) < 0).all()):
            raise BadField("a grid needs three or more points, in order", "grid")
        return x
    # No two neighbouring cells are alike, so no symmetry lends a stencil an order.
    cells = [8] * points if grid == "uniform" else [5 + i * 3 % 7 for i in range(points)]
    return np.asarray(0.5 + np.cumsum([0, *cells[1:]]) * _SPACING / 8)


def _matrix(call: Call, x: Array, takes_u: bool, derivative: int, is_periodic: bool) -> Array:
    is_in_place = False

    def applied(u: Array) -> Array:
        nonlocal is_in_place
        h, u = float(x[1] - x[0]), u.copy()
        returned = call({"u": u, "x": x.copy(), "h": h, "dx": h, "n": len(x)})
        if returned is None and takes_u:
            returned, is_in_place = u, True
        array = as_numbers(returned.toarray() if hasattr(returned, "toarray") else returned)
        fits = array is not None and array.shape[1:] == (() if takes_u else x.shape)
        if array is None or not fits or not array.ndim or not 0 < len(array) <= len(x):
            wanted = "a value" if takes_u else "a row of weights"
            message = (
                f"the function must return {wanted} for all {len(x)} points, or the inner ones"
            )
            raise BadOutput("wrong-shape", message, "Wrap it in a function that does.")
        if not np.isfinite(array).all():
            raise BadOutput("non-finite", "the function returns NaN or infinity", "")
        return array.real

    if not takes_u:
        return applied(x)
    matrix = np.array([applied(unit) for unit in np.eye(len(x))]).T
    u = np.random.default_rng(0).uniform(-1, 1, len(x))
    slack = 1e4 * np.finfo(matrix.dtype).eps * np.abs(matrix).sum(axis=1)
    if (np.abs(applied(u) - matrix @ u) > slack).any():
        # In a periodic scheme that draws on all points, a jump at the ends would reach the middle.
        _require_a_derivative(applied, x, derivative, is_periodic and _is_global(matrix))
        message = "no weights can be read from this function, as it is not linear in u"
        advice = "Switch off its limiter and its boundary values, or use kind: refinement."
        raise Stopped(result_for("unreadable-method", message, advice))
    if is_in_place:
        is_untouched = (matrix == np.eye(len(x))).all(axis=1)
        if is_untouched.all():
            raise no_result()
        matrix[is_untouched & (derivative > 0)] = 0
    return matrix


def _require_a_derivative(
    applied: Callable[[Array], Array], x: Array, derivative: int, needs_wave: bool
) -> None:
    """Fail a function that misses the derivative of smooth data, amid the grid.

    The data are positive and monotone, so a limiter leaves them alone; or they are one long wave.
    """
    rise = Polynomial.basis(max(derivative, 1), [2 * x[0] - x[-1], x[-1]], [0, 1])
    ik = 2j * np.pi / (len(x) * (x[1] - x[0]))

    def shape(at: Array, order: int) -> Array:
        wave = (ik**order * np.exp(ik * at)).real
        return np.asarray(wave if needs_wave else rise.deriv(order)(at))

    def miss(size: float) -> float:
        found = applied(2 * abs(size) + size * shape(x, 0))
        places = np.interp(np.arange(len(found)) + (len(x) - len(found)) / 2, range(len(x)), x)
        due = size * shape(places, derivative) + 2 * abs(size) * (not derivative)
        middle = slice(len(found) // 3, len(found) * 2 // 3 + 1)
        return float(np.median(np.abs(found - due)[middle]) / np.abs(due[middle]).max())

    for sign in (1, -1):
        if (least := min(miss(sign * size) for size in _SIZES)) > _CONSISTENT:
            message = (
                f"the function is not linear in u, and misses derivative {derivative} of a smooth "
                f"u by {100 * least:.3g}%"
            )
            raise Stopped(result_for("conditions-broken", message, evidence={"miss": least}))


def _is_global(matrix: Array) -> bool:
    """Tell whether a row draws on all points, as in a spectral scheme. Symmetry may cancel two."""
    row = matrix[len(matrix) // 2]
    return bool(np.count_nonzero(row) >= len(row) - 2 > _POINTS / 2)


def _with_closures(failure: Result, matrix: Array, x: Array, fields: Mapping[str, Any]) -> Result:
    """Judge a global scheme that missed its order, as the edges' lower one reaches every point."""
    _, order, _ = claims_in(fields)
    lower = max(fields.get("boundary_order", order), 1)
    if lower < order and _check_rows(matrix, x, {**fields, "order": lower}).ok:
        message = f"order {lower} holds, but the edges reach every point and hide order {order}"
        advice = "Check its periodic form, or use kind: refinement."
        return result_for("order-unmeasured", message, advice)
    failure.advice = "Every point draws on the whole grid. If it wraps around, set periodic."
    return failure


def _stencils(
    matrix: Array, x: Array, fields: Mapping[str, Any]
) -> Iterator[tuple[float, Stencil]]:
    """Yield each row's place and stencil. Fewer rows than points stand in the grid's middle."""
    derivative, _, tol = claims_in(fields)
    n, epsilon = len(x), np.finfo(matrix.dtype).eps
    # Our own grids are unknown to the user, so their stencils are in units of the spacing.
    h = _SPACING if isinstance(fields.get("grid", ""), str) else 1.0
    for index, row in enumerate(matrix * h**derivative):
        place = index + (n - len(matrix)) / 2
        offsets = x - np.interp(place, range(n), x)
        if fields.get("periodic"):
            period = n * (x[1] - x[0])
            offsets = (offsets + period / 2) % period - period / 2
        noise = _ROUNDED * epsilon * np.abs(row).max()
        used = np.flatnonzero(np.abs(row) > noise)
        at = [coefficient(float(offsets[j] / h))._replace(place=0.0) for j in used]
        weights = [
            Coefficient(Fraction(float(row[j])), noise / 4, name=f"the weight of u[{j}]")
            for j in used
        ]
        if weights:
            yield place, Stencil(at, weights, derivative, tol=tol, spacing=h)


def _reach(stencil: Stencil, x: Array, place: float) -> tuple[int, int]:
    """Count the points that a stencil needs before its own, and after it."""
    here = np.interp(place, range(len(x)), x)
    offsets = (float(offset.value) * stencil.spacing for offset in stencil.offsets)
    used = [np.abs(x - here - offset).argmin() for offset in offsets]
    return max(math.ceil(place - min(used)), 0), max(math.ceil(max(used) - place), 0)


def _forgotten(
    unset: list[int], n: int, reach: tuple[int, int], is_periodic: bool
) -> Result | None:
    """Judge the end points that are left at zero, though the stencil fits there."""
    spare = [point for point in unset if reach[0] <= point < n - reach[1]]
    # Ghost cells are as many at one end as at the other, with or without the stencil's own reach.
    is_even = any(2 * sum(p < n / 2 for p in points) == len(points) for points in (unset, spare))
    may_be_ghosts = is_even and not is_periodic
    if not spare or (may_be_ghosts and len(spare) <= 2 * _MOST_GHOSTS):
        return None
    which = f"point {spare[0]}" if len(spare) == 1 else f"points {listed(spare)}"
    verb = "is" if len(spare) == 1 else "are"
    message = f"{which} of 0 to {n - 1} {verb} left at zero, though the stencil fits there"
    if may_be_ghosts:
        advice = "If those are ghost cells, return only the points between them."
        return result_for("all-zero", message, advice)
    evidence = {"violations": len(spare)}
    return result_for("conditions-broken", message, "See the loop's bounds.", evidence=evidence)


def _by_point(results: Mapping[float, Result]) -> dict[str, Any]:
    """Give the measures of each point, and of each part of a point that fails."""
    faults: dict[str, Any] = {}
    for place, result in results.items():
        faults[f"point {place:g}"] = {} if result.ok else {"violations": 1}
        own = result.evidence.get("faults", {})
        faults |= {f"point {place:g}, {name}": measures for name, measures in own.items()}
    return faults


def _check_rows(matrix: Array, x: Array, fields: Mapping[str, Any]) -> Result:
    _, order, _ = claims_in(fields)
    at_edge = given_numbers.whole(fields.get("boundary_order", order), "boundary_order", 0, 40)
    stencils = dict(_stencils(matrix, x, fields))
    if not stencils:
        return result_for("conditions-broken", "the function returns zero for every u")
    first, last = min(stencils), max(stencils)
    centre = min(stencils, key=lambda place: abs(place - len(x) / 2))
    # The edges are where the stencil of the middle would not fit.
    left, right = (0, 0) if fields.get("periodic") else _reach(stencils[centre], x, centre)
    results: dict[float, Result] = {}
    for place in np.arange(first, last + 1):
        is_inside = left - 0.5 <= place <= len(x) - 0.5 - right
        if place not in stencils:
            results[place] = result_for("conditions-broken", "it gives zero for every u")
        elif is_inside or at_edge:
            results[place] = stencils[place].check(order if is_inside else at_edge)
    failed = [place for place, result in results.items() if not result.ok]
    unset = [p for p in range(len(x)) if len(matrix) == len(x) and not first <= p <= last]
    gap = _forgotten(unset, len(x), (left, right), bool(fields.get("periodic")))
    faults = _by_point(results)
    if gap is not None and gap.status == FAIL:
        faults["the points left at zero"] = gap.evidence.copy()
        gap.evidence["faults"] = faults
    if gap is not None and (gap.status == FAIL or not failed):
        return gap
    if not failed:
        result = next(iter(results.values()))
        edges = f", and {at_edge} at the edges" if 0 < at_edge != order else ""
        result.message = f"order {order} at {counted(len(results), 'point')}{edges}"
        if unset:
            result.message += f"; not checked, as they are not set: {listed(unset)}"
        # One end has a closure of its own, so the other's may have been forgotten.
        if unset and at_edge and ((left and first == 0) or (right and last == len(x) - 1)):
            message = f"{result.message}; the other end is set"
            advice = "Set that end too. If it is meant to be left, set boundary_order: 0."
            return result_for("all-zero", message, advice, supports_claim=True)
        return result
    place = min(failed, key=lambda place: abs(place - len(x) / 2))
    result, h = results[place], abs(float(x[1] - x[0]))
    where = f"at point {place:g} of 0 to {len(x) - 1}"
    result.message = f"{where}, {result.message}"
    result.evidence |= {"violations": len(failed), "faults": faults}
    result.message += f"\nit fails at {len(failed)} of {len(results)} points"
    if len(failed) < len(results) / 2:
        result.message += f": {listed(f'{each:g}' for each in failed)}"
    if place in stencils:
        stencil = stencils[place]
        for name, row in (("offsets", stencil.offsets), ("weights", stencil.weights)):
            result.message += f"\n{name}: {listed(written(float(each.value)) for each in row)}"
        scale = abs(float(stencil.moment(stencil.derivative)))
        for power in (p for p in (-2, -1, 1, 2, 3, 4) if abs(scale / h**p - 1) < 1e-6):
            result.advice = f"That factor is h^{power}, for the spacing h = {written(h)} used here."
    if all(not left <= place < len(x) - right for place in failed):
        result.advice = _EDGE_ADVICE
    return result

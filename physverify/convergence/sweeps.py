"""Checks that one property holds at every resolution, size or tolerance."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..checks import Result, SkipCheck
from ..core.locations import raised_at
from ..core.reasons import result_for
from ..core.statements import stating
from ..numerics.arrays import Array, as_numbers, checked_number
from ..numerics.precision import epsilon_of
from . import policy, states

Case = TypeVar("Case")


@stating
def balance_check(
    measure: Callable[[Any], Any],
    expected: float,
    resolutions: Iterable[Any],
    *,
    tol: float | None = None,
    label: str = "",
) -> Result:
    """Check that each `measure(n)` is within `tol` of `expected`, or within 1e-9 of its size."""
    target = states.spec_state("expected", expected)
    size = float(np.abs(target).max()) or 1.0
    gaps: list[float] = []

    def fault(n: Any) -> str | None:
        value = states.solver_output(measure(n), target.shape, target.size)
        gaps.append(gap := float(np.abs(value - target).max()))
        default = size * max(policy.SWEEP_TOLERANCE, policy.FAR_ABOVE * epsilon_of(value.dtype))
        allowed = default if tol is None else checked_number("tol", tol)
        return None if gap <= allowed else f"{value} is {gap:.1e} from {target}, over {allowed:.1e}"

    return _sweep(fault, "n", resolutions, label, f"the balance of {target} holds", "balance", gaps)


@stating
def time_grid_check(
    times_of_run: Callable[[int], Any],
    t_start: float,
    t_stop: float,
    ns: Iterable[int],
    *,
    tol: float | None = None,
) -> Result:
    """Check that `times_of_run(n)` has n + 1 times from `t_start` to `t_stop`, within `tol`."""

    def fault(n: int) -> str | None:
        times = as_numbers(times_of_run(n))
        if times is None or not np.isfinite(times).all():
            return "the times are not all finite numbers"
        if times.size != n + 1:
            return f"{times.size} times, not {n + 1}"
        allowed = time_tolerance(np.linspace(t_start, t_stop, n + 1, dtype=times.dtype), tol)
        for verb, got, wanted in (
            ("starts", times.flat[0], t_start),
            ("ends", times.flat[-1], t_stop),
        ):
            if not abs(got - wanted) <= allowed:
                return f"{verb} at {got:.12g}, not {wanted:.12g}"
        return None

    return _sweep(fault, "n", ns, "", f"n + 1 times end at {t_stop:g}", "time-grid")


@stating
def size_sweep_check(
    run_at_size: Callable[[int], Any],
    sizes: Iterable[int] = (15, 16, 31, 32, 63, 64),
    *,
    label: str = "",
) -> Result:
    """Check that at no size, odd or even, `run_at_size` raises, or returns False or NaN."""
    places = []

    def fault(size: int) -> str | None:
        try:
            value = run_at_size(size)
        except SkipCheck:
            raise
        except Exception as problem:
            places.append(raised_at(problem))
            return f"{type(problem).__name__}: {problem}"
        if isinstance(value, Result):
            return None if value.ok else value.message or value.status
        if isinstance(value, bool | np.bool_):
            return None if value else "returned False"
        numbers = as_numbers(value)
        return None if numbers is None or np.isfinite(numbers).all() else "returned NaN or infinity"

    result = _sweep(fault, "n", sizes, label, "runs", "size-sweep")
    result.location = next(filter(None, places), None)
    return result


@stating
def residual_check(
    solve: Callable[[float], Any],
    residual: Callable[[Any], Any],
    tols: Iterable[float] = (1e-4, 1e-6, 1e-8),
    *,
    slack: float = 10.0,
    label: str = "",
) -> Result:
    """Check that the size of `residual(solve(tol))` is at most `slack * tol`."""
    slack = checked_number("slack", slack, positive=True)
    excesses: list[float] = []

    def fault(tol: float) -> str | None:
        values = as_numbers(residual(solve(tol)))
        size = math.nan if values is None or not values.size else float(np.abs(values).max())
        excesses.append(size - slack * tol)
        return (
            None
            if size <= slack * tol
            else f"the residual is {size:.1e}, not {slack * tol:g} or less"
        )

    claim = "the residual follows the tolerance"
    return _sweep(fault, "tol", tols, label, claim, "residual", excesses)


def time_tolerance(times: Array, written: float | None) -> float:
    """Take the user's own tolerance, or else 1e-9 of the span and a summed clock's round-off."""
    if written is not None:
        return checked_number("the tolerance on times", written)
    summed = times.size * epsilon_of(times.dtype) * np.abs(times).max()
    return float(policy.SWEEP_TOLERANCE * abs(times[-1] - times[0]) + summed)


def _sweep(
    fault: Callable[[Case], str | None],
    name: str,
    cases: Iterable[Case],
    label: str,
    claim: str,
    reason: str,
    misses: Sequence[float] = (),
) -> Result:
    """Try each case. `fault` may add to `misses` how far off it is."""
    cases, prefix = list(cases), f"{label}: " if label else ""
    if not cases:
        return result_for("no-cases", f"{prefix}no {name} was given to try")
    try:
        faults = [(case, found) for case in cases if (found := fault(case)) is not None]
    except states.BadOutput as bad:
        return bad.result
    evidence: dict[str, Any] = {"tried": cases, "failed": [case for case, _ in faults]}
    if not faults:
        message = f"{prefix}{claim} at {name} = {', '.join(map(str, cases))}"
        return result_for(f"{reason}-holds", message, evidence=evidence)
    message = prefix + "\n".join(f"at {name}={case}: {found}" for case, found in faults)
    if misses:
        evidence["miss"] = float(np.nan_to_num(misses, nan=math.inf).max())
    return result_for(f"{reason}-fails", message, evidence=evidence)

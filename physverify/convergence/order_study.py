"""The study of an order: judge it, and add levels until the verdict is clear."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..checks import EXACT, FAIL, INCONCLUSIVE, PASS, OrderResult
from ..numerics.arrays import Array
from ..numerics.precision import DEFAULT_FLOOR
from ..numerics.slopes import Claim, Level, order_between, orders_of
from ..order import apply_atol, claim_of, judge_order
from . import states
from .ladder import Ladder
from .screening import BLEW_UP, FLAT, SAME_TREND
from .trend import UNRESOLVED
from .trial import Levels

# A fault under the truncation error is chased from this share of the solution, or of that error.
_WORTH_CHASING, _WORTH_CHASING_OF_ERROR = 1e-6, 0.01
_SAME_LIMIT = 0.05  # extrapolations this close, relative to their size, agree
_USELESS_REFERENCE = 1e-3
_SHORTER = "The problem may be chaotic or not smooth. Use a shorter t_end."


def order_study(
    trial: Levels,
    ns: Sequence[int],
    expected: float,
    *,
    floor: float = DEFAULT_FLOOR,
    scale: Any = None,
    atol: float | None = None,
    dtype: Any = None,
    **claim_keywords: Any,
) -> OrderResult:
    """The error must fall at the expected order."""
    claim = claim_of(expected, **claim_keywords)._replace(exact_reference=True)
    try:
        ladder = Ladder(trial, ns, floor, scale, dtype)
        if ladder.reference_floor > _USELESS_REFERENCE:
            return _reference_inexact(ladder, claim)
        result = ladder.climb(
            lambda: _judge_order(ladder, claim), lambda r: _next(ladder, r, claim)
        )
    except states.BadOutput as fault:
        fault.result.expected = claim.order
        return fault.result
    if result.status == FAIL and _is_chaotic(ladder, result, claim):
        result.status, result.reason = INCONCLUSIVE, "too-sensitive"
        result.message = f"the problem is too sensitive to judge at these steps\n{result.message}"
        result.advice = _SHORTER
    if result.status == FAIL and ladder.looks_like_single_precision():
        result.advice += (
            ' The results fit in float32; if the solver uses that, pass dtype="float32".'
        )
    return apply_atol(result, float(trial.runs[ladder.requested[-1]].errors.max()), atol)


def _judge_order(ladder: Ladder, claim: Claim) -> OrderResult:
    """Judge; and before a small error counts against the solver, measure its round-off."""
    result, finest = _judge_as_scaled(ladder, claim), ladder.steps[-1]
    errors = ladder.trial.runs[finest].errors
    if not result.ok and errors.max() <= 10 * ladder.most_round_off:
        if ladder.measured_scales is None:
            ladder.measured_scales = ladder.measure_round_off(
                finest, ulps=max(4 * finest**0.5, 100)
            )
        ladder.widen(ladder.measured_scales, errors)
        result = _judge_as_scaled(ladder, claim)
    if result.status == EXACT and ladder.reference_floor > 100 * ladder.roundoff.floor:
        return _reference_inexact(ladder, claim)
    return result


def _judge_as_scaled(ladder: Ladder, claim: Claim) -> OrderResult:
    roundoff = ladder.roundoff.at_least(ladder.reference_floor)
    result = ladder.judged(lambda study: judge_order(study, claim), roundoff)
    offset = None if result.status == FAIL else _wrong_limit(ladder, _usable(ladder, result), claim)
    if offset is not None:
        component = int(np.argmax(ladder.by_component(offset)))
        miss = ladder.relative(offset) * float(ladder.scales[component])
        levels = result.message.partition("\n")[2]
        result.status, result.reason, result.supports_claim = FAIL, "wrong-limit", False
        result.message = f"the solver converges to an answer that is off by {miss:.1e}\n{levels}"
        result.evidence["offset"], result.acceptance = miss, "an error that tends to zero"
        result.advice = (
            "The step's own error still hides this in the table, but three extrapolations to "
            "h = 0 agree on it. No cause is confirmed; look for a constant that differs slightly "
            "from the spec's. If the solver iterates only to a tolerance, pass that as floor."
        )
        ladder.name(result, component)
    return result


def _reference_inexact(ladder: Ladder, claim: Claim) -> OrderResult:
    message = (
        f"the reference is only good to {ladder.reference_floor:.0e} of the solution's size, "
        "which hides the solver's error"
    )
    return OrderResult(
        INCONCLUSIVE, message, claim.order, reason="reference-inexact", advice=_SHORTER
    )


def _is_chaotic(ladder: Ladder, result: OrderResult, claim: Claim) -> bool:
    """The reference's own error shows amplification that could keep the solver from settling."""
    if ladder.reference_floor <= 100 * DEFAULT_FLOOR or result.reason == "non-finite":
        return False
    before, last = (ladder.trial.runs[steps].final_difference for steps in ladder.steps[-2:])
    still_moving = ladder.relative(last - before) > 0.01 * ladder.relative(last)
    return still_moving and not _has_settled(ladder, _usable(ladder, result), result, claim)


def _set_aside(result: OrderResult) -> dict[int, str]:
    return {entry["level"]: entry["why"] for entry in result.evidence["set_aside"]}


def _usable(ladder: Ladder, result: OrderResult) -> list[int]:
    aside = _set_aside(result)
    return [steps for index, steps in enumerate(ladder.steps) if index not in aside]


def _next(ladder: Ladder, result: OrderResult, claim: Claim) -> int | None:
    """The number of steps to add, or None if no further level would change the verdict."""
    if result.status == EXACT or result.reason in ("wrong-limit", "reference-inexact"):
        return None
    steps, aside, usable = ladder.steps, _set_aside(result), _usable(ladder, result)
    finer = ladder.trial.finer(ladder.requested, result.status == PASS)
    if result.reason == "non-finite":
        return None if usable else finer
    # Round-off adds up with the steps. Past this point it, not the solver, would be measured.
    error = ladder.error(steps[-1])
    if len(steps) - 1 in aside or error < steps[-1] * ladder.roundoff.epsilon:
        can_coarsen = BLEW_UP not in aside.values()
        return ladder.trial.coarser() if result.status == INCONCLUSIVE and can_coarsen else None
    if result.status == PASS and not _hides_a_fault(ladder, usable, claim):
        return None
    if result.status == FAIL and _has_settled(ladder, usable, result, claim):
        return None
    return finer


def _limits(ladder: Ladder, steps: list[int], claim: Claim, terms: int) -> list[Array]:
    """The signed error at h = 0, by Richardson extrapolation from each run of terms + 1 levels."""
    windows = (steps[start : start + terms + 1] for start in range(len(steps) - terms))
    return [ladder.trial.limit(window, claim.order) for window in windows]


def _visible(ladder: Ladder, steps: int) -> float:
    error = ladder.error(steps)
    noise = 10 * max(ladder.roundoff.possible, ladder.reference_floor)
    return max(min(_WORTH_CHASING, _WORTH_CHASING_OF_ERROR * error), noise)


def _hides_a_fault(ladder: Ladder, usable: list[int], claim: Claim) -> bool:
    """Whether a slower error lies under the claimed one, which finer levels would uncover.

    For a correct solver, what extrapolation leaves falls faster than the error itself.
    """
    if len(usable) < 3:
        return False
    limits = _limits(ladder, usable[-4:], claim, terms=min(len(usable) - 2, 2))
    before, last = (
        Level(ladder.h(steps), ladder.relative(limit))
        for steps, limit in zip(usable[-2:], limits, strict=True)
    )
    # Where extrapolation removes nearly all of the error, that error is a smooth series in h, and
    # the rest should gain two orders. Limiters and jumps gain none.
    smooth = len(usable) > 3 and last.error < 0.05 * ladder.error(usable[-1])
    slowest = claim.order + 1.5 if smooth else claim.lowest
    return last.error > _visible(ladder, usable[-1]) and order_between(before, last) < slowest


def _wrong_limit(ladder: Ladder, usable: list[int], claim: Claim) -> Array | None:
    """The error at h = 0, if the last three extrapolations agree that it is not zero."""
    # Close levels agree on anything.
    if len(usable) < 5 or ladder.h(usable[-3]) < 1.99 * ladder.h(usable[-1]):
        return None
    *earlier, last = _limits(ladder, usable[-5:], claim, terms=2)
    size = ladder.relative(last)
    agree = all(ladder.relative(limit - last) <= _SAME_LIMIT * size for limit in earlier)
    # Steps too long to resolve the solution can agree with each other, too.
    resolved = ladder.error(usable[-1]) <= UNRESOLVED
    return last if agree and resolved and size > _visible(ladder, usable[-1]) else None


def _has_settled(ladder: Ladder, usable: list[int], result: OrderResult, claim: Claim) -> bool:
    """Whether the solver is in its asymptotic range, so that a failure is not the steps' fault.

    Its own successive results must converge steadily, whatever they converge to.
    """
    runs = ladder.trial.runs
    changes = [
        Level(ladder.h(a), ladder.relative(runs[b].final_difference - runs[a].final_difference))
        for a, b in pairwise(usable[-4:])
    ]
    if len(changes) < 3:
        return False
    before, last = orders_of(changes)
    converges = last > FLAT and abs(last - before) <= SAME_TREND
    if ladder.error(usable[-1]) > UNRESOLVED:
        # Long implicit steps damp an oscillation away, and agree on that suspiciously fast.
        converges = converges and last <= claim.order + 1 + SAME_TREND
        converges = converges and result.reason != "order-too-low"  # too early to show an order
    else:
        converges = converges or changes[-1].error <= ladder.roundoff.floor
    earlier, finest = result.evidence["orders"][-2:]
    return converges and bool(abs(finest - earlier) <= FLAT)

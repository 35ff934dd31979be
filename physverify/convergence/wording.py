"""Words for the order judge's reasons."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..numerics.slopes import Claim, Level, orders_of
from .trend import Judgement

_FINER = "Add finer levels."

# reason -> (headline, advice)
_WORDS = {
    "order-confirmed": ("observed order {order:.2f} (expected {expected:g})", ""),
    "order-above-claim": (
        "observed order {order:.2f}, above the {expected:g} claimed",
        "Either the claim is too modest, or a symmetry of this problem cancels the leading error "
        "and leaves it untested.",
    ),
    "order-fitted": ("fitted order {fitted} (expected {expected:g})", ""),
    "round-off": (
        "every error is at round-off, so the order went unmeasured",
        "To measure it, use larger steps or a problem that the method does not solve exactly. "
        "Round-off was taken as {floor:.0e}, for a solution of size {scale:.3g}; if the solution "
        "is much smaller, pass its size as scale.",
    ),
    "non-finite": (
        "the error is not finite (NaN or infinity)",
        "Look for a division by zero, an overflow or an unstable step. Only coarse levels may "
        "blow up; the finer ones must then converge.",
    ),
    "error-plateau": (
        "error does not decrease: it stays near {finest:.1e}",
        "This is above round-off (about {floor:.0e}), so smaller steps will not help: the solver "
        "converges, but to a different answer. No cause is confirmed; the usual suspects are a "
        "coefficient, a sign or a boundary value that differs from the spec. If the solver "
        "iterates only to a tolerance, tighten it, or pass it as floor.",
    ),
    "error-grows": (
        "error does not decrease: it grows to {finest:.1e} as h shrinks",
        "No cause is confirmed; the usual suspects are an unstable scheme, a wrong sign or a "
        "missing or extra factor of h; or, if the error levels off, a wrong limit.",
    ),
    "order-too-low": (
        "observed order {fitted}, below the {expected:g} claimed",
        "No cause is confirmed; the usual suspects are a stage at the wrong time, one step or "
        "cell too many or too few, a low-order start or boundary, and, if the order keeps "
        "falling, a coefficient that is slightly off.",
    ),
    "order-too-high": (
        "observed order {order:.2f}, above the {highest:g} allowed",
        "A symmetry of this problem may cancel the leading error. Use a less special problem, or "
        "raise the claim.",
    ),
    "too-few-levels": (
        "too few usable levels to judge the order",
        "Give at least three levels that neither blow up nor reach round-off (about {floor:.0e}).",
    ),
    "order-climbing": (
        "the order is still climbing: {last:.2f} at the finest level (expected {expected:g})",
        _FINER,
    ),
    "order-unsteady": (
        "the order has not settled: {last:.2f} at the finest level (expected {expected:g})",
        "The error may be changing sign, or a small fault may be starting to show. " + _FINER,
    ),
    "order-scattered": (
        "the errors scatter: fitted order {fitted} (expected {expected:g})",
        "Add levels over a wider range, or more samples if the errors are random.",
    ),
    "unresolved": (
        "the error, {finest:.1e}, is too close to the solution's size to show an order",
        "Add finer levels. If the solution is far larger than {scale:.3g}, pass its size as scale.",
    ),
    "small-plateau": (
        "the error stalls near {finest:.1e}, which is too small to blame on the solver",
        "An inexact reference, an iteration tolerance or round-off could cause this, and so could "
        "a small fault. Tighten them and see whether it moves; if expected, pass it as floor.",
    ),
}


def describe(
    judgement: Judgement, levels: Sequence[Level], claim: Claim, scale: float, floor: float
) -> tuple[str, str]:
    """The message and the advice, for levels with absolute errors."""
    usable = [level for index, level in enumerate(levels) if index not in judgement.aside]
    fitted = f"{judgement.order:.2f}"
    if math.isfinite(judgement.standard_error):
        fitted += f" (standard error {judgement.standard_error:.2f})"
    headline, advice = (
        text.format(
            order=judgement.order,
            fitted=fitted,
            expected=claim.order,
            highest=claim.highest,
            last=orders_of(usable)[-1] if len(usable) > 1 else math.nan,
            finest=(usable or levels)[-1].error,
            floor=floor * scale,
            scale=scale,
        )
        for text in _WORDS[judgement.reason]
    )
    return f"{headline}\n{describe_levels(levels, judgement.aside)}", advice


def describe_levels(levels: Sequence[Level], aside: dict[int, str]) -> str:
    """One line with the per-level orders and each level that was set aside."""
    orders = (f"{order:z.2f}" if math.isfinite(order) else "n/a" for order in orders_of(levels))
    line = f"per-level orders: {', '.join(orders) or 'none'}"
    for why in dict.fromkeys(aside.values()):
        steps = (f"h={levels[index].h:.4g}" for index in sorted(aside) if aside[index] == why)
        line += f"; set aside {', '.join(steps)} ({why})"
    return line


def describe_claim(claim: Claim) -> str:
    if claim.capped and math.isfinite(claim.highest):
        return f"an order from {claim.lowest:g} to {claim.highest:g}"
    return f"order {claim.lowest:g} or better"

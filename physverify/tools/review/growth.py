"""Whether a failure that the base has too has grown so much that it is a new one."""

from ...checks import OrderResult, Result

# Smaller changes come from round-off, or from a level that one side added.
_ERROR_CHANGE = 1.1
_LOST_ORDER, _GROWN = 0.5, 2.0
_SIZES = ("miss", "drift", "difference", "spread")  # in the evidence: how far off a result is
_COUNTS = ("violations", "failing", "failed")  # and in how many cases, or in which


def growth(before: Result, after: Result) -> str:
    """Say how a failure has grown, or give "" if it has not."""
    if isinstance(before, OrderResult) and isinstance(after, OrderResult):
        if before.fitted - after.fitted >= _LOST_ORDER:
            return f"its order was {before.fitted:.2f}, and is now {after.fitted:.2f}"
        if (ratio := error_ratio(before, after) or 1) >= _GROWN:
            return f"its error is now {ratio:.3g} times as large"
    for key in (*_SIZES, *_COUNTS):
        was, now = _measure(before, key), _measure(after, key)
        if was is None or now is None:
            continue
        if key in _SIZES and now > was and now >= _GROWN * was:
            return f"its {key} was {was:.3g}, and is now {now:.3g}"
        # Shares are compared, as the two sides may have had time for different numbers of inputs.
        tried = [_measure(result, "inputs") or 1 for result in (before, after)]
        if key in _COUNTS and now > was and now / tried[1] >= _GROWN * was / tried[0]:
            return f"the cases that fail were {was:,.0f}, and are now {now:,.0f}"
    return ""


def _measure(result: Result, key: str) -> float | None:
    value = result.evidence.get(key)
    if isinstance(value, list):
        return len(value)
    return abs(value) if isinstance(value, int | float) else None


def error_ratio(before: OrderResult, after: OrderResult) -> float | None:
    """Divide the new error by the old at their finest common step. Return None if it is near 1."""
    old, new = (_usable_levels(result) for result in (before, after))
    if not (steps := old.keys() & new.keys()):
        return None
    ratio = new[min(steps)] / old[min(steps)]
    return ratio if max(ratio, 1 / ratio) >= _ERROR_CHANGE else None


def _usable_levels(result: OrderResult) -> dict[float, float]:
    aside = {entry["level"] for entry in result.evidence.get("set_aside", ())}
    levels = enumerate(zip(result.hs, result.errors, strict=False))
    return {h: error for index, (h, error) in levels if index not in aside and 0 < error < 1e300}

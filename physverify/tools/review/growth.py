"""Whether a failure that the base has too has grown so much that it is a new one."""

import math
from collections.abc import Mapping
from typing import Any

from ...checks import OrderResult, Result
from ...core.phrases import listed

# Smaller changes come from round-off, or from a level that one side added.
_ERROR_CHANGE = 1.1
_LOST_ORDER, _GROWN = 0.5, 2.0
_SIZES = ("miss", "drift", "difference", "spread")  # in the evidence: how far off a result is
_COUNTS = {"failing": "cases", "failed": "cases", "violations": "values"}  # how many fail, or which
_BEYOND_NOISE = 5  # standard errors of a difference; any of a hundred parts may stray
_GROWN_BEYOND_CHANCE = 30  # the median of a few misses may move tenfold with the draw


def growth(before: Result, after: Result) -> str:
    """Say how a failure has grown, or give "" if it has not."""
    if isinstance(before, OrderResult) and isinstance(after, OrderResult):
        if before.fitted - after.fitted >= _LOST_ORDER:
            return f"its order was {before.fitted:.2f}, and is now {after.fitted:.2f}"
        if (ratio := error_ratio(before, after) or 1) >= _GROWN:
            return f"its error is now {ratio:.3g} times as large"
    old, new = before.evidence, after.evidence
    passed = [case for case in _cases(old, "tried") if case not in _cases(old, "failed")]
    if newly := [case for case in _cases(new, "failed") if case in passed]:
        return f"not at {listed(newly)}"
    if not ("seed" in old and "seed" in new) or all(old[k] == new[k] for k in ("seed", "inputs")):
        return _grown(old, new)
    # Other inputs were drawn, which moves the worst miss and the counts. The gauge's are the same.
    gauges = old.get("gauge"), new.get("gauge")
    if gauges[0] and gauges[1] and gauges[1]["violations"]:
        words = _grown(gauges[0], gauges[1])
        return words and f"on inputs that both sides tried, {words}"
    was, now = old["median_miss"], new["median_miss"]
    is_grown = now > was and now >= _GROWN_BEYOND_CHANCE * was
    return f"its median miss was {was:.3g}, and is now {now:.3g}" if is_grown else ""


def _cases(evidence: Mapping[str, Any], key: str) -> list[Any]:
    return cases if isinstance(cases := evidence.get(key), list) else []


def _grown(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """Compare the whole, and then its `faults`: each part's measures, empty if the part holds."""
    if words := _larger(before, after):
        return words
    old, new = before.get("faults"), after.get("faults")
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return ""
    renamed = (was for name, was in old.items() if was and name not in new)
    for name, now in ((name, now) for name, now in new.items() if now):
        if not (was := old[name] if name in old else next(renamed, None)):
            return f"not in {name}"
        if isinstance(was, Mapping) and isinstance(now, Mapping) and (words := _larger(was, now)):
            return f"in {name}, {words}"
    return ""


def _larger(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    noise = math.hypot(*(_measure(evidence, "noise") or 0 for evidence in (before, after)))
    for key in (*_SIZES, *_COUNTS):
        was, now = _measure(before, key), _measure(after, key)
        if was is None or now is None:
            continue
        if key in _SIZES and now - was > _BEYOND_NOISE * noise and now >= _GROWN * was:
            return f"its {key} was {was:.3g}, and is now {now:.3g}"
        # Shares are compared, as the two sides may list different numbers of inputs.
        tried = [_measure(evidence, "inputs") or 1 for evidence in (before, after)]
        if key in _COUNTS and now > was and now / tried[1] >= _GROWN * was / tried[0]:
            return f"the {_COUNTS[key]} that fail were {was:,.0f}, and are now {now:,.0f}"
    return ""


def _measure(evidence: Mapping[str, Any], key: str) -> float | None:
    value = evidence.get(key)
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

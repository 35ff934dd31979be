"""The result for a table that was held to its conditions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...checks import FAIL, INCONCLUSIVE, PASS, Result
from ...convergence.states import BadOutput
from ...core.phrases import counted, listed
from ...numerics.coefficients import written
from ...numerics.conditions import Conditions, ConditionsMet, Mend


def held(conditions: Conditions, judgement: ConditionsMet, claims: str) -> Result:
    count = counted(len(conditions.conditions), "condition")
    evidence = {"conditions": len(conditions.conditions), "exact": judgement.is_exact}
    how = "exactly" if judgement.is_exact else f"to {abs(conditions.misses).max():.0e}"
    how = "to round-off" if how == "to 0e+00" else how
    message = f"{claims}: {count}, met {how}"
    if judgement.place:
        message += f", as entries rounded at {judgement.place:.0e} allow"
    if judgement.is_sharp:
        return Result(PASS, message, reason="conditions-hold", evidence=evidence)
    coarse = listed((e.name for e in conditions.entries if e.place == judgement.place), 4)
    return Result(
        INCONCLUSIVE,
        f"too few digits to confirm {message}",
        reason="too-few-digits",
        advice=f"Give {coarse} as fractions or with more digits; the rounding is an error too.",
        evidence=evidence,
        supports_claim=judgement.is_telling,
    )


def broken(
    conditions: Conditions,
    judgement: ConditionsMet,
    summary: str,
    mends: Sequence[Mend],
    shown: int = 3,
) -> Result:
    """`summary` says what the table does in place of its claim."""
    details = map(conditions.describe, judgement.failing[: min(shown, 3)])
    lines = [summary, *(detail for detail in details if detail not in summary)]
    failing, count = len(judgement.failing), len(conditions.conditions)
    lines.append(f"{failing:,} of {counted(count, 'condition')} not met")
    result = Result(FAIL, reason="conditions-broken")
    result.evidence = {"conditions": count, "failing": failing}
    if mends:
        entry, value = mends[0]
        lines[0] += f"; {entry.name} is {entry}, and {written(value)} would mend it"
        if others := [f"{each.entry.name} = {written(each.value)}" for each in mends[1:]]:
            lines.append(f"less likely, so would one of {listed(others, 4)}")
        result.diagnosis = [
            {
                "kind": "entry",
                "name": entry.name,
                "observed": float(entry.value),
                "expected": float(value),
                "text": written(value),
            }
        ]
        result.evidence |= {"path": entry.where} if isinstance(entry.where, tuple) else {}
        result.advice = "Compare that entry with the method's source. Indices count from 0."
    else:
        result.advice = "No single entry mends it. Check the claim, and then each row."
    result.message = "\n".join(lines)
    return result


def no_result() -> BadOutput:
    message = "the function returns None, and changes no array that it is given"
    return BadOutput("not-numbers", message, "Return the result, or write it into an argument.")


def is_and_must_be(what: str, miss: float, target: float) -> str:
    if not math.isfinite(target + miss):
        return f"{what} is not exact"
    found, wanted = written(float(target + miss)), written(float(target))
    return f"{what} is {found if found != wanted else f'off by {miss:.1e}'}, and must be {wanted}"

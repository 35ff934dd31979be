"""The result for a table that was held to its conditions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ...checks import Result
from ...convergence.states import BadOutput
from ...core.phrases import counted, listed
from ...core.reasons import result_for
from ...numerics.coefficients import written
from ...numerics.conditions import Conditions, ConditionsMet, Mend

_MOST_NAMED = 250  # conditions, which is all up to order 8; further ones go by their rank


def held(conditions: Conditions, judgement: ConditionsMet, claims: str) -> Result:
    count = counted(len(conditions.conditions), "condition")
    evidence = {"conditions": len(conditions.conditions), "exact": judgement.is_exact}
    worst = abs(conditions.misses).max()
    how = "exactly" if judgement.is_exact else f"to {worst:.0e}" if worst else "to round-off"
    message = f"{claims}: {count}, met {how}"
    if judgement.place:
        message += f", as entries rounded at {judgement.place:.0e} allow"
    if judgement.is_sharp:
        return result_for("conditions-hold", message, evidence=evidence)
    coarse = listed((e.name for e in conditions.entries if e.place == judgement.place), 4)
    return result_for(
        "too-few-digits",
        f"too few digits to confirm {message}",
        f"Give {coarse} as fractions or with more digits; the rounding is an error too.",
        evidence=evidence,
        supports_claim=judgement.is_telling,
    )


def broken(
    conditions: Conditions,
    judgement: ConditionsMet,
    summary: str,
    mends: Sequence[Mend],
    shown: int = 3,
    advice: str = "",
    parts: Mapping[str, Any] = {},
) -> Result:
    """Make the failure of a table. `summary` says what it does in place of its claim.

    `advice` is for the case that no single entry mends it. `parts` are its other claims.
    """
    details = map(conditions.describe, judgement.failing[: min(shown, 3)])
    lines = [summary, *(detail for detail in details if detail not in summary)]
    failing, count = len(judgement.failing), len(conditions.conditions)
    lines.append(f"{failing:,} of {counted(count, 'condition')} not met")
    evidence: dict[str, Any] = {"conditions": count, "failing": failing}
    evidence["miss"] = float(abs(conditions.misses).max())
    # A second wrong entry may break the same conditions as the first, and by less.
    others = {"a second entry": {} if mends else {"violations": 1}}
    evidence["faults"] = {**_of_conditions(conditions, judgement), **parts, **others}
    diagnosis = [mend.diagnosis for mend in mends[:1]]
    if mends:
        entry, value = mends[0]
        lines[0] += f"; {entry.name} is {entry}, and {written(value)} would mend it"
        if rivals := [f"{each.entry.name} = {written(each.value)}" for each in mends[1:]]:
            lines.append(f"less likely, so would one of {listed(rivals, 4)}")
        if isinstance(entry.where, tuple):
            evidence["path"] = entry.where
        advice = "Compare that entry with the method's source. Indices count from 0."
    advice = advice or "No single entry mends it. Check the claim, and then each row."
    message = "\n".join(lines)
    return result_for("conditions-broken", message, advice, evidence=evidence, diagnosis=diagnosis)


def _of_conditions(conditions: Conditions, judgement: ConditionsMet) -> dict[str, Any]:
    """Give each condition's measures, which are empty if it holds."""
    faults: dict[str, dict[str, float]] = {}
    failing = set(judgement.failing)
    for index, each in enumerate(conditions.conditions):
        name = each.name if index < _MOST_NAMED else f"the conditions of rank {each.rank}"
        own = faults.setdefault(name, {})
        if index in failing:
            own["miss"] = max(own.get("miss", 0.0), float(abs(conditions.misses[index])))
            own["violations"] = own.get("violations", 0) + 1
    return faults


def of_properties(untrue: Mapping[str, str | None]) -> dict[str, Any]:
    """Give the measures of each claimed property, from what is wrong with it, if anything."""
    return {f"being {name}": {"violations": 1} if why else {} for name, why in untrue.items()}


def no_result() -> BadOutput:
    message = "the function returns None, and changes no array that it is given"
    return BadOutput("not-numbers", message, "Return the result, or write it into an argument.")


def is_and_must_be(what: str, miss: float, target: float) -> str:
    if not math.isfinite(target + miss):
        return f"{what} is not exact"
    found, wanted = written(float(target + miss)), written(float(target))
    return f"{what} is {found if found != wanted else f'off by {miss:.1e}'}, and must be {wanted}"

"""Run a `refinement` entry, and add levels while the verdict is unclear."""

from __future__ import annotations

import math
import time

from ...checks import BadField, OrderResult, Result
from ...core import clock
from ...core.phrases import listed
from ...user_code.solver_calls import Call
from .errors import judged
from .readings import Reading, read
from .spec import RefinementSpec

read_spec = RefinementSpec

_MOST_ADDED = 2
_WANT_FINER = ("order-climbing", "order-unsteady", "too-few-levels", "unresolved")
_COST_OF_FINER = 50  # times the last run: 16 for an explicit 2-D solver, and a margin


def check(spec: RefinementSpec, call: Call) -> list[Result]:
    readings: list[Reading] = []

    def add(level: float) -> float:
        """The seconds that it took."""
        began = time.monotonic()
        reading = read(spec, level, call(spec.arguments_at(level)))
        if not 0 < reading.h < (readings[-1].h if readings else math.inf):
            message = f"it is {reading.h:g} at {spec.level} = {level:g}, and must keep shrinking"
            raise BadField(message, "h")
        readings.append(reading)
        return time.monotonic() - began

    *_, seconds = map(add, spec.levels)
    result, notes = judged(spec, readings), []
    for _ in range(0 if spec.is_stored else _MOST_ADDED):
        if not _wants_finer(result) or _COST_OF_FINER * seconds > clock.left():
            break
        level = _finer(spec, *readings[-2:])
        try:
            seconds = add(level)
        except Exception as problem:  # the spec never promised that this level works
            notes.append(
                f"could not add {spec.level} = {level:g}: {type(problem).__name__}: {problem}"
            )
            break
        result = judged(spec, readings)
    levels = result.evidence["levels"] = [each.level for each in readings]
    if added := levels[len(spec.levels) :]:
        notes.insert(0, f"added runs of {spec.level} = {listed(added)} to decide")
    notes += dict.fromkeys(f"Note: {note}" for each in readings for note in each.notes)
    result.message = "\n".join([result.message, *notes])
    return [result]


def _wants_finer(result: OrderResult) -> bool:
    """Not once the finest level is round-off."""
    aside = {entry["level"] for entry in result.evidence.get("set_aside", ())}
    return result.reason in _WANT_FINER and len(result.hs) - 1 not in aside


def _finer(spec: RefinementSpec, before: Reading, last: Reading) -> float:
    """In the pattern of the last two."""
    ratio = last.level / before.level
    if spec.level == "h":
        return last.level * max(ratio, 0.5)
    if before.h / last.h > 1.3 * ratio:  # n counts refinements
        return last.level + 1
    is_odd_grid = last.level == 2 * before.level - 1
    return 2 * last.level - 1 if is_odd_grid else math.ceil(last.level * min(ratio, 2))

"""Errors that a solver's printing or its own tolerances could cause are not held against it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ..checks import EXACT, FAIL, INCONCLUSIVE, BadField, OrderResult
from ..core.phrases import on_first_line
from .screening import SAME_TREND

# Rounding by half a digit moves an error of five digits by a tenth, and an order by 0.15.
_DIGITS_OF_MARGIN = 5
_WORST_FLOOR = 0.05  # a program that always prints 1 is wrong, not imprecise
_TELLING_FLOOR = 1e-3  # agreement to this is evidence
_SINGLE_DIGITS, _SINGLE_ROUND_OFF = 9, 2e-5
PRINT_MORE = "Print more digits, of any coordinates too, as with %.17g in C or ES24.16 in Fortran."


class Digits(NamedTuple):
    """What the spelling of some numbers shows of how they were printed."""

    significant: int
    last_of_largest: float  # the value of the last digit, in the largest number
    finest: float  # the same, in the number where it is smallest

    @classmethod
    def of(cls, values: Iterable[float]) -> Digits:
        spelt = [Decimal(repr(float(x))).normalize() for x in values if x and math.isfinite(x)]
        if not spelt:
            return cls(17, 0.0, 0.0)
        significant = max(len(each.as_tuple().digits) for each in spelt)
        leading = max(each.adjusted() for each in spelt)
        finest = min(int(each.as_tuple().exponent) for each in spelt)
        return cls(significant, float(f"1e{leading + 1 - significant}"), float(f"1e{finest}"))


class Precision(NamedTuple):
    """Both are shares of the solution's size."""

    floor: float  # errors up to here are not measured
    doubtful: float  # an error that stalls under this may not be a fault
    is_printed: bool = False  # the floor is that of the digits

    def with_floor(self, floor: float | None) -> Precision:
        """The spec's own."""
        if floor is not None and not 0 < floor <= _WORST_FLOOR:
            message = f"it is a share of the solution, above 0 and at most {_WORST_FLOOR}"
            raise BadField(f"{message}, such as 1e-8", "floor")
        return self._replace(floor=floor or self.floor)

    def printed(self, last_digit: float, size: float, significant: int) -> Precision:
        floor = min(_DIGITS_OF_MARGIN * last_digit / size, _WORST_FLOOR)
        doubtful = max(self.doubtful, _SINGLE_ROUND_OFF * (significant <= _SINGLE_DIGITS))
        return Precision(max(floor, self.floor), doubtful, self.is_printed or floor > self.floor)

    def allowed_for(self, result: OrderResult) -> OrderResult:
        if not result.errors or "scale" not in result.evidence:
            return result
        scale, orders = result.evidence["scale"], result.evidence["orders"]
        stalled_at = result.evidence.get("offset", result.errors[-1]) / scale
        is_steady = len(orders) > 1 and abs(orders[-1] - orders[-2]) <= SAME_TREND
        stalls = result.reason in ("error-plateau", "error-grows", "wrong-limit") or (
            result.reason == "order-too-low" and not is_steady
        )
        if stalls and stalled_at <= self.doubtful:
            result.status, result.reason = INCONCLUSIVE, "small-plateau"
            result.supports_claim = True
            result.message = on_first_line(result.message, ", too small to blame on the solver")
            result.advice = (
                "An iteration tolerance, a fixed time step or single precision could cause this, "
                "and so could a small fault. Tighten them; if it is expected, give it as floor."
            )
        return self._with_digits(result, scale) if self.is_printed else result

    def _with_digits(self, result: OrderResult, scale: float) -> OrderResult:
        result.message = result.message.replace("(round-off)", "(digits printed)")
        for entry in result.evidence["set_aside"]:
            entry["why"] = entry["why"].replace("round-off", "digits printed")
        if result.status == EXACT or result.reason == "too-few-levels":
            result.status, result.reason = INCONCLUSIVE, "too-few-digits"
            aside = {entry["level"] for entry in result.evidence["set_aside"]}
            orders = [p for k, p in enumerate(result.evidence["orders"]) if not {k, k + 1} & aside]
            is_slow = any(order < result.expected - SAME_TREND for order in orders)
            result.supports_claim = self.floor <= _TELLING_FLOOR and not is_slow
            levels = result.message.partition("\n")[2]
            result.message = (
                f"the error falls under {self.floor * scale:.0e}, the least that the digits "
                f"printed can show, so the order went unmeasured\n{levels}"
            )
            result.advice = f"{PRINT_MORE} Or use coarser levels."
        elif result.status == FAIL and self.floor == _WORST_FLOOR:
            result.advice += f" The output has very few digits. {PRINT_MORE}"
        return result

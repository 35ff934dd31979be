"""Two values that must be equal on every input, apart from round-off."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...checks import InputError, Result
from ...core.phrases import counted
from ...numerics.arrays import Array
from ...numerics.factors import constant_ratio, telling_ratio
from ...user_code.solver_calls import came_from_solver
from .calls import Function, Numbers, number_text, quietly
from .inputs import Case, Inputs
from .noise import hidden_epsilon
from .pace import Conclusion, Pace, Tally
from .regions import failing_region

FEWEST_CASES = 5  # that were drawn; fewer are no evidence, if time ran out before the rest
ULPS = 64
_NUDGE = 1e-7  # large enough to change every rounding, and small enough to change no fault
_NUDGES = 6  # on each side
_MOST_NOISE = 1e-4  # of the largest value; beyond it round-off is no excuse
_AROUND = (0.1, -0.1, 1, -1, 10, -10)  # shares by which inputs move, in search of a value not zero
_GRAVEST_FIRST = ("wrong-shape", "differs", "non-finite", "erratic", "undefined")
_NOT_FINITE = "non-finite", "If that input is not a valid one, leave it out."
# The kind of a mismatch -> its reason and advice. Those of a plain difference are the caller's.
_REASONS = {
    "wrong-shape": ("wrong-shape", ""),
    "non-finite": _NOT_FINITE,
    "undefined": _NOT_FINITE,
    "erratic": (
        "round-off-rules",
        "The difference is erratic, as round-off is. Set atol to what is small.",
    ),
    "edge": (
        "singular-edge",
        "It is undefined only there. Leave it out, by the ranges or by where.",
    ),
}


class Mismatch(NamedTuple):
    kind: str
    words: str = ""
    component: str = ""
    ratio: complex = np.nan


class Equality:
    """Compares two sides. `by_part` sizes a number by its array's largest, as in a vector."""

    def __init__(
        self,
        inputs: Inputs,
        sides: Sequence[Function],
        names: Sequence[str],
        rtol: float,
        atol: float,
        *,
        by_part: bool = False,
    ) -> None:
        if not (rtol >= 0 and atol >= 0):
            raise InputError("rtol and atol must not be negative")
        self.inputs, self.sides, self.names = inputs, sides, names
        self.rtol, self.atol, self.by_part = rtol, atol, by_part
        self.largest = self.worst = 0.0
        self.shown: Case = ()  # the input that a failure names

    def values(self, case: Case) -> list[Numbers | Exception]:
        found: list[Numbers | Exception] = []
        for side in self.sides:
            try:
                found.append(Numbers.of(side(case)))
            except (ArithmeticError, ValueError) as problem:
                # A listed input is the spec's own choice, so an exception there stays one.
                if not (self.inputs.is_sampled and came_from_solver(problem)):
                    raise
                found.append(problem)
        return found

    def miss(self, case: Case, values: Sequence[Numbers | Exception] = ()) -> Mismatch | None:
        first, second = values = values or self.values(case)
        if isinstance(first, Exception) or isinstance(second, Exception):
            is_undefined = [
                isinstance(v, Exception) or not np.isfinite(v.flat).all() for v in values
            ]
            words = self._both(*map(_outcome, values))
            return Mismatch("undefined" if all(is_undefined) else "non-finite", words)
        if not _fit(first, second):
            words = self._both(f"has {_shapes(first)}", f"has {_shapes(second)}")
            return Mismatch("wrong-shape", words)
        a, b = np.broadcast_arrays(first.flat, second.flat)
        labels = first if first.flat.size >= second.flat.size else second
        parts = np.maximum(first.part_sizes, second.part_sizes)
        is_finite = np.isfinite(a) & np.isfinite(b)
        gap = np.abs(np.where(is_finite, a, 0) - np.where(is_finite, b, 0))
        size = parts if self.by_part else np.where(is_finite, np.maximum(abs(a), abs(b)), 0)
        epsilon = max(first.epsilon, second.epsilon)
        if (gap > self.rtol * size + self.atol).any():
            epsilon = max(epsilon, self._hidden_epsilon)
        rounding = ULPS * epsilon
        allowed = max(self.rtol, rounding) * size + self.atol
        # Such as cos(pi/2) in a vector, where the other side has an exact zero.
        allowed = allowed + rounding * parts * ((a == 0) | (b == 0))
        kind, wrong = "differs", gap > allowed
        if wrong.any():
            slope, noise = self._sensitivity(case, a, b, epsilon)
            noise = noise + self.own_noise(case, epsilon)
            excused = np.minimum(noise, _MOST_NOISE * self.largest)
            wrong &= gap > allowed + rounding * slope + excused
            if wrong.any() and (gap <= noise)[wrong].all():
                kind = "erratic"
        else:
            self.worst = max(self.worst, (gap / np.where(size, size, 1)).max(initial=0))
        if not wrong.any() and not is_finite.all():
            wrong = np.isfinite(a) != np.isfinite(b)
            kind, wrong = ("non-finite", wrong) if wrong.any() else ("undefined", ~is_finite)
        if not wrong.any():
            return None
        at = int(np.argmax(np.where(wrong, 1 + gap / np.where(size, size, 1), 0)))
        digits = 17 if gap[at] < 1e-8 * abs(a[at]) else 10
        words = self._both(*(f"gives {number_text(side[at], digits)}" for side in (a, b)))
        ratio = a[at] / b[at] if is_finite[at] and b[at] else np.nan
        return Mismatch(kind, words, labels.name(at), ratio)

    def own_noise(self, case: Case, epsilon: float) -> Array | float:
        """Estimate the round-off that a nudge of the inputs would not show."""
        return 0.0

    @cached_property
    def _hidden_epsilon(self) -> float:
        return max(hidden_epsilon(side, self.inputs) for side in self.sides)

    def _both(self, first: str, second: str) -> str:
        return f"{self.names[0]} {first}, and {self.names[1]} {second}"

    def _sensitivity(self, case: Case, a: Array, b: Array, epsilon: float) -> tuple[Array, Array]:
        """Measure how far the values move with the inputs, and how erratically their gap does.

        Each side of the case is taken alone, so that a jump there counts as neither.
        """
        nudge, slopes, spreads = max(_NUDGE, 100 * epsilon), [], []
        try:
            again = self._pair(case)
            for sign in (1, -1) if np.array_equal(again, [a, b], equal_nan=True) else ():
                shares = sign * nudge * np.sqrt(np.arange(1, _NUDGES + 1))
                near = np.array([self._pair(self.inputs.nudged(case, s, 0)) for s in shares])
                slopes.append(np.abs(near[-1] - near[0]).min(axis=0) / nudge)
                gaps = near[:, 0] - near[:, 1]
                spreads.append(8 * np.abs(gaps - gaps[0]).max(axis=0))
        except Exception:  # the spec never asked for these inputs
            pass
        if not slopes:
            return np.zeros(a.shape), np.zeros(a.shape)
        return np.nan_to_num(np.fmin.reduce(slopes)), np.nan_to_num(np.fmin.reduce(spreads))

    def _pair(self, case: Case) -> Array:
        sides = [Numbers.of(side(case)).flat for side in self.sides]
        return np.array(np.broadcast_arrays(*sides))

    def result(self, held: str, advice: str) -> Result:
        """Check that the values agree. `held` words a pass, and `advice` is for a difference."""
        pace, reasons = Pace(self.inputs.is_sampled), ("values-agree", "values-differ")
        return pace.result(quietly(self.conclusion, pace, held, reasons, advice))

    def conclusion(
        self, pace: Pace, held: str, reasons: tuple[str, str], advice: str
    ) -> Conclusion:
        """Compare the sides on each input. `reasons` are those of a pass and of a difference."""
        cases, misses = self._sweep(pace)
        tally = Tally(len(cases), len(self.inputs.cases), self.inputs.special + FEWEST_CASES)
        kind = next((k for k in _GRAVEST_FIRST if any(m and m.kind == k for m in misses)), None)
        count = counted(len(cases), "input")
        evidence: dict[str, Any] = {"inputs": len(cases), "worst": float(self.worst)}
        if kind is None:
            if not self.largest and (warning := self._all_zero(count)):
                return warning._replace(tally=tally)
            close = f"to {self.worst:.0e}" if self.worst else "to round-off"
            return Conclusion(reasons[0], f"{held} on {count}, {close}", "", evidence, tally)

        def fails(case: Case) -> bool:
            try:
                found = self.miss(case) if pace.has_time(kept=2) else None
            except Exception:  # a rounder input may be one that the function refuses
                return False
            return found is not None and found.kind == kind

        failing = {i: miss for i, miss in enumerate(misses) if miss and miss.kind == kind}
        case = self.inputs.plainest([cases[i] for i in failing], fails)
        # The function may not repeat itself.
        if not pace.has_time() or (miss := self.miss(case)) is None:
            case, miss = cases[min(failing)], failing[min(failing)]
        self.shown = case
        component = f", in {miss.component}" if miss.component else ""
        message = f"at {self.inputs.describe(case)}{component}: {miss.words}"
        if kind == "differs":
            message += _factor(np.array([each.ratio for each in failing.values()]), self.names[0])
        message += f"\n{len(failing):,} of {count} fail"
        message += failing_region(self.inputs, cases, list(failing))
        evidence |= {"failing": len(failing), "input": list(case), "component": miss.component}
        is_edge = kind == "undefined" and max(failing) < self.inputs.special
        reason, advice = _REASONS.get("edge" if is_edge else kind, (reasons[1], advice))
        return Conclusion(reason, message, advice, evidence, tally, supports_claim=is_edge)

    def _all_zero(self, count: str) -> Conclusion | None:
        """Warn that every value is zero, unless the inputs are listed and others nearby are not."""
        message = f"every value is zero on {count}"
        if self.inputs.is_sampled:
            return Conclusion("all-zero", f"{message}, which shows nothing; widen the ranges")
        around = []
        for seed, case in enumerate(self.inputs.cases[:FEWEST_CASES]):
            for share in _AROUND:
                with contextlib.suppress(Exception):  # the spec never asked for these inputs
                    moved = self.inputs.nudged(case, share, seed)
                    if any(new is not old for new, old in zip(moved, case, strict=True)):
                        around.append(self._pair(moved).any())
        if not around or any(around):
            return None
        message += ", and all around, so code that does nothing would pass"
        advice = "Add an input at which the value is not zero."
        return Conclusion("all-zero", message, advice, supports_claim=True)

    def _sweep(self, pace: Pace) -> tuple[list[Case], list[Mismatch | None]]:
        """Compare the sides on as many inputs as time allows, after a few have given their size."""
        cases, misses = self.inputs.cases, []
        sizing = cases[-FEWEST_CASES:] if self.inputs.is_sampled else cases
        needed = len(sizing) + self.inputs.special + FEWEST_CASES
        for step, case in enumerate(pace.fitting([*sizing, *cases], needed)):
            values = self.values(case)
            sizes = (each.part_sizes.max(initial=0) for each in values if isinstance(each, Numbers))
            self.largest = max([self.largest, *sizes])
            if step >= len(sizing):
                misses.append(self.miss(case, values))
        return cases[: len(misses)], misses


def _fit(first: Numbers, second: Numbers) -> bool:
    if not first.flat.size or not second.flat.size:
        return False
    if len(first.parts) == len(second.parts) == 1:
        shapes = [np.squeeze(each.parts[0][1]).shape for each in (first, second)]
        return shapes[0] == shapes[1] or not all(each.parts[0][1].ndim for each in (first, second))
    keys = [[name for name, _ in each.parts if name[:1] not in "["] for each in (first, second)]
    return first.flat.size == second.flat.size and (keys[0] == keys[1] or not all(keys))


def _shapes(numbers: Numbers) -> str:
    shapes = (f"{name} shape {array.shape}".strip() for name, array in numbers.parts[:5])
    return ", ".join(shapes) or "nothing"


def _outcome(value: Numbers | Exception) -> str:
    if isinstance(value, Exception):
        return f"raises {type(value).__name__}: {value!s:.100}"
    odd = value.flat[~np.isfinite(value.flat)]
    return f"gives {number_text((odd if odd.size else np.append(value.flat, np.nan))[0])}"


def _factor(ratios: Array, name: str) -> str:
    ratio = None if np.iscomplex(ratios).any() else constant_ratio(ratios.real, 3)
    if ratio is None:
        return ""
    words = telling_ratio(ratio) or f"{ratio:.6g} times as large"
    return f"; wherever they differ, {name} {'has' if words.startswith('the') else 'is'} {words}"

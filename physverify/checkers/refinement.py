"""`kind: refinement`: the order of an error or a quantity that a function or a program gives."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from .. import clock
from ..checks import EXACT, FAIL, INCONCLUSIVE, BadField, InputError, OrderResult, Result
from ..equations.calling import Call, Printed
from ..equations.system import about
from ..mathematics.formula import CONSTANTS, Formula, constant, evaluate, named, names_in, parse
from ..mathematics.richardson import observed_order
from ..mathematics.roundoff import DEFAULT_FLOOR
from ..order import check_order, epsilon_of
from ..phrases import did_you_mean, listed, on_first_line, shown
from . import states
from .precision import PRINT_MORE, Digits, Precision

_SAFETY = 1.25  # Roache's factor, where three grids confirm the order
_MOST_ADDED = 2
_WANT_FINER = ("order-climbing", "order-unsteady", "too-few-levels", "unresolved")


class Spec:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields
        if ("ns" in fields) == ("hs" in fields):
            raise BadField("give the levels: counts under ns, or step sizes under hs")
        self.level = "n" if "ns" in fields else "h"
        self.default_args = [self.level]
        with about(f"{self.level}s"):
            self.levels = sorted({*fields.get("ns", ()), *map(constant, fields.get("hs", ()))})
            if len(self.levels) < 2 or not all(0 < level < math.inf for level in self.levels):
                raise InputError("give two or more different levels, above zero")
        self.levels.sort(reverse=self.level == "h")
        self.is_stored = not fields.keys() & {"command", "function"}
        args = fields.get("args", self.default_args)
        names = set(args.values() if isinstance(args, Mapping) else args)
        key = next(key for key in ("command", "args", "file", "function") if key in fields)
        if not names or not names <= {self.level, "h"}:
            raise BadField(f"it must have {{{self.level}}}, for the level, and no other name", key)
        if "error" in fields and fields.keys() & {"quantity", "exact"}:
            raise BadField("give an error, or a quantity with or without its exact value", "error")
        self.key = "quantity" if fields.keys() & {"quantity", "exact"} else "error"
        self.numbers = {}
        for name in fields.keys() & {"order", "scale", "floor"}:
            with about(name):
                self.numbers[name] = constant(fields[name])
                if not 0 < self.numbers[name] < math.inf:
                    raise InputError("it must be a number above zero")
        if "exact" in fields:
            with about("exact"):
                self.numbers["exact"] = constant(fields["exact"])
        written = [str(fields[key]) for key in ("error", "quantity", "h") if key in fields]
        self.outputs = [*written, *(n for text in written for n in names_in(text)), "error"]


def check(spec: Spec, call: Call) -> list[Result]:
    sweep = _Sweep(spec, call)
    for level in spec.levels:
        sweep.add(level)
    result, note = sweep.judged(), ""
    while result.reason in _WANT_FINER and len(sweep.values) < len(spec.levels) + _MOST_ADDED:
        if (result.evidence["set_aside"][-1:] and result.reason == "too-few-levels") or not (
            level := sweep.finer()
        ):
            break
        try:
            sweep.add(level)
        except Exception as problem:  # the spec never promised that this level works
            note = f"\ncould not add {spec.level} = {level:g}: {problem}".rstrip()
            break
        result = sweep.judged()
    added = sweep.levels[len(spec.levels) :]
    result.message += (
        f"\nadded runs of {spec.level} = {listed(added)} to decide" * bool(added) + note
    )
    result.message += "".join(f"\nNote: {each}" for each in dict.fromkeys(sweep.notes))
    result.evidence |= {"levels": sweep.levels}
    return [result]


class _Sweep:
    def __init__(self, spec: Spec, call: Call) -> None:
        self.spec, self.call = spec, call
        self.levels: list[float] = []
        self.hs: list[float] = []
        self.values: list[float] = []
        self.read: list[float] = []  # as they were printed
        self.notes: list[str] = []
        self.is_printed, self.epsilon, self.seconds = False, 0.0, 0.0

    def add(self, level: float) -> None:
        spec, began = self.spec, time.monotonic()
        step = level if spec.level == "h" else 1 / level
        returned = self.call({"h": step, spec.level: level})
        self.seconds = time.monotonic() - began
        self.is_printed = isinstance(returned, Printed)
        self.notes += getattr(returned, "notes", [])
        outputs = returned._asdict() if hasattr(returned, "_asdict") else returned
        outputs = outputs if hasattr(outputs, "keys") else {"1": outputs}
        value = self._value(spec.key, outputs, level)
        if "h" in spec.fields:
            step = self._value("h", outputs, level)
        if not (0 < step < min(self.hs, default=math.inf)):
            raise BadField(
                f"it is {step:g} at {spec.level} = {level:g}, and must keep shrinking", "h"
            )
        self.levels.append(level)
        self.hs.append(step)
        self.values.append(value)

    def finer(self) -> float | None:
        """In the pattern of the last two, if a run of up to 16 times the cost fits."""
        before, last = self.levels[-2:]
        if self.spec.is_stored or 50 * self.seconds > clock.left() or "h" in self.spec.fields:
            return None
        if self.spec.level == "h":
            return last * max(last / before, 0.5)
        return 2 * last - 1 if last == 2 * before - 1 else math.ceil(last * min(last / before, 2))

    def _formula(self, key: str, outputs: Mapping[str, Any]) -> Formula:
        written, names = self.spec.fields.get(key), list(map(str, outputs))
        if written is None:
            found = [name for name in names if name.lower() in ("error", "err") and key == "error"]
            if len(found := found or (names if key == "quantity" else [])) != 1:
                raise BadField(
                    f"say which output is the error, or a quantity that converges, as in error: "
                    f"{names[-1]}; the outputs are {listed(names)}"
                )
            return named(found[0])
        if str(written) in names:
            return named(str(written))
        with about(key):
            formula = parse(written)
        if formula.root.kind == "name" and names == ["1"] and key != "h":  # one number, unnamed
            return named("1")
        for name in formula.names:
            if name not in (*names, *CONSTANTS, self.spec.level):
                guess = did_you_mean(name, names)
                raise BadField(f"there is no output {name}{guess}; there are {listed(names)}", key)
        return formula

    def _value(self, key: str, outputs: Mapping[str, Any], level: float) -> float:
        formula, inputs = self._formula(key, outputs), {self.spec.level: np.array(level)}
        for name in set(formula.names) & set(outputs):
            array = states.as_numbers(outputs[name])
            if array is None or not array.size or (array.dtype.kind == "c" and key != "error"):
                message = f"the {key} is {shown(outputs[name])} at {self.spec.level} = {level:g}"
                raise states.BadOutput("not-numbers", f"{message}, not a real number", "")
            inputs[name] = np.abs(array) if array.dtype.kind == "c" else array
            if key != "h":
                self.epsilon = max(self.epsilon, epsilon_of(array.dtype))
                self.read += array.real.ravel()[-100:].tolist()
        with about(key):
            try:
                rows = np.ravel(evaluate(formula, inputs))
            except ValueError:
                raise InputError("its columns differ in length") from None
        row = self.spec.fields.get("row")
        if row is None and rows.size > 1:
            which = "the largest" if key == "error" else "the last"
            self.notes += [f"the {key} is {which} of several rows; row picks one"] * (key != "h")
        if key == "error" and row is None:
            return float(np.abs(rows).max())
        position = {"first": 1, "last": rows.size, None: rows.size}.get(row, row)
        if rows.size > 1 and position > rows.size:
            raise BadField(f"there are only {rows.size} rows", "row")
        value = float(rows[min(position, rows.size) - 1])
        return abs(value) if key == "error" else value

    def judged(self) -> OrderResult:
        spec, exact = self.spec, self.spec.numbers.get("exact")
        values = np.array(self.values)
        finite = np.abs(values[np.isfinite(values)])
        if spec.key == "error":
            return self._of_errors(self.hs, values, spec.numbers.get("scale", 1.0))
        scale = (
            spec.numbers.get("scale")
            or abs(exact or 0)
            or (finite[-3:].max() if finite.size else 0)
            or 1.0
        )
        if exact is None:
            result = self._self_convergence(values, scale)
        else:
            result = self._of_errors(self.hs, np.abs(values - exact), scale)
        result.evidence["values"] = self.values
        return result

    def _of_errors(
        self, hs: list[float], errors: Any, scale: float, gain: float = 1
    ) -> OrderResult:
        """`gain` is how much working out the errors amplified the rounding of the outputs."""
        spec = self.spec
        precision = Precision(spec.numbers.get("floor", DEFAULT_FLOOR), 0.0)
        if self.is_printed:
            digits = Digits.of(self.read)
            is_plain_error = spec.key == "error" and len(self.read) == len(self.values)
            last = digits.finest if is_plain_error else digits.last_of_largest
            precision = precision.printed(
                gain * last, scale, 17 if is_plain_error else digits.significant
            )
        dtype = spec.fields.get("dtype", "float32" if self.epsilon > 1e-10 else None)
        order = spec.numbers["order"]
        result = check_order(hs, errors, order, scale=scale, floor=precision.floor, dtype=dtype)
        if result.status == EXACT and spec.key == "error" and "scale" not in spec.fields:
            # Nothing says that the solution is of size 1; in SI units it may be far smaller.
            own = check_order(hs, errors, order, scale=10 * max(errors) or 1.0)
            if own.reason == "order-confirmed":
                return own
            result.status, result.reason = INCONCLUSIVE, "no-scale"
            result.message = (
                f"every error is at most {max(errors):.1e}, which may be round-off or not"
            )
            result.advice = f"Give the solution's size as scale. {PRINT_MORE * self.is_printed}"
            return result
        return precision.allowed_for(result)

    def _self_convergence(self, values: Any, scale: float) -> OrderResult:
        """Each level's error, estimated from its difference to the next."""
        order, hs = self.spec.numbers["order"], self.hs
        if len(hs) < 3:
            result = OrderResult(INCONCLUSIVE, "with no exact value, an order takes three levels")
            result.reason, result.evidence = "too-few-levels", {"set_aside": []}
            return self._of_errors(hs, values, scale) if not np.isfinite(values).all() else result
        if len(set(self.values)) == 1 and np.isfinite(values[0]):
            message = f"the quantity is {values[0]:.9g} at every level, so nothing was measured"
            advice = f"Check that the level is used, or give exact. {PRINT_MORE * self.is_printed}"
            return OrderResult(
                INCONCLUSIVE, message, order, reason="order-unmeasured", advice=advice
            )
        observed = observed_order(hs[-3:], self.values[-3:])
        # For uneven ratios, only the observed order makes these estimates fall at that order.
        power = observed if observed > 0.2 else order
        shares = np.array([1 - (fine / coarse) ** power for coarse, fine in pairwise(hs)])
        with np.errstate(all="ignore"):
            changes = np.diff(values)
            result = self._of_errors(hs[:-1], np.abs(changes) / shares, scale, 2 / shares.min())
        if (
            result.reason == "too-few-levels"
            and observed < 0.2
            and not result.evidence["set_aside"]
        ):
            result.message = on_first_line(result.message, "; the differences do not shrink")
        if result.status == FAIL:
            result.advice = result.advice.replace(
                ": the solver converges, but to a different answer", ""
            )
        self._extrapolate(result, changes, scale)
        return result

    def _extrapolate(self, result: OrderResult, changes: Any, scale: float) -> None:
        """From the finest three levels whose differences are more than rounding."""
        aside = {entry["level"] for entry in result.evidence["set_aside"]}
        last = max((k for k in range(1, len(changes)) if not {k - 1, k} & aside), default=None)
        if last is None:
            return
        hs, values = self.hs[last - 1 : last + 2], self.values[last - 1 : last + 2]
        order = observed_order(hs, values)
        if not order > 0.2:
            return
        oscillates = changes[last - 1] * changes[last] < 0
        ratio = (hs[1] / hs[2]) ** order
        correction = changes[last] / ((-ratio if oscillates else ratio) - 1)
        index = _SAFETY * abs(changes[last] / (ratio - 1)) / (abs(values[2]) or scale)
        limit = float(values[2] + correction)
        result.evidence |= {"extrapolated": limit, "gci": float(index), "richardson_order": order}
        result.message += (
            f"\nRichardson extrapolation gives {limit:.10g}; grid convergence index {100 * index:.3g}% "
            f"at h = {hs[2]:.4g}"
            + ", and the values oscillate" * bool(oscillates)
            + "\nself-convergence shows the order, but not that the limit is right"
        )

"""`kind: derivative`: a gradient, a Jacobian or a force against its function, entry by entry."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from .. import clock
from ..checkers.states import BadOutput
from ..checks import FAIL, INCONCLUSIVE, PASS, BadField, InputError, Result
from ..mathematics.differences import RATIO, extrapolated
from ..mathematics.factors import constant_ratio, telling_ratio
from ..phrases import counted, listed
from ..schemes import reading
from .agreement import tolerances
from .calls import Function, Numbers, array_of, bound, fields_of, number_text, quietly
from .inputs import Array, Case, Inputs, Ranges
from .regions import failing_region

DEFAULT_RTOL = 1e-6
_SAMPLES = 40
_SHARP = 1e-2  # an entry is decided if its estimate is this good
_FIRST_STEPS, _MOST_STEPS = 4, 45
_MOST_ENTRIES = 10**7


def check(fields: Mapping[str, Any]) -> list[Result]:
    inputs = Ranges(fields, _SAMPLES)
    real = [name for name, each in zip(inputs.names, inputs.variables, strict=True) if each.is_real]
    wrt = fields.get("wrt", real)
    wrt = [wrt] if isinstance(wrt, str) else wrt
    if not wrt or not set(wrt) <= set(inputs.names):
        raise BadField(f"wrt must be among the variables, {listed(inputs.names, 30)}", "wrt")
    function = both = bound(fields, "function", inputs.names)
    if "derivative" in fields:
        derivative = bound(fields, "derivative", inputs.names)
    else:
        function, derivative = (
            (lambda case: _pair(both(case))[0]),
            (lambda case: _pair(both(case))[1]),
        )
    if not (factor := float(reading.number(fields.get("factor", 1), "factor").value)):
        raise BadField("factor must not be zero", "factor")
    order = reading.whole(fields.get("order", 1), "order", 1, 2)
    indices = [inputs.names.index(name) for name in wrt]
    study = Study(inputs, function, derivative, order, *tolerances(fields, DEFAULT_RTOL))
    study.wrt, study.factor = indices, factor
    return [study.result()]


def _pair(returned: Any) -> Sequence[Any]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise InputError(
            "give derivative, unless the function returns a pair: value and derivative"
        )
    return returned


class _Table(NamedTuple):
    """At one case: a row for each output, and a column for each input or pair of inputs."""

    given: Array
    found: Array
    wrong: Array
    undecided: Array
    names: Any  # from a row and a column


class Study:
    def __init__(
        self,
        inputs: Inputs,
        function: Function,
        derivative: Function,
        order: int,
        rtol: float,
        atol: float,
    ) -> None:
        self.inputs, self.function, self.derivative = inputs, function, derivative
        self.order, self.rtol, self.atol = order, rtol, atol
        self.wrt: Sequence[int] | None = None  # all arguments
        self.factor = 1.0
        self.step: float | None = None  # the longest, if the spec chose it

    def table(self, case: Case) -> _Table:
        wrt = range(len(case)) if self.wrt is None else self.wrt
        if any(array_of(case[index]) is None for index in wrt):
            raise InputError(
                f"{self.inputs.describe(case)} is not numbers, so it has no derivative"
            )
        places = [(index, at) for index in wrt for at in np.ndindex(np.shape(case[index]))]
        value = Numbers.of(self.function(case))
        if value.flat.size * len(places) ** self.order > _MOST_ENTRIES:
            raise InputError(
                f"the derivative has over {_MOST_ENTRIES:,} entries; use smaller shapes"
            )
        columns = list(product(places, repeat=self.order))
        returned = self.derivative(case)
        given, stated = self._laid_out(returned, value, [np.size(case[i]) for i in wrt], wrt)
        if not (np.isfinite(value.flat).all() and np.isfinite(given).all()):
            which = "function" if np.isfinite(given).all() else "derivative"
            message = f"at {self.inputs.describe(case)}: the {which} is NaN or infinite"
            raise BadOutput(
                "non-finite", message, "If that input is not a valid one, leave it out."
            )
        rtol = max(self.rtol, 100 * Numbers.of(returned).epsilon)
        judged = [
            self._column(case, column, value, given[:, j], stated[:, j], rtol)
            for j, column in enumerate(columns)
        ]
        found, wrong, undecided = (np.array(part).T for part in zip(*judged, strict=True))

        def names(row: int, column: int) -> str:
            labels = self.inputs.names or (
                ["x"] if len(case) == 1 else [f"x{i}" for i in range(len(case))]
            )
            below = [f"d{labels[i]}" + f"[{listed(at)}]" * bool(at) for i, at in columns[column]]
            output = value.name(row)
            output = output if output[:1].isidentifier() else f"f{output}"
            return f"d{'2' * (self.order == 2)}{output}/{' '.join(below)}"

        return _Table(given, found, wrong & stated, undecided & stated, names)

    def _laid_out(
        self, returned: Any, value: Numbers, sizes: Sequence[int], wrt: Sequence[int]
    ) -> tuple[Array, Array]:
        """The derivative as a matrix, and which entries it states."""
        rows, columns, returned = value.flat.size, sum(sizes) ** self.order, fields_of(returned)
        keys = [self.inputs.names[i] for i in wrt] if self.inputs.names else []
        is_by_name = isinstance(returned, Mapping) and bool(keys) and set(keys) <= set(returned)
        numbers = Numbers.of(tuple(returned[key] for key in keys) if is_by_name else returned)
        arrays, stated = [array for _, array in numbers.parts], np.ones((rows, columns), bool)
        is_blocks = [array.size for array in arrays] == [rows * size for size in sizes]
        if is_blocks and self.order == 1 and (is_by_name or rows != len(sizes) or rows != columns):
            arrays = [a.T if a.shape == (a.size // rows, rows) != a.T.shape else a for a in arrays]
            return np.hstack([array.reshape(rows, -1) for array in arrays]), stated
        if numbers.flat.size == rows * columns:
            is_turned = arrays[0].shape == (columns, rows) and rows != columns
            return (arrays[0].T if is_turned else numbers.flat.reshape(rows, columns)), stated
        if (
            numbers.flat.size == rows and rows in sizes
        ):  # of a function that works element by element
            eye = np.eye(rows) if self.order == 1 else np.eye(rows)[:, :, None] * np.eye(rows)
            if eye.size == stated.size:
                return eye.reshape(rows, -1) * numbers.flat[:, None], eye.reshape(rows, -1) > 0
        message = f"the derivative has {counted(numbers.flat.size, 'number')}, and must have {rows:,} by {columns:,}"
        raise BadOutput(
            "wrong-shape", message, "If it is by some variables only, name them in wrt."
        )

    def _column(
        self,
        case: Case,
        column: Sequence[Any],
        value: Numbers,
        given: Array,
        stated: Array,
        rtol: float,
    ) -> tuple[Array, Array, Array]:
        """The estimate, and where `given` is wrong or cannot be judged."""
        reaches = [self.inputs.reach(index) for index, _ in column]
        own = [
            abs(np.asarray(case[i])[at]) or r for (i, at), r in zip(column, reaches, strict=True)
        ]
        first = self.step / own[0] if self.step else 30 * value.epsilon ** (1 / (2.5 + self.order))
        widest = (
            first
            if self.step
            else 0.1 * max(1, *(max(r, 1) / x for r, x in zip(reaches, own, strict=True)))
        )
        above = min(int(np.log(widest / first) / np.log(RATIO)), _MOST_STEPS - 15)
        rows: dict[int, Array] = {}
        for levels in (range(_FIRST_STEPS), range(-max(above, 0), 15 - 4 * self.order)):
            for k in (k for k in levels if k not in rows):
                rows[k] = self._quotient(case, column, value, [x * first / RATIO**k for x in own])
            quotients, rounding, bends = np.moveaxis(np.array([rows[k] for k in levels]), 1, 0)
            found, error = extrapolated(quotients, rounding.real)
            found, error = found * self.factor, error * abs(self.factor)
            # The size that the entry would have away from a zero: by the value, and by the bend.
            usual = abs(self.factor) * np.nan_to_num(
                rows[0][1].real * first**self.order / value.epsilon
            )
            nearby = (
                abs(self.factor) * np.nan_to_num(rows[0][2].real / first)
                if self.order == 1
                else usual
            )
            allowed = rtol * np.abs(found) + self.atol + 1e-12 * nearby
            miss = np.abs(given - found)
            is_zero = (np.abs(given) <= 1e-12 * nearby) & (error <= 1e-5 * (usual + nearby))
            is_sharp = is_zero | (error <= _SHARP * np.abs(found) + self.atol)
            if (~stated | (is_sharp & (miss <= allowed + error * is_zero))).all():
                return found, np.zeros(len(found), bool), np.zeros(len(found), bool)
        # At a kink, any slope between those of the two sides is right.
        kink = abs(self.factor) * np.fmin.reduce(bends.real + rounding.real)
        is_off = miss > allowed + error
        wrong = is_off & (miss > allowed + error + kink)
        return found, wrong, ~wrong & (is_off | ~is_sharp)

    def _quotient(
        self, case: Case, column: Sequence[Any], value: Numbers, steps: Sequence[float]
    ) -> Array:
        """The central quotient, its round-off, and how far the slopes of the two sides differ."""
        corners = list(product((1, -1), repeat=self.order))
        values = []
        for signs in corners:
            moved = list(case)
            for (index, at), step, sign in zip(column, steps, signs, strict=True):
                x = np.array(moved[index], complex if np.iscomplexobj(moved[index]) else float)
                x[at] += sign * step
                moved[index] = x if x.ndim else x.item()
            try:
                values.append(
                    Numbers.of(self.function(tuple(moved))).flat.reshape(value.flat.shape)
                )
            except Exception:  # the step left the function's domain
                values.append(value.flat * np.nan)
        span = np.prod(steps) * len(corners)
        quotient = np.prod(corners, axis=1) @ np.array(values) / span
        # Rounding the moved input costs as much as rounding the values.
        largest = max(
            abs(np.asarray(case[i])[at]) / step for (i, at), step in zip(column, steps, strict=True)
        )
        change = np.abs(np.array(values) - value.flat).max(axis=0) * largest
        rounding = value.epsilon * (np.abs(values).max(axis=0) + change) * len(corners) / span
        bend = np.abs(sum(values) - 2 * value.flat) / span if self.order == 1 else 0 * rounding
        return np.array([quotient, rounding, bend])

    def result(self) -> Result:
        try:
            return quietly(self._result)  # type: ignore[no-any-return]
        except BadOutput as stopped:
            return Result(
                FAIL, str(stopped), reason=stopped.result.reason, advice=stopped.result.advice
            )

    def _result(self) -> Result:
        tables, deadline = [], clock.within(0.4)
        for case in self.inputs.cases:
            tables.append(self.table(case))
            if self.inputs.is_sampled and time.monotonic() > deadline:
                break
        count = counted(len(tables), "input")
        evidence = {"inputs": len(tables), "entries": tables[0].given.size}
        if failing := [index for index, table in enumerate(tables) if table.wrong.any()]:
            result = self._failure(tables, failing)
            result.evidence |= evidence
            return result
        is_alike = len({table.given.shape for table in tables}) == 1
        blind = [table.undecided if is_alike else table.undecided.any() for table in tables]
        never = np.argwhere(np.atleast_2d(np.all(blind, axis=0)))
        if never.size:
            entry = tables[0].names(*never[0]) if is_alike else "the derivative"
            message = f"differences cannot measure {entry} on {count}: a kink, noise or round-off hides it"
            advice = "Use inputs where the function is smooth, and tighten any tolerance inside it."
            return Result(
                INCONCLUSIVE, message, reason="no-slope", advice=advice, evidence=evidence
            )
        if self.inputs.is_sampled and not any(table.given.any() for table in tables):
            message = f"the derivative is zero on {count}, which shows nothing; widen the ranges"
            return Result(INCONCLUSIVE, message, reason="all-zero")
        size = tables[0].given.size
        entries = "the derivative matches" if size == 1 else f"all {size:,} entries match"
        message = f"{entries} the function's differences on {count}"
        if unclear := sum(table.undecided.any() for table in tables):
            message += f"; on {unclear}, a kink or round-off hides some"
        return Result(PASS, message, reason="derivative-holds", evidence=evidence)

    def _failure(self, tables: list[_Table], failing: list[int]) -> Result:
        cases, spare = self.inputs.cases[: len(tables)], clock.left() / 2
        most = max(tables[index].wrong.sum() for index in failing)

        def fails(case: Case) -> bool:
            try:
                table = self.table(case) if clock.left() > spare else None
            except Exception:  # a rounder input may be one that the function refuses
                return False
            return table is not None and table.wrong.sum() >= most and not table.undecided.any()

        case = self.inputs.plainest(
            [cases[i] for i in failing if tables[i].wrong.sum() == most], fails
        )
        table = self.table(case)
        table = table if table.wrong.any() else tables[failing[0]]
        lines, diagnosis = [], []
        for row, column in np.argwhere(table.wrong)[:6]:
            given, found, name = (
                table.given[row, column],
                table.found[row, column],
                table.names(row, column),
            )
            alike = [
                t for t in tables if t.wrong.shape == table.wrong.shape and t.wrong[row, column]
            ]
            ratios = np.array([t.given[row, column] / t.found[row, column] for t in alike])
            ratio = (
                None
                if np.iscomplex(ratios).any()
                else constant_ratio(ratios.real, min(3, len(cases)))
            )
            words = ratio and (telling_ratio(ratio) or f"always {ratio:.5g} times that")
            due = (
                "the function's differences give"
                if self.factor == 1
                else f"{self.factor:g} times the function's slope is"
            )
            lines.append(
                f"{name} is {number_text(given, 7)}, and {due} {number_text(found, 7)}"
                + (f": {words}" if words else "")
            )
            diagnosis.append(
                {"kind": "entry", "name": name, "observed": given.real, "expected": found.real}
            )
        lines[0] = f"at {self.inputs.describe(case)}: {lines[0]}"
        summary = f"{table.wrong.sum():,} of {table.given.size:,} entries are wrong there; " * (
            table.given.size > 1
        )
        lines.append(f"{summary}{len(failing):,} of {counted(len(tables), 'input')} fail")
        lines[-1] += failing_region(self.inputs, cases, failing)
        result = Result(FAIL, "\n".join(lines), reason="derivative-differs", diagnosis=diagnosis)
        result.evidence = {"failing": len(failing), "input": list(case)}
        for other, advice in (
            (table.found.T, "The matrix is transposed: rows must be outputs, and columns inputs."),
            (-table.found, "Every entry has the opposite sign. For a force, set factor: -1."),
        ):
            if other.shape == table.given.shape and np.allclose(
                table.given, other, 1e-4, 1e-8 * abs(other).max()
            ):
                result.advice = advice
        return result

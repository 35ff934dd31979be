"""`kind: ensemble`: the moments of a stochastic code against their expected values.

A moment fails only if it is off in one batch of runs, and off the same way in a fresh one. Each
test is then made at the root of the false-alarm rate, where the normal law is still accurate.
"""

from __future__ import annotations

import contextlib
import math
import random
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import FAIL, BadField, InputError, Result
from ...core import clock
from ...core.phrases import did_you_mean, listed
from ...formulas import formula
from ...formulas.equations import about
from ...user_code.solver_calls import calling
from ..coefficients import given_numbers
from .agreement import tolerances
from .calls import named_outputs
from .inputs import MAX_SAMPLES, Array, require_names
from .keys import ENSEMBLE
from .moments import Moment, verdict

_SAMPLES, _FEWEST = ENSEMBLE.default("samples"), 30
_FALSE_ALARM = ENSEMBLE.default("false_alarm")
_SAFETY = 2  # on the rate, for what the correction for skew leaves
_SECOND_BATCH = 2  # times the first
_MOST_STORED = 5 * 10**7  # numbers


def check(fields: Mapping[str, Any]) -> list[Result]:
    study = _EnsembleStudy(fields)
    with _keeping_generators(), np.errstate(all="ignore"):
        return study.results()


@contextlib.contextmanager
def _keeping_generators() -> Iterator[None]:
    ours, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(ours)
        np.random.set_state(numpys)


class _EnsembleStudy:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.parameters: dict[str, Any] = {}
        for name, text in fields.get("parameters", {}).items():
            with about("parameters", name):
                self.parameters[name] = text if isinstance(text, int) else self._value(text)
        outputs = fields.get("outputs", "x")
        self.outputs = [outputs] if isinstance(outputs, str) else outputs
        self.moments = list(self._moments(fields))
        if not self.moments:
            raise InputError("give a mean or a variance to expect")
        args = fields.get("args", ["rng"])
        self.names = list(args.values() if isinstance(args, Mapping) else args)
        known = ["rng", "seed", "n", *self.parameters]
        for name in (name for name in self.names if name not in known):
            guess = f"{did_you_mean(name, known)}; the names are {listed(known, 40)}"
            raise BadField(f"we have no value for {name}{guess}", "args")
        self.call = calling(fields["function"], args, fields.get("options", {}))
        self.is_batched = "n" in self.names and "n" not in self.parameters
        self.count = given_numbers.whole(
            fields.get("samples", _SAMPLES), "samples", _FEWEST, MAX_SAMPLES
        )
        self.rate = given_numbers.tolerance(fields.get("false_alarm", _FALSE_ALARM), "false_alarm")
        if not 1e-12 <= self.rate <= 0.2:
            raise BadField("false_alarm must be from 1e-12 to 0.2", "false_alarm")
        self.seeds = np.random.default_rng(fields.get("seed", 0))

    def _value(self, text: Any) -> float:
        require_names(parsed := formula.parse(text), self.parameters)
        if not math.isfinite(value := float(formula.evaluate(parsed, self.parameters))):
            raise InputError(f"this comes to {value}; it must be a finite number")
        return value

    def _moments(self, fields: Mapping[str, Any]) -> Iterator[Moment]:
        rtol, atol = tolerances(fields, ENSEMBLE.default("rtol"))
        for kind in (kind for kind in ("mean", "variance") if kind in fields):
            given = fields[kind]
            if not isinstance(given, Mapping) and len(self.outputs) > 1:
                raise BadField(f"say of which output, as in {{{self.outputs[0]}: {given}}}", kind)
            dues = given if isinstance(given, Mapping) else {self.outputs[0]: given}
            for text, due in dues.items():
                with about(kind, *[text] * isinstance(given, Mapping)):
                    quantity = formula.named(text) if text in self.outputs else formula.parse(text)
                    require_names(quantity, [*self.outputs, *self.parameters])
                    if not set(quantity.names) & set(self.outputs):
                        raise InputError(f"this uses none of the outputs, {listed(self.outputs)}")
                    expected = self._value(due)
                    yield Moment(kind, quantity, expected, rtol * abs(expected) + atol)

    def run(self, seed: int, count: int) -> list[Array]:
        """Each moment's quantity, with a row for each of `count` runs."""
        random.seed(seed)
        np.random.seed(seed)
        rng = np.random.default_rng(seed) if "rng" in self.names else None
        returned = self.call({"rng": rng, "seed": seed, "n": count, **self.parameters})
        columns = np.shape(getattr(returned, "T", ()))[:1]
        is_rows = self.is_batched and len(self.outputs) > 1 and columns == (len(self.outputs),)
        values = named_outputs(returned.T if is_rows else returned, self.outputs)
        if any(map(np.iscomplexobj, values.values())):
            raise BadField("the function returns complex numbers; return their parts", "outputs")
        try:
            found = [
                np.asarray(formula.evaluate(m.quantity, self.parameters | values))
                for m in self.moments
            ]
        except ValueError:
            raise BadField("a formula joins outputs whose shapes do not fit", "outputs") from None
        if self.is_batched and any(each.shape[:1] != (count,) for each in found):
            raise BadField(f"with n = {count}, each output needs {count} rows", "args")
        return found if self.is_batched else [each[None] for each in found]

    def batch(self, count: int, share: float) -> tuple[list[Array], list[int]]:
        """Fewer runs than `count`, if they would take more than that share of the time left."""
        calls = 1 if self.is_batched else count
        seeds = self.seeds.choice(2**31 - 1, calls, replace=False).tolist()
        runs, deadline = [], clock.within(share)
        for seed in seeds:
            runs.append(self.run(seed, count if self.is_batched else 1))
            if any(a.shape != b.shape for a, b in zip(runs[0], runs[-1], strict=True)):
                raise BadField("the shape of an output changes from run to run", "outputs")
            is_full = len(runs) * sum(each.size for each in runs[0]) > _MOST_STORED
            if len(runs) >= _FEWEST and (is_full or time.monotonic() > deadline):
                break
        return [np.concatenate(rows) for rows in zip(*runs, strict=True)], seeds[: len(runs)]

    @cached_property
    def first(self) -> tuple[list[Array], list[int]]:
        return self.batch(self.count, 0.25)

    @cached_property
    def second(self) -> tuple[list[Array], list[int]]:
        return self.batch(_SECOND_BATCH * len(self.first[0][0]), 0.7)

    def results(self) -> list[Result]:
        first, seeds = self.first
        size = len(first[0]) if self.is_batched else 1
        is_repeatable = np.array_equal(self.run(seeds[0], size)[0], first[0][:size], equal_nan=True)
        # An array's components together get as much of the rate as its average.
        tests = sum(1 + (samples[0].size > 1) for samples in first)
        # Two sides of each test, and two batches that must agree.
        chance = math.sqrt(self.rate / _SAFETY / (2 * tests))
        note = "\nthe same seed gives other numbers, so take rng or seed to repeat a run"
        results = []
        for index, moment in enumerate(self.moments):
            result = _not_finite(moment, first[index], seeds) or self._judged(index, chance)
            result.family = moment.name
            result.message += "" if is_repeatable else note
            results.append(result)
        return results

    def _judged(self, index: int, chance: float) -> Result:
        moment, samples = self.moments[index], self.first[0][index]
        result = self._tested(index, (), chance)
        if result.status == FAIL:
            return result
        # The root of the count would do for normal samples, but the far tails of skewed ones
        # stray from the normal law.
        chance /= samples[0].size
        if (at := moment.oddest(samples, chance)) is None:
            return result
        alone = self._tested(index, at, chance)
        return alone if alone.status == FAIL or (result.ok and not alone.ok) else result

    def _tested(self, index: int, at: tuple[int, ...], chance: float) -> Result:
        """Of one component; or with no `at`, of the average."""
        moment, samples = self.moments[index], self.first[0][index][:, *at]
        excess, is_off = moment.excess(samples, chance), False
        if abs(excess) > 1:
            second, seeds = self.second
            if broken := _not_finite(moment, second[index], seeds):
                return broken
            samples = second[index][:, *at]
            is_off = moment.excess(samples, chance) * math.copysign(1, excess) > 1
        where = f", in [{listed(at)}]," if at else ""
        return verdict(moment, samples, is_off, self.rate, where)


def _not_finite(moment: Moment, samples: Array, seeds: list[int]) -> Result | None:
    bad = np.flatnonzero(~np.isfinite(samples).reshape(len(samples), -1).all(axis=1))
    if not bad.size:
        return None
    seed = seeds[bad[0] if len(seeds) > 1 else 0]  # one seed may give all the runs
    message = f"{moment.quantity.text} is NaN or infinite in {bad.size:,} of {len(samples):,} runs"
    return Result(FAIL, f"{message}, first with seed {seed}", reason="non-finite")

"""`kind: ensemble`: the moments of a stochastic code against their expected values.

A moment fails only if it is off in one batch of runs, and off the same way in a fresh one. Each
test is then made at the root of the false-alarm rate, where the normal law is still accurate.
One batch is enough where runs blew up, as the bound for that holds under any law.
"""

import contextlib
import math
import random
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...checks import FAIL, PASS, BadField, InputError, Result
from ...core.phrases import listed
from ...formulas import formula
from ...formulas.equations import about
from ...numerics.arrays import Array
from ...user_code.solver_calls import calling
from ..coefficients import given_numbers
from .agreement import tolerances
from .calls import named_outputs
from .inputs import MAX_SAMPLES, require_names
from .keys import ENSEMBLE
from .moments import Moment, component, verdict
from .pace import Conclusion, Pace, Tally

_SAMPLES, _FEWEST = ENSEMBLE.default("samples"), 30
_FALSE_ALARM = ENSEMBLE.default("false_alarm")
_SAFETY = 2  # on the rate, for what the correction for skew leaves
_SECOND_BATCH = 2  # times the first
_MOST_STORED = 5 * 10**7  # numbers
_KEPT_FOR_SECOND = 0.25  # of the first batch's runs: time is kept for so many in a second


class _Batch(NamedTuple):
    samples: list[Array]  # of each moment's quantity, with a row for each run
    seeds: list[int]
    tally: Tally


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
        moments = list(self._moments(fields))
        # An event has a mean. With a spread alone, runs that all give 0 have lost their noise.
        may_be_rare = any(each.expected and not each.is_spread for each in moments)
        self.moments = [each._replace(may_be_rare=may_be_rare) for each in moments]
        if not self.moments:
            raise InputError("give a mean or a variance to expect")
        args = fields.get("args", ["rng"])
        self.names = given_numbers.argument_names(args, ["rng", "seed", "n", *self.parameters])
        self.call = calling(fields["function"], args, fields.get("options", {}))
        self.is_batched = "n" in self.names and "n" not in self.parameters
        samples = fields.get("samples", _SAMPLES)
        self.count = given_numbers.whole(samples, "samples", _FEWEST, MAX_SAMPLES)
        self.rate = given_numbers.tolerance(fields.get("false_alarm", _FALSE_ALARM), "false_alarm")
        if not 1e-12 <= self.rate <= 0.2:
            raise BadField("false_alarm must be from 1e-12 to 0.2", "false_alarm")
        self.seeds = np.random.default_rng(fields.get("seed", 0))
        self.pace = Pace(is_limited=not self.is_batched)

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
                with about(kind, *([text] if isinstance(given, Mapping) else [])):
                    quantity = formula.named(text) if text in self.outputs else formula.parse(text)
                    require_names(quantity, [*self.outputs, *self.parameters])
                    if not set(quantity.names) & set(self.outputs):
                        raise InputError(f"this uses none of the outputs, {listed(self.outputs)}")
                    expected = self._value(due)
                    yield Moment(kind, quantity, expected, rtol * abs(expected) + atol)

    def run(self, seed: int, count: int) -> list[Array]:
        """Call the function once, and give each moment's quantity with a row for each run."""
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
            known = self.parameters | values
            found = [np.asarray(formula.evaluate(m.quantity, known)) for m in self.moments]
        except ValueError:
            raise BadField("a formula joins outputs whose shapes do not fit", "outputs") from None
        if self.is_batched and any(each.shape[:1] != (count,) for each in found):
            raise BadField(f"with n = {count}, each output needs {count} rows", "args")
        return found if self.is_batched else [each[None] for each in found]

    def batch(self, count: int, kept: float = 0.0) -> _Batch:
        """Make `count` runs, or as many as fit while time is kept for that share of them again."""
        calls = 1 if self.is_batched else count
        seeds = self.seeds.choice(2**31 - 1, calls, replace=False).tolist()
        runs, self.pace.reserve = [], 0
        for seed in self.pace.fitting(seeds, _FEWEST):
            runs.append(self.run(seed, count if self.is_batched else 1))
            if any(a.shape != b.shape for a, b in zip(runs[0], runs[-1], strict=True)):
                raise BadField("the shape of an output changes from run to run", "outputs")
            if len(runs) >= _FEWEST and len(runs) * sum(x.size for x in runs[0]) > _MOST_STORED:
                calls = len(runs)
                break
            self.pace.reserve = max(int(kept * len(runs)), _FEWEST) if kept else 0
        samples = [np.concatenate(rows) for rows in zip(*runs, strict=True)]
        return _Batch(samples, seeds[: len(runs)], Tally(len(runs), calls, _FEWEST, "runs"))

    @cached_property
    def first(self) -> _Batch:
        return self.batch(self.count, _KEPT_FOR_SECOND)

    @cached_property
    def second(self) -> _Batch:
        tally = self.first.tally
        # With the time for all of the first batch, this one would be larger too.
        self.pace.refused += _SECOND_BATCH * (tally.planned - tally.tried)
        return self.batch(_SECOND_BATCH * len(self.first.samples[0]))

    def results(self) -> list[Result]:
        first, seeds, tally = self.first
        note = ""
        if self.is_batched or tally.tried >= _FEWEST:
            size = len(first[0]) if self.is_batched else 1
            if not np.array_equal(self.run(seeds[0], size)[0], first[0][:size], equal_nan=True):
                note = "\nthe same seed gives other numbers, so take rng or seed to repeat a run"
        # All are judged first, so that each result knows the time that the whole entry needs.
        found = [self._judged(index) for index in range(len(self.moments))]
        for index, each in enumerate(found):
            if each.status == FAIL:
                extent = self.moments[index].extent(first[index])
                found[index] = each._replace(evidence={**each.evidence, **extent})
        return [
            self.pace.result(each._replace(message=each.message + note), moment.name)
            for each, moment in zip(found, self.moments, strict=True)
        ]

    def _judged(self, index: int) -> Conclusion:
        """Test one moment in the average of its components, and then in the oddest of them."""
        if unusable := self._unusable(index, self.first):
            return unusable
        moment, samples = self.moments[index], self.first.samples[index]
        # An array's components together get as much of the rate as its average.
        tests = sum(1 + (each[0].size > 1) for each in self.first.samples)
        # Two sides of each test, and two batches that must agree.
        chance = math.sqrt(self.rate / _SAFETY / (2 * tests))
        average = self._tested(index, (), chance)
        # The root of the count would do for normal samples, but the far tails of skewed ones
        # stray from the normal law.
        chance /= samples[0].size
        if average.status == FAIL or (at := moment.oddest(samples, chance)) is None:
            return average
        alone = self._tested(index, at, chance)
        if alone.status == FAIL or (average.status == PASS and alone.status != PASS):
            return alone
        # If a second batch was cut short for either test, that leaves the moment unsettled.
        return average._replace(tally=max(average.tally, alone.tally, key=lambda t: t.needed))

    def _tested(self, index: int, at: tuple[int, ...], chance: float) -> Conclusion:
        """Test a moment in the component `at`, or in the average if that is empty."""
        moment, samples = self.moments[index], component(self.first.samples[index], at)
        excess, is_off, tally = moment.excess(samples, chance), False, self.first.tally
        if abs(excess) > 1 and not moment.is_overshot(samples, chance**2):
            if unusable := self._unusable(index, self.second):
                return unusable
            samples, again = component(self.second.samples[index], at), self.second.tally
            is_off = moment.excess(samples, chance) * math.copysign(1, excess) > 1
            if again.tried < again.planned:  # too short a second batch cannot clear the first
                tally = again._replace(needed=again.planned, noun="runs of a second batch")
        where = f", in [{listed(at)}]," if at else ""
        is_overshot = moment.is_overshot(samples, chance**2)
        return verdict(moment, samples, is_off, is_overshot, self.rate, where)._replace(tally=tally)

    def _unusable(self, index: int, batch: _Batch) -> Conclusion | None:
        """Refuse a batch in which a moment's quantity is not finite, or which has too few runs."""
        moment, (samples, seeds, tally) = self.moments[index], batch
        rows = samples[index] if seeds else np.zeros(0)
        if (bad := np.flatnonzero(~np.isfinite(rows).all(axis=tuple(range(1, rows.ndim))))).size:
            seed = seeds[0 if self.is_batched else bad[0]]
            message = f"{moment.quantity.text} is NaN or infinite in {bad.size:,}"
            message += f" of {len(rows):,} runs, first with seed {seed}"
            return Conclusion("non-finite", message, "", {"failing": bad.size}, tally)
        if len(rows) < _FEWEST:
            return Conclusion("timeout", "", tally=tally)
        if not np.isfinite(moment.terms(rows).sum()):
            message = f"the {moment.name} overflows: one run reaches {np.abs(rows).max():.3g}"
            return Conclusion("non-finite", message, tally=tally)
        return None

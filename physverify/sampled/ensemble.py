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
from typing import Any, NamedTuple

import numpy as np

from .. import clock
from ..checks import FAIL, INCONCLUSIVE, PASS, BadField, InputError, Result
from ..equations.calling import calling
from ..equations.system import about
from ..mathematics import formula
from ..mathematics.statistics import Estimate
from ..phrases import did_you_mean, listed
from ..schemes import reading
from .agreement import tolerances
from .calls import named_outputs
from .inputs import MAX_SAMPLES, Array, require_names

_SAMPLES, _FEWEST = 2000, 30
_FALSE_ALARM = 1e-4
_SAFETY = 2  # on the rate, for what the correction for skew leaves
_SECOND_BATCH = 2  # times the first
_RESOLUTION = 0.3  # a pass must rule out an error of this share
_MOST_DOMINANCE = 0.5
_MOST_STORED = 5 * 10**7  # numbers


class _Moment(NamedTuple):
    kind: str  # mean or variance
    quantity: formula.Formula
    expected: float

    @property
    def name(self) -> str:
        return f"{self.kind} of {self.quantity.text}"


def check(fields: Mapping[str, Any]) -> list[Result]:
    study = _Study(fields)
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


class _Study:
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
        self.count = reading.whole(fields.get("samples", _SAMPLES), "samples", _FEWEST, MAX_SAMPLES)
        self.rate = reading.tolerance(fields.get("false_alarm", _FALSE_ALARM), "false_alarm")
        if not 1e-12 <= self.rate <= 0.2:
            raise BadField("false_alarm must be from 1e-12 to 0.2", "false_alarm")
        # Two sides of each moment, and two batches that must agree.
        self.chance = math.sqrt(self.rate / _SAFETY / (2 * len(self.moments)))
        self.rtol, self.atol = tolerances(fields, 1e-9)
        self.seeds = np.random.default_rng(fields.get("seed", 0))

    def _value(self, text: Any) -> float:
        require_names(parsed := formula.parse(text), self.parameters)
        if not math.isfinite(value := float(formula.evaluate(parsed, self.parameters))):
            raise InputError(f"this comes to {value}; it must be a finite number")
        return value

    def _moments(self, fields: Mapping[str, Any]) -> Iterator[_Moment]:
        for kind in (kind for kind in ("mean", "variance") if kind in fields):
            given = fields[kind]
            if not isinstance(given, Mapping) and len(self.outputs) > 1:
                raise BadField(f"say of which output, as in {{{self.outputs[0]}: {given}}}", kind)
            for text, due in (
                given if isinstance(given, Mapping) else {self.outputs[0]: given}
            ).items():
                with about(kind, *[text] * isinstance(given, Mapping)):
                    quantity = formula.named(text) if text in self.outputs else formula.parse(text)
                    require_names(quantity, [*self.outputs, *self.parameters])
                    if not set(quantity.names) & set(self.outputs):
                        raise InputError(f"this uses none of the outputs, {listed(self.outputs)}")
                    yield _Moment(kind, quantity, self._value(due))

    def run(self, seed: int, count: int) -> list[Array]:
        """Each moment's quantity, with a row for each of `count` runs."""
        random.seed(seed)
        np.random.seed(seed)
        rng = np.random.default_rng(seed) if "rng" in self.names else None
        returned = self.call({"rng": rng, "seed": seed, "n": count, **self.parameters})
        is_rows = self.is_batched and np.shape(getattr(returned, "T", ()))[:1] == (
            len(self.outputs),
        )
        values = named_outputs(
            returned.T if is_rows and len(self.outputs) > 1 else returned, self.outputs
        )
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
        return [each.reshape(count, -1) for each in found]

    def batch(self, count: int, share: float) -> tuple[list[Array], list[int]]:
        """Fewer runs than `count`, if they would take more than that share of the time left."""
        seeds = self.seeds.choice(
            2**31 - 1, 1 if self.is_batched else count, replace=False
        ).tolist()
        runs, deadline = [], clock.within(share)
        for seed in seeds:
            runs.append(self.run(seed, count if self.is_batched else 1))
            if any(a.shape != b.shape for a, b in zip(runs[0], runs[-1], strict=True)):
                raise BadField("the shape of an output changes from run to run", "outputs")
            is_full = len(runs) * sum(each.size for each in runs[0]) > _MOST_STORED
            if len(runs) >= _FEWEST and (is_full or time.monotonic() > deadline):
                break
        return [np.vstack(rows) for rows in zip(*runs, strict=True)], seeds[: len(runs)]

    def results(self) -> list[Result]:
        first, seeds = self.batch(self.count, 0.25)
        size = len(first[0]) if self.is_batched else 1
        is_repeatable = np.array_equal(self.run(seeds[0], size)[0], first[0][:size], equal_nan=True)
        second = None
        results = []
        for index, moment in enumerate(self.moments):
            result = self._not_finite(moment, first[index], seeds)
            if result is None and (side := self._side(moment, first[index])):
                second = second or self.batch(_SECOND_BATCH * len(first[0]), 0.7)
                samples = second[0][index]
                result = self._not_finite(moment, samples, second[1])
                result = result or self._verdict(
                    moment, samples, self._side(moment, samples) == side
                )
            result = result or self._verdict(moment, first[index], False)
            result.family = moment.name
            if not is_repeatable:
                result.message += (
                    "\nthe same seed gives other numbers, so take rng or seed to repeat a run"
                )
            results.append(result)
        return results

    def _not_finite(self, moment: _Moment, samples: Array, seeds: list[int]) -> Result | None:
        bad = np.flatnonzero(~np.isfinite(samples).all(axis=1))
        if not bad.size:
            return None
        seed = seeds[0 if self.is_batched else bad[0]]
        message = (
            f"{moment.quantity.text} is NaN or infinite in {bad.size:,} of {len(samples):,} runs"
        )
        return Result(FAIL, f"{message}, first with seed {seed}", reason="non-finite")

    def _slack(self, moment: _Moment) -> float:
        return self.rtol * abs(moment.expected) + self.atol

    def _side(self, moment: _Moment, samples: Array) -> int:
        estimate = _estimate(moment, samples)
        score = estimate.score(moment.expected, self._slack(moment))
        return int(np.sign(score)) * (abs(score) > estimate.threshold(self.chance))

    def _verdict(self, moment: _Moment, samples: Array, is_off: bool) -> Result:
        estimate, expected = _estimate(moment, samples), moment.expected
        error, runs = estimate.standard_error, len(samples)
        found = f"{estimate.mean:.5g} +- {error:.2g} in {runs:,} runs"
        evidence = {"observed": estimate.mean, "expected": expected, "standard_error": error}
        evidence |= {"runs": runs, "false_alarm": self.rate}
        is_constant = bool((samples == samples[0]).all())
        # A rare event that never came up gives no spread, and no evidence either.
        is_rare = np.isin(samples, (0, 1)).all() and abs(estimate.mean - expected) * runs < 20
        if is_off and not is_rare and estimate.dominance <= _MOST_DOMINANCE:
            message = f"the {moment.name} is {found}, and must be {expected:.5g}"
            message += "; every run gives the same" if is_constant else _factor(moment, estimate)
            message += f"\ncorrect code fails like this in at most 1 of {1 / self.rate:,.0f} seeds"
            is_small = abs(estimate.mean - expected) < 0.1 * abs(expected)
            advice = "If the time step can cause that much, shorten it or set rtol." * is_small
            return Result(FAIL, message, reason="moment-differs", evidence=evidence, advice=advice)
        # A mean of zero has no size of its own, so the spread of the samples stands in.
        scale = abs(expected) if expected else float(samples.std()) * (moment.kind == "mean")
        reach = abs(estimate.mean - expected) + 2 * error
        if is_constant:
            message, advice = (
                f"every run gives the same {moment.quantity.text}",
                "Does the function seed itself?",
            )
        elif estimate.dominance > _MOST_DOMINANCE:
            message, advice = (
                f"one run rules the {moment.name}, {found}",
                "Use a bounded quantity, or more samples.",
            )
        elif reach > _RESOLUTION * scale + self._slack(moment):
            needed = runs * (4 * error / (_RESOLUTION * scale + self._slack(moment) or error)) ** 2
            message = f"the {moment.name} is {found}, too rough to confirm {expected:.5g}"
            advice = f"Raise samples to about {max(needed, 2 * runs):.1g}, and the timeout with it."
        else:
            bound = f"{reach / abs(expected):.1%}" if expected else f"{reach:.2g}"
            message = f"{found}, against {expected:.5g}; any error is under about {bound}"
            return Result(PASS, message, reason="moment-holds", evidence=evidence)
        return Result(
            INCONCLUSIVE, message, reason="too-few-runs", advice=advice, evidence=evidence
        )


def _estimate(moment: _Moment, samples: Array) -> Estimate:
    """Numbers from one run may be correlated, so each run counts once, with their average."""
    if moment.kind == "variance":
        samples = samples - samples[0]
        samples = (samples - samples.mean(axis=0)) ** 2 * len(samples) / (len(samples) - 1)
    return Estimate.of(samples.mean(axis=1))


def _factor(moment: _Moment, estimate: Estimate) -> str:
    if not moment.expected:
        return ""
    ratio, doubt = (
        estimate.mean / moment.expected,
        3 * estimate.standard_error / abs(moment.expected),
    )
    words = f": {ratio:.3g} times that"
    is_square = moment.kind == "variance" or moment.quantity.root.kind == "power"
    for factor, slip in ((2, "a factor sqrt(2) too large"), (0.5, "a factor sqrt(2) too small")):
        if is_square and abs(ratio - factor) < doubt < 0.25 * factor:
            return f"{words}, as from noise that is {slip}"
    if is_square and abs(ratio - moment.expected) < doubt < abs(ratio - 1) / 2:
        return f"{words}, as from noise scaled by its variance, not its standard deviation"
    return words + (
        f", as from noise {ratio**0.5:.3g} times as large" if is_square and ratio > 0 else ""
    )

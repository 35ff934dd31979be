"""The verdict on one moment of an ensemble, from a row of samples for each run."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.phrases import listed
from ...formulas import formula
from ...numerics.arrays import Array
from ...numerics.factors import ratio_text
from ...numerics.precision import DEFAULT_FLOOR
from ...numerics.statistics import Estimate, log_odds_above, tail_weight
from .extents import MOST_NAMED
from .pace import Conclusion

_NOT_FINITE = "not finite"
_RESOLUTION = 0.3  # a pass must rule out an error of this share
_MOST_DOMINANCE = 0.5
# Cauchy's tail weighs 1 +- 0.1 in 2,000 runs, and a log-normal's 0.5. A variance averages squares,
# which doubles the weight.
_HEAVIEST_TAIL = {"mean": 0.68, "variance": 1.0}
_FEWEST_EVENTS = 50  # in each component, for it to be tested alone
_FEWEST_ON_ONE_SIDE = 15  # jumps of either sign all go one way so often once in 16,000 times


class Moment(NamedTuple):
    kind: str  # mean or variance
    quantity: formula.Formula
    expected: float
    slack: float  # the bias that the spec allows
    may_be_rare: bool = False  # it may be that of an event, which gives 0 or 1

    @property
    def name(self) -> str:
        return f"{self.kind} of {self.quantity.text}"

    @property
    def is_spread(self) -> bool:
        return self.kind == "variance" or self.quantity.root.kind == "power"

    def terms(self, samples: Array) -> Array:
        """Give one number for each run, its average, since those of one run may be correlated."""
        if self.kind == "variance":
            samples = samples - samples[0]
            samples = (samples - samples.mean(axis=0)) ** 2 * len(samples) / (len(samples) - 1)
        return np.asarray(samples.reshape(len(samples), -1).mean(axis=1))

    def excess(self, samples: Array, chance: float) -> float:
        """Give the score over its threshold. Beyond 1 or -1, the moment is off on that side."""
        estimate = Estimate.of(self.terms(samples))
        return estimate.score(self.expected, self.slack) / estimate.threshold(chance)

    def is_overshot(self, samples: Array, chance: float) -> bool:
        """Tell whether the runs lie so far out in their long tail that no tail explains it.

        The score misses that, as a run that blew up inflates the standard error with the mean.
        """
        if self.kind == "variance":  # pairs are independent, and distances from the mean are not
            halves = (samples[1::2] - samples[:-1:2]) ** 2 / 2
            terms, side = halves.reshape(len(halves), -1).mean(axis=1), 1.0
        else:
            side = float(np.sign(Estimate.of(terms := self.terms(samples)).skew))
        terms = side * terms
        floor = min(terms.min(), 0)
        # Many runs beyond all those of the other side show that it has no such tail to make up.
        if self.kind == "mean" and (terms > -floor).sum() < _FEWEST_ON_ONE_SIDE:
            return False
        most = side * self.expected + self.slack
        return bool(terms.any()) and log_odds_above(terms - floor, most - floor) > -math.log(chance)

    def oddest(self, samples: Array, chance: float) -> tuple[int, ...] | None:
        """Find the component that is farthest off, if any is off."""
        events = (samples != np.median(samples)).mean() * len(samples)
        if samples[0].size == 1 or events < min(_FEWEST_EVENTS, len(samples) / 2):
            return None
        places = np.ndindex(samples.shape[1:])
        excesses = {at: abs(self.excess(component(samples, at), chance)) for at in places}
        worst = max(excesses, key=excesses.__getitem__)
        return worst if excesses[worst] > 1 else None

    def extent(self, samples: Array) -> dict[str, Any]:
        """Say how far off the moment is in each part, with the `noise` of that figure.

        No part is said to hold, as one near its threshold would fail or not with the draw.
        """
        groups: dict[str, list[Array]] = {"the average": [samples]}
        places = list(np.ndindex(samples.shape[1:])) if samples[0].size > 1 else []
        size = math.ceil(len(places) / MOST_NAMED) or 1
        for start in range(0, len(places), size):
            own = places[start : start + size]
            name = f"[{listed(own[0])}]" + (f" to [{listed(own[-1])}]" if own[1:] else "")
            groups[name] = [component(samples, at) for at in own]
        faults: dict[str, dict[str, float]] = {}
        for name, members in groups.items():
            for side, miss, noise in (found for each in members for found in self._misses(each)):
                if miss >= faults.get(part := f"{name}, {side}", {"miss": 0.0})["miss"]:
                    faults[part] = {"miss": miss, "noise": noise}
        misses = (own for part, own in faults.items() if not part.endswith(_NOT_FINITE))
        return {**max(misses, key=lambda own: own["miss"], default={}), "faults": faults}

    def _misses(self, samples: Array) -> Iterator[tuple[str, float, float]]:
        """Yield each way to be off, how far the samples are off in it, and the noise of that."""
        is_finite = np.isfinite(samples).reshape(len(samples), -1).all(axis=1)
        lost = float((~is_finite).sum())
        yield _NOT_FINITE, lost, math.sqrt(lost)
        if is_finite.sum() > 1 and np.isfinite((terms := self.terms(samples[is_finite])).sum()):
            estimate = Estimate.of(terms)
            # Runs that all give the same have only their round-off.
            noise = max(estimate.standard_error, DEFAULT_FLOOR * abs(self.expected))
            for side, sign in (("too high", 1), ("too low", -1)):
                yield side, max(sign * (estimate.mean - self.expected) - self.slack, 0.0), noise


def component(samples: Array, at: tuple[int, ...]) -> Array:
    index: tuple[slice | int, ...] = (slice(None), *at)
    return samples[index]


def verdict(
    moment: Moment, samples: Array, is_off: bool, is_overshot: bool, rate: float, where: str
) -> Conclusion:
    """Judge a moment. `is_off` says that two batches missed its value on the same side."""
    terms, expected = moment.terms(samples), moment.expected
    estimate, name = Estimate.of(terms), moment.name + where
    error, runs, gap = estimate.standard_error, len(samples), estimate.mean - expected
    digits = _digits(estimate)
    found = f"{estimate.mean:.{digits}g} +- {error:.2g} in {runs:,} runs"
    due = f"{expected:.{digits}g}"
    evidence = {"observed": estimate.mean, "expected": expected, "standard_error": error}
    evidence |= {"runs": runs, "false_alarm": rate}
    is_constant = bool((samples == samples[0]).all())
    is_heavy = tail_weight(terms) > _HEAVIEST_TAIL[moment.kind]
    # A rare event that never came up gives no spread, and no evidence either.
    is_rare = np.isin(samples, (0, 1)).all() and abs(gap) * runs < 20
    is_rare &= moment.may_be_rare or not is_constant
    # Nor does a shortfall on the side of a heavy tail, which rarer runs may make up.
    is_excused = is_rare or (is_heavy and gap * estimate.skew < 0)
    is_ruled = estimate.dominance > _MOST_DOMINANCE
    if is_overshot or (is_off and not is_excused and not is_ruled):
        message = f"the {name} is {found}, and must be {due}"
        if is_constant:
            message += "; every run gives the same"
        elif is_ruled or is_heavy:
            message += f"; one run reaches {samples.flat[np.abs(samples).argmax()]:.3g}"
        else:
            message += _factor(moment, estimate)
        message += f"\ncorrect code fails like this in at most 1 of {1 / rate:,.0f} seeds"
        advice = "If the time step can cause that much, shorten it or set rtol."
        is_small = abs(gap) < 0.1 * abs(expected)
        return Conclusion("moment-differs", message, advice if is_small else "", evidence)
    # A mean of zero has no size of its own, so the spread of the samples stands in.
    scale = abs(expected) if expected else float(samples.std()) * (moment.kind == "mean")
    reach, resolution = abs(gap) + 2 * error, _RESOLUTION * scale + moment.slack
    advice = "Use a bounded quantity, or more samples."
    if is_constant:
        message = f"every run gives the same {moment.quantity.text}{where}"
        advice = "Does the function seed itself?"
    elif is_ruled:
        message = f"one run rules the {name}, {found}"
    elif is_heavy:
        message = f"the {name} is {found}, but its tails are too heavy for that error to hold"
    elif reach > resolution:
        needed = runs * np.square(4 * error / (resolution or error))
        message = f"the {name} is {found}, too rough to confirm {due}"
        advice = f"Raise samples to about {max(needed, 2 * runs):.1g}, and the timeout with it."
    else:
        bound = f"{100 * reach / abs(expected):.2g}%" if expected else f"{reach:.2g}"
        message = f"{found}, against {due}; any error is under about {bound}"
        if samples[0].size > 1:
            message += f" in the average of {samples[0].size:,} components"
        return Conclusion("moment-holds", message, "", evidence)
    return Conclusion("too-few-runs", message, advice, evidence)


def _digits(estimate: Estimate) -> int:
    """Count the digits that it takes to show a difference of one standard error."""
    ratio = abs(estimate.mean) / estimate.standard_error if estimate.standard_error else 0
    return min(math.ceil(math.log10(max(ratio, 1e4))) + 1, 17) if math.isfinite(ratio) else 5


def _factor(moment: Moment, estimate: Estimate) -> str:
    if not moment.expected:
        return ""
    ratio = estimate.mean / moment.expected
    doubt = 3 * estimate.standard_error / abs(moment.expected)
    words = f": {ratio_text(ratio, 3)} times that"
    if not moment.is_spread or ratio <= 0:
        return words
    for factor, slip in ((2, "a factor sqrt(2) too large"), (0.5, "a factor sqrt(2) too small")):
        if abs(ratio - factor) < doubt < 0.25 * factor:
            return f"{words}, as from noise that is {slip}"
    if abs(ratio - moment.expected) < doubt < abs(ratio - 1) / 2:
        return f"{words}, as from noise scaled by its variance, not its standard deviation"
    return f"{words}, as from noise {ratio_text(ratio**0.5, 3)} times as large"

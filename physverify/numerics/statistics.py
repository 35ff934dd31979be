"""How far the mean of samples lies from a value, in standard errors that allow for skew."""

from __future__ import annotations

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .arrays import Array


class Estimate(NamedTuple):
    mean: float
    standard_error: float
    skew: float  # of the mean, which falls as one over the root of the count
    runs: int
    dominance: float  # the share of the variance that is due to the one farthest sample

    @classmethod
    def of(cls, samples: Array) -> Estimate:
        count, mean = len(samples), float(samples.mean())
        if samples.min() == samples.max():
            return cls(float(samples[0]), 0.0, 0.0, count, 0.0)
        reach = float(np.abs(samples - mean).max())
        deviations = (samples - mean) / reach  # so that no power overflows or underflows
        total = float(deviations @ deviations)
        error = reach * (total / (count - 1) / count) ** 0.5
        return cls(mean, error, float((deviations**3).sum()) / total**1.5, count, 1 / total)

    def score(self, expected: float, slack: float = 0.0) -> float:
        """Give a score that is about normal if the true mean is within `slack` of `expected`.

        A sample that missed the long tail has a low mean and a low spread together, which
        Student's t takes for evidence. Hall's cubic undoes that; only where it lowers the score,
        since the skew is itself only estimated.
        """
        gap = float(np.sign(self.mean - expected)) * max(abs(self.mean - expected) - slack, 0)
        if not self.standard_error:
            return gap and gap * np.inf
        t = float(np.clip(gap / self.standard_error, -1e9, 1e9))
        corrected = t + self.skew * t**2 / 3 + self.skew**2 * t**3 / 27 + self.skew / 6
        return min(t, corrected, key=abs) if t * corrected > 0 else 0.0

    def threshold(self, chance: float) -> float:
        """Give the score that is passed on one side with that chance: Student's, to first order."""
        z = -NormalDist().inv_cdf(chance)
        return z + (z**3 + z) / (4 * (self.runs - 1))


def tail_weight(samples: Array) -> float:
    """Give Hill's estimate of 1/a, for tails that fall as x^-a. From 1/2 there is no variance."""
    distances = np.abs(samples - np.median(samples))
    distances = np.sort(distances[distances > 0])
    count = int(2 * len(distances) ** 0.5)
    if len(distances) < 4 * count or not count:  # too few to have a tail
        return 0.0
    return float(np.log(distances[-count:] / distances[-count - 1]).mean())


def log_odds_above(samples: Array, mean: float) -> float:
    """Give the log of the odds that samples which cannot be negative have a mean above `mean`.

    It is the gain from staking a share of one's wealth on each sample in turn, averaged over the
    shares. By Markov's inequality, a fair game gains a factor k with a chance of at most 1/k,
    however heavy the tail.
    """
    if mean <= 0:
        return np.inf
    shares = 0.5 ** np.arange(1, len(samples).bit_length() + 1)
    gains = [np.log1p(share * (samples / mean - 1)).sum() for share in shares]
    return float(np.logaddexp.reduce(gains) - np.log(len(shares)))

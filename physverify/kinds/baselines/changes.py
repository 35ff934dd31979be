"""How one field differs between two answers: at each moment, in the limit, and in its own error."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.interpolation import matched
from ...numerics.limits import Metric, limit_of, rms
from ..data.printing import Rounding
from ..simulation.differences import APART, Difference, Tolerance, compare
from ..simulation.geometry import slack_of
from . import policy
from .answer import Answer, FieldAnswer, Leeway
from .key import DEFAULT_RTOL

ALIKE, VANISHES, UNCLEAR, STAYS = "alike", "vanishes", "unclear", "stays"
_SAME_TIME = 1e-9  # of the run's span
_NEAR_IN_TIME = 0.25  # of the way to the next moment, for two runs' snapshots to be compared
_TAIL_ROWS = 5  # noise is not smooth for so long
_ROWS = 4  # of a history, that are judged together
_RATE_CAUTION = 2.0  # a rate comes from neighbouring snapshots, which may lie far apart


class PairedMoment(NamedTuple):
    """One snapshot of the old runs, and the new runs' of about the same time."""

    old: int
    new: int
    time: float
    offsets: Array  # of the new times, by level
    is_start: bool


def moments_of(old: Answer, new: Answer) -> list[PairedMoment]:
    was, now = old.times[-1], new.times[-1]
    pairs = [(was.size - 1, now.size - 1)]
    for index, time in reversed(list(enumerate(now[:-1]))):
        near, gaps = int(np.abs(was - time).argmin()), np.abs(np.delete(now, index) - time)
        if near < pairs[0][0] and abs(was[near] - time) <= _NEAR_IN_TIME * gaps.min():
            pairs.insert(0, (near, index))
    moments = []
    for i, j in pairs:
        offsets = np.nan_to_num(new.times[:, j] - old.times[:, i])
        offsets[np.abs(offsets) <= _SAME_TIME * span_of(new)] = 0
        moments.append(PairedMoment(i, j, float(now[j]), offsets, j == 0 < now.size - 1))
    return moments


def span_of(answer: Answer) -> float:
    times = answer.times[-1]
    return float(np.ptp(times) or abs(times[-1]))


class MomentChange:
    """The difference between the local means of one moment, by level."""

    def __init__(self, field: "FieldChange", moments: Sequence[PairedMoment]) -> None:
        """Several moments count as the last of them, where each has too few numbers to judge."""
        self.field = field
        self.moment = moments[-1]._replace(offsets=np.abs([x.offsets for x in moments]).max(axis=0))
        self.rate = max((r for x in moments for r in field.new.rates[x.new : x.new + 1]), default=0)
        old = np.hstack([field.old.means[:, each.old] for each in moments])
        new = np.hstack([field.new.means[:, each.new] for each in moments])
        is_known = np.isfinite(old).all(axis=0) & np.isfinite(new).all(axis=0)
        self.old, self.new = old[:, is_known], new[:, is_known]
        self.by_level = self.new - self.old
        self.sizes = [rms(each) for each in self.by_level]
        self.peak = float(np.abs(np.r_[self.old[-1], self.new[-1]]).max(initial=0))

    @cached_property
    def floor(self) -> float:
        """Give the difference that round-off or the solver's tolerance may leave at all levels."""
        field = self.field
        share = policy.SINGLE_ROUND_OFF if field.may_be_single else policy.ROUND_OFF
        return math.hypot(
            share * max(self.peak, field.size) / policy.STAYS,
            field.leeway.floor * field.size,
            policy.STANDARD_ERRORS * math.hypot(field.old.scatter, field.new.scatter),
            _RATE_CAUTION * self.rate * self.moment.offsets[-2:].max(),
            field.other_digits(self.peak),
        )

    @cached_property
    def limit(self) -> tuple[float, float, float]:
        """Give the size of the difference at h = 0, its error, and its misfit."""
        levels, count = self.by_level, self.by_level.shape[1]
        limit = limit_of(levels, self.field.hs, np.ones(count))
        left, steps = limit.of(levels), np.diff(levels, axis=0)
        # A few numbers cannot show a second term of the error by turning, so all of a step may be.
        alone = math.hypot(*map(rms, steps[-2:] * np.array([[0.5], [1]])[-len(steps) :])) / count
        scatter = np.hypot(limit.scatter, math.hypot(self.floor, alone) or 1e-300)
        misfit, unseen = Metric(scatter, limit.doubts).length(left), self._unseen(steps)
        error = max(math.hypot(rms(scatter), *map(rms, limit.doubts)), unseen)
        return rms(left), error, min(misfit, rms(left) / (unseen or 1e-300))

    def _unseen(self, steps: Array) -> float:
        """Allow for what is still to come, where the levels have not settled to a clean order.

        Beside a shock, two right schemes may differ alike at some levels, and only then draw near.
        """
        last, before = rms(steps[-1]), rms(steps[-2]) if len(steps) > 1 else 0.0
        ratio = self.field.hs[-2] / self.field.hs[-1]
        is_fast = before >= last * ratio**policy.CLEAN_ORDER
        is_clean = (
            is_fast
            and len(steps) > 1
            and (steps[-1] * steps[-2]).mean() >= policy.PARALLEL * last * before
        )
        return (
            max(last, before / ratio)
            * (policy.UNSEEN_IF_CLEAN if is_clean else policy.UNSEEN)
            / min(1.0, ratio - 1)
        )

    @property
    def ruled_out(self) -> float:
        """Give the change of the limit that would have shown, as a share of the field's range."""
        left, error, _ = self.limit
        return (left + policy.VANISHES * error) / self.field.size

    @property
    def order(self) -> float:
        """Give the order at which the difference falls, over the last two steps."""
        first, hs = -min(3, len(self.sizes)), self.field.hs
        sizes = [max(self.sizes[k], 1e-300) for k in (first, -1)]
        return math.log(sizes[0] / sizes[1]) / math.log(hs[first] / hs[-1])

    @property
    def is_round_off(self) -> bool:
        allowed = policy.ROUND_OFF * max(self.peak, self.field.size) + self.field.noise
        return float(np.abs(self.by_level).max()) <= allowed

    @property
    def is_within_tolerance(self) -> bool:
        """Tell whether `rtol` and `atol`, or the digits written, cover the difference."""
        field, rtol, atol = self.field, self.field.leeway.rtol, self.field.leeway.atol
        size = max(self.peak, field.size)  # a mean may cancel
        allowed = (atol or 0.0) + (rtol or 0.0) * size
        if rtol is None and atol is None:
            allowed = DEFAULT_RTOL * size + field.error(np.array([size]), Rounding.USUAL)
        return bool((np.abs(self.by_level) <= allowed + field.noise).all())

    @cached_property
    def old_steps(self) -> list[float]:
        """Give how far the old code's own last levels lie apart."""
        return [rms(each) for each in np.diff(self.old[-3:], axis=0)]

    @property
    def is_within_old_steps(self) -> bool:
        return self.sizes[-1] <= policy.SPREAD * max(self.old_steps)

    @property
    def is_sensitive(self) -> bool:
        """Tell whether the old code's own levels part by as much here, and do not converge."""
        (*before, last), hs = self.old_steps, self.field.hs
        stalls = bool(before) and last > before[0] * (hs[-1] / hs[-2]) ** policy.SLOWEST
        return (stalls or last > policy.SENSITIVE * self.field.size) and self.is_within_old_steps

    @property
    def is_too_early(self) -> bool:
        """Tell whether this is soon after a sharp start, whose waves no level resolves yet."""
        (*before, last), hs = self.old_steps, self.field.hs
        is_slow = bool(before) and last > before[0] * hs[-1] / hs[-2]
        return is_slow and self.is_within_old_steps and self.moment.new < self.field.last_moment

    @cached_property
    def standing(self) -> str:
        if self.is_round_off:
            return ALIKE
        if len(self.sizes) > 1:
            misfit = self.limit[2]
            noise = policy.SINGLE_NOISE if self.field.may_be_single else policy.NOISE
            is_noise = self.sizes[-1] <= max(noise * self.field.size, policy.WITHIN * self.floor)
            # An iteration's error grows as the grid is refined, and a fault's does not.
            is_tolerance = is_noise and self.order < -policy.SLOWEST
            if misfit > policy.STAYS and not (self.is_too_early or is_tolerance):
                return STAYS
            if self.is_within_tolerance:
                return ALIKE
            falls = self.order >= policy.SLOWEST
            is_zero = (misfit <= policy.VANISHES and (falls or is_noise)) or is_tolerance
            if is_zero and self.ruled_out <= (policy.BLUNT if falls else policy.BLUNT_IF_FLAT):
                return VANISHES
        return ALIKE if self.is_within_tolerance else UNCLEAR


class FieldChange:
    def __init__(self, name: str, old: Answer, new: Answer, leeway: Leeway) -> None:
        self.name, self.hs, self.leeway = name, new.hs, leeway
        self.old, self.new = old.fields[name], new.fields[name]
        self.is_one_level, self.last_moment = len(new.hs) == 1, new.times.shape[1] - 1
        self.has_same_kept_level = old.kept_level == new.kept_level
        self.size = max(self.old.size, self.new.size) or 1.0
        self.noise = max(self.old.noise, self.new.noise)
        digits = self.old.digits, self.new.digits
        self.may_be_single = any(x.may_be_single or x.share > policy.ROUND_OFF for x in digits)
        is_alike = self.old.means.shape[2] == self.new.means.shape[2]
        paired, step = moments_of(old, new), _ROWS if self.new.means.shape[2] == 1 else 1
        groups = [paired[max(0, end - step) : end] for end in range(len(paired), 0, -step)][::-1]
        moments = [MomentChange(self, each) for each in groups if is_alike]
        # A first snapshot may lack a field, but without the last there is nothing to compare.
        self.moments = [x for x in moments if x.by_level.size and moments[-1].by_level.size]

    def error(self, values: Array, rounding: Rounding) -> Any:
        """Bound what the digits of both sides can do to a difference."""
        return self.old.digits.error(values, rounding) + self.new.digits.error(values, rounding)

    def other_digits(self, peak: float) -> float:
        """Give the rounding, if the sides write other digits: it is then the same at all levels."""
        if self.old.digits[:2] == self.new.digits[:2]:
            return 0.0
        return float(self.error(np.array([peak]), Rounding.SHORT)[0])

    @cached_property
    def old_points(self) -> Array | None:
        """Give the old values on the new points, if those are the same."""
        old, new = self.old.mesh, self.new.mesh
        if not self.has_same_kept_level or old.size != new.size:
            return None
        return matched(old, self.old.points, new, slack_of(new, old))

    @cached_property
    def pointwise(self) -> Difference | None:
        if (old := self.old_points) is None:
            return None
        written = self.leeway.rtol, self.leeway.atol
        if np.abs(old - self.new.points).max() <= self.noise:
            old = self.new.points

        def error(rounding: Rounding) -> Any:
            return self.error(np.maximum(np.abs(old), np.abs(self.new.points)), rounding)

        tolerance = Tolerance(DEFAULT_RTOL, *written)
        found = compare(old, self.new.points, tolerance, error, np.abs(old, dtype=float))
        if found.standing or not self.is_one_level or old.ndim != 1:
            return found
        # The tail of a spectrum is far under its peak, and is no noise.
        allowed = max(policy.IN_A_TAIL, written[0] or 0.0) * np.abs(old) + (written[1] or 0.0)
        is_off = _is_in_a_tail(old) & (np.abs(found.values) > allowed + error(Rounding.SHORT))
        worst = int(is_off.argmax())
        share = abs(found.values[worst] / (old[worst] or 1.0))
        return (
            Difference(APART, found.values, worst, share, allowed[worst]) if is_off.any() else found
        )

    @cached_property
    def stray(self) -> tuple[float, float] | None:
        """Find a time between the moments at which the runs part by far more, and by how much."""
        old, new = self.old.course, self.new.course
        if not (self.has_same_kept_level and old.size and new.size):
            return None
        old = old[old[:, 0].argsort()]
        slack = _SAME_TIME * np.ptp(old[:, 0])
        old = old[np.searchsorted(old[:, 0], new[:, 0] - slack).clip(max=len(old) - 1)]
        misses = np.abs(old - new)[:, 1:].max(axis=1) * (np.abs(old - new)[:, 0] <= slack)
        size, (rtol, atol) = max(np.abs(new[:, 1:]).max(), self.size), self.leeway[:2]
        allowed = max(DEFAULT_RTOL, rtol or 0.0, self.leeway.floor) * size + (atol or 0.0)
        allowed += float(self.error(np.array([size]), Rounding.SINGLE)[0]) + self.noise
        # A moment that is left unclear may be the very fault, unless the run ends so, as in chaos.
        is_settled = self.moments[-1].standing != UNCLEAR
        seen = max(max(x.sizes) for x in self.moments if x.standing != UNCLEAR or not is_settled)
        own = min(self.old.course_error, policy.SPIKE * seen)
        allowed += policy.SPREAD * (own + self.old.spread + seen)
        worst = int(misses.argmax())
        return (float(new[worst, 0]), float(misses[worst])) if misses[worst] > allowed else None

    @property
    def rows(self) -> tuple[Array, Array]:
        """Give the old and the new column of a table or a log. A field on a grid has none."""
        if "row" in self.new.coordinates:
            return self.old.points, self.new.points
        end = None if self.new.points.size == 1 else 0
        return self.old.course[:end, 1], self.new.course[:end, 1]

    @property
    def mean_difference(self) -> float:
        return float(np.abs(self.pointwise.values).mean()) if self.pointwise else math.inf

    @cached_property
    def own_errors(self) -> tuple[Sequence[float], Sequence[float]]:
        """Give both sides' last two own errors, none of them under what rounding could make."""
        peak = np.abs(self.new.points).max(keepdims=True).astype(float)
        rounding = float(self.error(peak, Rounding.SINGLE).max()) + self.noise
        rounding += policy.ROUND_OFF * float(peak.max()) + self.old.scatter + self.new.scatter
        least = max(policy.CLEAR_OF_NOISE * rounding, self.leeway.floor * self.size, 1e-300)
        if len(self.old.own_errors) != len(self.new.own_errors):
            return (), ()
        old, new = ([max(x, least) for x in each.own_errors[-3:]] for each in (self.old, self.new))
        return old, new

    @property
    def error_ratio(self) -> float | None:
        old, new = self.own_errors
        return new[-1] / old[-1] if old else None

    def orders(self, side: FieldAnswer) -> float:
        """Give the order at which one side's levels converge, over up to two steps."""
        errors = self.own_errors[side is self.new]
        if len(errors) < 2:
            return math.nan
        return math.log(errors[0] / errors[-1]) / math.log(self.hs[-len(errors)] / self.hs[-1])


def _is_in_a_tail(values: Array) -> Array:
    """Mark the rows of each stretch that rises or falls smoothly in its logarithm."""
    slopes = np.diff(np.log(np.abs(values, dtype=float)))
    is_even = (values[1:-1] * values[:-2] > 0) & (values[1:-1] * values[2:] > 0)
    is_even &= np.abs(np.diff(slopes)) < policy.SMOOTH * np.abs(slopes[1:])
    if is_even.size < _TAIL_ROWS:
        return np.zeros(values.shape, bool)
    starts = np.convolve(is_even, np.ones(_TAIL_ROWS), "valid") == _TAIL_ROWS
    return np.asarray(np.convolve(starts, np.ones(_TAIL_ROWS + 2)) > 0)

"""Why two answers get their verdict: an ordered list of named rules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...inputs.names import full_name, is_a_timing
from ...numerics.arrays import Array
from ...numerics.limits import rms
from ..simulation import differences
from . import policy
from .answer import Answer, Leeway
from .changes import ALIKE, STAYS, UNCLEAR, VANISHES, FieldChange, MomentChange, span_of


class AnswerPair:
    """An old answer and a new one, at the levels that both have."""

    def __init__(self, old: Answer, new: Answer, leeway: Leeway) -> None:
        shared = [label for label in new.labels if label in old.labels]
        self.has_levels_in_common = bool(shared)
        self.old, self.new = (old.at(shared), new.at(shared)) if shared else (old, new)
        # A stored file may hold a timing that an answer now leaves out.
        results = [name for name in old.fields if name in new.fields or not is_a_timing(name)]
        chosen = [full_name(name, old.fields) for name in leeway.names or results]
        self.wanted = [name for name in old.fields if name in chosen]
        names = [name for name in self.wanted if name in new.fields and shared]
        self.fields = [FieldChange(name, self.old, self.new, leeway) for name in names]

    @property
    def moments(self) -> list[MomentChange]:
        return [moment for field in self.fields for moment in field.moments]

    def chaotic(self, field: FieldChange) -> list[MomentChange]:
        """List the last moments at which the old code's own levels part, if earlier ones decide."""
        moments = field.moments
        first = next((k for k, each in enumerate(moments) if each.standing == UNCLEAR), None)
        if first is None or field.is_one_level or all(x.moment.is_start for x in moments[:first]):
            return []
        late = moments[first:]
        is_noise = all(each.is_within_old_steps for each in late)
        # Chaos needs a seed. A difference that is large as soon as it is there is a late fault.
        seed = next(each.sizes[-1] for each in moments if any(each.sizes))
        is_noise &= seed < policy.SEED * field.size or moments[first - 1].standing == VANISHES
        return late if is_noise and any(each.is_sensitive for each in late[-2:]) else []

    def telling(self, field: FieldChange) -> list[MomentChange]:
        return field.moments[: len(field.moments) - len(self.chaotic(field))]


class AnswerFinding(NamedTuple):
    name: str
    field: FieldChange | None = None
    moment: MomentChange | None = None

    @property
    def in_its_field(self) -> FieldChange:
        assert self.field
        return self.field

    @property
    def at_its_moment(self) -> MomentChange:
        assert self.moment
        return self.moment


Found = AnswerFinding | None


def _broken(pair: AnswerPair) -> Found:
    return AnswerFinding("broken") if set(pair.wanted) & pair.new.broken.keys() else None


def _missing(pair: AnswerPair) -> Found:
    return AnswerFinding("missing") if set(pair.wanted) - pair.new.fields.keys() else None


def _other_levels(pair: AnswerPair) -> Found:
    return None if pair.has_levels_in_common else AnswerFinding("other-levels")


def _no_field(pair: AnswerPair) -> Found:
    return None if pair.fields else AnswerFinding("no-field")


def _other_end(pair: AnswerPair) -> Found:
    late = abs(pair.new.times[-1, -1] - pair.old.times[-1, -1])
    return AnswerFinding("other-end") if late > policy.OTHER_END * span_of(pair.old) else None


def _other_domain(pair: AnswerPair) -> Found:
    old, new = pair.old.ends, pair.new.ends
    moved = (np.abs(np.subtract(old[k], new[k])).max() / np.ptp(old[k]) for k in old if k in new)
    return AnswerFinding("other-domain") if max(moved, default=0) > policy.OTHER_DOMAIN else None


def _other_points(pair: AnswerPair) -> Found:
    for field in pair.fields:
        if not field.moments or (field.is_one_level and not field.pointwise):
            return AnswerFinding("other-points", field)
    return None


def _stays(pair: AnswerPair) -> Found:
    staying = [each for each in pair.moments if each.standing == STAYS]
    worst = max(staying, key=lambda each: each.limit[0] / each.field.size, default=None)
    return AnswerFinding("stays", worst.field, worst) if worst else None


def _has_lost_accuracy(pair: AnswerPair, field: FieldChange) -> bool:
    """One pair of levels may agree by chance, so a doubled error must show in the last two."""
    old, new = field.own_errors
    if not old:
        return False
    ratios = np.divide(new, old)
    is_lower = field.orders(field.old) - field.orders(field.new) >= policy.ORDER_LOST
    has_lost = is_lower and ratios[-1] > policy.WORTH_TELLING and not pair.chaotic(field)
    return bool(has_lost or ratios[-2:].min() >= policy.ERROR_GROWN)


def _unclear(pair: AnswerPair) -> Found:
    """Judge one level by its points. With more, the last telling moment must decide."""
    apart = [x for x in pair.fields if is_apart(pair, x) and not _may_be_zero(pair, x)]
    worst = max(apart, key=lambda field: _last_unclear(field) / field.size, default=None)
    if not worst:
        return None
    if not worst.is_one_level:
        return AnswerFinding("unclear", worst, pair.telling(worst)[-1])
    if all(map(_may_be_single, apart)):
        return AnswerFinding("few-digits", worst)
    return AnswerFinding("amplified" if all(map(_has_grown, apart)) else "one-level", worst)


def _last_unclear(field: FieldChange) -> float:
    return field.mean_difference if field.is_one_level else field.moments[-1].sizes[-1]


def is_apart(pair: AnswerPair, field: FieldChange) -> bool:
    if field.is_one_level:
        return not _is_alike(pair, field) and not _is_within_spread(field)
    if pair.telling(field)[-1].standing == UNCLEAR:
        return True
    # Two runs with one limit lie no further apart than their own errors reach.
    own = sum(field.old.own_errors) + sum(field.new.own_errors)
    is_beyond = field.pointwise and field.pointwise.standing == differences.APART
    last = field.moments[-1]
    is_unseen = last.is_round_off and field.mean_difference > policy.SINGLE_NOISE * field.size
    is_far = own and field.mean_difference > policy.SPREAD * own
    return bool(is_beyond and not last.moment.offsets.any() and (is_unseen or is_far))


def _is_within_spread(field: FieldChange) -> bool:
    return 0 < field.mean_difference <= policy.SPREAD * field.old.spread


def _may_be_single(field: FieldChange) -> bool:
    return field.pointwise is not None and field.pointwise.standing == differences.IN_DOUBT


def _has_grown(field: FieldChange) -> bool:
    """Tell whether a difference was seen as round-off first, and then grew at every moment."""
    moments = [each for each in field.moments if each.sizes[-1]]
    faint = [each.is_within_tolerance for each in moments]
    sizes = [each.sizes[-1] for each in moments[max(0, sum(faint) - 1) :]]
    return any(faint) and faint[0] and len(sizes) > 2 and sizes[0] < sizes[1] < sizes[2] / 10


def _may_be_zero(pair: AnswerPair, field: FieldChange) -> bool:
    """Tell whether a column is erratic and tiny about zero, and has not changed by a factor."""
    old, new = field.rows
    if not field.is_one_level or old.size != new.size or old.size < 3:
        return False
    # A counter or a clock, which never falls, says nothing of the size of the results.
    results = (each.rows[0] for each in pair.fields)
    largest = max((np.abs(x).max() for x in results if (np.diff(x) < 0).any()), default=0.0)
    peak = np.abs([old, new]).max()
    is_tiny = peak <= policy.ABOUT_ZERO * min(largest, policy.LARGEST_SCALE)
    if not (is_tiny and _wanders_by_zero(old, new)):
        return False
    old, new = old / peak, new / peak
    return rms(new - old * (new @ old) / (old @ old)) > policy.NOT_A_FACTOR * rms(new - old)


def _wanders_by_zero(*columns: Array) -> bool:
    """Tell whether each column is erratic, and comes within a few of its own steps of zero."""
    return all(
        np.abs(each).min() <= policy.NEAR_ZERO * (steps := np.abs(np.diff(each))).max()
        and np.abs(np.diff(each, 2)).mean() > policy.ERRATIC * steps.mean()
        for each in columns
    )


def _strays(pair: AnswerPair) -> Found:
    straying = (each for each in pair.fields if each.stray and not _may_be_zero(pair, each))
    field = next((each for each in straying if not pair.chaotic(each)), None)
    return AnswerFinding("strays", field) if field else None


def _less_accurate(pair: AnswerPair) -> Found:
    lost = [field for field in pair.fields if _has_lost_accuracy(pair, field)]
    worst = max(lost, key=lambda field: field.error_ratio or 0.0, default=None)
    return AnswerFinding("less-accurate", worst) if worst else None


def _idle(pair: AnswerPair) -> Found:
    return AnswerFinding("idle") if pair.new.is_idle else None


def _about_zero(pair: AnswerPair) -> Found:
    """What still differs here was passed over above, as it may be round-off."""
    faint = (each for each in pair.fields if _may_be_zero(pair, each))
    field = next((each for each in faint if is_apart(pair, each) or each.stray), None)
    return AnswerFinding("about-zero", field) if field else None


def _is_alike(pair: AnswerPair, field: FieldChange) -> bool:
    moments = pair.telling(field)
    if field.is_one_level:  # whose end is judged by its points
        moments = [each for each in moments[:-1] if not each.moment.offsets.any()]
    is_pointwise = field.pointwise is not None and field.pointwise.standing == differences.ALIKE
    return all(x.standing == ALIKE for x in moments) and (is_pointwise or bool(pair.chaotic(field)))


def _unchanged(pair: AnswerPair) -> Found:
    is_alike = all(field.is_one_level or _is_alike(pair, field) for field in pair.fields)
    return AnswerFinding("unchanged") if is_alike else None


def _same_limit(pair: AnswerPair) -> AnswerFinding:
    lasts = [pair.telling(field)[-1] for field in pair.fields]
    worst = max(lasts, key=lambda each: (each.standing == VANISHES, each.ruled_out))
    return AnswerFinding("same-limit", worst.field, worst)


RULES: Sequence[Callable[[AnswerPair], Found]] = (
    _broken,
    _missing,
    _other_levels,
    _no_field,
    _other_end,
    _other_domain,
    _other_points,
    _stays,
    _unclear,
    _strays,
    _less_accurate,
    _idle,
    _about_zero,
    _unchanged,
    _same_limit,
)


def verdict(pair: AnswerPair) -> AnswerFinding:
    """Give the finding of the first rule that has one."""
    return next(finding for rule in RULES if (finding := rule(pair)))

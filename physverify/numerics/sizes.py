"""The size that each row's tolerance is a share of, for data checks and card series alike.

A row near zero borrows the size of its column, since its noise comes from larger values. Spikes
and a blow-up lend nothing. Only ratios are used, so the unit never matters.
"""

import numpy as np

from .arrays import Array

STANDS_OUT = 100.0  # times the rest: a peak of ordinary data stays under this
_ONE_LEVEL = 1e3  # noise, or a background, stays within this factor of its median
_RUN_AWAY = 1e6  # growth from the first row to the last that may be a blow-up
_STEADY = 4.0  # the first two values of a sound start differ by less
_LEVELLED_OFF = 10.0  # the last tenth of a curve that settles stays within this factor
_FEW_ROWS, _FEW_SHARE = 3, 0.1
# White noise changes its sign in every other row. Fewer rows than this cannot show it.
_NOISY_ROWS, _NOISY_SHARE = 8, 0.25


def row_sizes(values: Array) -> Array:
    """Give each row the larger of its own size and the one that the other rows lend it."""
    values = np.where(np.isfinite(values), values, 0).astype(float, copy=False)
    sizes, filled = np.abs(values), values[values != 0]
    if not filled.size:
        return sizes
    usual = _without_spikes(filled)
    if not _runs_away(filled):
        return np.maximum(sizes, usual)
    # What came later cannot have caused the noise of a row.
    return np.maximum(sizes, np.maximum.accumulate(np.where(sizes > usual, 0, sizes)))


def _without_spikes(values: Array) -> float:
    """Give the largest size, but for a few that stand far above a level which is not noise."""
    sizes, count = np.abs(values), values.size
    few = max(min(count // 3, _FEW_ROWS), int(_FEW_SHARE * count))
    ranks = [(count - 1 - few) // 2, count - 1 - few]
    middle, top = np.partition(sizes, ranks)[ranks]
    is_level = top / _ONE_LEVEL <= middle and not _is_noise(values[sizes <= top])
    return float(sizes[sizes / STANDS_OUT <= top].max() if is_level else sizes.max())


def _runs_away(values: Array) -> bool:
    """Tell a blow-up from a front or an onset, which also end far above their start."""
    sizes = np.abs(values)
    if sizes[-1] / _RUN_AWAY <= sizes[:2].max():
        return False
    lead = values[: int((sizes / _ONE_LEVEL > sizes[:2].max()).argmax())]
    if _is_noise(lead) or _is_noise(lead[: 2 * _NOISY_ROWS]):
        return False
    end = sizes[-max(2, sizes.size // 10) :]
    levels_off = end.max() / _LEVELLED_OFF <= end.min()
    record = np.maximum.accumulate(sizes)
    # The far tail of a smooth front may rise by any factor from one row to the next.
    leaps = (record[1:] / STANDS_OUT > record[:-1]) & (record[1:] > record[-1] / _RUN_AWAY)
    if leaps.any():
        starts_steadily = 1 / _STEADY < float(values[1]) / float(values[0]) < _STEADY
        return starts_steadily or not levels_off
    # A tail climbs from the outset, while a blow-up first stays at its level.
    climbs_at_once = sizes[end.size] > _STEADY * sizes[0]
    is_tail = climbs_at_once and (sizes == record).all() and not _sign_changes(values)
    return not (levels_off or is_tail)


def _is_noise(values: Array) -> bool:
    """Tell whether values keep changing their sign, and do not grow as an instability does."""
    if values.size < _NOISY_ROWS or _sign_changes(values) < _NOISY_SHARE * values.size:
        return False
    earlier, later = (np.median(half) for half in np.array_split(np.abs(values), 2))
    return bool(later / _STEADY < earlier)


def _sign_changes(values: Array) -> int:
    return int(np.count_nonzero(np.diff(values > 0)))

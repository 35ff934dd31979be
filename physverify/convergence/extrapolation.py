"""What the signed errors show beyond their sizes: where the solver's results are heading."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from ..numerics.arrays import Array
from ..numerics.richardson import limit_weights
from ..numerics.slopes import Level, is_steady, order_between, orders_of
from . import policy
from .measurements import ORDER, TOLERANCE, Claim, Judgement, Measurements


def wrong_limit(measured: Measurements, claim: Claim, usable: list[int]) -> Array | None:
    """Give each component's error at h = 0, if three extrapolations agree that it is not zero."""
    levels = measured.relative
    if measured.signed is None or len(usable) < 5:
        return None
    if levels[usable[-3]].h < policy.APART * levels[usable[-1]].h:
        return None
    *earlier, last = _limits(measured, claim, usable[-5:], terms=2)
    size = _size(last)
    agree = all(_size(limit - last) <= policy.SAME_LIMIT * size for limit in earlier)
    # Steps too long to resolve the solution can agree with each other, too.
    is_resolved = levels[usable[-1]].error <= policy.UNRESOLVED
    if agree and is_resolved and size > _visible(measured, claim, usable[-1]):
        return np.asarray(np.abs(last).max(axis=0))
    return None


def hides_a_fault(measured: Measurements, claim: Claim, usable: list[int]) -> bool:
    """Tell whether a slower error lies under the claimed one, which finer levels would uncover.

    For a correct solver, what extrapolation leaves falls faster than the error itself. Each wall
    is looked at alone, as what it adds may stay in a thin layer, under a larger error inside.
    """
    if measured.signed is None or len(usable) < 3:
        return False
    if measured.precision.is_stated and grows_like_an_iteration(measured, claim, usable):
        return False
    terms, visible = min(len(usable) - 2, 2), _visible(measured, claim, usable[-1])
    before, last = _remainders(measured, claim, usable[-4:], terms)
    # Where extrapolation removes nearly all of the error, that error is a smooth series in h.
    error = measured.relative[usable[-1]].error
    is_smooth = len(usable) > 3 and last.error < policy.SAME_LIMIT * error
    slowest = claim.order + policy.SMOOTH_GAIN if is_smooth else claim.lowest
    if last.error > visible and order_between(before, last) < slowest:
        return True
    for layers in measured.at_walls.values():
        at_wall = measured._replace(signed=layers[:, 0])
        before, last = _remainders(at_wall, claim, usable[-4:], terms)
        # Higher powers may mask or cancel a slower error in the values, but hardly in their slope.
        hs = {index: measured.levels[index].h for index in usable[-3:]}
        slopes = [Level(h, _size(layers[k, 0] - layers[k, 1]) / h) for k, h in hs.items()]
        orders = orders_of(slopes)
        is_steep = is_steady(orders, policy.SAME_TREND) and policy.FLAT < orders[-1] < claim.lowest
        # A wall's values are no means over many cells, so less smoothness is asked of them.
        if last.error > visible and (is_steep or order_between(before, last) < claim.lowest):
            return True
    return False


def lower_power(measured: Measurements, claim: Claim, count: int) -> tuple[int, float] | None:
    """Find a whole power of h under the claimed error, and its share of the finest error.

    The last `count` levels must agree on it. The error may change sign once, anywhere.
    """
    levels = measured.relative[-count:]
    if len(levels) < count or any(measured.noise):
        return None
    hs, errors = np.array(levels).T
    if not (errors > policy.MARGIN * measured.roundoff.floor).all() or not errors[-1] < math.inf:
        return None
    signs = np.where(np.arange(count)[:, None] < np.arange(count), -1, 1)
    for power, _, size in _lower_powers(hs, (errors[:, None] * signs)[:, None], claim):
        if (share := size / errors[-1]) >= policy.SLOWER_SHARE:
            return power, float(share)
    return None


def slow_wall(
    measured: Measurements, claim: Claim, usable: list[int], count: int
) -> tuple[str, int, int] | None:
    """Find a wall, and a component, whose error is mostly a whole power of h under the claim.

    The last `count` levels must agree on it.
    """
    if len(indices := usable[-count:]) < count:
        return None
    hs = np.array([measured.levels[index].h for index in indices])
    visible = _visible(measured, claim, indices[-1])
    for wall, layers in measured.at_walls.items():
        signed = layers[indices, 0]
        for power, component, size in _lower_powers(hs, signed, claim):
            if size > max(visible, _size(signed[-1, :, component]) / 2):
                return wall, component, power
    return None


def slow_slopes(
    measured: Measurements, claim: Claim, usable: list[int]
) -> Iterator[tuple[str, int, float, float]]:
    """Yield each wall and component whose error has a slope there of a steady, lower order.

    With them come that order, and the finest h that shows it. A low-order flux leaves such a
    slope from the first step on, long before the values show it.
    """
    if claim.is_spectral:
        return
    for wall, layers in measured.at_walls.items():
        for component in range(layers.shape[-1]):
            outer, inner = layers[:, 0, :, component], layers[:, 1, :, component]
            jumps = {k: _size(outer[k] - inner[k]) for k in usable}
            clear = [k for k in usable if jumps[k] > measured.roundoff.floor]
            clear = clear[-policy.LEVELS_TO_SUSPECT :]
            # Where the wall holds the value, the slope is only the error inside, over h.
            if len(clear) < policy.LEVELS_TO_SUSPECT or 2 * jumps[clear[-1]] > _size(
                outer[clear[-1]]
            ):
                continue
            hs = [measured.levels[k].h for k in clear]
            orders = orders_of([Level(h, jumps[k] / h) for k, h in zip(clear, hs, strict=True)])
            if is_steady(orders, policy.SAME_TREND) and policy.FLAT < orders[-1] < claim.lowest:
                yield wall, component, orders[-1], hs[-1]


def _lower_powers(hs: Array, signed: Array, claim: Claim) -> Iterator[tuple[int, int, float]]:
    """Yield each power under the claim that a series holds, the series, and its finest size there.

    `signed` is by level, sample and series. Each three levels give the power's factor, beside
    those of the claimed power and of the next or the one after. These must agree.
    """
    if claim.form != ORDER or claim.is_spectral:
        return
    powers = range(1, math.ceil(min(claim.lowest, policy.SPECTRAL_ORDER)))
    windows = [slice(start, start + 3) for start in range(len(hs) - 2)]
    for power, step in product(powers, (1, 2)):
        try:
            with np.errstate(all="ignore"):
                exponents = np.array([power, claim.order, claim.order + step])
                terms = (hs[:, None] / hs[-1]) ** exponents
                factors = np.array(
                    [np.tensordot(np.linalg.inv(terms[w])[0], signed[w], 1) for w in windows]
                )
                spreads = np.abs(factors[:, None] - factors).max(axis=(0, 1, 2))
        except np.linalg.LinAlgError:
            continue
        sizes = np.abs(factors[-1]).max(axis=0)
        for series in np.flatnonzero(spreads <= policy.SAME_FACTOR * sizes).tolist():
            yield power, series, float(sizes[series])


def grows_like_an_iteration(measured: Measurements, claim: Claim, usable: list[int]) -> bool:
    """Tell whether what lies under the claimed error is small, and grows as h shrinks.

    An iteration that stops at a tolerance leaves such an error. That of a fault stays, or falls.
    """
    precision = measured.precision
    steps = 1 if precision.is_stated else 2  # where nobody said that it iterates, ask for more
    tolerance = precision.floor if precision.is_stated else max(precision.floor, precision.doubtful)
    most = tolerance * measured.conditioning
    if len(usable) < steps + 2 or not measured.relative[usable[-1]].error <= most:
        return False
    remainders = _remainders(measured, claim, usable[-steps - 2 :], terms=1)
    return all(order < policy.DIVERGES for order in orders_of(remainders))


def least_visible(measured: Measurements, claim: Claim, verdict: Judgement) -> float:
    """Estimate the smallest change of the solution, as a share, that would have failed a study."""
    usable = verdict.usable(measured)
    finest = measured.relative[usable[-1] if usable else -1 :]  # and those at round-off
    h, error = min(finest, key=lambda level: level.error)
    is_clean = verdict.ok or (verdict.holds and "wall" in verdict.values)  # inside the walls
    if claim.form == TOLERANCE:
        error = max(error, policy.TOLERANCE_SLACK * h)
    elif not is_clean:  # only an error that clearly stalls would have changed such a verdict
        error *= policy.MARGIN
    elif measured.signed is not None and len(usable) > 2:
        (left,) = _remainders(measured, claim, usable[-3:], terms=2)
        error = min(error, max(policy.MARGIN * left.error, _visible(measured, claim, usable[-1])))
    return max(error, measured.precision.doubtful, measured.roundoff.possible)


def has_settled(measured: Measurements, claim: Claim, reading: Judgement) -> bool:
    """Tell whether the solver is in its asymptotic range, so that no failure is the steps' fault.

    Its own successive results must converge steadily, whatever they converge to.
    """
    if (signed := measured.signed) is None:
        return True
    levels, usable = measured.relative, reading.usable(measured)
    with np.errstate(all="ignore"):
        pairs = pairwise(usable[-4:])
        changes = [Level(levels[a].h, _size(signed[b] - signed[a])) for a, b in pairs]
    if len(changes) < 3:
        return False
    before, last = orders_of(changes)
    converges = last > policy.FLAT and abs(last - before) <= policy.SAME_TREND
    if levels[usable[-1]].error > policy.UNRESOLVED:
        # Long implicit steps damp an oscillation away, and agree on that suspiciously fast.
        converges = converges and last <= claim.order + policy.ABOVE_CLAIM + policy.SAME_TREND
        converges = converges and reading.reason != "order-too-low"  # too early to show an order
    else:
        converges = converges or changes[-1].error <= measured.roundoff.floor
    earlier, finest = orders_of(levels)[-2:]
    return converges and abs(finest - earlier) <= policy.FLAT


def is_still_moving(measured: Measurements) -> bool:
    """Tell whether the results of the two finest levels differ by a share of their error."""
    if (signed := measured.signed) is None or len(signed) < 2:
        return False
    with np.errstate(all="ignore"):
        return _size(signed[-1] - signed[-2]) > policy.STILL_MOVING * _size(signed[-1])


def _size(values: Array) -> float:
    return float(np.abs(values).max())


def _limits(measured: Measurements, claim: Claim, indices: list[int], terms: int) -> list[Array]:
    """Extrapolate the signed error to h = 0, from each run of terms + 1 levels."""
    unsigned = np.array([[[level.error]] for level in measured.relative])
    signed, limits = unsigned if measured.signed is None else measured.signed, []
    for start in range(len(indices) - terms):
        window = indices[start : start + terms + 1]
        weights = limit_weights([measured.levels[k].h for k in window], claim.order)
        with np.errstate(all="ignore"):
            limits.append(signed[window].transpose(1, 2, 0) @ weights)
    return limits


def _remainders(
    measured: Measurements, claim: Claim, indices: list[int], terms: int
) -> list[Level]:
    """Give the size of what each extrapolation leaves, at the finest level that it uses."""
    pairs = zip(indices[terms:], _limits(measured, claim, indices, terms), strict=True)
    return [Level(measured.levels[index].h, _size(limit)) for index, limit in pairs]


def _visible(measured: Measurements, claim: Claim, index: int) -> float:
    """Give the least error at h = 0 that is worth a finer level, and is clear of noise."""
    error = measured.relative[index].error
    worth = min(policy.WORTH_CHASING, policy.WORTH_CHASING_OF_ERROR * error)
    inexact = 0.0 if claim.preset.owns_reference else policy.INEXACT_REFERENCE
    return max(worth, policy.MARGIN * measured.roundoff.possible, inexact)

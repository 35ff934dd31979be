"""Whether a table of coefficients meets polynomial conditions, and which entry keeps it from that.

Fractions are judged exactly. Decimals are allowed what their rounding could cause: first as if
only the longest were rounded, then the shorter ones too, so that an exact 0.161 hides nothing.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .coefficients import Coefficient, plainest_near, with_approximations, with_singles, written
from .precision import DOUBLE

IMAGINARY_STEP = 1e-100  # gives a derivative with no cancellation
_ROUNDINGS = 16  # of each entry, on the way to a residual
# A number was rounded or cut off: it lay between half a unit below and nearly one above.
_SHIFT, _RADIUS = 0.225, 0.725
_SHARP, _TELLING = 2e-4, 0.05  # of a condition's size: enough for a pass; for support
_MOST_ROUND_OFF = 1e-2  # of what is wanted; entries so huge that they leave more are the fault
_HUGE = 1e8  # beside a larger entry, a sum of floats could lose the very miss that it should show
_COMPUTED_FROM = 1e-4  # long entries may come from a decimal that is rounded at this share of them
_EARLY = 3  # rounding shows in the conditions up to this rank
_BEYOND_CHANCE = 3  # conditions that one changed entry mends
_CLEAR_MISS = 10  # times the tolerance; nearer to it, almost any entry can absorb the miss
_RIVAL = 3  # times the least residual; mends that leave no more are told apart by their digits
_MOST_SUSPECTS = 60


class Condition(NamedTuple):
    name: str  # the same in any table of this shape, whatever its numbers and its other claims
    rank: int  # such as its order
    size: float  # of what it asks for
    scale: float  # that a tolerance is a share of
    describe: Callable[[float], str]  # from its residual
    wanted: float = 0.0  # what its terms must add up to, where `scale` grows with those terms


class Mend(NamedTuple):
    entry: Coefficient
    value: Fraction

    @property
    def diagnosis(self) -> dict[str, object]:
        values = {"observed": float(self.entry.value), "expected": float(self.value)}
        return {"kind": "entry", "name": self.entry.name, **values, "text": written(self.value)}


class ConditionsMet(NamedTuple):
    failing: Sequence[int] = ()
    is_exact: bool = False
    place: float = 0.0  # the coarsest rounding that had to be allowed for
    blur: float = 0.0  # the most that this could hide, as a share of a condition's size

    @property
    def holds(self) -> bool:
        return not self.failing

    @property
    def is_sharp(self) -> bool:
        return self.blur <= _SHARP

    @property
    def is_telling(self) -> bool:
        return self.blur <= _TELLING


class Conditions:
    """Conditions on a table's entries. `residuals` takes floats, complex numbers or fractions."""

    def __init__(
        self,
        entries: Sequence[Coefficient],
        conditions: Sequence[Condition],
        residuals: Callable[[Array], Array],
        tol: float | None,
        default_tol: float,
        gradients: Callable[[Array], Array] | None = None,
    ) -> None:
        """Residuals with their own `gradients` are not rational, and are never judged exactly."""
        self.entries, self.conditions = with_singles(with_approximations(entries)), conditions
        self.residuals, self.gradients = residuals, gradients
        self.x = np.array([float(entry.value) for entry in entries])
        self.is_rational = gradients is None and not any(entry.error for entry in entries)
        self.tol = tol if tol is not None else 0.0 if self.is_rational else default_tol
        self.sizes = np.array([each.size for each in conditions])
        self.scales = np.array([each.scale for each in conditions])
        wanted = np.array([each.wanted or each.scale for each in conditions])
        self.most_excused = np.maximum(_MOST_ROUND_OFF * wanted, (tol or 0) * self.scales)

    @cached_property
    def misses(self) -> Array:
        if not self.gradients and np.abs(self.x).max(initial=0) > _HUGE:
            return np.clip(self.exact_misses, -1e300, 1e300).astype(float)
        with np.errstate(all="ignore"):
            return self.residuals(self.x)

    @cached_property
    def exact_misses(self) -> Array:
        return self.residuals(np.array([entry.value for entry in self.entries], object))

    @cached_property
    def jacobian(self) -> Array:
        if self.gradients:
            return self.gradients(self.x)
        return np.array([self._along(self.x, j)[1] for j in range(len(self.x))]).T

    @cached_property
    def places(self) -> list[float]:
        return sorted({0.0, *(entry.place for entry in self.entries)})

    def _along(self, x: Array, index: int) -> tuple[Array, Array]:
        """Give the residuals, and their slopes in one entry."""
        shifted = x.astype(complex)
        shifted[index] += 1j * IMAGINARY_STEP
        with np.errstate(all="ignore"):
            values = self.residuals(shifted)
            return values.real, values.imag / IMAGINARY_STEP

    def units(self, place: float) -> Array:
        """Give the unit of each entry's last digit, taking those coarser than `place` as exact."""
        typed = sum(entry.place == place and not entry.is_long for entry in self.entries)

        def unit(entry: Coefficient) -> float:
            own = entry.place if entry.place <= place else 0.0
            if entry.is_long:
                is_computed = typed and place <= _COMPUTED_FROM * abs(entry.value)
                return place if is_computed else own
            # Among rounded entries, 0.3 may be 0.300.
            is_decimal = bool(entry.value) and 10**17 % entry.value.denominator == 0
            return place if typed >= _BEYOND_CHANCE and is_decimal else own

        return np.array(list(map(unit, self.entries)))

    def allowed(self, place: float) -> tuple[Array, Array]:
        """Give the middle and the half-width of the residuals that right entries could leave."""
        units = self.units(place)
        errors = [max(e.error / 4, DOUBLE * abs(float(e.value))) for e in self.entries]
        with np.errstate(all="ignore"):
            spread = np.abs(self.jacobian) @ (_RADIUS * units)
            round_off = np.abs(self.jacobian) @ (_ROUNDINGS * np.array(errors))
            middle = -self.jacobian @ (_SHIFT * units * np.sign(self.x))
        round_off += (self.tol + _ROUNDINGS * DOUBLE) * self.scales
        return middle, spread + np.minimum(round_off, self.most_excused) + 1e-300

    def failing(self, place: float) -> list[int]:
        middle, width = self.allowed(place)
        holds = (np.abs(self.misses - middle) <= width) & np.isfinite(width)
        return [int(index) for index in np.flatnonzero(~holds)]

    def judge(self) -> ConditionsMet:
        if self.is_rational and not self.tol and (np.abs(self.misses) < 1e-6 * self.scales).all():
            inexact = [index for index, miss in enumerate(self.exact_misses) if miss]
            if not inexact or len(self.places) == 1:
                self.misses = self.exact_misses.astype(float)
                return ConditionsMet(inexact, is_exact=True)
        if (np.abs(self.misses) <= np.minimum(self.tol * self.scales, self.most_excused)).all():
            return ConditionsMet()
        stricter: list[int] = []
        for index, place in enumerate(self.places):
            if failing := self.failing(place):
                stricter = failing
                continue
            if not index:
                return ConditionsMet()
            blur = float((self.allowed(place)[1] / self.sizes).max())
            held = ConditionsMet(place=place, blur=blur)
            shows_early = min(self.conditions[i].rank for i in stricter) <= _EARLY
            is_rounding = held.is_sharp or shows_early
            if is_rounding and not self._is_slip(self.places[index - 1], place):
                return held
            break
        return ConditionsMet(stricter)

    def _is_slip(self, finer: float, place: float) -> bool:
        """Tell whether one wrong entry explains the misses better than rounding at `place` does."""
        middle, width = self.allowed(finer)
        excess = np.abs(self.misses - middle) / width
        if (excess > 1).sum() < _BEYOND_CHANCE or excess.max() < _CLEAR_MISS:
            return False
        units = dict(zip(self.entries, self.units(place), strict=True))

        # Equal entries are rounded the same way, so their errors add up.
        repeats = max(Counter(e.value for e in self.entries if e.place == place).values()) - 1

        def is_beyond_rounding(entry: Coefficient, value: Fraction) -> bool:
            # A zero has no last digit of its own, and may be as rounded as any entry.
            unit = max(units[entry], entry.place) if entry.value else place
            return bool(abs(value - entry.value) > (10 + repeats) * unit)

        mends = self._mends(finer)
        return bool(mends) and all(is_beyond_rounding(*mend) for mend in mends)

    def describe(self, index: int) -> str:
        return self.conditions[index].describe(float(self.misses[index]))

    def mends(self) -> list[Mend]:
        """List the changes to one entry after which every condition holds, the likeliest first."""
        if self.failing(self.places[-1]):  # then rounding is not the cause, whatever else is
            trials = dict.fromkeys([0.0, *(p for p in self.places if p > 1e-13)])
        else:
            trials = dict.fromkeys(self.places)
        return next(filter(None, map(self._mends, trials)), [])

    def _mends(self, place: float) -> list[Mend]:
        failing = self.failing(place)
        if not failing or not np.isfinite(self.jacobian).all():
            return []
        middle, width = self.allowed(place)
        first = failing[0]
        # Up to the first failures the conditions are of low degree, so their slopes are a guide.
        early = slice(failing[min(len(failing) - 1, 10)] + 1)
        slopes = self.jacobian[early] / width[early, None]
        misses = self.misses[early] / width[early]
        with np.errstate(all="ignore"):
            likeness = np.abs(misses @ slopes) / np.linalg.norm(slopes, axis=0)
        suspects = [int(j) for j in np.argsort(-likeness) if self.jacobian[first, j]]
        tried = (self._mend(j, first, middle, width) for j in suspects[:_MOST_SUSPECTS])
        found = dict(filter(None, tried))
        # A wrong entry can bring a small slip within the tolerance; only the right one removes it.
        left = {mend: np.linalg.norm(misses / width) for mend, misses in found.items()}
        rounding = np.linalg.norm(1 - self.tol * self.scales / width)
        most = max(_RIVAL * min(left.values(), default=0.0), rounding)
        return sorted((mend for mend in found if left[mend] <= most), key=_unlikelihood)

    def _mend(
        self, index: int, first: int, middle: Array, width: Array
    ) -> tuple[Mend, Array] | None:
        """Find the best value of one entry, and the residuals that it leaves."""
        x = self.x.copy()
        with np.errstate(all="ignore"):
            for _ in range(30):  # Newton's method on the first failure alone
                misses, slopes = self._along(x, index)
                if not abs(misses[first] - middle[first]) > width[first]:
                    break
                x[index] -= (misses[first] - middle[first]) / slopes[first]
            for _ in range(2):  # then on all, each weighted by its precision
                weighted = slopes / width
                x[index] -= weighted @ (misses / width) / (weighted @ weighted)
                misses, slopes = self._along(x, index)
            misfit = np.abs(misses / width).max()
            if not misfit <= 2 or abs(x[index]) > 1e3 * (1 + np.abs(self.x).max()):
                return None
            slack = min(3 * misfit, 2) * width + _ROUNDINGS * DOUBLE * self.scales
            doubt = (slack / np.abs(slopes)).min() + 4 * DOUBLE * abs(x[index])
        entry = self.entries[index]
        value = plainest_near(float(x[index]), float(doubt), entry)
        return (Mend(entry, value), misses) if value != entry.value else None


def _unlikelihood(mend: Mend) -> tuple[float, float]:
    """Rank a mend: right values are plain, and a slip leaves most of the digits."""
    from difflib import SequenceMatcher

    typed, mended = str(mend.entry), written(mend.value)
    alike = SequenceMatcher(a=typed, b=mended).ratio()
    return len(mended) - len(typed) - 4 * alike, abs(float(mend.value))

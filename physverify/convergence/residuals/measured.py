"""The integrals of a system's equations at every level, and what each suspect changes in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from ...checks import BadField
from ...core import clock
from ...formulas.equations import Scaling
from ...formulas.terms import INNER_TERM, SOURCE, TERM, Suspect, suspects
from ...formulas.weak_form import TIME, Form, WeakForms, WeakPiece, combined
from ...numerics.arrays import Array
from .integrals import LevelIntegrals
from .placing import POWER, POWER_IN_TIME, Lattices, place
from .sampled import SampledLevel

Forms = Sequence[Form]  # one for each component
NUDGE = 0.01  # of a factor, for the slope of the residual


class WeakIntegrals:
    """The integrals of every level, over one set of bumps."""

    def __init__(self, forms: WeakForms, levels: Sequence[SampledLevel]) -> None:
        self.forms, self.levels = forms, levels
        self.plain = forms.residuals()
        self.pieces = list(dict.fromkeys(pieces_in(self.plain)))
        for axis, count in chain(*(Counter(each.orders).items() for each in self.pieces)):
            if count > (most := POWER_IN_TIME if axis == TIME else POWER):
                message = f"a derivative along {axis} may be of order {most} at most"
                raise BadField(f"{message}; write the lower one out as a field", "equations")
        roots = [forms.expression(piece) for piece in self.pieces]
        slopes = [forms.slopes[x].axis for root in roots for x in forms.slopes_in(root)]
        names = dict.fromkeys(chain(*map(forms.names_in, roots), slopes))
        self.is_steady = TIME not in slopes and not levels[-1].is_history
        axes = [axis for axis in forms.system.axes if axis in names or axis == "id"]
        lattices = [Lattices() for _ in levels]
        self.fields = forms.fields_in(roots) or forms.system.unknowns[:1]
        self.placing = place(levels, lattices, self.fields, axes, self.is_steady)
        self.integrals = [
            LevelIntegrals(level, forms, self.placing, own)
            for level, own in zip(levels, lattices, strict=True)
        ]
        self.suspects = suspects(forms.system) + [SOURCE] * bool(forms.sources)
        self.terms = [each for each in self.suspects if each.rank in (TERM, INNER_TERM)]
        self._changes: dict[Scaling, dict[str, Forms]] = {}
        self.bounds: dict[WeakPiece, Array] = {}
        began = clock.worked()
        self.require(forms.residuals(each.times(1 + NUDGE)) for each in self.terms)
        self._first_reading = clock.worked() - began, len(self.integrals[-1].known)

    def lacks(self, system: Mapping[str, Forms]) -> bool:
        """Tell whether some equations need another reading of the snapshots."""
        return any(piece not in self.integrals[-1].known for piece in pieces_in(system))

    def seconds_to_read(self, systems: Iterable[Mapping[str, Forms]]) -> float:
        """Estimate how long another reading for these equations would take, on the long side."""
        new = set(chain(*map(pieces_in, systems))) - self.integrals[-1].known.keys()
        seconds, count = self._first_reading
        return seconds * (1 + 3 * len(new) / max(count, 1))  # three of those shared each integral

    def require(self, systems: Iterable[Mapping[str, Forms]]) -> None:
        """Integrate whatever these equations need that is not yet known."""
        pieces = [*self.pieces, *chain(*map(pieces_in, systems))]
        if not self.is_steady:  # what a time step adds, and the unknowns themselves
            pieces += [each.along(*[TIME] * k) for each in self.pieces for k in (1, 2)]
            pieces += [WeakPiece((), each.product) for each in self.pieces if TIME in each.orders]
        for level in self.integrals:
            level.require(each for each in pieces if each.orders.count(TIME) <= POWER_IN_TIME)
        if not self.bounds:
            self.bounds = self.integrals[0].rounding(self.pieces, self.levels[-1])

    def change(self, suspect: Suspect) -> dict[str, Forms]:
        """Give the slope of each equation's residual with a suspect's factor."""
        if (scaling := suspect.times(1 + NUDGE)) not in self._changes:
            nudged = self.forms.residuals(scaling)
            self._changes[scaling] = {k: less(nudged[k], x, NUDGE) for k, x in self.plain.items()}
        return self._changes[scaling]

    @cached_property
    def gap(self) -> float:
        """Give the usual time between the finest level's snapshots."""
        finest = self.integrals[-1]
        gaps = np.diff(finest.level.times[finest.used])
        return float(np.median(gaps)) if gaps.size else 0.0

    @cached_property
    def peak(self) -> float:
        """Give the largest value of any field in use, at the finest level's end."""
        finest = self.levels[-1]
        samples = finest.read(finest.times.size - 1, self.fields).values()
        return max(float(np.abs(each.values).max()) for each in samples)


def less(one: Forms, other: Forms, step: float) -> Forms:
    """Give the difference of two equations, over a step in some factor."""
    return [combined((1 / step, a), (-1 / step, b)) for a, b in zip(one, other, strict=True)]


def pieces_in(system: Mapping[str, Forms]) -> Iterable[WeakPiece]:
    return (piece for forms in system.values() for form in forms for piece in form)

"""One assertion, and how a miss stands to its tolerance and to the digits of the table."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...checks import PASS
from ...core.reasons import STATUS_OF
from ...formulas.formula import Formula
from ...numerics.arrays import Array
from ...numerics.precision import DEFAULT_FLOOR, DOUBLE
from ...numerics.sizes import doubtful
from ..cards.excerpts import Plot
from .columns import Columns
from .printing import Rounding

DEFAULT_RTOL = 1e-9


class Outcome(NamedTuple):
    reason: str
    message: str
    advice: str = ""
    evidence: Mapping[str, Any] = {}
    plot: Callable[[], Plot] | None = None  # called only for a failure


class Assertion(NamedTuple):
    rule: str
    subject: Formula | None  # None is every column
    formulas: Mapping[str, Formula]  # min, max, to, over and scale, where given
    direction: str
    rtol: float | None
    atol: float | None

    @property
    def quantity(self) -> Formula:
        assert self.subject is not None
        return self.subject

    @property
    def is_one_column(self) -> bool:
        return self.quantity.root.kind == "name"

    @property
    def has_tolerance(self) -> bool:
        return self.rtol is not None or self.atol is not None

    def tolerance(self, columns: Columns, sizes: Array, default_rtol: float = 0.0) -> Array:
        """Work out each row's tolerance, relative to `scale` if given, and otherwise to `sizes`."""
        if scale := self.formulas.get("scale"):
            # Rows that are held to a formula one by one need borrow only if the scale has a zero.
            own = columns.terms(scale)
            is_own = self.rule == "equals" and bool((own > 0).all())
            given = own if is_own else columns.sizes(scale)
            # A scale may come from another table, whose rows are not ours.
            sizes = given if given.shape == sizes.shape else np.full(sizes.shape, given.min())
            default_rtol = default_rtol or DEFAULT_FLOOR
        elif default_rtol and not self.has_tolerance:
            return self._under_a_count(default_rtol * sizes, sizes, columns)
        rtol = (self.rtol or 0.0) if self.has_tolerance else default_rtol
        return rtol * sizes + (self.atol or 0.0)

    def slack(self, columns: Columns) -> Array:
        """Give what each row may miss a bound or an order by: its tolerance, and round-off."""
        sizes = columns.sizes(self.quantity)
        round_off = self._under_a_count(columns.round_off(self.quantity) * sizes, sizes, columns)
        return self.tolerance(columns, sizes) + round_off

    def _under_a_count(self, room: Array, sizes: Array, columns: Columns) -> Array:
        """Keep an allowance for round-off from excusing a whole unit of numbers that are exact."""
        formulas = (each for key, each in self.formulas.items() if key != "scale")
        if (room < 0.5).all() or "over" in self.formulas:
            return room
        if not all(map(columns.is_exact, (self.quantity, *formulas))):
            return room
        # Beyond 2**53 our own doubles round them.
        return np.asarray(np.minimum(room, np.where(DOUBLE * sizes < 2, 0.5, 4 * DOUBLE * sizes)))

    def unless_blown_up(self, holds: Outcome, misses: Array, columns: Columns) -> Outcome:
        """Reconsider a pass whose misses were excused only by values that may be a blow-up."""
        if self.atol is not None or "scale" in self.formulas or not (misses > 0).any():
            return holds
        terms, share = columns.terms(self.quantity), columns.round_off(self.quantity)
        in_doubt = doubtful(np.broadcast_to(terms, misses.shape), misses, share + (self.rtol or 0))
        if not in_doubt.any():
            return holds
        worst = int(np.where(in_doubt, misses, 0).argmax())
        message = (
            f"misses by {misses[worst]:.3g} at {columns.describe(worst)}, which is round-off only "
            f"if values as large as {np.abs(terms).max():.3g} are sound"
        )
        return Outcome("no-scale", message, "Give atol or scale, or bound the large values too.")

    def allowance(self, misses: Array, tolerance: Array, noise: Callable[[Rounding], Any]) -> Array:
        """Give what a failure exceeded: with no tolerance written, that includes the digits."""
        if self.has_tolerance or (misses <= tolerance).all():
            return tolerance
        allowed: Array = np.fmax(tolerance, tolerance + noise(Rounding.USUAL))
        return allowed if (misses > allowed).any() else tolerance

    def weigh(
        self,
        misses: Array,
        tolerance: Array,
        noise: Callable[[Rounding], Any],
        holds: Outcome,
        fails: Outcome,
    ) -> Outcome:
        """Choose `holds`, `fails` or a warning. The user's own tolerance is never widened."""

        def explained_by(rounding: Rounding) -> bool:
            return bool((misses <= tolerance + noise(rounding)).all())

        if (misses <= tolerance).all():
            return holds
        if not self.has_tolerance and explained_by(Rounding.USUAL):
            return holds._replace(message=f"{holds.message}, as near as the digits can tell")
        if explained_by(Rounding.SHORT if self.has_tolerance else Rounding.SINGLE):
            advice = "Single precision or short printing could cause it. Print more, or give rtol."
            return fails._replace(reason="too-few-digits", advice=advice)
        advice = "If the method, or the digits printed, explain this much, give rtol or atol."
        return fails._replace(advice=f"{fails.advice} {advice}".lstrip())

    def about_zero(self, outcome: Outcome, values: Array, columns: Columns) -> Outcome:
        """Reconsider a miss in values that should all be zero, and so have no size of their own."""
        if STATUS_OF[outcome.reason] == PASS or self.atol is not None or "scale" in self.formulas:
            return outcome
        size = float(columns.sizes(self.quantity).max())
        if abs(values).max() < size / 2:
            return outcome
        outcome = outcome._replace(advice="It has no size of its own; give atol, or a scale.")
        # Only other columns hint that this is round-off, and their units differ.
        if size > DEFAULT_FLOOR * columns.largest_elsewhere(self.quantity):
            return outcome
        message = f"stays within {size:.2g} of zero, which may be noise"
        return outcome._replace(reason="no-scale", message=message)

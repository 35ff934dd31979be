"""What is known of one equation, for the rules to judge."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...formulas.terms import Suspect
from ...numerics.arrays import Array
from . import policy
from .aliasing import turn_between_snapshots
from .balance import Balance, Equation
from .fits import FactorSearch, ResidualFit
from .time_step import FixedStep, fixed_step_of

_FEWEST_BUMPS = 8


class TermFigure(NamedTuple):
    """What the residual says of the factor on one term."""

    factor: float
    error: float

    @property
    def least_fault(self) -> float:
        return abs(self.factor - 1) + policy.VANISHES * self.error


class Facts:
    """What is known of one equation. Each fact is worked out when a rule first asks for it."""

    def __init__(self, equation: Equation, search: FactorSearch) -> None:
        self.equation, self.search, self.measured = equation, search, equation.measured
        self.levels = self.measured.levels

    @cached_property
    def shares(self) -> list[float]:
        """Give the residual of each level, as a share of the largest term."""
        return list(map(self.equation.plain.share, self.equation.plain.residuals))

    @property
    def left(self) -> float:
        return self.equation.plain.share(self.equation.plain.left)

    @property
    def order(self) -> float:
        """Give the order at which the residual falls at the end: over one step or two."""
        hs, shares = [each.h for each in self.levels], [max(each, 1e-300) for each in self.shares]
        steps = range(2, min(len(hs), 3) + 1)
        orders = [math.log(shares[-k] / shares[-1]) / math.log(hs[-k] / hs[-1]) for k in steps]
        return orders[-1] if orders and orders[0] > 0 else min(orders, default=math.nan)

    @cached_property
    def own_errors(self) -> dict[str, float]:
        return {
            k: self.equation.plain.share(x) for k, x in self.equation.plain.own.by_cause.items()
        }

    @cached_property
    def terms(self) -> dict[Suspect, TermFigure]:
        return self.figures(self.equation.plain)

    def figures(self, plain: Balance) -> dict[Suspect, TermFigure]:
        """Fit a factor to each term in turn, with the equation as written or with a cause in it."""
        found = {}
        left = plain.as_observed(plain.left)
        for term, forms in self.equation.columns.items():
            column = plain.as_observed(np.nan_to_num(plain.slope(forms)))
            size = float(np.linalg.norm(column))
            found[term] = (
                TermFigure(1 - float(column @ left) / size**2, 1 / size)
                if size > 1e-9
                else TermFigure(1.0, math.inf)
            )
        return found

    @cached_property
    def least_visible(self) -> float:
        """Give the least fault that would show, in the part of the equation that shows best."""
        plain, equation = self.equation.plain, self.equation
        parts = [*equation.by_derivative(equation.forms), *equation.columns.values()]
        lengths = (plain.as_observed.length(np.nan_to_num(plain.slope(each))) for each in parts)
        return policy.VANISHES / (max(lengths, default=0.0) or 1e-300)

    @cached_property
    def causes(self) -> list[ResidualFit]:
        return self.search.causes(self.equation.name) if len(self.levels) > 1 else []

    @cached_property
    def fixed_step(self) -> FixedStep | None:
        return fixed_step_of(self.equation)

    @cached_property
    def rivals_of_step(self) -> list[ResidualFit]:
        """List the large factors that explain the residual as well as a fixed time step does."""
        most = policy.RIVAL * max(self.fixed_step.after, policy.FITS / 2) if self.fixed_step else 0
        return [
            fit
            for fit in self.causes
            if fit.after <= most
            and any(abs(each.value - 1) > policy.FIXED_STEP / 2 for each in fit.factors)
        ]

    @cached_property
    def turn(self) -> float:
        return turn_between_snapshots(self.measured)

    def among(self, rows: Array) -> Equation | None:
        """Give the equation at some of the bumps, if enough of them are left."""
        part = Equation(
            self.measured, self.equation.name, self.equation.accepted, rows & self.equation.is_used
        )
        return part if part.size >= _FEWEST_BUMPS * len(part.forms) else None

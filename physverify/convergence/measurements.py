"""What a study claims, what it measured, and the form of a judgement on the two."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..checks import EXACT, FAIL, PASS, InputError
from ..core.clock import Shortfall
from ..core.reasons import STATUS_OF
from ..numerics.arrays import Array, checked_number
from ..numerics.precision import DEFAULT_FLOOR, DOUBLE, Precision, RoundOff
from ..numerics.slopes import Level
from . import policy

# The forms of a claim: the error falls at an order; so does a conserved quantity's drift, unless
# there is none; the error is round-off; or it follows an adaptive solver's tolerance.
ORDER, DRIFT, NO_ERROR, TOLERANCE = "order", "drift", "no error", "tolerance"
# Why a level is set aside.
BLEW_UP, ROUND_OFF = "blew up", "round-off"
AMPLIFIED, AMPLIFIES = "round-off, growing as h shrinks", "amplifies round-off beyond use"
ITERATION = "the iteration's error, growing as h shrinks"


class Claim(NamedTuple):
    """How the error should behave, and what counts as meeting that."""

    preset: policy.Preset
    form: str = NO_ERROR
    order: float = math.nan
    lowest: float = math.nan
    highest: float = math.nan
    capped: bool = False  # a steady order above `highest` fails
    fit_points: int = 4
    atol: float | None = None  # for the finest level that was asked for
    is_lenient: bool = False  # `lowest` allows for stiffness or a kink
    spread: float | None = None  # a card's: every level counts, and the orders lie this close
    work_order: float | None = None  # at which an adaptive solver's error falls with its calls
    allowed: float = 0.0  # times the tolerance: an error that passes, however slowly it falls
    is_spectral: bool = False  # the order keeps growing, and `order` is the least that shows it

    @classmethod
    def of_order(
        cls,
        preset: policy.Preset,
        expected: float | str,
        *,
        tol_low: float | None = None,
        tol_high: float | None = None,
        tol: float | None = None,
        fit_points: int = 4,
        atol: float | None = None,
    ) -> Claim:
        """Make the claim of an order from the keywords of `check_order`."""
        if policy.is_spectral(expected):
            claim = cls.of_order(preset, policy.SPECTRAL_ORDER, fit_points=fit_points, atol=atol)
            return claim._replace(highest=math.inf, is_spectral=True)
        expected = checked_number("the expected order", expected, positive=True)
        if tol is not None:
            tol_low = tol_high = tol
        # For a claim under 0.6, the usual tolerance would accept an error that hardly falls.
        below, above = min(policy.ORDER_TOLERANCE, expected / 2), policy.ABOVE_CLAIM
        if tol_low is not None:
            below = checked_number("tol_low", tol_low)
        if tol_high is not None:
            above = checked_number("tol_high", tol_high, infinite=True)
        if below >= expected:
            accepted = f"a tolerance of {below:g} on order {expected:g} accepts a constant error"
            raise InputError(accepted)
        if checked_number("fit_points", fit_points) < 2:
            raise InputError(f"fit_points must be at least 2, not {fit_points}")
        # It takes three levels to tell a steady order from a coincidence.
        points, capped = max(3, int(fit_points)), tol_high is not None
        atol = None if atol is None else checked_number("atol", atol, infinite=True)
        return cls(
            preset, ORDER, expected, expected - below, expected + above, capped, points, atol
        )


class Obstacle(NamedTuple):
    """What kept the errors from being measured, such as a result of the wrong shape."""

    reason: str
    headline: str
    advice: str = ""
    diagnosis: Sequence[dict[str, Any]] = ()


class Layer(NamedTuple):
    """The part of the domain into which a component diffuses from a wall, within the run."""

    wall: str
    component: int
    depth: float
    share: float  # of the domain's length


class Measurements(NamedTuple):
    """All that the rules may look at. A caller leaves out what it cannot measure."""

    levels: Sequence[Level] = ()  # from coarse to fine, in the units of the worst component
    scale: float = 1.0  # the size of that component
    roundoff: RoundOff = RoundOff.of(DOUBLE, DEFAULT_FLOOR)
    precision: Precision = Precision()
    is_scale_known: bool = True
    is_scale_assumed: bool = False  # for round-off alone, an unknown one is taken to be 1
    component: int = 0
    name: Callable[[int], str] = lambda component: ""  # empty if there is only one
    asked_error: float = math.nan  # the largest at the finest level that was asked for
    signed: Array | None = None  # errors by level, sample and component, each on its own scale
    at_walls: Mapping[str, Array] = {}  # the same by wall, with two layers of points at each level
    scales: Array | None = None  # of the components
    reference_error: float = 0.0  # a safe bound, as a share of the solution
    amplification: float = 1.0  # of a small disturbance, by the equations themselves
    unstable: Mapping[int, str] = {}  # coarse levels whose round-off is no evidence, and why
    noise: Sequence[float] = ()  # the standard error at each level, if the errors are random
    conditioning: float = 1.0  # times an iteration's tolerance that the finest result may be off
    calls: Sequence[int] = ()  # of an adaptive solver, at each level

    # The ladder's levels, and why it stopped if the numbers called for more.
    counts: Sequence[float] = ()
    added: Sequence[float] = ()
    naming: tuple[str, str] = ("steps", "{} steps")  # the counts' key in `evidence`, and in words
    obstacle: Obstacle | None = None
    refusal: str = ""  # what the solver raised at a level that we added
    shortfall: Shortfall | None = None

    # What is known of the problem and the solver.
    idle: str = ""  # "at-start" or "settled": the final state does not depend on the way there
    is_at_rest: bool = False
    jumps: float = 0.0  # the sum of those in the time derivative, over the solution's size
    long_steps: int = 0  # so many coarse grids get its least number, and their error is the steps'
    layers: Sequence[Layer] = ()
    has_our_steps: bool = False  # in time: only enough for the largest error to be the grid's
    hides_every_term: bool = False  # of the equations, under the study's own errors
    is_against_itself: bool = False  # each error is the change from one level to the next
    copies_our_solution: bool = False
    order_shows_only: str = ""  # where, if the solver could not be run there
    tiny_component: str = ""  # zero in the solver, and perhaps round-off in the spec
    is_unsolvable: bool = False  # the equations blow up after the span that was judged
    has_other_stage_time: bool = False  # one that the method may have on purpose

    @property
    def errors(self) -> list[float]:
        return [level.error for level in self.levels]

    @property
    def relative(self) -> list[Level]:
        """The levels, with errors as shares of the solution's size."""
        return [Level(level.h, level.error / self.scale) for level in self.levels]


class Judgement(NamedTuple):
    """A reason, with the numbers that its words need."""

    reason: str
    order: float = math.nan  # the observed one
    standard_error: float = math.nan  # of a fit through scatter
    aside: Mapping[int, str] = {}  # a level's index -> why it was set aside
    supports_claim: bool = False  # a warning that counts as tested
    words: str = ""  # which of `wording`'s to use, if not the reason's own
    values: Mapping[str, Any] = {}

    @property
    def status(self) -> str:
        return STATUS_OF[self.reason]

    @property
    def ok(self) -> bool:
        return self.status in (PASS, EXACT)

    @property
    def fails(self) -> bool:
        return self.status == FAIL

    @property
    def holds(self) -> bool:
        """Whether it is evidence for the claim."""
        return self.ok or self.supports_claim

    def concluding(
        self, reason: str, words: str = "", *, supports: bool = False, **values: Any
    ) -> Judgement:
        """Make another judgement on the same numbers."""
        known = {**self.values, **values}
        return self._replace(reason=reason, words=words, supports_claim=supports, values=known)

    def usable(self, measured: Measurements) -> list[int]:
        """List the indices of the levels that were not set aside."""
        return [index for index in range(len(measured.levels)) if index not in self.aside]

"""Every threshold that a study's verdict depends on, with its reason.

Errors are shares of the solution's size. What a type's round-off or a number's digits can explain
is no choice of ours, and stands in `numerics/precision.py`.
"""

import math
from typing import Any, NamedTuple

from ..numerics.precision import DEFAULT_FLOOR


class Preset(NamedTuple):
    """All that differs between the entry points."""

    floor: float = DEFAULT_FLOOR  # errors up to here are round-off, unless the user gives another
    doubtful: float = 0.0  # an error that stalls under this may come from an iteration's tolerance
    owns_reference: bool = True  # so no floor can be blamed on the reference
    predictable: float = 1e-4  # a span is shortened until our own solution is this good
    most_steps: float = math.inf  # and until our own solution takes no more steps than this
    has_fixed_norms: bool = (
        False  # errors are norms of whole fields, at levels that we cannot add to
    )


GIVEN_ERRORS = Preset(owns_reference=False)  # check_order, stored runs, kind: refinement and cards
PYTHON_STUDY = Preset()
# Newton's method is commonly stopped at 1e-8. We choose the levels, so a shorter span costs less
# than the many steps that would get a solver through an error amplified beyond 1e-9. A thousand
# of our steps follow some hundred oscillations, in seconds.
ODE = Preset(doubtful=1e-8, predictable=1e-9, most_steps=1000)
FEW_UNKNOWNS = 20  # a larger state gets fewer of those steps, as each costs more
# A linear solve amplifies round-off like n^2. Iterations and time steps are the solver's own.
PDE = Preset(floor=1e-10, doubtful=1e-6)
SIMULATION = PDE._replace(has_fixed_norms=True)
QUANTITY = PDE._replace(owns_reference=False)  # of a simulation

# Orders between neighbouring levels
ORDER_TOLERANCE = 0.3  # how far under its claim an order may be
SHOCK_ORDER = 1.2  # up to this claim, an error may swing with where a front lies in its cell
SLOWEST_CONVERGENCE = 0.4  # where no order is claimed: a contact converges at 1/2
ABOVE_CLAIM = 1.0  # an order further above its claim gets a note
SAME_TREND = 0.3  # orders this close come from one error term
NEAR_TREND = 0.5  # and these may still be on their way to one
SAME_HIGH_ORDER = 0.1  # so do high ones that differ by this share of themselves
FLAT = 0.15  # orders this close to zero are a plateau, and this close to each other are steady
DIVERGES = -0.5  # under this order the error grows too clearly to be merely unresolved
NEARLY = 0.9  # of the lowest order, for the one before a last order that round-off follows
REBOUND = 2  # after the dip at a change of sign, the error stays under this many times its past
FLOOR_APPROACH = 0.4  # on its way to a floor, an order falls by this share of itself or its deficit
SLIDE = 1.5  # a deficit that grows this much faster at each level is a lower-order error
SCATTER_LEVELS = 6  # a standard error needs more levels than a slope does
ERRORS_TO_PASS, ERRORS_TO_FAIL = 2, 3  # standard errors; a false failure must be the rarer
SETTLING = 1 / 8  # a zigzag of orders has ended once its swing shrinks to this share
HIGHEST_DERIVATIVE = 4  # round-off grows no faster than h^-4
SPECTRAL_ORDER = 10.0  # no stencil in common use has more, so `order: spectral` asks for this
SPEEDING_ORDER = 6  # or for this, if the order still grows with each level
CLEAR_DEFICIT = 0.7  # at levels coarser than those asked for, only a whole order lost is a fault
JUMP_LEVELS = 7  # over so many, a jump falls in most parts of a step
ROUGHLY_FIRST_ORDER = 0.6  # all that is asked where stiffness or a kink may lower the order

# Sizes of errors
INEXACT_REFERENCE = 1e-5  # tables, adaptive solvers and iterations leave floors up to about this
UNRESOLVED = 0.1  # a larger error can follow any slope: the steps are too large
LARGEST_QUANTITY = 1e80  # in any units; a galaxy has 1e68 protons
TELLING = 1e-3  # agreement to this is evidence; a larger floor or reference error hides too much
MARGIN = 10  # an error counts from this many times the noise or the estimate that could explain it
FAR_ABOVE = 100  # a floor this many times another is no longer the same one
SUDDEN = 3  # an error of exactly 0 is suspect where this many times the floor was due
FEW_BITS = 8  # a difference of nearly equal numbers has no more
PATCH_FLOOR = 1e-11  # a straight line rounds the same way at every step, so its errors add up
PATCH_ULPS = 320  # the same in any precision: ten times the floor of a single
ITERATED_PATCH_FLOOR = 1e-7  # with other stage times, an iteration no longer starts at its answer
SWEEP_TOLERANCE = 1e-9  # of a balance or a time: above summed round-off, and under any slip
LEAST_DRIFT = 1e-8  # a solver that iterates keeps a conserved quantity only to its tolerance

# Noise, in standard errors
NOISE_TO_FAIL = 4  # chance puts one level in 16,000 further out
NOISE_TO_PASS = 2
MOST_NOISE = 0.05  # agreement within wider error bars than this says little

# Extrapolation to h = 0
WORTH_CHASING = 1e-6  # a fault under the truncation error is looked for from this size,
WORTH_CHASING_OF_ERROR = 0.01  # or from this share of that error if that is less
SAME_LIMIT = 0.05  # extrapolations that differ by this share of their size agree
APART = 1.99  # the ratio of steps that three extrapolations must span; close ones agree on anything
SMOOTH_GAIN = 1.5  # extrapolation gains two orders on a smooth series, and none on limiters
SAME_FACTOR = 0.03  # of a lower power of h, found from several runs of levels; noise seldom agrees
SLOWER_SHARE = 0.02  # of the finest error; a lower power that is smaller takes many levels to show
LEVELS_TO_SUSPECT, LEVELS_TO_SHOW = 4, 5  # such a power: for two values of its factor, and three
STILL_MOVING = 0.01  # of the error, between the last two levels: the solver has not converged

# Terms of the equations
UNSEEN = 1.0  # a term is untested if only a larger fault would show, so that it could be missing
WEAK = 0.1  # from this least fault, a problem that shows the term better is worth another study
LEAST_POWER = 0.25  # of a parameter, for a term that can be raised through it
SURELY_SHOWN = 4  # times the estimate of a least fault, which ignores powers such as T^4
WELL_SHOWN = 100  # a weak term is raised until its effect is this many times what a study can see,
MOST_RAISED = 0.1  # or this share of the solution: more could make the solver's own steps unstable
LESS_RAISED = 6  # times less, for a second try
MOST_RAISED_PROBLEMS = 4  # each costs a whole study
LONGER_SPAN, MORE_CALLS = 8, 16  # a span grows by the first, while its work grows under the second
FEW_CALLS = 200  # of the source in a coarse run; fewer may be a solver's least number of steps

# Amplification of errors by the equations
UNSTABLE = 1e3  # a disturbance that grows this much over a run can swamp a correct solver
NUDGE = 1e-9  # far above our own solution's error, and linear even after such growth
SATURATED = 1e-4  # of the most round-off; a nonlinear instability shows less gain than it has

# How many levels may be added. Only these and the errors choose levels, and never the clock.
MOST_REFINEMENT = 64  # times the most steps that were asked for,
ALWAYS_AFFORDABLE = 10_000  # or this many steps if that is more
MOST_COARSE_STEPS = 20_000  # for the first of the levels that we choose, which need 15 times that
MOST_GRID_REFINEMENT = {1: 17, 2: 4.2, 3: 2.3}  # by the axes: about the same growth in cost
MORE_THAN_LEVELS = 1.3  # cells that shrink so much faster than n grows: n counts refinements
MOST_ADDED = 2  # where we know nothing of a level's cost
TIME_MARGIN = 2  # on the cost of an optional run, so that it does not turn into a time-out
LATER_STUDIES = 4  # of the same entry, whose first levels an optional run must leave time for

# ODE problems
AT_REST = 1e-11  # a solution that moves less shows nothing
OUR_NOISE = 1e-13  # of the largest component; a smaller one that our solution loses is zero
LEAST_SIZE = 1e-6  # of the largest component; our error in a smaller one says nothing of chaos
BACK_AT_START = 0.02  # of its motion; errors of amplitude and phase cancel after a period
SETTLED = 12  # time constants; e^-12 of a transient is left, too little to show its rate
STOPPED = 1e-6  # of its motion: the same, seen in the last part of the solution itself
LAYER = 3  # time constants, in which a transient is resolved and still there
RESOLVED = 0.3  # h times the fastest decay; longer steps can lower a correct method's order
SURELY_STABLE = 0.02  # h times the fastest rate; no method is unstable at shorter steps
MANY_STEPS = 500  # beyond this, a run is worth putting off, and a NaN is unlikely to be cured
AGREES = 0.05  # two levels this close are in the range where an order shows

# PDE problems
JUMP = 30  # an error that grows this much from one grid to the next is an instability
BLOWN_UP = 3.0  # and so is one this large, as far as more time steps may cure it
FEWEST_STEPS, MOST_STEPS = 10, 300_000  # in time: enough for a multistep start; a minute in Python
# Of the time steps: on the coarsest grid, where nothing is known; and on a finer one, where a
# fourth derivative needs 16 times as many.
FIRST_DOUBLINGS, LATER_DOUBLINGS = 11, 6
ENOUGH_STEPS = 0.01  # on the coarsest grid, an error this small needs no more time steps
# Under a spectral method, what so many steps leave is taken as a floor, if it is this faint.
SPECTRAL_STEPS, FAINT = 500, 1e-4
BETTER = 0.7  # twice the steps must take the error under this share, or they were enough before
SHORTER_STEPS = 16  # times shorter, for a second try: a stiff grid can lower a correct order
MOST_SHORT_STEPS = 25_000  # with more, the first try already had short ones
SINGLE_GRID_FLOOR = 1e-8  # times n^2, by which a second difference amplifies a single's round-off
WORST_GRID_FLOOR = 2e-4  # more would hide real faults
GRID_DOUBT = 16  # that floor two grids finer, where added levels may meet it
LONGER_SPANS = 7  # ever longer ones, to see whether a solver's least number of steps ever grows
# Over a span LONGER_SPAN times shorter, one step's error falls by that squared, and a wrong term's
# by that alone. This lies between them.
STEP_ERROR_FALL = math.pow(LONGER_SPAN, 1.5)
LONGEST_STEP = 10  # about the Courant number, beyond which not even an implicit solver would step
# Of an axis. A flux's error moves the values by itself times the depth that it has diffused to,
# which under the first share may stay below the error inside. The second is advised.
THIN_LAYER, DEEP_LAYER = 0.1, 0.15
BUDGET_TRIES = 3  # ever shorter spans, for an unforced run that steepens until it blows up
BUMP = 0.3  # put into the middle of the values that `boundary` gives
UNSOLVED = 0.05  # of the inner points; more with no error at all are no chance
TRACE = 0.01  # a result that moves this much with that bump has leaned on them

# Adaptive solvers
TOLERANCES = tuple(10.0**-k for k in range(3, 10))
TOLERANCE_SLACK = 100  # local errors add up, and a controller's norm is not ours
# Control of the error in each step gives tol^(p / (p + 1)), which is 1/2 for Euler's method. A
# cubic between the steps of a fifth-order method gives 0.8.
SLOWEST_FALL, SLOWEST_FIRST_ORDER_FALL, SLOWEST_DENSE_FALL = 0.55, 0.4, 0.75
SLOWEST_MULTIPLIER_FALL = 0.25  # Radau IIA at index 3 has order 2 there, and steps of tol^(1/6)
SEED_SIZE = 10  # times a value that is amplified later, so that the loosest atol is 1% of it
USUAL_SPEED = 30  # times its size that a solution moves in a run; faster, any lag is a large error
FOLLOWING = 0.01  # an error that falls with the tolerance is evidence once it is under this
MOST_CALLS = 20_000  # a run with more is the last; a solver that lost its order needs millions
WORK_RANGE = 8  # the work must grow this much for an order to be read from it
SHARE_OF_ORDER = 0.7  # step control spends its work unevenly, so less than the claim is asked

# Cards
CARD_SPREAD = 0.5  # the most that a clean study's orders differ, unless the card says otherwise
CARD_CLEARANCE = 1000  # typed errors hide their bits, so they count only this far from round-off


def is_spectral(order: object) -> bool:
    return isinstance(order, str) and order.strip().lower() == "spectral"


def as_order(written: Any) -> Any:
    """Put the order that is asked of a spectral method in place of that word."""
    return SPECTRAL_ORDER if is_spectral(written) else written

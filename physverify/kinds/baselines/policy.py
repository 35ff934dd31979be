"""Every threshold that a comparison of two answers depends on, with its reason.

A misfit is the limit at h = 0 of the difference between them, over the errors of that limit.
"""

VANISHES, STAYS = 2.0, 3.0  # misfits; between them a finer level must decide
ROUND_OFF = 1e-12  # of a field's largest value: sums in another order, over a long run
SINGLE_ROUND_OFF = 4e-7  # of that too; a constant that is folded otherwise moves all levels alike
# The least error of the limit, in steps between the last levels. Pairs of right schemes on a shock
# tube have shown limits of up to five such steps; a fault alone gives twenty or more.
UNSEEN, UNSEEN_IF_CLEAN = 2.0, 0.3
CLEAN_ORDER, PARALLEL = 1.5, 0.95  # of two steps that follow one power of h; a cosine
# Of the range: an erratic difference under this comes from a solver's tolerance, or from round-off.
NOISE, SINGLE_NOISE = 1e-6, 1e-5
SLOWEST = 0.3  # the order of a difference that falls; a contact's is 1/2 or more
WITHIN = 1.5  # times the floor, for a difference that need not fall
SMOOTH, IN_A_TAIL = 0.25, 0.1  # the change of a tail's slope from row to row; and of its values
BLUNT = 0.25  # of a field's range: a comparison that rules out no smaller change shows nothing
BLUNT_IF_FLAT = 0.05  # and this, where the difference is not seen to fall
ORDER_LOST, ERROR_GROWN = 0.5, 2.0
WORTH_TELLING = 1.25  # times the own error; under it, a lower order has cost nothing yet
CLEAR_OF_NOISE = 5.0  # times the rounding, for an own error to count
SENSITIVE = 0.05  # of the range: levels that differ by more have no common solution in sight
SEED = 1e-3  # of the range, for the first sign of a difference that then grows
SPREAD = 4.0  # times the old code's own scatter, for a difference that this could cause
SPIKE = 1e3  # times the difference at the moments, for that of two schemes at a sharp event
ABOUT_ZERO = 1e-12  # of another result, for a column that may be round-off, as a total momentum is
LARGEST_SCALE = 1e3  # for that result, as a larger may be so by its unit alone, like 1e20 per m^3
ERRATIC = 1.0  # second differences over first: round-off has 1.4 or more, and a wave of 6 rows 1
NEAR_ZERO = 4.0  # of its own largest steps; a sum may start a few units in the last place off
NOT_A_FACTOR = 0.1  # of a difference, that is left after the best factor; a slip in units leaves 0
OTHER_END = 0.05  # of a run's span; a last step overshoots by less
OTHER_DOMAIN = 0.05  # of an axis; cell centres and nodes end less far apart
STANDARD_ERRORS = 1.5  # in the unit of a misfit, so that 4.5 of them stay

"""Every threshold that a verdict on residuals depends on, with its reason.

A residual is a share of its equation's largest term. A misfit is a residual's limit at h = 0 over
the errors of that limit, which are estimated on the large side: correct codes stay under about 1.
"""

VANISHES, STALLS = 2.0, 3.0  # misfits; between them a finer level must decide
FITS = 1.5  # the misfit that the right factor may leave
FLOOR = 5e-6  # six digits, single precision and the usual tolerances leave about this
ROUNDED_CONSTANT = 2e-4  # a factor this near 1 is a constant that was typed with four digits
DOUBTFUL = (
    1e-4  # an iteration's tolerance or a fixed time step commonly leaves a residual up to this
)
SMALL = 1e-3  # a residual under this is evidence, even if it cannot be seen to fall
BLUNT = 0.05  # a study that would miss a larger fault in its best-seen term decides nothing
UNSEEN = 1.0  # a term that could be missing altogether went untested
BLOWN_UP = 1e3  # times their size at a coarser level, for the terms
SLOWEST = 0.3  # the order of a residual that falls; a contact's is 1/2 or more
FLAT = 0.1  # and of one that does not
FAR_OFF, UNRESOLVED = 0.02, 0.3  # a flat residual between these is a fault, whatever its pattern
FEWEST_SNAPSHOTS = 5  # with fewer, every second one is too few to measure our own error by
# The change between two snapshots that the residual stands for, over the range of the solution. A
# wave that the snapshots mistake for a slower one turns by over pi between them.
STROBOSCOPIC = 2.0
# Bumps within two halvings of the widest average a short wave away, but not a local fault.
WIDE_OCTAVES, ALIASED = 2, 0.03
# The angle between two snapshots of a wave as long as the domain. Past it, a wave that is a few
# times shorter can turn just once, and wide bumps would still see it.
FAST_TURN = 1.5
SLOWED = 0.5  # a wave that the snapshots mistake for another seems to have under half its speed
FIXED_STEP = 1e-2  # a time step that the levels leave as it is seldom causes a larger residual
LEFT_BY_A_FACTOR = 0.2  # of the residual; a wrong function can leave a little more than this
LEFT_BY_TWO = 0.05  # two factors fit more by chance
RIVAL = 2.0  # times the misfit of the best factor, within which another cannot be ruled out
FAINT = 8.0  # under this misfit, neither can any other factor that makes the residual vanish

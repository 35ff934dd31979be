"""What each key of `ode` means."""

from ..meanings import SOLVER

ODE = {
    "equations": (
        "Each unknown's time derivative, which may use `t`. The state is a flat array in this order"
    ),
    "y0": "The initial values. A list makes an unknown a vector",
    "t0 t_end": "The start, which is 0 unless given, and the end",
    "order": "The claim. An adaptive solver need make none",
    "args": (
        "What the solver is called with: a list of names such as `source`, `f`, `y0` and `dt`, or "
        "a mapping from its keywords to those"
    ),
    "returns": (
        "`final`, the last state, which is the default; `trajectory`, all states; or `dense`, a "
        "function of `t`"
    ),
    "constraints": "Algebraic unknowns, each with the formula that is zero",
    "conserved": "Formulas that the equations conserve: a list, or a mapping from names",
    "exact": "The solution, as formulas of `t`, for some or all unknowns",
    "ns tolerances": "Step counts, or an adaptive solver's tolerances, in place of our choice",
    "patch": (
        "`true` requires that a solution which is linear in `t` comes back exactly; `false` leaves"
        " that test out"
    ),
    **SOLVER,
}

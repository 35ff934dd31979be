"""What each key of `pde` means."""

from ..meanings import SOLVER

PDE = {
    "domain": "One to three axes, each with its ends: `{x: [0, 1]}`",
    "equations": "Each field's time derivative, or a bundled set",
    "order": (
        "The claim: a number; `{space: 2, time: 1}` if the solver takes `n_steps` or `dt`; by "
        "field, as in `{u: 3, p: 2}`; or `spectral`, which alone claims none in time"
    ),
    "t_end": "The final time. Without it the problem is steady: 0 = equation + source",
    "args": (
        "What the solver is called with; by default `[source, initial, t_end, n]`. If steady, "
        "`[source, boundary, n]`, without `boundary` if every axis is periodic"
    ),
    "geometry": "`cartesian`, which is the default, `cylindrical`, `axisymmetric` or `spherical`",
    "periodic": "The axes that wrap around",
    "boundaries": "The conditions that are built into the solver, by axis: `{x: [0, insulated]}`",
    "where": "A condition that picks a part of the box",
    "constraints": "Multipliers, each with the formula that is zero: `{p: div(U)}`",
    "conserved": "Fields, or formulas of them, whose totals must stay as they are",
    "scale": (
        "The size of the fields, or of each, if it is not 1. The manufactured solution lies "
        "between 0.3 and 0.9 of it"
    ),
    "solution": "Formulas in place of the manufactured solution",
    "norm": (
        "`max`, which is the default; `l2`, for finite elements on irregular meshes; or `l1`, for "
        "limiters"
    ),
    "sampling": "`points`, which is the default, or `averages` over cells",
    "ns n_steps": (
        "The levels, and the time steps for each as a formula of `n`, in place of our choice"
    ),
    **SOLVER,
}

"""What each key of `tableau`, `stencil` and `quadrature` means."""

from ..meanings import CALL

TABLEAU = {
    "order": 'The claim, which like each order here means "at least"',
    "A b c": (
        "A Runge-Kutta table. `A` may be square, ragged, without its first row, a flat triangle or"
        " a dict of rows. If `c` is given, the rows must sum to it"
    ),
    "stepper": (
        "Or a function that takes one explicit step, and returns the new state, perhaps in a tuple"
        " with its error estimate, or updates `y`"
    ),
    "args": "What the stepper takes. It may also have `t0`, `y0`, `dt`, `t_end` and `n_steps`",
    **CALL,
    "alpha beta": (
        "Or a linear multistep method, sum(alpha*y) = h*sum(beta*f), with the oldest level first. "
        "It must be zero-stable, and `a_stable` is its only other claim"
    ),
    "embedded error embedded_order": (
        "Embedded weights, or their difference from `b`, and their order. They may have one more "
        "entry, for the slope at the step's end"
    ),
    "dense dense_order": (
        "For each stage the coefficients of theta, theta^2 and so on, and the order of that "
        "interpolant"
    ),
    "stage_order linear_order": "The order of the stages, and that on linear problems",
    "a_stable l_stable stiffly_accurate symplectic": (
        "`true`, or `false` to claim that the method is not"
    ),
    "tol": (
        "How far floats may miss a condition. For a multistep method it is 1e-10 of the terms by "
        "default"
    ),
}
STENCIL = {
    "derivative order": "Which derivative it is, and the order that is claimed",
    "offsets weights divisor": (
        "The stencil sum(weight*u(x + offset*h))/(divisor*h^derivative). Offsets may be uneven"
    ),
    "function": "Or a linear function of values on a line. It may overwrite `u` and return `None`",
    "args": (
        "What it takes; by default `[u, x]`. Also `h` or `dx`, and `n`. Without `u` it returns the"
        " matrix"
    ),
    **CALL,
    "grid": "`uniform`, which is the default, or `uneven`, each of 24 points; or a list of points",
    "periodic": "`true` if it wraps around, with no repeated end point",
    "boundary_order": (
        "The order where the middle's stencil does not fit; by default `order`. 0 leaves those "
        "points out"
    ),
    "tol": "How far floats may miss a condition, as a share of its terms",
}
QUADRATURE = {
    "degree": "Every polynomial of this total degree must be integrated exactly",
    "nodes weights": "The rule. Nodes are in rows or columns, and on a simplex may be barycentric",
    "rule": "Or a function that returns both",
    "integrator": "Or one that returns the integral. Without `domain` it is tried on [0.5, 3.5]",
    "args": "What the integrator takes; by default `[f, a, b]`",
    **CALL,
    "domain": (
        "`[a, b]`, by default `[-1, 1]`; a list of two or three such, for a box; `triangle`; or "
        "`tetrahedron`"
    ),
    "vertices": "Those of a simplex; by default the origin and the unit vectors",
    "normalised": "`true` if the weights sum to 1, and not to the region's size",
    "tol": "How far floats may miss, as a share of the region's size",
}

"""Finite-difference stencils, for Python specs."""

from typing import Any

from .checks import Result
from .core.statements import stating
from .kinds.coefficients.stencil import DEFAULT_TOL, check_weights

__all__ = ["check_stencil"]


@stating
def check_stencil(
    offsets: Any,
    weights: Any,
    deriv: int,
    *,
    claimed: int | None = None,
    divisor: Any = 1,
    tol: float = DEFAULT_TOL,
) -> Result:
    """Check that `weights / divisor` give derivative `deriv`, to order `claimed` or better."""
    fields = {"offsets": offsets, "weights": weights, "derivative": deriv}
    fields["order"] = 1 if claimed is None else claimed
    if divisor != 1:
        fields["divisor"] = divisor
    return check_weights(fields if tol == DEFAULT_TOL else {**fields, "tol": tol})

"""Make a solution meet the constraints, so that a solver needs no source in them."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...checks import BadField
from ...formulas.equations import UNSCALED, Scaling, Scope
from ...formulas.expressions import Expr, apply, number, total
from .ends import breaches
from .flows import Divergence
from .spec import PdeSpec

_MET = 1e-7  # of the size of a constraint's terms


def residuals(
    spec: PdeSpec, name: str, solution: Mapping[str, Expr], scaling: Scaling = UNSCALED
) -> list[Expr]:
    return Scope(spec.system, spec.given(solution), scaling).of(spec.system.constraints[name])


def is_met(
    spec: PdeSpec, name: str, solution: Mapping[str, Expr], scaling: Scaling = UNSCALED
) -> bool:
    """Compare what is left with how much that would be if any one field were distorted."""
    left = residuals(spec, name, solution, scaling)
    ripple = 1 + total(apply("sin", 1 + axis.share(axis.symbol)) for axis in spec.axes)
    distorted = ({**solution, field: ripple * solution[field]} for field in spec.names)
    sizes = [spec.domain.largest(*residuals(spec, name, each, scaling)) for each in distorted]
    return spec.domain.largest(*left) <= _MET * max(filter(np.isfinite, sizes), default=0)


def divergence_in(spec: PdeSpec, name: str, scaling: Scaling = UNSCALED) -> Divergence | None:
    if spec.has_constraint_source or residuals(spec, name, spec.probes)[1:]:
        return None
    with np.errstate(all="ignore"):
        return Divergence.of(spec, lambda fields: residuals(spec, name, fields, scaling)[0])


def constrained(
    spec: PdeSpec, solution: dict[str, Expr], scaling: Scaling = UNSCALED
) -> dict[str, Expr]:
    """Change some fields so that each constraint is met, as far as we know a way."""
    taken: set[str] = set()
    for name in () if spec.has_constraint_source else spec.system.constraints:
        for changed in _ways(spec, name, solution, scaling):
            if taken.isdisjoint(changed) and is_met(spec, name, solution | changed, scaling):
                solution = solution | changed
                taken.update(changed)
                break
    return solution


def _ways(
    spec: PdeSpec, name: str, solution: dict[str, Expr], scaling: Scaling
) -> Iterator[dict[str, Expr]]:
    """Yield fields that may meet a constraint: a flow from its potentials, or one solved for."""
    divergence = divergence_in(spec, name, scaling)
    if divergence and (components := divergence.components(spec, solution)):
        yield components
    for field in sorted(spec.names, key=lambda field: field != name):
        at_zero, at_one = (
            residuals(spec, name, solution | {field: number(x)}, scaling)[0] for x in (0, 1)
        )
        value = at_zero / (at_zero - at_one)
        # `given`, under its own name, says that the solver takes a wall's values from the others.
        is_strict = field not in spec.fields.get("boundaries", {})
        is_finite = np.isfinite(spec.domain.largest(value))
        if is_finite and not any(breaches(spec, field, value, is_strict)):
            yield {field: value}


def require_met(spec: PdeSpec, solution: Mapping[str, Expr]) -> None:
    """Refuse a solution that a solver which keeps the constraints could not follow."""
    for name, (text, *_) in spec.system.constraints.items():
        has_source = spec.has_constraint_source and name in spec.names
        if has_source or is_met(spec, name, solution):
            continue
        may_have_source = name in spec.names and not spec.args.is_command
        remedy = ", or add constraint_source to args" * may_have_source
        if spec.own_solution is not None:
            left = spec.domain.largest(*residuals(spec, name, solution))
            message = f"it breaks a constraint: {text.formula.text} reaches {left:.2g}"
            raise BadField(f"{message}; correct it{remedy}", "solution")
        message = "we can make no solution that meets this and the boundaries"
        raise BadField(f"{message}; give a solution{remedy}", *text.path)

"""A solution, with the source that makes the equations have it, as functions for a solver."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import BadField
from ...convergence.states import own_scales
from ...core.phrases import counted, listed
from ...formulas.compiled import Compiled
from ...formulas.equations import UNSCALED, Differentiated, Scaling, Scope, about
from ...formulas.expressions import Expr, branches, derivative
from ...formulas.terms import source_factor
from ...numerics.arrays import Array
from .manufactured import Solution
from .spec import GIVEN, INSULATED, TIME, PdeSpec

_SAMPLES = 200
_LINES, _ALONG_LINE = 12, 2000
_IRRATIONALS = np.sqrt([2, 3, 5, 7])  # their multiples fill a box evenly


class PdeProblem:
    def __init__(self, spec: PdeSpec, solution: Solution, scaling: Scaling = UNSCALED) -> None:
        self.spec, self.solution, self.scaling = spec, solution, scaling
        self.values = list(solution.values())
        self.slopes = spec.system.slopes(spec.given(solution), scaling)
        with about("solution"):
            self.sources = [
                (derivative(value, TIME) - slope) / source_factor(scaling)
                for value, slope in zip(self.values, self.slopes, strict=True)
            ]
        self.exact = self.program(self.values)
        self.size = np.abs(self.exact(*self.samples)).max(axis=1)
        self.scales = own_scales(self.size)

    @property
    def gradients(self) -> list[Expr]:
        """The solution's derivatives, by field and then by axis."""
        return [derivative(u, axis.symbol) for u in self.values for axis in self.spec.axes]

    def program(self, outputs: list[Expr]) -> Compiled:
        return Compiled(self.spec.variables, outputs, steady=len(self.spec.axes))

    @cached_property
    def samples(self) -> list[Array]:
        """Points within the domain, and times, as a value for each variable."""
        spec = self.spec
        shares = np.outer(_IRRATIONALS, np.arange(1, _SAMPLES + 1)) % 1
        points = [a.low + (a.high - a.low) * row for a, row in zip(spec.axes, shares, strict=False)]
        return points + [spec.span * shares[-1]] * (not spec.is_steady)

    def sampled(self, outputs: list[Expr]) -> Array:
        return self.program(outputs)(*self.samples)

    def callback(self, role: str) -> Callable[..., Any]:
        spec = self.spec
        outputs = self.gradients if role == "gradient" else self.values
        program = self.program(self.sources if role == "source" else outputs)
        wanted = [x.value for x in spec.variables if not (role == "initial" and x is TIME)]
        leading = [len(spec.names), len(spec.axes) if role == "gradient" else 1]
        leading = [count for count in leading if count > 1]

        def callback(*where: Any) -> Any:
            if len(where) != len(wanted):
                raise spec.args.error(
                    f"the solver calls {role} with {counted(len(where), 'argument')}; it is "
                    f"{role}({listed(wanted)})"
                )
            stack = program(*where, *[0.0] * (role == "initial"))
            return stack.reshape(*leading, *stack.shape[1:]) if leading else stack[0]

        return callback

    @property
    def ends_at_start(self) -> bool:
        if self.spec.is_steady:
            return False
        first, last = (self.exact(*self.samples[:-1], t) for t in (0.0, self.spec.span))
        return bool(np.all(np.abs(last - first).max(axis=1) <= 1e-9 * self.size))

    @property
    def is_unforced(self) -> bool:
        """Whether the solution solves the equations with no source."""
        sources, slopes, gradients = (
            np.abs(self.sampled(each)).max() for each in (self.sources, self.slopes, self.gradients)
        )
        return bool(sources <= 1e-9 * (slopes + gradients))

    def has_free_level(self, field: str) -> bool:
        """Tell whether only a steady field's gradient is fixed.

        That is so if no end gives its value, and for a pressure, whose own equation lacks it.
        """
        spec = self.spec
        ends = [
            end
            for axis, pair in zip(spec.axes, spec.ends[field], strict=True)
            if not axis.is_periodic
            for end in pair
        ]
        has_values = spec.args.take("boundary") or not spec.args.take("gradient")
        is_held = any(e != INSULATED and (e != GIVEN or has_values) for e in ends)
        if not spec.is_steady or (is_held and not self._is_multiplier(field)):
            return False
        raised = {**self.solution, field: self.solution[field] + 0.37 * float(self.size.max())}
        plain, moved = (
            self.sampled(p.slopes) for p in (self, PdeProblem(spec, raised, self.scaling))
        )
        return bool(np.all(np.abs(moved - plain) <= 1e-12 * np.abs(plain).max()))

    def _is_multiplier(self, field: str) -> bool:
        """Tell whether a field's equation constrains the others, and it has no ends of its own."""
        spec, index = self.spec, self.spec.names.index(field)
        if field in spec.fields.get("boundaries", {}):
            return False
        doubled = {**self.solution, field: 2 * self.solution[field]}
        return (
            spec.system.slopes(spec.given(doubled))[index]
            is spec.system.slopes(spec.given(self.solution))[index]
        )

    def require_usable(self) -> None:
        """Refuse a solution that no correct solver could follow."""
        spec, is_own = self.spec, self.spec.own_solution is not None
        sources = self.sampled(self.sources)
        if not (np.isfinite(sources).all() and np.isfinite(self.size).all()):
            remedy = "correct it" if is_own else "give a scale, or a solution, at which they are"
            key = "solution" if is_own else "equations"
            raise BadField(f"the equations are not finite on the solution; {remedy}", key)
        self._require_no_jump()
        if not is_own:
            return
        if not self.size.any():
            raise BadField("it is zero everywhere, and so tests nothing", "solution")
        if not (spec.args.is_command or spec.args.take("source") or self.is_unforced):
            message = "it does not solve the equations, and the solver takes no source"
            raise BadField(f"{message}; correct it, or add source to args", "solution")
        for index, axis in enumerate(spec.axes):
            self._require_ends(index, axis.name)

    def _require_no_jump(self) -> None:
        """Refuse the derivative of a jump, which is a spike that no source can supply."""
        system = self.spec.system
        scope = Scope(system, self.spec.given(self.solution))
        for name, parts in system.equations.items():
            scope.of(parts)
            for each in scope.differentiated:
                if (place := self._jump_in(each)) is not None:
                    raise BadField(
                        f"this is the derivative of a jump near {each.axis} = {place:.3g}; smooth "
                        "it with tanh, give a solution whose flux is continuous, or use kind: "
                        f"refinement\n{each.formula.pointing_at(each.node)}",
                        "equations",
                        name,
                    )
            scope.differentiated.clear()

    def _jump_in(self, operand: Differentiated) -> float | None:
        if not branches([operand.value])[0]:
            return None
        index, axis = next(x for x in enumerate(self.spec.axes) if x[1].name == operand.axis)
        shares = (np.arange(_ALONG_LINE) + _IRRATIONALS[0] % 1) / _ALONG_LINE
        points = [row[:_LINES, None] for row in self.samples]
        line = points[index] = axis.low + (axis.high - axis.low) * shares
        values = np.atleast_2d(self.program([operand.value])(*points)[0])
        steps = np.abs(np.diff(values))
        beside = np.maximum(steps[:, :-2], steps[:, 2:]) + 1e-9 * np.abs(values).max()
        jumps = np.flatnonzero((steps[:, 1:-1] > 10 * beside).any(axis=0))
        return float(line[jumps[0] + 1] + line[jumps[0] + 2]) / 2 if jumps.size else None

    def _require_ends(self, index: int, name: str) -> None:
        spec, axis = self.spec, self.spec.axes[index]
        slopes = [derivative(u, axis.symbol) * (axis.high - axis.low) for u in self.values]
        program = self.program(self.values + slopes)
        low, high = (
            program(*self.samples[:index], end, *self.samples[index + 1 :]).reshape(
                2, len(slopes), -1
            )
            for end in (axis.low, axis.high)
        )
        if not np.isfinite([low[0], high[0]]).all():
            raise BadField(f"it is not finite at an end of {name}; correct it", "solution")
        for k, field in enumerate(spec.names):
            misses = [(low - high)[:, k]] * axis.is_periodic
            for end, (value, slope) in zip(spec.ends[field][index], (low, high), strict=True):
                misses += (
                    [value[k] - end] if isinstance(end, float) else [slope[k]] * (end == INSULATED)
                )
            if any(np.abs(miss).max() > 1e-7 * self.size[k] for miss in misses):
                what = (
                    "is not periodic in"
                    if axis.is_periodic
                    else "breaks the boundaries at an end of"
                )
                raise BadField(f"{field} {what} {name}; correct it", "solution")

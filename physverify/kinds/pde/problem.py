"""A solution, with the source that makes the equations have it, as functions for a solver."""

import copy
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ...checks import BadField
from ...convergence.states import own_scales
from ...core.phrases import counted, listed
from ...formulas.equations import UNSCALED, Differentiated, Scaling, Scope, about
from ...formulas.expressions import Expr, branches, derivative
from ...formulas.terms import source_factor
from ...numerics.callbacks import Callback
from .constraints import constrained, require_met, residuals
from .domain import IRRATIONALS, TIME
from .ends import GIVEN, breaches, level_of
from .manufactured import Solution
from .spec import PdeSpec

_LINES, _ALONG_LINE = 12, 2000


class PdeProblem:
    def __init__(self, spec: PdeSpec, solution: Solution, scaling: Scaling = UNSCALED) -> None:
        if spec.own_solution is None and any(
            residuals(spec, name, solution, scaling) != residuals(spec, name, solution)
            for name in spec.system.multipliers
        ):
            solution = constrained(spec, solution, scaling)
        self.spec, self.solution, self.scaling = spec, solution, scaling
        self.program, self.sampled = spec.domain.program, spec.domain.sampled
        self.samples = spec.domain.samples
        self.values = [solution[name] for name in spec.names]
        self.slopes = spec.system.slopes(spec.given(solution), scaling)
        with about("solution"):
            self.sources = [
                (derivative(solution[name], TIME) - slope) / source_factor(scaling)
                for name, slope in zip(spec.driven, self.slopes, strict=False)
            ]
        self.exact = self.program(self.values)
        self.size = np.abs(self.exact(*self.samples)).max(axis=1)
        self.scales = own_scales(self.size)

    @property
    def gradients(self) -> list[Expr]:
        """The solution's derivatives, by field and then by axis."""
        return [derivative(u, axis.symbol) for u in self.values for axis in self.spec.axes]

    def callback(self, role: str) -> Callable[..., Any]:
        spec = self.spec
        outputs = self.gradients if role == "gradient" else self.values
        if role == "source":
            outputs = self.sources
        elif role == "constraint_source":
            outputs = [-slope for slope in self.slopes[len(spec.driven) :]]
        program, axes = self.program(outputs), len(spec.axes) if role == "gradient" else 1
        wanted = [x.value for x in spec.variables if not (role == "initial" and x is TIME)]
        leading = [count for count in (len(outputs) // axes, axes) if count > 1]

        # A program keeps its work on one grid, and a staggered solver asks for several in turn.
        for_grid = lru_cache(len(spec.names))(lambda *first_points: copy.copy(program))

        def callback(*where: Any) -> Any:
            if len(where) != len(wanted):
                raise spec.args.error(
                    f"the solver calls {role} with {counted(len(where), 'argument')}; it is "
                    f"{role}({listed(wanted)})"
                )
            own = for_grid(*map(_first, where[: len(spec.axes)])) if spec.names[1:] else program
            stack = own(*where, *[0.0] * (role == "initial"))
            return stack.reshape(*leading, *stack.shape[1:]) if leading else stack[0]

        return callback

    def for_solver(self, role: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Let a callback, or a function that stands in for it, take any library's arrays."""
        spec = self.spec

        def blank(*where: Any) -> Any:
            return self.callback(role)(*where)

        ranges = [*(axis.length for axis in spec.axes), spec.span]
        is_complex = tuple(each.is_complex for each in self.values + self.sources)
        kind = (role, len(spec.axes), spec.is_steady, len(spec.driven), is_complex)
        return Callback(function, blank, ranges, kind, broadcasts=True).handed_over()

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
        """Tell whether only the gradient of a steady field, or of a multiplier, is fixed.

        That is so if no end gives its value, and for a pressure, whose own equation lacks it.
        """
        spec, (pairs, curved) = self.spec, self.spec.walls[field]
        walled = (pair for axis, pair in zip(spec.axes, pairs, strict=True) if not axis.is_periodic)
        ends = [end for pair in walled for end in pair] + [curved] * bool(spec.domain.margins)
        has_values = spec.args.take("boundary") or not spec.args.take("gradient")
        has_values &= field not in spec.pressures
        is_held = any(has_values if end == GIVEN else level_of(end) is not None for end in ends)
        is_driven = field in spec.driven
        if (is_driven and not spec.is_steady) or (is_held and not self._is_multiplier(field)):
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
        require_met(spec, self.solution)
        pairs = zip(spec.names, self.values, strict=True)
        found = (words for each in pairs for words in breaches(spec, *each, is_strict=False))
        if not is_own:
            # Fields and waves that are made one by one meet their walls by construction.
            if (spec.system.constraints or spec.domain.margins) and (breach := next(found, "")):
                message = f"in the solution that we can make, {breach}; give a solution"
                raise BadField(message, "boundaries")
            return
        if not self.size.any():
            raise BadField("it is zero everywhere, and so tests nothing", "solution")
        if not (spec.args.is_command or spec.args.take("source") or self.is_unforced):
            message = "it does not solve the equations, and the solver takes no source"
            raise BadField(f"{message}; correct it, or add source to args", "solution")
        if breach := next(found, ""):
            raise BadField(f"{breach}; correct it", "solution")

    def _require_no_jump(self) -> None:
        """Refuse the derivative of a jump, which is a spike that no source can supply."""
        system = self.spec.system
        scope = Scope(system, self.spec.given(self.solution))
        for parts in system.rows.values():
            scope.of(parts)
            for each in scope.differentiated:
                if (place := self._jump_in(each)) is not None:
                    raise BadField(
                        f"this is the derivative of a jump near {each.axis} = {place:.3g}; smooth "
                        "it with tanh, give a solution whose flux is continuous, or use kind: "
                        f"refinement\n{each.formula.pointing_at(each.node)}",
                        *parts[0].path[:2],
                    )
            scope.differentiated.clear()

    def _jump_in(self, operand: Differentiated) -> float | None:
        if not branches([operand.value])[0]:
            return None
        index, axis = next(x for x in enumerate(self.spec.axes) if x[1].name == operand.axis)
        shares = (np.arange(_ALONG_LINE) + IRRATIONALS[0] % 1) / _ALONG_LINE
        points = [row[:_LINES, None] for row in self.samples]
        line = points[index] = axis.low + (axis.high - axis.low) * shares
        values = np.atleast_2d(self.program([operand.value])(*points)[0])
        steps = np.abs(np.diff(values))
        beside = np.maximum(steps[:, :-2], steps[:, 2:]) + 1e-9 * np.abs(values).max()
        jumps = np.flatnonzero((steps[:, 1:-1] > 10 * beside).any(axis=0))
        return float(line[jumps[0] + 1] + line[jumps[0] + 2]) / 2 if jumps.size else None


def _first(coordinates: Any) -> bytes:
    return np.ravel(coordinates)[:1].tobytes()

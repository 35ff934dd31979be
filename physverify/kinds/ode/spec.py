"""An `ode` entry, read and checked for what needs no run."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from ...checks import BadField
from ...convergence import policy
from ...core.phrases import did_you_mean, listed
from ...formulas.compiled import Compiled
from ...formulas.equations import (
    MAX_UNKNOWNS,
    UNSCALED,
    Scaling,
    Scope,
    System,
    Vector,
    about,
    named_texts,
    texts,
)
from ...formulas.expressions import Expr, symbol
from ...numerics.arrays import Array
from ...numerics.precision import Precision
from ...user_code.solver_calls import Arguments
from .algebraic import HIGHEST_INDEX, Reduction
from .keys import ODE

TIME = symbol("t")
_CALLBACKS = ("source", "f", "jacobian")
_ROLES = {
    **{name: name for name in (*_CALLBACKS, "y0", "t0", "t_end", "t_span", "times", "atol")},
    **dict.fromkeys(("n_steps", "n"), "n_steps"),
    **dict.fromkeys(("h", "dt"), "h"),
    **dict.fromkeys(("tol", "rtol"), "tol"),
}


class OdeSpec:
    default_args = ODE.default("args")

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields, self.system = fields, System(fields, ["t"])
        system = self.system
        self.t0 = system.real(fields.get("t0", 0), "t0")
        self.span = system.real(fields["t_end"], "t_end") - self.t0
        if not self.span > 0:
            raise BadField(f"it must be later than the start, which is {self.t0:g}", "t_end")
        self._read_state()
        self.rhs = system.slopes(self.given(self.state))  # for an algebraic unknown, its constraint
        self.driven = self.parts[list(system.equations)[-1]].stop  # components with an equation
        self.is_algebraic = bool(system.constraints)
        self.has_high_index = np.zeros(self.y0.size, bool)
        if self.is_algebraic:
            self._read_constraints()
        zero = np.zeros_like(self.y0)
        self.no_source = lambda t: zero
        with about("equations"):
            first = Compiled([TIME, *self.state], self.rhs).at(self.t0, self.y0)
        if not np.isfinite(first).all():
            name = self.unknown_of(int(np.argmin(np.isfinite(first))))
            raise BadField("it is not finite at y0; correct it, or y0", "equations", name)
        scope = Scope(system, self.given(self.state))
        self.conserved = {
            name: scope.of(parts) for name, parts in named_texts(fields, "conserved").items()
        }
        self._read_arguments()
        self.returns = fields.get("returns", "final")
        self.order = system.real(fields["order"], "order") if "order" in fields else None
        if (self.order is None and not self.is_adaptive) or not (
            self.order is None or 0 < self.order <= 30
        ):
            raise BadField("give the order that the method should have, such as 2", "order")
        floor = system.real(fields["floor"], "floor") if "floor" in fields else None
        self.precision = Precision(policy.ODE.floor, policy.ODE.doubtful).with_floor(floor)

    def _read_state(self) -> None:
        system, written = self.system, self.fields.get("y0", {})
        if not system.equations:
            raise BadField("give at least one time derivative", "equations")
        if isinstance(written, list):
            if len(written) not in (len(system.equations), len(system.rows)):
                raise BadField(f"give one value for each of {listed(system.equations)}", "y0")
            written = dict(zip(system.rows, written, strict=False))
        for key, names in (("y0", written), ("exact", self.fields.get("exact", {}))):
            for name in names:
                if name not in system.rows:
                    guess = did_you_mean(name, system.rows)
                    raise BadField(f"{name} has no equation{guess}; add one", key, name)
        scope = Scope(system, {"t": [TIME]})
        self.exact = {
            name: scope.of(texts(formula, "exact", name))
            for name, formula in self.fields.get("exact", {}).items()
        }
        values = {}
        for name in system.rows:
            if name in written:
                values[name] = system.numbers(written[name], "y0", name)
            elif name in self.exact:
                values[name] = Compiled([TIME], self.exact[name]).at(self.t0).tolist()
            elif name in system.multipliers:  # a guess, from which its constraint is solved
                values[name] = [0.0]
            else:
                raise BadField(f"{name} has no initial value; add one, as in {name}: 0", "y0")
            if len(self.exact.get(name, values[name])) != len(values[name]):
                raise BadField("it has other components than y0", "exact", name)
        self.y0 = np.array([x for value in values.values() for x in value])
        if self.y0.size > MAX_UNKNOWNS:
            raise BadField(f"a state may have {MAX_UNKNOWNS} components", "y0")
        self.is_complex = system.has_imaginary_numbers or self.y0.dtype.kind == "c"
        self.y0 = self.y0.astype(complex if self.is_complex else float)
        ends = accumulate(map(len, values.values()))
        self.parts: dict[str, slice] = {
            name: slice(end - len(value), end)
            for (name, value), end in zip(values.items(), ends, strict=True)
        }
        self.names = [
            f"{name}[{k}]" if value[1:] else name
            for name, value in values.items()
            for k in range(len(value))
        ]
        self.state = [symbol(f"y {name}", self.is_complex) for name in self.names]

    def _read_constraints(self) -> None:
        """Solve for the algebraic unknowns at the start, or refuse what we cannot judge."""
        system, names = self.system, listed(self.system.multipliers)
        for name in (name for name in system.constraints if name not in system.multipliers):
            message = "name it by the unknown that it fixes, as in T: x^2 + y^2 - 1"
            message += "; what the equations keep by themselves goes under conserved"
            raise BadField(message, *system.constraints[name][0].path)
        if self.is_complex:
            raise BadField("they must be real; write each part as an unknown", "constraints")
        with about("constraints"):
            reduction = self.reduction()
        other = np.where((np.arange(self.y0.size) < self.driven) | (self.y0 != 0), self.y0, 1.0)
        guesses = [y for y in (self.y0, other) if not reduction.is_singular(self.t0, y)]
        if not guesses:
            raise BadField(
                f"at y0 they do not fix {names}, even if each is differentiated "
                f"{HIGHEST_INDEX - 1} times; remove one that repeats another, or write the system "
                "with a lower index",
                "constraints",
            )
        if broken := reduction.first_broken(self.t0, self.y0):
            what = "the constraint" if not broken[1] else "the time derivative of the constraint"
            name = self.unknown_of(self.driven + broken[0])
            message = f"it misses {what} for {name} by {broken[2]:.2g}"
            raise BadField(f"{message}; write values that meet it, as formulas if need be", "y0")
        solved = (reduction.consistent(self.t0, guess) for guess in guesses)
        if (y0 := next((y for y in solved if np.isfinite(y).all()), None)) is None:
            message = f"we find no {names} at which the constraints hold at the start"
            raise BadField(f"{message}; give a close guess here", "y0")
        self.y0, self.has_high_index = y0, reduction.has_high_index

    def _read_arguments(self) -> None:
        roles = {name: f"y0 {name}" for name in self.parts} | _ROLES
        self.args = args = Arguments(self.fields, self.system, self.default_args, roles)
        self.is_adaptive = args.take("tol", "atol")
        self.has_hook = args.take("source", "f")
        self.takes_y0 = args.take("y0") or all(
            args.take(f"y0 {name}") for name in self.system.equations
        )
        has_length = args.take("h") and args.take("n_steps")
        self.takes_span = args.take("t_end", "t_span", "times") or has_length
        self.takes_start = args.take("t0", "t_span", "times")
        if not args.take("n_steps", "h", "times", "tol", "atol"):
            raise args.error("the solver must take n_steps, h, times or tol, for us to refine it")
        if "h" in self.parts and "h" in args.roles:
            raise args.error("h is both an unknown and the step; write y0 for the one, or dt")
        if self.is_adaptive and args.take("n_steps", "h"):
            raise args.error("give it tol or a step, not both; a fixed value goes in options")
        if args.is_command and args.take(*_CALLBACKS, "times"):
            raise args.error("a program can be given numbers only, not functions or times")
        if self.has_hook and not self.takes_y0:
            raise args.error("a solver that takes source or f must take y0 too")
        if args.take("source") and args.take("f"):
            raise args.error("f includes the source; give the solver one of the two")
        unused, used = ("ns", "tolerances") if self.is_adaptive else ("tolerances", "ns")
        if unused in self.fields:
            raise BadField(f"this solver's levels are its {used}, by its args", unused)
        if self.fields.get("patch") and (self.is_adaptive or not self.has_hook):
            raise BadField("it needs a solver with equal steps that takes source or f", "patch")
        if self.fields.get("patch") and self.is_algebraic:
            raise BadField("no straight line need meet the constraints; remove it", "patch")

    @property
    def outputs(self) -> list[str]:
        return [*self.parts, *self.names, "t"]

    def given(self, state: list[Expr]) -> dict[str, Vector]:
        return {"t": [TIME], **{name: state[part] for name, part in self.parts.items()}}

    def slopes(self, scaling: Scaling = UNSCALED, state: list[Expr] | None = None) -> Vector:
        """Give the time derivative of every unknown, the algebraic ones too."""
        if not self.is_algebraic:
            return self.system.slopes(self.given(state or self.state), scaling)
        return self.reduction(scaling).slopes(self.t0, self.y0)

    def reduction(self, scaling: Scaling = UNSCALED, forcing: Vector | None = None) -> Reduction:
        rows = self.system.slopes(self.given(self.state), scaling)
        rows = [a + b for a, b in zip(rows, forcing, strict=True)] if forcing else rows
        return Reduction(self.state, rows, self.driven)

    def consistent(self, t: float, y: Array, scaling: Scaling) -> Array:
        """Give a state whose algebraic unknowns suit equations that were scaled."""
        is_stale = self.is_algebraic and scaling != UNSCALED
        return self.reduction(scaling).consistent(t, y) if is_stale else y

    def as_start(self, y: Array, scaling: Scaling = UNSCALED) -> Array | None:
        """Make a later state into a start, if it can meet the constraints at that time."""
        if not self.is_algebraic:
            return y
        reduction = self.reduction(scaling)
        y = reduction.consistent(self.t0, y)
        return y if np.isfinite(y).all() and not reduction.first_broken(self.t0, y) else None

    def unknown_of(self, component: int) -> str:
        return next(name for name, part in self.parts.items() if component < part.stop)

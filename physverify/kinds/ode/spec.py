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
from ...numerics.precision import Precision
from ...user_code.solver_calls import Arguments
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
        self.rhs = self.slopes()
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
        if isinstance(written, list):
            if len(written) != len(system.equations):
                raise BadField(f"give one value for each of {listed(system.equations)}", "y0")
            written = dict(zip(system.equations, written, strict=True))
        for key, names in (("y0", written), ("exact", self.fields.get("exact", {}))):
            for name in names:
                if name not in system.equations:
                    guess = did_you_mean(name, system.equations)
                    raise BadField(f"{name} has no equation{guess}; add one", key, name)
        scope = Scope(system, {"t": [TIME]})
        self.exact = {
            name: scope.of(texts(formula, "exact", name))
            for name, formula in self.fields.get("exact", {}).items()
        }
        values = {}
        for name in system.equations:
            if name in written:
                values[name] = system.numbers(written[name], "y0", name)
            elif name in self.exact:
                values[name] = Compiled([TIME], self.exact[name]).at(self.t0).tolist()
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

    def _read_arguments(self) -> None:
        roles = {name: f"y0 {name}" for name in self.parts} | _ROLES
        self.args = args = Arguments(self.fields, self.system, self.default_args, roles)
        self.is_adaptive = args.take("tol", "atol")
        self.has_hook = args.take("source", "f")
        self.takes_y0 = args.take("y0") or all(args.take(f"y0 {name}") for name in self.parts)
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

    @property
    def outputs(self) -> list[str]:
        return [*self.parts, *self.names, "t"]

    def given(self, state: list[Expr]) -> dict[str, Vector]:
        return {"t": [TIME], **{name: state[part] for name, part in self.parts.items()}}

    def slopes(self, scaling: Scaling = UNSCALED, state: list[Expr] | None = None) -> Vector:
        return self.system.slopes(self.given(state or self.state), scaling)

    def unknown_of(self, component: int) -> str:
        return next(name for name, part in self.parts.items() if component < part.stop)

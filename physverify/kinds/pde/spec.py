"""A `pde` entry, read and checked for what needs no run."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from ...checks import BadField
from ...convergence import policy
from ...core.phrases import did_you_mean, listed
from ...formulas.equations import Scope, System, Vector, texts
from ...formulas.expressions import Expr, apply, number, total
from ...formulas.sets import with_sets
from ...numerics.precision import Precision
from ...user_code.solver_calls import Arguments
from .domain import Axis, PdeDomain
from .ends import conditions, read_walls
from .orders import Orders, read_orders

POINTS, AVERAGES = "points", "averages"
NORMS = ("max", "l2", "l1")  # each lets more through than the one before

CALLBACKS = ("source", "initial", "boundary", "gradient", "constraint_source")

_UNSTEADY = ("initial", "t_end", "n_steps", "dt")
_LEVELS = {1: (12, 24, 48, 96), 2: (6, 12, 24, 48), 3: (8, 12, 16, 24)}


class PdeSpec:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields, domain = fields, fields["domain"]
        self.is_steady = "t_end" not in fields
        if not 1 <= len(domain) <= 3 or "t" in domain:
            raise BadField("give one to three axes; the time is not one, and has t_end", "domain")
        self.fields = fields = with_sets(fields, list(domain))
        self.system = system = System(fields, [*domain, *["t"] * (not self.is_steady)])
        self.names = list(system.unknowns)
        self.driven = [name for name in self.names if name not in system.multipliers]
        if not self.driven:
            raise BadField("give at least one; a steady problem is 0 = equation", "equations")
        periodic = fields.get("periodic", [])
        periodic = list(domain) * periodic if isinstance(periodic, bool) else periodic
        periodic = [periodic] if isinstance(periodic, str) else periodic
        self.require_known("periodic", periodic, list(domain))
        self.axes = [self._axis(name, name in periodic) for name in domain]
        self.span = 0.0 if self.is_steady else system.real(fields["t_end"], "t_end")
        if not (self.is_steady or self.span > 0):
            raise BadField("it must be above zero; leave it out for a steady problem", "t_end")
        self.domain = PdeDomain(system, self.axes, self.span, fields.get("where"))
        self.variables = self.domain.variables
        self._read_arguments()
        self.groups, with_orders = read_orders(self)
        self._claim(next(iter(self.groups)))
        # A solver need not return a multiplier, unless its order is claimed by name.
        self.optional = [name for name in system.multipliers if name not in with_orders]
        self.needed = [name for name in self.names if name not in self.optional]
        self.pressures = list(filter(self._is_pressure, system.multipliers))
        self.walls = {name: read_walls(self, name) for name in self.names}
        self._read_scales()
        self.own_solution = self._own_solution()
        self.levels = sorted(set(fields.get("ns", _LEVELS[len(domain)])))
        floor = system.real(fields["floor"], "floor") if "floor" in fields else None
        self.precision = Precision(policy.PDE.floor, policy.PDE.doubtful).with_floor(floor)
        self.norm = fields.get("norm", "max").lower()
        self.sampling = fields.get("sampling", POINTS)
        self.steps_at(self.levels[0])

    @property
    def outputs(self) -> list[str]:
        return [*(axis.name for axis in self.axes), *self.names]

    @cached_property
    def probes(self) -> dict[str, Expr]:
        """A function for each field that has nothing special, to try formulas on."""
        shares = [x / (self.span or 1) for x in self.variables[len(self.axes) :]]
        shares += [axis.share(axis.symbol) for axis in self.axes]
        angle = total((0.9 + 0.4 * k) * share for k, share in enumerate(shares))
        return {
            name: 0.6 + 0.3 * apply("sin", (1 + 0.3 * k) * angle + k)
            for k, name in enumerate(self.names)
        }

    def by_order(self) -> list[Self]:
        """Make an entry for each group of fields with the same orders, which judges only those."""
        entries = [copy.copy(self) for _ in self.groups]
        for entry, orders in zip(entries, self.groups, strict=True):
            entry._claim(orders)
        return entries

    def by_field(self, key: str, written: Mapping[str, Any]) -> dict[str, Any]:
        """Read a mapping from fields, in which a vector's name stands for its components."""
        vectors = {k: parts for k, parts in self.system.components.items() if k not in parts}
        self.require_known(key, written, [*self.names, *vectors])
        whole = {name: written[k] for k in vectors if k in written for name in vectors[k]}
        return whole | {name: value for name, value in written.items() if name not in vectors}

    def given(self, solution: Mapping[str, Expr]) -> dict[str, Vector]:
        return {x.value: [x] for x in self.variables} | {k: [u] for k, u in solution.items()}

    def steps_at(self, n: int) -> int | None:
        """Count the time steps at a level by the spec's own formula, if it has one."""
        if "n_steps" not in self.fields:
            return None
        scope = Scope(self.system, {"n": [number(n)]})
        steps = scope.of(texts(self.fields["n_steps"], "n_steps"))[0].value
        if not (self.takes_steps and not steps.imag and 0 < steps < 1e9):
            raise BadField("it must be a count, for a solver that takes n_steps or dt", "n_steps")
        return math.ceil(float(steps) - 1e-9)

    def require_known(self, key: str, names: Any, known: list[str]) -> None:
        for name in names:
            if name not in known:
                path = (key, name) if isinstance(names, Mapping) else (key,)
                raise BadField(
                    f"{name} is not among {listed(known)}{did_you_mean(name, known)}", *path
                )

    def _axis(self, name: str, is_periodic: bool) -> Axis:
        written = self.fields["domain"][name]
        low, high = (self.system.real(end, "domain", name) for end in written)
        if not low < high:
            raise BadField("the first end must be the lower one", "domain", name)
        return Axis(name, low, high, is_periodic, (str(written[0]), str(written[1])))

    def _read_arguments(self) -> None:
        roles = {name: name for name in (*CALLBACKS, *_UNSTEADY, "n")}
        default = ["source", "initial", "t_end", "n"]
        if self.is_steady:
            has_walls = not all(axis.is_periodic for axis in self.axes)
            default = ["source", *["boundary"] * has_walls, "n"]
        self.default_args = default
        self.args = args = Arguments(self.fields, self.system, default, roles)
        self.takes_steps, self.takes_span = args.take("n_steps", "dt"), args.take("t_end")
        self.may_end_early = self.takes_span or (args.take("n_steps") and args.take("dt"))
        self.has_constraint_source = args.take("constraint_source")
        if self.has_constraint_source and not self.system.multipliers:
            raise args.error("constraint_source needs a constraint with a multiplier")
        if not args.take("n"):
            raise args.error("the solver must take n, for us to refine it")
        if self.is_steady and args.take(*_UNSTEADY):
            raise args.error(
                "with no t_end the problem is steady, and has no time or start; add it"
            )
        if args.is_command and args.take(*CALLBACKS):
            raise args.error("a program gets no functions; build in those of physverify source")
        needs = ["source", *["initial"] * (not self.is_steady)]
        if not (args.is_command or "solution" in self.fields or all(map(args.take, needs))):
            raise args.error(f"the solver must take {listed(needs)}; or give an exact solution")

    def _claim(self, orders: Orders) -> None:
        self.order, self.time_order, self.is_spectral, self.claims_time = orders
        self.judged = self.groups[orders]

    def _is_pressure(self, multiplier: str) -> bool:
        """Tell whether a multiplier is absent from its own constraint, and acts on others alone."""
        index, doubled = self.names.index(multiplier), {multiplier: 2 * self.probes[multiplier]}
        plain, moved = (self.system.slopes(self.given(self.probes | x)) for x in ({}, doubled))
        return plain[index] is moved[index]

    def _read_scales(self) -> None:
        written = self.fields.get("scale", {})
        written = written if isinstance(written, Mapping) else dict.fromkeys(self.driven, written)
        self.scaled = self.by_field("scale", written)
        self.scales = {}
        for name in self.names:
            pairs, curved = self.walls[name]
            lengths = [*(axis.length for axis in self.axes), 1.0]
            fixed = [
                abs(c / a if a else c / b * length)
                for pair, length in zip([*pairs, [curved]], lengths, strict=True)
                for end in pair
                for a, b, c in conditions(end)
            ]
            scale = self.scaled.get(name, max(fixed, default=0) or 1)
            self.scales[name] = self.system.real(scale, "scale")
            if not self.scales[name]:
                raise BadField("it must not be zero", "scale")

    def _own_solution(self) -> dict[str, Expr] | None:
        written = self.fields.get("solution")
        if written is None:
            return None
        written = written if isinstance(written, Mapping) else {self.names[0]: written}
        self.require_known("solution", written, self.names)
        if missing := [name for name in self.names if name not in written]:
            raise BadField(f"it has no formula for {listed(missing)}; add one", "solution")
        scope = Scope(self.system, self.given({}))
        return {
            name: scope.sized(texts(written[name], "solution", name), name, 1)[0]
            for name in self.names
        }

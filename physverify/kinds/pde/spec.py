"""A `pde` entry, read and checked for what needs no run."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...checks import BadField
from ...convergence import policy
from ...core.phrases import did_you_mean, listed
from ...formulas.equations import Scope, System, Vector, texts
from ...formulas.expressions import Expr, number, symbol
from ...numerics.precision import Precision
from ...user_code.solver_calls import Arguments

GIVEN, INSULATED = "given", "insulated"
UNKNOWN = "unknown"  # the solver is given no data, and the spec does not say what it assumes
POINTS, AVERAGES = "points", "averages"
NORMS = ("max", "l2", "l1")  # each lets more through than the one before
TIME = symbol("t")

_CALLBACKS = ("source", "initial", "boundary", "gradient")
_UNSTEADY = ("initial", "t_end", "n_steps", "dt")
_LEVELS = {1: (12, 24, 48, 96), 2: (6, 12, 24, 48), 3: (8, 12, 16, 24)}

End = str | float


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    is_periodic: bool
    written: tuple[str, str]

    @property
    def symbol(self) -> Expr:
        return symbol(self.name)

    def share(self, position: Any) -> Any:
        return (position - self.low) / (self.high - self.low)


class PdeSpec:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields, domain = fields, fields["domain"]
        self.is_steady = "t_end" not in fields
        if not 1 <= len(domain) <= 3 or "t" in domain:
            raise BadField("give one to three axes; the time is not one, and has t_end", "domain")
        self.system = system = System(fields, [*domain, *["t"] * (not self.is_steady)])
        self.names = list(system.unknowns)
        periodic = fields.get("periodic", [])
        periodic = list(domain) * periodic if isinstance(periodic, bool) else periodic
        periodic = [periodic] if isinstance(periodic, str) else periodic
        self._require_known("periodic", periodic, list(domain))
        self.axes = [self._axis(name, name in periodic) for name in domain]
        self.variables = [axis.symbol for axis in self.axes] + [TIME] * (not self.is_steady)
        self.span = 0.0 if self.is_steady else system.real(fields["t_end"], "t_end")
        if not (self.is_steady or self.span > 0):
            raise BadField("it must be above zero; leave it out for a steady problem", "t_end")
        self._read_arguments()
        self._read_orders()
        self.ends = {name: self._ends(name) for name in self.names}
        self.scales = self._scales()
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

    def _require_known(self, key: str, names: Any, known: list[str]) -> None:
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
        roles = {name: name for name in (*_CALLBACKS, *_UNSTEADY, "n")}
        default = ["source", "initial", "t_end", "n"]
        if self.is_steady:
            has_walls = not all(axis.is_periodic for axis in self.axes)
            default = ["source", *["boundary"] * has_walls, "n"]
        self.default_args = default
        self.args = args = Arguments(self.fields, self.system, default, roles)
        self.takes_steps, self.takes_span = args.take("n_steps", "dt"), args.take("t_end")
        if not args.take("n"):
            raise args.error("the solver must take n, for us to refine it")
        if self.is_steady and args.take(*_UNSTEADY):
            raise args.error(
                "with no t_end the problem is steady, and has no time or start; add it"
            )
        if args.is_command and args.take(*_CALLBACKS):
            raise args.error("a program gets no functions; build in those of physverify source")
        needs = ["source", *["initial"] * (not self.is_steady)]
        if not (args.is_command or "solution" in self.fields or all(map(args.take, needs))):
            raise args.error(f"the solver must take {listed(needs)}; or give an exact solution")

    def _read_orders(self) -> None:
        written = self.fields["order"]
        if isinstance(written, Mapping) and "time" in written and not self.takes_steps:
            raise BadField("an order in time needs a solver that takes n_steps or dt", "order")
        parts = written if isinstance(written, Mapping) else {"space": written}
        self.is_spectral = policy.is_spectral(parts["space"])
        self.claims_time = "time" in parts or not self.is_spectral
        self.order = self.system.real(policy.as_order(parts["space"]), "order")
        # With no claim, this only sets how many steps each grid is first tried with.
        in_time = parts.get("time", 2 if self.is_spectral else parts["space"])
        self.time_order = self.system.real(in_time, "order")
        if not (0 < self.order <= 30 and 0 < self.time_order <= 30):
            raise BadField("give the order that the method should have, such as 2", "order")

    def _ends(self, field: str) -> list[tuple[End, End]]:
        written = self.fields.get("boundaries", {})
        walled = [axis.name for axis in self.axes if not axis.is_periodic]
        self._require_known("boundaries", written, walled + self.names)
        own = written.get(field, {})
        if not isinstance(own, Mapping) or not own.keys() <= set(walled):
            raise BadField(f"give its ends on {listed(walled)}, as in x: 0", "boundaries", field)
        has_data = self.args.is_command or self.args.take("boundary", "gradient")

        def end(word: Any, axis: Axis) -> End:
            kind = {"dirichlet": GIVEN, "neumann": GIVEN}.get(str(word).lower(), str(word).lower())
            if kind in (GIVEN, INSULATED):
                is_unknown = kind == GIVEN and not (has_data or axis.is_periodic)
                return UNKNOWN if is_unknown else kind
            try:
                return self.system.real(word, "boundaries")
            except BadField:
                message = f"an end is a number, {INSULATED} or {GIVEN}, not {word}"
                raise BadField(
                    message + did_you_mean(kind, (GIVEN, INSULATED)), "boundaries"
                ) from None

        pairs = []
        for axis in self.axes:
            words = own.get(axis.name, written.get(axis.name, GIVEN))
            low, high = words if isinstance(words, list) else (words, words)
            pairs.append((end(low, axis), end(high, axis)))
        return pairs

    def _scales(self) -> dict[str, float]:
        written = self.fields.get("scale", {})
        written = written if isinstance(written, Mapping) else dict.fromkeys(self.names, written)
        self._require_known("scale", written, self.names)
        scales = {}
        for name in self.names:
            fixed = [abs(end) for pair in self.ends[name] for end in pair if isinstance(end, float)]
            scales[name] = self.system.real(written.get(name, max(fixed, default=0) or 1), "scale")
            if not scales[name]:
                raise BadField("it must not be zero", "scale")
        return scales

    def _own_solution(self) -> dict[str, Expr] | None:
        written = self.fields.get("solution")
        if written is None:
            return None
        written = written if isinstance(written, Mapping) else {self.names[0]: written}
        self._require_known("solution", written, self.names)
        if missing := [name for name in self.names if name not in written]:
            raise BadField(f"it has no formula for {listed(missing)}; add one", "solution")
        scope = Scope(self.system, self.given({}))
        return {
            name: scope.sized(texts(written[name], "solution", name), name, 1)[0]
            for name in self.names
        }

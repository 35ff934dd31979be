"""`order` and `max_error`: each field converges, to the exact solution or else to itself."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ....checks import InputError, Result
from ....convergence import policy
from ....convergence.measurements import Claim
from ....convergence.study import Study
from ....convergence.wording import result_of
from ....core.reasons import result_for
from ....formulas.formula import Formula, constant
from ....numerics.precision import Precision
from ..errors import FieldRuns, Measure
from ..exact import ExactSolution
from ..language import ClaimLanguage, by_subject
from ..levels import at_one_time, different_ends, require_alike
from ..output import RunOutput
from .claim import SimulationClaim

_SELF = "self-convergence shows the order, but not that the limit is right"
_ADVICE = {
    "order-unmeasured": "Check that the level reaches the code, and that the run moves.",
    "too-few-levels": "Give three levels or more; without exact, four or more.",
    "round-off": "To measure it, use a problem that the scheme does not solve exactly.",
    "unresolved": "That size is the field's range. Add finer levels.",
    "blown-up": "Look for an unstable step, a wrong sign, or other units than those of exact.",
}
_WITHOUT_EXACT = {
    "error-plateau": "The levels do not draw together. Look for a wrong boundary, or a stray "
    "factor of h. If the code iterates only to a tolerance, pass that as floor.",
}


class Order(SimulationClaim):
    def __init__(self, key: str, language: ClaimLanguage) -> None:
        super().__init__(key, language)
        entry, fields = self.entry, self.entry.fields
        self.exact = ExactSolution(language) if "exact" in fields else None
        self.norm, self.sampling = fields.get("norm", "l1"), fields.get("sampling", "points")
        self.orders, self.limits = self._by_field("order"), self._by_field("max_error")
        self.free = by_subject(fields.get("up_to_constant", ()))
        if not (self.orders or self.limits):
            raise entry.error("nothing is claimed of it; add order, or max_error", key)
        if self.limits and not self.exact:
            raise entry.error("an error needs the exact solution; add exact", "max_error")
        fewest = 2 if self.exact else 3
        if self.orders and len(set(fields.get("ns", ()))) < fewest:
            raise entry.error(f"an order needs levels; give {fewest + 1} or more under ns", "order")
        with entry.blaming("floor"):
            floor = constant(fields["floor"]) if "floor" in fields else None
        with entry.blaming():
            self.precision = Precision(
                policy.SIMULATION.floor, policy.SIMULATION.doubtful
            ).with_floor(floor)

    def _by_field(self, key: str) -> dict[str | None, Any]:
        """Read a number for each field, or for all of them under None."""
        written = self.entry.fields.get(key, {})
        found = dict(written) if isinstance(written, Mapping) else {None: written}
        for name, value in found.items():
            with self.entry.blaming(key, *filter(None, [name])):
                found[name] = value if policy.is_spectral(value) else constant(value)
                if not 0 < policy.as_order(found[name]) < math.inf:
                    raise InputError("it must be a number above zero")
        return found

    def names(self) -> list[str]:
        named = [name for name in (*self.orders, *self.limits) if name]
        return [*named, *(self.exact.offered if self.exact else ())]

    def _names(self, output: RunOutput) -> list[str]:
        named = [name for name in (*self.orders, *self.limits) if name]
        if None in (*self.orders, *self.limits):
            is_chosen = "fields" in output.keys
            named += self.exact.names(output) if self.exact and not is_chosen else output.compared
        return list(dict.fromkeys(named))

    def needs(self, output: RunOutput) -> Iterable[Formula]:
        names = self._names(output)
        for name in [*names, *self.free]:
            key = "up_to_constant" if name not in names else "exact" if self.exact else "order"
            output.fields_in(self.field(name).root, (key, name))
            if self.exact and self.exact.formulas and name not in self.exact.formulas:
                raise self.entry.error(f"it has no formula for {name}; add one", "exact")
        return list(map(self.field, names))

    def results(self, levels: Sequence[RunOutput], variants: Mapping[str, Any]) -> Iterator[Result]:
        frames = [each.last for each in levels] if self.exact else at_one_time(levels)
        names = self._names(levels[-1])
        if not frames:
            claim = Claim.of_order(policy.SIMULATION, 1)
            yield self.placed(result_of(Study.blocked(claim, different_ends(levels))), "", "order")
            return
        require_alike(levels)

        def runs_of(name: str) -> FieldRuns:
            return FieldRuns(self.field(name), frames, self.exact, self.precision)

        if not self.exact:  # a field that is the same at every level then says nothing
            names = [name for name in names if not runs_of(name).is_inert()] or names[:1]
            if all(runs_of(name).is_unchanged() for name in names):
                message = "every level wrote the same values on the same points"
                advice = "Check that the code uses the level."
                yield self.placed(result_for("nothing-checked", message, advice), "", "order")
                return
        for runs in map(runs_of, names):
            how = Measure(self.sampling, self.norm, runs.field in self.free)
            order, limit = (
                each.get(runs.field, each.get(None)) for each in (self.orders, self.limits)
            )
            result = _studied(runs, how, order, limit) if order else _bounded(runs, how, limit or 0)
            result.plots += runs.pictures(self.sampling)
            result.family = "max_error" if order is None else "order"
            yield self.placed(result, runs.field, result.family, runs.field)


def _otherwise(how: Measure) -> Measure:
    return how._replace(sampling="points" if how.sampling == "averages" else "averages")


def _taken_otherwise(how: Measure) -> str:
    return (
        f"the values were taken for {_otherwise(how).sampling}; as {how.sampling} they do not pass"
    )


def _studied(runs: FieldRuns, how: Measure, order: Any, limit: float | None) -> Result:
    claim = Claim.of_order(policy.SIMULATION, order, atol=limit)
    study = runs.study(claim, how)
    if not study.ok and runs.has_cells:
        # The wrong reading adds an error of second order, under which a fault could hide.
        second = runs.study(claim, _otherwise(how))
        if second.ok and second.measured.errors[-1] < study.measured.errors[-1]:
            study = second.noted(_taken_otherwise(how))
    if study.fails and runs.study(claim, how._replace(norm="l1")).ok:
        study = study.hinted("It passes with norm: l1, as a limiter or a shock may need.")
    if study.fails and runs.has_points and runs.study(claim, how._replace(is_free=True)).ok:
        study = study.hinted(f"It passes but for a constant: up_to_constant: [{runs.field}].")
    if study.fails and runs.exact and runs.is_unchanged():
        study = study.hinted("Every level wrote the same values: does the level reach the code?")
    elif study.fails and not runs.exact and "fields" not in runs.frames[0].output.keys:
        study = study.hinted(f"If {runs.field} need not converge, list the others under fields.")
    error, scale = study.measured.errors[-1], study.measured.scale
    share = f"{error:.2g} in {how.norm}, {error / scale:.1e} of the field's range"
    note = f"the finest error is {share}" if runs.exact else _SELF
    advice = _ADVICE if runs.exact else _ADVICE | _WITHOUT_EXACT
    return result_of(study._replace(advice=advice).noted(note, *runs.notes(), norm=how.norm))


def _bounded(runs: FieldRuns, how: Measure, limit: float) -> Result:
    error, note = runs.error(-1, how), ""
    if error > limit and runs.has_cells and (second := runs.error(-1, _otherwise(how))) <= limit:
        error, note = second, f"\n{_taken_otherwise(how)}"
    evidence = {"error": error, "norm": how.norm}
    message = f"the error is {error:.3g} in {how.norm}, with {limit:g} allowed{note}"
    if not error <= limit:
        return result_for("over-atol", message, evidence=evidence | {"miss": error - limit})
    if runs.is_at_rest() or runs.may_be_its_start(error):
        message = f"the run ends as it starts, so a code that did nothing would pass\n{message}"
        return result_for("all-zero", message, _ADVICE["order-unmeasured"], evidence=evidence)
    return result_for("matches-formula", message, evidence=evidence)

"""`kind: symmetry`: what a function returns when its inputs are turned, moved or rescaled."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ...checks import BadField, InputError, Result
from ...core.phrases import did_you_mean, listed
from ...formulas.dimensions import PURE, describe
from ...formulas.equations import about
from . import transforms
from .agreement import tolerances
from .calls import bound, named_outputs, quietly
from .equality import Equality
from .inputs import Case, Ranges
from .keys import SYMMETRY
from .transforms import Transform

_SAMPLES = SYMMETRY.default("samples")
# key -> its transforms, from the names that take part
SYMMETRIES = {
    "rotation": transforms.rotations,
    "translation": transforms.translations,
    "permutation": transforms.permutations,
    "shift": transforms.shifts,
    "inversion": transforms.sign_changes,
    "time_reversal": transforms.sign_changes,
}
_ADVICE = "Every input and output that changes along must be listed; the others must stay."
_UNITS_ADVICE = "Look for a wrong power, or a constant with a unit, which must be an input."


def check(fields: Mapping[str, Any]) -> list[Result]:
    study = _SymmetryStudy(fields)
    results = []
    for path, group in study.groups():
        with about(*path):
            results.append(study.result(path[0], list(group)))
        results[-1].family = path[-1].replace("_", " ")
    if not results:
        raise InputError(f"name a symmetry: {listed([*SYMMETRIES, 'units', 'transforms'])}")
    return results


class _SymmetryStudy:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        # No edges: where a cut-off falls exactly on one, round-off would break the symmetry.
        self.fields, self.inputs = fields, Ranges(fields, _SAMPLES)
        outputs = fields.get("outputs", "result")
        self.outputs = [outputs] if isinstance(outputs, str) else outputs
        self.names = list(dict.fromkeys([*self.inputs.names, *self.outputs]))
        self.function = bound(fields, "function", self.inputs)
        self.dimensions = {
            name: tuple(map(Fraction, powers)) for name, powers in fields.get("units", {}).items()
        }

    def groups(self) -> Iterator[tuple[tuple[str, ...], Any]]:
        for key in (key for key in self.fields if key in (*SYMMETRIES, "units")):
            given = self.fields[key]
            roles = given if isinstance(given, Mapping) else dict.fromkeys(given, "")
            for name in (name for name in roles if name not in self.names):
                known = f"{did_you_mean(name, self.names)}; the names are {listed(self.names, 30)}"
                raise BadField(f"{name} is no variable or output{known}", key)
            if not any(name in self.inputs.names for name in roles):
                raise BadField("name at least one variable, or nothing changes", key)
            if key != "units":
                sizes = {name: self.inputs.reach(i) for i, name in enumerate(self.inputs.names)}
                first = self.inputs_of(self.inputs.cases[0])
                first = {**quietly(self.evaluate, self.inputs.cases[0]), **first}
                yield (key,), SYMMETRIES[key](roles, first, sizes)
            elif missing := [name for name in self.outputs if name not in roles]:
                raise BadField(f"give the unit of the output {missing[0]}; 1 if it has none", key)
            else:
                yield (key,), transforms.unit_changes(self.dimensions)
        for label, written in self.fields.get("transforms", {}).items():
            if not any(name in self.inputs.names for name in written):
                raise BadField(
                    "name at least one variable, or nothing changes", "transforms", label
                )
            yield ("transforms", label), [transforms.by_formulas(label, written, self.names)]

    def inputs_of(self, case: Case) -> dict[str, Any]:
        return dict(zip(self.inputs.names, case, strict=True))

    def evaluate(self, case: Case) -> dict[str, Any]:
        return named_outputs(self.function(case), self.outputs)

    def changed(self, transform: Transform, values: Mapping[str, Any]) -> dict[str, Any]:
        return self.evaluate(tuple(transform.apply(name, values) for name in self.inputs.names))

    def after(self, transform: Transform, case: Case) -> dict[str, Any]:
        return self.changed(transform, self.inputs_of(case))

    def due(self, transform: Transform, case: Case) -> dict[str, Any]:
        values = self.inputs_of(case) | self.evaluate(case)
        return {name: transform.apply(name, values) for name in self.outputs}

    def retraced(self, transform: Transform, case: Case) -> dict[str, Any]:
        """A step, a reversal, the same step, and a reversal."""
        back = self.changed(transform, self.inputs_of(case) | self.evaluate(case))
        return {name: transform.apply(name, back) for name in self.outputs}

    def start(self, transform: Transform, case: Case) -> dict[str, Any]:
        return {name: self.inputs_of(case)[name] for name in self.outputs}

    def result(self, key: str, group: Sequence[Transform]) -> Result:
        if not group:
            raise InputError("every unit is 1, so a change of units changes nothing")
        is_step = key == "time_reversal" and set(self.outputs) <= set(self.inputs.names)
        sides = (self.retraced, self.start) if is_step else (self.after, self.due)
        names = (
            ("a step there and back", "the start") if is_step else ("the function", "the symmetry")
        )
        held = (
            "a step retraces itself"
            if is_step
            else f"it holds for {listed((each.words for each in group), 2)}"
        )
        results = []
        for transform in group:
            functions = [partial(side, transform) for side in sides]
            comparison = Equality(
                self.inputs, functions, names, *tolerances(self.fields), by_part=True
            )
            result = comparison.result(held, ("symmetry-holds", "symmetry-broken"), _ADVICE)
            results.append(result)
            if not result.ok:
                result.message = f"after {transform.words}, {result.message}"
            if result.reason == "symmetry-broken" and transform.unit is not None:
                result.message = quietly(self._powers, group, comparison.shown) + result.message
                result.advice = _UNITS_ADVICE
            if result.verdict == "fail":
                return result
        return max(results, key=lambda each: (not each.ok, each.evidence.get("worst", 0)))

    def _powers(self, group: Sequence[Transform], case: Case) -> str:
        """In words, the dimension by which an output is off, if it has one."""
        for name in self.outputs:
            excess = list(PURE)
            for transform in group:
                after, due = (
                    np.ravel(side(transform, case)[name]) for side in (self.after, self.due)
                )
                at = np.abs(due).argmax()
                ratio = after[at] / due[at]
                is_multiple = np.allclose(after, ratio * due, 1e-6, 1e-6 * abs(after).max())
                power = math.log(ratio.real, transforms.UNIT_CHANGE) if ratio.real > 0 else math.inf
                if not (
                    is_multiple and abs(power) < 50 and abs(6 * power - round(6 * power)) < 1e-4
                ):
                    return f"{name} is a sum of terms whose dimensions differ\n"
                excess[transform.unit or 0] = Fraction(round(6 * power), 6)
            if any(excess):
                own = self.dimensions[name]
                found = describe(tuple(a + b for a, b in zip(own, excess, strict=True)))
                words = f"{name} scales as {found}, and its unit is {describe(own)}"
                suspects = [
                    f"{variable}{f'^{abs(k)}' * (abs(k) > 1)} too {'many' if k > 0 else 'few'}"
                    for k in (1, -1, 2, -2)
                    for variable in self.inputs.names
                    if [k * power for power in self.dimensions.get(variable, PURE)] == excess
                ]
                return (
                    f"{words}{': a factor of ' * bool(suspects)}{', or of '.join(suspects[:3])}\n"
                )
        return ""

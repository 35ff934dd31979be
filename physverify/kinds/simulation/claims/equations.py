"""`equations` and `constraints`: the snapshots solve them, in the limit of a fine grid."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ....checks import BadField, Result
from ....convergence.residuals.study import ResidualStudy
from ....core.phrases import did_you_mean, listed
from ....formulas.equations import System, named_texts, texts
from ....formulas.formula import CONSTANTS, IDENTITY, Formula, constant, names_in
from ....formulas.sets import equation_set, with_sets
from ....formulas.weak_form import TIME, WeakForms
from ....numerics.arrays import checked_number
from ..language import ClaimLanguage
from ..levels import require_alike
from ..output import RunOutput
from ..sampling import Sampler
from .assertions import too_few_snapshots
from .claim import SimulationClaim

_LIMITS = (
    "Only the inside of the domain was tested: not the boundaries, nor the entropy of a shock."
)


class Equations(SimulationClaim):
    def __init__(self, key: str, language: ClaimLanguage) -> None:
        super().__init__(key, language)
        fields = self.entry.fields
        if key == "residual":
            raise self.entry.error("it needs equations or constraints; add them", key)
        self.used: list[str] = []
        with self.entry.blaming():
            for name, written in fields.get("equations", {}).items():
                if isinstance(written, Mapping):
                    self.used += names_in(str([*equation_set(name)[2:], *written.values()]))
                else:
                    self.used += [name, *_names(texts(written, "equations", name))]
            self.used += _names(*named_texts(fields, "constraints").values())

    def names(self) -> list[str]:
        return list(_with_definitions(self.used, self.entry.fields.get("definitions", {})))

    def needs(self, output: RunOutput) -> Iterable[Formula]:
        return ()  # its own reading of the snapshots tests them

    def results(self, levels: Sequence[RunOutput], variants: Mapping[str, Any]) -> Iterator[Result]:
        finest = levels[-1]
        forms, constants = self._forms(finest)
        accepted = self._accepted(forms.system)
        if forms.system.equations or finest.is_history:
            if short := next((each for each in levels if len(each) < 2), None):
                yield self.placed(too_few_snapshots(short), "", self.key)
                return
            if np.isnan(finest.times).any():
                message = "the output has no times; give time, as a formula of frame"
                raise self.entry.error(message, self.key)
        require_alike(levels)
        samplers = [Sampler(each, constants) for each in levels]
        study = ResidualStudy(forms, [each.level for each in samplers], accepted)
        for each in samplers:
            each.test_the_rest()
        results = study.results()
        if (first := next((x for x in results.values() if x.ok), None)) and forms.system.axes:
            first.message += f"\n{_LIMITS}"
        for name, result in results.items():
            key = "equations" if name in forms.system.equations else "constraints"
            result.family = key
            yield self.placed(result, name, *self._path(key, name))
        if warning := study.idle_terms():
            yield self.placed(warning, "", self.key)

    def better(self, results: list[Result], others: list[Result], words: str) -> list[Result]:
        """Take the other reading whole, if the output is nearer to the equations on it."""

        def distance(some: list[Result]) -> tuple[bool, float]:
            judged = [each for each in some if each.reason != "idle-term"]
            is_explained = all(each.ok or each.diagnosis for each in judged)
            shares = [each.evidence.get("residuals", [math.inf])[-1] for each in judged]
            return not is_explained, max(shares, default=math.inf)

        if not distance(others) < distance(results):
            return results
        others[0].message += "\nThe file does not say which index is x; the first one fits better."
        return others

    def _path(self, key: str, name: str) -> tuple[str | int, ...]:
        written = self.entry.fields.get(key)
        if isinstance(written, list) and name in written:
            return key, written.index(name)
        return (key, name) if isinstance(written, Mapping) and name in written else (self.key,)

    def _forms(self, output: RunOutput) -> tuple[WeakForms, list[str]]:
        """Give the equations on this output, and the names of numbers that go with the level."""
        fields = dict(self.entry.fields)
        written = {k: x for k, x in fields.get("parameters", {}).items() if k in output.numbers}
        varying = set(output.numbers) - written.keys()
        while more := {k for k, x in written.items() if varying & set(names_in(str(x)))} - varying:
            varying |= more
        fields["parameters"] = {k: x for k, x in written.items() if k not in varying}
        axes = _axes(output, self.names())
        fields = dict(with_sets(fields, axes, output.names))
        stated = [
            *fields.get("equations", {}),
            *names_in(str([*fields.get("equations", {}).values()])),
        ]
        stated += _names(*named_texts(fields, "constraints").values())
        used = _with_definitions(stated, fields.get("definitions", {}))
        fields["definitions"] = {
            k: x for k, x in fields.get("definitions", {}).items() if k in used
        }
        # As in every other claim, a field hides a number of the same name.
        observed = [name for name in output.names if name in used] or output.names[:1]
        fields["parameters"] = {k: x for k, x in fields["parameters"].items() if k not in observed}
        constants = sorted((varying & used.keys()) - {*observed, *fields["definitions"]})
        system = System(fields, [*axes, TIME], observed)
        _require_known(system, [*constants, *CONSTANTS, IDENTITY], output)
        return WeakForms(system, constants), constants

    def _accepted(self, system: System) -> dict[str, float]:
        names, written = (
            [*system.equations, *system.constraints],
            self.entry.fields.get("residual", {}),
        )
        given, accepted = (
            written if isinstance(written, Mapping) else dict.fromkeys(names, written),
            {},
        )
        for name, value in given.items():
            with self.entry.blaming("residual", *[name] * (given is written)):
                if name not in names:
                    raise BadField(
                        f"{name} is not among {listed(names)}{did_you_mean(name, names)}"
                    )
                accepted[name] = checked_number("residual", constant(value))
                if accepted[name] > 0.2:
                    raise BadField("it is a share of the largest term, and at most 0.2")
        return accepted


def _names(*parts: Sequence[Any]) -> list[str]:
    return [name for each in parts for text in each for name in text.formula.names]


def _with_definitions(names: Iterable[str], definitions: Mapping[str, Any]) -> dict[str, None]:
    """Add the names that these are defined by, at any depth."""
    found, waiting = dict[str, None](), list(names)
    while waiting:
        if (name := waiting.pop(0)) not in found:
            found[name] = None
            waiting += names_in(str(definitions.get(name, "")))
    return found


def _axes(output: RunOutput, used: Sequence[str]) -> list[str]:
    """List the axes that the fields in use extend along."""
    if output.is_history:
        return []
    names = [name for name in output.names if name in used] or output.names[:1]
    meshes = [field.mesh for field in output.last.load(names).values()]
    placed = [mesh for mesh in meshes if mesh.is_placed or "id" in mesh.coordinates]
    return sorted({k for mesh in placed for k, each in mesh.coordinates.items() if np.ptp(each)})


def _require_known(system: System, others: Sequence[str], output: RunOutput) -> None:
    """Refuse a name that stands for nothing, and say what the output has."""
    known = [*output.names, *system.named, *system.variables, *others]
    for subject, parts in [*system.solved, *system.definitions.items()]:
        for text in parts:
            own = [subject] * (text.path[0] == "equations")
            for name in (name for name in (*own, *text.formula.names) if name not in known):
                found = f"the fields are {listed(output.names, 40)}"
                where = f", on {listed(system.axes)}; columns renames them"
                remedy = where if system.axes else ", with no axes; give columns, or domain"
                message = f"there is no field, parameter or axis {name}{did_you_mean(name, known)}"
                raise BadField(f"{message}; {found}{remedy}", *text.path)

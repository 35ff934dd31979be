"""The bundled sets of equations, written out for an entry's axes and fields."""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..checks import BadField
from ..core.bundled import bundled
from ..core.phrases import did_you_mean, listed
from .equations import named_texts, texts
from .formula import CONSTANTS, IDENTITY, names_in, parse
from .geometry import Geometry

# A set may use what an earlier one defines, as advection does the velocity of a flow.
_FLOWS = ("euler", "shallow_water", "navier_stokes", "ideal_mhd")
SETS = (*_FLOWS, "advection_diffusion", "wave", "maxwell")

_LETTERS = ("x", "y", "z")

Written = Any  # a formula, or a list of them


class EquationSet(NamedTuple):
    """A file in the bundled folder `equations`. A vector lists its components along x, y and z."""

    about: str
    fields: str
    equations: Mapping[str, str]
    parameters: Mapping[str, Written] = {}  # with their defaults
    # Each of these is a factor of the terms that it stands in, which go where it is 0.
    required: Mapping[str, Written] = {}  # with an example
    optional: Mapping[str, str] = {}  # with what it is
    definitions: Mapping[str, Written] = {}
    alternatives: Mapping[str, Written] = {}  # for where the fields are the conserved ones
    constraints: Mapping[str, str] = {}
    multipliers: Mapping[str, str] = {}  # the unknown that enforces a constraint
    scale: Mapping[str, float] = {}  # keeps a manufactured solution's pressure positive
    is_transverse: bool = False  # a solver has three components on any number of axes
    is_polarised: bool = False  # an output may have any components that the curl closes on

    @property
    def options(self) -> list[str]:
        return [*self.parameters, *self.required, *self.optional]

    def example(self, required: str, axes: Sequence[str]) -> Written:
        value = self.required[required]
        return value[: len(axes)] if isinstance(value, list) else value


@cache
def equation_set(name: str) -> EquationSet:
    if name not in SETS:
        message = f"no set of equations has this name{did_you_mean(name, SETS)}"
        raise BadField(f"{message}; the sets are {listed(SETS, 20)}", "equations", name)
    with open(os.path.join(bundled("equations"), f"{name}.json"), encoding="utf-8") as file:
        return EquationSet(**json.load(file))


def with_sets(
    fields: Mapping[str, Any], axes: Sequence[str], observed: Collection[str] = ()
) -> Mapping[str, Any]:
    """Give an entry's fields with each set under `equations` written out.

    `observed` are the fields of a code's output. Without them, the unknowns are the conserved
    variables, and only a constraint that an unknown enforces is kept, under that unknown's name.
    """
    written = fields.get("equations", {})
    chosen = {k: equation_set(k) for k, value in written.items() if isinstance(value, Mapping)}
    for name in sorted(chosen, key=SETS.index):
        fields = _Expansion(name, fields, axes, observed).fields()
    return fields


def sample_entry(name: str, axes: Sequence[str], is_observed: bool) -> Mapping[str, Any]:
    """Write a set out on its own, with its usual fields and an example of what has no default."""
    own = equation_set(name)
    options = {k: own.example(k, axes) for k in own.required}
    entry = {"equations": {name: options}}
    size = 3 if own.is_transverse else len(axes)
    letters = [_letters(Geometry({}, axes))[k] for k in Geometry({}, axes).directions(size)]
    vectors = [written for written in own.definitions.values() if isinstance(written, list)]
    formulas = (*own.equations, *own.equations.values(), *map(str, own.definitions.values()))
    fields = {x for text in formulas for x in names_in(text)} - {x for v in vectors for x in v}
    fields -= {*own.options, *own.definitions, IDENTITY}
    fields |= {vector[letter] for vector in vectors for letter in letters}
    return with_sets(entry, axes, fields if is_observed else ())


class _Expansion:
    """One set in one entry. A name means what the entry says, or else what the fields allow."""

    def __init__(
        self, name: str, entry: Mapping[str, Any], axes: Sequence[str], observed: Collection[str]
    ) -> None:
        self.name, self.set, self.entry, self.axes = name, equation_set(name), entry, axes
        self.geometry, self.is_observed = Geometry(entry, axes), bool(observed)
        self._letters = _letters(self.geometry)
        self.parameters = dict(entry.get("parameters", {}))
        self.definitions = dict(entry.get("definitions", {}))
        self.own = {k: v for k, v in entry["equations"].items() if not isinstance(v, Mapping)}
        self._read_options(entry["equations"][name])
        self.present = set(observed or self._unknowns())
        self.chosen: dict[str, Written] = {}  # each name's definition, or None for a field

    def fields(self) -> dict[str, Any]:
        own = self.set
        absent = {name for name in own.optional if not self._has(name)}
        idle = absent | {k for k in (*own.required, *own.optional) if self.parameters.get(k) == 0}
        equations = {k: _without(text, idle) for k, text in own.equations.items()}
        constraints = {
            name if self.is_observed else own.multipliers[name]: _without(text, idle)
            for name, text in own.constraints.items()
            if absent.isdisjoint(names_in(text)) and (self.is_observed or name in own.multipliers)
        }
        equations = {k: text for k, text in equations.items() if k not in self.own}
        for text in (*equations, *equations.values(), *constraints.values()):
            for name in _names(text):
                self._require(name)
        self._fit_vectors()
        found = {**self.entry, "parameters": self.parameters, "equations": {}}
        found["definitions"] = {k: x for k, x in self.chosen.items() if x} | self.definitions
        for name, value in self.entry["equations"].items():
            found["equations"] |= equations if name == self.name else {name: value}
        if constraints:
            found["constraints"] = constraints | _by_name(self.entry)
        scale = self.entry.get("scale", {})
        if own.scale and not self.is_observed and isinstance(scale, Mapping):
            found["scale"] = {**own.scale, **scale}
        return found

    def _read_options(self, options: Mapping[str, Written]) -> None:
        """Make each option a parameter, or a definition if it varies."""
        for name, value in options.items():
            path, known = ("equations", self.name, name), self.set.options
            if name not in known:
                message = f"{self.name} has no such parameter{did_you_mean(name, known)}"
                raise BadField(f"{message}; it has {listed(known, 20)}", *path)
            used = set(_names(value, *path))
            given = (self.parameters | self.definitions).get(name, value)
            if value == name:
                continue
            if given != value:
                raise BadField(f"the entry also gives {name}, as {given}; remove one", *path)
            is_constant = used <= {*self.parameters, *CONSTANTS}
            if name not in self.definitions:
                (self.parameters if is_constant else self.definitions).setdefault(name, value)

    def _unknowns(self) -> Iterator[str]:
        """Yield the names of the conserved variables, with the components that a solver has."""
        size = 3 if self.set.is_transverse else len(self.axes)
        letters = [self._letters[k] for k in self.geometry.directions(size)]
        yield from (*self.own, *self.set.multipliers.values())
        for name in self.set.equations:
            vector = next((x for x in self._meanings(name) if isinstance(x, list)), None)
            yield from [vector[k] for k in letters] if vector else [name]

    def _meanings(self, name: str) -> list[Written]:
        return [
            each[name] for each in (self.set.definitions, self.set.alternatives) if name in each
        ]

    def _has(self, name: str, waiting: tuple[str, ...] = ()) -> bool:
        """Tell whether a name can be worked out without those that wait for it, and choose how."""
        if name in waiting:
            return False
        if name in self.chosen or name in self.parameters:
            return True
        if name in self.definitions:
            used = filter(self._meanings, names_in(str(self.definitions[name])))
            return all(self._has(x, (*waiting, name)) for x in used if x != name)
        # A field of the output that is called energy may be another energy, so ours comes first.
        if self._define(name, self.set.definitions.get(name), waiting):
            return True
        if name in self.present:
            self.chosen[name] = None
            return True
        if name in self.set.parameters:
            self.parameters[name] = self.set.parameters[name]
            return True
        return self._define(name, self.set.alternatives.get(name), waiting) or name == IDENTITY

    def _define(self, name: str, written: Written, waiting: tuple[str, ...]) -> bool:
        if written is None:
            return False
        if isinstance(written, list):
            is_possible = any(
                self._is_component(x) and self._has(x, (*waiting, name)) for x in written
            )
        elif name in self.set.equations and not self.is_observed:
            is_possible = False
        else:
            before = dict(self.chosen)
            is_possible = all(self._has(x, (*waiting, name)) for x in _names(written))
            self.chosen = self.chosen if is_possible else before
        if is_possible:
            self.chosen[name] = written
        return is_possible

    def _is_component(self, name: str) -> bool:
        """Tell whether the entry has this component. With `c: u`, that field is no velocity."""
        if name in self.definitions or name in self.parameters:
            return True
        renamed = (self.definitions.get(other) for other in self.set.equations)
        return name in self.present and name not in renamed

    def _require(self, name: str) -> None:
        if self._has(name):
            return
        if name in self.set.required:
            example = self.set.example(name, self.axes)
            remedy = f"give it, as in {{{self.name}: {{{name}: {example}}}}}"
            raise BadField(f"{self.name} needs {name}; {remedy}", "equations", self.name)
        raise self._lacking(self._cause(name))

    def _cause(self, name: str, seen: tuple[str, ...] = ()) -> str:
        """Find the field for want of which a name has no value."""
        written = self.set.definitions.get(name)
        if isinstance(written, list):
            return str(written[self._letters[self.geometry.directions(1)[0]]])
        used = _names(written) if written else []
        lacking = next((x for x in used if x not in seen and not self._has(x)), None)
        return self._cause(lacking, (*seen, name)) if lacking else name

    def _lacking(self, name: str, remedy: str = "") -> BadField:
        message = f"{self.name} needs {name}; give it under columns or definitions{remedy}\n"
        message += f"The output has {listed(sorted(self.present), 20)}. " * self.is_observed
        message += f"The set's fields are {self.set.fields}."
        return BadField(message, "equations", self.name)

    def _fit_vectors(self) -> None:
        """Give each of the set's vectors the same directions: those that any has a component in."""
        vectors = {
            name: [written[letter] for letter in self._letters]
            for name, written in self.chosen.items()
            if isinstance(written, list)
        }
        has = {name: list(map(self._is_component, parts)) for name, parts in vectors.items()}
        used = {k for flags in has.values() for k in range(3) if flags[k]}
        sizes = [3] if self.set.is_polarised else range(len(self.axes), 4)
        directions = next(x for x in map(self.geometry.directions, sizes) if used <= set(x))
        for name, parts in vectors.items():
            needed = used | self.geometry.axes.keys()
            if self.set.is_polarised:  # a slope along i of component j changes the third
                others = [flags for other, flags in has.items() if other != name]
                pairs = ((i, j) for i in self.geometry.axes for j in range(3) if i != j)
                needed = {3 - i - j for i, j in pairs if any(flags[j] for flags in others)}
            for k in sorted(needed):
                if not has[name][k]:
                    raise self._lacking(parts[k], f", as {parts[k]}: 0 if it is zero")
            self.chosen[name] = [parts[k] if has[name][k] else 0 for k in directions]


def _letters(geometry: Geometry) -> list[int]:
    """Give, for each direction, which of x, y and z a component along it is named for."""
    named = {k: _LETTERS.index(axis) for k, axis in geometry.axes.items() if axis in _LETTERS}
    spare = (letter for letter in range(3) if letter not in named.values())
    return [named[k] if k in named else next(spare) for k in range(3)]


def _names(written: Written, *path: str) -> list[str]:
    return [name for text in texts(written, *path) for name in text.formula.names]


def _without(text: str, names: set[str]) -> str:
    """Leave out each summand that has one of these names."""
    formula = parse(text, calculus=True)
    root = formula.root
    if root.kind != "sum" or not root.args[1:]:
        return text if names.isdisjoint(formula.names) else "0"
    terms = zip(root.text, map(formula.source, root.args), strict=True)
    kept = " ".join(f"{sign} {term}" for sign, term in terms if names.isdisjoint(names_in(term)))
    return kept.removeprefix("+ ") or "0"


def _by_name(entry: Mapping[str, Any]) -> dict[str, Written]:
    """Give an entry's own constraints as a mapping, in whichever form they are written."""
    written = entry.get("constraints", {})
    if isinstance(written, Mapping):
        return dict(written)
    return {name: name for name in named_texts(entry, "constraints")}

"""Assertions on any table: what they may say, and how they are read."""

import contextlib
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...checks import FAIL, InputError, Result, Stopped
from ...core.phrases import did_you_mean, listed
from ...core.report import Report
from ...formulas.formula import CONSTANTS, Formula, Node, constant, named, names_in, parse, walk
from ...inputs.documents import Path
from ...inputs.names import full_name, with_units
from ...inputs.shapes import (
    FORMULA,
    NAME,
    SWITCH,
    Shape,
    either,
    list_of,
    mapping_of,
    one_of,
    pair_of,
    record,
)
from ...inputs.tables.table import Wanted
from ..cards.findings import finding, report_on
from ..entry import Entry
from .assertion import Assertion
from .columns import Columns
from .rules import RULES

_TOLERANCES = {"rtol": FORMULA, "atol": FORMULA}
_SCALED = {**_TOLERANCES, "scale": FORMULA}
_DIRECTION = one_of("increasing", "decreasing", "strictly increasing", "strictly decreasing")


def _subjects(options: Mapping[str, Shape]) -> Shape:
    return either(NAME, list_of(NAME, 1), mapping_of(record({}, options)))


_NORMALISED = _subjects({"over": NAME, "to": FORMULA, **_TOLERANCES})
KEYS = {
    "finite": either(SWITCH, NAME, list_of(NAME, 1)),
    "bounded": mapping_of(
        either(
            pair_of(FORMULA, "[min, max]"), record({}, {"min": FORMULA, "max": FORMULA, **_SCALED})
        )
    ),
    "monotone": mapping_of(either(_DIRECTION, record({"direction": _DIRECTION}, _SCALED))),
    "conserved": _subjects(_SCALED),
    "normalised": _NORMALISED,
    "normalized": _NORMALISED,
    "equals": mapping_of(either(FORMULA, record({"to": FORMULA}, _SCALED))),
    "where": NAME,
    "parameters": mapping_of(FORMULA),
    **_TOLERANCES,
}
_FORMULA_OPTIONS = ("min", "max", "to", "over", "scale")
_NO_BOUND = {"min": -math.inf, "max": math.inf}
_SHARE_TOLERANCES = ("conserved", "normalised", "equals")  # a bound or an order is meant exactly


class DataChecks:
    def __init__(self, entry: Entry) -> None:
        self.entry, self.claims = entry, entry.fields
        self.parameters = {
            name: self._number(value, ("parameters", name))
            for name, value in self.claims.get("parameters", {}).items()
        }
        self.written = list(self._written())
        if not (self.written or "baseline" in self.claims):
            raise self.entry.error(
                f"nothing is asserted; add one of {listed([*RULES, 'baseline'])}"
            )

    @property
    def wanted(self) -> Wanted:
        texts = [self.claims.get("where", "")]
        for _, _, subject, options in self.written:
            texts += [subject or "", *(str(options.get(key, "")) for key in _FORMULA_OPTIONS)]
        names = {*texts, *(name for text in texts for name in names_in(text))}
        return Wanted(names, everything=any(subject is None for _, _, subject, _ in self.written))

    @property
    def bare(self) -> set[str]:
        """The names that mean nothing else, and so may be a column's without its unit."""
        return set(self.wanted.names) - self.parameters.keys() - CONSTANTS.keys()

    def run(self, table: Mapping[str, Any]) -> Report:
        where, assertions = self._where(table), list(self._assertions(table))
        columns = Columns(table, self.parameters, where)
        columns.may_count = True
        results = []
        for path, assertion in assertions:
            result = judged(assertion, columns)
            if result.reason == "non-finite":
                _add_other_faults(result, assertion, columns)
            result.family = assertion.rule
            result.label = assertion.subject.text if assertion.subject else "all columns"
            result.location = self.entry.document.locate((*self.entry.path, *path))
            results.append(result)
        has_no_rows = all(result.reason == "no-samples" for result in results)
        return report_on("data", results, require_checks=has_no_rows)

    def against_the_baseline(self, table: Mapping[str, Any]) -> list[Result]:
        from ..baselines.claim import baseline_results
        from .answers import answer_of

        columns = Columns(table, self.parameters, self._where(table))
        return list(baseline_results(self.entry, answer_of(self.entry, columns)))

    def _number(self, value: Any, path: Path) -> float:
        with self.entry.blaming(*path):
            return constant(value)

    def _written(self) -> Iterator[tuple[Path, str, str | None, dict[str, Any]]]:
        """Yield each assertion's place, rule, subject and options, with shorthands spelt out."""
        shared = {key: self.claims[key] for key in _TOLERANCES if key in self.claims}
        for key, subjects in self.claims.items():
            rule = key.replace("normalized", "normalised")
            if rule not in RULES or subjects is False:
                continue
            if rule == "finite" and subjects in (True, "all"):
                yield (key,), rule, None, {}
                continue
            if not isinstance(subjects, Mapping):
                names = [subjects] if isinstance(subjects, str) else subjects
                subjects = {name: {} for name in names}
            for subject, given in subjects.items():
                options = dict(_spelt_out(rule, given))
                if rule in _SHARE_TOLERANCES:
                    options = shared | options
                self._check_options(rule, options, (key, subject))
                yield (key, subject), rule, subject, options

    def _check_options(self, rule: str, options: dict[str, Any], path: Path) -> None:
        for name in _TOLERANCES.keys() & options.keys():
            options[name] = self._number(options[name], (*path, name))
            if not 0 <= options[name] < math.inf:
                raise self.entry.error(f"{name} must be a finite number, zero or more", *path)
        bounds = [options[side] for side in ("min", "max") if side in options]
        if rule == "bounded" and not bounds:
            raise self.entry.error("give min, max or both", *path)
        numbers = [bound for bound in bounds if not isinstance(bound, str)]
        if len(numbers) == 2 and numbers[0] > numbers[1]:
            raise self.entry.error("min is above max; swap them", *path)

    def _where(self, names: Collection[str]) -> Formula | None:
        if "where" not in self.claims:
            return None
        return self._formula(self.claims["where"], names, ("where",), comparison=True)

    def _assertions(self, names: Collection[str]) -> Iterator[tuple[Path, Assertion]]:
        for name in self.parameters.keys() & set(names):
            message = "a column has this name too; rename the parameter"
            raise self.entry.error(message, "parameters", name)
        for path, rule, text, options in self.written:
            subject = None if text is None else self._formula(text, names, path)
            formulas = {
                key: self._formula(options[key], names, path)
                for key in _FORMULA_OPTIONS
                if key in options and options[key] != _NO_BOUND.get(key)
            }
            used = [name for each in (subject, formulas.get("to")) if each for name in each.names]
            if subject and not any(name in names for name in used):
                raise self.entry.error("this uses no column, so it tests nothing", *path)
            if rule == "equals" and subject and _spelt(subject) == _spelt(formulas["to"]):
                raise self.entry.error("both sides are the same, so it tests nothing", *path)
            rtol, atol = options.get("rtol"), options.get("atol")
            yield path, Assertion(rule, subject, formulas, options.get("direction", ""), rtol, atol)

    def _formula(
        self, text: Any, names: Collection[str], path: Path, comparison: bool = False
    ) -> Formula:
        def column(name: str) -> str:
            return name if name in self.parameters or name in CONSTANTS else full_name(name, names)

        def resolved(node: Node) -> Node:
            text = column(node.text) if node.kind == "name" else node.text
            return node._replace(text=text, args=tuple(map(resolved, node.args)))

        if isinstance(text, str) and column(text) in names and not comparison:
            return named(column(text))._replace(text=text)
        columns = list(map(str, names))
        try:
            formula = parse(text, comparison=comparison)
        except InputError as problem:
            what = f"this is no column{did_you_mean(str(text), columns)}"
            raise self.entry.error(f"{what}, and no formula: {problem}", *path) from None
        formula = formula._replace(root=resolved(formula.root))
        for name in formula.names:
            if name not in names and name not in self.parameters and name not in CONSTANTS:
                if longer := listed(f"`{each}`" for each in with_units(name, names)):
                    raise self.entry.error(f"{name} is ambiguous; write one of {longer}", *path)
                guess = did_you_mean(name, [*columns, *self.parameters])
                known = f"the columns are {listed(columns, 40)}"
                raise self.entry.error(f"there is no column {name}{guess}; {known}", *path)
        return formula


def _spelt(formula: Formula) -> list[tuple[str, str]]:
    return [(node.kind, node.text) for node in walk(formula.root)]


def _spelt_out(rule: str, given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if rule == "bounded":
        return {"min": given[0], "max": given[1]}
    return {"direction" if rule == "monotone" else "to": given}


def _add_other_faults(result: Result, assertion: Assertion, columns: Columns) -> None:
    """Judge the rows that are finite too, or a known NaN would hide from a review what they do."""
    is_about_where = "violations" not in result.evidence
    if assertion.rule in ("finite", "normalised") or is_about_where:
        return
    result.evidence["faults"] = {"the other rows": {}}
    with contextlib.suppress(InputError, ValueError):  # the columns may differ in length
        rest = columns.where_finite((assertion.quantity, *assertion.formulas.values()))
        if rest and (other := judged(assertion, rest)).status == FAIL:
            parts = other.evidence.pop("faults", {})
            result.evidence["faults"] = {"the other rows": other.evidence, **parts}
            result.message += f"\nAlso, in the other rows: {other.message.splitlines()[0]}"


def judged(assertion: Assertion, columns: Columns) -> Result:
    try:
        reason, message, advice, evidence, plot = RULES[assertion.rule](assertion, columns)
    except Stopped as stopped:
        return stopped.result
    result = finding("", "", reason, message, advice, **evidence)
    if plot and result.status == FAIL:
        result.plots.append(plot())
    return result

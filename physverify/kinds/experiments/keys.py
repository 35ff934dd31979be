"""The experimental kinds: `expression`, `smt` and `translation`. Their failures are advisory."""

from functools import partial
from importlib import import_module

from ...checks import Result
from ...core.report import Report
from ...inputs import shapes
from ...inputs.shapes import FORMULA, NAME, SWITCH, either, list_of, mapping_of, matching, record
from ..common_keys import TABLE_KEYS
from ..entry import Entry
from ..record import Key, Kind, Run
from ..strengths import fewer_conditions, no_claim, wider_ranges
from . import meanings

_EXPRESSION = either(shapes.titled(FORMULA, "an expression"), SWITCH)
_EXPRESSIONS = either(_EXPRESSION, list_of(_EXPRESSION), mapping_of(_EXPRESSION))
_RANGE = record({}, {"min": FORMULA, "max": FORMULA, "values": list_of(_EXPRESSION)})
_SORT = matching("^([Bb]ool(ean)?|[Ii]nt(eger)?)$", "bool or int")
_VARIABLE = either(_SORT, shapes.pair_of(FORMULA, "[min, max]"), _RANGE)
_RELATION = record({"transform": mapping_of(_EXPRESSION)}, {"expect": NAME})
_LANGUAGE = matching(
    "^([Pp]ython|[Jj]ava[Ss]cript|[Tt]ype[Ss]cript)$", "python, javascript or typescript"
)
_EXPRESSION_KEYS = {
    "language": Key(_LANGUAGE, no_claim),
    "variables": Key(mapping_of(_VARIABLE), wider_ranges),
    **dict.fromkeys(("baseline", "candidate"), Key(_EXPRESSION, no_claim)),
    "assumptions": Key(_EXPRESSIONS, fewer_conditions),
    "properties": Key(_EXPRESSIONS, no_claim),  # no number: strictness.py compares two sets
    "relations": Key(mapping_of(_RELATION), no_claim),
    "regression_test": Key(NAME, no_claim),
}
_SEARCH_KEYS = {
    "points": Key(shapes.COUNT, no_claim),  # too few make the result inconclusive
    "mutate": Key(either(SWITCH, shapes.COUNT), no_claim),
    "simplify": Key(SWITCH, no_claim),
}
_IR_KEYS = {"file": TABLE_KEYS["file"], "transformation": Key(NAME, no_claim)}
_TOOL_KEYS = {"command": Key(shapes.COMMAND, no_claim)}


def _prepare_expressions(work: str, entry: Entry) -> Run:
    sides = [key for key in ("baseline", "candidate") if key in entry.fields]
    claims = any(entry.fields.get(key) not in (None, [], {}) for key in ("properties", "relations"))
    if len(sides) + claims < 2:
        raise entry.error(
            "give baseline and candidate; or one of them, with properties or relations"
        )
    return _prepare(work, entry)


def _prepare(work: str, entry: Entry) -> Run:
    def run() -> Report:
        from .terms import Abstain
        from .verdicts import abstained

        folders = dict.fromkeys(("baseline", "candidate", "tool", "test"), entry.project.folder)
        module = import_module(work, __package__)
        try:
            with entry.blaming():
                results = module.check(entry.fields, {**folders, **entry.elsewhere})
        except Abstain as why:
            results = [abstained(why)]
        entry.locate(results)
        return Report(results)

    return run


def _name_result(result: Result, kind: str) -> None:
    result.family = result.family or kind


_experiment = partial(Kind, severity="low", name_result=_name_result)
EXPRESSION = _experiment(
    _EXPRESSION_KEYS | _SEARCH_KEYS,
    partial(_prepare_expressions, ".expression"),
    meanings=meanings.EXPRESSION,
)
SMT = _experiment(
    _EXPRESSION_KEYS | _TOOL_KEYS, partial(_prepare_expressions, ".smt"), meanings=meanings.SMT
)
TRANSLATION = _experiment(
    _IR_KEYS | _TOOL_KEYS, partial(_prepare, ".translation"), meanings=meanings.TRANSLATION
)

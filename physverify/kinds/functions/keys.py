"""The kinds that sample a function: `derivative`, `agree`, `symmetry` and `ensemble`."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...checks import InputError
from ...core import supervisor
from ...core.report import Report
from ...inputs import shapes
from ...inputs.shapes import COUNT, FORMULA, NAME, either, list_of, mapping_of, titled
from ..code_kind import code_kind, prepare_code
from ..common_keys import CALL_KEYS, FORMULA_KEY, FUNCTION_KEY, TABLE_KEYS, UNITS, WHERE
from ..entry import Entry
from ..record import Key, Kind, Run
from ..strengths import (
    LESS,
    MORE,
    TOLERANCE_SLACK,
    Strength,
    Written,
    less,
    more,
    no_claim,
    number,
    of_bounds,
    wider_ranges,
)
from . import meanings

DEFAULT_RTOL = 1e-9

_NAMES = either(NAME, list_of(NAME, 1))
_RANGE = {
    **dict.fromkeys(("min", "max"), FORMULA),
    "shape": either(COUNT, list_of(COUNT)),
    "integer": shapes.SWITCH,
    "value": either(FORMULA, list_of(either(FORMULA, list_of(FORMULA)), 1)),
    "values": list_of(shapes.ANYTHING, 1),
}
_VARIABLE = either(shapes.pair_of(FORMULA, "[min, max]"), FORMULA, shapes.record({}, _RANGE))
_FUNCTION = FUNCTION_KEY._replace(is_required=True)
_VARIABLES = Key(mapping_of(_VARIABLE), wider_ranges, is_required=True)
_ROLES = Key(either(list_of(NAME, 1), mapping_of(shapes.one_of("vector", "tensor"))), no_claim)
_SEED = Key(shapes.WHOLE, no_claim)
_ATOL = Key(FORMULA, less, 0)
_SAMPLED = _FUNCTION._replace(unless="command")
_PROGRAM = shapes.record({"command": shapes.COMMAND})
_OTHER_SIDE = FUNCTION_KEY._replace(shape=either(shapes.FUNCTION, _PROGRAM))
_SHAPES = titled(mapping_of(_RANGE["shape"]), "a mapping from each name to its shape")
_LIMITS = shapes.record({}, dict.fromkeys(("min", "max", "rtol", "atol"), FORMULA))
_BOUNDS = mapping_of(either(shapes.pair_of(FORMULA, "[min, max]"), _LIMITS))
OTHER_SIDES = ("reference", "inverse", "derivative")  # the keys that may hold a command too


def limits_of(written: Any) -> Mapping[str, Any]:
    """Spell out one subject's part of `bounded`."""
    return written if isinstance(written, Mapping) else {"min": written[0], "max": written[1]}


def tighter_bounds(key: Written) -> Iterator[Strength]:
    """Tighter bounds are stricter."""
    for subject, written in (key.value or {}).items():
        yield from of_bounds(f"of {subject}", limits := limits_of(written), {})
        for name in ("rtol", "atol"):
            about = f"{name} of `bounded: {subject}`"
            yield Strength(about, number(limits.get(name, 0)), LESS, slack=TOLERANCE_SLACK)


def _sampling(samples: int, rtol: float = DEFAULT_RTOL) -> dict[str, Key]:
    """Return the keys of a kind that draws inputs from ranges, with these defaults."""
    return {
        "command": TABLE_KEYS["command"],
        "variables": _VARIABLES,
        "outputs": Key(either(NAME, list_of(NAME, 1), _SHAPES), no_claim),
        "bounded": Key(_BOUNDS, tighter_bounds),
        "where": WHERE,
        "samples": Key(COUNT, more, samples),
        "seed": _SEED,
        "rtol": Key(FORMULA, less, rtol),
        "atol": _ATOL,
        **CALL_KEYS,
    }


def more_variables(key: Written) -> Iterator[Strength]:
    """More variables in `wrt` is stricter. By default it has all those with a real range."""
    ranged = [name for name, each in key.fields["variables"].items() if _is_real_range(each)]
    names = [key.value] if isinstance(key.value, str) else key.value or ranged
    yield Strength("the number of variables in wrt", len(names), MORE)
    for name in key.fields["variables"]:
        words = "checked" if name in names else "left out"
        yield Strength(f"the derivative by {name}", name in names, MORE, words=words)


def _is_real_range(given: Any) -> bool:
    if isinstance(given, Mapping):
        return "min" in given and not given.get("integer")
    return isinstance(given, list)


def _sampling_kind(work: str, keys: Mapping[str, Key], explained: Mapping[str, str]) -> Kind:
    kind = code_kind(work, keys, explained, "function")
    return kind._replace(prepare=partial(_prepare_sampling, work))


def _prepare_sampling(work: str, entry: Entry) -> Run:
    """Give each side that is a command, the function too, as its words and its folder."""
    fields, project = entry.fields, entry.project
    holders = {key: fields[key] for key in OTHER_SIDES if isinstance(fields.get(key), Mapping)}
    programs = {}
    for key, holder in (holders | ({"function": fields} if "command" in fields else {})).items():
        with entry.blaming(*([] if key == "function" else [key]), "command"):
            words = project.words(holder["command"])
        programs[key] = {"command": words, "folder": os.path.abspath(project.folder)}
    if "options" in fields and "command" in fields and not entry.code:
        raise entry.error("a program gets none; write them into its command", "options")
    check = prepare_code(work, entry._replace(fields={**fields, **programs}))

    def run() -> Report:
        for program in programs.values():
            words = program["command"]
            project.refuse_stale(words)
            if os.sep in words[0] and not project.built:  # another spec's build may make it
                supervisor.current.will_read(
                    os.path.abspath(os.path.join(project.folder, words[0]))
                )
        return check()

    return run


def _prepare_symmetry(entry: Entry) -> Run:
    """Turn units into dimensions here, since the project's interpreter may have no pint."""
    if "units" in entry.fields:
        from ...inputs.equation_units import dimension_of
        from ...inputs.quantities import has_offset

        units = {}
        for name, unit in entry.fields["units"].items():
            with entry.blaming("units", name):
                units[name] = list(map(str, dimension_of(str(unit))))
                if has_offset(str(unit)):
                    raise InputError(f"{unit} has a zero of its own, and cannot be rescaled; use K")
        entry = entry._replace(fields={**entry.fields, "units": units})
    return _prepare_sampling(".functions.symmetry", entry)


DERIVATIVE = _sampling_kind(
    ".functions.derivatives",
    {
        "function": _SAMPLED._replace(shape=titled(NAME, "module:function, or a formula")),
        "derivative": _OTHER_SIDE,
        "wrt": Key(_NAMES, more_variables),
        "factor": FORMULA_KEY,
        "order": Key(COUNT, more, 1),
        **_sampling(samples=40, rtol=1e-6),
    },
    meanings.DERIVATIVE,
)
AGREE = _sampling_kind(
    ".functions.agreement",
    {
        "function": _SAMPLED,
        **dict.fromkeys(("reference", "inverse"), _OTHER_SIDE),
        "formula": Key(either(FORMULA, list_of(FORMULA, 1)), no_claim),
        **_sampling(samples=300),
    },
    meanings.AGREE,
)
SYMMETRY = AGREE._replace(
    prepare=_prepare_symmetry,
    keys={
        "function": _SAMPLED,
        **dict.fromkeys(("rotation", "translation", "permutation", "shift"), _ROLES),
        **dict.fromkeys(("inversion", "time_reversal"), Key(list_of(NAME, 1), no_claim)),
        "units": UNITS,
        "transforms": Key(mapping_of(mapping_of(FORMULA)), no_claim),
        **_sampling(samples=30),
    },
    meanings=meanings.SYMMETRY,
)
ENSEMBLE = code_kind(
    ".functions.ensemble",
    {
        "function": _FUNCTION,
        **CALL_KEYS,
        "parameters": Key(mapping_of(FORMULA), no_claim),
        "outputs": Key(_NAMES, no_claim),
        **dict.fromkeys(("mean", "variance"), Key(either(FORMULA, mapping_of(FORMULA)), no_claim)),
        "samples": Key(COUNT, more, 2000),
        "seed": _SEED,
        "false_alarm": Key(FORMULA, more, 1e-4),
        "rtol": Key(FORMULA, less, DEFAULT_RTOL),
        "atol": _ATOL,
    },
    meanings.ENSEMBLE,
    subject="function",
)

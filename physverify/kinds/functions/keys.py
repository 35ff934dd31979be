"""The kinds that sample a function: `derivative`, `agree`, `symmetry` and `ensemble`."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...checks import InputError
from ...inputs import shapes
from ...inputs.shapes import COUNT, FORMULA, NAME, either, list_of, mapping_of, titled
from ..code_kind import code_kind, prepare_code
from ..common_keys import CALL_KEYS, FORMULA_KEY, FUNCTION_KEY, UNITS, WHERE
from ..entry import Entry
from ..record import Key, Run
from ..strengths import MORE, Strength, Written, less, more, no_claim, wider_ranges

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


def _sampling(samples: int, rtol: float = DEFAULT_RTOL) -> dict[str, Key]:
    """Return the keys of a kind that draws inputs from ranges, with these defaults."""
    return {
        "variables": _VARIABLES,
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
    return prepare_code(".functions.symmetry", entry)


DERIVATIVE = code_kind(
    ".functions.derivatives",
    {
        "function": _FUNCTION._replace(shape=titled(NAME, "module:function, or a formula")),
        "derivative": FUNCTION_KEY,
        "wrt": Key(_NAMES, more_variables),
        "factor": FORMULA_KEY,
        "order": Key(COUNT, more, 1),
        **_sampling(samples=40, rtol=1e-6),
    },
    subject="function",
)
AGREE = code_kind(
    ".functions.agreement",
    {
        "function": _FUNCTION,
        **dict.fromkeys(("reference", "inverse"), FUNCTION_KEY),
        "formula": Key(either(FORMULA, list_of(FORMULA, 1)), no_claim),
        **_sampling(samples=300),
    },
    subject="function",
)
SYMMETRY = AGREE._replace(
    prepare=_prepare_symmetry,
    keys={
        "function": _FUNCTION,
        "outputs": Key(_NAMES, no_claim),
        **dict.fromkeys(("rotation", "translation", "permutation", "shift"), _ROLES),
        **dict.fromkeys(("inversion", "time_reversal"), Key(list_of(NAME, 1), no_claim)),
        "units": UNITS,
        "transforms": Key(mapping_of(mapping_of(FORMULA)), no_claim),
        **_sampling(samples=30),
    },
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
    subject="function",
)

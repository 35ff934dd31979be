"""Run a kind that refines a solver, which is a function or a program.

Its work is a module with `read_spec(fields)`, which refuses a bad entry, and `check(spec, call)`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from ..core.report import Report
from ..formulas.geometry import GEOMETRIES
from ..inputs.shapes import COUNT, FORMULA, either, list_of, mapping_of, one_of
from ..user_code.solver_calls import Call, calling, reporting_our_faults
from .common_keys import CALL_KEYS, DTYPE, FUNCTION_KEY, TABLE_KEYS, UNITS
from .entry import Entry
from .record import Key, Kind, Run
from .strengths import less, no_claim

VECTOR = either(FORMULA, list_of(FORMULA, 1))
_LEVELS = {**list_of(COUNT, 2), "maxItems": 50, "title": "a list of 2 to 50 whole numbers"}
TENSOR = either(FORMULA, list_of(VECTOR, 1))
# An equation, or a bundled set with its parameters.
EQUATIONS = mapping_of(either(*VECTOR["anyOf"], mapping_of(TENSOR)))
GEOMETRY = Key(one_of(*GEOMETRIES), no_claim)
EQUATION_KEYS = {
    "solver": FUNCTION_KEY,
    **dict.fromkeys(("parameters", "definitions"), Key(mapping_of(TENSOR), no_claim)),
    "constraints": Key(either(mapping_of(VECTOR), list_of(FORMULA), FORMULA), no_claim),
    "units": UNITS,
}


def solver_keys(floor: float) -> dict[str, Key]:
    """Return the keys of every such kind, with this default for `floor`."""
    return {
        **{key: TABLE_KEYS[key] for key in ("command", "file", "table", "columns")},
        **CALL_KEYS,
        "ns": Key(_LEVELS, no_claim),
        "floor": Key(FORMULA, less, floor),
        "dtype": DTYPE,
    }


def solver_kind(
    work: str, keys: Mapping[str, Key], meanings: Mapping[str, str], subject: str = "solver"
) -> Kind:
    """Make the record of such a kind. `subject` is the key that names the solver's function."""
    return Kind(
        keys, partial(_prepare, work, subject), subject, runs_levels=True, meanings=meanings
    )


def read_entry(work: str, subject: str, entry: Entry) -> tuple[Any, Call | None]:
    """Return the entry's spec, and the call of its program if it has no function."""
    fields, program = dict(entry.fields), None
    has_function = subject in fields
    is_stored = subject == "function" and "file" in fields and not has_function
    if has_function == ("command" in fields) and not is_stored:
        raise entry.error(f"give one of {subject}, as module:function, and command")
    for key in ("file", "table", "columns") if has_function else ("args", "options", "returns"):
        if key in fields:
            raise entry.error(f"this goes with {'command' if has_function else subject}", key)
    if not has_function:
        from .solver_program import SolverProgram

        program = SolverProgram(entry)
        fields["args"] = program.placeholders
    with entry.blaming():
        spec = import_module(work, __package__).read_spec(fields)
        if "units" in fields:
            from ..inputs.equation_units import check_units

            check_units(spec.system, fields["units"])
    axes = list(fields.get("domain", ()))
    return spec, partial(program.run, spec.outputs, axes=axes) if program else None


def _prepare(work: str, subject: str, entry: Entry) -> Run:
    spec, program = read_entry(work, subject, entry)
    module, project, fields = import_module(work, __package__), entry.project, dict(entry.fields)

    def run() -> Report:
        with entry.blaming():
            if program:
                return Report(module.check(spec, program))
            return Report(project.call(_check_function, module, fields, entry.code[subject]))

    return run


@reporting_our_faults
def _check_function(work: ModuleType, fields: Mapping[str, Any], solver: Callable[..., Any]) -> Any:
    """Run the whole study of a function. The spec is read anew, as this may be another process."""
    spec = work.read_spec(fields)
    args = spec.fields.get("args", spec.default_args)
    return work.check(spec, calling(solver, args, spec.fields.get("options", {})))

"""Run a kind whose work is a module with `check(fields)`, given the user's functions and tables."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from ..checks import Result
from ..core.report import Report
from ..user_code.functions import NamedCode
from ..user_code.solver_calls import reporting_our_faults
from .entry import Entry
from .record import Key, Kind, Run


def code_kind(
    work: str, keys: Mapping[str, Key], meanings: Mapping[str, str], subject: str = ""
) -> Kind:
    """Make the record of such a kind. Its module, `work`, is imported only when it runs."""
    return Kind(
        keys, partial(prepare_code, work), subject, name_result=_name_result, meanings=meanings
    )


def _name_result(result: Result, kind: str) -> None:
    if result.family != "bounded":
        result.family, result.label = kind, result.label or kind


def prepare_code(work: str, entry: Entry) -> Run:
    def run() -> Report:
        module, fields = import_module(work, __package__), {**entry.fields, **entry.code}
        with entry.blaming():
            results: list[Result] = entry.project.call(_check, module, fields)
        _locate_numbers(entry, results)
        if not entry.project.is_direct:
            entry.locate(results)
        return Report(results)

    return run


@reporting_our_faults
def _check(work: ModuleType, fields: Mapping[str, Any]) -> Any:
    return work.check(fields)


def _locate_numbers(entry: Entry, results: list[Result]) -> None:
    """Point a wrong coefficient at its line in the user's source, unless the entry holds it."""
    named = {key: each for key, each in entry.code.items() if isinstance(each, NamedCode)}
    for result in results:
        if named and result.reason == "conditions-broken" and result.diagnosis:
            from ..inputs.source_code import line_with_number

            key = (result.evidence.get("path") or [""])[0]
            if key in named or key not in entry.fields:
                files = [each.file(entry.project.folder) for each in named.values()]
                result.location = line_with_number(files, result.diagnosis[0]["observed"])
